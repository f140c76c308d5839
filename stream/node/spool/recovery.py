"""Finds out what an earlier run left in a spool, however it ended."""

from .journal import Journal, SpooledStream
from .storage import Storage


def recover_streams(storage: Storage, journal: Journal) -> dict[str, SpooledStream]:
    """Return the streams, oldest first, with their segments. Only the last segment of each is read."""
    streams = journal.read()
    for segment in storage.segments:
        stream = streams.setdefault(segment.stream, SpooledStream(segment.stream))
        if stream.segments:
            stream.segments[-1].end = segment.start
        stream.segments.append(segment)
    for stream in streams.values():
        stream.reclaim()
        _find_end(storage, stream)
    return streams


def _find_end(storage: Storage, stream: SpooledStream) -> None:
    while stream.segments:
        last = stream.segments[-1]
        intervals = storage.read(last, growing=False)
        if intervals is None or intervals:
            last.end = stream.end = max(stream.end, last.end, last.start)
            return
        stream.segments.pop()
        if last.size:
            storage.set_aside(last)
            storage.corrupt_files += 1
            if not stream.is_of_file:  # of unknown length, but not nothing
                stream.end = max(stream.end, last.start + 1)
        elif not storage.delete(last):  # begun just before a power cut
            storage.set_aside(last)
