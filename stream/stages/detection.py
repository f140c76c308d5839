"""The stage that turns blocks into events, and the thread that runs its detectors."""

import asyncio
import contextlib
import logging
import math
import time
from collections import defaultdict
from collections.abc import AsyncGenerator, AsyncIterable, AsyncIterator
from dataclasses import dataclass, field

from ...codec.arguments import as_number
from ...codec.errors import InputError
from ...codec.packets import Output
from ...config.detect import DEFAULT_DETECTOR
from ...detect.choice import AnyDetector, DetectorChoice
from ...detect.events import Event
from ...detect.scanner import DetectorSet, Scanner
from ..blocks import Block, check_block
from ..queues import Queue
from ..tasks import Worker, cancel

MAX_DELAY_S = 10.0
_BACKLOG_BYTES = 32 << 20
_BLOCK_OVERHEAD_BYTES = 1024
_BLOCKS_AT_ONCE = 256
_GATHER_S = 0.1  # a turn has a fixed cost, so short live blocks share one
IDLE_S = 20  # without a block, after which a stream's open events end
_RUNS_A_STREAM = 4  # an archive gives live audio and backfill in turns
_WARNING_SPACING_S = 60

log = logging.getLogger("melwire")


class Detect:
    """Yields the `Event`s that detectors find in the blocks of any nodes.

    It never holds up a live source: audio that has waited `max_delay_s` for the detectors is skipped, and
    counted in `skipped_s` by node. A source that can wait, such as a file or an archive, is scanned whole.
    """

    def __init__(
        self,
        *detectors: AnyDetector,
        threshold: float | None = None,
        device: str = "CPU",
        precision: str | None = None,
        max_delay_s: float = MAX_DELAY_S,
    ) -> None:
        if not as_number(max_delay_s, "max_delay_s") > 0:
            raise InputError(f"max_delay_s is {max_delay_s}; give a time above 0")
        threshold = None if threshold is None else as_number(threshold, "threshold")
        self.detectors = DetectorChoice(detectors or (DEFAULT_DETECTOR,), threshold, device, precision).load()
        self._max_delay_s = max_delay_s
        self.skipped_s: dict[str, float] = {}
        self.scanned_s = 0.0

    @property
    def output(self) -> Output:
        """The least that a receiver or an archive must decode for it."""
        return "audio" if self.detectors.needs_audio else "frames"

    async def __call__(self, blocks: AsyncIterable[Block]) -> AsyncIterator[Event]:
        watcher = Watcher(self.detectors, self.skipped_s, self._max_delay_s)

        async def feed() -> None:
            try:
                async for block in blocks:
                    await watcher.put(check_block(block))
            finally:
                watcher.close()

        feeding = asyncio.create_task(feed())
        try:
            async with contextlib.aclosing(watcher.turns()) as turns:
                async for turn in turns:
                    self.scanned_s += sum(map(_length_s, turn.blocks))
                    for event in turn.ended:
                        yield event
            await feeding
        finally:
            await cancel([feeding])


@dataclass
class Turn:
    """What one turn of the detectors found."""

    blocks: list[Block]
    ended: list[Event] = field(default_factory=list)
    open: list[Event] = field(default_factory=list)  # of the streams that it scanned
    unfinished: list[Event] = field(default_factory=list)  # if asked for: what an end now would give
    decided_s: dict[str, float] = field(default_factory=dict)  # by stream; no unknown event starts sooner


@dataclass(eq=False)
class _Line:
    scanner: Scanner
    heard_s: float = 0.0


