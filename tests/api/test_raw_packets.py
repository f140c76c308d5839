import runpy
import signal
import struct
import warnings
from pathlib import Path

import numpy as np
import pytest
import soundfile
import soxr

import melwire

RATE = 16_000


def encode(audio, rate_hz=RATE, **options):
    encoder = melwire.PacketEncoder(rate_hz, audio.size // len(audio), **options)
    return encoder.config, encoder.push(audio) + encoder.flush()


def play(config, packets, lost=(), look_ahead=True):
    """Return (packet, sample, channel)."""
    decoder, blocks = melwire.PacketDecoder(config), []
    for index, packet in enumerate(packets):
        later = next((packets[at] for at in range(index, len(packets)) if at not in lost), None)
        blocks.append(
            decoder.conceal(later if look_ahead else None) if index in lost else decoder.decode(packet)
        )
    return np.stack(blocks)


def kbps_of(packets, packet_ms=20):
    return 8 * sum(map(len, packets)) / (len(packets) * packet_ms)


@pytest.mark.parametrize(
    ("rate_hz", "channels", "packet_ms", "samples"),
    [(16_000, 1, 20, 9600), (16_000, 1, 200, 9601), (11_025, 3, 60, 7000), (48_000, 2, 20, 20_000)],
)
def test_all_the_audio_comes_back_late_by_the_delay(signals, rate_hz, channels, packet_ms, samples):
    voices = np.stack([signals.voice(1, 8000, seed) for seed in range(3, 3 + channels)], 1)
    audio = soxr.resample(voices, 8000, rate_hz)[:samples]
    options = {"bitrate": 48 * channels, "packet_ms": packet_ms, "redundancy": channels - 1}
    config, packets = encode(audio, rate_hz, **options)
    decoder, blocks = melwire.PacketDecoder(config), play(config, packets)
    assert (decoder.sample_rate, *blocks.shape[1:]) == (rate_hz, decoder.packet_samples, channels)
    heard = np.concatenate(blocks)[decoder.delay_samples :]
    assert samples <= len(heard) < samples + decoder.packet_samples
    assert signals.snr_db(audio, heard[:samples]) > 15
    assert len(config) <= 16


@pytest.mark.parametrize("block_samples", [1, 319, 321, 5000])
def test_packets_do_not_depend_on_how_input_is_split(signals, block_samples):
    audio, options = signals.voice(0.5), {"bitrate": 18, "redundancy": 2, "max_bytes": 60}
    encoder = melwire.PacketEncoder(RATE, **options)
    blocks = np.split(audio, range(block_samples, len(audio), block_samples))
    assert [p for block in blocks for p in encoder.push(block)] + encoder.flush() == encode(audio, **options)[
        1
    ]


@pytest.mark.parametrize("redundancy", [0, 1])
def test_a_loss_or_a_late_start_spoils_nothing_after_its_overlap(signals, redundancy):
    config, packets = encode(signals.voice(1), bitrate=18, redundancy=redundancy)
    whole = play(config, packets)
    assert np.allclose(play(config, packets, {20}, look_ahead=False)[23:], whole[23:], 0, 1e-5)
    assert signals.snr_db(whole[22:], play(config, packets[20:])[2:]) > 12  # its noise has other signs


@pytest.mark.parametrize("redundancy", [1, 3])
def test_copies_restore_as_many_packets_in_a_row(signals, redundancy):
    audio = signals.tone(2, hz=300, amplitude=0.2) + signals.voice(2)
    config, packets = encode(audio, bitrate=32, redundancy=redundancy)
    lost = sorted(at + step for at in range(0, 90, 10) for step in range(redundancy))
    whole = play(config, packets)[lost]
    assert signals.snr_db(whole, play(config, packets, lost)[lost]) > 8
    assert signals.snr_db(whole, play(config, packets, lost, look_ahead=False)[lost]) < 4


def test_a_packet_too_far_ahead_is_not_played_early(signals):
    config, packets = encode(signals.voice(1), bitrate=18, redundancy=1)
    lost = range(10, 28)
    assert np.array_equal(play(config, packets, lost)[:27], play(config, packets, lost, False)[:27])


def test_a_long_loss_ends_in_silence_that_can_be_written_to(signals):
    config, packets = encode(signals.tone(0.2), bitrate=12)
    decoder = melwire.PacketDecoder(config)
    decoder.decode(packets[3])
    gap = [decoder.conceal() for _ in range(60)]
    assert gap[0].any()
    assert (gap[-1].shape, gap[-1].any(), gap[-1].flags.writeable) == ((320, 1), False, True)
    assert decoder.decode(packets[4]).any()


@pytest.mark.parametrize("redundancy", [0, 1, 2])
def test_the_bitrate_covers_redundancy_and_can_change(signals, redundancy):
    encoder = melwire.PacketEncoder(RATE, bitrate=32, redundancy=redundancy)
    assert kbps_of(encoder.push(signals.voice(6))) == pytest.approx(32, rel=0.05)
    encoder.bitrate = 18
    assert kbps_of(encoder.push(signals.voice(6, seed=1))) == pytest.approx(18, rel=0.05)


@pytest.mark.parametrize(
    ("rate_hz", "options"),
    [
        (16_000, {"bitrate": 2, "packet_ms": 200, "max_bytes": 51}),
        (48_000, {"bitrate": 24, "packet_ms": 200, "max_bytes": 51}),
        (16_000, {"bitrate": 16, "max_bytes": 45}),
        (16_000, {"bitrate": 24, "max_bytes": 50, "redundancy": 2}),
    ],
)
def test_no_packet_exceeds_max_bytes_and_none_is_muted(signals, rate_hz, options):
    noise = np.random.default_rng(0).normal(0, 0.2, rate_hz)
    clicks = noise * np.where(np.arange(rate_hz) % (rate_hz // 17) < 40, 1, 1e-4)
    audio = np.concatenate([signals.voice(1, rate_hz), clicks, signals.tone(1, rate_hz), noise])
    with warnings.catch_warnings(action="error"):
        config, packets = encode(audio, rate_hz, **options)
    assert max(map(len, packets)) <= options["max_bytes"]
    blocks = play(config, packets)
    assert blocks[1:].std((1, 2)).min() > 1e-6
    assert blocks.std() == pytest.approx(audio.std(), rel=0.5)


def test_a_bitrate_that_swings_keeps_to_max_bytes_and_to_its_average(signals):
    audio = signals.tone(6, amplitude=0.1) + signals.voice(6)
    encoder, packets = melwire.PacketEncoder(RATE, bitrate=18, redundancy=2, max_bytes=120), []
    for number, block in enumerate(audio.reshape(60, -1)):
        encoder.bitrate = (14, 30)[number % 2]
        packets += encoder.push(block)
    assert max(map(len, packets)) <= 120
    assert kbps_of(packets) == pytest.approx(22, rel=0.15)
    assert signals.snr_db(audio[:-320], play(encoder.config, packets)[1:]) > 5


def test_silence_is_a_packet_of_one_byte():
    config, packets = encode(np.zeros(3200), bitrate=12)
    assert set(map(len, packets)) == {1}
    assert not play(config, packets).any()


@pytest.mark.parametrize("redundancy", [0, 2])
def test_any_bytes_give_one_packet_of_bounded_audio_and_the_stream_goes_on(signals, redundancy):
    config, packets = encode(signals.tone(0.4), bitrate=24, redundancy=redundancy)
    decoder, random = melwire.PacketDecoder(config), np.random.default_rng(0)
    with pytest.warns(melwire.DamageWarning):
        blocks = [
            call(random.bytes(random.integers(80)))
            for _ in range(100)
            for call in (decoder.decode, decoder.conceal)
        ]
    assert np.abs(np.stack(blocks)).max() <= 8
    assert signals.snr_db(play(config, packets)[3:], [decoder.decode(packet) for packet in packets][3:]) > 12


@pytest.fixture
def udp_example():
    return runpy.run_path(Path(__file__).parents[2] / "examples/udp_call.py")


@pytest.fixture
def talk_with_a_pause(signals):
    talk = signals.voice(1) + signals.tone(1, amplitude=0.1)
    return np.concatenate([talk, np.random.default_rng(0).normal(0, 1e-3, 3 * RATE // 2), talk])


def test_the_udp_example_survives_loss_and_reordering(
    signals, udp_example, talk_with_a_pause, tmp_path, capsys
):
    audio = talk_with_a_pause
    soundfile.write(tmp_path / "in.wav", audio, RATE)
    udp_example["main"]([str(tmp_path / "in.wav"), str(tmp_path / "out.wav")])
    heard, _ = soundfile.read(tmp_path / "out.wav")
    assert signals.snr_db(audio, heard[: len(audio)]) > 6
    assert heard[2 * RATE : 2 * RATE + 6000].std() == pytest.approx(1e-3, rel=0.2)
    *sdp, counts = capsys.readouterr().out.splitlines()
    assert {"a=rtpmap:96 MELWIRE/16000", "a=ptime:20"} < set(sdp)
    lost, reordered, idle = (int(word) for word in counts.split() if word.isdigit())
    assert (min(lost, reordered) > 3, idle > 40) == (True, True)


def test_the_udp_example_numbers_what_it_sends_and_times_what_it_does_not(udp_example, talk_with_a_pause):
    encoder = melwire.PacketEncoder(RATE, bitrate=18, dtx=True)
    slots = list(udp_example["datagrams"](encoder, talk_with_a_pause, 7))
    sent = [(slot, datagram) for slot, datagram in enumerate(slots) if datagram]
    _, _, first_sequence, first_timestamp, _ = struct.unpack_from("!BBHII", slots[0])
    assert len(sent) < len(slots) - 40
    for number, (slot, datagram) in enumerate(sent):
        marker = 0x80 * (not slot or slots[slot - 1] is None)
        place = (first_sequence + number) % 2**16, (first_timestamp + 320 * slot) % 2**32
        assert struct.unpack_from("!BBHII", datagram) == (0x80, marker + 96, *place, 7)


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs a timer of CPU time")
def test_ctrl_c_stops_a_long_push_before_its_end():
    audio = np.tile(np.sin(0.2 * np.arange(RATE, dtype=np.float32)), 300)
    audio[-RATE] = np.nan  # which the encoder tells of, once it has met it
    encoder = melwire.PacketEncoder(RATE, bitrate=16)
    before = signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            signal.setitimer(signal.ITIMER_VIRTUAL, 0.05)
            encoder.push(audio)
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, before)
    with warnings.catch_warnings(action="error"):
        assert encoder.flush()
