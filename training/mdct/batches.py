"""Augmented batches: speed, colour, rooms, mixes and bandwidth, all in one pair of Fourier transforms."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ...codec.mdct import geometry as g
from ...codec.types import Floats
from .corpus import NARROW_RATE_HZ, Clip, Corpus

Spectrum = NDArray[np.complex64]

WIDE_RATE_HZ = 40_000  # exactly the coded 20 kHz
FRAMES = 32  # of 20 ms, in an excerpt
INDEPENDENT_QUALITY_RISE = 15  # such packets are not used at the lowest rates
PAIR_TRIES, LEAST_COHERENCE = 3, 0.4
STEADY_NOISE_SHARE = 0.2
_SPARE_BLOCKS = 4  # a block each side for the overlap, and one that fades
_FAST_SIZES = np.unique([2**a * 3**b * 5**c for a in range(4, 19) for b in range(5) for c in range(4)])


@dataclass(frozen=True)
class BatchKind:
    rate_hz: int
    primaries: int
    sides: int
    pool_shares: tuple[float, float, float, float]  # narrow, wide, rendered, wide voices
    usual_quality: tuple[int, int, int]  # least, likeliest, most
    lower_bandwidths: tuple[int, ...]  # in bins: they stand for the sample rates below
    lower_share: float  # of rows, which have one of those
    independent_share: float  # of batches, coded in packets of a frame or two that each parse alone
    split: int = 1  # frames in 20 ms. The networks are not told: to them, a split of 2 is an octave down


NARROW = BatchKind(NARROW_RATE_HZ, 15, 1, (0.78, 0.05, 0.07, 0.1), (50, 95, 190), (160, 160, 220), 0.1, 0.17)
VOICE = BatchKind(WIDE_RATE_HZ, 13, 1, (0.52, 0.04, 0.04, 0.4), (60, 130, 210), (440, 480, 640), 0.2, 0.04)
WIDE = BatchKind(WIDE_RATE_HZ, 12, 3, (0.04, 0.74, 0.22, 0), (90, 175, 265), (440, 480, 640), 0.1, 0.04)
CALL = BatchKind(48_000, 9, 1, (0.7, 0.08, 0.02, 0.2), (60, 115, 190), (160, 160, 160, 320), 0.6, 0.8, 2)


@dataclass(frozen=True)
class Batch:
    audio: Floats  # (row, sample); the last rows are the sides of the first
    angles: Floats  # (sides, 1): the rotation that made each pair from left and right
    coded_bins: NDArray[np.int64]  # (row,)
    qualities: Floats  # (row, frame): asked of a frame at the row's usual level
    syncs: int  # sync points in each row
    noisy: NDArray[np.bool_]  # (row,): steady noise was added


def _covariance(pair: Floats) -> NDArray[np.float64]:
    emphasised = pair[:, 1:] - np.float32(0.9) * pair[:, :-1]
    return np.asarray(emphasised @ emphasised.T, np.float64)


class Batches:
    def __init__(self, corpus: Corpus, kind: BatchKind, random: np.random.Generator) -> None:
        self._pools = corpus.narrow, corpus.wide, corpus.rendered, corpus.wide_voices
        self._kind, self._random = kind, random
        self._hop, self._frames = kind.rate_hz // g.FRAMES_PER_S // kind.split, FRAMES * kind.split
        self._blocks = (FRAMES + _SPARE_BLOCKS) * kind.split
        self._samples = self._blocks * self._hop
        self._hz = np.fft.rfftfreq(self._samples, 1 / kind.rate_hz)
        self._rooms = [self._room() for _ in range(48)]
        self._colours = [self._colour() for _ in range(256)]

    def draw(self) -> Batch:
        kind, random = self._kind, self._random
        bins = np.full(kind.primaries, self._hop)
        bins[random.random(kind.primaries) < kind.lower_share] = random.choice(kind.lower_bandwidths)
        noisy = random.random(kind.primaries) < STEADY_NOISE_SHARE
        items = [
            self._pair(bins[row], noisy[row])
            if row < kind.sides
            else self._item(False, bins[row], noisy[row])
            for row in range(kind.primaries)
        ]
        angles = np.array([self._principal_angle(item) for item in items[: kind.sides]], np.float32)
        pairs = [
            np.array([[np.cos(a), np.sin(a)], [-np.sin(a), np.cos(a)]]) @ item
            for a, item in zip(angles, items, strict=False)
        ]
        rows = [pair[0] for pair in pairs] + [item[0] for item in items[kind.sides :]]
        audio = np.stack(rows + [pair[1] for pair in pairs])

        qualities = random.triangular(*kind.usual_quality, (kind.primaries, 1))
        anywhere = random.random(kind.primaries) < 0.2
        qualities[anywhere] = random.uniform(0, g.MAX_QUALITY + 10, (anywhere.sum(), 1))
        frames = self._frames
        syncs = frames // int(random.choice([1, 1, 2])) if random.random() < kind.independent_share else 1
        qualities += INDEPENDENT_QUALITY_RISE * (syncs > 1)
        moved = np.arange(frames) > random.integers(3 * frames, size=(kind.primaries, 1))
        qualities = qualities + moved * random.normal(0, 10, (kind.primaries, 1))
        with_sides = np.r_[: kind.primaries, : kind.sides]
        asked = qualities[with_sides].astype(np.float32)
        return Batch(audio, angles[:, None], bins[with_sides], asked, syncs, noisy[with_sides])

    def _pair(self, bins: int, noisy: bool) -> Floats:
        """Prefer coherent channels, since the encoder codes the others as two lone ones."""
        for _ in range(PAIR_TRIES):
            pair = self._item(True, bins, noisy)
            (left, both), (_, right) = _covariance(pair)
            if both**2 > LEAST_COHERENCE * left * right:
                break
        return pair

    def _item(self, stereo: bool, bins: int, noisy: bool) -> Floats:
        random = self._random
        spectrum = self._source(self._clip(stereo), stereo)
        if random.random() < 0.2:
            other = self._pools[random.choice([1, 1, 2])].draw(random)
            spectrum = spectrum + self._source(other, stereo) * np.float32(10 ** random.uniform(-1.7, 0))
        if noisy:
            spectrum = spectrum + self._steady_noise(len(spectrum)) * np.float32(
                10 ** random.uniform(-1.7, -0.3)
            )
        spectrum[:, self._hz > bins * g.BIN_HZ * self._kind.split] = 0
        if random.random() < 0.02:
            spectrum[:, 0] += self._samples * random.normal(0, 1)
        spare = (self._blocks - self._frames - 2) // 2 * self._hop
        audio: Floats = np.fft.irfft(spectrum)[:, spare:-spare].astype(np.float32)
        if random.random() < 0.03:
            limit = np.abs(audio).max() * random.uniform(0.2, 0.8)
            audio = audio.clip(-limit, limit)
        if random.random() < 0.03:
            audio[:, : random.integers(audio.shape[1] // 2)] = 0
        return audio

    def _clip(self, stereo: bool) -> Clip:
        clip = self._pools[self._random.choice(len(self._pools), p=self._kind.pool_shares)].draw(self._random)
        return self._clip(False) if stereo and len(clip.samples) == 1 else clip

    def _source(self, clip: Clip, stereo: bool) -> Spectrum:
        random = self._random
        speed = np.exp(random.normal(0, 0.09)) if random.random() < 0.6 else 1
        if clip.rate_hz <= self._kind.rate_hz <= NARROW_RATE_HZ:
            speed = max(speed, 1 / speed) if random.random() < 0.7 else speed  # keep the top band filled
        wanted = self._samples * speed * clip.rate_hz / self._kind.rate_hz
        size = int(_FAST_SIZES[np.abs(_FAST_SIZES - wanted).argmin()])
        audio = clip.excerpt(random, size)
        if not stereo and len(audio) == 2:
            audio = audio[:1] + np.float32(random.choice([0, 1])) * audio[1:]
        fade = g.overlap_window(size // (FRAMES + _SPARE_BLOCKS))
        audio[:, : len(fade) // 2] *= fade[: len(fade) // 2]
        audio[:, -len(fade) // 2 :] *= fade[len(fade) // 2 :]
        found = np.fft.rfft(audio)[:, : len(self._hz)]
        spectrum = np.zeros((len(audio), len(self._hz)), np.complex64)
        spectrum[:, : found.shape[1]] = found * np.float32(self._samples / size)
        if clip.rate_hz <= NARROW_RATE_HZ < self._kind.rate_hz and random.random() < 0.85:
            self._extend(spectrum, int(found.shape[1] * 0.92))
        if random.random() < 0.6:
            spectrum *= self._colours[random.integers(len(self._colours))]
        placed = stereo and len(spectrum) == 1
        if placed:
            angle = random.normal(np.pi / 4, 0.2)
            spectrum = spectrum * np.array([[np.cos(angle)], [np.sin(angle)]], np.float32)
        if random.random() < (0.85 if placed else 0.12):
            rooms = np.stack([self._rooms[i] for i in random.choice(len(self._rooms), len(spectrum), False)])
            spectrum = spectrum * (1 + rooms * np.float32(10 ** random.uniform(-1.2, 0.1)))
        return spectrum

    def _extend(self, spectrum: Spectrum, top: int) -> None:
        """Make a full-band voice of a 16 kHz one by repeating its top octave, ever fainter."""
        width, added = top // 2, spectrum.shape[1] - top
        copies = np.tile(spectrum[:, top - width : top], (1, added // width + 1))[:, :added]
        fall_db = self._random.uniform(0, 8) + np.linspace(0, self._random.uniform(5, 30), added)
        spectrum[:, top:] = copies * 10 ** (-fall_db / 20)

    def _steady_noise(self, channels: int) -> Spectrum:
        """White to brown, at unit power. Fixed stripes in the fill are plainest in such noise."""
        shape = (self._hz + 100) ** -max(0, self._random.uniform(-0.4, 1))
        parts = self._random.standard_normal((channels, 2 * len(shape)), np.float32).view(np.complex64)
        return np.asarray(parts * shape * (self._samples / 2 / np.linalg.norm(shape)), np.complex64)

    def _room(self) -> Spectrum:
        time_s = np.arange(self._samples) / self._kind.rate_hz
        tail = self._random.standard_normal(self._samples) * (time_s > 0.003)
        tail *= np.exp(-6.9 * time_s / self._random.uniform(0.15, 1.2))
        response = np.fft.rfft(tail / np.linalg.norm(tail)) / (1 + self._hz / self._random.uniform(2e3, 2e4))
        return np.asarray(response, np.complex64)

    def _colour(self) -> Floats:
        random = self._random
        knots_db = random.normal(0, 3.5, 9) + np.linspace(-1, 1, 9) * random.normal(0, 5)
        gain = 10 ** (np.interp(np.log(self._hz + 50), np.linspace(4, 10, 9), knots_db) / 20)
        if random.random() < 0.15:
            gain /= np.hypot(1, (self._hz / random.uniform(3000, 18000)) ** random.choice([2, 6, 40]))
        if random.random() < 0.1:
            gain /= np.hypot(1, (random.uniform(60, 400) / (self._hz + 1)) ** 3)
        return gain.astype(np.float32)

    @staticmethod
    def _principal_angle(pair: Floats) -> float:
        (left, both), (_, right) = _covariance(pair)
        return float(np.arctan2(2 * both, left - right) / 2)
