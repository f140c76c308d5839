"""Whether a recording has sound above the band that is ordinarily coded, and so needs the full band."""

import math
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..codec.errors import InputError
from ..codec.mdct import _kernel
from ..codec.packets import MAX_RATE_HZ, CodecModel, EncoderSettings
from ..codec.types import Floats

CODED_BAND_HZ = 20_000
MAX_ORDINARY_RATE_HZ = 48_000  # a higher rate is often chosen for ultrasound

_WINDOW_SAMPLES, _BAND_BINS = 1024, 8
_HANN = np.hanning(_WINDOW_SAMPLES)
_WINDOW = (_HANN * np.sqrt(2 / _WINDOW_SAMPLES / (_HANN**2).sum())).astype(np.float32)
_WINDOWS_AT_ONCE = 64  # a transform of fewer is mostly overhead
_USUAL_LEVEL_STRIDE = 8  # one window in this many counts towards a band's usual level
_LOWEST_DB, _HIGHEST_DB = -160, 20
_CLEARED_SHARE = _SPUR_SHARE = 0.01
_LEVEL_SHARE = 0.2  # without this much of its energy, a recording is 1 dB quieter
_SHORT_SHARE = 0.05  # of a clip that is too short to have a hiss, since its edges count
_STANDS_OUT = 20.0  # 13 dB, which hiss does not reach by chance in a band of this width
_VERY_FAINT, _FAINT, _LOUD = (10 ** (db / 10) for db in (-90, -70, -45))  # mean squares, of full scale


def needs_full_band(blocks: Iterable[Floats], sample_rate: int, channels: int) -> bool:
    """Judge a whole recording. `blocks` is read only at rates where the answer depends on it."""
    if not depends_on_the_sound(sample_rate):
        return sample_rate > MAX_RATE_HZ
    meter = UltrasoundMeter(sample_rate, channels)
    for block in blocks:
        meter.push(block)
    return meter.lost_share() > 0


def depends_on_the_sound(sample_rate: int) -> bool:
    """Lower rates have nothing above the coded band, and higher ones can only be coded in full."""
    return _first_bin(sample_rate) + _BAND_BINS <= _WINDOW_SAMPLES // 2 and sample_rate <= MAX_RATE_HZ


def with_full_band(
    settings: EncoderSettings, model: CodecModel, sample_rate: int, channels: int
) -> EncoderSettings:
    """Return `settings` at the full band, or as they are if the model or the bitrate rules that out."""
    full = replace(settings, full_band=True)
    if sample_rate <= MAX_RATE_HZ:
        try:
            model.packet_encoder(sample_rate, channels, full)
        except InputError:
            return settings
    return full


def describe_loss(share: float, remedy: str) -> str:
    amount = f"{share:.0%}" if share >= 0.01 else "under 1%"
    return f"the sound above {CODED_BAND_HZ // 1000} kHz ({amount} of the energy) is not kept; {remedy}"


