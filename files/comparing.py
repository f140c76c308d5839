"""Two recordings, each audio or .mlw, brought to one rate and channel count and measured."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass, field

from ..audio.ffprobe import decoded_duration_s
from ..audio.open_audio import reader_for
from ..audio.readers import is_far_short
from ..audio.source import ByteSource
from ..codec.container.layout import is_mlw
from ..codec.errors import BitstreamError, InputError
from ..codec.types import Floats
from ..models import ModelChoice
from ..storage.paths import PathOrDash, is_dash
from . import distance
from .decoded_file import DecodedFile


@dataclass
class Compared:
    name: str
    sample_rate: int
    channels: int
    samples: int = 0  # this and the rest are known once it has been read
    size_bytes: int = 0
    warnings: list[str] = field(default_factory=list)
    damaged: bool = False
    path: str | None = None  # of an audio file that a second reader can check

    @property
    def duration_s(self) -> float:
        return self.samples / self.sample_rate


@dataclass(frozen=True)
class Comparison:
    first: Compared
    second: Compared
    distance: distance.Distance
    notes: list[str]  # what was done to make them comparable


def _open(
    path: PathOrDash, model: ModelChoice, files: contextlib.ExitStack
) -> tuple[Compared, Iterator[Floats]]:
    source = files.enter_context(ByteSource.open(path))
    if not is_mlw(source.peek(8)) and not source.name.lower().endswith(".mlw"):
        reader = files.enter_context(reader_for(source, live=False))
        recording = Compared(source.name, reader.sample_rate, reader.channels, warnings=reader.warnings)
        blocks, decoded = reader.blocks(reader.sample_rate), None
        recording.path = source.path if source.size is not None else None
    else:
        try:
            decoded = DecodedFile(source, model)
        except BitstreamError as error:
            raise BitstreamError(f"{source.name}: {error}") from None
        recording = Compared(source.name, decoded.info.sample_rate, decoded.info.channels)
        blocks = (packet.audio for packet in decoded)

    def counted() -> Iterator[Floats]:
        for block in blocks:
            recording.samples += len(block)
            yield block
        recording.size_bytes = source.size or source.position
        if decoded:
            recording.warnings, recording.damaged = decoded.warnings(), decoded.is_damaged
        else:
            recording.damaged = reader.is_degraded or reader.is_partial
            _check_with_ffmpeg(recording)

    return recording, counted()


def _check_with_ffmpeg(recording: Compared) -> None:
    """If Melwire's reader missed some audio, both sides would lack it and would still match."""
    second_s = recording.path and decoded_duration_s(recording.path)
    if second_s and is_far_short(recording.duration_s, second_s):
        recording.damaged = True
        recording.warnings.append(
            f"ffmpeg finds {second_s:.2f} s of audio, "
            f"but only {recording.duration_s:.2f} s were read; keep this file"
        )


def compare(first_path: PathOrDash, second_path: PathOrDash, model: ModelChoice) -> Comparison:
    if is_dash(first_path) and is_dash(second_path):
        raise InputError("only one of the two can come from stdin; name a file for the other")
    with contextlib.ExitStack() as files:
        (first, first_blocks), (second, second_blocks) = (
            _open(p, model, files) for p in (first_path, second_path)
        )
        a, b, channels, notes = first_blocks, second_blocks, first.channels, []
        if first.channels != second.channels:
            a, b = ((block.mean(axis=1, keepdims=True) for block in blocks) for blocks in (a, b))
            channels = 1
            notes.append("the channel counts differ, so both were mixed to mono")
        if first.sample_rate != second.sample_rate:
            b = distance.resampled(b, second.sample_rate, first.sample_rate, channels)
            notes.append(f"the rates differ, so the second was resampled to {first.sample_rate} Hz")
        measured = distance.measure(a, b, first.sample_rate, channels)
        for rest in (first_blocks, second_blocks):
            for _ in rest:  # for its length
                pass
    if abs(first.duration_s - second.duration_s) > 0.75 / min(first.sample_rate, second.sample_rate):
        notes.append(f"the lengths differ, so the first {measured.first.duration_s:.3f} s were compared")
    if is_far_short(second.duration_s, first.duration_s):
        second.warnings.append(
            f"it lacks the last {first.duration_s - second.duration_s:.2f} s of {first.name}"
        )
    return Comparison(first, second, measured, notes)
