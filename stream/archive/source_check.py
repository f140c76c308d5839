"""Answers from the disk whether an archive holds all of a file. It writes nothing."""

import contextlib
import hashlib
import os
import time
import zlib
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from ...codec.container.reader import Damage, FileReader, Interval
from ...codec.errors import BitstreamError
from ..wire.ranges import Ranges
from .names import DAY_MS, SegmentName, day_of, parse_name
from .recordings import Recording, describe_segment
from .source_list import Precedence, Sending, SourceList, minutes_of, unlisted_precedence

_CLOCK_TICK_S = 2  # of the coarsest file systems, within which a change leaves a folder's time as it was
_MAX_LISTED_DAYS = 64
_READ_BYTES = 1 << 20
_TOLERATED_OVERLAP_MS = 1500  # most recorders state their times in whole seconds


@dataclass(frozen=True)
class StoredPackets:
    """What is on disk of a sending."""

    packets: Ranges  # in segments that are undamaged
    is_whole: bool
    segments: list[SegmentName]
    damaged: list[SegmentName]
    stamp: str  # for `Sending.verified`


class Rival(NamedTuple):
    """Another recording of a sending's time."""

    precedence: Precedence
    stream: str
    name: str
    start_ms: int
    end_ms: int


class _DayListing:
    def __init__(self, folder: Path) -> None:
        self.folder, self.changed_ns = folder, _changed_ns(folder)
        self.is_settled = abs(time.time() - self.changed_ns / 1e9) > _CLOCK_TICK_S
        self.streams: dict[str, list[SegmentName]] = defaultdict(list)
        self.unlisted: dict[int, list[Recording]] | None = None  # by minute
        with contextlib.suppress(FileNotFoundError, NotADirectoryError):
            for name in filter(None, map(parse_name, os.listdir(folder))):  # noqa: PTH208 - names are enough
                self.streams[name.stream].append(name)


