"""Open audio of any format, judged by its content, from a file or a pipe.

An input is a row of parts, usually one. Each part's first bytes choose its reader: plain WAV is read here,
libsndfile gets what it can decode, and ffmpeg gets the rest. Melwire itself finds where a part ends, and
checks the audio against the length that the part states, so no decoder can stop early unnoticed.
"""

import shutil
from functools import partial
from pathlib import Path

import numpy as np

from ..codec.errors import InputError
from ..codec.types import Floats
from ..storage.paths import PathOrDash
from . import framing, mpeg_frames, triggered, wav
from .joined import JoinedReader
from .pcm import RawFormat
from .readers import AudioReader, PcmReader
from .source import ByteSource
from .tags import Metadata

__all__ = ["AudioReader", "RawFormat", "open_audio", "read_audio", "reader_for"]


def open_audio(path: PathOrDash, raw: RawFormat | None = None, *, live: bool = True) -> AudioReader:
    """Open a file, or stdin for "-". With `raw`, the bytes are taken as samples without a header.

    A compressed pipe is decoded as it comes if `live`, and if its format allows. Otherwise it is stored
    first, and so gives just what a file would.
    """
    return reader_for(ByteSource.open(path), raw, live=live)


def read_audio(path: PathOrDash, sample_rate: int | None = None) -> tuple[Floats, int]:
    """Return a whole file as (samples, channels), resampled if a rate is given, and its rate."""
    with open_audio(path, live=False) as reader:
        audio = np.concatenate([np.empty((0, reader.channels), np.float32), *reader.blocks(1 << 18)])
    if sample_rate is None or sample_rate == reader.sample_rate:
        return audio, reader.sample_rate
    import soxr

    return soxr.resample(audio, reader.sample_rate, sample_rate), sample_rate


def reader_for(source: ByteSource, raw: RawFormat | None = None, *, live: bool = True) -> AudioReader:
    """The reader takes over `source`, and closes it."""
    try:
        if not source.peek(1):
            raise InputError(f"{source.name} is empty")
        if raw:
            return JoinedReader(source, partial(PcmReader, source, raw))
        path = source.path if source.size is not None else None
        return triggered.expanded(_joined(source, live), partial(_open_again, path) if path else None)
    except BaseException:
        source.close()
        raise


def _joined(source: ByteSource, live: bool) -> AudioReader:
    return JoinedReader(source, partial(_part, source, live))


def _open_again(path: str) -> AudioReader:
    return _joined(ByteSource.open(Path(path).absolute()), live=False)


def _part(source: ByteSource, live: bool) -> AudioReader:
    source.mark()
    metadata = Metadata()
    framing.skip_tags(source, metadata, is_start=True)
    kind, header = framing.kind_of(source.peek(12)), None
    if kind == "wav":
        header = wav.read_header(source)
        header.metadata.fill(metadata)
        if header.raw:
            source.unmark()
            return PcmReader(source, header.raw, header)
        metadata = header.metadata
    elif kind is None and (at := mpeg_frames.first_frame(source)) is not None:
        source.read(at)
        kind = "mpeg"
    from . import compressed  # libsndfile is slow to load

    if source.size is not None:
        return compressed.open_in_file(source, source.size, kind, metadata, header)
    if live and (reader := compressed.open_in_pipe(source, kind, metadata)):
        return reader
    # ffmpeg would miss an MP4 file's index at its end, and a file that is joined on.
    must_seek = kind in ("wav", "caf", "aiff") or (kind == "mp4" and b"mvex" not in source.peek(1 << 12))
    source.rewind()
    if live and not must_seek and shutil.which("ffmpeg"):
        return compressed.FfmpegReader(source)
    return reader_for(ByteSource.stored(source.pieces(), source.name))
