"""Random archives around a change of the clocks: what is drawn, played and downloaded is `export`'s."""

import asyncio
import json
import os
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import numpy as np
import pytest
import soundfile
from playwright.async_api import expect

from melwire.cli.demo_archive import write_stream
from melwire.cli.main import main
from melwire.codec.packets import EncoderSettings
from melwire.monitor.history.columns import rows_hz

from .serving import browsing, serving, until_true

RATE, PITCHES_HZ, NOTE_S, SEGMENT_S = 16_000, (500, 900, 1500, 2400, 3700, 5600), 3, 6
ROWS_HZ = [hz for hz in rows_hz(330) if hz <= RATE / 2]
# When the clocks go back, and by how much. India's never do.
CHANGES = {
    "Europe/Berlin": ("2026-10-25T01:00Z", 3600),
    "America/St_Johns": ("2026-11-01T04:30Z", 3600),
    "Australia/Lord_Howe": ("2027-04-03T15:00Z", 1800),
    "Asia/Kolkata": ("2026-10-31T18:30Z", 1800),
}
SEEDS = range(int(os.environ.get("MELWIRE_TEST_SEEDS", len(CHANGES))))

# So that what is played need not be waited for.
FAST_CLOCK = """
const { get } = Object.getOwnPropertyDescriptor(BaseAudioContext.prototype, "currentTime");
Object.defineProperty(BaseAudioContext.prototype, "currentTime", { get() { return 40 * get.call(this); } });
"""
# For each column: how far up its brightest pixel is, or null if it is clear; and the strip's colour.
COLUMNS = """() => {
  const pixels = (canvas) => canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
  const [{ data, width, height }, strip] = [...document.querySelectorAll("canvas")].map(pixels);
  return Array.from({ length: width }, (_, x) => {
    const light = Array.from({ length: height }, (_, y) => 4 * (y * width + x))
      .map((at) => data[at] + data[at + 1]);
    const top = Math.max(...light);
    const peak = 1 - (light.indexOf(top) + light.lastIndexOf(top) + 1) / 2 / height;
    return [data[4 * x + 3] ? peak : null, { 0: "none", 91: "green", 255: "red" }[strip.data[4 * x]]];
  });
}"""


@pytest.fixture(scope="module")
def notes(model, signals):
    """A stream's settings, and for each pitch, packets of a second that can follow any others."""
    coded = []
    for hz in PITCHES_HZ:
        encoder = model.packet_encoder(RATE, 1, EncoderSettings(24))
        coded.append(encoder.push(signals.tone(NOTE_S + 2, RATE, hz, 0.1)[:, None])[1 : NOTE_S + 1])
    return encoder.info, coded


class RandomArchive:
    def __init__(self, folder, notes, random):
        self.folder, self.random, (self._info, self._notes) = folder, random, notes
        self.written = []  # each stream's span, whatever became of its files

    def add(self, start_s, segments, harm=None):
        start_s, count = round(start_s, 3), segments * SEGMENT_S // NOTE_S
        packets = [
            one for pitch in self.random.integers(len(PITCHES_HZ), size=count) for one in self._notes[pitch]
        ]
        stream = write_stream(self.folder / "n", self._info, start_s, packets, SEGMENT_S)
        self.written.append((start_s, start_s + segments * SEGMENT_S))
        if harm:
            path = sorted(self.folder.rglob(f"*_{stream}_*"))[1]
            data, third = path.read_bytes(), path.stat().st_size // 3
            kept = {
                "hole": data[:third] + bytes(third) + data[2 * third :],
                "cut": data[:third],
                "junk": bytes(999),
            }
            path.write_bytes(kept[harm])
            os.utime(path, (1e9, 1e9))  # or a file that is cut short would be one that is being recorded
        return self.written[-1][1]

    def add_cluster(self, start_s, harm):
        """A harmed stream, a gap, and two streams that overlap."""
        end_s = self.add(start_s, 3, harm)
        end_s = self.add(end_s + self.random.uniform(3, 6), 2)
        return self.add(end_s - self.random.uniform(3, 8), 2)


