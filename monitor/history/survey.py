"""What an archive holds of a node and a span, as far as can be told without decoding."""

import bisect
import functools
import math
import os
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from ...stream.archive.names import parse_name
from ...stream.archive.read.archive import Archive
from ...stream.archive.read.catalog import NodeRecordings
from ...stream.archive.read.coverage import MAX_SLIP_S, coverage_us
from ...stream.archive.read.selection import Overlap, Selection, is_of_stream
from ...stream.archive.recordings import Recording
from ...stream.archive.spans import LATEST_S, Span, as_spans, microseconds
from ...stream.wire.ranges import Ranges

_LOOK_AHEAD_S = 3600  # for the segment that follows a damaged one
_SETTLED_S = 20  # without a write, after which a file that has no ending is not just being recorded


class Fault(NamedTuple):
    """Time that was recorded and cannot be heard. It has no length if only its start is known."""

    start_s: float
    end_s: float
    reason: str


class FileVersion(NamedTuple):
    start_s: float
    end_s: float
    identity: tuple[object, ...]  # changes whenever the audio may have


@dataclass(frozen=True)
class Survey:
    span: Span
    recorded: list[Span]
    files: list[FileVersion]
    faults: list[Fault]
    overlaps: list[Overlap]
    undated: list[str]  # why each of the files that have no place in time cannot be used


class SurveyedArchive(Archive):
    """A `stream` narrows any answer to that recording, as `export --stream` does."""

    def __init__(self, folder: os.PathLike[str], **options: Any) -> None:
        self._open = functools.partial(super().__init__, folder, **options)
        self._open()

    def recorded(self, node: str, span: Span, stream: str | None) -> list[Span]:
        return _within(coverage_us(self._folders(node, span, stream)), span)

    def select(self, node: str, span: Span, stream: str | None) -> Selection:
        """As `cut`, but it may be empty."""
        return Selection(node, span, self._contents(node, span), self._get_model, stream)

    def survey(self, node: str, span: Span, stream: str | None) -> Survey:
        wider = Span(span.start_s, min(span.end_s + _LOOK_AHEAD_S, LATEST_S))
        folders = self._folders(node, wider, stream)
        files, is_rewritten = _versions(folders, span)
        if is_rewritten:  # which changes no folder's time, so the catalog still describes the old file
            self._open()
            files, _ = _versions(folders := self._folders(node, wider, stream), span)
        covered = coverage_us(folders)
        return Survey(
            span,
            _within(covered, span),
            files,
            [one for one in _faults(folders, covered) if reaches_into(one, span)],
            self._overlaps(node, span, folders, files),
            [
                f"{one.path.name}: {one.reason}"
                for contents in folders
                for one in contents.unreadable
                if one.start_s is None
            ],
        )

    def _folders(self, node: str, span: Span, stream: str | None) -> list[NodeRecordings]:
        folders = self._contents(node, span)
        if stream is None:
            return folders
        return [
            replace(
                one, recordings=[part for part in one.recordings if is_of_stream(part, stream)], unreadable=[]
            )
            for one in folders
        ]

    def _overlaps(
        self, node: str, span: Span, folders: list[NodeRecordings], files: list[FileVersion]
    ) -> list[Overlap]:
        """Planning a month is dear, so it is done only if two files claim one time."""
        reached_s = -math.inf
        for start_s, end_s, _ in files:
            if start_s < reached_s - MAX_SLIP_S:
                wider = Span(span.start_s - MAX_SLIP_S, span.end_s + MAX_SLIP_S)
                return [
                    one
                    for one in Selection(node, wider, folders, self._get_model).overlaps
                    if one.end_s - one.start_s > MAX_SLIP_S
                    and one.start_s < span.end_s
                    and one.end_s > span.start_s
                ]
            reached_s = max(reached_s, end_s)
        return []


def reaches_into(fault: Fault, span: Span) -> bool:
    return fault.start_s < span.end_s and (fault.end_s > span.start_s or fault.start_s >= span.start_s)


def as_ranges_us(spans: Iterable[tuple[float, float]]) -> Ranges:
    return Ranges((microseconds(start_s), microseconds(end_s)) for start_s, end_s in spans)


def _within(ranges_us: Ranges, span: Span) -> list[Span]:
    return as_spans(ranges_us.within(*map(microseconds, span)))


def _versions(folders: list[NodeRecordings], span: Span) -> tuple[list[FileVersion], bool]:
    """Return them in order, and whether a finished file has another size than when it was described."""
    files, is_rewritten = [], False
    for contents in folders:
        for one in contents.recordings:
            start_s, end_s = one.start_s, one.end_s
            if start_s < span.end_s and end_s > span.start_s and (status := _status(one)):
                # A file that is being recorded only grows, which leaves its earlier audio as it was.
                written = (status.st_size, status.st_ctime_ns) if not _is_open(one, status) else ()
                identity = one.stream, one.start, round(one.origin_s, 3), *written
                files.append(FileVersion(start_s, end_s, identity))
                is_rewritten |= bool(written) and status.st_size != contents.sizes[one.path]
    return sorted(files), is_rewritten


def _status(recording: Recording) -> os.stat_result | None:
    try:
        return recording.path.stat()
    except OSError:
        return None


def _is_open(recording: Recording, status: os.stat_result) -> bool:
    return not recording.has_ending and abs(time.time() - status.st_mtime) < _SETTLED_S


def _faults(folders: list[NodeRecordings], covered_us: Ranges) -> Iterator[Fault]:
    """A file that is unreadable or cut short is taken to have lasted until its stream's next one."""
    broken: list[tuple[float, str, str]] = []  # when, in which stream, and why
    for contents in folders:
        for file in contents.unreadable:
            if file.start_s is not None:
                name = parse_name(file.path.name)
                broken.append((file.start_s, name.stream if name else "", f"{file.path.name}: {file.reason}"))
        for one in contents.recordings:
            if not one.has_ending and (status := _status(one)) and not _is_open(one, status):
                broken.append((one.end_s, one.stream, f"{one.path.name}: the file ends early"))
    starts_s: dict[str, list[float]] = defaultdict(list)
    for start_s, stream, _ in broken:
        bisect.insort(starts_s[stream], start_s)
    for one in (one for contents in folders for one in contents.recordings if one.stream in starts_s):
        bisect.insort(starts_s[one.stream], one.start_s)
    for start_s, stream, reason in sorted(broken):
        later = bisect.bisect_right(starts_s[stream], start_s)
        end_s = starts_s[stream][later] if stream and later < len(starts_s[stream]) else start_s
        if end_s == start_s:
            yield Fault(start_s, start_s, reason)
        for hole in as_spans(covered_us.holes(microseconds(start_s), microseconds(end_s))):
            yield Fault(*hole, reason)
