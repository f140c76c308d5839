"""Takes a source's blocks through the encoder to the spool and the live link, one stream after another."""

import asyncio
import contextlib
import logging
import secrets
import time
from collections import deque
from collections.abc import AsyncIterable, AsyncIterator, Callable
from dataclasses import dataclass, field, replace
from functools import cached_property

from ...codec.packets import CodecModel
from ...config.send import SendSettings
from ..blocks import MAX_BLOCK_MS, Block, one_stream
from ..tasks import Worker, wait
from ..wire.bundles import STREAM_ID_BYTES, Bundle, join
from ..wire.control import Source
from ..wire.notices import Notice
from ..wire.ranges import Ranges
from ..wire.source_files import Sound, WholeRead
from .live_encoder import Controls, LiveEncoder, encoder_settings
from .node_detectors import NodeDetectors
from .resending import Resender
from .spool.backlog import Backlog
from .steering import Steering
from .uplink import Uplink

QUIET_MESSAGE_S = 5  # of digital silence that a quiet or muted node gathers into one message
SOURCE_PATIENCE_S = 4.0  # without a block, before a source that gives no reason counts as lost
_MIN_SYNC_SPACING_S = 0.5
_REMEMBERED_STREAMS = 16

log = logging.getLogger("melwire")


@dataclass(frozen=True)
class StreamStart:
    """Among blocks, says that those after it are a stream of their own.

    With a `notice` they are a file that can be read again. It is then always coded into the same intervals
    under the same stream id, so that a rerun sends only what the recorder lacks.
    """

    is_live: bool = True  # False: it goes through the spool alone
    has_ultrasound: bool | None = None  # None if it cannot be known beforehand
    notice: Notice | None = None
    held: Ranges = field(default_factory=Ranges)  # by the recorder


@dataclass(frozen=True)
class StreamEnd:
    """Says that a stream is whole. A file's stream that stops without it is left open for a rerun."""

    sound: Sound = field(default_factory=Sound)
    problems: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Checkpoint:
    """Lets a source learn that all before it has been coded."""

    reached: asyncio.Event = field(default_factory=asyncio.Event)


Item = Block | StreamStart | StreamEnd | Checkpoint


