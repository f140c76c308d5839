"""Parsers of a .mlw file's three parts: header, interval and end record.

Each raises Truncated if it needs more bytes, Corrupt if the bytes are damaged, and another BitstreamError
if they are valid but must be refused.
"""

import json
from dataclasses import dataclass, field
from typing import NamedTuple

from ..attachments import NO_ATTACHMENTS, Attachments
from ..errors import BitstreamError
from ..packets import MODEL_ID_BYTES, Packet, StreamInfo
from . import layout as c
from .notes import unpack_notes
from .trim import NO_TRIM, Trim


class Corrupt(BitstreamError):
    """The bytes here are not what they should be; the next marker may start an interval."""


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


def parse_header(data: bytearray) -> tuple[Header, int]:
    """Return the header and its size. The attachments come after it."""
    cursor = c.Cursor(data)
    if cursor.take(len(c.MAGIC)) != c.MAGIC:
        raise Corrupt("the header is missing")
    try:
        (version,) = cursor.take(1)
        essentials, tag_bytes = c.take_essentials(cursor, MODEL_ID_BYTES), cursor.varint()
        if tag_bytes > c.MAX_LARGE_TAG_BYTES:
            raise BitstreamError("the tags are too large")
        packed = cursor.take(tag_bytes)
        skip, kept, attachment_bytes = [
            cursor.varint() if version == c.ATTACHING_VERSION else 0 for _ in range(3)
        ]
        if c.checksum(data[: cursor.at]) != cursor.take(c.CHECKSUM_BYTES):
            raise BitstreamError("the header fails its checksum")
    except c.Truncated:
        raise
    except BitstreamError:
        raise Corrupt("the header is damaged") from None
    if refusal := header_refusal(data):
        raise refusal
    if attachment_bytes > c.MAX_ATTACHMENT_BYTES:
        raise BitstreamError(
            f"the attachments claim {attachment_bytes} bytes, over the limit of {c.MAX_ATTACHMENT_BYTES}"
        )
    tags, trim = _parse_tags(packed), Trim(skip, kept - 1 if kept else None)
    attachments, provenance = unpack_notes(packed, tags)
    return Header(
        c.checked_info(essentials), tags, attachments, trim, provenance, attachment_bytes, cursor.at, version
    ), cursor.at


def header_refusal(data: bytearray) -> BitstreamError | None:
    """Return why the header that `data` starts with, if taken at its word, cannot be read."""
    cursor = c.Cursor(data, len(c.MAGIC))
    try:
        if data.startswith(c.MAGIC):
            c.take_info(cursor, with_tag_size=True)
    except BitstreamError as error:
        return None if isinstance(error, c.Truncated) else error
    return None


def _parse_tags(packed: bytes) -> dict[str, str]:
    try:
        tags = json.loads(packed.decode() or "{}")
    except (ValueError, RecursionError):
        tags = None
    if not isinstance(tags, dict) or not all(isinstance(value, str) for value in tags.values()):
        raise BitstreamError("the file's tags are not a JSON object of texts; its writer is faulty")
    return tags


class EndRecord(NamedTuple):
    next_index: int
    tail_samples: int | None
    segment: bool
    size: int


@dataclass
class OpenInterval:
    """An interval that is read as its bytes come."""

    info: StreamInfo
    pre_roll: bool
    segment: bool
    first_index: int
    start: int
    at: int  # after the last whole packet
    reach: int = 0  # the furthest byte looked at
    resumes: bool = False  # a gap before it is meant
    given: int = 0  # how many packets have been passed on
    packets: list[Packet] = field(default_factory=list)

    @property
    def next_index(self) -> int:
        return self.first_index + len(self.packets)

    @property
    def is_last(self) -> bool:
        return bool(self.packets) and self.packets[-1].tail_samples is not None

    def read_on(self, data: bytearray) -> int:
        """Return the interval's size, once its checksum has passed."""
        cursor = c.Cursor(data, self.at)
        try:
            while not self.is_last and (code := cursor.varint()) != c.CLOSE:
                self._read_packets(code, cursor)
                self.at = cursor.at
            stated = cursor.take(c.CHECKSUM_BYTES)
            if c.checksum(data[self.start : cursor.at - c.CHECKSUM_BYTES]) != stated or not self.packets:
                raise BitstreamError("an interval fails its checksum")
        except c.Truncated:
            raise
        except BitstreamError as error:
            raise Corrupt(str(error)) from error
        finally:
            self.reach = cursor.at
        return cursor.at - self.start

    def _read_packets(self, code: int, cursor: c.Cursor) -> None:
        if code == c.RESUME:
            if self.resumes or self.packets:
                raise BitstreamError("a gap is marked inside an interval")
            self.resumes = True
        elif code == c.LAST:
            tail_samples = cursor.varint()
            if not 0 < tail_samples <= self.info.packet_samples:
                raise BitstreamError("the last packet's length is impossible")
            self._add(cursor, cursor.varint(), tail_samples)
        elif code > c.SIZED:
            self._add(cursor, code - c.SIZED)
        else:
            for _ in range(code - c.SILENT + 1):
                self._add(cursor, 0)

    def _add(self, cursor: c.Cursor, size: int, tail_samples: int | None = None) -> None:
        info = self.info
        if size > info.max_packet_bytes:
            raise BitstreamError("a packet claims too many bytes")
        if len(self.packets) >= c.max_interval_packets(info):
            raise BitstreamError("an interval has too many packets")
        sync = info.independent or not self.packets
        self.packets.append(Packet(self.next_index, cursor.take(size), sync, tail_samples))


def open_part(data: bytearray, at: int) -> OpenInterval | EndRecord:
    """Read the start of the interval at `at`, or the whole end record."""
    cursor = c.Cursor(data, at)
    if cursor.take(len(c.MARKER)) != c.MARKER:
        raise Corrupt("bytes are outside any interval")
    try:
        (shape,) = c.Cursor(data, cursor.at).take(1)
        segment = bool(shape & c.SEGMENT_FLAG)
        if shape >> 4 == c.END_CODE:
            cursor.take(1)
            next_index, tail_samples = cursor.varint(), cursor.varint()
            if c.checksum(data[at : cursor.at])[: c.END_CHECKSUM_BYTES] != cursor.take(c.END_CHECKSUM_BYTES):
                raise BitstreamError("the end record fails its checksum")
            return EndRecord(next_index, tail_samples or None, segment, cursor.at - at)
        essentials = c.take_essentials(cursor, c.SHORT_ID_BYTES)
        try:
            info = c.checked_info(essentials._replace(shape=shape & ~c.SEGMENT_FLAG))
        except BitstreamError:
            raise BitstreamError("an interval's settings are impossible") from None
        pre_roll = bool(essentials.flags & c.PRE_ROLL_FLAG)
        return OpenInterval(info, pre_roll, segment, cursor.varint(), at, cursor.at)
    except c.Truncated:
        raise
    except BitstreamError as error:
        raise Corrupt(str(error)) from error
