"""Makes one timeline of a live input that comes and goes."""

import asyncio
import contextlib
import logging
import time
from collections.abc import AsyncGenerator, AsyncIterator, Callable
from dataclasses import replace
from typing import Self

from ...codec.errors import MelwireError
from ...codec.types import Floats
from ..blocks import Block, CaptureClock
from ..queues import Item

FIRST_RETRY_S, MAX_RETRY_S = 0.25, 5.0
_SECOND_LOOK_SHARE = 0.25  # of the time that an input may stall
_MAX_HELD_BLOCKS = 1000

OnProblem = Callable[[str | None], object]  # takes the reason when an input is lost, and None when it is back

log = logging.getLogger("melwire")


class InputLostError(MelwireError):
    """A device or a remote stream has stopped, or is not there yet."""


class _Watchdog:
    """Raises TimeoutError if an item takes `stall_s` to come. It sets no timer for each, which is dear.

    It looks twice. If the whole process was held up, the first look comes before the input has had its turn.
    """

    def __init__(self, stall_s: float) -> None:
        self._stall_s, self._loop = stall_s, asyncio.get_running_loop()
        self._taker: asyncio.Task[object] | None = None
        self._second_look_s = _SECOND_LOOK_SHARE * stall_s
        self._asked_s, self._is_overdue, self._has_expired = 0.0, False, False

    async def __aenter__(self) -> Self:
        self._check()
        return self

    async def __aexit__(self, *_: object) -> None:
        self._timer.cancel()

    async def take(self, items: AsyncIterator[Item]) -> Item | None:
        """Return None at their end."""
        self._taker = taker = asyncio.current_task(self._loop)
        self._asked_s, cancels = time.monotonic(), taker.cancelling() if taker else 0
        try:
            return await anext(items, None)
        except asyncio.CancelledError:
            if self._has_expired and taker and taker.uncancel() <= cancels:
                raise TimeoutError from None
            raise
        finally:
            self._taker, self._is_overdue = None, False

    def _check(self) -> None:
        waited_s = time.monotonic() - self._asked_s if self._taker else 0
        if (left_s := self._stall_s - self._second_look_s - waited_s) > 0:
            self._timer = self._loop.call_later(left_s, self._check)
        elif not self._is_overdue:
            self._is_overdue = True
            self._timer = self._loop.call_later(self._second_look_s, self._check)
        elif self._taker:
            self._has_expired = True
            self._taker.cancel()


class LiveDater:
    """Keeps back what comes after a stall, until it is known whether audio was lost or only held up."""

    def __init__(self, name: str, sample_rate: int, least_loss_s: float) -> None:
        self._name, self._sample_rate, self._least_loss_s = name, sample_rate, least_loss_s
        self._clock, self._position, self._has_begun = CaptureClock(sample_rate), 0, False
        self._held: list[Block] = []

    @property
    def is_holding(self) -> bool:
        return bool(self._held)

    def skip(self, samples: int) -> None:
        self._position += samples

    def lose(self, samples: int) -> None:
        if samples:
            log.warning("%s: %.2f s of audio were lost", self._name, samples / self._sample_rate)
        self.skip(samples)

    def push(self, audio: Floats) -> list[Block]:
        clock, position = self._clock, self._position
        self._held.append(Block(audio, self._sample_rate, position, clock.date(position, len(audio))))
        self.skip(len(audio))
        if clock.is_settling and len(self._held) < _MAX_HELD_BLOCKS:
            return []
        if clock.unmade_s > self._least_loss_s and self._has_begun:
            lost = int(clock.unmade_s * self._sample_rate / len(audio)) * len(audio)
            self.lose(lost)
            clock.skip(lost)
            self._held = [replace(block, start_sample=block.start_sample + lost) for block in self._held]
        self._has_begun = True
        return self.flush()

    def flush(self) -> list[Block]:
        held, self._held = self._held, []
        for number, block in enumerate(held[:-1]):
            earlier_s = (held[-1].start_sample - block.start_sample) / self._sample_rate
            held[number] = replace(block, captured_s=held[-1].captured_s - earlier_s)
        return held


async def keep_reading(
    name: str,
    sample_rate: int,
    stall_s: float,
    open_input: Callable[[], AsyncGenerator[Floats | int, None]],
    on_problem: OnProblem | None = None,
) -> AsyncIterator[Block]:
    """Yield an input until it ends of its own accord. It may give a number of samples that it lost.

    When it fails or stalls it is opened again, and the time between shows as a jump in `start_sample`.
    """
    dater = LiveDater(name, sample_rate, stall_s / 2)
    heard_s: float | None = None
    retry_s, problem = FIRST_RETRY_S, ""
    report = on_problem or (lambda _: None)
    while True:
        reopened = True
        try:
            async with contextlib.aclosing(open_input()) as opened, _Watchdog(stall_s) as watchdog:
                while True:
                    audio = await watchdog.take(opened)
                    if audio is None:
                        for block in dater.flush():
                            yield block
                        return
                    if isinstance(audio, int):
                        dater.lose(audio)
                        continue
                    if reopened and heard_s is not None:
                        # In whole blocks, so that they go on ending where packets do.
                        absent = round((time.monotonic() - heard_s) * sample_rate / len(audio)) - 1
                        dater.skip(max(0, absent) * len(audio))
                    if problem:
                        log.info("%s is back", name)
                        report(None)
                    reopened, heard_s, retry_s, problem = False, time.monotonic(), FIRST_RETRY_S, ""
                    for block in dater.push(audio):
                        yield block
        except (InputLostError, TimeoutError) as error:
            for block in dater.flush():
                yield block
            if (reason := str(error) or f"no audio for {stall_s:g} s") != problem:
                log.warning("%s: %s; retrying", name, problem := reason)
                report(reason)
        await asyncio.sleep(retry_s)
        retry_s = min(2 * retry_s, MAX_RETRY_S)
