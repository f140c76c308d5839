"""Listing, checking and exporting the files that were sent, and which sending of each is heard."""

import asyncio
import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
import soundfile

import melwire
from melwire.audio.open_audio import open_audio
from melwire.audio.start_time import start_time
from melwire.cli.main import main
from melwire.codec.errors import BitstreamError
from melwire.codec.packets import EncoderSettings
from melwire.models import load_model
from melwire.stream import Archive, Mixer
from melwire.stream.archive.read import catalog, follower
from melwire.stream.archive.spans import Span, as_datetime
from melwire.stream.wire.bundles import Bundle

from ..helpers import EPOCH_S, STREAM, collect, decoded, encoded, made_up, running, until
from ..rig import RATE, voice
from .helpers import flip_in_interval, live, record, segments, shifted, status
from .sent_files import add_file

SPAN = ["--from", "2027-01-15T08:00:00Z", "--to", "2027-01-15T08:00:04Z"]


@pytest.fixture(scope="module")
def first():
    return encoded(voice(4.0371))


@pytest.fixture(scope="module")
def second():
    return encoded(voice(4.0371, seed=1), bitrate=24)


def run(capsys, *arguments, status=0):
    capsys.readouterr()
    assert main([*map(str, arguments), "--json"]) == status
    return json.loads(capsys.readouterr().out)


def assert_holds(path, wanted):
    audio = soundfile.read(path, dtype="float32", always_2d=True)[0]
    assert audio.shape == wanted.shape and np.allclose(audio, wanted, atol=2**-15)


def joined(blocks):
    return np.concatenate([block.audio for block in blocks])


def of_unknown_model(bundles):
    return [replace(one, info=replace(one.info, model_id=b"unknown!")) for one in bundles]


async def test_the_last_whole_sending_is_heard_everywhere(tmp_path, first, second):
    archive = Archive(tmp_path)
    earlier = add_file(tmp_path, first, "a.wav", bitrate=12)
    assert np.array_equal(archive.read("n", EPOCH_S, EPOCH_S + 4).audio, decoded(first)[: 4 * RATE])
    add_file(tmp_path, second, "a.wav", bitrate=24)
    add_file(tmp_path, first[:21], "a.wav", is_read=False, bitrate=6)
    excerpt = archive.read("n", EPOCH_S, EPOCH_S + 4)
    assert np.array_equal(excerpt.audio, decoded(second)[: 4 * RATE]) and excerpt.overlaps == []
    assert np.array_equal(joined(await collect(archive.source())), decoded(second))
    assert main(["export", str(tmp_path), str(tmp_path / "out.wav")]) == 0
    assert_holds(tmp_path / "out.wav", decoded(second))
    assert main(["export", str(tmp_path), str(tmp_path / "old.wav"), "--stream", earlier]) == 0
    assert_holds(tmp_path / "old.wav", decoded(first))


def test_a_file_that_is_sent_again_at_another_time_leaves_its_first(tmp_path, first):
    add_file(tmp_path, first, "a.wav")
    add_file(tmp_path, first, "a.wav", 3600)
    assert [span.start_s - EPOCH_S for span in Archive(tmp_path).coverage("n")] == [3600]


async def test_a_follower_gets_the_later_sending_when_it_comes(tmp_path, first, second, monkeypatch):
    monkeypatch.setattr(follower, "_POLL_S", 0.01)
    add_file(tmp_path, first, "a.wav", bitrate=12)
    blocks, samples = [], len(decoded(first))

    async def follow():
        async for block in Archive(tmp_path).source(follow=True):
            blocks.append(block)

    async with running(follow()):
        await until(lambda: sum(len(block.audio) for block in blocks) == samples)
        add_file(tmp_path, second, "a.wav", bitrate=24)
        await until(lambda: sum(len(block.audio) for block in blocks) >= 2 * samples)
    assert np.array_equal(joined(blocks), np.concatenate([decoded(first), decoded(second)]))


