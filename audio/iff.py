"""The sizes and other chunks of AIFF, CAF and AU files, whose samples libsndfile reads."""

import re
import struct
from dataclasses import dataclass

from . import framing, id3
from .apple_layouts import parse_layout
from .foreign_blocks import ForeignBlock
from .source import ByteSource
from .tags import MAX_BLOCK_BYTES, MAX_TAG_BLOCK_BYTES, Metadata, decode_text

_CUT = "the file is shorter than its header says; it was read to its real end"
_UNFINISHED = "the header was never finished; the file was read to its real end"
_AUDIO = (b"SSND", b"data")
_AU_HEADER_BYTES = 24
_CAF_NAMES = {
    **{"comments": "comment", "track number": "tracknumber", "recorded date": "date"},
    **{"encoding application": "encoder"},
}
# libsndfile reads these, or they describe the encoding.
_UNREMARKABLE = (
    *(b"COMM", b"FVER", b"NAME", b"AUTH", b"(c) ", b"ANNO", b"PEAK", b"FLLR"),
    *(b"desc", b"kuki", b"pakt", b"peak", b"free", b"ovvw"),
)


@dataclass(frozen=True)
class Extent:
    audio_end: int
    end: int
    warnings: tuple[str, ...] = ()
    true_size: tuple[int, bytes] | None = (
        None  # where the header understates the audio, and what belongs there
    )
    is_cut: bool = False


def read_extent(source: ByteSource, kind: str, size: int, metadata: Metadata) -> Extent:
    """As in WAV, audio that goes on past its declared size is read to the end of the file."""
    if kind != "au":
        return _read_chunks(source, size, metadata)
    start, (offset, declared) = source.position, struct.unpack(">II", source.peek(12).ljust(12, b"\0")[4:])
    _add_annotation(source.peek(min(offset, MAX_BLOCK_BYTES))[_AU_HEADER_BYTES:], metadata)
    framing.skip_file(source, kind, size)
    end = source.position
    audio_end = framing.read_end_tags(source, end, metadata)
    real = audio_end - start - offset
    if declared == 0xFFFFFFFF or real - framing.MAX_STRAY_BYTES <= declared <= real:
        return Extent(audio_end, end)
    if declared > real:
        return Extent(audio_end, end, (_CUT,), is_cut=framing.is_cut(declared - real))
    return Extent(audio_end, end, (_UNFINISHED,), (start + 8, min(real, 0xFFFFFFFF).to_bytes(4)))


def _add_annotation(annotation: bytes, metadata: Metadata) -> None:
    """An AU file's text is free, and ffmpeg and SoX write tags in it as lines of NAME=VALUE."""
    comment = []
    for line in decode_text(annotation.partition(b"\0")[0]).splitlines():
        if found := re.fullmatch(r"(\w+)=(.+)", line):
            metadata.add(found[1], found[2])
        else:
            comment.append(line)
    metadata.add("comment", "\n".join(comment).strip())


def _read_chunks(source: ByteSource, size: int, metadata: Metadata) -> Extent:
    is_caf = source.peek(4) == b"caff"
    header_bytes, audio_end = 12 if is_caf else 8, size
    source.read(8 if is_caf else 12)
    while re.match(rb"[ -~]{4}", header := source.peek(header_bytes)) and not framing.starts_something(
        source
    ):
        chunk_id, declared = header[:4], int.from_bytes(header[4:])
        end = source.position + header_bytes + declared
        if chunk_id in _AUDIO and (end > size or declared <= 8):  # streamed, or never finished
            if 8 < declared < 0x7F000000:
                return Extent(size, size, (_CUT,), is_cut=framing.is_cut(end - size))
            return Extent(size, size)
        if end > size:
            break
        source.read(header_bytes)
        if chunk_id in _AUDIO:
            audio_end, audio_start = end, source.position
            source.seek(end + (0 if is_caf else declared % 2))
            if size - end > framing.MAX_STRAY_BYTES and not _starts_chunk(source, size, header_bytes):
                real = min(size - audio_start, 0xFFFFFFFF).to_bytes(header_bytes - 4)
                return Extent(size, size, (_UNFINISHED,), (audio_start - len(real), real))
        elif chunk_id.upper() == b"ID3 ":
            metadata.update(id3.parse(source.read(min(declared, MAX_TAG_BLOCK_BYTES))))
        elif chunk_id.lower() == b"chan" and (layout := parse_layout(source.peek(min(declared, 1 << 12)))):
            metadata.layout = layout
        elif chunk_id == b"info":
            texts = source.read(min(declared, MAX_BLOCK_BYTES))[4:].decode(errors="replace").split("\0")
            for name, value in zip(texts[::2], texts[1::2], strict=False):
                metadata.add(_CAF_NAMES.get(name, name), value)
        elif chunk_id not in _UNREMARKABLE and declared <= MAX_BLOCK_BYTES:
            block = ForeignBlock("caf" if is_caf else "aiff", chunk_id.decode(), source.read(declared))
            block.add_to(metadata)
        elif chunk_id not in _UNREMARKABLE:
            metadata.leave_out(f"the {chunk_id.decode().strip()} chunk")
        source.seek(end + (0 if is_caf else declared % 2))
    return Extent(audio_end, source.position)


def caf_sound_samples(source: ByteSource) -> range | None:
    """Return which of a compressed CAF file's decoded samples are not padding. It moves `source`."""
    source.seek(0)
    if not source.read(8).startswith(b"caff"):
        return None
    while len(header := source.read(12)) == 12:
        if header[:4] == b"pakt" and len(table := source.read(20)) == 20:
            _, samples, priming = struct.unpack(">QQI", table)
            return range(priming, priming + samples) if samples else None
        source.seek(source.position + int.from_bytes(header[4:]))
    return None


def _starts_chunk(source: ByteSource, size: int, header_bytes: int) -> bool:
    header = source.peek(header_bytes)
    fits = source.position + int.from_bytes(header[4:]) <= size
    return bool(fits and re.match(rb"[ -~]{4}", header)) or framing.starts_something(source)
