"""AudioMoth's triggered recordings, with the silence that the recorder skipped put back.

The recorder stands for each silence with one block of 256 samples. Its first 32 are the bits of a count,
lowest first, as +1 and -1, and the rest are 0. The count is the silence's length in blocks.
"""

import re
from collections import deque
from collections.abc import Callable

import numpy as np

from ..codec.types import Floats
from .readers import AudioReader

_BLOCK_SAMPLES, _COUNT_BITS = 256, 32
_MAX_BLOCKS = 1 << 28  # over a day at the highest rate; a tone that fades through +1 reads as 2**32 - 1
_STEP = 2.0**-15
_CODE_MARKS = b"\1" * _COUNT_BITS + b"\0" * (_BLOCK_SAMPLES - _COUNT_BITS)
_TRIGGERED_NAME = re.compile(r"(?i)[0-9]{6}T\.\w+\Z")
_DESCRIBING_TAGS = ("comment", "description", "artist")


def expanded(reader: AudioReader, open_again: Callable[[], AudioReader] | None) -> AudioReader:
    """Return `reader`, or if its tags or its name are an AudioMoth's, one that expands it."""
    if reader.channels != 1 or reader.metadata.sample_format != "s16":
        return reader
    said = " ".join(reader.tags.get(name, "") for name in _DESCRIBING_TAGS).lower()
    has_the_name = _TRIGGERED_NAME.search(reader.name)
    if not has_the_name and "audiomoth" not in said:
        return reader
    expanding = _ExpandingReader(reader)
    if has_the_name or "threshold" in said or "trigger" in said:
        expanding.stated_samples = None
        if open_again:
            with _ExpandingReader(open_again()) as counting:
                expanding.stated_samples = counting.count_samples()
    return expanding


class _ExpandingReader(AudioReader):
    def __init__(self, stored: AudioReader) -> None:
        super().__init__(stored.source, stored.sample_rate, stored.channels, stored.metadata)
        self._stored = self.resources.enter_context(stored)
        self.is_pipe, self.stated_samples, self.warnings = (
            stored.is_pipe,
            stored.stated_samples,
            stored.warnings,
        )
        self._unsure = np.empty((0, 1), np.float32)  # it may be the start of a code
        self._ready: deque[Floats] = deque()
        self._has_ended = False

    def read(self, samples: int) -> Floats:
        blocks = [self._unsure[:0]]
        while samples and (self._ready or not self._has_ended):
            if not self._ready:
                self._take(samples + _BLOCK_SAMPLES - len(self._unsure))
                continue
            block = self._ready.popleft()
            if len(block) > samples:
                self._ready.appendleft(block[samples:])
            blocks.append(block[:samples])
            samples -= len(blocks[-1])
        return np.concatenate(blocks)

    def count_samples(self) -> int:
        count = 0
        while not self._has_ended:
            self._take(1 << 18)
            count += sum(map(len, self._ready))
            self._ready.clear()
        return count

    def _take(self, samples: int) -> None:
        new = self._stored.read(samples)
        self._has_ended = len(new) < samples
        self.is_degraded, self.is_partial = self._stored.is_degraded, self._stored.is_partial
        audio = np.concatenate([self._unsure, new])
        steps = np.abs(audio[:, 0])
        marks = (2 * (steps != 0).view(np.uint8) - (steps == _STEP)).tobytes()
        done, at = 0, marks.find(_CODE_MARKS)
        while at >= 0:
            blocks = int.from_bytes(
                np.packbits(audio[at : at + _COUNT_BITS, 0] > 0, bitorder="little"), "little"
            )
            if 0 < blocks < _MAX_BLOCKS:
                self._ready += audio[done:at], np.broadcast_to(np.float32(0), (blocks * _BLOCK_SAMPLES, 1))
                done = at + _BLOCK_SAMPLES
            at = marks.find(_CODE_MARKS, at + _BLOCK_SAMPLES)
        sure = len(audio) if self._has_ended else max(done, len(audio) - _BLOCK_SAMPLES + 1)
        self._ready.append(audio[done:sure])
        self._unsure = audio[sure:]