def test_the_monitors_summaries_follow_a_later_sending(tmp_path, first, second):
    pytest.importorskip("aiohttp")
    from melwire.monitor.history.cache import SummaryCache
    from melwire.monitor.history.drawing import Painter
    from melwire.monitor.history.survey import SurveyedArchive
    from melwire.monitor.history.tiles import Subject

    def picture(cache):
        painter = Painter(
            SurveyedArchive(tmp_path / "archive"), SummaryCache(tmp_path / cache, tmp_path / "archive")
        )
        return painter.summarise(Subject("n"), Span(EPOCH_S, EPOCH_S + 600), 600).levels

    add_file(tmp_path / "archive", first, "a.wav", bitrate=12)
    before = picture("kept")
    add_file(tmp_path / "archive", second, "a.wav", bitrate=24)
    assert np.array_equal(picture("kept"), picture("fresh")) and not np.array_equal(picture("kept"), before)


@pytest.mark.parametrize("wait_s", [0, 0.5])
async def test_a_mixer_puts_an_archives_nodes_at_their_times(tmp_path, first, second, wait_s):
    long = encoded(voice(70), packet_ms=1000, bitrate=6)
    starts = {("a", 0): long, ("b", 1.25): first, ("b", 3): second, ("c", 66): first, ("c", 150): second}
    wanted = np.zeros((150 * RATE + len(decoded(second)), 1), np.float32)
    for number, ((node, start_s), bundles) in enumerate(starts.items()):
        record(tmp_path, live(shifted(bundles, start_s, stream=f"{number:012}"), node), rotate_s=30)
        audio = decoded(bundles)
        wanted[round(start_s * RATE) :][: len(audio)] += audio

    async def haltingly(blocks):
        async for block in blocks:
            yield block
            await asyncio.sleep(0.05 if block.captured_s - EPOCH_S < 1.5 else 0)

    mixed = await collect(Mixer(sample_rate=RATE, wait_s=wait_s)(haltingly(Archive(tmp_path).source())))
    assert mixed[0].captured_s == EPOCH_S and np.allclose(joined(mixed), wanted, atol=1e-6)


def test_a_visit_to_every_node_costs_the_same_for_each(tmp_path, monkeypatch):
    record(tmp_path / "seed", live(made_up(range(11), spooled=False)))
    looks, refresh = [], catalog._Folder.refresh
    monkeypatch.setattr(catalog._Folder, "refresh", lambda folder: looks.append(1) or refresh(folder))
    monkeypatch.setattr(catalog, "_WALK_EVERY_S", 1000)
    for number in range(300):
        shutil.copytree(tmp_path / "seed/n", tmp_path / f"many/n{number}")
    archive = Archive(tmp_path / "many")
    assert all(archive.coverage(node) for node in archive.nodes())
    assert len(looks) < 30 * 300
    shutil.copytree(tmp_path / "seed/n", tmp_path / "many/new")
    assert archive.coverage("new")


async def test_a_missing_pack_is_named_as_that_and_the_rest_is_read(tmp_path, first, capsys, caplog):
    add_file(tmp_path, of_unknown_model(first), "a.wav")
    with pytest.raises(BitstreamError, match="needs model"):
        await collect(Archive(tmp_path).source())
    add_file(tmp_path, first, "b.wav", 5)
    assert np.array_equal(joined(await collect(Archive(tmp_path).source())), decoded(first))
    assert f"needs model {b'unknown!'.hex()}" in caplog.text
    assert np.array_equal(joined(Archive(tmp_path).blocks("n", EPOCH_S, EPOCH_S + 10)), decoded(first))
    assert len(Archive(tmp_path).read("n", EPOCH_S, EPOCH_S + 10, "frames").undecoded) == 1
    report = run(capsys, "export", tmp_path, tmp_path / "out.wav", status=3)
    assert [(one["offset_s"], one["duration_s"]) for one in report["undecoded"]] == [(0, 4.037)]
    assert [(one["offset_s"], one["duration_s"]) for one in report["gaps"]] == [(4.037, 0.963)]
    assert report["damage"] == []
    report = run(capsys, "export", tmp_path, tmp_path / "all", "--originals", status=1)
    assert "needs model" in report["failed"][0]["error"]
    assert_holds(tmp_path / "all/n/b.wav", decoded(first))
    run(capsys, "export", tmp_path, tmp_path / "packets", "--originals", "--format", "mlw")


