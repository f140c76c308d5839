"""When a recording began, by what its recorder wrote."""

import contextlib
import os
import re
from collections.abc import Iterator, Mapping
from datetime import datetime, time, timedelta, timezone, tzinfo
from pathlib import PurePath

from . import recorders
from .name_times import NamePattern, common_times

START_TAG = "start_time"  # ISO 8601; it overrules what a recorder wrote
START_TAGS = ("captured", START_TAG)  # an archive's files have the first
COMMENT_TAGS = ("comment", "description")  # ffmpeg moves the first to the second in FLAC and Ogg
FRONTIER_TAGS = ("recordingstart", "recordingend")
AUDIOMOTH_TIME = re.compile(r"(?<=Recorded at )(\d\d:\d\d:\d\d(?:\.\d+)?) (\d\d)/(\d\d)/(\d{4})")
ISO_TIME = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:\.\d+)?")
_ZONE = re.compile(r" ?(?:Z|\(UTC\)|(?:\(UTC)?([-+])(\d\d?)(?::?(\d\d))?\)?)")
_SAME_CLOCK = timedelta(seconds=2)
_SAME_ZONE = timedelta(minutes=5)  # two fields this close were read off one clock
_MAX_AHEAD = timedelta(days=31)  # of this machine's clock, which stands still on a board that is switched off
_FIRST_PLAUSIBLE_YEAR = 1990  # an unset clock starts from 1970 or 1980, or else from 2000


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
    tags: Mapping[str, str],
    name: str | os.PathLike[str] = "",
    sample_rate: int | None = None,
    pattern: NamePattern | None = None,
) -> datetime | None:
    """Return the time as it was written, perhaps without a zone. bext's exact time needs `sample_rate`.

    A time from a clock that was never set gives way to any other, such as the name that someone corrected.
    """
    given = given_start(tags)
    if given and given.tzinfo:
        return given
    stated = list(filter(None, _recorded_starts(tags, name, sample_rate, pattern)))
    best = given or min(stated, key=lambda moment: bool(why_implausible(moment)), default=None)
    if best is None or best.tzinfo:
        return best
    zoned = (one for one in stated if one.tzinfo and abs(one.replace(tzinfo=None) - best) <= _SAME_ZONE)
    return best.replace(tzinfo=next(zoned, best).tzinfo)


def given_start(tags: Mapping[str, str]) -> datetime | None:
    """Return the time that a user or Melwire gave, as opposed to a recorder."""
    return next(filter(None, (_parse(tags.get(tag, "")) for tag in START_TAGS)), None)


def why_implausible(moment: datetime, *, is_given: bool = False) -> str:
    """Return nothing if a recording can be from then. A user may give the time of an old tape."""
    if moment.replace(tzinfo=None) > datetime.now() + _MAX_AHEAD:
        return "is in the future, so the recorder's clock or this machine's is wrong"
    is_reset = moment.year < _FIRST_PLAUSIBLE_YEAR or (moment.year, moment.month) == (2000, 1)
    if moment.year <= 1970 or (is_reset and not is_given):
        return "is what a clock shows that was never set"
    return ""


def _recorded_starts(
    tags: Mapping[str, str],
    path: str | os.PathLike[str],
    sample_rate: int | None,
    pattern: NamePattern | None,
) -> Iterator[datetime | None]:
    yield pattern.time_in(path) if pattern else None
    yield _parse(recorders.guano_fields(tags).get("Timestamp", ""))
    yield _parse(recorders.wamd_text(tags, recorders.WAMD_TIME))
    yield _parse(tags.get(FRONTIER_TAGS[0], ""))
    yield _broadcast_start(tags, sample_rate)
    for comment in (tags.get(tag, "") for tag in COMMENT_TAGS):
        if found := AUDIOMOTH_TIME.search(comment):
            yield _parse(found.expand(r"\4-\3-\2T\1") + comment[found.end() :])
    yield from common_times(PurePath(path).name)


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
