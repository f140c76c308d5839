"""Finds sound that occurs twice, though it was cut elsewhere, made louder or converted.

The quick rises and falls of a recording's level survive all that, and no other recording has the same.
"""

import numpy as np
from numpy.typing import NDArray

_STEPS_PER_S, _WINDOW_STEPS = 200, 4
_PROBE_STEPS, _LEAST_PROBE_STEPS = 3 * _STEPS_PER_S, _STEPS_PER_S // 2
_FLOOR = 1e-4  # of power, under which a conversion's own noise would decide
_LEAST_CORRELATION = 0.8

Contour = NDArray[np.float64]


def contour_of(samples: NDArray[np.float16], rate_hz: int) -> Contour:
    """Return how the level changes at each step. `samples` are (channels, samples) at unit power."""
    power = np.square(samples, dtype=np.float32).mean(0)
    edges = np.arange(len(power) * _STEPS_PER_S // rate_hz + 1) * rate_hz // _STEPS_PER_S
    energy = np.concatenate([[0], power.cumsum(dtype=np.float64)])[edges]
    means = (energy[_WINDOW_STEPS:] - energy[:-_WINDOW_STEPS]) / (
        edges[_WINDOW_STEPS:] - edges[:-_WINDOW_STEPS]
    )
    levels = np.log(means + _FLOOR)
    changes: Contour = levels[_WINDOW_STEPS:] - levels[:-_WINDOW_STEPS]
    return changes


def occurs_in(contour: Contour, others: Contour) -> bool:
    """Whether its middle is anywhere in `others`. A very short one never is: it could match by chance."""
    probe = contour[max(0, (len(contour) - _PROBE_STEPS) // 2) :][:_PROBE_STEPS]
    if len(probe) < _LEAST_PROBE_STEPS:
        return False
    others = np.pad(others, len(probe))
    energy = np.concatenate([[0], np.square(others).cumsum()])
    lengths = np.sqrt((energy[len(probe) :] - energy[: -len(probe)] + 1e-6) * (probe @ probe + 1e-6))
    return bool((np.correlate(others, probe) > _LEAST_CORRELATION * lengths).any())
