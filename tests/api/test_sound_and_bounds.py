"""Sound in never gives silence out, and no bytes give a blast."""

import warnings
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

import melwire
from melwire.codec.container.writer import FileWriter
from melwire.codec.packets import EncoderSettings, Packet

RATE, BOUND = 16_000, 8
pytestmark = pytest.mark.filterwarnings("ignore::melwire.DamageWarning")


def some_sound(signals, random, seconds, channels=1):
    """Stretches of very different kinds and levels, none of them silent."""
    stretches = []
    while sum(map(len, stretches)) < seconds * RATE:
        length_s, seed = random.uniform(0.3, 2), int(random.integers(1000))
        voice, tone = signals.voice(length_s, seed=seed), signals.tone(length_s, hz=random.uniform(80, 7000))
        noise = random.normal(0, 0.1, len(tone))
        clicks = noise * np.where(np.arange(len(noise)) % 2500 < 80, 2, 0.003)
        stretches.append([voice, tone, noise, clicks][random.integers(4)] * random.choice([1, 1, 0.1, 0.003]))
    mono = np.concatenate(stretches)[: round(seconds * RATE)]
    return np.stack([np.roll(mono, 999 * channel) for channel in range(channels)], 1).astype(np.float32)


def levels_db(audio, window=1600):
    return 10 * np.log10(
        np.mean(audio[: len(audio) // window * window].reshape(-1, window * audio.shape[1]) ** 2, 1) + 1e-30
    )


def assert_sounds_throughout(audio, decoded):
    assert decoded.shape == audio.shape
    assert levels_db(decoded, 320).min() > -150
    assert (levels_db(decoded, 8000) - levels_db(audio, 8000)).min() > -20


def streamed(pieces, **options):
    decoder = melwire.Decoder(**options)
    return np.concatenate([*map(decoder.push, pieces), decoder.flush()])


def spoil(pieces, random):
    """Drop, repeat, swap, cut or flip something after the header."""
    pieces, at = list(pieces), int(random.integers(1, len(pieces) - 2))
    while not pieces[at]:
        at -= 1
    place = int(random.integers(len(pieces[at])))
    flipped = bytearray(pieces[at])
    flipped[place] ^= 1 << random.integers(8)
    pieces[at : at + 2] = [
        [pieces[at + 1]],
        [pieces[at], pieces[at], pieces[at + 1]],
        [pieces[at + 1], pieces[at]],
        [pieces[at][:place], pieces[at + 1]],
        [bytes(flipped), pieces[at + 1]],
    ][random.integers(5)]
    return pieces


@pytest.mark.parametrize("seed", range(24))
def test_any_bitrates_tags_and_damage_give_sound_within_bounds(signals, seed):
    random = np.random.default_rng(seed)
    channels = int(random.choice([1, 1, 2]))
    audio = some_sound(signals, random, random.choice([0.6, 3, 5]), channels)

    def some_kbps():
        return channels * random.choice([2, 2, 3, 6, 24, 64])

    encoder = melwire.Encoder(
        RATE,
        channels,
        bitrate=some_kbps(),
        packet_ms=random.choice([20, 100, 1000]),
        independent=random.random() < 0.3,
        tags={"lyrics": "la " * random.choice([0, 20_000])},
    )
    pieces = []
    for block in np.array_split(audio, 20):
        if random.random() < 0.15:
            encoder.bitrate = some_kbps()
        pieces.append(encoder.push(block))
    pieces.append(encoder.flush())
    decoded = melwire.decode(b"".join(pieces))[0]
    assert_sounds_throughout(audio, decoded)
    assert np.abs(decoded).max() <= 2 * np.abs(audio).max()
    data = b"".join(pieces)
    header_bytes = data.index(b"\xd7\xa1", 15)
    cuts = sorted(random.integers(header_bytes, len(data), 12))
    pieces = [data[start:end] for start, end in pairwise([0, header_bytes, *cuts, len(data)]) if end > start]
    for wait_for_checksum in False, True:
        heard = streamed(spoil(pieces, random), wait_for_checksum=wait_for_checksum)
        assert np.abs(heard).max(initial=0) <= 2 * np.abs(decoded).max()


def test_tags_cost_the_audio_nothing(signals):
    audio = signals.voice(3)
    plain, tagged = (
        melwire.encode(audio, RATE, bitrate=6, tags=tags) for tags in ({}, {"lyrics": "a" * 20_000})
    )
    assert np.array_equal(melwire.decode(plain)[0], melwire.decode(tagged)[0])


@pytest.mark.parametrize("packet_ms", [20, 1000])
@pytest.mark.parametrize(("before", "after"), [(64, 3), (24, 6), (3, 24)])
def test_a_change_of_bitrate_starts_afresh(signals, packet_ms, before, after):
    first, second = signals.voice(8, seed=1), signals.voice(6, seed=2)
    encoder = melwire.Encoder(RATE, bitrate=before, packet_ms=packet_ms)
    start = encoder.push(first)
    encoder.bitrate = after
    rest = encoder.push(second) + encoder.flush()
    assert len(rest) / 125 / 6 == pytest.approx(after, rel=0.05)
    decoded = melwire.decode(start + rest)[0][len(first) :]
    assert_sounds_throughout(second[:, None], decoded)
    fresh = melwire.decode(melwire.encode(second, RATE, bitrate=after, packet_ms=packet_ms))[0]
    assert signals.snr_db(second[: 2 * RATE], decoded[: 2 * RATE]) > (
        signals.snr_db(second[: 2 * RATE], fresh[: 2 * RATE]) - 2.5
    )


def test_a_bitrate_that_never_rests_is_still_followed(signals):
    encoder, size = melwire.Encoder(RATE, packet_ms=20), 0
    for number, block in enumerate(signals.voice(10).reshape(100, -1)):
        encoder.bitrate = 11 + number % 3
        size += len(encoder.push(block))
    assert size / 125 / 10 == pytest.approx(12, rel=0.1)


@pytest.mark.parametrize("packet_ms", [20, 100])
def test_damage_to_a_live_stream_is_no_louder_than_the_sound_around_it(signals, packet_ms):
    audio, random = 0.3 * signals.voice(3), np.random.default_rng(packet_ms)
    encoder = melwire.Encoder(RATE, bitrate=16, packet_ms=packet_ms)
    pieces = [*map(encoder.push, audio.reshape(-1, 16 * packet_ms)), encoder.flush()]
    clean = streamed(pieces)
    for _ in range(25):
        heard = streamed(spoil(pieces, random))
        assert np.abs(heard).max() <= 1.5 * np.abs(clean).max()
        assert levels_db(heard).max() <= levels_db(clean).max() + 1.5


@pytest.mark.parametrize("copies", [0, 2])
def test_a_dropped_or_repeated_push_is_reported_and_the_next_interval_is_whole(signals, copies):
    encoder = melwire.Encoder(RATE, bitrate=16, packet_ms=20)
    pieces = [*map(encoder.push, signals.voice(3).reshape(-1, 320)), encoder.flush()]
    for at in 60, 99:
        with pytest.warns(melwire.DamageWarning):
            heard = streamed([*pieces[:at], *[pieces[at]] * copies, *pieces[at + 1 :]])
        assert np.array_equal(heard[2 * RATE + 960 :], streamed(pieces)[2 * RATE + 960 :])


def test_no_payload_passes_the_bound(signals, model):
    random = np.random.default_rng(0)
    encoder = model.packet_encoder(RATE, 1, EncoderSettings(packet_ms=100))
    packets = encoder.push(1e5 * signals.voice(1)[:, None])
    packets += [Packet(len(packets) + at, random.bytes(random.integers(90)), True) for at in range(20)]
    writer = FileWriter(encoder.info)
    data = b"".join(map(writer.write, packets)) + writer.close()
    assert np.abs(melwire.decode(data)[0]).max() == BOUND
    assert np.abs(streamed([data[at : at + 50] for at in range(0, len(data), 50)])).max() == BOUND


def test_a_model_that_gives_nan_is_silenced_with_a_warning(signals, model):
    class Broken:
        name, model_id, has_latents_per_frame = "broken", model.model_id, True

        def packet_decoder(self, *arguments):
            decoder = model.packet_decoder(*arguments)
            push = decoder.push
            decoder.push = lambda packet, *_: replace(
                push(packet), audio=np.full((320, 1), np.nan, np.float32), peak=None
            )
            return decoder

    with pytest.warns(melwire.DamageWarning):
        assert not melwire.decode(melwire.encode(signals.voice(1), RATE), model=Broken())[0].any()


def with_gap(model, signals, gap_s):
    encoder = model.packet_encoder(RATE, 1, EncoderSettings(packet_ms=20))
    audio = signals.voice(1)[:, None]
    packets = encoder.push(audio) + encoder.skip(gap_s * RATE) + encoder.push(audio) + encoder.flush()
    writer = FileWriter(encoder.info)
    return b"".join(map(writer.write, packets)) + writer.close()


@pytest.mark.parametrize(
    "read", [melwire.decode, melwire.decode_frames, melwire.decode_latents, lambda data: streamed([data])]
)
def test_a_day_of_silence_in_a_small_file_is_refused_by_a_limit_that_is_named(model, signals, read):
    with pytest.raises(melwire.InputError, match="max_duration is 16777 s"):
        read(with_gap(model, signals, 86_000))


def test_the_limit_on_duration_is_the_callers_and_a_slice_needs_none(model, signals):
    data = with_gap(model, signals, 100)
    with pytest.raises(melwire.InputError, match="max_duration is 50 s"):
        melwire.decode(data, max_duration=50)
    with warnings.catch_warnings(action="error"):
        whole = melwire.decode(data, max_duration=102)[0]
        assert len(whole) == 102 * RATE
        assert not whole[2 * RATE : 100 * RATE].any()
        assert len(melwire.decode_frames(data)) == len(melwire.decode_latents(data)) == 102 * 50 + 1
        assert melwire.decode(with_gap(model, signals, 86_000), start=86_001)[0].std() > 0.01
