"""What raw packets offer a call: 10 ms packets, a constant size, and changes under way."""

import numpy as np
import pytest
import soxr

import melwire

RATE = 16_000
pytestmark = pytest.mark.filterwarnings("error")


def play(config, packets, lost=(), use_copies=True):
    """Return (packet, sample, channel)."""
    decoder, blocks = melwire.PacketDecoder(config), []
    for index, packet in enumerate(packets):
        later = next(packets[at] for at in range(index, len(packets)) if at not in lost)
        blocks.append(
            decoder.conceal(later if use_copies else None) if index in lost else decoder.decode(packet)
        )
    return np.stack(blocks)


@pytest.mark.parametrize("model", ["melwire-1", "melwire-2"])
@pytest.mark.parametrize("rate_hz", [8000, 11_025, 16_000, 44_100, 48_000])
def test_a_click_comes_out_of_10_ms_packets_within_20_ms(rate_hz, model):
    encoder = melwire.PacketEncoder(rate_hz, bitrate=48, packet_ms=10, model=model)
    decoder, size = melwire.PacketDecoder(encoder.config), encoder.packet_samples
    assert 0.0098 < size / rate_hz <= 0.01
    for offset in 0, size // 2, size - 1:
        blocks = np.zeros((8, size), np.float32)
        blocks[2, offset] = 0.5
        heard = np.concatenate([decoder.decode(*encoder.push(block)) for block in blocks])
        # A block starts to play when its input has ended, a packet's length after that began.
        delay = np.abs(heard).argmax() + size - (2 * size + offset)
        assert delay == size + decoder.delay_samples <= rate_hz / 50


@pytest.mark.parametrize(("rate_hz", "channels"), [(8000, 1), (12_000, 2), (16_000, 1), (48_000, 2)])
def test_10_ms_packets_carry_a_voice_through_losses(signals, rate_hz, channels):
    voice = soxr.resample(signals.voice(1, 8000, 3) + signals.tone(1, 8000, amplitude=0.1), 8000, rate_hz)
    audio = np.stack([voice, -0.5 * voice][:channels], 1)
    encoder = melwire.PacketEncoder(rate_hz, channels, bitrate=56, packet_ms=10, redundancy=1)
    packets, lost = encoder.push(audio), list(range(5, 95, 7))
    whole = play(encoder.config, packets)
    assert signals.snr_db(audio[: -encoder.delay_samples], np.concatenate(whole[1:])) > 15
    assert signals.snr_db(whole[lost], play(encoder.config, packets, lost)[lost]) > 8
    assert 0.3 < play(encoder.config, packets, lost, False)[lost].std() / whole[lost].std() < 1.2


@pytest.mark.parametrize(
    ("rate_hz", "options", "size"),
    [
        (16_000, {"bitrate": 16}, 40),
        (16_000, {"bitrate": 16.3}, 40),
        (16_000, {"bitrate": 24, "packet_ms": 10}, 30),
        (16_000, {"bitrate": 32, "redundancy": 2}, 80),
        (16_000, {"bitrate": 32, "max_bytes": 50, "redundancy": 1}, 50),
        (48_000, {"bitrate": 32, "packet_ms": 100, "model": "melwire-1"}, 400),
    ],
)
def test_cbr_gives_one_size_and_spends_it_on_sound(signals, rate_hz, options, size):
    voice = signals.voice(1, rate_hz) + signals.tone(1, rate_hz, amplitude=0.1)
    encoder = melwire.PacketEncoder(rate_hz, cbr=True, **options)
    packets = encoder.push(voice)
    assert np.mean([len(packet.rstrip(b"\0")) for packet in packets]) > 0.93 * size
    heard = np.concatenate(play(encoder.config, packets)[:, :, 0])[encoder.delay_samples :]
    assert signals.snr_db(voice[: len(heard)], heard) > 8

    noise = np.random.default_rng(0).uniform(-1, 1, rate_hz // 5)
    packets += encoder.push(np.concatenate([0 * noise, noise, 1e-5 * noise])) + encoder.flush()
    assert set(map(len, packets)) == {size}


def test_the_size_of_cbr_follows_the_bitrate_and_max_bytes_but_not_redundancy(signals):
    encoder, sizes = melwire.PacketEncoder(RATE, bitrate=24, cbr=True), []
    for name, value in ("redundancy", 2), ("bitrate", 32), ("max_bytes", 45), ("max_bytes", None):
        setattr(encoder, name, value)
        sizes.append(set(map(len, encoder.push(signals.voice(0.2)))))
    assert sizes == [{60}, {80}, {45}, {80}]


def test_cbr_refuses_dtx_which_would_show_the_pauses():
    with pytest.raises(melwire.InputError, match="dtx cannot go with cbr"):
        melwire.PacketEncoder(RATE, bitrate=16, cbr=True, dtx=True)


@pytest.mark.parametrize("dtx", [False, True])
@pytest.mark.parametrize(("first", "then"), [(0, 1), (0, 3), (1, 3), (2, 0), (3, 1)])
def test_redundancy_changes_without_a_new_config(signals, first, then, dtx):
    audio = signals.tone(1.2, hz=300, amplitude=0.2) + signals.voice(1.2)
    encoder, packets = melwire.PacketEncoder(RATE, bitrate=40, redundancy=first, dtx=dtx), []
    config = encoder.config
    for part, copies in zip(np.split(audio, 3), [first, then, first], strict=True):
        encoder.redundancy = copies
        packets += encoder.push(part)
    assert encoder.config == config
    whole = play(config, packets)
    assert signals.snr_db(audio[:-320], whole[1:]) > 12

    for start, copies in (10, first), (20, then), (30, then), (40, first):  # 20 and 40 follow a change
        lost = list(range(start, start + max(copies, 1)))
        heard = play(config, packets, lost)
        assert (signals.snr_db(whole[lost], heard[lost]) > 7) == (copies > 0)
        assert np.allclose(heard[lost[-1] + 3 :], whole[lost[-1] + 3 :], 0, 1e-5)
    assert signals.snr_db(whole[27:], play(config, packets[25:])[2:]) > 12, "a late joiner"


def test_max_bytes_holds_from_the_next_packet_and_can_be_lifted(signals):
    audio = signals.tone(1.2, amplitude=0.1) + signals.voice(1.2)
    encoder, parts = melwire.PacketEncoder(RATE, bitrate=48, redundancy=2), []
    for part, max_bytes in zip(np.split(audio, 3), [None, 40, None], strict=True):
        encoder.max_bytes = max_bytes
        parts.append(encoder.push(part))
    assert [max(map(len, part)) > 40 for part in parts] == [True, False, True]
    heard = play(encoder.config, [packet for part in parts for packet in part])
    assert heard[21:40].std() == pytest.approx(audio[6400:12_480].std(), rel=0.25)


@pytest.mark.parametrize(("name", "value"), [("redundancy", 9), ("redundancy", 8), ("max_bytes", 5)])
def test_a_change_that_does_not_fit_is_refused_and_changes_nothing(signals, name, value):
    changed, plain = (melwire.PacketEncoder(RATE, bitrate=12) for _ in range(2))
    with pytest.raises(melwire.InputError, match=name):
        setattr(changed, name, value)
    assert getattr(changed, name) == getattr(plain, name)
    assert changed.push(signals.voice(0.2)) == plain.push(signals.voice(0.2))
