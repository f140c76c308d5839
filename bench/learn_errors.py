"""How often a learnt detector with no background gives a label to sounds of other kinds.

python bench/learn_errors.py --esc10 ESC10/*.flac [--speech CLIP.flac ...] [--music CLIP.flac ...]

Each ESC-10 clip is named CLASS_ID, as in dog_bark_1-30226-A.flac. Five detectors learn two or three classes
each, and hear the first 10 s of every clip that is not of those.
"""

import argparse
from pathlib import Path

import numpy as np

from melwire.audio.open_audio import read_audio
from melwire.codec.packets import frame_samples_at
from melwire.detect.bands import AudioLevels
from melwire.detect.learning import example_of, learn

RATE_HZ, HEARD_S = 24_000, 10
CLASS_SETS = (
    ("dog_bark", "rooster"),
    ("baby_cry", "person_sneeze", "clock_tick"),
    ("chainsaw", "helicopter"),
    ("rain", "dog_bark", "fire_crackling"),
    ("sea_waves", "rooster", "baby_cry"),
)


def read_example(path):
    audio = read_audio(str(path), RATE_HZ)[0][: HEARD_S * RATE_HZ].mean(axis=1, keepdims=True)
    levels = AudioLevels(RATE_HZ, frame_samples_at(RATE_HZ), 0).push(audio)
    return example_of(path.name, path.stem.rpartition("_")[0], levels)


def is_labelled(detector, example):
    return (detector.score(example.windows) >= detector.spec.threshold).any()


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--esc10", type=Path, nargs="+", required=True)
    parser.add_argument("--speech", type=Path, nargs="+", default=[])
    parser.add_argument("--music", type=Path, nargs="+", default=[])
    kinds = {
        kind: list(map(read_example, paths)) for kind, paths in vars(parser.parse_args()).items() if paths
    }
    clips = kinds["esc10"]
    detectors = [learn("few", [clip for clip in clips if clip.label in few])[0] for few in CLASS_SETS]
    for kind, others in kinds.items():
        labelled = [
            is_labelled(detector, clip)
            for detector in detectors
            for clip in others
            if clip.label not in detector.labels
        ]
        print(f"{kind}: {np.mean(labelled):.1%} of {len(labelled)} trials get a label")


if __name__ == "__main__":
    main()
