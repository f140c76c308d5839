"""Files one node's messages: it keeps the node's streams loaded, acknowledges them, and answers inquiries."""

import contextlib
import errno
import logging
import math
import time
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from pathlib import Path

from ....codec.errors import InputError
from ....config.record import RecordSettings
from ....detect.events import Event
from ...transport.base import Message
from ...transport.inbox import NodeMessage
from ...wire.bundles import unpack_batch, unpack_bundle
from ...wire.control import MAX_ACK_SPANS, Status, pack_ack, unpack_status
from ...wire.event_messages import EVENT_LEAVES, pack_event_ack, unpack_events
from ...wire.inquiries import is_inquiry, pack_answer, unpack_inquiry
from ...wire.notices import Defragmenter, Notice, fragments, is_notice, unpack_notice
from ...wire.pack_messages import unpack_pack_message
from ...wire.ranges import Ranges
from ...wire.source_files import stream_of
from ...wire.topics import Leaf, topic
from ...wire.tracking import SYNC_REQUEST_SPACING_S, Counters
from .audio_watch import AudioWatch
from .event_keeper import EventKeeper
from .gap_reports import Losses
from .ledger import Ledger, SegmentFinder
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

log = logging.getLogger("melwire")


class SharedParts:
    """What all nodes of one archive use."""

    def __init__(self, folder: Path, settings: RecordSettings) -> None:
        self.folder, self.settings = folder, settings
        self.retention = Retention(folder, settings.max_age_days, settings.max_size_mb)
        self.finder, self.defragmenter = SegmentFinder(), Defragmenter()
        self.events, self.packs = EventKeeper(), PackFetcher(folder)
        self.replies: list[Message] = []
        self.max_ack_spans = MAX_ACK_SPANS
        self._complained_s: dict[int | None, float] = {}  # by the system's number for the error

    def complain(self, complaint: str, number: int | None = None) -> None:
        if time.monotonic() - self._complained_s.get(number, -math.inf) > _COMPLAINT_SPACING_S:
            self._complained_s[number] = time.monotonic()
            log.warning("%s", complaint)


