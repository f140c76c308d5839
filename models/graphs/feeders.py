"""Three ways to feed a graph an endless input: with state, by overlap, and in windows."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from ...codec.types import Floats
from .reach import Reach

TIME_AXIS = 2  # of the input; outputs are turned so that it is theirs too while they are in here
Run = Callable[[Floats], Floats]


class GraphFeeder(ABC):
    """Holds the input rows from `start` up to `end`, and has returned the output rows up to `emitted`."""

    def __init__(self, run: Run, no_input: Floats) -> None:
        self._run, self._held = run, no_input
        self.start = self.end = self.emitted = 0

    def push(self, rows: Floats) -> list[Floats]:
        self._held = np.concatenate([self._held, rows], TIME_AXIS)
        self.end += rows.shape[TIME_AXIS]
        return self._advance()

    @abstractmethod
    def _advance(self) -> list[Floats]: ...

    @abstractmethod
    def flush(self) -> list[Floats]: ...

    def _rows(self, start: int, end: int) -> Floats:
        return self._held[:, :, start - self.start : end - self.start]

    def _forget_before(self, row: int) -> None:
        if row > self.start:
            self._held, self.start = self._rows(row, self.end), row

    def _emit(self, rows: Floats) -> list[Floats]:
        self.emitted += rows.shape[TIME_AXIS]
        return [rows]


class StatefulFeeder(GraphFeeder):
    def __init__(self, run: Run, no_input: Floats, reach: Reach) -> None:
        super().__init__(run, no_input)
        self._reach = reach

    def _advance(self) -> list[Floats]:
        end = self.end - (self.end - self._reach.min_rows) % self._reach.phase_rows
        if end < self._reach.min_rows or end <= self.start:
            return []
        rows = self._run(self._rows(self.start, end))
        self._forget_before(end)
        return self._emit(rows)

    def flush(self) -> list[Floats]:
        return []


class OverlapFeeder(GraphFeeder):
    """Runs the graph as it is, and keeps only the rows that read nothing outside the chunk."""

    def __init__(self, run: Run, no_input: Floats, reach: Reach) -> None:
        super().__init__(run, no_input)
        self._reach = reach

    def _advance(self) -> list[Floats]:
        return self._up_to(self._reach.last.first_above(self.end - 1))

    def flush(self) -> list[Floats]:
        return self._up_to(self._reach.length(self.end))

    def _up_to(self, ready: int) -> list[Floats]:
        reach = self._reach
        if ready <= self.emitted or self.end < reach.min_rows:
            return []
        offset = int(self.start / reach.stride)
        rows = self._run(self._held)[:, :, self.emitted - offset : ready - offset]
        needed = min(reach.first(ready), self.end - reach.min_rows)
        self._forget_before(needed - needed % reach.phase_rows)
        return self._emit(rows)


@dataclass(frozen=True)
class Tiling:
    """In input rows, all multiples of `phase_rows`. Windows meet in the middle of their overlap."""

    size: int
    margin: int  # half of the overlap
    fade: int  # half of the cross-fade
    phase_rows: int
    stride: Fraction

    @classmethod
    def plan(cls, size: int, reach_rows: int, phase_rows: int, stride: Fraction) -> "Tiling":
        steps = size // phase_rows
        margin = min(max(2, -(-reach_rows // phase_rows)), steps // 4)
        # Blending two encoders' latents would give values that no decoder was trained on.
        fade = margin // 2 if stride <= 1 else 0
        return cls(steps * phase_rows, margin * phase_rows, fade * phase_rows, phase_rows, stride)

    @property
    def hop(self) -> int:
        return self.size - 2 * self.margin

    def __str__(self) -> str:
        return f"windows of {self.size} rows start every {self.hop}{', cross-faded' if self.fade else ''}"


class WindowFeeder(GraphFeeder):
    """Windows stand at fixed places, so the output does not depend on how the input was split."""

    def __init__(
        self, run: Run, no_input: Floats, windows: Tiling, min_rows: int, length: Callable[[int], int]
    ) -> None:
        super().__init__(run, no_input)
        self._windows, self._min_rows, self._length = windows, min_rows, length
        self._next = 0  # where the next window starts
        self._fading: Floats | None = None

    def _advance(self) -> list[Floats]:
        windows, parts = self._windows, []
        while self._next + windows.size <= self.end:
            start = self._next
            rows = self._window(start, start + windows.size)
            self._next += windows.hop
            count = int((self._next + windows.margin - windows.fade) / windows.stride) - self.emitted
            self._fading = rows[:, :, count : count + int(2 * windows.fade / windows.stride)].copy()
            self._forget_before(start)  # the last window reaches back, so as to be full
            parts += self._emit(rows[:, :, :count])
        return parts

    def flush(self) -> list[Floats]:
        if self.end < self._min_rows:
            return []
        start = max(0, self.end - self._windows.size)
        rows = self._window(start + -start % self._windows.phase_rows, self.end)
        return self._emit(rows[:, :, : self._length(self.end) - self.emitted])

    def _window(self, start: int, end: int) -> Floats:
        rows = self._run(self._rows(start, end))[:, :, self.emitted - int(start / self._windows.stride) :]
        if self._fading is not None and (count := min(self._fading.shape[2], rows.shape[2])):
            turned: Any = np.sin(np.pi / 2 * (np.arange(count, dtype=np.float32) + 0.5) / count) ** 2
            share = turned.reshape(-1, *[1] * (rows.ndim - 3))
            rows[:, :, :count] = self._fading[:, :, :count] * (1 - share) + rows[:, :, :count] * share
        return rows
