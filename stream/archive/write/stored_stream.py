"""One stream's segments, ledger and gaps, kept in step on disk.

The order of writes is what makes a crash harmless. The ledger names a segment before it is made, so that
recovery finds it. Audio is synced before it is taken off the list of gaps, and that before the ledger calls
its segment finished. So the ledger never counts audio that is not on disk, or that is listed as missing.
"""

import contextlib
import math
import time
from pathlib import Path

from ....codec.errors import BitstreamError
from ....codec.packets import StreamInfo
from ...wire.bundles import Bundle
from ...wire.ranges import Ranges, Span
from ..gap_list import Reason
from ..index import add_to_index
from ..names import SegmentName, day_of
from ..recordings import Recording, describe_segment
from .gap_reports import Losses
from .ledger import Ledger, SegmentFinder, find_segments
from .retention import Retention
from .segments import Segment, recover, split
from .stream_gaps import GapList

_MAX_OPEN_SEGMENTS = 3


class StoredStream:
    """It recovers what a crash left open. With `give_up`, a segment that cannot be read is set aside."""

    def __init__(
        self, ledger: Ledger, losses: Losses, retention: Retention, finder: SegmentFinder, give_up: bool
    ) -> None:
        self.ledger, self.losses, self._retention, self._finder = ledger, losses, retention, finder
        self._folder, self._give_up = ledger.folder, give_up
        self.segments: list[Segment] = []  # that are open
        self.held = Ranges(ledger.stored)  # and what they hold
        self.filled_s = time.monotonic()  # when a hole was last made or shortened
        self._gaps: GapList | None = None
        self._origin_ms = self._packet_s = 0.0
        self._recover()

    def learn(self, info: StreamInfo, origin_ms: float, captured_ms: float | None = None) -> None:
        """Take the stream's description, without which its gaps cannot be read or written."""
        ledger = self.ledger
        if self._gaps is None and ledger.is_new and captured_ms is not None:
            ledger.reopen(self._finder.find(self._folder, ledger.stream, origin_ms, captured_ms))
            self._recover()
        self._origin_ms, self._packet_s = origin_ms, info.packet_s
        if self._gaps is None:
            self._gaps = GapList(self._folder, ledger.stream, info, ledger.days, self.losses)
            for span in self._gaps.listed:  # the first release counted them as held
                ledger.stored.remove(*span)
                self.held.remove(*span)

    def start_from(self, packets: Ranges, names: list[SegmentName]) -> None:
        """Hold only what is really on disk, so that audio which has gone is stored when it comes again."""
        assert not self.segments
        self.ledger.restate(packets, names)
        self.held = Ranges(packets)
        self._save()

    def open(self, pre_roll: list[Bundle], first: Bundle, tags: dict[str, str]) -> Segment:
        if len(self.segments) >= _MAX_OPEN_SEGMENTS:
            self.close(self.segments[0])
        if self._gaps and (day := self._gaps.day_of(first.start)):
            self._make_room(day, first.start)
        name = self.ledger.name_segment(first.start, first.captured_ms)
        self.ledger.open_segments.append(name)
        self._save()
        self.segments.append(Segment(self._folder, name, pre_roll, first, tags))
        self._retention.on_opened(self.segments[-1].path)
        return self.segments[-1]

    def add(self, segment: Segment, interval: Bundle) -> None:
        segment.add(interval)
        if interval.start != self.held.end:
            self.filled_s = time.monotonic()
        self.held.add(interval.start, interval.end)

    def sync(self) -> None:
        for segment in self.segments:
            self._sync(segment)

    def close(self, segment: Segment) -> None:
        self._sync(segment)
        self.segments.remove(segment)
        for span in segment.packets:
            self.ledger.stored.add(*span)
        self.ledger.open_segments.remove(segment.name)
        self._save()
        self._retention.on_closed(segment.path)
        add_to_index(segment.path, segment.name)

    def close_all(self) -> None:
        for segment in list(self.segments):
            self.close(segment)

    def add_gap(self, span: Span, reason: Reason, segment: Segment | None = None, *, may_fill: bool) -> None:
        """Its line lies beside `segment`, or else beside the segment after it."""
        assert self._gaps
        day = day_of(segment.name.stamp_ms) if segment else self.ledger.day_near(span[1])
        self._gaps.add(span, reason, day, self._origin_ms, may_fill=may_fill)

    def holes_s(self) -> float:
        return self._packet_s * sum(end - start for start, end in self._holes())

    def record_holes(self, reason: Reason) -> None:
        """List all that the stream lacks before the last packet that is here."""
        self.filled_s = math.inf
        for hole in self._holes():
            self.add_gap(hole, reason, may_fill=True)
            for segment in [one for one in self.segments if one.end == hole[0]]:
                self.close(segment)

    def record_end(self, end: int) -> None:
        """List what the stream lacks after that, now that it is known to have ended before packet `end`."""
        if 0 < self.held.end < end:
            if self._gaps is None:
                with contextlib.suppress(FileNotFoundError, BitstreamError):
                    name = self.ledger.last_segment
                    self._learn_from(describe_segment(self._folder / name.path, name))
            if self._gaps:
                self.add_gap((self.held.end, end), "undelivered", may_fill=True)

    def _holes(self) -> list[Span]:
        return self.held.holes(self.ledger.floor, self.held.end) if self._gaps else []

    def _learn_from(self, recording: Recording) -> None:
        self.learn(recording.info, 1000 * recording.origin_s)

    def _sync(self, segment: Segment) -> None:
        segment.sync()
        if self._gaps:
            self._gaps.remove(segment.packets)

    def _save(self) -> None:
        if self._gaps:
            self.ledger.gap_days = self._gaps.days
        self.ledger.save()

    def _recover(self) -> None:
        recovered: list[Recording] = []
        for name in (unfinished := self.ledger.open_segments):
            path = self._folder / name.path
            if packets := recover(path, name, self.losses, self._give_up):
                recovered.append(describe_segment(path, name))
                self._learn_from(recovered[-1])
                assert self._gaps
                self._gaps.remove(packets)
                self._retention.on_closed(path)
            for span in packets:
                self.ledger.stored.add(*span)
                self.held.add(*span)
        for recording in recovered:
            self._learn_from(recording)
            for hole in self.held.holes(recording.start, recording.end):
                assert self._gaps
                self._gaps.add(hole, "damaged", recording.path.parent.name, self._origin_ms)
        if unfinished:
            self.ledger.open_segments = []
            self._save()

    def _make_room(self, day: str, index: int) -> None:
        """Late audio that falls inside a segment splits it, so that names stay in the stream's order."""

        def path_for(start: int, captured_ms: int) -> Path:
            return self._folder / self.ledger.name_segment(start, captured_ms).path

        earlier = [
            name for name in find_segments(self._folder, self.ledger.stream, [day]) if name.start < index
        ]
        if name := max(earlier, key=lambda name: name.start, default=None):
            for segment in [one for one in self.segments if one.name == name]:
                self.close(segment)
            if second := split(self._folder / name.path, name, index, path_for):
                self._retention.on_opened(second)
                self._retention.on_closed(second)
