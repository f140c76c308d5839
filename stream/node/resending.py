"""Sends from the spool what no recorder has acknowledged, in the room that live audio leaves."""

import asyncio
import time
from collections import deque

from ..queues import Queue
from ..tasks import wait
from ..transport.base import Connection, Message, TooLargeError
from ..wire.bundles import MAX_MESSAGE_BYTES, Bundle, pack_batch
from ..wire.control import Ack, unpack_ack
from ..wire.inquiries import is_answer
from ..wire.notices import Defragmenter, fragments, pack_notice
from ..wire.ranges import Ranges
from ..wire.topics import topic
from .inquirer import Inquirer
from .spool.backlog import Backlog
from .uplink import Uplink

FIRST_TIMEOUT_S, _MAX_TIMEOUT_S = 4.0, 30.0
_LIVE_PATIENCE_S = 20.0  # for live packets to be acknowledged; a recorder syncs at least every 10 s
_END_PATIENCE_S = 1.0
_MIN_BATCH_BYTES, _MAX_BATCH_BYTES = 256, 64 << 10
_BATCHES_IN_FLIGHT = 4
_MAX_HOLD_UP_S = 0.05  # what a batch may add to the delay of live audio
_MAX_HOLD_UP_ALONE_S = 2.0  # when there is none


class _Horizon:
    """How much of the live stream should have been acknowledged by now, and so is due to be sent again."""

    def __init__(self, stream: str) -> None:
        self.stream, self.has_ended = stream, False
        self._index = self._end = 0
        self._deadlines: deque[tuple[float, int]] = deque()

    def extend(self, bundle: Bundle) -> None:
        self._end, self.has_ended = bundle.end, bundle.is_last
        if bundle.is_last:
            self._deadlines = deque([(time.monotonic() + _END_PATIENCE_S, bundle.end + 1)])
        elif not self._deadlines or time.monotonic() + _LIVE_PATIENCE_S - self._deadlines[-1][0] > 1:
            self._deadlines.append((time.monotonic() + _LIVE_PATIENCE_S, bundle.end))
            self.advance()

    def advance(self, index: int = 0) -> int:
        self._index = max(self._index, index)
        while self._deadlines and self._deadlines[0][0] < time.monotonic():
            self._index = max(self._index, self._deadlines.popleft()[1])
        return self._index

    def stop_waiting(self) -> None:
        self.advance(self._end)