def _first_bin(sample_rate: int) -> int:
    return -(-CODED_BAND_HZ * _WINDOW_SAMPLES // max(1, sample_rate)) + 1  # past the window's leakage


class UltrasoundMeter:
    """Tells sound above the coded band from the hiss and the overtones that most recordings have there.

    Hiss is steady and smooth, and overtones are no stronger than the treble just below them. So these count:
    a call, where a band rises over both its own usual level and that treble; a click, where all the bands
    together rise, and outweigh the upper audible range; a steady sound that is stronger than the treble, and
    narrow or loud; a loud one that outweighs the upper audible range, as bush-crickets do; and anything that
    is so large a share that the level would drop without it.

    At ordinary rates, nearly every window is cleared without a transform. Weighting its spectrum by
    (1 - cos w)^4, as its fourth difference does, and scaling that to 1 where the coded band ends, bounds its
    energy above that. A window is cleared if that bound is a hundredth of its energy.
    """

    def __init__(self, sample_rate: int, channels: int) -> None:
        self._sample_rate, self._first_bin = sample_rate, _first_bin(sample_rate)
        self._bands = max(0, (_WINDOW_SAMPLES // 2 + 1 - self._first_bin) // _BAND_BINS)
        self._is_high_rate = sample_rate > MAX_ORDINARY_RATE_HZ
        self._hop = _WINDOW_SAMPLES // 2 if self._is_high_rate else _WINDOW_SAMPLES
        self._held = np.zeros((_WINDOW_SAMPLES // 2, channels), np.float32)  # centres the first window on 0
        self._waiting: list[tuple[Floats, np.ndarray]] = []  # windows, and which give the usual level
        self._samples, self._windows, self._total = 0, 0, 0.0
        self._spectrum = np.zeros((channels, _WINDOW_SAMPLES // 2 + 1))
        # These have a column for each band, and a last one for all of them together.
        self._events = np.zeros((channels, self._bands + 1))
        self._level_counts = np.zeros((channels, self._bands + 1, _HIGHEST_DB - _LOWEST_DB + 1), np.int64)

    def push(self, audio: Floats) -> None:
        if not self._bands:
            return
        self._samples += len(audio)
        step = _WINDOWS_AT_ONCE * _WINDOW_SAMPLES
        for start in range(0, len(audio), step):
            self._take(np.concatenate([self._held, audio[start : start + step]], dtype=np.float32))
            if sum(len(windows) for windows, _ in self._waiting) >= _WINDOWS_AT_ONCE:
                self._transform()

    def lost_share(self) -> float:
        """End the recording. Return the share of its energy that is ultrasound, or 0 if that is only hiss."""
        if not self._bands:
            return 0.0
        self._take(np.pad(self._held, ((0, _WINDOW_SAMPLES - 1), (0, 0))))
        self._held = self._held[:0]
        self._transform()
        high = float(self._spectrum[:, self._first_bin :].sum())
        share = high / self._total if self._total else 0.0
        if self._samples <= _WINDOW_SAMPLES:
            return share if share > _SHORT_SHARE else 0.0
        return share if share and (self._has_event() or self._has_steady_sound(share)) else 0.0

    def _take(self, audio: Floats) -> None:
        count = max(0, (len(audio) - _WINDOW_SAMPLES) // self._hop + 1)
        self._held = audio[count * self._hop :]
        if not count:
            return
        windows = sliding_window_view(audio, _WINDOW_SAMPLES, axis=0)[:: self._hop]
        is_sampled = np.arange(self._windows, self._windows + count) % _USUAL_LEVEL_STRIDE == 1
        self._windows += count
        if not self._is_high_rate:
            is_needed = self._clear(audio[: count * _WINDOW_SAMPLES], is_sampled)
            windows, is_sampled = windows[is_needed], is_sampled[is_needed]
        self._waiting.append((windows, is_sampled))

    def _clear(self, audio: Floats, is_sampled: np.ndarray) -> np.ndarray:
        """Count the energy of the windows that need no transform, and mark the others."""
        count, channels = len(is_sampled), audio.shape[1]
        energies = np.empty((count * channels, 2))
        windows = np.ascontiguousarray(audio).reshape(count, _WINDOW_SAMPLES, channels)
        _kernel.measure_windows(count, _WINDOW_SAMPLES, channels, windows, _WINDOW, energies)
        edge = 2 - 2 * math.cos(2 * math.pi * self._first_bin / _WINDOW_SAMPLES)
        totals, bounds = (energies * [_WINDOW_SAMPLES / 2, _WINDOW_SAMPLES / 2 / edge**4]).T
        is_clear = (bounds <= _CLEARED_SHARE * totals) & np.isfinite(totals)
        is_needed: np.ndarray = is_sampled | ~is_clear.reshape(count, channels).all(axis=1)
        self._total += float(totals.reshape(count, channels)[~is_needed].sum())
        return is_needed

    def _transform(self) -> None:
        if not self._waiting:
            return
        windows, is_sampled = map(np.concatenate, zip(*self._waiting, strict=True))
        self._waiting.clear()
        with np.errstate(over="ignore", invalid="ignore"):
            bins = np.fft.rfft(windows * _WINDOW)
            power = bins.real**2 + bins.imag**2  # (window, channel, bin)
            power[~np.isfinite(power.sum(axis=-1))] = 0
        summed = power.sum(axis=0, dtype=np.float64)
        self._spectrum += summed
        self._total += float(summed.sum())
        bands = self._band_energies(power)
        levels = np.concatenate([bands, bands.sum(axis=-1, keepdims=True)], axis=-1)
        upper_audible = self._between(power, 5_000, CODED_BAND_HZ).sum(axis=-1, keepdims=True)
        is_apart = levels > np.concatenate([_STANDS_OUT * self._treble(power), upper_audible], axis=-1)
        self._events = np.maximum(self._events, levels.max(axis=0, initial=0, where=is_apart))
        sampled = levels[is_sampled]
        _, channel, band = places = np.nonzero(sampled)  # digital silence says nothing of the hiss
        level_db = np.ceil(10 * np.log10(sampled[places])).clip(_LOWEST_DB, _HIGHEST_DB).astype(int)
        np.add.at(self._level_counts, (channel, band, level_db - _LOWEST_DB), 1)

    def _between(self, power: np.ndarray, from_hz: int, to_hz: int) -> np.ndarray:
        first, last = (hz * _WINDOW_SAMPLES // self._sample_rate for hz in (from_hz, to_hz))
        return power[..., first:last]

    def _band_energies(self, power: np.ndarray) -> np.ndarray:
        starts = self._first_bin + _BAND_BINS * np.arange(self._bands)  # the last band takes the rest
        energies: np.ndarray = np.add.reduceat(power, starts, axis=-1)
        return energies

    def _treble(self, power: np.ndarray) -> np.ndarray:
        """Return what each band would hold if it only went on from the sound below it."""
        audible = self._between(power, 14_000, CODED_BAND_HZ).mean(axis=-1, keepdims=True)
        nearer = self._between(power, CODED_BAND_HZ, 24_000).mean(axis=-1, keepdims=True)
        starts_hz = (
            (self._first_bin + _BAND_BINS * np.arange(self._bands)) / _WINDOW_SAMPLES * self._sample_rate
        )
        energies: np.ndarray = _BAND_BINS * np.where(starts_hz > 25_000, np.minimum(audible, nearer), audible)
        return energies

    def _has_event(self) -> bool:
        counts = self._level_counts.cumsum(axis=-1)
        # Together the bands vary too little by chance to need the median, which a long trill would raise.
        quantiles = np.array([0.5] * self._bands + [0.25])[:, None]
        usual_db = _LOWEST_DB + (counts < quantiles * counts[..., -1:]).sum(axis=-1)
        # Noise-shaped dither, which ordinary rates often have, lies between these two.
        least = _VERY_FAINT if self._is_high_rate else _FAINT
        return bool((self._events > np.maximum(least, _STANDS_OUT * 10 ** (usual_db / 10))).any())

    def _has_steady_sound(self, share: float) -> bool:
        mean = self._spectrum / self._windows
        bands = self._band_energies(mean)
        if share > _LEVEL_SHARE and bands.sum(axis=-1).max() > _FAINT:
            return True
        is_apart = bands > _STANDS_OUT / 2 * self._treble(mean)
        outweighs = bands.sum(axis=-1) > self._between(mean, 5_000, CODED_BAND_HZ).sum(axis=-1)
        if (bands.sum(axis=-1, where=is_apart | outweighs[:, None]) > _LOUD).any():
            return True
        beside = np.pad(bands, ((0, 0), (2, 2)))
        is_narrow = bands > _STANDS_OUT * np.maximum(beside[:, :-4], beside[:, 4:])
        is_more_than_a_spur = bands > min(_FAINT, _SPUR_SHARE * self._total / self._windows)
        return bool((is_apart & ((is_narrow & is_more_than_a_spur) | (share > _LEVEL_SHARE))).any())
