"""The log-mel spectrogram that librosa computes, under its parameters' names."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from ..codec.arguments import as_number, as_whole
from ..codec.errors import InputError
from ..codec.types import Floats
from ..models.mel_scale import mel_edges_hz, mel_filters
from .windows import Windower

_MAX_FFT, _MAX_MELS = 1 << 16, 1024
_FRAMES_AT_ONCE = 256
_WINDOW_SHAPES: dict[str, Callable[[int], NDArray[Any]]] = {
    "hann": np.hanning,
    "hamming": np.hamming,
    "blackman": np.blackman,
    "boxcar": np.ones,
}
_CHOICES = {
    "window": tuple(_WINDOW_SHAPES),
    "center": (True, False),
    "pad_mode": ("constant", "reflect"),
    "htk": (True, False),
    "norm": ("slaney", None),
}


@dataclass(frozen=True)
class MelSettings:
    """The arguments of `librosa.feature.melspectrogram`, and then of `librosa.power_to_db`."""

    n_fft: int = 2048
    hop_length: int = 512
    win_length: int | None = None
    window: str = "hann"
    center: bool = True
    pad_mode: Literal["constant", "reflect"] = "constant"
    power: float = 2.0
    n_mels: int = 128
    fmin: float = 0.0
    fmax: float | None = None
    htk: bool = False
    norm: Literal["slaney"] | None = "slaney"
    ref: float | Literal["max"] = 1.0
    amin: float = 1e-10
    top_db: float | None = None

    def __post_init__(self) -> None:
        for name, choices in _CHOICES.items():
            if getattr(self, name) not in choices:
                raise InputError(f"{name} is {getattr(self, name)!r}; give {' or '.join(map(repr, choices))}")
        n_fft = as_whole(self.n_fft, "n_fft")
        for name, most in (
            ("n_fft", _MAX_FFT),
            ("hop_length", n_fft),
            ("win_length", n_fft),
            ("n_mels", _MAX_MELS),
        ):
            if (name != "win_length" or self.win_length is not None) and not (
                1 <= as_whole(getattr(self, name), name) <= most
            ):
                raise InputError(f"{name} is {getattr(self, name)}; give a whole number from 1 to {most}")
        for name, unset in ("power", 1), ("amin", 1), ("ref", "max"), ("top_db", None), ("fmax", None):
            if (value := getattr(self, name)) != unset and not as_number(value, name) > 0:
                raise InputError(f"{name} is {value}; give a number above 0")
        if not as_number(self.fmin, "fmin") >= 0:
            raise InputError(f"fmin is {self.fmin}; give 0 Hz or more")

    @property
    def needs_whole_signal(self) -> bool:
        return self.ref == "max" or self.top_db is not None

    def transform(self, audio: Floats, sample_rate: int) -> Floats:
        """Turn a whole signal, (samples, channels), into (frames, channels, n_mels) in dB."""
        stream = LogMelStream(self, sample_rate, audio.shape[1])
        levels_db = np.concatenate([stream.push(audio), stream.flush()])
        if self.ref == "max" and len(levels_db):
            levels_db -= levels_db.max()
        if self.top_db is not None and len(levels_db):
            levels_db = np.maximum(levels_db, levels_db.max() - np.float32(self.top_db))
        return levels_db


@lru_cache(maxsize=16)
def _tables(settings: MelSettings, sample_rate: int) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Return the window and the filters."""
    high_hz, length = settings.fmax or sample_rate / 2, settings.win_length or settings.n_fft
    if settings.fmin >= high_hz:
        raise InputError(f"fmin is {settings.fmin:g}; give less than {high_hz:g} Hz, where the bands end")
    spare = settings.n_fft - length
    window = np.pad(_WINDOW_SHAPES[settings.window](length + 1)[:-1], (spare // 2, spare - spare // 2))
    edges_hz = mel_edges_hz(settings.fmin, high_hz, settings.n_mels, htk=settings.htk)
    return window, mel_filters(edges_hz, sample_rate, settings.n_fft, unit_area=settings.norm is not None).T


class LogMelStream:
    """Takes (samples, channels) in pieces of any size. It applies neither `top_db` nor a `ref` of "max"."""

    def __init__(self, settings: MelSettings, sample_rate: int, channels: int) -> None:
        self._settings, self._margin = settings, settings.n_fft // 2 if settings.center else 0
        self._window, self._filters = _tables(settings, sample_rate)
        self._windower = Windower(settings.n_fft, settings.hop_length, 0)
        self._recent = np.empty((0, channels), np.float32)  # enough to reflect
        self._has_begun = False

    def push(self, audio: Floats) -> Floats:
        known = np.concatenate([self._recent, audio])
        self._recent = known[-self._margin - 1 :].copy()
        if self._has_begun:
            return self._levels(audio)
        self._has_begun = len(known) > self._margin
        return self._levels(self._padded(known, self._margin, 0) if self._has_begun else known[:0])

    def flush(self) -> Floats:
        if not len(self._recent):
            return self._levels(self._recent)
        if self._has_begun:
            return self._levels(self._padded(self._recent, 0, self._margin)[len(self._recent) :])
        return self._levels(self._padded(self._recent, self._margin, self._margin))

    def _padded(self, audio: Floats, before: int, after: int) -> Floats:
        return np.pad(audio, ((before, after), (0, 0)), self._settings.pad_mode)

    def _levels(self, audio: Floats) -> Floats:
        settings, windows = self._settings, self._windower.push(audio).transpose(0, 2, 1)
        levels_db = np.empty((len(windows), audio.shape[1], settings.n_mels), np.float32)
        ref = 1.0 if settings.ref == "max" else max(settings.ref, settings.amin)
        for at in range(0, len(windows), _FRAMES_AT_ONCE):
            part = slice(at, at + _FRAMES_AT_ONCE)
            spectra = np.abs(np.fft.rfft(windows[part] * self._window)) ** settings.power
            mel = spectra.reshape(-1, spectra.shape[2]) @ self._filters
            levels_db[part] = 10 * np.log10(np.maximum(mel, settings.amin) / ref).reshape(
                levels_db[part].shape
            )
        return levels_db
