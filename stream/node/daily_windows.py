"""When a daily window opens and shuts on a given date."""

import bisect
from datetime import UTC, date, datetime, time, timedelta, tzinfo

from ...codec.errors import InputError
from ...config.time_syntax import Edge, Position, SunEdge, Window, readings_s
from . import sun

_HOUR_S, _DAY_S = 3600, 86_400
_USUAL_HOUR = {"dawn": 5.5, "sunrise": 6, "noon": 12, "sunset": 18, "dusk": 18.5}
_MAX_CROSSING_S = 6 * _HOUR_S


def span_on(day: date, window: Window, zone: tzinfo | None, position: Position | None) -> tuple[float, float]:
    """Return its Unix times. It stays shut that day if the end is not after the start."""
    start, end = window
    last_day = day + timedelta(_runs_past_midnight(start, end))
    start_s, end_s = _edge_s(day, start, zone, position), _edge_s(last_day, end, zone, position)
    if start_s == end_s and isinstance(start, time) and isinstance(end, time):
        # The clocks went forward over all of it, so it runs straight afterwards.
        end_s += (datetime.combine(last_day, end) - datetime.combine(day, start)).total_seconds()
    return start_s, end_s


def _runs_past_midnight(start: Edge, end: Edge) -> bool:
    """It goes by a usual day, so that sunset-22:00 shuts in a late summer, and does not last all day."""
    (start_event, start_s), (end_event, end_s) = _usual(start), _usual(end)
    return end_s <= start_s - (0 if start_event == end_event else _MAX_CROSSING_S)


def _usual(edge: Edge) -> tuple[str, float]:
    if isinstance(edge, SunEdge):
        return edge.event, _HOUR_S * _USUAL_HOUR[edge.event] + edge.offset_s
    return "", _HOUR_S * edge.hour + 60 * edge.minute + edge.second


def _edge_s(day: date, edge: Edge, zone: tzinfo | None, position: Position | None) -> float:
    if isinstance(edge, time):
        return _reached_s(datetime.combine(day, edge), zone)
    if position is None:
        raise InputError("a window that follows the sun needs the node's place; add `position=LAT,LON`")
    mean_noon_s = datetime.combine(day, time(12), UTC).timestamp() - _DAY_S * position.east_deg / 360
    # Near the date line, a zone's date may be a day off its longitude's.
    mean_noon_s += _DAY_S * round((datetime.combine(day, time(12), zone).timestamp() - mean_noon_s) / _DAY_S)
    return sun.event_s(edge.event, mean_noon_s, position) + edge.offset_s


def _reached_s(moment: datetime, zone: tzinfo | None) -> float:
    """Return when the clock first shows `moment`, or jumps over it."""
    if found_s := readings_s(moment, zone):
        return found_s[0]
    seconds = range(*(round(moment.replace(tzinfo=zone, fold=fold).timestamp()) for fold in (1, 0)))
    return seconds.start + bisect.bisect(
        seconds, moment, key=lambda at_s: datetime.fromtimestamp(at_s, zone).replace(tzinfo=None)
    )
