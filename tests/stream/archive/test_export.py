import json

import numpy as np
import pytest
import soundfile
from PIL import Image

import melwire
from melwire.audio.open_audio import open_audio
from melwire.audio.start_time import start_time
from melwire.cli.main import main
from melwire.stream import Archive
from melwire.stream.transport.inbox import NodeMessage
from melwire.stream.wire.notices import Notice, pack_notice

from ..helpers import EPOCH_S, STREAM, decoded, encoded
from ..rig import RATE, voice
from .helpers import backlog, flip, flip_in_interval, live, record, segments, shifted, spooled, status


def run(folder, start, end, *options, out="out.wav"):
    span = ["--from", f"2027-01-15T{start}Z", "--to", f"2027-01-15T{end}Z"]
    return main(["export", str(folder), *span, str(folder / out), "--force", *options])


def export(folder, start, end, *options, status=0):
    assert run(folder, start, end, *options) == status
    return soundfile.read(folder / "out.wav", dtype="float32", always_2d=True)[0]


def assert_same(audio, wanted):
    assert np.allclose(audio, wanted, atol=2**-15)


@pytest.fixture(scope="module")
def bundles():
    return encoded(voice(12))


def test_export_gives_exactly_the_span_across_files(tmp_path, bundles):
    record(tmp_path, live(bundles), rotate_s=5)
    assert_same(export(tmp_path, "08:00:04.25", "08:00:11"), decoded(bundles)[68_000:176_000])


def test_export_fills_gaps_with_silence_and_lists_them(tmp_path, capsys):
    bundles = encoded(voice(6))
    record(tmp_path, live(bundles[:20] + bundles[40:]))
    seconds = export(tmp_path, "07:59:59", "08:00:08").reshape(9, RATE)
    assert [int(second[4000:-4000].any()) for second in seconds] == [0, 1, 1, 0, 0, 1, 1, 0, 0]
    assert "no audio for 2.00 s from 2027-01-15T08:00:01.980Z" in capsys.readouterr().err


def test_export_joins_shards_that_overlap(tmp_path):
    bundles = spooled(encoded(voice(8)))
    record(tmp_path / "one", live(bundles[:51]))
    record(tmp_path / "two", backlog(bundles[20:]))
    assert_same(export(tmp_path, "08:00:00", "08:00:08"), decoded(bundles))


@pytest.mark.parametrize("out", ["out.wav", "out.flac"])
def test_the_output_has_the_node_its_start_and_its_tags(tmp_path, bundles, out):
    record(tmp_path, status(tags={"room": "Küche"}) + live(bundles))
    assert run(tmp_path, "08:00:03.5", "08:00:05", out=out) == 0
    with open_audio(tmp_path / out) as reader:
        assert (reader.tags["node"], reader.tags["room"]) == ("n", "Küche")
        assert start_time(reader.tags).timestamp() == EPOCH_S + 3.5
        assert "start_sample" not in reader.tags


def test_a_field_recorders_time_is_moved_to_the_start_of_the_span(tmp_path, bundles):
    notice = Notice(STREAM, {"comment": "Recorded at 09:00:00 15/01/2027 (UTC+1) by AudioMoth"})
    record(tmp_path, [NodeMessage("n", "backlog", pack_notice(notice), False), *backlog(spooled(bundles))])
    export(tmp_path, "08:00:07", "08:00:09")
    with open_audio(tmp_path / "out.wav") as reader:
        assert reader.tags["comment"] == "Recorded at 09:00:07 15/01/2027 (UTC+1) by AudioMoth"


def test_a_tree_made_by_encode_is_an_archive(tmp_path, capsys):
    card, coded = tmp_path / "card", tmp_path / "coded"
    for name, rate in [("pond/20270115/20270115_090000", RATE), ("pond/20270115/20270115_090003", 8000)]:
        (card / name).parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(card / f"{name}.WAV", voice(2, rate), rate)
    soundfile.write(card / "untimed.wav", voice(1), RATE)
    assert main(["encode", str(card), str(coded), "--jobs", "1"]) == 0
    audio = export(coded, "08:00:00", "08:00:06", "--node", "pond", "--timezone", "+01:00")
    assert_same(audio[: 2 * RATE], melwire.decode(min(coded.glob("pond/*/*.mlw")))[0].reshape(-1, 1))
    assert [bool(second[800:-800].any()) for second in audio.reshape(6, RATE)] == [1, 1, 0, 1, 1, 0]
    assert run(coded, "08:00:00", "08:00:06") == 1
    assert "give --node with one of coded, pond" in capsys.readouterr().err
    assert run(coded, "08:00:00", "08:00:06", "--node", "coded") == 1
    assert "untimed.mlw cannot be used: neither its tags nor its name" in capsys.readouterr().err


