"""Checksums of a file's samples, by which a recorder tells a file that has grown from another recording.

A file's sound is what lies between the runs of one value at its two ends, which is how a part that is not
filled yet reads. A running checksum of the sound is noted at places that lie ever further apart. So a file
that was filled or has grown since it was sent has all of its earlier marks, and then some more.
"""

import zlib

import numpy as np

from ...codec.types import Floats
from ..wire.source_files import Sound

_MIN_STEP_SAMPLES = 16
_STEP_DIVISOR = 8  # so the last ninth of the sound, at most, lies after the last mark
_MIN_BLANK_SAMPLES = 64  # at the end, where a shorter run is chance
_RUN_PIECE_SAMPLES = 1 << 16


class SoundMarker:
    def __init__(self) -> None:
        self._marks: list[str] = []
        self._checksum = self._samples = 0
        self._next_mark = _MIN_STEP_SAMPLES
        self._run_value: Floats | None = None  # of the latest samples, which count only if others follow
        self._run_samples = 0
        self._has_begun = False

    def finish(self) -> Sound:
        if self._run_value is not None and self._run_samples < _MIN_BLANK_SAMPLES:
            self._end_run(self._run_value)
        return Sound(self._samples, self._checksum, "".join(self._marks))

    def push(self, audio: Floats) -> None:
        if not len(audio):
            return
        if self._run_value is None:
            self._run_value = audio[:1]
        if (same := _run_length(audio, self._run_value)) < len(audio):
            self._run_samples += same
            self._end_run(self._run_value)
            audio, self._run_value = audio[same:], audio[-1:]
            same = _run_length(audio[::-1], self._run_value)
            self._add(audio[: len(audio) - same])
        self._run_samples += same

    def _end_run(self, value: Floats) -> None:
        if self._has_begun:
            for left in range(self._run_samples, 0, -_RUN_PIECE_SAMPLES):
                self._add(np.repeat(value, min(left, _RUN_PIECE_SAMPLES), axis=0))
        else:
            self._checksum, self._has_begun = zlib.crc32(b"%d" % self._run_samples), True
        self._run_samples = 0

    def _add(self, audio: Floats) -> None:
        while len(audio):
            piece, audio = np.split(audio, [self._next_mark - self._samples])
            self._checksum = zlib.crc32(piece.tobytes(), self._checksum)
            self._samples += len(piece)
            if self._samples == self._next_mark:
                self._marks.append(f"{self._checksum & 0xFFFF:04x}")
                self._next_mark += max(_MIN_STEP_SAMPLES, self._next_mark // _STEP_DIVISOR)


def _run_length(audio: Floats, value: Floats) -> int:
    """Return how many samples at the start have this value in every channel."""
    differs = (audio != value).ravel()
    return int(differs.argmax()) // audio.shape[1] if differs.any() else len(audio)
