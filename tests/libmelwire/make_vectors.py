"""Add the conformance vectors that are missing: python -m tests.libmelwire.make_vectors

A vector that exists is never made again, since it stands for what users have stored.
"""

import struct
import warnings
from pathlib import Path

import numpy as np
import soundfile

import melwire

from ..conftest import voice
from .vectors import FOLDER, LOST, decode_packets


def music(seconds, rate_hz, channels):
    """Plucked notes at several places between the speakers, over a held tone and a few sharp hits."""
    random = np.random.default_rng(channels)
    time_s = np.arange(round(seconds * rate_hz)) / rate_hz
    audio = random.normal(0, 1e-3, (len(time_s), channels)) + 0.05 * np.sin(2 * np.pi * 997 * time_s)[:, None]
    for start_s in np.arange(0, seconds, 0.11):
        age_s = np.maximum(time_s - start_s, 0)
        hz = 110 * 2 ** (random.integers(24) / 12) * np.arange(1, 14)
        note = np.sin(2 * np.pi * np.outer(age_s, hz)) @ (0.1 / np.arange(1, 14)) * np.exp(-6 * age_s)
        hit = random.normal(0, 0.2, len(time_s)) * np.exp(-900 * age_s) * (age_s > 0)
        audio += np.outer(note + hit, random.uniform(-0.3, 1, channels))
    return audio.astype(np.float32)


def speech(seconds, rate_hz):
    return 2 * voice(seconds, rate_hz, seed=1)


def file_of(audio, rate_hz, **settings):
    return melwire.encode(audio, rate_hz, **settings)


def damaged_file():
    data = bytearray(file_of(speech(4.3, 8000), 8000, bitrate=6))
    data[len(data) // 3] ^= 0xFF
    return bytes(data)


def packets_of(audio, rate_hz, lost=(), halfway=(), **settings):
    encoder = melwire.PacketEncoder(rate_hz, audio.shape[1] if audio.ndim > 1 else 1, **settings)
    packets = encoder.push(audio[: len(audio) // 2])
    for name, value in halfway:
        setattr(encoder, name, value)
    packets += encoder.push(audio[len(audio) // 2 :]) + encoder.flush()
    return b"".join(
        struct.pack("<H", LOST) if number in lost else struct.pack("<H", len(packet)) + packet
        for number, packet in enumerate([encoder.config, *packets], -1)
    )


def with_pause(rate_hz):
    return np.concatenate([speech(0.4, rate_hz), np.zeros(rate_hz * 21 // 10), speech(0.3, rate_hz)])


def in_a_room(rate_hz):
    """It ends in a word, since RTP would not show idle packets at the end."""
    audio = np.random.default_rng(0).normal(0, 0.01, rate_hz * 26 // 10)
    words = speech(0.3, rate_hz)
    audio[: len(words)] += words
    audio[-len(words) :] += words
    return audio


VECTORS = {
    "speech.mlw": lambda: file_of(speech(1.2, 16_000), 16_000, bitrate=12, tags={"title": "Grüße <&>"}),
    "speech_3kbps.mlw": lambda: file_of(speech(1, 16_000), 16_000, bitrate=3),
    "silence_between.mlw": lambda: file_of(with_pause(8000), 8000, bitrate=8, packet_ms=100),
    "stereo.mlw": lambda: file_of(music(0.5, 48_000, 2), 48_000, bitrate=48),
    "stereo_independent.mlw": lambda: file_of(
        music(0.3, 44_100, 2), 44_100, quality=8, packet_ms=60, independent=True
    ),
    "six_channels.mlw": lambda: file_of(music(0.2, 22_050, 6), 22_050, bitrate=96),
    "full_band.mlw": lambda: file_of(music(0.2, 96_000, 1), 96_000, bitrate=96, full_band=True),
    "melwire_1_speech.mlw": lambda: file_of(speech(1.1, 16_000), 16_000, bitrate=9, model="melwire-1"),
    "melwire_1_stereo.mlw": lambda: file_of(music(0.4, 32_000, 2), 32_000, bitrate=40, model="melwire-1"),
    "damaged.mlw": damaged_file,
    "call.packets": lambda: packets_of(speech(1, 16_000), 16_000, bitrate=16),
    "call_stereo.packets": lambda: packets_of(
        music(0.3, 48_000, 2), 48_000, bitrate=48, packet_ms=40, max_bytes=250
    ),
    "call_melwire_1.packets": lambda: packets_of(speech(0.6, 16_000), 16_000, bitrate=12, model="melwire-1"),
    "call_redundant.packets": lambda: packets_of(
        speech(0.8, 16_000), 16_000, lost={7, 20, 21}, bitrate=24, redundancy=2
    ),
    "call_lossy.packets": lambda: packets_of(speech(0.8, 16_000), 16_000, lost={7, 20, 21, 22}, bitrate=16),
    "call_10_ms.packets": lambda: packets_of(speech(0.5, 16_000), 16_000, bitrate=24, packet_ms=10),
    "call_cbr.packets": lambda: packets_of(speech(0.6, 16_000), 16_000, bitrate=16, cbr=True),
    "call_dtx.packets": lambda: packets_of(in_a_room(8000), 8000, bitrate=12, dtx=True),
    "call_changed.packets": lambda: packets_of(
        speech(0.8, 16_000),
        16_000,
        lost={27, 28},
        halfway=[("bitrate", 30), ("redundancy", 2), ("max_bytes", 90)],
        bitrate=12,
    ),
}


def write(path: Path):
    path.write_bytes(VECTORS[path.name]())
    with warnings.catch_warnings(action="ignore", category=melwire.DamageWarning):
        audio, rate_hz = melwire.decode(path) if path.suffix == ".mlw" else decode_packets(path)
    assert 0.1 < np.abs(audio).max() < 1, "16 bits would not hold it"
    soundfile.write(path.with_suffix(".wav"), np.rint(audio * 32768).astype(np.int16), rate_hz)


if __name__ == "__main__":
    for name in VECTORS:
        if not (FOLDER / name).exists():
            write(FOLDER / name)
