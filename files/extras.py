"""What a .mlw file cannot hold goes beside it, so that deleting the originals loses none of it."""

import contextlib
import filecmp
import shutil
import tempfile
from pathlib import Path

from ..audio.further_tracks import ONLY_THE_FIRST
from ..audio.readers import AudioReader
from ..storage.atomic import create_file
from ..storage.paths import PathOrDash, is_dash

EXTRAS_SUFFIX = ".extras.mka"


def extras_path(coded: Path) -> Path:
    return coded.with_name(coded.name.removesuffix(".mlw") + EXTRAS_SUFFIX)


def copy_file(source: Path, target: Path, force: bool, mtime_ns: int | None) -> None:
    """A copy that is there already is left as it is."""
    if target.is_file() and filecmp.cmp(source, target):
        return
    with source.open("rb") as original, create_file(target, force=force, mtime_ns=mtime_ns) as copy:
        shutil.copyfileobj(original, copy)
    with contextlib.suppress(OSError):  # some file systems have no permissions
        shutil.copymode(source, target)


def save_further_tracks(reader: AudioReader, target: PathOrDash, force: bool, mtime_ns: int | None) -> int:
    """Once `reader` has ended, save what it passed over, and take back its word that this is lost.

    Return the bytes written. It saves nothing for a pipe, or for files that were joined.
    """
    tracks = reader.metadata.further_tracks
    if not tracks or tracks.path != reader.source.path or is_dash(target):
        return 0
    if (target := Path(target)).exists() and not target.is_file():
        return 0
    beside = extras_path(target)
    with tempfile.TemporaryDirectory(prefix=".melwire-", dir=target.parent) as folder:
        if not tracks.copy_to(draft := Path(folder, beside.name).absolute()):
            return 0
        copy_file(draft, beside, force, mtime_ns)
    reader.metadata.left_out = [what for what in reader.left_out if what not in tracks.names]
    reader.warnings = [text for text in reader.warnings if not text.startswith(ONLY_THE_FIRST)]
    reader.warnings.append(f"its {' and '.join(tracks.names)} are in {beside}")
    reader.is_partial = False
    return beside.stat().st_size
