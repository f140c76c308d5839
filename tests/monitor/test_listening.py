"""What reaches Web Audio when a node is listened to."""

import asyncio
import itertools
import time

import numpy as np
import pytest
from playwright.async_api import expect

from melwire.monitor import health, live
from melwire.stream import Block, Sender
from melwire.stream.wire.bundles import pack_bundle
from melwire.stream.wire.control import Status

from ..stream.helpers import STREAM, blocks, bystander, decoded, encoded, running, talking
from ..stream.rig import RATE, voice
from .serving import browsing, serving, until_true

# Renders the page's own player offline, where chunks arrive at exact times whatever the machine's load.
_RENDER = """async (arrivals) => {
  const rate = 8000;
  window.AudioContext = class extends OfflineAudioContext {
    constructor() { super(1, 40 * rate, rate); }
    set onstatechange(_) {} // it is suspended on purpose
  };
  const [{ Output }, { Playout }] = await Promise.all([import("./output.js"), import("./playout.js")]);
  const playout = new Playout(new Output(rate), 5);
  const { context } = playout.output;
  for (const [atS, chunks] of arrivals) {
    context.suspend(atS).then(() => {
      for (const chunk of chunks) {
        if (!chunk) playout.startStream();
        else playout.add([new Float32Array(Math.round(Math.abs(chunk) * rate)).fill(chunk > 0 ? 0.2 : 0)]);
      }
      context.resume();
    });
  }
  const audio = (await context.startRendering()).getChannelData(0);
  return [...audio.keys()].filter((i) => i && !audio[i] !== !audio[i - 1]).map((i) => i / rate);
}"""
LEAD_S = 0.25

# A time of arrival, and seconds of sound (+) or silence (-); 0 starts a stream. Then each sound's span.
CASES = {
    "sounds after a gate's late silence": (
        [(1, [-4, 0.3]), (5.9, [-4.6, 0.2]), (11.1, [-5]), (12.3, [-1.2, 0.3]), (13, [-0.4, 0.1])],
        [(1, 0.3), (5.9, 0.2), (12.3, 0.3), (13, 0.1)],
    ),
    "uneven arrivals of one sound": ([(1, [0.5]), (1.7, [0.5]), (1.9, [0.5]), (2.6, [0.5])], [(1, 2)]),
    "a short stream that arrives early": ([(1, [3, -0.7, 2, -1.5, 4])], [(1, 3), (4.7, 2), (8.2, 4)]),
    "another such stream, much later": (
        [(1, [1]), (20, [0, 2, -0.5, 2])],
        [(1, 1), (20, 2), (22.5, 2)],
    ),
    "a stall, made up from the pauses": (
        [(1, [1, -0.5]), (5.75, [1, -1, 1, -0.5]), (7, [-1, 0.5]), (9, [-1.5, 0.5])],
        [(1, 1), (5.75, 2.5), (9, 0.5)],
    ),
}


async def test_stale_silence_is_skipped_and_sound_never_is(local, chromium):
    async with serving(local) as url, browsing(chromium) as page:
        await page.goto(url)
        for name, (arrivals, sounds) in CASES.items():
            starts_s, ends_s = np.reshape(await page.evaluate(_RENDER, arrivals), (-1, 2)).T
            assert list(ends_s - starts_s) == pytest.approx([length for _, length in sounds]), name
            assert list(starts_s - LEAD_S) == pytest.approx([start for start, _ in sounds], abs=0.04), name


async def test_every_short_sound_of_a_gated_node_is_played_whole_and_trouble_is_told(
    local, chromium, signals, monkeypatch
):
    pitches_hz, beep_s, go = range(400, 1600, 100), 0.2, asyncio.Event()
    pauses_s = np.random.default_rng(0).uniform(0.8, 7, len(pitches_hz))
    parts = [
        part
        for hz, pause_s in zip(pitches_hz, pauses_s, strict=True)
        for part in (np.zeros(round(pause_s * RATE)), signals.tone(beep_s, hz=hz, amplitude=0.3))
    ]
    audio = np.concatenate([*parts, np.zeros(RATE)], dtype=np.float32)[:, None]

    async def microphone():
        await go.wait()
        async for block in blocks(audio, pause_s=0.002):
            yield block
        await asyncio.Event().wait()

    sender = Sender("n", local, quiet_below_db=-50, hold_ms=100, bitrate=24, max_delay_s=60)
    async with serving(local) as url, browsing(chromium) as page, running(sender(microphone())):
        await page.goto(url)
        listen, player = page.get_by_role("button", name="Listen to n"), page.locator("#player")
        with monkeypatch.context() as patch:
            patch.setitem(live._MAX_SOCKETS, "listeners", 0)
            await listen.click()
            await expect(player).to_contain_text(
                "Cannot listen to n. This monitor serves at most 0 listeners"
            )
        await listen.click()
        await expect(player).to_contain_text("Listening to n")
        go.set()
        energy = "played.reduce((all, p) => p.samples.reduce((sum, x) => sum + x * x / p.rate, all), 0)"
        await until_true(page, f"{energy} > {(len(pitches_hz) - 0.15) * beep_s * 0.3**2 / 2}")
        played = await page.evaluate("played")

    rate = played[0]["rate"]
    heard = np.concatenate([one["samples"] for one in played])
    power = np.abs(np.fft.rfft(heard)) ** 2 * 2 / len(heard) / rate
    near = np.abs(np.fft.rfftfreq(len(heard), 1 / rate) - np.array(pitches_hz)[:, None]) < 50
    assert list(near @ power / (0.3**2 / 2)) == pytest.approx([beep_s] * len(pitches_hz), rel=0.2)
    assert len(heard) / rate < len(pitches_hz) * 0.8  # of nearly a minute
    starts, lengths = np.array([(round(one["when"] * rate), len(one["samples"])) for one in played]).T
    assert (np.diff(starts) >= lengths[:-1]).all()


