import re
import subprocess

import numpy as np
import pytest
import soundfile
from playwright.async_api import expect

import melwire
from melwire.monitor.history import drawing

from ..stream.helpers import EPOCH_S as T  # 09:00 on 15 January 2027 in Berlin
from .serving import PHONE, browsing, overflowing, serving, until_true

BERLIN = {"locale": "en-GB", "timezone_id": "Europe/Berlin"}
BRIGHT_PLACES = """() => {
  const canvas = document.querySelector("#spectrogram");
  const { data, width } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
  const places = new Set();
  for (let at = 0; at < data.length; at += 4) if (data[at] > 200) places.add(((at / 4) % width) / width);
  return [...places];
}"""


async def drawn(page):
    """Return the first and the last place of a loud sound, as shares of the view."""
    await expect(page.locator("#plot")).to_have_attribute("aria-busy", "false")
    places = await page.evaluate(BRIGHT_PLACES)
    return min(places), max(places)


async def heard(page, chunks=1):
    """Return the pitch and the length of each chunk that has reached Web Audio since the last call."""
    await until_true(page, f"played.length >= {chunks}")
    found = await page.evaluate(
        "played.splice(0).map(one => [one.samples.slice(0, one.rate), one.rate, one.samples.length])"
    )
    return [(round(np.abs(np.fft.rfft(one, hz)).argmax(), -2), round(count / hz)) for one, hz, count in found]


async def point_at(page, place):
    box = await page.locator("#plot").bounding_box()
    return box["x"] + place * box["width"], box["y"] + box["height"] / 2


async def test_a_month_is_browsed_down_to_seconds_heard_and_downloaded(record, chromium, commands, tmp_path):
    record("attic", T - 40 * 86_400, 2, 500)
    record("pond", T, 6, 1000)
    record("pond", T + 12, 3, 2000)
    record("pond", T + 15.5 * 3600, 2, 3000)  # which is the 16th in Berlin, and the 15th in UTC
    monitor = commands.start(
        "monitor", "--archive", "archive", "--archive-only", "--port", 0, stdout=subprocess.PIPE, text=True
    )
    url, requests = re.search(r"http://\S+", monitor.stdout.readline())[0], []
    async with browsing(chromium, **BERLIN) as page:
        page.on("request", lambda request: requests.append(request.url))
        await page.goto(url)
        await expect(page.locator("#viewer .heading")).to_have_text("attic6 Dec 2026")
        await expect(page.get_by_role("navigation")).to_be_hidden()
        await page.get_by_role("button", name="Next month").click()
        await expect(page.locator(".recorded")).to_have_text(["15", "16"])
        await page.get_by_role("button", name="pond 11 s recorded").click()
        await expect(page.locator("#range")).to_have_text("January 2027")
        assert await drawn(page) == pytest.approx((14.375 / 31, 15.02 / 31), abs=0.003)
        await page.get_by_role("button", name="pond, 15 Jan 2027: 9.0 s recorded").click()
        assert await drawn(page) == pytest.approx((9 / 24, 9 / 24), abs=0.003)
        await page.get_by_role("button", name="Minute").click()
        await expect(page.locator("#range")).to_have_text("15 Jan 2027, 08:59:30 – 09:00:30")  # noqa: RUF001
        assert await drawn(page) == pytest.approx((30 / 60, 45 / 60), abs=0.005)

        await page.mouse.click(*await point_at(page, 34 / 60))
        assert await heard(page, 3) == [(1000, 2), (2000, 3), (3000, 2)]
        # On a slow machine the sound has ended by now.
        await page.locator("#play").evaluate("button => button.textContent == 'Stop' && button.click()")
        assert await page.locator("#play").text_content() == "Play"
        await page.goto(f"{url}archive#node=pond&from=2027-01-15T08:00:00Z&to=2027-01-15T08:00:20Z")
        await expect(page.locator("#range")).to_contain_text("09:00:20")
        await page.mouse.move(*await point_at(page, 0.25))
        await page.mouse.down()
        await page.mouse.move(*await point_at(page, 0.7), steps=2)
        await page.mouse.up()
        async with page.expect_download() as download:
            await page.get_by_role("button", name="Download 9.0 s").click()
        audio, rate_hz = soundfile.read(await (await download.value).path())
        assert len(audio) / rate_hz == pytest.approx(9, abs=0.05)
        assert [np.abs(audio[round(at_s * rate_hz) :][:100]).max() > 0.05 for at_s in (0.5, 4, 8)] == [
            1,
            0,
            1,
        ]

        await page.mouse.move(*await point_at(page, 0.68))
        await page.mouse.wheel(0, -5000)
        await expect(page.locator("#range")).to_have_text(re.compile("09:00:12 . 09:00:14"))
        monitor.kill()
        await page.get_by_role("button", name="Play").click()
        await expect(page.get_by_role("alert")).to_contain_text("Lost the monitor's server")
    assert all(request.startswith(url) for request in requests)
    assert "broker" not in monitor.said()