class SourceChecker:
    """Checks one node's folder. It lists each day's folder once, until `refresh`.

    Every byte of a file's segments is read each time, since a disk can rot without a trace. They are parsed
    only if they are not what they were when the recorder last did so, or with `reads_all`.
    """

    def __init__(self, sources: SourceList, *, reads_all: bool = False) -> None:
        self.sources, self._reads_all = sources, reads_all
        self._days: dict[str, _DayListing] = {}

    def refresh(self) -> None:
        self._days = {
            day: listing
            for day, listing in self._days.items()
            if listing.is_settled and listing.changed_ns == _changed_ns(listing.folder)
        }

    def note(self, name: SegmentName) -> None:
        """Learn of a new segment without listing its folder again."""
        if listing := self._days.get(day_of(name.stamp_ms)):
            listing.streams[name.stream].append(name)
            if not self.sources.get(name.stream):
                listing.unlisted = None

    def heard_sendings(self, sha256: str, start_ms: int | None = None) -> list[Sending]:
        """Return the sendings of a file's bytes that nothing supersedes."""
        found = self.sources.of_content(sha256, start_ms)
        return [one for one in found if not self.sources.superseded_by(one.stream)]

    def check(self, sending: Sending) -> StoredPackets:
        """The archive holds a file if this `is_whole` for one of its `heard_sendings`."""
        states = {}
        for name in sorted(set(self._segments_of(sending))):
            with contextlib.suppress(FileNotFoundError):
                states[name] = _checksum(self.sources.folder / name.path)
        stamp = hashlib.sha256(repr([(*name, state) for name, state in states.items()]).encode()).hexdigest()
        if sending.read and stamp[:16] == sending.verified and not self._reads_all:
            return StoredPackets(Ranges([(0, sending.read.packets)]), True, list(states), [], stamp[:16])
        found = {name: _packets_in(self.sources.folder / name.path) for name in states}
        packets = Ranges(span for spans in found.values() for span in spans)
        is_whole = sending.read is not None and not packets.holes(0, sending.read.packets)
        damaged = [name for name, spans in found.items() if not spans]
        return StoredPackets(packets, is_whole, list(states), damaged, stamp[:16])

    def rivals(self, sending: Sending) -> list[Rival]:
        """Return the recordings on disk that share its time and are not superseded, the heard one first."""
        start_ms, end_ms = sending.start_ms, sending.end_ms
        near = [
            Rival(one.precedence, one.stream, one.file.name, one.start_ms, one.end_ms)
            for one in self.sources.during(start_ms, end_ms)
            if one.stream != sending.stream and self._segments_of(one)
        ]
        for one in self.unlisted_during(start_ms, end_ms):
            span_ms = round(1000 * one.start_s), round(1000 * one.end_s)
            near.append(
                Rival(unlisted_precedence(one.origin_s), one.stream, f"stream {one.stream}", *span_ms)
            )
        return sorted(
            one
            for one in near
            if min(end_ms, one.end_ms) - max(start_ms, one.start_ms)
            > min(_TOLERATED_OVERLAP_MS, 0.9 * (end_ms - start_ms))
            and not self.sources.superseded_by(one.stream)
        )

    def unlisted_during(self, start_ms: int, end_ms: int) -> list[Recording]:
        """Return the segments in a span that are of no listed file: live audio, or what 0.2 sent."""
        near = {
            one.path: one
            for day in _days_of(max(0, start_ms - DAY_MS), end_ms)
            for minute in (minutes_of(start_ms, end_ms) if self._unlisted(day) else ())
            for one in self._unlisted(day).get(minute, ())
        }
        return [
            one
            for one in near.values()
            if 1000 * one.start_s < end_ms
            and 1000 * one.end_s > start_ms
            and not self.sources.get(one.stream)
        ]

    def _segments_of(self, sending: Sending) -> list[SegmentName]:
        end_ms = sending.end_ms + 1000 if sending.read else sending.start_ms + 2 * DAY_MS
        days = _days_of(sending.start_ms, end_ms)
        return [name for day in days for name in self._listing(day).streams.get(sending.stream, ())]

    def _listing(self, day: str) -> _DayListing:
        listing = self._days.pop(day, None) or _DayListing(self.sources.folder / day)
        if len(self._days) >= _MAX_LISTED_DAYS:
            del self._days[next(iter(self._days))]
        self._days[day] = listing
        return listing

    def _unlisted(self, day: str) -> dict[int, list[Recording]]:
        listing = self._listing(day)
        if listing.unlisted is None:
            listing.unlisted = defaultdict(list)
            for stream, names in listing.streams.items():
                for name in [] if self.sources.get(stream) else names:
                    with contextlib.suppress(OSError, BitstreamError):
                        one = describe_segment(listing.folder / name.path.name, name)
                        for minute in minutes_of(round(1000 * one.start_s), round(1000 * one.end_s)):
                            listing.unlisted[minute].append(one)
        return listing.unlisted


def _days_of(start_ms: int, end_ms: int) -> list[str]:
    return [day_of(day * DAY_MS) for day in range(start_ms // DAY_MS, end_ms // DAY_MS + 1)]


def _changed_ns(folder: Path) -> int:
    try:
        return folder.stat().st_mtime_ns
    except FileNotFoundError:
        return 0


def heard_instead(sending: Sending, rivals: list[Rival]) -> Rival | None:
    return rivals[0] if rivals and rivals[0].precedence < sending.precedence else None


def _checksum(path: Path) -> int | None:
    """Return None if the system fails to read it."""
    checksum = 0
    try:
        with path.open("rb", buffering=0) as file:
            while data := file.read(_READ_BYTES):
                checksum = zlib.crc32(data, checksum)
    except FileNotFoundError:
        raise
    except OSError:
        return None
    return checksum


def _packets_in(path: Path) -> Ranges:
    """Return none if any of the segment is damaged or cannot be read."""
    packets = Ranges()
    try:
        with path.open("rb") as file:
            for event in FileReader().events(iter(lambda: file.read(_READ_BYTES), b"")):
                if isinstance(event, Damage):
                    return Ranges()
                if isinstance(event, Interval) and event.verified and not event.pre_roll:
                    packets.add(event.packets[0].index, event.packets[-1].index + 1)
        return packets
    except (OSError, BitstreamError):
        return Ranges()
