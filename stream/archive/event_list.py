"""events.jsonl: a line for each event that a node found on that day, by UTC."""

import contextlib
import os
from collections.abc import Iterable
from pathlib import Path

from ...codec.errors import BitstreamError
from ...detect.events import Event
from ...storage import disk
from ...storage.atomic import make_folder, sync_folder
from .names import EVENTS_FILE, day_of


def events_path(node_folder: Path, event: Event) -> Path:
    return node_folder / day_of(1000 * (event.captured_s or 0)) / EVENTS_FILE


def event_lines(events: Iterable[Event]) -> bytes:
    return b"".join(event.to_json().encode() + b"\n" for event in events)


def read_events(path: Path) -> list[Event]:
    """Return each once. A torn line was never acknowledged, so its event comes again."""
    events: dict[str, Event] = {}
    with contextlib.suppress(FileNotFoundError), path.open("rb") as file:
        for line in file:
            with contextlib.suppress(BitstreamError):
                event = Event.from_json(line)
                events.setdefault(event.id, event)
    return list(events.values())


def append_events(path: Path, events: Iterable[Event]) -> None:
    """Return once the whole file is on disk."""
    is_new = not path.exists()
    make_folder(path.parent)
    with path.open("a+b") as file:
        file.seek(max(0, file.seek(0, os.SEEK_END) - 1))
        is_torn = file.read(1) not in (b"", b"\n")
    disk.append(path, b"\n" * is_torn + event_lines(events))
    disk.sync_file(path)
    if is_new:
        sync_folder(path.parent)
