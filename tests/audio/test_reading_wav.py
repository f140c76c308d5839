import struct
import threading

import numpy as np
import pytest
import soundfile

from melwire.audio import chunks
from melwire.audio.open_audio import RawFormat, open_audio
from melwire.codec.errors import InputError

SAMPLES = np.random.default_rng(0).integers(-30_000, 30_000, 5000).astype("<i2")
DATA, EXPECTED = SAMPLES.tobytes(), SAMPLES[:, None] / 32768


def chunk(name, body, pad=True):
    return name + struct.pack("<I", len(body)) + body + bytes(len(body) % 2 * pad)


def wav_bytes(declared=None, before=b"", after=b"", data=DATA):
    """With `declared`, the header claims that many bytes of samples and nothing after them."""
    head = b"WAVE" + chunk(b"fmt ", struct.pack("<HHIIHH", 1, 1, 16_000, 32_000, 2, 16)) + before + b"data"
    size = len(data) if declared is None else declared
    riff_size = min(len(head) + 4 + size + (len(after) if declared is None else 0), 0xFFFFFFFF)
    return b"RIFF" + struct.pack("<I", riff_size) + head + struct.pack("<I", size) + data + after


@pytest.mark.parametrize("container", ["WAV", "WAVEX", "RF64"])
@pytest.mark.parametrize(
    "subtype", ["PCM_U8", "PCM_16", "PCM_24", "PCM_32", "FLOAT", "DOUBLE", "ULAW", "ALAW"]
)
def test_every_common_wav_reads_as_libsndfile_reads_it(tmp_path, read_all, container, subtype):
    audio = np.random.default_rng(1).uniform(-1, 1, (7001, 3)) ** 3
    soundfile.write(tmp_path / "a", audio, 44_100, subtype, format=container)
    got, reader = read_all(tmp_path / "a")
    assert (reader.sample_rate, reader.channels, reader.stated_samples, reader.warnings) == (
        44_100,
        3,
        7001,
        [],
    )
    assert got.dtype == np.float32
    np.testing.assert_array_equal(got, soundfile.read(tmp_path / "a", dtype="float32")[0])


@pytest.mark.parametrize(("subtype", "endian"), [("IMA_ADPCM", "FILE"), ("PCM_16", "BIG")])
def test_rare_wavs_are_left_to_libsndfile(tmp_path, read_all, tones, hide_ffmpeg, subtype, endian):
    hide_ffmpeg()
    soundfile.write(tmp_path / "a.wav", tones(), 16_000, subtype, endian)
    np.testing.assert_allclose(read_all(tmp_path / "a.wav")[0][100:8000], tones()[100:], atol=0.02)


@pytest.mark.parametrize("padded", [True, False])
def test_extra_chunks_are_not_taken_for_audio(tmp_path, read_all, padded):
    before = (
        chunk(b"JUNK", bytes(28)) + chunk(b"odd ", b"abc", padded) + chunk(b"bext", b"Dawn".ljust(602, b"\0"))
    )
    after = chunk(b"cue ", bytes(4)) + chunk(
        b"LIST", b"INFO" + chunk(b"INAM", "Café".encode("cp1252") + b"\0")
    )
    (tmp_path / "a.wav").write_bytes(wav_bytes(before=before, after=after))
    audio, reader = read_all(tmp_path / "a.wav")
    np.testing.assert_array_equal(audio, EXPECTED)
    text, kept = chunks.split(reader.tags)
    assert text == {"description": "Dawn", "title": "Café"}
    assert [(each.name, len(each.body)) for each in kept] == [("odd", 3), ("bext", 602), ("cue", 4)]
    assert (reader.left_out, reader.warnings) == ([], [])


def test_a_tag_appended_outside_the_riff_chunk_is_not_audio(tmp_path, read_all):
    (tmp_path / "a.wav").write_bytes(wav_bytes() + b"TAG" + b"x" * 125)
    audio, reader = read_all(tmp_path / "a.wav")
    assert (len(audio), reader.warnings) == (len(SAMPLES), [])


