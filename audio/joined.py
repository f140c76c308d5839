"""An input's parts as one recording. Joined files, chained Ogg and radio captures have several."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..codec.errors import InputError
from ..codec.types import Floats
from . import cue_sheets
from .chapters import add_later
from .pcm import WRITABLE_FORMATS
from .readers import AudioReader
from .source import ByteSource


class JoinedReader(AudioReader):
    """A file is read at the highest rate and channel count among its parts, and a pipe at its first part's.

    `open_part` opens the part at the source's position.
    """

    def __init__(self, source: ByteSource, open_part: Callable[[], AudioReader]) -> None:
        first = open_part()
        super().__init__(source, first.sample_rate, first.channels, first.metadata)
        self.is_pipe, self.stated_samples = first.is_pipe, first.stated_samples
        self.resources.enter_context(source)
        self._open_part, self._samples = open_part, 0
        self._part_start_s, self._part_samples = 0.0, 0
        self._is_surveyed = first.end is not None and first.end != source.size
        if self._is_surveyed:
            first.close()
            self._survey(first)
            first = open_part()
        self._part: AudioReader | None = None
        self._resampler: Any = None
        self._held = np.empty((0, self.channels), np.float32)
        self._begin(first)

    def _survey(self, part: AudioReader) -> None:
        self.stated_samples = None
        start_s: float | None = 0.0
        while part.end is not None and part.end != self.source.size:
            if start_s is not None:
                samples = part.stated_samples
                start_s = None if samples is None else start_s + samples / part.sample_rate
            self.source.seek(part.end)
            with self._open_part() as part:
                self._note(part)
                self._add_chapters(part, start_s)
            self.sample_rate = max(self.sample_rate, part.sample_rate)
            self.channels = max(self.channels, part.channels)
        self.source.seek(0)

    def _note(self, part: AudioReader) -> None:
        self.metadata.note_later_part(part.metadata)
        ours, its = self.metadata.sample_format, part.metadata.sample_format
        self.metadata.sample_format = max(ours, its, key=WRITABLE_FORMATS.index) if ours and its else None

    def _add_chapters(self, part: AudioReader, start_s: float | None) -> None:
        chapters, sheet = part.metadata.chapters, part.metadata.cue_sheet
        if sheet:
            self.metadata.leave_out("the cue sheets of later parts, apart from their tracks' starts")
            if not chapters and cue_sheets.is_well_formed(sheet):
                chapters = cue_sheets.as_chapters(sheet, part.sample_rate)
        add_later(self.metadata, chapters, start_s)

    def _begin(self, part: AudioReader) -> None:
        self._part, self._resampler, self._part_samples = part, None, 0
        if part.sample_rate != self.sample_rate:
            import soxr

            self._resampler = soxr.ResampleStream(
                part.sample_rate, self.sample_rate, self.channels, "float32"
            )
        self.note_conversion(part.sample_rate, part.channels)

    def read(self, samples: int) -> Floats:
        blocks, count = [self._held] if len(self._held) else [], len(self._held)
        while count < samples and (part := self._part):
            block = part.read(samples - count)
            ended = len(block) < samples - count
            self._samples += len(block)
            self._part_samples += len(block)
            block = _with_channels(block, self.channels)
            if self._resampler:
                block = self._resampler.resample_chunk(np.ascontiguousarray(block), last=ended)
            blocks.append(block)
            count += len(block)
            if ended:
                self._go_on(part)
        audio = blocks[0] if len(blocks) == 1 else np.concatenate([self._held[:0], *blocks])
        self._held = audio[samples:]
        return audio[:samples]

    def _go_on(self, ended: AudioReader) -> None:
        self._part = None
        ended.close()
        self.warnings += [warning for warning in ended.warnings if warning not in self.warnings]
        self.is_degraded |= ended.is_degraded
        self.is_partial |= ended.is_partial
        if ended.metadata is not self.metadata:
            self._note(ended)
            if not self._is_surveyed:
                self._add_chapters(ended, self._part_start_s)
        self._part_start_s += self._part_samples / ended.sample_rate
        if ended.end is not None:
            self.source.seek(ended.end)
        if ended.end != self.source.size or (ended.is_pipe and self.source.peek(1)):
            self._begin(self._open_part())
        elif not self._samples and (self.stated_samples != 0 or self.warnings):
            raise InputError(f"{self.name} holds no audio that can be read; check what made it")

    def close(self) -> None:
        if self._part:
            self._part.close()
        super().close()


def _with_channels(block: Floats, channels: int) -> Floats:
    """Mono goes to the first two channels; further ones are silent, or mixed into those that there are."""
    if block.shape[1] == channels:
        return block
    if block.shape[1] == 1:
        block = block.repeat(2, axis=1)
    padded = np.pad(block, ((0, 0), (0, -block.shape[1] % channels)))
    mixed: Floats = padded.reshape(len(block), padded.shape[1] // channels, channels).mean(axis=1)
    return mixed