class Exported:
    def __init__(self, archive, span, capsys):
        self.span, self._written, path = span, archive.written, archive.folder.parent / "export.wav"
        times = [datetime.fromtimestamp(at_s, UTC).isoformat() for at_s in span]
        main(
            [
                "export",
                str(archive.folder),
                str(path),
                "--from",
                times[0],
                "--to",
                times[1],
                "--json",
                "--force",
            ]
        )
        report = json.loads(capsys.readouterr().out)
        self.audio = soundfile.read(path)[0]
        self.gaps, self.overlaps = (
            [
                [datetime.fromisoformat(one[edge]).timestamp() for edge in ("from", "to")]
                for one in report[key]
            ]
            for key in ("gaps", "overlaps")
        )

    def part(self, from_s, to_s):
        return self.audio[max(0, round((from_s - self.span[0]) * RATE)) : round((to_s - self.span[0]) * RATE)]

    def truth(self, from_s, to_s):
        """Return what all of that time is: "missing", "damaged" or a pitch. Return None if it is mixed."""
        if from_s < self.span[0] or to_s > self.span[1]:
            return None
        if any(start_s <= from_s and to_s <= end_s for start_s, end_s in self.gaps):
            if any(start_s <= from_s and to_s <= end_s for start_s, end_s in self._written):
                return "damaged"
            return None if _meets(self._written, from_s, to_s) else "missing"
        if _meets(self.gaps, from_s, to_s):
            return None
        power = np.abs(np.fft.rfft(self.part(from_s, to_s), 4 * RATE)) ** 2
        pitch = int(power.argmax()) / 4
        return (
            pitch
            if power[np.abs(np.arange(len(power)) / 4 - pitch) < 100].sum() > 0.97 * power.sum()
            else "sound"
        )


def _meets(spans, from_s, to_s):
    return any(start_s < to_s and end_s > from_s for start_s, end_s in spans)


async def type_span(page, span, zone):
    for field, unix_s in zip(("from", "to"), span, strict=True):
        moment = datetime.fromtimestamp(unix_s, zone)
        await page.locator(f"#{field}").fill(f"{moment:%Y-%m-%dT%H:%M:%S}".removesuffix(":00"))
        is_repeated = moment.replace(fold=0).utcoffset() != moment.replace(fold=1).utcoffset()
        assert await page.locator(f"#{field}Offset").is_visible() == is_repeated
        if is_repeated:
            await page.locator(f"#{field}Offset").select_option(index=moment.fold)
    heading, start = await page.locator("#range").text_content(), datetime.fromtimestamp(span[0], zone)
    assert f"{start.day} {start:%b %Y, %H:%M}" in heading
    assert ("UTC" in heading) >= (start.replace(fold=0).utcoffset() != start.replace(fold=1).utcoffset())


async def check_picture(page, exported):
    """Return the kinds of time that were compared."""
    await expect(page.locator("#plot")).to_have_attribute("aria-busy", "false")
    (from_s, to_s), columns, kinds = exported.span, await page.evaluate(COLUMNS), set()
    # A long view has a column for each second, and the canvas blends each with its neighbours.
    reach_s = 0.06 + 2 * (to_s - from_s) / len(columns) if to_s - from_s <= 240 else 1.4
    for x, (height, strip) in enumerate(columns):
        at_s = from_s + (x + 0.5) / len(columns) * (to_s - from_s)
        is_worth_it = x % 9 == 0 or (to_s - from_s > 240 and strip != "none")
        if not is_worth_it or not (truth := exported.truth(at_s - reach_s, at_s + reach_s)):
            continue
        where = f"{at_s - from_s:.2f} s into {exported.span}"
        assert strip == {"missing": "none", "damaged": "red"}.get(truth, "green"), where
        assert (height is None) == (truth == "missing"), where
        if isinstance(truth, float):
            assert ROWS_HZ[int(height * len(ROWS_HZ))] == pytest.approx(truth, rel=0.15), where
        kinds.add("pitch" if isinstance(truth, float) else truth)
    marks = await page.locator("#overlapMarks span").evaluate_all(
        "marks => marks.map(({ style }) => [style.left, style.width].map(parseFloat))"
    )
    shown = [[from_s + np.clip(edge / 100, 0, 1) * (to_s - from_s) for edge in (a, a + b)] for a, b in marks]
    assert np.ravel(shown) == pytest.approx(np.ravel(exported.overlaps), abs=0.02, rel=0)
    assert await page.locator("#overlaps li").count() == len(shown)
    return kinds | ({"overlap"} if shown else set())


