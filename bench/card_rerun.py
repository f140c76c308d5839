"""What a rerun over a finished card costs the node and the recorder, for more and more files.

python bench/card_rerun.py [--files 1250 2500 5000 10000]

The files are 0.1 s each and all of one day, which is the hardest case for the archive's folders. The card
grows between rows, and is sent with the real commands through mosquitto. It needs Linux.
"""

import argparse
import os
import sys
import tempfile
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import soundfile
from timing import MELWIRE, cost

sys.path.insert(0, str(Path(__file__).parents[1] / "tests/stream"))
import rig

START_S, SPACING_S, RATE_HZ = 1_716_854_400, 5, 16_000


def write_file(card, number):
    path = card / datetime.fromtimestamp(START_S + SPACING_S * number, UTC).strftime("%Y%m%d_%H%M%S.wav")
    soundfile.write(path, np.random.default_rng(number).normal(0, 0.05, RATE_HZ // 10), RATE_HZ)
    os.utime(path, (1e9, 1e9))


def cpu_s(process):
    ticks = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--files", type=int, nargs="+", default=[1250, 2500, 5000, 10_000])
    counts = sorted(parser.parse_args().files)
    with tempfile.TemporaryDirectory() as name, rig.Mosquitto(name) as broker, rig.Commands(name) as commands:
        (card := Path(name, "card")).mkdir()
        recorder = commands.connected("record", "archive", "--broker", broker.url)
        where = "--node", "n", "--spool", Path(name, "spool"), "--broker", broker.url, "--timezone", "UTC"

        def send():
            before_s = cpu_s(recorder)
            node_s = cost(*MELWIRE, "send", card, *where).cpu_s
            return node_s, cpu_s(recorder) - before_s

        print("| Files | Rerun: node, CPU s | Recorder, CPU s | Both, ms a file | Sending, ms a new file |")
        print("| ---: | ---: | ---: | ---: | ---: |")
        for written, count in zip([0, *counts], counts, strict=False):
            for number in range(written, count):
                write_file(card, number)
            first_ms = 1000 * sum(send()) / (count - written)
            segments = len(list(Path(name, "archive").rglob("*.mlw")))
            node_s, recorder_s = send()
            assert segments == count == len(list(Path(name, "archive").rglob("*.mlw")))
            each_ms = 1000 * (node_s + recorder_s) / count
            print(
                f"| {count:,} | {node_s:.2f} | {recorder_s:.2f} | {each_ms:.2f} | {first_ms:.1f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
