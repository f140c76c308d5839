"""A sound card as a sink.

Two buffers stand before the speaker. The jitter buffer covers the network; the card's own covers the times
when this process is not run. Each adds its length to the delay, so they back each other: when a packet is
late, the card's callback waits for it for as long as the card's buffer lasts.
"""

import asyncio
import logging
import math
import time
from collections.abc import AsyncIterable, AsyncIterator
from dataclasses import replace

import numpy as np

from ...codec.arguments import as_number
from ...codec.errors import InputError
from ...codec.packets import FRAMES_PER_S, frame_samples_at
from ...config.receive import BUFFER_MS
from ..blocks import Block, one_stream
from ..tasks import race
from . import devices
from .conform import Conformer
from .jitter import MAX_AHEAD_S, PAUSE_PEAK, JitterBuffer
from .reopening import InputLostError
from .underruns import UnderrunCounter

_MIN_BUFFER_MS, _MAX_FIRST_BUFFER_MS, _MAX_BUFFER_MS = 40, 100, 500
_BUFFER_GROWTH, _MAX_BUFFER_GROWTH = 1.5, 3
_CALM_S = 60  # without an underrun, before the card's buffer may shrink by a step
_QUIET_S = 1  # before that step, which interrupts the card
_PERIODS = 3
_RESERVE_S = 0.005  # of the card's buffer, that is not spent on waiting for a packet
_MARGIN_PACKETS, _MAX_FIRST_MARGIN_S = 0.1, 0.03
_PATIENCE_PACKETS, _MAX_PATIENCE_S = 100, 10
_RESAMPLER_BURST_S = 0.04
_FILE_AHEAD_S = 2
_KEPT_FOR_A_LOST_CARD_S = 2.5
_POLL_S, _WATCH_S, _RETRY_S = 0.1, 0.25, 1.0

log = logging.getLogger("melwire")


