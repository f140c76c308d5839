"""Publishes and subscribes within a broker's limits, and finds out whether it passes messages on.

MQTT 5 answers a message at QoS 1 with a reason code. MQTT 3.1.1 confirms even a message that the broker
throws away. So there the first message on a topic, and each that is larger than any before, is a trial:
we listen to the topic ourselves, and expect its echo. No echo may only mean that this login cannot read
the topic, so the broker is then asked for a reason code over MQTT 5, if it speaks that.
"""

import asyncio
import contextlib
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NoReturn

from ..tasks import cancel
from .base import BrokerError, Deliver, Message, RefusedError, TooLargeError
from .profile import Profile
from .session import EndedError, Session
from .subscriptions import Subscriptions

_PACING_MARGIN = 1.05  # since the network bunches messages
_RETAINED_SPACING_S = 1.1  # rented brokers allow a topic one retained message a second, and do not say so
_FIRST_ECHO_WAIT_S, _LAST_ECHO_WAIT_S = 0.1, 3.0
_SETTLING_S = 5
_UNUSED_FILTER = "melwire/ping"


@dataclass(eq=False)
class InFlight:
    """A message that has no verdict yet."""

    message: Message
    is_awaited: bool
    is_trial: bool
    wants_echo: bool = False
    echo: asyncio.Event = field(default_factory=asyncio.Event)
    sent_s: float = 0.0


