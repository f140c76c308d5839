"""The recorder's work on disk: messages in, replies out. Call it from one thread."""

import contextlib
import errno
import logging
import math
import time
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import groupby
from pathlib import Path

from ....codec.errors import BitstreamError, InputError
from ....config.record import RecordSettings
from ....detect.events import Event
from ....models import find_pack
from ....models.packs import read_pack
from ....storage import disk
from ...transport.base import Message
from ...transport.inbox import MAX_NODES, NodeMessage
from ...wire.bundles import unpack_batch, unpack_bundle
from ...wire.control import MAX_ACK_SPANS, Status, pack_ack, unpack_status
from ...wire.event_messages import EVENT_LEAVES, pack_event_ack, unpack_events
from ...wire.inquiries import is_inquiry, pack_answer, unpack_inquiry
from ...wire.notices import Defragmenter, Notice, fragments, is_notice, unpack_notice
from ...wire.pack_messages import unpack_pack_message
from ...wire.ranges import Ranges
from ...wire.source_files import stream_of
from ...wire.topics import topic
from ...wire.tracking import SYNC_REQUEST_SPACING_S, Counters
from ..kept_packs import keep_copy
from ..turns import Turns
from .audio_watch import AudioWatch
from .event_keeper import EventKeeper
from .gap_reports import Losses
from .ledger import Ledger, SegmentFinder, all_ledgers
from .pack_fetcher import PackFetcher
from .retention import Retention
from .segments import Segment
from .source_keeper import SourceKeeper
from .stored_stream import StoredStream
from .stream_filer import StreamArchive

_IDLE_S = 30  # without a message, before a stream's files are finished
_HOLE_PATIENCE_S = 60  # for a backlog; a node resends within 20 s, and again within 30
_BATCH_SPACING_S = 5  # while a backlog drains
_SPOOL_LAG_S = 1  # of a status's figure behind the node's live audio
_MAX_STREAMS_OF_A_NODE = 8
_DISK_RETRY_S, _GIVE_UP_S = 2, 60
_COMPLAINT_SPACING_S = 60
_SWEEP_EVERY_S, _SWEEP_SLICE_S = 3600, 0.05
_ANSWER_SLICE_S = 0.2  # for which checking files may hold up audio

log = logging.getLogger("melwire")


@dataclass
class _Node:
    name: str
    losses: Losses
    watch: AudioWatch
    streams: dict[str, StreamArchive] = field(default_factory=dict)
    tags: dict[str, str] = field(default_factory=dict)
    failing_s: dict[str, float] = field(default_factory=dict)  # since when each stream cannot be recovered
    asked_s: float = -math.inf  # for a sync point
    backlog_s: float = -math.inf  # when its last batch came
    retry_s: float = -math.inf  # after a disk error
    keeper: SourceKeeper | None = None
    events: list[list[Event]] = field(default_factory=list)  # of the messages in hand
    passing_bytes: int = 128  # the largest message that is known to pass the broker


