"""Files that were recorded earlier, as streams that are dated by their recording time and sent once."""

import asyncio
import contextlib
import hashlib
import logging
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from dataclasses import dataclass, field, replace
from datetime import datetime, tzinfo
from pathlib import Path

from ...audio.open_audio import RawFormat
from ...audio.start_time import start_time
from ...codec.errors import InputError, MelwireError
from ...codec.packets import MAX_CHANNELS, MAX_RATE_HZ, MIN_RATE_HZ
from ...files.batch.planning import Plan, find_inputs
from ...files.encode_file import Encoding, fitted
from ...files.losses import CODED_BAND_HZ, TriggerCodeCounter, UltrasoundMeter
from ...files.recognising import open_input
from ..blocks import Block
from ..io.sources import read_audio
from ..tasks import Worker
from ..wire.ranges import Ranges
from .feeder import Item, StreamEnd, StreamStart

_SAMPLED_PARTS, _PART_BYTES = 16, 64 << 10
_MAX_TAG_BYTES = 256 << 10  # which fit a message however JSON has to escape them
_SETTLING_S = 2.0  # for which a file must have stood still; FAT's times are this coarse
_TOLERATED_OVERLAP_MS = 1500  # most recorders state their times in whole seconds

log = logging.getLogger("melwire")


@dataclass(frozen=True)
class CardFile:
    start_s: float | None  # Unix time, if the file states it
    sample_rate: int
    channels: int
    tags: dict[str, str]
    left_out: list[str]


def examine(path: Path, raw: RawFormat | None, zone: tzinfo | None) -> CardFile:
    with open_input(path, raw) as reader:
        if not (MIN_RATE_HZ <= reader.sample_rate <= MAX_RATE_HZ and reader.channels <= MAX_CHANNELS):
            raise InputError(
                f"{path} has {reader.channels} channel(s) at {reader.sample_rate} Hz, but a node sends up to "
                f"{MAX_CHANNELS} at {MIN_RATE_HZ} to {MAX_RATE_HZ} Hz; resample it, or use `melwire encode`"
            )
        moment = start_time(reader.tags, path, zone, sample_rate=reader.sample_rate)
        start_s = max(0.0, moment.timestamp()) if moment else None
        kept = fitted(reader.tags, limit_bytes=_MAX_TAG_BYTES)
        return CardFile(
            start_s, reader.sample_rate, reader.channels, kept.tags, [*reader.left_out, *kept.left_out]
        )


