"""Reading .mlw files: bytes go in, in pieces of any size, and events come out."""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

from ..errors import BitstreamError
from ..packets import Packet, StreamInfo
from . import layout as c
from . import parts
from .attachment_records import unpack_attachments
from .parts import Header as Header

# Without a header, this much is searched for an interval before the data is called something else.
MAX_SEARCH_BYTES = c.MAX_LARGE_TAG_BYTES + c.MAX_ATTACHMENT_BYTES + (1 << 18)
DAMAGED_ATTACHMENT = "a picture, the chapters or the cue sheet is damaged, and is left out"
# Each false marker is checked to its claimed end. Only a file made to waste time needs more than this.
_FREE_RECHECK_BYTES, _MAX_RECHECKS = 1 << 26, 256


class Interval(NamedTuple):
    packets: list[Packet]
    pre_roll: bool
    offset: int
    size: int
    verified: bool  # False if the checksum has not come yet, or never will
    # Those before `packets` whose places a damaged interval took, having been given without its checksum.
    displaced: tuple[Packet, ...] = ()


@dataclass(frozen=True)
class Damage:
    offset: int
    size: int
    reason: str
    lost: range = range(0)  # the packets that it took from the timeline, where that is known
    tail_samples: int | None = None  # if the stream's last packet is among them

    def lost_samples(self, info: StreamInfo) -> range:
        if not self.lost:
            return range(0)
        last = Packet(self.lost[-1], b"", False, self.tail_samples)
        return range(info.start_sample(self.lost.start), info.end_sample(last))


Event = Header | Interval | Damage


@lru_cache(maxsize=64)
def _with_short_id(info: StreamInfo) -> StreamInfo:
    return replace(info, model_id=info.model_id[: c.SHORT_ID_BYTES])


