"""Turns a plan into the moves and deletions of one recorder's folder, side files included."""

import contextlib
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from ....codec.errors import BitstreamError
from ....detect.events import Event
from ...wire.control import is_stream_id
from ..gap_list import pack_gap, unpack_gap
from ..index import index_line
from ..names import DAY_NAME, EVENTS_FILE, GAPS_FILE, INDEX_FILE, LEDGERS, SET_ASIDE, day_of, parse_name
from ..recordings import Recording
from ..source_list import SOURCES_FILE, SourceList, pack_sendings
from ..spans import iso_time
from ..turns import EditJournal
from ..write.ledger import Ledger
from .drafts import Draft, Drafts
from .plan import Plan

_DISPLACED_MS = 1000


def draft_segments(
    plan: Plan, node_folder: Path, drafts: Drafts
) -> Iterator[tuple[Recording, Path, list[Draft]]]:
    """Yield each segment that goes, with the node's folder that gets the drafts that replace it."""
    edit = plan.edit
    for change in plan.changes.values():
        jobs = [(one, "go") for one in change.segments] + [(one, "cut") for one in change.cuts]
        jobs += [
            (one, "restamp") for one in _left_displaced(change.summary.segments, [one for one, _ in jobs])
        ]
        for one, job in jobs:
            with contextlib.suppress(FileNotFoundError):  # a cap has just deleted it
                if job == "cut":
                    yield one, node_folder, drafts.cut(one, change.cuts[one])
                elif job == "restamp":
                    yield one, node_folder, drafts.moved(one, edit.node, 0)
                elif edit.action == "remove":
                    yield one, node_folder, []
                else:
                    target = node_folder.with_name(edit.target_node)
                    yield one, target, drafts.moved(one, edit.target_node, edit.shift_ms)


def _left_displaced(segments: list[Recording], taken: list[Recording]) -> list[Recording]:
    """After a clock stepped back, names do not tell the time. Readers know that only by a shared stamp."""
    gone = set(taken)
    return [
        one
        for one in segments
        if one not in gone
        if (name := parse_name(one.path.name)) and abs(name.stamp_ms - 1000 * one.start_s) > _DISPLACED_MS
    ]


