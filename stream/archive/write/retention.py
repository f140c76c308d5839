"""Caps an archive by age and size. Age is by this machine's clock, since a node's may be wrong."""

import contextlib
import heapq
import logging
import math
import os
import time
from collections import deque
from collections.abc import Iterator
from pathlib import Path

from ..names import EVENTS_FILE, GAPS_FILE, INDEX_FILE, SET_ASIDE, parse_name

# A scan remembers the oldest files, and the next comes when those are gone. A share of all is remembered,
# so that a deletion costs the same however large the archive is.
_MIN_REMEMBERED_FILES, _REMEMBERED_SHARE = 20_000, 1 / 16
_RETRY_S = 60
_BESIDE_SEGMENTS = GAPS_FILE, INDEX_FILE, EVENTS_FILE  # which go with a day's last

Entry = tuple[float, int, str]  # when last written, bytes, path

log = logging.getLogger("melwire")


class Retention:
    def __init__(self, folder: Path, max_age_days: float | None, max_size_mb: float | None) -> None:
        self._folder = folder
        self._max_age_s = 86_400 * (max_age_days or math.inf)
        self._max_bytes = 1e6 * (max_size_mb or math.inf)
        self._oldest: deque[Entry] = deque()
        self._open: set[str] = set()  # not yet counted
        self._knows_all = False
        self._files = self._closed_bytes = 0
        self._retry_s = math.inf  # when to scan again, after a failure
        self._said = False

    def on_opened(self, path: Path) -> None:
        self._open.add(str(path))

    def on_closed(self, path: Path) -> None:
        """A file that an earlier run left open is counted by the scan instead."""
        if str(path) in self._open:
            size = path.stat().st_size
            self._open.remove(str(path))
            self._closed_bytes += size
            self._knows_all = self._knows_all and len(self._oldest) < _MIN_REMEMBERED_FILES
            if self._knows_all:
                self._oldest.append((time.time(), size, str(path)))

    def start_over(self, open_paths: list[Path]) -> None:
        """Scan again, since files have been moved or removed."""
        self._open, self._retry_s = set(map(str, open_paths)), -math.inf

    def enforce(self, open_bytes: int) -> list[Path]:
        """Delete the oldest finished files until the caps hold, and return them."""
        deleted: list[Path] = []
        if self._max_age_s == self._max_bytes == math.inf:
            return deleted
        if time.monotonic() >= self._retry_s or not (self._oldest or self._knows_all):
            self._retry_s = math.inf
            remembered = max(_MIN_REMEMBERED_FILES, round(_REMEMBERED_SHARE * self._files))
            self._files = self._closed_bytes = 0
            self._oldest = deque(heapq.nsmallest(remembered, self._scan()))
            self._knows_all = self._files <= remembered
        while self._oldest:
            written_s, size, path = self._oldest[0]
            if (
                self._closed_bytes + open_bytes <= self._max_bytes
                and time.time() - written_s <= self._max_age_s
            ):
                break
            if not self._said:
                log.info("the archive has reached its cap; deleting its oldest files from now on")
            self._said = True
            self._oldest.popleft()
            try:
                _delete(Path(path))
                deleted.append(Path(path))
            except OSError as error:
                self._retry_later(error)
            self._closed_bytes -= size  # even so, or one failure would cost a newer file
        return deleted

    def _retry_later(self, error: OSError) -> None:
        if self._retry_s == math.inf:
            log.warning("cannot keep the archive within its cap: %s: %s", error.filename, error.strerror)
            self._retry_s = time.monotonic() + _RETRY_S

    def _scan(self) -> Iterator[Entry]:
        for day in self._folder.glob("*/????-??-??"):
            try:
                with os.scandir(day) as entries:
                    files = [
                        (one.path, one.stat()) for one in entries if parse_name(one.name.split(SET_ASIDE)[0])
                    ]
            except OSError as error:
                self._retry_later(error)
                continue
            for path, status in files:
                if path not in self._open:
                    self._files += 1
                    self._closed_bytes += status.st_size
                    yield status.st_mtime, status.st_size, path


def _delete(path: Path) -> None:
    path.unlink(missing_ok=True)
    with contextlib.suppress(OSError):
        with os.scandir(path.parent) as entries:  # which stops at the first, where a listing would not
            is_last = all(entry.name in _BESIDE_SEGMENTS for entry in entries)
        if is_last:
            for name in _BESIDE_SEGMENTS:
                path.with_name(name).unlink(missing_ok=True)
            path.parent.rmdir()
