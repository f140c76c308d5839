"""Metadata that only its own format understands, such as an ID3 rating, carried among the tags in base64.

The frame POPM becomes the tag `id3:popm`. WAV's chunks, which have a place in the file, are in `chunks.py`.
"""

import base64
import re
from typing import NamedTuple

from .tags import Metadata

_NAME = re.compile(r"(id3|ape|aiff|caf|flac|mp4):([ -~]+)")
_NOUNS = {"id3": "frame", "ape": "item", "aiff": "chunk", "caf": "chunk", "flac": "block", "mp4": "item"}


class ForeignBlock(NamedTuple):
    container: str
    id: str  # in lower case
    data: bytes

    def __str__(self) -> str:
        return f"{self.container.upper()} {_NOUNS[self.container]} {self.id.upper()}"

    def add_to(self, metadata: Metadata) -> None:
        metadata.add(f"{self.container}:{self.id}", base64.b64encode(self.data).decode())


def foreign_block(name: str, value: str) -> ForeignBlock | None:
    """Return the block in one value of a tag, or None if that is only text."""
    if not (found := _NAME.fullmatch(name)):
        return None
    try:
        return ForeignBlock(found[1], found[2], base64.b64decode(value, validate=True))
    except ValueError:
        return None