async def test_the_keyboard_alone_is_enough_and_progress_is_shown(record, local, chromium, monkeypatch):
    async def press(*keys):
        for key in keys:
            await page.keyboard.press(key)

    summarise, may_work = drawing.Painter.summarise, []
    monkeypatch.setattr(
        drawing.Painter, "summarise", lambda *job: (summarise if may_work else drawing.Painter.draw)(*job)
    )
    record("pond", T - 86_400, 8, 1000)
    record("pond", T, 2, 2000)
    async with (
        serving(local, token="open sesame", **record.settings) as url,
        browsing(chromium, **BERLIN) as page,
    ):
        await page.goto(url)
        await expect(page.get_by_label("Token")).to_be_focused()  # autofocus comes a moment after the load
        await page.keyboard.type("open sesame\n")
        await page.get_by_role("link", name="Archive").press("Enter")
        await expect(page.get_by_role("progressbar", name="Summarising")).to_be_visible()
        may_work.append(True)
        await expect(page.locator("#note")).to_have_text("2.0 s recorded in this view.")

        await page.get_by_role("button", name="pond 10.0 s").focus()
        await press("Tab", *["ArrowRight"] * 13, "Enter")
        await expect(page.locator("#range")).to_have_text("14 Jan 2027")
        await page.get_by_role("button", name="Minute").press("Enter")
        await page.get_by_role("slider", name="Time in the spectrogram").focus()
        await press("+", *["ArrowRight"] * 5, *["Shift+ArrowRight"] * 5)
        await expect(page.locator("#plot")).to_have_attribute(
            "aria-valuetext", re.compile("09:00:0[56], 3.0 s sel")
        )
        await press("Space")
        assert await heard(page) == [(1000, 3)]
        await page.get_by_label("To", exact=True).fill("2027-01-14T11:00")
        await expect(page.locator("#range")).to_contain_text("11:00")
        await expect(page.locator("#download")).to_be_disabled()
        await expect(page.locator("#timeNote")).to_have_text("Select 1 h or less to download it.")
        await page.locator("#download").press("Enter")
        await expect(page.get_by_role("alert")).to_contain_text("holds an hour")


async def test_a_phone_taps_to_listen_and_pinches_to_zoom(record, chromium):
    async def touch(kind, *places):
        points = [dict(zip("xy", await point_at(page, place), strict=True)) for place in places]
        await session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})

    record(name := "hedge-" + "x" * 58, T, 8, 1000)
    async with serving(None, **record.settings) as url, browsing(chromium, **PHONE, **BERLIN) as page:
        await page.goto(f"{url}archive#from=2027-01-15T08:00:00Z&to=2027-01-15T08:00:10Z")
        await expect(page.locator("#node")).to_have_text(name)
        await page.locator("#rows").scroll_into_view_if_needed()
        await expect(page.locator(".days button")).to_have_count(31)
        await page.locator("#plot").scroll_into_view_if_needed()
        await expect(page.get_by_text("Tap to listen")).to_be_visible()
        assert await overflowing(page) == []
        await page.touchscreen.tap(*await point_at(page, 0.7))
        assert await heard(page) == [(1000, 1)]
        session = await page.context.new_cdp_session(page)
        await touch("touchStart", 0.4, 0.6)
        await touch("touchMove", 0.25, 0.75)
        await touch("touchEnd")
        await expect(page.get_by_role("button", name="Download 4.0 s")).to_be_visible()


async def test_new_nodes_appear_bookmarks_are_honest_and_back_goes_back(record, chromium):
    async with serving(None, **record.settings) as url, browsing(chromium, **BERLIN) as page:
        await page.goto(f"{url}archive#node=shed&from=2027-01-15T08:00:00Z&to=2027-01-15T08:00:20Z")
        await expect(page.locator("#empty")).to_be_visible()
        record("pond", T, 3, 1000)
        await expect(page.locator("#unknown")).to_contain_text("no node named “shed”")
        await expect(page.locator("#viewer")).to_be_hidden()

        day = page.get_by_role("button", name="pond, 15 Jan 2027: 3.0 s recorded, 09:00")
        await day.click()
        await expect(page.locator("#download")).to_have_text("Download")
        assert await day.evaluate("day => day.style.getPropertyValue('--hours')") == (
            f"linear-gradient(transparent 0 37.5%,var(--heard) 0 {100 * 19 / 48}%,transparent 0 100%)"
        )
        await page.get_by_role("button", name="Minute").click()
        await page.get_by_role("button", name="Later").click()
        await page.go_back()
        await expect(page.locator("#range")).to_contain_text("08:59:30")
        await page.go_back()
        await expect(page.locator("#range")).to_have_text("15 Jan 2027")
        await page.go_back()
        await expect(page.locator("#unknown")).to_be_visible()

        await day.focus()
        record("shed", T, 3, 2000)
        record("pond", T + 3600, 2, 2000)
        await expect(page.locator("#viewer .heading")).to_contain_text("shed15 Jan 2027, 09:00:00")
        await expect(page.get_by_role("button", name="pond, 15 Jan 2027: 5.0 s recorded")).to_be_focused()


