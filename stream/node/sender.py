"""The sink that makes a node of a source."""

import asyncio
import contextlib
import logging
import time
from collections.abc import AsyncIterable, Awaitable, Collection
from typing import Any

from ...codec.errors import BitstreamError, InputError
from ...config.broker import BrokerSettings
from ...config.loading import from_arguments, pick
from ...config.send import SendSettings
from ...models import AnyModel, ModelChoice
from ..tasks import race, wait
from ..transport.base import Connection, Message, RefusedError
from ..transport.link import BrokerChoice, Link
from ..wire.control import Status, unpack_status
from ..wire.inquiries import Verdict
from ..wire.source_files import Coding
from ..wire.topics import Leaf, check_node_name, topic
from .budget import DailyBudget, MeteredConnection, cost_bytes
from .event_outbox import EventOutbox
from .feeder import Feeder, Item
from .home_assistant import Announcer
from .node_detectors import NodeDetectors
from .pack_offer import PackOffer
from .resending import FIRST_TIMEOUT_S, Resender
from .spool.backlog import Backlog
from .spool.other_senders import is_wanted
from .status_reporter import Reporter
from .steering import Steering

_UNREADABLE_PATIENCE_S = 10.0
_REFUSED_RETRY_S = 60.0
_HURRIED_GOODBYE_S = 2.0
_WATCH_EVERY_S, _IDLE_WATCH_EVERY_S = 0.2, 1.0
_GATE_SETTINGS = ["quiet_below_db", "quiet_band", "pre_roll_ms", "hold_ms"]

log = logging.getLogger("melwire")


