"""A file, a pipe or stdin as bytes, with a look ahead that works on all three."""

import contextlib
import os
import stat
import threading
from collections.abc import Iterable, Iterator
from io import FileIO
from pathlib import Path
from typing import Self

from ..codec.errors import InputError
from ..storage.paths import PathOrDash, is_dash

BLOCK_BYTES = 1 << 16
_READ_AHEAD_BYTES = 1 << 13


class ByteSource:
    """Unbuffered, so that live input is never held back and a blocked thread holds no lock at exit."""

    def __init__(self, file: FileIO, name: str, path: str | None = None) -> None:
        self.name, self.path = name, path
        self._file = file
        self._ahead = b""
        self._taken: list[bytes] | None = None  # since `mark`
        self._resources = contextlib.ExitStack()
        status = os.fstat(file.fileno())
        regular = stat.S_ISREG(status.st_mode) and file.tell() == 0
        self.size = status.st_size if regular else None  # None where there is no seeking
        self.position = self.marked = 0

    @classmethod
    def open(cls, path: PathOrDash) -> Self:
        if not is_dash(path):
            return cls(FileIO(os.fspath(path)), os.fspath(path), os.fspath(path))
        if os.isatty(0):
            raise InputError("'-' means stdin, which is a terminal; pipe the input in, or name a file")
        return cls(FileIO(0, closefd=False), "stdin")

    @classmethod
    def stored(cls, pieces: Iterable[bytes], name: str) -> Self:
        """Return a temporary file of `pieces`, for a decoder that must seek."""
        import tempfile

        with contextlib.ExitStack() as resources:
            path = Path(resources.enter_context(tempfile.TemporaryDirectory(prefix="melwire-")), "input")
            with path.open("wb") as file:
                file.writelines(pieces)
            source = cls(FileIO(path), name, str(path))
            source._resources = resources.pop_all()
        return source

    def read_some(self, limit: int = BLOCK_BYTES) -> bytes:
        """Return what has arrived, waiting only for the first byte. Empty means the end."""
        if self._ahead:
            data, self._ahead = self._ahead[:limit], self._ahead[limit:]
        else:
            data = os.read(self._file.fileno(), limit)
        self.position += len(data)
        if self._taken is not None:
            self._taken.append(data)
        return data

    def read(self, count: int) -> bytes:
        """Return `count` bytes, or fewer at the end."""
        pieces = []
        while count > 0 and (piece := self.read_some(min(count, 64 * BLOCK_BYTES))):
            pieces.append(piece)
            count -= len(piece)
        return b"".join(pieces)

    def pieces(self, end: int | None = None) -> Iterator[bytes]:
        """Yield the bytes up to the position `end`, or all that are left."""
        while piece := self.read_some(BLOCK_BYTES if end is None else min(BLOCK_BYTES, end - self.position)):
            yield piece

    def peek(self, count: int) -> bytes:
        while (missing := count - len(self._ahead)) > 0:
            if not (data := os.read(self._file.fileno(), max(missing, _READ_AHEAD_BYTES))):
                break
            self._ahead += data
        return self._ahead[:count]

    def unread(self, data: bytes) -> None:
        self._ahead, self.position = data + self._ahead, self.position - len(data)

    def seek(self, position: int) -> None:
        """On a pipe this can only go forward."""
        if self.size is None:
            while self.position < position and self.read_some(min(position - self.position, BLOCK_BYTES)):
                pass
        else:
            self._ahead, self.position = b"", self._file.seek(min(position, self.size))

    def mark(self) -> None:
        """Allow one `rewind` to here. A pipe keeps what is read until then, or until `unmark`."""
        self.marked, self._taken = self.position, [] if self.size is None else None

    def unmark(self) -> None:
        self._taken = None

    def rewind(self) -> None:
        if self._taken is None:
            self.seek(self.marked)
        else:
            self.unread(b"".join(self._taken))
        self.unmark()

    def descriptor(self) -> int:
        """Return a new descriptor at the start of a file. It moves this one too, so `seek` later."""
        self.seek(0)
        return os.dup(self._file.fileno())

    def descriptor_position(self) -> int:
        return self._file.tell()

    def close(self) -> None:
        self._file.close()
        self._resources.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()


class Feed:
    """A pipe that a thread fills with `pieces`, for a library or a child to consume."""

    def __init__(self, pieces: Iterable[bytes]) -> None:
        reading_end, writing_end = os.pipe()
        self._pipe = ByteSource(FileIO(reading_end), "pipe")
        self._reading_end = reading_end
        self._error: Exception | None = None
        threading.Thread(target=self._fill, args=(pieces, FileIO(writing_end, "w")), daemon=True).start()

    def _fill(self, pieces: Iterable[bytes], pipe: FileIO) -> None:
        with pipe:
            try:
                for piece in pieces:
                    while piece:
                        piece = piece[pipe.write(piece) :]
            except Exception as error:  # `left_over` raises it, unless the pipe was closed on purpose
                self._error = error

    def descriptor(self) -> int:
        return os.dup(self._reading_end)

    def left_over(self, limit: int) -> int:
        """Count the bytes, up to `limit`, that the consumer left unread."""
        count = len(self._pipe.read(limit))
        self.raise_error()
        return count

    def raise_error(self) -> None:
        if self._error:
            raise self._error

    def close(self) -> None:
        self._pipe.close()
