"""An event, its JSON, and the rule that makes one event of neighbouring windows."""

import hashlib
import json
import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from typing import Any, Self

from ..codec.errors import BitstreamError
from .detector import MAX_LABEL_LETTERS

_EPOCH = datetime.fromtimestamp(0, UTC)
_ROUNDING_S = 0.002


@dataclass(frozen=True, slots=True)
class Event:
    """`start_s` and `end_s` count from the start of its file, or else of its stream."""

    start_s: float
    end_s: float
    label: str
    score: float  # of its best window
    detector: str = ""
    file: str = ""
    node: str = ""
    stream: str = ""
    captured_s: float | None = None  # Unix time of its start, if that is known

    @property
    def duration_s(self) -> float:
        return self.end_s - self.start_s

    @property
    def time(self) -> str:
        """Its start in ISO 8601, or "" if that is not known."""
        if self.captured_s is None:
            return ""
        moment = _EPOCH + timedelta(milliseconds=round(1000 * self.captured_s))
        return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")

    @property
    def id(self) -> str:
        """The same whenever the same detector finds it again, so that it is stored once."""
        identity = json.dumps([self.stream or self.file, self.detector, self.label, f"{self.start_s:.3f}"])
        return hashlib.sha256(identity.encode()).hexdigest()[:20]

    def to_dict(self) -> dict[str, Any]:
        fields = {name: getattr(self, name) for name in ("id", *FIELDS)}
        return {name: value for name, value in fields.items() if value != ""}

    def to_json(self) -> str:
        return json.dumps(self.to_dict())

    @classmethod
    def from_dict(cls, fields: Any) -> Self:
        """Raise BitstreamError unless `fields` are an event's. They may come from anyone."""
        try:
            numbers: dict[str, Any] = {name: float(fields[name]) for name in ("start_s", "end_s", "score")}
            texts = {name: fields.get(name, "") for name in ("label", "detector", "file", "node", "stream")}
            moment = datetime.fromisoformat(fields["time"]).astimezone(UTC) if "time" in fields else None
            if (
                all(map(math.isfinite, numbers.values()))
                and 0 <= numbers["start_s"] <= numbers["end_s"]
                and all(isinstance(text, str) for text in texts.values())
                and 0 < len(texts["label"]) <= MAX_LABEL_LETTERS
            ):
                return cls(**numbers, **texts, captured_s=moment.timestamp() if moment else None)
        except (KeyError, TypeError, ValueError, OverflowError):
            pass
        raise BitstreamError("an event is malformed")

    @classmethod
    def from_json(cls, text: str | bytes) -> Self:
        try:
            return cls.from_dict(json.loads(text))
        except (ValueError, RecursionError):
            raise BitstreamError("an event is malformed") from None


FIELDS = ("start_s", "end_s", "label", "score", "detector", "file", "node", "stream", "time")


def in_order(events: Iterable[Event]) -> list[Event]:
    return sorted(events, key=lambda event: (event.start_s, event.detector, event.label))


def reaches(event: Event, start_s: float, join_s: float) -> bool:
    """Tell whether a window of its label that starts at `start_s` would be part of `event`."""
    return start_s <= event.end_s + join_s + _ROUNDING_S


def extended(event: Event, end_s: float, score: float) -> Event:
    return replace(event, end_s=max(event.end_s, end_s), score=max(event.score, score))


def merged(events: Iterable[Event], join_s: dict[str, float]) -> list[Event]:
    """Join the pieces of one stream's events, which was scanned in parts. `join_s` is by detector."""
    whole: list[Event] = []
    latest: dict[tuple[str, str], int] = {}
    for event in in_order(events):
        at = latest.get((event.detector, event.label))
        if at is not None and reaches(whole[at], event.start_s, join_s[event.detector]):
            whole[at] = extended(whole[at], event.end_s, event.score)
        else:
            latest[event.detector, event.label] = len(whole)
            whole.append(event)
    return whole
