"""What an edit would do to one node. It reads the archive, and writes nothing."""

import bisect
from collections import defaultdict
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath
from typing import Literal

from ....codec.errors import InputError
from ....detect.events import Event
from ...wire.ranges import Ranges
from ...wire.ranges import Span as Samples
from ..event_list import read_events
from ..names import DAY_NAME, EVENTS_FILE, SET_ASIDE, SegmentName, parse_name
from ..read.catalog import Catalog, Homes
from ..read.coverage import MAX_SLIP_S
from ..read.inventory import StreamSummary, summarise
from ..recordings import Recording
from ..source_list import SourceList
from ..spans import EARLIEST_S, LATEST_S, Span, iso_time, microseconds

ALL_TIME = Span(EARLIEST_S, LATEST_S)
_ROUNDING_S = 0.002  # capture times are stored in whole milliseconds
_LATEST_START_S = 4_133_980_800  # the end of 2100


@dataclass(frozen=True)
class Edit:
    """`remove` takes all audio in the span. The others take the files and live segments that start in it."""

    action: Literal["retime", "rename", "remove"]
    node: str
    span: Span = ALL_TIME
    streams: tuple[str, ...] = ()
    files: tuple[str, ...] = ()  # source files' names, with wildcards
    superseded_only: bool = False
    shift_ms: int = 0
    new_node: str | None = None

    @property
    def target_node(self) -> str:
        return self.new_node or self.node

    def selects(self, stream: str, source_file: str | None) -> bool:
        if not (self.streams or self.files):
            return True
        names = [source_file, PurePosixPath(source_file).name] if source_file else []
        return stream in self.streams or any(
            name == pattern or fnmatchcase(name, pattern) for name in names for pattern in self.files
        )

    def has_time(self, unix_s: float) -> bool:
        return self.span.start_s <= unix_s + _ROUNDING_S < self.span.end_s


@dataclass(frozen=True)
class Change:
    """What happens to one stream."""

    summary: StreamSummary
    segments: list[Recording]  # that are moved, or removed whole
    cuts: dict[Recording, Samples] = field(default_factory=dict)  # others, with the samples to remove

    @property
    def is_whole(self) -> bool:
        return len(self.segments) == len(self.summary.segments)

    @property
    def spans(self) -> list[Span]:
        spans = [Span(one.start_s, one.end_s) for one in self.segments]
        for one, samples in self.cuts.items():
            start_s, end_s = (one.origin_s + sample / one.info.sample_rate for sample in samples)
            spans.append(Span(max(start_s, one.start_s), min(end_s, one.end_s)))
        return [span for span in spans if span.duration_s > 0] or spans

    @property
    def size_bytes(self) -> int:
        """Estimated, for a part of a stream."""
        whole_s = sum(one.end_s - one.start_s for one in self.summary.segments)
        share = 1 if self.is_whole else sum(span.duration_s for span in self.spans) / whole_s
        return round(share * self.summary.size_bytes)