# As on a phone whose screen is locked: the page cannot resume its sound until the lock is lifted.
_LOCK = """async () => {
  context.resume = () => Promise.reject(new Error("locked"));
  await context.suspend();
}"""


async def test_sound_comes_back_after_the_browser_has_suspended_it(local, chromium):
    async with serving(local) as url, browsing(chromium) as page, running(Sender("n", local)(talking())):
        await page.goto(url)
        await page.get_by_role("button", name="Listen to n").click()
        await until_true(page, "played.length && context.currentTime > 0")
        for wake in (
            lambda: page.evaluate("document.dispatchEvent(new Event('visibilitychange'))"),
            page.get_by_role("button", name="Resume sound").click,
        ):
            await page.evaluate(_LOCK)
            await expect(page.locator("#player")).to_contain_text("The browser has suspended the sound.")
            await page.evaluate("delete context.resume; played = []")
            await wake()
            await until_true(page, "played.length && context.currentTime > played[0].when")
            await expect(page.locator("#player")).not_to_contain_text("suspended")


async def test_a_live_node_is_heard_in_stereo_and_its_ultrasound_slowed_down(local, chromium, signals):
    async def microphone(audio, rate_hz):
        for start in itertools.count(0, len(audio)):
            yield Block(audio, rate_hz, start, time.time())
            await asyncio.sleep(len(audio) / rate_hz)

    async def loudest_pitches_hz():
        await until_true(page, "played.length > 1 && played.at(-1).samples.some((one) => one > 0.05)")
        one = await page.evaluate("played.splice(0).at(-1)")
        return [
            np.abs(np.fft.rfft(side, one["rate"])).argmax() for side in (one["samples"], one["right"]) if side
        ]

    pair = np.stack([signals.tone(0.1, hz=hz, amplitude=0.1) for hz in (500, 3000)], axis=1)
    call = signals.tone(0.1, 96_000, 40_000, 0.1)[:, None]
    async with serving(local) as url, browsing(chromium) as page:
        await page.goto(url)
        async with running(Sender("pair", local)(microphone(pair, 16_000))):
            await page.get_by_role("button", name="Listen to pair").click()
            assert await loudest_pitches_hz() == pytest.approx([500, 3000], abs=20)
            await expect(page.get_by_label("Slow down")).to_be_hidden()
        async with running(Sender("bats", local)(microphone(call, 96_000))):
            await expect(page.locator("[data-node=bats] .picture")).to_have_text("48 kHz20 kHz")
            await page.get_by_role("button", name="Listen to bats").click()
            await page.get_by_label("Slow down").check()
            await page.evaluate("played = []")
            assert await loudest_pitches_hz() == pytest.approx([4000], abs=20)


async def test_the_page_is_sent_packets_and_decodes_them_as_a_receiver_does(local, chromium, monkeypatch):
    monkeypatch.setattr(health, "STALL_S", 600)
    bundles, sent_bytes = encoded(voice(3), bitrate=12), []
    async with serving(local) as url, browsing(chromium) as page, bystander(local, "none") as peer:
        page.on(
            "websocket",
            lambda one: (
                "listen" in one.url and one.on("framereceived", lambda data: sent_bytes.append(len(data)))
            ),
        )
        await page.goto(url)
        await peer.say("melwire/n/status", Status("online", STREAM, expires_s=600).pack(), True)
        await page.get_by_role("button", name="Listen to n").click()
        await expect(page.locator("#player")).to_contain_text("Listening to n")
        for bundle in bundles:
            await peer.say("melwire/n/audio", pack_bundle(bundle))
        await until_true(page, f"played.length == {len(bundles)}")
        heard = np.concatenate([one["samples"] for one in await page.evaluate("played")])
    np.testing.assert_allclose(heard, decoded(bundles).ravel(), rtol=0, atol=1e-3)
    assert sum(sent_bytes) < 1.15 * 3 * 12_000 / 8
