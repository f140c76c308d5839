"""The sink that writes events to a file as they come."""

import contextlib
import os
import sys
from collections.abc import AsyncIterable
from pathlib import Path
from typing import BinaryIO, cast

from ...codec.errors import InputError
from ...detect.event_formats import EventFormatter, event_format
from ...detect.events import Event
from ...storage.atomic import create_growing_file
from ...storage.paths import is_dash
from ..tasks import Worker


class EventSink:
    """The name gives the format, unless `format` does; "-" is stdout. No file is replaced without `force`."""

    def __init__(
        self, path: str | os.PathLike[str], *, format: str | None = None, force: bool = False
    ) -> None:
        self._formatter = EventFormatter(event_format(path, format))
        self._path, self._force = None if is_dash(path) else Path(path), force
        if self._path and (self._path.is_dir() or not self._path.parent.is_dir()):
            raise InputError(f"cannot write {path}; name a file in a folder that exists")
        if self._path and self._path.is_file() and not force:
            raise InputError(f"{path} exists; add `force=True` to replace it")

    @property
    def count(self) -> int:
        return self._formatter.count

    async def __call__(self, events: AsyncIterable[Event]) -> None:
        opened = contextlib.ExitStack()
        with contextlib.closing(Worker("events")) as worker:
            try:
                file = await worker.call(self._open, opened)
                await worker.call(_write, file, self._formatter.header())
                async for event in events:
                    if not isinstance(event, Event):
                        raise InputError(
                            f"a {type(event).__name__} is not an Event; put Detect before this sink"
                        )
                    await worker.call(_write, file, self._formatter.rows([event]))
            finally:
                worker.call(opened.close)  # not awaited: the thread may be stuck on a pipe

    def _open(self, opened: contextlib.ExitStack) -> BinaryIO:
        if self._path is None:
            sys.stdout.flush()
            return sys.stdout.buffer
        return cast(BinaryIO, opened.enter_context(create_growing_file(self._path, force=self._force)))


def _write(file: BinaryIO, text: str) -> None:
    data = text.encode(errors="backslashreplace")
    while data:
        data = data[file.write(data) :]
    file.flush()
