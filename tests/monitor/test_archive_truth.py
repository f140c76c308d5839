"""What the archive's routes say of audio that is healthy, damaged, overlapping or replaced."""

import io
import os
from datetime import datetime

import numpy as np
import pytest
import soundfile

import melwire
from melwire.audio import chunks
from melwire.monitor.history.drawing import State

from ..stream.helpers import EPOCH_S as T
from .serving import client_of
from .test_history import finished, get, picture


def pitches_khz(found):
    return {round(hz / 1000) for hz in found["pitches_hz"].values()}


@pytest.mark.parametrize("rate_hz", [16_000, 22_050])
async def test_healthy_audio_is_drawn_in_every_column_at_every_short_zoom(record, rate_hz):
    record("n", T, 27, 1000, rate_hz)
    random = np.random.default_rng(0)
    async with client_of(None, **record.settings) as client:
        for length_s in (2, 2.01, 3, 7.77, 12, 23):
            from_s = T + random.choice([0, 0.01, random.uniform(0, 3)])
            found = await picture(client, from_s, from_s + length_s, 1500)
            assert (set(found["states"]), found["problem"]) == ({State.DRAWN}, "")
            assert len(found["pitches_hz"]) == len(found["states"]) > 45 * length_s


@pytest.mark.parametrize("harm", ["junk", "cut"])
async def test_a_last_file_that_is_broken_is_marked_though_its_length_is_unknown(record, harm):
    record("n", T + 10, 6, 1000)
    (path,) = record.settings["archive"].rglob("*.mlw")
    path.write_bytes(bytes(500) if harm == "junk" else path.read_bytes()[: path.stat().st_size * 6 // 10])
    async with client_of(None, **record.settings) as client:
        if harm == "cut":  # as a file is while it is being recorded
            assert State.UNREADABLE not in (await picture(client, T, T + 60))["states"]
            os.utime(path, (1e9, 1e9))
        for view_s in (60, 86_400):
            found = await finished(client, T, T + view_s)
            assert (found["states"].count(State.UNREADABLE), path.name in found["problem"]) == (1, True)
        assert len((await (await get(client, "survey", T, T + 86_400)).json())["damaged"]) == 1


@pytest.mark.parametrize("view_s", [60, 1200])
async def test_of_two_overlapping_streams_one_is_drawn_and_the_other_can_be_asked_for(record, view_s):
    record("n", T + 10, 8, 1000)
    hidden = record("n", T + 12, 4, 3000)
    async with client_of(None, **record.settings) as client:
        found, other = [await finished(client, T, T + view_s, **more) for more in ({}, {"stream": hidden})]
        download = await get(client, "download", T + 12, T + 13, stream=hidden)
        audio, _ = soundfile.read(io.BytesIO(await download.read()))
    assert (pitches_khz(found), pitches_khz(other)) == ({1}, {3})
    assert found["overlaps"] == [[T + 12, pytest.approx(T + 16, abs=0.03, rel=0), hidden]]
    assert np.abs(np.fft.rfft(audio)).argmax() == 3000


async def test_a_summary_follows_a_file_that_is_overwritten_with_another_of_its_time(record, signals):
    def write(name, hz, rate_hz):
        (folder / name).write_bytes(melwire.encode(signals.tone(3, rate_hz, hz, 0.1), rate_hz))
        os.utime(folder / name, (1e9, 1e9))

    (folder := record.settings["archive"] / "n").mkdir()
    write("20270115_080100.mlw", 1000, 16_000)
    (folder / "20270115_230000.mlw").write_bytes((folder / "20270115_080100.mlw").read_bytes())
    os.utime(folder, (1e9, 1e9))
    async with client_of(None, timezone="UTC", **record.settings) as client:
        before = await finished(client, T, T + 600)
        assert (await get(client, "picture", T, T + 600, version=before["version"])).status == 204
        write("20270115_080100.mlw", 12_000, 32_000)
        stale = await picture(client, T, T + 600, version=before["version"])
        after = await finished(client, T, T + 600)
    assert [pitches_khz(one) for one in (before, stale, after)] == [{1}, set(), {12}]


async def test_a_trees_names_are_read_in_the_zone_and_by_the_pattern_that_are_given(record, signals):
    (folder := record.settings["archive"] / "n").mkdir()
    (folder / "at 15.01.27 17h00.mlw").write_bytes(melwire.encode(signals.tone(1), 16_000))
    dating = {"timezone": "Asia/Tokyo", "name_pattern": "%d.%m.%y %Hh%M"}
    async with client_of(None, **dating, **record.settings) as client:
        assert await (await client.get("/archive/coverage?node=n")).json() == [[T, T + 1]]


async def test_a_download_has_its_time_and_no_position_unless_that_is_asked_for(record, signals):
    tags = {"captured": "2027-01-15T08:00:00Z", "comment": "nest at 52.5163 13.3777"}
    chunks.Chunk(b"guan", b"GUANO|Version: 1.0\nLoc Position: 52.5163 13.3777 \n").add_to(tags)
    (folder := record.settings["archive"] / "n").mkdir()
    (folder / "a.mlw").write_bytes(melwire.encode(signals.tone(2), 16_000, tags=tags))
    async with client_of(None, **record.settings) as client:
        plain, tagged = [
            await (await get(client, "download", T + 1, T + 2, **more)).read() for more in ({}, {"tags": ""})
        ]
    assert b"52.5163" not in plain and b"Loc Position: 52.5163" in tagged
    stamp = plain.partition(b"Timestamp: ")[2].partition(b"\n")[0].decode()
    assert datetime.fromisoformat(stamp).timestamp() == T + 1
