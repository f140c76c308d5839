"""What recorders write comes back, and what cannot is said."""

import struct
from datetime import UTC, datetime, timedelta, timezone
from pathlib import Path

import numpy as np
import pytest
import soundfile

from melwire.audio.open_audio import open_audio
from melwire.audio.retiming import with_start_time
from melwire.audio.start_time import start_time

from ...audio.conftest import ffmpeg  # noqa: F401

RATE = 16_000
GUANO = b"GUANO|Version: 1.0\nTimestamp: 2020-05-03T23:59:59-04:00\nLength: 3.0\nSamplerate: 16000\n"
GUANO += b"Loc Position: 41.5 -72.25\n"
MOTH = "Recorded at 10:00:00 28/05/2024 (UTC+1) by AudioMoth 0000000000000001 at medium gain."
IXML = (
    b"<BWFXML><SPEED><FILE_SAMPLE_RATE>16000</FILE_SAMPLE_RATE><TIMESTAMP_SAMPLE_RATE>16000"
    b"</TIMESTAMP_SAMPLE_RATE><TIMESTAMP_SAMPLES_SINCE_MIDNIGHT_HI>0</TIMESTAMP_SAMPLES_SINCE_MIDNIGHT_HI>"
    b"<TIMESTAMP_SAMPLES_SINCE_MIDNIGHT_LO>576000000</TIMESTAMP_SAMPLES_SINCE_MIDNIGHT_LO></SPEED></BWFXML>"
)


def chunk(name, body):
    return name + struct.pack("<I", len(body)) + body + bytes(len(body) % 2)


def bext(date=b"2024-05-28", time=b"10:00:00", reference=36_000 * RATE + 4000):
    fields = b"Dawn".ljust(256, b"\0") + b"Recorder".ljust(64, b"\0") + date + time
    return (fields + struct.pack("<Q", reference)).ljust(602, b"\0") + b"A=PCM,F=16000\r\n"


def wamd(*records):
    return b"".join(struct.pack("<HI", kind, len(value)) + value for kind, value in records)


WAMD = wamd((0, b"\1\0"), (5, b"2021-06-01 22:00:00-4:00"), (6, b"WGS84,41.5,S,72.25,W,10"))


def info_list(comment):
    return chunk(b"LIST", b"INFO" + chunk(b"ICMT", comment.encode() + b"\0") + chunk(b"IART", b"Moth\0"))


def write_wav(name, before=b"", after=b"", samples=None):
    samples = 8000 * np.sin(np.arange(3 * RATE) / 5) if samples is None else samples
    body = b"WAVE" + chunk(b"fmt ", struct.pack("<HHIIHH", 1, 1, RATE, 2 * RATE, 2, 16)) + before
    Path(name).write_bytes(chunk(b"RIFF", body + chunk(b"data", samples.astype("<i2").tobytes()) + after))


def chunks_in(name):
    data, at, found = Path(name).read_bytes(), 12, []
    assert int.from_bytes(data[4:8], "little") == len(data) - 8
    while at < len(data):
        size = int.from_bytes(data[at + 4 : at + 8], "little")
        found.append((data[at : at + 4], data[at + 8 : at + 8 + size]))
        at += 8 + size + size % 2
    return [(name, b"" if name == b"data" else body) for name, body in found]


def start_of(name):
    with open_audio(name) as reader:
        return start_time(reader.tags, name, UTC, sample_rate=reader.sample_rate)


@pytest.mark.parametrize("piped", [False, True])
def test_every_chunk_comes_back_byte_for_byte_in_its_place(cli, spawn, piped):
    noise = np.random.default_rng(0).bytes(100_001)
    before = info_list(MOTH) + chunk(b"bext", bext()) + chunk(b"iXML", IXML) + chunk(b"Odd1", b"\xff\0\1")
    after = chunk(b"guan", GUANO) + chunk(b"wamd", WAMD) + chunk(b"Odd1", b"") + chunk(b"odd1", noise)
    write_wav("a.wav", before, after)
    if piped:
        assert b"not kept" not in spawn("encode", "-", "a.mlw").communicate(Path("a.wav").read_bytes())[1]
    else:
        assert "not kept" not in cli("encode", "a.wav", "a.mlw").err
    cli("decode", "a.mlw", "b.wav")
    assert chunks_in("b.wav") == chunks_in("a.wav")


def test_ordinary_chunks_keep_the_formats_first_version(cli):
    write_wav("a.wav", chunk(b"bext", bext()) + chunk(b"iXML", IXML.ljust(200_000)), chunk(b"guan", GUANO))
    cli("encode", "a.wav", "a.mlw")
    assert cli("info", "a.mlw", "--json").json["format_version"] == 1


def test_what_cannot_be_kept_is_named(cli):
    write_wav("a.wav", after=chunk(b"guan", GUANO) + chunk(b"huge", np.random.default_rng(0).bytes(1 << 20)))
    assert cli("encode", "a.wav", "a.mlw", "--json").json["left_out"] == ["the huge chunk (too large)"]
    assert "not kept: the guan chunk" in cli("decode", "a.mlw", "b.flac").err
    assert start_of("b.flac") == start_of("a.wav")


