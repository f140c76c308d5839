"""The spool's folder: writes, reads and deletes segments, and outlasts a disk that fails for a while.

What cannot be written waits in memory, and what cannot be read stays where it is. Both are tried again.
"""

import logging
from collections import OrderedDict
from pathlib import Path

from ....storage import disk
from ....storage.atomic import sync_folder
from ...wire.bundles import Bundle, pack_bundle
from ..problems import Problems
from .spool_segments import SpoolSegment, find_segments, pack_record

_CACHED_SEGMENTS = 3
_SHARING_ADVICE = "two senders cannot share a node's name and spool"

log = logging.getLogger("melwire")


class Storage:
    def __init__(self, folder: Path, problems: Problems) -> None:
        self._lock = disk.lock_folder(folder, _SHARING_ADVICE)
        self.folder, self._problems = folder, problems
        self.segments = OrderedDict.fromkeys(find_segments(folder))  # oldest first
        self.size = sum(segment.size for segment in self.segments)
        self.unwritten: OrderedDict[SpoolSegment, None] = OrderedDict()
        self.unwritten_bytes = 0
        self.unreadable: set[SpoolSegment] = set()
        self.corrupt_files = 0
        self._next_number = max((segment.number + 1 for segment in self.segments), default=0)
        self._unsynced: set[Path] = set()
        self._cache: dict[tuple[SpoolSegment, int, bool], list[Bundle]] = {}

    def begin(self, stream: str, start: int) -> SpoolSegment:
        segment = SpoolSegment(self.folder, self._next_number, stream, start, start)
        self._next_number += 1
        self.segments[segment] = None
        return segment

    def add(self, segment: SpoolSegment, bundle: Bundle) -> None:
        record = pack_record(pack_bundle(bundle))
        segment.unwritten += record
        segment.end, segment.size = bundle.end, segment.size + len(record)
        self.size, self.unwritten_bytes = self.size + len(record), self.unwritten_bytes + len(record)
        self.unwritten[segment] = None

    def write(self) -> None:
        """Write what waits in memory, oldest first, as far as the disk takes it."""
        for segment in list(self.unwritten):
            try:
                disk.append(segment.path, bytes(segment.unwritten))
            except OSError as error:
                self._problems.report(
                    "write", f"cannot write to the spool: {error.strerror}; new audio waits in memory"
                )
                return
            if segment.size == len(segment.unwritten):
                self._unsynced.add(self.folder)
            self._unsynced.add(segment.path)
            self._clear_unwritten(segment)
        self._problems.clear("write", "the spool can be written again")

    def discard_unwritten(self, segment: SpoolSegment) -> None:
        self.size, segment.size = self.size - len(segment.unwritten), segment.size - len(segment.unwritten)
        self._clear_unwritten(segment)

    def sync(self) -> bool:
        """Return whether everything would now survive a power cut."""
        for path in list(self._unsynced):
            try:
                (sync_folder if path == self.folder else disk.sync_file)(path)
            except FileNotFoundError:
                pass  # reading it will count the loss
            except OSError as error:
                self._problems.report("sync", f"cannot sync the spool to disk: {error.strerror}")
                return False
            self._unsynced.remove(path)
        self._problems.clear("sync")
        return not self.unwritten

    def read(self, segment: SpoolSegment, *, growing: bool) -> list[Bundle] | None:
        """Return its valid intervals; None if it cannot be read just now."""
        key = (segment, segment.size, growing)
        if key not in self._cache:
            try:
                intervals = segment.read(growing=growing)
            except OSError as error:
                if not self.unreadable:
                    self._problems.report(
                        "read", f"cannot read {segment.path}: {error.strerror}; it stays in the spool"
                    )
                self.unreadable.add(segment)
                return None
            self._cache = dict(list(self._cache.items())[1 - _CACHED_SEGMENTS :]) | {key: intervals}
            self._mark_readable(segment)
        return self._cache[key]

    def delete(self, segment: SpoolSegment) -> bool:
        try:
            if segment.size > len(segment.unwritten) or segment.path.exists():
                segment.path.unlink(missing_ok=True)
        except OSError as error:
            self._problems.report("delete", f"cannot delete from the spool: {error.strerror}")
            return False
        self._problems.clear("delete")
        self._remove(segment)
        return True

    def forget(self, segment: SpoolSegment) -> None:
        """Delete it, or else do without it."""
        if not self.delete(segment):
            self._remove(segment)

    def set_aside(self, segment: SpoolSegment) -> None:
        """Keep a file in which nothing is valid out of the way, for its owner to look at."""
        path = segment.path
        try:
            path = path.replace(path.with_suffix(".corrupt"))
        except OSError as error:
            log.warning("cannot rename %s: %s", path, error.strerror)
        log.warning("%s holds no valid audio, and was set aside", path)
        self._remove(segment)

    def restore_folder(self) -> bool:
        """Make and claim the folder again if it has been removed; return whether it had."""
        if (self.folder / ".lock").exists():
            return False
        lock = disk.lock_folder(self.folder, _SHARING_ADVICE)
        self._lock.close()
        self._lock, self._cache = lock, {}
        log.warning("%s was removed, and has been made again", self.folder)
        return True

    def close(self) -> None:
        self._lock.close()

    def _remove(self, segment: SpoolSegment) -> None:
        del self.segments[segment]
        self.size -= segment.size
        self._unsynced.discard(segment.path)
        self._clear_unwritten(segment)
        self._mark_readable(segment)

    def _clear_unwritten(self, segment: SpoolSegment) -> None:
        self.unwritten_bytes -= len(segment.unwritten)
        segment.unwritten.clear()
        self.unwritten.pop(segment, None)

    def _mark_readable(self, segment: SpoolSegment) -> None:
        self.unreadable.discard(segment)
        if not self.unreadable:
            self._problems.clear("read")
