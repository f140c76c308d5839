"""NODE/sources.jsonl: which file each stream was made from, and which sending of a recording is heard.

Lines are only appended, and a stream's last line counts. A file may be sent several times: at other
settings, at a corrected time, or once its recorder has filled it. Of the sendings of one recording, the
last that arrived whole is heard. The others are superseded, and stay on disk until they are removed.
A name, a place and a time never prove that two files are one recording, since two recorders can share all
three: the later must also have the earlier's sound.
"""

import contextlib
import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from ...codec.errors import BitstreamError
from ...storage import disk
from ...storage.atomic import make_folder, sync_folder
from ..wire.control import pack_json
from ..wire.source_files import SourceFile, WholeRead, from_fields

SOURCES_FILE = "sources.jsonl"

_MINUTE_MS = 60_000

Precedence = tuple[bool, int, int, int]  # of recordings that overlap, the lowest is heard


@dataclass(frozen=True)
class Sending:
    stream: str
    file: SourceFile
    read: WholeRead | None = None  # None until the file was read whole, and all of it had arrived
    number: int = 0  # rises with each sending of the node
    shift_ms: int = 0  # by which `archive retime` has moved it
    replaces: list[str] = field(default_factory=list)  # the streams that 0.2 made of the same file
    verified: str = ""  # a hash of its segments' names and bytes, when they were last read through
    is_trimmed: bool = False  # `archive remove` or a cap has taken some of it
    queue_place: int = 0  # not 0 if other audio had its time when it came, and so is heard first

    @property
    def start_ms(self) -> int:
        """Where it lies in the archive."""
        return self.file.start_ms + self.shift_ms

    @property
    def end_ms(self) -> int:
        return self.start_ms + (round(1000 * self.read.duration_s) if self.read else 0)

    @property
    def rank(self) -> tuple[bool, int]:
        return self.read is not None, self.number

    @property
    def precedence(self) -> Precedence:
        return self.read is None, self.queue_place, self.start_ms, self.number


def unlisted_precedence(origin_s: float) -> Precedence:
    """Return that of a stream which is of no listed file."""
    return False, 0, round(1000 * origin_s), 0


class SourceList:
    """One node's sendings, as they were on disk when it was made. Raises OSError if they cannot be read."""

    def __init__(self, node_folder: Path) -> None:
        self.folder, self.path = node_folder, node_folder / SOURCES_FILE
        self._sendings: dict[str, Sending] = {}
        self._index: dict[tuple[object, ...], set[str]] = defaultdict(set)
        self._last_number = 0
        try:
            data = self.path.read_bytes()
        except FileNotFoundError:
            data = b""
        self._size_bytes, self._is_torn = len(data), data[-1:] not in (b"", b"\n")
        for line in data.splitlines():
            with contextlib.suppress(ValueError, BitstreamError):  # a rerun of the card writes it again
                self._take(_unpack(line))

    def __iter__(self) -> Iterator[Sending]:
        return iter(self._sendings.values())

    def has_changed(self) -> bool:
        """Whether the file has been deleted, cut or added to by someone else."""
        return (self.path.stat().st_size if self.path.exists() else 0) != self._size_bytes

    def get(self, stream: str) -> Sending | None:
        return self._sendings.get(stream)

    def of_content(self, sha256: str, start_ms: int | None = None) -> list[Sending]:
        """Return the sendings of these bytes; with `start_ms`, those that were sent at or moved to it."""
        return self._found([("content", sha256) if start_ms is None else ("content at", sha256, start_ms)])

    def during(self, start_ms: int, end_ms: int) -> list[Sending]:
        near = self._found(("minute", minute) for minute in minutes_of(start_ms, end_ms))
        return [one for one in near if one.start_ms < end_ms and one.end_ms > start_ms]

    def of_same_recording(self, sending: Sending) -> list[Sending]:
        """Return the other sendings of the same recording, from the lowest rank up."""
        others = (one for one in self._found(_identities(sending)) if one.stream != sending.stream)
        return [one for one in others if _is_same_sound(*sorted((one, sending), key=lambda each: each.rank))]

    def superseded_by(self, stream: str) -> Sending | None:
        """Return the sending that is heard instead of a stream, if there is one."""
        if sending := self._sendings.get(stream):
            later = [one for one in self.of_same_recording(sending) if one.rank > sending.rank]
        else:
            later = self._found([("replaces", stream)])
        return later[-1] if later else None

    def numbered(self, sending: Sending) -> Sending:
        """Return it as the node's latest."""
        return replace(sending, number=self._last_number + 1)

    def add(self, sending: Sending, *, durable: bool = False) -> None:
        is_new = not self.path.exists()
        make_folder(self.folder)
        disk.append(self.path, line := b"\n" * self._is_torn + pack_sendings([sending]))
        self._size_bytes, self._is_torn = self._size_bytes + len(line), False
        if durable:
            disk.sync_file(self.path)
        if is_new:
            sync_folder(self.folder)
        self._take(sending)

    def _take(self, sending: Sending) -> None:
        if earlier := self._sendings.get(sending.stream):
            for key in _keys(earlier):
                self._index[key].discard(sending.stream)
        self._sendings[sending.stream] = sending
        self._last_number = max(self._last_number, sending.number)
        for key in _keys(sending):
            self._index[key].add(sending.stream)

    def _found(self, keys: Iterable[tuple[object, ...]]) -> list[Sending]:
        streams = {stream for key in keys for stream in self._index.get(key, ())}
        return sorted((self._sendings[stream] for stream in streams), key=lambda one: (one.rank, one.stream))


def pack_sendings(sendings: Iterable[Sending]) -> bytes:
    """Return their lines of the file."""
    return b"".join(pack_json(asdict(sending)) + b"\n" for sending in sendings)


def minutes_of(start_ms: int, end_ms: int) -> range:
    return range(start_ms // _MINUTE_MS, end_ms // _MINUTE_MS + 1)


def _unpack(line: bytes) -> Sending:
    document = json.loads(line)
    sending = from_fields(
        Sending,
        document,
        stream=str,
        file=dict,
        number=int,
        shift_ms=int,
        replaces=list,
        verified=str,
        is_trimmed=bool,
        queue_place=int,
    )
    read = WholeRead.from_json(document["read"]) if document.get("read") else None
    return replace(sending, file=SourceFile.from_json(document["file"]), read=read)


def _times_ms(sending: Sending) -> set[int]:
    return {sending.file.start_ms, sending.start_ms}


def _identities(sending: Sending) -> Iterator[tuple[object, ...]]:
    """Two sendings that share none of these are not of one recording."""
    file = sending.file
    yield "content named", file.sha256, file.name
    yield from (("content at", file.sha256, ms) for ms in _times_ms(sending))
    yield from (("name at", file.name, ms) for ms in _times_ms(sending))
    if file.place:
        yield "content in", file.sha256, file.place
        yield from [("place stating", file.place, file.stated)] if file.stated else []
        yield from (("place at", file.place, ms) for ms in _times_ms(sending))


def _keys(sending: Sending) -> Iterator[tuple[object, ...]]:
    yield from _identities(sending)
    yield "content", sending.file.sha256
    yield from (("minute", minute) for minute in minutes_of(sending.start_ms, sending.end_ms))
    yield from (("replaces", str(stream)) for stream in sending.replaces)


def _is_same_sound(earlier: Sending, later: Sending) -> bool:
    if earlier.file.sha256 == later.file.sha256:
        return True
    if earlier.read and later.read:
        return later.read.sound.includes(earlier.read.sound)
    shorter, longer = sorted((earlier.file.opening, later.file.opening), key=len)
    return longer.startswith(shorter)
