"""Draws any span of a node's past, from the base layer.

A few minutes are decoded on the spot. Longer spans come from summaries of ten-minute tiles, each with fine
and coarse columns. A summary carries a fingerprint of its tile's coverage and streams, so audio that
arrives late, or replaces other audio, outdates it. Summaries are made only while a page asks for them, a
little in each request: first a draft of each tile from one second of it, which gives the whole picture soon,
and then the true ones.
"""

import contextlib
import enum
import hashlib
import math
import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from ...codec.errors import InputError, MelwireError
from ...codec.packets import FRAMES_PER_S
from ...stream.archive.read.archive import Archive
from ...stream.archive.spans import Span
from .cache import FINGERPRINT_BYTES, Summary, SummaryCache
from .columns import Columns, Levels

TILE_S, _FINE_S, _COARSE_S = 600, 1, 30
MAX_DIRECT_S = 240
_DRAFT = bytes(FINGERPRINT_BYTES)
_DRAFT_S = 1
_MIN_TILES_TO_DRAFT = 4
_MIN_WORK_S = 0.7
_WORK_PER_OVERHEAD = 5  # a month takes a while just to look up, which must not crowd out the work


class State(enum.IntEnum):
    """Of a column."""

    MISSING = 0
    PENDING = 1  # its levels, if it has any, are a draft
    DRAWN = 2
    UNREADABLE = 3


@dataclass
class Picture:
    levels: Levels
    states: NDArray[np.uint8]
    recorded_s: float
    pending_s: float = 0  # of that, what has yet to be summarised
    problem: str = ""


@dataclass
class _Tile:
    number: int
    recorded: list[Span] = field(default_factory=list)
    summary: Summary | None = None
    streams: set[tuple[str, int]] = field(default_factory=set)  # with their origins, in tenths of a second
    problem: str = ""

    @property
    def span(self) -> Span:
        return Span(self.number * TILE_S, (self.number + 1) * TILE_S)

    @property
    def fingerprint(self) -> bytes:
        edges = [round(edge_s, 1) for span in self.recorded for edge_s in span]
        text = repr((list(map(float, edges)), sorted(self.streams)))
        return hashlib.sha256(text.encode()).digest()[:FINGERPRINT_BYTES]

    @property
    def is_pending(self) -> bool:
        return not self.problem and (self.summary is None or self.summary.fingerprint != self.fingerprint)


