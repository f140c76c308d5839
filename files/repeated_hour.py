"""Tells from a recorder's other files which of two times a file means, in the hour that clocks go back.

There are three kinds of evidence. The files may be in an order, by a counter in their names or by when they
were written, in which the clock is seen to go back. Failing that, the disk may have dated them by a clock
that did not go back, or they may follow on from the files before or after, without a break or at a steady
pace. A file is settled only if the evidence agrees: a recorder whose clock never went back leaves files that
follow on from both sides, an hour apart, and those stay unsettled.
"""

import bisect
import itertools
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

_NEAR_S = 2 * 86_400  # files further off say nothing
_BREAK_S = 10.0  # that a recorder takes between files
_JITTER_S = 2.0  # of a steady pace
_DISK_SLACK_S = 120.0


@dataclass(frozen=True, eq=False)
class Neighbour:
    path: Path
    readings_s: list[float]  # the one or two Unix times that its start may be
    duration_s: float | None

    @cached_property
    def written_s(self) -> float:
        try:
            return self.path.stat().st_mtime
        except OSError:
            return 0.0

    def lag_s(self, start_s: float) -> float:
        """How long after its end the disk says that it was written."""
        return self.written_s - start_s - (self.duration_s or 0)


Placed = tuple[float, Neighbour]


def series_of(path: Path) -> object:
    """What one recorder's files have in common."""
    return path.parent, re.split(r"\d", path.stem)[0], path.suffix.lower()


def settle(files: Sequence[Neighbour]) -> dict[Neighbour, float]:
    """Return the start of each file with two readings that the others settle."""
    nights: dict[int, list[Neighbour]] = defaultdict(list)
    night_s = -float("inf")
    for file in sorted((one for one in files if len(one.readings_s) > 1), key=lambda one: one.readings_s):
        night_s = night_s if file.readings_s[0] - night_s < _NEAR_S else file.readings_s[0]
        nights[round(night_s)].append(file)
    settled: dict[Neighbour, float] = {}
    for night_s, doubtful in nights.items():
        near = [one for one in files if abs(one.readings_s[0] - night_s) < _NEAR_S]
        settled |= _by_order(near) or _by_agreement(near, doubtful)
    return settled


def _by_order(files: list[Neighbour]) -> dict[Neighbour, float]:
    by_disk = sorted(files, key=lambda one: one.written_s)
    doubtful_s = [one.written_s for one in by_disk if len(one.readings_s) > 1]
    # Copies are written moments apart, in any order.
    is_as_recorded = doubtful_s[-1] - doubtful_s[0] > _DISK_SLACK_S
    return (_going_back(by_disk) if is_as_recorded else {}) or _going_back(sorted(files, key=_name_order))


def _name_order(file: Neighbour) -> list[str]:
    return [part.zfill(20) if part.isdecimal() else part for part in re.split(r"(\d+)", file.path.stem)]


def _going_back(ordered: list[Neighbour]) -> dict[Neighbour, float]:
    """Settle them all if the clock goes back once in this order, and nowhere else."""
    steps = [
        at for at in range(1, len(ordered)) if ordered[at].readings_s[0] <= ordered[at - 1].readings_s[0]
    ]
    if len(steps) != 1:
        return {}
    starts_s = [one.readings_s[-1 if at >= steps[0] else 0] for at, one in enumerate(ordered)]
    if any(later_s <= start_s for start_s, later_s in itertools.pairwise(starts_s)):
        return {}
    return {one: start_s for one, start_s in zip(ordered, starts_s, strict=True) if len(one.readings_s) > 1}


def _by_agreement(files: list[Neighbour], doubtful: list[Neighbour]) -> dict[Neighbour, float]:
    sure = sorted(((one.readings_s[0], one) for one in files if len(one.readings_s) == 1), key=_start)
    choices = sorted(((start_s, one) for one in doubtful for start_s in one.readings_s), key=_start)
    before = [placed for placed in sure if placed[0] < choices[0][0]]
    after = [placed for placed in sure if placed[0] > choices[-1][0]]
    votes: dict[Neighbour, set[float]] = defaultdict(set)
    for start_s, file in list(_by_disk(before, after, choices)) or [
        *_following(before, choices),
        *_preceding(after, choices),
    ]:
        votes[file].add(start_s)
    # One side's disk times count only where they cross the change: on FAT they go back with the clock.
    for sides, far in ((before[-1:], -1), (after[:1], 0)):
        for (start_s, side), file in itertools.product(sides, doubtful):
            if abs(file.lag_s(file.readings_s[far]) - side.lag_s(start_s)) < _DISK_SLACK_S:
                votes[file] = {file.readings_s[far]}
    return {file: starts_s.pop() for file, starts_s in votes.items() if len(starts_s) == 1}


def _start(placed: Placed) -> float:
    return placed[0]


def _by_disk(before: list[Placed], after: list[Placed], choices: list[Placed]) -> Iterator[Placed]:
    lags_s = [file.lag_s(start_s) for start_s, file in (*before[-1:], *after[:1])]
    if len(lags_s) == 2 and abs(lags_s[0] - lags_s[1]) < _DISK_SLACK_S:
        yield from (one for one in choices if abs(one[1].lag_s(one[0]) - lags_s[0]) < _DISK_SLACK_S)


def _following(before: list[Placed], choices: list[Placed]) -> Iterator[Placed]:
    chain, used = before[-3:], set[Neighbour]()
    while chain:
        start_s, last = chain[-1]
        near = _around(start_s + last.duration_s, _BREAK_S, choices) if last.duration_s else []
        periods_s = [later[0] - one[0] for one, later in itertools.pairwise(chain[-3:])]
        if periods_s and abs(periods_s[-1] - periods_s[0]) <= _JITTER_S:
            near += _around(start_s + periods_s[-1], _JITTER_S, choices)
        if not (found := next((one for one in near if one[0] > start_s and one[1] not in used), None)):
            return
        used.add(found[1])
        chain.append(found)
        yield found


def _preceding(after: list[Placed], choices: list[Placed]) -> Iterator[Placed]:
    """The same walk with time reversed, in which a file starts at its end."""

    def mirrored(placed: list[Placed]) -> list[Placed]:
        return sorted(((-start_s - (file.duration_s or 0), file) for start_s, file in placed), key=_start)

    for at_s, file in _following(mirrored(after), mirrored(choices)):
        yield min(file.readings_s, key=lambda start_s: abs(start_s + (file.duration_s or 0) + at_s)), file


def _around(at_s: float, slack_s: float, choices: list[Placed]) -> list[Placed]:
    low, high = (bisect.bisect(choices, at_s + step_s, key=_start) for step_s in (-slack_s, slack_s))
    return choices[low:high]
