"""Where exported files go. Names come from nodes, so none is trusted as a path."""

import re
import unicodedata
from pathlib import Path, PurePosixPath

from ....detect.events import Event
from ..spans import iso_time
from .inventory import StreamSummary

_FORBIDDEN = re.compile(r'[\x00-\x1f\x7f<>:"\\|?*\ud800-\udfff]')  # on some file system
_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)
_EXTENSION = re.compile(r"\.(?!\d+\Z)\w{1,5}\Z")
_MAX_NAME_BYTES = 220  # which leaves room for a stream's id and an extension


class ExportNames:
    """Gives each file a name of its own in `folder`, even where letter case does not count."""

    def __init__(self, folder: Path, file_format: str) -> None:
        self._folder, self._format = folder, file_format
        self._taken: set[str] = set()

    def of_node(self, node: str) -> Path:
        return self._free(_safe_parts(node), f".{self._format}", "2")

    def of_recording(self, one: StreamSummary, start_s: float, *, in_node_folder: bool) -> Path:
        """A live stream, which has no file, is named by its time."""
        name = one.source_file or re.sub(r"[-:]|\.\d+", "", iso_time(1000 * start_s))
        if one.source_file == one.stream:  # a tree's own path, which starts with its node
            name = name.removeprefix(f"{one.node}/")
        own = found[0] if (found := _EXTENSION.search(name)) else ""
        extension = own if own.lower() == f".{self._format}" else f".{self._format}"
        parts = _safe_parts(one.node) * in_node_folder + _safe_parts(name.removesuffix(own))
        return self._free(parts, extension, "2" if one.source_file == one.stream else one.stream)

    def of_event(self, event: Event) -> Path:
        """A label is a part of one name, whatever it holds."""
        name = f"{re.sub('[-:]', '', event.time)}_{event.label.replace('/', '_')}"
        return self._free([*_safe_parts(event.node), *_safe_parts(name)], f".{self._format}", "2")

    def _free(self, parts: list[str], extension: str, mark: str) -> Path:
        stem = "/".join(parts)
        while (key := unicodedata.normalize("NFC", stem + extension).casefold()) in self._taken:
            stem += f"_{mark}"
        self._taken.add(key)
        return self._folder / (stem + extension)


def _safe_parts(name: str) -> list[str]:
    parts = (_FORBIDDEN.sub("_", part) for part in PurePosixPath(name).parts if part.strip("/. "))
    short = (part.encode()[:_MAX_NAME_BYTES].decode(errors="ignore") for part in parts)
    return [f"_{part}" if _DEVICE.match(part) else part for part in short] or ["_"]
