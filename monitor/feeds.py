"""What browsers are sent. Each has its own queue that drops the oldest, so a slow one delays no other.

Only the nodes that a page shows are decoded. The packets of the others wait, for as long as a card is wide.
"""

import asyncio
import contextlib
import functools
import json
from collections import deque
from collections.abc import AsyncGenerator, Iterator
from dataclasses import dataclass

from ..codec.errors import MelwireError
from ..codec.packets import StreamInfo
from ..config.wording import as_flags
from ..stream.archive.read.archive import Archive
from ..stream.io.jitter import MAX_AHEAD_S, MAX_PAUSE_S
from ..stream.live_decoder import GetModel, LiveDecoder
from ..stream.queues import Queue
from ..stream.tasks import Worker, race
from ..stream.transport.base import RefusedError
from ..stream.transport.link import BrokerChoice
from ..stream.wire.tracking import Step
from .fleet import Fleet
from .health import Watch
from .listening import PacketFramer, notice
from .spectrograms import HISTORY_COLUMNS, HISTORY_S, ROWS, LiveSpectrogram, draw_together, pack_columns

_DRAW_EVERY_S, _FIGURES_EVERY_S = 0.2, 0.5
_SYNC_S = 1  # that may pass before a packet can be decoded
_MAX_UNSENT_BYTES = 2 << 20
_MAX_LAG_S = 3
_CATCH_UP_S = 50.0  # of audio in one turn of drawing

Update = str | bytes


@dataclass(eq=False)
class Viewer:
    updates: Queue[Update]
    nodes: set[str] | None  # whose columns it is sent; None is all

    def shows(self, node: str) -> bool:
        return self.nodes is None or node in self.nodes


class _Card:
    """One node's picture, and the steps that are not in it yet."""

    def __init__(self, node: str, watch: Watch, get_model: GetModel) -> None:
        self.watch, self.picture = watch, LiveSpectrogram()
        self._new_decoder = functools.partial(LiveDecoder, node, watch.tracker, get_model, "frames")
        self.decoder = self._new_decoder()
        self.undrawn: deque[Step] = deque()
        self.undrawn_s, self._has_lost_steps = 0.0, False

    def add(self, step: Step) -> None:
        self.undrawn.append(step)
        self.undrawn_s += _duration_s(step)
        while self.undrawn_s > HISTORY_S + _SYNC_S and len(self.undrawn) > 1:
            self.undrawn_s -= _duration_s(self.undrawn.popleft())
            self._has_lost_steps = True

    def take(self) -> list[Step]:
        if self._has_lost_steps:
            self.decoder = self._new_decoder()
            self.picture.history.clear()
        steps, self.undrawn_s, self._has_lost_steps = list(self.undrawn), 0.0, False
        self.undrawn.clear()
        return steps

    def recent_columns(self) -> list[bytes]:
        return [] if self._has_lost_steps else list(self.picture.history)


