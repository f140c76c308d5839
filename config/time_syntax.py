"""How lengths of time, times of day and zones are written in settings."""

import contextlib
import re
from datetime import UTC, datetime, time, tzinfo

from ..codec.errors import InputError

_NUMBER = r"(?:\d+\.?\d*|\.\d+)"
_UNITS_S = {"d": 86_400, "h": 3600, "m": 60, "min": 60, "s": 1}
_WITH_UNIT = re.compile(rf"({_NUMBER}) ?(d|h|min|m|s) ?")
_DAY_S = _UNITS_S["d"]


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


def parse_window(text: str) -> tuple[time, time]:
    """Read FROM-TO. It runs past midnight if TO is not after FROM."""
    clock = r"(\d\d?:\d\d(?::\d\d)?)"
    if found := re.fullmatch(f"{clock} ?[-\u2013] ?{clock}", text):
        with contextlib.suppress(ValueError):
            return _time_of_day(found[1]), _time_of_day(found[2])
    raise InputError(f"{text!r} is not a window; give two times of day, such as 05:00-09:30")


def _time_of_day(text: str) -> time:
    return time() if text == "24:00" else time.fromisoformat(text if text[2] == ":" else f"0{text}")


def parse_zone(text: str) -> tzinfo:
    if text.upper() in ("UTC", "Z"):
        return UTC
    if found := re.fullmatch(r"(?:UTC)?([-+])(\d\d?)(?::?(\d\d))?", text):
        with contextlib.suppress(ValueError):
            return time.fromisoformat(f"00:00{found[1]}{found[2]:0>2}:{found[3] or '00'}").tzinfo or UTC
    import zoneinfo

    try:
        return zoneinfo.ZoneInfo(text)
    except (KeyError, ValueError, OSError):
        raise InputError(f"{text!r} is not a known time zone; give UTC, +02:00 or Europe/Berlin") from None


def parse_moment(text: str, zone: tzinfo | None = None) -> datetime:
    """Read ISO 8601. A time that states no zone is in `zone`, or else in local time."""
    with contextlib.suppress(ValueError, OverflowError, OSError):
        moment = datetime.fromisoformat(text)
        if 1970 <= moment.year <= 2100:
            return moment if moment.tzinfo else moment.replace(tzinfo=zone) if zone else moment.astimezone()
    raise InputError(f"{text!r} is not a date and time from 1970 to 2100; write it as 2024-05-28T10:00:00")


def readings_s(moment: datetime, zone: tzinfo | None) -> list[float]:
    """Return the Unix times that a clock shows as `moment`: none if a clock change skips it, or two."""
    first_s, second_s = (
        moment.replace(tzinfo=moment.tzinfo or zone, fold=fold).timestamp() for fold in (0, 1)
    )
    return sorted({first_s, second_s}) if first_s <= second_s else []


def offset_at(unix_s: float, zone: tzinfo | None) -> str:
    """Write the zone's offset as +02:00."""
    return re.split("(?=[-+])", datetime.fromtimestamp(unix_s, UTC).astimezone(zone).isoformat())[-1]