class CardSink:
    """Plays blocks on the card with `card` in its name, waiting for it whenever it is unplugged.

    The card's buffer is `buffer_ms` long, or else grows and shrinks to suit the card and the machine.
    """

    def __init__(
        self,
        card: str = "",
        *,
        sample_rate: int | None = None,
        channels: int | None = None,
        buffer_ms: float | None = None,
    ) -> None:
        self._card = devices.check_card_name(card)
        self._conformer = Conformer(sample_rate, channels)
        self._is_adaptive = buffer_ms is None
        self.buffer_ms = self._least_ms = float(_MIN_BUFFER_MS)
        if buffer_ms is not None:
            self.buffer_ms = BUFFER_MS.accept(as_number(buffer_ms, "buffer_ms"), "buffer_ms")
        self._problem = ""  # why the card is not playing
        self._pulled_s = 0.0
        self._card_underruns = self._clipped_samples = 0
        self.buffer: JitterBuffer | None = None  # with its counters, once there is audio

    @property
    def underruns(self) -> int:
        """How often sound broke off, because it came late or because this process was held up."""
        return self._card_underruns + (self.buffer.underruns if self.buffer else 0)

    @property
    def unplayed_s(self) -> float:
        """How much sound was dropped, because the card was away or the stream far ahead of it."""
        return self.buffer.dropped_s if self.buffer else 0

    async def __call__(self, blocks: AsyncIterable[Block]) -> None:
        rest = _whole_packets(one_stream(blocks))
        if (first := await anext(rest, None)) is None:
            return
        audio = self._conformer.convert(first)
        self.buffer = buffer = self._size_buffers(first)
        buffer.push(audio)
        await race(self._fill(buffer, first, rest), self._keep_playing(buffer))
        if self._clipped_samples:
            log.warning("speaker: %d samples beyond full scale were clipped", self._clipped_samples)
        if self._problem and self.unplayed_s:
            raise InputError(f"speaker: {self._problem}; {self.unplayed_s:.1f} s of sound were not played")

    def _size_buffers(self, first: Block) -> JitterBuffer:
        """Who sends short packets wants little delay."""
        packet_s = max(first.duration_s, 1 / FRAMES_PER_S)
        if self._is_adaptive:
            self.buffer_ms = self._least_ms = min(max(_MIN_BUFFER_MS, 1000 * packet_s), _MAX_FIRST_BUFFER_MS)
        margin_s = min(_MARGIN_PACKETS * packet_s, _MAX_FIRST_MARGIN_S)
        margin_s += _RESAMPLER_BURST_S * (first.sample_rate != self._conformer.format[0])
        patience_s = min(_PATIENCE_PACKETS * packet_s, _MAX_PATIENCE_S)
        return JitterBuffer(*self._conformer.format, min_margin_s=margin_s, patience_s=patience_s)

    async def _fill(self, buffer: JitterBuffer, last: Block, blocks: AsyncIterator[Block]) -> None:
        async for block in blocks:
            while block.can_wait and buffer.delay_s > _FILE_AHEAD_S:
                await asyncio.sleep(_POLL_S)
            if block.start_sample < last.start_sample:
                buffer.finish()
            had_dropped, last = bool(buffer.dropped_s), block
            audio = self._conformer.convert(block)
            buffer.push(audio, is_live=not block.can_wait, since_pull_s=time.monotonic() - self._pulled_s)
            if self._problem and not block.can_wait:
                buffer.drop_oldest(keep_s=_KEPT_FOR_A_LOST_CARD_S)
            elif buffer.dropped_s and not had_dropped:
                log.warning(
                    "speaker: over %d s are waiting, so the oldest are dropped; send with `pace=True`",
                    MAX_AHEAD_S,
                )
        buffer.push(self._conformer.flush())
        buffer.finish()
        while buffer.delay_s and not self._problem:
            await asyncio.sleep(_POLL_S)
        buffer.drop_oldest(keep_s=0)
        await asyncio.sleep(2 * self.buffer_ms / 1000 + _POLL_S)  # closing a card discards its buffer

    async def _keep_playing(self, buffer: JitterBuffer) -> None:
        while True:
            try:
                await self._play(buffer)
            except InputLostError as error:
                buffer.hold(True)
                if str(error) != self._problem:
                    log.warning("speaker: %s; retrying", error)
                self._problem = str(error)
                await asyncio.sleep(_RETRY_S)

    async def _play(self, buffer: JitterBuffer) -> None:
        """Open the card and play, until its buffer should have another size."""
        (rate, channels), buffer_s = self._conformer.format, self.buffer_ms / 1000
        counter = UnderrunCounter(buffer_s)

        def fill(data: memoryview) -> None:
            output = np.frombuffer(data, np.float32).reshape(-1, channels)
            asked_s = time.monotonic()
            if buffer.wait(len(output), counter.spare_s(asked_s) - _RESERVE_S):
                buffer.note_wait(time.monotonic() - asked_s)
            audio = buffer.pull(len(output))
            peak = float(np.abs(audio).max(initial=0))
            if not peak <= 1:
                self._clipped_samples += int(np.count_nonzero(~(np.abs(audio) <= 1)))
                audio = np.nan_to_num(audio).clip(-1, 1)
            output[:] = audio
            self._pulled_s = time.monotonic()
            counter.note(self._pulled_s, len(output) / rate, has_sound=peak > PAUSE_PEAK)

        stream = devices.CardStream("playback", rate, channels, self.buffer_ms / _PERIODS, _PERIODS, fill)
        async with devices.running(lambda: devices.playback_card(self._card), stream):
            if self._problem:
                log.info("the speaker is back")
            self._problem = ""
            buffer.hold(False)
            self.buffer_ms = await self._watch(buffer, counter)
            buffer.hold(True)
            await asyncio.sleep(1.5 * buffer_s)  # until the card has played what it has

    async def _watch(self, buffer: JitterBuffer, counter: UnderrunCounter) -> float:
        """Count underruns, and return the next size of the card's buffer when one is due."""
        opened_s, before, reported = time.monotonic(), self._card_underruns, self.underruns
        idle_s = 0.0  # counted, since the clock also runs while this process is held up
        while True:
            pulled_s = self._pulled_s
            await asyncio.sleep(_WATCH_S)
            idle_s = idle_s + _WATCH_S if self._pulled_s == pulled_s else 0
            self._card_underruns = before + counter.underruns
            if idle_s >= devices.STALL_S:
                raise InputLostError("the sound card has stopped")
            if self.underruns.bit_length() > reported.bit_length():  # ever more rarely
                cause = "this machine is too busy" if counter.underruns else "audio came late"
                log.warning("speaker: underrun %d; %s", reported := self.underruns, cause)
            if not self._is_adaptive:
                continue
            if counter.underruns and self.buffer_ms < _MAX_BUFFER_MS:
                grown_ms = max(_BUFFER_GROWTH * self.buffer_ms, 1000 * counter.longest_wait_s)
                grown_ms = math.ceil(min(grown_ms, _MAX_BUFFER_GROWTH * self.buffer_ms, _MAX_BUFFER_MS))
                log.info("speaker: the card's buffer grows to %d ms", grown_ms)
                return grown_ms
            is_calm = time.monotonic() - opened_s > _CALM_S and counter.silent_s > _QUIET_S
            if is_calm and self.buffer_ms > self._least_ms:
                return max(self.buffer_ms / _BUFFER_GROWTH, self._least_ms)


async def _whole_packets(blocks: AsyncIterable[Block]) -> AsyncIterator[Block]:
    """A node's first packet decodes to a frame less than the others. Pad it, or the second comes too late."""
    last_start = None
    async for block in blocks:
        is_first, last_start = bool(block.node) and block.start_sample == 0 != last_start, block.start_sample
        if len(block.audio):
            padding = frame_samples_at(block.sample_rate)
            yield replace(block, audio=np.pad(block.audio, ((padding, 0), (0, 0)))) if is_first else block
