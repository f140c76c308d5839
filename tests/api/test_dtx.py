"""Discontinuous transmission, judged by the bytes that are sent and the audio that comes back."""

import numpy as np
import pytest

import melwire

RATE = 16_000
IDLE = melwire.PacketEncoder.IDLE_PACKET
pytestmark = pytest.mark.filterwarnings("error")


def room(seconds, level_db, colour="white", rate_hz=RATE, seed=0):
    noise = np.random.default_rng(seed).normal(size=round(seconds * rate_hz))
    time_s, hz = np.arange(len(noise)) / rate_hz, np.fft.rfftfreq(len(noise), 1 / rate_hz)
    slope = {"pink": 0.5, "brown": 1}.get(colour, 0)
    noise = np.fft.irfft(np.fft.rfft(noise) / np.maximum(hz, 20) ** slope, len(noise))
    if colour == "hum":
        noise += sum(4 / k * np.sin(2 * np.pi * 60 * k * time_s + k) for k in range(1, 8))
    return noise / noise.std() * 10 ** (level_db / 20)


def encode(audio, rate_hz=RATE, **options):
    encoder = melwire.PacketEncoder(
        rate_hz, audio.size // len(audio), **{"bitrate": 24, "dtx": True} | options
    )
    return encoder.config, encoder.push(audio)


def play(config, packets, lost=()):
    """Play what is sent, as a receiver would. The result is aligned with the input."""
    decoder = melwire.PacketDecoder(config)
    came = {at: packet for at, packet in enumerate(packets) if packet != IDLE and at not in lost}
    blocks = [
        decoder.decode(came[at]) if at in came else decoder.conceal(came.get(at + 1))
        for at in range(len(packets))
    ]
    return np.concatenate(blocks)[decoder.delay_samples :].squeeze()


def db(audio):
    return 10 * np.log10(np.mean(np.square(audio, dtype=float)) + 1e-30)


