"""How a recorder and an edit share an archive: they take turns, and an edit is all or nothing.

An edit first makes its new files under `.edit/`, at leisure. Then, in its turn, it writes down which files
go where and which are deleted. From that moment the edit stands, and whoever has the next turn finishes it
if it was killed. New files are in place before old ones go, so a reader never finds audio missing.
"""

import contextlib
import json
import os
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path

from ...storage import disk
from ...storage.atomic import make_folder, replace_file, sync_folder
from .names import EDIT_FOLDER, LEDGERS

TURN_FILE = ".turn"
_JOURNAL, _FINISHED, _EDITED = "journal.json", "finished.json", "streams"


@dataclass
class EditJournal:
    """Its paths are within the archive."""

    command: str
    moves: list[tuple[str, str]] = field(default_factory=list)
    deletions: list[str] = field(default_factory=list)


class Turns:
    def __init__(self, folder: Path) -> None:
        self._folder, self._edited_list = folder, folder / EDIT_FOLDER / _EDITED
        self._file = (folder / TURN_FILE).open("ab")

    def close(self) -> None:
        self._file.close()

    @contextlib.contextmanager
    def to_record(self) -> Iterator[set[tuple[str, str]]]:
        """Yield the nodes and streams that were edited since the last. What was known of them is void."""
        with disk.holding_lock(self._file):
            edited = set()
            with contextlib.suppress(OSError):  # a faulty disk must not stop a recorder
                if edited := self._edited():
                    _finish(self._folder)
                    self._edited_list.unlink()
            yield edited

    @contextlib.contextmanager
    def to_edit(self) -> Iterator[None]:
        with disk.holding_lock(self._file):
            _finish(self._folder)
            yield

    def announce(self, streams: set[tuple[str, str]]) -> None:
        """Tell the recorder of nodes and streams, before their files are touched."""
        replace_file(self._edited_list, json.dumps(sorted(streams | self._edited())).encode())

    def commit(self, journal: EditJournal) -> None:
        """Call it in a turn, after `announce`, once the new files are on disk."""
        replace_file(self._folder / EDIT_FOLDER / _JOURNAL, json.dumps(asdict(journal)).encode())
        _finish(self._folder)

    def _edited(self) -> set[tuple[str, str]]:
        try:
            return {(node, stream) for node, stream in json.loads(self._edited_list.read_bytes())}
        except (FileNotFoundError, ValueError):
            return set()


def is_half_edited(folder: Path) -> bool:
    return os.path.lexists(folder / EDIT_FOLDER / _JOURNAL)


def unreported_command(folder: Path) -> str | None:
    """Return an edit that stands, though its command was killed before it could say so."""
    for name in (_JOURNAL, _FINISHED):
        with contextlib.suppress(FileNotFoundError):
            return str(json.loads((folder / EDIT_FOLDER / name).read_bytes())["command"])
    return None


def mark_reported(folder: Path) -> None:
    (folder / EDIT_FOLDER / _FINISHED).unlink(missing_ok=True)


def _finish(folder: Path) -> None:
    """Each step can be done twice."""
    if not is_half_edited(folder):
        return
    path = folder / EDIT_FOLDER / _JOURNAL
    journal = EditJournal(**json.loads(path.read_bytes()))
    filled = {(folder / target).parent for _, target in journal.moves}
    for parent in filled:
        make_folder(parent)
    for draft, target in journal.moves:
        with contextlib.suppress(FileNotFoundError):
            (folder / draft).replace(folder / target)
    for parent in filled:
        sync_folder(parent)
    for name in journal.deletions:
        (folder / name).unlink(missing_ok=True)
    emptied = {(folder / name).parent for name in journal.deletions}
    for parent in filter(Path.exists, emptied):
        sync_folder(parent)
    nodes = {folder / Path(name).parts[0] for name in journal.deletions}
    for parent in [*emptied, *(node / LEDGERS for node in nodes), *nodes]:
        with contextlib.suppress(OSError):  # it still holds something
            parent.rmdir()
    path.replace(path.with_name(_FINISHED))
    sync_folder(path.parent)
