"""An archive as a pipeline source: all that it holds and, if asked, all that it comes to hold."""

import asyncio
import contextlib
import logging
from collections import defaultdict
from collections.abc import AsyncIterator, Callable, Iterator
from itertools import islice
from pathlib import Path

from ....codec.errors import MelwireError
from ....codec.packets import CodecModel, Output, StreamInfo
from ...blocks import Block
from ...tasks import Worker
from ...wire.ranges import Ranges
from ..recordings import Recording
from ..spans import Span
from .catalog import Catalog, NodeRecordings
from .tracks import Track

_POLL_S = 1.0
_BLOCKS_AT_ONCE = 25

log = logging.getLogger("melwire")


class Follower:
    """Gives each sample of each stream once, and nothing that is concealed: the real audio may yet come."""

    def __init__(
        self,
        catalog: Catalog,
        nodes: list[str] | None,
        span: Span,
        output: Output,
        get_model: Callable[[StreamInfo], CodecModel],
        follow: bool,
    ) -> None:
        self._catalog, self._nodes, self._span = catalog, nodes, span
        self._output, self._get_model, self._follow = output, get_model, follow
        self._seen: dict[Path, NodeRecordings] = {}
        self._given: dict[tuple[str, str], Ranges] = defaultdict(Ranges)  # samples, by node and stream
        self._complaint = ""

    async def __aiter__(self) -> AsyncIterator[Block]:
        self._seen.clear()
        self._given.clear()
        with contextlib.closing(Worker("archive-reader", runs_model=True)) as worker:
            while True:
                news = self._news()
                while blocks := await worker.call(list, islice(news, _BLOCKS_AT_ONCE)):
                    for block in blocks:
                        yield block
                if not self._follow:
                    return
                await asyncio.sleep(_POLL_S)

    def _news(self) -> Iterator[Block]:
        changes: list[tuple[str, Recording, int]] = []
        before, self._seen = self._seen, {}
        for node, homes in self._catalog.nodes().items():
            if self._nodes is None or node in self._nodes:
                for folder, contents in self._catalog.contents(homes, *self._span).items():
                    self._seen[folder] = contents
                    if contents is not (earlier := before.get(folder, NodeRecordings())):
                        changes += [(node, *change) for change in _changes(earlier, contents)]
        for node, recording, read_until in sorted(changes, key=lambda change: change[1].start_s):
            try:
                yield from self._read(node, recording, read_until)
            except MelwireError as error:
                if not self._follow:
                    raise
                if str(error) != self._complaint:  # one node's model must not stop all the others
                    log.warning("cannot decode %s: %s", recording.path, error)
                self._complaint = str(error)

    def _read(self, node: str, recording: Recording, read_until: int) -> Iterator[Block]:
        track, given = Track(node, recording), self._given[node, recording.stream]
        start = max(recording.start_sample, read_until, track.sample_at(self._span.start_s))
        for samples in given.holes(start, min(recording.end_sample, track.sample_at(self._span.end_s))):
            blocks = track.blocks(self._get_model(track.info), self._output, *samples)
            yield from (block for block in blocks if not block.concealed)
        for samples in track.findings.heard:
            given.add(*samples)
        for path, reason, (start, end) in track.findings.damage:
            if given.holes(start, end):
                log.warning("%s lacks %.2f s: %s", path, (end - start) / track.info.sample_rate, reason)


def _changes(earlier: NodeRecordings, contents: NodeRecordings) -> Iterator[tuple[Recording, int]]:
    """Yield each recording that is new or has grown, with the sample at which it used to end."""
    for one in set(contents.unreadable) - set(earlier.unreadable):
        log.warning("%s is left out: %s", one.path, one.reason)
    ends = {one.path: one.end_sample for one in earlier.recordings}
    for recording in contents.recordings:
        if (end := ends.get(recording.path, 0)) < recording.end_sample:
            yield recording, end
