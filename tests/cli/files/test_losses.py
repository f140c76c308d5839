"""What is thrown away is said, and nothing else is."""

import io
import json
import struct
from pathlib import Path

import numpy as np
import pytest
import soundfile
from PIL import Image

import melwire
from melwire.audio import readers
from melwire.audio.open_audio import open_audio
from melwire.audio.writing import create_audio

from ...audio.conftest import ffmpeg, piped  # noqa: F401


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


def test_ultrasound_that_is_dropped_on_request_is_reported(cli):
    soundfile.write("a.wav", tone(45_000, 0.3, 192_000), 192_000)
    said = cli("encode", "a.wav", "a.mlw", "--no-full-band").err
    assert ("above 20 kHz" in said, "--full-band" in said, "saved" in said) == (True, True, False)
    assert cli("info", "a.mlw", "--json").json["bandwidth_hz"] == 20_000


def test_a_bitrate_that_is_too_low_for_the_full_band_is_reported(cli):
    soundfile.write("a.wav", tone(45_000, 0.3, 192_000), 192_000)
    assert "above 20 kHz" in warnings_of(cli, "encode", "a.wav", "a.mlw", "--bitrate", 3)


@pytest.mark.parametrize(("rate", "hz"), [(48_000, 22_500), (96_000, 40_000)])
@pytest.mark.parametrize("has_a_call", [False, True])
def test_a_late_call_decides_the_band_from_files_pipes_and_python(cli, piped, rate, hz, has_a_call):  # noqa: F811
    late = has_a_call * call(hz, 0.2, rate) + hiss(3e-4, rate)
    audio = np.concatenate([np.tile(tone(440, 0.3, rate) + hiss(3e-4, rate), 6), late]).astype(np.float32)
    soundfile.write("a.wav", audio, rate, "FLOAT")
    assert warnings_of(cli, "encode", "a.wav", "file.mlw") == ""
    assert warnings_of(cli, "encode", piped(Path("a.wav").read_bytes()), "pipe.mlw") == ""
    asked_for = melwire.decode(melwire.encode(audio, rate, full_band=has_a_call))[0]
    for data in (Path("file.mlw").read_bytes(), Path("pipe.mlw").read_bytes(), melwire.encode(audio, rate)):
        assert np.array_equal(melwire.decode(data)[0], asked_for)
    if has_a_call:
        assert asked_for[-len(late) + 4000 :].std() == pytest.approx(late[4000:].std(), rel=0.12)


def test_a_stream_at_a_high_rate_keeps_a_late_call(spawn):
    audio = np.concatenate([np.tile(hiss(3e-4, 96_000), 4), call(40_000, 0.2, 96_000)]).astype(np.float32)
    encoder = melwire.Encoder(96_000)
    from_python = b"".join(map(encoder.push, np.array_split(audio, 9))) + encoder.flush()
    from_pipe = spawn("encode", "-", "-", "--raw", "96000:1:f32").communicate(audio.tobytes(), timeout=120)[0]
    for data in (from_python, from_pipe):
        assert melwire.decode(data)[0].std() == pytest.approx(audio.std(), rel=0.12)


def test_a_stream_at_an_ordinary_rate_goes_by_its_first_packet_and_warns_of_the_rest():
    def streamed(audio):
        encoder = melwire.Encoder(48_000)
        return b"".join(map(encoder.push, np.array_split(audio, 7))) + encoder.flush()

    high, low = tone(22_000, 0.1, 48_000, 1.2), tone(440, 0.1, 48_000, 1.2)
    assert streamed(high) == melwire.encode(high, 48_000, full_band=True)
    assert streamed(low) == melwire.encode(low, 48_000, full_band=False)
    with pytest.warns(melwire.DamageWarning, match="above 20 kHz"):
        streamed(np.concatenate([low, high]))


