"""Puts one node's live messages in order, and counts what is wrong with them."""

from dataclasses import dataclass
from typing import NamedTuple

from ...codec.errors import BitstreamError
from ...codec.packets import Packet, StreamInfo
from .bundles import Bundle, check_fit, unpack_bundle
from .control import Status

SYNC_REQUEST_SPACING_S = 1.0
_MAX_UNEXPLAINED_GAP_S = 3600  # beyond the time that has passed here
_RIVAL_PATIENCE_S = 1.0  # beyond two packets' time, before another stream may take the node's place


@dataclass
class Counters:
    packets: int = 0
    duplicates: int = 0
    gaps: int = 0
    gap_s: float = 0
    lost_s: float = 0  # that the node coded, but that did not arrive whole
    unread_s: float = 0  # that arrived, and was dropped because the consumer was too slow
    wrong_model_s: float = 0  # that arrived, and whose model is not at hand
    malformed: int = 0  # including messages that are too large
    wrong_model: int = 0
    rival: int = 0  # messages from a second sender with this node's name


class Step(NamedTuple):
    """New packets of a stream."""

    stream: str
    info: StreamInfo
    packets: tuple[Packet, ...]
    origin_s: float  # Unix time of the stream's first sample
    restart: bool  # nothing before these belongs to the same timeline
    follows: bool  # directly on the step before
    after_unread: bool = False  # the steps just before it were dropped unread


class Tracker:
    def __init__(self) -> None:
        self.counters = Counters()
        self.ended = False
        self.info: StreamInfo | None = None
        self.level_db: int | None = None
        self._stream = ""
        self._next_index, self._doubted_end = 0, -1
        self._origin_s = self._heard_s = 0.0
        self._gone = False
        self._unread: Step | None = None  # the first of those dropped since the last that was passed on
        self._needs_sync, self._asked_s = False, -SYNC_REQUEST_SPACING_S

    def on_status(self, status: Status, retained: bool) -> None:
        if status.stream == self._stream:
            self._gone = status.state != "online"
        if status.state == "ended" and (status.stream == self._stream or not (retained or self._stream)):
            if self.info and not self.ended:  # at least the last packet has not come
                lost_s = max(1, (status.packets or 0) - self._next_index) * self.info.packet_s
                self.counters.gaps += 1
                self.counters.gap_s += lost_s
                self.counters.lost_s += lost_s
            self.ended = True

    def on_audio(self, payload: bytes, now_s: float) -> Step | None:
        step = self._step_for(payload, now_s)
        if step and (unread := self._unread):
            restart, self._unread = step.restart or unread.restart, None
            return step._replace(restart=restart, follows=False, after_unread=True)
        return step

    def on_unread_audio(self, payload: bytes, now_s: float) -> None:
        """Count a message that came but will not be decoded, so that the network is not blamed for it."""
        if step := self._step_for(payload, now_s):
            unread_s = len(step.packets) * step.info.packet_s
            self.counters.gaps += not self._unread and (step.follows or step.restart)
            self.counters.gap_s += unread_s
            self.counters.unread_s += unread_s
            self._unread = step if step.restart else self._unread or step

    def _step_for(self, payload: bytes, now_s: float) -> Step | None:
        try:
            return self._accept(unpack_bundle(payload), now_s)
        except BitstreamError:
            self.counters.malformed += 1
            return None

    def need_sync(self) -> None:
        self._needs_sync = True

    def should_ask_for_sync(self, now_s: float) -> bool:
        if ask := self._needs_sync and now_s - self._asked_s >= SYNC_REQUEST_SPACING_S:
            self._asked_s = now_s
        return ask

    def _accept(self, bundle: Bundle, now_s: float) -> Step | None:
        info, restart, silent_s = self.info, bundle.stream != self._stream, now_s - self._heard_s
        if info and not restart:
            check_fit(bundle, info)
            if (bundle.start - self._next_index) * info.packet_s > silent_s + _MAX_UNEXPLAINED_GAP_S:
                # Following one wild index would make duplicates of all the good packets after it.
                restart, self._doubted_end = bundle.start == self._doubted_end, bundle.end
                if not restart:
                    raise BitstreamError("a message is far ahead of its stream")
        elif info and not (self.ended or self._gone) and silent_s < 2 * info.packet_s + _RIVAL_PATIENCE_S:
            self.counters.rival += 1
            return None
        if restart or info is None:
            if bundle.info is None:
                self._needs_sync = True
                return None
            self._stream, self.info, self.ended, self._gone = bundle.stream, bundle.info, False, False
            info, self._next_index = (
                bundle.info,
                next(packet.index for packet in bundle.packets if packet.sync),
            )
        packets = bundle.packets
        if (repeated := self._next_index - packets[0].index) > 0:
            packets = packets[repeated:]
        if not packets or (self.ended and not restart):
            self.counters.duplicates += len(bundle.packets)
            return None
        if lost := packets[0].index - self._next_index:
            self.counters.gaps += 1
            self.counters.gap_s += lost * info.packet_s
            self.counters.lost_s += max(0, lost - bundle.missing) * info.packet_s
            self._needs_sync = True
        if bundle.info:
            self._needs_sync, self.level_db = False, bundle.level_db
            self._origin_s = bundle.captured_ms / 1000 - bundle.start * info.packet_s
        self.counters.packets += len(packets)
        self._next_index, self._heard_s, self.ended = bundle.end, now_s, bundle.is_last
        return Step(bundle.stream, info, packets, self._origin_s, restart, not (restart or lost))
