"""Band levels: a coarse spectrogram that is much the same from the base layer as from the original audio."""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..codec.mdct.geometry import BIN_HZ, overlap_window
from ..codec.packets import frame_samples_at
from ..codec.types import Floats
from .windows import Windower

BANDS = 32
FLOOR_DB = -120.0
_KNEE_HZ = 400  # the bands are of even width under it, and of even ratio above
EDGES_HZ = np.geomspace(40 + _KNEE_HZ, 20_000 + _KNEE_HZ, BANDS + 1) - _KNEE_HZ
_FRAMES_AT_ONCE = 160  # that stay in the processor's cache


def to_power(levels_db: Floats) -> Floats:
    nepers = levels_db * np.float32(np.log(10) / 10)
    power: Floats = np.exp(nepers, out=nepers)
    return power


def to_levels(power: Floats) -> Floats:
    """By the natural logarithm, which numpy vectorises on more processors."""
    levels_db: Floats = np.log(np.maximum(power, np.float32(10 ** (FLOOR_DB / 10)))) * np.float32(
        10 / np.log(10)
    )
    return levels_db


@lru_cache(maxsize=16)
def _pooling(centres: bytes) -> tuple[NDArray[np.intp], Floats, int]:
    """Return each band's first column, the columns' weights, and how many columns count."""
    centres_hz = np.frombuffer(centres, np.float32)
    edges = np.searchsorted(centres_hz, EDGES_HZ)
    return edges[:-1][edges[:-1] < edges[-1]], np.gradient(centres_hz) / np.float32(BIN_HZ), int(edges[-1])


def _pooled(power: Floats, centres_hz: Floats) -> Floats:
    """Turn the power in 25 Hz, (frames, channels, columns), into each band's whole power in dB."""
    firsts, weights, columns = _pooling(centres_hz.astype(np.float32).tobytes())
    mono = power[:, 0] if power.shape[1] == 1 else power.mean(axis=1)
    pooled = np.zeros((len(power), BANDS), np.float32)
    # Unlike a matrix product, this gives the same bits however many frames come at once.
    pooled[:, : len(firsts)] = np.add.reduceat((mono * weights)[:, :columns], firsts, axis=1)
    return to_levels(pooled)


def as_heard_hz(band_centres_hz: Floats, frame_samples: int, sample_rate: int) -> Floats:
    """Full-band frames are short. They are judged as the codec hears them, slowed down."""
    return band_centres_hz * np.float32(frame_samples / frame_samples_at(sample_rate))


def levels_of_frames(frames_db: Floats, band_centres_hz: Floats) -> Floats:
    """Turn the codec's frames into (frames, BANDS) in dB of full scale."""
    starts = range(0, len(frames_db) or 1, _FRAMES_AT_ONCE)
    parts = [_pooled(to_power(frames_db[at : at + _FRAMES_AT_ONCE]), band_centres_hz) for at in starts]
    return np.concatenate(parts)


class AudioLevels:
    """Measures audio as the codec would: frame n is centred on sample n * frame_samples."""

    def __init__(self, sample_rate: int, frame_samples: int, start_sample: int) -> None:
        self._windower = Windower(2 * frame_samples, frame_samples, start_sample + frame_samples)
        self.first_frame = self._windower.next_window
        centres_hz = np.fft.rfftfreq(2 * frame_samples, 1 / sample_rate).astype(np.float32)
        self._centres_hz = centres_hz[centres_hz < EDGES_HZ[-1]]
        window = overlap_window(frame_samples)
        self._window = window * np.float32(np.sqrt(2 * BIN_HZ / sample_rate / np.sum(window**2)))

    def push(self, audio: Floats) -> Floats:
        windows = self._windower.push(audio).transpose(0, 2, 1)
        levels = np.empty((len(windows), BANDS), np.float32)
        for at in range(0, len(windows), _FRAMES_AT_ONCE):
            part = slice(at, at + _FRAMES_AT_ONCE)
            spectra = np.fft.rfft(windows[part] * self._window)[..., : len(self._centres_hz)]
            power: Any = spectra.real**2 + spectra.imag**2
            levels[part] = _pooled(power, self._centres_hz)
        return levels
