"""Write audio in the format that a name's extension asks for, atomically."""

import contextlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, Protocol

import numpy as np

from ..codec.errors import InputError
from ..codec.types import Floats
from ..storage.atomic import create_file, is_rewritable, replace_start, start_storing
from ..storage.paths import PathOrDash, is_dash
from . import chunks, pcm, start_time, wav
from .retiming import Cut, retimed
from .tags import Metadata, with_gain_tags_for

MIN_OUTPUT_RATE_HZ, MAX_OUTPUT_RATE_HZ = 1_000, 500_000


@dataclass(frozen=True)
class _Compressed:
    kind: str  # libsndfile's names
    subtypes: Mapping[str | None, str]  # by sample format
    rates_hz: tuple[int, ...] = ()  # if only some are allowed
    max_channels: int = 8
    max_rate_hz: int = MAX_OUTPUT_RATE_HZ


_COMPRESSED = {
    "flac": _Compressed("FLAC", {None: "PCM_16", "s16": "PCM_16", "s24": "PCM_24"}),
    "ogg": _Compressed("OGG", {None: "VORBIS"}, max_rate_hz=192_000),  # libvorbis crashes past 200 kHz
    "opus": _Compressed("OGG", {None: "OPUS"}, (8_000, 12_000, 16_000, 24_000, 48_000)),
    "mp3": _Compressed(
        "MP3",
        {None: "MPEG_LAYER_III"},
        (8_000, 11_025, 12_000, 16_000, 22_050, 24_000, 32_000, 44_100, 48_000),
        max_channels=2,
    ),
}
AUDIO_FORMATS = ("wav", *_COMPRESSED, "raw")
_SYNONYMS = {"pcm": "raw", "oga": "ogg", "wave": "wav", "rf64": "wav"}


def format_of(path: PathOrDash, known: tuple[str, ...] = AUDIO_FORMATS) -> str:
    """Return the format that the extension names. Stdout, pipes and devices get WAV."""
    extension = Path(path).suffix.lower().removeprefix(".")
    extension = _SYNONYMS.get(extension, extension)
    if extension in known:
        return extension
    if is_dash(path) or Path(path).is_fifo() or Path(path).is_char_device():
        return "wav"
    raise InputError(f"the name {path} does not say what to write; end it in .{', .'.join(known)}")


def check_output(file_format: str, sample_format: str | None, output_rate: int | None) -> None:
    """Raise if no audio at all could be written with these settings."""
    compressed = _COMPRESSED.get(file_format)
    allowed = [name for name in compressed.subtypes if name] if compressed else pcm.WRITABLE_FORMATS
    if sample_format is not None and sample_format not in allowed:
        fix = f"choose {' or '.join(allowed)}" if allowed else "leave the sample format out"
        raise InputError(f".{file_format} files cannot hold {sample_format} samples; {fix}")
    if output_rate is None:
        return
    max_rate_hz = compressed.max_rate_hz if compressed else MAX_OUTPUT_RATE_HZ
    if not MIN_OUTPUT_RATE_HZ <= output_rate <= max_rate_hz:
        raise InputError(
            f"a rate of {output_rate} Hz is out of range; choose {MIN_OUTPUT_RATE_HZ} to {max_rate_hz}"
        )
    if compressed and compressed.rates_hz and output_rate not in compressed.rates_hz:
        rates = ", ".join(map(str, compressed.rates_hz))
        raise InputError(f".{file_format} files cannot be at {output_rate} Hz; choose one of {rates}")


class _Encoder(Protocol):
    def write(self, audio: Floats) -> None: ...

    def finish(self) -> None: ...

    def abandon(self) -> None: ...


class _PcmEncoder:
    def __init__(self, file: BinaryIO, raw: pcm.RawFormat, tags: Mapping[str, str], as_wav: bool) -> None:
        self._file, self._raw = file, raw
        self._data_bytes = 0
        self._is_stream = not is_rewritable(file)
        self._layout = wav.WavLayout(raw, tags, growing=self._is_stream) if as_wav else None
        self._header_bytes = file.write(self._layout.header(None)) if self._layout else 0
        self._is_rf64 = False

    def write(self, audio: Floats) -> None:
        self._data_bytes += self._file.write(pcm.to_bytes(audio, self._raw.sample_format))
        if self._is_stream:
            self._file.flush()
        elif self._layout and not self._is_rf64 and self._layout.needs_rf64(self._data_bytes):
            self._is_rf64 = True
            self._rewrite_header(self._layout)  # it grows, so do it while there is least to move

    def finish(self) -> None:
        if self._layout and not self._is_stream:
            self._file.write(self._layout.trailer(self._data_bytes))
            self._rewrite_header(self._layout)

    def _rewrite_header(self, layout: wav.WavLayout) -> None:
        header = layout.header(self._data_bytes)
        replace_start(self._file, self._header_bytes, header)
        self._header_bytes = len(header)

    def abandon(self) -> None:
        """Nothing is held but the file."""


