"""Publishes a node's status, and notices when another node uses its name."""

import asyncio
import logging
import time
from dataclasses import replace
from functools import cache

from ...config.send import SendSettings
from ..transport.base import Connection, Message
from ..wire.control import MAX_PROBLEM_CHARACTERS, Status, expiry_s
from ..wire.topics import topic
from .feeder import SOURCE_PATIENCE_S, Feeder
from .steering import Steering

_CHECK_S = 0.5

log = logging.getLogger("melwire")


@cache
def _version() -> str:
    from importlib.metadata import version  # slow to import

    return version("melwire")


class Reporter:
    def __init__(self, node: str, settings: SendSettings, steering: Steering, feeder: Feeder) -> None:
        self._node, self._settings, self._steering, self._feeder = node, settings, steering, feeder
        self.topic = topic(node, "status")
        self.started_s: float | None = None
        self.is_due = False
        self._name_conflicts = 0
        self._will = Status("offline", feeder.stream, tags=settings.tag)

    @property
    def status(self) -> Status:
        feeder, steering, source = self._feeder, self._steering, self._feeder.source
        encoder, backlog = feeder.encoder, feeder.backlog
        hearing = encoder if source == "ok" else None
        problem = self._problem()
        return Status(
            "online",
            feeder.stream,
            uptime_s=round(time.monotonic() - self.started_s, 2) if self.started_s else 0,
            level_db=round(hearing.level_db, 1) if hearing else None,
            bitrate_kbps=round(encoder.bitrate, 2) if encoder and encoder.bitrate else None,
            layers="base" if steering.base_only else "all",
            muted=steering.muted,
            quiet=bool(hearing and hearing.is_quiet),
            gaps=feeder.gaps + feeder.uplink.gaps,
            spool_s=round(backlog.seconds, 2) if backlog else None,
            spool_dropped_s=round(backlog.dropped_s, 2) if backlog else None,
            name_conflicts=self._name_conflicts,
            tags=self._settings.tag,
            sent_s=round(time.time()),
            expires_s=expiry_s(self._settings.status_s),
            source=source,
            sound=hearing.hears_sound if hearing else None,
            packets=encoder.next_index if encoder and encoder.stream == feeder.stream else None,
            commands=steering.commands,
            problem=problem and problem[:MAX_PROBLEM_CHARACTERS],
            version=_version(),
        )

    def will(self) -> Message:
        return self._message(self._will)

    async def greet(self, connection: Connection) -> None:
        await connection.publish(self._message(self.status), confirm=True)

    async def report(self, connection: Connection) -> None:
        """Runs while connected: says how things are each `status_s`, and soon after they change."""
        said, said_s = None, time.monotonic()
        while True:
            await asyncio.sleep(_CHECK_S)
            headline = self._headline()
            is_late = time.monotonic() - said_s > self._settings.status_s - _CHECK_S / 2
            if self.is_due or is_late or headline != said:
                self.is_due, said, said_s = False, headline, time.monotonic()
                await connection.publish(self._message(self.status))

    async def take_leave(self, connection: Connection, *, budget_spent: bool) -> None:
        last = replace(self.status, level_db=None, sound=None, expires_s=None, budget_spent=budget_spent)
        if not (last.spool_s or last.spool_dropped_s):
            last = replace(last, problem=None)  # it has done no harm, and would be shown for ever
        await connection.publish(
            self._message(replace(last, state="offline" if budget_spent else "ended")), confirm=True
        )

    def must_yield_to(self, seen: Status) -> bool:
        """Take in a status from this node's own topic. Of two nodes with one name, the younger leaves."""
        is_own = seen.stream in self._feeder.own_streams or seen.stream == self._will.stream
        if not is_own and seen.state == "online":
            lead_s = self.status.uptime_s - seen.uptime_s
            if lead_s < 0 if abs(lead_s) > 1 else self._feeder.stream < seen.stream:
                return True
            self._name_conflicts += 1
            log.warning("another node tried to send as %s", self._node)
        if not is_own or seen.is_will:  # or the will of a connection that we gave up
            self.is_due = True
        return False

    def _problem(self) -> str | None:
        feeder = self._feeder
        if feeder.source == "lost":
            return feeder.source_problem or f"no audio for over {SOURCE_PATIENCE_S:g} s"
        return feeder.backlog.problem if feeder.backlog else None

    def _headline(self) -> object:
        """What is worth a status of its own when it changes."""
        feeder, source = self._feeder, self._feeder.source
        hearing = feeder.encoder if source == "ok" else None
        has_sound = hearing is not None and self._settings.home_assistant and hearing.hears_sound
        return feeder.stream, source, self._problem(), hearing is None, has_sound

    def _message(self, status: Status) -> Message:
        return Message(self.topic, status.pack(), retained=True)