def test_one_reader_takes_several_packs(tmp_path, first):
    class Renamed:
        def __init__(self, model_id):
            self.model_id = model_id

        def __getattr__(self, name):
            return getattr(load_model(), name)

        def packet_decoder(self, info, *arguments):
            return load_model().packet_decoder(replace(info, model_id=load_model().model_id), *arguments)

    for number, model_id in enumerate([b"one pack", b"another!", load_model().model_id]):
        bundles = [replace(one, info=replace(one.info, model_id=model_id)) for one in first]
        add_file(tmp_path, bundles, f"{number}.wav", 5 * number)
    archive = Archive(tmp_path, model=[Renamed(b"one pack"), Renamed(b"another!")])
    assert np.array_equal(joined(archive.blocks("n", EPOCH_S, EPOCH_S + 15)), np.tile(decoded(first), (3, 1)))


def test_list_shows_nodes_recordings_their_files_coverage_and_sizes(tmp_path, first, second, capsys):
    add_file(tmp_path, first, "pond/a.wav", bitrate=12)
    later = add_file(tmp_path, second, "pond/a.wav", bitrate=24)
    add_file(tmp_path, first[:21], "pond/\x1b[2Jb.wav", 60, is_read=False)
    record(tmp_path, live(first, "live"))
    other, node = run(capsys, "archive", "list", tmp_path)["nodes"]
    assert (other["node"], other["recorded_s"], other["recordings"][0]["source_file"]) == (
        "live",
        4.037,
        None,
    )
    assert node["size_bytes"] == sum(path.stat().st_size for path in segments(tmp_path / "n"))
    assert [span["from"][11:] for span in node["coverage"]] == ["08:00:00.000Z", "08:01:00.000Z"]
    assert {(one["whole"], one["superseded_by"]) for one in node["recordings"]} == {
        (True, later), (True, None), (False, None)
    }  # fmt: skip
    assert main(["archive", "list", str(tmp_path), "--node", "n"]) == 0
    out = capsys.readouterr().out
    assert f"pond/a.wav (superseded by {later})" in out and "(incomplete)" in out and "\x1b" not in out


def test_check_finds_damage_and_missing_segments(tmp_path, first, capsys):
    for number in range(3):
        add_file(tmp_path, first, f"{number}.wav", 60 * number)
    paths = segments(tmp_path)
    assert run(capsys, "archive", "check", tmp_path)["segments"] == len(paths)
    flip_in_interval(paths[0], 10)
    paths[-2].unlink()
    faults = run(capsys, "archive", "check", tmp_path, status=3)["faults"]
    assert [(one["kind"], one["file"]) for one in faults] == [
        ("damaged", str(paths[0])),
        ("incomplete", str(tmp_path / "n")),
    ]
    assert "1.00 s are lost" in faults[0]["reason"] and "2.wav" in faults[1]["reason"]


def test_check_says_of_each_file_on_a_card_whether_it_is_safe_to_wipe(tmp_path, first, capsys):
    archive, card = tmp_path / "archive", tmp_path / "card"
    card.mkdir()
    (card / "CONFIG.TXT").write_text("gain: 2")

    def put(name, seed, sent=True, **how):
        soundfile.write(card / name, voice(0.1, seed=seed), RATE)
        if sent:
            stream = add_file(archive, first, name, 60 * seed, content=(card / name).read_bytes(), **how)
            return sorted(archive.rglob(f"*{stream}*.mlw"))

    put("20270115_080000.wav", 0)
    put("moved.wav", 1, node="other")
    (card / "moved.wav").rename(card / "renamed.wav")
    assert run(capsys, "archive", "check", archive, card)["safe_to_wipe"]
    put("20270116_080000.wav", 0, sent=False)  # the same bytes, at another time
    put("changed.wav", 2)
    put("changed.wav", 3, sent=False)
    put("deleted.wav", 4)[1].unlink()
    flip_in_interval(put("damaged.wav", 5)[0], 10)
    put("unfinished.wav", 6, is_read=False)
    put("short.wav", 7, problems=["it ends early"])
    report = run(capsys, "archive", "check", archive, card, status=3)
    assert {one["file"].rpartition("/")[2][:-4]: one["state"] for one in report["files"]} == {
        "20270115_080000": "held", "renamed": "held", "20270116_080000": "missing", "changed": "missing",
        "deleted": "incomplete", "damaged": "damaged", "unfinished": "incomplete", "short": "lacking",
    }  # fmt: skip
    assert report["not_audio"] == [str(card / "CONFIG.TXT")] and not report["safe_to_wipe"]
    assert main(["archive", "check", str(archive), str(card)]) == 3
    assert "Do not wipe: 6 of 8" in capsys.readouterr().out


