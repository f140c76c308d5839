import errno
import os
import resource
import signal
import subprocess
import sys
import wave

import numpy as np
import pytest
import soundfile

from melwire.audio import wav
from melwire.audio.writing import create_audio
from melwire.codec.attachments import Attachments, CueSheet, CueTrack
from melwire.codec.errors import InputError
from melwire.storage.atomic import create_file, create_growing_file, refuse_same_file, replace_file

EXTENSIONS = ["wav", "flac", "ogg", "opus", "mp3"]
TAGS = {"title": "Déjà vu 鳥", "artist": "$(A); B", "site": "North\nridge", "lyrics": "la " * 9000 + "la"}


def write(path, audio, sample_rate=16_000, **options):
    with create_audio(path, sample_rate, audio.shape[1], **options) as writer:
        for block in np.array_split(audio, 3):
            writer.write(block)


@pytest.fixture(params=["nameless draft", "named draft"])
def either_draft(request, monkeypatch):
    if request.param == "named draft":
        monkeypatch.delattr(os, "O_TMPFILE", raising=False)


@pytest.mark.parametrize("extension", EXTENSIONS)
def test_audio_and_any_tags_come_back(tmp_path, tones, read_all, extension):
    path = tmp_path / f"a.{extension.upper()}"
    write(path, tones(1, 48_000, 2), 48_000, tags=TAGS)
    np.testing.assert_allclose(
        soundfile.read(path)[0][2000:-2000], tones(1, 48_000, 2)[2000:-2000], atol=0.05
    )
    assert read_all(path)[1].tags == TAGS


@pytest.mark.parametrize("extension", EXTENSIONS)
def test_ffmpeg_reads_the_audio_and_tags_too(tmp_path, tones, ffmpeg, extension):
    path = tmp_path / f"a.{extension}"
    write(path, tones(1, 48_000), 48_000, tags=TAGS)
    samples = ffmpeg("-err_detect", "crccheck+explode", "-i", path, "-f", "s16le", "-")
    assert len(samples) == pytest.approx(96_000, abs=256)  # ffmpeg trims a one-page Vorbis file a little
    scope = ["-map_metadata", "0:s:0"] if extension in ("ogg", "opus") else []
    assert "=déjà vu 鳥" in ffmpeg("-i", path, *scope, "-f", "ffmetadata", "-").decode().lower()


@pytest.mark.parametrize(
    ("name", "sample_format", "subtype", "step"),
    [
        ("a.wav", None, "PCM_16", 2**-15),
        ("a.wav", "u8", "PCM_U8", 2**-7),
        ("a.wav", "s24", "PCM_24", 2**-23),
        ("a.wav", "s32", "PCM_32", 2**-31),
        ("a.flac", None, "PCM_16", 2**-15),
        ("a.flac", "s24", "PCM_24", 2**-23),
    ],
)
def test_integer_samples_are_rounded_and_clipped(tmp_path, name, sample_format, subtype, step):
    audio = np.linspace(-1.5, 1.5, 3003, dtype=np.float32).reshape(-1, 3)
    write(tmp_path / name, audio, sample_format=sample_format)
    assert soundfile.info(tmp_path / name).subtype == subtype
    np.testing.assert_allclose(soundfile.read(tmp_path / name)[0], audio.clip(-1, 1), rtol=0, atol=step)


def test_float_samples_are_kept_beyond_full_scale(tmp_path, tones):
    write(tmp_path / "a.wav", 5 * tones(), sample_format="f32")
    np.testing.assert_array_equal(soundfile.read(tmp_path / "a.wav", always_2d=True)[0], 5 * tones())


def test_the_standard_library_reads_an_ordinary_wav(tmp_path, tones):
    write(tmp_path / "a.wav", tones(channels=2), tags=TAGS)
    with wave.open(str(tmp_path / "a.wav")) as file:
        assert file.getparams()[:4] == (2, 2, 16_000, 8000)


def test_wav_becomes_rf64_when_it_outgrows_its_header(tmp_path, tones, monkeypatch):
    monkeypatch.setattr(wav, "MAX_RIFF_BYTES", 10_000)
    write(tmp_path / "a.wav", tones(), tags={"title": "Long"})
    assert soundfile.info(tmp_path / "a.wav").format == "RF64"
    np.testing.assert_allclose(soundfile.read(tmp_path / "a.wav")[0], tones()[:, 0], atol=1e-4)