@pytest.mark.parametrize("declared", [0, 2000, 50_000, 0x7FFFF000, 0x80000000, 0xFFFFFFFF])
def test_an_unfinished_wav_is_read_to_its_real_end_with_a_warning(tmp_path, read_all, declared):
    (tmp_path / "a.wav").write_bytes(wav_bytes(declared) + b"\1")  # the power failed inside a sample
    audio, reader = read_all(tmp_path / "a.wav")
    np.testing.assert_array_equal(audio, EXPECTED)
    assert len(reader.warnings) == 1
    assert "real end" in reader.warnings[0]


def test_an_unfinished_wav_of_silence_keeps_its_length(tmp_path, read_all):
    (tmp_path / "a.wav").write_bytes(wav_bytes(0, data=bytes(8000)))
    assert len(read_all(tmp_path / "a.wav")[0]) == 4000


@pytest.mark.parametrize("declared", [None, 0, 2000, 0x7FFFF000, 0x80000000, 0xFFFFFFFF])
def test_a_piped_wav_is_read_to_the_end_whatever_length_it_declares(piped, read_all, declared):
    audio, reader = read_all(piped(wav_bytes(declared)))
    np.testing.assert_array_equal(audio, EXPECTED)
    assert bool(reader.warnings) == (declared == 2000)


def test_chunks_after_the_audio_of_a_piped_wav_are_not_audio(piped, read_all):
    audio, _ = read_all(piped(wav_bytes(after=chunk(b"LIST", b"INFO" + chunk(b"INAM", b"Title\0")))))
    np.testing.assert_array_equal(audio, EXPECTED)


def test_a_piped_wav_goes_on_past_4_gib(piped):
    fmt = chunk(b"fmt ", struct.pack("<HHIIHH", 3, 1, 48_000, 192_000, 4, 32))
    header = b"RIFF\xff\xff\xff\xffWAVE" + fmt + b"data\xff\xff\xff\xff"
    pieces = [header, *[bytes(1 << 20)] * 4096, np.full(3, 0.5, "<f4").tobytes()]
    frames = 0
    with open_audio(piped(pieces)) as reader:
        for block in reader.blocks(1 << 14):
            frames += len(block)
    assert frames == 2**30 + 3
    assert block[-3:, 0].tolist() == [0.5] * 3


def test_a_block_from_a_pipe_comes_before_more_is_sent(piped):
    first_block_read = threading.Event()

    def pieces():
        yield wav_bytes(0xFFFFFFFF, data=SAMPLES[:320].tobytes())
        if first_block_read.wait(20):
            yield SAMPLES[320:330].tobytes()

    with open_audio(piped(pieces())) as reader:
        np.testing.assert_array_equal(reader.read(320), EXPECTED[:320])
        first_block_read.set()
        assert [len(reader.read(320)) for _ in range(2)] == [10, 0]


def test_raw_samples_are_read_as_described(piped, read_all):
    audio, reader = read_all(piped(SAMPLES.tobytes()), RawFormat.parse("8000:2:s16le"))
    assert reader.sample_rate == 8000
    np.testing.assert_array_equal(audio, EXPECTED.reshape(-1, 2))


@pytest.mark.parametrize("text", ["", "fast", "8000:two", "8000:0", "8000:1:s13"])
def test_a_bad_description_of_raw_samples_is_refused(text):
    with pytest.raises(InputError):
        RawFormat.parse(text)


def test_any_damage_to_a_header_gives_audio_or_a_clear_error(tmp_path, hide_ffmpeg):
    hide_ffmpeg()
    rng = np.random.default_rng(2)
    whole = wav_bytes(before=chunk(b"LIST", b"INFO" + chunk(b"INAM", b"Title\0")), data=bytes(64))
    refused = 0
    for _ in range(400):
        data = np.frombuffer(whole, np.uint8)[: rng.integers(1, 2 * len(whole))].copy()
        data[rng.integers(len(data), size=2)] = rng.choice([0, 1, 3, 255], 2)
        (tmp_path / "a").write_bytes(data.tobytes())
        try:
            with open_audio(tmp_path / "a") as reader:
                assert reader.read(100).shape[1] == reader.channels
        except InputError:
            refused += 1
    assert 0 < refused < 400
