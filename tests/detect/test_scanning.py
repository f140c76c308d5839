import tracemalloc

import numpy as np
import pytest
import soxr

import melwire
from melwire.detect import Event, open_detector
from melwire.detect.bands import AudioLevels, levels_of_frames, to_levels, to_power
from melwire.detect.resampling import RunResampler
from melwire.detect.scanner import DetectorSet, Scanner
from melwire.detect.windows import Windower
from melwire.stream import Block

from .helpers import RATE, Loud, places, yard


def scan(audio, detector, block_samples=RATE, rate=RATE, lost=()):
    scanner, events = Scanner(DetectorSet([detector]), Event(0, 0, "", 0)), []
    for start in range(0, len(audio), block_samples):
        if start not in lost:
            events += scanner.push(
                [Block(audio[start : start + block_samples], rate, start, 100 + start / rate)]
            )
    return events + scanner.close()


@pytest.mark.parametrize("piece", [1, 3, 7, 100])
@pytest.mark.parametrize(
    ("start", "end", "padding", "expected"),
    [
        (0, 11, None, [[1, 2, 3, 4], [4, 5, 6, 7], [7, 8, 9, 10]]),
        (4, 13, None, [[7, 8, 9, 10], [10, 11, 12, 13]]),
        (4, 12, "constant", [[0, 5, 6, 7], [7, 8, 9, 10], [10, 11, 12, 0]]),
        (0, 8, "edge", [[1, 2, 3, 4], [4, 5, 6, 7]]),
        (0, 1, "constant", [[1, 0, 0, 0]]),
        (6, 7, "constant", []),
    ],
)
def test_windows_lie_on_the_streams_grid_however_rows_arrive(piece, start, end, padding, expected):
    windower, rows = Windower(4, 3, start, padding), np.arange(start + 1, end + 1, dtype=np.float32)
    found = [windower.push(rows[at : at + piece]) for at in range(0, len(rows), piece)]
    assert np.concatenate([*found, windower.flush()]).tolist() == expected


@pytest.mark.parametrize("start", [0, 1, 12_345])
def test_a_resampled_run_keeps_the_places_of_the_whole_stream(start):
    audio = np.sin(np.arange(44_100, dtype=np.float32) / 20)[:, None]
    resampler = RunResampler(44_100, RATE, 1, start)
    run = np.concatenate([*map(resampler.push, np.array_split(audio[start:], 9)), resampler.flush()])
    assert resampler.start + len(run) == RATE
    np.testing.assert_allclose(
        run[400:], soxr.resample(audio, 44_100, RATE)[resampler.start + 400 :], atol=1e-4
    )


def test_band_levels_are_much_the_same_from_audio_and_from_the_base_layer(model):
    audio = yard(4, [])
    coded = levels_of_frames(melwire.decode_frames(melwire.encode(audio, RATE)), model.band_centres_hz)
    measured = AudioLevels(RATE, 320, 0).push(audio[:, None])
    assert to_levels(to_power(measured).sum(axis=1).mean()) == pytest.approx(-40, abs=0.3)
    means = [to_levels(to_power(levels[2:-2, 1:23]).mean(axis=0)) for levels in (coded, measured)]
    np.testing.assert_allclose(*means, atol=3)


def test_neighbouring_windows_are_one_event_with_the_best_score():
    audio = np.zeros(5 * RATE, np.float32)
    audio[[RATE, RATE * 3 // 2, 4 * RATE]] = 0.3, 0.7, 0.2
    events = scan(audio, Loud())
    assert places(events) == [(1.0, 2.0, "loud", 0.7), (4.0, 4.5, "loud", 0.2)]
    assert [event.captured_s for event in events] == [101, 104]


def test_no_event_reaches_across_a_gap():
    events = scan(np.full(4 * RATE, 0.5, np.float32), Loud(1, 0.5), RATE // 10, lost=[2 * RATE])
    assert places(events) == [(0, 2.0, "loud", 0.5), (2.1, 4.0, "loud", 0.5)]


@pytest.mark.parametrize("block_samples", [317, 5 * RATE])
@pytest.mark.parametrize("detector", [open_detector(), Loud(rate=22_050)], ids=["unusual", "resampled"])
def test_events_do_not_depend_on_how_audio_is_split(detector, block_samples):
    audio = yard(20, [0.5, 9, 19.2])
    events = scan(audio, detector, block_samples)
    assert len(events) == 3 and events == scan(audio, detector, len(audio))


def test_samples_that_are_not_numbers_hide_nothing():
    audio = yard(20, [9])
    audio[[RATE, 2 * RATE]] = np.nan, np.inf
    assert [event.start_s for event in scan(audio, open_detector())] == [9]


@pytest.mark.parametrize("rate", [8000, 22_050, 48_000])
@pytest.mark.parametrize("gain", [0.03, 3])
def test_unusual_finds_short_sounds_at_any_rate_and_volume(rate, gain):
    events = scan(gain * yard(30, [2, 15, 27], rate), open_detector(), 10 * rate, rate)
    assert [round(event.start_s) for event in events] == [2, 15, 27]
    assert all(event.duration_s < 1.1 for event in events)


@pytest.mark.parametrize(
    ("seconds", "calls_at_s"), [(0.01, []), (0.3, []), (5, []), (3, [0.5]), (4, [0.7, 1.2])]
)
def test_unusual_judges_a_short_clip(seconds, calls_at_s):
    assert len(scan(yard(seconds, calls_at_s), open_detector())) == bool(calls_at_s)


def test_unusual_passes_over_silence_ticking_and_a_mild_change_of_background():
    ticking = yard(90, [])
    ticking[:: round(0.9 * RATE)] = 0.9
    hum = yard(90, [])
    hum[40 * RATE :] += 0.02 * np.sin(np.arange(50 * RATE) / 10)
    for audio in np.zeros(30 * RATE, np.float32), ticking, hum:
        assert scan(audio, open_detector(), 30 * RATE) == []


def test_unusual_asks_more_of_a_restless_band_than_of_a_steady_one():
    t = np.arange(150 * RATE) / RATE
    swells = np.where(t % 10 < 3, 0.01, 0.001)
    for usual, starts_s in (np.full_like(t, 0.01), [125, 145]), (swells, [145]):
        level = np.select([abs(t - 125.25) < 0.25, abs(t - 145.25) < 0.25], [0.028, 0.1], usual)
        audio = yard(150, []) / 10 + 0.03 * np.sin(2 * np.pi * 300 * t) + level * np.sin(2 * np.pi * 3000 * t)
        events = scan(audio.astype(np.float32), open_detector(), 30 * RATE)
        assert [event.start_s for event in events if event.start_s > 60] == starts_s


def test_unusual_reports_the_start_of_a_loud_sound_that_lasts():
    audio = yard(90, [])
    audio[40 * RATE :] *= 10
    assert [event.start_s for event in scan(audio, open_detector(), 30 * RATE)] == [
        pytest.approx(40, abs=0.5)
    ]


def test_a_scanner_holds_no_more_as_its_stream_goes_on():
    scanner = Scanner(DetectorSet([open_detector(), Loud(rate=8000)]), Event(0, 0, "", 0))
    audio, held = yard(20, []), []
    tracemalloc.start()
    for number in range(30):
        scanner.push([Block(audio, RATE, number * len(audio), 0.0)])
        held.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert held[-1] - held[9] < 30_000


def test_a_detector_that_gives_the_wrong_shape_is_named():
    with pytest.raises(melwire.ModelError, match=r"loud gave scores of shape \(2, 1\), not \(n, 2\)"):
        scan(yard(1, []), Loud(labels=("a", "b")))
