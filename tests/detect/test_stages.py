import asyncio
import threading
from dataclasses import replace

import numpy as np
import pytest
import soxr

import melwire
from melwire.detect.log_mel import MelSettings
from melwire.stream import (
    Block,
    Branch,
    Detect,
    EventSink,
    LogMel,
    Pipeline,
    Receiver,
    Resample,
    Sender,
    Windows,
)
from melwire.stream.wire.bundles import pack_bundle

from ..stream.helpers import EPOCH_S, blocks, bystander, collect, encoded, running, until
from .helpers import RATE, Loud, places, yard


async def each(items):
    for item in items:
        yield item


def pieces(audio, node, start=0, size=1000, **fields):
    return [
        Block(audio[at : at + size], RATE, start + at, EPOCH_S + (start + at) / RATE, node, **fields)
        for at in range(0, len(audio), size)
    ]


def in_turns(*lists):
    return each(block for turn in zip(*lists, strict=True) for block in turn)


async def test_windows_keep_nodes_and_streams_apart_and_keep_their_times():
    ramp = np.arange(RATE, dtype=np.float32)
    source = in_turns(pieces(ramp, "a", stream="x"), pieces(-ramp, "a", stream="y"), pieces(2 * ramp, "b"))
    windows = await collect(Windows(0.5, 0.25)(source))
    for key, scale in (("a", "x"), 1), (("a", "y"), -1), (("b", ""), 2):
        own = [window for window in windows if (window.node, window.stream) == key]
        assert [window.captured_s - EPOCH_S for window in own] == [0, 0.25, 0.5]
        assert all(np.array_equal(one.audio[:, 0], scale * ramp[one.start_sample :][:8000]) for one in own)


@pytest.mark.parametrize("is_concealed", [False, True])
async def test_no_window_spans_a_gap(is_concealed):
    source = pieces(np.ones(2 * RATE, np.float32), "a")
    source[13:14] = [replace(source[13], concealed=True)] * is_concealed
    assert [one.start_sample for one in await collect(Windows(0.5)(each(source)))] == [0, 16_000, 24_000]


async def test_resampling_gives_each_stream_whole_and_marks_its_end():
    audio = yard(1, [0.2])
    first, second = pieces(audio, "a"), pieces(np.c_[-audio, -audio], "b")
    first[-1] = replace(first[-1], is_last=True)
    out = await collect(Resample(22_050, mono=True)(in_turns(first, second)))
    for node, sign in ("a", 1), ("b", -1):
        own = [block for block in out if block.node == node]
        joined = np.concatenate([block.audio for block in own])
        np.testing.assert_allclose(joined[:, 0], sign * soxr.resample(audio, RATE, 22_050), atol=1e-5)
        assert all(
            one.captured_s == pytest.approx(EPOCH_S + one.start_sample / 22_050, abs=1e-5) for one in own
        )
        assert [block.is_last for block in own] == [False] * (len(own) - 1) + [node == "a"]


async def test_resampling_leaves_a_gap_as_a_gap():
    source = pieces(np.ones(4000, np.float32), "a") + pieces(np.zeros(4000, np.float32), "a", 8000)
    out = await collect(Resample(8000)(each(source)))
    assert sum(len(block.audio) for block in out if block.start_sample < 4000) == 2000
    assert not np.concatenate([block.audio for block in out if block.start_sample >= 4000]).any()


async def test_log_mel_streams_or_takes_each_window_alone():
    audio, settings = yard(1, [0.2]), {"n_fft": 400, "hop_length": 160, "n_mels": 20}
    streamed = await collect(LogMel(**settings)(each(pieces(audio, "a"))))
    expected = MelSettings(**settings).transform(audio[:, None], RATE)
    np.testing.assert_allclose(np.concatenate([block.frames for block in streamed]), expected, atol=1e-4)
    assert streamed[1].start_sample == 160 * len(streamed[0].frames)
    _, second = await collect(LogMel(each_block=True, **settings)(Windows(0.5)(each(pieces(audio, "a")))))
    np.testing.assert_array_equal(second.frames, MelSettings(**settings).transform(audio[8000:, None], RATE))


