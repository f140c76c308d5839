"""Files and stdin as sources."""

import asyncio
import contextlib
import logging
import math
import os
import time
from collections import deque
from collections.abc import AsyncIterator, Callable
from functools import partial

import numpy as np

from ...audio.open_audio import AudioReader, RawFormat, open_audio
from ...codec.errors import InputError
from ...codec.packets import frame_samples_at
from ...codec.types import Floats
from ..blocks import BURST_PAUSE_S, Block, CaptureClock, block_frames
from ..tasks import Worker
from .reopening import LiveDater

_MAX_PIPE_BACKLOG_S = 4
_BACKLOG_WAIT_S = 0.005  # a block that takes longer had not been written yet
_MAX_CATCH_UP_S = 2
_WRITER_PAUSE_S = 0.1
_FILE_READ_FRAMES = 25
_NAP_SHARE, _LIVE_SHARE = 0.85, 0.9  # of a block's duration
_MIN_NAP_S = 0.05
_MAX_NAP_VALUES = 8192  # that a pipe is sure to hold meanwhile

log = logging.getLogger("melwire")


async def read_audio(
    path: str | os.PathLike[str],
    *,
    raw: RawFormat | None = None,
    pace: bool | None = None,
    block_ms: int = 20,
    on_problem: Callable[[str], object] | None = None,
) -> AsyncIterator[Block]:
    """Yield a file or a pipe; "-" is stdin. Unless `pace` is given, only a file is held to real time.

    It raises InputError rather than end before its input does. `on_problem` is called with the reason if
    the input itself was cut short, has holes, or has further tracks of audio. Without it, holes raise too.
    """
    frames = block_frames(block_ms)
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"path is a {type(path).__name__}; give a file's name, or - for stdin")
    if not isinstance(raw, RawFormat | None):
        raise InputError(f"raw is {raw!r}; give RawFormat(sample_rate, channels, sample_format)")
    with contextlib.closing(Worker("source")) as worker:
        reader = await worker.call(open_audio, path, raw)
        is_paced = not reader.is_pipe if pace is None else pace
        is_live = reader.is_pipe and not is_paced
        rate, position = reader.sample_rate, 0
        frame_samples = max(2, frame_samples_at(rate))
        block_samples = frame_samples * (frames if is_paced or is_live else _FILE_READ_FRAMES)
        # Waking a thread costs more than reading, so a file gives it several blocks to read at once.
        file_samples = block_samples * -(-_FILE_READ_FRAMES * frame_samples // block_samples)
        read = (
            _PipeBlocks(reader, block_samples).read if reader.is_pipe else partial(reader.read, file_samples)
        )
        reads = _ReadAhead(worker, read)
        said: list[str] = []
        try:
            audio = await (reads.take_backlog(_MAX_PIPE_BACKLOG_S * rate) if is_live else reads.take())
            if not len(audio):
                raise InputError(f"{reader.name} holds no audio")
            clock, pacer, origin_s = CaptureClock(rate), _Pacer(), time.time()
            dater = LiveDater(reader.name, rate, least_loss_s=math.inf)  # a pipe's writer may just pause
            while len(audio):
                if is_live:
                    due, audio = dater.push(audio), audio[:0]
                    if dater.is_holding and not await reads.has_more(BURST_PAUSE_S):
                        due = dater.flush()
                    for dated in due:
                        yield dated
                else:
                    block, audio = audio[:block_samples], audio[block_samples:]
                    if is_paced:
                        await pacer.wait(len(block) / rate)
                    captured_s = clock.date(position, len(block)) if is_paced else origin_s + position / rate
                    yield Block(block, rate, position, captured_s, can_wait=True)
                    position += len(block)
                if not len(audio):
                    _log_notices(reader, said)
                    asked_s, audio = time.monotonic(), await reads.take()
                    if reader.is_pipe:
                        pacer.excuse(time.monotonic() - asked_s)
            if reader.is_degraded and not on_problem:
                raise InputError(f"{reader.name} was not read whole: {'; '.join(reader.warnings)}")
            if (reader.is_partial or reader.is_degraded) and on_problem:
                on_problem("; ".join(reader.warnings))
        finally:
            _log_notices(reader, said)
            reads.cancel()
            worker.call(reader.close)  # not awaited: the thread may be stuck in a read


def _log_notices(reader: AudioReader, said: list[str]) -> None:
    """A live pipe may never end, so each is given when it arises."""
    for warning in reader.warnings[len(said) :]:
        log.warning("%s: %s", reader.name, warning)
        said.append(warning)


class _Pacer:
    """Holds audio to real time. After a short hold-up it catches up; after a long one it just goes on."""

    def __init__(self) -> None:
        self._due_s = time.monotonic()

    async def wait(self, duration_s: float) -> None:
        self._due_s += duration_s
        if self._due_s < time.monotonic() - _MAX_CATCH_UP_S:
            self._due_s = time.monotonic()
        await asyncio.sleep(self._due_s - time.monotonic())

    def excuse(self, waited_s: float) -> None:
        """A writer that paused, as between two sentences, has left nothing to catch up on."""
        if waited_s > _WRITER_PAUSE_S:
            self._due_s = max(self._due_s, time.monotonic())


class _ReadAhead:
    """Keeps a second read in line, so that the thread needs no waking."""

    def __init__(self, worker: Worker, read: Callable[[], Floats]) -> None:
        self._worker, self._read = worker, read
        self._reads = deque(worker.call(read) for _ in range(2))

    async def take(self) -> Floats:
        audio = await self._reads[0]
        self._reads.popleft()
        self._reads.append(self._worker.call(self._read))
        return audio

    async def has_more(self, patience_s: float) -> bool:
        """Whether audio comes in that time, and not the end or an error."""
        done, _ = await asyncio.wait([read := self._reads[0]], timeout=patience_s)
        return bool(done) and not read.exception() and len(read.result()) > 0

    async def take_backlog(self, most_samples: int) -> Floats:
        """Return what gathered while we started, as one block, so that it is dated correctly."""
        blocks = [await self.take()]
        while 0 < len(blocks) * len(blocks[-1]) < most_samples and await self.has_more(_BACKLOG_WAIT_S):
            blocks.append(await self.take())
        return np.concatenate(blocks)

    def cancel(self) -> None:
        for unwanted in self._reads:
            if not (unwanted.cancel() or unwanted.cancelled()):
                unwanted.exception()  # or asyncio logs it as never retrieved


class _PipeBlocks:
    """Reads a pipe in blocks. Waking is dear, so a live writer's first writes of each are slept through."""

    def __init__(self, reader: AudioReader, block_samples: int) -> None:
        self._reader, self._block_samples = reader, block_samples
        self._block_s = block_samples / reader.sample_rate
        self._may_nap = (
            _NAP_SHARE * self._block_s > _MIN_NAP_S and block_samples * reader.channels <= _MAX_NAP_VALUES
        )
        self._last_wait_s = 0.0

    def read(self) -> Floats:
        asked_s = time.monotonic()
        if self._may_nap and self._last_wait_s > _LIVE_SHARE * self._block_s:
            time.sleep(_NAP_SHARE * self._block_s)
        audio = self._reader.read(self._block_samples)
        self._last_wait_s = time.monotonic() - asked_s
        return audio
