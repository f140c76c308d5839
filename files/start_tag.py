"""Keeps in a .mlw file the start time that would be lost with its source's name, or that the user adds to."""

import contextlib
import functools
from collections.abc import Mapping
from datetime import UTC, datetime
from pathlib import Path

from ..audio.open_audio import RawFormat
from ..audio.start_time import START_TAG, stated_start, why_implausible
from ..codec.errors import MelwireError
from ..config.time_syntax import readings_s
from ..storage.paths import PathOrDash
from .dating import GIVE_BY_TAG, Dating, FileTime
from .recognising import open_input
from .repeated_hour import series_of


def start_tag(
    dating: Dating,
    source: PathOrDash,
    target: PathOrDash,
    tags: Mapping[str, str],
    sample_rate: int,
    raw: RawFormat | None,
) -> tuple[dict[str, str], str]:
    """Return the tag to add, unless the target shows the time without it, and what is wrong with the time."""
    stated = dating.read(source, tags, sample_rate)
    if (start := stated.start) is None:
        return (
            {},
            "`name_pattern=` does not match its name, so it has no start time" if dating.pattern else "",
        )
    problem = ""
    if why_implausible(start, is_given=stated.is_given):
        return {}, dating.date([stated], GIVE_BY_TAG)[0].problem
    # Without a zone from the user, the time stays as it was written: it may not be from this machine's zone.
    if dating.zone and not start.tzinfo:
        (found,) = dating.date([stated], GIVE_BY_TAG)
        if len(readings_s(start, dating.zone)) > 1 and (path := Path(source)).is_file():
            state = path.parent.stat().st_mtime_ns
            found = _times_in(path.parent, state, series_of(path), dating, raw).get(path, found)
        if found.start_s is not None and not (problem := found.problem):
            start = datetime.fromtimestamp(found.start_s, UTC).astimezone(dating.zone)
    shown = stated_start(tags, target, sample_rate)
    return {} if shown and shown.isoformat() == start.isoformat() else {START_TAG: start.isoformat()}, problem


@functools.lru_cache(maxsize=1)  # since the files of one repeated hour come one after another
def _times_in(
    folder: Path, _state: int, series: object, dating: Dating, raw: RawFormat | None
) -> dict[Path, FileTime]:
    stated = []
    for path in folder.iterdir():
        if series_of(path) == series and path.is_file():
            with contextlib.suppress(MelwireError, OSError), open_input(path, raw) as reader:
                stated.append(dating.read(path, reader.tags, reader.sample_rate, reader.stated_samples))
    return {one.path: found for one, found in zip(stated, dating.date(stated, GIVE_BY_TAG), strict=True)}
