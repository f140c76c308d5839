"""Which nodes and recordings lie under a folder. What it learns is kept until the disk changes."""

import logging
import os
import re
import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path

from ....codec.errors import BitstreamError, InputError, MelwireError
from ....files.dating import GIVE_BY_TAG, Dating
from ...wire.ranges import Ranges
from ..gap_list import read_gaps
from ..index import read_index
from ..names import DAY_MS, DAY_NAME, EDIT_FOLDER, EVENTS_FILE, GAPS_FILE, LEDGERS, day_of, parse_name
from ..recordings import Recording, describe_file, describe_segment
from ..source_list import SOURCES_FILE, Sending
from ..turns import is_half_edited
from .supersession import NodeSources, source_states

_CLOCK_TICK_S = 2  # of the coarsest file systems, within which a change leaves a folder's time as it was
_MAY_GROW_S = 120  # before a folder's latest write; a recorder finishes an idle segment far sooner
_MAX_SEGMENT_MS = DAY_MS + 60_000
_NODES_WALKED_PER_FIND, _WALK_EVERY_S = 8, 1  # so that a visit to every node stays linear
_STAMP_AND_STREAM = slice(33)  # of a segment's name
_DATE_FOLDER = re.compile(r"(19|20)\d\d([-_]?\d\d){0,2}")

log = logging.getLogger("melwire")


@dataclass(frozen=True)
class Unreadable:
    path: Path
    reason: str
    start_s: float | None  # by its name
    may_pass: bool = False  # the fault is the system's, such as a permission, and not the file's


@dataclass(frozen=True)
class NodeRecordings:
    """Of one folder. It is the same object for as long as the folder is unchanged."""

    recordings: list[Recording] = field(default_factory=list)
    unreadable: list[Unreadable] = field(default_factory=list)
    gaps: dict[str, Ranges] = field(default_factory=dict)  # recorded for each stream, in samples
    sizes: dict[Path, int] = field(default_factory=dict)  # of its files, in bytes
    sendings: dict[str, Sending] = field(default_factory=dict)  # by stream
    superseded: list[Recording] = field(default_factory=list)  # and so not among `recordings`
    heard_instead: dict[str, str] = field(default_factory=dict)  # for each of their streams


@dataclass(frozen=True)
class _Tree:
    """A folder of files made by `encode`. Each is a stream, named by its path."""

    root: Path
    dating: Dating