def test_an_rf64_header_states_a_length_past_4_gib(tmp_path):
    header = wav.pack_header(wav.RawFormat(48_000, 2), {}, 5 << 30)
    with (tmp_path / "a.wav").open("wb") as file:
        file.write(header)
        file.truncate(len(header) + (5 << 30))  # sparse
    assert soundfile.info(tmp_path / "a.wav").frames == (5 << 30) // 4


def test_another_rate_keeps_duration_and_alignment(tmp_path, tones):
    write(tmp_path / "a.wav", tones(), output_rate=44_100)
    audio, sample_rate = soundfile.read(tmp_path / "a.wav", always_2d=True)
    assert (sample_rate, len(audio)) == (44_100, 22_050)
    np.testing.assert_allclose(audio[500:-500], tones(0.5, 44_100)[500:-500], atol=1e-3)


@pytest.mark.parametrize(("name", "rate"), [("a.mp3", 96_000), ("a.opus", 44_100)])
def test_a_rate_that_the_format_lacks_becomes_one_that_it_has(tmp_path, tones, name, rate):
    write(tmp_path / name, tones(1, rate), rate)
    info = soundfile.info(tmp_path / name)
    assert (info.samplerate, info.frames) == (48_000, 48_000)


def test_vorbis_gets_at_most_192_khz(tmp_path, tones):
    write(tmp_path / "a.ogg", tones(0.1, 384_000), 384_000)
    assert soundfile.info(tmp_path / "a.ogg").samplerate == 192_000


@pytest.mark.parametrize("extension", ["wav", "flac", "ogg", "opus"])
def test_ffmpeg_finds_surround_channels_in_their_places(tmp_path, tones, tone_order, ffmpeg, extension):
    write(tmp_path / f"a.{extension}", tones(0.125, 192_000, 6), 48_000)  # low enough for the LFE channel
    audio = np.frombuffer(ffmpeg("-i", tmp_path / f"a.{extension}", "-f", "f32le", "-"), "<f4")
    assert tone_order(audio.reshape(-1, 6), 192_000) == list(range(6))


def test_an_unusual_speaker_layout_survives(tmp_path, tones, ffmpeg, read_all):
    (tmp_path / "a.raw").write_bytes(tones(channels=3).tobytes())
    ffmpeg(
        "-f", "f32le", "-ar", "16000", "-channel_layout", "2.1", "-i", tmp_path / "a.raw", tmp_path / "a.wav"
    )
    audio, reader = read_all(tmp_path / "a.wav")
    write(tmp_path / "b.wav", audio, tags=reader.tags)
    assert b"2.1" in ffmpeg("-i", tmp_path / "b.wav", "-f", "framecrc", "-")


@pytest.mark.parametrize(
    ("name", "channels", "options", "message"),
    [
        ("a.xyz", 1, {}, "end it in .wav"),
        ("a.flac", 1, {"sample_format": "f32"}, "choose u8, s16 or s24"),
        ("a.mp3", 6, {}, "cannot hold 6 channels"),
        ("a.mp3", 1, {"output_rate": 96_000}, "cannot be at 96000 Hz"),
        ("a.ogg", 1, {"output_rate": 250_000}, "out of range"),
        ("a.wav", 1, {"output_rate": 0}, "out of range"),
        ("missing/a.wav", 1, {}, "no folder"),
    ],
)
def test_what_cannot_be_written_is_refused(tmp_path, tones, name, channels, options, message):
    with pytest.raises(InputError, match=message):
        write(tmp_path / name, tones(channels=channels), **options)
    assert list(tmp_path.iterdir()) == []


def test_a_file_is_replaced_only_by_force_and_only_when_complete(tmp_path, either_draft):
    path = tmp_path / "a"
    path.write_text("old")
    with pytest.raises(InputError, match="force=True"), create_file(path):
        pass
    with create_file(path, force=True) as file:
        file.write(b"new")
        file.flush()
        assert path.read_text() == "old"
    assert (path.read_text(), list(tmp_path.iterdir())) == ("new", [path])


def test_a_file_that_appears_meanwhile_is_kept(tmp_path, either_draft):
    with pytest.raises(InputError, match="force=True"), create_file(tmp_path / "a"):
        (tmp_path / "a").write_text("theirs")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["theirs"]


