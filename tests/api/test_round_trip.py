from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import soxr

import melwire
from melwire.models.plugins import open_plugin


def round_trip(audio, rate_hz, **settings):
    return melwire.decode(melwire.encode(audio, rate_hz, **settings))[0]


@pytest.mark.parametrize("rate_hz", [8000, 11025, 12345, 16000, 22050, 44100, 48000, 96000, 192000])
def test_every_rate_comes_back_whole_and_aligned(signals, rate_hz):
    audio = soxr.resample(signals.voice(0.73, 8000), 8000, rate_hz)
    decoded, found_hz = melwire.decode(melwire.encode(audio, rate_hz, quality=8))
    assert (decoded.shape, found_hz) == ((len(audio), 1), rate_hz)
    scores = [signals.snr_db(audio, np.roll(decoded, shift)) for shift in (-1, 0, 1)]
    assert np.argmax(scores) == 1
    assert scores[1] > 15


@pytest.mark.parametrize("channels", range(1, 9))
def test_channels_keep_their_order(signals, channels):
    audio = np.stack([signals.voice(0.6, seed=seed) for seed in range(channels)], 1)
    decoded = round_trip(audio, 16000, quality=9)
    assert decoded.shape == audio.shape
    assert min(signals.snr_db(a, b) for a, b in zip(audio.T, decoded.T, strict=True)) > 10


@pytest.mark.parametrize("packet_ms", [20, 100, 1000])
@pytest.mark.parametrize("samples", [0, 1, 319, 320, 321, 1599, 1600, 15680, 15681, 16000, 16001])
def test_every_length_comes_back_exactly(signals, samples, packet_ms):
    audio = signals.tone(1.1)[50 : 50 + samples]
    decoded = round_trip(audio, 16000, packet_ms=packet_ms, quality=9)
    assert decoded.shape == (samples, 1)
    assert samples < 2 or signals.snr_db(audio[-100:], decoded[-100:]) > 10


@pytest.mark.parametrize("block_samples", [1, 319, 320, 321, 10_000])
def test_bytes_do_not_depend_on_how_input_is_split(signals, block_samples):
    audio = np.stack([signals.voice(1.3), signals.voice(1.3, seed=1)], 1)
    encoder = melwire.Encoder(16000, 2, bitrate=16, packet_ms=100)
    data = b"".join(
        encoder.push(audio[at : at + block_samples]) for at in range(0, len(audio), block_samples)
    )
    assert data + encoder.flush() == melwire.encode(audio, 16000, bitrate=16, packet_ms=100)


@pytest.mark.parametrize("block_bytes", [1, 7, 1000])
def test_audio_does_not_depend_on_how_bytes_are_split(signals, block_bytes):
    data = melwire.encode(signals.voice(2.2), 16000, packet_ms=100)
    decoder = melwire.Decoder()
    parts = [decoder.push(data[at : at + block_bytes]) for at in range(0, len(data), block_bytes)]
    assert np.array_equal(np.concatenate([*parts, decoder.flush()]), melwire.decode(data)[0])


def test_the_delay_is_two_frames(signals):
    encoder, decoder = melwire.Encoder(16000, packet_ms=20), melwire.Decoder()
    lengths = [len(decoder.push(encoder.push(block))) for block in signals.voice(1.2).reshape(-1, 320)]
    assert lengths == [0] + [320] * 59


@pytest.mark.parametrize(("packet_ms", "channels"), [(20, 1), (40, 2), (100, 8), (1000, 2)])
def test_digital_silence_stays_silent_and_is_nearly_free(packet_ms, channels):
    data = melwire.encode(np.zeros((6 * 16000, channels)), 16000, packet_ms=packet_ms)
    assert len(data) * 8 / 6 < 300
    assert not melwire.decode(data)[0].any()


def test_silence_between_sounds_stays_silent(signals):
    audio = np.concatenate([signals.voice(0.5), np.zeros(8000), signals.voice(0.5)])
    assert not round_trip(audio, 16000)[8000 + 720 : 16000 - 640].any()


