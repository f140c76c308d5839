"""One stream's lines in gaps.jsonl, as the recorder adds and fills them."""

from pathlib import Path

from ....codec.packets import StreamInfo
from ...wire.ranges import Ranges, Span
from ..gap_list import Gap, Reason, append_gap, read_gaps, remove_gaps
from ..spans import iso_time
from .gap_reports import Losses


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
                remove_gaps(self._folder / day, self._stream, samples, self._info.sample_rate)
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
