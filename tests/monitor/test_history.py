"""The archive's routes, judged by the levels and the sound that they give."""

import base64
import io
import shutil
import tempfile

import numpy as np
import pytest
import soundfile

import melwire
from melwire.monitor.history import cache, drawing
from melwire.monitor.history.drawing import State
from melwire.stream import Archive

from ..stream.helpers import EPOCH_S as T
from .serving import client_of

HOUR_S, DAY_S = 3600, 86_400


async def get(client, what, from_s, to_s, node="n", **more):
    return await client.get(f"/archive/{what}", params={"node": node, "from": from_s, "to": to_s, **more})


async def picture(client, from_s, to_s, columns=600, **more):
    found = await (await get(client, "picture", from_s, to_s, columns=columns, **more)).json()
    levels = np.frombuffer(base64.b64decode(found["levels"]), np.uint8).reshape(len(found["states"]), -1)
    found["pitches_hz"] = {
        from_s + (to_s - from_s) * (at + 0.5) / len(levels): found["rows_hz"][column.argmax()]
        for at, column in enumerate(levels)
        if column.any()
    }
    return found


async def finished(client, *view, **more):
    while (found := await picture(client, *view, summarise="", **more))["pending_s"]:
        pass
    return found


@pytest.mark.parametrize("view_s", [30, 1200, 6 * HOUR_S, DAY_S, 31 * DAY_S])
async def test_each_sound_is_drawn_at_its_time_and_pitch_at_every_zoom(record, view_s):
    tones = {
        T + 0.2 * view_s: (500, 8000),
        T + 0.5 * view_s: (3000, 16_000),
        T + 0.8 * view_s: (12_000, 44_100),
    }
    for start_s, (hz, rate_hz) in tones.items():
        record("n", start_s, 4, hz, rate_hz)
    async with client_of(None, **record.settings) as client:
        found = await finished(client, T, T + view_s)
    drawn, reach_s = set(), 2 + view_s / 600
    for at_s, pitch_hz in found["pitches_hz"].items():
        (start_s,) = [start_s for start_s in tones if abs(at_s - start_s - 2) <= reach_s]
        assert pitch_hz == pytest.approx(tones[start_s][0], rel=0.06)
        drawn.add(start_s)
    assert drawn == tones.keys()
    assert found["recorded_s"] == pytest.approx(12, abs=0.2)
    assert [state == State.DRAWN for state in found["states"]].count(True) == len(found["pitches_hz"])
    assert set(found["states"]) == {State.MISSING, State.DRAWN}


async def test_an_uncached_day_shows_drafts_and_then_progress(record, monkeypatch):
    monkeypatch.setattr(drawing, "_MIN_WORK_S", 0)
    monkeypatch.setattr(drawing, "_WORK_PER_OVERHEAD", 0)
    for hour in range(4):
        record("n", T + hour * HOUR_S, 3, 1000)
    async with client_of(None, **record.settings) as client:
        steps = [await picture(client, T, T + DAY_S)]
        steps += [await picture(client, T, T + DAY_S, summarise="") for _ in range(8)]
    assert [len(step["pitches_hz"]) for step in steps] == [0, 1, 2, 3, 4, 4, 4, 4, 4]
    assert [step["states"].count(State.PENDING) for step in steps] == [4, 4, 4, 4, 4, 3, 2, 1, 0]
    assert [round(step["pending_s"]) for step in steps] == [12, 12, 12, 12, 12, 9, 6, 3, 0]


async def test_summaries_outlast_the_monitor_and_may_be_deleted_or_damaged(record):
    record("n", T, 5, 1000)
    view, folder = (T - HOUR_S, T + HOUR_S), record.settings["cache_dir"]
    before = sorted(record.settings["archive"].rglob("*"))
    async with client_of(None, **record.settings) as client:
        right = await finished(client, *view)
    (path,) = folder.rglob("*.summary")
    data = path.read_bytes()
    async with client_of(None, **record.settings) as client:
        assert await picture(client, *view) == right
        for harm in (
            lambda: shutil.rmtree(folder),
            lambda: path.write_bytes(data[:-1]),
            lambda: path.write_bytes(data[:-20] + bytes(20)),
            lambda: path.write_bytes(b""),
        ):
            harm()
            assert (await picture(client, *view))["pending_s"] > 0
            assert await finished(client, *view) == right
    assert sorted(record.settings["archive"].rglob("*")) == before


async def test_without_a_cache_folder_summaries_are_temporary(record, tmp_path, monkeypatch):
    monkeypatch.setenv("MELWIRE_CACHE_DIR", "")
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    record("n", T, 2, 1000)
    async with client_of(None, archive=record.settings["archive"]) as client:
        assert (await finished(client, T, T + HOUR_S))["pitches_hz"]
        assert list(tmp_path.rglob("*.summary"))
    assert not list(tmp_path.rglob("*.summary"))


async def test_late_audio_appears_and_deleted_audio_goes(record):
    record("n", T, 3, 1000)
    (first,) = record.settings["archive"].rglob("*.mlw")

    async def pitches_khz():
        return {round(hz / 1000) for hz in (await finished(client, T, T + 600))["pitches_hz"].values()}

    async with client_of(None, **record.settings) as client:
        assert await pitches_khz() == {1}
        record("n", T + 100, 3, 3000)
        assert await pitches_khz() == {1, 3}
        first.unlink()
        assert await pitches_khz() == {3}


