"""The time that recordings cover, as far as can be told without reading their audio."""

from collections.abc import Iterable

from ...wire.ranges import Ranges, Span
from ..recordings import Recording
from ..spans import microseconds
from .catalog import NodeRecordings

MAX_SLIP_S = 1.5  # what a drifting clock, or a time in whole seconds, can be out by


def present_samples(recording: Recording, contents: NodeRecordings) -> list[Span]:
    """Leave out the gaps that are recorded inside it."""
    start, end = recording.start_sample, recording.end_sample
    if not (gaps := contents.gaps.get(recording.stream)):
        return [(start, end)]
    # A gap that reaches an end is one that this very recording has begun to fill.
    return Ranges(gap for gap in gaps.within(start, end) if start < gap[0] and gap[1] < end).holes(start, end)


def coverage_us(folders: Iterable[NodeRecordings]) -> Ranges:
    covered = Ranges()
    starts_s: dict[tuple[str, int], float] = {}
    ends_s: dict[tuple[str, int], float] = {}
    for contents in folders:
        for one in contents.recordings:
            origin_s, rate = one.origin_s, one.clock_hz
            for start, end in present_samples(one, contents):
                start_s = starts_s[one.stream, start] = origin_s + start / rate
                end_s = ends_s[one.stream, end] = origin_s + end / rate
                covered.add(microseconds(start_s), microseconds(end_s))
    for place in starts_s.keys() & ends_s.keys():  # no sample is missing here, whatever the clock says
        if starts_s[place] - ends_s[place] <= MAX_SLIP_S:
            covered.add(microseconds(ends_s[place]), microseconds(starts_s[place]))
    return covered
