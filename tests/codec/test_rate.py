import numpy as np
import pytest

import melwire


def kbps_of(audio, rate_hz, **settings):
    return len(melwire.encode(audio, rate_hz, **settings)) * 8 * rate_hz / len(audio) / 1000


def hard_case(kind, voice, tone):
    noise = np.random.default_rng(1).normal(0, 0.1, 96_100).astype(np.float32)
    return {
        "voice": voice(6.0),
        "noise": noise,
        "loud ending": np.concatenate([0.003 * voice(5.2), 3 * noise[:16000]]),
        "quiet ending": np.concatenate([voice(3), 0.003 * noise[:50_000]]),
        "tone, then noise": np.concatenate([tone(5) + 0.01 * noise[:80000], noise[:19_000]]),
        "clicks": noise * np.where(np.arange(len(noise)) % 9000 < 100, 5, 0.002),
    }[kind]


@pytest.mark.parametrize(
    "kind", ["voice", "noise", "loud ending", "quiet ending", "tone, then noise", "clicks"]
)
@pytest.mark.parametrize(
    ("kbps", "packet_ms"), [(2, 1000), (2, 20), (3, 100), (6, 500), (12, 1000), (24, 20)]
)
def test_six_seconds_are_within_five_percent(signals, kind, kbps, packet_ms):
    audio = hard_case(kind, signals.voice, signals.tone)
    assert kbps_of(audio, 16000, bitrate=kbps, packet_ms=packet_ms) == pytest.approx(kbps, rel=0.05)


@pytest.mark.parametrize("seed", range(8))
def test_a_steady_sound_whose_cost_rises_steeply_is_not_undershot(signals, seed):
    hiss = np.random.default_rng(seed).normal(0, 3e-4, 50_000).astype(np.float32)
    audio = np.concatenate([signals.voice(3, seed=seed), hiss])
    assert kbps_of(audio, 16000, bitrate=2) == pytest.approx(2, rel=0.05)


@pytest.mark.parametrize(("channels", "kbps"), [(1, 2), (1, 96), (2, 4), (2, 192), (8, 16)])
def test_the_whole_range_is_met_at_48_khz(channels, kbps):
    audio = np.random.default_rng(2).normal(0, 0.1, (6 * 48000 + 77, channels))
    assert kbps_of(audio, 48000, bitrate=kbps) == pytest.approx(kbps, rel=0.05)


def test_silence_saves_nothing_up_for_a_burst(signals):
    audio = np.concatenate([np.zeros(20 * 16000), signals.voice(6)])
    assert kbps_of(audio, 16000, bitrate=12) * 26 / 6 < 12 * 1.25


def test_independent_packets_count_too(signals):
    settings = {"independent": True, "packet_ms": 100}
    assert kbps_of(signals.voice(6), 16000, bitrate=6, **settings) == pytest.approx(6, rel=0.05)


def test_more_bits_give_a_closer_waveform(signals):
    audio = signals.voice(3)
    coded = [melwire.encode(audio, 16000, bitrate=kbps) for kbps in (3, 6, 12, 24, 48)]
    assert np.all(np.diff([signals.snr_db(audio, melwire.decode(data)[0]) for data in coded]) > 1)


def test_quality_lets_the_rate_follow_the_sound(signals):
    noise = np.random.default_rng(3).normal(0, 0.1, 48000)
    rates = [kbps_of(noise, 16000, quality=quality) for quality in (0, 3, 6, 10)]
    assert rates == sorted(set(rates))
    assert kbps_of(signals.tone(3), 16000, quality=6) < 0.6 * rates[2]


@pytest.mark.parametrize(
    ("rate_hz", "kbps"), [(8000, None), (16_000, 3), (44_100, None), (48_000, 6), (96_000, None)]
)
@pytest.mark.parametrize("samples", [1, 2, 16, 80, 441])
def test_a_very_short_clip_keeps_its_level(rate_hz, kbps, samples):
    time_s = np.arange(samples) / rate_hz
    for clip in (
        0.5 * np.cos(4000 * np.pi * time_s) * np.exp(-300 * time_s),
        1e-4 * np.cos(880 * np.pi * time_s),
    ):
        decoded, _ = melwire.decode(melwire.encode(clip, rate_hz, bitrate=kbps))
        assert 10 * np.log10(np.sum(decoded**2) / np.sum(clip**2)) == pytest.approx(0, abs=1)
