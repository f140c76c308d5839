"""The recorder's work on disk: messages in, replies out. Call it from one thread."""

import contextlib
import math
import time
from collections.abc import Iterator
from pathlib import Path

from ....codec.errors import BitstreamError
from ....config.record import RecordSettings
from ....models import find_pack
from ....models.packs import read_pack
from ....storage import disk
from ...transport.base import Message
from ...transport.inbox import MAX_NODES, NodeMessage
from ...wire.event_messages import EVENT_LEAVES
from ...wire.tracking import Counters
from ..kept_packs import keep_copy
from ..names import parse_name
from ..turns import Turns
from .ledger import all_ledgers
from .node_filer import NodeFiler, SharedParts
from .segments import Segment

_SWEEP_EVERY_S, _SWEEP_SLICE_S = 3600, 0.05
_ANSWER_SLICE_S = 0.2  # for which checking files may hold up audio


class Store:
    """Shares one archive's time and room among its nodes, and takes turns with edits."""

    def __init__(self, folder: Path, settings: RecordSettings) -> None:
        self._lock = disk.lock_folder(folder, "give each recorder, and each shard, a folder of its own")
        self._turns, self._shared = Turns(folder), SharedParts(folder, settings)
        for name in settings.model:
            keep_copy(folder, read_pack(find_pack(name)))
        self._nodes: dict[str, NodeFiler] = {}
        self._inquiring: dict[str, NodeFiler] = {}
        self._sweep: Iterator[tuple[Path, bool]] = iter(())
        self._swept_s = -math.inf
        self._synced_s = time.monotonic()
        self.counters: dict[str, Counters] = {}
        self._has_refused_nodes = False

    @property
    def has_lost_audio(self) -> bool:
        losses = [node.losses for node in list(self._nodes.values())]
        return self._has_refused_nodes or any(one.counters.gaps or one.has_unlisted for one in losses)

    def limit_acks(self, max_spans: int) -> None:
        self._shared.max_ack_spans = max_spans

    def file(self, messages: list[NodeMessage]) -> list[Message]:
        with self._turn():
            self._file_all(messages)
            self._answer()
        return self._take_replies()

    def commit(self) -> list[Message]:
        """Sync what is due, and only then return its acknowledgements."""
        with self._turn():
            if is_routine := time.monotonic() - self._synced_s >= self._shared.settings.sync_s:
                self._synced_s = time.monotonic()
            for node in self._nodes.values():
                node.commit(is_routine=is_routine)
            self._tidy()
        return self._take_replies()

    def close(self) -> list[Message]:
        with self._turn():
            for node in self._nodes.values():
                node.close()
            self._tidy()
        for node in self._nodes.values():
            node.losses.flush()
        self._turns.close()
        self._lock.close()
        return self._take_replies()

    @contextlib.contextmanager
    def _turn(self) -> Iterator[None]:
        """What was known of an edited stream is void, so it is dropped without a write."""
        with self._turns.to_record() as edited:
            if edited:
                self._shared.finder.forget()
                for name, stream in edited:
                    if node := self._nodes.get(name):
                        node.reload(stream)
                self._shared.retention.start_over([segment.path for segment in self._open_segments()])
            yield

    def _file_all(self, messages: list[NodeMessage]) -> None:
        for message in messages:
            if message.node not in self._nodes and len(self._nodes) >= MAX_NODES:
                self._has_refused_nodes = True
                self._shared.complain(
                    f"{message.node} is not archived, since a recorder takes {MAX_NODES} nodes"
                )
            elif message.payload:
                node = self._node(message.node)
                self.counters[node.name] = node.losses.counters
                try:
                    node.file(message)
                except BitstreamError:
                    node.losses.counters.malformed += 1
                if node.is_inquiring:
                    self._inquiring[node.name] = node
        for name in {
            message.node for message in messages if message.leaf in EVENT_LEAVES
        } & self._nodes.keys():
            self._nodes[name].keep_events()

    def _answer(self) -> None:
        if self._inquiring:  # so that no file is confirmed which the caps are about to delete
            self._enforce_caps()
        until_s = time.monotonic() + _ANSWER_SLICE_S
        while self._inquiring and time.monotonic() < until_s:
            node = self._inquiring.pop(next(iter(self._inquiring)))
            if node.is_inquiring:
                node.answer(until_s)
            if node.is_inquiring:
                self._inquiring[node.name] = node

    def _take_replies(self) -> list[Message]:
        replies, self._shared.replies = self._shared.replies, []
        return replies

    def _node(self, name: str) -> NodeFiler:
        if name not in self._nodes:
            self._nodes[name] = NodeFiler(name, self._shared)
        return self._nodes[name]

    def _open_segments(self) -> list[Segment]:
        return [segment for node in self._nodes.values() for segment in node.open_segments]

    def _enforce_caps(self) -> None:
        for path in self._shared.retention.enforce(sum(segment.size for segment in self._open_segments())):
            if name := parse_name(path.name):
                self._node(path.parent.parent.name).note_capped(name.stream)

    def _tidy(self) -> None:
        """The caps come first. The ledgers are swept a slice at a time, however many there are."""
        self._enforce_caps()
        began_s = time.monotonic()
        if began_s - self._swept_s > _SWEEP_EVERY_S:
            self._sweep, self._swept_s = all_ledgers(self._shared.folder), began_s
        for path, is_newest in self._sweep:
            node = self._node(path.parent.parent.name)
            node.sweep(path.stem, is_newest=is_newest)
            if node.losses.counters.gaps:
                self.counters[node.name] = node.losses.counters
            if time.monotonic() - began_s > _SWEEP_SLICE_S:
                break
