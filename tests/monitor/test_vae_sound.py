"""No browser runs a VAE pack, so the monitor decodes its streams for both pages."""

from dataclasses import replace

import numpy as np
import pytest
from playwright.async_api import expect

from melwire.cli.demo_archive import write_stream
from melwire.codec.errors import ModelError
from melwire.codec.timeline import Timeline
from melwire.models import load_model
from melwire.monitor import health, listening
from melwire.stream import Archive
from melwire.stream.wire.bundles import pack_bundle
from melwire.stream.wire.control import Status

from ..stream.helpers import EPOCH_S, STREAM, bystander, encoded
from ..stream.rig import voice
from .serving import browsing, serving, until_true

pytest.importorskip("librosa", reason="librosa comes with the `griffinlim` extra")


async def heard(page, samples):
    await until_true(page, f"played.reduce((sum, one) => sum + one.samples.length, 0) >= {samples}")
    return np.concatenate([one["samples"] for one in await page.evaluate("played.splice(0)")])


async def test_a_vae_stream_is_heard_live_and_from_the_archive(local, chromium, record, monkeypatch):
    def fail(*_, **__):
        raise ModelError("This pack has no vocoder")

    async def listen():
        await page.get_by_role("button", name="Listen to n").click()
        await expect(page.locator("#player")).to_contain_text("Listening to n")
        for bundle in bundles:
            await peer.say("melwire/n/audio", pack_bundle(bundle))

    monkeypatch.setattr(health, "STALL_S", 600)
    bundles, folder = encoded(voice(2), "mel-vae", packet_ms=1000), record.settings["archive"]
    info, packets = bundles[0].info, [bundle.packets[0] for bundle in bundles]
    timeline = Timeline(load_model("mel-vae"), info)
    received = np.concatenate([part.audio for one in packets for part in timeline.push(one)]).ravel()
    write_stream(folder / "n", info, EPOCH_S, packets)
    exported = np.concatenate(list(Archive(folder).cut("n", EPOCH_S, EPOCH_S + 1.5).audio())).ravel()
    assert min(received.std(), exported.std()) > 0.01

    async with (
        serving(local, **record.settings) as url,
        browsing(chromium) as page,
        bystander(local, "none") as peer,
    ):
        await page.goto(url)
        await peer.say("melwire/n/status", Status("online", STREAM, expires_s=600).pack(), True)
        await listen()
        np.testing.assert_allclose(await heard(page, len(received)), received, rtol=0, atol=1e-3)

        await page.locator("#stop").click()
        with monkeypatch.context() as patch:
            patch.setattr(listening, "Timeline", fail)
            bundles = [replace(one, stream=STREAM[::-1]) for one in bundles]
            await listen()
            await expect(page.locator("#player")).to_contain_text(
                "Cannot listen to n. This pack has no vocoder"
            )

        await page.goto(f"{url}archive#node=n&from=2027-01-15T08:00:00Z&to=2027-01-15T08:00:02Z")
        await expect(page.locator("#plot")).to_have_attribute("aria-busy", "false")
        await page.locator("#plot").click(position={"x": 0, "y": 50})
        played = await heard(page, len(exported))
    np.testing.assert_allclose(played[: len(exported)], exported, rtol=0, atol=1e-3)
