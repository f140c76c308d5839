"""Notices a node whose statuses arrive while its audio does not.

Some brokers grant a subscription that their rules forbid, or drop large messages, and say nothing.
"""

import logging
import time
from pathlib import Path

from ...wire.control import Status
from ...wire.topics import topic
from ..gap_list import Gap, append_gap
from ..names import day_of
from ..spans import iso_time

_PATIENCE_S = 15  # a quiet node sends every 5 s

log = logging.getLogger("melwire")


class AudioWatch:
    def __init__(self, node: str) -> None:
        self._node, self._stream = node, ""
        self._since_s: float | None = None  # when the stream was first online; None once it has been heard
        self._began_s = 0.0  # the same, in Unix time
        self.has_warned = False

    def on_audio(self) -> None:
        self._since_s = None

    def on_online(self, status: Status) -> None:
        if status.stream != self._stream:
            self._stream, self._since_s, self._began_s = status.stream, time.monotonic(), time.time()
        if self._since_s is not None and status.source != "ok":
            self._since_s = time.monotonic()
        if self._since_s is not None and time.monotonic() - self._since_s > _PATIENCE_S:
            self._warn()

    def record_if_unheard(self, ended: Status, node_folder: Path) -> float | None:
        """List a stream that came and went unheard, and return its seconds. Its samples are unknown."""
        if self._since_s is None or ended.stream != self._stream:
            return None
        self._since_s, seconds = None, round(time.time() - self._began_s, 3)
        self._warn()
        gap = Gap(ended.stream, 0, 0, iso_time(1000 * self._began_s), seconds)
        append_gap(node_folder / day_of(1000 * self._began_s), gap)
        return seconds

    def _warn(self) -> None:
        if not self.has_warned:
            log.warning(
                "none of %s's audio arrives; check its source, that the broker lets it write %s and this "
                "login read that, and the broker's limit on a message's size",
                *(self._node, topic(self._node, "audio")),
            )
        self.has_warned = True
