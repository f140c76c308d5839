"""gaps.jsonl: a line for each stretch of a stream that the archive lacks, and why."""

import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Literal, Self

from ...storage import disk
from ...storage.atomic import make_folder, replace_file
from ..wire.control import pack_json
from ..wire.ranges import Ranges
from .names import GAPS_FILE
from .spans import iso_time

Reason = Literal["node", "undelivered", "awaited", "damaged"]


@dataclass(frozen=True)
class Gap:
    stream: str
    start_sample: int
    samples: int
    captured: str
    seconds: float
    reason: Reason = "undelivered"  # older archives do not say

    @property
    def end_sample(self) -> int:
        return self.start_sample + self.samples

    def part(self, start_sample: int, end_sample: int, sample_rate: int) -> Self:
        later_s = (start_sample - self.start_sample) / sample_rate
        return replace(
            self,
            start_sample=start_sample,
            samples=end_sample - start_sample,
            captured=iso_time(1000 * (datetime.fromisoformat(self.captured).timestamp() + later_s)),
            seconds=round((end_sample - start_sample) / sample_rate, 3),
        )


def read_gaps(day_folder: Path, stream: str | None = None) -> list[Gap]:
    return [gap for _, gap in _lines(day_folder, stream) if gap]


def _lines(day_folder: Path, stream: str | None) -> Iterator[tuple[bytes, Gap | None]]:
    """A line has no gap if it is another stream's, or is damaged."""
    try:
        data = (day_folder / GAPS_FILE).read_bytes()
    except FileNotFoundError:
        return
    for line in data.splitlines():
        try:
            yield line, unpack_gap(line) if (stream or "").encode() in line else None
        except (ValueError, TypeError):
            yield line, None


def unpack_gap(line: bytes) -> Gap:
    gap = Gap(**json.loads(line))
    datetime.fromisoformat(gap.captured)
    return replace(gap, stream=str(gap.stream), start_sample=int(gap.start_sample), samples=int(gap.samples))


def pack_gap(gap: Gap) -> bytes:
    return pack_json(asdict(gap))


def append_gap(day_folder: Path, gap: Gap) -> None:
    make_folder(day_folder)
    disk.append(day_folder / GAPS_FILE, pack_gap(gap) + b"\n")


def remove_gaps(day_folder: Path, stream: str, samples: Ranges, sample_rate: int) -> None:
    """Take `samples` out of a stream's lines."""
    before, after = [], []
    for line, gap in _lines(day_folder, stream):
        before.append(line)
        if gap and samples.within(gap.start_sample, gap.end_sample):
            rest = samples.holes(gap.start_sample, gap.end_sample)
            after += [pack_gap(gap.part(*span, sample_rate)) for span in rest]
        else:
            after.append(line)
    if not after:
        (day_folder / GAPS_FILE).unlink(missing_ok=True)
    elif after != before:
        replace_file(day_folder / GAPS_FILE, b"\n".join(after) + b"\n")