class Plan:
    def __init__(self, catalog: Catalog, edit: Edit, folders: list[Path]) -> None:
        """`folders` are those of the recorders whose files it takes."""
        self.edit, self._catalog, self._folders = edit, catalog, folders
        self.node_folders = [home.path for home, _ in self._homes(edit.node)]
        self._streams = {one.stream: one for one in self._summaries(edit.node)}
        self._starts_s: dict[str, list[float]] = {}
        self.changes = self._choose()
        self._whole_segments = {one.path for change in self.changes.values() for one in change.segments}
        self.unreadable = self._choose_unreadable()
        self.absent_sendings = {  # listed, though none of their audio is left
            one.stream: one
            for folder in self.node_folders
            for one in SourceList(folder)
            if one.stream not in self._streams
            and self.takes(one.stream, 0, one.start_ms / 1000, one.file.name)
        }
        paths = (path for folder in self.node_folders for path in sorted(folder.glob(f"*/{EVENTS_FILE}")))
        self.events = [one for path in paths for one in read_events(path) if self.takes_event(one)]

    @property
    def is_empty(self) -> bool:
        return not (self.changes or self.unreadable or self.absent_sendings or self.events)

    @property
    def start_s(self) -> float:
        """Of the first audio that it takes and that is heard."""
        heard = [one for one in self.changes.values() if not one.summary.superseded_by]
        starts_s = [span.start_s for one in heard for span in one.spans]
        return min(starts_s or [one.captured_s or 0 for one in self.events], default=0)

    def check_times(self) -> None:
        starts_s = [span.start_s for change in self.changes.values() for span in change.spans]
        starts_s += [name.stamp_ms / 1000 for name in self.unreadable.values()]
        starts_s += [one.start_ms / 1000 for one in self.absent_sendings.values()]
        starts_s += [one.captured_s or 0 for one in self.events]
        for start_s in (min(starts_s), max(starts_s)) if starts_s and self.edit.shift_ms else ():
            if not 0 <= start_s + self.edit.shift_ms / 1000 < _LATEST_START_S:
                raise InputError(
                    f"that would move the audio of {iso_time(1000 * start_s)} outside 1970 to 2100; "
                    "give a smaller shift, or choose less with --from and --to"
                )

    def overlap_s(self) -> float:
        """Return how much of what is moved would lie on audio that is there already."""
        if self.edit.action == "remove":
            return 0
        staying = Ranges(
            (microseconds(one.start_s), microseconds(one.end_s))
            for summary in self._summaries(self.edit.target_node)
            for one in summary.segments
            if not summary.superseded_by and one.path not in self._whole_segments
        )
        moved = Ranges(
            (
                microseconds(start_s) + 1000 * self.edit.shift_ms,
                microseconds(end_s) + 1000 * self.edit.shift_ms,
            )
            for change in self.changes.values()
            for start_s, end_s in change.spans
            if not change.summary.superseded_by
        )
        lengths_s = [(end - start) / 1e6 for span in moved for start, end in staying.within(*span)]
        return sum(length_s for length_s in lengths_s if length_s > MAX_SLIP_S)

    def takes(self, stream: str, offset_s: float, unix_s: float, source_file: str | None = None) -> bool:
        """Whether a note about one moment of a stream, such as a gap or an event, goes with the edit."""
        if stream not in self._streams:  # none of its audio is here
            is_selected = self.edit.selects(stream, source_file) and not self.edit.superseded_only
            return is_selected and self.edit.has_time(unix_s)
        if self.edit.action == "remove":  # the note may lie where the stream has no audio
            summary = self._streams[stream]
            is_selected = self.edit.selects(stream, summary.source_file)
            is_selected &= not self.edit.superseded_only or self._is_spare(summary)
            return (is_selected and self.edit.has_time(unix_s)) or self._takes_all_notes(stream)
        segment = self.segment_at(stream, offset_s)
        return segment is not None and segment.path in self._whole_segments

    def takes_event(self, event: Event) -> bool:
        unix_s = event.captured_s or 0
        if self.edit.action == "remove":  # one that only reaches into the span goes too
            unix_s = max(unix_s, min(unix_s + event.duration_s - 2 * _ROUNDING_S, self.edit.span.start_s))
        return self.takes(event.stream, event.start_s, unix_s)

    def _takes_all_notes(self, stream: str) -> bool:
        """A live stream's events may outlast its audio, so only a file's all go with it."""
        return self.takes_whole(stream) and self._streams[stream].sending is not None

    def takes_whole(self, stream: str) -> bool:
        return stream in self.absent_sendings or (stream in self.changes and self.changes[stream].is_whole)

    def segment_at(self, stream: str, offset_s: float) -> Recording | None:
        """Return the last that starts by that place in the stream, or else the first."""
        if not (summary := self._streams.get(stream)):
            return None
        if stream not in self._starts_s:
            self._starts_s[stream] = [one.start_s - one.origin_s for one in summary.segments]
        return summary.segments[
            max(0, bisect.bisect_right(self._starts_s[stream], offset_s + _ROUNDING_S) - 1)
        ]

    def _homes(self, node: str) -> Homes:
        homes = self._catalog.nodes().get(node, [])
        return [
            (home, True) for home, is_recorded in homes if is_recorded and home.path.parent in self._folders
        ]

    def _summaries(self, node: str) -> list[StreamSummary]:
        homes = self._homes(node)
        return summarise(node, self._catalog.contents(homes, *ALL_TIME).values()) if homes else []

    def _choose(self) -> dict[str, Change]:
        edit, changes = self.edit, {}
        replaced: dict[str, list[StreamSummary]] = defaultdict(list)
        for one in self._streams.values():
            if one.superseded_by:
                replaced[one.superseded_by].append(one)
            if not edit.selects(one.stream, one.source_file) or (
                edit.superseded_only and not self._is_spare(one)
            ):
                continue
            change = _removal(one, edit.span) if edit.action == "remove" else self._move(one)
            if change.segments or change.cuts:
                changes[one.stream] = change
        # What a recording has replaced goes with it, or it would be heard again.
        waiting = [stream for stream, change in changes.items() if change.is_whole]
        while waiting:
            for one in replaced.pop(waiting.pop(), []):
                changes[one.stream] = Change(one, one.segments)
                waiting.append(one.stream)
        return dict(sorted(changes.items(), key=lambda item: item[1].summary.start_s))

    def _is_spare(self, summary: StreamSummary) -> bool:
        """What is superseded is the last copy if the sending that replaced it has lost a part."""
        later = self._streams.get(summary.superseded_by or "")
        return later is not None and (bool(later.is_whole) or self._is_spare(later))

    def _move(self, summary: StreamSummary) -> Change:
        if summary.superseded_by in self._streams:
            return Change(summary, [])
        if summary.sending:
            return Change(
                summary, summary.segments if self.edit.has_time(summary.sending.start_ms / 1000) else []
            )
        return Change(summary, [one for one in summary.segments if self.edit.has_time(one.start_s)])

    def _choose_unreadable(self) -> dict[Path, SegmentName]:
        """They hold audio too, and are placed by their names."""
        known = {one.path for summary in self._streams.values() for one in summary.segments}
        days = [
            day for folder in self.node_folders for day in folder.iterdir() if DAY_NAME.fullmatch(day.name)
        ]
        found = {}
        for path in (path for day in days for path in day.iterdir() if path not in known):
            if name := parse_name(path.name.split(SET_ASIDE)[0]):
                summary = self._streams.get(name.stream)
                offset_s = name.start * summary.segments[0].info.packet_s if summary else 0
                if self.takes(name.stream, offset_s, name.stamp_ms / 1000):
                    found[path] = name
        return found


def _removal(summary: StreamSummary, span: Span) -> Change:
    whole, cuts = [], {}
    for one in summary.segments:
        if span.start_s <= one.start_s + _ROUNDING_S and one.end_s - _ROUNDING_S <= span.end_s:
            whole.append(one)
        elif min(one.end_s, span.end_s) - max(one.start_s, span.start_s) > _ROUNDING_S:
            cuts[one] = _samples_of(one, span)
    # A segment starts with a copy of the audio before it, which must go too.
    removed = Ranges([*cuts.values(), *((one.start_sample, one.end_sample) for one in whole)])
    for one in set(summary.segments) - set(whole) - set(cuts):
        reach = 2 * one.info.interval_packets * one.info.packet_samples
        if copied := removed.within(one.start_sample - 2 * reach, one.start_sample):
            cuts[one] = copied[0][0], min(copied[-1][1], one.start_sample)
    return Change(summary, whole, cuts)


def _samples_of(segment: Recording, span: Span) -> Samples:
    start, end = ((time_s - segment.origin_s) * segment.info.sample_rate for time_s in span)
    return round(start), round(end)
