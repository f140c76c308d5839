"""The detector that `melwire learn` makes: a linear classifier over statistics of band levels.

A classifier names some label for any sound. So a window's score is scaled down if it is further from the
label's nearest examples than those of different files are from each other, or if it is nearer to a kind of
common sound, such as speech, than they are.
"""

import zipfile
import zlib
from collections.abc import Iterable
from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import Any, BinaryIO, Self

import numpy as np
from numpy.typing import NDArray

from ..codec.errors import ModelError
from ..codec.types import Floats
from .bands import BANDS, to_levels, to_power
from .detector import DetectorSpec, StatelessScorer, sigmoid, softmax

WINDOW_S, HOP_S = 1.0, 0.5
SILENT_DB = -85  # a window whose loudest frame is under this has no label
_VERSION = 1
_RANGE_DB = 50  # under a window's loudest band, below which nothing counts
_GATE_STEEPNESS = 20
_NEIGHBOURS = 4  # the fewest rows that an example gives
_FLOAT_ARRAYS = ("mean", "weights", "examples", "reaches", "common", "margins")
_UNIT_DB, _UNIT_LOG = 10, 0.33  # differences of shape and of motion that count the same
_GROUPS = 8
_LAGS = (1, 4, 12)  # frames
_MOTION_RANGE_DB = 28
_WINDOWS_AT_ONCE = 512
FEATURES = 2 * BANDS + (_GROUPS + 1) * (2 + len(_LAGS))


def _skirts(centres: NDArray[Any], db_a_band: float) -> Floats:
    """Bands reach into their neighbours, or a whistle a little higher would be another sound."""
    return to_power((-db_a_band * np.abs(np.arange(BANDS)[:, None] - centres)).astype(np.float32))


_MASKING, _GROUPING = (
    _skirts(np.arange(BANDS), 10),
    _skirts((np.arange(_GROUPS) + 0.5) * BANDS / _GROUPS - 0.5, 3),
)


def loudness_db(windows: Floats) -> Floats:
    return to_levels(to_power(windows).sum(axis=2).max(axis=1))


def features_of(windows: Floats) -> Floats:
    """Turn (n, frames, BANDS) into (n, FEATURES), which do not depend on the volume."""
    power = to_power(windows - windows.max(axis=(1, 2), keepdims=True))
    groups = np.concatenate([power @ _GROUPING, power.sum(axis=2, keepdims=True)], axis=2)
    envelopes = to_levels(groups + np.float32(10 ** (-_MOTION_RANGE_DB / 10)))
    power = power @ _MASKING + np.float32(10 ** (-_RANGE_DB / 10))
    levels = to_levels(power)
    spectrum, typical = to_levels(power.mean(axis=1)), levels.mean(axis=1)
    changes = [np.abs(envelopes[:, lag:] - envelopes[:, :-lag]).mean(axis=1) for lag in _LAGS]
    motion = [envelopes.std(axis=1), envelopes.max(axis=1) - envelopes.mean(axis=1), *changes]
    shapes = [(one - one.max(axis=1, keepdims=True)) / _UNIT_DB for one in (spectrum, typical)]
    return np.concatenate(
        [*shapes, np.log(np.concatenate(motion, axis=1) + np.float32(0.5)) / _UNIT_LOG], axis=1
    )


def distances(points: Floats, others: Floats) -> Floats:
    squares = np.square(points).sum(axis=1)[:, None] + np.square(others).sum(axis=1) - 2 * points @ others.T
    apart: Floats = np.sqrt(np.maximum(squares, 0))
    return apart


def nearest(apart: Floats) -> Floats:
    """Return the mean of each row's few least distances."""
    count = min(_NEIGHBOURS, apart.shape[1])
    least: Floats = np.partition(apart, count - 1, axis=1)[:, :count].mean(axis=1)
    return least


def distances_to_groups(points: Floats, groups: Iterable[Floats]) -> Floats:
    """Return (points, groups), which is never 0."""
    return np.stack([nearest(distances(points, group)) for group in groups], axis=1) + np.float32(1e-3)


@dataclass(frozen=True, eq=False)
class LearntDetector:
    name: str
    labels: tuple[str, ...]
    mean: Floats  # (FEATURES,)
    weights: (
        Floats  # (FEATURES + 1, labels + 1); the last row is the bias, and the last column the background
    )
    examples: Floats  # (n, FEATURES), less the mean
    starts: NDArray[np.intp]  # of each label's examples
    reaches: Floats  # each label's distance from its nearest examples at which its score is halved
    common: Floats  # (kinds, n, FEATURES), less the mean
    margins: Floats  # (labels, kinds): the ratio of the distances to the two at which the score is halved

    @cached_property
    def spec(self) -> DetectorSpec:
        return DetectorSpec(self.name, self.labels, None, WINDOW_S, HOP_S)

    def scorer(self) -> StatelessScorer:
        return StatelessScorer(self.score)

    def score(self, windows: Floats) -> Floats:
        parts = np.split(windows, range(_WINDOWS_AT_ONCE, len(windows), _WINDOWS_AT_ONCE))
        return np.concatenate([self._score(part) for part in parts])

    def _score(self, windows: Floats) -> Floats:
        # In doubles, so that a score's four decimals do not depend on how many windows come at once.
        points: NDArray[Any] = (features_of(windows) - self.mean).astype(np.float64)
        shares = softmax(points @ self.weights[:-1] + self.weights[-1])[:, :-1]
        to_labels = distances_to_groups(points, np.split(self.examples, self.starts[1:]))
        to_common = distances_to_groups(points, self.common)
        reaches = np.minimum(self.reaches, (to_common[:, None] * self.margins).min(axis=2))
        nearness = sigmoid(_GATE_STEEPNESS * (1 - to_labels / reaches))
        scores: Floats = shares * nearness * (loudness_db(windows) > SILENT_DB)[:, None]
        return scores

    def save(self, file: BinaryIO) -> None:
        arrays = {field.name: np.asarray(getattr(self, field.name)) for field in fields(self)[1:]}
        np.savez_compressed(file, allow_pickle=False, melwire_detector=_VERSION, **arrays)

    @classmethod
    def load(cls, path: Path) -> Self:
        if not path.is_file():
            raise ModelError(f"there is no detector file {path}; check the path")
        try:
            with path.open("rb") as file, np.lib.npyio.NpzFile(file) as arrays:
                if arrays["melwire_detector"] > _VERSION:
                    raise ModelError(
                        f"{path} was made by a later Melwire; upgrade, or run `melwire learn` again"
                    )
                numbers = {name: arrays[name].astype(np.float32) for name in _FLOAT_ARRAYS}
                detector = cls(
                    path.stem, tuple(arrays["labels"].tolist()), starts=arrays["starts"], **numbers
                )
            if detector.score(np.zeros((1, detector.spec.window_rows, BANDS), np.float32)).size == len(
                detector.labels
            ):
                return detector
        except (zipfile.BadZipFile, zlib.error, LookupError, ValueError, TypeError, EOFError):
            pass
        raise ModelError(
            f"{path} is not a detector, or is damaged; give a .toml file, or one from `melwire learn`"
        )
