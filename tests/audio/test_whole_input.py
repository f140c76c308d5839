"""Every input is read in full, or refused with the cause: as a file or a pipe, with or without ffmpeg."""

import struct
import threading

import numpy as np
import pytest
import soundfile

from melwire.audio.open_audio import open_audio
from melwire.codec.errors import InputError

BARE = ("-write_xing", 0, "-id3v2_version", 0)
MADE = {}  # starting ffmpeg is most of these tests' time
TONE_DB = -13.5


@pytest.fixture
def made(tmp_path, ffmpeg):
    """Return the bytes of a rising tone, as ffmpeg writes it."""

    def make(extension, seconds, *options, rate=44_100, peak=0.3, before=()):
        key, path = (extension, seconds, options, rate, peak, before), tmp_path / f"made.{extension}"
        if key in MADE:
            path.write_bytes(MADE[key])
            return MADE[key]
        tone = f"{peak}*sin(2*PI*(220+20*t)*t):d={seconds}:s={rate}"
        ffmpeg("-y", *before, "-f", "lavfi", "-i", f"aevalsrc={tone}", *options, path)
        return MADE.setdefault(key, path.read_bytes())

    return make


def id3v2(**frames):
    body = b"".join(
        name.encode() + struct.pack(">IH", len(text) + 1, 0) + b"\0" + text.encode()
        for name, text in frames.items()
    )
    return b"ID3\3\0\0" + bytes(len(body) >> shift & 127 for shift in (21, 14, 7, 0)) + body


def read(path, live=False):
    """Return the seconds, the level in dB and the reader."""
    with open_audio(path, live=live) as reader:
        audio = np.concatenate(list(reader.blocks(5000)))
    return len(audio) / reader.sample_rate, 10 * np.log10(np.mean(audio**2)), reader


def opus_from_video(made, ffmpeg, tmp_path):
    made("mkv", 6, "-c:a", "aac")
    # Only newer versions of ffmpeg drop the AAC's padding.
    return ffmpeg("-i", tmp_path / "made.mkv", "-t", 5, "-f", "opus", "-")


BUILT_IN = {
    "joined MP3": (lambda made, *_: made("mp3", 2) + made("mp3", 6), 8.05),
    "VBR MP3 inside WAV": (lambda made, *_: made("wav", 6, "-c:a", "libmp3lame", "-q:a", 4), 6.03),
    "chained Ogg": (lambda made, *_: made("ogg", 2) + made("ogg", 6), 8),
    "Opus from video": (opus_from_video, 5),
    "last frame cut": (lambda made, *_: made("mp3", 6, *BARE)[:-100], 6.01),
    "padding after the tag": (lambda made, *_: id3v2(TIT2="A") + bytes(300) + made("mp3", 6, *BARE), 6.03),
    "starts in a frame": (lambda made, *_: made("mp3", 6, *BARE)[100:], 6.01),
    "negative start": (lambda made, *_: made("opus", 3, before=("-itsoffset", -0.5)), 3),
    "joined WAV, FLAC and AIFF": (lambda made, *_: made("wav", 1) + made("aiff", 1) + made("flac", 1) * 2, 4),
}


@pytest.mark.parametrize("case", BUILT_IN)
def test_what_libsndfile_alone_would_cut_is_read_whole(
    tmp_path, made, ffmpeg, hide_ffmpeg, piped, capfd, case
):
    build, seconds = BUILT_IN[case]
    (tmp_path / "a").write_bytes(data := build(made, ffmpeg, tmp_path))
    hide_ffmpeg()
    for path, live in ((tmp_path / "a", False), (piped(data), False), (piped(data), True)):
        read_s, level_db, reader = read(path, live)
        assert (read_s, level_db) == (pytest.approx(seconds, abs=0.011), pytest.approx(TONE_DB, abs=0.7))
        assert len(reader.warnings) == reader.is_partial == (case == "last frame cut")
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize(("extension", "options", "seconds"), [("mp3", BARE, 8.07), ("aac", (), 8.08)])
def test_a_change_of_format_keeps_the_richer_one(tmp_path, made, piped, extension, options, seconds):
    data = made(extension, 2, *options) + made(extension, 6, "-ac", 2, *options)
    (tmp_path / "a").write_bytes(data)
    read_s, _, reader = read(tmp_path / "a")
    assert (read_s, reader.channels, reader.is_degraded) == (pytest.approx(seconds, abs=0.02), 2, False)
    assert "converted" in reader.warnings[0]
    read_s, _, reader = read(piped(data), live=True)
    assert (read_s, reader.channels, reader.is_degraded) == (pytest.approx(seconds, abs=0.02), 1, True)


def test_a_capture_that_ends_in_a_links_headers_is_read(tmp_path, made, hide_ffmpeg):
    (tmp_path / "a").write_bytes(made("ogg", 2) + made("ogg", 6)[:3000])
    hide_ffmpeg()
    assert read(tmp_path / "a")[0] == 2


