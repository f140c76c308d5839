"""Each node's scrolling picture, from its base layer alone."""

import functools
import itertools
from collections import deque
from collections.abc import Iterable, Mapping

import numpy as np

from ..codec.packets import frame_samples_at
from ..codec.types import Floats
from ..stream.blocks import Block
from .history.columns import format_of

ROWS = 96
HISTORY_COLUMNS, HISTORY_S = 300, 12
_COLUMN_S = HISTORY_S / HISTORY_COLUMNS
_RANGE_DB = 65
_LOWEST_TOP_DB = -55  # or a silent room's noise would be turned up to full brightness
_TOP_DECAY_DB = 0.02  # for each column
_MEL_CORNER_HZ = 700


class LiveSpectrogram:
    """A column is `ROWS` bytes of brightness, lowest frequency first, for the loudest of 40 ms of frames."""

    def __init__(self) -> None:
        self.history: deque[bytes] = deque(maxlen=HISTORY_COLUMNS)
        self._spare = np.empty((0, ROWS), np.float32)
        self._due = 0.0  # frames by which the columns so far have fallen short
        self._top_db = float(_LOWEST_TOP_DB)

    def _divide(self, rows: Floats, frames_per_column: float) -> tuple[list[Floats], list[int]]:
        """Return whole columns' frames, starting with those left over, and how many each column takes."""
        spare, sizes = self._spare, []
        left = len(spare) + len(rows)
        while (size := max(1, round(frames_per_column + self._due))) <= left:
            self._due += frames_per_column - size
            sizes.append(size)
            left -= size
        if left > len(rows):  # which completes no column, or a stream with longer frames has begun
            rows = np.concatenate([spare, rows])
            spare = spare[:0]
        self._spare = rows[len(rows) - left :].copy()
        return [spare, rows[: len(rows) - left]], sizes

    def _follow_top(self, peaks_db: list[float]) -> float:
        self._top_db = max(self._top_db - _TOP_DECAY_DB * len(peaks_db), _LOWEST_TOP_DB, *peaks_db)
        return self._top_db


def draw_together(jobs: Mapping[LiveSpectrogram, list[Block]]) -> dict[LiveSpectrogram, list[bytes]]:
    """Return the columns that each picture's blocks complete. They share numpy's calls, which are dear."""
    frame_counts = {picture: sum(len(block.frames) for block in blocks) for picture, blocks in jobs.items()}
    if not (pictures := [picture for picture, count in frame_counts.items() if count]):
        return {}
    heard = (block for blocks in jobs.values() for block in blocks if len(block.frames))
    rows = np.concatenate(
        [_rows(list(alike), *kind[:2]) for kind, alike in itertools.groupby(heard, format_of)]
    )
    spans = _spans(frame_counts[picture] for picture in pictures)
    divided = [
        picture._divide(rows[span], _frames_per_column(jobs[picture][-1]))
        for picture, span in zip(pictures, spans, strict=True)
    ]
    frames = np.concatenate([part for parts, _ in divided for part in parts])
    sizes = [size for _, its_sizes in divided for size in its_sizes]
    columns = _loudest(frames, sizes)
    counts = [len(its_sizes) for _, its_sizes in divided]
    spans, peaks_db = _spans(counts), columns.max(axis=1).tolist()
    tops_db = [picture._follow_top(peaks_db[span]) for picture, span in zip(pictures, spans, strict=True)]
    columns -= np.repeat(np.array(tops_db, np.float32) - _RANGE_DB, counts)[:, None]
    data = np.maximum(columns * (255 / _RANGE_DB), 0).astype(np.uint8).tobytes()  # none is over its top
    drawn = [data[at : at + ROWS] for at in range(0, len(data), ROWS)]
    return {picture: drawn[span] for picture, span in zip(pictures, spans, strict=True)}


def _frames_per_column(block: Block) -> float:
    """An ultrasound stream has many more than the usual two."""
    return _COLUMN_S * block.sample_rate / (block.frame_samples or frame_samples_at(block.sample_rate))


def _loudest(frames: Floats, sizes: list[int]) -> Floats:
    if sizes.count(2) == len(sizes):  # several times quicker than the general way
        return np.maximum(frames[::2], frames[1::2])
    return np.maximum.reduceat(frames, [span.start for span in _spans(sizes)])


def _spans(counts: Iterable[int]) -> list[slice]:
    return list(itertools.starmap(slice, itertools.pairwise(itertools.accumulate(counts, initial=0))))


def _rows(blocks: list[Block], rate_hz: int, centres: bytes) -> Floats:
    frames = np.concatenate([block.frames for block in blocks])
    rows: Floats = np.fmax(frames.max(axis=1), -200) @ _bands_to_rows(rate_hz, centres)
    return rows


@functools.lru_cache(maxsize=16)
def _bands_to_rows(rate_hz: int, centres: bytes) -> Floats:
    """Nodes of one format share it, so that it stays in the CPU's cache."""
    centres_hz = np.frombuffer(centres, np.float32)
    top_hz = min(rate_hz / 2, float(centres_hz[-1]))
    rows_hz = np.geomspace(_MEL_CORNER_HZ + 50, _MEL_CORNER_HZ + top_hz, ROWS) - _MEL_CORNER_HZ
    return np.array([np.interp(rows_hz, centres_hz, band) for band in np.eye(len(centres_hz))], np.float32)


def pack_columns(node: str, columns: list[bytes]) -> bytes:
    """One record of the page's binary messages: name's length, name, count of columns, columns."""
    columns = columns[-HISTORY_COLUMNS:]
    return bytes([len(node)]) + node.encode() + len(columns).to_bytes(2, "little") + b"".join(columns)