class _Folder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.identity = (0, 0)
        self.folders: dict[str, _Folder] = {}
        self.files: list[str] = []
        self.has_ledgers = self.has_events = self.was_edited = self.has_displaced = False
        self.error = ""
        self._listed_ns: int | None = None
        self.sources = NodeSources({})  # of all its node's folders, if it is the first of them
        self._contents: NodeRecordings | None = None
        self._heard: tuple[NodeRecordings, NodeSources, NodeRecordings] | None = None
        self._known: dict[str, tuple[tuple[int, int], Recording | Unreadable]] = {}  # by size and time
        self._watched: dict[str, tuple[int, int]] = {}  # files that may change without the folder

    def changed_ns(self) -> int:
        try:
            return self.path.stat().st_mtime_ns
        except OSError:
            return 0

    def refresh(self) -> "_Folder":
        try:
            status = self.path.stat()
            if status.st_mtime_ns != self._listed_ns:
                is_settled = abs(time.time() - status.st_mtime) > _CLOCK_TICK_S
                with os.scandir(self.path) as entries:
                    self._take({entry.name: entry.is_dir() for entry in entries})
                self.identity, self.error = (status.st_dev, status.st_ino), ""
                self._listed_ns = status.st_mtime_ns if is_settled else None
        except OSError as error:
            self._take({})
            self._listed_ns = None
            self.error = "" if isinstance(error, FileNotFoundError) else str(error.strerror)
        return self

    def _take(self, is_folder: dict[str, bool]) -> None:
        self.has_ledgers = LEDGERS in is_folder or SOURCES_FILE in is_folder
        self.has_events, self.was_edited = EVENTS_FILE in is_folder, EDIT_FOLDER in is_folder
        names = sorted(name for name in is_folder if not name.startswith("."))
        self.folders = {
            name: self.folders.get(name) or _Folder(self.path / name) for name in names if is_folder[name]
        }
        self.files = [name for name in names if name.lower().endswith(".mlw") and not is_folder[name]]
        # After a clock has stepped back, a stream's segments share one stamp, which is not their time.
        self.has_displaced = len({name[_STAMP_AND_STREAM] for name in self.files}) < len(self.files)
        self._contents = None

    def is_node(self) -> bool:
        days = (day.refresh() for name, day in self.folders.items() if DAY_NAME.fullmatch(name))
        if self.has_ledgers:
            return True
        has_events = False
        for day in days:
            if day.files:
                return any(map(parse_name, day.files))
            has_events |= day.has_events
        return has_events

    def contents(self, tree: _Tree | None) -> NodeRecordings:
        """Outside a tree it is a recorder's day, and only its segments count."""
        if self._contents and all(self._state(name) == state for name, state in self._watched.items()):
            return self._contents
        contents, known, index = NodeRecordings(), {}, None
        self._watched = {GAPS_FILE: self._state(GAPS_FILE)}
        for name in self.files:
            state, earlier = self._state(name), self._known.get(name)
            if earlier and earlier[0] == state:
                found: Recording | Unreadable | None = earlier[1]
            else:
                index = read_index(self.path) if index is None else index
                found = index.get((name, state[0])) or self._describe(name, tree)
            if found:
                contents.sizes[found.path] = state[0]
            if isinstance(found, Recording):
                contents.recordings.append(found)
            elif found:
                contents.unreadable.append(found)
            if isinstance(found, Unreadable) and found.may_pass:
                self._watched[name] = -1, -1  # so that it is tried again
            elif found:
                known[name] = state, found
        if tree:
            _date_together(contents, tree.dating)
        newest_ns = max((state[1] for state, _ in known.values()), default=0)
        for name, (state, _) in known.items():
            if state[1] > newest_ns - _MAY_GROW_S * 10**9:
                self._watched[name] = state
        try:
            for gap in read_gaps(self.path) if self._watched[GAPS_FILE][0] else []:
                contents.gaps.setdefault(gap.stream, Ranges()).add(gap.start_sample, gap.end_sample)
        except OSError as error:
            log.warning("cannot read %s: %s; coverage may include its gaps", error.filename, error.strerror)
        self._known, self._contents = known, contents
        return contents

    def heard_contents(self, sources: NodeSources) -> NodeRecordings:
        """Of a recorder's day, with what is superseded set apart."""
        contents = self.contents(None)
        if not sources.states:
            return contents
        if not (self._heard and self._heard[0] is contents and self._heard[1] is sources):
            self._heard = contents, sources, _as_heard(contents, sources)
        return self._heard[2]

    def _state(self, name: str) -> tuple[int, int]:
        try:
            status = os.stat(f"{self.path}/{name}")  # noqa: PTH116 - a Path would cost more than the call
        except OSError:
            return 0, 0
        return status.st_size, status.st_mtime_ns

    def _describe(self, name: str, tree: _Tree | None) -> Recording | Unreadable | None:
        path, segment = self.path / name, parse_name(name)
        try:
            if segment:
                return describe_segment(path, segment)
            return describe_file(path, path.relative_to(tree.root).as_posix(), tree.dating) if tree else None
        except FileNotFoundError:  # a cap has just deleted it
            return None
        except (OSError, MelwireError) as error:
            start_s = tree.dating.date([tree.dating.read(path, {}, 1)])[0].start_s if tree else None
            start_s = segment.stamp_ms / 1000 if segment else start_s
            if isinstance(error, OSError):
                return Unreadable(path, str(error.strerror), start_s, may_pass=True)
            reason = "it has no valid header or interval" if isinstance(error, BitstreamError) else str(error)
            return Unreadable(path, reason, start_s)


Homes = list[tuple[_Folder, bool]]  # a node's folders, and whether a recorder wrote each


