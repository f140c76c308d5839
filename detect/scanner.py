"""Runs detectors over one stream. Files, live audio and archives all take this path."""

import copy
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from ..codec.errors import InputError, MelwireError, ModelError
from ..codec.packets import frame_samples_at
from ..codec.types import Floats
from .bands import BANDS, AudioLevels, as_heard_hz, levels_of_frames
from .detector import Detector
from .events import Event, extended, in_order, reaches
from .resampling import RunResampler
from .windows import Padding, Windower

ALL_TIME = (-math.inf, math.inf)
_EDGE_FRAMES = 2  # at each end of a run, where the cut itself sounds like a click
_MAX_SAMPLE, _MAX_SCORE = 1e4, 1e9  # JSON has no infinity


class Stretch(Protocol):
    """The part of a `Block` that detectors read."""

    @property
    def audio(self) -> Floats: ...
    @property
    def sample_rate(self) -> int: ...
    @property
    def start_sample(self) -> int: ...
    @property
    def captured_s(self) -> float | None: ...
    @property
    def frames(self) -> Floats: ...
    @property
    def band_centres_hz(self) -> Floats: ...
    @property
    def frame_samples(self) -> int: ...
    @property
    def concealed(self) -> bool: ...


@dataclass(frozen=True)
class DetectorSet:
    detectors: Sequence[Detector]
    threshold: float | None = None  # in place of each detector's own

    @property
    def needs_audio(self) -> bool:
        return any(detector.spec.sample_rate for detector in self.detectors)

    @property
    def needs_frames(self) -> bool:
        return not all(detector.spec.sample_rate for detector in self.detectors)


class Scanner:
    """Takes a stream's stretches in order. Nothing reaches across a gap, and concealed audio is a gap.

    Its events are `source` with their own fields filled in. With `within_s`, only the windows whose
    centres lie in that span count, and the audio around it serves as their context.
    """

    def __init__(
        self, detectors: DetectorSet, source: Event, within_s: tuple[float, float] = ALL_TIME
    ) -> None:
        self._detectors, self._source, self._within_s = detectors, source, within_s
        self._run: _Run | None = None

    @property
    def open_events(self) -> list[Event]:
        """Those that may yet grow."""
        return [event for watch in self._run.watches for event in watch.open.values()] if self._run else []

    def unfinished_events(self) -> list[Event]:
        """Return those that the windows so far would still give, if the stream ended here."""
        return [event for watch in self._run.watches for event in watch.unfinished()] if self._run else []

    @property
    def decided_s(self) -> float:
        """No event that is still unknown will start before this."""
        return min(watch.decided_s for watch in self._run.watches) if self._run else math.inf

    def is_continued_by(self, stretch: Stretch) -> bool:
        return self._run is not None and self._run.is_continued_by(stretch)

    def push(self, stretches: Iterable[Stretch]) -> list[Event]:
        """Return the events that have ended. Many stretches at once cost less, and give the same."""
        events = [event for stretch in stretches for event in self.add(stretch)]
        return events + (self._run.advance() if self._run else [])

    def add(self, stretch: Stretch) -> list[Event]:
        """Keep it for the next `push` or `close`. If it follows a gap, return the last events before that."""
        if stretch.concealed:
            return self.close()
        if not (len(stretch.audio) or len(stretch.frames)):
            return []
        events = [] if self.is_continued_by(stretch) else self.close()
        self._run = self._run or _Run(self._detectors, stretch, self._source, self._within_s)
        self._run.add(stretch)
        return events

    def close(self) -> list[Event]:
        """End the run, and return its last events. More may be pushed afterwards."""
        run, self._run = self._run, None
        return run.advance(is_last=True) if run else []


def _format_of(stretch: Stretch) -> tuple[int, int, int]:
    return stretch.sample_rate, stretch.frame_samples, stretch.audio.shape[1]


