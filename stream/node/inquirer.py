"""Asks the recorder whether it holds files, until it answers."""

import asyncio
import contextlib
import secrets
import time

from ..wire.inquiries import Inquiry, Verdict, pack_inquiry, unpack_answer
from ..wire.source_files import Coding

_FIRST_TIMEOUT_S, _MAX_TIMEOUT_S = 1.0, 15.0


class Inquirer:
    """Has one inquiry open at a time. The resender publishes it, among its batches."""

    def __init__(self, news: asyncio.Event) -> None:
        self._news = news
        self._inquiry: Inquiry | None = None
        self._answer: asyncio.Future[list[Verdict] | None] | None = None
        self._due_s, self._timeout_s = 0.0, _FIRST_TIMEOUT_S
        self._is_recorder_away = self._is_recorder_old = False
        self.answers = 0

    async def ask(
        self, coding: Coding, files: list[tuple[str, int]], patience_s: float | None
    ) -> list[Verdict] | None:
        """Return None if no answer comes in time, or can come."""
        if self._is_recorder_old:
            return None
        self._inquiry = Inquiry(secrets.token_hex(8), coding, files)
        self._answer = asyncio.get_running_loop().create_future()
        self.ask_again()
        try:
            with contextlib.suppress(TimeoutError):
                return await asyncio.wait_for(self._answer, patience_s)
            return None
        finally:
            self._inquiry = self._answer = None

    def ask_again(self) -> None:
        self._due_s, self._timeout_s, self._is_recorder_away = 0, _FIRST_TIMEOUT_S, False
        self._news.set()

    def due_message(self) -> bytes | None:
        """While nobody answers, an inquiry about no files goes instead, which spares a metered link."""
        if not self._inquiry or time.monotonic() < self._due_s:
            return None
        inquiry = Inquiry("", {}, []) if self._is_recorder_away else self._inquiry
        self._due_s, self._is_recorder_away = time.monotonic() + self._timeout_s, True
        self._timeout_s = min(2 * self._timeout_s, _MAX_TIMEOUT_S)
        return pack_inquiry(inquiry)

    def on_answer(self, payload: bytes) -> None:
        inquiry_id, verdicts = unpack_answer(payload)
        if not (self._inquiry and self._answer) or self._answer.done():
            return
        if inquiry_id == self._inquiry.id and len(verdicts) == len(self._inquiry.files):
            self.answers += 1
            self._answer.set_result(verdicts)
        elif not inquiry_id:
            self.ask_again()

    def on_old_recorder(self) -> None:
        self._is_recorder_old = True
        if self._answer and not self._answer.done():
            self._answer.set_result(None)
