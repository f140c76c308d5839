"""Find where a part that is not plain WAV ends, and give it to libsndfile or else to ffmpeg."""

import contextlib
import dataclasses
import itertools

from ..codec.errors import InputError
from . import framing, iff, mpeg_frames, ogg, sndfile, sphere, xiph
from .ffmpeg import FfmpegReader as FfmpegReader
from .mpeg import MpegReader
from .readers import AudioReader, is_far_short
from .source import ByteSource
from .tags import Metadata
from .wav import WavHeader


@dataclasses.dataclass
class _Part:
    """A file that holds one part, and what was learnt in finding it."""

    file: ByteSource
    end: int  # in the whole input
    audio_end: int = 0  # in `file`: libsndfile must read this far
    warnings: list[str] = dataclasses.field(default_factory=list)
    needs_ffmpeg: bool = False
    has_holes: bool = False
    is_cut: bool = False


def open_in_pipe(source: ByteSource, kind: str | None, metadata: Metadata) -> AudioReader | None:
    """Return None, with `source` still marked, unless libsndfile can decode the part as it comes."""
    codec = ogg.lone_codec(source) if kind == "ogg" else None
    if kind not in ("mpeg", "au") and codec is None:
        return None
    source.unmark()
    if kind == "mpeg":
        return MpegReader(source, metadata)
    link = ogg.OggLink(source, metadata)
    pieces = xiph.noting_comments(link.recounted_opus() if codec == "opus" else link.as_they_are(), metadata)
    if kind == "au":
        pieces = framing.until_next_file(source, kind)

    reader = sndfile.open_feed(source, pieces, metadata)

    def note_losses(reader: AudioReader) -> None:
        reader.warnings += framing.describe_stray(link.stray_bytes)
        if link.has_holes:
            reader.note_hole()
        elif is_far_short(0, link.missing_s):
            reader.warnings.append(f"gaps of {link.missing_s:.1f} s were closed up; name a file to keep them")

    if reader:
        reader.resources.callback(note_losses, reader)
        return reader
    raise InputError(f"{source.name} cannot be read from a pipe; name the file instead")


def open_in_file(
    source: ByteSource, size: int, kind: str | None, metadata: Metadata, header: WavHeader | None
) -> AudioReader:
    """`source` is marked at the part's start, and is past its tags and any WAV header."""
    if kind == "mpeg":
        return MpegReader(source, metadata)
    if kind == "ogg":
        part = _ogg_link(source, metadata)
    elif header:
        part = _wav_part(source, header)
    else:
        part = _other_part(source, size, kind, metadata)
    with contextlib.ExitStack() as resources:
        if part.file is not source:
            resources.enter_context(part.file)
        reader: AudioReader | None = None
        if header and header.is_mpeg and (at := mpeg_frames.first_frame(part.file)) is not None:
            part.file.read(at)
            reader = MpegReader(part.file, metadata)
            reader = reader if reader.end == part.file.size else None
        elif not part.needs_ffmpeg and not (header and header.is_mpeg):
            reader = sndfile.open_file(part.file, metadata, part.audio_end)
        reader = reader or FfmpegReader(part.file, metadata)
        reader.resources.enter_context(resources.pop_all())
    reader.end = part.end
    if part.has_holes:
        reader.note_hole()
    reader.warnings += part.warnings
    reader.is_partial |= header.is_cut if header else part.is_cut
    return reader


def _file_of(source: ByteSource, end: int) -> ByteSource:
    """Return the part from the mark to `end`, copied unless it is all there is."""
    source.rewind()
    if (source.position, end) == (0, source.size) and source.path:
        return source
    return ByteSource.stored(source.pieces(end), source.name)


def _wav_part(source: ByteSource, header: WavHeader) -> _Part:
    assert header.end is not None and header.data_bytes is not None
    audio_end = source.position + header.data_bytes
    if header.is_mpeg:
        return _Part(ByteSource.stored(source.pieces(audio_end), source.name), header.end, 0, header.warnings)
    return _Part(_file_of(source, header.end), header.end, audio_end - source.marked, header.warnings)


def _ogg_link(source: ByteSource, metadata: Metadata) -> _Part:
    codec, link = ogg.lone_codec(source), ogg.OggLink(source, metadata)
    file = ByteSource.stored(link.recounted_opus() if codec == "opus" else link.as_they_are(), source.name)
    link.stray_bytes += ogg.skip_links_without_audio(source)
    end = source.position
    metadata.update(xiph.read_ogg_metadata(file))
    has_gaps = is_far_short(0, link.missing_s)
    if has_gaps:  # ffmpeg can fill them, from the original's granule positions
        file.close()
        file = _file_of(source, end)
    return _Part(
        file,
        end,
        file.size or 0,
        framing.describe_stray(link.stray_bytes),
        has_gaps or not codec,
        link.has_holes,
    )


def _other_part(source: ByteSource, size: int, kind: str | None, metadata: Metadata) -> _Part:
    start, warnings, true_size, is_cut = source.position, [], None, False
    # libsndfile would take this for MP3, and print its complaints.
    looks_like_mpeg = kind is None and (start > source.marked or source.peek(1) == b"\xff")
    if kind in ("aiff", "caf", "au"):
        extent = iff.read_extent(source, kind, size, metadata)
        audio_end, warnings, true_size = extent.audio_end, list(extent.warnings), extent.true_size
        is_cut = extent.is_cut
        source.seek(extent.end)
    else:
        sphere.read_tags(source, metadata)
        framing.skip_file(source, kind, size)
        end = source.position
        if kind == "flac":
            metadata.update(xiph.read_flac_metadata(source, start))
        audio_end = framing.read_end_tags(source, end, metadata)
        source.seek(end)
    warnings += framing.describe_stray(framing.skip_to_next_part(source, metadata))
    end = source.position
    if true_size is None:
        file = _file_of(source, end)
    else:
        source.rewind()
        before, field = source.read(true_size[0] - source.position), true_size[1]
        source.read(len(field))
        file = ByteSource.stored(itertools.chain([before, field], source.pieces(end)), source.name)
    needs_ffmpeg = looks_like_mpeg or kind in ("mp4", "matroska")
    return _Part(file, end, audio_end - source.marked, warnings, needs_ffmpeg, is_cut=is_cut)
