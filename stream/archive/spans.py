"""Wall-clock times: as users give them, as files state them, and as sets."""

from collections.abc import Iterable
from datetime import UTC, datetime, timedelta, tzinfo
from typing import NamedTuple

from ...codec.errors import InputError
from ...config.time_syntax import TIME_FORMS as TIME_FORMS
from ...config.time_syntax import parse_time
from ..wire import ranges

Time = float | datetime | str

EARLIEST_S, LATEST_S = -86_400, 32_503_680_000  # to the year 3000

_EPOCH = datetime.fromtimestamp(0, UTC)
_ROUNDING_US = 2000  # capture times are stored in whole milliseconds


class Span(NamedTuple):
    """In Unix seconds."""

    start_s: float
    end_s: float

    @property
    def duration_s(self) -> float:
        return self.end_s - self.start_s


def unix_time(when: Time, now_s: float, zone: tzinfo | None) -> float:
    """A time that states no zone is in `zone`, or else local."""
    moment = parse_time(when, zone, now_s) if isinstance(when, str) else when
    try:
        if isinstance(moment, datetime):
            unix_s = moment.replace(tzinfo=moment.tzinfo or zone).timestamp()
        else:
            unix_s = float(moment)
        if EARLIEST_S <= unix_s <= LATEST_S:
            return unix_s
    except (ValueError, TypeError, OverflowError, OSError):
        pass
    raise InputError(f"{when!r} is not a time since 1970; write {TIME_FORMS}")


def as_datetime(unix_s: float) -> datetime:
    return _EPOCH + timedelta(seconds=unix_s)


def iso_time(unix_ms: float) -> str:
    return as_datetime(round(unix_ms) / 1000).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def microseconds(unix_s: float) -> int:
    """`Ranges` holds integers, and a microsecond is less than half a sample at any rate."""
    return round(1e6 * unix_s)


def as_spans(spans_us: Iterable[ranges.Span]) -> list[Span]:
    """Leave out the slivers that rounding makes."""
    return [Span(start / 1e6, end / 1e6) for start, end in spans_us if end - start > _ROUNDING_US]
