"""The stage that makes one stream of several nodes.

Each node's audio is converted to one format, and added in at the place that its capture time gives. A place
is passed on when the other nodes have had `wait_s`, and their longest packet, to bring their audio for it.
Sound that comes later still is not dropped: that node is moved back, until its next digital silence.
Recordings, whose blocks can wait, are never passed on beyond the start of the latest block, so an archive's
mix does not depend on how fast it is read.
"""

import asyncio
import logging
import time
from collections import deque
from collections.abc import AsyncIterable, AsyncIterator, Iterator
from dataclasses import dataclass, field

import numpy as np

from ..codec.arguments import as_number
from ..codec.errors import InputError
from ..codec.types import Floats
from .blocks import Block, check_block
from .io.conform import Conformer
from .tasks import cancel

_USUAL_RATE_HZ = 48_000
_BLOCK_S = 0.02  # passed on at an even pace, whatever the nodes' packets
_MAX_SKEW_S = 2  # a node whose clock is further from the others' is placed by the time that it arrives
_MAX_DRIFT_S = 0.01  # between a node's count of samples and its clock, before single samples slip
_SLIP_SHARE = 0.001
_GAP_S = 0.25  # a node that is further behind its clock has left audio out
_MAX_HELD_S = 60  # of one node, while another that is faster than real time lags behind it

log = logging.getLogger("melwire")


class Mixer:
    """Adds up the blocks of any nodes, by default at 48 kHz and with the channels of the first block."""

    def __init__(
        self, *, sample_rate: int | None = None, channels: int | None = None, wait_s: float = 0.5
    ) -> None:
        self._format = Conformer(sample_rate or _USUAL_RATE_HZ, channels).format
        if not 0 <= as_number(wait_s, "wait_s") <= _MAX_HELD_S:
            raise InputError(f"wait_s is {wait_s}; give 0 to {_MAX_HELD_S}")
        self._wait_s = float(wait_s)

    async def __call__(self, blocks: AsyncIterable[Block]) -> AsyncIterator[Block]:
        mix, source = Mix(*self._format, self._wait_s), aiter(blocks)
        coming = asyncio.ensure_future(anext(source, None))
        try:
            while True:
                await asyncio.wait([coming], timeout=mix.wait_s(time.monotonic()))
                if coming.done():
                    if (block := coming.result()) is None:
                        break
                    mix.add(check_block(block), time.monotonic())
                    coming = asyncio.ensure_future(anext(source, None))
                for mixed in mix.take(time.monotonic()):
                    began_s = time.monotonic()
                    yield mixed
                    mix.postpone(time.monotonic() - began_s)
            for mixed in mix.flush():
                yield mixed
        finally:
            await cancel([coming])


@dataclass
class _Track:
    """One node. Places are samples of the mix."""

    conformer: Conformer
    end: int | None = None  # where its next audio goes, if it follows on
    held_s: float = 0  # in the resampler
    clock_error_s: float = 0
    sound_end: int = 0
    sounded_s: float | None = None  # when its last block came, if that had sound
    sounds: deque[tuple[int, Floats]] = field(default_factory=deque)


