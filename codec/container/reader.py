"""Reading .mlw files with libmelwire's parser: bytes go in, in pieces of any size, and events come out."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import starmap
from typing import Any, NamedTuple

from ..attachments import NO_ATTACHMENTS, Attachments
from ..errors import BitstreamError
from ..mdct import _kernel
from ..packets import Packet, StreamInfo
from .attachment_records import MAX_ATTACHMENT_BYTES, unpack_attachments
from .layout import MAGIC, MAX_GAP_S, checked_info, header_refusal
from .notes import unpack_notes
from .trim import NO_TRIM, Trim

DAMAGED_ATTACHMENT = "a picture, the chapters or the cue sheet is damaged, and is left out"
_REFUSALS = {
    _kernel.ERROR_TAGS: "the file's tags are not a JSON object of texts; its writer is faulty",
    _kernel.ERROR_LIMITS: f"the file has a gap of over {MAX_GAP_S} s, which is beyond the format's limit",
    _kernel.ERROR_FALSE_MARKERS: "the stream is full of false sync markers, and is beyond repair",
}


class Header(NamedTuple):
    """Always before the first interval. If the real one is lost, it has a short model id and nothing else."""

    info: StreamInfo
    tags: dict[str, str]
    attachments: Attachments = NO_ATTACHMENTS  # with pictures, chapters and a cue sheet only if asked for
    trim: Trim = NO_TRIM
    provenance: bytes = b""  # what the file was made from and how; `files/batch` gives it meaning
    attachment_bytes: int = 0
    size_bytes: int = 0  # up to its checksum's end
    version: int = 0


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


class FileReader:
    """Without `wait_for_checksum`, packets that follow on in order are given as soon as they are whole.

    With `with_attachments`, the header waits for its attachments. Otherwise they are passed over.
    With room for `seek_points`, all after the header goes into the index of `parser`, and gives no events.
    """

    def __init__(
        self, wait_for_checksum: bool = True, with_attachments: bool = False, seek_points: int = 0
    ) -> None:
        self.parser = _kernel.Parser(not wait_for_checksum, seek_points)
        self._with_attachments, self._buffer = with_attachments, bytearray()
        self._head = b""  # the first bytes, which say what is wrong with a header
        self._waiting_header: Header | None = None

    def push(self, data: bytes) -> list[Event]:
        return self._read(data, has_all=False)

    def flush(self) -> list[Event]:
        return self._read(b"", has_all=True)

    def events(self, pieces: Iterable[bytes]) -> Iterator[Event]:
        """Read all of a file, no further than its events are asked for."""
        for data in pieces:
            yield from self.push(data)
        yield from self.flush()

    def header(self, pieces: Iterable[bytes]) -> Header:
        """Read only the header, or if that is lost, as far as the first valid interval."""
        for data in pieces:
            if header := self._take_in(data, has_all=False):
                return header
        header = self._take_in(b"", has_all=True)
        assert header  # or it raised
        return header

    def skip_unread(self) -> int:
        """Return how many bytes need not be read. The next push must then start after them."""
        return 0 if self._waiting_header else self.parser.skip_unread()

    def _read(self, data: bytes, has_all: bool) -> list[Event]:
        events: list[Event] = []
        if header := self._take_in(data, has_all):
            wanted_bytes = header.attachment_bytes if self._with_attachments else 0
            if len(self._buffer) < wanted_bytes and not has_all:
                return events
            events += _with_attachments(header, self._buffer[:wanted_bytes]) if wanted_bytes else [header]
            self._waiting_header = None
        status, used_bytes, found = self.parser.body(self._buffer, has_all)
        del self._buffer[:used_bytes]
        if status:
            raise BitstreamError(_REFUSALS[status])
        return events + [self._damage(*each[1:]) if each[0] else _interval(*each[1:]) for each in found]

    def _take_in(self, data: bytes, has_all: bool) -> Header | None:
        """Return the header, if it has come and has not been given yet."""
        self._head += data[: _kernel.MAX_FIELDS_BYTES - len(self._head)]
        self._buffer += data
        status, used_bytes, found = self.parser.header(self._buffer, has_all)
        del self._buffer[:used_bytes]
        for settings, packed, trim_fields, attachment_bytes, size_bytes in found:
            if status:
                raise self._refusal(status, attachment_bytes)
            tags = json.loads(packed.decode()) if packed else {}
            attachments, provenance = unpack_notes(packed, tags)
            info, trim = checked_info(settings), Trim(*trim_fields)
            version = self._head[len(MAGIC)] if size_bytes else 0
            self._waiting_header = Header(
                info, tags, attachments, trim, provenance, attachment_bytes, size_bytes, version
            )
        return self._waiting_header

    def _refusal(self, status: int, attachment_bytes: int) -> BitstreamError:
        if status != _kernel.ERROR_FALSE_MARKERS and (refusal := header_refusal(self._head)):
            return refusal
        if attachment_bytes > MAX_ATTACHMENT_BYTES:
            return BitstreamError(
                f"the attachments claim {attachment_bytes} bytes, over the limit of {MAX_ATTACHMENT_BYTES}"
            )
        if status in (_kernel.ERROR_TAGS, _kernel.ERROR_FALSE_MARKERS):
            return BitstreamError(_REFUSALS[status])
        found = "it has no whole header or sync interval" if self._head else "it is empty"
        return BitstreamError(f"this is not a .mlw stream: {found}; give a file made by `melwire encode`")

    def _damage(self, offset: int, size: int, reason: str, start: int, stop: int, tail: int | None) -> Damage:
        if offset == 0 and (refusal := header_refusal(self._head)):
            reason = f"the header is damaged, and says: {refusal}"
        return Damage(offset, size, reason, range(start, stop), tail)


def _interval(packets: Any, pre_roll: bool, offset: int, size: int, verified: bool, earlier: Any) -> Interval:
    displaced = tuple(starmap(Packet, earlier))
    return Interval(list(starmap(Packet, packets)), pre_roll, offset, size, verified, displaced)


def _with_attachments(header: Header, data: bytearray) -> list[Event]:
    attachments, damaged = unpack_attachments(data, header.attachments)
    damage = (Damage(header.size_bytes + each.start, len(each), DAMAGED_ATTACHMENT) for each in damaged)
    return [header._replace(attachments=attachments), *damage]
