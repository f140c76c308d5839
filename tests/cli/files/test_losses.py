"""What is thrown away is said, and nothing else is."""

import io
import json
import struct
from pathlib import Path

import numpy as np
import pytest
import soundfile
from PIL import Image

from melwire.audio import readers
from melwire.audio.open_audio import open_audio
from melwire.audio.writing import create_audio
from melwire.files import losses

from ...audio.conftest import ffmpeg  # noqa: F401


def tone(hz, peak, rate, seconds=0.5):
    return peak * np.sin(2 * np.pi * hz * np.arange(round(seconds * rate)) / rate)


def hiss(level, rate):
    return np.random.default_rng(0).normal(0, level, rate // 2)


def call(hz, peak, rate, at_s=0.2):
    """A falling chirp of 5 ms in half a second."""
    time, audio = np.arange(rate // 200) / rate, np.zeros(rate // 2)
    chirp = peak * np.hanning(len(time)) * np.sin(2 * np.pi * (hz - 5e5 * time) * time)
    audio[round(at_s * rate) :][: len(time)] = chirp
    return audio


def warnings_of(cli, *arguments):
    return " ".join(entry["warning"] for entry in cli(*arguments, "--json", "--force").json["warnings"])


@pytest.mark.parametrize(
    ("rate", "audio", "is_lost"),
    [
        (192_000, tone(45_000, 0.3, 192_000), True),
        (192_000, call(50_000, 0.01, 192_000) + tone(80, 0.03, 192_000) + hiss(1e-4, 192_000), True),
        (96_000, tone(30_000, 0.02, 96_000) + tone(1000, 0.8, 96_000), True),
        (48_000, tone(22_000, 0.1, 48_000), True),
        (96_000, tone(1000, 0.5, 96_000) + hiss(1e-3, 96_000), False),
        (48_000, tone(19_500, 0.5, 48_000) + hiss(1e-2, 48_000), False),
        (192_000, hiss(3e-5, 192_000), False),
    ],
    ids=["tone", "faint call", "under a loud tone", "at 48 kHz", "hiss", "just below", "near silence"],
)
def test_sound_above_20_khz_is_reported_and_hiss_is_not(cli, rate, audio, is_lost):
    soundfile.write("a.wav", audio, rate, "PCM_24")
    assert ("above 20 kHz" in warnings_of(cli, "encode", "a.wav", "a.mlw")) == is_lost
    said = cli("encode", "a.wav", "b.mlw").err
    assert ("--full-band" in said, "saved" in said) == (is_lost, not is_lost)


def test_full_band_keeps_bat_calls(cli):
    rate = 384_000
    calls = [
        call(hz, 0.3, rate, 0.05 + 0.07 * number) for number, hz in enumerate(range(45_000, 91_000, 9000))
    ]
    soundfile.write("a.wav", sum(calls) + hiss(3e-4, rate), rate)
    assert "--full-band" in cli("encode", "a.wav", "a.mlw", expect=1).err
    assert warnings_of(cli, "encode", "a.wav", "a.mlw", "--full-band") == ""
    assert cli("info", "a.mlw", "--json").json["bandwidth_hz"] == rate // 2
    cli("decode", "a.mlw", "b.wav")
    decoded, decoded_rate = soundfile.read("b.wav")
    assert (decoded_rate, len(decoded)) == (rate, rate // 2)
    for each in calls:
        original, got = each[each != 0], decoded[each != 0]
        assert abs(10 * np.log10(np.sum(got**2) / np.sum(original**2))) < 1
        assert 10 * np.log10(np.sum(original**2) / np.sum((got - original) ** 2)) > 10


def test_samples_over_full_scale_are_announced_and_counted(cli):
    soundfile.write("a.wav", tone(220, 3, 16_000), 16_000, "FLOAT")
    assert "16 bits will clip" in warnings_of(cli, "encode", "a.wav", "a.mlw")
    assert warnings_of(cli, "decode", "a.mlw", "b.wav", "--sample-format", "f32") == ""
    beyond = np.count_nonzero(np.abs(soundfile.read("b.wav")[0]) > 1)
    assert beyond > 6000
    for name in ("c.wav", "c.flac"):
        assert warnings_of(cli, "decode", "a.mlw", name).startswith(f"{beyond} samples")


def test_a_peak_beyond_the_decoders_bound_can_be_had(cli):
    soundfile.write("a.wav", tone(220, 20, 16_000), 16_000, "FLOAT")
    assert "--max-peak 40" in warnings_of(cli, "encode", "a.wav", "a.mlw")
    assert "--max-peak" in warnings_of(cli, "decode", "a.mlw", "b.wav", "--sample-format", "f32")
    assert warnings_of(cli, "decode", "a.mlw", "b.wav", "--sample-format", "f32", "--max-peak", 40) == ""
    assert soundfile.read("b.wav")[0].max() > 19


def test_long_lyrics_cost_no_sound(cli):
    with create_audio("a.flac", 16_000, 1, tags={"lyrics": "la" * 10_000}) as writer:
        writer.write(tone(300, 0.3, 16_000, 20).astype(np.float32)[:, None])
    cli("encode", "a.flac", "a.mlw")
    cli("decode", "a.mlw", "b.wav")
    np.testing.assert_allclose(soundfile.read("b.wav")[0].reshape(200, -1).std(axis=1), 0.21, rtol=0.2)


def test_replaygain_becomes_opuss_own_tag_and_back(cli, record):
    gains = ("--tag", "REPLAYGAIN_TRACK_GAIN=-8.00 dB", "--tag", "REPLAYGAIN_TRACK_PEAK=0.9")
    cli("encode", record(seconds=0.2), "a.mlw", *gains)
    assert cli("decode", "a.mlw", "b.opus", "--json").json["left_out"] == ["the tag replaygain_track_peak"]
    cli("encode", "b.opus", "b.mlw")
    assert cli("info", "b.mlw", "--json").json["tags"] == {"r128_track_gain": str(-13 * 256)}
    cli("decode", "b.mlw", "c.flac")
    with open_audio("c.flac") as reader:
        assert reader.tags == {"replaygain_track_gain": "-8.00 dB"}


def test_a_pipe_without_samples_is_an_error(spawn, record, tmp_path):
    header = record(seconds=0).read_bytes()[:40] + b"\xff" * 4
    for options, data in (((), header), (("--raw", "16000"), b"")):
        process = spawn("encode", "-", "a.mlw", *options)
        assert (b"stdin" in process.communicate(data)[1], process.returncode) == (True, 1)
    assert not (tmp_path / "a.mlw").exists()


def test_compare_does_not_rely_on_the_reader_that_encoded(cli, record, ffmpeg, monkeypatch):  # noqa: F811
    record(seconds=3)
    whole_read = readers.PcmReader.read

    def read_the_first_second(reader, samples):
        return whole_read(reader, min(samples, max(0, 32_044 - reader._source.position) // 2))

    monkeypatch.setattr(readers.PcmReader, "read", read_the_first_second)
    cli("encode", "a.wav", "a.mlw")
    assert "ffmpeg finds 3.00 s" in cli("compare", "a.wav", "a.mlw", "--no-picture", expect=3).err


def test_compare_says_what_the_second_recording_lacks(cli, record):
    said = cli("compare", record("a.wav", 3), record("b.wav", 1), "--no-picture").err
    assert "lacks the last 2.00 s" in said


def test_a_folder_run_takes_whatever_a_named_file_would(cli, record, ffmpeg):  # noqa: F811
    source = record("in/a.wav", 0.5, 32_000)
    for name, container in (("b.ts", "mpegts"), ("c.dat", "ac3"), ("d", "nut"), ("e.txt", "ircam")):
        ffmpeg("-i", source, "-f", container, f"in/{name}")
    Path("in/f.cap").write_bytes(ffmpeg("-i", source, "-write_xing", 0, "-f", "mp3", "-")[100:])
    Path("in/notes.json").write_text(json.dumps({"site": "ridge"}))
    Path("in/table.bin").write_bytes(struct.pack("<200d", *range(200)))
    Image.new("RGB", (8, 8)).save(picture := io.BytesIO(), "png")
    Path("in/cover.png").write_bytes(picture.getvalue())
    summary = cli("encode", "in", "out", "--json", "--jobs", 1).json
    assert (summary["done"], summary["ignored"]) == (6, ["in/cover.png", "in/notes.json", "in/table.bin"])


@pytest.mark.parametrize("extension", ["wav", "w64", "rf64", "aiff", "au"])
def test_an_uncompressed_file_that_is_cut_short_is_coded_but_does_not_pass_as_done(cli, record, extension):
    path = record(f"a.{extension}")
    whole = path.read_bytes()
    path.write_bytes(whole[: len(whole) // 2])
    assert "real end" in cli("encode", path, "a.mlw", expect=3).err
    assert cli("info", "a.mlw", "--json").json["duration_s"] == pytest.approx(2.15, abs=0.01)
    path.write_bytes(whole[:-44])
    assert "real end" in cli("encode", path, "b.mlw").err


def test_a_piped_wav_that_is_cut_short_does_not_pass_as_done(spawn, record):
    process = spawn("encode", "-", "a.mlw")
    assert b"ended before" in process.communicate(record().read_bytes()[:50_000], timeout=120)[1]
    assert process.returncode == 3


@pytest.mark.parametrize("flags", [[], ["--no-tags"]])
def test_a_second_audio_track_does_not_pass_as_done(cli, record, ffmpeg, flags):  # noqa: F811
    ffmpeg("-i", record(), "-map", "0", "-map", "0", "-c:a", "flac", "a.mka")
    said = cli("encode", "a.mka", "a.mlw", *flags, expect=3).err
    assert "first of its 2 audio tracks" in said
    assert "saved" not in said


@pytest.mark.parametrize(("place", "status"), [(0, 0), (20, 3), (50, 3), (-1, 0)])
def test_one_bad_aac_frame_is_a_hole_unless_it_ends_a_capture(cli, record, ffmpeg, place, status):  # noqa: F811
    data = bytearray(ffmpeg("-i", record(), "-f", "adts", "-"))
    frames, at = [], 0
    while at < len(data):
        size = int.from_bytes(data[at + 3 : at + 6]) >> 5 & 0x1FFF
        frames.append(slice(at + 7, at + size))
        at += size
    data[frames[place]] = b"\x21" * len(data[frames[place]])
    Path("a.aac").write_bytes(data)
    assert "may be damaged" in cli("encode", "a.aac", "a.mlw", expect=status).err


@pytest.mark.parametrize("rate", [44_100, 48_000])
@pytest.mark.parametrize("seed", range(10))
def test_clearing_windows_without_a_transform_hides_no_sound_above_20_khz(rate, seed, monkeypatch):
    random = np.random.default_rng(seed)
    quiet = hiss(1e-5, rate) + tone(random.uniform(50, 9000), 10 ** random.uniform(-4, -1), rate)
    high = call(21_900, 0.1, rate) if seed % 2 else tone(21_000, 10 ** random.uniform(-3, -1), rate)
    audio = np.stack([tone(300, 0.1, rate), quiet + high], 1).astype(np.float32)

    def lost_share():
        meter = losses.UltrasoundMeter(rate, 2)
        meter.push(audio)
        return meter.lost_share

    quick = lost_share()
    monkeypatch.setattr(losses, "_CLEARED_SHARE", -1)
    assert (quick > 0, quick) == (lost_share() > 0, pytest.approx(lost_share(), abs=0.01))
