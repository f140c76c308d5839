"""Events on the archive's page: those that nodes sent, and the unusual moments that it finds itself."""

import csv
import io

import numpy as np
import pytest
import soundfile
from playwright.async_api import expect

from melwire.cli.demo_archive import write_stream
from melwire.codec.errors import InputError
from melwire.codec.packets import EncoderSettings
from melwire.detect import Event
from melwire.monitor.history import moments, routes
from melwire.stream.archive.event_list import append_events, events_path

from ..stream.helpers import EPOCH_S as T
from ..stream.helpers import STREAM
from .serving import PHONE, browsing, client_of, overflowing, serving
from .test_archive_page import BERLIN, heard
from .test_history import get

MARKUP = "<img src=x onerror=alert(1)>" + "x" * 40


def add_event(record, at_s, label, score):
    event = Event(at_s - T, at_s - T + 1, label, score, "test", stream=STREAM, captured_s=at_s)
    append_events(events_path(record.settings["archive"] / "n", event), [event])


def record_hiss_with_beeps(record, model, signals, start_s, seconds, beeps_s):
    audio = np.random.default_rng(0).normal(0, 0.003, seconds * 16_000).astype(np.float32)
    for at_s in beeps_s:
        audio[round(at_s * 16_000) :][:16_000] += signals.tone(1, hz=2000, amplitude=0.2)
    encoder = model.packet_encoder(16_000, 1, EncoderSettings(3))
    write_stream(record.settings["archive"] / "n", encoder.info, start_s, encoder.push(audio[:, None]))


async def test_an_unusual_moment_is_found_once_though_it_lies_across_two_tiles(record, model, signals):
    record_hiss_with_beeps(record, model, signals, T - 25, 50, [10, 24.5, 40])
    async with client_of(None, **record.settings) as client:
        assert (await (await get(client, "events", T - 600, T + 600)).json())["events"] == []
        found = await searched(client, T - 600, T + 600)
        assert "a day at most" in await (await get(client, "events", T, T + 10**6, search="")).text()
    spans_s = [event[edge] - T for event in found["events"] for edge in ("from_s", "to_s")]
    assert spans_s == pytest.approx([-15, -14, -0.5, 0.5, 15, 16], abs=0.6)


async def test_too_many_events_leave_the_best_and_the_file_has_them_all(record, monkeypatch):
    monkeypatch.setattr(routes, "_MAX_EVENTS", 2)
    record("n", T, 2, 1000)
    for second, score in enumerate([0.9, 0.6, 0.95, 0.7]):
        add_event(record, T + second, "=owl", score)
    async with client_of(None, **record.settings) as client:
        found = await (await get(client, "events", T, T + 60)).json()
        text = await (await get(client, "events", T, T + 60, csv="", min_score=0.65)).text()
    assert (found["count"], [event["score"] for event in found["events"]]) == (4, [0.9, 0.95])
    assert [row["label"] for row in csv.DictReader(io.StringIO(text))] == ["'=owl"] * 3


async def test_events_are_marked_filtered_stepped_through_heard_and_saved(record, model, signals, chromium):
    for hours, hz, label, score in (0, 1000, "owl", 0.9), (1, 2000, MARKUP, 0.8), (2, 3000, "owl", 0.6):
        record("n", T + 3600 * hours, 3, hz)
        add_event(record, T + 3600 * hours + 1, label, score)
    record_hiss_with_beeps(record, model, signals, T + 3 * 3600, 25, [15])
    async with serving(None, **record.settings) as url, browsing(chromium, **PHONE, **BERLIN) as page:
        times = page.locator("#eventList time")
        await page.goto(url)
        await expect(times).to_have_text(["09:00:01", "10:00:01", "11:00:01"])
        places = await page.locator("#eventMarks span").evaluate_all("all => all.map(one => one.style.left)")
        assert [float(place[:-1]) * 0.24 for place in places] == pytest.approx([9, 10, 11], abs=0.01)
        await expect(page.locator("#eventList")).to_contain_text(MARKUP)
        assert await overflowing(page) == []

        await page.locator("#eventLabel").select_option("owl")
        await expect(times).to_have_count(2)
        for direction, hz in ("Next", 1000), ("Next", 3000), ("Previous", 1000):
            await page.get_by_role("button", name=f"{direction} event").click()
            assert await heard(page) == [(hz, 1)]
        async with page.expect_download() as download:
            await page.get_by_role("button", name="Save owl at 11:00:01").click()
        audio, rate_hz = soundfile.read(await (await download.value).path())
        assert (len(audio), np.abs(np.fft.rfft(audio)).argmax()) == (rate_hz, 3000)

        add_event(record, T + 2, "owl", 0.99)
        await expect(times).to_have_count(3)
        await expect(page.get_by_role("button", name="Save owl at 11:00:01")).to_be_focused()
        await page.get_by_label("Least score").fill("0.95")
        await expect(times).to_have_text(["09:00:02"])

        await page.get_by_label("Least score").fill("0")
        await page.get_by_role("button", name="Find unusual moments").click()
        await page.locator("#eventLabel").select_option("unusual")
        await expect(times.last).to_have_text("12:00:15")


async def searched(client, from_s, to_s):
    while (found := await (await get(client, "events", from_s, to_s, search="")).json())["searched"] < 1:
        pass
    return found


async def test_audio_that_cannot_be_searched_is_named_and_hides_no_moment(record, model, signals):
    record("n", T, 3, 1000, model_id=b"not here")
    record_hiss_with_beeps(record, model, signals, T + 20, 25, [15])
    async with client_of(None, **record.settings) as client:
        found = await searched(client, T, T + 600)
        assert (await searched(client, T + 10, T + 600))["problem"] is None
    assert found["count"] == 1
    assert "could not be searched" in found["problem"] and "--model PACK_DIR" in found["problem"]


async def test_a_search_goes_on_after_a_stream_that_fails(record, model, signals, monkeypatch):
    def failing_once(*arguments):
        monkeypatch.undo()
        raise InputError("its frames are odd")

    record("n", T, 3, 1000)
    record_hiss_with_beeps(record, model, signals, T + 20, 25, [15])
    monkeypatch.setattr(moments, "scan", failing_once)
    async with client_of(None, **record.settings) as client:
        found = await searched(client, T, T + 600)
    assert (found["count"], found["problem"]) == (1, "some audio could not be searched: its frames are odd")


async def test_the_page_tells_of_damaged_events(record, chromium):
    record("n", T, 2, 1000)
    add_event(record, T, "owl", 0.9)
    (path,) = record.settings["archive"].rglob("events.jsonl")
    path.write_bytes(b"\0\0\0\n" + path.read_bytes())
    async with serving(None, **record.settings) as url, browsing(chromium, **PHONE, **BERLIN) as page:
        await page.goto(url)
        await expect(page.locator("#eventCount")).to_contain_text("1 damaged line")
        await expect(page.locator("#eventList")).to_contain_text("owl")
        assert await overflowing(page) == []
