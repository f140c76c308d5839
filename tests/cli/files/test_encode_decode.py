import io
import select
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile
from PIL import Image

import melwire
from melwire.audio.writing import create_audio
from melwire.codec.container.reader import FileReader


def read(path):
    return soundfile.read(path, dtype="float32", always_2d=True)[0]


@pytest.mark.parametrize(
    ("sample_rate", "channels", "samples"),
    [(16_000, 1, 0), (8000, 1, 1), (44_100, 2, 100), (11_025, 1, 12_345), (192_000, 2, 50_000)],
)
def test_length_rate_and_channels_come_back(cli, record, sample_rate, channels, samples):
    cli("encode", record("a.wav", samples / sample_rate, sample_rate, channels), "a.mlw")
    cli("decode", "a.mlw", "b.wav")
    decoded, facts = soundfile.info("b.wav"), cli("info", "a.mlw", "--json").json
    assert (decoded.samplerate, decoded.channels, decoded.frames) == (sample_rate, channels, samples)
    assert (facts["sample_rate"], facts["channels"], facts["samples"]) == (sample_rate, channels, samples)
    assert decoded.subtype == "PCM_16"


def test_the_commands_give_what_the_python_functions_give(cli, coded, intervals):
    from_python = melwire.encode(read("a.wav"), 16_000, bitrate=24, tags={"title": "Wren"})
    first_interval = intervals(coded)[0].offset  # the header also states the source's sample format
    assert from_python.endswith(coded.read_bytes()[first_interval:])
    cli("decode", coded, "b.wav", "--sample-format", "f32")
    np.testing.assert_array_equal(read("b.wav"), melwire.decode(coded.read_bytes())[0])
    cli("decode", coded, "b.npy")
    np.testing.assert_array_equal(np.load("b.npy"), melwire.decode_frames(coded.read_bytes()))


def test_channel_order_survives_from_wav_to_ogg_and_back(cli, record):
    cli("encode", record("a.wav", 1, channels=6), "a.mlw")
    cli("decode", "a.mlw", "b.ogg")
    cli("encode", "b.ogg", "b.mlw")
    cli("decode", "b.mlw", "c.flac")
    peaks_hz = np.abs(np.fft.rfft(read("c.flac"), axis=0)).argmax(axis=0)
    assert np.round(peaks_hz / 300).tolist() == [1, 2, 3, 4, 5, 6]


def test_a_picture_has_a_panel_for_each_channel_with_its_tone(cli, record):
    cli("encode", record("a.wav", 1, channels=2), "a.mlw")
    cli("decode", "a.mlw", "a.png")
    brightness = np.asarray(Image.open("a.png").convert("L"), float)[:, 100:1000].mean(axis=1)
    low, high = (np.where(panel < 240, panel, 0)[40:310].argmax() for panel in np.split(brightness, 2))
    assert high < low - 10  # 600 Hz is drawn above 300 Hz


@pytest.mark.parametrize("extension", ["wav", "npy", "png"])
@pytest.mark.parametrize(
    ("span", "seconds"),
    [((), "4.31"), (("--start", 4), "0.31"), (("--start", 1, "--duration", 0.45), "0.45")],
)
def test_every_output_reports_the_duration_of_its_audio(cli, record, extension, span, seconds):
    cli("encode", record(seconds=4.31), "a.mlw")
    assert f" {seconds} s of audio" in cli("decode", "a.mlw", f"b.{extension}", *span).err


def test_odd_names_work(cli, record):
    record("-Été à 5 h.WAV", 0.3)
    cli("encode", "--", "-Été à 5 h.WAV", "-é.MLW")
    cli("decode", "./-é.MLW", "./-é 2.FLAC")
    assert soundfile.info("./-é 2.FLAC").format == "FLAC"


@pytest.mark.parametrize("extension", ["wav", "flac", "ogg", "mp3"])
def test_tags_go_in_show_and_come_out(cli, record, extension):
    record("a.flac", 0.5, title="Pièce", artist="Someone", genre="Old")
    cli("encode", "a.flac", "a.mlw", "--tag", "ALBUM=New", "--tag", "genre=")
    assert cli("info", "a.mlw", "--json").json["tags"] == {
        "title": "Pièce",
        "artist": "Someone",
        "album": "New",
    }
    cli("decode", "a.mlw", f"b.{extension}", "--rate", 22_050)
    with soundfile.SoundFile(f"b.{extension}") as file:
        assert (file.title, file.album, file.samplerate, file.frames) == ("Pièce", "New", 22_050, 11_025)