class Watcher:
    """`put` blocks from one task, and iterate over `turns` in another."""

    def __init__(
        self,
        detectors: DetectorSet,
        skipped_s: dict[str, float],
        max_delay_s: float,
        *,
        is_in_order: bool = False,
    ) -> None:
        self._is_in_order = is_in_order  # no stream's past will come
        self.idle_s: float = IDLE_S
        self.wants_unfinished = False
        self._detectors, self._skipped_s, self._max_delay_s = detectors, skipped_s, max_delay_s
        # With each block goes the length of all that its node gave before, which shows what was dropped.
        self._waiting: Queue[tuple[Block, float]] = Queue(
            _BACKLOG_BYTES, weigh=lambda item: _bytes_of(item[0])
        )
        self._given_s: dict[str, float] = defaultdict(float)
        self._taken_s: dict[str, float] = defaultdict(float)
        self._lines: dict[tuple[str, str], list[_Line]] = {}
        self._is_closed, self._warned_s = False, -math.inf
        self.is_busy = False  # a block that was put has not yet been through a turn

    async def put(self, block: Block) -> None:
        if len(block.latents) and not len(block.frames) and not len(block.audio):
            raise InputError('detectors cannot read latents; give their source output="frames" or "audio"')
        item = block, self._given_s[block.node]
        self._waiting.max_wait_s = None if block.can_wait else self._max_delay_s
        if block.can_wait:
            await self._waiting.put(item)
        else:
            self._waiting.offer(item)
        self.is_busy = True
        self._given_s[block.node] += _length_s(block)

    def close(self) -> None:
        self._is_closed = True
        self._waiting.close()

    async def abandon(self) -> None:
        """Let go of what waits, after `turns` has failed, so that no `put` is held up."""
        await self._waiting.take(len(self._waiting), 0)
        self.is_busy = False

    async def turns(self) -> AsyncGenerator[Turn, None]:
        with contextlib.closing(Worker("detectors", runs_model=True)) as worker:
            try:
                while self._waiting or not self._is_closed:
                    items = await self._waiting.take(_BLOCKS_AT_ONCE, 1)
                    for block, before_s in items:
                        self._note_skipped(block.node, before_s)
                        self._taken_s[block.node] += _length_s(block)
                    idle_s = math.inf if self._waiting else self.idle_s
                    yield await worker.call(self._scan, [block for block, _ in items], idle_s)
                    self.is_busy = bool(self._waiting)
                    if items and not (items[-1][0].can_wait or self._waiting or self._is_closed):
                        await asyncio.sleep(_GATHER_S)
                yield await worker.call(self._scan, [], -math.inf)
            finally:
                for node, given_s in self._given_s.items():
                    self._note_skipped(node, given_s)

    def _note_skipped(self, node: str, given_s: float) -> None:
        if (skipped_s := given_s - self._taken_s[node]) > 0:
            self._taken_s[node] = given_s
            self._skipped_s[node] = self._skipped_s.get(node, 0) + skipped_s
            if time.monotonic() - self._warned_s > _WARNING_SPACING_S:
                self._warned_s = time.monotonic()
                log.warning(
                    "the detectors are too slow, and have skipped %.1f s so far; no audio is lost by it",
                    sum(self._skipped_s.values()),
                )

    def _scan(self, blocks: list[Block], idle_s: float) -> Turn:
        turn, now_s = Turn(blocks), time.monotonic()
        streams: dict[tuple[str, str], list[Block]] = {}
        for block in blocks:
            streams.setdefault((block.node, block.stream), []).append(block)
        for key, own in streams.items():
            lines = self._lines.setdefault(key, [])
            for block in own:
                line = self._line_for(block, lines, turn)
                turn.ended += line.scanner.add(block)
                turn.ended += line.scanner.close() if block.is_last else []
                line.heard_s = now_s
            for line in lines:
                turn.ended += line.scanner.push([])
                turn.open += line.scanner.open_events
            turn.decided_s[key[1]] = lines[-1].scanner.decided_s
            lines[:] = [line for line in lines if line.scanner.decided_s < math.inf]  # the others have ended
        for key, lines in list(self._lines.items()):
            for line in [line for line in lines if now_s - line.heard_s > idle_s]:
                turn.ended += line.scanner.close()
                lines.remove(line)
            if self.wants_unfinished:
                turn.unfinished += [event for line in lines for event in line.scanner.unfinished_events()]
            if not lines:
                del self._lines[key]
        return turn

    def _line_for(self, block: Block, lines: list[_Line], turn: Turn) -> _Line:
        """Return the one whose run `block` continues, which becomes the last of `lines`."""
        if lines and (self._is_in_order or not block.can_wait):
            return lines[-1]
        if line := next((line for line in lines if line.scanner.is_continued_by(block)), None):
            lines.remove(line)
        else:
            line = _Line(Scanner(self._detectors, Event(0, 0, "", 0, node=block.node, stream=block.stream)))
            turn.ended += lines.pop(0).scanner.close() if len(lines) == _RUNS_A_STREAM else []
        lines.append(line)
        return line


def _length_s(block: Block) -> float:
    """Of the real sound in it."""
    return (
        0
        if block.concealed
        else block.duration_s or len(block.frames) * block.frame_samples / block.sample_rate
    )


def _bytes_of(block: Block) -> int:
    return _BLOCK_OVERHEAD_BYTES + (0 if block.concealed else block.audio.nbytes + block.frames.nbytes)
