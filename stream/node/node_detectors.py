"""Detectors on a node, which hear the original audio beside the encoder, and can choose what is sent.

With `send_on`, each block is held until the detectors have decided about it and the lead-in after it. Audio
that they skip, or are too late for, is sent: a slow or broken detector costs data, and never sound.
"""

import asyncio
import contextlib
import difflib
import hashlib
import logging
import math
import time
from collections import deque
from dataclasses import dataclass, replace

import numpy as np

from ...codec.errors import InputError, MelwireError
from ...config.detect import DEFAULT_DETECTOR
from ...config.send import SendSettings
from ...detect.choice import DetectorChoice
from ...detect.events import Event
from ...detect.labels import labels_named
from ..blocks import Block
from ..stages.detection import IDLE_S, MAX_DELAY_S, Turn, Watcher
from ..tasks import wait
from ..wire.bundles import MAX_CAPTURED_MS
from .event_outbox import EventOutbox

_LONGEST_HELD_BLOCK_S = 0.5
_REAL_TIME_S = 2  # within which of the clock a file's blocks show that it is played as if live
_CLOCK_SHARE = 0.99  # so that a sound card whose clock is fast never seems to be ahead
_LAST_PATIENCE_S = 1.5  # at the end of a live stream, which may be that of the process

log = logging.getLogger("melwire")


@dataclass(eq=False)
class _Held:
    block: Block
    start_s: float  # in its stream
    is_muted: bool
    is_scanned: bool = False


