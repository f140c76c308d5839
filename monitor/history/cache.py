"""Summaries on disk. Any of them may be absent, damaged or deleted at any time, and is then made again."""

import contextlib
import hashlib
import os
import struct
import tempfile
import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ...codec.errors import InputError
from .columns import Levels
from .tiles import FINGERPRINT_BYTES, Subject

MAX_BYTES = 2 * 10**9  # several months of one node

_LAYOUT = "summaries-1"  # another number is needed when the columns or the files change
_HEAD = struct.Struct(f"<{FINGERPRINT_BYTES}sHII")  # then the coarse and the fine levels, each compressed
_PRUNINGS_PER_FILLING = 20


@dataclass(frozen=True)
class Summary:
    fingerprint: bytes  # of the audio that it was made from
    levels: Levels


def _folder_name(text: str) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:16]


def _read(path: Path, fine: bool) -> Summary | None:
    try:
        with path.open("rb") as file:
            fingerprint, rows, coarse_bytes, fine_bytes = _HEAD.unpack(file.read(_HEAD.size))
            if _HEAD.size + coarse_bytes + fine_bytes != os.fstat(file.fileno()).st_size:
                return None
            file.seek(coarse_bytes * fine, os.SEEK_CUR)
            data = zlib.decompress(file.read(fine_bytes if fine else coarse_bytes))
        return Summary(fingerprint, np.frombuffer(data, np.uint8).reshape(-1, rows))
    except (OSError, ValueError, struct.error, zlib.error):
        return None


class SummaryCache:
    """Any thread may load, and one may store. With no cache folder, summaries last until `close`."""

    def __init__(self, cache_dir: Path | None, archive_folder: Path) -> None:
        self._temporary = None
        if not (folder := cache_dir or os.environ.get("MELWIRE_CACHE_DIR")):
            self._temporary = tempfile.TemporaryDirectory(prefix="melwire-", ignore_cleanup_errors=True)
            folder = self._temporary.name
        self._root = Path(folder, _LAYOUT)
        self._archive = str(archive_folder.resolve())
        self._bytes_until_pruning = 0

    def load(self, subject: Subject, tiles: list[int], *, fine: bool) -> list[Summary | None]:
        folder, names = self._folder(subject), set()
        with contextlib.suppress(OSError):
            names = set(os.listdir(folder))  # noqa: PTH208 - a month has thousands, and Paths are dear
        return [
            _read(folder / name, fine) if (name := f"{tile}.summary") in names else None for tile in tiles
        ]

    def store(self, subject: Subject, tile: int, fingerprint: bytes, coarse: Levels, fine: Levels) -> None:
        parts = [zlib.compress(levels.tobytes(), 1) for levels in (coarse, fine)]
        data = b"".join([_HEAD.pack(fingerprint, fine.shape[1], *map(len, parts)), *parts])
        if self._bytes_until_pruning <= 0:
            self._prune()
        self._bytes_until_pruning -= len(data)
        path = self._folder(subject) / f"{tile}.summary"
        try:
            with contextlib.suppress(FileNotFoundError):  # the cache is being deleted just now
                self._root.mkdir(0o700, parents=True, exist_ok=True)
                path.parent.mkdir(exist_ok=True)
                path.write_bytes(data)
        except OSError as error:
            raise InputError(
                f"cannot keep summaries in {self._root}: {error.strerror}; choose a folder with `cache_dir=`"
            ) from None

    def close(self) -> None:
        if self._temporary:
            self._temporary.cleanup()

    def _folder(self, subject: Subject) -> Path:
        name = ":".join([self._archive, *filter(None, subject)])
        return self._root / _folder_name(name)

    def _prune(self) -> None:
        """Delete those written longest ago, to leave room for what comes before the next pruning."""
        self._bytes_until_pruning = MAX_BYTES // _PRUNINGS_PER_FILLING
        room_bytes = MAX_BYTES - self._bytes_until_pruning
        with contextlib.suppress(OSError):  # storing reports a folder that cannot be used
            found = [(path.stat(), path) for path in self._root.glob("*/*.summary")]
            for status, path in sorted(found, key=lambda one: -one[0].st_mtime_ns):
                if (room_bytes := room_bytes - status.st_size) < 0:
                    path.unlink()
