"""Packets on disk, kept until a recorder acknowledges them or a cap is reached. Call it from one thread."""

import contextlib
from collections.abc import Mapping
from itertools import islice
from pathlib import Path

from ...wire.bundles import Bundle
from ...wire.ranges import Ranges
from ..problems import Problems
from .batch_order import next_batch
from .inventory import Inventory
from .journal import SpooledStream
from .recovery import scan
from .spool_segments import SpoolSegment

MAX_UNWRITTEN_BYTES = 16_000_000  # that wait in memory for a disk that is full or read-only
_MAX_SEGMENT_BYTES = 128 << 10
_MIN_SEGMENTS = 16  # so that a full spool drops a small share at a time
_WORKING_SEGMENTS = 3  # the one being written, and those that hold its pre-roll
_RETRIED_AT_ONCE = 50


class Spool:
    def __init__(self, folder: Path, cap_bytes: int) -> None:
        self.problems = Problems()
        self._held = Inventory(folder, self.problems)
        self._storage, self._streams, self.receipts = (
            self._held.storage,
            self._held.streams,
            self._held.receipts,
        )
        self.folder, self._cap_bytes = folder, cap_bytes
        self._segment_bytes = min(_MAX_SEGMENT_BYTES, cap_bytes // _MIN_SEGMENTS)
        self._suspects: list[SpoolSegment] = []  # which were there when the folder was removed
        scan(self._held)

    @property
    def dropped_s(self) -> float:
        return self._held.dropped_s

    @property
    def corrupt_files(self) -> int:
        return self._held.corrupt_files

    def __contains__(self, stream_id: str) -> bool:
        return stream_id in self._streams

    def backlog_s(self) -> float:
        return self._held.backlog_us / 1e6

    def unreadable_s(self) -> float:
        """Return the part of the backlog that cannot be sent just now."""
        return sum(
            self._streams[one.stream].unsettled_s(one.start, one.end) for one in self._storage.unreadable
        )

    @property
    def unreadable_files(self) -> int:
        return len(self._storage.unreadable)

    def is_nearly_full(self) -> bool:
        """Whether a source that can wait should, until a recorder has made room."""
        storage = self._storage
        at_cap = storage.size + self._segment_bytes > self._cap_bytes
        readable = len(storage.segments) - len(storage.unreadable)
        return len(storage.unwritten) > _WORKING_SEGMENTS or (at_cap and readable > _WORKING_SEGMENTS)

    def tags_of(self, stream_id: str) -> dict[str, str]:
        return self._streams[stream_id].tags if stream_id in self._streams else {}

    def expect(self, stream_id: str, source_id: str, tags: dict[str, str]) -> None:
        """Begin or resume the stream that is made from a file."""
        stream = self._streams.setdefault(stream_id, SpooledStream(stream_id))
        stream.source_id, stream.tags, stream.is_open = source_id, tags, True

    def append(self, bundles: list[Bundle]) -> None:
        """Store bundles. They survive a crash at once, and a power cut after `sync`."""
        for bundle in bundles:
            self._append(bundle)
        if "write" not in self.problems:  # else `retry` does it, less often
            self._storage.write()
        self._enforce_caps()

    def end_stream(self) -> None:
        """No more of the present stream will come, even if it has not had its last packet."""
        if self._held.growing:
            stream, self._held.growing = self._streams[self._held.growing.stream], None
            stream.is_open = False
            self._held.release(stream, stream.end, stream.end)

    def retry(self) -> None:
        """Try again whatever the disk has refused."""
        with contextlib.suppress(OSError):  # the writes below fail too, and say why
            if self._storage.restore_folder():
                self._suspects = list(self._storage.segments)
                self._held.journal.rewrite(self._streams)
        self._storage.write()
        for segment in list(islice(self._storage.unreadable, _RETRIED_AT_ONCE)):
            self._held.read(segment)
        for stream in list(self._held.untidy):
            self._held.untidy.remove(stream)
            self._held.release(stream, 0, stream.end)

    def sync(self) -> None:
        if self._storage.sync():
            for stream in self._held.unsynced:
                stream.durable_end = stream.end
                self._held.journal.note(stream)
                self._held.issue_receipt(stream)
            self._held.unsynced.clear()
        self._held.save()

    def acknowledge(self, stream_id: str, held: Ranges) -> None:
        if not (stream := self._streams.get(stream_id)):
            return
        limit = stream.end + bool(stream.end_marker())  # what was not yet made cannot be held
        news = [hole for start, end in held for hole in stream.settled.holes(start, min(end, limit))]
        for span in news:
            stream.settled.add(*span)
        # A loss matters only until the recorder has the interval after it, which reports it.
        holes = [hole for span in stream.lost for hole in held.holes(*span)]
        stream.lost = Ranges(hole for hole in holes if hole[1] not in stream.settled)
        self._held.journal.note(stream)
        self._held.release(stream, *((news[0][0], news[-1][1]) if news else (0, 0)))

    def next_batch(
        self, sent: Mapping[str, Ranges], horizon: Mapping[str, int], budget_bytes: int
    ) -> list[Bundle]:
        """See `batching.next_batch`."""

        def read(segment: SpoolSegment) -> list[Bundle]:
            return [] if segment in self._storage.unreadable else self._held.read(segment)

        if (growing := self._held.growing) and self._streams[growing.stream].source_id:
            horizon = {growing.stream: growing.start, **horizon}  # a file fills it within moments
        return next_batch(self._streams.values(), read, sent, horizon, budget_bytes)

    def close(self) -> None:
        self.end_stream()
        self.retry()
        for segment in list(self._storage.unwritten):
            if not self._streams[segment.stream].source_id:  # else a rerun reads it from its file
                self._discard_unwritten(segment)
        for segment in self._suspects:
            if segment in self._storage.segments:
                self._held.read(segment)
        self.sync()
        self._held.save(durable=True)
        self._storage.close()

    def _append(self, bundle: Bundle) -> None:
        if self._held.growing and self._held.growing.stream != bundle.stream:
            self.end_stream()
        stream = self._streams.setdefault(bundle.stream, SpooledStream(bundle.stream))
        stream.is_open, is_new = not bundle.is_last, stream.info is None
        if bundle.start >= stream.end:  # else an earlier run got this far
            stream.describe(bundle)
            stream.lose(stream.end, bundle.start)  # a gap in the source
            is_long = self._held.growing and self._held.growing.size >= self._segment_bytes
            if is_new or is_long:
                self._held.journal.note(stream)
            if is_long and bundle.packets[0].sync:
                self._storage.write()
                self.sync()  # so that a crash leaves only the length of the last segment unknown
                self._held.growing = None
            if self._held.growing is None:
                self._held.growing = self._storage.begin(stream.id, bundle.start)
                stream.segments.append(self._held.growing)
            self._storage.add(self._held.growing, bundle)
            stream.end = bundle.end
            if is_new:
                self._held.save()
        self._held.unsynced.add(stream)
        if bundle.is_last:
            self._held.growing, stream.is_complete = None, True
            self._held.release(stream, bundle.start, bundle.start)
        else:
            self._held.count(stream)

    def _discard_unwritten(self, segment: SpoolSegment) -> None:
        self._storage.discard_unwritten(segment)
        self._held.read(segment, "the spool could not be written")

    def _enforce_caps(self) -> None:
        storage = self._storage
        while (
            storage.size > self._cap_bytes
            and (oldest := next(iter(storage.segments))) is not self._held.growing
        ):
            if not storage.delete(oldest):
                break
            stream = self._streams[oldest.stream]
            stream.segments.remove(oldest)
            if self._held.drop(stream, oldest.start, oldest.end):
                self.problems.report(
                    "cap", f"the spool is full at {self._cap_bytes / 1e6:g} MB; dropping its oldest audio"
                )
            self._held.save()
            self._held.release(stream, 0, 0)
        while storage.unwritten_bytes > MAX_UNWRITTEN_BYTES:
            self._discard_unwritten(next(iter(storage.unwritten)))
