"""Feeds a recorder's store as a broker would."""

import json
from dataclasses import replace

from melwire.codec.container.reader import FileReader, Interval
from melwire.config.record import RecordSettings
from melwire.stream.archive.write.store import Store
from melwire.stream.transport.inbox import NodeMessage
from melwire.stream.wire.bundles import join, pack_batch, pack_bundle
from melwire.stream.wire.control import Status, unpack_ack

from ..helpers import STREAM
from ..rig import archived_packets


def open_store(folder, **settings):
    return Store(folder, RecordSettings(**{"rotate_s": 2, **settings}))


def live(bundles, node="n"):
    return [NodeMessage(node, "audio", pack_bundle(bundle), False) for bundle in bundles]


def backlog(bundles, **first):
    """`first` changes the batch's first interval."""
    starts = [at for at, bundle in enumerate(bundles) if bundle.has_sync]
    intervals = [join(bundles[start:end]) for start, end in zip(starts, [*starts[1:], None], strict=True)]
    return [NodeMessage("n", "backlog", pack_batch([replace(intervals[0], **first), *intervals[1:]]), False)]


def status(state="online", stream=STREAM, **fields):
    return [NodeMessage("n", "status", Status(state, stream, sent_s=1, **fields).pack(), False)]


def spooled(bundles):
    return [replace(bundle, spooled=True) for bundle in bundles]


def shifted(bundles, seconds, **changes):
    return [replace(one, captured_ms=one.captured_ms + round(1000 * seconds), **changes) for one in bundles]


def record(folder, messages, **settings):
    store = open_store(folder, **settings)
    return store.file(messages) + store.close()


def kill(store):
    store._lock.close()  # as a killed process would


def indices(folder):
    return [packet.index for _, packet in archived_packets(folder)]


def gap_lines(folder):
    files = sorted(folder.rglob("gaps.jsonl"))
    return [json.loads(line) for path in files for line in path.read_text().splitlines()]


def gaps(folder):
    """Of a stream of 100 ms packets, as (first packet, end, reason)."""
    edges = [(gap["start_sample"], gap["start_sample"] + gap["samples"], gap) for gap in gap_lines(folder)]
    return sorted(((start + 320) // 1600, (end + 320) // 1600, gap["reason"]) for start, end, gap in edges)


def held(acks):
    return list(unpack_ack(acks[-1].payload)[1])


def segments(folder):
    return sorted(folder.rglob("*.mlw"))


def flip(path, offset, bit=0x10):
    data = bytearray(path.read_bytes())
    data[offset] ^= bit
    path.write_bytes(data)


def flip_in_interval(path, index):
    """Damage the interval that starts with packet `index`."""
    intervals = [event for event in FileReader().push(path.read_bytes()) if isinstance(event, Interval)]
    (interval,) = (one for one in intervals if one.packets[0].index == index)
    flip(path, interval.offset + interval.size // 2)
