"""info, verify, strip and compare, and what every command does with damage."""

from dataclasses import replace

import numpy as np
import pytest
import soundfile
from PIL import Image

from melwire.codec.container.writer import FileWriter
from melwire.codec.packets import StreamInfo
from melwire.models import load_model


def spoil(path, interval, harm="flip"):
    data, at = path.read_bytes(), interval.offset + interval.size // 2
    middle = {"flip": bytes([data[at] ^ 4]), "missing": b"", "inserted": b"extra" + data[at : at + 1]}[harm]
    path.with_name("bad.mlw").write_bytes(data[:at] + middle + data[at + 1 :])
    return "bad.mlw"


def test_info_accounts_for_every_byte(cli, coded):
    facts = cli("info", coded, "--json").json
    assert facts["bitrate_kbps"] == pytest.approx(coded.stat().st_size * 8 / 4300, abs=0.001)
    layers = [facts[f"{layer}_kbps"] for layer in ("base", "detail", "container")]
    assert sum(layers) == pytest.approx(facts["bitrate_kbps"], abs=0.002)
    assert min(layers) > 0
    assert (facts["model"], facts["duration_s"]) == (load_model().name, 4.3)


def test_info_says_what_is_not_coded_and_shows_tags_as_text(cli, record):
    cli("encode", record("a.wav", 0.1, 96_000), "a.mlw", "--no-full-band", "--tag", "title=\x1b[2Jone\ntwo")
    text = cli("info", "a.mlw").out
    assert "nothing above 20 kHz is coded" in text
    assert r"\x1b[2Jone\ntwo" in text


def test_an_unknown_model_is_named(cli, coded, intervals, tmp_path):
    writer = FileWriter(StreamInfo(16_000, 1, 50, bytes.fromhex("0123456789abcdef")))
    packets = [packet for interval in intervals(coded) for packet in interval.packets]
    (tmp_path / "b.mlw").write_bytes(b"".join(map(writer.write, packets)))
    assert "needs model 0123456789abcdef" in cli("decode", "b.mlw", "b.wav", expect=1).err
    facts = cli("info", "b.mlw", "--json").json
    assert (facts["model"], facts["model_id"], facts["samples"]) == (None, "0123456789abcdef", 68_800)
    cli("verify", "b.mlw")


@pytest.mark.parametrize("harm", ["flip", "missing", "inserted"])
@pytest.mark.parametrize(("place", "times"), [(2, "1.98 s to 2.98 s"), (4, "3.98 s to 4.30 s")])
def test_damage_is_concealed_timed_and_exits_3(cli, coded, intervals, harm, place, times):
    bad = spoil(coded, intervals(coded)[place], harm)
    cli("decode", coded, "clean.wav")
    assert times in cli("decode", bad, "bad.wav", expect=3).err
    clean, concealed = soundfile.read("clean.wav")[0], soundfile.read("bad.wav")[0]
    assert len(concealed) == len(clean)
    differing_s = np.flatnonzero(clean != concealed) / 16_000
    assert place - 0.02 <= differing_s[0] < differing_s[-1] < place + 1.04
    assert times in cli("verify", bad, expect=3).out
    assert cli("info", bad, "--json", expect=3).json["samples"] == len(clean)


def test_a_truncated_file_gives_all_that_it_holds(cli, coded, intervals):
    cli("decode", coded, "clean.wav")
    coded.write_bytes(coded.read_bytes()[: intervals(coded)[3].offset - 2])  # inside the third checksum
    assert "ends early" in cli("decode", coded, "cut.wav", expect=3).err
    np.testing.assert_array_equal(soundfile.read("cut.wav")[0], soundfile.read("clean.wav")[0][:47_680])


def test_a_lost_header_is_not_a_lost_file(cli, coded):
    cli("decode", coded, "clean.wav")
    coded.write_bytes(coded.read_bytes()[10:])
    cli("decode", coded, "headless.wav", expect=3)
    np.testing.assert_array_equal(soundfile.read("headless.wav")[0], soundfile.read("clean.wav")[0])