class AudioWriter:
    """Takes float32 blocks of (samples, channels); see `create_audio`."""

    def __init__(
        self,
        file: BinaryIO,
        encoder: _Encoder,
        sample_rate: int,
        output_rate: int,
        channels: int,
        left_out: list[str],
        clips: bool,
    ) -> None:
        self.output_rate = output_rate
        self.left_out = left_out  # metadata that the format cannot hold
        self.clipped_samples = self._samples = 0
        self._encoder, self._channels, self._clips = encoder, channels, clips
        self._file, self._is_finished = file, False
        self._resampler = None
        if output_rate != sample_rate:
            import soxr

            self._resampler = soxr.ResampleStream(sample_rate, output_rate, channels, "float32")

    def write(self, block: Floats) -> None:
        if block.ndim != 2 or block.shape[1] != self._channels:
            raise InputError(
                f"a block of shape {block.shape} cannot be written; give (samples, {self._channels})"
            )
        if self._resampler is not None:
            block = self._resampler.resample_chunk(np.ascontiguousarray(block, np.float32))
        self._emit(block)

    @property
    def warnings(self) -> list[str]:
        """Complete once the file is."""
        if not self.clipped_samples:
            return []
        share = self.clipped_samples / self._samples
        return [
            f"{self.clipped_samples} samples ({share:.2%}) were beyond full scale and were clipped; "
            "a WAV file with `sample_format=f32` keeps them"
        ]

    def _emit(self, block: Floats) -> None:
        self._samples += block.size
        if self._clips:
            self.clipped_samples += pcm.count_over_full_scale(block)
        self._encoder.write(block)

    def finish(self) -> None:
        """Write the file's end, as leaving `create_audio` otherwise does."""
        if self._is_finished:
            return
        self._is_finished = True
        if self._resampler is not None:
            nothing = np.empty((0, self._channels), np.float32)
            self._emit(self._resampler.resample_chunk(nothing, last=True))
        self._encoder.finish()
        start_storing(self._file)


def _metadata_for(file_format: str, tags: Mapping[str, str], cut: Cut) -> Metadata:
    if file_format == "raw":
        return Metadata(left_out=["tags"] if tags else [])
    timed = retimed(tags, cut)
    result = with_gain_tags_for(timed.tags, is_opus=file_format == "opus")
    result.left_out += timed.left_out
    if file_format != "wav":
        start = start_time.stated_start(result.tags, sample_rate=cut.to_hz)
        result.tags, dropped = chunks.split(result.tags)
        for chunk in dropped:
            result.leave_out(f"the {chunk.name} chunk (only WAV holds it)")
        if start and start != start_time.stated_start(result.tags, sample_rate=cut.to_hz):
            result.tags[start_time.START_TAG] = start.isoformat()
    return result


@contextlib.contextmanager
def create_audio(
    path: PathOrDash,
    sample_rate: int,
    channels: int,
    *,
    file_format: str | None = None,
    sample_format: str | None = None,
    output_rate: int | None = None,
    tags: Mapping[str, str] | None = None,
    start_s: float = 0.0,
    duration_s: float | None = None,
    force: bool = False,
    mtime_ns: int | None = None,
    rescue: bool = False,
) -> Iterator[AudioWriter]:
    """Yield a writer for a file, or for stdout if `path` is "-".

    The file appears when the block ends, and not at all if an exception leaves it: to keep a recording
    that Ctrl-C ends, catch that inside the block. Samples are 16-bit unless `sample_format` says otherwise.
    A format that cannot hold `sample_rate` gets the nearest above it, as the writer's `output_rate` shows.
    If the audio is a part of the recording that `tags` describe, `start_s` and `duration_s` say which,
    and the times in them are moved to fit.
    """
    file_format = file_format or format_of(path)
    check_output(file_format, sample_format, output_rate)
    compressed = _COMPRESSED.get(file_format)
    rate = output_rate or (min(sample_rate, compressed.max_rate_hz) if compressed else sample_rate)
    if compressed and channels > compressed.max_channels:
        raise InputError(f".{file_format} files cannot hold {channels} channels; write .wav, .flac or .ogg")
    if compressed and compressed.rates_hz:
        rate = next((allowed for allowed in compressed.rates_hz if allowed >= rate), compressed.rates_hz[-1])
    metadata = _metadata_for(file_format, tags or {}, Cut(sample_rate, rate, start_s, duration_s))
    with create_file(path, force=force, mtime_ns=mtime_ns, rescue=rescue) as file:
        encoder: _Encoder
        if compressed is None:
            raw = pcm.RawFormat(rate, channels, sample_format or "s16")
            encoder = _PcmEncoder(file, raw, metadata.tags, as_wav=file_format == "wav")
        elif is_rewritable(file):
            from .sndfile import SndfileEncoder

            subtype = compressed.subtypes[sample_format]
            encoder = SndfileEncoder(file, compressed.kind, subtype, rate, channels, metadata.tags)
        else:
            raise InputError(f"{file_format} cannot be written to a pipe; choose wav or raw, or name a file")
        try:
            clips = file_format in ("wav", "raw", "flac") and sample_format not in ("f32", "f64")
            writer = AudioWriter(file, encoder, sample_rate, rate, channels, metadata.left_out, clips)
            yield writer
            writer.finish()
        except BaseException:
            encoder.abandon()
            raise
