"""A daily allowance of data. It counts what TCP/IP and TLS add both ways, and errs on the high side."""

import asyncio
import contextlib
import json
import logging
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from ...storage.atomic import replace_file
from ..transport.base import Connection, Limits, Message
from ..wire.control import pack_json
from .day_count import DayCount

_SEGMENT_BYTES = 1400
_SEGMENT_OVERHEAD_BYTES = 2 * 52  # its headers, and its acknowledgement's
_MESSAGE_OVERHEAD_BYTES = 8 + 29  # MQTT and TLS
_REPLY_BYTES = _SEGMENT_OVERHEAD_BYTES + _MESSAGE_OVERHEAD_BYTES
_CONNECTION_BYTES = 10_000  # a TLS handshake, the login, the subscriptions and the last status
_SAVES_A_DAY = 100
_LOOK_EVERY_S = 30.0  # at the date, rather than sleep to a midnight that a step of the clock would move

log = logging.getLogger("melwire")


def cost_bytes(message: Message) -> int:
    size = len(message.topic) + len(message.payload) + _MESSAGE_OVERHEAD_BYTES
    return size + -(-size // _SEGMENT_BYTES) * _SEGMENT_OVERHEAD_BYTES


class DailyBudget:
    """Its count is saved ahead of use, so that neither a restart nor a crash renews it."""

    def __init__(self, path: Path, allowed_bytes: int) -> None:
        self._path, self._allowed_bytes = path, allowed_bytes
        self._count = DayCount()
        with contextlib.suppress(OSError, ValueError, TypeError, KeyError, AttributeError):
            self._count = DayCount.restored(json.loads(path.read_bytes()))
        self._saved_bytes, self._can_save = self._count.used_bytes, True
        self.spent = asyncio.Event()

    def charge(self, size_bytes: int, *, has_come: bool = False) -> bool:
        """Count bytes if there is room for them, or if they have already been used."""
        before_bytes = self._count.used_bytes
        if self._count.follow_clock():
            self._saved_bytes = -1
            if self._count.used_bytes < before_bytes or not self._count.used_bytes:
                self.spent.clear()
        if self._count.used_bytes + size_bytes > self._allowed_bytes and not self.spent.is_set():
            self.spent.set()
            log.warning("today's %g MB are spent; audio waits in the spool", self._allowed_bytes / 1e6)
        if has_come or not self.spent.is_set():
            self._count.add(size_bytes)
        if self._count.used_bytes > self._saved_bytes:
            self._save(self._allowed_bytes // _SAVES_A_DAY)
        return not self.spent.is_set()

    async def wait_for_room(self) -> None:
        """Return when another connection can be afforded."""
        while not (self.charge(0) and self._can_connect()):
            await asyncio.sleep(_LOOK_EVERY_S)

    async def count_connection(self, keepalive_s: float) -> NoReturn:
        """Runs while connected."""
        self.charge(_CONNECTION_BYTES, has_come=True)
        while True:
            await asyncio.sleep(keepalive_s)
            self.charge(2 * _REPLY_BYTES, has_come=True)  # a ping and its answer

    def close(self) -> None:
        self._save(0)

    def _can_connect(self) -> bool:
        return self._count.used_bytes + _CONNECTION_BYTES <= self._allowed_bytes or self.charge(
            _CONNECTION_BYTES
        )

    def _save(self, ahead_bytes: int) -> None:
        self._saved_bytes = self._count.used_bytes + ahead_bytes
        try:
            replace_file(self._path, pack_json(self._count.stored(ahead_bytes)))
        except OSError as error:
            if self._can_save:
                log.warning("cannot write %s: %s; a restart renews the budget", self._path, error.strerror)
            self._can_save = False


class MeteredConnection:
    """Holds back, until the session is ended, a message that the budget has no room for."""

    def __init__(self, connection: Connection, budget: DailyBudget) -> None:
        self._connection, self._budget = connection, budget

    @property
    def limits(self) -> Limits:
        return self._connection.limits

    async def publish(self, message: Message, *, confirm: bool = False) -> float:
        if not self._budget.charge(cost_bytes(message) + confirm * _REPLY_BYTES):
            await self.lost()
        return await self._connection.publish(message, confirm=confirm)

    async def subscribe(self, filters: Sequence[str], *, patience_s: float = 0) -> None:
        await self._connection.subscribe(filters, patience_s=patience_s)

    async def lost(self) -> NoReturn:
        await self._connection.lost()
