"""How natural speech sounds to predictors that learnt from listeners, beside how close it is to the original.

CLIPS is a folder of speech. OPUS_LIB should name a libopus built with --enable-osce.
The first run downloads Audiobox Aesthetics, of 415 MB, and --mimi downloads 385 MB.
"""

import argparse
import time
from functools import partial
from pathlib import Path

import judges
import numpy as np
import soxr
from artefacts import in_noise, periodicity_kept

RATE_HZ = 16_000
COLUMNS = (
    "Codec",
    "kbps",
    "PQ",
    "DNSMOS",
    "Distill-MOS",
    "PESQ",
    "Zimtohrli",
    "Periodicity",
    "Ripple, dB",
    "Pauses, dB",
)


def measure(name, codec, kbps, clips, rate_hz=RATE_HZ):
    """Clips at another rate are coded at it, and judged at 16 kHz."""
    decoded, sizes = zip(*(codec(clip, rate_hz, kbps) for clip in clips), strict=True)
    spent_kbps = np.mean([size / 125 * rate_hz / len(clip) for size, clip in zip(sizes, clips, strict=True)])
    clips, decoded = ([soxr.resample(x, rate_hz, RATE_HZ) for x in side] for side in (clips, decoded))

    def mean(judge):
        return float(np.mean(list(map(judge, clips, decoded))))

    judges.print_row(
        name,
        f"{spent_kbps:.1f}",
        mean(lambda _, heard: judges.production_quality(heard)),
        mean(lambda _, heard: judges.dnsmos(heard)),
        mean(lambda _, heard: judges.distill_mos(heard)),
        mean(lambda *pair: judges.speech_scores(*pair)["PESQ"]),
        mean(partial(judges.zimtohrli_mos, rate_hz=RATE_HZ)),
        periodicity_kept(RATE_HZ, clips, decoded),
        f"{judges.ripple_db(clips, decoded, RATE_HZ):.1f}",
        f"{mean(partial(judges.pauses_db, rate_hz=RATE_HZ)):+.1f}",
    )


def unchanged(clip, *_):
    return clip, 2 * clip.size


def report_mimi(clips):
    import torch

    torch.set_num_threads(1)
    for kbps in 1.1, 3:
        measure("Mimi", judges.through_mimi, kbps, clips)
    started_s = time.process_time()
    judges.through_mimi(clips[0], RATE_HZ, 3)
    speed = len(clips[0]) / RATE_HZ / (time.process_time() - started_s)
    size_mb = sum(value.nbytes for value in judges.mimi().state_dict().values()) / 1e6
    print(f"Mimi takes {size_mb:.0f} MB, and encodes and decodes at {speed:.1f} times real time on one core")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("clips", type=Path, metavar="CLIPS")
    parser.add_argument("--models", nargs="*", default=["melwire-2", "melwire-1"])
    parser.add_argument("--no-opus", action="store_true", help="leave out Opus and the original")
    parser.add_argument("--mimi", action="store_true")
    args = parser.parse_args()
    speech = [clip[:, :1] for clip in judges.read_clips(args.clips, RATE_HZ)]
    voices = [clip[:, :1] for clip in judges.read_clips(args.clips, 48_000, 44_100)]
    ours = [(model, partial(judges.through_melwire, model=model)) for model in args.models]
    opus = partial(judges.through_opus, wideband=True)
    peers = [("Opus", partial(opus, enhanced=False)), ("Opus with NoLACE", opus)]

    judges.print_row(*COLUMNS)
    rows = [(*codec, kbps) for codec in ours for kbps in (3, 6, 12)]
    if not args.no_opus:
        rows = [
            ("The original", unchanged, 0),
            *rows,
            *((*peers[0], kbps) for kbps in (6, 9, 12)),
            *((*peers[1], kbps) for kbps in (6, 7, 8, 9, 12)),
        ]
    for row in rows:
        measure(*row, speech)
    if args.mimi:
        report_mimi(speech)
    others = ours if args.no_opus else [("The original", unchanged), *ours, peers[1]]
    for title, clips, rate_hz, kbps in (
        ("Speech 10 dB over noise", list(map(in_noise, speech)), RATE_HZ, 6),
        ("Voices at 48 kHz", voices, 48_000, 9),
    ):
        print(title)
        for name, codec in others if clips else []:
            measure(name, codec, kbps, clips, rate_hz)


if __name__ == "__main__":
    main()
