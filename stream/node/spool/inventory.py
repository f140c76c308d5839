"""Keeps a spool's segments and its journal in agreement, and counts what is unsent or lost."""

import bisect
import logging
from operator import attrgetter
from pathlib import Path

from ...wire.bundles import Bundle
from ...wire.ranges import Ranges
from ..problems import Problems
from .journal import Journal, Receipts, SpooledStream
from .spool_segments import SpoolSegment
from .storage import Storage

log = logging.getLogger("melwire")


class Inventory:
    def __init__(self, folder: Path, problems: Problems) -> None:
        self.problems, self.storage = problems, Storage(folder, problems)
        self.journal, self.receipts = Journal(folder), Receipts(folder)
        self.streams = self.journal.read()  # oldest first
        self.growing: SpoolSegment | None = None
        self.unsynced: set[SpooledStream] = set()
        self.untidy: set[SpooledStream] = set()  # which may have segments to delete anywhere
        self.backlog_us, self.dropped_s, self.corrupt_files = 0, 0.0, 0
        self._backlogs_us: dict[str, int] = {}

    def count(self, stream: SpooledStream) -> None:
        """Keep the sum of the backlog up to date, so that no step costs more for there being many streams."""
        backlog_us = round(1e6 * stream.unsettled_s(0, stream.end + bool(stream.end_marker())))
        self.backlog_us += backlog_us - self._backlogs_us.get(stream.id, 0)
        self._backlogs_us[stream.id] = backlog_us

    def release(self, stream: SpooledStream, start: int, end: int) -> None:
        """Delete the segments around a span that are no longer needed, and forget a stream that is done."""
        segments, by_start = stream.segments, attrgetter("start")
        low = max(0, bisect.bisect_right(segments, start, key=by_start) - 2)
        done = [
            segment
            for at, segment in enumerate(
                segments[low : bisect.bisect_right(segments, end, key=by_start) + 1], low
            )
            # A recorder that has not seen this stream needs the end of one segment to start on the next.
            if not stream.settled.holes(segment.start, segments[min(at + 1, len(segments) - 1)].end)
            and segment is not self.growing
            and not (segment is segments[-1] and stream.is_resumable)
            and segment not in self.storage.unreadable
        ]
        if done:
            self.journal.note(stream)
            self.save(durable=True)  # first, or after a crash they would seem to have gone missing
            self.problems.clear("cap")
        for segment in done:
            if self.storage.delete(segment):
                segments.remove(segment)
            else:
                self.untidy.add(stream)
        self.count(stream)
        if not (segments or stream.is_open or self._backlogs_us[stream.id]):
            self.issue_receipt(stream)
            self.unsynced.discard(stream)
            self.untidy.discard(stream)
            del self.streams[stream.id], self._backlogs_us[stream.id]

    def issue_receipt(self, stream: SpooledStream) -> None:
        if stream.is_complete and not stream.is_spoiled:
            self.receipts.note(stream.source_id, is_taken=True)

    def read(self, segment: SpoolSegment, cause: str = "") -> list[Bundle]:
        """Return its intervals, and give up what it should hold but does not."""
        stream, growing = self.streams[segment.stream], segment is self.growing
        intervals = self.storage.read(segment, growing=growing)
        if intervals is None:
            return []
        if intervals and segment is stream.segments[-1] and not stream.is_open:
            stream.describe(intervals[-1])
            segment.end = stream.end = max(stream.end, intervals[-1].end)
            stream.is_complete |= intervals[-1].is_last
        present = Ranges((interval.start, interval.end) for interval in intervals)
        known_end = segment.end if not growing else intervals[-1].end if intervals else 0
        cause = cause or f"{segment.path} is corrupt, or it or a later file is missing"
        if lost_s := sum(self.drop(stream, *hole) for hole in present.holes(segment.start, known_end)):
            log.warning("%s; %.1f s of audio are lost", cause, lost_s)
        self.count(stream)
        return intervals

    def drop(self, stream: SpooledStream, start: int, end: int) -> float:
        if lost_s := stream.lose(start, end):
            self.dropped_s += lost_s
            stream.is_spoiled = True
            self.untidy.add(stream)
            self.receipts.note(stream.source_id, is_taken=False)
            self.journal.note(stream)
        return lost_s

    def save(self, *, durable: bool = False) -> None:
        try:
            self.journal.save(self.streams, durable=durable)
            self.receipts.save()
        except OSError as error:
            if "write" not in self.problems:
                self.problems.report("journal", f"cannot write the spool's journal: {error.strerror}")
        else:
            self.problems.clear("journal")
