"""The queue between a broker and whoever reads nodes' messages."""

from collections.abc import Callable
from typing import NamedTuple

from ..queues import Queue
from ..wire.bundles import MAX_MESSAGE_BYTES
from ..wire.topics import split_topic
from .base import Message

MAX_NODES = 10_000  # that one process keeps state for
_CAPACITY_BYTES = 32 << 20
_BOOKKEEPING_BYTES = 300  # of one message


class NodeMessage(NamedTuple):
    node: str
    leaf: str
    payload: bytes
    retained: bool


class Inbox(Queue[NodeMessage]):
    """Drops the oldest, since a broker cannot be made to wait."""

    def __init__(
        self, max_wait_s: float | None = None, on_drop: Callable[[NodeMessage], None] = lambda _: None
    ) -> None:
        super().__init__(_CAPACITY_BYTES, "drop_oldest", max_wait_s=max_wait_s, weigh=_weigh)
        self._on_drop = on_drop

    def deliver(self, message: Message) -> None:
        if address := split_topic(message.topic):
            # Cut, so that it is still refused as too large but cannot push out other nodes' messages.
            self.offer(NodeMessage(*address, message.payload[: MAX_MESSAGE_BYTES + 1], message.retained))

    def _drop_oldest(self) -> NodeMessage:
        self._on_drop(message := super()._drop_oldest())
        return message


def _weigh(message: NodeMessage) -> float:
    return len(message.payload) + _BOOKKEEPING_BYTES
