"""What every reader of audio offers, and the reader of uncompressed samples."""

import contextlib
from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Self

from ..codec.errors import InputError
from ..codec.types import Floats
from . import framing, pcm, wav
from .source import ByteSource
from .tags import Metadata

# Codecs' delays and padding make stated lengths inexact, but by less than this.
_SLACK_S, _SHORT_FILE_SLACK_S, _SHORT_FILE_SHARE = 0.5, 0.15, 0.1


def is_far_short(read_s: float, expected_s: float) -> bool:
    return expected_s - read_s > min(_SLACK_S, max(_SHORT_FILE_SLACK_S, _SHORT_FILE_SHARE * expected_s))


class AudioReader(ABC):
    """Audio from a file or a pipe. Channels come in WAV's order whatever the format.

    Reading raises InputError rather than end before the input does.
    """

    def __init__(self, source: ByteSource, sample_rate: int, channels: int, metadata: Metadata) -> None:
        self.source = source
        self.name = source.name
        self.sample_rate, self.channels = sample_rate, channels
        self.metadata = metadata  # a pipe's is complete once the audio has ended, like `warnings`
        self.is_pipe = source.size is None
        self.stated_samples: int | None = None  # a channel's, where that is known
        self.end: int | None = None  # in a file: where the next part starts
        self.warnings: list[str] = []
        self.is_degraded = False  # it has holes, or some of it was read with fewer channels or a lower rate
        self.is_partial = False  # it is cut short, or has other audio tracks, which are not read
        self.resources = contextlib.ExitStack()

    @property
    def tags(self) -> dict[str, str]:
        return self.metadata.tags

    @property
    def left_out(self) -> list[str]:
        return self.metadata.left_out

    @property
    def input_bytes(self) -> int:
        return self.source.position if self.source.size is None else self.source.size

    @abstractmethod
    def read(self, samples: int) -> Floats:
        """Wait for `samples`, and return (samples, channels): fewer at the end, then none."""

    def blocks(self, samples: int) -> Iterator[Floats]:
        while len(block := self.read(samples)):
            yield block

    def _check_length(self, samples: int, stated_samples: float | None) -> None:
        read_s, stated_s = samples / self.sample_rate, (stated_samples or 0) / self.sample_rate
        if is_far_short(read_s, stated_s):
            raise InputError(
                f"{self.name} is cut short or damaged: {read_s:.2f} s could be read where it states "
                f"{stated_s:.2f} s; {framing.SALVAGE}"
            )

    def note_hole(self) -> None:
        self.is_degraded = True
        self.warnings.append("the input is damaged, and some of its audio is missing")

    def note_conversion(self, sample_rate: int, channels: int) -> None:
        """Say that a part of the input has this format, unless it is the reader's own."""
        if (sample_rate, channels) == (self.sample_rate, self.channels):
            return
        warning = (
            f"a part at {sample_rate} Hz with {channels} channel(s) was converted to "
            f"{self.sample_rate} Hz with {self.channels}"
        )
        if sample_rate > self.sample_rate or channels > self.channels:
            self.is_degraded = True
            warning += f"; to keep all of it, convert it first with `ffmpeg -ar {sample_rate} -ac {channels}`"
        if warning not in self.warnings:
            self.warnings.append(warning)

    def close(self) -> None:
        self.resources.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()


class PcmReader(AudioReader):
    """Raw samples, or those of a WAV file whose header has been read."""

    def __init__(self, source: ByteSource, raw: pcm.RawFormat, header: wav.WavHeader | None = None) -> None:
        super().__init__(source, raw.sample_rate, raw.channels, header.metadata if header else Metadata())
        self._raw = raw
        self.metadata.sample_format = (
            raw.sample_format if raw.sample_format in pcm.WRITABLE_FORMATS else "s16"
        )
        self._header = header if self.is_pipe else None  # only a file can be checked against it in advance
        self._remaining_bytes = header.data_bytes if header else source.size
        self.end = header.end if header else source.size
        if self._remaining_bytes is not None:
            self.stated_samples = self._remaining_bytes // raw.frame_bytes
        if header:
            self.warnings, self.is_partial = header.warnings, header.is_cut

    def read(self, samples: int) -> Floats:
        wanted = samples * self._raw.frame_bytes
        if self._remaining_bytes is None:
            return pcm.from_bytes(self.source.read(wanted), self._raw)
        data = self.source.read(min(wanted, self._remaining_bytes))
        self._remaining_bytes -= len(data)
        if len(data) < wanted and (header := self._header):
            self._header = None
            if self._remaining_bytes:
                self.warnings.append("the input ended before the length that its WAV header gives")
                self.is_partial = framing.is_cut(self._remaining_bytes)
            elif wav.starts_trailer(self.source, header):
                wav.read_trailer(self.source, header)
            else:
                self.warnings.append("the WAV header was never finished; the input was read to its real end")
                self._remaining_bytes = None
                data += self.source.read(wanted - len(data))
        return pcm.from_bytes(data, self._raw)
