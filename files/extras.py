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
from .batch.provenance import extras_path


def copy_file(source: Path, target: Path, force: bool, mtime_ns: int | None) -> None:
    """A copy that is there already is left as it is. A link is no copy, and nothing is written through it."""
    filecmp.clear_cache()  # which goes by size and time
    if target.is_symlink():
        if force:
            target.unlink()
    elif target.is_file() and filecmp.cmp(source, target, shallow=False):
        return
    with source.open("rb") as original, create_file(target, force=force, mtime_ns=mtime_ns) as copy:
        shutil.copyfileobj(original, copy)
    with contextlib.suppress(OSError):  # some file systems have no permissions
        shutil.copymode(source, target)


def save_further_tracks(
    reader: AudioReader, target: PathOrDash, force: bool, mtime_ns: int | None
) -> Path | None:
    """Return where they now are. It saves nothing for a pipe, or for files that were joined."""
    tracks = reader.metadata.further_tracks
    if not tracks or tracks.path != reader.source.path or is_dash(target):
        return None
    if (target := Path(target)).exists() and not target.is_file():
        return None
    beside = extras_path(target)
    with tempfile.TemporaryDirectory(prefix=".melwire-", dir=target.parent) as folder:
        if not tracks.copy_to(draft := Path(folder, beside.name).absolute()):
            return None
        copy_file(draft, beside, force, mtime_ns)
    return beside


def note_saved_tracks(reader: AudioReader, saved: Path) -> None:
    """Once `reader` has ended, take back its word that they are lost."""
    names = reader.metadata.further_tracks.names if reader.metadata.further_tracks else []
    reader.metadata.left_out = [what for what in reader.left_out if what not in names]
    reader.warnings = [text for text in reader.warnings if not text.startswith(ONLY_THE_FIRST)]
    reader.warnings.append(f"its {' and '.join(names)} are in {saved}")
    reader.is_partial = False
