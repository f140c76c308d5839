"""Files one stream's intervals, each exactly once, whether they come live or from a spool.

Intervals arrive in two lanes, each in order: live audio, and the backlog behind it. An interval joins the
open segment that ends where it starts, or else starts one. So after an outage live audio starts a new
segment at once, while the backlog finishes the old one, and the two meet without a packet being moved.
A new segment repeats the intervals just before it as pre-roll, which is why each lane's last few are kept.
"""

import time
from collections import deque
from dataclasses import replace

from ....audio.retiming import clock_moved
from ....codec.container.layout import pack_tags
from ....codec.errors import BitstreamError, InputError
from ....codec.packets import StreamInfo
from ...wire.bundles import MAX_CAPTURED_MS, Bundle
from ...wire.control import MAX_ACK_SPANS, pack_ack
from ...wire.intervals import Assembler, pre_roll
from ...wire.notices import Notice
from ...wire.ranges import Ranges, Span
from ..gap_list import Reason
from .segments import Segment, origin_ms
from .stored_stream import StoredStream

_MAX_STREAM_S = 100 * 366 * 86_400
_OWN_TAGS_ROOM = {"": " " * 4096}  # for the status's tags, and a segment's place


class StreamArchive:
    """After an OSError it must be thrown away; a new one starts from what is on disk."""

    def __init__(self, holdings: StoredStream, rotate_s: float) -> None:
        self.holdings, self._rotate_s = holdings, rotate_s
        self.shift_ms = 0  # by which its time has been corrected
        self.notice: Notice | None = None
        self.is_filed = False  # since that notice, the list of sources has it as whole
        self._assembler: Assembler | None = None
        self._info: StreamInfo | None = None
        self._described: Bundle | None = None  # the latest that had a description
        self._recent: dict[str, list[Bundle]] = {"live": [], "backlog": []}
        self._offered: deque[int] = deque(maxlen=MAX_ACK_SPANS)  # where the backlog's last intervals start
        self.node_tags: dict[str, str] = {}
        self.spooled = self.has_ended = False
        self.ack_due = self.ack_urgent = False
        self.heard_s = time.monotonic()

    @property
    def in_step(self) -> bool:
        return self._assembler is not None and self._assembler.in_step

    def reload(self, holdings: StoredStream) -> None:
        """Go on from what is on disk now, keeping the audio that is being gathered."""
        self.holdings = holdings
        if (bundle := self._described) and bundle.info:
            holdings.learn(bundle.info, origin_ms(bundle), bundle.captured_ms)

    def add_live(self, bundle: Bundle) -> None:
        self._check(bundle := self._shifted(bundle))
        self._assembler = self._assembler or Assembler(keep_broken=not bundle.spooled)  # a spool has them
        for interval in self._assembler.push(bundle):
            self._store(interval, "live")

    def add_backlog(self, interval: Bundle) -> None:
        self._check(interval := self._shifted(interval))
        self._offered.append(interval.start)
        self._store(interval, "backlog")
        self.ack_due = self.ack_urgent = True

    def take_notice(self, notice: Notice) -> None:
        """Its tags go in the header of each segment from now on; the longest make way if they do not fit."""
        self.notice, self.is_filed, tags = notice, False, notice.tags
        kept = dict(sorted(tags.items(), key=lambda tag: len(tag[0] + tag[1])))
        while not _fit(kept):
            for _ in range(1 + len(kept) // 10):
                kept.popitem()
        ledger = self.holdings.ledger
        ledger.tags = {name: value for name, value in tags.items() if name in kept}
        ledger.has_all_tags, self.heard_s = len(kept) == len(tags), time.monotonic()

    def acknowledge(self, max_spans: int) -> bytes:
        """Make what is held durable, and only then list it. A gap is never listed: the node might have it."""
        self.holdings.sync()
        self.ack_due = self.ack_urgent = False
        held, ledger = self.holdings.held, self.holdings.ledger
        if len(held) > max_spans:
            offered = [span for span in map(held.around, reversed(self._offered)) if span]
            newest = list(held)[::-1]
            held = Ranges(list(dict.fromkeys([newest[0], *offered, *newest]))[:max_spans])
        is_filed = self.is_filed if self.notice or self.has_ended or self._offered else None
        return pack_ack(ledger.stream, held, has_tags=ledger.has_all_tags, is_filed=is_filed)

    def close(self) -> None:
        """Finish the open segments. More of the stream may still come."""
        for interval in self._assembler.flush(whole=False) if self._assembler else []:
            self._store(interval, "live")
        self.holdings.close_all()

    def _shifted(self, bundle: Bundle) -> Bundle:
        if not self.shift_ms:
            return bundle
        return replace(bundle, captured_ms=min(max(0, bundle.captured_ms + self.shift_ms), MAX_CAPTURED_MS))

    def _check(self, bundle: Bundle) -> None:
        self._info = self._info or bundle.info
        if bundle.info:
            if bundle.info != self._info or bundle.start * bundle.info.packet_s > _MAX_STREAM_S:
                raise BitstreamError("a message does not fit its stream")
            self._described = bundle
            self.holdings.learn(bundle.info, origin_ms(bundle), bundle.captured_ms)
        self.spooled, self.heard_s = bundle.spooled, time.monotonic()

    def _store(self, interval: Bundle, lane: str) -> None:
        holdings, before, start = self.holdings, self._recent[lane], interval.start
        held, counters = holdings.held, holdings.losses.counters
        self._recent[lane] = [*before[-2:], interval]
        # A spool may yet supply what is not known to be missing; without one, all that is not here is lost.
        due = start - interval.missing if interval.spooled else held.end or holdings.ledger.first_start
        lost = held.holes(start if due is None else due, start)
        segment = None
        if not held.holes(start, interval.end if interval.spooled else start + 1):
            counters.duplicates += len(interval.packets)
        elif not (segment := self._segment_for(interval, before, lost[-1:])):
            return
        for hole in lost:
            reason: Reason = "node" if hole[0] >= start - interval.missing else "undelivered"
            holdings.add_gap(hole, reason, segment, may_fill=interval.spooled)
        self.has_ended |= interval.is_last
        if segment:
            holdings.add(segment, interval)
            counters.packets += len(interval.packets)
            self.ack_due = True
            if interval.is_last or segment.end in held:
                holdings.close(segment)
                self.ack_urgent = True

    def _segment_for(self, interval: Bundle, before: list[Bundle], lost: list[Span]) -> Segment | None:
        start = interval.start
        follows = lost[0][0] if lost and lost[0][1] == start else start
        segment = next((one for one in self.holdings.segments if one.end == follows), None)
        repeated = pre_roll(before, interval)
        # A file runs over rather than end where the next could not join it exactly.
        if segment and segment.takes(interval, self._rotate_s * (1 if repeated else 2)):
            return segment
        if interval.spooled and not (repeated or start == 0 or interval.missing or interval.first):
            return None  # it serves as pre-roll, and comes again as backlog
        if segment:
            self.holdings.close(segment)
        self.ack_urgent |= segment is None
        tags = self.holdings.ledger.tags
        if self.shift_ms and interval.info:
            tags = clock_moved(tags, self.shift_ms / 1000, interval.info.sample_rate)
        return self.holdings.open(repeated, interval, self.node_tags | tags)


def _fit(tags: dict[str, str]) -> bool:
    try:
        pack_tags(tags | _OWN_TAGS_ROOM)
    except InputError:
        return False
    return True
