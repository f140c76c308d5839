"""Finds the events that a recorder stored."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace

from ....detect.events import Event
from ....detect.labels import labels_named
from ..event_list import OnDamage, read_events
from ..names import DAY_MS, DAY_NAME, EVENTS_FILE, day_of
from ..recordings import Recording
from ..spans import Span
from .catalog import Catalog, Homes
from .supersession import NodeSources, source_states

_MOST_ADRIFT_S = 60  # between the time that a node gives an event and the archive's time of its audio
_ROUNDING_S = 0.002


def find_events(
    catalog: Catalog, node: str | None, span: Span, labels: Iterable[str], on_damage: OnDamage
) -> list[Event]:
    """Return those that overlap `span`, in order of time, each once though several folders hold it."""
    near = Span(span.start_s - _MOST_ADRIFT_S, span.end_s + _MOST_ADRIFT_S)
    first, last = day_of(1000 * near.start_s - DAY_MS), day_of(1000 * near.end_s)
    found: dict[tuple[str, str], Event] = {}
    for name, homes in (catalog.nodes() if node is None else {node: catalog.find(node)}).items():
        folders = [home.path for home, is_recorded in homes if is_recorded]
        paths = [path for folder in folders for path in folder.glob(f"*/{EVENTS_FILE}")]
        days = [
            path for path in paths if DAY_NAME.fullmatch(day := path.parent.name) and first <= day <= last
        ]
        events = [event for path in days for event in read_events(path, on_damage) if overlaps(event, near)]
        events = [event for event in _timed_by_audio(events, catalog, homes) if overlaps(event, span)]
        sources = NodeSources(source_states(folders) if events else {})
        replaced = {stream for stream in {event.stream for event in events} if sources.superseded_by(stream)}
        found |= {(name, one.id): replace(one, node=name) for one in events if one.stream not in replaced}
    return sorted(with_labels(found.values(), labels), key=lambda one: (one.captured_s, one.node, one.label))


def _timed_by_audio(events: list[Event], catalog: Catalog, homes: Homes) -> Iterator[Event]:
    """A segment counts samples from its start, and a node's clock drifts from that count."""
    times_s = [event.captured_s or 0 for event in events]
    span = (min(times_s) - _MOST_ADRIFT_S, max(times_s) + _MOST_ADRIFT_S) if events else None
    streams: dict[str, list[Recording]] = defaultdict(list)
    for contents in catalog.contents(homes, *span).values() if span else ():
        for recording in contents.recordings:
            streams[recording.stream].append(recording)
    for own in streams.values():
        own.sort(key=_place_s)
    for event, stated_s in zip(events, times_s, strict=True):
        own = streams[event.stream]
        at = max(0, bisect_right(own, event.start_s, key=_place_s) - 1)
        heard_s = own[at].origin_s + event.start_s if own else stated_s
        is_adrift = _ROUNDING_S < abs(heard_s - stated_s) < _MOST_ADRIFT_S
        yield replace(event, captured_s=round(heard_s, 3)) if is_adrift else event


def _place_s(recording: Recording) -> float:
    return recording.start_s - recording.origin_s


def overlaps(event: Event, span: Span) -> bool:
    start_s = event.captured_s
    return start_s is not None and start_s < span.end_s and start_s + event.duration_s > span.start_s


def with_labels(events: Iterable[Event], names: Iterable[str]) -> list[Event]:
    """With no names, return all."""
    events, names = list(events), list(names)
    wanted = {label for name in names for label in labels_named(name, {event.label for event in events})}
    return [event for event in events if event.label in wanted or not names]
