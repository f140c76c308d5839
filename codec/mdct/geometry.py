"""The format's constants and band layouts, as libmelwire/src/format.h and bands.c define them."""

import numpy as np
from numpy.typing import NDArray

from ..types import Floats
from . import _kernel
from ._kernel import *  # noqa: F403

SILENCE_DB = -140.0

_integers, _floats = _kernel.geometry()
FINE_CENTRES, STEP_CENTRES, MIX_CENTRES, TEMPORAL_CENTRES = (
    np.array(memoryview(x).cast("i")) for x in _integers
)
FINE_POOL_GAINS, TEMPORAL_POOL_GAINS, LEVEL_WEIGHTS, FADE = (
    np.array(memoryview(x).cast("f")) for x in _floats
)


def spread_matrix(centres: NDArray[np.int32], at: NDArray[np.int32] | int) -> Floats:
    """Return (bands, bins) weights that interpolate band values at the bins `at`, or the first `at`."""
    bins = np.arange(at) if isinstance(at, int) else at
    return np.stack([np.interp(bins, centres, row) for row in np.eye(len(centres))]).astype(np.float32)


def tilt(frequency_hz: NDArray[np.generic]) -> Floats:
    """Return the power gain, 3 dB an octave above 500 Hz, that roughly whitens everyday sound."""
    gain: Floats = np.hypot(1, frequency_hz.astype(np.float32) / 500)
    return gain


def overlap_window(hop: int) -> Floats:
    """Return the power-complementary window of 2 * hop samples."""
    phase = np.pi * (np.arange(2 * hop) + 0.5) / (2 * hop)
    window: Floats = np.sin(np.pi / 2 * np.sin(phase) ** 2).astype(np.float32)
    return window
