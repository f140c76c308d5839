""".mlw files in GStreamer."""

import random
import re
import subprocess
import warnings

import numpy as np
import pytest
import soundfile
from PIL import Image

import melwire
from melwire.cli.main import main

from ..conftest import snr_db, tone, voice
from ..libmelwire.vectors import FILES, FOLDER, assert_conforms

MASK = "waveformatextensible_channel_mask"
SOURCES = {"file": "filesrc location=in", "pipe": "fdsrc blocksize=777"}


def decode(gst, data, source="file"):
    """The file's name has no extension, so its content must tell its type."""
    (gst.folder / "in").write_bytes(data)
    return gst.listen(f"{SOURCES[source]} ! decodebin", stdin=data)


def chord(count, seconds=0.3):
    return np.stack([tone(seconds, hz=300 * (1 + at), amplitude=0.3) for at in range(count)], axis=1)


def notes_of(audio):
    """Which channel of `chord` each one is."""
    return [round(hz / 300) - 1 for hz in np.abs(np.fft.rfft(audio, 16_000, axis=0)).argmax(axis=0)]


@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_a_vector_through_decodebin(gst, path, source):
    audio, rate_hz, said = decode(gst, path.read_bytes(), source)
    assert_conforms(path, audio, rate_hz)
    assert ("is concealed" in said) == (path.stem == "damaged")


@pytest.fixture(scope="module")
def talk():
    return melwire.encode(voice(5), 16_000, tags={"title": "Talk"}, packet_ms=200)


@pytest.mark.parametrize("source", SOURCES)
def test_a_cut_file_with_a_large_cover_plays_its_part(gst, talk, source):
    whole, part, cover = (str(gst.folder / name) for name in ("whole.mlw", "part.mlw", "cover.png"))
    (gst.folder / "whole.mlw").write_bytes(talk)
    Image.frombytes("L", (400, 400), random.Random(0).randbytes(160_000)).save(cover)
    assert main(["tag", whole, "--cover", cover]) == 0
    assert main(["cut", whole, part, "--start", "2.25", "--duration", "1"]) == 0
    audio = decode(gst, (gst.folder / "part.mlw").read_bytes(), source)[0]
    assert snr_db(melwire.decode(talk)[0][36_000:52_000], audio) > 60


def spoil(data, kind):
    rng, middle = random.Random(kind), len(data) // 2
    flipped = bytearray(data)
    for _ in range(3):
        flipped[rng.randrange(100, len(data))] ^= 0x55
    return {
        "flipped bits": bytes(flipped),
        "no header": data[40:],
        "cut short": data[:middle],
        "a hole": data[:middle] + data[middle + 1500 :],
        "junk inside": data[:middle] + rng.randbytes(3000) + data[middle:],
        "junk after": data + rng.randbytes(100),
    }[kind]


@pytest.mark.parametrize(
    "kind", ["flipped bits", "no header", "cut short", "a hole", "junk inside", "junk after"]
)
def test_damage_gives_the_audio_and_the_report_of_mlwdec_and_python(gst, installed_library, talk, kind):
    data = spoil(talk, kind)
    tool = subprocess.run(
        [installed_library / "bin/mlwdec", "-", gst.folder / "tool.wav"], input=data, capture_output=True
    )
    report = re.findall("at byte .*", tool.stderr.decode())
    with warnings.catch_warnings(record=True, action="always") as warned:
        in_python, _ = melwire.decode(data)
    assert report and len(report) == len(warned)
    assert all(line.startswith(str(warning.message)) for line, warning in zip(report, warned, strict=True))

    for source in SOURCES:
        audio, _, said = decode(gst, data, source)
        assert re.findall("WARNING: .*: (at byte .*)", said) == report
        assert np.array_equal(audio.ravel(), soundfile.read(gst.folder / "tool.wav", dtype="float32")[0])
        assert snr_db(in_python, audio) > 60


@pytest.mark.parametrize("source", SOURCES.values())
@pytest.mark.parametrize(
    ("data", "element", "advice"),
    [
        (b"MLW\x08" + bytes(5000), "decodebin", "upgrade Melwire"),
        (b"a shopping list\n" * 9, "melwiredec", "not a .mlw stream"),
        ((FOLDER / "speech.mlw").read_bytes(), "melwiredec model=melwire-1", "needs another model"),
        ((FOLDER / "speech.mlw").read_bytes(), "melwiredec model=absent", "there is no model absent"),
    ],
    ids=["newer", "text", "wrong model", "no model"],
)
def test_what_cannot_be_played_is_explained(gst, source, data, element, advice):
    (gst.folder / "in").write_bytes(data)
    assert advice in gst.drive("error_of", f"{source} ! {element} ! fakesink", stdin=data)