def test_tags_that_do_not_fit_are_left_out_and_said(cli):
    with create_audio("a.flac", 16_000, 1, tags={"title": "Kept", "lyrics": "la" * 600_000}) as writer:
        writer.write(np.zeros((100, 1), np.float32))
    assert "not kept: the longest tags" in cli("encode", "a.flac", "a.mlw").err
    assert cli("info", "a.mlw", "--json").json["tags"] == {"title": "Kept"}
    cli("encode", "a.flac", "b.mlw", "--no-tags")
    assert cli("info", "b.mlw", "--json").json["tags"] == {}


def test_a_recording_cut_by_a_power_failure_is_encoded_whole_with_a_warning(cli, record):
    path = record(seconds=1)
    data = path.read_bytes()
    path.write_bytes(data[:4] + bytes(4) + data[8:40] + bytes(4) + data[44:])
    assert "never finished" in cli("encode", path, "a.mlw").err
    assert cli("info", "a.mlw", "--json").json["samples"] == 16_000


def test_samples_that_are_not_numbers_are_counted(cli):
    soundfile.write("a.wav", [0.1, np.nan, np.inf, 0.2], 16_000, "FLOAT")
    assert "2 NaN or infinite samples" in cli("encode", "a.wav", "a.mlw").err


def test_only_force_replaces_a_file_and_nothing_replaces_the_input(cli, coded, tmp_path):
    before = coded.read_bytes()
    assert "--force" in cli("encode", "a.wav", coded, expect=1).err
    assert "never replaced" in cli("strip", coded, coded, "--force", expect=1).err
    (tmp_path / "link.wav").symlink_to(coded)
    assert "never replaced" in cli("decode", coded, "link.wav", "--force", expect=1).err
    assert coded.read_bytes() == before
    cli("encode", "a.wav", coded, "--force", "--bitrate", 8)
    assert coded.stat().st_size < len(before) / 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("encode missing.wav b.mlw", "missing.wav: No such file"),
        ("encode a.mlw b.mlw", "already"),
        ("encode --force a.mlw a.wav", "the last name is the output"),
        ("decode --force --format wav a.wav a.mlw", "the last name is the output"),
        ("encode a.wav a.wav b.mlw", "need a folder"),
        ("encode a.wav b.mlw --bitrate 1", "from 2 to"),
        ("encode a.wav b.mlw --raw 4000", "4000 Hz is not supported"),
        ("encode a.wav b.mlw --raw 8000:9", "from 1 to 8"),
        ("encode a.wav b.mlw --raw s16le", "needs its rate"),
        ("encode a.wav b.mlw --rate 8000", "describe raw PCM"),
        ("encode a.wav nowhere/b.mlw", "no folder nowhere"),
        ("encode a.wav b.mlw --model nowhere", "no model nowhere"),
        ("encode a.wav - --json", "both go to stdout"),
        ("decode a.wav b.wav", "a.wav: this is not a .mlw stream"),
        ("decode a.mlw b.txt", "end it in .wav"),
        ("decode a.mlw b.npy --rate 8000", "holds frames"),
        ("decode a.mlw b.wav --start 1:00", "ends before 60 s"),
        ("decode a.mlw b.png --start 4.3", "ends before 4.3 s"),
    ],
)
def test_a_mistake_gets_one_clear_line_and_leaves_no_file(cli, coded, tmp_path, arguments, message):
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    (line,) = cli(*arguments.split(), expect=1).err.splitlines()
    assert message in line
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_start_and_duration_give_that_slice_of_a_full_decode(cli, coded):
    cli("decode", coded, "all.wav")
    cli("decode", coded, "part.wav", "--start", "0:02.5", "--duration", "1.25")
    np.testing.assert_array_equal(read("part.wav"), read("all.wav")[40_000:60_000])


def read_soon(pipe, count):
    data = b""
    while len(data) < count:
        assert select.select([pipe], [], [], 60)[0], "no output came"
        piece = pipe.read(count - len(data))
        assert piece, "the output ended"
        data += piece
    return data