class NodeFiler:
    def __init__(self, name: str, shared: SharedParts) -> None:
        self.name, self._shared, self._folder = name, shared, shared.folder / name
        self.losses, self._watch = Losses(name, Counters()), AudioWatch(name)
        self.is_inquiring = False
        self._streams: dict[str, StreamArchive] = {}
        self._tags: dict[str, str] = {}
        self._failing_s: dict[str, float] = {}  # since when each stream cannot be recovered
        self._asked_s = -math.inf  # for a sync point
        self._backlog_s = -math.inf  # when its last batch came
        self._retry_s = -math.inf  # after a disk error
        self._kept: SourceKeeper | None = None
        self._events: list[list[Event]] = []  # of the messages in hand
        self._passing_bytes = 128  # the largest message that is known to pass the broker

    @property
    def open_segments(self) -> list[Segment]:
        return [segment for archive in self._streams.values() for segment in archive.holdings.segments]

    @property
    def _keeper(self) -> SourceKeeper:
        self._kept = self._kept or SourceKeeper(self._folder)
        return self._kept

    def file(self, message: NodeMessage) -> None:
        if message.leaf in EVENT_LEAVES:
            self._events += [] if message.retained else [unpack_events(message.payload)]
        elif message.leaf == "pack":
            with self._guard(""):
                answer = self._shared.packs.answer(self.name, unpack_pack_message(message.payload))
                self._reply("packack", answer.pack())
        elif message.leaf == "status":
            self._on_status(unpack_status(message.payload), message.retained)
        elif not message.retained and time.monotonic() >= self._retry_s:
            self._watch.on_audio()
            if message.leaf == "audio":
                self._on_audio(message.payload)
                return
            self._passing_bytes = max(self._passing_bytes, len(message.payload))
            if payload := self._shared.defragmenter.push(self.name, message.payload):
                self._on_backlog(payload)

    def reload(self, stream: str) -> None:
        """A node sends a file's notice again, and repeats its inquiry. Live audio comes only once."""
        self._kept = None
        self.is_inquiring = False
        if (archive := self._streams.pop(stream, None)) and not archive.notice:
            with self._guard(stream, loses_audio=not archive.spooled):
                archive.reload(self._load(stream))
                self._streams[stream] = archive

    def keep_events(self) -> None:
        batches, self._events = self._events, []
        with self._guard(""):
            events = [self._as_stored(event) for batch in batches for event in batch]
            self._shared.events.keep(self._folder, events)
            for batch in batches:
                self._reply("eventack", pack_event_ack(batch))

    def commit(self, *, is_routine: bool) -> None:
        """Sync what is due, and only then acknowledge it."""
        now_s = time.monotonic()
        for stream, archive in list(self._streams.items()):
            if now_s - archive.heard_s > _IDLE_S:
                self._unload(stream)
                continue
            waited_s = now_s - max(archive.holdings.filled_s, self._backlog_s)
            is_overdue = archive.spooled and waited_s > _HOLE_PATIENCE_S
            if is_overdue or (archive.ack_due and (is_routine or archive.ack_urgent)):
                with self._guard(stream):
                    if is_overdue:
                        archive.holdings.record_holes("undelivered")
                    self._acknowledge(archive)

    def answer(self, until_s: float) -> None:
        """Work on its inquiry until a monotonic time."""
        self.is_inquiring = False
        with self._guard(""):
            inquiry = self._keeper.inquiry
            assert inquiry
            if (verdicts := self._keeper.answer(until_s)) is None:
                self.is_inquiring = True
                return
            for file, verdict in zip(inquiry.files, verdicts, strict=True):
                if not verdict.whole and (stream := stream_of(*file, inquiry.coding)) in self._streams:
                    self._unload(stream)  # so that its next notice starts from the disk
            for payload in fragments(pack_answer(inquiry.id, verdicts), self._passing_bytes):
                self._reply("ack", payload)

    def close(self) -> None:
        for stream in list(self._streams):
            self._unload(stream)

    def sweep(self, stream: str, *, is_newest: bool) -> None:
        """Recover a stream that has a ledger, and retire that if the stream is over."""
        if stream not in self._streams:
            with self._in_passing(stream):
                ledger = self._load(stream).ledger
                if not is_newest:  # which may be of a stream that is only cut off
                    ledger.retire(self._shared.finder)

    def note_capped(self, stream: str) -> None:
        with self._in_passing(""):
            self._keeper.note_capped(stream)

    def _as_stored(self, event: Event) -> Event:
        """Its node is its folder's, and its time moves with a file's that was corrected."""
        sending = self._keeper.sources.get(event.stream)
        shift_s = sending.shift_ms / 1000 if sending else 0
        return replace(event, node="", file="", captured_s=(event.captured_s or 0) + shift_s)

    def _on_audio(self, payload: bytes) -> None:
        bundle = unpack_bundle(payload)
        with self._guard(bundle.stream, loses_audio=not bundle.spooled):
            archive = self._archive(bundle.stream)
            archive.add_live(bundle)
            may_ask = time.monotonic() - self._asked_s > SYNC_REQUEST_SPACING_S
            if may_ask and not archive.in_step and not bundle.is_last:
                self._asked_s = time.monotonic()
                self._reply("sync", b"")

    def _on_backlog(self, payload: bytes) -> None:
        if is_inquiry(payload):
            inquiry = unpack_inquiry(payload)
            with self._guard(""):
                self._keeper.take(inquiry)
                self.is_inquiring = True
            return
        self._backlog_s = time.monotonic()
        if is_notice(payload):
            notice = unpack_notice(payload)
            with self._guard(notice.stream):
                self._on_notice(notice)
            return
        for stream, intervals in groupby(unpack_batch(payload), lambda interval: interval.stream):
            with self._guard(stream):
                archive = self._archive(stream)
                for interval in intervals:
                    archive.add_backlog(interval)
                if archive.has_ended and not archive.holdings.segments:  # so its next need not wait
                    self._acknowledge(archive)

    def _on_notice(self, notice: Notice) -> None:
        keeper, was_loaded = self._keeper, notice.stream in self._streams
        archive, sending = self._archive(notice.stream), keeper.sources.get(notice.stream)
        if sending and not was_loaded:  # its ledger cannot know that a segment was deleted or damaged
            found = keeper.checker.check(sending)
            archive.holdings.start_from(found.packets, found.segments)
        elif notice.file:
            has_audio = bool(archive.holdings.held)
            archive.shift_ms = keeper.begin(notice.stream, notice.file, has_audio=has_audio).shift_ms
        archive.take_notice(notice)

    def _on_status(self, status: Status, retained: bool) -> None:
        self._tags = status.tags
        if status.state == "online":
            if status.spool_s and (retained or status.stream not in self._streams):
                ack = pack_ack(status.stream, Ranges())  # "a recorder is here"
                self._reply("ack", ack)
            self._watch.on_online(status)
            self.losses.has_unlisted |= self._watch.has_warned and status.spool_s is None
        elif archive := self._streams.get(status.stream):
            with self._guard(status.stream):
                if not archive.spooled:
                    archive.close()
        if status.state == "ended" and status.packets and not status.spool_s:
            with self._guard(status.stream):
                self._record_end(status, int(status.packets))
        is_draining = status.state == "online" and time.monotonic() - self._backlog_s < _BATCH_SPACING_S
        if status.spool_s is not None and not retained and not is_draining:
            # A spool that is smaller than a hole cannot fill it: another recorder has acknowledged it.
            most_s = status.spool_s + _SPOOL_LAG_S * (status.state == "online") + 0.01
            for stream, archive in list(self._streams.items()):
                if archive.spooled and archive.holdings.holes_s() > most_s:
                    with self._guard(stream):
                        archive.holdings.record_holes("undelivered")

    def _record_end(self, status: Status, packets: int) -> None:
        """The stream may have ended while this recorder was away, or never have reached it."""
        holdings = self._archive(status.stream).holdings
        holdings.record_end(packets)
        if not holdings.held and (lost_s := self._watch.record_if_unheard(status, self._folder)) is not None:
            self.losses.counters.gaps += 1
            self.losses.counters.gap_s += lost_s

    def _acknowledge(self, archive: StreamArchive) -> None:
        if archive.spooled and archive.ack_due and archive.holdings.held:
            notice = None if archive.is_filed else archive.notice
            if (
                notice
                and notice.file
                and notice.read
                and not archive.holdings.held.holes(0, notice.read.packets)
            ):
                archive.is_filed = self._keeper.finish(archive.holdings, notice.file, notice.read)
            self._reply("ack", archive.acknowledge(self._shared.max_ack_spans))

    def _archive(self, stream: str) -> StreamArchive:
        if stream not in self._streams:
            if len(self._streams) >= _MAX_STREAMS_OF_A_NODE:
                self._unload(min(self._streams, key=lambda key: self._streams[key].heard_s))
            sending = self._keeper.sources.get(stream)
            self._streams[stream] = StreamArchive(self._load(stream), self._shared.settings.rotate_s)
            self._streams[stream].shift_ms = sending.shift_ms if sending else 0
        self._streams[stream].node_tags = self._tags
        return self._streams[stream]

    def _load(self, stream: str) -> StoredStream:
        give_up = time.monotonic() - self._failing_s.setdefault(stream, time.monotonic()) > _GIVE_UP_S
        ledger = Ledger(self._folder, stream, give_up)
        ledger.on_named = lambda name: self._keeper.checker.note(name)
        holdings = StoredStream(ledger, self.losses, self._shared.retention, self._shared.finder, give_up)
        del self._failing_s[stream]
        return holdings

    def _unload(self, stream: str) -> None:
        archive = self._streams.pop(stream)
        with self._guard(stream, loses_audio=not archive.spooled):
            archive.close()
            if archive.spooled:
                archive.holdings.record_holes("awaited")
            self._acknowledge(archive)
            if archive.has_ended:
                archive.holdings.ledger.retire(self._shared.finder)

    def _reply(self, leaf: Leaf, payload: bytes) -> None:
        self._shared.replies.append(Message(topic(self.name, leaf), payload))

    @contextlib.contextmanager
    def _in_passing(self, stream: str) -> Iterator[None]:
        """An old stream's trouble must not pause the live one."""
        retry_s = self._retry_s
        with self._guard(stream):
            yield
        self._retry_s = retry_s

    @contextlib.contextmanager
    def _guard(self, stream: str, loses_audio: bool = False) -> Iterator[None]:
        """A full disk stops acknowledgements, not the recorder."""
        try:
            yield
        except InputError:  # no file can hold these packets in this order
            self._streams.pop(stream, None)
            self.losses.counters.malformed += 1
        except OSError as error:
            self._streams.pop(stream, None)
            self._retry_s = time.monotonic() + _DISK_RETRY_S
            self.losses.has_unlisted |= loses_audio
            advice = (
                "; `max_size_mb=` caps the archive" if error.errno in (errno.ENOSPC, errno.EDQUOT) else ""
            )
            self._shared.complain(
                f"cannot write to {error.filename or self._folder}: {error.strerror}. Until that "
                f"is fixed, spooling nodes keep their audio and the others' is lost{advice}",
                error.errno,
            )
