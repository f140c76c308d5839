"""Resamples an unbroken run so that its samples stand where those of the whole stream would."""

import math

import numpy as np

from ..codec.types import Floats


class RunResampler:
    """Its output begins at `start`, at the new rate, and ends where that of the next run would begin."""

    def __init__(self, from_hz: int, to_hz: int, channels: int, start_sample: int) -> None:
        self._from_hz, self._to_hz = from_hz, to_hz
        self.start = self._converted(start_sample)
        self._empty = np.empty((0, channels), np.float32)
        self._stream = None
        if from_hz != to_hz:
            import soxr

            self._stream = soxr.ResampleStream(from_hz, to_hz, channels)
            # Begin with silence, at an instant that has a sample at both rates.
            silent = start_sample % (from_hz // math.gcd(from_hz, to_hz))
            self._input_end = start_sample - silent
            self._output_end = self._converted(self._input_end)
            self.push(np.zeros((silent, channels), np.float32))

    def push(self, audio: Floats, *, is_last: bool = False) -> Floats:
        """Take and return (samples, channels)."""
        if self._stream is None:
            return audio
        resampled: Floats = self._stream.resample_chunk(np.ascontiguousarray(audio), last=is_last)
        self._input_end += len(audio)
        if is_last:
            owed = self._converted(self._input_end) - self._output_end
            resampled = np.pad(resampled[:owed], ((0, max(0, owed - len(resampled))), (0, 0)))
        early, self._output_end = max(0, self.start - self._output_end), self._output_end + len(resampled)
        return resampled[early:]

    def flush(self) -> Floats:
        return self.push(self._empty, is_last=True)

    def _converted(self, sample: int) -> int:
        return -(-sample * self._to_hz // self._from_hz)