class MqttConnection:
    def __init__(
        self, session: Session, profile: Profile, deliver: Deliver, ask: Callable[[Message], Awaitable[bool]]
    ) -> None:
        """`ask` repeats a message over MQTT 5. It raises the refusal, or returns whether it passed."""
        self.limits = profile.limits
        self._session, self._profile, self._deliver, self._ask = session, profile, deliver, ask
        self._turn, self._next_turn_s = asyncio.Lock(), 0.0  # keeps messages in the order of their calls
        self._subscriptions = Subscriptions(session, profile)
        self._tried_bytes: dict[str, int] = {}  # by the last level of the topic
        self._flights: list[InFlight] = []
        self._trials: dict[asyncio.Task[float], InFlight] = {}
        self._receipts: dict[InFlight, asyncio.Future[Any]] = {}
        session.deliver = self._on_message

    @property
    def unanswered(self) -> list[InFlight]:
        """Once the session has ended: what the broker may have hung up on, oldest first."""
        return [flight for flight, receipt in self._receipts.items() if _is_void(receipt)]

    async def publish(self, message: Message, *, confirm: bool = False) -> float:
        profile, session = self._profile, self._session
        profile.check_size(message)
        if message.retained and not self.limits.retains:
            message = message._replace(retained=False)
        if message.retained:
            await self._await_retained_turn(message.topic)
        async with self._turn:
            if self.limits.messages_per_s:
                await asyncio.sleep(self._next_turn_s - time.monotonic())
            try:
                if not confirm and not self._needs_trial(message):
                    session.send(message)
                    await session.room()
                    return 0.0
                flight, receipt = await self._launch(message, confirm)
            finally:
                if message.retained:
                    profile.retained_turns_s[message.topic] = time.monotonic() + _RETAINED_SPACING_S
                if self.limits.messages_per_s:
                    self._next_turn_s = time.monotonic() + _PACING_MARGIN / self.limits.messages_per_s
        if confirm and not flight.is_trial:
            return await self._verdict(flight, receipt)
        trial = asyncio.create_task(self._verdict(flight, receipt))
        self._trials[trial] = flight
        if not confirm:
            trial.add_done_callback(self._report)
            await session.room()
            return 0.0
        await asyncio.wait([trial])  # which outlives a caller that gives up; `settle` then has its verdict
        del self._trials[trial]
        return trial.result()

    async def subscribe(self, filters: Sequence[str], *, patience_s: float = 0) -> None:
        self._session.rest_s = max(self._session.rest_s, patience_s)
        await self._subscriptions.add(filters)

    async def ping_s(self) -> float:
        """Time a request that needs no right to any topic."""
        began_s = time.perf_counter()
        await self._session.answer(self._session.unsubscribe(_UNUSED_FILTER))
        return time.perf_counter() - began_s

    async def lost(self) -> NoReturn:
        while True:
            await self._session.ended()

    async def settle(self) -> None:
        """Let the trials end, and raise a refusal that its caller did not wait for."""
        if trials := dict(self._trials):
            done, _ = await asyncio.wait(trials, timeout=_SETTLING_S)
            for trial in done:
                if trials[trial].is_awaited and isinstance(error := trial.exception(), RefusedError):
                    raise error

    async def close(self) -> None:
        self._session.close()
        await cancel(self._trials)

    async def _await_retained_turn(self, topic: str) -> None:
        """Messages on other topics go on meanwhile."""
        turns_s = self._profile.retained_turns_s
        while (wait_s := turns_s.get(topic, 0) - time.monotonic()) > 0:
            await asyncio.sleep(wait_s)

    def _needs_trial(self, message: Message) -> bool:
        """A recorder writes to thousands of topics, so one of each kind has to stand for the rest."""
        tried_bytes = self._tried_bytes.get(_leaf(message))
        return tried_bytes is None or (
            len(message.payload) > tried_bytes and self._profile.is_larger(message)
        )

    async def _launch(self, message: Message, confirm: bool) -> tuple[InFlight, asyncio.Future[Any]]:
        profile, session, topic = self._profile, self._session, message.topic
        flight = InFlight(message, confirm, profile.is_larger(message) or not profile.knows_topic(message))
        if not (session.is_v5 and self.limits.max_qos):
            # An echo costs nothing on a topic that we hear anyway, and shows a right that was taken away.
            flight.wants_echo = flight.is_trial or (
                confirm and topic in self._subscriptions.filters and topic not in profile.unreadable
            )
        self._flights.append(flight)
        leaf = _leaf(message)
        self._tried_bytes[leaf] = max(self._tried_bytes.get(leaf, 0), len(message.payload))
        try:
            if flight.wants_echo:
                await self._subscriptions.borrow(topic)
            await session.room(to_confirm=True)
        except BaseException:
            self._land(flight)
            raise
        flight.sent_s = time.monotonic()
        receipt: asyncio.Future[Any]
        if self.limits.max_qos:
            receipt = session.publish(message)
        else:
            session.send(message)
            receipt = session.unsubscribe(_UNUSED_FILTER)  # its answer stands in for a PUBACK
        self._receipts[flight] = receipt
        return flight, receipt

    async def _verdict(self, flight: InFlight, receipt: asyncio.Future[Any]) -> float:
        message = flight.message
        try:
            reason = await self._session.answer(receipt)
            round_trip_s = time.monotonic() - flight.sent_s
            if getattr(reason, "is_failure", False):
                raise self._profile.refusal(message, reason.value, str(reason))
            if flight.wants_echo:
                await self._await_echo(flight, round_trip_s)
            self._profile.note_passed(message)
            return round_trip_s
        except TooLargeError:
            self._tried_bytes[_leaf(message)] = 0  # a smaller one may be too large as well
            raise
        finally:
            self._land(flight)

    async def _await_echo(self, flight: InFlight, round_trip_s: float) -> None:
        profile, message = self._profile, flight.message
        listening = message.topic not in profile.unreadable
        if listening and await _happens(flight.echo, _FIRST_ECHO_WAIT_S + round_trip_s):
            return
        if await self._ask(message):
            if not flight.echo.is_set():
                profile.unreadable.add(message.topic)
            return
        if listening and not await _happens(flight.echo, _LAST_ECHO_WAIT_S + round_trip_s):
            await self.ping_s()  # or a link that has stalled would pass for a refusal
        if flight.echo.is_set():
            return
        if listening and profile.knows_topic(message) and profile.is_larger(message):
            raise profile.refused_size(message)
        if listening and (message.retained or message.topic in self._subscriptions.filters):
            raise profile.forbidden(
                message,
                f"did not pass on a message on {message.topic}; check its size limit, and that its ACL lets "
                f"{profile.login} both write and read there",
            )
        if not profile.knows_topic(message):
            profile.warn_once(
                f"cannot tell whether {profile.url} passes on {message.topic}; let this login read it too"
            )
        profile.unreadable.add(message.topic)

    def _report(self, trial: asyncio.Task[float]) -> None:
        del self._trials[trial]
        error = None if trial.cancelled() else trial.exception()
        if isinstance(error, BrokerError) and not isinstance(error, EndedError):  # of which `lost` tells
            self.limits.refused_messages += 1
            self._profile.warn_once(str(error))

    def _land(self, flight: InFlight) -> None:
        self._flights.remove(flight)
        if flight in self._receipts and not _is_void(self._receipts[flight]):
            del self._receipts[flight]
        topic = flight.message.topic
        if all(other.message.topic != topic for other in self._flights):
            self._subscriptions.give_back(topic)

    def _on_message(self, message: Message) -> None:
        for flight in self._flights:
            if flight.wants_echo and message == flight.message._replace(retained=False):
                flight.echo.set()
        if self._subscriptions.is_wanted(message.topic):
            self._deliver(message)


def _is_void(receipt: asyncio.Future[Any]) -> bool:
    """Return whether the session's end came in place of the answer."""
    return receipt.done() and not receipt.cancelled() and receipt.result() is None


def _leaf(message: Message) -> str:
    return message.topic.rpartition("/")[2]


async def _happens(event: asyncio.Event, timeout_s: float) -> bool:
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(timeout_s):
            await event.wait()
    return event.is_set()
