"""What flows through a pipeline, and the clock that dates it."""

import math
import time
from collections.abc import AsyncIterable, AsyncIterator
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from ..codec.arguments import as_number, as_samples, as_whole
from ..codec.errors import InputError
from ..codec.packets import FRAME_MS
from ..codec.types import Floats

SILENT_DB = -120.0
MAX_BLOCK_MS = 200  # a mute or a sync request takes effect between blocks
BURST_PAUSE_S = 0.25  # without more of the burst that follows a stall, before it counts as over
_MAX_CHANNELS = 64  # more than a codec takes, but few enough to tell audio that lies on its side
_MAX_CAPTURED_S = 3e11  # past any date, but short of today in milliseconds
_FLOAT = np.dtype(np.float32)
_NO_FRAMES, _NO_BANDS = np.empty((0, 0, 0), np.float32), np.empty(0, np.float32)
_NO_LATENTS = np.empty((0, 0, 0), np.int16)


@dataclass(frozen=True, slots=True)
class Block:
    """A stretch of one stream. What a receiver was not asked for is empty.

    `audio` may be given as any floats, int16 or int32, and with the shape (samples,) for one channel.
    """

    audio: Floats  # (samples, channels)
    sample_rate: int
    start_sample: int  # a jump from one block to the next is a gap
    captured_s: float  # Unix time of the first sample, by the clock of the machine that captured it
    node: str = ""
    frames: Floats = field(default_factory=lambda: _NO_FRAMES)  # (n, channels, bands) dB
    band_centres_hz: Floats = field(default_factory=lambda: _NO_BANDS)
    latents: NDArray[np.int16] = field(default_factory=lambda: _NO_LATENTS)
    concealed: bool = False  # made up for audio that was lost
    can_wait: bool = False  # its source, a file, loses nothing by being held up
    stream: str = ""  # the id of the stream that `start_sample` counts in; a local source has only one
    is_last: bool = False  # its stream ends here; the block may be empty
    frame_samples: int = 0  # from one of `frames` to the next

    def __post_init__(self) -> None:
        audio = self.audio
        if not (type(audio) is np.ndarray and audio.dtype == _FLOAT and audio.ndim == 2):
            object.__setattr__(self, "audio", audio := as_samples(audio))
        if not 1 <= audio.shape[1] <= _MAX_CHANNELS and len(audio):
            raise InputError(f"audio of shape {audio.shape} is not (samples, channels); transpose it")
        if type(self.sample_rate) is not int or type(self.start_sample) is not int:
            for name in ("sample_rate", "start_sample"):
                object.__setattr__(self, name, as_whole(getattr(self, name), name))
        if not isinstance(self.captured_s, float):
            object.__setattr__(self, "captured_s", as_number(self.captured_s, "captured_s"))
        if self.sample_rate < 1:
            raise InputError(f"sample_rate is {self.sample_rate}; give a rate in Hz")
        if not abs(self.captured_s) < _MAX_CAPTURED_S:
            raise InputError(f"captured_s is {self.captured_s}; give Unix seconds, such as time.time()")

    @property
    def duration_s(self) -> float:
        return len(self.audio) / self.sample_rate

    @property
    def stable_latents(self) -> Floats:
        """Latents that do not depend on the bitrate, as (n, channels, 19). They are made from `frames`."""
        from ..detect.bands import as_heard_hz
        from ..detect.stable_latents import stable_latents

        if not self.frame_samples or (len(self.latents) and not len(self.frames)):
            raise InputError('stable latents need a receiver or an archive with output="frames" or "audio"')
        return stable_latents(
            self.frames, as_heard_hz(self.band_centres_hz, self.frame_samples, self.sample_rate)
        )


def check_block(item: object) -> Block:
    if not isinstance(item, Block):
        raise InputError(
            f"a {type(item).__name__} is not a Block; "
            "give Block(audio, sample_rate, start_sample, captured_s)"
        )
    return item


async def one_stream(blocks: AsyncIterable[Block]) -> AsyncIterator[Block]:
    """Yield a sink's input. The blocks of two nodes would take turns in it, and make noise of both."""
    node = ""
    async for block in blocks:
        name = check_block(block).node
        node = node or name
        if name not in ("", node):
            raise InputError(f"a sink takes one node, but got {node} and {block.node}; put a Mixer before it")
        yield block