@pytest.mark.parametrize("settings", [{"bitrate": 12}, {"quality": 5}])
def test_a_recording_40_db_quieter_comes_back_as_well(signals, settings):
    audio = signals.voice(6)
    loud, quiet = (melwire.encode(audio * gain, 16000, **settings) for gain in (1, 0.01))
    assert len(quiet) == pytest.approx(len(loud), rel=0.05)
    expected_db = signals.snr_db(audio, melwire.decode(loud)[0])
    assert signals.snr_db(audio, 100 * melwire.decode(quiet)[0]) == pytest.approx(expected_db, abs=0.7)


@pytest.mark.parametrize("kind", ["clipped", "dc", "low tone", "high tone", "loud", "tiny"])
def test_awkward_signals_are_safe(signals, kind):
    audio = {
        "clipped": (30 * signals.voice(1.5)).clip(-1, 1),
        "dc": np.full(24000, 0.9, np.float32),
        "low tone": signals.tone(1.5, hz=20, amplitude=1),
        "high tone": signals.tone(1.5, hz=7900, amplitude=1),
        "loud": 3 * signals.tone(1.5, amplitude=1),
        "tiny": signals.voice(1.5) * 1e-6,
    }[kind]
    rough, fine = (round_trip(audio, 16000, bitrate=kbps) for kbps in (12, 48))
    # Noise fill keeps a hiss's power, and so peaks higher than a clipped one.
    assert np.abs(rough).max() < 3 * np.abs(audio).max()
    assert np.mean(rough**2) / np.mean(audio**2) == pytest.approx(1, abs=0.25)
    assert np.abs(fine).max() < 1.5 * np.abs(audio).max()
    assert signals.snr_db(audio, fine) > 15


def test_audio_far_over_full_scale_is_kept_and_comes_back_on_request(signals):
    audio = signals.voice(1.5) * 32768
    with pytest.warns(melwire.DamageWarning, match="max_peak"):
        data = melwire.encode(audio, 16000, bitrate=48)
    with pytest.warns(melwire.DamageWarning, match="clipped.*max_peak"):
        assert np.abs(melwire.decode(data)[0]).max() == 8
    assert signals.snr_db(audio, melwire.decode(data, max_peak=32768)[0]) > 15


def test_samples_that_are_not_finite_are_coded_as_zero(signals):
    audio = signals.voice(1.5)
    audio[[100, 5000, 9000]] = 0
    spoilt = audio.copy()
    spoilt[[100, 5000, 9000]] = np.nan, np.inf, -np.inf
    with pytest.warns(melwire.DamageWarning, match="NaN"):
        assert melwire.encode(spoilt, 16000) == melwire.encode(audio, 16000)


@pytest.mark.parametrize("packet_ms", [20, 100, 1000])
@pytest.mark.parametrize("hz", [220, 1013, 3301])
def test_a_steady_tone_has_no_seam_at_packet_edges_or_sync_points(signals, packet_ms, hz):
    audio = signals.tone(4.5, hz=hz)
    error = (round_trip(audio, 16000, bitrate=12, packet_ms=packet_ms)[:, 0] - audio)[8000:-8000]
    by_block = np.mean(error.reshape(-1, 320) ** 2, 1)
    assert by_block.max() < 0.125 * 10 ** (-30 / 10)
    around_syncs = by_block[[at + near for at in (25, 75, 125) for near in (-1, 0, 1)]]
    assert around_syncs.mean() < max(4 * by_block.mean(), 0.125 * 10 ** (-55 / 10))


def test_identical_channels_cost_about_as_much_as_one(signals):
    audio = signals.voice(3)
    mono, dual = (melwire.encode(x, 16000, quality=5) for x in (audio, np.stack([audio, audio], 1)))
    assert len(dual) < 1.05 * len(mono)
    left, right = melwire.decode(dual)[0].T
    assert np.array_equal(left, right)


@pytest.mark.parametrize("side", [0, 1])
def test_a_source_panned_hard_stays_there(signals, side):
    audio = np.zeros((40000, 2), np.float32)
    audio[8000:, side] = signals.voice(2)
    decoded = round_trip(audio, 16000, bitrate=12)
    assert not decoded[:, 1 - side].any()
    assert signals.snr_db(audio, decoded) > 5


