"""Reads a recording for a node: at its own time, at its real speed, and with all of its band."""

from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

from ...audio.open_audio import RawFormat
from ...audio.retiming import in_real_time
from ...files.encode_file import fitted
from ...files.recognising import open_input
from ...files.ultrasound import CODED_BAND_HZ, needs_full_band
from ..blocks import Block
from ..io.sources import read_audio
from .sound_marks import SoundMarker

ULTRASOUND_LOSS = (
    f"the sound above {CODED_BAND_HZ // 1000} kHz is not kept; "
    "send it with `full_band=True`, the default model and a bitrate that allows it"
)

_MAX_TAG_BYTES = 256 << 10  # which fit a message however JSON has to escape them
_OPENING_SAMPLES, _SCANNED_SAMPLES = 2048, 1 << 16


@dataclass(frozen=True)
class FileSource:
    path: Path
    raw: RawFormat | None
    sample_rate: int  # by the clock: a slowed-down bat recording's is higher than it states
    channels: int
    sample_format: str
    tags: dict[str, str]
    left_out: list[str]
    has_ultrasound: bool
    opening: str  # for `SourceFile`

    @classmethod
    def open(cls, path: Path, raw: RawFormat | None) -> "FileSource":
        """At some rates this reads the file through."""
        with open_input(path, raw) as reader:
            tags, rate = in_real_time(reader.tags, reader.sample_rate)
            kept = fitted(tags, limit_bytes=_MAX_TAG_BYTES)
            (marker := SoundMarker()).push(first := reader.read(_OPENING_SAMPLES))
            blocks = chain([first], reader.blocks(_SCANNED_SAMPLES))
            has_ultrasound = needs_full_band(blocks, rate, reader.channels)
            left_out = [*reader.left_out, *kept.left_out]
            sample_format = reader.metadata.attachments.sample_format or ""
            audio_format = rate, reader.channels, sample_format
            return cls(path, raw, *audio_format, kept.tags, left_out, has_ultrasound, marker.finish().marks)

    def blocks(
        self, start_s: float | None, *, pace: bool | None, block_ms: int, on_problem: Callable[[str], object]
    ) -> AsyncIterator[Block]:
        """Without `start_s` they are dated by the clock."""
        blocks = read_audio(self.path, raw=self.raw, pace=pace, block_ms=block_ms, on_problem=on_problem)
        return dated(blocks, start_s, self.sample_rate)


async def dated(
    blocks: AsyncIterator[Block], start_s: float | None, sample_rate: int | None = None
) -> AsyncIterator[Block]:
    async for block in blocks:
        rate = sample_rate or block.sample_rate
        if start_s is None and rate != block.sample_rate:
            start_s = block.captured_s
        captured_s = block.captured_s if start_s is None else start_s + block.start_sample / rate
        yield replace(block, sample_rate=rate, captured_s=captured_s)
