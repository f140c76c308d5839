"""Makes a detector from examples, and tries it on those that it held out.

Each example is also learnt as it would sound coded, at a low sample rate and over steady noise, since that is
how a node will hear it. Such noise alone is learnt as the background. Pauses within examples are left out.

common_sounds.npy holds the features of speech, instruments and a forest, which most places have and few
folders of examples do. scripts/make_common_sounds.py makes it.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ..codec.packets import FRAMES_PER_S, frame_samples_at
from ..codec.types import Floats
from .bands import BANDS, EDGES_HZ, FLOOR_DB, AudioLevels, as_heard_hz, levels_of_frames, to_levels, to_power
from .detector import softmax
from .learnt import (
    HOP_S,
    SILENT_DB,
    WINDOW_S,
    LearntDetector,
    distances,
    distances_to_groups,
    features_of,
    loudness_db,
    nearest,
)
from .sound_files import SoundFile
from .windows import Windower

BACKGROUND = "background"
FOLDS = 4
COMMON_SOUNDS = Path(__file__).with_name("common_sounds.npy")
_PAUSE_DB = 20  # under an example's loudest window
_MOST_WINDOWS_A_FILE, _MOST_WINDOWS = 60, 8000
_MOST_KEPT, _FEWEST_KEPT = 2000, 100  # windows that a detector holds: in all, but of each label at least
_NOISE_WINDOWS = 600
_NOISE_UNDER_DB = (8, 30)  # an example's loudest frame
_MOST_WAVER_DB = 2.5
_CUTOFFS_HZ = (4000, 8000, 8000, 12_000, 24_000, 24_000)
_STEPS, _DECAY = 200, 0.005
_REACH_QUANTILE, _REACHES = 0.85, (7, 30)
_MARGIN_QUANTILE, _LEAST_MARGIN = 0.7, 0.9
_SAME_SOUND = 4  # a distance in features
_WINDOW_FRAMES = round(WINDOW_S * FRAMES_PER_S)


@dataclass(frozen=True, eq=False)
class Example:
    name: str
    label: str
    windows: Floats  # (n, frames, BANDS)

    @property
    def sounding(self) -> Floats:
        loudness = loudness_db(self.windows)
        return self.windows[np.flatnonzero(loudness > max(loudness.max() - _PAUSE_DB, SILENT_DB))]


def example_of(name: str, label: str, levels: Floats) -> Example:
    """`levels` are a whole file's. Of a long one, the loudest window of each part is kept."""
    if len(levels) < _WINDOW_FRAMES:  # a sound that is cut close would be heard with quiet around it
        spare = _WINDOW_FRAMES - len(levels)
        levels = np.pad(levels, ((spare, spare), (0, 0)), constant_values=FLOOR_DB)
    hop = round(HOP_S * FRAMES_PER_S) // (1 if len(levels) > 4 * _WINDOW_FRAMES else 2)
    windows = Windower(_WINDOW_FRAMES, hop, 0).push(levels)
    frame_power = Windower(_WINDOW_FRAMES, hop, 0).push(to_power(levels).sum(axis=1)).max(axis=1)
    parts = np.array_split(np.arange(len(windows)), min(len(windows), _MOST_WINDOWS_A_FILE))
    return Example(name, label, windows[[part[frame_power[part].argmax()] for part in parts]])


def read_levels(file: SoundFile) -> Floats:
    levels, meter = [np.empty((0, BANDS), np.float32)], None
    for part in file:
        if part.frame_samples and not part.concealed:
            centres_hz = as_heard_hz(part.band_centres_hz, part.frame_samples, part.sample_rate)
            levels.append(levels_of_frames(part.frames, centres_hz))
        elif not part.frame_samples:
            meter = meter or AudioLevels(part.sample_rate, frame_samples_at(part.sample_rate), 0)
            levels.append(meter.push(np.nan_to_num(part.audio, posinf=0, neginf=0)))
    return np.concatenate(levels)


def _spread(count: int, most: int) -> NDArray[np.intp]:
    return np.linspace(0, count - 1, min(count, most)).round().astype(np.intp)


