"""When a recording began, by what its recorder wrote."""

import contextlib
import os
import re
from collections.abc import Iterator, Mapping
from datetime import datetime, time, timedelta, timezone, tzinfo
from pathlib import PurePath

from . import recorders

START_TAG = "start_time"  # ISO 8601; it overrules what a recorder wrote
START_TAGS = ("captured", START_TAG)  # an archive's files have the first
AUDIOMOTH_TIME = re.compile(r"(?<=Recorded at )(\d\d:\d\d:\d\d(?:\.\d+)?) (\d\d)/(\d\d)/(\d{4})")
ISO_TIME = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:\.\d+)?")
_ZONE = re.compile(r" ?(?:Z|\(UTC\)|(?:\(UTC)?([-+])(\d\d?)(?::?(\d\d))?\)?)")
_NAME_TIME = re.compile(r"(?<!\d)((?:19|20)\d{6})[_T$-](\d{6})(\.\d+|_\d{3}(?=\.|$))?(?!\d)(Z?)")
_SAME_CLOCK = timedelta(seconds=2)


def start_time(
    tags: Mapping[str, str],
    name: str | os.PathLike[str] = "",
    zone: tzinfo | None = None,
    *,
    sample_rate: int | None = None,
) -> datetime | None:
    """Return the time of the first sample, given the tags of an audio file or of a .mlw file.

    A time that states no zone is taken to be in `zone`, or else in local time.
    """
    moment = stated_start(tags, name, sample_rate)
    if moment is None or moment.tzinfo:
        return moment
    return moment.replace(tzinfo=zone) if zone else moment.astimezone()


def stated_start(
    tags: Mapping[str, str], name: str | os.PathLike[str] = "", sample_rate: int | None = None
) -> datetime | None:
    """Return the time as it was written, perhaps without a zone. bext's exact time needs `sample_rate`."""
    return next(filter(None, _candidates(tags, PurePath(name).name, sample_rate)), None)


def _candidates(tags: Mapping[str, str], name: str, sample_rate: int | None) -> Iterator[datetime | None]:
    yield from (_parse(tags.get(tag, "")) for tag in START_TAGS)
    yield _parse(recorders.guano_fields(tags).get("Timestamp", ""))
    yield _parse(recorders.wamd_text(tags, recorders.WAMD_TIME))
    yield _broadcast_start(tags, sample_rate)
    if found := AUDIOMOTH_TIME.search(comment := tags.get("comment", "")):
        yield _parse(found.expand(r"\4-\3-\2T\1") + comment[found.end() :])
    for found in _NAME_TIME.finditer(name):
        yield _moment(f"{found[1]}T{found[2]}{(found[3] or '').replace('_', '.')}{found[4]}")


def _moment(text: str) -> datetime | None:
    with contextlib.suppress(ValueError):
        moment = datetime.fromisoformat(text)
        return moment if 1900 < moment.year < 3000 else None
    return None


def _parse(text: str) -> datetime | None:
    """Read ISO 8601, or the near misses of recorders, such as an offset of -4:00."""
    found = ISO_TIME.match(text)
    moment = _moment(found[0] if found else text)
    if not (found and moment and (zone := _ZONE.match(text, found.end()))):
        return moment
    offset = timedelta(hours=int(zone[2] or 0), minutes=int(zone[3] or 0))
    return None if offset.days else moment.replace(tzinfo=timezone(-offset if zone[1] == "-" else offset))


def origination(tags: Mapping[str, str]) -> datetime | None:
    """Return bext's date and time, whose fields may be separated by any sign."""
    date, clock = (re.sub(r"\D", "", tags.get(f"origination_{part}", "")) for part in ("date", "time"))
    return _moment(f"{date}T{clock or '000000'}")


def _broadcast_start(tags: Mapping[str, str], sample_rate: int | None) -> datetime | None:
    """The count of samples is more exact than the clock, but is often a timecode that is no time of day."""
    moment, samples = origination(tags), recorders.time_reference(tags)
    if moment and samples and sample_rate and samples < 86_400 * sample_rate:
        exact = datetime.combine(moment, time()) + timedelta(seconds=samples / sample_rate)
        if moment.time() == time() or abs(exact - moment) <= _SAME_CLOCK:
            return exact
    return moment if "origination_time" in tags else None