@pytest.mark.parametrize("extension", ["mp3", "opus"])
def test_a_live_pipe_gives_audio_before_it_ends(made, piped, extension):
    data, has_read = made(extension, 6), threading.Event()

    def pieces():
        yield data[: len(data) // 2]
        if has_read.wait(60):
            yield data[len(data) // 2 :]

    with open_audio(piped(pieces())) as reader:
        samples = len(reader.read(reader.sample_rate))
        has_read.set()
        assert samples + sum(map(len, reader.blocks(5000))) == 6 * reader.sample_rate


def test_wave64_floats_keep_their_level(tmp_path, made, hide_ffmpeg):
    (tmp_path / "a").write_bytes(made("w64", 1, "-c:a", "pcm_f32le", rate=16_000, peak=0.01))
    hide_ffmpeg()
    assert read(tmp_path / "a")[:2] == (1, pytest.approx(-43, abs=0.1))


@pytest.mark.parametrize("live", [False, True])
def test_an_m4a_file_whose_index_comes_last_is_read_from_a_pipe(made, piped, live):
    assert read(piped(made("m4a", 20)), live)[0] == pytest.approx(20, abs=0.03)


def test_ffmpegs_alac_in_caf_needs_ffmpeg(tmp_path, made, hide_ffmpeg):
    (tmp_path / "a").write_bytes(made("caf", 1, "-c:a", "alac"))
    assert read(tmp_path / "a")[0] == 1
    hide_ffmpeg()
    with pytest.raises(InputError, match="install ffmpeg"):
        read(tmp_path / "a")


@pytest.mark.parametrize("extension", ["mka", "opus"])
def test_a_gap_in_the_timestamps_stays_a_gap(tmp_path, made, extension):
    (tmp_path / "a").write_bytes(
        made(extension, 6, "-af", "aselect='not(between(t,2,4))'", "-c:a", "libopus")
    )
    assert read(tmp_path / "a")[0] == pytest.approx(6, abs=0.05)


@pytest.mark.parametrize(
    ("build", "cause"),
    [
        (lambda made: made("mp3", 6)[:20_000], "cut short"),
        (lambda made: made("m4a", 6, "-movflags", "faststart")[:25_000], "cut short"),
        (lambda made: made("mp3", 2) + made("aac", 2), "has more in it"),
        (lambda made: made("m4a", 2) + made("aac", 2), "has more in it"),
        (lambda made: made("flac", 2) + made("aac", 4), "goes on after 2.0 s"),
        (lambda made: made("wav", 1)[:40] + b"\xff" * 4, "header"),
        (lambda made: made("wav", 1, "-bitexact")[:40] + b"\xff" * 4, "no audio"),
    ],
)
def test_what_cannot_be_read_whole_is_refused(tmp_path, made, piped, build, cause):
    (tmp_path / "a").write_bytes(data := build(made))
    for path in (tmp_path / "a", piped(data)):
        with pytest.raises(InputError, match=cause):
            read(path)


def test_damaged_mp3_frames_give_a_warning_and_no_bare_message(tmp_path, made, capfd):
    data = bytearray(made("mp3", 6, *BARE))
    data[20_000:20_600] = np.random.default_rng(1).bytes(600)
    (tmp_path / "a").write_bytes(data)
    read_s, _, reader = read(tmp_path / "a")
    assert (read_s, capfd.readouterr().err) == (pytest.approx(6, abs=0.1), "")
    assert "passed over" in reader.warnings[0]


@pytest.mark.parametrize(("extension", "options"), [("mp3", BARE), ("opus", ()), ("m4a", ())])
def test_a_hole_in_the_middle_marks_the_input_as_damaged(tmp_path, made, extension, options):
    data = bytearray(made(extension, 6, *options))
    data[len(data) // 2 : len(data) // 2 + 1500] = bytes(1500)
    (tmp_path / "a").write_bytes(data)
    assert read(tmp_path / "a")[2].is_degraded


@pytest.mark.parametrize(
    ("extension", "marker", "at"), [("aiff", b"SSND", 4), ("au", b".snd", 8), ("caf", b"data", 8)]
)
def test_a_header_that_understates_its_audio_is_overruled(tmp_path, made, hide_ffmpeg, extension, marker, at):
    data = bytearray(made(extension, 1))
    at += data.index(marker)
    data[at : at + 4] = (20_000).to_bytes(4)
    (tmp_path / "a").write_bytes(data)
    hide_ffmpeg()
    read_s, level_db, reader = read(tmp_path / "a")
    assert (read_s, level_db) == (1, pytest.approx(TONE_DB, abs=0.1))
    assert "never finished" in reader.warnings[0]


def test_one_mp3_file_decodes_as_libsndfile_decodes_it(tmp_path, made, read_all):
    (tmp_path / "a.mp3").write_bytes(made("mp3", 1.234, "-ac", 2, "-q:a", 3))
    expected = soundfile.read(tmp_path / "a.mp3", dtype="float32")[0]
    np.testing.assert_allclose(read_all(tmp_path / "a.mp3")[0], expected, rtol=0, atol=1e-6)


def test_id3v1_and_ape_tags_are_read(tmp_path, made, read_all):
    fields = b"".join(text.ljust(30, b"\0") for text in (b"Test tone", b"Nobody", b"Cases"))
    item = struct.pack("<II", 4, 0) + b"Mood\0calm"
    ape = [b"APETAGEX" + struct.pack("<IIII8x", 2000, len(item) + 32, 1, flags << 29) for flags in (5, 4)]
    trailer = item.join(ape) + b"TAG" + fields + b"2020" + bytes(29) + b"\3\x11"
    names = ("title", "artist", "album", "date", "tracknumber", "genre", "mood")
    expected = dict(zip(names, ("Test tone", "Nobody", "Cases", "2020", "3", "Rock", "calm"), strict=True))
    torn = made("mp3", 1, *BARE)[:-50]
    for data in (made("mp3", 1, *BARE), torn, made("flac", 1), made("wav", 1)):
        (tmp_path / "a").write_bytes(data + trailer)
        reader = read_all(tmp_path / "a")[1]
        assert (reader.tags, len(reader.warnings)) == (expected, data == torn)


@pytest.mark.parametrize(
    ("frames", "tags"),
    [
        ({"TCON": "(17)", "TYER": "2020", "TDAT": "0503"}, {"genre": "Rock", "date": "2020-03-05"}),
        ({"TYER": "2020", "TDAT": "0503", "TIME": "2130"}, {"date": "2020-03-05T21:30"}),
        ({"TCON": "8"}, {"genre": "Jazz"}),
        ({"TCON": "(17)Rock"}, {"genre": "Rock"}),
        ({"TCON": "(0)(RX)Delta"}, {"genre": "Blues; Remix; Delta"}),
        ({"TCON": "1980s (live)"}, {"genre": "1980s (live)"}),
    ],
)
def test_numeric_genres_and_split_dates_are_spelt_out(tmp_path, made, read_all, frames, tags):
    (tmp_path / "a").write_bytes(id3v2(**frames) + made("mp3", 0.2, *BARE))
    assert read_all(tmp_path / "a")[1].tags == tags


CODECS = {
    "mp3": ("-q:a", 5),
    "mp2": (),
    "ogg": (),
    "opus": (),
    "flac": (),
    "wav": ("-c:a", "pcm_s24le"),
    "aac": (),
    "m4a": (),
    "ts": (),
}


@pytest.mark.parametrize("seed", range(len(CODECS) + 4))
def test_joined_cut_and_remuxed_files_match_ffmpegs_length_and_level(tmp_path, made, ffmpeg, piped, seed):
    """ffmpeg is given one part at a time, since it also stops at some joins."""
    rng, extension = np.random.default_rng(seed), list(CODECS)[seed % len(CODECS)]
    data, expected, is_cut = b"", [], False
    for is_last in [*[False] * rng.integers(1, 3), True]:
        rate, channels = rng.choice([32_000, 48_000]), rng.integers(1, 3)
        layout = ("-af", "pan=stereo|c0=c0|c1=c0") if channels == 2 else ()
        options = (*CODECS[extension], *layout)
        part = made(extension, round(rng.uniform(1.5, 3), 2), *options, rate=rate, peak=rng.uniform(0.1, 0.6))
        path = tmp_path / f"made.{extension}"
        if extension not in ("wav", "m4a", "ts") and rng.random() < 0.3:
            ffmpeg("-y", "-i", path, "-c", "copy", tmp_path / "remuxed.mkv")
            ffmpeg("-y", "-i", tmp_path / "remuxed.mkv", "-c", "copy", path)
            part = path.read_bytes()
        if is_last and seed >= len(CODECS):
            path.write_bytes(part := part[: int(len(part) * rng.uniform(0.8, 1))])
            is_cut = True
        data += part
        if not (is_cut and extension == "m4a"):  # without its index, nothing can read it
            left = ffmpeg("-i", path, "-af", "pan=mono|c0=c0", "-ar", 8000, "-f", "f32le", "-")
            expected.append(np.frombuffer(left, "<f4"))
    (tmp_path / "a").write_bytes(data)
    try:
        read_s, level_db, _ = read(piped(data) if rng.random() < 0.5 else tmp_path / "a")
    except InputError:
        assert is_cut and extension in ("mp3", "flac", "m4a"), "only these state a length that is now wrong"
        return
    assert read_s == pytest.approx(sum(map(len, expected)) / 8000, abs=0.05 * len(expected))
    assert level_db == pytest.approx(10 * np.log10(np.mean(np.concatenate(expected) ** 2)), abs=0.5)
