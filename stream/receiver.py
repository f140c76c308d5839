"""The source that hears nodes."""

import asyncio
import contextlib
import logging
import math
import time
from collections.abc import AsyncIterator, Iterable, Iterator, Sequence
from dataclasses import replace

from ..codec.errors import BitstreamError, InputError
from ..codec.packets import Output
from ..models import AnyModel
from .blocks import Block
from .live_decoder import GetModel, LiveDecoder, decode_steps, model_getter
from .queues import Queue
from .tasks import Worker, cancel
from .transport.base import Connection, Message
from .transport.inbox import MAX_NODES, Inbox, NodeMessage
from .transport.link import BrokerChoice, Link
from .wire.control import unpack_status
from .wire.topics import ANY_NODE, check_node_name, topic
from .wire.tracking import Counters, Step, Tracker

_MESSAGES_AT_ONCE = 48
_MAX_ROUTINE_S = 8  # of one channel's audio
_WARNING_SPACING_S = 60
_CAUSES = {
    "lost_s": "%s: audio is being lost on the way; %.2f s so far",
    "unread_s": "%s: its audio arrives, but this program reads it too slowly, and %.2f s have been dropped; "
    "do less for each block, or raise `max_delay_s=`",
}

log = logging.getLogger("melwire")


class Receiver:
    """Yields the blocks of one node, of several, or of all, over one connection.

    `output` is "audio", "frames" or "latents"; each includes those after it, and the later cost less.
    Iteration stops when every named node's latest stream has ended, unless `follow` is set. Messages that
    the consumer leaves waiting for `max_delay_s` are dropped, and come out as a gap. `model` may be a list.
    """

    def __init__(
        self,
        nodes: str | Iterable[str] | None = None,
        broker: BrokerChoice = None,
        *,
        output: Output = "audio",
        model: AnyModel | Sequence[AnyModel] | GetModel = None,
        follow: bool = False,
        max_delay_s: float | None = 10,
    ) -> None:
        if output not in ("audio", "frames", "latents"):
            raise InputError(f"{output!r} is not an output; choose audio, frames or latents")
        names = list(nodes) if isinstance(nodes, Iterable) and not isinstance(nodes, str) else [nodes]
        if nodes is not None and not all(isinstance(name, str) for name in names):
            raise InputError(f"nodes is {nodes!r}; give a node's name, a list of them, or None for all")
        self._nodes = list(dict.fromkeys(map(check_node_name, names))) if nodes is not None else []
        self._output, self._follow = output, follow or not self._nodes
        self._get_model = model_getter(model)
        self.inbox = Inbox(max_delay_s, self._track_unread)
        self._link = Link(broker, self.inbox.deliver)
        self._heard: dict[str, tuple[Tracker, LiveDecoder]] = {}
        self._warnings: dict[
            tuple[str, str], tuple[float, float]
        ] = {}  # by node and cause: how much, and when
        self._changed: set[str] = set()  # the nodes that were heard of since the last batch
        self._unended: dict[str, Block] = {}  # each node's latest block, unless that was its stream's last
        self._sync_requests: Queue[str] = Queue(MAX_NODES, "drop_oldest")
        self.listening = asyncio.Event()  # set once subscribed: a stream that starts later is heard whole

    @property
    def counters(self) -> dict[str, Counters]:
        return {node: tracker.counters for node, (tracker, _) in list(self._heard.items())}

    async def __aiter__(self) -> AsyncIterator[Block]:
        link = asyncio.create_task(self._link.keep(self._ask_for_syncs, self._subscribe))
        link.add_done_callback(lambda _: self.inbox.close())
        try:
            with contextlib.closing(Worker("decoder", runs_model=True)) as worker:
                while not self._is_over() and (messages := await self.inbox.take(_MESSAGES_AT_ONCE)):
                    jobs = self._track(messages)
                    decoded = await worker.compute(decode_steps, jobs, is_routine=_is_routine(jobs))
                    changed, self._changed = self._changed, set()
                    self._react_to_loss(changed)
                    for block in self._with_endings(jobs, decoded):
                        yield block
                    for block in self._missing_endings(changed):
                        yield block
                    if self.inbox:
                        await asyncio.sleep(0)  # or the connection would starve
            self._react_to_loss(self._changed)
            for block in self._missing_endings(set(self._unended)):
                yield block
            if link.done():
                link.result()
        finally:
            await cancel([link])

    def _with_endings(
        self, jobs: list[tuple[LiveDecoder, Step]], decoded: list[list[Block]]
    ) -> Iterator[Block]:
        """Mark each stream's last block. One that breaks off gets an empty one when the next begins."""
        for (_, step), blocks in zip(jobs, decoded, strict=True):
            if not blocks:
                continue
            last = blocks.pop()
            if (before := self._unended.pop(last.node, None)) and before.stream != last.stream:
                yield _ending_after(before)
            yield from blocks
            if step.packets[-1].tail_samples is None:
                self._unended[last.node] = last
                yield last
            else:
                yield replace(last, is_last=True)

    def _missing_endings(self, nodes: set[str]) -> list[Block]:
        """End the streams whose last packet was lost or dropped."""
        ended = filter(self._has_ended, nodes & self._unended.keys())
        return [_ending_after(self._unended.pop(node)) for node in ended]

    def _react_to_loss(self, nodes: set[str]) -> None:
        now_s = time.monotonic()
        for node in self._heard.keys() & nodes:
            tracker = self._heard[node][0]
            if tracker.should_ask_for_sync(now_s):
                self._sync_requests.offer(node)
            for cause, message in _CAUSES.items():
                if missing_s := getattr(tracker.counters, cause):
                    said_missing_s, said_s = self._warnings.get((node, cause), (0, -math.inf))
                    if missing_s > said_missing_s and now_s - said_s > _WARNING_SPACING_S:
                        log.warning(message, node, missing_s)
                        self._warnings[node, cause] = missing_s, now_s

    def _has_ended(self, node: str) -> bool:
        return node in self._heard and self._heard[node][0].ended

    def _is_over(self) -> bool:
        return not self._follow and all(map(self._has_ended, self._nodes))

    async def _subscribe(self, connection: Connection) -> None:
        nodes = self._nodes or [ANY_NODE]
        await connection.subscribe([topic(node, leaf) for node in nodes for leaf in ("audio", "status")])
        self.listening.set()

    async def _ask_for_syncs(self, connection: Connection) -> None:
        async for node in self._sync_requests:
            await connection.publish(Message(topic(node, "sync"), b""))

    def _track(self, messages: list[NodeMessage]) -> list[tuple[LiveDecoder, Step]]:
        jobs, now_s = [], time.monotonic()
        for message in messages:
            if (heard := self._admit(message)) and (step := heard[0].on_audio(message.payload, now_s)):
                jobs.append((heard[1], step))
        return jobs

    def _track_unread(self, message: NodeMessage) -> None:
        if heard := self._admit(message):
            heard[0].on_unread_audio(message.payload, time.monotonic())
        if self._has_ended(message.node) and self._is_over():
            self.inbox.close()  # no further message would wake the iteration

    def _admit(self, message: NodeMessage) -> tuple[Tracker, LiveDecoder] | None:
        """Take in a status. For live audio, return what handles its node."""
        node, leaf, payload, retained = message
        if node not in self._heard:
            if len(self._heard) >= MAX_NODES:
                return None
            tracker = Tracker()
            self._heard[node] = tracker, LiveDecoder(node, tracker, self._get_model, self._output)
        tracker = self._heard[node][0]
        if tracker.ended and self._is_over():
            return None
        self._changed.add(node)
        if leaf == "status" and payload:
            try:
                tracker.on_status(unpack_status(payload), retained)
            except BitstreamError:
                tracker.counters.malformed += 1
        return self._heard[node] if leaf == "audio" and not retained else None


def _ending_after(block: Block) -> Block:
    return replace(
        block,
        audio=block.audio[:0],
        frames=block.frames[:0],
        latents=block.latents[:0],
        start_sample=block.start_sample + len(block.audio),
        captured_s=block.captured_s + block.duration_s,
        concealed=False,
        is_last=True,
    )


def _is_routine(jobs: list[tuple[LiveDecoder, Step]]) -> bool:
    """A new stream or a gap may have a network to compile."""
    work_s = 0.0
    for _, step in jobs:
        if not step.follows:
            return False
        work_s += len(step.packets) * step.info.channels * step.info.packet_s
    return work_s <= _MAX_ROUTINE_S
