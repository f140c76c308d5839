"""Packets on disk, kept until a recorder acknowledges them or a cap is reached. Call it from one thread.

`Storage` has the segments, and `Journal` how far each stream has got. The spool keeps the two in agreement,
and counts what is unsent or lost.
"""

import bisect
import contextlib
import logging
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from itertools import islice
from operator import attrgetter
from pathlib import Path

from ...wire.bundles import Bundle
from ...wire.notices import Notice
from ...wire.ranges import Ranges
from ...wire.source_files import WholeRead
from ..problems import Problems
from .batch_order import next_batch
from .journal import Journal, SpooledStream
from .recovery import recover_streams
from .spool_segments import SpoolSegment
from .storage import Storage

MAX_UNWRITTEN_BYTES = 16_000_000  # that wait in memory for a disk that is full or read-only
_MAX_SEGMENT_BYTES = 128 << 10
_MIN_SEGMENTS = 16  # so that a full spool drops a small share at a time
_WORKING_SEGMENTS = 3  # the one being written, and those that hold its pre-roll
_RETRIED_AT_ONCE = 50

log = logging.getLogger("melwire")


class Spool:
    def __init__(self, folder: Path, cap_bytes: int) -> None:
        self.folder, self._cap_bytes, self.problems = folder, cap_bytes, Problems()
        self._segment_bytes = min(_MAX_SEGMENT_BYTES, cap_bytes // _MIN_SEGMENTS)
        self._storage, self._journal = Storage(folder, self.problems), Journal(folder)
        self._streams = recover_streams(self._storage, self._journal)
        self._growing: SpoolSegment | None = None
        self._unsynced: set[SpooledStream] = set()
        self._untidy: set[SpooledStream] = set()  # which may have segments to delete anywhere
        self._suspects: list[SpoolSegment] = []  # which were there when the folder was removed
        self._backlog_us = 0
        self._backlogs_us: dict[str, int] = {}
        self.dropped_s = 0.0
        self.dropped_of_files_s: dict[str, float] = defaultdict(float)  # by stream; a rerun can make it good
        for stream in list(self._streams.values()):
            self._count_recovered(stream)
        with contextlib.suppress(OSError):  # then it only grows longer
            self._journal.rewrite(self._streams)

    @property
    def corrupt_files(self) -> int:
        return self._storage.corrupt_files

    @property
    def unreadable_files(self) -> int:
        return len(self._storage.unreadable)

    def __contains__(self, stream_id: str) -> bool:
        return stream_id in self._streams

    def backlog_s(self) -> float:
        return self._backlog_us / 1e6

    def unreadable_s(self) -> float:
        """Return the part of the backlog that cannot be sent just now."""
        return sum(
            self._streams[one.stream].unsettled_s(one.start, one.end) for one in self._storage.unreadable
        )

    def is_nearly_full(self) -> bool:
        """Whether a source that can wait should, until a recorder has made room."""
        storage = self._storage
        at_cap = storage.size + self._segment_bytes > self._cap_bytes
        readable = len(storage.segments) - len(storage.unreadable)
        return len(storage.unwritten) > _WORKING_SEGMENTS or (at_cap and readable > _WORKING_SEGMENTS)

    def notice_of(self, stream_id: str) -> Notice | None:
        return self._streams[stream_id].notice if stream_id in self._streams else None

    def has_whole_file(self, stream_id: str) -> bool:
        """Whether a file's stream is here to its end, with nothing lost."""
        stream = self._streams.get(stream_id)
        return bool(
            stream and stream.is_complete and stream.notice and stream.notice.read and not stream.lost
        )

    def begin_file(self, notice: Notice, held: Ranges) -> None:
        """Start a file's stream afresh. Only the recorder's latest word, `held`, counts as delivered."""
        self.end_stream()
        if earlier := self._streams.get(notice.stream):
            earlier.settled.add(0, earlier.end)
            for segment in list(earlier.segments):
                self._storage.forget(segment)
            self._forget(earlier)
        stream = SpooledStream(
            notice.stream, settled=Ranges(held), notice=notice, is_of_file=True, is_open=True
        )
        self._streams[stream.id] = stream
        self._journal.note(stream, with_notice=True)
        self._count(stream)

    def finish_file(self, stream_id: str, read: WholeRead) -> None:
        """Call it before the file's last packet is appended."""
        stream = self._streams[stream_id]
        assert stream.notice
        stream.notice = replace(stream.notice, read=read)
        stream.settled.remove(read.packets - 1, read.packets)  # it is always sent, to carry the notice
        self._journal.note(stream, with_notice=True)
        self._save()

    def append(self, bundles: list[Bundle]) -> None:
        """Store bundles. They survive a crash at once, and a power cut after `sync`."""
        for bundle in bundles:
            self._append(bundle)
        if "write" not in self.problems:  # else `retry` does it, less often
            self._storage.write()
        self._enforce_caps()

    def end_stream(self) -> None:
        """No more of the present stream will come, even if it has not had its last packet."""
        if self._growing:
            stream, self._growing = self._streams[self._growing.stream], None
            stream.is_open = False
            self._release(stream, stream.end, stream.end)

    def retry(self) -> None:
        """Try again whatever the disk has refused."""
        with contextlib.suppress(OSError):  # the writes below fail too, and say why
            if self._storage.restore_folder():
                self._suspects = list(self._storage.segments)
                self._journal.rewrite(self._streams)
        self._storage.write()
        for segment in list(islice(self._storage.unreadable, _RETRIED_AT_ONCE)):
            self._read(segment)
        for stream in list(self._untidy):
            self._untidy.remove(stream)
            self._release(stream, 0, stream.end)

    def sync(self) -> None:
        if self._storage.sync():
            for stream in self._unsynced:
                stream.durable_end = stream.end
                self._journal.note(stream)
            self._unsynced.clear()
        self._save()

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
        self._journal.note(stream)
        self._release(stream, *((news[0][0], news[-1][1]) if news else (0, 0)))

    def next_batch(
        self, sent: Mapping[str, Ranges], horizon: Mapping[str, int], budget_bytes: int
    ) -> list[Bundle]:
        """See `batch_order.next_batch`."""

        def read(segment: SpoolSegment) -> list[Bundle]:
            return [] if segment in self._storage.unreadable else self._read(segment)

        if (growing := self._growing) and self._streams[growing.stream].is_of_file:
            horizon = {growing.stream: growing.start, **horizon}  # a file fills it within moments
        return next_batch(self._streams.values(), read, sent, horizon, budget_bytes)

    def close(self) -> None:
        self.end_stream()
        self.retry()
        for segment in list(self._storage.unwritten):
            if not self._streams[segment.stream].is_of_file:  # else a rerun reads it from its file
                self._discard_unwritten(segment)
        for segment in self._suspects:
            if segment in self._storage.segments:
                self._read(segment)
        self.sync()
        self._save(durable=True)
        self._storage.close()

    def _count_recovered(self, stream: SpooledStream) -> None:
        if stream.segments:
            self._read(stream.segments[-1])
        first = stream.segments[0].start if stream.segments else stream.end
        if not self._journal.was_read:
            stream.settled.add(0, first)
        elif lost_s := self._drop(stream, 0, first):
            log.warning("files are missing from %s; %.1f s of audio are lost", self.folder, lost_s)
        stream.durable_end = stream.end
        self._release(stream, 0, stream.end)

    def _append(self, bundle: Bundle) -> None:
        if self._growing and self._growing.stream != bundle.stream:
            self.end_stream()
        stream = self._streams.setdefault(bundle.stream, SpooledStream(bundle.stream))
        stream.is_open, is_new = not bundle.is_last, stream.info is None
        stream.describe(bundle)
        stream.lose(stream.end, bundle.start)  # a gap in the source
        is_long = self._growing and self._growing.size >= self._segment_bytes
        if is_new or is_long:
            self._journal.note(stream)
        if is_long and bundle.packets[0].sync:
            self._storage.write()
            self.sync()  # so that a crash leaves only the length of the last segment unknown
            self._growing = None
        if self._growing is None:
            self._growing = self._storage.begin(stream.id, bundle.start)
            stream.segments.append(self._growing)
        self._storage.add(self._growing, bundle)
        stream.end = bundle.end
        if is_new:
            self._save()
        self._unsynced.add(stream)
        if bundle.is_last:
            self._growing, stream.is_complete = None, True
        if bundle.is_last or (is_long and stream.is_of_file):  # the recorder may have held it all along
            self._release(stream, bundle.start, bundle.start)
        else:
            self._count(stream)

    def _count(self, stream: SpooledStream) -> None:
        """Keep the sum of the backlog up to date, so that no step costs more for there being many streams."""
        backlog_us = round(1e6 * stream.unsettled_s(0, stream.end + bool(stream.end_marker())))
        self._backlog_us += backlog_us - self._backlogs_us.get(stream.id, 0)
        self._backlogs_us[stream.id] = backlog_us

    def _release(self, stream: SpooledStream, start: int, end: int) -> None:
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
            and segment is not self._growing
            and segment not in self._storage.unreadable
        ]
        if done:
            self._journal.note(stream)
            self._save(durable=True)  # first, or after a crash they would seem to have gone missing
            self.problems.clear("cap")
        for segment in done:
            if self._storage.delete(segment):
                segments.remove(segment)
            else:
                self._untidy.add(stream)
        self._count(stream)
        if not (segments or stream.is_open or self._backlogs_us[stream.id]):
            self._forget(stream)

    def _forget(self, stream: SpooledStream) -> None:
        self._unsynced.discard(stream)
        self._untidy.discard(stream)
        self._backlog_us -= self._backlogs_us.pop(stream.id)
        del self._streams[stream.id]

    def _read(self, segment: SpoolSegment, cause: str = "") -> list[Bundle]:
        """Return its intervals, and give up what it should hold but does not."""
        stream, growing = self._streams[segment.stream], segment is self._growing
        intervals = self._storage.read(segment, growing=growing)
        if intervals is None:
            return []
        if intervals and segment is stream.segments[-1] and not stream.is_open:
            stream.describe(intervals[-1])
            segment.end = stream.end = max(stream.end, intervals[-1].end)
            stream.is_complete |= intervals[-1].is_last
        present = Ranges((interval.start, interval.end) for interval in intervals)
        known_end = segment.end if not growing else intervals[-1].end if intervals else 0
        cause = cause or f"{segment.path} is corrupt, or it or a later file is missing"
        if lost_s := sum(self._drop(stream, *hole) for hole in present.holes(segment.start, known_end)):
            log.warning("%s; %.1f s of audio are lost", cause, lost_s)
        self._count(stream)
        return intervals

    def _drop(self, stream: SpooledStream, start: int, end: int) -> float:
        if lost_s := stream.lose(start, end):
            self.dropped_s += lost_s
            if stream.is_of_file:
                self.dropped_of_files_s[stream.id] += lost_s
            self._untidy.add(stream)
            self._journal.note(stream)
        return lost_s

    def _save(self, *, durable: bool = False) -> None:
        try:
            self._journal.save(self._streams, durable=durable)
        except OSError as error:
            if "write" not in self.problems:
                self.problems.report("journal", f"cannot write the spool's journal: {error.strerror}")
        else:
            self.problems.clear("journal")

    def _discard_unwritten(self, segment: SpoolSegment) -> None:
        self._storage.discard_unwritten(segment)
        self._read(segment, "the spool could not be written")

    def _enforce_caps(self) -> None:
        storage = self._storage
        while (
            storage.size > self._cap_bytes and (oldest := next(iter(storage.segments))) is not self._growing
        ):
            if not storage.delete(oldest):
                break
            stream = self._streams[oldest.stream]
            stream.segments.remove(oldest)
            if self._drop(stream, oldest.start, oldest.end):
                self.problems.report(
                    "cap", f"the spool is full at {self._cap_bytes / 1e6:g} MB; dropping its oldest audio"
                )
            self._save()
            self._release(stream, 0, 0)
        while storage.unwritten_bytes > MAX_UNWRITTEN_BYTES:
            self._discard_unwritten(next(iter(storage.unwritten)))
