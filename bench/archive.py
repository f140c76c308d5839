"""What a folder of short clips costs beside one long file, and what more cores gain. It needs idle Linux.

python bench/archive.py [--audio FILE] [--clip-s 2] [--turns 3]
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import soundfile
from timing import MELWIRE, compile_sources, least_costs, write_repeated

from melwire.audio.open_audio import read_audio
from melwire.cli.demo import CLIP
from melwire.files.cores import available_cores

CLIPS = 1000


def clips_and_long_file(folder, audio, rate_hz, clip_s=2, turns=3):
    samples = round(clip_s * rate_hz)
    write_repeated(folder / "long.wav", audio, rate_hz, CLIPS * samples / rate_hz)
    (folder / "clips").mkdir()
    for number in range(CLIPS):
        clip = audio.take(number * samples + np.arange(samples), axis=0, mode="wrap")
        soundfile.write(folder / "clips" / f"{number}.wav", clip, rate_hz)
    print(f"{CLIPS} clips of {clip_s:g} s at {rate_hz} Hz, and one file of that length")
    long_file, clips, cores = folder / "long.wav", folder / "clips", available_cores()
    for command, suffix in ("encode", "mlw"), ("decode", "wav"):
        start, out = [*MELWIRE, command, "--quiet"], f"{folder}/{command}"
        long_cost, one, every = least_costs(
            {
                "long": [*start, long_file, f"{out}-{{turn}}.{suffix}", "--jobs=1"],
                "one": [*start, clips, f"{out}-one-{{turn}}", "--jobs=1"],
                "every": [*start, clips, f"{out}-every-{{turn}}"],
            },
            turns,
        ).values()
        print(
            f"  {command}: the file takes {long_cost.cpu_s:.2f} s of CPU; the clips take "
            f"{one.cpu_s / long_cost.cpu_s:.2f} times that in one job, and "
            f"{every.cpu_s / long_cost.cpu_s:.2f} in {cores} jobs, which are "
            f"{one.clock_s / every.clock_s:.2f} times as fast"
        )
        long_file, clips = f"{out}-0.{suffix}", f"{out}-one-0"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--audio", default=CLIP, help="cut the clips from this (default: the demo's speech)")
    parser.add_argument("--clip-s", type=float, default=2.0)
    parser.add_argument("--turns", type=int, default=3, help="each figure is the least of this many")
    args = parser.parse_args()
    compile_sources()
    with tempfile.TemporaryDirectory() as folder:
        clips_and_long_file(Path(folder), *read_audio(args.audio), args.clip_s, args.turns)


if __name__ == "__main__":
    main()
