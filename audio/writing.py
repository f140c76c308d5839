"""Write audio in the format that a name's extension asks for, atomically."""

import contextlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import BinaryIO

import numpy as np

from ..codec.attachments import Attachments
from ..codec.errors import InputError
from ..codec.types import Floats
from ..storage.atomic import create_file, is_rewritable, start_storing
from ..storage.paths import PathOrDash
from . import pcm
from .output_formats import COMPRESSED, check_output, format_of, max_channels, nearest_rate, sample_formats
from .output_metadata import metadata_for
from .pcm_encoder import AudioEncoder, PcmEncoder
from .retiming import Cut
from .widening import WideningEncoder


class AudioWriter:
    """Takes float32 blocks of (samples, channels); see `create_audio`."""

    def __init__(
        self,
        file: BinaryIO,
        encoder: AudioEncoder,
        sample_rate: int,
        output_rate: int,
        channels: int,
        left_out: list[str],
    ) -> None:
        self.output_rate = output_rate
        self.left_out = left_out  # metadata that the format cannot hold
        self.clipped_samples = self._samples = 0
        self._encoder, self._channels = encoder, channels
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
        if self._encoder.clips:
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


@contextlib.contextmanager
def create_audio(
    path: PathOrDash,
    sample_rate: int,
    channels: int,
    *,
    file_format: str | None = None,
    sample_format: str | None = None,
    output_rate: int | None = None,
    bitrate: float | None = None,
    tags: Mapping[str, str] | None = None,
    attachments: Attachments | None = None,
    start_s: float = 0.0,
    duration_s: float | None = None,
    force: bool = False,
    mtime_ns: int | None = None,
    rescue: bool = False,
) -> Iterator[AudioWriter]:
    """Yield a writer for a file, or for stdout if `path` is "-".

    The file appears when the block ends, and not at all if an exception leaves it: to keep a recording
    that Ctrl-C ends, catch that inside the block. Samples are 16-bit unless `sample_format` says otherwise.
    With `attachments`, a WAV or FLAC file gets their sample format, or else one that the sound needs.
    A format that cannot hold `sample_rate` gets the nearest above it, as the writer's `output_rate` shows.
    If the audio is a part of the recording that `tags` describe, `start_s` and `duration_s` say which,
    and the times in them are moved to fit.
    """
    file_format = file_format or format_of(path)
    check_output(file_format, sample_format, output_rate, bitrate)
    if channels > max_channels(file_format):
        raise InputError(f".{file_format} files cannot hold {channels} channels; write .wav, .flac or .ogg")
    rate, allowed = output_rate or nearest_rate(file_format, sample_rate), sample_formats(file_format)
    cut = Cut(sample_rate, rate, start_s, duration_s)
    metadata = metadata_for(file_format, tags or {}, attachments or Attachments(), cut)
    with create_file(path, force=force, mtime_ns=mtime_ns, rescue=rescue) as file:

        def encoder_for(chosen: str | None) -> AudioEncoder:
            if file_format not in COMPRESSED:
                raw = pcm.RawFormat(rate, channels, chosen or "s16")
                return PcmEncoder(file, raw, metadata if file_format == "wav" else None)
            if not is_rewritable(file):
                raise InputError(
                    f"{file_format} cannot be written to a pipe; choose wav or raw, or name a file"
                )
            from .sndfile_encoder import SndfileEncoder

            return SndfileEncoder(file, COMPRESSED[file_format], chosen, rate, channels, metadata, bitrate)

        if sample_format or not allowed:
            encoder = encoder_for(sample_format)
        elif attachments is None or file_format == "raw" or not is_rewritable(file):
            encoder = encoder_for("s16")
        elif attachments.sample_format is None:
            encoder = WideningEncoder(encoder_for, allowed, file, Path(path).resolve().parent, rate)
        elif attachments.sample_format in allowed:
            encoder = encoder_for(attachments.sample_format)
        else:
            encoder = encoder_for(allowed[-1])
            metadata.leave_out(
                f"the sample format (.{file_format} has {allowed[-1]} for {attachments.sample_format})"
            )
        try:
            writer = AudioWriter(file, encoder, sample_rate, rate, channels, metadata.left_out)
            yield writer
            writer.finish()
        except BaseException:
            encoder.abandon()
            raise
