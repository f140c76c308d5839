"""Recording times in file names: the habits of common recorders, and patterns from the user."""

import contextlib
import os
import re
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from pathlib import Path

from ..codec.errors import InputError

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_NUMBER_ENDS = r"(?!\d|\.\d+(?![a-z\d]))"  # so that it is not the start of a coordinate
_OFFSET_HOURS, _OFFSET_MINUTES = "(?:0\\d|1[0-4])", "(?:00|30|45)"
# Counters, coordinates and species codes also follow a time, so only what a zone can be counts as one.
_ZONE = (
    "(?P<zone>"
    r"(?-i:Z)(?![a-z])"
    rf"|[ _-]?\(?(?:UTC|GMT)(?:[-+](?:1[0-4]|0?\d)(?:[:_-]?{_OFFSET_MINUTES})?{_NUMBER_ENDS})?(?![a-z\d])"
    rf"|[ _]?\(?(?!-00)[-+]{_OFFSET_HOURS}[:_-]?{_OFFSET_MINUTES}{_NUMBER_ENDS}(?![a-z])"
    rf"|\+{_OFFSET_HOURS}{_NUMBER_ENDS}(?![a-z])"
    ")"
)
_COMMON = (
    r"(?<!\d)(?P<year>(?:19|20)\d\d)(?P<dash>[-_.]?)(?P<month>\d\d)(?P=dash)(?P<day>\d\d)"
    r"(?:[-_T$ .]|__|_T| at |-birdnet-(?:RTSP_\d+-)?)?"
    r"(?P<hour>\d\d|(?<= at )\d)(?P<colon>[-_.:]?)h?(?P<minute>\d\d)(?P=colon)m?(?P<second>\d\d)s?"
    r"(?:(?:\.|_(?=\d{3}(?:\.|$)))(?P<fraction>\d+)(?!gp))?(?!\d)"
    rf"(?:[ \u202f](?P<half>[AP]M)(?![a-z\d]))?{_ZONE}?",
    # SoundTrap
    r"^\d+\.(?P<short_year>\d\d)(?P<month>\d\d)(?P<day>\d\d)"
    r"(?P<hour>\d\d)(?P<minute>\d\d)(?P<second>\d\d)(?!\d)",
    # AudioMoth's early firmware, from 2012 to 2029. Eight decimal digits are more often a serial number.
    r"^(?!\d{8})(?P<unix_hex>[56][\dA-F]{7})(?:\.|$)",
)
_FIELDS = {
    "%Y": r"(?P<year>\d{4})",
    "%y": r"(?P<short_year>\d\d)",
    "%m": r"(?P<month>\d\d|\d(?!\d))",
    "%b": rf"(?P<month_name>{'|'.join(_MONTHS)})",
    "%d": r"(?P<day>\d\d|\d(?!\d))",
    "%j": r"(?P<day_of_year>\d{3})",
    "%H": r"(?P<hour>\d\d|\d(?!\d))",
    "%I": r"(?P<hour>\d\d|\d(?!\d))",
    "%p": "(?P<half>[AP]M)",
    "%M": r"(?P<minute>\d\d)",
    "%S": r"(?P<second>\d\d)",
    "%f": r"(?P<fraction>\d+)",
    "%z": r"(?P<zone>Z|UTC|[-+]\d\d(?::?\d\d)?)",
    "%s": r"(?P<unix>\d{9,10})",
    "%x": r"(?P<unix_hex>[\dA-F]{8})",
    "%%": "%",
    "*": "[^/]*?",
    "?": "[^/]",
}
_NEEDED = (("%Y", "%y"), ("%m", "%b", "%j"), ("%d", "%j"), ("%H", "%I"))
_MAX_WILDCARDS = 4  # each multiplies the time that a name which does not match takes


class NamePattern:
    """Where a name has its time, in strftime's fields. It may match any part; a slash takes in folders."""

    def __init__(self, text: str) -> None:
        self._text = text
        parts, self._depth = re.findall("%.?|.", text, re.DOTALL), text.count("/") + 1
        if unknown := [part for part in parts if part[0] == "%" and part not in _FIELDS]:
            fields = " ".join(field for field in _FIELDS if field[0] == "%")
            raise InputError(f"`name_pattern=` has the unknown field {unknown[0]}; use {fields}")
        if not ({"%s", "%x"} & set(parts) or all(set(choices) & set(parts) for choices in _NEEDED)):
            raise InputError("`name_pattern=` needs a year, a month, a day and an hour, as in %d%m%y_%H%M%S")
        if "%I" in parts and "%p" not in parts:
            raise InputError("`name_pattern=` has %I, the hour from 1 to 12; add %p for AM or PM, or use %H")
        if parts.count("*") > _MAX_WILDCARDS:
            raise InputError(
                f"`name_pattern=` may have {_MAX_WILDCARDS} wildcards; it can match a part alone"
            )
        form = "".join(_FIELDS.get(part) or re.escape(part) for part in parts)
        try:  # It neither starts nor ends within a number.
            self._form = re.compile(rf"(?!(?<=\d)\d){form}(?!(?<=\d)\d)", re.IGNORECASE | re.ASCII)
        except re.error:
            raise InputError("`name_pattern=` has a field twice; write * in place of one") from None

    def __repr__(self) -> str:
        return f"NamePattern({self._text!r})"

    def time_in(self, path: str | os.PathLike[str]) -> datetime | None:
        return next(_times(self._form, "/".join(Path(path).absolute().parts[-self._depth :])), None)


def common_times(name: str) -> Iterator[datetime]:
    """Yield the times in a file's name, each with its zone if it states one."""
    for form in _COMMON:  # compiled here, since decoding seldom needs them
        yield from _times(re.compile(form, re.IGNORECASE | re.ASCII), name)


def _times(form: re.Pattern[str], name: str) -> Iterator[datetime]:
    at = 0
    while found := form.search(name, at):
        at = found.start() + 1
        with contextlib.suppress(ValueError, OverflowError):
            moment = _moment({field: text for field, text in found.groupdict().items() if text})
            at = found.end()
            yield moment


def _moment(fields: Mapping[str, str]) -> datetime:
    def number(field: str, default: int = 0) -> int:
        return int(fields.get(field, default))

    fraction = timedelta(seconds=float(f"0.{fields.get('fraction', '')}"))
    if unix_s := number("unix") or int(fields.get("unix_hex", "0"), 16):
        return datetime.fromtimestamp(unix_s, UTC) + fraction
    year = number("year", 1970 + (number("short_year") - 70) % 100)
    month = _MONTHS.index(fields["month_name"].lower()) + 1 if "month_name" in fields else number("month", 1)
    hour = number("hour") % 12 + 12 * (fields["half"].upper() == "PM") if "half" in fields else number("hour")
    hour = max(hour, number("hour")) if number("hour") > 12 else hour
    moment = datetime(year, month, number("day", 1), hour, number("minute"), number("second"))
    moment += timedelta(days=number("day_of_year", 1) - 1) + fraction
    if moment.year != year or not 1900 < year < 3000:
        raise ValueError("it is no date")
    return moment.replace(tzinfo=_zone(fields["zone"])) if "zone" in fields else moment


def _zone(text: str) -> tzinfo:
    if not (found := re.search(r"([-+])(\d\d?)[:_-]?(\d\d)?$", text)):
        return UTC
    offset = timedelta(hours=int(found[2]), minutes=int(found[3] or 0))
    return timezone(-offset if found[1] == "-" else offset)
