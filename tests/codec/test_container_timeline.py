"""Decoding whole files with the bundled model: seeking, concealment, and payloads that are nonsense."""

from dataclasses import replace

import numpy as np
import pytest

from melwire.codec.container.reader import FileReader, Interval
from melwire.codec.container.trim import Trim
from melwire.codec.container.writer import FileWriter
from melwire.codec.errors import BitstreamError
from melwire.codec.file_decoder import FileDecoder
from melwire.codec.packets import PRE_ROLL_FRAMES, EncoderSettings
from melwire.models import load_model

RATE, SAMPLES = 16_000, 100_123


def encode(packet_ms=1000, independent=False, rate=RATE, channels=1):
    noise = np.random.default_rng(0).normal(0, 0.02, (SAMPLES, channels))
    audio = (noise + 0.3 * np.sin(np.arange(SAMPLES) ** 1.1 / 30)[:, None]).astype(np.float32)
    settings = EncoderSettings(12 * channels, packet_ms=packet_ms, independent=independent)
    encoder = load_model().packet_encoder(rate, channels, settings)
    return encoder.info, encoder.push(audio) + encoder.flush()


def write(info, packets, pre_roll=0):
    writer = FileWriter(info)
    return b"".join(writer.write(p, at < pre_roll) for at, p in enumerate(packets)) + writer.close()


def decode(data, model=None, **options):
    decoder = FileDecoder(lambda _: model or load_model(), **options)
    packets = [*decoder.push(data), *decoder.flush()]
    audio, frames = (
        np.concatenate([getattr(p, part) for p in packets] or [[]]) for part in ("audio", "frames")
    )
    assert decoder.samples == len(audio)
    return audio, frames, decoder


def intervals(data):
    return [event for event in FileReader().push(data) if isinstance(event, Interval)]


def spoil(data, *places):
    spoiled = bytearray(data)
    for interval in (intervals(data)[place] for place in places):
        spoiled[interval.offset + interval.size // 2] ^= 0x10
    return bytes(spoiled)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"packet_ms": 20},
        {"packet_ms": 340, "rate": 11_025, "channels": 2},
        {"packet_ms": 40, "independent": True},
    ],
    ids=str,
)
@pytest.mark.parametrize("kind", ["whole", "damaged", "segment with a gap"])
def test_a_seek_equals_that_slice_of_a_full_decode(options, kind):
    info, packets = encode(**options)
    each = info.interval_packets
    if kind == "segment with a gap":
        data = write(info, packets[each : 3 * each] + packets[5 * each :], pre_roll=each)
    else:
        data = spoil(write(info, packets), *([0, 2, 3, -1] if kind == "damaged" else []))
    audio, frames, _ = decode(data)
    rng, rate = np.random.default_rng(1), info.sample_rate
    edges = [0, 1, rate - info.frame_samples, 2 * rate, 2 * rate + 1, len(audio) - 1]
    for start in [*edges, *rng.integers(len(audio), size=6)]:
        count = int(rng.choice([1, 777, rate, 2 * len(audio)]))
        got_audio, got_frames, _ = decode(data, start_s=start / rate, duration_s=count / rate)
        np.testing.assert_array_equal(got_audio, audio[start : start + count])
        rows = slice(*(-(-sample // info.frame_samples) for sample in (start, start + count)))
        np.testing.assert_array_equal(got_frames, frames[rows])


def test_a_seek_decodes_only_what_is_near():
    pushed = []

    class Watched:
        def packet_decoder(self, *arguments):
            decoder = load_model().packet_decoder(*arguments)
            push = decoder.push
            decoder.push = lambda packet: pushed.append(packet.index) or push(packet)
            return decoder

    *_, decoder = decode(write(*encode()), Watched(), start_s=4.2, duration_s=0.5)
    assert (pushed, decoder.finished) == ([3, 4], True)


def test_a_seek_reports_only_damage_that_touches_it():
    data = spoil(write(*encode()), 2)
    reported = [
        len(decode(data, start_s=start_s, duration_s=0.5)[2].damage) for start_s in (0.5, 1.7, 2.4, 3.5)
    ]
    assert reported == [0, 1, 1, 0]


@pytest.mark.parametrize("packet_ms", [100, 1000])
@pytest.mark.parametrize("places", [[0], [0, 1, 2, 3, 4], [3], [-1], range(7)], ids=str)
def test_damage_is_concealed_in_place(packet_ms, places):
    info, packets = encode(packet_ms)
    clean, clean_frames, _ = decode(write(info, packets))
    audio, frames, decoder = decode(spoil(write(info, packets), *places))
    assert (audio.shape, frames.shape) == ((SAMPLES, 1), clean_frames.shape)
    (damage,) = decoder.damage
    lost = damage.lost_samples(info)
    assert len(lost) <= len(places) * RATE
    np.testing.assert_array_equal(audio[: lost.start], clean[: lost.start])
    recovered = lost.stop + PRE_ROLL_FRAMES * info.frame_samples
    np.testing.assert_array_equal(audio[recovered:], clean[recovered:])
    assert np.abs(audio).max() < 2 * np.abs(clean).max()


@pytest.mark.parametrize("seed", range(12))
def test_nonsense_under_a_valid_checksum_keeps_the_length_and_stays_finite(seed):
    rng = np.random.default_rng(seed)
    info, packets = encode(int(rng.choice([60, 200, 1000])), channels=int(rng.integers(1, 3)))
    for at in [*rng.integers(len(packets), size=8), -1]:
        payload = packets[at].payload
        kept = payload[: rng.choice([0, 1, rng.integers(len(payload) + 1)])]
        packets[at] = replace(packets[at], payload=kept + rng.choice([rng.bytes(300), b"\xff" * 300, b""]))
    audio, frames, _ = decode(write(info, packets))
    assert len(audio) == SAMPLES
    assert np.isfinite(audio).all()
    assert np.isfinite(frames).all()


@pytest.mark.parametrize("seed", range(6))
def test_any_payload_is_decoded_or_refused_and_the_next_sync_point_is_unharmed(seed):
    rng = np.random.default_rng(seed)
    info, packets = encode(100)
    expected = load_model().packet_decoder(info, "latents").push(packets[10]).latents
    decoder, refused = load_model().packet_decoder(info, "audio"), 0
    for _ in range(100):
        try:
            latents = decoder.push(replace(packets[0], payload=rng.bytes(rng.integers(200)))).latents
            assert latents.shape == expected.shape
        except BitstreamError:
            refused += 1
        np.testing.assert_array_equal(decoder.push(packets[10]).latents, expected)
    assert refused < 100


@pytest.mark.parametrize(
    ("skip", "kept"), [(0, 1), (0, 0), (15_679, 2), (40_001, None), (333, 70_000), (99_999, 10**6)]
)
def test_a_trim_gives_that_slice_of_the_whole_and_a_seek_counts_from_it(skip, kept):
    info, packets = encode(packet_ms=100)
    whole, whole_frames, _ = decode(write(info, packets))
    data = b"".join(map(FileWriter(info, trim=Trim(skip, kept)).write, packets))
    audio, frames, decoder = decode(data)
    np.testing.assert_array_equal(audio, whole[skip:][:kept])
    np.testing.assert_array_equal(
        frames, whole_frames[-(-skip // 320) : kept if kept is None else -(-(skip + kept) // 320)]
    )
    assert not decoder.damage
    np.testing.assert_array_equal(decode(data, start_s=0.5, duration_s=5)[0].ravel(), audio[8000:88_000, 0])