def source_id(path: Path, start_s: float) -> str:
    """Name a recording by its time and content. Only a megabyte is read, to keep reruns quick."""
    size = path.stat().st_size
    digest = hashlib.sha256(f"{size} {start_s:.3f}".encode())
    with path.open("rb") as file:
        for part in range(_SAMPLED_PARTS):
            file.seek(max(0, size - _PART_BYTES) * part // (_SAMPLED_PARTS - 1))
            digest.update(file.read(_PART_BYTES))
    return digest.hexdigest()[:32]


async def dated(blocks: AsyncIterator[Block], start_s: float) -> AsyncIterator[Block]:
    async for block in blocks:
        yield replace(block, captured_s=start_s + block.start_sample / block.sample_rate)


@dataclass
class Card:
    """A file, or those under a folder in the order of their names. One that fails does not stop the rest.

    With `start`, each follows on from the one before.
    """

    source: Path
    has_taken: Callable[[str], Awaitable[bool]]
    raw: RawFormat | None = None
    start: datetime | None = None
    zone: tzinfo | None = None
    pace: bool = False
    block_ms: int = 20
    sent: int = 0
    known: int = 0
    failed: int = 0
    lacking: int = 0  # sent, but without some of their sound
    _seen: set[str] = field(default_factory=set)
    _covered_ms: Ranges = field(default_factory=Ranges)
    _end_s: float = 0
    _problems: list[str] = field(default_factory=list)  # of the file that was read last

    async def __aiter__(self) -> AsyncIterator[Item]:
        with contextlib.closing(Worker("recordings")) as worker:
            self._end_s = self.start.timestamp() if self.start else 0
            yield StreamStart(is_live=False)  # so that the node is not taken to wait for a source
            for path in await worker.call(self._find):
                try:
                    async for item in self._read(worker, path):
                        yield item
                except (MelwireError, OSError) as error:
                    self._fail(path, (error.strerror if isinstance(error, OSError) else None) or str(error))
                    if self.start:
                        break  # the times of the rest would be wrong
        log.info("%d file(s) read, %d sent before, %d failed", self.sent, self.known, self.failed)

    def _find(self) -> list[Path]:
        plan = Plan()
        paths = list(find_inputs(self.source, Encoding(raw=self.raw), plan))
        for outcome in plan.settled:
            self._fail(outcome.job.source, outcome.error or "")
        if not paths and not self.failed:
            log.warning("there are no audio files in %s", self.source)
        return paths

    def _fail(self, path: Path, reason: str) -> None:
        self.failed += 1
        log.warning("%s", reason if str(path) in reason else f"{path}: {reason}")

    async def _read(self, worker: Worker, path: Path) -> AsyncIterator[Item]:
        if self.source != path and await self._is_growing(worker, path):
            log.info("%s is still being written, and is left for the next run", path)
            return
        recording = await worker.call(examine, path, self.raw, self.zone)
        if (start_s := self._end_s if self.start else recording.start_s) is None:
            raise InputError(
                "it states no recording time; name it like 20240528_100000.wav, or give `start_time=`"
            )
        key = await worker.call(source_id, path, start_s)
        if key in self._seen or await self.has_taken(key):
            self.known += 1
            if self.start and self.source != path:  # the next file needs this one's length
                async for _ in self._blocks(path, start_s, pace=False):
                    pass
            return
        self._seen.add(key)
        if recording.left_out:
            log.warning("%s: not kept: %s", path, ", ".join(recording.left_out))
        yield StreamStart(key, recording.tags, is_live=self.pace)
        ultrasound, triggers = (
            UltrasoundMeter(recording.sample_rate, recording.channels),
            TriggerCodeCounter(),
        )
        try:
            async for block in self._blocks(path, start_s, pace=self.pace):
                ultrasound.push(block.audio)
                triggers.push(block.audio)
                yield block
        except InputError:
            if (
                await worker.call(source_id, path, start_s) == key
            ):  # it is damaged, and has not just gone away
                yield StreamEnd()
            raise
        yield StreamEnd()
        self.sent += 1
        self.lacking += bool(ultrasound.lost_share or triggers.count or self._problems)
        if ultrasound.lost_share:
            log.warning("%s has sound above %d Hz, which is not sent; keep the file", path, CODED_BAND_HZ)
        if triggers.count:
            log.warning(
                "%s has AudioMoth's codes for skipped silence, so its times are wrong; expand it first", path
            )
        self._check_overlap(path, round(1000 * start_s), round(1000 * self._end_s))

    async def _blocks(self, path: Path, start_s: float, *, pace: bool) -> AsyncIterator[Block]:
        self._problems = []
        blocks = read_audio(
            path, raw=self.raw, pace=pace, block_ms=self.block_ms, on_problem=self._problems.append
        )
        async for block in dated(blocks, start_s):
            self._end_s = block.captured_s + block.duration_s
            yield block

    @staticmethod
    async def _is_growing(worker: Worker, path: Path) -> bool:
        before = await worker.call(path.stat)
        if not 0 <= (age_s := time.time() - before.st_mtime) < _SETTLING_S:
            return False
        await asyncio.sleep(_SETTLING_S - age_s)
        return (await worker.call(path.stat)).st_size != before.st_size

    def _check_overlap(self, path: Path, start_ms: int, end_ms: int) -> None:
        new_ms = sum(high - low for low, high in self._covered_ms.holes(start_ms, end_ms))
        if end_ms - start_ms - new_ms > _TOLERATED_OVERLAP_MS:
            log.warning(
                "%s overlaps another file in time; send each recorder's files under a `node=` of its own",
                path,
            )
        self._covered_ms.add(start_ms, end_ms)
