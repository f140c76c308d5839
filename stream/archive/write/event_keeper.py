"""Stores each event once, however often its node sends it."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from ....detect.events import Event
from ..event_list import append_events, events_path, read_events

_MOST_REMEMBERED_IDS = 500_000


class EventKeeper:
    def __init__(self) -> None:
        # By file, the least recently used first, with the state that we left the file in.
        self._stored: dict[Path, tuple[tuple[int, int], set[str]]] = {}
        self._remembered = 0

    def keep(self, node_folder: Path, events: Iterable[Event]) -> None:
        """Return once all are on disk, or raise OSError."""
        by_file: dict[Path, dict[str, Event]] = defaultdict(dict)
        for event in events:
            by_file[events_path(node_folder, event)][event.id] = event
        for path, by_id in by_file.items():
            state, ids = self._stored.pop(path, (None, set()))
            self._remembered -= len(ids)
            if state != _state(path):  # as after an edit, or a cap's deletion
                ids = {event.id for event in read_events(path)}
            # Even with nothing new: a killed run may have written a line, and not synced it.
            append_events(path, [event for id, event in by_id.items() if id not in ids])
            ids.update(by_id)
            self._stored[path], self._remembered = (_state(path), ids), self._remembered + len(ids)
        while self._remembered > _MOST_REMEMBERED_IDS and len(self._stored) > 1:
            self._remembered -= len(self._stored.pop(next(iter(self._stored)))[1])


def _state(path: Path) -> tuple[int, int]:
    try:
        status = path.stat()
    except FileNotFoundError:
        return 0, 0
    return status.st_size, status.st_mtime_ns
