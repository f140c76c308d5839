import subprocess
import time
from importlib.metadata import version

import soundfile
from playwright.async_api import expect

from melwire.config.broker import BrokerSettings
from melwire.detect import Event
from melwire.monitor import feeds, health
from melwire.stream import Sender
from melwire.stream.archive.event_list import append_events, events_path
from melwire.stream.wire.bundles import pack_bundle
from melwire.stream.wire.control import Status
from melwire.stream.wire.event_messages import pack_events

from ..stream.helpers import STREAM, bystander, encoded, running, talking
from ..stream.rig import RATE, Mosquitto, free_port, voice
from .serving import PHONE, browsing, overflowing, serving, until_true

MARKUP = "<img src=x onerror=alert(1)>"
LOUD = "played.some((one) => Math.max(...one.samples) > 0.02)"


def painted(columns):
    """An expression for the count of bright pixels in the newest columns of the first card."""
    pixels = f"document.querySelector('canvas')?.getContext('2d').getImageData(300, 0, -{columns}, 96).data"
    return f"{pixels}.filter((value, i) => i % 4 == 0 && value > 100).length"


async def test_the_page_shows_plays_and_recovers(chromium, mosquitto, commands, tmp_path):
    port, requests = free_port(), []
    soundfile.write(tmp_path / "clip.wav", voice(150), RATE)
    async with browsing(chromium, **PHONE) as page:
        card, trouble, player = map(page.locator, ("[data-node=n]", "#trouble", "#player"))
        page.on("request", lambda request: requests.append(request.url))
        monitor = commands.connected("monitor", "--port", port, "--broker", mosquitto.url)
        await page.goto(url := f"http://127.0.0.1:{port}/")
        await expect(page.locator("#empty")).to_contain_text(f"--node kitchen --broker {mosquitto.url}")

        sender = commands.start(
            "send", "clip.wav", "--node", "n", "--tag", f"room={MARKUP}", "--broker", mosquitto.url
        )
        await expect(card.locator(".state")).to_have_text("online")
        await expect(card.locator(".tags")).to_contain_text(MARKUP)
        await expect(card.locator(".wire")).to_contain_text("kbps")
        assert await card.locator("img").count() == 0
        await until_true(page, f"{painted(300)} > 300")
        await card.get_by_role("button", name="Listen to n").click()
        await until_true(page, LOUD)

        mosquitto.kill()
        await expect(trouble).to_contain_text("Cannot reach the broker")
        await expect(player).to_contain_text("n (unknown)")
        mosquitto.start()
        await expect(trouble).to_be_hidden()
        monitor.kill()
        await expect(trouble).to_contain_text("Lost the monitor's server")
        await expect(player).to_contain_text("Lost the monitor's server")
        await page.evaluate("played = []")
        commands.connected("monitor", "--port", port, "--broker", mosquitto.url)
        await expect(trouble).to_be_hidden()
        await until_true(page, LOUD)
        await expect(player).not_to_contain_text("Lost")
        sender.kill()
        await expect(card.locator(".state")).to_have_text("offline")
    assert all(request.startswith(url) for request in requests)


async def test_tokens_are_asked_for_kept_apart_and_told_from_a_lost_server(local, chromium):
    async def enter(token):
        await page.get_by_label("Token").fill(token)
        async with page.expect_event("load"):  # or the next step could meet the page that is leaving
            await page.get_by_label("Token").press("Enter")

    port = free_port()
    async with browsing(chromium) as page, serving(local, token="the other one") as other:
        async with serving(local, token="a+b&c#d é;", port=port) as url:
            await page.goto(url)
            await enter("a wrong one")
            await expect(page.get_by_role("alert")).to_have_text("That is not the token.")
            await enter("a+b&c#d é;")
            await expect(page.locator("#empty")).to_be_visible()
            for address in (f"{other}?token=the other one", url):
                await page.goto(address)
                await expect(page.locator("#empty")).to_be_visible()
        async with serving(local, token="a changed one", port=port):
            await expect(page.locator("#trouble")).to_contain_text("no longer accepts this browser's token")
            async with page.expect_event("load"):
                await page.get_by_role("button", name="Enter the token").click()
            await enter("a changed one")
            await expect(page.locator("#empty")).to_be_visible()


async def test_a_refused_login_is_named(chromium, need, tmp_path):
    def set_password(password):
        (tmp_path / "passwords").unlink(missing_ok=True)
        command = [need("mosquitto_passwd"), "-c", "-b", tmp_path / "passwords", "viewer", password]
        subprocess.run(command, check=True)

    set_password("before")
    with Mosquitto(tmp_path, f"password_file {tmp_path / 'passwords'}") as broker:
        login = BrokerSettings(broker.url, username="viewer", password="before")
        async with serving(login) as url, browsing(chromium) as page:
            await page.goto(url)
            await expect(page.locator("#empty")).to_be_visible()
            broker.kill()
            set_password("after")
            broker.start()
            await expect(page.locator("#trouble")).to_contain_text("The broker refuses the monitor")
            await expect(page.locator("#trouble")).to_contain_text("viewer")