async def test_the_cache_keeps_to_its_cap(record, monkeypatch):
    for hour in range(12):
        record("n", T + hour * HOUR_S, 2, 1000)
    monkeypatch.setattr(cache, "MAX_BYTES", 3000)
    async with client_of(None, **record.settings) as client:
        for hour in range(12):
            await finished(client, T + hour * HOUR_S, T + (hour + 1) * HOUR_S)
    sizes = [path.stat().st_size for path in record.settings["cache_dir"].rglob("*.summary")]
    assert 0 < len(sizes) < 12
    assert sum(sizes) <= 3000 + max(sizes)


@pytest.mark.parametrize("view_s", [60, 1200])
async def test_a_missing_model_is_named_and_hides_nothing_else(record, view_s):
    record("n", T + 20, 5, 1000)
    record("n", T + 40, 5, 3000, model_id=b"not here")
    record("n", T + 50, 5, 2000)
    async with client_of(None, **record.settings) as client:
        found = await finished(client, T, T + view_s)
        sound, download = [
            await get(client, what, T + 41, T + 44, check="") for what in ("sound", "download")
        ]
        for refusal in sound, download, await client.get(f"/models/{b'not here'.hex()}"):
            assert "--model PACK_DIR" in await refusal.text()
    assert "--model PACK_DIR" in found["problem"]
    assert State.UNREADABLE in found["states"]
    assert {round(hz / 1000) for hz in found["pitches_hz"].values()} == {1, 2}


@pytest.mark.parametrize("view_s", [60, 600])
async def test_damage_is_marked_where_it_is_and_its_file_is_named(record, view_s):
    record("n", T, 30, 1000)
    (path,) = record.settings["archive"].rglob("*.mlw")
    data, third = path.read_bytes(), path.stat().st_size // 3
    path.write_bytes(data[:third] + bytes(third) + data[2 * third :])
    async with client_of(None, **record.settings) as client:
        found = await finished(client, T, T + view_s)
    marked_s = np.flatnonzero(np.array(found["states"]) == State.UNREADABLE) * view_s / 600
    assert (marked_s.min(), marked_s.max()) == pytest.approx((10, 20), abs=3)
    assert path.name in found["problem"]


async def test_sound_comes_in_chunks_that_join_and_pass_over_gaps(record):
    record("n", T, 25, 1000, 44_100)
    record("n", T + DAY_S, 3, 2000)
    starts_s, from_s = [], T + 1.3
    async with client_of(None, **record.settings) as client:
        while (response := await get(client, "sound", from_s, T + 2 * DAY_S)).status == 200:
            starts_s.append(float(response.headers["X-Start"]))
            from_s, data = response.headers["X-End"], await response.read()
            wanted = Archive(record.settings["archive"]).read("n", starts_s[-1], float(from_s)).audio
            np.testing.assert_allclose(melwire.decode(data)[0].ravel(), wanted.ravel(), rtol=0, atol=1e-4)
            assert len(data) < 40_000
    assert response.status == 204
    assert starts_s == pytest.approx([T + 1.3, T + 11.3, T + 21.3, T + DAY_S], abs=1e-4, rel=0)


async def test_a_download_is_the_selection_with_silence_in_its_gaps(record):
    record("n", T, 3, 1000)
    record("n", T + 5, 3, 2000)
    async with client_of(None, **record.settings) as client:
        response = await get(client, "download", T + 1, T + 7)
        audio, rate_hz = soundfile.read(io.BytesIO(await response.read()))
    assert response.content_disposition.filename == "n_20270115T080001Z.wav"
    levels = np.sqrt(2 * np.mean(audio.reshape(-1, rate_hz) ** 2, axis=1))
    assert list(levels) == pytest.approx([0.1, 0.1, 0, 0, 0.1, 0.1], abs=0.015)


async def test_a_tree_of_encoded_files_is_browsed_under_its_folders_names(record, signals):
    node, tags = "Küche #2/a&b", {"captured": "2027-01-15T08:00:00Z"}
    (folder := record.settings["archive"] / node).mkdir(parents=True)
    call = signals.tone(1, 192_000, 60_000, 0.1)
    (folder / "call.mlw").write_bytes(melwire.encode(call, 192_000, full_band=True, tags=tags))
    async with client_of(None, **record.settings) as client:
        assert (await (await client.get("/archive/nodes")).json())["nodes"] == [node]
        pitches_hz = (await picture(client, T - 1, T + 3, node=node))["pitches_hz"]
    assert (min(pitches_hz) - T, max(pitches_hz) - T) == pytest.approx((0, 1), abs=0.05)
    assert np.median(list(pitches_hz.values())) == pytest.approx(60_000, rel=0.06)


async def test_what_cannot_be_served_is_refused_with_the_reason(record, tmp_path):
    record("n", T, 2, 1000)
    (tmp_path / "cache").write_text("a file is in the way")
    async with client_of(None, **record.settings) as client:
        for what, from_s, to_s, more, reason in [
            ("coverage", T, T + 1, {"node": "../n"}, "has no recording of ../n"),
            ("coverage", "nan", T, {}, "from: 'nan' is not allowed"),
            ("sound", T, T, {}, "must end after it starts"),
            ("picture", T, T + 40 * DAY_S, {}, "a month at most"),
            ("picture", T, T + 9, {"columns": 10**9}, "from 1 to 2000"),
            ("picture", T, T + DAY_S, {"summarise": ""}, "choose a folder with --cache-dir"),
            ("download", T, T + HOUR_S + 1, {}, "an hour"),
            ("download", T + 10, T + 20, {}, "no audio in the selection"),
        ]:
            response = await get(client, what, from_s, to_s, **more)
            assert reason in await response.text()
            assert response.status == 400
