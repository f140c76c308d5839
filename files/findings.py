"""Damage, placed in a file's bytes and in its time."""

from collections.abc import Iterable
from typing import NamedTuple

from ..codec.container.reader import Damage
from ..codec.packets import StreamInfo


class Finding(NamedTuple):
    offset: int
    size: int
    reason: str
    start_s: (
        float | None
    )  # of the audio lost, from the start of the file; None if there is none or it is unknown
    end_s: float | None

    def __str__(self) -> str:
        place = f"bytes {self.offset} to {self.offset + self.size}" if self.size else f"byte {self.offset}"
        if self.start_s is None or self.end_s is None:
            return f"damage at {place}: {self.reason}"
        return f"audio is lost {describe_span(self.start_s, self.end_s)} ({place}: {self.reason})"


def describe_span(start_s: float, end_s: float) -> str:
    return f"from {start_s:.2f} s to {end_s:.2f} s"


def damage_findings(damage: Iterable[Damage], info: StreamInfo, first_sample: int) -> list[Finding]:
    findings = []
    for each in damage:
        lost = each.lost_samples(info)
        start_s, end_s = (
            max(0, at - first_sample) / info.sample_rate if lost else None for at in (lost.start, lost.stop)
        )
        findings.append(Finding(each.offset, each.size, each.reason, start_s, end_s))
    return findings
