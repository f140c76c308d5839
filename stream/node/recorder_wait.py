"""How a spooling node waits for a recorder, and when it stops waiting."""

import asyncio
import logging
import time

from ..tasks import wait
from ..wire.inquiries import Verdict
from ..wire.source_files import Coding
from .broker_session import BrokerSession
from .event_outbox import EventOutbox
from .feeder import Feeder
from .resending import FIRST_TIMEOUT_S
from .spool.other_senders import is_wanted

_UNREADABLE_PATIENCE_S = 10.0
_WATCH_EVERY_S, _IDLE_WATCH_EVERY_S = 0.2, 1.0

log = logging.getLogger("melwire")


class RecorderWait:
    def __init__(
        self, feeder: Feeder, events: EventOutbox, session: BrokerSession, give_up_s: float | None
    ) -> None:
        assert feeder.backlog and feeder.resender
        self.backlog, self._resender = feeder.backlog, feeder.resender
        self._feeder, self._events, self._session, self._give_up_s = feeder, events, session, give_up_s
        self.is_draining = self._is_inquiring = False

    async def until_delivered(self) -> None:
        try:
            await self.drain()
        finally:
            self.is_draining = False

    async def inquire(
        self, coding: Coding, files: list[tuple[str, int]], patience_s: float | None
    ) -> list[Verdict] | None:
        """Ask the recorder about files. Without `patience_s`, `give_up_s` limits the wait."""
        asking = self._resender.inquirer.ask(coding, files, patience_s)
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

    async def drain(self) -> None:
        """Wait until the spool's audio and events are acknowledged, or cannot be."""
        backlog, resender = self.backlog, self._resender
        await backlog.wait_until_stored()
        resender.hurry()
        self.is_draining = True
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

    async def watch_for_an_end(self) -> None:
        """Return when there is a reason to stop waiting for a recorder."""
        backlog, give_up_s, inquirer = self.backlog, self._give_up_s, self._resender.inquirer
        is_waiting, progress, progress_s = False, (0.0, 0, 0), time.monotonic()
        while True:
            await asyncio.sleep(_WATCH_EVERY_S if is_waiting else _IDLE_WATCH_EVERY_S)
            was_waiting = is_waiting
            is_waiting = self.is_draining or self._is_inquiring or self._feeder.is_waiting_for_room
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
                if self._session.is_barred:
                    return
                if time.monotonic() - progress_s > give_up_s:
                    log.warning("no recorder has taken any audio for %g s; giving up for now", give_up_s)
                    return