class Feeds:
    def __init__(
        self,
        broker: BrokerChoice,
        get_model: GetModel,
        *,
        archive: Archive | None = None,
        may_steer: bool = False,
    ) -> None:
        self.fleet, self.may_steer = Fleet(broker, self._on_step), may_steer
        self._get_model, self._archive = get_model, archive
        self._cards: dict[str, _Card] = {}
        self._new_streams: dict[Watch, StreamInfo] = {}
        self._model_names: dict[str, str] = {}  # by id
        self._viewers: list[Viewer] = []
        self._announced: set[str] = set()
        self._listeners: list[tuple[str, Queue[Step]]] = []

    async def serve(self) -> None:
        """Run beside `fleet.run`."""
        await race(self._draw(), self._report(), self._recall_events())

    @contextlib.contextmanager
    def view(self, nodes: set[str] | None = None) -> Iterator[Viewer]:
        """Its updates are figures as JSON and spectrogram columns as bytes, starting with the recent past."""
        viewer = Viewer(Queue(_MAX_UNSENT_BYTES, "drop_oldest", max_wait_s=_MAX_LAG_S, weigh=len), set())
        viewer.updates.offer(self._figures())
        self.choose(viewer, nodes)
        self._viewers.append(viewer)
        try:
            yield viewer
        finally:
            self._viewers.remove(viewer)

    def choose(self, viewer: Viewer, nodes: set[str] | None) -> None:
        unseen = [node for node in self._cards if not viewer.shows(node)]
        viewer.nodes = nodes
        for node in filter(viewer.shows, unseen):
            viewer.updates.offer(pack_columns(node, self._cards[node].recent_columns()))

    async def listen(self, node: str) -> AsyncGenerator[Update, None]:
        steps: Queue[Step] = Queue(MAX_AHEAD_S, "drop_oldest", weigh=_duration_s)
        framer, dropped = PacketFramer(self._get_model), 0
        if watch := self.fleet.watches.get(node):
            watch.tracker.need_sync()
        self._listeners.append((node, steps))
        try:
            async for step in steps:
                if steps.dropped > dropped:
                    dropped = steps.dropped
                    yield notice("The monitor or its connection is too slow, and some sound was skipped.")
                async for message in framer.frame(step):
                    yield message
        finally:
            self._listeners.remove((node, steps))

    def _on_step(self, node: str, step: Step) -> None:
        watch, card = self.fleet.watches[node], self._cards.get(node)
        if card is None or card.watch is not watch:
            card = self._cards[node] = _Card(node, watch, self._get_model)
        card.add(step)
        if step.restart:
            self._new_streams[watch] = step.info
        for wanted, steps in self._listeners:
            if wanted == node:
                steps.offer(step)

    def _figures(self) -> str:
        link = self.fleet.link
        nodes = [vars(figures) for figures in self.fleet.figures()]
        page = {
            "refusal": as_flags(str(link.error)) if isinstance(link.error, RefusedError) else None,
            "has_archive": self._archive is not None,
            "may_steer": self.may_steer,
            "models": self._model_names,
            "max_ahead_s": MAX_AHEAD_S,
            "max_pause_s": MAX_PAUSE_S,
            "broker": link.broker.url,
            "connected": link.connected,
            "rows": ROWS,
            "columns": HISTORY_COLUMNS,
        }
        return json.dumps({**page, "nodes": nodes})

    def _announce(self) -> None:
        self._announced, figures = set(self.fleet.watches), self._figures()
        for viewer in self._viewers:
            viewer.updates.offer(figures)

    async def _report(self) -> None:
        while True:
            await asyncio.sleep(_FIGURES_EVERY_S)
            if self._viewers:
                self._announce()

    async def _recall_events(self) -> None:
        """A broker retains no event, so a node's latest from before the monitor began is in the archive."""
        recalled: set[str] = set()
        while True:
            await asyncio.sleep(_FIGURES_EVERY_S)
            if not (self._archive and self._viewers):
                continue
            for node, watch in [pair for pair in self.fleet.watches.items() if pair[0] not in recalled]:
                recalled.add(node)
                with contextlib.suppress(MelwireError, OSError):  # it has never been recorded
                    watch.note_events(await asyncio.to_thread(self._archive.events, node, "now-24h"))

    async def _draw(self) -> None:
        with contextlib.closing(Worker("spectrograms", runs_model=True)) as worker:
            while True:
                is_behind = any(card.undrawn_s > _MAX_LAG_S for _, card in self._shown_cards())
                await asyncio.sleep(0 if is_behind else _DRAW_EVERY_S)
                while self._new_streams:
                    await self._find_model(worker, *self._new_streams.popitem())
                for node in self._cards.keys() - self.fleet.watches.keys():
                    del self._cards[node]
                jobs = self._take_jobs()
                if not jobs:
                    continue
                if not jobs.keys() <= self._announced:  # a page drops the columns of a node that has no card
                    self._announce()
                drawn = await worker.call(_draw_all, jobs)
                for node, columns in drawn.items():
                    jobs[node][0].picture.history.extend(columns)
                records = {node: pack_columns(node, columns) for node, columns in drawn.items()}
                for viewer in self._viewers:
                    if shown := [record for node, record in records.items() if viewer.shows(node)]:
                        viewer.updates.offer(b"".join(shown))

    def _shown_cards(self) -> Iterator[tuple[str, _Card]]:
        """Yield those that have something to draw."""
        for node, card in self._cards.items():
            if card.undrawn and any(viewer.shows(node) for viewer in self._viewers):
                yield node, card

    def _take_jobs(self) -> dict[str, tuple[_Card, list[Step]]]:
        """Cards that have come into sight catch up a few at a time, so that the others keep moving."""
        jobs, room_s = {}, _CATCH_UP_S
        for node, card in self._shown_cards():
            if card.undrawn_s > _MAX_LAG_S:
                if room_s <= 0:
                    continue
                room_s -= card.undrawn_s
            jobs[node] = card, card.take()
        return jobs

    async def _find_model(self, worker: Worker, watch: Watch, info: StreamInfo) -> None:
        try:
            self._model_names[info.model_id.hex()] = (await worker.call(self._get_model, info)).name
            watch.lacked_model_id = b""
        except MelwireError:
            watch.lacked_model_id = info.model_id


def _duration_s(step: Step) -> float:
    return len(step.packets) * step.info.packet_s


def _draw_all(jobs: dict[str, tuple[_Card, list[Step]]]) -> dict[str, list[bytes]]:
    drawn = draw_together(
        {
            card.picture: [block for step in steps for block in card.decoder.decode(step)]
            for card, steps in jobs.values()
        }
    )
    return {node: drawn[card.picture] for node, (card, _) in jobs.items() if card.picture in drawn}