def test_a_gap_in_a_recording_is_said_but_is_no_damage(cli, coded, intervals, tmp_path):
    writer = FileWriter(StreamInfo(16_000, 1, 50, load_model().model_id))
    packets = [replace(i.packets[0], index=100 + i.packets[0].index) for i in intervals(coded)]
    (tmp_path / "b.mlw").write_bytes(b"".join(map(writer.write, packets[:2] + packets[3:])))
    assert "nothing was recorded from 2.00 s to 3.00 s" in cli("decode", "b.mlw", "b.wav").err
    (verdict,) = cli("verify", "b.mlw", "--json").json
    assert (verdict["gaps_s"], verdict["duration_s"]) == ([[2, 3]], soundfile.info("b.wav").duration)


def test_verify_walks_folders_and_gives_the_bytes(cli, coded, intervals, tmp_path):
    second = intervals(coded)[1]
    spoil(coded, second)
    good, bad = cli("verify", ".", "--json", expect=3).json
    assert (good["status"], bad["status"], bad["sound_intervals"]) == ("ok", "damaged", 4)
    assert [(found["offset"], found["size"]) for found in bad["damage"]] == [(second.offset, second.size)]
    (tmp_path / "c.mlw").write_text("not audio")
    text = cli("verify", ".", "--quiet", expect=1).out
    assert ("a.mlw" in text, "c.mlw: unreadable" in text) == (False, True)


def test_a_stripped_file_keeps_frames_tags_and_length_and_gives_rough_audio(cli, coded):
    cli("strip", coded, "s.mlw")
    before, after = (cli("info", name, "--json").json for name in (coded, "s.mlw"))
    assert (after["detail_kbps"], after["samples"], after["tags"]) == (0, before["samples"], before["tags"])
    assert after["base_kbps"] == pytest.approx(before["base_kbps"], abs=0.05)
    for source, target in ((coded, "a.npy"), ("s.mlw", "s.npy"), ("s.mlw", "s.wav")):
        cli("decode", source, target)
    np.testing.assert_array_equal(np.load("s.npy"), np.load("a.npy"))
    assert 0.1 < soundfile.read("s.wav")[0].std() / soundfile.read("a.wav")[0].std() < 3


@pytest.mark.parametrize("place", [0, -1])
def test_stripping_a_damaged_file_keeps_its_length(cli, coded, intervals, place):
    assert "audio is lost" in cli("strip", spoil(coded, intervals(coded)[place]), "s.mlw", expect=3).err
    assert cli("info", "s.mlw", "--json").json["samples"] == 68_800


def test_compare_measures_a_known_difference(cli, record):
    audio = soundfile.read(record(seconds=1))[0]
    soundfile.write("half.wav", audio / 2, 16_000, "FLOAT")
    facts = cli("compare", "a.wav", "half.wav", "--json", "--no-picture").json
    assert facts["snr_db"] == pytest.approx(6.02, abs=0.01)
    assert 3 < facts["log_spectral_distance_db"] < 6.03  # bins under the floor count as equal
    assert facts["peak_error"] == pytest.approx(np.abs(audio).max() / 2)
    assert "no sample differs" in cli("compare", "a.wav", "a.wav", "--no-picture").out


def test_compare_decodes_mlw_and_draws_three_panels(cli, coded, tmp_path):
    cli("decode", coded, "b.wav", "--sample-format", "f32")
    facts = cli("compare", "a.wav", coded, "--json").json
    original, decoded = soundfile.read("a.wav")[0], soundfile.read("b.wav")[0]
    assert facts["snr_db"] == pytest.approx(
        10 * np.log10(sum(original**2) / sum((original - decoded) ** 2)), abs=0.01
    )
    assert facts["size_ratio"] == coded.stat().st_size / (tmp_path / "a.wav").stat().st_size
    cli("decode", coded, "one.png")
    assert Image.open(facts["picture"]).height == 3 * Image.open("one.png").height
    assert "--force" in cli("compare", "a.wav", coded, expect=1).err


def test_compare_says_how_it_matched_unlike_recordings(cli, record):
    facts = cli("compare", record("a.wav", 1), record("b.flac", 2, 48_000, 2), "--json", "--no-picture").json
    assert [note.split()[1] for note in facts["notes"]] == ["channel", "rates", "lengths"]
    assert (facts["a"]["samples"], facts["b"]["samples"]) == (16_000, 96_000)
    assert facts["snr_db"] == pytest.approx(3, abs=0.3)  # half of its tone, and half of another
