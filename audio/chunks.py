"""A WAV file's other chunks, carried byte for byte among the tags.

The chunk `guan` becomes the tag `riff:guan`. Its value is `before:` or `after:`, for its side of the audio,
and then its id and body, deflated and in base64. So whatever keeps tags keeps the chunks.
"""

import base64
import zlib
from collections.abc import Mapping
from typing import NamedTuple

from .tags import MAX_BLOCK_BYTES

PREFIX = "riff:"
STRUCTURAL_IDS = (b"fmt ", b"data", b"ds64")


class Chunk(NamedTuple):
    id: bytes
    body: bytes
    after_audio: bool = False

    @property
    def name(self) -> str:
        """A list goes by its type."""
        name = self.body[:4] if self.id == b"LIST" and self.body[:4].isalnum() else self.id
        return name.decode("latin-1").strip()

    def as_value(self) -> str:
        packed = base64.b64encode(zlib.compress(self.id + self.body, 9)).decode()
        return f"{'after' if self.after_audio else 'before'}:{packed}"

    def add_to(self, tags: dict[str, str]) -> None:
        name = first_name = PREFIX + self.name.lower()
        number = len(tags)
        while name in tags:
            name, number = f"{first_name}:{number}", number + 1
        tags[name] = self.as_value()


def from_tag(name: str, value: str) -> Chunk | None:
    """Return None for a tag that is only text."""
    side, _, packed = value.partition(":")
    if not name.startswith(PREFIX) or side not in ("before", "after"):
        return None
    inflater = zlib.decompressobj()
    try:
        data = inflater.decompress(base64.b64decode(packed), MAX_BLOCK_BYTES + 5)
    except (ValueError, zlib.error):
        return None
    is_chunk = inflater.eof and len(data) >= 4 and data[:4] not in STRUCTURAL_IDS
    return Chunk(data[:4], data[4:], side == "after") if is_chunk else None


def split(tags: Mapping[str, str]) -> tuple[dict[str, str], list[Chunk]]:
    """Return the tags that are text, and the chunks."""
    found = {name: from_tag(name, value) for name, value in tags.items()}
    text = {name: value for name, value in tags.items() if not found[name]}
    return text, [chunk for chunk in found.values() if chunk]


def body_of(tags: Mapping[str, str], chunk_id: str) -> bytes:
    """Return the body of the first chunk with this id, or nothing."""
    name = PREFIX + chunk_id.lower()
    chunk = from_tag(name, tags.get(name, ""))
    return chunk.body if chunk else b""