async def check_sound(page, exported):
    """Each chunk is the export's audio at the time that the page was told, and they leave out only gaps."""
    starts_s = []

    def note(response):
        starts_s.extend([float(response.headers["x-start"])] if "x-start" in response.headers else [])

    page.on("response", note)
    await page.locator("#play").click()
    await until_true(page, "played.length && document.querySelector('#play').textContent == 'Play'")
    page.remove_listener("response", note)
    await expect(page.locator("#trouble")).to_be_hidden()
    heard = np.zeros_like(exported.audio)
    for start_s, chunk in zip(starts_s, await page.evaluate("played.splice(0)"), strict=True):
        assert chunk["rate"] == RATE
        heard[round((start_s - exported.span[0]) * RATE) :][: len(chunk["samples"])] += chunk["samples"]
    for start_s, end_s in exported.gaps:  # into which a loss may fade
        edges = (np.array([start_s - 0.03, end_s + 0.1]) - exported.span[0]).clip(0) * RATE
        heard[int(edges[0]) : int(edges[1])] = exported.audio[int(edges[0]) : int(edges[1])]
    assert np.abs(heard - exported.audio).max() < 0.002


async def check_download(page, exported):
    async with page.expect_download() as download:
        await page.locator("#download").click()
    assert np.array_equal(soundfile.read(await (await download.value).path())[0], exported.audio)


@pytest.mark.parametrize("seed", SEEDS)
async def test_the_page_agrees_with_export(seed, notes, chromium, tmp_path, capsys):
    random, name = np.random.default_rng(seed), list(CHANGES)[seed % len(CHANGES)]
    change_s, step_s = datetime.fromisoformat(CHANGES[name][0]).timestamp(), CHANGES[name][1]
    archive, kinds = RandomArchive(tmp_path / "archive", notes, random), set()
    # The first two have the same times by the clock, and the third lies across the change.
    first_s = change_s - step_s + random.uniform(100, 1000)
    starts_s = first_s, first_s + step_s, change_s - random.uniform(5, 30)
    harms = random.permutation(["hole", "cut", "junk"])
    clusters = [
        (start_s, archive.add_cluster(start_s, harm)) for start_s, harm in zip(starts_s, harms, strict=True)
    ]

    async def go(span):
        await type_span(page, span, ZoneInfo(name))
        return await asyncio.to_thread(Exported, archive, span, capsys)

    async with (
        serving(None, archive=archive.folder, cache_dir=tmp_path / "cache") as url,
        browsing(chromium, locale="en-GB", timezone_id=name) as page,
    ):
        await page.add_init_script(FAST_CLOCK)
        await page.goto(url)
        await expect(page.locator("#node")).to_have_text("n")
        for number, (start_s, end_s) in enumerate(clusters):
            exported = await go((int(start_s - random.integers(1, 5)), int(end_s + random.integers(2, 5))))
            kinds |= await check_picture(page, exported)
            if number == seed % len(clusters):
                await check_sound(page, exported)
            await check_download(page, exported)
        short_s = int(clusters[1][0] + random.integers(1, 4))
        kinds |= await check_picture(page, await go((short_s, short_s + int(random.integers(2, 17)))))

        span = int(first_s - 20), int(first_s + random.integers(230, 300))
        kinds |= await check_picture(page, await go(span))
        note = await page.locator("#noteText").text_content()
        archive.add(first_s + random.uniform(100, 200), 2)
        await expect(page.locator("#noteText")).not_to_contain_text(note.partition(" in this")[0])
        await check_picture(page, await asyncio.to_thread(Exported, archive, span, capsys))
    assert kinds >= {"pitch", "missing", "damaged", "overlap"}
