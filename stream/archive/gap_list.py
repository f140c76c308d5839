"""gaps.jsonl: a line for each stretch of a stream that the archive lacks, and why."""

import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Literal, Self

from ...codec.packets import StreamInfo
from ...storage import disk
from ...storage.atomic import make_folder, replace_file
from ..wire.control import pack_json
from ..wire.ranges import Ranges, Span
from .names import GAPS_FILE
from .spans import iso_time
from .write.gap_reports import Losses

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
            yield line, _unpack(line) if (stream or "").encode() in line else None
        except (ValueError, TypeError):
            yield line, None


def _unpack(line: bytes) -> Gap:
    gap = Gap(**json.loads(line))
    datetime.fromisoformat(gap.captured)
    return replace(gap, stream=str(gap.stream), start_sample=int(gap.start_sample), samples=int(gap.samples))


def _pack(gap: Gap) -> bytes:
    return pack_json(asdict(gap))


def append_gap(day_folder: Path, gap: Gap) -> None:
    make_folder(day_folder)
    disk.append(day_folder / GAPS_FILE, _pack(gap) + b"\n")


def _remove_gaps(day_folder: Path, stream: str, samples: Ranges, sample_rate: int) -> None:
    """Take `samples` out of a stream's lines."""
    before, after = [], []
    for line, gap in _lines(day_folder, stream):
        before.append(line)
        if gap and samples.within(gap.start_sample, gap.end_sample):
            rest = samples.holes(gap.start_sample, gap.end_sample)
            after += [_pack(gap.part(*span, sample_rate)) for span in rest]
        else:
            after.append(line)
    if not after:
        (day_folder / GAPS_FILE).unlink(missing_ok=True)
    elif after != before:
        replace_file(day_folder / GAPS_FILE, b"\n".join(after) + b"\n")


class GapList:
    """Keeps one stream's lines true. Its spans are of packets, and its lines lie in the folders of `days`."""

    def __init__(self, folder: Path, stream: str, info: StreamInfo, days: list[str], losses: Losses) -> None:
        self._folder, self._stream, self._info, self._losses = folder, stream, info, losses
        self.listed = Ranges()
        self._awaited = Ranges()
        self._by_day = {day: Ranges() for day in days}
        for day in days:
            for gap in read_gaps(folder / day, stream):
                self._note(day, (self._index(gap.start_sample), self._index(gap.end_sample)), gap.reason)

    @property
    def days(self) -> list[str]:
        return [day for day, spans in self._by_day.items() if spans]

    def day_of(self, index: int) -> str | None:
        return next((day for day, spans in self._by_day.items() if index in spans), None)

    def add(self, span: Span, reason: Reason, day: str, origin_ms: float, *, may_fill: bool = True) -> None:
        """List what is not listed yet. What was only awaited takes the new reason."""
        if reason != "awaited":
            self.remove(Ranges(self._awaited.within(*span)))
        info = self._info
        for part in self.listed.holes(*span):
            start, end = map(info.start_sample, part)
            captured = iso_time(max(0, origin_ms + 1000 * start / info.sample_rate))
            seconds = (end - start) / info.sample_rate
            gap = Gap(self._stream, start, end - start, captured, round(seconds, 3), reason)
            append_gap(self._folder / day, gap)
            self._note(day, part, reason)
            self._losses.add(self._stream, (start, end), info.sample_rate, captured, reason, may_fill)

    def remove(self, packets: Ranges) -> None:
        for day, spans in self._by_day.items():
            if filled := [part for span in packets for part in spans.within(*span)]:
                samples = Ranges((self._info.start_sample(a), self._info.start_sample(b)) for a, b in filled)
                _remove_gaps(self._folder / day, self._stream, samples, self._info.sample_rate)
                self._losses.fill(self._stream, samples, self._info.sample_rate)
                for part in filled:
                    for each in (spans, self.listed, self._awaited):
                        each.remove(*part)

    def _note(self, day: str, span: Span, reason: Reason) -> None:
        self._by_day.setdefault(day, Ranges()).add(*span)
        self.listed.add(*span)
        if reason == "awaited":
            self._awaited.add(*span)

    def _index(self, sample: int) -> int:
        return (sample + self._info.frame_samples) // self._info.packet_samples if sample else 0
