"""Repeated tags, pictures, chapters, cue sheets and layouts, between formats and through cuts."""

import struct
from pathlib import Path

import numpy as np
import pytest
import soundfile

import melwire
from melwire.audio.open_audio import open_audio

from ...audio.conftest import piped  # noqa: F401
from .judges import comments, ffmpeg, judged, picture, require_judges, run  # noqa: F401

FORMATS = ["wav", "flac", "ogg", "opus", "mp3"]
CUE_SHEET = """CATALOG 1234567890123
FILE "CDImage.wav" WAVE
  TRACK 01 AUDIO
    INDEX 01 00:00:00
  TRACK 02 AUDIO
    FLAGS PRE
    ISRC ABCDE1234567
    INDEX 00 00:00:60
    INDEX 01 00:01:00
  TRACK 03 AUDIO
    INDEX 01 00:01:45
"""


def metadata_of(path):
    with open_audio(path) as reader:
        return reader.metadata


def cue_lines(text):
    return [line.strip() for line in text.splitlines() if not line.startswith(("REM", "FILE"))]


def id3_tag(version, *frames):
    """Its frames have plain sizes, which is right in version 3 only."""
    body = b"".join(name + struct.pack(">IH", len(data), 0) + data for name, data in frames)
    return b"ID3%c\0\0" % version + bytes(len(body) >> shift & 127 for shift in (21, 14, 7, 0)) + body


@pytest.fixture
def book(cli, record):
    """a.mlw, made from a FLAC file with all that one can hold."""
    record("a.flac", 2)
    Path("back.png").write_bytes(picture(np.random.default_rng(0)))
    tags = "ARTIST=One", "ARTIST=Two; and a half", "CHAPTER000=00:00:00.000", "CHAPTER000NAME=Début"
    tags += "CHAPTER001=00:00:01.000", "CHAPTER001NAME=Two", "CHAPTER002=00:00:01.750", "CHAPTER002NAME=Three"
    settings = (f"--set-tag={tag}" for tag in tags)
    run("metaflac", "--no-utf8-convert", *settings, "--import-picture-from=4||Dos é||back.png", "a.flac")
    cli("encode", "a.flac", "a.mlw")


@pytest.mark.parametrize("extension", FORMATS)
def test_every_format_carries_all_of_it_there_and_back(cli, book, extension):
    assert cli("decode", "a.mlw", f"b.{extension}", "--json").json["left_out"] == []
    original, there = judged("a.flac")[0], judged(f"b.{extension}")[0]
    assert all(there[name] == original[name] for name in ("pictures", "roles", "chapters"))
    cli("encode", f"b.{extension}", "b.mlw")
    assert cli("decode", "b.mlw", "c.flac", "--json").json["left_out"] == []
    assert comments("c.flac") == comments("a.flac")
    assert metadata_of("c.flac").pictures == metadata_of("a.flac").pictures


@pytest.mark.parametrize("extension", FORMATS)
def test_a_cut_moves_chapters(cli, book, extension):
    cli("decode", "a.mlw", f"b.{extension}", "--start", 0.5, "--duration", 1, "--rate", 24_000)
    assert judged(f"b.{extension}")[0]["chapters"] == [(0, "Début"), (0.5, "Two")]
    cli("decode", "a.mlw", f"c.{extension}", "--start", 1)
    assert judged(f"c.{extension}")[0]["chapters"] == [(0, "Two"), (0.75, "Three")]


def test_no_tags_leaves_out_pictures_and_chapters_too(cli, book):
    cli("encode", "a.flac", "b.mlw", "--no-tags", "--tag", "genre=Folk", "--tag", "genre=Jazz")
    cli("decode", "b.mlw", "b.flac")
    assert (comments("b.flac"), judged("b.flac")[0]["pictures"]) == (
        [("genre", "Folk"), ("genre", "Jazz")],
        [],
    )


@pytest.mark.parametrize("extension", ["flac", "opus", "ogg", "mp3", "wav"])
def test_a_cover_of_ten_megabytes_comes_back(cli, record, extension):
    record("a.flac", 1.5)
    Path("cover.png").write_bytes(cover := picture(np.random.default_rng(0)) + bytes(range(256)) * 40_000)
    run("metaflac", "--import-picture-from=cover.png", "a.flac")
    cli("encode", "a.flac", "a.mlw")
    cli("decode", "a.mlw", f"b.{extension}")
    cli("encode", f"b.{extension}", "b.mlw")
    cli("decode", "b.mlw", "c.flac")
    assert run("metaflac", "--export-picture-to=-", "c.flac") == cover
    assert soundfile.info("c.flac").frames == 24_000


