"""The log-mel front end: librosa's centred, reflect-padded Slaney mel spectrogram, as a stream."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from ...codec.mdct.geometry import BIN_HZ
from ...codec.types import Floats
from ..mel_scale import mel_edges_hz, mel_filters


@dataclass(frozen=True)
class FrontEnd:
    """Row m is ln(max(mel magnitude, floor)) around sample m * hop_samples. The defaults are LTX-2's."""

    sample_rate: int = 16_000
    fft_samples: int = 1024
    hop_samples: int = 160
    bands: int = 64
    low_hz: float = 0.0
    high_hz: float = 8000.0
    floor: float = 1e-5

    @cached_property
    def edges_hz(self) -> NDArray[np.float64]:
        return mel_edges_hz(self.low_hz, self.high_hz, self.bands)

    @cached_property
    def filters(self) -> NDArray[np.float64]:
        return mel_filters(self.edges_hz, self.sample_rate, self.fft_samples)

    @cached_property
    def window(self) -> NDArray[np.float64]:
        return np.hanning(self.fft_samples + 1)[:-1]

    def to_db(self, rows: Floats) -> Floats:
        """Return what the codec's frames hold: the power in 25 Hz, in dB of full scale."""
        bin_hz = self.sample_rate / self.fft_samples
        # The bands hold mean magnitudes, whose square is pi / 4 of a noise's power.
        gain = 4 / np.pi * bin_hz**2 / np.sum(self.window**2) * 2 * BIN_HZ / self.sample_rate
        decibels: Floats = rows * np.float32(20 / np.log(10)) + np.float32(10 * np.log10(gain))
        return decibels

    def transform(self, audio: Floats) -> Floats:
        """Turn a whole signal, (channels, samples), into (channels, 1 + samples // hop, bands)."""
        stream = MelStream(self, len(audio))
        return np.concatenate([stream.push(audio), stream.flush()], axis=1)


class MelStream:
    """Takes (channels, samples) in chunks of any size and returns (channels, rows, bands)."""

    _BLOCK_ROWS = 256  # transformed at once, to bound memory

    def __init__(self, front_end: FrontEnd, channels: int) -> None:
        self._front_end, self._half = front_end, front_end.fft_samples // 2
        self._audio = np.zeros((channels, 0), np.float32)
        self._next = 0  # where the next window starts in _audio
        self._started = False

    def push(self, audio: Floats) -> Floats:
        self._audio = np.concatenate([self._audio, audio], axis=1)
        if not self._started and self._audio.shape[1] > self._half:
            self._reflect(self._half, 0)
            self._started = True
        return self._rows()

    def flush(self) -> Floats:
        if self._audio.shape[1]:
            self._reflect(0 if self._started else self._half, self._half)
        return self._rows()

    def _reflect(self, before: int, after: int) -> None:
        self._audio = np.pad(self._audio, ((0, 0), (before, after)), mode="reflect")

    def _rows(self) -> Floats:
        front_end, size = self._front_end, self._front_end.fft_samples
        count = max(0, (self._audio.shape[1] - self._next - size) // front_end.hop_samples + 1)
        rows = np.empty((len(self._audio), count, front_end.bands), np.float32)
        if not count:
            return rows
        windows = sliding_window_view(self._audio, size, axis=1)[:, self._next :: front_end.hop_samples]
        for at in range(0, count, self._BLOCK_ROWS):
            block = slice(at, at + self._BLOCK_ROWS)
            mel = np.abs(np.fft.rfft(windows[:, block] * front_end.window)) @ front_end.filters.T
            rows[:, block] = np.log(np.maximum(mel, front_end.floor))
        used = self._next + (count - 1) * front_end.hop_samples  # the last window stays, for the end's mirror
        self._audio, self._next = self._audio[:, used:].copy(), front_end.hop_samples
        return rows
