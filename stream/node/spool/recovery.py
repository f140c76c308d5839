"""Finds out what an earlier run left in a spool, however it ended."""

import contextlib
import logging

from .inventory import Inventory
from .journal import SpooledStream

log = logging.getLogger("melwire")


def scan(inventory: Inventory) -> None:
    """Compare the segments with the journal, reading only the last of each stream."""
    for segment in inventory.storage.segments:
        stream = inventory.streams.setdefault(segment.stream, SpooledStream(segment.stream))
        if stream.segments:
            stream.segments[-1].end = segment.start
        stream.segments.append(segment)
    for stream in list(inventory.streams.values()):
        stream.reclaim()
        _find_end(inventory, stream)
        first = stream.segments[0].start if stream.segments else stream.end
        if not inventory.journal.was_read:
            stream.settled.add(0, first)
        elif lost_s := inventory.drop(stream, 0, first):
            log.warning(
                "files are missing from %s; %.1f s of audio are lost", inventory.storage.folder, lost_s
            )
        stream.durable_end = stream.end
        inventory.release(stream, 0, stream.end)
    with contextlib.suppress(OSError):  # then it only grows longer
        inventory.journal.rewrite(inventory.streams)


def _find_end(inventory: Inventory, stream: SpooledStream) -> None:
    while stream.segments:
        last = stream.segments[-1]
        intervals = inventory.storage.read(last, growing=False)
        if intervals is None or intervals:
            last.end = stream.end = max(stream.end, last.end, last.start)
            inventory.read(last)
            return
        stream.segments.pop()
        if last.size:
            inventory.storage.set_aside(last)
            inventory.corrupt_files += 1
            if not stream.source_id:  # of unknown length, but not nothing
                stream.end = max(stream.end, last.start + 1)
        elif not inventory.storage.delete(last):  # begun just before a power cut
            inventory.storage.set_aside(last)