class Resender:
    def __init__(self, node: str, backlog: Backlog, uplink: Uplink) -> None:
        self._topic, self._backlog, self._uplink = topic(node, "backlog"), backlog, uplink
        self._acks: Queue[Ack] = Queue(1024, "drop_oldest")
        self._news, self._defragmenter = asyncio.Event(), Defragmenter()
        self.inquirer = Inquirer(self._news)
        self._live: _Horizon | None = None
        self._flights: list[Bundle] = []  # the last interval of each unacknowledged batch
        self._sent: dict[str, Ranges] = {}
        self._noticed: set[str] = set()  # the streams whose notices have gone out since `_sent` was cleared
        self._timeout_s = FIRST_TIMEOUT_S
        self.is_answered = False  # whether a recorder seems to be there
        self.untagged_streams: set[str] = set()  # of files whose tags the recorder did not keep

    def note(self, bundle: Bundle, *, is_live: bool) -> None:
        """Learn of a bundle that is on its way to the spool."""
        if is_live and (self._live is None or self._live.stream != bundle.stream):
            self._live = _Horizon(bundle.stream)
            self._news.set()
        if is_live and self._live:
            self._live.extend(bundle)

    def hurry(self) -> None:
        """Someone is waiting for the spool to empty."""
        if self._live and not self._live.has_ended:
            self._live.stop_waiting()
        self._news.set()

    def on_ack(self, payload: bytes) -> None:
        if (message := self._defragmenter.push("", payload)) and is_answer(message):
            self.inquirer.on_answer(message)
            self.is_answered |= not self._flights  # else they were sent before it came, and must go again
        elif message:
            self._acks.offer(unpack_ack(message))

    def start_over(self, stream: str) -> None:
        """A file is being read again."""
        self._sent.pop(stream, None)
        self._flights = [last for last in self._flights if last.stream != stream]
        self._live = None if self._live and self._live.stream == stream else self._live
        self.renew_notice(stream)

    def renew_notice(self, stream: str) -> None:
        self._noticed.discard(stream)

    async def settle(self) -> None:
        """Runs for the node's whole life, applying acknowledgements."""
        spool = self._backlog.spool

        def apply(stream: str, held: Ranges, is_filed: bool | None, has_tags: bool) -> tuple[bool, bool]:
            notice = spool.notice_of(stream)
            is_whole_file = bool(notice and notice.read and not held.holes(0, notice.read.packets))
            if has_tags:  # its notice may have come after its first audio
                self.untagged_streams.discard(stream)
            elif notice and notice.tags and held and is_filed is not False:
                self.untagged_streams.add(stream)
            if not (is_whole_file and is_filed is False):  # else its end goes again, after its notice
                spool.acknowledge(stream, held)
            return stream in spool, is_whole_file

        async for stream, held, is_filed, has_tags in self._acks:
            remains, is_whole_file = await self._backlog.call(apply, stream, held, is_filed, has_tags)
            if is_whole_file and is_filed is None:
                self.inquirer.on_old_recorder()
            spans = list(held)
            waiting = [last for last in self._flights if last.stream != stream or last.start not in held]
            if len(waiting) < len(self._flights) or not self.is_answered:
                self._flights, self.is_answered, self._timeout_s = waiting, True, FIRST_TIMEOUT_S
                if not spans:  # a recorder has just started
                    self._forget_flights()
                self._news.set()
            if spans and not remains:
                self._sent.pop(stream, None)
                self._noticed.discard(stream)
            if self._live and stream == self._live.stream and spans and spans[-1][0] > self._live.advance():
                self._live.advance(spans[-1][0])  # whatever it lacks before this will not come live
                self._news.set()

    async def send(self, connection: Connection) -> None:
        """Runs while connected."""
        self._forget_flights()
        self.inquirer.ask_again()
        self.is_answered, self._timeout_s = False, FIRST_TIMEOUT_S
        budget_bytes, active_s = _MIN_BATCH_BYTES, time.monotonic()
        while True:
            live = self._live if self._live and not self._live.has_ended else None
            if inquiry := self.inquirer.due_message():
                await self._send_parts(connection, [inquiry])
            if live:
                await self._send_notice(connection, live.stream)
            if batch := await self._next_batch(budget_bytes):
                await self._send_notice(connection, batch[0].stream)
                self._flights.append(batch[-1])
                self._sent.setdefault(batch[0].stream, Ranges()).add(batch[0].start, batch[-1].end)
                held_up_s = self._uplink.queueing_s(await self._send_batch(connection, batch))
                allowed_s, active_s = _MAX_HOLD_UP_S if live else _MAX_HOLD_UP_ALONE_S, time.monotonic()
                budget_bytes = budget_bytes * 2 if held_up_s < allowed_s / 2 else budget_bytes
                budget_bytes = budget_bytes // 2 if held_up_s > allowed_s else budget_bytes
                budget_bytes = min(max(budget_bytes, _MIN_BATCH_BYTES), _MAX_BATCH_BYTES)
            elif (self._sent or self._flights) and time.monotonic() - active_s > self._timeout_s:
                if self._flights:
                    self.is_answered, self._timeout_s = False, min(2 * self._timeout_s, _MAX_TIMEOUT_S)
                    budget_bytes = _MIN_BATCH_BYTES  # what is sent only to find a recorder should be small
                self._forget_flights()
            else:
                await wait(self._news, 0.5 if self._uplink.is_idle or not self._sent else 0.02)

    async def _next_batch(self, budget_bytes: int) -> list[Bundle]:
        if len(self._flights) >= (_BATCHES_IN_FLIGHT if self.is_answered else 1) or not self._uplink.is_idle:
            return []
        sent = {stream: Ranges(spans) for stream, spans in self._sent.items()}
        horizon = {self._live.stream: self._live.advance()} if self._live else {}
        return await self._backlog.call(self._backlog.spool.next_batch, sent, horizon, budget_bytes)

    async def _send_notice(self, connection: Connection, stream: str) -> None:
        if stream not in self._noticed:
            self._noticed.add(stream)
            if notice := await self._backlog.call(self._backlog.spool.notice_of, stream):
                await self._send_parts(connection, [pack_notice(notice)])

    async def _send_batch(self, connection: Connection, batch: list[Bundle]) -> float:
        return await self._send_parts(connection, [pack_batch([interval]) for interval in batch])

    async def _send_parts(self, connection: Connection, parts: list[bytes]) -> float:
        """Send `parts` in as few messages as the size limit allows; return the longest round trip."""
        waiting, round_trip_s = deque(parts), 0.0
        while waiting:
            limit = min(connection.limits.max_payload_bytes, MAX_MESSAGE_BYTES)
            taken = [waiting.popleft()]
            size = len(taken[0])
            while waiting and (size := size + len(waiting[0])) <= limit:
                taken.append(waiting.popleft())
            try:
                for payload in fragments(b"".join(taken), limit):
                    took_s = await connection.publish(Message(self._topic, payload), confirm=True)
                    round_trip_s = max(round_trip_s, took_s)
            except TooLargeError:
                if connection.limits.max_payload_bytes >= limit:
                    raise
                waiting.extendleft(reversed(taken))
        return round_trip_s

    def _forget_flights(self) -> None:
        self._flights, self._sent, self._noticed = [], {}, set()