@dataclass(frozen=True)
class _Rows:
    features: Floats
    classes: NDArray[np.intp]  # the background comes after the labels
    files: NDArray[np.intp]  # -1 for noise

    def where(self, wanted: NDArray[np.bool_] | NDArray[np.intp]) -> "_Rows":
        return _Rows(self.features[wanted], self.classes[wanted], self.files[wanted])


def learn(name: str, examples: Sequence[Example]) -> tuple[LearntDetector, list[str]]:
    """Return a detector made from all examples, and the label of each by one that was made without it."""
    labels = tuple(sorted({example.label for example in examples} - {BACKGROUND}))
    rows, guesses = _training_rows(examples, labels), [""] * len(examples)
    # In order of their labels, so that each fold has its share of each.
    order = sorted(range(len(examples)), key=lambda number: examples[number].label)
    for held_out in (order[fold::FOLDS] for fold in range(min(FOLDS, len(order)))):
        detector = _fit(name, labels, rows.where(~np.isin(rows.files, held_out)))
        for number in held_out:
            guesses[number] = _guess(detector, examples[number])
    return _fit(name, labels, rows), guesses


def _guess(detector: LearntDetector, example: Example) -> str:
    """Return the label that the file's events would mostly have, or the background if it would have none."""
    scores = detector.score(example.windows)
    found = np.where(scores >= detector.spec.threshold, scores, 0).sum(axis=0)
    return detector.labels[found.argmax()] if found.any() else BACKGROUND


def _noise(random: np.random.Generator, count: int) -> Floats:
    """Return the power of noises from white to brown, with bumps, gusts and drops, at about 0 dB."""
    widths_hz, octaves = np.diff(EDGES_HZ), np.log2(EDGES_HZ[1:] / 1000)
    bumps_db = np.cumsum(random.normal(0, 2, (count, BANDS)), axis=1)
    shapes = widths_hz * 10 ** ((random.uniform(-7, 1, (count, 1)) * octaves + bumps_db) / 10)
    freedom = widths_hz / FRAMES_PER_S * 0.7 + 0.5
    flutter = random.gamma(freedom, 1 / freedom, (count, _WINDOW_FRAMES, BANDS))
    gusts_db = random.normal(0, 1, (count, _WINDOW_FRAMES, 1)) * random.uniform(0, 1, (count, 1, 1))
    drops_db = random.exponential(1, flutter.shape) * random.uniform(0, 2, (count, 1, 1))
    flutter *= 10 ** ((np.cumsum(gusts_db, axis=1) / 2 + gusts_db + drops_db) / 10)
    noise: Floats = (flutter * (shapes / shapes.sum(axis=1, keepdims=True))[:, None]).astype(np.float32)
    return noise


def _wavering(random: np.random.Generator, power: Floats) -> Floats:
    """The base layer gives a gliding tone a level that wavers by some decibels.

    Its pitch may differ from the example's too.
    """
    steps = random.normal(0, 1, (len(power), _WINDOW_FRAMES + 1, 1))
    waver_db = (steps[:, 1:] + steps[:, :-1]) * random.uniform(0, _MOST_WAVER_DB, (len(power), 1, 1))
    moved, share = np.roll(power, random.choice([-1, 1]), axis=2), random.uniform(0, 0.7, (len(power), 1, 1))
    moved[..., [0, -1]] = power[..., [0, -1]]
    wavering: Floats = (((1 - share) * power + share * moved) * 10 ** (waver_db / 10)).astype(np.float32)
    return wavering


def _narrowed(random: np.random.Generator, power: Floats) -> Floats:
    cutoffs_hz = random.choice(_CUTOFFS_HZ, (len(power), 1, 1))
    kept = np.clip((cutoffs_hz - EDGES_HZ[:-1]) / np.diff(EDGES_HZ), 0, 1)
    return to_levels(power * kept.astype(np.float32))