def test_a_pipeline_gives_output_before_its_input_ends(spawn, record):
    samples = soundfile.read(record(seconds=5), dtype="int16")[0]
    encoder = spawn("encode", "-", "-", "--raw", "16000:1:s16")
    decoder = spawn("decode", "-", "-", stdin=encoder.stdout)
    with io.BufferedWriter(encoder.stdin) as stdin:
        stdin.write(samples[:48_000].tobytes())
        stdin.flush()
        early = read_soon(decoder.stdout, 32_000)
        stdin.write(samples[48_000:].tobytes())
    decoded, sample_rate = soundfile.read(io.BytesIO(early + decoder.stdout.read()), dtype="int16")
    assert (encoder.wait(), decoder.wait(), sample_rate, len(decoded)) == (0, 0, 16_000, 80_000)
    assert np.corrcoef(decoded, samples)[0, 1] > 0.9


def without_provenance(data):
    header = FileReader().header([data])
    size = header.size_bytes
    return header[:4], data[size:]


def test_wav_on_stdin_and_raw_on_stdout_match_files(cli, spawn, coded, tmp_path):
    data, _ = spawn("encode", "-", "-", "--bitrate", 24).communicate((tmp_path / "a.wav").read_bytes())
    assert without_provenance(data) == without_provenance(coded.read_bytes())
    cli("decode", coded, "b.wav")
    samples, _ = spawn("decode", "-", "-", "--format", "raw").communicate(data)
    assert samples == soundfile.read("b.wav", dtype="int16")[0].tobytes()


def test_ctrl_c_leaves_no_file_and_no_traceback(spawn, tmp_path):
    encoder = spawn("encode", "-", "a.mlw", "--raw", "16000")
    encoder.stdin.write(bytes(1 << 20))  # more than a pipe holds, so it is at work when this returns
    encoder.send_signal(signal.SIGINT)
    assert (encoder.wait(), encoder.stderr.read(), list(tmp_path.iterdir())) == (130, b"", [])


def test_wav_files_need_no_heavy_library(coded, tmp_path):
    script = (
        "import sys; from melwire.cli.main import main\n"
        "print(main(['encode', 'a.wav', 'b.mlw']), main(['decode', 'b.mlw', 'b.wav']), "
        "*{'torch', 'librosa', 'soundfile', 'soxr', 'PIL', 'distributed'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path).split() == [b"0", b"0"]


def test_both_spellings_of_raw_and_a_config_file_work(cli, coded, tmp_path):
    (tmp_path / "a.pcm").write_bytes(soundfile.read("a.wav", dtype="int16")[0].tobytes())
    (tmp_path / "m.toml").write_text("[encode]\nbitrate = 24\n")
    cli("encode", "a.pcm", "b.mlw", "--raw", "16000:1:s16", "--bitrate", 24, "--tag", "title=Wren")
    cli(
        "encode",
        "a.pcm",
        "c.mlw",
        "--raw",
        "s16le",
        "--rate",
        16_000,
        "--config",
        "m.toml",
        "--tag",
        "title=Wren",
    )
    assert (tmp_path / "b.mlw").read_bytes() == (tmp_path / "c.mlw").read_bytes()
    assert without_provenance((tmp_path / "b.mlw").read_bytes()) == without_provenance(coded.read_bytes())
    cli("encode", "a.wav", "d.mlw", "--config", "m.toml", "--quality", 1)
    assert (tmp_path / "d.mlw").stat().st_size < coded.stat().st_size / 2
    cli("decode", coded, "b.pcm", "--raw", "8000:2:f32")
    assert (tmp_path / "b.pcm").stat().st_size == round(4.3 * 8000) * 2 * 4


def test_melwire_model_chooses_the_encoder_and_does_not_stop_a_decode(cli, coded, record, monkeypatch):
    monkeypatch.setenv("MELWIRE_MODEL", "mel-vae")
    cli("encode", record("b.wav", 0.3), "b.mlw")
    assert cli("info", "b.mlw", "--json").json["model"] == "mel-vae"
    cli("decode", coded, "c.wav")


def test_a_long_damaged_file_gives_the_same_audio_and_warnings_on_any_number_of_cores(cli, record):
    cli("encode", record(seconds=40, channels=2), "a.mlw", "--bitrate", 64)
    data = bytearray(Path("a.mlw").read_bytes())
    del data[65_000:66_000]
    Path("a.mlw").write_bytes(data)
    said = [cli("decode", "-q", "a.mlw", f"{jobs}.wav", "--jobs", jobs, expect=3).err for jobs in (1, 3)]
    assert said[0] == said[1] != ""
    assert Path("1.wav").read_bytes() == Path("3.wav").read_bytes()
