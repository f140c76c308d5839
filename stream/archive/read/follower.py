"""An archive as a pipeline source: all that it holds and, if asked, all that it comes to hold."""

import asyncio
import contextlib
import heapq
import logging
from collections import defaultdict, deque
from collections.abc import AsyncIterator, Iterator
from itertools import count, islice
from pathlib import Path

from ....codec.errors import MelwireError
from ....codec.packets import Output
from ...blocks import Block
from ...tasks import Worker
from ...wire.ranges import Ranges
from ..recordings import Recording
from ..spans import Span
from .catalog import Catalog, NodeRecordings
from .tracks import GetModel, Track

_POLL_S = 1.0
_BLOCKS_AT_ONCE = 25

log = logging.getLogger("melwire")


class Follower:
    """Gives each sample of each stream once, and nothing that is concealed: the real audio may yet come.

    What it finds at one look comes in the order of its capture times, across all nodes.
    """

    def __init__(
        self,
        catalog: Catalog,
        nodes: list[str] | None,
        span: Span,
        output: Output,
        get_model: GetModel,
        follow: bool,
    ) -> None:
        self._catalog, self._nodes, self._span = catalog, None if nodes is None else set(nodes), span
        self._output, self._get_model, self._follow = output, get_model, follow
        self._seen: dict[Path, NodeRecordings] = {}
        self._given: dict[tuple[str, str], Ranges] = defaultdict(Ranges)  # samples, by node and stream
        self._errors: dict[tuple[str, str], MelwireError] = {}  # by node and cause

    async def __aiter__(self) -> AsyncIterator[Block]:
        for memory in (self._seen, self._given, self._errors):
            memory.clear()
        with contextlib.closing(Worker("archive-reader", runs_model=True)) as worker:
            while True:
                news = self._news()
                while blocks := await worker.call(list, islice(news, _BLOCKS_AT_ONCE)):
                    for block in blocks:
                        yield block
                if not self._follow:
                    break
                await asyncio.sleep(_POLL_S)
        if self._errors and not any(self._given.values()):
            raise next(iter(self._errors.values()))

    def _news(self) -> Iterator[Block]:
        changes: dict[tuple[str, str], list[tuple[Recording, int]]] = defaultdict(list)
        before, self._seen = self._seen, {}
        for node, homes in self._catalog.nodes().items():
            if self._nodes is None or node in self._nodes:
                for folder, contents in self._catalog.contents(homes, *self._span).items():
                    self._seen[folder] = contents
                    if contents is not (earlier := before.get(folder, NodeRecordings())):
                        for change in _changes(earlier, contents):
                            changes[node, change[0].stream].append(change)
        streams = []
        for (node, _), parts in changes.items():
            parts.sort(key=lambda part: part[0].start_s)
            streams.append((parts[0][0].start_s, self._read_stream(node, parts)))
        yield from _in_order(streams)

    def _read_stream(self, node: str, parts: list[tuple[Recording, int]]) -> Iterator[Block]:
        for recording, read_until in parts:
            try:
                yield from self._read(Track(node, recording), read_until)
            except MelwireError as error:  # one stream's model must not stop all the others
                if self._errors.setdefault((node, str(error)), error) is error:
                    log.warning("%s is left out, with any others like it: %s", recording.path, error)

    def _read(self, track: Track, read_until: int) -> Iterator[Block]:
        (recording,), given = track.recordings, self._given[track.node, track.stream]
        start = max(recording.start_sample, read_until, track.sample_at(self._span.start_s))
        for samples in given.holes(start, min(recording.end_sample, track.sample_at(self._span.end_s))):
            blocks = track.blocks(self._get_model(track.info), self._output, *samples)
            yield from (block for block in blocks if not block.concealed)
        for samples in track.findings.heard:
            given.add(*samples)
        for path, reason, (start, end) in track.findings.damage:
            if given.holes(start, end):
                log.warning("%s lacks %.2f s: %s", path, (end - start) / track.clock_hz, reason)


def _in_order(streams: list[tuple[float, Iterator[Block]]]) -> Iterator[Block]:
    """Merge streams by capture time. Each is given with its start, and is not begun before that is due."""
    waiting, order = deque(sorted(streams, key=lambda stream: stream[0])), count()
    heads: list[tuple[float, int, Block, Iterator[Block]]] = []
    while waiting or heads:
        if waiting and (not heads or waiting[0][0] <= heads[0][0]):
            blocks = waiting.popleft()[1]
        else:
            *_, block, blocks = heapq.heappop(heads)
            yield block
        if (head := next(blocks, None)) is not None:
            heapq.heappush(heads, (head.captured_s, next(order), head, blocks))


def _changes(earlier: NodeRecordings, contents: NodeRecordings) -> Iterator[tuple[Recording, int]]:
    """Yield each recording that is new or has grown, with the sample at which it used to end."""
    for one in set(contents.unreadable) - set(earlier.unreadable):
        log.warning("%s is left out: %s", one.path, one.reason)
    ends = {one.path: one.end_sample for one in earlier.recordings}
    for recording in contents.recordings:
        if (end := ends.get(recording.path, 0)) < recording.end_sample:
            yield recording, end