def octaves_db(audio, rate_hz):
    powers = np.abs(np.fft.rfft(audio * np.hanning(len(audio)))) ** 2 / len(audio) ** 2
    bands = np.split(powers, [hz * len(audio) // rate_hz for hz in (250, 500, 1000, 2000, 4000)])[:-1]
    return 10 * np.log10([band.sum() for band in bands])


@pytest.mark.parametrize(
    ("colour", "level_db"), [("white", -70), ("pink", -50), ("brown", -35), ("hum", -45)]
)
@pytest.mark.parametrize(
    ("rate_hz", "options"),
    [
        (16_000, {}),
        (8000, {"model": "melwire-1"}),
        (16_000, {"packet_ms": 10, "redundancy": 2}),
        (48_000, {"packet_ms": 60, "bitrate": 64}),
    ],
)
def test_an_idle_room_costs_little_and_comes_back_alike(colour, level_db, rate_hz, options):
    audio = room(3, level_db, colour, rate_hz)
    config, packets = encode(audio, rate_hz, **options)
    assert 8 * sum(map(len, packets)) / 3 < 2000
    heard = play(config, packets)[rate_hz // 2 :]
    assert db(heard) == pytest.approx(level_db, abs=1.5)
    assert octaves_db(heard, rate_hz) == pytest.approx(octaves_db(audio, rate_hz), abs=3)


@pytest.mark.parametrize(("shared", "correlation"), [(0, 0), (1, 1), (-1, -1)])
def test_a_stereo_room_keeps_its_sides_and_its_width(shared, correlation):
    left = room(2, -50)
    audio = np.stack([left, 0.5 * (shared * left if shared else room(2, -50, seed=1))], 1)
    config, packets = encode(audio)
    heard = play(config, packets)[RATE // 2 :]
    assert packets.count(IDLE) > 85
    assert [db(side) for side in heard.T] == pytest.approx([-50, -56], abs=1)
    assert np.corrcoef(heard.T)[0, 1] == pytest.approx(correlation, abs=0.1)


def test_comfort_noise_follows_a_room_that_changes_and_a_microphone_that_is_muted():
    levels_db = [-60, -45, -55, -300]
    config, packets = encode(
        np.concatenate([room(2, level, seed=-level) * (level > -99) for level in levels_db])
    )
    heard = play(config, packets)
    for part, level_db in enumerate(levels_db):
        assert packets[100 * part + 50 : 100 * part + 100].count(IDLE) > 45
        for start in range(2 * RATE * part + 800, 2 * RATE * (part + 1) - 2400, 1600):
            assert db(heard[start : start + 1600]) == pytest.approx(level_db, abs=3)


@pytest.mark.parametrize("packet_ms", [10, 20, 100])
@pytest.mark.parametrize("kind", ["vowel", "hiss"])
@pytest.mark.parametrize("rise_s", [0.002, 0.15])
def test_a_soft_word_is_heard_from_its_start(signals, packet_ms, kind, rise_s):
    vowel = sum(signals.tone(0.4, hz=140 * k) / k for k in range(1, 9))
    word = vowel if kind == "vowel" else np.diff(room(0.4, 0, seed=1), prepend=0)
    word = word / word.std() * 10 ** (-45 / 20) * np.minimum(np.arange(len(word)) / (rise_s * RATE), 1)
    for start in 16_000, 16_110, 16_310:
        audio = room(1.6, -60)
        audio[start : start + len(word)] += word
        config, packets = encode(audio, packet_ms=packet_ms)
        assert IDLE in packets[900 // packet_ms - 1 : 1000 // packet_ms]
        heard = play(config, packets)
        for at in range(start, start + len(word) - 160, 160):
            assert db(heard[at : at + 160]) > db(audio[at : at + 160]) - 4
        assert (
            IDLE not in packets[(start + 800) // (16 * packet_ms) : (start + len(word)) // (16 * packet_ms)]
        )


def test_a_whisper_is_coded_even_when_it_is_held():
    audio = room(2, -65, "brown")
    audio[RATE : RATE + 9600] += np.diff(room(0.6, -60, seed=1), prepend=0)
    packets = encode(audio)[1]
    assert packets[45] == packets[97] == IDLE
    assert min(map(len, packets[51:80])) > 10


@pytest.mark.parametrize("packet_ms", [10, 20])
@pytest.mark.parametrize(
    ("chord_hz", "amplitude"),
    [
        ([55], 0.05),
        ([440], 0.3),
        ([440], 0.002),
        ([5000], 0.002),
        ([262, 330, 392], 0.002),
        ([98, 123, 147], 0.01),
    ],
)
def test_steady_tones_are_never_turned_into_noise(signals, packet_ms, chord_hz, amplitude):
    audio = room(2, -75) + sum(signals.tone(2, hz=hz, amplitude=amplitude) for hz in chord_hz)
    config, packets = encode(audio, packet_ms=packet_ms)
    assert IDLE not in packets
    with_dtx, without = (
        signals.snr_db(audio[RATE:-320], play(*stream)[RATE : len(audio) - 320])
        for stream in [(config, packets), encode(audio, packet_ms=packet_ms, dtx=False)]
    )
    assert with_dtx > max(without - 2, 6)


def test_a_tone_that_fades_in_slowly_is_found(signals):
    audio = room(8, -60) + signals.tone(8, hz=1000) * np.logspace(-3.7, -2.3, 8 * RATE)
    packets = encode(audio)[1]
    assert IDLE in packets[:50]
    assert IDLE not in packets[-100:]


@pytest.fixture
def talk(signals):
    audio = room(3, -55, "pink")
    audio[RATE : RATE + 6400] += signals.tone(0.4, hz=300, amplitude=0.1)
    return audio


@pytest.mark.parametrize("redundancy", [0, 1])
def test_idle_packets_make_no_difference_when_they_are_sent_or_padded(talk, redundancy):
    config, packets = encode(talk, redundancy=redundancy)
    for padding in b"", bytes(7):
        decoder = melwire.PacketDecoder(config)
        heard = np.concatenate([decoder.decode(packet + padding) for packet in packets])
        assert np.array_equal(heard[320:, 0], play(config, packets))


@pytest.mark.parametrize("redundancy", [0, 1])
def test_any_one_loss_is_brief_and_never_loud(talk, redundancy):
    config, packets = encode(talk[: 2 * RATE], redundancy=redundancy)
    whole = play(config, packets).reshape(-1, 320)
    for lost in [at for at, packet in enumerate(packets) if packet != IDLE and not 52 < at < 68]:
        heard = play(config, packets, {lost}).reshape(-1, 320)
        changes_db = np.array([db(one) - db(other) for one, other in zip(heard, whole, strict=True)])
        assert np.abs(heard).max() < 0.2
        assert np.abs(changes_db[lost + 3 :]).max(initial=0) < 3


def test_a_copy_restores_the_first_packet_of_a_word_for_one_who_joined_in_the_pause(signals, talk):
    config, packets = encode(talk, redundancy=1, bitrate=32)
    heard = play(config, packets[20:], {30})
    assert db(heard[3840:9000]) == pytest.approx(-55, abs=3)
    assert signals.snr_db(talk[RATE : RATE + 320], heard[9600:9920]) > 10


def test_comfort_noise_ends_when_the_sender_is_gone():
    config, packets = encode(room(1, -50))
    decoder = melwire.PacketDecoder(config)
    assert not decoder.is_idle
    for packet in packets:
        decoder.decode(packet)
    assert decoder.is_idle
    gap = [decoder.conceal() for _ in range(300)]
    assert (gap[200].any(), gap[-1].any(), decoder.is_idle) == (True, False, False)


@pytest.mark.parametrize(("rate_hz", "max_bytes"), [(16_000, 8), (48_000, 8), (16_000, 20)])
def test_a_description_fits_any_max_bytes(rate_hz, max_bytes):
    config, packets = encode(room(2, -50, "pink", rate_hz), rate_hz, max_bytes=max_bytes)
    assert max(map(len, packets)) <= max_bytes
    assert packets.count(IDLE) > 85
    assert db(play(config, packets)[rate_hz:]) == pytest.approx(-50, abs=2)


def test_a_damaged_description_is_not_played_as_loud_noise():
    config, packets = encode(room(1, -50))
    packets[40] = b"\xfc\x09\x28" + b"\x80" * 26
    with pytest.warns(melwire.DamageWarning):
        assert db(play(config, packets)) == pytest.approx(-50, abs=2)


def test_the_config_says_dtx_in_a_way_that_0_2_refuses():
    assert encode(np.zeros(1), redundancy=1)[0][-1] > 8
    assert encode(np.zeros(1), redundancy=1, dtx=False, cbr=True)[0][-1] == 1
