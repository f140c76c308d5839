"""Write the features of the common sounds that `melwire learn` tells its labels from.

python scripts/make_common_sounds.py --kind SPEECH.flac ... --kind NOTES.flac ... --kind FOREST.flac ...

docs/detectors.md credits the recordings. Run this again whenever `features_of` changes.
"""

import argparse

import numpy as np

from melwire.audio.open_audio import read_audio
from melwire.codec.packets import frame_samples_at
from melwire.detect.bands import AudioLevels
from melwire.detect.learning import COMMON_SOUNDS, example_of, typical_features

RATE_HZ, LONGEST_S, ROWS_A_KIND = 32_000, 8, 700


def example(path):
    audio = read_audio(path, RATE_HZ)[0][: LONGEST_S * RATE_HZ]
    return example_of(path, "common", AudioLevels(RATE_HZ, frame_samples_at(RATE_HZ), 0).push(audio))


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--kind", nargs="+", action="append", required=True, metavar="FILE")
    kinds = [typical_features(list(map(example, paths)), ROWS_A_KIND) for paths in parser.parse_args().kind]
    np.save(COMMON_SOUNDS, np.stack(kinds).astype(np.float16))


if __name__ == "__main__":
    main()
