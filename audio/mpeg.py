"""MP3 and the other layers of MPEG audio.

libsndfile decodes them, but stops without a word at a stated or guessed length, and at a change of format.
So it is given only whole frames of one format, through a pipe, and its output is checked against their count.
"""

import contextlib
from collections.abc import Generator, Iterator

import numpy as np

from ..codec.errors import InputError
from ..codec.types import Floats
from . import framing, mpeg_frames
from .mpeg_decoder import decode_frames
from .mpeg_frames import MpegFormat, XingSummary
from .readers import AudioReader
from .source import BLOCK_BYTES, ByteSource
from .tags import Metadata

_MAX_STRAY_SHARE = 0.05


class _Frames:
    """Iterate for the frames of sound, up to a change of format or something that is not MPEG audio."""

    def __init__(self, source: ByteSource, shape: MpegFormat, metadata: Metadata) -> None:
        self._source, self._shape, self._metadata = source, shape, metadata
        self.count = self.stray_bytes = self.summaries = 0
        self.has_holes = False
        self._is_capture = mpeg_frames.needs_earlier_frames(source.peek(8))
        self._is_torn = False
        self.summary = XingSummary()  # the first frame's
        self.stated = 0  # frames, by all summaries

    @property
    def is_cut(self) -> bool:
        """A capture of a broadcast starts and ends anywhere, and has lost nothing by that."""
        return self._is_torn and (self.count < self.stated if self.stated else not self._is_capture)

    def __iter__(self) -> Iterator[bytes]:
        source, start = self._source, self._source.position
        while True:
            header = mpeg_frames.parse(source.peek(4))
            if header is None or header.shape != self._shape:
                self._is_torn |= len(rest := source.peek(4)) < 4 and rest.startswith(b"\xff")
                is_join = framing.tag_size(source) > 0
                at_s = self.count * self._shape.frame_samples / self._shape.sample_rate
                self.stray_bytes += framing.skip_to_next_part(source, self._metadata, at_s=at_s)
                header = mpeg_frames.parse(source.peek(4))
                if header is None or header.shape != self._shape:
                    break
                self.has_holes |= not is_join and mpeg_frames.needs_earlier_frames(source.peek(8))
            if frame := self._take(header.size):
                self.count += 1
                yield frame
        if self.stray_bytes > max(framing.MAX_STRAY_BYTES, _MAX_STRAY_SHARE * (source.position - start)):
            raise framing.left_over(source.name, "between its frames")

    def _take(self, size: int) -> bytes:
        """Pass over a frame that was cut off, or holds no sound."""
        if not mpeg_frames.parse(self._source.peek(size + 4)[size:]) and (
            cut := framing.next_landmark(self._source, size)
        ):
            self._source.read(cut)
            self._is_torn = True
            if self.count and mpeg_frames.parse(self._source.peek(4)):
                self.has_holes |= mpeg_frames.needs_earlier_frames(self._source.peek(8))
            return b""
        frame = self._source.read(size)
        self._is_torn = len(frame) < size
        if summary := mpeg_frames.summary_in(frame):
            self.summary = summary if not self.count and not self.summaries else self.summary
            self.summaries, self.stated = self.summaries + 1, self.stated + summary.frames
        return b"" if summary or len(frame) < size else frame

    def pieces(self) -> Iterator[bytes]:
        """A file's frames go many at a time, and a pipe's as they come."""
        held = bytearray()
        for frame in self:
            held += frame
            if self._source.size is None or len(held) >= BLOCK_BYTES:
                yield bytes(held)
                held.clear()
        yield bytes(held)


def _close_unless_running(blocks: Generator[tuple[Floats, bool], None, None]) -> None:
    with contextlib.suppress(ValueError):  # another thread waits in it for a pipe, and ends with that
        blocks.close()


class MpegReader(AudioReader):
    """`source` must be at a frame."""

    def __init__(self, source: ByteSource, metadata: Metadata) -> None:
        header = mpeg_frames.parse(source.peek(4))
        assert header
        super().__init__(source, header.shape.sample_rate, header.shape.channels, metadata)
        self._shape = header.shape
        if not self.is_pipe:  # its tags may come last, and a fault is better found now
            start, frames = source.position, _Frames(source, header.shape, metadata)
            self.stated_samples = sum(header.shape.frame_samples for _ in frames) or None
            self._check_length(self.stated_samples or 0, frames.stated * header.shape.frame_samples)
            self.end = source.position
            source.seek(start)
        self._blocks = self._decode(_Frames(source, header.shape, metadata if self.is_pipe else Metadata()))
        self._held = np.empty((0, self.channels), np.float32)

    def read(self, samples: int) -> Floats:
        blocks, count = [self._held], len(self._held)
        while count < samples and (block := next(self._blocks, None)) is not None:
            blocks.append(block)
            count += len(block)
        audio = np.concatenate(blocks) if len(blocks) > 1 else self._held
        self._held = audio[samples:]
        return audio[:samples]

    def _decode(self, frames: _Frames) -> Iterator[Floats]:
        """Drop the encoder's delay, and its padding if the file is still as it wrote it."""
        frame_samples, samples = self._shape.frame_samples, 0
        blocks = decode_frames(frames.pieces(), self.channels, frame_samples * (1 if self.is_pipe else 32))
        self.resources.callback(_close_unless_running, blocks)
        held, complaints = self._held[:0], list[str]()
        for block, is_damaged in blocks:
            # A capture's first frames lean on earlier ones that it lacks.
            if is_damaged and samples and not complaints:
                complaints.append(
                    f"the decoder found a damaged frame after {samples / self.sample_rate:.1f} s"
                )
            held = np.concatenate([held, block[max(0, frames.summary.delay_samples - samples) :]])
            samples += len(block)
            ready = max(0, len(held) - frames.summary.padding_samples)
            yield held[:ready]
            held = held[ready:]
        if not samples:
            if frames.count > 2:
                raise InputError(f"{self.name} has MPEG frames that cannot be decoded; {framing.SALVAGE}")
            return
        self._check_length(samples, max(frames.count, frames.stated) * frame_samples)
        self.warnings += framing.describe_stray(frames.stray_bytes)
        self.warnings += complaints
        self.is_partial |= bool(complaints)
        if frames.is_cut:
            self.is_partial = True
            self.warnings.append(
                f"it is cut short: it ends inside a frame, after {samples / self.sample_rate:.2f} s"
            )
        if frames.has_holes:
            self.note_hole()
        if frames.count != frames.summary.frames:
            yield held