def test_other_files_are_not_claimed(gst):
    (gst.folder / "text").write_text("MLW is short for Melwire.\n" * 40)
    (gst.folder / "noise").write_bytes(random.Random(0).randbytes(300_000))
    assert "melwire" not in gst.run("gst-typefind-1.0", "text", "noise", FOLDER / "speech.wav").replace(
        str(FOLDER), ""
    )


@pytest.mark.parametrize("player", ["playbin", "playbin3"])
def test_a_player_knows_the_duration_and_seeks_to_the_sample(gst, player):
    rate_hz, path = 44_100, gst.folder / "in.mlw"
    path.write_bytes(melwire.encode(voice(3.3, rate_hz), rate_hz))
    whole = decode(gst, path.read_bytes())[0].ravel()
    spans = [(100_001, -1), (1, 44_101), (len(whole), -1), (88_199, 88_200), (0, -1), (10**7, -1)]
    seeks = [("TIME", *(at if at < 0 else at * 10**9 // rate_hz for at in span)) for span in spans]

    result = gst.drive("seek", player, str(path), seeks)

    assert (result["duration_ns"], result["seekable"]) == (3_300_000_000, True)
    for number, (start, stop) in enumerate(spans):
        right = whole[start : None if stop < 0 else stop]
        assert np.array_equal(np.fromfile(gst.folder / f"{number}.raw", np.float32), right)
        assert not len(right) or round(result["starts_ns"][number] * rate_hz / 1e9) == start


def test_tags_reach_the_player_as_text(gst):
    tags = {"title": "Ünï %s <b>", "artist": "Wren", "tracknumber": "7", "date": "2024-05-06", "site": "fen"}
    said = decode(gst, melwire.encode(tone(0.1), 16_000, tags=tags | {"": "x", "a=b": "c", "bpm": "?"}))[2]
    for line in ("title: Ünï %s <b>", "artist: Wren", "track number: 7", "datetime: 2024-05-06", "SITE=fen"):
        assert line in said


@pytest.mark.parametrize(
    ("channels", "wav_mask", "mask", "order"),
    [
        (6, None, 0x3F, range(6)),
        (8, None, 0xC3F, range(8)),
        (4, "0x0603", 0xC03, range(4)),
        (5, "0x5803", 0xB003, [0, 1, 3, 4, 2]),
        (4, "0x0000", 0, range(4)),
    ],
)
def test_each_channel_keeps_its_speaker_both_ways(gst, channels, wav_mask, mask, order):
    tags = {MASK: wav_mask} if wav_mask else {}
    audio, _, said = decode(gst, melwire.encode(chord(channels), 16_000, tags=tags))
    assert f"channel-mask=(bitmask)0x{mask:016x}" in said and notes_of(audio) == list(order)

    gst.launch("filesrc location=in ! decodebin ! melwireenc ! filesink location=again.mlw")
    with melwire.open(gst.folder / "again.mlw") as again:
        assert again.tags == tags and notes_of(again.read()) == list(range(channels))


@pytest.mark.parametrize(
    ("rate_hz", "properties", "options"),
    [
        (16_000, "", []),
        (44_100, "bitrate=20.5 packet-ms=100", ["--bitrate=20.5", "--packet-ms=100"]),
        (96_000, "quality=4 model=melwire-1", ["--quality=4", "--model=melwire-1"]),
    ],
)
def test_the_encoder_writes_what_mlwenc_does(gst, installed_library, rate_hz, properties, options):
    audio = voice(1.234, rate_hz)
    soundfile.write(gst.folder / "in.wav", audio, rate_hz, "FLOAT")
    gst.run(installed_library / "bin/mlwenc", *options, "in.wav", "tool.mlw")
    gst.launch(f"filesrc location=in.wav ! wavparse ! melwireenc {properties} ! filesink location=out.mlw")
    path = gst.folder / "out.mlw"
    assert path.read_bytes() == (gst.folder / "tool.mlw").read_bytes()
    assert len(melwire.decode(path)[0]) == len(audio)


def test_the_encoder_keeps_tags(gst):
    tags = {"title": "Ünï", "artist": "Wren", "tracknumber": "7", "site": "fen = marsh"}
    (gst.folder / "in").write_bytes(melwire.encode(tone(0.1), 16_000, tags=tags))
    gst.launch("filesrc location=in ! decodebin ! audioconvert ! melwireenc ! filesink location=out.mlw")
    with melwire.open(gst.folder / "out.mlw") as file:
        assert file.tags == tags


def test_a_wrong_setting_is_explained(gst):
    assert "bitrate is out of range" in gst.drive(
        "error_of", "audiotestsrc num-buffers=1 ! melwireenc bitrate=12000 ! fakesink"
    )