def test_full_band_keeps_bat_calls(cli):
    rate = 384_000
    calls = [
        call(hz, 0.3, rate, 0.05 + 0.07 * number) for number, hz in enumerate(range(45_000, 91_000, 9000))
    ]
    soundfile.write("a.wav", sum(calls) + hiss(3e-4, rate), rate)
    assert "--full-band" in cli("encode", "a.wav", "a.mlw", "--no-full-band", expect=1).err
    assert warnings_of(cli, "encode", "a.wav", "a.mlw") == ""
    assert cli("info", "a.mlw", "--json").json["bandwidth_hz"] == rate // 2
    cli("decode", "a.mlw", "b.wav")
    decoded, decoded_rate = soundfile.read("b.wav")
    assert (decoded_rate, len(decoded)) == (rate, rate // 2)
    for each in calls:
        original, got = each[each != 0], decoded[each != 0]
        assert abs(10 * np.log10(np.sum(got**2) / np.sum(original**2))) < 1
        assert 10 * np.log10(np.sum(original**2) / np.sum((got - original) ** 2)) > 10


def test_samples_over_full_scale_are_kept_in_wav_and_counted_where_they_clip(cli):
    soundfile.write("a.wav", tone(220, 3, 16_000), 16_000, "FLOAT")
    assert warnings_of(cli, "encode", "a.wav", "a.mlw") == warnings_of(cli, "decode", "a.mlw", "b.wav") == ""
    beyond = np.count_nonzero(np.abs(soundfile.read("b.wav")[0]) > 1)
    assert beyond > 6000
    for arguments in (("c.wav", "--sample-format", "s16"), ("c.flac",)):
        assert warnings_of(cli, "decode", "a.mlw", *arguments).startswith(f"{beyond} samples")


@pytest.mark.parametrize("peak", [20, 30_000])
def test_a_wav_file_has_no_highest_peak_unless_one_is_given(cli, peak):
    soundfile.write("a.wav", tone(220, peak, 16_000), 16_000, "FLOAT")
    assert warnings_of(cli, "encode", "a.wav", "a.mlw") == warnings_of(cli, "decode", "a.mlw", "b.wav") == ""
    assert soundfile.read("b.wav")[0].std() == pytest.approx(peak * 0.5**0.5, rel=0.1)
    assert "--max-peak" in warnings_of(cli, "decode", "a.mlw", "b.wav", "--max-peak", 8)


@pytest.mark.parametrize(
    ("peaks", "wav", "flac"),
    [
        ((0.5, 0, 0.01), "PCM_16", "PCM_16"),
        ((1e-5,), "PCM_24", "PCM_24"),
        ((0.5, 1e-5, 1e-5, 1e-5), "PCM_24", "PCM_24"),
        ((0.5, 0.5, 2), "FLOAT", "PCM_16"),
        ((1e-5, 1e-5, 0.5, 2), "FLOAT", "PCM_24"),
    ],
)
def test_a_file_that_states_no_sample_format_gets_one_that_keeps_its_sound(cli, peaks, wav, flac):
    audio = np.concatenate([tone(220, peak, 16_000, 1) for peak in peaks])
    Path("a.mlw").write_bytes(data := melwire.encode(audio, 16_000, tags={"site": "Ridge"}))
    expected = melwire.decode(data)[0][:, 0]
    assert warnings_of(cli, "decode", "a.mlw", "b.wav") == ""
    cli("decode", "a.mlw", "b.flac")
    for name, subtype, limit in (("b.wav", wav, 9), ("b.flac", flac, 1)):
        decoded = soundfile.read(name)[0]
        assert soundfile.info(name).subtype == subtype
        np.testing.assert_allclose(decoded, expected.clip(-limit, limit), rtol=0, atol=2**-14)
        if peaks[-1] < 1:
            assert decoded[-8000:].std() == pytest.approx(expected[-8000:].std(), rel=0.02)
        with open_audio(name) as reader:
            assert reader.tags == {"site": "Ridge"}


def test_raw_output_and_pipes_stay_at_16_bits(cli, spawn):
    soundfile.write("a.wav", tone(220, 0.5, 16_000), 16_000, "PCM_24")
    cli("encode", "a.wav", "a.mlw")
    cli("decode", "a.mlw", "b.raw")
    piped_wav = spawn("decode", "a.mlw", "-").communicate(timeout=120)[0]
    assert (Path("b.raw").stat().st_size, soundfile.info(io.BytesIO(piped_wav)).subtype) == (16_000, "PCM_16")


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
        return whole_read(reader, min(samples, max(0, 32_044 - reader.source.position) // 2))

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
    assert (summary["done"], summary["copied"]) == (6, ["in/cover.png", "in/notes.json", "in/table.bin"])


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


@pytest.mark.parametrize("flags", [["--no-extras"], ["--no-extras", "--no-tags"]])
def test_a_second_audio_track_that_is_left_out_does_not_pass_as_done(cli, record, ffmpeg, flags):  # noqa: F811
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


@pytest.mark.parametrize("states_length", [0, 1])
def test_an_mp3_that_ends_inside_a_frame_does_not_pass_as_done(cli, record, ffmpeg, states_length):  # noqa: F811
    ffmpeg("-i", record(), "-b:a", "32k", "-write_xing", states_length, "whole.mp3")
    whole, frame_bytes = Path("whole.mp3").read_bytes(), 144
    for missing, status in (0, 0), (frame_bytes, 0), (200, 3), (frame_bytes - 2, 3):
        Path("a.mp3").write_bytes(whole[: len(whole) - missing])
        assert ("cut short" in cli("encode", "a.mp3", "a.mlw", "-f", expect=status).err) == bool(status)
    Path("a.mp3").write_bytes(whole[: -60 * frame_bytes - 9])
    assert "cut short" in cli("encode", "a.mp3", "a.mlw", "-f", expect=1 if states_length else 3).err
    Path("capture.mp3").write_bytes(whole[2000:-200])
    cli("encode", "capture.mp3", "capture.mlw")


def test_the_fields_of_a_sphere_header_are_kept_as_tags(cli):
    soundfile.write("a.sph", tone(440, 0.3, 16_000), 16_000, format="NIST")
    data = Path("a.sph").read_bytes()
    fields = b"database_id -s5 TIMIT\n; a comment\nprompt -s9 dark suit\nspeaker_age -i 31\ngain -r -1.5\n"
    Path("a.sph").write_bytes(data[:1024].replace(b"end_head", fields + b"end_head")[:1024] + data[1024:])
    cli("encode", "a.sph", "a.mlw")
    with melwire.open("a.mlw") as file:
        assert file.tags == {
            "database_id": "TIMIT",
            "prompt": "dark suit",
            "speaker_age": "31",
            "gain": "-1.5",
        }
    assert len(melwire.decode(Path("a.mlw").read_bytes())[0]) == 8000


@pytest.mark.parametrize("rest", ["a tag", "later frames"])
def test_a_torn_mp3_frame_does_not_pass_whatever_follows_it(cli, record, ffmpeg, rest):  # noqa: F811
    whole = ffmpeg("-i", record(), "-b:a", "32k", "-write_xing", 0, "-id3v2_version", 0, "-f", "mp3", "-")
    rests = {"a tag": b"TAG" + b" " * 125, "later frames": whole[70 * 144 - 5 :]}
    Path("a.mp3").write_bytes(whole[: 60 * 144 + 30] + rests[rest])
    cli("encode", "a.mp3", "a.mlw", expect=3)


def test_an_ape_tag_without_a_header_is_read(cli, record, ffmpeg):  # noqa: F811
    item = struct.pack("<II", 6000, 0) + b"Lyrics\0" + b"la" * 3000
    footer = b"APETAGEX" + struct.pack("<4I8x", 2000, len(item) + 32, 1, 0)
    Path("a.mp3").write_bytes(ffmpeg("-i", record(), "-f", "mp3", "-") + item + footer)
    cli("encode", "a.mp3", "a.mlw")
    with melwire.open("a.mlw") as file:
        assert file.tags["lyrics"] == "la" * 3000