def test_several_nodes_get_a_file_each(tmp_path, first, second, capsys):
    for node, bundles in [("a", first), ("b", second), ("c", first)]:
        record(tmp_path / "archive", live(bundles, node))
    command = ["export", tmp_path / "archive", *SPAN, "--node", "a", "--node", "b"]
    run(capsys, *command, tmp_path / "out", "--format", "flac")
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == ["a.flac", "b.flac"]
    assert_holds(tmp_path / "out/b.flac", decoded(second)[: 4 * RATE])
    assert len(run(capsys, "export", tmp_path / "archive", f"{tmp_path}/all/")["outputs"]) == 3
    assert main([*map(str, command), str(tmp_path / "both.wav")]) == 1
    assert "need a folder" in capsys.readouterr().err


def test_each_original_comes_back_whole_under_its_own_name(tmp_path, first, second, capsys):
    names = ["day/A.WAV", "day/a.flac", "../../out.wav", "/etc/x:y.wav", "take.001"]
    for number, name in enumerate(names):  # they overlap, and each is still whole
        stream = add_file(tmp_path / "archive", second if number else first, name, 3 * number)
        names[number] = stream
    record(tmp_path / "archive", live(shifted(first, 60)))
    run(capsys, "export", tmp_path / "archive", tmp_path / "a/b/c", "--originals", "--node", "n")
    written = {path.relative_to(tmp_path / "a/b/c").as_posix() for path in (tmp_path / "a").rglob("*.*")}
    assert written == {
        "day/A.WAV",
        f"day/a_{names[1]}.wav",
        "out.wav",
        "etc/x_y.wav",
        "take.001.wav",
        "20270115T080100Z.wav",
    }
    assert_holds(tmp_path / "a/b/c/day/A.WAV", decoded(first))
    assert_holds(tmp_path / "a/b/c/out.wav", decoded(second))
    with open_audio(tmp_path / "a/b/c/out.wav") as reader:
        assert start_time(reader.tags).timestamp() == EPOCH_S + 6


def test_an_original_that_lacks_its_end_keeps_its_length_and_says_so(tmp_path, first, capsys):
    add_file(tmp_path / "archive", first, "a.wav")
    segments(tmp_path / "archive")[-1].unlink()
    (report,) = run(capsys, "export", tmp_path / "archive", tmp_path / "out", "--originals", status=3)[
        "outputs"
    ]
    assert not report["whole"] and soundfile.info(tmp_path / "out/n/a.wav").frames == len(decoded(first))


@pytest.mark.parametrize("name", ["out.wav", "out.flac", "out.ogg", "out.mlw"])
def test_no_tags_leaves_no_trace_of_a_position(tmp_path, first, name):
    record(tmp_path, status(tags={"comment": "at 52.5200N"}) + live(first))
    for options in ([], ["--no-tags", "--force"]):
        assert main(["export", str(tmp_path), str(tmp_path / name), "--node", "n", *options]) == 0
        data = (tmp_path / name).read_bytes()
        assert (b"52.5200N" in data) == (b"2027-01-15" in data) == (not options)


def test_rate_resamples_audio_and_is_refused_for_packets(tmp_path, first, capsys):
    record(tmp_path, live(first))
    assert main(["export", str(tmp_path), str(tmp_path / "out.wav"), *SPAN, "--rate", "48000"]) == 0
    audio, rate = soundfile.read(tmp_path / "out.wav")
    assert (rate, len(audio)) == (48_000, 192_000)
    assert np.std(audio[::3] - decoded(first)[: 4 * RATE, 0]) < 0.05 * np.std(audio)
    assert main(["export", str(tmp_path), str(tmp_path / "out.mlw"), "--rate", "48000"]) == 1
    assert "leave --rate out" in capsys.readouterr().err


