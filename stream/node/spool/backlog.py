"""The spool as the event loop sees it. It works in a thread, so that a slow disk delays no live audio."""

import asyncio
import logging
import time
from collections import deque
from collections.abc import Callable
from pathlib import Path

from ....config.send import SendSettings
from ...tasks import Arguments, Result, Worker
from ...wire.bundles import Bundle
from .other_senders import mention_other_spools, take_over
from .spool import Spool

_RETRY_S = 1.0
_MAX_UNSTORED = 1000  # bundles

log = logging.getLogger("melwire")


class Backlog:
    def __init__(self, spool: Spool, worker: Worker, sync_s: float) -> None:
        self.spool, self._worker, self._sync_s = spool, worker, sync_s
        self._unstored: deque[Bundle] = deque()
        self._fault: Exception | None = None  # of storing, for the next call to raise
        self.changed = asyncio.Event()
        # The spool's figures, as of its last piece of work.
        self.seconds = self.unreadable_s = self.dropped_s = 0.0
        self.unreadable_files = 0
        self.is_nearly_full = False
        self.problem: str | None = None
        self._copy_figures()

    @classmethod
    async def open(cls, folder: Path, settings: SendSettings) -> "Backlog":
        worker, cap_bytes = Worker("spool"), int(settings.spool_mb * 1e6)
        try:
            spool = await take_over(folder, lambda: worker.call(Spool, folder, cap_bytes))
            await worker.call(mention_other_spools, folder)
        except BaseException:
            worker.close()
            raise
        if seconds := spool.backlog_s():
            log.info("%.1f s of audio from before are in the spool", seconds)
        return cls(spool, worker, settings.spool_sync_s)

    async def add(self, bundle: Bundle) -> None:
        if len(self._unstored) >= _MAX_UNSTORED:
            await self.wait_until_stored()
        self._unstored.append(bundle)
        self._worker.post(self._store)

    async def wait_until_stored(self) -> None:
        await self.call(lambda: None)

    async def call(self, work: Callable[[*Arguments], Result], *arguments: *Arguments) -> Result:
        """Run `work` in the spool's thread, after all that was added, and bring back its figures."""

        def job() -> Result:
            result = work(*arguments)
            self._copy_figures()
            return result

        result = await self._worker.call(job)
        if self._fault:
            raise self._fault
        self.changed.set()
        return result

    async def tend(self) -> None:
        """Runs for the node's whole life."""
        synced_s = retried_s = time.monotonic()
        while True:
            await asyncio.sleep(min(self._sync_s / 4, _RETRY_S))
            if time.monotonic() - retried_s >= _RETRY_S * 3 / 4:
                retried_s = time.monotonic()
                await self.call(self.spool.retry)
            if time.monotonic() - synced_s >= self._sync_s * 3 / 4:
                synced_s = time.monotonic()
                await self.call(self.spool.sync)

    async def close(self) -> None:
        def finish() -> None:
            self.spool.close()
            self._copy_figures()

        closed = self._worker.call(finish)
        self._worker.close()
        await closed
        if self._fault:
            raise self._fault
        if self.seconds:
            log.warning(
                "%.1f s of audio stay in %s until this node next runs", self.seconds, self.spool.folder
            )

    def _store(self) -> None:
        try:
            if bundles := [self._unstored.popleft() for _ in range(len(self._unstored))]:
                self.spool.append(bundles)
                self._copy_figures()
        except Exception as error:
            self._fault = self._fault or error

    def _copy_figures(self) -> None:
        spool = self.spool
        self.seconds, self.dropped_s = spool.backlog_s(), spool.dropped_s
        self.unreadable_s, self.unreadable_files = spool.unreadable_s(), spool.unreadable_files
        self.is_nearly_full, self.problem = spool.is_nearly_full(), spool.problems.latest
