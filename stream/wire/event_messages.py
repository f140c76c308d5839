"""Events on the wire: one JSON object a line, and an answer that lists the ids that are on disk."""

import re
from collections.abc import Iterable

from ...codec.errors import BitstreamError
from ...detect.events import Event
from .bundles import MAX_CAPTURED_MS
from .topics import Leaf

EVENT_LEAVES: tuple[Leaf, ...] = ("events", "eventbacklog")
MAX_EVENTS_A_MESSAGE = 32
_MAX_EVENT_BYTES = 8192
_STREAM_ID = re.compile("[0-9a-f]{12}")


def pack_events(events: Iterable[Event]) -> bytes:
    return "\n".join(event.to_json() for event in events).encode()


def unpack_events(payload: bytes) -> list[Event]:
    lines = payload.split(b"\n", MAX_EVENTS_A_MESSAGE)
    if len(lines) > MAX_EVENTS_A_MESSAGE or max(map(len, lines)) > _MAX_EVENT_BYTES:
        raise BitstreamError("a message of events is too large")
    events = list(map(Event.from_json, lines))
    for event in events:
        is_dated = event.captured_s is not None and 0 <= 1000 * event.captured_s <= MAX_CAPTURED_MS
        if not (is_dated and _STREAM_ID.fullmatch(event.stream)):
            raise BitstreamError("an event lacks its time or its stream")
    return events


def pack_event_ack(events: Iterable[Event]) -> bytes:
    return " ".join(event.id for event in events).encode()


def unpack_event_ack(payload: bytes) -> list[str]:
    return payload.decode("ascii", "replace").split()