class FileReader:
    """Without `wait_for_checksum`, packets that follow on in order are given as soon as they are whole.

    With `with_attachments`, the header waits for its attachments. Otherwise they are passed over.
    """

    def __init__(self, wait_for_checksum: bool = True, with_attachments: bool = False) -> None:
        self._waits, self._with_attachments = wait_for_checksum, with_attachments
        self._attachments = range(0)  # their bytes in the file
        self._waiting_header: Header | None = None
        self._buffer, self._offset, self._rechecked_bytes = bytearray(), 0, 0
        self._info: StreamInfo | None = None
        self._open: parts.OpenInterval | None = None
        self._damage: tuple[int, str] | None = None
        self._next_index: int | None = None  # after the last packet given
        self._verified_index = 0  # after the last packet that a checksum vouched for
        self._refusal: BitstreamError | None = (
            None  # of the header; it stands unless intervals prove it damage
        )
        self._past_header = self._last_given = self._ended = False

    def push(self, data: bytes) -> list[Event]:
        self._buffer += data
        return self._read(final=False)

    def resume(self, info: StreamInfo, offset: int, index: int) -> None:
        """In place of the header: the first push starts at `offset`, with the interval of packet `index`."""
        self._info, self._past_header, self._offset = info, True, offset
        self._next_index = self._verified_index = index

    def skip_unread(self) -> int:
        """Return how many bytes need not be read. The next push must then start after them."""
        if self._waiting_header or self._offset >= self._attachments.stop:
            return 0
        size = self._attachments.stop - self._offset - 1  # the last is read, to show that the file has it
        self._offset += size
        return size

    def flush(self) -> list[Event]:
        events = self._read(final=True)
        if self._info is None:
            raise self._not_a_stream()
        if self._waiting_header:
            self._read_attachments(events)
        self._report_damage(events)
        if not self._ended:
            reason = "the end record is lost" if self._last_given else "the file ends early"
            events.append(Damage(self._offset, 0, reason))
        return events

    def _not_a_stream(self) -> BitstreamError:
        found = "it is empty" if self._offset == 0 else "it has no whole header or sync interval"
        return self._refusal or BitstreamError(
            f"this is not a .mlw stream: {found}; give a file made by `melwire encode`"
        )

    def _read(self, final: bool) -> list[Event]:
        events: list[Event] = []
        while self._buffer:
            if (unread := self._attachments.stop - self._offset) > 0:
                if not self._waiting_header:
                    self._consume(min(unread, len(self._buffer)))
                    continue
                if len(self._buffer) < unread:
                    break
                self._read_attachments(events)
                continue
            try:
                self._read_part(events) if self._past_header else self._read_header(events)
            except c.Truncated:
                if not final:
                    if not self._waits:
                        self._give_unverified(events, final=False)
                    break
                # A damaged size also runs off the end, so only the last marker can be a true truncation.
                if (
                    self._damage
                    or self._valid_part_follows()
                    or not self._give_unverified(events, final=True)
                ):
                    self._skip("a part runs past the end of the file")
                else:
                    self._consume(len(self._buffer))
            except parts.Corrupt as error:
                self._skip(str(error))
            if self._info is None and self._offset > MAX_SEARCH_BYTES:
                raise self._not_a_stream()
        return events

    def _read_header(self, events: list[Event]) -> None:
        header, size = parts.parse_header(self._buffer)
        self._info, self._past_header = header.info, True
        self._attachments = range(size, size + header.attachment_bytes)
        self._consume(size)
        if self._with_attachments and self._attachments:
            self._waiting_header = header
        else:
            events.append(header)

    def _read_attachments(self, events: list[Event]) -> None:
        assert self._waiting_header
        data = self._buffer[: len(self._attachments)]
        attachments, damaged = unpack_attachments(data, self._waiting_header.attachments)
        events.append(self._waiting_header._replace(attachments=attachments))
        events += (Damage(self._offset + each.start, len(each), DAMAGED_ATTACHMENT) for each in damaged)
        self._waiting_header = None
        self._consume(len(data))

    def _read_part(self, events: list[Event]) -> None:
        if self._ended:
            raise parts.Corrupt("bytes follow the end of the stream")
        part = self._open
        if part is None:
            opened = parts.open_part(self._buffer, 0)
            if isinstance(opened, parts.EndRecord):
                self._end(events, opened)
                return
            if self._info and opened.info != _with_short_id(self._info):
                raise parts.Corrupt("an interval's settings are not the stream's")
            part = self._open = opened
        size = part.read_on(self._buffer)
        if self._last_given or part.first_index < self._verified_index:
            raise parts.Corrupt("an interval is out of order")
        if self._info is None:
            self._info = part.info
            events.append(Header(part.info, {}))
            # Someone who joins a long pipe late has lost nothing that could be concealed.
            part.segment |= not c.is_allowed_gap(part.info, part.first_index)
        self._arrive(events, part.first_index, part.segment, part.resumes, heard=not part.pre_roll)
        self._give(events, part, size, verified=True)
        self._verified_index = part.next_index
        self._consume(size)

    def _end(self, events: list[Event], record: parts.EndRecord) -> None:
        if (
            self._info is None
            or (record.tail_samples or 0) > self._info.packet_samples
            or record.next_index < self._verified_index
            or (self._last_given and record.next_index != self._next_index)
        ):
            raise parts.Corrupt("the end record does not fit the stream")
        self._arrive(events, record.next_index, record.segment, False, True, record.tail_samples)
        self._ended = True
        self._consume(record.size)

    def _arrive(
        self,
        events: list[Event],
        index: int,
        segment: bool,
        resumes: bool,
        heard: bool,
        tail: int | None = None,
    ) -> None:
        """Account for the packets between the last one given and `index`."""
        assert self._info is not None
        expected = self._next_index if self._next_index is not None else index if segment else 0
        missing = range(expected, index)
        if not c.is_allowed_gap(self._info, len(missing)):
            raise BitstreamError(
                f"the file has a gap of over {c.MAX_GAP_S} s, which is beyond the format's limit"
            )
        if missing and not resumes:
            self._damage = self._damage or (self._offset, "whole intervals are missing")
        self._report_damage(events, missing if heard else range(0), tail)

    def _valid_part_follows(self) -> bool:
        at = 0
        while (at := self._buffer.find(c.MARKER, at + 1)) > 0:
            part = None
            try:
                part = parts.open_part(self._buffer, at)
                if isinstance(part, parts.OpenInterval):
                    part.read_on(self._buffer)
            except (parts.Corrupt, c.Truncated):
                self._count_recheck(part)
            else:
                return True
        return False

    def _give_unverified(self, events: list[Event], final: bool) -> bool:
        """With no checksum to vouch for it, an interval must be exactly where it is expected."""
        interval = self._open
        if not (interval and self._info) or self._damage or self._last_given:
            return False
        if self._next_index is None and interval.segment:
            is_expected = final
        else:
            is_expected = interval.first_index == self._verified_index
        # A last packet's checksum comes with it, and a false one would end the stream.
        if is_expected and (final or not interval.is_last):
            self._give(events, interval, interval.at, verified=False)
        return is_expected

    def _give(self, events: list[Event], interval: parts.OpenInterval, size: int, verified: bool) -> None:
        taken = max(0, (self._next_index or 0) - interval.first_index)
        displaced, fresh = tuple(interval.packets[interval.given : taken]), interval.packets[taken:]
        if fresh or verified:
            events.append(Interval(fresh, interval.pre_roll, self._offset, size, verified, displaced))
            interval.given = len(interval.packets)
        if fresh:
            self._next_index, self._last_given = interval.next_index, interval.is_last

    def _skip(self, reason: str) -> None:
        search_from = 1 if self._past_header else 0  # an interval may stand in the header's place
        if not self._past_header:
            self._past_header, self._refusal = True, parts.header_refusal(self._buffer)
            reason = f"the header is damaged, and says: {self._refusal}" if self._refusal else reason
        self._damage = self._damage or (self._offset, reason)
        self._count_recheck(self._open)
        at = self._buffer.find(c.MARKER, search_from)
        self._consume(at if at >= 0 else max(1, len(self._buffer) - 1))

    def _count_recheck(self, part: parts.OpenInterval | parts.EndRecord | None) -> None:
        if isinstance(part, parts.OpenInterval):
            self._rechecked_bytes += part.reach - part.start
        if self._rechecked_bytes > _FREE_RECHECK_BYTES + _MAX_RECHECKS * (self._offset + len(self._buffer)):
            raise BitstreamError("the stream is full of false sync markers, and is beyond repair")

    def _report_damage(self, events: list[Event], lost: range = range(0), tail: int | None = None) -> None:
        if self._damage:
            offset, reason = self._damage
            events.append(Damage(offset, self._offset - offset, reason, lost, tail))
        self._damage = None

    def _consume(self, size: int) -> None:
        del self._buffer[:size]
        self._offset, self._open = self._offset + size, None
