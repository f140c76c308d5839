"""Archives nodes' packets as they are, and acknowledges those that are safely on disk."""

import asyncio
import contextlib
import hashlib
import logging
import os
import time
from typing import Any

from ....config.loading import from_arguments, pick
from ....config.record import RecordSettings, split_shard
from ...queues import Queue
from ...tasks import Worker, cancel, race, wait
from ...transport.base import Connection, Message, RefusedError, TooLargeError
from ...transport.inbox import MAX_NODES, Inbox
from ...transport.link import BrokerChoice, Link
from ...wire.control import MAX_ACK_SPANS, unpack_ack
from ...wire.event_messages import EVENT_LEAVES
from ...wire.inquiries import is_answer
from ...wire.notices import is_fragment
from ...wire.topics import ANY_NODE, Leaf, split_topic, topic
from ...wire.tracking import Counters
from .store import Store

_MESSAGES_AT_ONCE = 1000
_GATHER_S, _COMMIT_EVERY_S = 0.02, 0.2
_GOODBYE_S = 1
_ACK_BYTES, _ACK_SPAN_BYTES = 64, 28  # at most
_AUDIO_LEAVES: tuple[Leaf, ...] = ("audio", "backlog")
_OTHER_LEAVES: tuple[Leaf, ...] = (*EVENT_LEAVES, "pack")

log = logging.getLogger("melwire")


def shard_of(node: str, shards: int) -> int:
    """Return 1 to `shards`. Each shard bids for the node, so a new shard takes only its own share."""
    return max(range(1, shards + 1), key=lambda shard: hashlib.sha256(f"{shard}/{node}".encode()).digest())


def _is_audio_ack(reply: Message) -> bool:
    return reply.topic.endswith("/ack") and bool(reply.payload)


class _Replies:
    """Only a stream's newest acknowledgement waits, since it includes the earlier ones."""

    def __init__(self) -> None:
        self._waiting: dict[tuple[object, ...], Message] = {}
        self._news, self._is_closed = asyncio.Event(), False

    def offer(self, reply: Message) -> None:
        if not _is_audio_ack(reply) or is_answer(reply.payload) or is_fragment(reply.payload):
            self._waiting[reply.topic, reply.payload] = reply
        else:
            ack = unpack_ack(reply.payload)
            self._waiting[reply.topic, ack.stream, bool(ack.held)] = reply
        if len(self._waiting) > 2 * MAX_NODES:  # its node sends again, and is answered again
            del self._waiting[next(iter(self._waiting))]
        self._news.set()

    def close(self) -> None:
        self._is_closed = True
        self._news.set()

    async def take(self) -> Message | None:
        """Return None once it is closed and empty."""
        while not self._waiting and not self._is_closed:
            await wait(self._news, None)
        return self._waiting.pop(next(iter(self._waiting))) if self._waiting else None


class Recorder:
    """Archives every node under `folder`. `options` are the fields of `RecordSettings`. It loads no model."""

    def __init__(self, folder: str | os.PathLike[str], broker: BrokerChoice = None, **options: Any) -> None:
        self._folder, self._settings = (
            RecordSettings.options()["dir"].accept(folder, "folder"),
            pick(RecordSettings, from_arguments(RecordSettings, options)),
        )
        self._shard, self._shards = split_shard(self._settings.shard)
        self.inbox = Inbox()
        self._link = Link(broker, self._deliver)
        self._store: Store | None = None
        self._is_mine: dict[str, bool] = {}
        self._newcomers: Queue[str] = Queue(MAX_NODES, "drop_oldest")
        self._replies = _Replies()
        self.listening = asyncio.Event()  # set once subscribed

    @property
    def counters(self) -> dict[str, Counters]:
        return dict(self._store.counters) if self._store else {}

    @property
    def has_lost_audio(self) -> bool:
        """Whether this run has left a gap that no spool is expected to fill, or could not store audio."""
        return bool(self._store and self._store.has_lost_audio)

    async def run(self) -> None:
        """Record until cancelled; then finish every file."""
        self._store = store = Store(self._folder, self._settings)
        link = asyncio.create_task(self._link.keep(self._session, self._subscribe))
        with contextlib.closing(Worker("archive")) as worker:
            try:
                await race(asyncio.shield(link), self._file(worker, store))
            finally:
                try:
                    self.inbox.close()
                    messages = await self.inbox.take(len(self.inbox))
                    for ack in await worker.call(lambda: store.file(messages) + store.close()):
                        self._replies.offer(ack)
                    self._replies.close()
                    await asyncio.wait([link], timeout=_GOODBYE_S if self._link.connected else 0)
                finally:
                    await cancel([link])

    async def _file(self, worker: Worker, store: Store) -> None:
        committed_s = 0.0
        while True:
            messages = await self.inbox.take(_MESSAGES_AT_ONCE, _COMMIT_EVERY_S)
            room_bytes = self._link.broker.limits.max_payload_bytes - _ACK_BYTES
            store.limit_acks(min(max(2, room_bytes // _ACK_SPAN_BYTES), MAX_ACK_SPANS))
            replies = await worker.call(store.file, messages)
            if time.monotonic() - committed_s >= min(_COMMIT_EVERY_S, self._settings.sync_s):
                replies += await worker.call(store.commit)
                committed_s = time.monotonic()
            for reply in replies:
                self._replies.offer(reply)
            if len(messages) < _MESSAGES_AT_ONCE:
                await asyncio.sleep(_GATHER_S)  # a thread's wake-up costs more than a message

    def _deliver(self, message: Message) -> None:
        if self._shards > 1 and (address := split_topic(message.topic)):
            node = address[0]
            if node not in self._is_mine and len(self._is_mine) < 10 * MAX_NODES:
                self._is_mine[node] = shard_of(node, self._shards) == self._shard
                if self._is_mine[node]:
                    self._newcomers.offer(node)
            if not self._is_mine.get(node):
                return
        self.inbox.deliver(message)

    async def _subscribe(self, connection: Connection) -> None:
        known = [node for node, mine in self._is_mine.items() if mine]
        await _subscribe_to_audio(connection, known if self._shards > 1 else [ANY_NODE])
        await connection.subscribe([topic(ANY_NODE, "status")])
        try:
            await connection.subscribe([topic(ANY_NODE, leaf) for leaf in _OTHER_LEAVES])
        except RefusedError as error:  # as by rules that were written for audio alone
            log.warning("events and models are not archived: %s", error)
        self.listening.set()

    async def _session(self, connection: Connection) -> None:
        async def welcome() -> None:
            while True:
                await _subscribe_to_audio(connection, await self._newcomers.take(_MESSAGES_AT_ONCE))

        async def reply() -> None:
            may_acknowledge = False  # the first is confirmed, so that a login that may not is told why
            while message := await self._replies.take():
                is_first_ack = _is_audio_ack(message) and not may_acknowledge
                with contextlib.suppress(TooLargeError):  # the next acknowledgement is shorter
                    await connection.publish(message, confirm=is_first_ack)
                    may_acknowledge |= is_first_ack

        await race(welcome(), reply())


async def _subscribe_to_audio(connection: Connection, nodes: list[str]) -> None:
    if nodes:
        await connection.subscribe([topic(node, leaf) for node in nodes for leaf in _AUDIO_LEAVES])