class Mix:
    """It reads no clock: `now_s` is any steady one."""

    def __init__(self, sample_rate: int, channels: int, wait_s: float) -> None:
        self._rate, self._channels, self._wait_s = sample_rate, channels, wait_s
        self._block_samples = round(_BLOCK_S * sample_rate)
        self._tracks: dict[tuple[str, str], _Track] = {}
        self._origin_s: float | None = None  # the capture time of place 0
        self._start: int | None = None  # the first place that was passed on
        self._done = self._due = self._end = 0
        self._end_came_s = self._postponed_s = 0.0
        self._arrivals: deque[tuple[float, int]] = deque()  # for the end of each block, when it was heard
        self._packet_s = 0.0
        self._can_wait = True
        self._latest_place = 0  # at which a block has started

    def add(self, block: Block, now_s: float) -> None:
        if not len(block.audio):
            return
        now_s -= self._postponed_s
        if self._origin_s is None:
            self._origin_s, self._end_came_s = block.captured_s, now_s
        self._channels = self._channels or block.audio.shape[1]
        key = block.node, block.stream if block.can_wait else ""  # a node's recordings can overlap
        if key not in self._tracks:
            self._tracks[key] = _Track(Conformer(self._rate, self._channels))
        track = self._tracks[key]
        if block.can_wait:
            place_s = block.captured_s - track.clock_error_s - self._origin_s
            self._latest_place = max(self._latest_place, round(place_s * self._rate))
            if track.end is not None and place_s - track.held_s - track.end / self._rate > _GAP_S:
                self._finish(track)
        self._can_wait &= block.can_wait
        has_sound = bool(block.audio.any())
        if has_sound:
            self._packet_s = max(self._packet_s, min(block.duration_s, 1))
        place = self._place(track, block, now_s, has_sound)
        audio = track.conformer.convert(block)
        track.held_s += block.duration_s - len(audio) / self._rate
        if place is not None:
            self._put(track, place, audio)
            self._extend((track.end or 0) + round(track.held_s * self._rate), now_s)
        track.sounded_s = now_s if has_sound else None

    def wait_s(self, now_s: float) -> float | None:
        """Return how long until `take` may have more, if nothing is added."""
        times_s = [self._arrivals[0][0]] if self._arrivals else []
        times_s += [
            track.sounded_s
            for track in self._tracks.values()
            if track.sounded_s is not None and self._has_fallen_behind(track, _GAP_S)
        ]
        return max(0, min(times_s) - self._held_since_s(now_s)) if times_s else None

    def postpone(self, seconds: float) -> None:
        """A long time in which nothing could be added does not count as waiting."""
        self._postponed_s += seconds if seconds > max(self._wait_s / 2, _BLOCK_S) else 0

    def take(self, now_s: float) -> Iterator[Block]:
        since_s = self._held_since_s(now_s)
        while self._arrivals and self._arrivals[0][0] <= since_s:
            self._due = max(self._due, self._arrivals.popleft()[1])
        stops = [self._latest_place] if self._can_wait else []
        for key, track in list(self._tracks.items()):
            if track.sounded_s is None:
                if key[1] and not track.sounds and self._has_fallen_behind(track, _MAX_HELD_S):
                    del self._tracks[key]
            elif track.sounded_s <= since_s and self._has_fallen_behind(track, _GAP_S):
                self._finish(track)
                self._due = max(self._due, track.sound_end)
            elif self._can_wait and self._has_fallen_behind(track, _MAX_HELD_S / 2):
                self._finish(track)  # before the place of what its resampler holds is passed on
            else:  # in the middle of a sound, so more is on its way
                stops.append(track.sound_end)
        stop = max(min([self._due, *stops]), self._end - _MAX_HELD_S * self._rate)
        return self._pass_on(stop) if stop > 0 else iter(())

    def flush(self) -> Iterator[Block]:
        for track in self._tracks.values():
            self._finish(track)
        return self._pass_on(max((track.end or 0 for track in self._tracks.values()), default=0))

    def _held_since_s(self, now_s: float) -> float:
        return now_s - self._postponed_s - self._wait_s - self._packet_s

    def _has_fallen_behind(self, track: _Track, seconds: float) -> bool:
        """Of live audio, only the clock can tell."""
        return not self._can_wait or (self._latest_place - (track.end or 0)) / self._rate > seconds

    def _finish(self, track: _Track) -> None:
        rest, track.held_s, track.sounded_s = track.conformer.flush(), 0, None
        if track.end is not None:
            self._put(track, track.end, rest)

    def _extend(self, end: int, now_s: float) -> None:
        if end > self._end:
            first = max(self._end, end - round(self._packet_s * self._rate) - self._block_samples) + 1
            for stop in range(first + -first % self._block_samples, end + 1, self._block_samples):
                self._arrivals.append((now_s - (end - stop) / self._rate, stop))
            self._end, self._end_came_s = end, now_s

    def _place(self, track: _Track, block: Block, now_s: float, has_sound: bool) -> int | None:
        """Return where a block belongs by its clock. Silence may come late, so only sound tests a clock."""
        assert self._origin_s is not None
        start_s = block.captured_s - track.clock_error_s - track.held_s - self._origin_s
        present_s = self._end / self._rate + now_s - self._end_came_s
        is_ahead = start_s > present_s + _MAX_SKEW_S and not block.can_wait
        earliest_s = -self._wait_s - self._packet_s if self._start is None else self._done / self._rate
        is_behind = start_s < earliest_s - _MAX_SKEW_S
        if has_sound and (is_ahead or is_behind):
            error_s = start_s - (present_s - block.duration_s)
            if not track.clock_error_s:
                log.warning("%s is %+.1f s off the other nodes; mixing it as it arrives", block.node, error_s)
            track.clock_error_s += error_s
            start_s -= error_s
        elif is_ahead:
            return None
        return round(start_s * self._rate)

    def _put(self, track: _Track, place: int, audio: Floats) -> None:
        if audio.any():
            if track.end is None or track.end != track.sound_end or place - track.end > _GAP_S * self._rate:
                track.end = max(place, track.sound_end) if track.sounds else place
            elif abs(place - track.end) > _MAX_DRIFT_S * self._rate:
                audio = _slipped(audio, longer=place > track.end)
            place = track.end if self._start is None else max(track.end, self._done)
            track.sounds.append((place, audio))
            track.end = track.sound_end = place + len(audio)
        elif len(audio):
            track.end = place + len(audio)

    def _next_sounds(self) -> list[int]:
        return [track.sounds[0][0] for track in self._tracks.values() if track.sounds]

    def _pass_on(self, stop: int) -> Iterator[Block]:
        if self._origin_s is None:
            return
        if self._start is None:  # a node that was heard second may have started first
            self._start = self._done = min([0, *self._next_sounds()])
        while (start := self._done) < stop:
            # Silence gets blocks of its own, which a speaker can skip.
            sound_start = min(self._next_sounds(), default=stop)
            self._done = min(stop, start + self._rate, sound_start if sound_start > start else stop)
            audio = np.zeros((self._done - start, self._channels), np.float32)
            for track in self._tracks.values():
                while track.sounds and track.sounds[0][0] < self._done:
                    place, sound = track.sounds.popleft()
                    sound, rest = sound[: self._done - place], sound[self._done - place :]
                    audio[place - start : place - start + len(sound)] += sound
                    track.sounds.extendleft([(self._done, rest)] if len(rest) else [])
            captured_s = self._origin_s + start / self._rate
            yield Block(audio, self._rate, start - self._start, captured_s, can_wait=self._can_wait)


def _slipped(audio: Floats, *, longer: bool) -> Floats:
    """Repeat or leave out a few samples, spread over the block, each where the wave is flattest."""
    if len(audio) < 2:
        return audio
    slopes = np.abs(np.diff(audio, axis=0)).sum(axis=1)
    stretches = np.array_split(np.arange(len(slopes)), max(1, round(_SLIP_SHARE * len(audio))))
    counts = np.ones(len(audio), int)
    counts[[stretch[slopes[stretch].argmin()] for stretch in stretches]] = 2 if longer else 0
    return np.repeat(audio, counts, axis=0)
