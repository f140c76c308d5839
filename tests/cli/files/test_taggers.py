"""What taggers and Apple's tools write, and ffmpeg cannot: the files are put together here."""

import struct
from pathlib import Path

import numpy as np
import pytest
import soundfile

from melwire.audio.open_audio import read_audio

from ...audio.conftest import piped, tone_order, tones  # noqa: F401
from .judges import comments, ffmpeg, judged, require_judges, run  # noqa: F401


def box(name, *contents):
    return struct.pack(">I4s", 8 + len(b"".join(contents)), name) + b"".join(contents)


def value(data, kind=1):
    return box(b"data", struct.pack(">II", kind, 0), data)


def free_form(name, *values):
    return box(b"----", box(b"mean", b"\0\0\0\0com.apple.iTunes"), box(b"name", bytes(4), name), *values)


def add_items(path, *items):
    """ffmpeg writes the index last, so it can grow without moving the audio."""
    data, added = bytearray(Path(path).read_bytes()), b"".join(items)
    at = data.rindex(b"moov")
    for name in (b"moov", b"udta", b"meta", b"ilst"):
        at = data.index(name, at)
        data[at - 4 : at] = (int.from_bytes(data[at - 4 : at]) + len(added)).to_bytes(4)
    Path(path).write_bytes(data[: at + 4] + added + data[at + 4 :])


def id3_frame(name, data):
    assert len(data) < 128
    return struct.pack(">4sIH", name, len(data), 0) + data


def caf_chunk(name, body):
    return struct.pack(">4sQ", name, len(body)) + body


def recoded(cli, source, target):
    cli("encode", source, "a.mlw")
    return cli("decode", "a.mlw", target)


def test_itunes_items_that_ffprobe_passes_over_are_kept(cli, record):
    ffmpeg("-i", record(seconds=0.2), "-metadata", "artist=A and B", "-metadata", "copyright=S", "a.m4a")
    add_items(
        "a.m4a",
        box(b"tmpo", value(b"\0\x78", 21)),
        box(b"\xa9wrk", value(b"Suite")),
        box(b"\xa9mvi", value(b"\0\2", 21)),
        box(b"cnID", value((55).to_bytes(4), 21)),
        free_form(b"ARTISTS", value(b"A"), value(b"B")),
        free_form(b"markers", value(b"\1\0\2", 0)),
    )
    assert "MP4 item MARKERS" in recoded(cli, "a.m4a", "b.flac").err
    assert cli("tag", "a.mlw", "--json").json[0]["tags"]["mp4:markers"] == "AQAC"
    expected = "artist=A and B,artists=A,artists=B,bpm=120,cnid=55,copyright=S,movement=2,work=Suite"
    assert sorted(map("=".join, comments("b.flac"))) == expected.split(",")


def test_id3_frames_come_back_as_the_frames_that_they_were(cli, record):
    frames = [
        id3_frame(b"TIPL", b"\3producer\0P\0mix\0M"),
        id3_frame(b"TDRL", b"\x032002"),
        id3_frame(b"USLT", b"\3XXXverse\0La la"),
        id3_frame(b"TXXX", b"\3MusicBrainz Album Id\x00123"),
    ]
    tag = b"ID3\4\0\0\0\0" + bytes(divmod(len(b"".join(frames)), 128)) + b"".join(frames)
    ffmpeg("-i", record(seconds=0.2), "-id3v2_version", 0, "a.mp3")
    Path("a.mp3").write_bytes(tag + Path("a.mp3").read_bytes())
    recoded(cli, "a.mp3", "b.mp3")
    assert [frame for frame in frames if frame not in Path("b.mp3").read_bytes()] == []


@pytest.mark.parametrize(
    ("extension", "tags"),
    [("mp3", {"lyrics": "La", "compilation": "1"}), ("au", {"title": "Bök", "comment": "At dawn"})],
)
def test_tags_that_ffmpeg_writes_in_its_own_way_are_kept(cli, record, extension, tags):
    options = [word for tag in tags.items() for word in ("-metadata", "=".join(tag))]
    ffmpeg("-i", record(seconds=0.2), *options, f"a.{extension}")
    if extension == "au":  # ffmpeg has no comment there, and others write free text
        data, text = Path("a.au").read_bytes(), "title=Bök\nAt dawn\0".encode()
        audio = data[int.from_bytes(data[4:8]) :]
        Path("a.au").write_bytes(b".snd" + (24 + len(text)).to_bytes(4) + data[8:24] + text + audio)
    recoded(cli, f"a.{extension}", "b.flac")
    assert dict(comments("b.flac")) == tags


def test_a_year_beside_a_date_is_no_second_date(cli, record):
    run("metaflac", "--set-tag=YEAR=1999", "--set-tag=DATE=2001-02-03", record("a.flac", 0.2))
    recoded(cli, "a.flac", "b.flac")
    assert comments("b.flac") == comments("a.flac")


def test_a_name_that_comments_cannot_spell_is_reported(cli, record):
    cli("encode", record(seconds=0.2), "a.mlw", "--tag", "künstler=K")
    assert "künstler (.flac has K_NSTLER)" in cli("decode", "a.mlw", "b.flac").err