async def test_typed_times_are_gone_to_and_no_unseen_selection_stays_in_force(record, chromium):
    record("n", T - 10 * 86_400, 4, 1000)
    record("n", T, 4, 2000)
    async with (
        serving(None, **record.settings) as url,
        browsing(chromium, locale="en-US", timezone_id="Europe/Berlin") as page,
    ):
        await page.goto(f"{url}archive#from=2027-01-05T08:00:00Z&to=2027-01-05T08:00:10Z")
        await page.locator("#plot").press("Shift+ArrowLeft")
        for field, second in ("to", 3), ("from", 1):  # key by key, through dates that nobody means
            await page.locator(f"#{field}").focus()
            await page.keyboard.type(f"0115202709000{second}A")
        await expect(page.locator("#range")).to_have_text(re.compile("Jan 15, 2027, 09:00:01 . 09:00:03"))
        await page.locator("#play").click()
        assert await heard(page) == [(2000, 2)]

        await page.locator("#to").fill("2027-01-15T09:00:03")
        await page.locator("#from").fill("2027-03-28T02:30")
        await expect(page.locator("#timeNote")).to_have_text("The clocks skipped that time.")
        await expect(page.locator("#download")).to_be_disabled()
        await page.locator("#from").fill("2027-01-15T09:00:02")
        await expect(page.locator("#download")).to_have_text("Download 1.0 s")
        for _ in range(4):
            await page.get_by_role("button", name="Later").click()
        await expect(page.locator("#download")).to_have_text("Download 2.0 s")
        await expect(page.locator("#selection")).to_be_hidden()


async def test_stereo_stays_and_ultrasound_has_its_band_and_is_heard_only_slowed_down(
    record, signals, chromium
):
    def put(node, audio, rate_hz):
        (folder := record.settings["archive"] / node).mkdir()
        data = melwire.encode(
            audio, rate_hz, full_band=rate_hz > 48_000, tags={"captured": "2027-01-15T08:00:00Z"}
        )
        (folder / "a.mlw").write_bytes(data)

    async def play(node):
        await page.goto(f"{url}archive#node={node}&from=2027-01-15T08:00:00Z&to=2027-01-15T08:00:02Z")
        await expect(page.locator("#node")).to_have_text(node)
        await expect(page.locator("#plot")).to_have_attribute("aria-busy", "false")
        await page.locator("#plot").click(position={"x": 0, "y": 50})
        await until_true(page, "played.length")
        return (await page.evaluate("played.splice(0)"))[0]

    put("pair", np.stack([signals.tone(1, hz=hz, amplitude=0.1) for hz in (500, 3000)], axis=1), 16_000)
    put("bats", signals.tone(0.3, 250_000, 70_000, 0.1), 250_000)
    async with serving(None, **record.settings) as url, browsing(chromium, **BERLIN) as page:
        pair = await play("pair")
        assert [np.abs(np.fft.rfft(pair[side], 16_000)).argmax() for side in ("samples", "right")] == [
            500,
            3000,
        ]
        await expect(page.get_by_label("Slow down")).to_be_hidden()
        assert np.std((await play("bats"))["samples"]) < 0.003  # and not its alias
        await expect(page.locator("#frequencies .divide")).to_have_text("20 kHz")
        # Or it would go on, slowed, from wherever it has got to.
        await page.locator("#play").evaluate("button => button.textContent == 'Stop' && button.click()")
        await page.get_by_label("Slow down").check()
        await page.evaluate("played = []")
        slowed = await play("bats")
        assert np.abs(np.fft.rfft(slowed["samples"], slowed["rate"])).argmax() == pytest.approx(7000, abs=20)
        assert len(slowed["samples"]) / slowed["rate"] == pytest.approx(3, abs=0.05)


async def test_a_typed_span_is_still_in_view_and_downloaded_after_it_has_been_played(record, chromium):
    record("n", T + 0.5233, 6, 1000)
    async with serving(None, **record.settings) as url, browsing(chromium, **BERLIN) as page:
        await page.goto(f"{url}archive#node=n&from=2027-01-15T08:00:00Z&to=2027-01-15T08:01:00Z")
        await expect(page.locator("#node")).to_have_text("n")
        await page.locator("#from").fill("2027-01-15T09:00:01")
        await page.locator("#to").fill("2027-01-15T09:00:03")
        typed = await page.locator("#range").text_content()
        # A frame is drawn after the last sample has played, and before the player has noticed.
        await page.evaluate("""() => {
          const wait = setTimeout;
          window.setTimeout = (action, ms) => wait(action, ms === 100 ? 3000 : ms);
        }""")
        await page.locator("#play").click()
        await until_true(page, "played.length && document.querySelector('#play').textContent == 'Play'")
        assert await page.locator("#range").text_content() == typed
        async with page.expect_download() as download:
            await page.locator("#download").click()
        assert (await download.value).suggested_filename == "n_20270115T080001Z.wav"