class _Run:
    """A part of a stream that has no gap. It makes each detector's input."""

    def __init__(
        self, detectors: DetectorSet, first: Stretch, source: Event, within_s: tuple[float, float]
    ) -> None:
        rate, start = first.sample_rate, first.start_sample
        self._format, self._next_sample = _format_of(first), start
        self._audio: list[Floats] = []
        self._frames: list[Floats] = []
        self._origin_s: float | None = None
        self._needs_audio = detectors.needs_audio
        self._hop = hop = first.frame_samples or frame_samples_at(rate)
        self._centres_hz = as_heard_hz(first.band_centres_hz, hop, rate)
        # A frame comes with the block of audio that it finishes.
        self._next_frame = -(-start // hop) + 1 if start else 0
        self._reads_frames = detectors.needs_frames and bool(first.frame_samples and len(first.frames))
        self._meter = (
            None if self._reads_frames or not detectors.needs_frames else AudioLevels(rate, hop, start)
        )
        first_frame = (self._meter.first_frame if self._meter else self._next_frame) + _EDGE_FRAMES
        self._early_frames, self._late_levels = _EDGE_FRAMES, np.empty((0, BANDS), np.float32)
        self._resamplers: dict[int, RunResampler] = {}
        self.watches = []
        for detector in detectors.detectors:
            row, rows_per_s = first_frame, rate / hop
            if wanted_hz := detector.spec.sample_rate:
                resampler = self._resamplers.setdefault(wanted_hz, RunResampler(rate, wanted_hz, 1, start))
                row, rows_per_s = resampler.start, wanted_hz
            self.watches.append(
                _Watch(detector, detectors.threshold, source, row, rows_per_s, start / rate, within_s)
            )

    def is_continued_by(self, stretch: Stretch) -> bool:
        return stretch.start_sample == self._next_sample and _format_of(stretch) == self._format

    def add(self, stretch: Stretch) -> None:
        self._next_frame += len(stretch.frames)
        if len(stretch.audio):
            self._next_sample += len(stretch.audio)
            if self._needs_audio or self._meter:
                self._audio.append(stretch.audio)
        elif (self._needs_audio or self._meter) and self._next_frame > 1:
            raise InputError('a detector needs audio, and its input has none; give its source output="audio"')
        else:
            self._next_sample = (self._next_frame - 1) * self._hop
        if self._reads_frames:
            self._frames.append(stretch.frames)
        if stretch.captured_s is not None:
            self._origin_s = stretch.captured_s - stretch.start_sample / stretch.sample_rate

    def advance(self, *, is_last: bool = False) -> list[Event]:
        audio = np.concatenate(self._audio) if self._audio else np.empty((0, self._format[2]), np.float32)
        if len(audio) and not -_MAX_SAMPLE <= audio.min() <= audio.max() <= _MAX_SAMPLE:
            audio = np.nan_to_num(audio, posinf=0, neginf=0).clip(-_MAX_SAMPLE, _MAX_SAMPLE)
        inputs: dict[int | None, Floats] = {None: self._levels(audio)}
        if self._resamplers:
            mono = audio if audio.shape[1] == 1 else audio.mean(axis=1, keepdims=True)
            inputs |= {hz: one.push(mono, is_last=is_last)[:, 0] for hz, one in self._resamplers.items()}
        self._audio, self._frames = [], []
        return in_order(
            event
            for watch in self.watches
            for event in watch.push(inputs[watch.spec.sample_rate], self._origin_s, is_last)
        )

    def _levels(self, audio: Floats) -> Floats:
        if self._meter:
            new = self._meter.push(audio)
        elif self._frames:
            new = levels_of_frames(np.concatenate(self._frames), self._centres_hz)
        else:
            return self._late_levels[:0]
        levels = np.concatenate([self._late_levels, new[self._early_frames :]])
        self._early_frames = max(0, self._early_frames - len(new))
        self._late_levels = levels[-_EDGE_FRAMES:].copy()
        return levels[:-_EDGE_FRAMES]


class _Watch:
    """One detector in one run: from rows to windows, to scores, to events."""

    def __init__(
        self,
        detector: Detector,
        threshold: float | None,
        source: Event,
        first_row: int,
        rows_per_s: float,
        start_s: float,
        within_s: tuple[float, float],
    ) -> None:
        self.spec = spec = detector.spec
        self._scorer, self._source = detector.scorer(), replace(source, detector=spec.name)
        self._threshold = spec.threshold if threshold is None else threshold
        self._rows_per_s, self._start_s, self._within_s = rows_per_s, start_s, within_s
        padding: Padding = "constant" if spec.sample_rate else "edge"
        self._windower = Windower(spec.window_rows, spec.hop_rows, first_row, padding)
        self._next_score = self._windower.next_window
        self._origin_s: float | None = None
        self.open: dict[str, Event] = {}

    @property
    def decided_s(self) -> float:
        return self._next_score * self._windower.hop / self._rows_per_s

    def push(self, rows: Floats, origin_s: float | None, is_last: bool) -> list[Event]:
        self._origin_s = origin_s
        ended = self._judge(self._score(self._windower.push(rows)))
        if is_last:
            ended += self._judge(self._score(self._windower.flush()))
            ended += self._judge(self._checked(self._scorer.flush))
        for label, event in list(self.open.items()):
            if is_last or not reaches(event, self.decided_s, self.spec.join_s):
                ended.append(self.open.pop(label))
        return ended

    def unfinished(self) -> list[Event]:
        if not (peek := getattr(self._scorer, "peek", None)):
            return list(self.open.values())
        trial = copy.copy(self)
        trial.open = dict(self.open)
        return [*trial._judge(self._checked(peek)), *trial.open.values()]

    def _centres_s(self, first_window: int, count: int) -> np.ndarray:
        rows = (first_window + np.arange(count)) * self._windower.hop + self._windower.size // 2
        return rows / self._rows_per_s

    def _score(self, windows: Floats) -> Floats:
        if self._within_s != ALL_TIME:
            centres_s = self._centres_s(self._windower.next_window - len(windows), len(windows))
            needed_s = self._within_s[0] - self.spec.memory_s, self._within_s[1] + self.spec.lookahead_s
            first, stop = np.searchsorted(centres_s, needed_s)
            windows, self._next_score = windows[first:stop], self._next_score + int(first)
        if not len(windows):
            return np.empty((0, 0), np.float32)
        return self._checked(lambda: self._scorer.push(windows))

    def _checked(self, score: Callable[[], Floats]) -> Floats:
        name, labels = self.spec.name, len(self.spec.labels)
        try:
            scores = np.asarray(score())
        except MelwireError:
            raise
        except Exception as error:  # other people's code
            raise ModelError(f"the detector {name} failed: {error!r}") from error
        if scores.size and (scores.ndim != 2 or scores.shape[1] != labels):
            raise ModelError(f"the detector {name} gave scores of shape {scores.shape}, not (n, {labels})")
        return scores if scores.size else np.empty((0, labels), np.float32)

    def _judge(self, scores: Floats) -> list[Event]:
        ended, first, windower = [], self._next_score, self._windower
        self._next_score += len(scores)
        centres_s = self._centres_s(first, len(scores))
        for at, column in np.argwhere(scores >= self._threshold).tolist():
            if not self._within_s[0] <= centres_s[at] < self._within_s[1]:
                continue
            row, label = (first + at) * windower.hop, self.spec.labels[column]
            start_s = round(max(self._start_s, row / self._rows_per_s), 3)
            end_s = round(min(windower.end, row + windower.size) / self._rows_per_s, 3)
            score = round(min(float(scores[at, column]), _MAX_SCORE), 4)
            if (event := self.open.get(label)) and reaches(event, start_s, self.spec.join_s):
                self.open[label] = extended(event, end_s, score)
                continue
            ended += [event] if event else []
            captured_s = None if self._origin_s is None else round(self._origin_s + start_s, 3)
            self.open[label] = replace(
                self._source, start_s=start_s, end_s=end_s, label=label, score=score, captured_s=captured_s
            )
        return ended
