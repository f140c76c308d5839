"""Listing and reading a month of one node, and a tenth of that; and a recorder's cost for many streams.

python bench/archive_month.py [--days 30] [--folder DIR]

The month is a minute of speech at 12 kbps, repeated, in segments of 600 s. It takes 4 GB. Each figure is
from a new `Archive`, with the model loaded and the files in the system's cache.
"""

import argparse
import random
import statistics
import tempfile
import time
from dataclasses import replace
from importlib.resources import files
from pathlib import Path

import numpy as np

from melwire.audio.open_audio import read_audio
from melwire.codec.container.writer import FileWriter
from melwire.codec.packets import EncoderSettings, Packet
from melwire.config.record import RecordSettings
from melwire.models import load_model
from melwire.stream import Archive
from melwire.stream.archive.index import add_to_index
from melwire.stream.archive.names import INDEX_FILE, SegmentName
from melwire.stream.archive.spans import iso_time
from melwire.stream.archive.write.store import Store
from melwire.stream.transport.inbox import NodeMessage
from melwire.stream.wire.bundles import Bundle, pack_batch

NODE, STREAM = "meadow", "0123456789ab"
START_S = 1_772_323_200  # 2026-03-01
RATE_HZ, SEGMENT_S = 16_000, 600


def coded_minute(kbps):
    """Return the description and 60 packets of a second, each a sync point."""
    speech = read_audio(str(files("melwire.cli") / "demo_clip/speech.flac"), RATE_HZ)[0][:, :1]
    encoder = load_model().packet_encoder(RATE_HZ, 1, EncoderSettings(kbps))
    return encoder.info, encoder.push(np.resize(speech, (60 * RATE_HZ, 1)))


def build_month(folder, days, kbps=12):
    """Write the segments as a recorder would, though without its syncs."""
    info, packets = coded_minute(kbps)
    for start in range(0, round(days * 86_400), SEGMENT_S):
        sample = info.start_sample(start)
        captured = iso_time(1000 * (START_S + sample / RATE_HZ))
        writer = FileWriter(
            info, {"node": NODE, "stream": STREAM, "start_sample": str(sample), "captured": captured}
        )
        data = b"".join(
            writer.write(Packet(index, packets[index % len(packets)].payload, True), pre_roll=index < start)
            for index in range(max(0, start - 1), start + SEGMENT_S)
        )
        name = SegmentName(1000 * (START_S + start), STREAM, start)
        path = Path(folder, NODE, name.path)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data + writer.close())
        add_to_index(path, name)


def timed(work, *arguments):
    began_s = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - began_s


def measure_reading(folder, days):
    build_month(folder, days)
    archive, chance = Archive(folder), random.Random(0)
    starts_s = [START_S + chance.uniform(0, days * 86_400 - 61) for _ in range(10)]
    archive.read(NODE, START_S, START_S + 1)  # compiles the model
    listing_s = statistics.median(timed(Archive(folder).coverage, NODE) for _ in range(5))
    archive.coverage(NODE)
    again_s = timed(archive.coverage, NODE)
    first_s = max(timed(lambda at: next(Archive(folder).blocks(NODE, at, at + 60)), at) for at in starts_s)
    minute_s = max(timed(Archive(folder).read, NODE, at, at + 60) for at in starts_s)
    for index in Path(folder).glob(f"*/*/{INDEX_FILE}"):
        index.unlink()
    unindexed_s = statistics.median(timed(Archive(folder).coverage, NODE) for _ in range(5))
    print(
        f"| {days:g} | {listing_s:.3f} | {again_s:.3f} | {unindexed_s:.3f} | {first_s:.3f} | {minute_s:.3f} |"
    )


def measure_streams(folder, count):
    info, packets = coded_minute(12)
    last = Bundle(STREAM, (replace(packets[0], tail_samples=info.packet_samples),), True, info=info)
    batches = [
        pack_batch([replace(last, stream=f"{number:012x}", captured_ms=1000 * (START_S + 10 * number))])
        for number in range(count)
    ]
    store = Store(Path(folder), RecordSettings(max_size_mb=count / 2000))
    began_s = time.process_time()
    for batch in batches:
        store.file([NodeMessage(NODE, "backlog", batch, False)])
        store.commit()
    store.close()
    ledgers = len(list(Path(folder).glob("*/.streams/*")))
    print(f"| {count} | {1000 * (time.process_time() - began_s) / count:.2f} | {ledgers} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--days", type=float, default=30)
    parser.add_argument("--streams", type=int, nargs="*", default=[100, 1000, 10_000])
    parser.add_argument("--folder", help="where to build; default: the system's temporary folder")
    args = parser.parse_args()
    print("| Days | Coverage, s | Again, s | Without indexes, s | First block, s | A whole minute, s |")
    for days in (args.days / 10, args.days):
        with tempfile.TemporaryDirectory(dir=args.folder) as folder:
            measure_reading(folder, days)
    print("\n| Short streams, under a cap | CPU for each, ms | Ledgers left |")
    for count in args.streams:
        with tempfile.TemporaryDirectory(dir=args.folder) as folder:
            measure_streams(folder, count)


if __name__ == "__main__":
    main()
