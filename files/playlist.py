"""The order in which files and folders are played."""

import re
from collections.abc import Sequence
from pathlib import Path

from ..codec.container.reader import FileReader
from ..codec.errors import MelwireError
from .batch.planning import BatchPlan, find_inputs
from .decode_file import Decoding

_HEADER_BYTES = 1 << 16  # enough for any album's tags


def playlist(names: Sequence[str], plan: BatchPlan) -> list[Path]:
    """Return named files as they come, and each folder's as albums. `plan` gets what cannot be listed."""
    tracks: list[Path] = []
    for name in names:
        folders: dict[Path, list[Path]] = {}
        for path in sorted(find_inputs(Path(name), Decoding(), plan), key=_name_order):
            folders.setdefault(path.parent, []).append(path)
        for paths in folders.values():
            tracks += _as_album(paths)
    return tracks


def _name_order(path: Path) -> list[list[str | int]]:
    """Numbers count by their value, so that 2 comes before 10."""
    return [
        [int(piece) if at % 2 else piece for at, piece in enumerate(re.split(r"(\d+)", part.casefold()))]
        for part in path.parts
    ]


def _as_album(paths: list[Path]) -> list[Path]:
    """Order by disc and track, if every file is of one album and has a place of its own in it."""
    if len(paths) == 1:  # which may be a pipe
        return paths
    places, albums = {}, set()
    for path in paths:
        tags = _tags_of(path)
        disc, track = (re.match(r"\d{1,9}", tags.get(name, "")) for name in ("discnumber", "tracknumber"))
        albums.add(tags.get("album"))
        if not track or len(albums) > 1:
            return paths
        places[int(disc[0]) if disc else 0, int(track[0])] = path
    return [places[place] for place in sorted(places)] if len(places) == len(paths) else paths


def _tags_of(path: Path) -> dict[str, str]:
    try:
        with path.open("rb") as file:
            return FileReader().header([file.read(_HEADER_BYTES)]).tags
    except (MelwireError, OSError):  # which is told when its turn comes
        return {}