@pytest.mark.parametrize(("start_s", "end_s"), [(0, 4.0371), (1.2345, 3.9), (1.98, 2), (-5, 9)])
def test_packets_are_exported_to_the_sample_and_keep_their_time(tmp_path, first, capsys, start_s, end_s):
    record(tmp_path / "archive", live(first))
    (tmp_path / "tree").mkdir()
    span = [
        "--from",
        as_datetime(EPOCH_S + start_s).isoformat(),
        "--to",
        as_datetime(EPOCH_S + end_s).isoformat(),
    ]
    report = run(capsys, "export", tmp_path / "archive", out := tmp_path / "tree/out.mlw", *span)
    wanted = decoded(first)[round(max(0, start_s) * RATE) : round(end_s * RATE)]
    assert np.array_equal(melwire.decode(out)[0].reshape(-1, 1), wanted)
    assert len(report["gaps"]) == 2 * (start_s < 0)
    ((found_s, found_end_s),) = Archive(tmp_path / "tree").coverage("tree")
    assert found_s == pytest.approx(EPOCH_S + max(0, start_s), abs=1e-3, rel=0)
    assert np.array_equal(Archive(tmp_path / "tree").read("tree", found_s, found_end_s).audio, wanted)


def test_a_gap_in_exported_packets_keeps_what_follows_in_place(tmp_path, first, capsys):
    record(tmp_path, live(first[:10] + first[20:]))
    report = run(capsys, "export", tmp_path, tmp_path / "out.mlw")
    assert [(gap["offset_s"], gap["duration_s"]) for gap in report["gaps"]] == [(0.98, 1)]
    assert np.array_equal(
        melwire.decode(tmp_path / "out.mlw")[0].reshape(-1, 1)[3 * RATE :], decoded(first)[3 * RATE :]
    )


@pytest.mark.parametrize("rate", [96_000, 250_000, 384_000])
def test_the_full_band_comes_whole_through_an_edit_and_an_export(tmp_path, capsys, rate):
    call = 0.3 * np.sin(2 * np.pi * 0.4 * np.arange(round(2.2345 * rate))).astype(np.float32)[:, None]
    encoder = load_model().packet_encoder(rate, 1, EncoderSettings(full_band=True))
    info, packets = encoder.info, encoder.push(call) + encoder.flush()
    times_ms = [round(1000 * (EPOCH_S + one.index * info.packet_s)) for one in packets]
    bundles = [
        Bundle(STREAM, (one,), info=info, captured_ms=ms) for one, ms in zip(packets, times_ms, strict=True)
    ]
    add_file(tmp_path / "archive", bundles, "bat.wav", rotate_s=1)
    run(capsys, "archive", "retime", tmp_path / "archive", "--node", "n", "--later", "1h", "--yes")
    for file_format in ("wav", "flac", "mlw"):
        run(
            capsys,
            "export",
            tmp_path / "archive",
            tmp_path,
            "--originals",
            "--node",
            "n",
            "--format",
            file_format,
        )
    assert np.array_equal(melwire.decode(tmp_path / "bat.mlw")[0].reshape(-1, 1), decoded(bundles))
    for name in ("bat.wav", "bat.flac"):
        assert_holds(tmp_path / name, decoded(bundles))
        assert soundfile.info(tmp_path / name).samplerate == rate
    assert np.std(decoded(bundles)) == pytest.approx(np.std(call), rel=0.1)


@pytest.mark.parametrize("level", [1e-5, 1.5])
def test_an_export_is_neither_silenced_nor_clipped(tmp_path, level):
    tone = level * np.sin(np.arange(RATE, dtype=np.float32) / 5)[:, None]
    record(tmp_path, live(encoded(tone)))
    assert main(["export", str(tmp_path), str(tmp_path / "out.wav")]) == 0
    assert np.std(soundfile.read(tmp_path / "out.wav")[0]) == pytest.approx(np.std(tone), rel=0.05)


def test_an_original_has_its_sources_sample_format(tmp_path, first):
    (tmp_path / "card").mkdir()
    soundfile.write(tmp_path / "card/20270115_080000.wav", voice(1), RATE, "PCM_24")
    assert main(["encode", str(tmp_path / "card"), str(tmp_path / "tree"), "--jobs", "1"]) == 0
    add_file(tmp_path / "tree", first, "sent.flac", sample_format="s24")
    assert main(["export", str(tmp_path / "tree"), str(tmp_path / "out"), "--originals"]) == 0
    assert soundfile.info(tmp_path / "out/n/sent.wav").subtype == "PCM_24"
    assert soundfile.info(tmp_path / "out/tree/20270115_080000.wav").subtype == "PCM_24"