def test_a_moving_source_is_followed(signals):
    angle = np.linspace(0, 4, 48000)
    audio = signals.voice(3)[:, None] * np.stack([np.cos(angle), np.sin(angle)], 1)
    assert signals.snr_db(audio, round_trip(audio, 16000, quality=9)) > 18


def test_frames_show_a_tone_at_its_frequency_level_and_channel(signals, model):
    audio = np.stack([np.zeros(16000), signals.tone(1, hz=1000, amplitude=0.1) + 0.01 * signals.voice(1)], 1)
    frames = melwire.decode_frames(melwire.encode(audio, 16000, bitrate=24))
    assert frames.shape == (51, 2, len(model.band_centres_hz))
    usual_db = np.median(frames, 0)
    assert model.band_centres_hz[usual_db[1].argmax()] == pytest.approx(1000, abs=50)
    near = np.abs(model.band_centres_hz - 1000) < 100
    assert 10 * np.log10(np.sum(10 ** (usual_db[1][near] / 10))) == pytest.approx(-23, abs=3)
    assert usual_db[0].max() < -130


def test_frames_give_the_level_of_noise(model):
    frames = melwire.decode_frames(melwire.encode(np.random.default_rng(0).normal(0, 0.1, 16000), 16000))
    band = (model.band_centres_hz > 500) & (model.band_centres_hz < 7000)
    assert np.median(frames[:, 0, band]) == pytest.approx(10 * np.log10(0.1**2 * 25 / 8000), abs=3)


def test_latents_alone_rebuild_the_frames(signals):
    data = melwire.encode(np.stack([signals.voice(0.8), signals.voice(0.8, seed=2)], 1), 16000)
    latents = melwire.decode_latents(data)
    assert (latents.dtype, latents.shape[:2]) == (np.int16, (41, 2))
    assert np.allclose(
        open_plugin("mdct-frames").stream().push(latents), melwire.decode_frames(data), atol=0.01
    )


def test_one_model_serves_many_streams_at_once(signals, model):
    clips = [signals.voice(1.2, seed=seed) for seed in range(6)]

    def code(audio):
        return melwire.decode(melwire.encode(audio, 16000, packet_ms=20, model=model), model=model)[0]

    with ThreadPoolExecutor(3) as pool:
        assert all(map(np.array_equal, pool.map(code, clips), map(code, clips)))


def test_integer_samples_are_scaled(signals):
    pcm = (signals.voice(0.5) * 32768).astype(np.int16)
    assert melwire.encode(pcm, 16000) == melwire.encode(pcm / 32768, 16000)


@pytest.mark.parametrize(
    ("audio", "rate_hz", "settings", "message"),
    [
        (np.zeros(10), 4000, {}, "4000 Hz.*8000"),
        (np.zeros(10), 16000.5, {}, "whole number"),
        (np.zeros((2, 500)), 16000, {}, r"500 channels.*\(samples, channels\)"),
        (np.zeros((2, 2, 2)), 16000, {}, "shape"),
        (np.array(["a"]), 16000, {}, "type"),
        (np.zeros((10, 2)), 16000, {"bitrate": 3}, "choose 4 to"),
        (np.zeros(10), 16000, {"bitrate": float("nan")}, "out of range"),
        (np.zeros(10), 16000, {"quality": 11}, "0 to 10"),
        (np.zeros(10), 16000, {"bitrate": 6, "quality": 5}, "choose one"),
        (np.zeros(10), 16000, {"packet_ms": 30}, "multiple of 20"),
    ],
)
def test_bad_input_is_named(audio, rate_hz, settings, message):
    with pytest.raises(melwire.InputError, match=message):
        melwire.encode(audio, rate_hz, **settings)


def test_a_flushed_encoder_refuses_more_audio():
    encoder = melwire.Encoder(16000)
    encoder.flush()
    with pytest.raises(melwire.InputError, match="new encoder"):
        encoder.push(np.zeros(5))
