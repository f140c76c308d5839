"""What mlwenc makes of WAV files as they are really written, and of ultrasound."""

import io
import struct

import numpy as np
import pytest
import soundfile

import melwire

from ..conftest import snr_db, voice
from ..files.test_ultrasound import WITH_ULTRASOUND, WITHOUT, call, hiss, tone

RATE_HZ = 8000
AUDIO = voice(0.6, RATE_HZ)[:4501]
SIZE_AT = 40  # of the audio, in a plain file


def wav(audio=AUDIO, rate=RATE_HZ, subtype="PCM_16"):
    soundfile.write(file := io.BytesIO(), audio, rate, subtype, format="WAV")
    return file.getvalue()


def chunk(name, body):
    return name + struct.pack("<I", len(body)) + body + bytes(len(body) % 2)


def info(name, text):
    return chunk(b"LIST", b"INFO" + chunk(name, text + b"\0"))


def stating(size, data):
    riff_size = struct.pack("<I", min(size + 36, 2**32 - 1))
    return data[:4] + riff_size + data[8:SIZE_AT] + struct.pack("<I", size) + data[SIZE_AT + 4 :]


@pytest.fixture(params=["file", "pipe"])
def encode(request, tool, tmp_path):
    """Return the .mlw file or None, and the finished process."""

    def run(data, *flags):
        (tmp_path / "in.wav").write_bytes(data)
        (out := tmp_path / "out.mlw").unlink(missing_ok=True)
        name, piped = ("in.wav", None) if request.param == "file" else ("-", data)
        done = tool("mlwenc", *flags, name, out, input=piped)
        return out.read_bytes() if out.exists() else None, done

    return run


HEAD, TAIL = wav(AUDIO[:1001]), wav(AUDIO[1001:])
ID3_V1, ID3_V2 = b"TAG" + b"x" * 125, b"ID3\3\0\0\0\0\1\0" + b"x" * 128
APE = b"APETAGEX" + struct.pack("<II", 2000, 40) + bytes(16) + b"x" * 40
SAME_AUDIO = {
    "a size of 0": stating(0, wav()),
    "a size from before a power cut": stating(2000, wav()),
    "such a size inside a sample": stating(2001, wav()),
    "joined": HEAD + TAIL,
    "joined, with tags between": HEAD + chunk(b"guan", b"odd") + ID3_V1 + TAIL,
    "joined, with an empty one": wav(AUDIO[:0]) + wav(),
    "joined, from pipes": stating(2**32 - 1, HEAD) + stating(0x7FFFF000, TAIL),
    "joined, with wider samples": HEAD + wav(soundfile.read(io.BytesIO(TAIL))[0], subtype="FLOAT"),
    "ID3 version 1": wav() + ID3_V1,
    "ID3 version 2": ID3_V2 + wav() + ID3_V2,
    "APE": wav() + APE + ID3_V1,
    "padding": wav() + bytes(300),
    "a last chunk cut short": chunk(b"RIFF", wav()[8:] + chunk(b"guan", b"x" * 99))[:-20],
}


@pytest.mark.parametrize("name", SAME_AUDIO)
def test_all_of_the_audio_is_coded_and_nothing_else(encode, name):
    coded, done = encode(SAME_AUDIO[name])
    assert (done.returncode, coded) == (0, encode(wav())[0])
    assert len(melwire.decode(coded)[0]) == len(AUDIO)


@pytest.mark.parametrize("subtype", ["ULAW", "ALAW", "PCM_U8"])
def test_samples_of_one_byte_are_read_exactly(encode, subtype):
    data = wav(np.concatenate([AUDIO, np.linspace(-1, 1, 4000)]), subtype=subtype)
    coded, done = encode(data)
    assert (done.stderr, coded) == (b"", encode(wav(soundfile.read(io.BytesIO(data))[0], subtype="FLOAT"))[0])


def audiomoth(*parts):
    data = wav(np.concatenate(parts).astype(np.int16))
    return chunk(b"RIFF", data[8:36] + info(b"IART", b"AudioMoth 24F3190361DA539A") + data[36:])


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (HEAD + wav(rate=16_000), "different rates"),
        (HEAD + chunk(b"guan", b"") + b"\1\2" * 5000, "unknown data"),
        (audiomoth(AUDIO[:256] * 9000, [1] + [-1] * 31, [0] * 224, AUDIO * 9000), "triggered"),
    ],
    ids=["rates", "unknown", "triggered"],
)
def test_what_would_be_lost_is_refused(encode, data, cause):
    coded, done = encode(data)
    assert (coded, done.returncode) == (None, 1) and cause in done.stderr.decode()


def test_an_audiomoth_s_plain_recording_is_taken(encode):
    coded, _ = encode(audiomoth([0] * 300, [1] * 40, [0] * 200, AUDIO * 9000))
    assert len(melwire.decode(coded)[0]) == 540 + len(AUDIO)


def test_a_tag_after_the_audio_is_kept_or_named(encode):
    coded, done = encode(chunk(b"RIFF", wav()[8:] + info(b"INAM", b"Late")))
    tags = melwire.open(io.BytesIO(coded)).tags
    assert (tags, b"INAM" in done.stderr) == (({}, True) if "-" in done.args else ({"title": "Late"}, False))


def test_channels_of_no_stated_layout_get_none(encode):
    coded, _ = encode(wav(np.zeros((100, 4))))
    assert int(melwire.open(io.BytesIO(coded)).tags["waveformatextensible_channel_mask"], 16) == 0


@pytest.mark.parametrize("name", [name for name in WITH_ULTRASOUND | WITHOUT if "rate" not in name])
def test_ultrasound_is_judged_as_in_python(tool, name):
    rate, mono = (WITH_ULTRASOUND | WITHOUT)[name]()
    data = wav(np.stack([np.zeros_like(mono), mono], axis=1), rate, "FLOAT")
    done = tool("mlwenc", "--no-full-band", "-", "-", input=data)
    assert (done.returncode, b"above 20 kHz" in done.stderr) == (0, name in WITH_ULTRASOUND)


@pytest.mark.parametrize("rate", [48_000, 96_000])
def test_a_late_call_is_kept(encode, rate):
    audio = call(23_000, 0.2, rate, 1.1, 1.2) + hiss(1e-4, rate, 1.2)
    coded, done = encode(wav(audio, rate))
    assert not done.stderr and snr_db(audio, melwire.decode(coded)[0]) > 10


@pytest.mark.parametrize("rate", [48_000, 96_000])
def test_ordinary_sound_stays_at_the_ordinary_band(encode, rate):
    data = wav(tone(440, 0.3, rate, 0.3), rate)
    assert encode(data)[0] == encode(data, "--no-full-band")[0] != encode(data, "--full-band")[0]


def test_between_two_pipes_the_first_packet_decides_and_a_later_call_is_told_of(tool):
    early, late = (call(23_000, 0.2, 48_000, at_s) + hiss(1e-4, 48_000) for at_s in (0.1, 0.9))
    kept, lost = (tool("mlwenc", "--packet-ms", 200, "-", "-", input=wav(x, 48_000)) for x in (early, late))
    assert not kept.stderr and snr_db(early, melwire.decode(kept.stdout)[0]) > 10
    assert b"above 20 kHz" in lost.stderr and len(melwire.decode(lost.stdout)[0]) == len(late)


def test_a_bitrate_too_low_for_the_full_band_is_used_and_the_loss_told(encode):
    coded, done = encode(wav(tone(30_000, 0.3, 96_000, 0.3), 96_000), "--bitrate", 2)
    assert b"above 20 kHz" in done.stderr and len(melwire.decode(coded)[0]) == 28_800