def _training_rows(examples: Sequence[Example], labels: tuple[str, ...]) -> _Rows:
    random, background = np.random.default_rng(0), len(labels)
    noises = _noise(random, _NOISE_WINDOWS)
    parts = [
        (features_of(_narrowed(random, noises)), np.full(len(noises), background), np.full(len(noises), -1))
    ]
    for number, example in enumerate(examples):
        label = labels.index(example.label) if example.label in labels else background
        windows = example.windows if label == background else example.sounding
        windows = windows[_spread(len(windows), max(2, _MOST_WINDOWS // len(examples)))]
        power, loudness = to_power(windows), loudness_db(windows)
        variants = [windows, _narrowed(random, _wavering(random, power))]
        for sound in power, _wavering(random, power):
            gains = to_power(loudness - random.uniform(*_NOISE_UNDER_DB, len(windows)).astype(np.float32))
            noise = noises[random.integers(len(noises), size=len(windows))] * gains[:, None, None]
            variants.append(_narrowed(random, sound + noise))
        features = features_of(np.concatenate(variants))
        parts.append((features, np.full(len(features), label), np.full(len(features), number)))
    return _Rows(*map(np.concatenate, zip(*parts, strict=True)))


def typical_features(examples: Sequence[Example], count: int) -> Floats:
    """Return that many of the features that would be learnt from one label's examples."""
    rows = _training_rows(examples, (examples[0].label,))
    features = rows.features[rows.files >= 0]
    return features[_spread(len(features), count)]


def _fit(name: str, labels: tuple[str, ...], rows: _Rows) -> LearntDetector:
    mean = rows.features.mean(axis=0)
    rows = replace(rows, features=rows.features - mean)
    common = np.load(COMMON_SOUNDS).astype(np.float32) - mean
    kept, reaches, margins = [], [], []
    is_wanted = np.ones(len(rows.classes), bool)
    noise = np.flatnonzero(rows.files < 0)
    for label in range(len(labels)):
        own = np.flatnonzero(rows.classes == label)
        sounds = rows.where(own[_spread(len(own), max(_FEWEST_KEPT, _MOST_KEPT // len(labels)))])
        apart = distances(sounds.features, sounds.features)
        to_others = nearest(np.where(sounds.files[:, None] == sounds.files, _REACHES[1], apart))
        kept.append(sounds.features)
        reaches.append(np.clip(np.quantile(to_others, _REACH_QUANTILE), *_REACHES))
        # A label that is itself speech has large ratios to speech, and so is not refused for being like it.
        ratios = to_others[:, None] / distances_to_groups(sounds.features, common)
        margins.append(np.maximum(np.quantile(ratios, _MARGIN_QUANTILE, axis=0), _LEAST_MARGIN))
        # Noise that is like a label's own sound, as it is like rain, must not be learnt as the background.
        is_wanted[noise] &= distances(rows.features[noise], sounds.features).min(axis=1) > _SAME_SOUND
    weights = _regression(rows.where(is_wanted), len(labels) + 1)
    starts = np.cumsum([0, *map(len, kept[:-1])])
    return LearntDetector(
        name,
        labels,
        mean,
        weights,
        np.concatenate(kept),
        starts,
        np.array(reaches, np.float32),
        common,
        np.array(margins, np.float32),
    )


def _regression(rows: _Rows, classes: int) -> Floats:
    """Fit a softmax regression in which every class weighs the same, by Adam."""
    inputs = np.concatenate([rows.features, np.ones((len(rows.features), 1), np.float32)], axis=1)
    counts = np.bincount(rows.classes, minlength=classes)
    shares = (1 / counts[rows.classes] / np.count_nonzero(counts)).astype(np.float32)[:, None]
    targets = np.eye(classes, dtype=np.float32)[rows.classes]
    weights, momentum, energy = np.zeros((3, inputs.shape[1], classes), np.float32)
    for step in range(1, _STEPS + 1):
        gradient = inputs.T @ ((softmax(inputs @ weights) - targets) * shares) + _DECAY * weights
        momentum, energy = 0.9 * momentum + 0.1 * gradient, 0.99 * energy + 0.01 * gradient**2
        rate = 0.05 * (1 - step / (_STEPS + 1))
        weights -= rate * momentum / (np.sqrt(energy / (1 - 0.99**step)) + 1e-8)
    fitted: Floats = weights
    return fitted
