"""A packet gives the same bits whatever else is decoded, and wherever decoding began."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import astuple, replace

import numpy as np
import pytest

import melwire
from melwire.codec.packets import EncoderSettings
from melwire.codec.timeline import Timeline


def stream(model, signals, seed, rate_hz=16000, channels=1, seconds=1.3, **settings):
    """Every fourth has damage, a loss and a repeat, and every fifth has no detail."""
    audio = np.stack([signals.voice(seconds, rate_hz, seed + at) for at in range(channels)], 1)
    settings = EncoderSettings(**{"packet_ms": 100, "base_only": seed % 5 == 4} | settings)
    encoder = model.packet_encoder(rate_hz, channels, settings)
    packets = encoder.push(audio[: len(audio) - 97 * seed]) + encoder.flush()
    if seed % 4 == 3 and len(packets) > 12:
        packets[6] = replace(packets[6], payload=np.random.default_rng(seed).bytes(900))
        packets[11:12] = [packets[3]]
    return encoder.info, packets


def bits(decoded):
    return [
        [each.tobytes() if isinstance(each, np.ndarray) else each for each in astuple(one)] for one in decoded
    ]


def alone(model, info, packets, output="audio", **options):
    timeline = Timeline(model, info, output, **options)
    return [bits(timeline.push(packet)) for packet in packets]


def test_streams_that_take_turns_in_threads_decode_as_each_does_alone(model, signals):
    kinds = [
        (model, "audio", 5, {}),
        (model, "frames", 2, {}),
        (model, "latents", 4, {}),
        (model, "audio", 4, {"packet_ms": 20, "seconds": 0.4, "independent": True}),
        (model, "audio", 2, {"rate_hz": 44100, "channels": 2}),
        (model, "audio", 2, {"packet_ms": 1000}),
        (melwire.load_model("melwire-1"), "audio", 4, {}),
    ]
    streams = [
        (one, *stream(one, signals, seed, **settings), output)
        for one, output, count, settings in kinds
        for seed in range(count)
    ]
    expected = [alone(*one) for one in streams]
    assert any(part[7] for one in expected for packet in one for part in packet)  # an error
    timelines, found = (
        [Timeline(one, info, output) for one, info, _, output in streams],
        [[] for _ in streams],
    )

    def push(at, step):
        found[at] += [bits(timelines[at].push(packet)) for packet in streams[at][2][step : step + 1]]

    with ThreadPoolExecutor(3) as pool:
        for step in range(max(len(one[2]) for one in streams)):
            list(pool.map(push, range(len(streams)), [step] * len(streams)))
    assert found == expected


@pytest.mark.parametrize("output", ["audio", "frames", "latents"])
@pytest.mark.parametrize(("packet_ms", "independent"), [(40, False), (60, True), (1000, False)])
def test_after_any_pre_roll_packets_decode_as_in_a_full_decode(
    each_model, signals, output, packet_ms, independent
):
    info, packets = stream(each_model, signals, 3, seconds=5.1, packet_ms=packet_ms, independent=independent)
    expected, timeline = alone(each_model, info, packets, output), Timeline(each_model, info, output)
    is_heard = np.random.default_rng(packet_ms).random(len(packets)) < (0.5 if packet_ms == 1000 else 0.15)
    assert is_heard.any()
    for packet, wanted, heard in zip(packets, expected, is_heard, strict=True):
        if heard:
            assert bits(timeline.push(packet)) == wanted
        else:
            timeline.pre_roll(packet)


@pytest.mark.parametrize("seed", [3, 4], ids=["damaged", "stripped"])
def test_audio_and_frames_are_the_same_without_each_other(each_model, signals, seed):
    info, packets = stream(each_model, signals, seed)
    packets[-1] = replace(packets[-1], index=40)

    def column(at, *output, **options):
        return [part[at] for one in alone(each_model, info, packets, *output, **options) for part in one]

    assert column(1, with_frames=False) == column(1)
    assert b"".join(column(2, "frames")[:6]) == b"".join(column(2)[:6])