@pytest.fixture
def disc(cli, record):
    record("a.flac", 2, 44_100, 2)
    Path("a.cue").write_text(CUE_SHEET)
    run("metaflac", "--import-cuesheet-from=a.cue", "a.flac")
    cli("encode", "a.flac", "a.mlw")


def test_a_cue_sheet_comes_back_in_flac_and_as_text_and_chapters_elsewhere(cli, disc):
    cli("decode", "a.mlw", "b.flac")
    listed = ("metaflac", "--list", "--block-type=CUESHEET")
    assert run(*listed, "b.flac").splitlines()[3:] == run(*listed, "a.flac").splitlines()[3:]
    cli("decode", "a.mlw", "b.opus")
    found = judged("b.opus")[0]
    assert (found["tags"]["cuesheet"], [start for start, _ in found["chapters"]]) == (CUE_SHEET, [0, 1, 1.6])


@pytest.mark.parametrize(
    ("cut", "indexes"),
    [
        (("--start", 1.2), ["TRACK 02", "01 00:00:00", "TRACK 03", "01 00:00:30"]),
        (("--start", 0.92, "--duration", 0.4), ["TRACK 02", "00 00:00:00", "01 00:00:06"]),
        (("--start", 0.4, "--duration", 0.52), ["TRACK 01", "01 00:00:00"]),
    ],
)
def test_a_cut_moves_a_cue_sheet_and_its_text(cli, disc, cut, indexes):
    cli("encode", "a.flac", "b.mlw", "--tag", f"cuesheet={CUE_SHEET}")
    cli("decode", "b.mlw", "b.flac", *cut)
    block = cue_lines(run("metaflac", "--export-cuesheet-to=-", "b.flac").decode())
    assert block == cue_lines(judged("b.flac")[0]["tags"]["cuesheet"])
    places = (line.removeprefix("INDEX ").removesuffix(" AUDIO") for line in block)
    assert [place for place in places if place.startswith(("TRACK", "0"))] == indexes


def test_several_values_of_an_mp4_tag_are_kept(cli, record):
    ffmpeg("-i", record(seconds=0.5), "-metadata", "artist=One", "a.m4a")
    data = bytearray(Path("a.m4a").read_bytes())  # its index comes last, so it can grow
    second, at = struct.pack(">I4sII", 19, b"data", 1, 0) + b"Two", data.rindex(b"moov")
    for name in (b"moov", b"udta", b"meta", b"ilst", b"\xa9ART"):
        at = data.index(name, at)
        end = at - 4 + int.from_bytes(data[at - 4 : at])
        data[at - 4 : at] = (end - at + 4 + len(second)).to_bytes(4)
    Path("a.m4a").write_bytes(data[:end] + second + data[end:])
    cli("encode", "a.m4a", "a.mlw")
    cli("decode", "a.mlw", "b.flac")
    assert comments("b.flac") == [("artist", "One"), ("artist", "Two")]
    assert cli("info", "a.mlw", "--json").json["tags"] == {"artist": "One; Two"}


@pytest.mark.parametrize("pad", [b"", b"\0", b"\1", b" ", b"x"])
def test_riff_tags_are_read_after_any_pad_byte(record, pad):
    entries = b"INFOIART\7\0\0\0Nobody\0" + pad + b"ICRD\5\0\0\0002020\0" + pad
    path = record(seconds=0.1)
    data = path.read_bytes()
    path.write_bytes(data[:36] + b"LIST" + struct.pack("<I", len(entries)) + entries + data[36:])
    assert metadata_of(path).tags == {"artist": "Nobody", "date": "2020"}


@pytest.mark.parametrize("words", [10, 25, 50, 61, 3000])
def test_id3_frames_with_plain_sizes_are_read_whole(cli, record, words):
    tag = id3_tag(4, (b"COMM", b"\0eng\0" + b"WORD. " * words), (b"TPE1", b"\0Nobody"))
    Path("a.mp3").write_bytes(tag + record("b.mp3", 0.3).read_bytes())
    assert metadata_of("a.mp3").tags == {"comment": "WORD. " * words, "artist": "Nobody"}


