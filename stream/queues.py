"""The bounded queue that joins the parts of a pipeline."""

import asyncio
import time
from collections import deque
from collections.abc import Callable
from typing import Generic, Literal, Self, TypeVar

from ..codec.arguments import as_number
from ..codec.errors import InputError
from .tasks import wait

Item = TypeVar("Item")
Policy = Literal["block", "drop_oldest"]


class Queue(Generic[Item]):
    """Holds up to `capacity` items, or that much of what `weigh` measures, for one consumer.

    When it is full, the policy either blocks the producer or drops the oldest item. Under both, once an
    item has waited `max_wait_s`, all but the freshest are dropped. `passed`, `dropped` and `peak` count.
    """

    def __init__(
        self,
        capacity: float = 50,
        policy: Policy = "block",
        *,
        max_wait_s: float | None = None,
        weigh: Callable[[Item], float] = lambda _: 1,
    ) -> None:
        if policy not in ("block", "drop_oldest") or not as_number(capacity, "capacity") > 0:
            raise InputError("a queue needs a capacity above 0 and the policy 'block' or 'drop_oldest'")
        self.capacity, self.policy, self.max_wait_s = capacity, policy, max_wait_s
        self.passed = self.dropped = self.peak = 0
        self._weigh = weigh
        self._items: deque[tuple[Item, float, float]] = deque()  # with its weight and time of entry
        self._load = 0.0
        self._closed = False
        self._filled, self._emptied = asyncio.Event(), asyncio.Event()

    def __len__(self) -> int:
        return len(self._items)

    def __repr__(self) -> str:
        return f"<Queue {self.policy}: {self.passed} passed, {self.dropped} dropped, peak {self.peak}>"

    async def put(self, item: Item) -> None:
        weight = self._weigh(item)
        while self.policy == "block" and self._items and self._load + weight > self.capacity:
            await wait(self._emptied, self.max_wait_s and self.max_wait_s / 4)
            self._drop_stale()
        self._add(item, weight)

    def offer(self, item: Item) -> None:
        """Add `item` without waiting, dropping the oldest if need be."""
        self._add(item, self._weigh(item))

    def close(self) -> None:
        """Let the consumer finish once it has taken what is left."""
        self._closed = True
        self._filled.set()

    async def take(self, most: int, timeout_s: float | None = None) -> list[Item]:
        """Return up to `most` items as soon as there is one; none if closed or if the time is up."""
        self._drop_stale()
        if not self._items and not self._closed:
            self._filled.clear()
            await wait(self._filled, timeout_s)
        items = [self._pop() for _ in range(min(most, len(self._items)))]
        self.passed += len(items)
        return items

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Item:
        if self._items and self.max_wait_s:
            self._drop_stale()
        while not self._items:
            if self._closed:
                raise StopAsyncIteration
            self._filled.clear()
            await self._filled.wait()
        self.passed += 1
        return self._pop()

    def _add(self, item: Item, weight: float) -> None:
        items = self._items
        while items and self._load + weight > self.capacity:
            self._drop_oldest()
        items.append((item, weight, time.monotonic()))
        self._load += weight
        if len(items) > self.peak:
            self.peak = len(items)
        self._filled.set()

    def _pop(self) -> Item:
        item, weight, _ = self._items.popleft()
        self._load = self._load - weight if self._items else 0
        self._emptied.set()
        return item

    def _drop_oldest(self) -> Item:
        self.dropped += 1
        return self._pop()

    def _drop_stale(self) -> None:
        now_s = time.monotonic()
        if self.max_wait_s and self._items and now_s - self._items[0][2] > self.max_wait_s:
            # Going well under the limit makes one cut, not a stutter of small ones.
            while self._items and now_s - self._items[0][2] > self.max_wait_s / 4:
                self._drop_oldest()
