"""Plays .mlw files one after another on a sound card.

Every file is brought to one format, so the card stays open and nothing comes between two of them. The
caller's thread decodes a few seconds ahead, and the card's thread takes from that.
"""

import contextlib
import sys
import threading
import time
import warnings
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ...audio.speakers import mixing_matrix
from ...codec.errors import DamageWarning, InputError, MelwireError
from ...codec.types import Floats
from ...files import mlw_file
from ...models import ModelChoice
from ..blocks import Block
from . import devices
from .conform import Conformer
from .reopening import InputLostError

_RATE_HZ, _CHANNELS = 48_000, 2
_PERIOD_MS, _PERIODS = 60, 3
_CARD_S = _PERIODS * _PERIOD_MS / 1000
_PIECE_S, _AHEAD_S = 0.25, 4
_PIPE_START_S = 1.5  # a pipe may be live, and its audio comes a second at a time


@dataclass(frozen=True)
class TrackTime:
    """A time in a track of the playlist."""

    track: int
    time_s: float = 0.0
    duration_s: float | None = None  # of the track; a pipe has none
    title: str = ""


class Player:
    """`tell(path, problem)` hears of a file that cannot be played, or gets a DamageWarning for a part."""

    def __init__(
        self,
        tracks: Sequence[Path],
        model: ModelChoice,
        tell: Callable[[Path, Exception], None],
        start_s: float = 0.0,
    ) -> None:
        self._tracks, self._model, self._tell = tracks, model, tell
        self.is_paused = False
        self.heard: TrackTime | None = None
        self._lock = threading.Lock()
        self._queue: deque[tuple[TrackTime, Floats]] = deque()
        self._pulls = self._seen_pulls = 0
        self._stalled_s = 0.0
        self._unplayable: set[int] = set()
        self._pieces = self._decode_from(TrackTime(0, start_s))
        self._has_all = False

    @contextlib.contextmanager
    def playing_on(self, card: str) -> Iterator[None]:
        stream = devices.CardStream("playback", _RATE_HZ, _CHANNELS, _PERIOD_MS, _PERIODS, self._fill)
        try:
            with devices.started(devices.playback_card(card), stream):
                yield
                if self.has_ended:
                    time.sleep(2 * _CARD_S)  # closing a card discards its buffer
        finally:
            self._pieces.close()

    @property
    def has_ended(self) -> bool:
        return self._has_all and not self._queue

    def get_ready(self) -> None:
        """Fill the queue before the card starts, or a file that is slow to open would leave a gap."""
        while self.decode_ahead() and self._queue:
            is_pipe = self._queue[-1][0].duration_s is None
            if is_pipe and len(self._queue) * _PIECE_S >= _PIPE_START_S:
                break

    def decode_ahead(self) -> bool:
        """Decode a piece if there is room for one, and return whether there was."""
        with self._lock:
            if self._has_all or sum(len(audio) for _, audio in self._queue) >= _AHEAD_S * _RATE_HZ:
                return False
        piece = next(self._pieces, None)
        with self._lock:
            self._has_all = piece is None
            self._queue.extend([piece] if piece else [])
        return True

    def check_card(self, waited_s: float) -> None:
        """The waits are added up, since the clock also runs while this process is stopped."""
        self._stalled_s = self._stalled_s + waited_s if self._pulls == self._seen_pulls else 0
        self._seen_pulls = self._pulls
        if self._stalled_s > 2 * devices.STALL_S:
            raise InputLostError("the sound card has stopped; plug it in, and play again")

    def seek_by(self, seconds: float) -> None:
        """Move within the track, or from past its end to the next one."""
        if (at := self.heard) and at.duration_s is not None:
            time_s = max(0, at.time_s + seconds)
            self._move(replace(at, time_s=time_s) if time_s < at.duration_s else TrackTime(at.track + 1))

    def skip(self, tracks: int) -> None:
        if (at := self.heard) and at.duration_s is not None:
            track = at.track + tracks
            while tracks < 0 and track in self._unplayable:
                track -= 1
            self._move(TrackTime(max(0, track)))

    def _move(self, to: TrackTime) -> None:
        self._pieces.close()
        self._pieces, self._has_all = self._decode_from(to), False
        with self._lock:
            self._queue.clear()
        self.decode_ahead()
        with self._lock:
            if self._queue:  # even in a pause
                self.heard = self._queue[0][0]

    def _fill(self, data: memoryview) -> None:
        output = np.frombuffer(data, np.float32).reshape(-1, _CHANNELS)
        self._pulls += 1
        with self._lock:
            while len(output) and self._queue and not self.is_paused:
                at, audio = self._queue.popleft()
                count = min(len(audio), len(output))
                output[:count], output = audio[:count], output[count:]
                self.heard = replace(at, time_s=at.time_s + count / _RATE_HZ)
                if count < len(audio):
                    self._queue.appendleft((self.heard, audio[count:]))
        output[:] = 0

    def _decode_from(self, start: TrackTime) -> Generator[tuple[TrackTime, Floats], None, None]:
        conformer, at = Conformer(_RATE_HZ, _CHANNELS), None
        for track in range(start.track, len(self._tracks)):
            try:
                for at, block in self._read(track, start.time_s if track == start.track else 0):
                    yield at, conformer.convert(block).clip(-1, 1)
            except (MelwireError, OSError) as error:
                self._unplayable.add(track)
                self._tell(self._tracks[track], error)
        if at:
            yield replace(at, time_s=at.time_s + block.duration_s), conformer.flush().clip(-1, 1)

    def _read(self, track: int, start_s: float) -> Iterator[tuple[TrackTime, Block]]:
        path = self._tracks[track]
        with contextlib.ExitStack() as opened:
            source = sys.stdin.buffer if str(path) == "-" else opened.enter_context(path.open("rb"))
            file = mlw_file.open(source, model=self._model, threads=1)
            rate, tags = file.samplerate, file.tags
            duration_s = file.frames / rate if source.seekable() else None
            title = " - ".join(filter(None, [tags.get("artist"), tags.get("title") or path.name]))
            mix = mixing_matrix(tags, file.channels, _CHANNELS)
            start = round(start_s * rate)
            if duration_s is not None:
                if start > file.frames:
                    raise InputError(f"the start is past the end; give one up to {duration_s:.2f} s")
                file.seek(start)
            while True:
                at = TrackTime(track, max(start, file.tell()) / rate, duration_s, title)
                unwanted = max(0, start - file.tell())  # of a pipe
                with warnings.catch_warnings(record=True, action="always", category=DamageWarning) as found:
                    audio = file.read(round(_PIECE_S * rate))
                for warning in found:
                    self._tell(path, DamageWarning(warning.message))
                if not len(audio):
                    return
                yield at, Block(audio[unwanted:] @ mix, rate, start_sample=0, captured_s=0.0)