def test_other_id3_frames_come_back_in_mp3(cli, record):
    frames = (b"POPM", b"me\0\xc4"), (b"UFID", b"db\0id"), (b"PRIV", b"a\0\1"), (b"PRIV", b"b\0\2")
    frames += ((b"WOAR", b"https://example.org/"),)
    Path("a.mp3").write_bytes(id3_tag(3, *frames) + record("b.mp3", 0.3).read_bytes())
    assert cli("encode", "a.mp3", "a.mlw", "--json").json["left_out"] == []
    assert cli("decode", "a.mlw", "c.mp3", "--json").json["left_out"] == []
    assert Path("c.mp3").read_bytes().startswith(id3_tag(4, *frames))
    assert len(cli("decode", "a.mlw", "c.flac", "--json").json["left_out"]) == 3


@pytest.mark.parametrize("container", ["WAV", "WAVEX"])
def test_channels_that_are_for_no_speakers_stay_so(cli, container):
    soundfile.write("a.wav", np.random.default_rng(0).normal(0, 0.1, (8000, 4)), 16_000, format=container)
    if container == "WAVEX":
        data = Path("a.wav").read_bytes()
        Path("a.wav").write_bytes(data[:40] + bytes(4) + data[44:])
    cli("encode", "a.wav", "a.mlw")
    cli("decode", "a.mlw", "b.wav")
    assert judged("a.wav")[0]["layout"] is judged("b.wav")[0]["layout"] is None


@pytest.mark.parametrize("samples", [100, 1024, 44_101])
def test_aac_ends_at_the_length_that_its_file_states(cli, record, samples):
    ffmpeg("-i", record(seconds=samples / 44_100, sample_rate=44_100), "a.m4a")
    cli("encode", "a.m4a", "a.mlw")
    assert cli("info", "a.mlw", "--json").json["samples"] == samples


@pytest.mark.parametrize("extension", ["ogg", "mp3", "flac"])
def test_the_tags_of_joined_files_are_all_kept(cli, record, extension):
    parts = [record(f"{title}.{extension}", 0.5, title=title, artist="All") for title in ("A", "B", "C")]
    if extension == "mp3":
        for path in parts:
            ffmpeg("-y", "-i", record("a.wav", 0.5, title=path.stem, artist="All"), path)
    Path("joined").write_bytes(b"".join(path.read_bytes() for path in parts))
    assert cli("encode", "joined", "a.mlw", "--json").json["left_out"] == []
    cli("decode", "a.mlw", "b.flac")
    assert dict(comments("b.flac")) == {"title": "A", "artist": "All", "part2:title": "B", "part3:title": "C"}


def test_an_applications_flac_block_comes_back(cli, record):
    data, block = record("a.flac", 0.3).read_bytes(), b"\2\0\0\7test\0\1\2"
    Path("a.flac").write_bytes(data[:42] + block + data[42:])
    assert cli("encode", "a.flac", "a.mlw", "--json").json["left_out"] == []
    cli("decode", "a.mlw", "b.flac")
    listed = run("metaflac", "--list", "--block-type=APPLICATION", "b.flac")
    assert (b"74657374" in listed, listed.endswith(b"\0\1\2"), comments("b.flac")) == (True, True, [])
    assert cli("decode", "a.mlw", "b.wav", "--json").json["left_out"] == ["the FLAC block APPLICATION"]


@pytest.fixture
def cover(cli, coded):
    Path("cover.png").write_bytes(image := picture(np.random.default_rng(0)))
    cli("tag", coded, "--cover", "cover.png", "--chapter", "1=Robin", "--add", "title=Dawn")
    return image


@pytest.mark.parametrize("is_piped", [False, True])
def test_python_reads_pictures_and_chapters_between_its_reads(coded, cover, piped, is_piped):  # noqa: F811
    with melwire.open(piped(coded.read_bytes()) if is_piped else coded) as file:
        start = file.read(1000)
        assert [(each.data, each.mime_type, each.role) for each in file.pictures] == [(cover, "image/png", 3)]
        assert [(each.start_s, each.title) for each in file.chapters] == [(1, "Robin")]
        assert (file.cue_sheet, file.tag_values) == (None, {"title": ("Wren", "Dawn")})
        assert np.array_equal(np.concatenate([start, file.read()]), melwire.decode(coded)[0])


def test_python_is_warned_of_a_damaged_picture(coded, cover):
    coded.write_bytes(coded.read_bytes().replace(cover, cover[::-1]))
    with melwire.open(coded) as file, pytest.warns(melwire.DamageWarning):
        assert (file.pictures, len(file.chapters)) == ((), 1)
