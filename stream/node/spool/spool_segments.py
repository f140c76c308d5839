"""The spool's audio files. A segment starts at a sync point and holds checksummed bundles of one stream."""

import contextlib
import re
import struct
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from ....codec.errors import BitstreamError
from ...wire.bundles import Bundle, unpack_bundle
from ...wire.intervals import Assembler

_RECORD_HEAD = struct.Struct("<II")  # length, CRC-32
_NAME = re.compile(r"(\d{12})-([0-9a-f]{12})-(\d+)\.spool")


@dataclass(eq=False)
class SpoolSegment:
    folder: Path
    number: int  # rises with age across streams, whatever the clock does
    stream: str
    start: int
    end: int
    size: int = 0  # with `unwritten`
    unwritten: bytearray = field(default_factory=bytearray)  # its end, while the disk will not take it

    @cached_property
    def path(self) -> Path:
        return self.folder / f"{self.number:012d}-{self.stream}-{self.start}.spool"

    def read(self, *, growing: bool) -> list[Bundle]:
        """Return the valid intervals; of a `growing` segment, only those that are complete.

        Raises OSError if the file is there but cannot be read.
        """
        assembler, intervals = Assembler(keep_broken=True), []
        for body in unpack_records(read_if_present(self.path) + self.unwritten):
            with contextlib.suppress(BitstreamError):
                intervals += assembler.push(unpack_bundle(body))
        return intervals if growing else intervals + assembler.flush(whole=True)


def read_if_present(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        return b""


def pack_record(body: bytes) -> bytes:
    return _RECORD_HEAD.pack(len(body), zlib.crc32(body)) + body


def unpack_records(data: bytes) -> Iterator[bytes]:
    """Yield the body of each valid record. After damage, the next may start anywhere."""
    at = 0
    while at + _RECORD_HEAD.size < len(data):
        length, checksum = _RECORD_HEAD.unpack_from(data, at)
        body_at = at + _RECORD_HEAD.size
        at += 1
        if (
            0 < length <= len(data) - body_at
            and zlib.crc32(body := data[body_at : body_at + length]) == checksum
        ):
            yield body
            at = body_at + length


def find_segments(folder: Path) -> list[SpoolSegment]:
    """Return them oldest first, without reading them; so `end` is not yet known."""
    segments = []
    for path in sorted(folder.iterdir()):
        if match := _NAME.fullmatch(path.name):
            segments.append(SpoolSegment(folder, int(match[1]), match[2], int(match[3]), int(match[3])))
            with contextlib.suppress(OSError):  # reading it will say what is wrong
                segments[-1].size = path.stat().st_size
    return segments
