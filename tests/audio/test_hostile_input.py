"""Any bytes give audio or a clear error, and any metadata can be moved in time and written back."""

import contextlib
import struct

import numpy as np
import pytest

from melwire.audio import recorders, start_time
from melwire.audio.chunks import Chunk
from melwire.audio.open_audio import open_audio
from melwire.audio.writing import create_audio
from melwire.codec.errors import InputError

CHUNKS = {
    b"guan": b"GUANO|Version: 1.0\nTE: 10\nTimestamp: 2020-05-03T23:59:59-04:00\nLength: 3\n"
    b"Loc Position: 1 2\n",
    b"wamd": struct.pack("<HI", 5, 24) + b"2021-06-01 22:00:00-4:00",
    b"bext": (bytes(320) + b"2024-05-2810:00:00" + struct.pack("<Q", 10**8)).ljust(602, b"\0"),
    b"iXML": b"<BWF_TIME_REFERENCE_LOW>99</BWF_TIME_REFERENCE_LOW><TIMESTAMP_SAMPLE_RATE>8000</",
    b"cue ": struct.pack("<III12sI", 1, 1, 9000, b"data", 9000),
    b"LIST": b"adtlltxt" + struct.pack("<III", 8, 1, 500),
}


def mutated(data, rng, symbols=None):
    data = bytearray(data)
    for _ in range(rng.integers(1, 4)):
        at = int(rng.integers(min(len(data), rng.choice([100, 10**6])) + 1))
        removed, added = rng.choice([(1, 1), (4, 4), (0, 9), (200, 0)], p=[0.5, 0.2, 0.15, 0.15])
        data[at : at + removed] = bytes(rng.choice(list(symbols or range(256)), added).tolist())
    return bytes(data)


@pytest.mark.parametrize("extension", ["wav", "flac", "ogg", "opus", "mp3"])
def test_a_damaged_pair_of_files_gives_audio_or_a_clear_error(tmp_path, tones, hide_ffmpeg, capfd, extension):
    hide_ffmpeg()
    with create_audio(path := tmp_path / f"a.{extension}", 16_000, 1, tags={"title": "Wren"}) as writer:
        writer.write(tones(0.3))
    whole, rng, lengths = 2 * path.read_bytes(), np.random.default_rng(0), []
    for data in [whole, *(mutated(whole, rng) for _ in range(60))]:
        path.write_bytes(data)
        with contextlib.suppress(InputError), open_audio(path) as reader:
            lengths.append((sum(map(len, reader.blocks(4000))), reader.warnings))
    assert lengths[0] == (pytest.approx(9600, rel=0.3), [])
    if extension in ("ogg", "opus", "flac"):  # whose checksums find all damage
        assert all(samples == lengths[0][0] or warnings for samples, warnings in lengths)
    assert capfd.readouterr().err == ""


def test_damaged_chunks_are_retimed_without_an_error(tmp_path):
    rng, dated = np.random.default_rng(0), 0
    for number in range(100):
        tags = {"comment": mutated(b"Recorded at 10:00:00 28/05/2024 (UTC+1)", rng, b"0129:/.").decode()}
        for chunk_id, body in CHUNKS.items():
            if rng.random() < 0.5:
                Chunk(chunk_id, mutated(body, rng, b"0019:.-T\0\xff")).add_to(tags)
        with create_audio(tmp_path / "a.wav", 8000, 1, tags=tags, force=True) as writer:
            writer.write(np.zeros((1, 1), np.float32))
        with open_audio(tmp_path / "a.wav") as reader:
            dated += start_time.start_time(reader.tags, sample_rate=8000) is not None
            recorders.position(reader.tags)
        cut = {"output_rate": 44_100, "start_s": number * 1e3 + 0.5}
        with create_audio(tmp_path / "b.wav", 8000, 1, tags=reader.tags, force=True, **cut):
            pass
    assert 0 < dated < 100