async def test_a_phone_shows_whole_names_filters_and_keeps_trouble_in_view(local, chromium):
    long_name, tag = "boiler-room-" + "x" * 52, "Salle\u00a01\u3000👩\u200d🔬"
    tags = {"a": {"room": "Ku\u0308che"}, "b": {"room": tag}, "c": {}, long_name: {}}
    async with browsing(chromium, **PHONE) as page, bystander(local, "none") as peer:
        search, shown = page.get_by_label("Filter nodes"), page.locator(".card:visible h2")
        async with serving(local) as url:
            for name in tags:
                status = Status("online", STREAM, tags=tags[name], expires_s=600)
                await peer.say(f"melwire/{name}/status", status.pack(), True)
            await page.goto(url)
            await expect(shown).to_have_count(4)
            assert await page.locator("[data-node=b] li").first.text_content() == f"room: {tag}"
            assert await page.locator("h2", has_text=long_name).evaluate(
                "h => h.scrollWidth <= h.clientWidth"
            )
            assert await overflowing(page) == []
            for query in ("room=Küche", "ROOM: kuche"):
                await search.fill(query)
                await expect(shown).to_have_text(["a"])
            await page.get_by_role("button", name="Listen to a").click()
            await search.fill("cellar")
            await expect(page.locator("#unmatched")).to_have_text("No node matches “cellar”.")
            await expect(shown).to_have_text(["a"])
            await page.get_by_role("button", name="Stop listening to a").click()
            await search.focus()  # a card stays while it has the keyboard's focus
            await expect(shown).to_have_count(0)
            await search.fill("")
            await page.evaluate("scrollTo(0, 1e4)")
        await expect(page.locator("#trouble")).to_be_in_viewport(ratio=1)
        await expect(page.locator("h1")).not_to_be_in_viewport()


async def test_a_muted_card_goes_blank_without_waiting_for_the_nodes_silence(local, chromium, monkeypatch):
    monkeypatch.setattr(health, "STALL_S", 600)  # however slow the browser is
    monkeypatch.setattr(feeds, "_MAX_LAG_S", 600)
    async with serving(local) as url, browsing(chromium) as page, bystander(local, "none") as peer:
        await page.goto(url)
        for bundle in encoded(voice(2))[:-1]:
            await peer.say("melwire/n/audio", pack_bundle(bundle))
        await until_true(page, f"{painted(10)} > 0")
        muted = Status("online", STREAM, level_db=-20, muted=True, expires_s=600)
        await peer.say("melwire/n/status", muted.pack())
        await expect(page.locator(".level")).to_have_text("muted")
        await until_true(page, f"{painted(10)} == 0")


async def test_a_card_steers_its_node_shows_what_it_reports_and_keeps_the_focus(local, chromium, record):
    record("n", now_s := round(time.time()), 2, 1000)
    earlier = Event(0, 1, "owl", 0.7, stream=STREAM, captured_s=time.time() - 3600)
    append_events(events_path(record.settings["archive"] / "n", earlier), [earlier])
    deaf = Status("online", STREAM, expires_s=600, commands="mute", source="asleep")
    async with (
        serving(local, steer=True, **record.settings) as url,
        browsing(chromium, **PHONE) as page,
        bystander(local, "none") as peer,
    ):
        card = page.locator("[data-node=n]")
        await page.goto(url)
        async with running(Sender("n", local, allow_set=True, bitrate=12)(talking())):
            await expect(card.locator(".tags")).to_contain_text(f"melwire-2version {version('melwire')}")
            await expect(card.locator(".event")).to_contain_text("owl (0.70)")
            await expect(card.locator(".since")).to_contain_text("since")
            await card.get_by_label("Bitrate of n in kbps").fill("6")
            await peer.say("melwire/a/status", deaf.pack())  # whose card comes before
            await expect(page.locator(".card")).to_have_count(2)
            await page.keyboard.press("Enter")
            await expect(card.get_by_label("Bitrate of n in kbps")).to_have_value("6")
            await card.get_by_role("button", name="Mute n").press("Enter")
            await expect(card.locator(".state")).to_have_text("muted")
            await expect(card.get_by_role("button", name="Unmute n")).to_be_focused()
            await expect(card.locator(".asked")).to_be_empty()

            await page.get_by_role("button", name="Mute a").click()
            await expect(page.locator("[data-node=a] .asked")).to_contain_text("Asked it to mute")
            await expect(page.locator("[data-node=a] .state")).to_have_text("asleep")
            await expect(page.locator("[data-node=a] form")).to_be_hidden()
            await card.get_by_role("button", name="Listen to n").focus()
        await peer.say("melwire/n/status", Status("ended", STREAM, spool_s=200).pack())
        await expect(card.locator(".state")).to_have_text("stopped with audio unsent")
        await expect(card.locator(".warning")).to_contain_text("3 min of audio is still in its spool")
        await expect(card.get_by_role("button", name="Listen to n")).to_be_focused()

        events = [
            Event(0, 1, name, 0.9, stream=STREAM, captured_s=now_s - age_s)
            for name, age_s in ((MARKUP, 0), ("old", 9))
        ]
        await peer.say("melwire/n/events", pack_events(events))
        await expect(card.locator(".event")).to_contain_text(f"{MARKUP} (0.90)")
        assert await overflowing(page) == []
        await expect(card.get_by_role("link", name="Recordings of n")).to_have_attribute(
            "href", "archive#node=n"
        )
        await card.locator(".event a").click()
        await expect(page.locator("#note")).to_have_text("2.0 s recorded in this view.")
