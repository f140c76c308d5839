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
_BLOCKS_AT_ONCE = 50


def rows_hz(rows: int) -> list[int]:
    return [round(hz) for hz in _ROWS_HZ[:rows]]


class Columns:
    """The mean power in each of `count` equal parts of a span."""

    def __init__(self, span: Span, count: int) -> None:
        self._span = span
        self._sums, self._weights = np.zeros((count, 1), np.float32), np.zeros(count, np.float32)

    def add_blocks(self, blocks: Iterable[Block], frame_s: float) -> None:
        heard = (block for block in blocks if len(block.frames) and not block.concealed)
        for (rate_hz, centres, _), alike in itertools.groupby(heard, format_of):
            to_rows = _bands_to_rows(rate_hz, centres)
            while batch := list(itertools.islice(alike, _BLOCKS_AT_ONCE)):
                power = to_power(np.concatenate([block.frames for block in batch])).mean(axis=1)
                times_s = [block.captured_s + frame_s * np.arange(len(block.frames)) for block in batch]
                self._add(np.concatenate(times_s), power, to_rows)

    def add_levels(self, span: Span, levels: Levels) -> None:
        """Add columns that divide `span` evenly, and are no wider than these."""
        times_s = span.start_s + (np.arange(len(levels)) + 0.5) * span.duration_s / len(levels)
        heard = levels.any(axis=1)
        self._add(times_s[heard], _POWER_OF_LEVEL[levels[heard]])

    def levels(self) -> Levels:
        levels_db = to_db(np.divide(self._sums, np.maximum(self._weights, 1)[:, None], dtype=np.float32))
        steps = np.clip(np.rint((levels_db - SILENCE_DB) / LEVEL_STEP_DB) + 1, 1, 255)
        levels: Levels = (steps * (self._weights > 0)[:, None]).astype(np.uint8)
        return levels

    def _add(self, times_s: NDArray[np.float64], power: Floats, to_rows: Floats | None = None) -> None:
        count = len(self._weights)
        places = np.floor((times_s - self._span.start_s) * count / self._span.duration_s).astype(int)
        if not (inside := (places >= 0) & (places < count)).any():
            return
        places, power = places[inside], power[inside]
        starts = np.flatnonzero(np.diff(places, prepend=-1))
        sums = np.add.reduceat(power, starts)
        sums = sums if to_rows is None else sums @ to_rows
        if (missing := sums.shape[1] - self._sums.shape[1]) > 0:
            self._sums = np.pad(self._sums, ((0, 0), (0, missing)))
        self._sums[places[starts], : sums.shape[1]] += sums
        self._weights[places[starts]] += np.diff(starts, append=len(places))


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
