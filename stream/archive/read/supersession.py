"""Sets aside the recordings that a later sending of their file has replaced."""

import logging
from pathlib import Path

from ..source_list import SOURCES_FILE, Sending, SourceList

log = logging.getLogger("melwire")


class NodeSources:
    """The lists of sendings in all of a node's folders, as they were at one moment."""

    def __init__(self, states: dict[Path, tuple[int, int]]) -> None:
        """`states` is what `source_states` gives."""
        self.states = states
        self._lists: list[SourceList] = []
        for folder in sorted(states, key=lambda folder: -states[folder][1]):  # a copy may be out of date
            try:
                self._lists.append(SourceList(folder))
            except OSError as error:
                log.warning("cannot read %s: %s; replaced audio may be heard", error.filename, error.strerror)

    def sending(self, stream: str) -> Sending | None:
        return next(filter(None, (sources.get(stream) for sources in self._lists)), None)

    def superseded_by(self, stream: str) -> str | None:
        for sources in self._lists:
            if (later := sources.superseded_by(stream)) or sources.get(stream):
                return later.stream if later else None
        return None


def source_states(node_folders: list[Path]) -> dict[Path, tuple[int, int]]:
    """Return the size and time of each folder's list, where it has one."""
    states = {}
    for folder in node_folders:
        try:
            status = (folder / SOURCES_FILE).stat()
        except OSError:
            continue
        states[folder] = status.st_size, status.st_mtime_ns
    return states