class NodeDetectors:
    """Keep `run` going, and `hear` each block of a stream before its `end`."""

    def __init__(
        self, node: str, settings: SendSettings, outbox: EventOutbox, device: str, precision: str | None
    ) -> None:
        self._node, self._settings, self._outbox = node, settings, outbox
        choice = DetectorChoice(
            settings.detector or (DEFAULT_DETECTOR,), settings.threshold, device, precision
        )
        detectors = choice.load()
        specs = [detector.spec for detector in detectors.detectors]
        labels = [label for spec in specs for label in spec.labels]
        self._wanted_labels = {label for name in settings.send_on for label in _find_labels(name, labels)}
        deciding_s = max(spec.window_s + spec.lookahead_s for spec in specs)
        self._most_held_s = settings.lead_in_s + deciding_s + MAX_DELAY_S
        self._skipped_s: dict[str, float] = {}
        self._watcher = Watcher(detectors, self._skipped_s, MAX_DELAY_S, is_in_order=True)
        self.has_failed = False
        self.gate_id = ""  # changes with anything that changes which audio is sent
        if settings.send_on:
            weights = [hashlib.sha256(path.read_bytes()).digest() for path in choice.files()]
            gate = (
                specs,
                weights,
                sorted(self._wanted_labels),
                settings.threshold,
                settings.lead_in_s,
                settings.tail_s,
            )
            self.gate_id = hashlib.sha256(ascii(gate).encode()).hexdigest()[:16]
        self._turned, self._finished = asyncio.Event(), asyncio.Event()
        self._offline_streams: set[str] = set()  # whose events are for the archive alone
        self._last: Block | None = None  # as the detectors got it
        self._begin()

    @property
    def skipped_s(self) -> float:
        return sum(self._skipped_s.values())

    def _begin(self) -> None:
        self._last, self._offset, self._is_real_time = None, 0, True
        self._held: deque[_Held] = deque()
        self._heard_s = self._released_s = self._began_s = 0.0
        self._unscanned: dict[int, _Held] = {}  # by the sample that the detectors know each by
        self._wanted_s: dict[tuple[str, str, float], tuple[float, float]] = {}
        self._decided_s, self._has_ended = -math.inf, False

    async def run(self) -> None:
        try:
            async with contextlib.aclosing(self._watcher.turns()) as turns:
                async for turn in turns:
                    await self._take(turn)
        except MelwireError as error:
            log.warning("%s; all audio is sent from now on, and no events are found", error)
            self.has_failed = True
            await self._watcher.abandon()
        self._turned.set()
        self._finished.set()
        await asyncio.Event().wait()

    async def finish(self) -> None:
        self._watcher.close()
        await self._finished.wait()

    async def hear(
        self, stream: str, block: Block, *, is_live: bool, is_muted: bool
    ) -> list[tuple[Block, bool]]:
        """Return the blocks that are due for the encoder, each with whether its sound is to be sent."""
        if not is_live:
            self._offline_streams.add(stream)
        self._watcher.wants_unfinished = is_live and bool(self._settings.spool)  # a card is read again
        step = max(1, round(_LONGEST_HELD_BLOCK_S * block.sample_rate))
        if not self._wanted_labels or len(block.audio) <= step:
            return await self._hear(stream, block, is_muted)
        due = []
        for at in range(0, len(block.audio), step):
            start, captured_s = block.start_sample + at, block.captured_s + at / block.sample_rate
            part = replace(
                block, audio=block.audio[at : at + step], start_sample=start, captured_s=captured_s
            )
            due += await self._hear(stream, part, is_muted)
        return due

    async def _hear(self, stream: str, block: Block, is_muted: bool) -> list[tuple[Block, bool]]:
        # As for the encoder, a stream starts at 0, and a source that starts again is appended.
        end = self._last.start_sample + len(self._last.audio) if self._last else 0
        if not self._last or block.start_sample + self._offset < end:
            self._offset = end - block.start_sample
        self._began_s = self._began_s if self._last else time.monotonic()
        self._heard_s += block.duration_s
        self._is_real_time &= abs(block.captured_s + block.duration_s - time.time()) < _REAL_TIME_S
        start, can_wait = block.start_sample + self._offset, block.can_wait and not self._is_real_time
        self._last = Block(
            block.audio,
            block.sample_rate,
            start,
            block.captured_s,
            self._node,
            concealed=is_muted,
            can_wait=can_wait,
            stream=stream,
        )
        self._watcher.idle_s = math.inf if can_wait else IDLE_S  # a file may wait long for room in the spool
        if self._wanted_labels:
            kept = replace(block, audio=np.zeros_like(block.audio)) if is_muted else block
            self._held.append(held := _Held(kept, start / block.sample_rate, is_muted))
            self._unscanned[start] = held
        if not self.has_failed:
            await self._watcher.put(self._last)
        if not self._wanted_labels:
            return [(block, True)]
        due = self._release(math.inf)
        while self._heard_s - self._released_s > self._most_held_s and self._watcher.is_busy:
            if not (can_wait or self._lead_s > 0):
                return due + self._release(self._most_held_s)
            await wait(self._turned, None if can_wait else self._lead_s)
            due += self._release(math.inf)
        return due

    @property
    def _lead_s(self) -> float:
        """A pipe that is faster than real time loses nothing by waiting this long."""
        return _CLOCK_SHARE * self._heard_s - (time.monotonic() - self._began_s)

    async def end(self) -> list[tuple[Block, bool]]:
        """Return the blocks that are still held. A file's events are in the outbox by then."""
        if (last := self._last) and not self.has_failed:
            end = last.start_sample + len(last.audio)
            await self._watcher.put(replace(last, audio=last.audio[:0], start_sample=end, is_last=True))
            if last.can_wait or self._held:
                with contextlib.suppress(TimeoutError):
                    patience_s = min(max(self._lead_s, _LAST_PATIENCE_S), MAX_DELAY_S)
                    async with asyncio.timeout(None if last.can_wait else patience_s):
                        while not (self._has_ended or self.has_failed):
                            await wait(self._turned, None)
        due = self._release(-math.inf)
        self._begin()
        return due

    async def _take(self, turn: Turn) -> None:
        # With those that have ended, so that no kill falls between the two files.
        await self._outbox.keep_unfinished(self._live(turn.unfinished + turn.ended))
        for found_in in {event.stream for event in turn.ended}:
            events = [_timed(event) for event in turn.ended if event.stream == found_in]
            await self._outbox.add(events, is_live=found_in not in self._offline_streams)
        await self._outbox.keep_unfinished(self._live(turn.unfinished))
        stream = self._last.stream if self._last else None
        for block in turn.blocks:
            if block.stream == stream:
                self._has_ended |= block.is_last
                if held := self._unscanned.pop(block.start_sample, None):
                    held.is_scanned = True
        self._offline_streams -= {block.stream for block in turn.blocks if block.is_last}
        for event in (*turn.ended, *turn.open):
            if event.stream == stream and event.label in self._wanted_labels:
                span_s = event.start_s - self._settings.lead_in_s, event.end_s + self._settings.tail_s
                self._wanted_s[event.detector, event.label, event.start_s] = span_s
        own = [block for block in turn.blocks if block.stream == stream]
        if own and stream:  # after muted audio no run is open, and the next may start at once
            reached_s = (
                math.inf
                if self._has_ended
                else own[-1].start_sample / own[-1].sample_rate + own[-1].duration_s
            )
            self._decided_s = min(turn.decided_s[stream], reached_s)
        self._turned.set()

    def _live(self, events: list[Event]) -> list[Event]:
        return [_timed(event) for event in events if event.stream not in self._offline_streams]

    def _release(self, most_held_s: float) -> list[tuple[Block, bool]]:
        """Return the blocks that are decided, and the oldest of any that are held beyond that much audio."""
        due = []
        while self._held:
            held = self._held[0]
            start_s, end_s = held.start_s, held.start_s + held.block.duration_s
            self._wanted_s = {key: span for key, span in self._wanted_s.items() if span[1] > start_s}
            is_wanted = any(from_s < end_s for from_s, _ in self._wanted_s.values())
            is_decided = end_s + self._settings.lead_in_s <= self._decided_s
            if not (
                is_wanted or is_decided or self.has_failed or self._heard_s - self._released_s > most_held_s
            ):
                break
            self._released_s += self._held.popleft().block.duration_s
            self._unscanned.pop(round(start_s * held.block.sample_rate), None)
            due.append(
                (held.block, (is_wanted or not (is_decided and held.is_scanned)) and not held.is_muted)
            )
        return due


def _timed(event: Event) -> Event:
    return replace(event, captured_s=min(max(event.captured_s or 0, 0), MAX_CAPTURED_MS // 1000))


def _find_labels(name: str, labels: list[str]) -> set[str]:
    if found := labels_named(name, labels):
        return found
    near = difflib.get_close_matches(
        name, [*labels, *(part for one in labels for part in one.split("_", 1))], 3
    )
    raise InputError(
        f"`send_on=` names {name!r}, which no detector gives; "
        + (
            f"did you mean {' or '.join(dict.fromkeys(near))}?"
            if near
            else f"give one such as {', '.join(labels[:5])}"
        )
    )
