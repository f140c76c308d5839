"""How lengths of time, moments, daily windows, zones and positions are written in settings."""

import contextlib
import re
import time
from datetime import UTC, datetime, tzinfo
from datetime import time as time_of_day
from typing import NamedTuple

from ..codec.errors import InputError

_NUMBER = r"(?:\d+\.?\d*|\.\d+)"
_UNITS_S = {"d": 86_400, "h": 3600, "m": 60, "min": 60, "s": 1}
_WITH_UNIT = re.compile(rf"({_NUMBER}) ?(d|h|min|m|s) ?")
_DAY_S = _UNITS_S["d"]
_CLOCK = r"\d\d?:\d\d(?::\d\d)?"
# An offset needs its unit, so that sunset-23:00 is a window.
_SUN_EDGE = rf"(dawn|sunrise|noon|sunset|dusk)(?: ?([-+]) ?((?:{_NUMBER} ?(?:h|min|m|s) ?)+))?"
_MAX_SUN_OFFSET_S = 12 * 3600
_MAX_AHEAD_S = 31 * _DAY_S  # as for the times that files state

TIME_FORMS = "2026-03-01T14:30 (local time), 2026-03-01T14:30:00Z, now, or now-1h30m"


class SunEdge(NamedTuple):
    """A window's start or end that follows the sun."""

    event: str
    offset_s: float = 0.0


class Position(NamedTuple):
    north_deg: float
    east_deg: float


Edge = time_of_day | SunEdge
Window = tuple[Edge, Edge]


def parse_seconds(text: str) -> float:
    """Read 90, 1:30, 90s or 1m30s."""
    if re.fullmatch(rf"(\d+:){{0,2}}{_NUMBER}", text):
        return sum(float(part) * 60.0**place for place, part in enumerate(reversed(text.split(":"))))
    if text and not _WITH_UNIT.sub("", text):
        return sum(float(number) * _UNITS_S[unit] for number, unit in _WITH_UNIT.findall(text))
    raise InputError(f"{text!r} is not a time; give seconds, [H:]M:S, or units as in 10m or 1h30m")


def parse_duration(text: str) -> float:
    if not 0 < (seconds := parse_seconds(text)) <= 3660 * _DAY_S:
        raise InputError(f"{text} is not allowed; give more than 0 s, and at most ten years")
    return seconds


def parse_duty_cycle(text: str) -> tuple[float, float]:
    """Read ON/PERIOD, in seconds."""
    if text.count("/") == 1:
        on_s, period_s = (parse_seconds(part.strip()) for part in text.split("/"))
        if 1 <= on_s <= period_s <= _DAY_S:
            return on_s, period_s
    raise InputError(f"{text!r} is not a duty cycle; give ON/PERIOD, from 1 s to a day, such as 1m/10m")


def parse_window(text: str) -> Window:
    """Read FROM-TO or FROM to TO. Each is a time of day, or an event of the sun with perhaps an offset."""
    written = text.lower().replace("\u2212", "-")
    for between in re.finditer(r"[-\u2013]|\.\.| to |/", written):
        with contextlib.suppress(ValueError):
            return _edge(written[: between.start()].strip()), _edge(written[between.end() :].strip())
    raise InputError(
        f"{text!r} is not a window; give two times of day, such as 05:00-09:30, or dawn, sunrise, noon, "
        "sunset or dusk with up to 12 h added or taken away, such as sunrise-1h..sunrise+3h"
    )


def _edge(text: str) -> Edge:
    if re.fullmatch(_CLOCK, text):
        return time_of_day.fromisoformat(
            "00:00" if text == "24:00" else text if text[2] == ":" else f"0{text}"
        )
    found = re.fullmatch(_SUN_EDGE, text)
    if not found or (offset_s := parse_seconds(found[3] or "0")) > _MAX_SUN_OFFSET_S:
        raise ValueError(text)
    return SunEdge(found[1], -offset_s if found[2] == "-" else offset_s)


def parse_position(text: str) -> Position:
    """Read latitude and longitude in degrees: 52.52,13.40, -33.9,151.2 or 33.9S,151.2E."""
    degrees = rf"([-+]?{_NUMBER})\u00b0? ?"
    if found := re.fullmatch(rf"{degrees}([NS]?)[, ] ?{degrees}([EW]?)", text.strip().upper()):
        north, east = (
            -abs(float(number)) if side in ("S", "W") else float(number)
            for number, side in (found.group(1, 2), found.group(3, 4))
        )
        if abs(north) <= 90 and abs(east) <= 180:
            return Position(north, east)
    raise InputError(
        f"{text!r} is not a position; give latitude and longitude in degrees, as 52.52,13.40 or 33.9S,70.7W"
    )


def parse_zone(text: str) -> tzinfo:
    if text.upper() in ("UTC", "Z"):
        return UTC
    if found := re.fullmatch(r"(?:UTC)?([-+])(\d\d?)(?::?(\d\d))?", text):
        with contextlib.suppress(ValueError):
            return (
                time_of_day.fromisoformat(f"00:00{found[1]}{found[2]:0>2}:{found[3] or '00'}").tzinfo or UTC
            )
    import zoneinfo

    try:
        return zoneinfo.ZoneInfo(text)
    except (KeyError, ValueError, OSError):
        raise InputError(f"{text!r} is not a known time zone; give UTC, +02:00 or Europe/Berlin") from None


def parse_time(text: str, zone: tzinfo | None, now_s: float) -> float:
    """Return the Unix time of ISO 8601, now, or now-LENGTH. With no zone, it is in `zone`, or local."""
    if ago := re.fullmatch(r"now(?: ?([-+]) ?(.+))?", text):
        return now_s + parse_seconds(ago[2] or "0") * (1 if ago[1] == "+" else -1)
    try:
        moment = datetime.fromisoformat(text)
        found_s, near_s = readings_s(moment, zone), moment.replace(tzinfo=UTC).timestamp()
    except (ValueError, OverflowError, OSError):
        raise InputError(f"{text!r} is not a time; write {TIME_FORMS}") from None
    if len(found_s) == 1:
        return found_s[0]
    before, after = (moment.isoformat() + offset_at(near_s + step_s, zone) for step_s in (-_DAY_S, _DAY_S))
    raise InputError(
        f"{text} {'comes twice' if found_s else 'does not exist'} in {zone or 'local time'}, where the "
        f"clocks go {'back' if found_s else 'forward'} then; write {before} or {after}"
    )


def parse_moment(text: str, zone: tzinfo | None = UTC) -> datetime:
    """Read when something was recorded. Without a `zone` it only checks the form; None is local time."""
    start_s = parse_time(text, zone, now_s := time.time())
    if not 365 * _DAY_S <= start_s <= now_s + _MAX_AHEAD_S:
        cause = "in the future by this machine's clock" if start_s > now_s else "what an unset clock shows"
        raise InputError(f"{text} is {cause}; give the time of the recording, from 1971 to now")
    return datetime.fromtimestamp(start_s, UTC).astimezone(zone)


def readings_s(moment: datetime, zone: tzinfo | None) -> list[float]:
    """Return the Unix times that a clock shows as `moment`: none if a clock change skips it, or two."""
    first_s, second_s = (
        moment.replace(tzinfo=moment.tzinfo or zone, fold=fold).timestamp() for fold in (0, 1)
    )
    return sorted({first_s, second_s}) if first_s <= second_s else []


def offset_at(unix_s: float, zone: tzinfo | None) -> str:
    """Write the zone's offset as +02:00."""
    return re.split("(?=[-+])", datetime.fromtimestamp(unix_s, UTC).astimezone(zone).isoformat())[-1]