class JournalMaker:
    """Use it in a turn, since it reads what the recorder appends to."""

    def __init__(self, plan: Plan, node_folder: Path, drafts: Drafts) -> None:
        self._plan, self._edit, self._drafts = plan, plan.edit, drafts
        self._folder, self._target = node_folder, node_folder.with_name(plan.edit.target_node)
        self._moves: dict[Path, Path] = {}  # by target
        self._deletions: set[Path] = set()
        self._lines: dict[Path, list[bytes]] = {}  # of the side files that change
        self._new_days: dict[Path, str] = {}  # by the old segment
        self.streams: set[tuple[str, str]] = set()  # each with its node first
        self._touch(*plan.changes)

    def make(self, command: str) -> EditJournal:
        self._take_segments()
        self._take_unreadable()
        for day in sorted(self._folder.iterdir()):
            if DAY_NAME.fullmatch(day.name):
                self._take_lines(day / GAPS_FILE, self._moved_gap)
                self._take_lines(day / EVENTS_FILE, self._moved_event)
        self._take_sendings()
        self._take_ledgers()
        for path, lines in self._lines.items():
            if lines:
                self._moves[path] = self._drafts.add(b"\n".join(lines) + b"\n")
            else:
                self._deletions.add(path)
        top = self._folder.parent
        return EditJournal(
            command,
            [
                (draft.relative_to(top).as_posix(), path.relative_to(top).as_posix())
                for path, draft in self._moves.items()
            ],
            [path.relative_to(top).as_posix() for path in sorted(self._deletions - self._moves.keys())],
        )

    def close_ledgers(self) -> None:
        """A stream that goes on must know that it had the segments that were open, and are now taken."""
        for stream, change in self._plan.changes.items():
            if (path := self._ledger_path(stream)).exists() and path not in self._deletions:
                ledger = Ledger(self._folder, stream, give_up=False)
                for one in change.summary.segments:
                    if (
                        one.path in self._deletions
                        and (name := parse_name(one.path.name)) in ledger.open_segments
                    ):
                        ledger.open_segments.remove(name)
                        ledger.stored.add(one.start, one.end)
                ledger.save()

    def _take_segments(self) -> None:
        jobs = list(draft_segments(self._plan, self._folder, self._drafts))
        self._deletions |= {one.path for one, _, _ in jobs}
        gone: dict[Path, set[bytes]] = defaultdict(set)
        for path in self._deletions:
            gone[path.with_name(INDEX_FILE)].add(path.name.encode())
        for index, names in gone.items():
            self._lines[index] = [line for line in _read_lines(index) if line.partition(b" ")[0] not in names]
        for one, folder, drafts in jobs:
            for draft in drafts:
                name = draft.name
                while self._is_taken(path := folder / name.path):
                    name = name._replace(stamp_ms=name.stamp_ms + 1)
                self._moves[path], self._new_days[one.path] = draft.path, path.parent.name
                if draft.recording and (
                    line := index_line(path.name, draft.path.stat().st_size, draft.recording)
                ):
                    self._lines_of(path.with_name(INDEX_FILE)).append(line)

    def _take_unreadable(self) -> None:
        for old, name in self._plan.unreadable.items():
            self._deletions.add(old)
            self._touch(name.stream)
            if self._edit.action != "remove":
                path = self._target / name._replace(stamp_ms=name.stamp_ms + self._edit.shift_ms).path
                path = path.with_name(path.name + SET_ASIDE * old.name.count(SET_ASIDE))
                while self._is_taken(path):
                    path = path.with_name(path.name + SET_ASIDE)
                self._moves[path] = self._drafts.add(old.read_bytes(), old.stat())

    def _take_lines(self, path: Path, moved: Callable[[bytes], tuple[str, bytes] | None]) -> None:
        """`moved` gives a line's new day and text, or None if it stays, as one does that cannot be read."""
        old = _read_lines(path)
        if taken := {line: new for line in old if (new := moved(line))}:
            lines = self._lines_of(path)  # which ends with any that this edit has moved here
            lines[: len(old)] = [line for line in old if line not in taken]
            for day, line in taken.values() if self._edit.action != "remove" else ():
                self._lines_of(self._target / day / path.name).append(line)

    def _moved_gap(self, line: bytes) -> tuple[str, bytes] | None:
        try:
            gap = unpack_gap(line)
        except (ValueError, TypeError):
            return None
        first, unix_s = self._plan.segment_at(gap.stream, 0), datetime.fromisoformat(gap.captured).timestamp()
        offset_s = gap.start_sample / first.info.sample_rate if first else 0
        if not self._plan.takes(gap.stream, offset_s, unix_s):
            return None
        self._touch(gap.stream)
        unix_ms, segment = (
            max(0, 1000 * unix_s + self._edit.shift_ms),
            self._plan.segment_at(gap.stream, offset_s),
        )
        day = self._new_days.get(segment.path) if segment else None  # a gap lies beside its segment
        return day or day_of(unix_ms), pack_gap(replace(gap, captured=iso_time(unix_ms)))

    def _moved_event(self, line: bytes) -> tuple[str, bytes] | None:
        try:
            event = Event.from_json(line)
        except BitstreamError:
            return None
        if not self._plan.takes_event(event):
            return None
        unix_s = (event.captured_s or 0) + self._edit.shift_ms / 1000
        event = replace(event, captured_s=unix_s, node=event.node and self._target.name)
        return day_of(1000 * unix_s), event.to_json().encode()

    def _take_sendings(self) -> None:
        sendings = sorted(SourceList(self._folder), key=lambda one: one.number)
        taken = {
            one.stream: replace(one, shift_ms=one.shift_ms + self._edit.shift_ms, verified="")
            for one in sendings
            if self._plan.takes_whole(one.stream)
        }
        trimmed = {one.stream for one in sendings if one.stream in self._plan.changes} - taken.keys()
        if not (taken or trimmed):
            return
        sendings = [replace(one, is_trimmed=True) if one.stream in trimmed else one for one in sendings]
        self._touch(*taken)
        if self._edit.action == "retime":
            staying = [taken.get(one.stream, one) for one in sendings]
        else:
            staying = [one for one in sendings if one.stream not in taken]
        self._lines[self._folder / SOURCES_FILE] = pack_sendings(staying).splitlines()
        if self._edit.action == "rename":
            there = [one for one in SourceList(self._target) if one.stream not in taken]
            first = 1 + max((one.number for one in there), default=0)
            there += [
                replace(one, number=first + at, queue_place=one.queue_place and first + one.queue_place)
                for at, one in enumerate(taken.values())
            ]
            self._lines[self._target / SOURCES_FILE] = pack_sendings(there).splitlines()

    def _take_ledgers(self) -> None:
        """A live stream keeps its ledger, as it does when a cap deletes its files. The rest need none."""
        for node, stream in self.streams:
            path, change = self._ledger_path(stream, node), self._plan.changes.get(stream)
            if stream in self._plan.absent_sendings and path.exists():
                self._deletions.add(path)
            if not (change and path.exists()):
                continue
            is_gone = node == self._edit.node and change.is_whole
            if change.summary.sending or (is_gone and not Ledger(self._folder, stream, False).open_segments):
                self._deletions.add(path)

    def _touch(self, *streams: str) -> None:
        nodes = self._edit.node, self._edit.target_node
        self.streams |= {(node, stream) for stream in streams if is_stream_id(stream) for node in nodes}

    def _ledger_path(self, stream: str, node: str | None = None) -> Path:
        return self._folder.with_name(node or self._edit.node) / LEDGERS / f"{stream}.json"

    def _is_taken(self, path: Path) -> bool:
        return path in self._moves or (path not in self._deletions and path.exists())

    def _lines_of(self, path: Path) -> list[bytes]:
        if path not in self._lines:
            self._lines[path] = _read_lines(path)
        return self._lines[path]


def _read_lines(path: Path) -> list[bytes]:
    try:
        return path.read_bytes().splitlines()
    except FileNotFoundError:
        return []
