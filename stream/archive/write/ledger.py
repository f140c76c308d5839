"""What the archive holds of one stream, so that a restarted recorder stores nothing twice.

A ledger only saves reading the stream's segments. A short stream's is deleted when the stream is over, and
one that is damaged or deleted is made again from the segments.
"""

import contextlib
import json
import logging
import os
import zlib
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from ....storage.atomic import replace_file
from ...wire.control import is_stream_id, pack_json
from ...wire.ranges import Ranges
from ..names import DAY_MS, DAY_NAME, LEDGERS, SegmentName, day_of, parse_name

_MAX_STAMPS = 32
_MAX_SPANS = 1024
_MAX_REREAD_SEGMENTS = 200
_MAX_REMEMBERED_DAYS = 64

log = logging.getLogger("melwire")


class Ledger:
    def __init__(self, node_folder: Path, stream: str, give_up: bool) -> None:
        self.folder, self.stream = node_folder, stream
        self._path = node_folder / LEDGERS / f"{stream}.json"
        self.stored = Ranges()  # packets in finished segments
        self.floor = 0  # what lies before this packet is forgotten
        self.open_segments: list[SegmentName] = []
        self.gap_days: list[str] = []
        self.tags: dict[str, str] = {}  # from the stream's notice
        self.has_all_tags = False
        self.on_named: Callable[[SegmentName], None] = lambda _: None
        self._is_surveyed = False
        self._stamps: list[tuple[int, int]] = []  # recent segments' first packets, and their names' times
        try:
            self._load(json.loads(self._path.read_bytes()))
        except FileNotFoundError:
            pass
        except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
            if isinstance(error, OSError) and not give_up:  # the fault may pass
                raise
            log.warning("%s is damaged; it is made again from the stream's files", self._path)
            self.reopen(find_segments(node_folder, stream, filter(DAY_NAME.fullmatch, _listed(node_folder))))

    @property
    def is_new(self) -> bool:
        return not (self._stamps or self._is_surveyed)

    @property
    def first_start(self) -> int | None:
        return self._stamps[0][0] if self._stamps else None

    @property
    def last_segment(self) -> SegmentName:
        return SegmentName(self._stamps[-1][1], self.stream, self._stamps[-1][0])

    @property
    def days(self) -> list[str]:
        """Those that may list its gaps. One added since the last save lies beside a segment named here."""
        stamps_ms = [ms for _, ms in self._stamps] + [name.stamp_ms for name in self.open_segments]
        return sorted({*self.gap_days, *map(day_of, stamps_ms)})

    def day_near(self, index: int) -> str:
        """Return the day of the first segment from packet `index` on, or else of the last."""
        return day_of(next((ms for start, ms in self._stamps if start >= index), self._stamps[-1][1]))

    def reopen(self, names: list[SegmentName]) -> None:
        """Start again from these segments, which recovery will read."""
        names = sorted(names, key=lambda name: name.start)[-_MAX_REREAD_SEGMENTS:]
        self.stored, self.open_segments = Ranges(), names
        self.floor = names[0].start if names else 0
        self._stamps = [(name.start, name.stamp_ms) for name in names[-_MAX_STAMPS:]]

    def restate(self, stored: Ranges, names: list[SegmentName]) -> None:
        """Take what reading the stream's segments has found, in place of what was remembered."""
        self.stored, self.floor, self._is_surveyed = Ranges(stored), 0, True
        self._stamps = sorted((name.start, name.stamp_ms) for name in names)[-_MAX_STAMPS:]

    def name_segment(self, start: int, captured_ms: int) -> SegmentName:
        """Its time is its capture time, unless that would sort it out of order or is taken."""
        earlier = [ms for index, ms in self._stamps if index < start]
        later = [ms for index, ms in self._stamps if index > start]
        name = SegmentName(min([max([captured_ms, *earlier]), *later]), self.stream, start)
        while (self.folder / name.path).exists():
            name = name._replace(stamp_ms=name.stamp_ms + 1)
        stamps = [stamp for stamp in self._stamps if stamp[0] != start]
        self._stamps = sorted([*stamps, (start, name.stamp_ms)])[-_MAX_STAMPS:]
        self.on_named(name)
        return name

    def save(self) -> None:
        spans = list(self.stored)
        saved = {
            "closed": spans[-_MAX_SPANS:],
            "open": [name.path.as_posix() for name in self.open_segments],
            "stamps": self._stamps,
            "floor": max(self.floor, spans[-_MAX_SPANS][0]) if len(spans) > _MAX_SPANS else self.floor,
            "gap_days": self.gap_days,
            "tags": self.tags,
            "has_all_tags": self.has_all_tags,
        }
        replace_file(self._path, pack_json(saved | {"check": zlib.crc32(pack_json(saved))}))

    def retire(self, finder: "SegmentFinder") -> None:
        """Delete it, if `finder` could find all its segments again, or if the caps have deleted them."""
        stamps_ms = [ms for _, ms in self._stamps] or [0]
        is_short = len(stamps_ms) < _MAX_STAMPS and max(stamps_ms) - min(stamps_ms) < DAY_MS
        is_findable = is_short and len(set(stamps_ms)) == len(stamps_ms)  # the clock did not step back
        if not self.open_segments and (is_findable or not (self.folder / self.last_segment.path).exists()):
            finder.remember(self.folder, self.stream, stamps_ms)
            self._path.unlink(missing_ok=True)

    def _load(self, saved: dict[str, Any]) -> None:
        check = saved.pop("check", None)  # the first release wrote none, and counted gaps as closed
        if check != (zlib.crc32(pack_json(saved)) if len(saved) > 3 else None):
            raise ValueError
        self.stored, self.floor = Ranges(saved["closed"]), saved.get("floor", 0)
        self._stamps = [(int(start), int(ms)) for start, ms in saved["stamps"]]
        self.open_segments = [name for path in saved["open"] if (name := parse_name(Path(path).name))]
        self.gap_days = saved.get("gap_days", [])
        self.tags, self.has_all_tags = saved.get("tags", {}), saved.get("has_all_tags", False)


