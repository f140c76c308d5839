"""What browsers are sent. Each has its own queue that drops the oldest, so a slow one delays no other."""

import asyncio
import contextlib
import json
from collections.abc import AsyncGenerator, Iterator

import numpy as np

from ..audio.pcm import to_bytes
from ..codec.types import Floats
from ..config.wording import as_flags
from ..stream.blocks import Block
from ..stream.io.conform import Conformer
from ..stream.io.jitter import MAX_AHEAD_S, MAX_PAUSE_S
from ..stream.live_decoder import GetModel, LiveDecoder
from ..stream.queues import Queue
from ..stream.tasks import Worker, race
from ..stream.transport.base import RefusedError
from ..stream.transport.link import BrokerChoice
from ..stream.wire.tracking import Step, Tracker
from .fleet import Fleet
from .health import Watch
from .spectrograms import HISTORY_COLUMNS, ROWS, LiveSpectrogram, draw_together, pack_columns

_DRAW_EVERY_S, _FIGURES_EVERY_S = 0.2, 0.5
_MAX_UNDRAWN_STEPS = 20_000
_MAX_UNSENT_BYTES = 2 << 20
_MAX_LAG_S = 3

Update = str | bytes


class Feeds:
    def __init__(self, broker: BrokerChoice, get_model: GetModel, *, has_archive: bool = False) -> None:
        self.fleet = Fleet(broker, self._on_step)
        self._get_model, self._has_archive = get_model, has_archive
        self._undrawn: Queue[tuple[str, Step]] = Queue(
            _MAX_UNDRAWN_STEPS, "drop_oldest", max_wait_s=_MAX_LAG_S
        )
        self._pictures: dict[Watch, tuple[LiveDecoder, LiveSpectrogram]] = {}
        self._viewers: list[Queue[Update]] = []
        self._listeners: list[tuple[str, Queue[Step]]] = []

    async def run(self) -> None:
        await race(self.fleet.run(), self._draw(), self._report())

    @contextlib.contextmanager
    def view(self) -> Iterator[Queue[Update]]:
        """Yield figures as JSON and spectrogram columns as bytes, starting with the recent past."""
        updates: Queue[Update] = Queue(_MAX_UNSENT_BYTES, "drop_oldest", max_wait_s=_MAX_LAG_S, weigh=len)
        updates.offer(self._figures())
        for node, watch in self.fleet.watches.items():
            if watch in self._pictures:
                updates.offer(pack_columns(node, list(self._pictures[watch][1].history)))
        self._viewers.append(updates)
        try:
            yield updates
        finally:
            self._viewers.remove(updates)

    async def listen(self, node: str, rate_hz: int) -> AsyncGenerator[Update, None]:
        """Yield a node's sound as 16-bit mono, no bytes where a stream starts, and text if sound is lost."""
        steps: Queue[Step] = Queue(MAX_AHEAD_S, "drop_oldest", weigh=_duration_s)
        listener, dropped = _Listener(node, self._get_model, rate_hz), 0
        if watch := self.fleet.watches.get(node):
            watch.tracker.need_sync()
        self._listeners.append((node, steps))
        try:
            with contextlib.closing(Worker("listener", runs_model=True)) as worker:
                async for step in steps:
                    if steps.dropped > dropped:
                        dropped = steps.dropped
                        yield "The connection to the monitor is too slow, and some sound was skipped."
                    for chunk in await worker.call(listener.decode, step):
                        yield chunk
        finally:
            self._listeners.remove((node, steps))

    def _on_step(self, node: str, step: Step) -> None:
        self._undrawn.offer((node, step))
        for wanted, steps in self._listeners:
            if wanted == node:
                steps.offer(step)

    def _broadcast(self, update: Update) -> None:
        for updates in self._viewers:
            updates.offer(update)

    def _figures(self) -> str:
        link = self.fleet.link
        nodes = [vars(figures) for figures in self.fleet.figures()]
        page = {
            "refusal": as_flags(str(link.error)) if isinstance(link.error, RefusedError) else None,
            "has_archive": self._has_archive,
            "max_ahead_s": MAX_AHEAD_S,
            "max_pause_s": MAX_PAUSE_S,
            "broker": link.broker.url,
            "connected": link.connected,
            "rows": ROWS,
            "columns": HISTORY_COLUMNS,
        }
        return json.dumps({**page, "nodes": nodes})

    async def _report(self) -> None:
        while True:
            await asyncio.sleep(_FIGURES_EVERY_S)
            if self._viewers:
                self._broadcast(self._figures())

    async def _draw(self) -> None:
        with contextlib.closing(Worker("spectrograms", runs_model=True)) as worker:
            while True:
                await asyncio.sleep(_DRAW_EVERY_S)
                steps: dict[str, list[Step]] = {}
                for node, step in await self._undrawn.take(_MAX_UNDRAWN_STEPS):
                    steps.setdefault(node, []).append(step)
                watches = self.fleet.watches
                if self._viewers and not all(watch in self._pictures for watch in watches.values()):
                    self._broadcast(self._figures())  # a page drops the columns of a node that has no card
                self._pictures = {watch: self._picture(node, watch) for node, watch in watches.items()}
                jobs = {node: self._pictures[watches[node]] for node in steps if node in watches}
                drawn = await worker.call(_draw_all, jobs, steps)
                for node, columns in drawn.items():
                    jobs[node][1].history.extend(columns)
                if drawn:
                    self._broadcast(b"".join(pack_columns(node, columns) for node, columns in drawn.items()))

    def _picture(self, node: str, watch: Watch) -> tuple[LiveDecoder, LiveSpectrogram]:
        if watch in self._pictures:
            return self._pictures[watch]
        return LiveDecoder(node, watch.tracker, self._get_model, "frames"), LiveSpectrogram()


class _Listener:
    def __init__(self, node: str, get_model: GetModel, rate_hz: int) -> None:
        self._decoder = LiveDecoder(node, Tracker(), get_model, "audio")
        self._conformer = Conformer(rate_hz, 1)

    def decode(self, step: Step) -> list[bytes]:
        info, chunks = step.info, [b""] if step.restart else []
        first_sample = info.start_sample(step.packets[0].index)
        # A quiet node sends empty packets seconds late, and the trace of the last sound in them would tick.
        empty = {info.start_sample(packet.index) for packet in step.packets if not packet.payload}
        audio = []
        for block in self._decoder.decode(step):
            if block.start_sample in empty:
                audio += [self._conformer.flush(), self._silence(block)]
            elif block.start_sample >= first_sample or block.audio.any():  # a gap has passed in silence
                audio.append(self._conformer.convert(block))
        if step.packets[-1].tail_samples is not None:
            audio.append(self._conformer.flush())
        return chunks + [to_bytes(chunk, "s16") for chunk in audio if len(chunk)]

    def _silence(self, block: Block) -> Floats:
        return np.zeros((round(block.duration_s * self._conformer.format[0]), 1), np.float32)


def _duration_s(step: Step) -> float:
    return len(step.packets) * step.info.packet_s


def _draw_all(
    jobs: dict[str, tuple[LiveDecoder, LiveSpectrogram]], steps: dict[str, list[Step]]
) -> dict[str, list[bytes]]:
    drawn = draw_together(
        {
            picture: [block for step in steps[node] for block in decoder.decode(step)]
            for node, (decoder, picture) in jobs.items()
        }
    )
    return {node: drawn[picture] for node, (_, picture) in jobs.items() if picture in drawn}
