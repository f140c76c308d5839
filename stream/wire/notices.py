"""The messages on the `backlog` topic that are not batches: a stream's source, and parts of a large message.

Both start with a zero byte, which no batch does, so a recorder that knows only batches passes over them.
"""

import struct
import zlib
from dataclasses import asdict, dataclass

from ...codec.errors import BitstreamError
from .bundles import MAX_MESSAGE_BYTES
from .control import is_stream_id, pack_json, unpack_object
from .source_files import SourceFile, WholeRead

_NOTICE, _FRAGMENT = b"\0{", b"\0F"
_FRAGMENT_HEAD = struct.Struct("<2sIII")  # mark; the whole's CRC-32 and length; this part's offset
_MAX_UNFINISHED = 64  # messages that are being put together


@dataclass(frozen=True)
class Notice:
    stream: str
    tags: dict[str, str]  # of the file that the stream was made from
    file: SourceFile | None = None  # None from a 0.2 node or spool
    read: WholeRead | None = None  # once the file has been read to its end


def is_notice(payload: bytes) -> bool:
    return payload.startswith(_NOTICE)


def pack_notice(notice: Notice) -> bytes:
    return b"\0" + pack_json({key: value for key, value in asdict(notice).items() if value is not None})


def unpack_notice(payload: bytes) -> Notice:
    document = unpack_object(payload[1:], MAX_MESSAGE_BYTES - 1)
    stream, tags = document.get("stream", ""), document.get("tags")
    if not (is_stream_id(stream) and isinstance(tags, dict) and all(map(_is_text, [*tags, *tags.values()]))):
        raise BitstreamError("a notice has a missing or impossible field")
    file = SourceFile.from_json(document["file"]) if "file" in document else None
    return Notice(stream, tags, file, WholeRead.from_json(document["read"]) if "read" in document else None)


def _is_text(value: object) -> bool:
    """JSON can hold half of a surrogate pair, which UTF-8 cannot."""
    return isinstance(value, str) and value.encode(errors="replace").decode() == value


def is_fragment(payload: bytes) -> bool:
    return payload.startswith(_FRAGMENT)


def fragments(payload: bytes, max_bytes: int | None) -> list[bytes]:
    """Return the messages that carry `payload` through a broker's size limit: itself, if it fits."""
    if max_bytes is None or len(payload) <= max_bytes:
        return [payload]
    step, checksum = max(1, max_bytes - _FRAGMENT_HEAD.size), zlib.crc32(payload)
    return [
        _FRAGMENT_HEAD.pack(_FRAGMENT, checksum, len(payload), offset) + payload[offset : offset + step]
        for offset in range(0, len(payload), step)
    ]


class Defragmenter:
    """Puts each node's fragments together. What has lost one is dropped, and its node sends it again."""

    def __init__(self) -> None:
        self._unfinished: dict[str, bytearray] = {}

    def push(self, node: str, payload: bytes) -> bytes | None:
        """Return the message that `payload` is or completes."""
        if not is_fragment(payload) or len(payload) <= _FRAGMENT_HEAD.size:
            return payload
        _, checksum, length, offset = _FRAGMENT_HEAD.unpack_from(payload)
        whole = self._unfinished.pop(node, bytearray())[:offset]
        if length > MAX_MESSAGE_BYTES or len(whole) < offset:
            return None
        whole += payload[_FRAGMENT_HEAD.size :]
        if len(whole) >= length:
            return bytes(whole) if zlib.crc32(whole) == checksum else None
        if len(self._unfinished) >= _MAX_UNFINISHED:
            del self._unfinished[next(iter(self._unfinished))]
        self._unfinished[node] = whole
        return None
