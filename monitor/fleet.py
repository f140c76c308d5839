"""Listens to every node on a broker."""

import asyncio
import logging
import time
from collections.abc import Callable

from ..codec.errors import InputError
from ..stream.node.live_encoder import bitrate_limits
from ..stream.queues import Queue
from ..stream.tasks import race
from ..stream.transport.base import BrokerError, Connection, Message, RefusedError
from ..stream.transport.inbox import MAX_NODES
from ..stream.transport.link import BrokerChoice, Link
from ..stream.wire.control import unpack_command
from ..stream.wire.topics import ANY_NODE, split_topic, topic
from ..stream.wire.tracking import Step
from .health import Figures, Watch

_PATIENCE_S = 0.06  # which divides no usual packet's length, so that some messages of each node wait little

log = logging.getLogger("melwire")


class Fleet:
    def __init__(self, broker: BrokerChoice, on_step: Callable[[str, Step], None] | None = None) -> None:
        self.link = Link(broker, self._deliver)
        self.watches: dict[str, Watch] = {}
        self._on_step = on_step
        self._sync_requests: Queue[str] = Queue(MAX_NODES, "drop_oldest")
        self._connection: Connection | None = None

    def figures(self) -> list[Figures]:
        return self._figures(connected=self.link.connected)

    async def run(self) -> None:
        await self.link.keep(self._ask_for_syncs, self._subscribe)

    async def look(self, listen_s: float) -> list[Figures]:
        """Connect once, listen for `listen_s`, and return what was learned."""
        async with self.link.broker.connect(self._deliver) as connection:
            await self._subscribe(connection)
            await race(self._ask_for_syncs(connection), connection.lost(), asyncio.sleep(listen_s))
        return self._figures(connected=True)

    async def steer(self, node: str, payload: bytes) -> None:
        """Pass a command on, unless the node is known to refuse it. Only its status says that it obeyed."""
        command = unpack_command(payload)
        if not (self._connection and self.link.connected):
            raise BrokerError("the monitor has lost the broker")
        figures = self.watches[node].figures(node, connected=True)
        if not figures.is_up:
            raise InputError(f"{node} is not connected")
        if not figures.commands or (
            figures.commands == "mute" and (command.bitrate, command.layers) != (None, None)
        ):
            raise InputError(f"{node} does not allow that; start it with `allow_set=True`")
        low, high = bitrate_limits(figures.channels or 1)
        if command.bitrate is not None and not low <= command.bitrate <= high:
            raise InputError(f"the bitrate must be from {low} to {high} kbps")
        await self._connection.publish(Message(topic(node, "set"), payload), confirm=True)

    def _figures(self, *, connected: bool) -> list[Figures]:
        return [self.watches[node].figures(node, connected=connected) for node in sorted(self.watches)]

    async def _subscribe(self, connection: Connection) -> None:
        await connection.subscribe(
            [topic(ANY_NODE, "status"), topic(ANY_NODE, "audio")], patience_s=_PATIENCE_S
        )
        self._connection = connection
        try:
            await connection.subscribe([topic(ANY_NODE, "events")])
        except RefusedError as error:  # by rules that were written before there were events
            log.warning("%s; no events will be shown", error)

    async def _ask_for_syncs(self, connection: Connection) -> None:
        async for node in self._sync_requests:
            await connection.publish(Message(topic(node, "sync"), b""))

    def _deliver(self, message: Message) -> None:
        node, leaf = split_topic(message.topic) or ("", "")
        if leaf == "status" and not message.payload:
            self.watches.pop(node, None)
            return
        if node and leaf != "events" and node not in self.watches and len(self.watches) < MAX_NODES:
            self.watches[node] = Watch()
        if not (watch := self.watches.get(node)):
            return
        if leaf == "status":
            watch.on_status(message)
        elif leaf == "events":
            watch.on_events(message)
        elif not message.retained:
            if (step := watch.on_audio(message)) and self._on_step:
                self._on_step(node, step)
            if watch.tracker.should_ask_for_sync(time.monotonic()):
                self._sync_requests.offer(node)