class Catalog:
    def __init__(self, root: Path, dating: Dating) -> None:
        self._root, self._tree = _Folder(root), _Tree(root, dating)
        self._root_name = root.resolve().name
        self._lock = threading.Lock()
        self._reported: set[Path] = set()
        self._nodes: dict[str, Homes] = {}
        self._walked_s, self._root_ns, self._finds_left = 0.0, 0, 0

    def nodes(self) -> dict[str, Homes]:
        nodes: dict[str, Homes] = defaultdict(list)
        with self._lock:
            self._root_ns = self._root.changed_ns()
            for node, home, is_recorded in self._walk(self._root, (), set()):
                nodes[node].append((home, is_recorded))
            self._nodes, self._walked_s = dict(sorted(nodes.items())), time.monotonic()
            self._finds_left = len(nodes) // _NODES_WALKED_PER_FIND
            return self._nodes

    def find(self, node: str) -> Homes:
        """Among many nodes, a known one's further folders are looked for only now and then."""
        with self._lock:
            is_recent = time.monotonic() - self._walked_s < _WALK_EVERY_S and self._finds_left > 0
            if is_recent and node in self._nodes and self._root.changed_ns() == self._root_ns:
                self._finds_left -= 1
                return [(home.refresh(), is_recorded) for home, is_recorded in self._nodes[node]]
        if node not in (nodes := self.nodes()):
            advice = "give a folder that `melwire record` or `melwire encode` wrote"
            known = f"it has {', '.join(list(nodes)[:20])}" if nodes else advice
            raise InputError(f"{self._root.path} has no recording of {node}; {known}")
        return nodes[node]

    def contents(self, homes: Homes, start_s: float, end_s: float) -> dict[Path, NodeRecordings]:
        """Describe the folders that may hold audio of a span."""
        first, last = day_of(1000 * start_s - _MAX_SEGMENT_MS), day_of(1000 * end_s + 1000)
        found = {}
        with self._lock:
            states = source_states([home.path for home, is_recorded in homes if is_recorded])
            if (sources := homes[0][0].sources).states != states:
                sources = homes[0][0].sources = NodeSources(states)
            for home, is_recorded in homes:
                if not is_recorded:
                    found[home.path] = home.contents(self._tree)
                    continue
                for name, day in home.folders.items():
                    if DAY_NAME.fullmatch(name) and (day.refresh().has_displaced or first <= name <= last):
                        found[day.path] = _unlisted(day) if day.error else day.heard_contents(sources)
        return found

    def _walk(
        self, folder: _Folder, place: tuple[str, ...], seen: set[tuple[int, int]]
    ) -> Iterator[tuple[str, _Folder, bool]]:
        if folder.refresh().error and folder.path not in self._reported and place[-1:] != ("lost+found",):
            self._reported.add(folder.path)
            log.warning("cannot look into %s: %s", folder.path, folder.error)
        if folder.was_edited and folder.path not in self._reported and is_half_edited(folder.path):
            self._reported.add(folder.path)
            log.warning("%s is in the middle of an edit, so some audio may show in two places", folder.path)
        if folder.identity in seen and folder.identity[1]:  # a link back
            return
        seen.add(folder.identity)
        if folder.is_node():
            yield place[-1] if place else self._root_name, folder, True
            return
        if folder.files:
            dated = (at for at, name in enumerate(place) if _DATE_FOLDER.fullmatch(name))
            yield "/".join(place[: next(dated, None)]) or self._root_name, folder, False
        for name, inner in folder.folders.items():
            yield from self._walk(inner, (*place, name), seen)


def _date_together(contents: NodeRecordings, dating: Dating) -> None:
    """Settle a tree's repeated hour. A file whose time stays in doubt is placed by a guess, and reported."""
    stated = {at: one.stated for at, one in enumerate(contents.recordings) if one.stated}
    for at, found in zip(stated, dating.date(list(stated.values()), GIVE_BY_TAG), strict=True):
        one = contents.recordings[at]
        if found.start_s is not None and (shift_s := round(found.start_s - one.start_s)):
            contents.recordings[at] = replace(one, origin_s=one.origin_s + shift_s)
        for start_s in {found.start_s, found.other_s or found.start_s} if found.problem else ():
            contents.unreadable.append(Unreadable(one.path, found.problem, start_s))


def _as_heard(contents: NodeRecordings, sources: NodeSources) -> NodeRecordings:
    streams = {path: name.stream for path in contents.sizes if (name := parse_name(path.name))}
    later = {one: instead for one in set(streams.values()) if (instead := sources.superseded_by(one))}
    return replace(
        contents,
        recordings=[one for one in contents.recordings if one.stream not in later],
        unreadable=[one for one in contents.unreadable if streams.get(one.path) not in later],
        sendings={one: sending for one in set(streams.values()) if (sending := sources.sending(one))},
        superseded=[one for one in contents.recordings if one.stream in later],
        heard_instead=later,
    )


def _unlisted(day: _Folder) -> NodeRecordings:
    try:
        start_s = datetime.fromisoformat(f"{day.path.name}T00:00Z").timestamp()
    except ValueError:
        return NodeRecordings()
    return NodeRecordings(unreadable=[Unreadable(day.path, day.error, start_s)])
