"""Finds the events that a recorder stored."""

from collections.abc import Iterable
from dataclasses import replace

from ....detect.events import Event
from ....detect.labels import labels_named
from ..event_list import read_events
from ..names import DAY_MS, DAY_NAME, EVENTS_FILE, day_of
from ..spans import Span
from .catalog import Catalog
from .supersession import NodeSources, source_states


def find_events(catalog: Catalog, node: str | None, span: Span, labels: Iterable[str] = ()) -> list[Event]:
    """Return those that overlap `span`, in order of time, each once though several folders hold it."""
    first, last = day_of(1000 * span.start_s - DAY_MS), day_of(1000 * span.end_s)
    found: dict[tuple[str, str], Event] = {}
    for name, homes in (catalog.nodes() if node is None else {node: catalog.find(node)}).items():
        folders = [home.path for home, is_recorded in homes if is_recorded]
        paths = [path for folder in folders for path in folder.glob(f"*/{EVENTS_FILE}")]
        days = [
            path for path in paths if DAY_NAME.fullmatch(day := path.parent.name) and first <= day <= last
        ]
        events = [event for path in days for event in read_events(path) if overlaps(event, span)]
        sources = NodeSources(source_states(folders) if events else {})
        replaced = {stream for stream in {event.stream for event in events} if sources.superseded_by(stream)}
        found |= {(name, one.id): replace(one, node=name) for one in events if one.stream not in replaced}
    return sorted(with_labels(found.values(), labels), key=lambda one: (one.captured_s, one.node, one.label))


def overlaps(event: Event, span: Span) -> bool:
    start_s = event.captured_s
    return start_s is not None and start_s < span.end_s and start_s + event.duration_s > span.start_s


def with_labels(events: Iterable[Event], names: Iterable[str]) -> list[Event]:
    """With no names, return all."""
    events, names = list(events), list(names)
    wanted = {label for name in names for label in labels_named(name, {event.label for event in events})}
    return [event for event in events if event.label in wanted or not names]
