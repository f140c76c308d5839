"""Mel filters, as librosa makes them."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

# Slaney's scale is linear up to the knee and logarithmic above it.
_KNEE_HZ, _KNEE_MEL, _LOG_STEP = 1000.0, 15.0, np.log(6.4) / 27
_HTK_KNEE_HZ = 700


def _to_mel(hz: float) -> float:
    return float(_KNEE_MEL * min(hz / _KNEE_HZ, 1) + np.log(max(hz / _KNEE_HZ, 1)) / _LOG_STEP)


def mel_edges_hz(low_hz: float, high_hz: float, bands: int, *, htk: bool = False) -> NDArray[np.float64]:
    """Band b rises from edge b to edge b + 1 and falls to edge b + 2."""
    if htk:
        return np.geomspace(low_hz + _HTK_KNEE_HZ, high_hz + _HTK_KNEE_HZ, bands + 2) - _HTK_KNEE_HZ
    mels = np.linspace(_to_mel(low_hz), _to_mel(high_hz), bands + 2)
    return _KNEE_HZ * np.where(mels < _KNEE_MEL, mels / _KNEE_MEL, np.exp(_LOG_STEP * (mels - _KNEE_MEL)))


def mel_filters(
    edges_hz: NDArray[np.float64], sample_rate: int, fft_samples: int, *, unit_area: bool = True
) -> NDArray[np.float64]:
    """Return triangles, (bands, bins), of unit area or else of unit height."""
    hz = np.fft.rfftfreq(fft_samples, 1 / sample_rate)
    corners = sliding_window_view(edges_hz, 3)
    return np.stack([np.interp(hz, at, [0, 2 / (at[2] - at[0]) if unit_area else 1, 0]) for at in corners])
