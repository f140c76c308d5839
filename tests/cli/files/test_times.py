"""Start times through `encode`, `info` and the export of a tree."""

from pathlib import Path

import numpy as np
import pytest
import soundfile

from melwire.audio import recorders
from melwire.audio.open_audio import open_audio
from melwire.stream import Archive

from ...audio.conftest import ffmpeg  # noqa: F401
from .test_recorders import MOTH, RATE, chunk, info_list, write_wav


def write_tone(name, hz=1000, seconds=1, before=b""):
    Path(name).parent.mkdir(exist_ok=True)
    write_wav(name, before, samples=8000 * np.sin(2 * np.pi * hz * np.arange(seconds * RATE) / RATE))


def pitch_hz(name):
    audio, rate = soundfile.read(name)
    return np.abs(np.fft.rfft(audio[:rate])).argmax()


@pytest.mark.parametrize(
    ("name", "flags", "expected"),
    [
        ("20240528T100000+1000_REC.wav", ["--timezone", "UTC"], "2024-05-28T10:00:00+10:00"),
        ("1234.240528100000.wav", [], "2024-05-28T10:00:00"),
        (
            "280524-1000.wav",
            ["--name-pattern", "%d%m%y-%H%M", "--timezone", "+2"],
            "2024-05-28T10:00:00+02:00",
        ),
        ("20240528_100000.wav", ["--no-tags"], None),
    ],
)
def test_the_time_in_a_name_outlives_the_name(cli, name, flags, expected):
    write_tone(name)
    cli("encode", name, "a.mlw", *flags)
    assert cli("info", "a.mlw", "--json").json["start_time"] == expected


@pytest.mark.parametrize("suffix", ["flac", "ogg", "opus"])
def test_audiomoths_comment_is_read_after_conversion(cli, ffmpeg, suffix):  # noqa: F811
    write_tone("a.wav", before=info_list(MOTH))
    ffmpeg("-i", "a.wav", f"20240528_100000.{suffix}")
    cli("encode", f"20240528_100000.{suffix}", "a.mlw")
    assert cli("info", "a.mlw", "--json").json["start_time"] == "2024-05-28T10:00:00+01:00"


def test_a_clock_that_was_never_set_is_reported_everywhere(cli):
    write_tone("card/19700102_000000Z.wav")
    assert "never set" in cli("encode", "card", "tree").err
    assert "never set" in cli("info", "tree/19700102_000000Z.mlw").out
    span = "--from", "1970-01-02T00:00:00Z", "--to", "1970-01-02T00:00:01Z"
    assert "never set" in cli("export", "tree", *span, "a.wav", expect=3).err
    assert pitch_hz("a.wav") == 1000


@pytest.mark.parametrize("told", ["encode", "export"])
def test_a_repeated_hour_is_heard_at_both_its_times(cli, told):
    write_tone("card/1_20241027_023000.wav", 500)
    write_tone("card/2_20241027_023000.wav", 900)
    zone = {told: ("--timezone", "Europe/Berlin")}
    assert "twice" not in cli("encode", "card", "tree", *zone.get("encode", ())).err
    for hour, hz in (("00", 500), ("01", 900)):
        span = "--from", f"2024-10-27T{hour}:30:00Z", "--to", f"2024-10-27T{hour}:30:01Z"
        cli("export", "tree", *span, f"{hour}.wav", *zone.get("export", ()))
        assert pitch_hz(f"{hour}.wav") == hz


def test_an_unsettled_hour_is_reported_at_both_its_times(cli):
    write_tone("card/20241027_023000.wav")
    assert "came twice" in cli("encode", "card", "tree", "--timezone", "Europe/Berlin").err
    for hour, status in (("00", 3), ("01", 1)):
        span = "--from", f"2024-10-27T{hour}:30:00Z", "--to", f"2024-10-27T{hour}:30:01Z"
        said = cli("export", "tree", *span, "a.wav", "--timezone", "Europe/Berlin", expect=status).err
        assert "20241027_023000.mlw" in said and "came twice" in said


def test_a_tree_is_read_by_a_pattern(cli):
    write_tone("card/280524-1000.wav")
    cli("encode", "card", "tree")
    archive = Archive("tree", timezone="UTC", name_pattern="%d%m%y-%H%M")
    assert archive.coverage("tree") == [(1716890400, 1716890401)]


def test_slowed_bats_lie_at_their_real_times_and_an_export_describes_itself(cli):
    for name, second, hz in (("a", 0, 4500), ("b", 1, 2500)):
        guano = f"GUANO|Version: 1.0\nTimestamp: 2024-05-28T22:00:0{second}Z\nTE: 10\nLength: 0.3\n"
        write_tone(f"card/{name}.wav", hz, 3, chunk(b"guan", guano.encode()))
    cli("encode", "card", "tree")
    archive = Archive("tree")
    assert [span.duration_s for span in archive.coverage("tree")] == pytest.approx([0.3, 0.3], abs=1e-3)
    span = "2024-05-28T22:00:01.1Z", "2024-05-28T22:00:01.6Z"
    heard, seen = archive.read("tree", *span), archive.read("tree", *span, "frames")
    assert (heard.sample_rate, len(heard.audio)) == (10 * RATE, 5 * RATE)
    assert seen.band_centres_hz[seen.frames[10, 0].argmax()] == pytest.approx(25_000, rel=0.1)
    cli("export", "tree", "--from", span[0], "--to", span[1], "out.wav")
    with open_audio("out.wav") as reader:
        fields = recorders.guano_fields(reader.tags)
        assert (reader.sample_rate, reader.stated_samples, pitch_hz("out.wav")) == (RATE, 5 * RATE, 2500)
    assert fields["Timestamp"].startswith("2024-05-28T22:00:01.1")
    assert (fields["TE"], fields["Samplerate"], fields["Length"]) == ("10", "160000", "0.5")
