"""One node's health, from its statuses and its audio messages. Nothing is decoded here.

A broker retains a node's last status even if the node dies while the broker is down, so "online" holds only
until it expires, or for as long as audio comes. Statuses may be far apart, so audio is believed over them:
it says whether the node is quiet, and when it stops with no status after it, that the node has gone.
"""

import math
import time
from collections import deque
from dataclasses import dataclass
from itertools import takewhile
from operator import sub

from ..codec.errors import BitstreamError
from ..detect.events import Event
from ..stream.transport.base import Message
from ..stream.wire.control import Status, unpack_status
from ..stream.wire.event_messages import unpack_events
from ..stream.wire.tracking import Step, Tracker

STALL_S = 12.0  # over two of a quiet node's messages
_RATE_WINDOW_S = 12.0
_MAX_WINDOW_MESSAGES = 1000
_DELAY_WINDOW_S = 0.9  # the least delay in it is shown, since a message may have waited to be read
_RIVAL_S = 2.0  # no node restarts this soon after its audio without its will coming first
_FRAMING_BYTES = 4 + 52  # of MQTT, without its topic; of TCP with timestamps, and IPv4
_ORDINARY_TOP_HZ = 20_000
_SENDING = ("online", "quiet", "muted")
_DOWN = ("offline", "ended", "capped")

_Totals = tuple[float, int, int]  # seconds of audio, bytes of the codec, bytes on the wire


@dataclass(frozen=True)
class Figures:
    """None is "not known", or "does not apply"."""

    node: str
    state: str  # a status's condition, "stalled" (connected, but sending no audio) or "unknown"
    level_db: float | None
    codec_kbps: float | None
    wire_kbps: float | None
    delay_s: float | None  # from the end of a packet's capture to its arrival, if both clocks are right
    gaps: int  # seen from here
    gap_s: float
    node_gaps: int  # as the node reports
    spool_s: float | None
    spool_dropped_s: float | None
    bad_messages: int
    wrong_model: bool
    name_conflicts: int
    sample_rate: int | None
    channels: int | None
    packet_ms: int | None
    layers: str
    tags: dict[str, str]
    problem: str | None
    has_counters: bool  # False if the node's own counts are 0 only because no status has given them
    since_s: float | None  # Unix time at which it entered its state
    is_since_known: bool  # False if it was in that state already when it was first heard of
    unheard_s: float | None  # since its last message
    version: str | None
    model_id: str | None
    top_hz: float | None  # the highest frequency that its stream can hold
    commands: str | None  # which it obeys: "mute" or "all"
    muted: bool
    bitrate_kbps: float | None  # its target
    event: dict[str, str | float] | None  # its latest

    @property
    def is_up(self) -> bool:
        return self.state not in (*_DOWN, "unknown")


