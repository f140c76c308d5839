"""A live source is dated rightly, and loses nothing quietly, when the whole process is held up."""

import asyncio
import contextlib
import time
from types import SimpleNamespace

import numpy as np
import pytest

from melwire.stream import RawFormat, read_audio
from melwire.stream.io import sources
from melwire.stream.io.reopening import keep_reading
from melwire.stream.node.schedule import for_a_while

from .helpers import collect
from .rig import RATE, s16, voice
from .test_sources import pipe_holding

EPOCH_S, TENTH = 1e9, RATE // 10


@pytest.fixture
def clock(monkeypatch):
    made = SimpleNamespace(now_s=0.0)
    fake = SimpleNamespace(monotonic=lambda: made.now_s, time=lambda: EPOCH_S + made.now_s)
    monkeypatch.setattr("melwire.stream.blocks.time", fake)
    return made


def card(clock, stall_s, buffer_s):
    """Each block holds the time at which it was captured. The card keeps the newest through a stall."""

    async def capture():
        for tenth in range(200):
            is_held_up = stall_s[0] <= tenth / 10 < stall_s[1]
            if not is_held_up or tenth / 10 >= stall_s[1] - buffer_s:
                clock.now_s = max(clock.now_s, (tenth + 1) / 10, stall_s[1] * is_held_up)
                yield np.full((TENTH, 1), tenth / 10, np.float32)

    return keep_reading("mic", RATE, 2, capture)


@pytest.mark.parametrize("stall_s", [(0, 1.5), (0, 3), (1, 2.5), (1, 3.5), (1, 4), (1, 6), (1, 12)], ids=str)
async def test_audio_keeps_its_time_through_a_stall_and_a_loss_is_named(clock, caplog, stall_s):
    found = await collect(card(clock, stall_s, buffer_s=3))
    lost_s = max(0, stall_s[1] - stall_s[0] - 3)
    assert len(found) == 200 - 10 * lost_s
    true_s = [float(block.audio[0, 0]) for block in found]
    assert [block.captured_s - EPOCH_S for block in found] == pytest.approx(true_s, abs=0.11)
    assert [block.start_sample / RATE for block in found] == pytest.approx(true_s, abs=0.11)
    assert ("of audio were lost" in caplog.text) == bool(lost_s)


async def test_a_stall_does_not_carry_a_recording_past_its_end(clock):
    found = await collect(for_a_while(card(clock, (1, 9), buffer_s=3), 10, None))
    assert found[-1].captured_s + found[-1].duration_s - EPOCH_S == pytest.approx(10, abs=0.11)


async def test_a_card_is_not_given_up_because_the_process_stood_still():
    async def capture():
        loop, given = asyncio.get_running_loop(), asyncio.Event()
        loop.call_soon(time.sleep, 0.3)
        loop.call_later(0.01, loop.call_soon, given.set)  # a turn after the timers that are overdue
        await given.wait()
        yield voice(0.1)

    problems = []
    async with asyncio.timeout(30):
        assert len(await collect(keep_reading("mic", RATE, 0.2, capture, problems.append))) == 1
    assert not problems


async def test_what_gathered_in_a_pipe_during_a_stall_keeps_its_time(clock, tmp_path, monkeypatch):
    """Its writer has more than the pipe holds, and catches up as it is read."""
    monkeypatch.setattr(sources, "BURST_PAUSE_S", 30)
    monkeypatch.setattr(sources, "_MAX_PIPE_BACKLOG_S", 0.02)
    with pipe_holding(tmp_path, voice(0.1)) as path:
        async with contextlib.aclosing(read_audio(path, raw=RawFormat(RATE))) as source:
            found = [await anext(source)]
            clock.now_s += 7
            writing = asyncio.create_task(asyncio.to_thread(path.write_bytes, s16(voice(7))))
            found += [await anext(source) for _ in range(350)]
            await writing
    assert [block.start_sample for block in found] == list(range(0, 351 * 320, 320))
    assert np.diff([block.captured_s for block in found]) == pytest.approx(0.02, abs=0.11)
