"""events.jsonl: a line for each event that a node found on that day, by UTC."""

import contextlib
import logging
import os
from collections.abc import Callable, Iterable
from pathlib import Path

from ...codec.errors import BitstreamError
from ...detect.events import Event
from ...storage import disk
from ...storage.atomic import make_folder, sync_folder
from .names import EVENTS_FILE, day_of

OnDamage = Callable[[str], object]  # takes what is damaged

log = logging.getLogger("melwire")


def events_path(node_folder: Path, event: Event) -> Path:
    return node_folder / day_of(1000 * (event.captured_s or 0)) / EVENTS_FILE


def event_lines(events: Iterable[Event]) -> bytes:
    return b"".join(event.to_json().encode() + b"\n" for event in events)


def read_events(path: Path, on_damage: OnDamage = log.warning) -> list[Event]:
    """Return each once. A torn last line is no damage: it was never acknowledged, so it comes again."""
    events: dict[str, Event] = {}
    damaged = []
    with contextlib.suppress(FileNotFoundError), path.open("rb") as file:
        for number, line in enumerate(file, 1):
            if event := _event_in(line):
                events.setdefault(event.id, event)
            elif line.endswith(b"\n") and line.strip():
                damaged.append(number)
    if damaged:
        on_damage(
            f"{path} has {len(damaged)} damaged line(s), from line {damaged[0]} on, whose events are left "
            "out; mend or delete them"
        )
    return list(events.values())


def _event_in(line: bytes) -> Event | None:
    try:
        return Event.from_json(line)
    except BitstreamError:
        return None


def append_events(path: Path, events: Iterable[Event]) -> None:
    """Return once the whole file is on disk."""
    is_new = not path.exists()
    make_folder(path.parent)
    with path.open("a+b") as file:
        file.seek(max(0, file.seek(0, os.SEEK_END) - 1))
        if is_open_ended := file.read(1) not in (b"", b"\n"):
            file.seek(0)
            if not _event_in(last := file.read().rpartition(b"\n")[2]):  # or it would pass for damage
                file.truncate(file.tell() - len(last))
                is_open_ended = False
    disk.append(path, b"\n" * is_open_ended + event_lines(events))
    disk.sync_file(path)
    if is_new:
        sync_folder(path.parent)