class Watch:
    def __init__(self) -> None:
        self.tracker = Tracker()
        self._status = Status("online", "")  # audio may come first
        self._has_counters = False
        self._expires_s = self._audio_due_s = -math.inf
        self._stream = ""
        self._audio_s = self._status_s = -math.inf  # when each last came, if it was not retained
        self._is_audio_quiet = False
        self._noted: tuple[str, float | None, bool] = "", None, False  # a state, since when, and if exactly
        self._version: str | None = None
        self._event: Event | None = None
        self.lacked_model_id = b""  # for whoever decodes to set
        self._totals: _Totals = 0.0, 0, 0
        # Each message's time of arrival and delay, and the totals before it.
        self._window: deque[tuple[float, float, _Totals]] = deque(maxlen=_MAX_WINDOW_MESSAGES)

    def on_status(self, message: Message) -> None:
        try:
            status = unpack_status(message.payload)
        except BitstreamError:
            self.tracker.counters.malformed += 1
            return
        now_s, earlier = time.monotonic(), self._status
        if self._is_rival(status, now_s):
            return
        self._note_state()
        was_stalling = earlier.condition in _SENDING and now_s <= self._expires_s
        if status.condition in _SENDING and not was_stalling:
            self._audio_due_s = now_s + STALL_S
        if status.muted != earlier.muted:
            self._window.clear()
        self._expires_s = now_s + status.remaining_s(retained=message.retained, now_s=time.time())
        self._status = status.following(earlier)
        self._has_counters |= not status.is_will
        self.tracker.on_status(status, message.retained)
        if not status.is_will:
            self._version = status.version
        if not message.retained:
            self._status_s = now_s
        self._note_state(message.retained)

    def on_events(self, message: Message) -> None:
        try:
            self.note_events(unpack_events(message.payload))
        except BitstreamError:
            self.tracker.counters.malformed += 1

    def note_events(self, events: list[Event]) -> None:
        known = filter(None, [self._event, *events])
        self._event = max(known, key=lambda one: one.captured_s or 0, default=None)

    def on_audio(self, message: Message) -> Step | None:
        now_s = time.monotonic()
        if is_late := now_s > self._audio_due_s:
            self._note_state()
        step = self.tracker.on_audio(message.payload, now_s)
        self._expires_s = max(self._expires_s, now_s + STALL_S)
        if step:
            each_s = step.info.packet_s
            self._stream, self._audio_due_s = step.stream, now_s + STALL_S
            delay_s = time.time() - step.origin_s - (step.packets[-1].index + 1) * each_s
            self._window.append((now_s, delay_s, self._totals))
            audio_s, codec_bytes, wire_bytes = self._totals
            for packet in step.packets:
                audio_s, codec_bytes = audio_s + each_s, codec_bytes + len(packet.payload)
            wire_bytes += len(message.payload) + len(message.topic) + _FRAMING_BYTES
            self._totals = audio_s, codec_bytes, wire_bytes
            is_news = is_late or self._status_s >= self._audio_s or not self._noted[0]
            was_quiet, self._is_audio_quiet = self._is_audio_quiet, not step.packets[-1].payload
            self._audio_s = now_s
            if is_news or was_quiet != self._is_audio_quiet:
                self._note_state()
        return step

    def state(self) -> str:
        now_s, status = time.monotonic(), self._status
        if status.state == "online" and now_s > self._expires_s:
            return "offline"
        if status.condition not in _SENDING:
            return status.condition
        if now_s > self._audio_due_s:
            # A quiet node's status may follow its last audio by half the time that audio is awaited.
            has_spoken_since = self._status_s > self._audio_s + STALL_S / 2
            return "stalled" if has_spoken_since else "offline"
        if status.muted or self._status_s > self._audio_s or self._audio_s == -math.inf:
            return status.condition
        return "quiet" if self._is_audio_quiet else "online"

    def _note_state(self, is_retained: bool = False) -> None:
        """Keep the time at which the state began. One that follows a silence dates from its start."""
        state, status, (earlier, _, _) = self.state(), self._status, self._noted
        if state == earlier or not (earlier or self._status.stream or self._stream):
            return
        now_s, unix_s = time.monotonic(), time.time()
        last_s = self._audio_s if state == "stalled" else max(self._audio_s, self._status_s)
        if state in ("stalled", "offline") and status.state == "online" and last_s > -math.inf:
            self._noted = state, unix_s - (now_s - last_s), True
        elif (is_retained or state == "offline") and status.sent_s and state in _DOWN:
            self._noted = state, status.sent_s, True
        elif earlier and not is_retained:
            self._noted = state, unix_s, True
        else:
            is_new = self._has_counters and status.uptime_s < _RIVAL_S
            self._noted = state, (is_retained and status.sent_s) or unix_s, is_new

    def figures(self, node: str, *, connected: bool) -> Figures:
        now_s, status, state = time.monotonic(), self._status, self.state()
        self._note_state()
        if not connected and status.state == "online":
            state = "unknown"
        while self._window and now_s - self._window[0][0] > _RATE_WINDOW_S:
            self._window.popleft()
        flowing, is_current = state in _SENDING and bool(self._window), state not in ("offline", "unknown")
        audio_s, codec_bytes, wire_bytes = map(
            sub, self._totals, self._window[0][2] if flowing else self._totals
        )
        info, counters = self.tracker.info, self.tracker.counters
        level_db = self.tracker.level_db if flowing and state == "online" else status.level_db
        if state == "quiet" and not status.quiet:  # the status is from before the silence
            level_db = None
        heard_s = max(self._audio_s, self._status_s)
        return Figures(
            node,
            state,
            level_db=level_db if state in ("online", "quiet") else None,
            codec_kbps=round(codec_bytes / 125 / audio_s, 2) if flowing else None,
            wire_kbps=round(wire_bytes / 125 / audio_s, 2) if flowing else None,
            delay_s=round(self._delay_s(), 3) if flowing else None,
            gaps=counters.gaps,
            gap_s=round(counters.gap_s, 2),
            node_gaps=status.gaps,
            spool_s=status.spool_s if is_current else None,
            spool_dropped_s=status.spool_dropped_s,
            bad_messages=counters.malformed + counters.rival,
            wrong_model=bool(info and state not in _DOWN and info.model_id == self.lacked_model_id),
            name_conflicts=status.name_conflicts,
            sample_rate=info.sample_rate if info else None,
            channels=info.channels if info else None,
            packet_ms=info.packet_ms if info else None,
            layers=status.layers,
            tags=status.tags,
            problem=status.problem if is_current else None,
            has_counters=self._has_counters,
            since_s=round(self._noted[1], 1) if self._noted[1] and state != "unknown" else None,
            is_since_known=self._noted[2],
            unheard_s=round(now_s - heard_s, 1) if heard_s > -math.inf else None,
            version=self._version,
            model_id=info.model_id.hex() if info else None,
            top_hz=min(info.sample_rate / 2, _ORDINARY_TOP_HZ * info.speed) if info else None,
            commands=status.commands if is_current and status.state == "online" else None,
            muted=status.muted,
            bitrate_kbps=status.bitrate_kbps,
            event=self._event.to_dict() if self._event else None,
        )

    def _delay_s(self) -> float:
        since_s = self._window[-1][0] - _DELAY_WINDOW_S
        return min(one[1] for one in takewhile(lambda one: one[0] > since_s, reversed(self._window)))

    def _is_rival(self, status: Status, now_s: float) -> bool:
        """A second, younger node with this name, which is about to leave. Its counters are not ours."""
        current = self._status
        return (
            status.state == current.state == "online"
            and status.stream != current.stream == self._stream
            and status.uptime_s < current.uptime_s
            and not self.tracker.ended
            and bool(self._window)
            and now_s - self._window[-1][0] < _RIVAL_S
        )