@pytest.mark.parametrize(
    ("chunks", "time", "position"),
    [
        (chunk(b"guan", GUANO), "2020-05-03T23:59:59-04:00", {"latitude": 41.5, "longitude": -72.25}),
        (chunk(b"wamd", WAMD), "2021-06-01T22:00:00-04:00", {"latitude": -41.5, "longitude": -72.25}),
        (chunk(b"bext", bext()), "2024-05-28T10:00:00.250000", None),
        (chunk(b"bext", bext(reference=3600 * RATE)), "2024-05-28T10:00:00", None),  # a timecode
        (info_list(MOTH), "2024-05-28T10:00:00+01:00", None),
    ],
    ids=["guano", "wamd", "bext", "bext with a timecode", "audiomoth"],
)
def test_times_and_places_show_and_stay_right_in_a_part(cli, chunks, time, position):
    write_wav("a.wav", chunks)
    cli("encode", "a.wav", "a.mlw")
    facts = cli("info", "a.mlw", "--json").json
    assert (facts["start_time"], facts["position"]) == (time, position)
    assert time in cli("info", "a.mlw").out
    for name, start_s in (("b.wav", 2), ("c.wav", 1.25), ("d.flac", 1.25)):
        cli("decode", "a.mlw", name, "--start", start_s, "--rate", 44_100)
        assert start_of(name) == start_of("a.wav") + timedelta(seconds=start_s)


def test_the_recorders_own_fields_follow_the_start_and_the_rate(cli):
    cues = struct.pack("<I" + "II12sI" * 2, 2, 1, 100, b"data", 100, 2, 40_000, b"data", 40_000)
    before = info_list(MOTH) + chunk(b"bext", bext()) + chunk(b"iXML", IXML) + chunk(b"cue ", cues)
    write_wav("a.wav", before, chunk(b"guan", GUANO) + chunk(b"wamd", WAMD) + chunk(b"smpl", bytes(36)))
    cli("encode", "a.wav", "a.mlw")
    assert "not kept: loop points" in cli("decode", "a.mlw", "b.wav", "--start", 2, "--rate", 48_000).err
    found = dict(chunks_in("b.wav"))
    assert found[b"bext"] == bext(time=b"10:00:02", reference=36_002 * 48_000 + 12_000)
    assert b"Timestamp: 2020-05-04T00:00:01-04:00\nLength: 1.0\nSamplerate: 48000\n" in found[b"guan"]
    assert found[b"wamd"] == WAMD.replace(b"22:00:00", b"22:00:02")
    assert found[b"iXML"] == IXML.replace(b">16000", b">48000").replace(b"576000000", b"1728096000")
    assert found[b"cue "] == struct.pack("<III12sI", 1, 2, 24_000, b"data", 24_000)
    assert soundfile.SoundFile("b.wav").comment == MOTH.replace("10:00:00", "10:00:02")


def test_a_broadcast_wav_from_ffmpeg_keeps_its_time_at_another_rate(cli, record, ffmpeg):  # noqa: F811
    ffmpeg("-i", record(seconds=0.5), "-write_bext", 1, "-metadata", "time_reference=57600000", "b.wav")
    cli("encode", "b.wav", "b.mlw")
    cli("decode", "b.mlw", "c.wav", "--rate", 48_000)
    assert b"time_reference=172800000" in ffmpeg("-i", "c.wav", "-f", "ffmetadata", "-")
    assert [name for name, _ in chunks_in("c.wav")] == [b"fmt ", b"bext", b"data"]


@pytest.mark.parametrize("letters", [600, 5000])
def test_a_long_comment_stays_in_the_info_list(cli, letters):
    write_wav("a.wav", info_list("x" * letters))
    cli("encode", "a.wav", "a.mlw")
    cli("decode", "a.mlw", "b.wav")
    assert [name for name, _ in chunks_in("b.wav")] == [b"fmt ", b"LIST", b"data"]
    assert b"x" * letters in dict(chunks_in("b.wav"))[b"LIST"]
    with soundfile.SoundFile("b.wav") as file:  # which reads no entry of over 2 kB
        assert (file.artist, file.comment) == ("Moth", "x" * letters if letters < 2000 else "")


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("card/20240528_100000.WAV", "2024-05-28T10:00:00+02:00"),
        ("SMM01234_20240528_100000_250.wav", "2024-05-28T10:00:00.250000+02:00"),
        ("20240528T100000.500Z_node.mlw", "2024-05-28T10:00:00.500000+00:00"),
        ("20240528_100000/take.wav", None),
        ("20241328_100000.WAV", None),
    ],
)
def test_a_name_gives_the_time_in_the_zone_that_is_told(name, expected):
    moment = start_time({}, name, timezone(timedelta(hours=2)))
    assert (moment and moment.isoformat()) == expected


def test_a_time_without_a_zone_is_local():
    assert start_time({}, "20240528_100000.WAV").timestamp() == datetime(2024, 5, 28, 10).timestamp()


@pytest.mark.parametrize("tags", [{}, {"comment": MOTH}, {"captured": "2024-05-28T08:00:00Z"}])
def test_tags_can_be_given_another_start(tags):
    when = datetime(2024, 5, 28, 9, 30, tzinfo=UTC)
    moved = with_start_time(tags, when, RATE)
    assert start_time(moved) == start_time({"riff:guan": moved["riff:guan"]}) == when
    assert "comment" not in tags or "10:30:00" in moved["comment"]


@pytest.mark.parametrize(("name", "comment"), [("a.wav", MOTH), ("20240528_100000T.WAV", "")])
def test_audiomoths_skipped_silence_is_put_back(cli, name, comment):
    code = np.concatenate([np.where(np.arange(32) < 5, 1, -1), np.zeros(224)])  # for 31 blocks
    sound, silence = np.round(8000 * np.sin(np.arange(RATE - 100) / 5)), np.zeros(31 * 256)
    write_wav(name, info_list(comment), samples=np.concatenate([sound, code, sound, code]))
    assert cli("encode", name, "a.mlw", "--json").json["warnings"] == []
    cli("decode", "a.mlw", "b.wav")
    decoded, expected = soundfile.read("b.wav")[0], np.concatenate([sound, silence, sound, silence]) / 32768
    assert len(decoded) == len(expected)
    assert np.std(decoded - expected) < 0.1 * np.std(expected)