class Sender:
    """Encodes blocks and publishes them as the node `node`. `options` are `SendSettings`, and `preset`.

    Without a spool it takes no audio until it has connected. With one it starts at once, and returns
    when a recorder has acknowledged everything. It is called once; `lost_s` and `is_delivered` then say
    how it went.
    """

    def __init__(
        self, node: str, broker: BrokerChoice = None, *, model: AnyModel | ModelChoice = None, **options: Any
    ) -> None:
        self.node = check_node_name(node)
        values = from_arguments(SendSettings, options, preset_of="send")
        self._settings = settings = pick(SendSettings, values)
        if isinstance(broker, str):
            broker = pick(BrokerSettings, values | {"broker": broker})
        self._keepalive_s = (broker if isinstance(broker, BrokerSettings) else BrokerSettings).keepalive_s
        self._steering = Steering(node, settings)
        choice = model if isinstance(model, ModelChoice) else ModelChoice(model)
        self._model = choice.load()
        self._feeder = Feeder(node, self._model, settings, self._steering, lambda: self._link.connected)
        self._events, self._pack = EventOutbox(node), PackOffer(node, self._model)
        if settings.has_detectors:
            self._feeder.detectors = NodeDetectors(
                node, settings, self._events, choice.device or "CPU", choice.precision
            )
        self._reporter = Reporter(node, settings, self._steering, self._feeder)
        self._announcer = Announcer(node, settings)
        self._link: Link = Link(broker, self._on_message, self._reporter.will())
        self._budget: DailyBudget | None = None
        self._refusal: RefusedError | None = None
        self._name_is_taken = self._is_draining = self._is_inquiring = False
        self._spool_is_open, self._ready, self._over = asyncio.Event(), asyncio.Event(), asyncio.Event()
        self.is_delivered = False  # the source ran to its end, and the spool is empty

    @property
    def status(self) -> Status:
        """What the node publishes about itself."""
        return self._reporter.status

    @property
    def lost_s(self) -> float:
        """What no archive can get: gaps in the source, and what the spool or else the link dropped."""
        feeder = self._feeder
        return feeder.gap_s + (feeder.backlog.dropped_s if feeder.backlog else feeder.uplink.dropped_s)

    @property
    def faulty_files(self) -> int:
        """Of the spool: those that are corrupt and were set aside, and those that cannot be read."""
        backlog = self._feeder.backlog
        return backlog.spool.corrupt_files + backlog.unreadable_files if backlog else 0

    @property
    def event_problems(self) -> list[str]:
        """Why events may be missing. None of it costs audio."""
        detectors, dropped = self._feeder.detectors, self._events.dropped
        problems = [f"{dropped} event(s) were lost"] * bool(dropped)
        if detectors and detectors.has_failed:
            return [*problems, "a detector failed"]
        if detectors and detectors.skipped_s:
            return [*problems, f"the detectors skipped {detectors.skipped_s:.1f} s of audio"]
        return problems

    def report_source(self, problem: str | None) -> None:
        """Say in the status why the source is lost; None when it is back."""
        self._feeder.source_problem = problem

    @property
    def coding(self) -> Coding:
        """The settings that change what is heard of a file."""
        names = ["bitrate", "packet_ms", "base_only", "full_band"]
        names += _GATE_SETTINGS if self._settings.quiet_below_db is not None else []
        values = {name: value for name in names if (value := getattr(self._settings, name)) is not None}
        as_floats = {name: float(value) for name, value in values.items() if type(value) is int}  # 12 is 12.0
        if self._feeder.detectors and self._feeder.detectors.gate_id:
            values["send_on"] = self._feeder.detectors.gate_id
        return {"model": self._model.model_id.hex()} | values | as_floats

    @property
    def has_recorder(self) -> bool:
        return bool(self._feeder.resender and self._feeder.resender.is_answered)

    def lost_apart_from_s(self, streams: Collection[str]) -> float:
        """Return `lost_s` without the spool's losses of these files' streams, which were made good."""
        dropped_s = self._feeder.backlog.spool.dropped_of_files_s if self._feeder.backlog else {}
        return round(self.lost_s - sum(dropped_s[stream] for stream in dropped_s if stream in streams), 6)

    def expect_ultrasound(self, has_ultrasound: bool) -> None:
        self._feeder.expect_ultrasound(has_ultrasound)

    async def keeps_ultrasound(self, sample_rate: int, channels: int, has_ultrasound: bool) -> bool:
        return await self._feeder.keeps_ultrasound(sample_rate, channels, has_ultrasound)

    async def open_backlog(self) -> Backlog:
        """Wait until this node has its spool."""
        await self._spool_is_open.wait()
        assert self._feeder.backlog
        return self._feeder.backlog

    async def inquire(
        self, coding: Coding, files: list[tuple[str, int]], patience_s: float | None
    ) -> list[Verdict] | None:
        """Ask the recorder about files. Without `patience_s`, `give_up_s` limits the wait."""
        assert self._feeder.resender
        asking = self._feeder.resender.inquirer.ask(coding, files, patience_s)
        if patience_s is not None:
            return await asking
        warning = asyncio.get_running_loop().call_later(
            FIRST_TIMEOUT_S, log.warning, "waiting for `melwire record`, 0.3 or later, to confirm the files"
        )
        self._is_inquiring = True
        try:
            return await asking
        finally:
            self._is_inquiring = False
            warning.cancel()

    async def wait_until_delivered(self) -> None:
        assert self._feeder.backlog and self._feeder.resender
        try:
            await self._drain(self._feeder.backlog, self._feeder.resender)
        finally:
            self._is_draining = False

    async def __call__(self, blocks: AsyncIterable[Item]) -> None:
        if self._reporter.started_s is not None:
            raise InputError("a Sender sends one stream; make another for the next")
        self._reporter.started_s = time.monotonic()
        chores = await self._open_spool()
        chores += [self._feeder.detectors.run()] if self._feeder.detectors else []
        try:
            await race(self._run(blocks), self._stay_connected(), *chores)
        finally:
            if self._budget:
                self._budget.close()
            await self._events.close()
            if self._feeder.backlog:
                await self._feeder.backlog.close()
            elif not (self.is_delivered or self._name_is_taken):
                self._feeder.uplink.abandon(for_good=True)
        if self._name_is_taken:
            raise InputError(f"another node is already sending as {self.node}; choose another `node=`")
        if self._refusal and not self.is_delivered:
            raise self._refusal

    async def _open_spool(self) -> list[Awaitable[None]]:
        settings, feeder, chores = self._settings, self._feeder, []
        if settings.spool:
            folder = settings.spool / self.node
            feeder.backlog = await Backlog.open(folder, settings)
            feeder.resender = Resender(self.node, feeder.backlog, feeder.uplink)
            await self._events.open_spool(folder)
            chores += [feeder.backlog.tend(), feeder.resender.settle()]
            if settings.daily_mb:
                self._budget = DailyBudget(folder / "usage.json", int(settings.daily_mb * 1e6))
        self._spool_is_open.set()
        return list(chores)

    async def _run(self, blocks: AsyncIterable[Item]) -> None:
        backlog = self._feeder.backlog
        await race(self._send_all(blocks), *([self._watch_for_an_end(backlog)] if backlog else []))
        self._over.set()
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(None if self.is_delivered else _HURRIED_GOODBYE_S):
                while self._link.connected:  # the session is saying goodbye, and its end ends the race
                    await asyncio.sleep(0.05)

    async def _send_all(self, blocks: AsyncIterable[Item]) -> None:
        backlog, resender = self._feeder.backlog, self._feeder.resender
        if not backlog:
            began_s = time.monotonic()
            try:
                await wait(self._ready, self._settings.give_up_s)
            except asyncio.CancelledError:
                self._feeder.count_absence(time.monotonic() - began_s)
                raise
        await self._feeder.feed(blocks)
        if self._feeder.detectors:
            await self._feeder.detectors.finish()
        if backlog and resender:
            await self._drain(backlog, resender)
        await self._events.wait_until_announced(lambda: self._link.connected)
        await self._feeder.uplink.finish()
        self._is_draining = False
        await self._pack.finish(expects_recorder=self.has_recorder)
        if backlog and self._pack.is_under_way:
            return
        self.is_delivered = not (backlog and (backlog.seconds or backlog.unreadable_files))

    async def _drain(self, backlog: Backlog, resender: Resender) -> None:
        await backlog.wait_until_stored()
        resender.hurry()
        self._is_draining = True
        said, since_s = False, time.monotonic()
        while backlog.seconds or backlog.unreadable_files:
            await wait(backlog.changed, 1)
            waited_s, sendable_s = (
                time.monotonic() - since_s,
                round(backlog.seconds - backlog.unreadable_s, 3),
            )
            if not sendable_s and waited_s > _UNREADABLE_PATIENCE_S:
                return
            if sendable_s and not (said or resender.is_answered) and waited_s > FIRST_TIMEOUT_S:
                log.warning("waiting for `melwire record` to acknowledge %.1f s of audio", sendable_s)
                said = True
        since_s = time.monotonic()
        while self._events.waiting:
            await wait(self._events.changed, 1)
            if not said and not self._events.answers and time.monotonic() - since_s > FIRST_TIMEOUT_S:
                log.warning(
                    "waiting for `melwire record`, 0.3 or later, to take %d event(s)", self._events.waiting
                )
                said = True

    async def _watch_for_an_end(self, backlog: Backlog) -> None:
        """Return when there is a reason to stop waiting for a recorder."""
        assert self._feeder.resender
        give_up_s, inquirer = self._settings.give_up_s, self._feeder.resender.inquirer
        is_waiting, progress, progress_s = False, (0.0, 0, 0), time.monotonic()
        while True:
            await asyncio.sleep(_WATCH_EVERY_S if is_waiting else _IDLE_WATCH_EVERY_S)
            was_waiting = is_waiting
            is_waiting = self._is_draining or self._is_inquiring or self._feeder.is_waiting_for_room
            if (
                state := (backlog.seconds, inquirer.answers, self._events.answers)
            ) != progress or not was_waiting:
                progress, progress_s = state, time.monotonic()
            if is_waiting and is_wanted(backlog.spool.folder):
                log.info("the next run of this node has started, and takes the spool over")
                return
            if (
                is_waiting
                and give_up_s is not None
                and (backlog.seconds or self._is_inquiring or self._events.waiting)
            ):
                if self._refusal or (self._budget and self._budget.spent.is_set()):
                    return
                if time.monotonic() - progress_s > give_up_s:
                    log.warning("no recorder has taken any audio for %g s; giving up for now", give_up_s)
                    return

    async def _stay_connected(self) -> None:
        while not self._over.is_set():
            if self._budget:
                await self._budget.wait_for_room()
            try:
                await self._link.keep(self._session)
            except RefusedError as error:
                if not (self._settings.spool and self._settings.give_up_s is not None):
                    raise
                if not self._refusal:  # this run has an end, and its recording must not depend on a login
                    log.warning("%s; the audio goes to the spool", error)
                self._refusal = error
                await asyncio.sleep(_REFUSED_RETRY_S)

    async def _session(self, unmetered: Connection) -> None:
        feeder, budget = self._feeder, self._budget
        connection = MeteredConnection(unmetered, budget) if budget else unmetered
        try:
            ends = [
                self._over.wait(),
                *([budget.spent.wait(), budget.count_connection(self._keepalive_s)] if budget else []),
            ]
            await race(*ends, self._converse(connection))
            if not self._name_is_taken:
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
        await connection.subscribe([*(topic(self.node, leaf) for leaf in leaves), *self._announcer.filters])
        await self._announcer.withdraw(connection)
        await self._reporter.greet(connection)
        self._refusal = None
        self._ready.set()
        jobs = [
            feeder.uplink.send(connection),
            self._reporter.report(connection),
            self._announcer.run(connection),
            self._events.run(connection),
            self._pack.run(connection),
        ]
        await race(*jobs, *([feeder.resender.send(connection)] if feeder.resender else []))

    def _on_message(self, message: Message) -> None:
        if self._budget:
            self._budget.charge(cost_bytes(message), has_come=True)
        if message.topic == topic(self.node, "set"):
            self._reporter.is_due |= self._steering.obey(message, self._feeder.channels)
        elif message.retained:
            return
        elif message.topic == topic(self.node, "sync"):
            self._feeder.request_sync()
        elif message.topic == topic(self.node, "ack") and self._feeder.resender:
            with contextlib.suppress(BitstreamError):
                self._feeder.resender.on_ack(message.payload)
        elif message.topic == topic(self.node, "eventack"):
            self._events.on_ack(message.payload)
        elif message.topic == topic(self.node, "packack"):
            self._pack.on_answer(message.payload)
        elif message.topic == self._reporter.topic:
            with contextlib.suppress(BitstreamError):
                if self._reporter.must_yield_to(unpack_status(message.payload)):
                    self._name_is_taken = True
                    self._over.set()
        else:
            self._announcer.on_message(message)
