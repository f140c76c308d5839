"""Draws any span of a node's past, from the base layer.

A few minutes are decoded on the spot. Longer spans come from summaries of tiles, each with fine and coarse
columns and the tile's fingerprint. Summaries are made only while a page asks for them, a little in each
request: first a draft of each tile from one second of it, which gives the whole picture soon, and then the
true ones.
"""

import contextlib
import enum
import time
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from ...codec.errors import MelwireError
from ...codec.packets import FRAMES_PER_S
from ...stream.archive.read.selection import Overlap, Selection
from ...stream.archive.spans import Span, as_spans, microseconds
from .cache import Summary, SummaryCache
from .columns import Columns, Levels
from .survey import Survey, SurveyedArchive, Unheard, as_ranges_us, reaches_into
from .tiles import FINGERPRINT_BYTES, TILE_S, Subject, Tile, fingerprint_of, tiles_of, whole_tiles

_FINE_S, _COARSE_S = 1, 30
MAX_DIRECT_S = 240
_MARGIN_S = 2 / FRAMES_PER_S  # a frame is decoded with the audio just before it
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
    UNREADABLE = 3  # in part at least


@dataclass
class Drawing:
    levels: Levels
    states: NDArray[np.uint8]
    recorded_s: float
    pending_s: float  # of that, what has yet to be summarised
    faults: list[Unheard]
    overlaps: list[Overlap]
    undated: list[str]
    version: str  # of the files that it shows


@dataclass
class _TileWork:
    tile: Tile
    summary: Summary | None
    faults: list[Unheard] = field(default_factory=list)

    @property
    def is_pending(self) -> bool:
        return not self.faults and (self.summary is None or self.summary.fingerprint != self.tile.fingerprint)