def test_frames_are_exported_as_they_are_read(tmp_path, bundles):
    record(tmp_path, live(bundles))
    assert run(tmp_path, "08:00:10", "08:00:14", out="out.npy") == 0
    frames = Archive(tmp_path).read("n", EPOCH_S + 10, EPOCH_S + 14, "frames").frames
    assert len(frames) == 200 and np.array_equal(np.load(tmp_path / "out.npy"), frames)


def test_json_tells_quiet_time_from_missing_time(tmp_path, capsys):
    stream = encoded(np.concatenate([voice(1), np.zeros((3 * RATE, 1), np.float32), voice(4)]))
    record(tmp_path, live(stream[:50] + stream[60:]))
    export(tmp_path, "08:00:00", "08:00:08", "--json")
    report = json.loads(capsys.readouterr().out)
    assert (report["node"], report["from"], report["duration_s"]) == ("n", "2027-01-15T08:00:00.000Z", 8)
    assert [(gap["offset_s"], gap["duration_s"]) for gap in report["gaps"]] == [(4.98, 1)]
    assert [(round(span["offset_s"]), round(span["duration_s"])) for span in report["quiet"]] == [(1, 3)]


def test_a_picture_is_dark_where_there_is_no_audio(tmp_path, bundles):
    record(tmp_path, live(bundles))
    assert run(tmp_path, "08:00:00", "08:00:24", out="out.png") == 0
    pixels = np.asarray(Image.open(tmp_path / "out.png").convert("L"))[250:300]
    assert pixels[:, 100:550].mean() > 60 > 10 > pixels[:, 600:1050].mean()


@pytest.fixture(params=["indexed", "not indexed"])
def three_files(request, tmp_path, bundles):
    record(tmp_path, live(bundles), rotate_s=5)
    if request.param == "not indexed":
        next(tmp_path.rglob(".index")).unlink()


@pytest.mark.parametrize("offset", [0, 8, 30])
def test_a_file_with_a_damaged_header_is_used_and_reported(tmp_path, bundles, three_files, capsys, offset):
    flip(segments(tmp_path)[1], offset)
    assert_same(export(tmp_path, "08:00:00", "08:00:12", status=3), decoded(bundles))
    assert f"{segments(tmp_path)[1]}: its header is damaged" in capsys.readouterr().err
    assert_same(export(tmp_path, "08:00:06", "08:00:07", status=3), decoded(bundles)[6 * RATE : 7 * RATE])
    export(tmp_path, "08:00:00", "08:00:04")


@pytest.mark.parametrize(
    ("harm", "missing"),
    [
        (lambda path: flip_in_interval(path, 70), (6.98, 1)),
        (lambda path: path.write_bytes(path.read_bytes()[:-100]), (8.98, 1)),
        (lambda path: path.write_bytes(bytes(path.stat().st_size)), (4.98, 5)),
    ],
    ids=["a flipped bit", "cut short", "zeroed"],
)
def test_damage_is_placed_and_sets_the_exit_code(tmp_path, bundles, three_files, capsys, harm, missing):
    harm(segments(tmp_path)[1])
    audio = export(tmp_path, "08:00:00", "08:00:12", "--json", status=3)
    report = json.loads(capsys.readouterr().out)
    assert [(gap["offset_s"], gap["duration_s"]) for gap in report["gaps"]] == [missing]
    assert {damage["file"] for damage in report["damage"]} == {str(segments(tmp_path)[1])}
    assert_same(audio[11 * RATE :], decoded(bundles)[11 * RATE :])
    export(tmp_path, "08:00:00", "08:00:04")


@pytest.mark.parametrize("stream", ["0123456789ab", "fedcba987654"], ids=["a clock step", "a reboot"])
def test_overlapping_audio_is_reported_and_can_be_exported(tmp_path, bundles, capsys, stream):
    record(tmp_path, live(bundles[:60] + shifted(bundles[60:], 0.5 - 4, stream=stream)))
    if stream != bundles[0].stream:  # it began first by its own clock, so it stands
        stream, hidden = bundles[0].stream, decoded(bundles)[3 * RATE : 5 * RATE]
    else:
        stream, hidden = f"{stream}@60", decoded(bundles)[round(6.5 * RATE) : round(8.5 * RATE)]
    export(tmp_path, "08:00:00", "08:00:08", status=3)
    assert f"overlap another recording and are left out; --stream {stream} " in capsys.readouterr().err
    assert_same(export(tmp_path, "08:00:03", "08:00:05", "--stream", stream), hidden)


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        (("09:00", "09:01"), "its files start from 2027-01-15T08:00:00.000Z"),
        (("08:01", "08:00"), "--to must be after --from"),
        (("8 am", "09:00"), "is not a time"),
        (("08:00", "08:01", "--node", "other"), "it has n"),
        (("08:00", "08:01", "--stream", "other"), "no audio of n's stream other"),
    ],
)
def test_export_explains_what_it_cannot_give(tmp_path, capsys, arguments, advice):
    record(tmp_path, live(encoded(voice(1))))
    assert run(tmp_path, *arguments) == 1
    assert advice in capsys.readouterr().err
    assert not (tmp_path / "out.wav").exists()
