import numpy as np
import pytest
import soxr

from melwire.files.ultrasound import needs_full_band


def tone(hz, peak, rate, seconds=1.0):
    return peak * np.sin(2 * np.pi * hz * np.arange(round(seconds * rate)) / rate)


def hiss(level, rate, seconds=1.0):
    return np.random.default_rng(0).normal(0, level, round(seconds * rate))


def band_noise(level, from_hz, to_hz, rate):
    hz = np.fft.rfftfreq(rate, 1 / rate)
    audio = np.fft.irfft(np.fft.rfft(hiss(1, rate)[::-1]) * ((from_hz <= hz) & (hz <= to_hz)))
    return level * audio / audio.std()


def call(hz, peak, rate, at_s=0.9, seconds=1.0):
    """A falling chirp of 5 ms."""
    time, audio = np.arange(rate // 200) / rate, np.zeros(round(seconds * rate))
    chirp = peak * np.hanning(len(time)) * np.sin(2 * np.pi * (hz - 1e5 * time) * time)
    audio[round(at_s * rate) :][: len(time)] = chirp
    return audio


def click(peak, rate, at):
    return peak * (np.arange(rate) == at)


def music(rate):
    """Notes that start and stop dead, and cymbals whose spectrum falls away above 8 kHz."""
    time = np.arange(rate) / rate
    notes = sum(tone(330 * n + 1, 0.2 / n, rate) for n in range(1, 12)) * (time % 0.23 < 0.17)
    falling = 1 / (1 + (np.fft.rfftfreq(rate, 1 / rate) / 8000) ** 2)
    return notes + np.fft.irfft(np.fft.rfft(hiss(0.2, rate)) * falling) * np.exp(-40 * (time % 0.25))


def after_silence(audio):
    return np.concatenate([np.zeros(2 * len(audio)), audio])


WITH_ULTRASOUND = {
    "a tone": lambda: (192_000, tone(45_000, 0.3, 192_000)),
    "a very faint tone": lambda: (96_000, tone(30_000, 1e-5, 96_000)),
    "a tone under a loud one": lambda: (96_000, tone(30_000, 0.002, 96_000) + tone(1000, 0.8, 96_000)),
    "a faint call in wind": lambda: (
        192_000,
        call(50_000, 1e-3, 192_000) + tone(80, 0.1, 192_000) + hiss(2e-4, 192_000),
    ),
    "a faint low call in wind": lambda: (
        96_000,
        call(22_000, 1e-3, 96_000) + tone(80, 0.1, 96_000) + hiss(1e-4, 96_000),
    ),
    "a call among crickets": lambda: (
        192_000,
        call(45_000, 0.005, 192_000) + band_noise(0.1, 12_000, 18_000, 192_000) + hiss(1e-4, 192_000),
    ),
    "a call in the last milliseconds": lambda: (96_000, call(40_000, 0.01, 96_000, 0.995) + music(96_000)),
    "a click between windows": lambda: (192_000, click(0.3, 192_000, 10_240) + tone(80, 0.1, 192_000)),
    "a band of noise": lambda: (96_000, band_noise(0.03, 30_000, 40_000, 96_000) + music(96_000)),
    "a wide band under loud sound": lambda: (
        96_000,
        band_noise(0.01, 25_000, 45_000, 96_000) + music(96_000),
    ),
    "a chorus of bush-crickets by a road": lambda: (
        192_000,
        band_noise(0.01, 10_000, 45_000, 192_000) + tone(300, 0.2, 192_000),
    ),
    "a faint trill by a road": lambda: (
        96_000,
        band_noise(2e-3, 10_000, 45_000, 96_000) * (tone(5, 1, 96_000) > -0.2)
        + tone(300, 0.2, 96_000)
        + hiss(1e-4, 96_000),
    ),
    "loud white noise": lambda: (96_000, hiss(0.1, 96_000)),
    "a clip shorter than a window": lambda: (96_000, tone(30_000, 0.3, 96_000, 0.002)),
    "a tone at 48 kHz": lambda: (48_000, tone(22_000, 0.1, 48_000)),
    "a call at 48 kHz": lambda: (48_000, call(23_000, 0.05, 48_000) + hiss(1e-3, 48_000)),
    "a tone at 44.1 kHz": lambda: (44_100, tone(21_000, 0.05, 44_100) + tone(300, 0.2, 44_100)),
    "a rate that has no other way": lambda: (250_000, np.zeros(10)),
}
WITHOUT = {
    "music and hiss": lambda: (96_000, music(96_000) + hiss(3e-3, 96_000)),
    "hiss after digital silence": lambda: (96_000, after_silence(music(96_000) + hiss(1e-3, 96_000))),
    "the rising hiss of DSD": lambda: (96_000, music(96_000) + band_noise(2e-3, 28_000, 48_000, 96_000)),
    "a faint whine": lambda: (96_000, tone(440, 0.3, 96_000) + tone(31_000, 1e-4, 96_000)),
    "upsampled music": lambda: (192_000, soxr.resample(music(44_100), 44_100, 192_000)),
    "upsampled music with a trace at 21 kHz": lambda: (
        96_000,
        soxr.resample(tone(6000, 0.3, 48_000) + call(21_500, 1e-3, 48_000), 48_000, 96_000),
    ),
    "near silence": lambda: (192_000, hiss(3e-5, 192_000)),
    "silence": lambda: (96_000, np.zeros(5000)),
    "nothing": lambda: (96_000, np.zeros(0)),
    "white noise at 48 kHz": lambda: (48_000, hiss(0.1, 48_000)),
    "a click at 48 kHz": lambda: (48_000, click(0.9, 48_000, 5000)),
    "a tone just below": lambda: (48_000, tone(19_500, 0.5, 48_000) + hiss(1e-2, 48_000)),
    "shaped dither": lambda: (44_100, music(44_100) + band_noise(3e-4, 18_000, 22_050, 44_100)),
    "a low rate": lambda: (32_000, tone(15_900, 0.5, 32_000)),
}


@pytest.mark.parametrize("name", [*WITH_ULTRASOUND, *WITHOUT])
@pytest.mark.parametrize("block_samples", [700, 1 << 20])
def test_ultrasound_is_told_from_hiss_and_overtones(name, block_samples):
    rate, mono = (WITH_ULTRASOUND | WITHOUT)[name]()
    audio = np.stack([np.zeros_like(mono), mono], axis=1).astype(np.float32)
    blocks = np.split(audio, range(block_samples, len(audio), block_samples))
    assert needs_full_band(blocks, rate, 2) == (name in WITH_ULTRASOUND)


@pytest.mark.parametrize("rate", [44_100, 48_000])
@pytest.mark.parametrize("seed", range(10))
def test_clearing_windows_without_a_transform_hides_no_sound_above_20_khz(rate, seed):
    random = np.random.default_rng(seed)
    quiet = hiss(1e-5, rate) + tone(random.uniform(50, 9000), 10 ** random.uniform(-4, -1), rate)
    high = call(21_900, 0.1, rate) if seed % 2 else tone(21_000, 10 ** random.uniform(-3, -1), rate)
    audio = np.stack([tone(300, 0.1, rate), quiet + high], 1).astype(np.float32)
    assert needs_full_band([audio], rate, 2)


@pytest.mark.parametrize("channels", range(1, 9))
@pytest.mark.parametrize("rate", [48_000, 96_000])
def test_one_brief_call_is_found_wherever_it_is(rate, channels):
    random = np.random.default_rng(channels)
    quiet = random.normal(0, 1e-4, (rate // 2, channels)).astype(np.float32)
    assert not needs_full_band([quiet], rate, channels)
    for at_s in (0, 0.495, *random.uniform(0, 0.495, 60)):
        audio = quiet.copy()
        audio[:, random.integers(channels)] += call(23_000, 0.05, rate, at_s, 0.5)
        assert needs_full_band([audio], rate, channels), at_s


@pytest.mark.parametrize("bad", [np.nan, np.inf, 1e30])
@pytest.mark.parametrize("has_call", [True, False])
def test_a_sample_that_is_no_number_changes_nothing(bad, has_call):
    audio = (hiss(1e-3, 48_000) + has_call * call(23_000, 0.05, 48_000, 0.3)).astype(np.float32)[:, None]
    audio[13_000] = bad
    assert needs_full_band([audio], 48_000, 1) == has_call