class Painter:
    """`summarise` is for one thread; `draw` is for any."""

    def __init__(self, archive: Archive, cache: SummaryCache) -> None:
        self._archive, self._cache = archive, cache
        self._problems: dict[tuple[str, int], tuple[bytes, str]] = {}  # with the tile's fingerprint

    def draw(self, node: str, span: Span, most_columns: int) -> Picture:
        """Return at once, with what is known so far."""
        if span.duration_s <= MAX_DIRECT_S:
            return self._draw_directly(node, span, most_columns)
        count, fine = _resolution(span, most_columns)
        return _assemble(span, count, self._tiles(node, span, fine))

    def summarise(self, node: str, span: Span, most_columns: int) -> Picture:
        """Work on the span's summaries for a moment, and then draw it."""
        if span.duration_s <= MAX_DIRECT_S:
            return self.draw(node, span, most_columns)
        started_s, (count, fine) = time.monotonic(), _resolution(span, most_columns)
        tiles = self._tiles(node, span, fine)
        until_s = time.monotonic() + max(_MIN_WORK_S, _WORK_PER_OVERHEAD * (time.monotonic() - started_s))
        for tile, is_draft in _jobs(tiles, max(1, int(span.duration_s / count // TILE_S))):
            self._summarise(node, tile, is_draft, fine)
            if time.monotonic() > until_s:
                break
        return _assemble(span, count, tiles)

    def _draw_directly(self, node: str, span: Span, most_columns: int) -> Picture:
        count = max(1, min(most_columns, int(span.duration_s * FRAMES_PER_S)))
        levels, problem = self._decode(node, span, count)
        return _picture(span, levels, self._archive.coverage(node, *span), [], problem)

    def _tiles(self, node: str, span: Span, fine: bool) -> list[_Tile]:
        """Return those that have audio."""
        whole = math.floor(span.start_s / TILE_S) * TILE_S, math.ceil(span.end_s / TILE_S) * TILE_S
        recorded: dict[int, list[Span]] = defaultdict(list)
        for start_s, end_s in self._archive.coverage(node, *whole):
            for number in range(math.floor(start_s / TILE_S), math.ceil(end_s / TILE_S)):
                recorded[number].append(
                    Span(max(start_s, number * TILE_S), min(end_s, (number + 1) * TILE_S))
                )
        streams: dict[int, set[tuple[str, int]]] = defaultdict(set)
        for one in self._archive.segments(node, *whole):
            for number in range(math.floor(one.start_s / TILE_S), math.ceil(one.end_s / TILE_S)):
                streams[number].add((one.stream, round(10 * one.origin_s)))
        tiles = [
            _Tile(n, spans, self._cache.load(node, n, fine=fine), streams[n]) for n, spans in recorded.items()
        ]
        for tile in tiles:
            if (known := self._problems.get((node, tile.number))) and known[0] == tile.fingerprint:
                tile.problem = known[1]
        return tiles

    def _summarise(self, node: str, tile: _Tile, is_draft: bool, fine: bool) -> None:
        count = TILE_S // _FINE_S
        if is_draft:
            middle_s = sum(max(tile.recorded, key=lambda span: span.duration_s)) / 2
            column, _ = self._decode(node, Span(middle_s - _DRAFT_S / 2, middle_s + _DRAFT_S / 2), 1)
            levels = column * (_shares(tile.span, count, tile.recorded) > 0)[:, None]
        else:
            levels, tile.problem = self._decode(node, tile.span, count)
        if tile.problem:  # it is stored only as a draft, since a model or a mended file may yet come
            self._problems[node, tile.number] = tile.fingerprint, tile.problem
        coarse = Columns(tile.span, TILE_S // _COARSE_S)
        coarse.add_levels(tile.span, levels)
        fingerprint = _DRAFT if is_draft or tile.problem else tile.fingerprint
        tile.summary = Summary(fingerprint, levels if fine else coarse.levels())
        self._cache.store(node, tile.number, fingerprint, coarse.levels(), levels)

    def _decode(self, node: str, span: Span, count: int) -> tuple[Levels, str]:
        """Return the levels, and why some audio is missing from them, if any is."""
        columns, problem, streams = Columns(span, count), "", []
        with contextlib.suppress(InputError):  # the span has no audio
            streams = self._archive.cut(node, *span).streams
        for stream in streams:
            try:
                cut = self._archive.cut(node, *span, stream=stream)
                columns.add_blocks(cut.blocks("frames"), cut.frame_s)
                for damage in cut.damage:
                    if damage.end_s > damage.start_s and not damage.mended:
                        problem = f"{damage.path.name}: {damage.reason}"
            except MelwireError as error:  # such as a model that is not here
                problem = str(error)
        return columns.levels(), problem


def _resolution(span: Span, most_columns: int) -> tuple[int, bool]:
    """Return the count of columns, and whether they need the fine summaries."""
    count = max(1, min(most_columns, int(span.duration_s / _FINE_S)))
    return count, span.duration_s / count < _COARSE_S


def _jobs(tiles: list[_Tile], tiles_per_column: int) -> Iterator[tuple[_Tile, bool]]:
    """Yield the tiles to summarise, with whether a draft will do for now."""
    if sum(tile.is_pending for tile in tiles) >= _MIN_TILES_TO_DRAFT:
        shown = {tile.number // tiles_per_column for tile in tiles if tile.summary or tile.problem}
        for tile in tiles:
            if (group := tile.number // tiles_per_column) not in shown:
                shown.add(group)
                yield tile, True
    yield from ((tile, False) for tile in tiles if tile.is_pending)


def _assemble(span: Span, count: int, tiles: list[_Tile]) -> Picture:
    columns = Columns(span, count)
    for tile in tiles:
        if tile.summary:
            columns.add_levels(tile.span, tile.summary.levels)
    recorded = [part for tile in tiles for part in tile.recorded]
    pending = [part for tile in tiles if tile.is_pending for part in tile.recorded]
    problem = next((tile.problem for tile in tiles if tile.problem), "")
    return _picture(span, columns.levels(), recorded, pending, problem)


def _picture(span: Span, levels: Levels, recorded: list[Span], pending: list[Span], problem: str) -> Picture:
    count, has_levels = len(levels), levels.any(axis=1)
    recorded_shares, pending_shares = _shares(span, count, recorded), _shares(span, count, pending)
    states = np.select(
        [pending_shares > 0, has_levels, recorded_shares > 0.999],
        [State.PENDING, State.DRAWN, State.UNREADABLE],
        State.MISSING,
    )
    recorded_s, pending_s = (
        float(shares.mean() * span.duration_s) for shares in (recorded_shares, pending_shares)
    )
    return Picture(levels, states.astype(np.uint8), recorded_s, pending_s, problem)


def _shares(span: Span, count: int, parts: list[Span]) -> NDArray[np.float64]:
    """Return how much of each column of `span` the parts cover, which are in order."""
    if not parts:
        return np.zeros(count)
    edges_s = np.array(parts).ravel() - span.start_s
    totals_s = np.cumsum([length_s for part in parts for length_s in (0, part.duration_s)])
    covered_s = np.diff(np.interp(np.linspace(0, span.duration_s, count + 1), edges_s, totals_s))
    shares: NDArray[np.float64] = np.round(covered_s * count / span.duration_s, 6)
    return shares