class Painter:
    """`summarise` is for one thread; `draw` is for any."""

    def __init__(self, archive: SurveyedArchive, cache: SummaryCache) -> None:
        self._archive, self._cache = archive, cache
        self._faults: dict[tuple[Subject, int], tuple[bytes, list[Unheard]]] = {}  # with the fingerprint

    def version(self, subject: Subject, span: Span) -> str:
        """Return what a picture's would be now, at less cost."""
        return _version(self._survey(subject, span))

    def draw(self, subject: Subject, span: Span, most_columns: int) -> Drawing:
        """Return at once, with what is known so far."""
        survey = self._survey(subject, span)
        if span.duration_s > MAX_DIRECT_S:
            count, fine = _resolution(span, most_columns)
            return _assemble(span, count, survey, self._work(subject, survey, fine))
        cut = self._select(subject, span)
        frame_s = max((track.frame_s for track, _, _ in cut.stretches()), default=1 / FRAMES_PER_S)
        levels, faults = _decode(cut, span, max(1, min(most_columns, int(span.duration_s / frame_s))))
        return _picture(span, levels, survey, [], faults)

    def summarise(self, subject: Subject, span: Span, most_columns: int) -> Drawing:
        """Work on the span's summaries for a moment, and then draw it."""
        if span.duration_s <= MAX_DIRECT_S:
            return self.draw(subject, span, most_columns)
        started_s, (count, fine) = time.monotonic(), _resolution(span, most_columns)
        works = self._work(subject, survey := self._survey(subject, span), fine)
        until_s = time.monotonic() + max(_MIN_WORK_S, _WORK_PER_OVERHEAD * (time.monotonic() - started_s))
        for work, is_draft in _jobs(works, max(1, int(span.duration_s / count // TILE_S))):
            self._summarise(subject, work, is_draft, fine)
            if time.monotonic() > until_s:
                break
        return _assemble(span, count, survey, works)

    def known_faults(self, subject: Subject, span: Span) -> tuple[Survey, list[Unheard]]:
        """Return a survey, and its faults with those that summarising has met in it."""
        has_any = any(known == subject for known, _ in list(self._faults))
        survey = self._archive.survey(subject.node, whole_tiles(span), subject.stream, with_files=has_any)
        tiles = tiles_of(survey) if has_any else []
        return survey, survey.faults + [one for tile in tiles for one in self._faults_of(subject, tile)]

    def _survey(self, subject: Subject, span: Span) -> Survey:
        wanted = whole_tiles(span) if span.duration_s > MAX_DIRECT_S else span
        return self._archive.survey(subject.node, wanted, subject.stream)

    def _select(self, subject: Subject, span: Span) -> Selection:
        wider = Span(span.start_s - _MARGIN_S, span.end_s + _MARGIN_S)
        return self._archive.select(subject.node, wider, subject.stream)

    def _faults_of(self, subject: Subject, tile: Tile) -> list[Unheard]:
        known = self._faults.get((subject, tile.number))
        return known[1] if known and known[0] == tile.fingerprint else []

    def _work(self, subject: Subject, survey: Survey, fine: bool) -> list[_TileWork]:
        tiles = tiles_of(survey)
        summaries = self._cache.load(subject, [tile.number for tile in tiles], fine=fine)
        return [
            _TileWork(tile, summary, self._faults_of(subject, tile))
            for tile, summary in zip(tiles, summaries, strict=True)
        ]

    def _summarise(self, subject: Subject, work: _TileWork, is_draft: bool, fine: bool) -> None:
        count, tile = TILE_S // _FINE_S, work.tile
        if is_draft:
            middle_s = sum(max(tile.recorded, key=lambda span: span.duration_s)) / 2
            sample = Span(middle_s - _DRAFT_S / 2, middle_s + _DRAFT_S / 2)
            column, _ = _decode(self._select(subject, sample), sample, 1)
            levels = column * (_shares(tile.span, count, tile.recorded) > 0)[:, None]
        else:
            levels, work.faults = _decode(self._select(subject, tile.span), tile.span, count)
        if work.faults:  # it is stored only as a draft, since a model may yet come
            self._faults[subject, tile.number] = tile.fingerprint, work.faults
        coarse = Columns(tile.span, TILE_S // _COARSE_S)
        coarse.add_levels([(tile.span, levels)])
        fingerprint = _DRAFT if is_draft or work.faults else tile.fingerprint
        work.summary = Summary(fingerprint, levels if fine else coarse.levels())
        self._cache.store(subject, tile.number, fingerprint, coarse.levels(), levels)


def _decode(cut: Selection, span: Span, count: int) -> tuple[Levels, list[Unheard]]:
    """Return levels for just the columns in which `export` would have audio, and what it would lack."""
    columns = Columns(span, count)
    try:
        columns.add_blocks(cut.blocks("frames"))
    except MelwireError as error:
        if not cut.undecoded:
            return columns.levels(), [Unheard(*span, str(error))]
    faults = [Unheard(one.start_s, one.end_s, one.reason) for one in cut.undecoded]
    gaps_us = as_ranges_us(cut.gaps)
    for one in cut.damage:
        lost = as_spans(gaps_us.within(microseconds(one.start_s), microseconds(one.end_s)))
        faults += [Unheard(*part, f"{one.path.name}: {one.reason}") for part in lost]
    unheard_us = as_ranges_us([*cut.gaps, *(fault[:2] for fault in faults)])
    heard = as_spans(unheard_us.holes(*map(microseconds, span)))
    levels = _spread_over(columns.levels(), _shares(span, count, heard) > 0)
    return levels, [fault for fault in faults if reaches_into(fault, span)]


def _spread_over(levels: Levels, is_heard: NDArray[np.bool_]) -> Levels:
    """A column that holds no frame's centre shows the nearest one."""
    if not len(drawn := np.flatnonzero(levels.any(axis=1))):
        return levels
    nearest = drawn[np.searchsorted((drawn[1:] + drawn[:-1]) / 2, np.arange(len(levels)))]
    return levels[nearest] * is_heard[:, None]


def _resolution(span: Span, most_columns: int) -> tuple[int, bool]:
    """Return the count of columns, and whether they need the fine summaries."""
    count = max(1, min(most_columns, int(span.duration_s / _FINE_S)))
    return count, span.duration_s / count < _COARSE_S


def _jobs(works: list[_TileWork], tiles_per_column: int) -> Iterator[tuple[_TileWork, bool]]:
    """Yield the tiles to summarise, with whether a draft will do for now."""
    if sum(work.is_pending for work in works) >= _MIN_TILES_TO_DRAFT:
        shown = {work.tile.number // tiles_per_column for work in works if work.summary or work.faults}
        for work in works:
            if (group := work.tile.number // tiles_per_column) not in shown:
                shown.add(group)
                yield work, True
    yield from ((work, False) for work in works if work.is_pending)


def _assemble(span: Span, count: int, survey: Survey, works: list[_TileWork]) -> Drawing:
    columns = Columns(span, count)
    columns.add_levels(
        (work.tile.span, work.summary.levels)
        for work in works
        # One that is out of date shows other audio, which is not even a draft of this.
        if work.summary and work.summary.fingerprint in (_DRAFT, work.tile.fingerprint)
    )
    pending = [part for work in works if work.is_pending for part in work.tile.recorded]
    return _picture(span, columns.levels(), survey, pending, [one for work in works for one in work.faults])


def _picture(
    span: Span, levels: Levels, survey: Survey, pending: list[Span], found: list[Unheard]
) -> Drawing:
    count = len(levels)
    faults = sorted(fault for fault in survey.faults + found if reaches_into(fault, span))
    lost = as_spans(as_ranges_us(fault[:2] for fault in faults))
    recorded_shares, pending_shares, lost_shares = (
        _shares(span, count, parts) for parts in (survey.recorded, pending, lost)
    )
    is_faulty = lost_shares > 0
    for fault in faults:
        with contextlib.suppress(IndexError):
            is_faulty[int(max(0, fault.start_s - span.start_s) * count / span.duration_s)] = True
    levels = levels * ((recorded_shares > 0) & (lost_shares < 1))[:, None]
    states = np.select(
        [is_faulty, pending_shares > 0, levels.any(axis=1)],
        [State.UNREADABLE, State.PENDING, State.DRAWN],
        State.MISSING,
    )
    return Drawing(
        levels,
        states.astype(np.uint8),
        float(recorded_shares.mean() * span.duration_s),
        float(pending_shares.mean() * span.duration_s),
        faults,
        [one for one in survey.overlaps if one.start_s < span.end_s and one.end_s > span.start_s],
        survey.undated,
        _version(survey),
    )


def _version(survey: Survey) -> str:
    return fingerprint_of(survey.recorded, [one.identity for one in survey.files], survey.faults).hex()


def _shares(span: Span, count: int, parts: list[Span]) -> NDArray[np.float64]:
    """Return how much of each column of `span` the parts cover, which are in order."""
    if not parts:
        return np.zeros(count)
    edges_s = np.array(parts).ravel() - span.start_s
    totals_s = np.cumsum([length_s for part in parts for length_s in (0, part.duration_s)])
    covered_s = np.diff(np.interp(np.linspace(0, span.duration_s, count + 1), edges_s, totals_s))
    column_s = span.duration_s / count
    # A Unix time is good to a fraction of a microsecond, which must not leave a sliver in a column.
    covered_s = np.where(covered_s > column_s - 1e-5, column_s, covered_s * (covered_s > 1e-5))
    shares: NDArray[np.float64] = covered_s / column_s
    return shares