class SegmentFinder:
    """Finds the segments of a stream that has no ledger. For a new stream that costs no reading."""

    def __init__(self) -> None:
        self._streams: dict[Path, set[str]] = {}  # of recent day folders

    def find(self, node_folder: Path, stream: str, *times_ms: float) -> list[SegmentName]:
        days = {day_of(time_ms + days * DAY_MS) for time_ms in times_ms for days in range(-2, 2)}
        return find_segments(
            node_folder, stream, [day for day in days if stream in self._in(node_folder / day)]
        )

    def forget(self) -> None:
        self._streams.clear()

    def remember(self, node_folder: Path, stream: str, stamps_ms: list[int]) -> None:
        for stamp_ms in stamps_ms:
            self._streams.get(node_folder / day_of(stamp_ms), set()).add(stream)

    def _in(self, day_folder: Path) -> set[str]:
        if (streams := self._streams.pop(day_folder, None)) is None:
            streams = {name.stream for name in map(parse_name, _listed(day_folder)) if name}
        if len(self._streams) >= _MAX_REMEMBERED_DAYS:
            del self._streams[next(iter(self._streams))]
        self._streams[day_folder] = streams
        return streams


def all_ledgers(folder: Path) -> Iterator[tuple[Path, bool]]:
    """Yield each node's ledgers from the newest, where a crash leaves its mark, and which that is."""
    for ledgers in list(folder.glob(f"*/{LEDGERS}")):
        with contextlib.suppress(OSError):  # the next sweep tries again
            paths = sorted(ledgers.glob("*.json"), key=lambda path: -path.stat().st_mtime_ns)
            yield from ((path, path is paths[0]) for path in paths if is_stream_id(path.stem))


def find_segments(node_folder: Path, stream: str, days: Iterable[str]) -> list[SegmentName]:
    names = (parse_name(name) for day in days for name in _listed(node_folder / day) if stream in name)
    return [name for name in names if name]


def _listed(folder: Path) -> list[str]:
    try:
        return os.listdir(folder)  # noqa: PTH208 - only the names are needed, and there may be many
    except FileNotFoundError:
        return []
