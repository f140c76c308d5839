"""The sink that gives its input to several others."""

import asyncio
from collections.abc import AsyncIterable, Sequence
from typing import Any

from ...codec.errors import InputError
from ..pipeline import Pipeline, Stage
from ..queues import Queue
from ..tasks import cancel, race

_GRACE_S = 3


class Branch:
    """Each of `branches` is a sink, or a list of stages and queues that ends in one.

    All get the same items, and must not change them. The slowest sets the pace, unless it starts with a
    queue that drops. When one fails, the others see their input end, and its error is raised.
    """

    def __init__(self, *branches: Stage | Sequence[Stage | Queue[Any]]) -> None:
        if not branches:
            raise InputError("a Branch needs a sink or more")
        self._inputs: list[Queue[Any]] = [Queue() for _ in branches]
        self.pipelines = [
            Pipeline(queue, *(branch if isinstance(branch, list | tuple) else [branch]))
            for queue, branch in zip(self._inputs, branches, strict=True)
        ]

    async def __call__(self, items: AsyncIterable[Any]) -> None:
        tasks = [asyncio.create_task(pipeline.run()) for pipeline in self.pipelines]
        try:
            await race(self._deal(items, tasks), asyncio.wait(tasks, return_when=asyncio.FIRST_EXCEPTION))
            self._close()
            await asyncio.wait(tasks, return_when=asyncio.FIRST_EXCEPTION)
            await asyncio.wait(tasks, timeout=_GRACE_S)
        finally:
            await cancel(tasks)
        for task in tasks:
            if not task.cancelled():
                task.result()

    async def _deal(self, items: AsyncIterable[Any], tasks: list[asyncio.Task[None]]) -> None:
        async for item in items:
            for queue, task in zip(self._inputs, tasks, strict=True):
                if len(queue) < queue.capacity:
                    queue.offer(item)
                elif not task.done():  # a branch that has finished takes no more
                    await race(queue.put(item), asyncio.wait([task]))

    def _close(self) -> None:
        for queue in self._inputs:
            queue.close()
