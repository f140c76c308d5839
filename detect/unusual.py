"""The detector that needs no training: it finds what stands out from a place's usual sound.

Each half second is reduced to the peak level of each band. A band's usual level is the one that its peaks
pass for no more than a tenth of the last two minutes, so ticks, waves and gusts that keep coming are usual.
A short sound stands out by how far its best band is over both that level and the median of the seconds
after it. A band whose level varies widely must stand out by more, the more so if it is faint, since such a
band often passes its usual level by chance. A sound that lasts is taken for a change in the background, such
as rain that sets in, unless it makes the place much louder.
"""

import copy
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..codec.errors import ModelError
from ..codec.types import Floats
from .bands import BANDS, to_levels, to_power
from .detector import DetectorSpec, sigmoid

_HOP_S = 0.5
_PAST, _AHEAD = 240, 14  # windows
_USUAL_RANK = 24  # a sound must fill this many windows to become usual
_LEAST_PAST = 10  # windows, without which nothing is known to be louder than before
_PEAK_FRAMES = 5
_MASK_DB = 45  # a band this far under the usual loudness cannot be heard, and the codec does not keep it
_FAINTEST_DB = -90
_BAND_DB, _WHOLE_DB, _LASTING_DB = 7.0, 5.5, 12.0  # the excess that scores 0.5
_STEADY_DB = 4.0  # from a band's lower quartile to its usual level, beyond which it is restless
_RESTLESS_SHARE, _MOST_FAINT_DB = 0.4, 4.0
_SOFTNESS_DB = 6.0


class Unusual:
    spec = DetectorSpec(
        "unusual",
        ("unusual",),
        None,
        window_s=_HOP_S,
        hop_s=_HOP_S,
        memory_s=(_PAST + 2) * _HOP_S,
        lookahead_s=(_AHEAD + 1) * _HOP_S,
        join_s=2.0,
    )

    def __init__(self, source: Path | None = None, device: str = "CPU", precision: str | None = None) -> None:
        if source is not None:
            raise ModelError("the detector unusual reads no file; give just `detector=unusual`")

    def scorer(self) -> "_UnusualScorer":
        return _UnusualScorer()


def _peaks_db(windows: Floats) -> Floats:
    """Return the highest level over a tenth of a second, of each pair of bands and then of them all."""
    power = to_power(windows)
    power = power[..., 0::2] + power[..., 1::2]
    power = np.concatenate([power, power[..., 1:].sum(axis=2, keepdims=True)], axis=2)  # without rumble
    starts = power.shape[1] - _PEAK_FRAMES + 1
    sums = np.sum([power[:, at : at + starts] for at in range(_PEAK_FRAMES)], axis=0)
    return to_levels(sums.max(axis=1) / _PEAK_FRAMES)


def _ranked(levels: Floats, most_rank: int, brief: int = 0) -> tuple[Floats, Floats]:
    """Return the level of that rank from the top, or the median if that is higher, and the lower quartile.

    NaN stands for a window that is outside the run, and sorts last. Of `brief` windows or fewer, one sound
    may fill most, so there the lower quartile stands in for the median.
    """
    counts = np.count_nonzero(~np.isnan(levels[:, 0]), axis=1)
    low_ranks = 3 * counts // 4
    ranks = np.where(counts <= brief, low_ranks, np.minimum(most_rank, counts // 2))
    ordered, rows = np.sort(levels, axis=2), np.arange(len(levels))
    ranked, low = (ordered[rows, :, np.maximum(counts - 1 - one, 0)] for one in (ranks, low_ranks))
    return ranked, low


def _needed_db(spread_db: Floats, under_db: Floats) -> Floats:
    """Return the excess that scores 0.5, for bands that are `under_db` below the place's usual loudness."""
    restless_db = np.maximum(spread_db - _STEADY_DB, 0)
    faint_db = np.clip(_RESTLESS_SHARE * under_db, 0, _MOST_FAINT_DB) * np.minimum(restless_db / 2, 1)
    needed_db: Floats = _BAND_DB + _RESTLESS_SHARE * restless_db + faint_db
    needed_db[:, -1] = _WHOLE_DB
    return needed_db


class _UnusualScorer:
    def __init__(self) -> None:
        self._peaks = np.full((_PAST + 1, BANDS // 2 + 1), np.nan, np.float32)

    def push(self, windows: Floats) -> Floats:
        return self._judge(_peaks_db(windows))

    def flush(self) -> Floats:
        return self._judge(np.full((_AHEAD, self._peaks.shape[1]), np.nan, np.float32))

    def peek(self) -> Floats:
        return copy.copy(self).flush()

    def _judge(self, new: Floats) -> Floats:
        peaks = np.concatenate([self._peaks, new])
        self._peaks = peaks[-(_PAST + 1 + _AHEAD) :]
        if len(peaks) <= _PAST + 1 + _AHEAD:
            return np.empty((0, 1), np.float32)
        now = peaks[_PAST + 1 : -_AHEAD]
        by_second = np.maximum(
            peaks[:-1], peaks[1:]
        )  # or a tick each second would fill only half the windows
        around = sliding_window_view(by_second, _PAST + 1 + _AHEAD, axis=0)
        usual, low = _ranked(around[:, :, ::2], _USUAL_RANK // 2, brief=_AHEAD // 2)  # each second once
        floor = np.maximum(usual[:, -1:] - _MASK_DB, _FAINTEST_DB)
        usual, low = np.fmax(usual, floor), np.fmax(low, floor)
        following, _ = _ranked(around[:, :, _PAST + 1 :], _AHEAD)
        is_near_end = np.isnan(around[:, :1, -1])  # where nothing can show that a sound lasts
        expected = np.fmax(usual, np.where(is_near_end, np.nan, following))
        short_db = (now - expected - _needed_db(usual - low, usual[:, -1:] - now)).max(axis=1)
        loudness_before = _ranked(around[:, -1:, :_PAST], _USUAL_RANK)[0][:, 0]
        has_past = ~np.isnan(around[:, 0, _PAST - _LEAST_PAST])
        lasting_db = now[:, -1] - np.fmax(loudness_before, _FAINTEST_DB) - _LASTING_DB
        excess_db = np.where(has_past, np.maximum(short_db, lasting_db), short_db)
        return sigmoid(excess_db / _SOFTNESS_DB)[:, None]
