"""When a node records: for a duration, in daily windows or on a duty cycle. Else its source is closed."""

import asyncio
import contextlib
import logging
import math
import time
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, timedelta, tzinfo
from datetime import time as time_of_day

import numpy as np

from ...codec.errors import InputError
from ...config.time_syntax import (
    Position,
    Window,
    parse_duty_cycle,
    parse_position,
    parse_window,
    parse_zone,
)
from ..blocks import Block, wall_clock_offset_s
from .daily_windows import span_on
from .feeder import Item, StreamEnd, StreamStart

_OPENING_S = 3.0  # that a source may take to open, before the wait counts as lost audio
_MIN_SPAN_S = 0.5
_LOOK_EVERY_S = 5.0  # at the clock, which may be set or have stood still meanwhile
_STEP_S = 1.0  # a smaller step of the clock is not worth closing the source for
_SAME_TIME_S = 0.001
_DAYS_AHEAD, _YEAR_DAYS = 3, 370

log = logging.getLogger("melwire")


@dataclass(frozen=True)
class Schedule:
    windows: tuple[Window, ...] = ()  # none means all day
    duty_cycle_s: tuple[float, float] | None = None  # on, and period; counted from a window's start
    zone: tzinfo | None = None  # None is local time
    position: Position | None = None  # for windows that follow the sun

    @classmethod
    def from_settings(
        cls, windows: Iterable[str], duty_cycle: str | None, timezone: str | None, position: str | None
    ) -> "Schedule":
        """Refuse one that would never record."""
        schedule = cls(
            tuple(map(parse_window, windows)),
            parse_duty_cycle(duty_cycle) if duty_cycle else None,
            parse_zone(timezone) if timezone else None,
            parse_position(position) if position else None,
        )
        schedule.next_span(time.time())
        return schedule

    def next_span(self, now_s: float) -> tuple[float, float]:
        """Return the Unix times of the next stretch to record, or of what is left of the present one."""
        today = datetime.fromtimestamp(now_s, self.zone).date()
        for days in range(0, _YEAR_DAYS, _DAYS_AHEAD):  # near a pole, a window may stay shut for months
            for window in self._windows_around(today + timedelta(days)):
                if span := self._first_in(*window, now_s):
                    return span
        raise InputError(
            "no `window=` ever opens at this position, since each ends before it starts; widen it"
        )

    def _windows_around(self, today: date) -> Iterator[tuple[float, float]]:
        """Yield the windows of a few days, joining those that overlap."""
        every = (
            span_on(today + timedelta(days), window, self.zone, self.position)
            for days in range(-2, _DAYS_AHEAD + 1)
            for window in self.windows or [(time_of_day(), time_of_day())]
        )
        if not (spans := sorted(span for span in every if span[0] < span[1])):
            return
        (start_s, end_s), *rest = spans
        for next_start_s, next_end_s in rest:
            if next_start_s > end_s + _SAME_TIME_S or (
                next_start_s > end_s - _SAME_TIME_S and self.duty_cycle_s
            ):
                yield start_s, end_s
                start_s = next_start_s
            end_s = max(end_s, next_end_s)
        yield start_s, end_s

    def _first_in(self, start_s: float, end_s: float, now_s: float) -> tuple[float, float] | None:
        if self.duty_cycle_s:
            on_s, period_s = self.duty_cycle_s
            start_s += period_s * max(0, math.floor((now_s + _MIN_SPAN_S - start_s - on_s) / period_s) + 1)
            end_s = min(end_s, start_s + on_s)
        start_s = max(start_s, now_s)
        return (start_s, end_s) if end_s - start_s >= _MIN_SPAN_S else None


async def on_schedule(
    open_source: Callable[[], AsyncIterator[Block]],
    audio_format: tuple[int, int],
    schedule: Schedule,
    duration_s: float | None,
) -> AsyncIterator[Item]:
    """Yield each stretch as a stream of its own, so that the time between them is no gap in the archive."""
    stop_s, done_s = time.monotonic() + (duration_s or math.inf), 0.0
    if schedule.position:  # so that a mistake in it shows now, and not at dawn
        first = (datetime.fromtimestamp(round(at_s), UTC) for at_s in schedule.next_span(time.time()))
        log.info("the first recording is from %s to %s", *(one.astimezone(schedule.zone) for one in first))
    yield StreamEnd()  # it starts asleep
    while (left_s := stop_s - time.monotonic()) >= _MIN_SPAN_S:
        offset_s = wall_clock_offset_s()
        now_s = time.monotonic() + offset_s
        start_s, end_s = schedule.next_span(done_s if 0 < done_s - now_s < _OPENING_S else now_s)
        if start_s - now_s >= left_s:
            return
        if start_s > now_s:
            await asyncio.sleep(min(start_s - now_s, _LOOK_EVERY_S))
            continue
        yield StreamStart()
        done_s = min(end_s, now_s + left_s)
        async with contextlib.aclosing(
            for_a_while(open_source(), done_s - now_s, audio_format, by_clock=True)
        ) as blocks:
            async for block in blocks:
                if abs(step_s := wall_clock_offset_s() - offset_s) > _STEP_S:
                    log.info("the clock was set by %+.0f s; the schedule follows it", step_s)
                    done_s = 0.0
                    break
                yield block
        yield StreamEnd()


async def for_a_while(
    source: AsyncIterator[Block],
    duration_s: float,
    audio_format: tuple[int, int] | None,
    *,
    by_clock: bool = False,
) -> AsyncGenerator[Block, None]:
    """Yield `duration_s` of a source, and close it; `by_clock` counts the time that it takes to open.

    `audio_format` is the rate and channels of a source that may be absent. It then ends on time, and the
    audio that it owes shows as a jump in `start_sample`.
    """
    began_s, began_unix_s, heard = time.monotonic(), time.time(), False
    deadline_s, shift, end_sample = began_s + duration_s + _OPENING_S, 0, 0

    def nothing(at_s: float) -> Block:
        rate, channels = audio_format or (0, 0)
        return Block(np.empty((0, channels), np.float32), rate, round(at_s * rate), began_unix_s + at_s)

    try:
        while True:
            async with asyncio.timeout(deadline_s - time.monotonic() if audio_format else None):
                if (block := await anext(source, None)) is None:
                    return
            if not heard:
                age_s = max(block.duration_s, time.time() - block.captured_s)  # it may have been held up
                late_s = max(0, time.monotonic() - began_s - age_s) if audio_format else 0
                is_absent = late_s > _OPENING_S
                if is_absent:
                    yield nothing(0)
                heard, shift = True, round(late_s * block.sample_rate) * is_absent - block.start_sample
                end_sample = round((duration_s - late_s * (by_clock and not is_absent)) * block.sample_rate)
            start = min(block.start_sample + shift, max(0, end_sample))
            yield replace(block, audio=block.audio[: max(0, end_sample - start)], start_sample=start)
            if start + len(block.audio) >= end_sample:
                return
            deadline_s = max(deadline_s, time.monotonic() + _OPENING_S)  # a slow crystal is no loss
    except TimeoutError:
        log.warning("the source gave no audio at the end of its time")
        if not heard:
            yield nothing(0)
        yield nothing(end_sample / audio_format[0] if heard and audio_format else duration_s)
    finally:
        if isinstance(source, AsyncGenerator):
            await source.aclose()