class Store:
    def __init__(self, folder: Path, settings: RecordSettings) -> None:
        self._lock = disk.lock_folder(folder, "give each recorder, and each shard, a folder of its own")
        self._folder, self._settings, self._turns = folder, settings, Turns(folder)
        self._retention = Retention(folder, settings.max_age_days, settings.max_size_mb)
        self._finder, self._defragmenter = SegmentFinder(), Defragmenter()
        self._events, self._packs = EventKeeper(), PackFetcher(folder)
        for name in settings.model:
            keep_copy(folder, read_pack(find_pack(name)))
        self._nodes: dict[str, _Node] = {}
        self._inquiring: dict[str, _Node] = {}
        self._sweep: Iterator[tuple[Path, bool]] = iter(())
        self._swept_s = -math.inf
        self._complained_s: dict[int | None, float] = {}  # by the system's number for the error
        self._synced_s = time.monotonic()
        self._replies: list[Message] = []
        self.counters: dict[str, Counters] = {}
        self.max_ack_spans = MAX_ACK_SPANS
        self._has_refused_nodes = False

    @property
    def has_lost_audio(self) -> bool:
        losses = [node.losses for node in list(self._nodes.values())]
        return self._has_refused_nodes or any(one.counters.gaps or one.has_unlisted for one in losses)

    def file(self, messages: list[NodeMessage]) -> list[Message]:
        with self._turn():
            self._file_all(messages)
            self._answer()
        return self._take_replies()

    def commit(self) -> list[Message]:
        """Sync what is due, and only then return its acknowledgements."""
        with self._turn():
            self._commit()
            self._tidy()
        return self._take_replies()

    def close(self) -> list[Message]:
        with self._turn():
            for node, stream, _ in self._archives():
                self._unload(node, stream)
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
                self._finder.forget()
                for name, stream in edited:
                    if node := self._nodes.get(name):
                        self._reload(node, stream)
                self._retention.start_over([segment.path for segment in self._open_segments()])
            yield

    def _reload(self, node: _Node, stream: str) -> None:
        """A node sends a file's notice again, and repeats its inquiry. Live audio comes only once."""
        node.keeper = None
        self._inquiring.pop(node.name, None)
        if (archive := node.streams.pop(stream, None)) and not archive.notice:
            with self._guard(node, stream, loses_audio=not archive.spooled):
                archive.reload(self._load(node, stream))
                node.streams[stream] = archive

    def _file_all(self, messages: list[NodeMessage]) -> None:
        for message in messages:
            if message.node not in self._nodes and len(self._nodes) >= MAX_NODES:
                self._has_refused_nodes = True
                self._complain(f"{message.node} is not archived, since a recorder takes {MAX_NODES} nodes")
            elif message.payload:
                node = self._node(message.node)
                self.counters[node.name] = node.losses.counters
                try:
                    self._file(node, message)
                except BitstreamError:
                    node.losses.counters.malformed += 1
        for name in {
            message.node for message in messages if message.leaf in EVENT_LEAVES
        } & self._nodes.keys():
            self._keep_events(self._nodes[name])

    def _keep_events(self, node: _Node) -> None:
        batches, node.events = node.events, []
        with self._guard(node, ""):
            events = [self._as_stored(node, event) for batch in batches for event in batch]
            self._events.keep(self._folder / node.name, events)
            self._replies += [
                Message(topic(node.name, "eventack"), pack_event_ack(batch)) for batch in batches
            ]

    def _as_stored(self, node: _Node, event: Event) -> Event:
        """Its node is its folder's, and its time moves with a file's that was corrected."""
        sending = self._keeper(node).sources.get(event.stream)
        shift_s = sending.shift_ms / 1000 if sending else 0
        return replace(event, node="", file="", captured_s=(event.captured_s or 0) + shift_s)

    def _commit(self) -> None:
        now_s = time.monotonic()
        if routine := now_s - self._synced_s >= self._settings.sync_s:
            self._synced_s = now_s
        for node, stream, archive in self._archives():
            if now_s - archive.heard_s > _IDLE_S:
                self._unload(node, stream)
                continue
            waited_s = now_s - max(archive.holdings.filled_s, node.backlog_s)
            is_overdue = archive.spooled and waited_s > _HOLE_PATIENCE_S
            if is_overdue or (archive.ack_due and (routine or archive.ack_urgent)):
                with self._guard(node, stream):
                    if is_overdue:
                        archive.holdings.record_holes("undelivered")
                    self._acknowledge(node, archive)

    def _file(self, node: _Node, message: NodeMessage) -> None:
        if message.leaf in EVENT_LEAVES:
            node.events += [] if message.retained else [unpack_events(message.payload)]
        elif message.leaf == "pack":
            with self._guard(node, ""):
                answer = self._packs.answer(node.name, unpack_pack_message(message.payload))
                self._replies.append(Message(topic(node.name, "packack"), answer.pack()))
        elif message.leaf == "status":
            self._on_status(node, unpack_status(message.payload), message.retained)
        elif not message.retained and time.monotonic() >= node.retry_s:
            node.watch.on_audio()
            if message.leaf == "audio":
                self._on_audio(node, message.payload)
                return
            node.passing_bytes = max(node.passing_bytes, len(message.payload))
            if payload := self._defragmenter.push(node.name, message.payload):
                self._on_backlog(node, payload)

    def _on_audio(self, node: _Node, payload: bytes) -> None:
        bundle = unpack_bundle(payload)
        with self._guard(node, bundle.stream, loses_audio=not bundle.spooled):
            archive = self._archive(node, bundle.stream)
            archive.add_live(bundle)
            may_ask = time.monotonic() - node.asked_s > SYNC_REQUEST_SPACING_S
            if may_ask and not archive.in_step and not bundle.is_last:
                node.asked_s = time.monotonic()
                self._replies.append(Message(topic(node.name, "sync"), b""))

    def _on_backlog(self, node: _Node, payload: bytes) -> None:
        if is_inquiry(payload):
            inquiry = unpack_inquiry(payload)
            with self._guard(node, ""):
                self._keeper(node).take(inquiry)
                self._inquiring[node.name] = node
            return
        node.backlog_s = time.monotonic()
        if is_notice(payload):
            notice = unpack_notice(payload)
            with self._guard(node, notice.stream):
                self._on_notice(node, notice)
            return
        for stream, intervals in groupby(unpack_batch(payload), lambda interval: interval.stream):
            with self._guard(node, stream):
                archive = self._archive(node, stream)
                for interval in intervals:
                    archive.add_backlog(interval)
                if archive.has_ended and not archive.holdings.segments:  # so its next need not wait
                    self._acknowledge(node, archive)

    def _on_notice(self, node: _Node, notice: Notice) -> None:
        keeper, was_loaded = self._keeper(node), notice.stream in node.streams
        archive, sending = self._archive(node, notice.stream), keeper.sources.get(notice.stream)
        if sending and not was_loaded:  # its ledger cannot know that a segment was deleted or damaged
            found = keeper.checker.check(sending)
            archive.holdings.start_from(found.packets, found.segments)
        elif notice.file:
            has_audio = bool(archive.holdings.held)
            archive.shift_ms = keeper.begin(notice.stream, notice.file, has_audio=has_audio).shift_ms
        archive.take_notice(notice)

    def _answer(self) -> None:
        until_s = time.monotonic() + _ANSWER_SLICE_S
        while self._inquiring and time.monotonic() < until_s:
            node = self._inquiring.pop(next(iter(self._inquiring)))
            with self._guard(node, ""):
                inquiry = (keeper := self._keeper(node)).inquiry
                assert inquiry
                if (verdicts := keeper.answer(until_s)) is None:
                    self._inquiring[node.name] = node
                    continue
                for file, verdict in zip(inquiry.files, verdicts, strict=True):
                    if not verdict.whole and (stream := stream_of(*file, inquiry.coding)) in node.streams:
                        self._unload(node, stream)  # so that its next notice starts from the disk
                for payload in fragments(pack_answer(inquiry.id, verdicts), node.passing_bytes):
                    self._replies.append(Message(topic(node.name, "ack"), payload))

    def _on_status(self, node: _Node, status: Status, retained: bool) -> None:
        node.tags = status.tags
        if status.state == "online":
            if status.spool_s and (retained or status.stream not in node.streams):
                ack = pack_ack(status.stream, Ranges())  # "a recorder is here"
                self._replies.append(Message(topic(node.name, "ack"), ack))
            node.watch.on_online(status)
            node.losses.has_unlisted |= node.watch.has_warned and status.spool_s is None
        elif archive := node.streams.get(status.stream):
            with self._guard(node, status.stream):
                if not archive.spooled:
                    archive.close()
        if status.state == "ended" and status.packets and not status.spool_s:
            with self._guard(node, status.stream):
                self._record_end(node, status, int(status.packets))
        is_draining = status.state == "online" and time.monotonic() - node.backlog_s < _BATCH_SPACING_S
        if status.spool_s is not None and not retained and not is_draining:
            # A spool that is smaller than a hole cannot fill it: another recorder has acknowledged it.
            most_s = status.spool_s + _SPOOL_LAG_S * (status.state == "online") + 0.01
            for stream, archive in list(node.streams.items()):
                if archive.spooled and archive.holdings.holes_s() > most_s:
                    with self._guard(node, stream):
                        archive.holdings.record_holes("undelivered")

    def _record_end(self, node: _Node, status: Status, packets: int) -> None:
        """The stream may have ended while this recorder was away, or never have reached it."""
        holdings = self._archive(node, status.stream).holdings
        holdings.record_end(packets)
        if (
            not holdings.held
            and (lost_s := node.watch.record_if_unheard(status, self._folder / node.name)) is not None
        ):
            node.losses.counters.gaps += 1
            node.losses.counters.gap_s += lost_s

    def _acknowledge(self, node: _Node, archive: StreamArchive) -> None:
        if archive.spooled and archive.ack_due and archive.holdings.held:
            notice = None if archive.is_filed else archive.notice
            if (
                notice
                and notice.file
                and notice.read
                and not archive.holdings.held.holes(0, notice.read.packets)
            ):
                archive.is_filed = self._keeper(node).finish(archive.holdings, notice.file, notice.read)
            self._replies.append(Message(topic(node.name, "ack"), archive.acknowledge(self.max_ack_spans)))

    def _take_replies(self) -> list[Message]:
        replies, self._replies = self._replies, []
        return replies

    def _node(self, name: str) -> _Node:
        if name not in self._nodes:
            self._nodes[name] = _Node(name, Losses(name, Counters()), AudioWatch(name))
        return self._nodes[name]

    def _keeper(self, node: _Node) -> SourceKeeper:
        node.keeper = node.keeper or SourceKeeper(self._folder / node.name)
        return node.keeper

    def _open_segments(self) -> list[Segment]:
        return [segment for _, _, archive in self._archives() for segment in archive.holdings.segments]

    def _archives(self) -> list[tuple[_Node, str, StreamArchive]]:
        return [(node, *item) for node in self._nodes.values() for item in node.streams.items()]

    def _archive(self, node: _Node, stream: str) -> StreamArchive:
        if stream not in node.streams:
            if len(node.streams) >= _MAX_STREAMS_OF_A_NODE:
                self._unload(node, min(node.streams, key=lambda key: node.streams[key].heard_s))
            sending = self._keeper(node).sources.get(stream)
            node.streams[stream] = StreamArchive(self._load(node, stream), self._settings.rotate_s)
            node.streams[stream].shift_ms = sending.shift_ms if sending else 0
        node.streams[stream].node_tags = node.tags
        return node.streams[stream]

    def _load(self, node: _Node, stream: str) -> StoredStream:
        give_up = time.monotonic() - node.failing_s.setdefault(stream, time.monotonic()) > _GIVE_UP_S
        ledger = Ledger(self._folder / node.name, stream, give_up)
        ledger.on_named = lambda name: self._keeper(node).checker.note(name)
        holdings = StoredStream(ledger, node.losses, self._retention, self._finder, give_up)
        del node.failing_s[stream]
        return holdings

    def _unload(self, node: _Node, stream: str) -> None:
        archive = node.streams.pop(stream)
        with self._guard(node, stream, loses_audio=not archive.spooled):
            archive.close()
            if archive.spooled:
                archive.holdings.record_holes("awaited")
            self._acknowledge(node, archive)
            if archive.has_ended:
                archive.holdings.ledger.retire(self._finder)

    def _tidy(self) -> None:
        """The caps come first. The ledgers are swept a slice at a time, however many there are."""
        self._retention.enforce(sum(segment.size for segment in self._open_segments()))
        began_s = time.monotonic()
        if began_s - self._swept_s > _SWEEP_EVERY_S:
            self._sweep, self._swept_s = all_ledgers(self._folder), began_s
        for path, is_newest in self._sweep:
            node = self._node(path.parent.parent.name)
            if path.stem not in node.streams:
                retry_s = node.retry_s  # an old stream's trouble must not pause the live one
                with self._guard(node, path.stem):
                    ledger = self._load(node, path.stem).ledger
                    if not is_newest:  # which may be of a stream that is only cut off
                        ledger.retire(self._finder)
                node.retry_s = retry_s
            if node.losses.counters.gaps:
                self.counters[node.name] = node.losses.counters
            if time.monotonic() - began_s > _SWEEP_SLICE_S:
                break

    @contextlib.contextmanager
    def _guard(self, node: _Node, stream: str, loses_audio: bool = False) -> Iterator[None]:
        """A full disk stops acknowledgements, not the recorder."""
        try:
            yield
        except InputError:  # no file can hold these packets in this order
            node.streams.pop(stream, None)
            node.losses.counters.malformed += 1
        except OSError as error:
            node.streams.pop(stream, None)
            node.retry_s = time.monotonic() + _DISK_RETRY_S
            node.losses.has_unlisted |= loses_audio
            advice = (
                "; `max_size_mb=` caps the archive" if error.errno in (errno.ENOSPC, errno.EDQUOT) else ""
            )
            self._complain(
                f"cannot write to {error.filename or self._folder / node.name}: {error.strerror}. Until that "
                f"is fixed, spooling nodes keep their audio and the others' is lost{advice}",
                error.errno,
            )

    def _complain(self, complaint: str, number: int | None = None) -> None:
        if time.monotonic() - self._complained_s.get(number, -math.inf) > _COMPLAINT_SPACING_S:
            self._complained_s[number] = time.monotonic()
            log.warning("%s", complaint)
