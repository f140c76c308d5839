"""One MQTT session: a paho client, driven by the running event loop."""

import asyncio
import contextlib
import socket
import time
from collections.abc import Sequence
from typing import Any

from paho.mqtt import client as paho
from paho.mqtt.properties import Properties
from paho.mqtt.reasoncodes import ReasonCode

from ..tasks import Worker
from .base import BrokerError, Deliver, Message
from .readiness import SocketWatch, watch

_CONNACK = 0  # stands for its packet id, which it lacks and no other packet can have
_GOODBYE_TIMEOUT_S = 1
# Waking for a message costs more than handling it. So while this many come in that time, the socket is
# read only that often.
_BUSY_MESSAGES, _REST_S = 4, 0.01
_MESSAGES_AT_ONCE = 256


class EndedError(BrokerError):
    """The session is over. `Session.reason` tells why."""


class Session:
    """Each request returns at once, with a future. `answer` waits for that, or for the session's end."""

    def __init__(self, client: paho.Client) -> None:
        self._client, self._loop = client, asyncio.get_running_loop()
        self._watch: SocketWatch | None = None
        self._timer: asyncio.TimerHandle | None = None
        self._answers: dict[int, asyncio.Future[Any]] = {}  # by packet id
        self._unconfirmed = 0
        self._is_writing = False
        self._rest: asyncio.Handle | None = None
        self._messages, self._counted_since_s = 0, 0.0
        self._progress, self._ended = asyncio.Event(), asyncio.Event()
        self._fault: Exception | None = None  # of `deliver`
        self.rest_s = _REST_S
        self.deliver: Deliver = lambda _: None
        self.properties: Properties | None = None  # of the CONNACK
        self.reason: ReasonCode | None = None  # the broker's, or paho's if the broker gave none
        self.is_brokers_reason = False
        self.is_v5 = client.protocol == paho.MQTTv5

    async def reach(self, host: str, port: int, keepalive_s: int) -> asyncio.Future[ReasonCode]:
        """Send CONNECT. Raises OSError if there is no way to the broker."""
        client = self._client
        with contextlib.closing(Worker("connect")) as worker:  # the name's look-up and the handshakes block
            try:
                await worker.call(client.connect, host, port, keepalive_s)
            except asyncio.CancelledError:
                worker.call(self._close_socket).cancel()
                raise
        if (stream := client.socket()) is None:
            raise EndedError
        # A WebSocket has no setsockopt, so borrow the descriptor.
        borrowed = socket.socket(fileno=stream.fileno())
        try:
            borrowed.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        finally:
            borrowed.detach()
        client.on_connect, client.on_disconnect = self._on_connect, self._on_disconnect
        client.on_subscribe = client.on_unsubscribe = self._on_answer
        client.on_message, client.on_socket_close = self._on_message, self._stop_watching
        self._watch = watch(stream.fileno(), self._on_readable, self._write)
        self._tick()
        return self._expect(_CONNACK)

    def send(self, message: Message) -> None:
        """Publish at QoS 0."""
        self.check()
        self._client.publish(message.topic, message.payload, 0, message.retained)
        self._follow_writes()

    def publish(self, message: Message) -> asyncio.Future[ReasonCode]:
        """Publish at QoS 1."""
        self.check()
        # Set only while needed: paho builds a receipt for it at QoS 0 too, which triples a message's cost.
        self._client.on_publish = self._on_puback
        self._unconfirmed += 1
        return self._expect(self._client.publish(message.topic, message.payload, 1, message.retained).mid)

    def subscribe(self, filters: Sequence[str]) -> asyncio.Future[list[ReasonCode]]:
        return self._expect(self._client.subscribe([(topic_filter, 0) for topic_filter in filters])[1])

    def unsubscribe(self, topic_filter: str) -> asyncio.Future[object]:
        return self._expect(self._client.unsubscribe(topic_filter)[1])

    async def answer(self, future: asyncio.Future[Any]) -> Any:
        if (answer := await future) is None:
            await self.ended()
        return answer

    async def room(self, *, to_confirm: bool = False) -> None:
        """Wait until the socket has taken all, and if need be until the broker will take more at QoS 1."""
        while self._is_writing or (
            to_confirm and self._unconfirmed >= getattr(self.properties, "ReceiveMaximum", 0xFFFF)
        ):
            self.check()
            self._progress.clear()
            await self._progress.wait()

    def check(self) -> None:
        if self._ended.is_set():
            raise self._fault or EndedError("the connection was lost")

    async def ended(self) -> None:
        await self._ended.wait()
        self.check()

    async def say_goodbye(self) -> None:
        """End the session so that the broker drops the will."""
        self._client.disconnect()
        self._follow_writes()
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_GOODBYE_TIMEOUT_S):
                await self._ended.wait()

    def close(self) -> None:
        """Hang up. Without a goodbye, the broker publishes the will."""
        self._end()
        self._close_socket()

    def _close_socket(self) -> None:
        if stream := self._client.socket():
            stream.close()

    def _expect(self, packet_id: int | None) -> asyncio.Future[Any]:
        future = self._loop.create_future()
        if packet_id is None or self._ended.is_set():
            future.set_result(None)
        else:
            self._answers[packet_id] = future
            self._follow_writes()
        return future

    def _on_readable(self) -> None:
        if (now_s := time.monotonic()) - self._counted_since_s > self.rest_s:
            self._messages, self._counted_since_s = 0, now_s
        self._read()
        if self._messages >= _BUSY_MESSAGES and self._watch and not self._rest:
            self._watch.set_reading(False)
            self._read_all()

    def _read_all(self) -> None:
        """Read until something other than a message comes, and decide when to read again."""
        before = self._messages - 1
        while before < self._messages < _MESSAGES_AT_ONCE and self._watch:
            before = self._messages
            self._read()
        messages, self._messages, self._rest = self._messages, 0, None
        if self._watch and messages < _BUSY_MESSAGES:
            self._watch.set_reading(True)
        elif self._watch:
            self._rest = self._loop.call_later(
                self.rest_s if messages < _MESSAGES_AT_ONCE else 0, self._read_all
            )

    def _read(self) -> None:
        try:
            self._client.loop_read()
            # TLS or a WebSocket may hold more than was asked for, which the descriptor does not show.
            while (pending := getattr(self._client.socket(), "pending", None)) and pending():
                self._client.loop_read()
        except Exception as error:
            self._fault = error
            self._end()
        self._follow_writes()

    def _write(self) -> None:
        self._client.loop_write()
        self._follow_writes()

    def _tick(self) -> None:
        self._timer = self._loop.call_later(min(1, self._client.keepalive / 4 or 1), self._tick)
        self._client.loop_misc()
        self._follow_writes()

    def _follow_writes(self) -> None:
        """paho writes at once what the socket will take. Watch for room while some is left."""
        if self._watch and self._client.want_write() != self._is_writing:
            self._is_writing = not self._is_writing
            self._watch.set_writing(self._is_writing)
            self._progress.set()

    def _stop_watching(self, *_: object) -> None:
        if self._watch:
            self._watch.close()
            self._watch = None

    def _end(self) -> None:
        self._stop_watching()
        for timer in filter(None, (self._timer, self._rest)):
            timer.cancel()
        for packet_id in list(self._answers):
            self._settle(packet_id, None)
        self._ended.set()
        self._progress.set()

    def _settle(self, packet_id: int, answer: object) -> None:
        if (future := self._answers.pop(packet_id, None)) and not future.done():
            future.set_result(answer)

    def _on_connect(
        self,
        _client: object,
        _data: object,
        _flags: object,
        reason: ReasonCode,
        properties: Properties | None,
    ) -> None:
        self.properties = properties
        self._settle(_CONNACK, reason)

    def _on_disconnect(
        self, _client: object, _data: object, flags: paho.DisconnectFlags, reason: ReasonCode, _: object
    ) -> None:
        if not self._ended.is_set():
            self.reason, self.is_brokers_reason = reason, flags.is_disconnect_packet_from_server
            self._end()

    def _on_answer(self, _client: object, _data: object, packet_id: int, answer: object, _: object) -> None:
        self._settle(packet_id, answer)

    def _on_puback(
        self, _client: object, _data: object, packet_id: int, reason: ReasonCode, _: object
    ) -> None:
        if packet_id in self._answers:
            self._settle(packet_id, reason)
            self._unconfirmed -= 1
            self._progress.set()
            if not self._unconfirmed:
                self._client.on_publish = None

    def _on_message(self, _client: object, _data: object, message: paho.MQTTMessage) -> None:
        self._messages += 1
        self.deliver(Message(message.topic, bytes(message.payload), message.retain))
