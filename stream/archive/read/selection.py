"""A span of one node's wall-clock time: which stream is heard when, and what is missing or hidden."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from ....audio import retiming
from ....codec.errors import MelwireError
from ....codec.packets import Output
from ....codec.types import Floats
from ....files.spectrogram import SILENCE_DB
from ...blocks import Block
from ...io.conform import Conformer
from ...wire.ranges import Ranges
from ..recordings import Recording
from ..source_list import Sending, unlisted_precedence
from ..spans import Span, as_spans, iso_time, microseconds
from .catalog import NodeRecordings, Unreadable
from .coverage import MAX_SLIP_S, present_samples
from .tracks import SAME_CLOCK_S, GetModel, Track

_MAX_FILLER = 1 << 20  # values of silence at once
_SEGMENT_TAGS = ("stream", "start_sample", "captured")


@dataclass(frozen=True)
class Overlap:
    """Audio of `stream` that is left out, because an earlier recording has that time."""

    start_s: float
    end_s: float
    stream: str  # ID@INDEX means from that packet on, where a stream's own clock stepped back


@dataclass(frozen=True)
class DamagedSpan:
    """With `mended`, another file held the audio."""

    start_s: float
    end_s: float  # equal to the start if no audio is known to be lost
    path: Path
    reason: str
    mended: bool = False


@dataclass(frozen=True)
class UndecodedSpan:
    """The audio is in the archive, but its model is not at hand."""

    start_s: float
    end_s: float
    stream: str
    reason: str


class Selection:
    """Decodes as it is iterated. `gaps`, `quiet` and `damage` are complete when an iteration has ended."""

    def __init__(
        self,
        node: str,
        span: Span,
        folders: Iterable[NodeRecordings],
        get_model: GetModel,
        stream: str | None = None,
    ) -> None:
        self.node, self.start_s, self.end_s, self._get_model = node, span.start_s, span.end_s, get_model
        self._span_us = microseconds(span.start_s), microseconds(span.end_s)
        self._unreadable: list[Unreadable] = []
        self._tracks: list[Track] = []
        self._parts: list[tuple[int, int, Track]] = []  # in microseconds, in order
        self._present: dict[Track, Ranges] = defaultdict(Ranges)  # samples
        self._sendings: dict[str, Sending] = {}  # by stream
        self._model_errors: dict[Track, MelwireError] = {}
        self.overlaps: list[Overlap] = []
        near = []
        for contents in folders:
            self._unreadable += contents.unreadable
            if stream is None:
                near += [(one, contents) for one in contents.recordings]
            else:
                candidates = (*contents.recordings, *contents.superseded)
                near += [(one, contents) for one in candidates if is_of_stream(one, stream)]
        self._latest_start_s = max((one.start_s for one, _ in near if one.start_s <= self.start_s), default=0)
        self._plan([pair for pair in near if self._is_near(pair[0])])
        infos = [track.info for _, _, track in self._parts]
        self.sample_rate = max((track.clock_hz for _, _, track in self._parts), default=0)
        self.channels = max((info.channels for info in infos), default=0)
        self.samples = round(span.duration_s * self.sample_rate)

    @property
    def is_empty(self) -> bool:
        return not self._parts

    @property
    def streams(self) -> list[str]:
        return list(dict.fromkeys(track.stream for _, _, track in self._parts))

    @cached_property
    def tags(self) -> dict[str, str]:
        return self.tags_at(self.start_s)

    def tags_at(self, start_s: float) -> dict[str, str]:
        """Return those of the first recording heard, with the node, for a file that starts then."""
        start_us, _, track = self._parts[0]
        sample = track.sample_at(start_us / 1e6)
        tags = next((one.read_tags() for one in track.recordings if one.end_sample > sample), None) or {}
        tags = {name: value for name, value in tags.items() if name not in _SEGMENT_TAGS}
        if track.slowdown > 1:
            tags = retiming.in_real_time(tags, track.info.sample_rate)[0]
        rate = track.clock_hz  # what a field recorder wrote tells of the stream's first sample
        tags = retiming.retimed(tags, retiming.Cut(rate, rate, start_s - track.origin_s)).tags
        return tags | {"node": self.node, "captured": iso_time(1000 * start_s)}

    @property
    def sample_format(self) -> str | None:
        """That of its source files, if it is known and they agree."""
        found = set()
        for track in {track for _, _, track in self._parts}:
            if sending := self._sendings.get(track.stream):
                found.add(sending.file.sample_format or None)
            else:
                found.add(track.recordings[0].read_sample_format())
        return found.pop() if len(found) == 1 else None

    @property
    def frame_s(self) -> float:
        return self._decodable_parts()[0][0].frame_s

    @property
    def band_centres_hz(self) -> Floats:
        track = self._decodable_parts()[0][0]
        return track.band_centres_hz(self._get_model(track.info))

    @property
    def gaps(self) -> list[Span]:
        def found(track: Track) -> Ranges:
            return self._present[track] if track in self._model_errors else track.findings.heard

        return as_spans(self._found_us(found).holes(*self._span_us))

    @property
    def undecoded(self) -> list[UndecodedSpan]:
        return [
            UndecodedSpan(start / 1e6, end / 1e6, track.stream, str(self._model_errors[track]))
            for start, end, track in self._parts
            if track in self._model_errors
        ]

    @property
    def quiet(self) -> list[Span]:
        """What the node sent as digital silence: its quiet gate was closed, or it was muted."""
        return as_spans(self._found_us(lambda track: track.findings.quiet))

    @property
    def damage(self) -> list[DamagedSpan]:
        found = [
            DamagedSpan(start_s := max(one.start_s or 0, self.start_s), start_s, one.path, one.reason)
            for one in self._unreadable
            if one.start_s is None or self._latest_start_s <= one.start_s < self.end_s
        ]
        for track in self._tracks:
            for one in track.recordings:
                if one.start_s < self.end_s and one.end_s > self.start_s and one.read_tags() is None:
                    reason = "its header is damaged, and its tags are lost"
                    found.append(DamagedSpan(one.start_s, one.start_s, one.path, reason))
                if not one.has_ending and self.start_s - SAME_CLOCK_S < one.end_s < self.end_s:
                    found.append(DamagedSpan(one.end_s, one.end_s, one.path, "the file ends early"))
            for path, reason, (start, end) in track.findings.damage:
                start_s, end_s = max(track.time_s(start), self.start_s), min(track.time_s(end), self.end_s)
                if start_s < end_s:
                    lost = track.findings.heard.holes(track.sample_at(start_s), track.sample_at(end_s))
                    found.append(DamagedSpan(start_s, end_s, path, reason, mended=not lost))
        return sorted(found, key=lambda damage: damage.start_s)

    def blocks(self, output: Output = "audio") -> Iterator[Block]:
        for track, start, end in self._decodable_parts():
            yield from track.blocks(self._get_model(track.info), output, start, end)

    def audio(self) -> Iterator[Floats]:
        """Yield exactly `samples` samples in one format, with silence where there is no audio."""
        return _laid_out(self._placed_audio(), self.samples, np.zeros(self.channels, np.float32))

    def frames(self) -> Iterator[Floats]:
        """Yield (frames, channels, bands) in dB. Frame n is centred `n * frame_s` into the span."""
        silence = np.full((self.channels, len(self.band_centres_hz)), SILENCE_DB, np.float32)
        count = math.ceil(round((self.end_s - self.start_s) / self.frame_s, 3))
        return _laid_out(self._placed_frames(), count, silence)

    def _is_near(self, recording: Recording) -> bool:
        return recording.end_s > self.start_s - MAX_SLIP_S and recording.start_s < self.end_s + MAX_SLIP_S

    def _plan(self, near: list[tuple[Recording, NodeRecordings]]) -> None:
        """Where two recordings claim one time, the stream that began first stands, or else the later sent."""
        tracks: dict[str, list[Track]] = defaultdict(list)
        present, sendings = self._present, self._sendings
        for one, contents in sorted(near, key=lambda pair: (pair[0].start_s, pair[0].path)):
            if not (track := next((known for known in tracks[one.stream][::-1] if known.adopt(one)), None)):
                tracks[one.stream].append(track := Track(self.node, one))
            for samples in present_samples(one, contents):
                present[track].add(*samples)
            if sending := contents.sendings.get(one.stream):
                sendings[one.stream] = sending
        firsts = {stream: min(parts, key=lambda track: track.start) for stream, parts in tracks.items()}

        def precedence(track: Track) -> tuple[float, ...]:
            if sending := sendings.get(track.stream):
                return *sending.precedence, track.start
            return *unlisted_precedence(firsts[track.stream].origin_s), track.start

        self._tracks = sorted(present, key=precedence)
        taken, parts = Ranges(), []
        placed: dict[str, Ranges] = defaultdict(Ranges)  # two copies may date the same samples differently
        for track in self._tracks:
            name = track.stream if track is firsts[track.stream] else f"{track.stream}@{track.start}"
            fresh = [hole for samples in present[track] for hole in placed[track.stream].holes(*samples)]
            for samples in fresh:
                placed[track.stream].add(*samples)
            for span in _times_us(track, fresh).within(*self._span_us):
                parts += [(*hole, track) for hole in taken.holes(*span)]
                self.overlaps += [Overlap(*hidden, name) for hidden in as_spans(taken.within(*span))]
                taken.add(*span)
        for start, end, track in sorted(parts, key=lambda part: part[0]):
            if self._parts and self._parts[-1][2] is track:  # reading on through a gap fades into it
                start = self._parts.pop()[0]
            self._parts.append((start, end, track))

    def _decodable_parts(self) -> list[tuple[Track, int, int]]:
        """Leave out the streams whose model is missing, and raise if that is all of them."""
        for _, _, track in self._parts:
            try:
                self._get_model(track.info)
            except MelwireError as error:
                self._model_errors[track] = error
        parts = [part for part in self.stretches() if part[0] not in self._model_errors]
        if self._model_errors and not parts:
            raise next(iter(self._model_errors.values()))
        return parts

    def stretches(self) -> Iterator[tuple[Track, int, int]]:
        """Yield each stream that is heard, in order, with its samples that are."""
        for start_us, end_us, track in self._parts:
            yield track, track.sample_at(start_us / 1e6), track.sample_at(end_us / 1e6)

    def as_one_track(self) -> tuple[Track, int, int]:
        """Return its only stream and that stream's samples, whatever the clock did meanwhile."""
        stretches = sorted(self.stretches(), key=lambda stretch: stretch[1])
        track = stretches[0][0]
        for other in {stretch[0] for stretch in stretches} - {track}:
            track.recordings += other.recordings
            other.findings = track.findings
        return track, stretches[0][1], max(end for _, _, end in stretches)

    def _found_us(self, samples_of: Callable[[Track], Ranges]) -> Ranges:
        parts = self.stretches()
        return Ranges(
            span for track, *part in parts for span in _times_us(track, samples_of(track).within(*part))
        )

    def _placed_audio(self) -> Iterator[tuple[int, Floats]]:
        for track, start, end in self._decodable_parts():
            conformer, place, expected = Conformer(self.sample_rate, self.channels), 0, -1
            origin = round((track.origin_s - self.start_s) * self.sample_rate)
            for block in track.blocks(self._get_model(track.info), "audio", start, end, with_frames=False):
                if block.start_sample != expected:
                    yield place, conformer.flush()
                    place = origin + block.start_sample * self.sample_rate // block.sample_rate
                yield place, (audio := conformer.convert(block))
                place, expected = place + len(audio), block.start_sample + len(block.audio)
            yield place, conformer.flush()

    def _placed_frames(self) -> Iterator[tuple[int, Floats]]:
        """Where streams differ in their frames or bands, the nearest stands in for each."""
        wanted_hz, frame_s = self.band_centres_hz, self.frame_s
        for track, start, end in self._decodable_parts():
            info, model = track.info, self._get_model(track.info)
            centres_hz = track.band_centres_hz(model)
            bands = np.searchsorted((centres_hz[1:] + centres_hz[:-1]) / 2, wanted_hz)
            step = track.frame_s / frame_s
            origin = round((track.origin_s - self.start_s) / frame_s)
            for number, decoded in track.decode(model, "frames", max(0, start - info.frame_samples), end):
                frames = decoded.frames[:, :, bands]
                if info.channels != self.channels:
                    frames = frames.max(axis=1, keepdims=True).repeat(self.channels, axis=1)
                low, high = (round(step * edge) for edge in (number, number + len(frames)))
                nearest = np.rint(np.arange(low, high) / step).astype(int) - number
                yield origin + low, frames[nearest.clip(0, len(frames) - 1)]


def _times_us(track: Track, samples: list[tuple[int, int]]) -> Ranges:
    return Ranges(
        (microseconds(track.time_s(start)), microseconds(track.time_s(end))) for start, end in samples
    )


def is_of_stream(recording: Recording, stream: str) -> bool:
    name, _, index = stream.rpartition("@")
    return recording.stream == stream or (
        recording.stream == name and index.isdecimal() and recording.start >= int(index)
    )


def _laid_out(stretches: Iterable[tuple[int, Floats]], length: int, silence: Floats) -> Iterator[Floats]:
    """Put each stretch at its place among `length` rows, and `silence` in the rest."""
    written, step = 0, _MAX_FILLER // silence.size

    def pad(until: int) -> Iterator[Floats]:
        for start in range(written, until, step):
            yield np.broadcast_to(silence, (min(step, until - start), *silence.shape)).copy()

    for place, rows in stretches:
        if len(rows := rows[max(0, written - place) : max(0, length - place)]):
            yield from pad(place)
            yield rows
            written = max(written, place) + len(rows)
    yield from pad(length)
