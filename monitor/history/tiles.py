"""Ten-minute tiles of a node's past: the unit in which slow work is done, and is known to be out of date."""

import hashlib
import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from ...stream.archive.spans import Span
from .survey import Survey

TILE_S = 600
FINGERPRINT_BYTES = 8


class Subject(NamedTuple):
    """Whose audio is shown. With no stream it is what `export` gives."""

    node: str
    stream: str | None = None


@dataclass
class Tile:
    number: int
    recorded: list[Span] = field(default_factory=list)
    files: list[object] = field(default_factory=list)

    @property
    def span(self) -> Span:
        return Span(self.number * TILE_S, (self.number + 1) * TILE_S)

    @cached_property
    def fingerprint(self) -> bytes:
        """Of its audio. Late audio changes it, and so does a file that replaces one of the same time."""
        return fingerprint_of([round(10 * edge_s) for span in self.recorded for edge_s in span], self.files)


def fingerprint_of(*facts: object) -> bytes:
    return hashlib.sha256(repr(facts).encode()).digest()[:FINGERPRINT_BYTES]


def whole_tiles(span: Span) -> Span:
    numbers = _numbers(*span)
    return Span(numbers.start * TILE_S, numbers.stop * TILE_S)


def tiles_of(survey: Survey) -> list[Tile]:
    """Return those that have audio. The survey must be of whole tiles."""
    tiles: dict[int, Tile] = {}
    for start_s, end_s in survey.recorded:
        for number in _numbers(start_s, end_s):
            part = Span(max(start_s, number * TILE_S), min(end_s, (number + 1) * TILE_S))
            tiles.setdefault(number, Tile(number)).recorded.append(part)
    for start_s, end_s, identity in survey.files:
        for number in _numbers(start_s, end_s):
            if number in tiles:
                tiles[number].files.append(identity)
    return list(tiles.values())


def _numbers(start_s: float, end_s: float) -> range:
    return range(math.floor(start_s / TILE_S), math.ceil(end_s / TILE_S))