@pytest.mark.parametrize("packet_ms", [20, 100])
async def test_a_receivers_frames_make_windows_and_its_last_block_is_marked(local, packet_ms):
    receiver = Receiver("yard", local, output="frames")
    async with running(collect(receiver)) as (hearing,):
        await receiver.listening.wait()
        await Sender("yard", local, packet_ms=packet_ms)(blocks(yard(2.05, [1])))
        heard = await hearing
    assert len({block.stream for block in heard} - {""}) == 1
    assert [block.is_last for block in heard] == [False] * (len(heard) - 1) + [True]
    windows = await collect(Windows(1, of="frames")(each(heard)))
    frames = np.concatenate([block.frames for block in heard])
    assert [one.start_sample for one in windows] == [0, RATE]
    np.testing.assert_array_equal(windows[1].frames, frames[50:100])
    with pytest.raises(melwire.InputError, match='output="audio"'):
        await collect(Detect(Loud())(each(heard)))


async def test_a_stream_that_breaks_off_ends_when_the_next_begins(local):
    receiver, bundles = Receiver("yard", local), encoded(yard(0.5, [])[:, None])
    async with running(collect(receiver)) as (hearing,), bystander(local) as node:
        await receiver.listening.wait()
        await node.say("melwire/yard/audio", pack_bundle(bundles[0]))
        await asyncio.sleep(1.4)  # a rival is not believed sooner
        for bundle in bundles:
            await node.say("melwire/yard/audio", pack_bundle(replace(bundle, stream="ba9876543210")))
        heard = await hearing
    assert [(one.stream[0], len(one.audio) > 0) for one in heard if one.is_last] == [
        ("0", False),
        ("b", True),
    ]


async def test_a_branch_feeds_every_sink_even_when_one_leaves_early(tmp_path):
    kept = []

    async def keep(items):
        kept.extend(await collect(items))

    async def take_one(items):
        await anext(items)

    branch = Branch(take_one, keep, [Detect(Loud()), EventSink(tmp_path / "e.txt")])
    await Pipeline(blocks(yard(20, [3])), branch).run()
    assert len(kept) == 200 and (tmp_path / "e.txt").read_text() == "3.000\t3.500\tloud\n"


async def test_a_branch_raises_a_sinks_error_after_the_others_have_finished():
    finished = []

    async def fail(items):
        await anext(items)
        raise KeyError("sink")

    async def keep(items):
        finished.append(len(await collect(items)))

    with pytest.raises(KeyError, match="sink"):
        await Pipeline(blocks(yard(60, [])), Branch(keep, fail)).run()
    assert 0 < finished[0] < 600


async def test_detect_keeps_nodes_apart():
    source = in_turns(pieces(yard(4, [1]), "a"), pieces(yard(4, [1.5, 3]), "b", stream="s"))
    events = await collect(Detect(Loud())(source))
    assert sorted((one.node, one.stream, one.start_s, one.captured_s - EPOCH_S) for one in events) == [
        ("a", "", 1, 1),
        ("b", "s", 1.5, 1.5),
        ("b", "s", 3, 3),
    ]


async def test_backfill_and_live_audio_of_one_stream_are_each_scanned_unbroken():
    loud = np.full(2 * RATE, 0.5, np.float32)
    source = in_turns(pieces(loud, "a", can_wait=True), pieces(loud, "a", 10 * RATE, can_wait=True))
    assert sorted(places(await collect(Detect(Loud())(source)))) == [
        (0, 2, "loud", 0.5),
        (10, 12, "loud", 0.5),
    ]


async def test_a_slow_detector_holds_no_audio_up_and_reports_what_it_skipped(caplog):
    released, detector, kept = threading.Event(), Loud(), []
    detector.score = lambda windows: released.wait(60) * np.ones((len(windows), 1))
    detect = Detect(detector, max_delay_s=0.2)

    async def keep(items):
        async for item in items:
            kept.append(item)

    async with running(
        Pipeline(blocks(yard(60, []), can_wait=False), Branch(keep, [detect, collect])).run()
    ) as (run,):
        await until(lambda: len(kept) == 600)
        await asyncio.sleep(0.3)
        released.set()
        await run
    assert detect.skipped_s[""] > 30 and detect.skipped_s[""] + detect.scanned_s == pytest.approx(60)
    assert "too slow" in caplog.text
