"""Chooses what to send next from a spool."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace

from ...wire.bundles import Bundle
from ...wire.intervals import pre_roll
from ...wire.ranges import Ranges
from .journal import SpooledStream
from .spool_segments import SpoolSegment

_INTERVAL_OVERHEAD_BYTES = 32
_PRE_ROLL_INTERVALS = 3  # at most: each holds a frame or more

Read = Callable[[SpoolSegment], list[Bundle]]


def next_batch(
    streams: Iterable[SpooledStream],
    read: Read,
    sent: Mapping[str, Ranges],
    horizon: Mapping[str, int],
    budget_bytes: int,
) -> list[Bundle]:
    """Return the oldest unacknowledged intervals that are not in `sent`, after their pre-roll if needed.

    Of a stream in `horizon`, only those that start before that index are due.
    """
    batch: list[Bundle] = []
    for stream in streams:
        in_flight = sent.get(stream.id, Ranges())
        for before, interval in _due(stream, read, in_flight, horizon.get(stream.id, stream.end)):
            if batch and (budget_bytes <= 0 or not interval.continues(batch[-1])):
                break
            if not batch and (missing := stream.missing_before(interval.start)):
                interval = replace(interval, first=True, missing=missing)
            elif not batch and interval.start - 1 not in in_flight:
                batch = pre_roll(before, interval)
                interval = replace(interval, first=not batch, missing=0)
            batch.append(interval)
            budget_bytes -= interval.payload_bytes + len(interval.packets) + _INTERVAL_OVERHEAD_BYTES
        if batch:
            break
    return batch


def _due(
    stream: SpooledStream, read: Read, in_flight: Ranges, horizon: int
) -> Iterator[tuple[list[Bundle], Bundle]]:
    """Yield each interval that is due, after the few that stand before it."""
    previous: SpoolSegment | None = None
    for segment in stream.segments:
        end = min(segment.end, horizon)
        if any(in_flight.holes(*hole) for hole in stream.settled.holes(segment.start, end)):
            before = read(previous)[-_PRE_ROLL_INTERVALS:] if previous else []
            for interval in read(segment):
                start = interval.start
                if start < end and start not in in_flight and stream.settled.holes(start, interval.end):
                    yield before, interval
                before = [*before, interval][-_PRE_ROLL_INTERVALS:]
        previous = segment
    if (marker := stream.end_marker()) and marker.start not in in_flight:
        yield [], marker
