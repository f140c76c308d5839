"""What the spool and the archive need to survive a crash or a power cut."""

import contextlib
import os
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from ..codec.errors import InputError
from .atomic import make_folder, sync_descriptor

_APPENDING = os.O_WRONLY | os.O_APPEND | os.O_CREAT | getattr(os, "O_BINARY", 0)


def lock_folder(folder: Path, advice: str) -> BinaryIO:
    """Create `folder` and claim it until the returned file is closed, or the process dies."""
    make_folder(folder)
    file = (folder / ".lock").open("ab")
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError:
        file.close()
        raise InputError(f"{folder} is in use by another melwire; {advice}") from None
    return file


@contextlib.contextmanager
def holding_lock(file: BinaryIO) -> Iterator[None]:
    """Wait until no other opening of `file` holds its lock, and hold it for the block."""
    if sys.platform == "win32":
        import msvcrt

        while True:
            with contextlib.suppress(PermissionError):
                msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
                break
            time.sleep(0.005)
        try:
            yield
        finally:
            msvcrt.locking(file.fileno(), msvcrt.LK_UNLCK, 1)
    else:
        import fcntl

        fcntl.flock(file, fcntl.LOCK_EX)
        try:
            yield
        finally:
            fcntl.flock(file, fcntl.LOCK_UN)


def append(path: Path, data: bytes) -> None:
    """Add all of `data` or, if the disk fills, none. No descriptor is kept: a recorder has too many files."""
    descriptor, written = os.open(path, _APPENDING, 0o666), 0
    try:
        while written < len(data):
            written += os.write(descriptor, data[written:])
    except OSError:
        os.ftruncate(descriptor, os.fstat(descriptor).st_size - written)
        raise
    finally:
        os.close(descriptor)


def sync_file(path: Path) -> None:
    with path.open("r+b", buffering=0) as file:
        sync_descriptor(file.fileno())
