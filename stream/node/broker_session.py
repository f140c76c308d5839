"""A node's side of its connection: what runs while it is connected, and where each message goes."""

import asyncio
import contextlib
import logging

from ...codec.errors import BitstreamError
from ...config.broker import BrokerSettings
from ...config.send import SendSettings
from ..tasks import race
from ..transport.base import Connection, Message, RefusedError
from ..transport.link import BrokerChoice, Link
from ..wire.control import unpack_status
from ..wire.topics import Leaf, topic
from .budget import DailyBudget, MeteredConnection, cost_bytes
from .event_outbox import EventOutbox
from .feeder import Feeder
from .home_assistant import Announcer
from .pack_offer import PackOffer
from .status_reporter import Reporter
from .steering import Steering

_REFUSED_RETRY_S = 60.0

log = logging.getLogger("melwire")


class BrokerSession:
    def __init__(
        self,
        node: str,
        broker: BrokerChoice,
        settings: SendSettings,
        steering: Steering,
        feeder: Feeder,
        reporter: Reporter,
        events: EventOutbox,
        pack: PackOffer,
    ) -> None:
        self._node, self._settings, self._steering = node, settings, steering
        self._feeder, self._reporter, self._events, self._pack = feeder, reporter, events, pack
        self._keepalive_s = (broker if isinstance(broker, BrokerSettings) else BrokerSettings).keepalive_s
        self._announcer = Announcer(node, settings)
        self._link = Link(broker, self._on_message, reporter.will())
        self.budget: DailyBudget | None = None
        self.refusal: RefusedError | None = None
        self.name_is_taken = False
        self.ready, self.over = asyncio.Event(), asyncio.Event()

    @property
    def is_connected(self) -> bool:
        return self._link.connected

    @property
    def is_barred(self) -> bool:
        """Whether a refused login or a spent budget keeps it from connecting."""
        return bool(self.refusal or (self.budget and self.budget.spent.is_set()))

    async def keep(self) -> None:
        while not self.over.is_set():
            if self.budget:
                await self.budget.wait_for_room()
            try:
                await self._link.keep(self._session)
            except RefusedError as error:
                if not (self._settings.spool and self._settings.give_up_s is not None):
                    raise
                if not self.refusal:  # this run has an end, and its recording must not depend on a login
                    log.warning("%s; the audio goes to the spool", error)
                self.refusal = error
                await asyncio.sleep(_REFUSED_RETRY_S)

    async def _session(self, unmetered: Connection) -> None:
        feeder, budget = self._feeder, self.budget
        connection = MeteredConnection(unmetered, budget) if budget else unmetered
        try:
            ends = [
                self.over.wait(),
                *([budget.spent.wait(), budget.count_connection(self._keepalive_s)] if budget else []),
            ]
            await race(*ends, self._converse(connection))
            if not self.name_is_taken:
                await self._reporter.take_leave(
                    unmetered, budget_spent=bool(budget and budget.spent.is_set())
                )
        except BaseException:
            feeder.uplink.abandon()
            raise

    async def _converse(self, connection: Connection) -> None:
        feeder = self._feeder
        leaves: list[Leaf] = ["status", "sync"]
        leaves += ["ack"] if feeder.backlog else []
        leaves += ["set"] if self._steering.commands else []
        await connection.subscribe([*(topic(self._node, leaf) for leaf in leaves), *self._announcer.filters])
        await self._announcer.withdraw(connection)
        await self._reporter.greet(connection)
        self.refusal = None
        self.ready.set()
        jobs = [
            feeder.uplink.send(connection),
            self._reporter.report(connection),
            self._announcer.run(connection),
            self._events.run(connection),
            self._pack.run(connection),
        ]
        await race(*jobs, *([feeder.resender.send(connection)] if feeder.resender else []))

    def _on_message(self, message: Message) -> None:
        if self.budget:
            self.budget.charge(cost_bytes(message), has_come=True)
        if message.topic == topic(self._node, "set"):
            self._reporter.is_due |= self._steering.obey(message, self._feeder.channels)
        elif message.retained:
            return
        elif message.topic == topic(self._node, "sync"):
            self._feeder.request_sync()
        elif message.topic == topic(self._node, "ack") and self._feeder.resender:
            with contextlib.suppress(BitstreamError):
                self._feeder.resender.on_ack(message.payload)
        elif message.topic == topic(self._node, "eventack"):
            self._events.on_ack(message.payload)
        elif message.topic == topic(self._node, "packack"):
            self._pack.on_answer(message.payload)
        elif message.topic == self._reporter.topic:
            with contextlib.suppress(BitstreamError):
                if self._reporter.must_yield_to(unpack_status(message.payload)):
                    self.name_is_taken = True
                    self.over.set()
        else:
            self._announcer.on_message(message)