def check_format(sample_rate: object, channels: object) -> tuple[int, int]:
    rate, count = as_whole(sample_rate, "sample_rate"), as_whole(channels, "channels")
    if not (1_000 <= rate <= 1_000_000 and 1 <= count <= _MAX_CHANNELS):
        raise InputError(
            f"audio cannot have a sample_rate of {rate} and {count} channels; "
            f"give 1000 to 1000000 Hz and 1 to {_MAX_CHANNELS} channels"
        )
    return rate, count


def block_frames(block_ms: int) -> int:
    if block_ms not in range(FRAME_MS, MAX_BLOCK_MS + 1, FRAME_MS):
        raise InputError(f"block_ms is {block_ms!r}; give a multiple of {FRAME_MS} up to {MAX_BLOCK_MS}")
    return int(block_ms) // FRAME_MS


def block_ms_for(packet_ms: int) -> int:
    """Return the longest block that adds no delay. Waking up for a block costs more than coding it."""
    return max(ms for ms in range(FRAME_MS, MAX_BLOCK_MS + 1, FRAME_MS) if packet_ms % ms == 0)


def power_db(mean_square: float) -> float:
    return 10 * math.log10(mean_square) if mean_square > 10 ** (SILENT_DB / 10) else SILENT_DB


class CaptureClock:
    """Dates a live source's samples: by their count, steered gently to the time of their arrival.

    Make it just before the source is opened. A stall is taken for lost audio, until a burst shows that the
    audio was only held up. So a date that is given while `is_settling` may be seconds too late.
    """

    _MAX_SLEW = 1e-3  # five times the error of a poor crystal
    _STALL_S = 2.0
    _FIRST_DOUBT_S = 0.8  # how late the first samples may have come, out of some buffer
    _CAUGHT_UP_S = 0.1

    def __init__(self, sample_rate: int) -> None:
        self._sample_rate, self._opened_s = sample_rate, time.monotonic()
        self._origin_s: float | None = None  # of sample 0, on the monotonic clock
        self._doubt_s = self._FIRST_DOUBT_S  # how much too late the origin may be
        self._owed_s = 0.0  # of the last stall, which a burst may yet make up for
        self._burst_s = 0.0  # when that burst last went on
        self.unmade_s = 0.0  # of the stall that the last date settled, which no burst made up for

    @property
    def is_settling(self) -> bool:
        return self._owed_s > self._CAUGHT_UP_S

    def skip(self, samples: int) -> None:
        """The source's positions are later by this much from now on."""
        if self._origin_s is not None:
            self._origin_s -= samples / self._sample_rate
            self._doubt_s = max(0, self._doubt_s - samples / self._sample_rate)

    def date(self, start_sample: int, samples: int) -> float:
        """Return the Unix time of the first of the samples that have just arrived."""
        now_s, duration_s = time.monotonic(), samples / self._sample_rate
        seen_s = now_s - (start_sample + samples) / self._sample_rate
        if self._origin_s is None:
            self._origin_s = seen_s
            if seen_s - self._opened_s > self._FIRST_DOUBT_S:  # it may have been we who were slow
                self._doubt_s = self._owed_s = seen_s - self._opened_s
                self._burst_s = now_s
        late_s = seen_s - self._origin_s
        step_s = late_s if late_s > self._STALL_S else min(max(late_s, -self._doubt_s), 0)
        self._origin_s += step_s
        self._doubt_s += step_s
        self._owed_s = max(0, self._owed_s + step_s)
        self.unmade_s = 0.0
        if abs(step_s) > duration_s / 2:
            self._burst_s = now_s
        elif now_s - self._burst_s > BURST_PAUSE_S:
            self.unmade_s, self._owed_s = self._owed_s, 0
        slew_s = self._MAX_SLEW * duration_s
        self._origin_s += min(max(seen_s - self._origin_s, -slew_s), slew_s)
        # Converted each time, so that a step of the wall clock is followed at once.
        return self._origin_s + start_sample / self._sample_rate + wall_clock_offset_s()


def wall_clock_offset_s() -> float:
    """What to add to the monotonic clock. A hold-up between two readings only ever makes it smaller."""
    return max(time.time() - time.monotonic(), time.time() - time.monotonic())
