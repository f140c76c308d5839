"""A node's events on their way out. With a spool, each is kept there until a recorder has it on disk.

An event is announced once on `events`, for whoever listens. If no recorder answers, it is repeated on
`eventbacklog`, which listeners leave alone. The recorder knows a repeat by its id.

Events that have not ended, or are not yet certain, are kept in a second file, which the next run takes as
ended if this one is killed.
"""

import asyncio
import contextlib
import logging
import time
from collections import deque
from collections.abc import Callable
from itertools import islice
from pathlib import Path

from ...detect.events import Event
from ...storage.atomic import replace_file
from ..archive.event_list import append_events, event_lines, read_events
from ..tasks import Worker, wait
from ..transport.base import Connection, Message, RefusedError, TooLargeError
from ..wire.event_messages import MAX_EVENTS_A_MESSAGE, pack_events, unpack_event_ack
from ..wire.topics import Leaf, topic

SPOOL_FILE = "events.jsonl"
UNFINISHED_FILE = "unfinished-events.jsonl"
MOST_WAITING = 200_000
_MOST_UNANNOUNCED = 1000
_FIRST_TIMEOUT_S, _LONGEST_TIMEOUT_S = 2.0, 60.0
_GROWTH_S = 1.0  # of an unfinished event, before it is written again
_SPARE_LINES = 1000  # of answered events, beyond as many as are waiting, before the file is rewritten

log = logging.getLogger("melwire")


