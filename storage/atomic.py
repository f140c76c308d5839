"""Output that appears whole or not at all, and never in place of a file that nobody asked to replace."""

import contextlib
import errno
import itertools
import os
import stat
import sys
from collections.abc import Iterator
from functools import cache
from io import FileIO
from pathlib import Path
from typing import BinaryIO

from ..codec.errors import InputError
from .paths import PathOrDash, is_dash

_MOVE_BYTES = 1 << 22


class ExistsError(InputError):
    """An output's name is taken."""


def _as_path(path: PathOrDash) -> Path:
    return path if isinstance(path, Path) else Path(path)  # parsing again shows in a folder of short clips


def refuse_same_file(source: PathOrDash, target: PathOrDash) -> None:
    """Raise if writing `target` would destroy `source`, by whatever link or redirection."""
    try:
        writing = os.fstat(1) if is_dash(target) else _as_path(target).stat()
        reading = os.fstat(0) if is_dash(source) else _as_path(source).stat()
    except OSError:
        return
    if stat.S_ISREG(reading.st_mode) and os.path.samestat(reading, writing):
        raise InputError(
            f"{os.fspath(target)} is the input itself, which is never replaced; choose another name"
        )


@contextlib.contextmanager
def create_file(
    path: PathOrDash,
    *,
    force: bool = False,
    mtime_ns: int | None = None,
    durable: bool = False,
    rescue: bool = False,
) -> Iterator[BinaryIO]:
    """Yield a file that takes the name `path` only if the block ends without an exception.

    Without `force`, a file that has the name by then is kept, and ExistsError is raised; with `rescue`,
    for what cannot be made again, the output first gets a free name beside it. The content always reaches
    the disk before the name; with `durable`, the name does too before this returns. Stdout ("-"), a named
    pipe or a device is written directly.
    """
    if is_dash(path):
        if os.isatty(1):
            raise InputError("'-' means stdout, which is a terminal; redirect it, or name a file")
        sys.stdout.flush()
        with os.fdopen(1, "wb", closefd=False) as file:
            yield file
        return
    path = real_path = _as_path(path)
    if os.path.lexists(path):
        if path.is_dir():
            raise InputError(f"{path} is a folder; name a file")
        if path.exists() and not path.is_file():
            with path.open("wb") as file:
                yield file
            return
        if not force:
            raise _exists(path)
        real_path = Path(os.path.realpath(path))
    try:
        with _draft(real_path, force, mtime_ns, rescue) as file:
            yield file
        if durable:
            sync_folder(real_path.parent)
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise OSError(error.errno, f"{error.strerror}; nothing was written", str(path)) from None
        raise


def replace_file(path: Path, data: bytes) -> None:
    """Store state, making its folder if need be. After a power cut `path` holds the old or the new."""
    make_folder(path.parent)
    with create_file(path, force=True, durable=True) as file:
        file.write(data)


def create_growing_file(path: PathOrDash, *, force: bool = False) -> FileIO:
    """Open a file that has its name at once, unbuffered, so that a killed process leaves what it wrote."""
    path = _as_path(path)
    try:
        return FileIO(path, "w" if force or path.is_fifo() or path.is_char_device() else "x")
    except FileExistsError:
        raise _exists(path) from None


def make_folder(folder: Path) -> None:
    """Create `folder` and its parents, durably."""
    if not folder.is_dir():
        make_folder(folder.parent)
        folder.mkdir(exist_ok=True)
        sync_folder(folder.parent)


def sync_descriptor(descriptor: int) -> None:
    """Wait until what was written is on the medium. On macOS, `fsync` leaves it in the drive's cache."""
    if sys.platform == "darwin":
        import fcntl

        try:
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
            return
        except OSError as error:  # network file systems have only `fsync`
            if error.errno not in (errno.ENOTSUP, errno.ENOTTY, errno.EINVAL):
                raise
    os.fsync(descriptor)


def sync_folder(folder: Path) -> None:
    """Make the names in `folder` durable."""
    if sys.platform != "win32":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            sync_descriptor(descriptor)
        finally:
            os.close(descriptor)


