"""Places files in time, and says why one cannot be placed."""

import os
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, tzinfo
from pathlib import Path
from typing import NamedTuple

from ..audio import recorders
from ..audio.name_times import NamePattern
from ..audio.start_time import given_start, stated_start, why_implausible
from ..config.time_syntax import offset_at, parse_zone, readings_s
from .repeated_hour import Neighbour, series_of, settle

GIVE_BY_TAG = "the tag start_time"

_DAY_S = 86_400


class StatedTime(NamedTuple):
    """What one file says of its time."""

    path: Path
    start: datetime | None  # perhaps without a zone
    duration_s: float | None = None  # by the clock
    is_given: bool = False  # by a user, and not by the recorder


class FileTime(NamedTuple):
    """With a `problem`, which gives the cause and the fix, any `start_s` is only a guess."""

    start_s: float | None  # Unix time
    problem: str = ""
    other_s: float | None = None  # the later time that it may be, in a repeated hour


@dataclass(frozen=True)
class Dating:
    zone: tzinfo | None = None  # of times that state none; None is local time
    pattern: NamePattern | None = None

    @classmethod
    def from_settings(cls, timezone: str | None, name_pattern: str | None) -> "Dating":
        return cls(
            parse_zone(timezone) if timezone else None, NamePattern(name_pattern) if name_pattern else None
        )

    def read(
        self,
        path: str | os.PathLike[str],
        tags: Mapping[str, str],
        sample_rate: int,
        samples: int | None = None,
    ) -> StatedTime:
        """Take the tags and the rate as the file has them. Its length helps to settle a repeated hour."""
        return StatedTime(
            Path(path),
            stated_start(tags, path, sample_rate, self.pattern),
            None if samples is None else samples / sample_rate / recorders.slowdown(tags),
            given_start(tags) is not None,
        )

    def date(self, files: Sequence[StatedTime], give_by: str = "`start_time=`") -> list[FileTime]:
        """Return each file's time. Where a clock change repeats it, the files around it may settle it.

        `give_by` is how the user can give a time, for the problems to name.
        """
        times = [self._alone(file, give_by) for file in files]
        series: dict[object, dict[int, Neighbour]] = defaultdict(dict)
        for number, file in enumerate(files):
            if file.start and not why_implausible(file.start, is_given=file.is_given):
                neighbour = Neighbour(file.path, readings_s(file.start, self.zone), file.duration_s)
                series[series_of(file.path)][number] = neighbour
        for members in series.values():
            settled = settle([one for one in members.values() if one.readings_s])
            for number, one in members.items():
                if one in settled:
                    times[number] = FileTime(settled[one])
        return times

    def _alone(self, file: StatedTime, give_by: str) -> FileTime:
        if (moment := file.start) is None:
            return FileTime(
                None,
                "it states no recording time; name it like 20240528_100000.wav, "
                f"or give `name_pattern=` or {give_by}",
            )
        its_time = f"its time, {moment.isoformat(' ', 'seconds')},"
        if reason := why_implausible(moment, is_given=file.is_given):
            # Not every system can tell what the local time was before 1970.
            zone = moment.tzinfo or self.zone or (UTC if moment.year <= 1970 else None)
            return FileTime(
                moment.replace(tzinfo=zone).timestamp(),
                f"{its_time} {reason}; put the right time in its name, or give {give_by}",
            )
        if len(found_s := readings_s(moment, self.zone)) == 1:
            return FileTime(found_s[0])
        start_s = moment.replace(tzinfo=self.zone).timestamp()
        before, after = (offset_at(start_s + step_s, self.zone) for step_s in (-_DAY_S, _DAY_S))
        place = self.zone or "local time"
        if not found_s:
            return FileTime(
                start_s,
                f"{its_time} does not exist in {place}, where the clocks went forward then, so the "
                "recorder's clock did not follow them; give all its files its fixed offset, such as "
                f"`timezone={before}`",
            )
        return FileTime(
            start_s,
            f"{its_time} came twice in {place}, where the clocks went back then, and the files around it "
            f"do not tell which it is; put {before.replace(':', '')} (the first) or {after.replace(':', '')} "
            f"after the time in its name, or if the recorder's clock never changes, give `timezone={before}`",
            found_s[1],
        )