class EventOutbox:
    def __init__(self, node: str) -> None:
        self._node = node
        self._path: Path | None = None
        self._worker: Worker | None = None
        self._waiting: dict[str, tuple[Event, float]] = {}  # for a recorder, each with when it is due again
        self._unannounced: deque[Event] = deque()
        self._unfinished_ends_s: dict[str, float] = {}  # on disk, by id
        self._lines = 0
        self._is_refused = self._has_complained = False
        self._news, self._answered = asyncio.Event(), asyncio.Event()
        self.changed = asyncio.Event()
        self.dropped = self.answers = 0

    @property
    def waiting(self) -> int:
        """How many a recorder has yet to answer."""
        return len(self._waiting)

    async def open_spool(self, folder: Path) -> None:
        """Call it while the spool's lock is held."""
        self._path, self._worker = folder / SPOOL_FILE, Worker("event-spool")
        left = await self._worker.call(read_events, self._path)
        self._waiting, self._lines = {event.id: (event, 0) for event in left}, len(left)
        if unfinished := await self._worker.call(read_events, path := folder / UNFINISHED_FILE):
            self._wait_for_recorder(
                new := [event for event in unfinished if event.id not in self._waiting], 0
            )
            await self._store(append_events, self._path, new)
            await self._store(_replace_events, path, [])

    async def keep_unfinished(self, events: list[Event]) -> None:
        """They replace those that were kept."""
        kept_s, ends_s = self._unfinished_ends_s, {event.id: event.end_s for event in events}
        is_same = ends_s.keys() == kept_s.keys() and all(ends_s[id] - kept_s[id] < _GROWTH_S for id in ends_s)
        if self._path and not is_same:
            self._unfinished_ends_s = ends_s
            await self._store(_replace_events, self._path.with_name(UNFINISHED_FILE), events)

    def _wait_for_recorder(self, events: list[Event], due_s: float) -> None:
        self._waiting |= {event.id: (event, due_s) for event in events}
        self._lines += len(events)

    async def close(self) -> None:
        if self._worker:
            with contextlib.closing(self._worker):
                await self._rewrite(spare_lines=0)
        else:
            self.dropped += len(self._unannounced)

    async def add(self, events: list[Event], *, is_live: bool) -> None:
        """Those of a recording that is not live go to the recorder alone, and wait for room."""
        while not is_live and self.waiting + len(events) > max(MOST_WAITING, len(events)):
            await wait(self.changed, 1)
        if self._path:
            new = [event for event in events if event.id not in self._waiting]
            events = new[: max(0, MOST_WAITING - self.waiting)] if is_live else new
            self.dropped += len(new) - len(events)
            self._wait_for_recorder(events, time.monotonic() + _FIRST_TIMEOUT_S * is_live)
            await self._store(append_events, self._path, events)
        self._unannounced += events * is_live
        while len(self._unannounced) > _MOST_UNANNOUNCED:
            self._unannounced.popleft()
            self.dropped += not self._path
        self._news.set()

    def on_ack(self, payload: bytes) -> None:
        if [id for id in unpack_event_ack(payload) if self._waiting.pop(id, None)]:
            self.answers += 1
            self._answered.set()
            self._news.set()
            self.changed.set()

    async def wait_until_announced(self, is_connected: Callable[[], bool]) -> None:
        while self._unannounced and is_connected() and not self._is_refused:
            await wait(self.changed, 0.2)

    async def run(self, connection: Connection) -> None:
        """Runs while connected. A broker that will not have events stops no audio."""
        self._is_refused = False
        try:
            await self._send(connection)
        except (RefusedError, TooLargeError) as error:
            self._is_refused = True
            self._complain(f"events cannot be sent: {error}")
            await asyncio.Event().wait()

    async def _send(self, connection: Connection) -> None:
        while not (self._waiting or self._unannounced):
            await wait(self._news, None)
        if self._path:
            await connection.subscribe([topic(self._node, "eventack")])
        # A repeat starts small and grows with each answer, since a broker may drop large messages unsaid.
        timeout_s, count, repeat_s = _FIRST_TIMEOUT_S, 1, 0.0
        while True:
            while self._unannounced:
                await self._publish(connection, "events", [event := self._unannounced[0]])
                if self._unannounced and self._unannounced[0] is event:
                    self._unannounced.popleft()
                if event.id in self._waiting:
                    self._waiting[event.id] = event, time.monotonic() + _FIRST_TIMEOUT_S
                self.changed.set()
            await self._rewrite(_SPARE_LINES + self.waiting if self._waiting else 0)
            if self._answered.is_set():
                self._answered.clear()
                timeout_s, count, repeat_s = _FIRST_TIMEOUT_S, min(2 * count, MAX_EVENTS_A_MESSAGE), 0
            elif repeat_s and time.monotonic() >= repeat_s:
                timeout_s, count, repeat_s = min(2 * timeout_s, _LONGEST_TIMEOUT_S), 1, 0
            now_s = time.monotonic()
            due = [event for event, due_s in islice(self._waiting.values(), count) if due_s <= now_s]
            if due and not repeat_s:
                while len(due) > 1 and len(pack_events(due)) > connection.limits.max_payload_bytes:
                    del due[len(due) // 2 :]
                await self._publish(connection, "eventbacklog", due)
                repeat_s = time.monotonic() + timeout_s
            if not (self._unannounced or self._answered.is_set()):
                await wait(self._news, _FIRST_TIMEOUT_S / 4 if self._waiting else None)

    async def _publish(self, connection: Connection, leaf: Leaf, events: list[Event]) -> None:
        try:
            await connection.publish(Message(topic(self._node, leaf), pack_events(events)), confirm=True)
        except TooLargeError:
            if len(events) == 1:
                raise

    async def _rewrite(self, spare_lines: int) -> None:
        if self._path and self._lines - self.waiting > spare_lines:
            self._lines = self.waiting
            await self._store(_replace_events, self._path, [event for event, _ in self._waiting.values()])

    async def _store(
        self, write: Callable[[Path, list[Event]], None], path: Path, events: list[Event]
    ) -> None:
        assert self._worker
        try:
            await self._worker.call(write, path, events)
        except OSError as error:
            self._lines += _SPARE_LINES  # so that the file is written again, at the latest on closing
            self._complain(f"cannot write {path} ({error.strerror}); events are kept in memory meanwhile")

    def _complain(self, complaint: str) -> None:
        if not self._has_complained:
            self._has_complained = True
            log.warning("%s", complaint)


def _replace_events(path: Path, events: list[Event]) -> None:
    if events:
        replace_file(path, event_lines(events))
    else:
        path.unlink(missing_ok=True)
