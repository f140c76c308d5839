"""Carries out an edit, beside any recorder that is running."""

import contextlib
import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from ....codec.errors import InputError
from ....files.dating import Dating
from ....storage import disk
from ....storage.atomic import make_folder, sync_folder
from ..names import EDIT_FOLDER
from ..read.catalog import Catalog
from ..turns import TURN_FILE, Turns, mark_reported, unreported_command
from .drafts import Drafts
from .journalling import JournalMaker, draft_segments
from .plan import Edit, Plan

_SPARE_BYTES = 1 << 24  # which a running recorder may need meanwhile


class Editor:
    """Edits a recorder's folder, or each of those under a folder of shards or copies."""

    def __init__(self, root: Path) -> None:
        if not root.is_dir():
            raise InputError(f"{root} is not a folder; give the one that `melwire record` writes")
        self._catalog = Catalog(root, Dating())
        homes = [home for homes in self._catalog.nodes().values() for home in homes]
        if any(home.path == root and is_recorded for home, is_recorded in homes):
            raise InputError(f"{root} is one node's folder; give the archive that it is in")
        folders = {home.path.parent for home, is_recorded in homes if is_recorded}
        folders |= {
            edit.parent for pattern in (EDIT_FOLDER, f"*/{EDIT_FOLDER}") for edit in root.glob(pattern)
        }
        self._folders = sorted(folders)
        self._turns: dict[Path, Turns] = {}

    def was_done(self, command: str) -> bool:
        """Whether this very edit stands, in some shard at least, though it was killed before it said so."""
        return command in map(unreported_command, self._folders)

    def plan(self, edit: Edit, command: str) -> Plan:
        """It leaves out the folders in which `command` was done, so a rerun never shifts audio twice."""
        if not (
            self.was_done(command) or any(is_recorded for _, is_recorded in self._catalog.find(edit.node))
        ):
            raise InputError(
                f"{edit.node} is a folder of files that `melwire encode` made; change those with "
                "`melwire tag`, or move or delete them as any others"
            )
        # Folders are edited in order, and their marks cleared in order, so all up to the last mark are done.
        marked = [at for at, one in enumerate(self._folders) if unreported_command(one) == command]
        plan = Plan(self._catalog, edit, self._folders[max(marked, default=-1) + 1 :])
        plan.check_times()
        return plan

    @contextlib.contextmanager
    def session(self) -> Iterator[None]:
        """Keep other edits out, and finish any that was killed. Report the outcome before it ends."""
        with contextlib.ExitStack() as stack:
            for folder in self._folders:
                _check_access(folder)
                stack.enter_context(disk.lock_folder(folder / EDIT_FOLDER, "wait until that edit has ended"))
                self._turns[folder] = stack.enter_context(contextlib.closing(Turns(folder)))
                self._tidy(folder)
            yield
            for folder in self._folders:
                mark_reported(folder)

    def apply(self, plan: Plan, command: str) -> None:
        """Call it in a session."""
        for node_folder in plan.node_folders:
            _check_room(plan, node_folder)
        for node_folder in sorted(plan.node_folders, key=lambda folder: folder.parent):
            try:
                self._apply(plan.edit, node_folder, command)
            finally:
                self._tidy(node_folder.parent)

    def _apply(self, edit: Edit, node_folder: Path, command: str) -> None:
        folder, turns = node_folder.parent, self._turns[node_folder.parent]
        make_folder(_drafts_folder(folder))
        drafts = Drafts(_drafts_folder(folder))
        for _ in draft_segments(Plan(self._catalog, edit, [folder]), node_folder, drafts):
            pass
        with turns.to_edit():  # the recorder may have written more meanwhile
            maker = JournalMaker(Plan(self._catalog, edit, [folder]), node_folder, drafts)
            journal = maker.make(command)
            sync_folder(drafts.folder)
            turns.announce(maker.streams)
            maker.close_ledgers()
            turns.commit(journal)

    def _tidy(self, folder: Path) -> None:
        """Only once any journal is finished are the drafts that remain of no use."""
        with self._turns[folder].to_edit():
            pass
        shutil.rmtree(_drafts_folder(folder), ignore_errors=True)


def _drafts_folder(folder: Path) -> Path:
    return folder / EDIT_FOLDER / "drafts"


def _check_access(folder: Path) -> None:
    if hasattr(os, "geteuid") and os.geteuid() == 0 and (owner := folder.stat().st_uid):
        raise InputError(
            f"{folder} belongs to user {owner}, whose recorder could not write to files that root makes; "
            f"run this with sudo -u '#{owner}'"
        )
    if not (folder / TURN_FILE).exists():
        disk.lock_folder(folder, "its recorder is of an older release, so stop or upgrade that first").close()


def _check_room(plan: Plan, node_folder: Path) -> None:
    if plan.edit.action != "remove":
        segments = (one for change in plan.changes.values() for one in change.segments)
        needed = sum(_size(one.path) for one in segments if one.path.parent.parent == node_folder)
        if needed + _SPARE_BYTES > (free := shutil.disk_usage(node_folder).free):
            raise InputError(
                f"this needs {(needed + _SPARE_BYTES) / 1e6:.0f} MB beside {node_folder} while it works, and "
                f"{free / 1e6:.0f} MB are free; make room, or edit in parts with --from and --to"
            )


def _size(path: Path) -> int:
    try:
        return path.stat().st_size
    except FileNotFoundError:
        return 0
