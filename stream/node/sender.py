"""The sink that makes a node of a source."""

import asyncio
import contextlib
import time
from collections.abc import AsyncIterable, Awaitable, Collection
from typing import Any

from ...codec.errors import InputError
from ...config.broker import BrokerSettings
from ...config.loading import from_arguments, pick
from ...config.send import SendSettings
from ...models import AnyModel, ModelChoice
from ..tasks import race, wait
from ..transport.link import BrokerChoice
from ..wire.control import Status
from ..wire.source_files import Coding
from ..wire.topics import check_node_name
from .broker_session import BrokerSession
from .budget import DailyBudget
from .event_outbox import EventOutbox
from .feeder import Feeder, Item
from .node_detectors import NodeDetectors
from .pack_offer import PackOffer
from .recorder_wait import RecorderWait
from .resending import Resender
from .spool.backlog import Backlog
from .status_reporter import Reporter
from .steering import Steering

_HURRIED_GOODBYE_S = 2.0
_GATE_SETTINGS = ["quiet_below_db", "quiet_band", "pre_roll_ms", "hold_ms"]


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
        self._steering = Steering(node, settings)
        choice = model if isinstance(model, ModelChoice) else ModelChoice(model)
        self._model = choice.load()
        self._feeder = Feeder(node, self._model, settings, self._steering, lambda: self._session.is_connected)
        self._events, self._pack = EventOutbox(node), PackOffer(node, self._model)
        if settings.has_detectors:
            self._feeder.detectors = NodeDetectors(
                node, settings, self._events, choice.device or "CPU", choice.precision
            )
        self._reporter = Reporter(node, settings, self._steering, self._feeder)
        self._session: BrokerSession = BrokerSession(
            node, broker, settings, self._steering, self._feeder, self._reporter, self._events, self._pack
        )
        self._wait: RecorderWait | None = None  # with a spool
        self._spool_is_open = asyncio.Event()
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

    def untagged_apart_from(self, streams: Collection[str]) -> int:
        """Return how many other files' audio the recorder has taken without their tags."""
        return len(self._feeder.resender.untagged_streams - set(streams)) if self._feeder.resender else 0

    def expect_ultrasound(self, has_ultrasound: bool) -> None:
        self._feeder.expect_ultrasound(has_ultrasound)

    async def keeps_ultrasound(self, sample_rate: int, channels: int, has_ultrasound: bool) -> bool:
        return await self._feeder.keeps_ultrasound(sample_rate, channels, has_ultrasound)

    async def recorder_wait(self) -> RecorderWait:
        """Wait until this node has its spool."""
        await self._spool_is_open.wait()
        assert self._wait
        return self._wait

    async def __call__(self, blocks: AsyncIterable[Item]) -> None:
        if self._reporter.started_s is not None:
            raise InputError("a Sender sends one stream; make another for the next")
        self._reporter.started_s = time.monotonic()
        chores = await self._open_spool()
        chores += [self._feeder.detectors.run()] if self._feeder.detectors else []
        try:
            await race(self._run(blocks), self._session.keep(), *chores)
        finally:
            if self._session.budget:
                self._session.budget.close()
            await self._events.close()
            if self._feeder.backlog:
                await self._feeder.backlog.close()
            elif not (self.is_delivered or self._session.name_is_taken):
                self._feeder.uplink.abandon(for_good=True)
        if self._session.name_is_taken:
            raise InputError(f"another node is already sending as {self.node}; choose another `node=`")
        if self._session.refusal and not self.is_delivered:
            raise self._session.refusal

    async def _open_spool(self) -> list[Awaitable[None]]:
        settings, feeder, chores = self._settings, self._feeder, []
        if settings.spool:
            folder = settings.spool / self.node
            feeder.backlog = await Backlog.open(folder, settings)
            feeder.resender = Resender(self.node, feeder.backlog, feeder.uplink)
            await self._events.open_spool(folder)
            self._wait = RecorderWait(feeder, self._events, self._session, settings.give_up_s)
            chores += [feeder.backlog.tend(), feeder.resender.settle()]
            if settings.daily_mb:
                self._session.budget = DailyBudget(folder / "usage.json", int(settings.daily_mb * 1e6))
        self._spool_is_open.set()
        return list(chores)

    async def _run(self, blocks: AsyncIterable[Item]) -> None:
        await race(self._send_all(blocks), *([self._wait.watch_for_an_end()] if self._wait else []))
        self._session.over.set()
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(None if self.is_delivered else _HURRIED_GOODBYE_S):
                while self._session.is_connected:  # the session is saying goodbye, and its end ends the race
                    await asyncio.sleep(0.05)

    async def _send_all(self, blocks: AsyncIterable[Item]) -> None:
        backlog = self._feeder.backlog
        if not backlog:
            began_s = time.monotonic()
            try:
                await wait(self._session.ready, self._settings.give_up_s)
            except asyncio.CancelledError:
                self._feeder.count_absence(time.monotonic() - began_s)
                raise
        await self._feeder.feed(blocks)
        if self._feeder.detectors:
            await self._feeder.detectors.finish()
        if self._wait:
            await self._wait.drain()
        await self._events.wait_until_announced(lambda: self._session.is_connected)
        await self._feeder.uplink.finish()
        if self._wait:
            self._wait.is_draining = False
        await self._pack.finish(expects_recorder=self.has_recorder)
        if backlog and self._pack.is_under_way:
            return
        self.is_delivered = not (backlog and (backlog.seconds or backlog.unreadable_files))