def test_a_recording_whose_name_is_taken_meanwhile_is_rescued(tmp_path, either_draft):
    with pytest.raises(InputError, match=r"a-2\.flac"), create_file(tmp_path / "a.flac", rescue=True) as file:
        file.write(b"ours")
        (tmp_path / "a.flac").write_text("theirs")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {
        "a.flac": "theirs",
        "a-2.flac": "ours",
    }


def test_a_growing_file_replaces_another_only_by_force(tmp_path):
    (tmp_path / "a").write_text("theirs")
    with pytest.raises(InputError, match="exists"):
        create_growing_file(tmp_path / "a")
    assert (tmp_path / "a").read_text() == "theirs"
    with create_growing_file(tmp_path / "a", force=True) as file:
        file.write(b"ours")
        assert (tmp_path / "a").read_text() == "ours"


def test_state_is_synced_before_and_after_it_gets_its_name(tmp_path, either_draft, monkeypatch):
    path, seen = tmp_path / "new" / "state", []
    replace_file(path, b"old")
    monkeypatch.setattr("os.fsync", lambda descriptor: seen.append(path.read_bytes()))
    replace_file(path, b"new")
    assert (seen, list(path.parent.iterdir())) == ([b"old", b"new"], [path])


def test_the_input_is_recognised_under_another_name(tmp_path):
    (tmp_path / "a").touch()
    (tmp_path / "soft").symlink_to("a")
    (tmp_path / "hard").hardlink_to(tmp_path / "a")
    for name in ("a", "soft", "hard"):
        with pytest.raises(InputError, match="never replaced"):
            refuse_same_file(tmp_path / "a", tmp_path / name)


@pytest.mark.parametrize("extension", EXTENSIONS)
def test_ctrl_c_leaves_nothing(tmp_path, tones, either_draft, extension):
    with pytest.raises(KeyboardInterrupt), create_audio(tmp_path / f"a.{extension}", 16_000, 1) as writer:
        writer.write(tones())
        raise KeyboardInterrupt
    assert list(tmp_path.iterdir()) == []


def test_a_killed_process_leaves_nothing_that_looks_whole(tmp_path):
    script = (
        "import os, sys; from melwire.storage.atomic import create_file\n"
        "with create_file(sys.argv[1]) as file: file.write(bytes(10**5)); os.kill(os.getpid(), 9)"
    )
    assert subprocess.run([sys.executable, "-c", script, tmp_path / "a.wav"]).returncode == -signal.SIGKILL
    assert [path for path in tmp_path.iterdir() if path.suffix != ".part"] == []


@pytest.mark.parametrize("extension", EXTENSIONS)
@pytest.mark.parametrize("share_that_fits", [0.3, 0.995])
def test_a_full_disk_leaves_nothing(tmp_path, extension, share_that_fits):
    noise = np.random.default_rng(0).uniform(-0.5, 0.5, (48_000, 1)).astype(np.float32)
    path = tmp_path / f"a.{extension}"
    write(path, noise)
    room_bytes = int(path.stat().st_size * share_that_fits)
    path.unlink()
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    with pytest.raises(OSError, match="nothing was written") as caught:
        resource.setrlimit(resource.RLIMIT_FSIZE, (room_bytes, limits[1]))
        try:
            write(path, noise)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (caught.value.errno, caught.value.filename) == (errno.EFBIG, str(path))
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("extension", ["ogg", "opus", "mp3"])
@pytest.mark.parametrize("samples", [1, 500])
def test_a_very_short_lossy_file_keeps_its_length_and_tags(tmp_path, tones, read_all, extension, samples):
    write(tmp_path / f"a.{extension}", tones()[:samples], tags=TAGS)
    audio, reader = read_all(tmp_path / f"a.{extension}")
    assert (len(audio), reader.tags) == (samples, TAGS)


@pytest.mark.parametrize("extension", ["flac", "opus"])
def test_a_cue_sheet_with_an_empty_track_is_left_out_and_said(tmp_path, tones, extension):
    attachments = Attachments(cue_sheet=CueSheet((CueTrack(1, ()),), 8000))
    with create_audio(tmp_path / f"a.{extension}", 16_000, 1, attachments=attachments) as writer:
        writer.write(tones())
    assert writer.left_out == ["a damaged cue sheet"]
