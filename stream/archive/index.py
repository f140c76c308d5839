"""A day's index, which spares a reader from opening each finished segment to learn its place in time.

A line counts only while its checksum passes and its file has the size that it states. Any other segment is
read instead, so the index can be deleted at any time.
"""

import contextlib
import zlib
from functools import lru_cache
from pathlib import Path

from ...codec.container.layout import pack_info, unpack_info
from ...codec.errors import BitstreamError
from ...codec.packets import StreamInfo
from ...storage import disk
from .names import INDEX_FILE, SegmentName
from .recordings import Recording, describe_segment


def add_to_index(path: Path, name: SegmentName) -> None:
    with contextlib.suppress(OSError, BitstreamError):
        if line := index_line(path.name, path.stat().st_size, describe_segment(path, name)):
            disk.append(path.with_name(INDEX_FILE), line + b"\n")


def index_line(file_name: str, size_bytes: int, one: Recording) -> bytes | None:
    if not (one.has_header and one.has_ending):
        return None
    fields = (one.stream, pack_info(one.info).hex(), one.origin_s, one.start, one.end, one.end_sample)
    line = " ".join(map(str, (file_name, size_bytes, *fields))).encode()
    return b"%s %d" % (line, zlib.crc32(line))


def read_index(day_folder: Path) -> dict[tuple[str, int], Recording]:
    """Return the recordings by their files' names and sizes."""
    found = {}
    with contextlib.suppress(OSError, ValueError):
        for line in (day_folder / INDEX_FILE).read_bytes().splitlines():
            line, _, check = line.rpartition(b" ")
            if b"%d" % zlib.crc32(line) == check:
                name, size, stream, info, origin_s, *place = line.decode().split()
                start, end, end_sample = map(int, place)
                found[name, int(size)] = Recording(
                    day_folder / name, stream, _info(info), float(origin_s), start, end, end_sample
                )
    return found


@lru_cache(maxsize=64)
def _info(text: str) -> StreamInfo:
    return unpack_info(bytes.fromhex(text))
