"""Tells of one node's gaps, in the log and in its counters, and takes back those that late audio fills."""

import logging
import math
import time
from pathlib import Path

from ...wire.ranges import Ranges, Span
from ...wire.tracking import Counters

_LOG_SPACING_S = 10
_EXPLANATIONS = {
    "node": "the node did not record it, or dropped it",
    "undelivered": "it did not reach this recorder",
    "awaited": "the node's spool may still bring it",
    "damaged": "its file is damaged",
}

log = logging.getLogger("melwire")


class Losses:
    def __init__(self, node: str, counters: Counters) -> None:
        self._node, self.counters = node, counters
        self._fillable: dict[str, Ranges] = {}  # the samples counted, by stream
        self._logged_s, self._unlogged = -math.inf, 0
        self.has_unlisted = False  # audio was lost that may never show as a gap

    def add(self, stream: str, samples: Span, rate: int, captured: str, reason: str, may_fill: bool) -> None:
        seconds = (samples[1] - samples[0]) / rate
        if time.monotonic() - self._logged_s < _LOG_SPACING_S:
            self._unlogged += 1
        else:
            self.flush()
            self._logged_s = time.monotonic()
            log.warning(
                "%s: a gap of %.2f s from %s; %s", self._node, seconds, captured, _EXPLANATIONS[reason]
            )
        if reason != "awaited":
            counted = self._fillable.setdefault(stream, Ranges()) if may_fill else Ranges()
            gaps_before = len(counted)
            counted.add(*samples)
            self.counters.gaps += len(counted) - gaps_before
            self.counters.gap_s += seconds

    def fill(self, stream: str, samples: Ranges, rate: int) -> None:
        if counted := self._fillable.get(stream):
            gaps_before = len(counted)
            for span in samples:
                self.counters.gap_s -= sum(end - start for start, end in counted.within(*span)) / rate
                counted.remove(*span)
            self.counters.gaps += len(counted) - gaps_before
            if not self.counters.gaps:
                self.counters.gap_s = 0
            if not counted:
                log.info("%s: late audio has filled the gaps of stream %s", self._node, stream)

    def set_aside(self, what: str, kept: Path) -> None:
        self.has_unlisted = True
        log.warning("cannot read %s; kept as %s", what, kept.name)

    def flush(self) -> None:
        if self._unlogged:
            log.warning("%s: %d more gaps, which gaps.jsonl lists", self._node, self._unlogged)
        self._unlogged = 0
