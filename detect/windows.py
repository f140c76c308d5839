"""Cuts an unbroken run of samples or frames into windows, however it arrives."""

from typing import Literal

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..codec.types import Floats

Padding = Literal["constant", "edge"] | None


class Windower:
    """Window k holds the rows from k * hop on, counted from the stream's start and not from the run's.

    So a stream has the same windows wherever a reader joins it. Without `padding`, only whole windows come
    out. With it, so does each whose centre is in the run, and the first window of a very short stream.
    """

    def __init__(self, size: int, hop: int, start: int, padding: Padding = None) -> None:
        self.size, self.hop, self._padding = size, hop, padding
        self.start = self.end = start  # of the rows so far
        self.next_window = max(0, -(-(start - (size // 2 if padding else 0)) // hop))
        self._held: Floats | None = None  # the rows just before `end`

    def push(self, rows: Floats) -> Floats:
        """Take (n, ...) and return (windows, size, ...), which may be a view of `rows`."""
        if self._held is not None:
            self._held = np.concatenate([self._held, rows]) if len(self._held) else rows
        elif len(rows):
            self._held = self._padded(rows, max(0, self.start - self.next_window * self.hop), 0)
        else:
            return np.empty((0, self.size, *rows.shape[1:]), np.float32)
        self.end += len(rows)
        return self._cut(self._held, self.end)

    def flush(self) -> Floats:
        if self._held is None:
            return np.empty((0, self.size), np.float32)
        last = max(0, (self.end - 1 - self.size // 2) // self.hop)
        missing = last * self.hop + self.size - self.end if self._padding and last >= self.next_window else 0
        return self._cut(self._padded(self._held, 0, missing), self.end + missing)

    def _padded(self, rows: Floats, before: int, after: int) -> Floats:
        if not (self._padding and (before or after)):
            return rows
        return np.pad(rows, [(before, after), *[(0, 0)] * (rows.ndim - 1)], self._padding)

    def _cut(self, rows: Floats, end: int) -> Floats:
        rows = rows[self.next_window * self.hop - (end - len(rows)) :]
        if len(rows) < self.size:
            self._held = rows.copy()
            return np.empty((0, self.size, *rows.shape[1:]), np.float32)
        windows = np.moveaxis(sliding_window_view(rows, self.size, axis=0)[:: self.hop], -1, 1)
        self.next_window += len(windows)
        self._held = rows[len(windows) * self.hop :].copy()
        return windows