@pytest.mark.parametrize("extension", ["aiff", "caf"])
@pytest.mark.parametrize("layout", ["2.1", "4.0", "5.1(side)", "6.1"])
def test_aiff_and_caf_keep_their_speakers(cli, record, extension, layout):
    ffmpeg("-i", record(seconds=0.1), "-af", f"aformat=channel_layouts='{layout}'", f"a.{extension}")
    recoded(cli, f"a.{extension}", "b.wav")
    assert judged("b.wav")[0]["layout"] == layout


@pytest.mark.parametrize(
    ("tag", "labels", "order", "layout"),
    [
        (123 << 16 | 6, [], [0, 2, 1, 5, 3, 4], "5.1(side)"),  # as film mixes are: L C R Ls Rs LFE
        (0, [1, 2, 3, 4, 5, 6, 33, 34], [0, 1, 2, 3, 6, 7, 4, 5], "7.1"),
        (0, [2, 1], [1, 0], 2),
        (107 << 16 | 4, [], [0, 1, 2, 3], None),  # ambisonics
        (None, [], [0, 1, 2, 3], None),
    ],
)
def test_caf_channels_go_to_their_speakers(cli, tones, tone_order, tag, labels, order, layout):  # noqa: F811
    channels = len(order)
    description = struct.pack(">d4s5I", 16_000, b"lpcm", 1, 4 * channels, 1, channels, 32)
    stated = struct.pack(">3I", tag or 0, 0, len(labels)) + b"".join(
        n.to_bytes(4) + bytes(16) for n in labels
    )
    chunks = [caf_chunk(b"desc", description), caf_chunk(b"chan", stated) * (tag is not None)]
    chunks.append(caf_chunk(b"data", bytes(4) + tones(channels=channels).astype(">f4").tobytes()))
    Path("a.caf").write_bytes(b"caff\0\1\0\0" + b"".join(chunks))
    recoded(cli, "a.caf", "b.wav")
    facts, audio = judged("b.wav")
    assert (tone_order(audio, 16_000), facts["layout"]) == (order, layout)


def assert_is_gapless(path, original):
    audio, wanted = read_audio(Path(path))[0][:, 0], soundfile.read(original)[0]
    assert len(audio) == len(wanted)
    assert np.corrcoef(audio, wanted)[0, 1] > 0.98


def test_aac_ends_where_itunes_says(cli, record):
    ffmpeg("-i", record(seconds=0.5), "-use_editlist", 0, "a.m4a")
    gapless = b" 00000000 %08X %08X %016X" % (1024, -8000 % 1024, 8000) + b" 00000000" * 8
    add_items("a.m4a", free_form(b"iTunSMPB", value(gapless)))
    assert_is_gapless("a.m4a", "a.wav")


def test_aac_in_caf_loses_its_priming_and_padding(cli, record):
    adts, packets = ffmpeg("-i", record(seconds=0.5), "-f", "adts", "-"), []
    while adts:
        size = int.from_bytes(adts[3:6]) >> 5 & 0x1FFF
        packets.append(adts[7:size])
        adts = adts[size:]
    sizes = b"".join(bytes([128 | len(packet) >> 7, len(packet) & 127]) for packet in packets)
    table = struct.pack(">QQII", len(packets), 8000, 1024, 1024 * len(packets) - 9024) + sizes
    cookie = bytes.fromhex("0380808022 000000 0480808014 4015" + "00" * 11 + "0580808002 1408 068080800102")
    chunks = {
        b"desc": struct.pack(">d4s5I", 16_000, b"aac ", 0, 0, 1024, 1, 0),
        **{b"kuki": cookie, b"pakt": table, b"data": bytes(4) + b"".join(packets)},
    }
    Path("a.caf").write_bytes(b"caff\0\1\0\0" + b"".join(map(caf_chunk, chunks, chunks.values())))
    assert_is_gapless("a.caf", "a.wav")


@pytest.mark.parametrize("extension", ["flac", "mp3", "opus"])
@pytest.mark.parametrize("is_piped", [False, True])
def test_the_chapters_of_joined_files_are_all_kept(cli, record, piped, extension, is_piped):  # noqa: F811
    for title in "AB":
        cli("encode", record(seconds=1), f"{title}.mlw")
        cli("tag", f"{title}.mlw", "--chapter", f"0={title}1", "--chapter", f"0.5={title}2")
        cli("decode", f"{title}.mlw", f"{title}.{extension}")
    Path("joined").write_bytes(data := b"".join(Path(f"{t}.{extension}").read_bytes() for t in "AB"))
    assert "not kept" not in cli("encode", piped(data) if is_piped else "joined", "a.mlw").err
    cli("decode", "a.mlw", "b.flac")
    starts_s, titles = zip(*judged("b.flac")[0]["chapters"], strict=True)
    assert titles == ("A1", "A2", "B1", "B2")
    padding_s = 0.1 if extension == "mp3" else 0  # it stays between MP3 files
    assert starts_s == pytest.approx((0, 0.5, 1, 1.5), abs=padding_s)
