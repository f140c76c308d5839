"""What an archive holds of a node and a span, as far as can be told without decoding."""

import bisect
import functools
import itertools
import os
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from ...codec.packets import CodecModel, StreamInfo
from ...stream.archive.names import parse_name
from ...stream.archive.read.archive import Archive
from ...stream.archive.read.catalog import NodeRecordings
from ...stream.archive.read.coverage import MAX_SLIP_S, coverage_us
from ...stream.archive.read.selection import Overlap, Selection, is_of_stream
from ...stream.archive.recordings import Recording
from ...stream.archive.spans import LATEST_S, Span, as_spans, microseconds
from ...stream.wire.ranges import Ranges

_LOOK_AHEAD_S = 3600  # for the segment that follows a damaged one
_LAYOUTS_KEPT = 64
_SETTLED_S = 20  # without a write, after which a file that has no ending is not just being recorded


class Unheard(NamedTuple):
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
    recorded: list[Span]
    faults: list[Unheard]
    overlaps: list[Overlap]
    undated: list[str]  # why each of the files that have no place in time cannot be used
    files: list[FileVersion]


class _Layout:
    """What follows from some folders' descriptions alone. A page asks again and again, so it is kept."""

    def __init__(self, folders: list[NodeRecordings]) -> None:
        self.folders, self.covered_us = folders, coverage_us(folders)
        placed = (
            (one.start_s, one.end_s, one, contents) for contents in folders for one in contents.recordings
        )
        self.placed = sorted(placed, key=lambda entry: entry[0])
        reached_s = itertools.accumulate((entry[1] for entry in self.placed), max)
        self.has_overlaps = any(
            entry[0] < end_s - MAX_SLIP_S for entry, end_s in zip(self.placed[1:], reached_s, strict=False)
        )


class SurveyedArchive(Archive):
    """A `stream` narrows any answer to that recording, as `export --stream` does."""

    def __init__(self, folder: os.PathLike[str], **options: Any) -> None:
        self._open = functools.partial(super().__init__, folder, **options)
        self._open()
        self._layouts: dict[tuple[int, ...], _Layout] = {}

    def recorded(self, node: str, span: Span, stream: str | None) -> list[Span]:
        return _within(coverage_us(self._folders(node, span, stream)), span)

    def select(self, node: str, span: Span, stream: str | None) -> Selection:
        """As `cut`, but it may be empty."""
        return Selection(node, span, self._contents(node, span), self._get_model, stream)

    def model_of(self, info: StreamInfo) -> CodecModel:
        return self._get_model(info)

    def survey(self, node: str, span: Span, stream: str | None, *, with_files: bool = True) -> Survey:
        wider = Span(span.start_s, min(span.end_s + _LOOK_AHEAD_S, LATEST_S))
        layout = self._layout(node, wider, stream)
        files, is_rewritten = _versions(layout, span) if with_files else ([], False)
        if is_rewritten:  # which changes no folder's time, so the catalog still describes the old file
            self._open()
            files, _ = _versions(layout := self._layout(node, wider, stream), span)
        unreadable = (one for contents in layout.folders for one in contents.unreadable)
        return Survey(
            _within(layout.covered_us, span),
            [one for one in _faults(layout.folders, layout.covered_us) if reaches_into(one, span)],
            self._overlaps(node, span, layout.folders) if layout.has_overlaps else [],
            [f"{one.path.name}: {one.reason}" for one in unreadable if one.start_s is None],
            files,
        )

    def _layout(self, node: str, span: Span, stream: str | None) -> _Layout:
        folders = self._folders(node, span, stream)
        key = tuple(map(id, folders))  # the layout holds them, so no others can get these ids
        if (layout := self._layouts.get(key)) is None:
            if len(self._layouts) >= _LAYOUTS_KEPT:
                self._layouts = {}
            layout = self._layouts[key] = _Layout(folders)
        return layout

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

    def _overlaps(self, node: str, span: Span, folders: list[NodeRecordings]) -> list[Overlap]:
        """Leave out a clock's small slips, as `export` does in its verdict."""
        wider = Span(span.start_s - MAX_SLIP_S, span.end_s + MAX_SLIP_S)
        return [
            one
            for one in Selection(node, wider, folders, self._get_model).overlaps
            if one.end_s - one.start_s > MAX_SLIP_S and one.start_s < span.end_s and one.end_s > span.start_s
        ]


def reaches_into(fault: Unheard, span: Span) -> bool:
    return fault.start_s < span.end_s and (fault.end_s > span.start_s or fault.start_s >= span.start_s)


def as_ranges_us(spans: Iterable[tuple[float, float]]) -> Ranges:
    return Ranges((microseconds(start_s), microseconds(end_s)) for start_s, end_s in spans)


def _within(ranges_us: Ranges, span: Span) -> list[Span]:
    return as_spans(ranges_us.within(*map(microseconds, span)))


def _versions(layout: _Layout, span: Span) -> tuple[list[FileVersion], bool]:
    """Return them in order, and whether a finished file has another size than when it was described."""
    files, is_rewritten = [], False
    for start_s, end_s, one, contents in layout.placed:
        if start_s < span.end_s and end_s > span.start_s and (status := _status(one)):
            # A file that is being recorded only grows, which leaves its earlier audio as it was.
            is_open = _is_open(one, status)
            written = (status.st_ino, 0) if is_open else (status.st_size, status.st_ctime_ns)
            files.append(FileVersion(start_s, end_s, (one.stream, int(1000 * start_s), *written)))
            is_rewritten |= not is_open and status.st_size != contents.sizes[one.path]
    return files, is_rewritten


def _status(recording: Recording) -> os.stat_result | None:
    try:
        return recording.path.stat()
    except OSError:
        return None


def _is_open(recording: Recording, status: os.stat_result) -> bool:
    return not recording.has_ending and abs(time.time() - status.st_mtime) < _SETTLED_S


def _faults(folders: list[NodeRecordings], covered_us: Ranges) -> Iterator[Unheard]:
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
            yield Unheard(start_s, start_s, reason)
        for hole in as_spans(covered_us.holes(microseconds(start_s), microseconds(end_s))):
            yield Unheard(*hole, reason)
