"""What an output was made from and how.

A .mlw file says so in its header. Another format has no place that would not show as a tag, so its record
is an extended attribute, or on a file system without those a line in a hidden file of its folder.
"""

import contextlib
import hashlib
import json
import os
import struct
import zlib
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple, Self

from ...audio.source import ByteSource
from ...codec.container.reader import FileReader
from ...codec.errors import BitstreamError

EXTRAS_SUFFIX = ".extras.mka"
LIST_NAME = ".melwire-outputs"
_ATTRIBUTE = "user.melwire.provenance"
_END_BYTES = 1 << 14
_EDITED = 1 << 15
_PACKED = struct.Struct("<3H")


class Provenance(NamedTuple):
    """Short hashes, since every clip pays for them. Zeros say that they are unknown."""

    settings: int = 0
    source_ends: int = 0  # of the source's size, start and end, which are quick to read
    source_whole: int = 0
    is_edited: bool = False  # by `melwire tag`

    @classmethod
    def of(cls, source: Path, settings_text: str) -> Self:
        return cls(hash_settings(settings_text), hash_ends(source), hash_whole(source))

    @classmethod
    def unpack(cls, data: bytes) -> Self:
        first, ends, whole = _PACKED.unpack(data) if data else (0, 0, 0)
        return cls(first & ~_EDITED, ends, whole, first >= _EDITED)

    def pack(self) -> bytes:
        return _PACKED.pack(self.settings | _EDITED * self.is_edited, self.source_ends, self.source_whole)

    @property
    def is_known(self) -> bool:
        return bool(self.settings)


def hash_settings(text: str) -> int:
    return 1 + int.from_bytes(hashlib.sha256(text.encode(errors="replace")).digest()[:8]) % (_EDITED - 1)


def extras_path(coded: Path) -> Path:
    """Return where the further tracks of a .mlw file's input go."""
    return coded.with_name(coded.name.removesuffix(".mlw") + EXTRAS_SUFFIX)


def hash_with_extras(settings_text: str, extras: Path) -> int:
    """An output that has further tracks beside it states this for its settings, and so vouches for them."""
    return hash_settings(f"{settings_text} {hash_whole(extras)}")


def hash_ends(path: Path) -> int:
    with path.open("rb", buffering=0) as file:
        start, size = file.read(_END_BYTES), os.fstat(file.fileno()).st_size
        file.seek(max(len(start), size - _END_BYTES))
        return _folded(zlib.crc32(b"%d " % size + start + file.read(_END_BYTES)))


def hash_whole(path: Path) -> int:
    crc = 0
    with path.open("rb", buffering=0) as file:
        while piece := file.read(1 << 18):
            crc = zlib.crc32(piece, crc)
    return _folded(crc)


def _folded(crc: int) -> int:
    return (crc ^ crc >> 16) & 0xFFFF


def read_provenance(output: Path) -> Provenance:
    stated = _in_header(output) if output.suffix == ".mlw" else Provenance()
    return stated if stated.is_known else _recorded(output)._replace(is_edited=stated.is_edited)


def _in_header(path: Path) -> Provenance:
    with ByteSource.open(path.absolute()) as source, contextlib.suppress(BitstreamError):
        return Provenance.unpack(FileReader().header(iter(lambda: source.read_some(1 << 12), b"")).provenance)
    return Provenance()


def record_provenance(output: Path, provenance: Provenance) -> None:
    """Keep it outside the file, for as long as that stays as it is. Without it a rerun is only slower."""
    record = f"{_state(output)} {provenance.pack().hex()}"
    with contextlib.suppress(OSError, AttributeError):  # only Linux has the function
        return os.setxattr(output, _ATTRIBUTE, record.encode())
    with contextlib.suppress(OSError), (output.parent / LIST_NAME).open("ab", buffering=0) as file:
        file.write(b"\n" + json.dumps([output.name, record]).encode())  # one write, as workers share it


def _recorded(output: Path) -> Provenance:
    record = ""
    with contextlib.suppress(OSError, AttributeError):
        record = os.getxattr(output, _ATTRIBUTE).decode(errors="replace")
    with contextlib.suppress(OSError):
        path = output.parent.absolute() / LIST_NAME
        record = record or _listed(path, _state(path)).get(output.name, "")
    state, _, packed = record.rpartition(" ")
    with contextlib.suppress(ValueError, struct.error):
        if state == _state(output):
            return Provenance.unpack(bytes.fromhex(packed))
    return Provenance()


def _state(path: Path) -> str:
    status = path.stat()
    return f"{status.st_size} {status.st_mtime_ns}"


@lru_cache(maxsize=8)
def _listed(path: Path, _state: str) -> dict[str, str]:
    records = {}
    for line in path.read_bytes().splitlines():
        with contextlib.suppress(ValueError, TypeError):  # a kill can cut a line short
            name, record = json.loads(line)
            records[name] = str(record)
    return records
