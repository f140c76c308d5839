"""Whether an output that is already there is what its job would make."""

from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from ...codec.errors import BitstreamError
from ..end_record import read_end_record
from .provenance import (
    EXTRAS_SUFFIX,
    Provenance,
    extras_path,
    hash_ends,
    hash_settings,
    hash_whole,
    hash_with_extras,
    read_provenance,
    record_provenance,
)

if TYPE_CHECKING:
    from .jobs import Conversion

_COARSE_CLOCK_NS = 2 * 10**9  # FAT's


class Staleness(NamedTuple):
    reason: str  # it follows the output's name in a sentence
    provenance: Provenance

    def is_replaceable(self, target: Path) -> bool:
        """Audio that has no record may be somebody's original."""
        return not self.provenance.is_edited and (self.provenance.is_known or target.suffix == ".mlw")


def is_plainly_current(conversion: "Conversion", source: Path, target: Path) -> bool:
    """Judge without reading a whole file. False only says that a closer look is needed."""
    stated, before, after = read_provenance(target), source.stat(), target.stat()
    slack_ns = 0 if after.st_mtime_ns % 10**7 else _COARSE_CLOCK_NS
    return (
        abs(after.st_mtime_ns - before.st_mtime_ns) <= slack_ns  # outputs carry their input's time
        and before.st_ctime_ns <= after.st_ctime_ns  # which, unlike that time, no program can set back
        and not stated.is_edited  # an edit moves the output's
        and _has_the_settings(conversion, stated, target)
        and stated.source_ends == hash_ends(source)
        and (target.suffix != ".mlw" or _has_its_end(target))  # other formats' records hold their size
    )


def _has_the_settings(conversion: "Conversion", stated: Provenance, target: Path) -> bool:
    if stated.settings == hash_settings(conversion.settings_text):
        return True
    extras = extras_path(target)
    return extras.is_file() and stated.settings == hash_with_extras(conversion.settings_text, extras)


def _has_its_end(path: Path) -> bool:
    with path.open("rb", buffering=0) as file:
        return read_end_record(file) is not None


def _is_damaged(path: Path) -> bool:
    from ..inspecting import inspect

    try:
        return bool(inspect(path.absolute()).damage)
    except BitstreamError:
        return False  # it may be no .mlw file at all, which remaking it will show


def staleness(conversion: "Conversion", source: Path, target: Path) -> Staleness | None:
    if is_plainly_current(conversion, source, target):
        return None
    stated = read_provenance(target)
    if not target.stat().st_size:
        return Staleness("is empty", stated)
    if target.suffix == ".mlw" and _is_damaged(target):
        return Staleness("is damaged or cut short", stated)
    if not stated.is_known:
        from .remaking import difference_from_remake  # it loads every reader of audio

        current = Provenance.of(source, conversion.settings_text)
        if difference := difference_from_remake(conversion, source, target, stated.is_edited):
            return Staleness(f"is not what its input and these settings give: {difference}", stated)
        record_provenance(target, current)
    elif stated.source_ends != hash_ends(source) or stated.source_whole != hash_whole(source):
        is_older = target.stat().st_mtime_ns < source.stat().st_mtime_ns
        return Staleness("is older than its input" if is_older else "was made from another input", stated)
    elif not _has_the_settings(conversion, stated, target):
        extras = f", or had a {EXTRAS_SUFFIX} file that is now missing or changed" * conversion.chooses_model
        return Staleness(f"was made with other settings{extras}", stated)
    return None
