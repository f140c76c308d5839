"""Made-up sounds for the simulated nodes of `melwire demo --monitor`."""

from typing import Any

import numpy as np

from ..codec.types import Floats

RATE_HZ, LENGTH_S = 16_000, 12

_TIME_S = np.arange(LENGTH_S * RATE_HZ) / RATE_HZ


def _tone(frequency_hz: Any) -> Any:
    return np.sin(2 * np.pi * np.cumsum(frequency_hz + 0 * _TIME_S) / RATE_HZ)


def _in_a_room(sound: Any, noise: float) -> Floats:
    hiss = np.convolve(np.random.default_rng(0).standard_normal(len(sound)), 0.8 ** np.arange(30), "same")
    return np.asarray(sound + noise * hiss, np.float32)[:, None]


def birds(pitch_hz: float = 3200, sweep_hz: float = 900, loudness: float = 0.1) -> Floats:
    phase = _TIME_S * 4 % 1
    song = (
        _tone(pitch_hz + sweep_hz * (np.sin(_TIME_S * np.pi / 2) - 1.5 * phase)) * np.sin(np.pi * phase) ** 4
    )
    return _in_a_room(loudness * song * (_TIME_S % 3 < 2), 0.001)


def rain(loudness: float) -> Floats:
    return _in_a_room(loudness * np.random.default_rng(1).laplace(size=len(_TIME_S)), loudness / 2)


def pump(speed_hz: float = 140, swing_hz: float = 45) -> Floats:
    turning_hz = speed_hz + swing_hz * np.sin(2 * np.pi * _TIME_S / LENGTH_S)
    hum = sum(_tone(turning_hz * harmonic) / harmonic for harmonic in (1, 2, 3, 5, 8, 13, 21))
    return _in_a_room(0.08 * hum * (speed_hz > 0), 0.002)


def chime() -> Floats:
    pitch_hz, age_s = (
        np.where(_TIME_S % 4 < 1, 660, 523),
        np.where(_TIME_S % 4 < 1, _TIME_S % 4, _TIME_S % 4 - 1),
    )
    bell = sum(_tone(pitch_hz * ratio) * np.exp(-2 * ratio * age_s) / ratio for ratio in (1, 2.76, 5.4, 8.93))
    return _in_a_room(0.2 * bell, 0.0003)


def doorstep() -> Floats:
    """A chime that is rare enough to be unusual."""
    quiet = _in_a_room(0 * _TIME_S, 0.0003)
    return np.concatenate([quiet[:RATE_HZ], chime()[: 4 * RATE_HZ], quiet, quiet])
