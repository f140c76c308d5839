"""Averages spectra into the columns of a long-term spectrogram.

Rows are evenly spaced in mels, and row n is the same frequency at every sample rate, so that recordings of
different rates join by padding. A level is stored in a byte, of which 0 means that there is no audio.
"""

import functools
import itertools
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from ...codec.types import Floats
from ...files.spectrogram import SILENCE_DB, to_db, to_power
from ...stream.archive.spans import Span
from ...stream.blocks import Block

Levels = NDArray[np.uint8]  # (columns, rows), lowest frequency first

LEVEL_STEP_DB = 0.6
_LOWEST_HZ, _MEL_CORNER_HZ, _ROW_STEP = 50, 700, 0.018
_ROWS_HZ = (_LOWEST_HZ + _MEL_CORNER_HZ) * np.exp(_ROW_STEP * np.arange(330)) - _MEL_CORNER_HZ  # to 280 kHz
_POWER_OF_LEVEL = to_power(np.float32(SILENCE_DB) + LEVEL_STEP_DB * np.arange(-1, 255, dtype=np.float32))
_BLOCKS_AT_ONCE, _COLUMNS_AT_ONCE = 50, 2000
_SLIVER = 1e-4  # of a column, which is only rounding


def rows_hz(rows: int) -> list[int]:
    return [round(hz) for hz in _ROWS_HZ[:rows]]


class Columns:
    """The mean power in each of `count` equal parts of a span."""

    def __init__(self, span: Span, count: int) -> None:
        self._span = span
        self._sums, self._weights = np.zeros((count, 1), np.float32), np.zeros(count, np.float32)

    def add_blocks(self, blocks: Iterable[Block]) -> None:
        heard = (block for block in blocks if len(block.frames) and not block.concealed)
        for (rate_hz, centres, _), alike in itertools.groupby(heard, format_of):
            to_rows = _bands_to_rows(rate_hz, centres)
            while batch := list(itertools.islice(alike, _BLOCKS_AT_ONCE)):
                power = to_power(np.concatenate([block.frames for block in batch])).mean(axis=1)
                places = self._place(np.concatenate(list(map(_frame_times_s, batch))))
                self._add(np.floor(places).astype(int), power, np.ones(len(power)), to_rows)

    def add_levels(self, parts: Iterable[tuple[Span, Levels]]) -> None:
        """Add columns that divide each span evenly, and are no wider than these. Two may share one.

        The spans come in order, and are equally long.
        """
        for (count, _), alike in itertools.groupby(parts, lambda part: part[1].shape):
            while batch := list(itertools.islice(alike, max(1, _COLUMNS_AT_ONCE // count))):
                spans_s, levels = (
                    np.array([one for one, _ in batch]),
                    np.concatenate([one for _, one in batch]),
                )
                edges = self._place(np.linspace(spans_s[:, 0], spans_s[:, 1], count + 1, axis=1))
                heard = levels[:, 0] > 0
                starts, ends = edges[:, :-1].ravel()[heard], edges[:, 1:].ravel()[heard]
                places, power = np.floor(starts + _SLIVER).astype(int), _POWER_OF_LEVEL[levels[heard]]
                spilt = ((ends - places - 1) / (ends - starts)).astype(np.float32)
                spilt *= (is_shared := spilt > _SLIVER)
                over = power[is_shared] * spilt[is_shared, None]
                power[is_shared] -= over
                self._add(places, power, 1 - spilt)
                self._add(places[is_shared] + 1, over, spilt[is_shared])

    def levels(self) -> Levels:
        levels_db = to_db(
            np.divide(self._sums, np.maximum(self._weights, _SLIVER)[:, None], dtype=np.float32)
        )
        steps = np.clip(np.rint((levels_db - SILENCE_DB) / LEVEL_STEP_DB) + 1, 1, 255)
        levels: Levels = (steps * (self._weights > 0)[:, None]).astype(np.uint8)
        return levels

    def _place(self, times_s: NDArray[np.floating]) -> NDArray[np.floating]:
        places: NDArray[np.floating] = (
            (times_s - self._span.start_s) * len(self._weights) / self._span.duration_s
        )
        return places

    def _add(
        self,
        places: NDArray[np.intp],
        power: Floats,
        weights: NDArray[np.floating],
        to_rows: Floats | None = None,
    ) -> None:
        if not (inside := (places >= 0) & (places < len(self._weights))).any():
            return
        places, power = places[inside], power[inside]
        starts = np.flatnonzero(np.diff(places, prepend=-1))
        sums = np.add.reduceat(power, starts)
        sums = sums if to_rows is None else sums @ to_rows
        if (missing := sums.shape[1] - self._sums.shape[1]) > 0:
            self._sums = np.pad(self._sums, ((0, 0), (0, missing)))
        self._sums[places[starts], : sums.shape[1]] += sums
        self._weights[places[starts]] += np.add.reduceat(weights[inside], starts)


def _frame_times_s(block: Block) -> NDArray[np.floating]:
    """Return the frames' centres. A frame comes with the block of audio that it finishes."""
    hop, start = block.frame_samples, block.start_sample
    first = -(-start // hop) + 1 if start else 0
    return block.captured_s + ((first + np.arange(len(block.frames))) * hop - start) / block.sample_rate


def format_of(block: Block) -> tuple[int, bytes, int]:
    return block.sample_rate, block.band_centres_hz.astype(np.float32).tobytes(), block.frames.shape[1]


@functools.lru_cache(maxsize=16)
def _bands_to_rows(rate_hz: int, centres: bytes) -> Floats:
    """Return (bands, rows). Every band reaches a row, so that a pure tone cannot fall between two."""
    bands_hz = np.frombuffer(centres, np.float32)
    rows = _ROWS_HZ[min(rate_hz / 2, bands_hz[-1]) >= _ROWS_HZ]
    from_bands = np.array([np.interp(rows, bands_hz, band) for band in np.eye(len(bands_hz))])
    onto_rows = np.array([np.interp(bands_hz, rows, row, left=0, right=0) for row in np.eye(len(rows))])
    weights = np.maximum(from_bands, onto_rows.T)
    to_rows: Floats = (weights / weights.sum(axis=0)).astype(np.float32)
    return to_rows
