"""How the file commands print sizes, times, progress and other people's text."""

import contextlib
import os
import sys
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, BinaryIO, Self

from ..codec.errors import BitstreamError

if TYPE_CHECKING:
    from ..files.spectrogram import Spectrogram

EXIT_FAILED, EXIT_DAMAGED = 1, 3


def printable(text: str) -> str:
    """Escape what could steer a terminal or forge a line: tags and names come from strangers."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def say(text: str) -> None:
    print(printable(text), file=sys.stderr)


def print_json(value: object) -> None:
    import json

    print(json.dumps(value, indent=2))


def print_line(text: str) -> None:
    encoding = sys.stdout.encoding
    print(printable(text).encode(encoding, "backslashreplace").decode(encoding))


def print_fields(fields: list[tuple[str, str]]) -> None:
    width = min(24, max(len(name) for name, _ in fields))
    for name, value in fields:
        print_line(f"{name:<{width}}  {value}")


@contextlib.contextmanager
def naming(path: str) -> Iterator[None]:
    """Say which input a stream's error is about."""
    try:
        yield
    except BitstreamError as error:
        raise BitstreamError(printable(f"{'stdin' if path == '-' else path}: {error}")) from None


def size(count_bytes: int) -> str:
    for unit, scale in (("TB", 10**12), ("GB", 10**9), ("MB", 10**6), ("kB", 10**3)):
        if count_bytes >= scale:
            return f"{count_bytes / scale:.1f} {unit}"
    return f"{count_bytes} B"


def clock(seconds: float) -> str:
    if seconds < 60:
        return f"{seconds:.2f} s"
    minutes, whole_seconds = divmod(round(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{whole_seconds:02}"


def draw_spectrograms(file: BinaryIO, spectrograms: Sequence[tuple[str, "Spectrogram"]]) -> None:
    from .charts import Panel, write_panels  # Pillow is slow to load

    write_panels(file, [Panel(title, content) for title, content in spectrograms])


class Progress:
    """A bar on stderr, if that is a terminal."""

    def __init__(self, total: int, hidden: bool = False, unit: str = "file") -> None:
        self._bar = None
        if total and not hidden and sys.stderr.isatty():
            from tqdm import tqdm

            tqdm.monitor_interval = 0  # its thread would keep workers from being forked
            columns, rows = os.get_terminal_size(sys.stderr.fileno())  # 0 on a serial line
            self._bar = tqdm(total=total, unit=unit, leave=False, ncols=(columns or 80) - 1, nrows=rows or 24)

    def advance(self) -> None:
        if self._bar is not None:
            self._bar.update()

    def say(self, text: str) -> None:
        with contextlib.nullcontext() if self._bar is None else self._bar.external_write_mode(sys.stderr):
            say(text)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        if self._bar is not None:
            self._bar.close()