def is_rewritable(file: BinaryIO) -> bool:
    """Tell a draft from `create_file`, whose header can be corrected at the end, from a stream."""
    return file.readable()


def start_storing(file: BinaryIO) -> None:
    """Have the disk begin on a finished draft, so that many drafts share the wait for it."""
    file.flush()
    if hasattr(os, "posix_fadvise") and is_rewritable(file):
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def replace_start(draft: BinaryIO, old_bytes: int, start: bytes) -> None:
    """Put `start` in place of a draft's first `old_bytes`, moving the rest to fit, and go to its end."""
    end, shift = draft.seek(0, os.SEEK_END), len(start) - old_bytes
    places = range(old_bytes, end if shift else 0, _MOVE_BYTES)
    for at in reversed(places) if shift > 0 else places:
        draft.seek(at)
        piece = draft.read(min(_MOVE_BYTES, end - at))
        draft.seek(at + shift)
        draft.write(piece)
    draft.seek(0)
    draft.write(start)
    if shift < 0:
        draft.truncate(end + shift)
    draft.seek(end + shift)


def _exists(path: Path) -> ExistsError:
    return ExistsError(f"{path} exists; add `force=True` to replace it")


@cache
def _can_name_descriptors() -> bool:
    return os.access("/proc/self/fd", os.X_OK)


def _open_nameless(folder: Path) -> int | None:
    """On Linux a draft needs no name, so that even a killed process leaves nothing behind."""
    if hasattr(os, "O_TMPFILE") and _can_name_descriptors():
        with contextlib.suppress(OSError):  # not every file system can
            return os.open(folder, os.O_TMPFILE | os.O_RDWR, 0o666)
    return None


def _give_name(nameless: int, path: Path) -> None:
    try:
        # Any src_dir_fd selects linkat(), which follows the link in /proc; link() does not.
        os.link(f"/proc/self/fd/{nameless}", path, src_dir_fd=nameless)
    except FileExistsError:  # it appeared while we worked
        raise _exists(path) from None
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None


def _rename_without_replacing(draft: Path, path: Path) -> None:
    try:
        os.link(draft, path)
    except OSError:  # the name is taken, or the file system has no links, as on a memory card
        if os.path.lexists(path):
            raise _exists(path) from None
        draft.rename(path)
    else:
        draft.unlink()


def _rename_or_rescue(draft: Path, path: Path) -> None:
    for number in itertools.count(1):
        name = path if number == 1 else path.with_stem(f"{path.stem}-{number}")
        with contextlib.suppress(ExistsError):
            _rename_without_replacing(draft, name)
            break
    if name != path:
        raise ExistsError(f"{path} appeared meanwhile and was left alone; the output is in {name}")


@contextlib.contextmanager
def _draft(path: Path, force: bool, mtime_ns: int | None, rescue: bool) -> Iterator[BinaryIO]:
    folder = path.parent
    nameless = _open_nameless(folder)
    # A link never replaces a file, so only then, or where there are no nameless files, is a name needed.
    draft = folder / f".melwire-{os.urandom(8).hex()}.part" if force or rescue or nameless is None else path
    try:
        file = draft.open("x+b") if nameless is None else os.fdopen(nameless, "r+b")
    except FileNotFoundError:
        raise InputError(f"there is no folder {folder} to write {path.name} in; create it first") from None
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    try:
        with file:
            yield file
            file.flush()
            if mtime_ns is not None and nameless is not None:
                os.utime(nameless, ns=(mtime_ns, mtime_ns))
            sync_descriptor(file.fileno())  # or a power cut could leave the name without the content
            if nameless is not None:
                _give_name(nameless, draft)
        if mtime_ns is not None and nameless is None:
            os.utime(draft, ns=(mtime_ns, mtime_ns))
        if force:
            draft.replace(path)
        elif draft is not path:
            (_rename_or_rescue if rescue else _rename_without_replacing)(draft, path)
    except BaseException:
        if draft is not path:
            draft.unlink(missing_ok=True)
        raise
