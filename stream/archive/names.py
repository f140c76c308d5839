"""Where things are in an archive: NODE/DAY/TIME_STREAM_INDEX.mlw, NODE/DAY/gaps.jsonl, NODE/.streams/."""

import re
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from .spans import iso_time

GAPS_FILE = "gaps.jsonl"
EVENTS_FILE = "events.jsonl"
INDEX_FILE = ".index"
LEDGERS = ".streams"
EDIT_FOLDER = ".edit"  # at the top, for the files of an edit until they take their places
SET_ASIDE = ".damaged"  # follows a segment's name, for bytes of it that cannot be read
DAY_NAME = re.compile(r"\d{4}-\d\d-\d\d")
DAY_MS = 86_400_000

_SEGMENT_NAME = re.compile(r"(\d{8}T\d{6}\.\d{3}Z)_([0-9a-f]{12})_(\d{12,})\.mlw")


class SegmentName(NamedTuple):
    stamp_ms: int  # its capture time, unless that would sort it out of its stream's order
    stream: str
    start: int  # its first packet after the pre-roll

    @property
    def path(self) -> Path:
        """Within its node's folder."""
        stamp = iso_time(self.stamp_ms).replace("-", "").replace(":", "")
        return Path(day_of(self.stamp_ms), f"{stamp}_{self.stream}_{self.start:012d}.mlw")


def parse_name(name: str) -> SegmentName | None:
    try:
        if match := _SEGMENT_NAME.fullmatch(name):
            stamp_s = datetime.fromisoformat(match[1]).timestamp()
            return SegmentName(round(1000 * stamp_s), match[2], int(match[3]))
    except ValueError:
        pass
    return None


def day_of(unix_ms: float) -> str:
    return iso_time(unix_ms)[:10]
