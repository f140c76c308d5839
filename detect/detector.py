"""What a detector promises.

An entry point of the group `melwire.detectors` names a callable, usually a class, that is called as
`factory(source, device, precision)` and returns a `Detector`. `source` is a file, or None.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol, runtime_checkable

import numpy as np

from ..codec.errors import ModelError
from ..codec.packets import FRAMES_PER_S
from ..codec.types import Floats

MAX_LABEL_LETTERS = 200
MAX_WINDOW_S = 60
_LIMITS = {
    "window_s": (0.001, MAX_WINDOW_S),
    "hop_s": (0.001, MAX_WINDOW_S),
    "threshold": (-math.inf, math.inf),
    "memory_s": (0, 3600),
    "lookahead_s": (0, MAX_WINDOW_S),
    "join_s": (0, MAX_WINDOW_S),
}


@dataclass(frozen=True)
class DetectorSpec:
    name: str
    labels: tuple[str, ...]
    sample_rate: int | None  # of the mono audio that it reads; with None it reads band levels instead
    window_s: float
    hop_s: float
    threshold: float = 0.5
    memory_s: float = 0.0  # how much sound before a window bears on its scores
    lookahead_s: float = 0.0  # and how much after it
    join_s: float = 0.0  # the longest pause within one event

    def __post_init__(self) -> None:
        for key, (low, high) in _LIMITS.items():
            value = getattr(self, key)
            if isinstance(value, bool) or not isinstance(value, int | float) or not low <= value <= high:
                raise ModelError(f"{key} is {value!r}; give a number from {low:g} to {high:g}")
        if self.sample_rate is not None and self.sample_rate not in range(1000, 500_001):
            raise ModelError(f"the rate is {self.sample_rate!r}; give a whole number from 1000 to 500000 Hz")
        if not 1 <= self.hop_rows <= self.window_rows:
            raise ModelError(
                f"hop_s is {self.hop_s:g}; give one sample or frame at least, and window_s at most"
            )
        if not self.labels or isinstance(self.labels, str):
            raise ModelError("a detector needs a list of one label or more")
        for label in (self.name, *self.labels):
            if not (isinstance(label, str) and 0 < len(label) <= MAX_LABEL_LETTERS):
                raise ModelError(f"{label!r:.60} cannot be a label; give 1 to {MAX_LABEL_LETTERS} letters")

    @property
    def window_rows(self) -> int:
        """Samples, or frames of band levels."""
        return round(self.window_s * (self.sample_rate or FRAMES_PER_S))

    @property
    def hop_rows(self) -> int:
        return round(self.hop_s * (self.sample_rate or FRAMES_PER_S))


class Scorer(Protocol):
    """A detector's state for one unbroken run of one stream.

    One that looks ahead may also have `peek()`, which returns what `flush()` would, and changes nothing.
    """

    def push(self, windows: Floats, /) -> Floats:
        """Take (n, samples) or (n, frames, bands), and return (m, labels) for the next m windows."""

    def flush(self) -> Floats:
        """End the run, and return the scores that were held back for `lookahead_s`."""


@runtime_checkable
class Detector(Protocol):
    """It never changes once made: all state is in its scorers."""

    @property
    def spec(self) -> DetectorSpec: ...

    def scorer(self) -> Scorer: ...


class StatelessScorer:
    """Makes a scorer of a function that judges each window by itself."""

    def __init__(self, score: Callable[[Floats], Floats]) -> None:
        self.push = score

    def flush(self) -> Floats:
        return np.empty((0, 0), np.float32)


def sigmoid(logits: Floats) -> Floats:
    scores: Floats = 1 / (1 + np.exp(-np.clip(logits, -50, 50)))
    return scores


def softmax(logits: Floats) -> Floats:
    powers = np.exp(logits - logits.max(axis=-1, keepdims=True))
    scores: Floats = powers / powers.sum(axis=-1, keepdims=True)
    return scores