class Feeder:
    def __init__(
        self,
        node: str,
        model: CodecModel,
        settings: SendSettings,
        steering: Steering,
        is_connected: Callable[[], bool],
    ) -> None:
        self._model, self._settings, self._steering, self._is_connected = (
            model,
            settings,
            steering,
            is_connected,
        )
        self.uplink = Uplink(
            node, settings.max_delay_s, self.request_sync, spooled=settings.spool is not None
        )
        self.stream = secrets.token_hex(STREAM_ID_BYTES)  # that listeners can follow
        self.own_streams = deque([self.stream], maxlen=_REMEMBERED_STREAMS)
        self.encoder: LiveEncoder | None = None  # of the present stream, or else of the last
        self.backlog: Backlog | None = None
        self.resender: Resender | None = None
        self.detectors: NodeDetectors | None = None
        self.source_problem: str | None = None
        self.is_waiting_for_room = False
        self._start, self._id, self._is_open = StreamStart(), self.stream, False
        self._source: Source = "ok"
        self._awaited_since_s: float | None = None
        self._can_wait = self._has_said_full = self._was_sound = False
        self._silence: list[Bundle] = []  # held back from the link
        self._interval: list[Bundle] = []  # held back from the spool
        self._sync_wanted, self._sync_granted_s = False, 0.0
        self._earlier_gaps, self._earlier_gap_s = 0, 0.0

    @property
    def source(self) -> Source:
        if not self._start.is_live or self.is_waiting_for_room:
            return "ended"
        if self._source != "ok" or self._can_wait:
            return self._source
        return "lost" if self.source_problem or self._silent_s() > SOURCE_PATIENCE_S else "ok"

    @property
    def gaps(self) -> int:
        return self._earlier_gaps + (self.encoder.gaps if self.encoder else 0)

    @property
    def gap_s(self) -> float:
        return self._earlier_gap_s + (self.encoder.gap_s if self.encoder else 0)

    @property
    def channels(self) -> int | None:
        return self.encoder.info.channels if self.encoder else None

    def request_sync(self) -> None:
        self._sync_wanted = True

    def count_absence(self, seconds: float) -> None:
        """Count a source that is lost, and now will not come back."""
        if self.source_problem:
            self._earlier_gaps, self._earlier_gap_s = self._earlier_gaps + 1, self._earlier_gap_s + seconds

    def expect_ultrasound(self, has_ultrasound: bool) -> None:
        """Say what is known of the first stream, before it is fed."""
        self._start = replace(self._start, has_ultrasound=has_ultrasound)

    async def keeps_ultrasound(self, sample_rate: int, channels: int, has_ultrasound: bool) -> bool:
        """Raise InputError if such audio cannot be coded at these settings."""

        def try_settings() -> bool:
            wanted = encoder_settings(self._model, self._settings, sample_rate, channels, has_ultrasound)
            return self._model.packet_encoder(sample_rate, channels, wanted).info.full_band

        return await self._worker.call(try_settings)

    @cached_property
    def _worker(self) -> Worker:
        return Worker("encoder", runs_model=True)

    async def feed(self, items: AsyncIterable[Item]) -> None:
        with contextlib.closing(self._worker) as worker:
            async for block in one_stream(self._blocks_of(items, worker)):
                if not self.detectors:
                    await self._encode(worker, block)
                    continue
                is_muted = self._steering.muted and not self._start.notice
                for due in await self.detectors.hear(
                    self._id, block, is_live=self._start.is_live, is_muted=is_muted
                ):
                    await self._encode(worker, *due)
            if self.source == "lost":
                self.count_absence(self._silent_s())
            await self._end(worker, None)
            self._source = "ended"

    async def _blocks_of(self, items: AsyncIterable[Item], worker: Worker) -> AsyncIterator[Block]:
        """Yield the blocks, and act on the marks between them."""
        self._awaited_since_s = time.monotonic()
        async for item in items:
            self._awaited_since_s = None
            if isinstance(item, StreamStart | StreamEnd | Checkpoint):
                await self._end(worker, item if isinstance(item, StreamEnd) else None)
                if isinstance(item, StreamStart):
                    await self._begin(item)
                elif isinstance(item, Checkpoint):
                    self._source = "ended"
                    item.reached.set()
            else:
                yield item
            self._awaited_since_s = time.monotonic()

    def _silent_s(self) -> float:
        return time.monotonic() - self._awaited_since_s if self._awaited_since_s else 0

    async def _begin(self, start: StreamStart) -> None:
        self._start, self._source = start, "ok"
        self._id = start.notice.stream if start.notice else secrets.token_hex(STREAM_ID_BYTES)
        if start.is_live:
            self.stream = self._id
            self.own_streams.append(self._id)
        if start.notice and self.backlog and self.resender:
            await self.backlog.call(self.backlog.spool.begin_file, start.notice, start.held)
            self.resender.start_over(self._id)

    async def _encode(self, worker: Worker, block: Block, is_wanted: bool = True) -> None:
        if not self._is_open or self.encoder is None:
            is_muted, has_ultrasound = (
                self._steering.muted and not self._start.notice,
                self._start.has_ultrasound,
            )
            encoder = await worker.call(
                LiveEncoder, self._model, self._id, block, self._settings, is_muted, has_ultrasound, is_wanted
            )
            self._earlier_gaps, self._earlier_gap_s = self.gaps, self.gap_s
            self.encoder, self._is_open = encoder, True
            self._steering.fit(encoder.info.channels)
        self._can_wait = block.can_wait
        is_short = 1000 * block.duration_s <= MAX_BLOCK_MS
        controls = self._controls() if is_wanted else self._controls()._replace(is_wanted=False)
        await self._dispatch(await worker.compute(self.encoder.push, block, controls, is_routine=is_short))
        await asyncio.sleep(0)  # a source that never waits must not starve the link

    async def _end(self, worker: Worker, end: StreamEnd | None) -> None:
        for due in await self.detectors.end() if self.detectors else []:
            await self._encode(worker, *due)
        if self._is_open and (encoder := self.encoder):
            if end or not self._start.notice:
                bundles = await worker.call(encoder.flush)
                if end and self._start.notice and self.backlog and self.resender:
                    length = encoder.next_index, encoder.samples, encoder.info.sample_rate
                    read = WholeRead(*length, end.sound, end.problems)
                    await self.backlog.call(self.backlog.spool.finish_file, self._id, read)
                    self.resender.renew_notice(self._id)
                await self._dispatch(bundles)
            elif self.backlog:
                await self.backlog.call(self.backlog.spool.end_stream)
        self._is_open, self._silence, self._interval = False, [], []
        self._source, self.source_problem = "asleep", None if end else self.source_problem

    def _controls(self) -> Controls:
        settings, steering = self._settings, self._steering
        if self._start.notice:  # a mute would pass for the recording, and a sync point shift its intervals
            return Controls(settings.bitrate, settings.base_only, muted=False)
        sync = self._sync_wanted and time.monotonic() - self._sync_granted_s >= _MIN_SYNC_SPACING_S
        if sync:
            self._sync_wanted, self._sync_granted_s = False, time.monotonic()
        share = 1 if self.backlog else self.uplink.share  # an archive's quality must not follow the link's
        return Controls(steering.bitrate, steering.base_only, steering.muted, share, sync)

    async def _dispatch(self, bundles: list[Bundle]) -> None:
        is_resting = self._steering.muted or bool(self.encoder and self.encoder.is_quiet)
        for bundle in bundles:
            if self.backlog:
                await self._keep(bundle)
            if self._start.is_live:
                await self._publish(bundle, is_resting)

    async def _keep(self, bundle: Bundle) -> None:
        """A recording is spooled in whole intervals, so that a rerun can take up where it stopped."""
        if self._interval and bundle.has_sync:
            await self._spool_interval()
        self._interval.append(bundle)
        if bundle.is_last or not self._start.notice:
            await self._spool_interval()

    async def _spool_interval(self) -> None:
        bundle, self._interval = join(self._interval), []
        if self.backlog and self.resender:
            if self._can_wait:
                await self._wait_for_room(self.backlog, self.resender)
            self.resender.note(bundle, is_live=self._start.is_live)
            await self.backlog.add(bundle)

    async def _wait_for_room(self, backlog: Backlog, resender: Resender) -> None:
        """A file loses nothing by waiting, so it never makes the spool drop audio."""
        await backlog.wait_until_stored()
        while backlog.is_nearly_full:
            if not (self._has_said_full or resender.is_answered):
                self._has_said_full = True
                log.warning("the spool has no more room; waiting for `melwire record` to take its audio")
            self.is_waiting_for_room = True
            resender.hurry()
            await wait(backlog.changed, 1)
        self.is_waiting_for_room = False

    async def _publish(self, bundle: Bundle, is_resting: bool) -> None:
        if self._silence and not bundle.continues(self._silence[-1]):
            await self._publish_held()
        self._silence.append(bundle)
        # The first empty packet ends the fade of the one before, so it cannot wait.
        follows_sound, self._was_sound = self._was_sound, bool(bundle.packets[0].payload)
        may_wait = is_resting and not (self._was_sound or follows_sound or bundle.is_last)
        if not (may_wait and bundle.info and len(self._silence) * bundle.info.packet_s < QUIET_MESSAGE_S):
            await self._publish_held()

    async def _publish_held(self) -> None:
        bundle, self._silence = join(self._silence), []
        await self.uplink.put(bundle, can_wait=self._is_connected() and not self.backlog)
