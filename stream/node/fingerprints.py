"""Files' SHA-256, with a cache in the spool that spares a rerun from reading a whole card.

The cache only saves work. Whether a file is in the archive is never taken from it.
"""

import contextlib
import hashlib
import json
import os
import time
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple, Self

from ...storage import disk
from ...storage.atomic import replace_file
from ..wire.control import pack_json
from .spool.spool_segments import pack_record, read_if_present, unpack_records

SETTLING_S = 2.0  # for which a file must have stood still; FAT's times are this coarse

_SAMPLED_PARTS, _PART_BYTES = 8, 16 << 10
_FORMER_PARTS, _FORMER_PART_BYTES = 16, 64 << 10
_UNFILLED = bytes(4096), b"\xff" * 4096
_MAX_ENTRIES = 500_000

Entry = str | int | bool


class FileState(NamedTuple):
    size_bytes: int
    modified_ns: int
    changed_ns: int  # which no program can set back

    @classmethod
    def of(cls, path: Path) -> Self:
        status = path.stat()
        return cls(status.st_size, status.st_mtime_ns, status.st_ctime_ns)


class Fingerprints:
    """Call it from one thread. Without a disk to write to, it only forgets."""

    def __init__(self, spool_folder: Path) -> None:
        self._path = spool_folder / "files.cache"
        self._entries: dict[str, Entry] = {}
        with contextlib.suppress(OSError):
            (spool_folder / "files.journal").unlink(missing_ok=True)  # 0.2's list of what it had sent
            self._entries = dict(map(json.loads, unpack_records(read_if_present(self._path))))
            if len(self._entries) > _MAX_ENTRIES:
                self._entries = dict(list(self._entries.items())[-_MAX_ENTRIES // 2 :])
                replace_file(
                    self._path, b"".join(pack_record(pack_json(one)) for one in self._entries.items())
                )

    def sha256(self, path: Path, state: FileState) -> str:
        """A large file is read whole unless its path, size, times and some samples of it are as they were.

        Some recorders fill a file without touching its size or times, so one with a blank stretch always is.
        """
        with path.open("rb") as file:
            if state.size_bytes <= _SAMPLED_PARTS * _PART_BYTES:
                return hashlib.sha256(file.read()).hexdigest()
            parts = _sampled(path, state.size_bytes, _SAMPLED_PARTS, _PART_BYTES)
            key = hashlib.sha256(b"".join([os.fsencode(path.absolute()), repr(state).encode(), parts]))
            if known := self._entries.get(key.hexdigest()[:32]):
                return str(known)
            has_settled = abs(time.time() - state.changed_ns / 1e9) > SETTLING_S
            sha256 = hashlib.file_digest(file, "sha256").hexdigest()
        is_filled = not any(blank in parts[_PART_BYTES:] for blank in _UNFILLED)  # a header may have padding
        if has_settled and is_filled and FileState.of(path) == state:
            self.put(key.hexdigest()[:32], sha256)
        return sha256

    def get(self, key: str) -> Entry | None:
        return self._entries.get(key)

    def put(self, key: str, value: Entry) -> None:
        if self._entries.get(key) != value:
            self._entries[key] = value
            with contextlib.suppress(OSError):
                disk.append(self._path, pack_record(pack_json([key, value])))


def former_keys(path: Path, size_bytes: int, starts_s: Iterable[float]) -> dict[str, int]:
    """Return the keys by which 0.2 knew a file at each of these times. Its streams are named after them."""
    parts = _sampled(path, size_bytes, _FORMER_PARTS, _FORMER_PART_BYTES)
    return {
        hashlib.sha256(f"{size_bytes} {start_s:.3f}".encode() + parts).hexdigest()[:32]: round(1000 * start_s)
        for start_s in starts_s
    }


def _sampled(path: Path, size_bytes: int, count: int, part_bytes: int) -> bytes:
    parts = []
    with path.open("rb") as file:
        for part in range(count):
            file.seek(max(0, size_bytes - part_bytes) * part // (count - 1))
            parts.append(file.read(part_bytes))
    return b"".join(parts)
