"""WAV, RF64 and Wave64 headers.

These are handled here and not by libsndfile, which stops at whatever length a header declares, reads
Wave64's floats as integers, and will not write WAV to a pipe.
"""

import itertools
import re
import struct
from collections.abc import Mapping
from dataclasses import dataclass, field

from ..codec.errors import InputError
from . import framing, wav_tags
from .chunks import Chunk
from .pcm import SAMPLE_BYTES, RawFormat
from .source import ByteSource
from .speakers import USUAL_MASKS, stated_mask
from .tags import CHANNEL_MASK, MAX_BLOCK_BYTES, MAX_TAG_BLOCK_BYTES, Metadata
from .wav_tags import CHUNK_ID, pack_chunk

UNKNOWN_SIZE = 0xFFFFFFFF
MAX_RIFF_BYTES = UNKNOWN_SIZE - 1
_DS64_BYTES = 36
_PCM, _FLOAT, _ALAW, _ULAW, _EXTENSIBLE = 1, 3, 6, 7, 0xFFFE
_MPEG_ENCODINGS = (0x50, 0x55)
_SAMPLE_FORMATS = {
    **{(_PCM, 1): "u8", (_PCM, 2): "s16", (_PCM, 3): "s24", (_PCM, 4): "s32"},
    **{(_FLOAT, 4): "f32", (_FLOAT, 8): "f64", (_ALAW, 1): "alaw", (_ULAW, 1): "ulaw"},
}
_GUID_TAIL = bytes.fromhex("000000001000800000aa00389b71")


@dataclass
class WavHeader:
    raw: RawFormat | None  # None for a compressed encoding
    data_bytes: int | None  # None to read until the end
    metadata: Metadata
    is_mpeg: bool
    is_wave64: bool
    end: int | None  # in a file: where the next part starts
    warnings: list[str] = field(default_factory=list)
    is_cut: bool = False  # the file ends well before its declared size


def is_wav(head: bytes) -> bool:
    return framing.kind_of(head) == "wav"


def starts_trailer(source: ByteSource, header: WavHeader) -> bool:
    """At the audio's declared end, tell a chunk, a tag, another file or the end from more audio."""
    padding = -(header.data_bytes or 0) % (8 if header.is_wave64 else 2)
    available = MAX_BLOCK_BYTES if source.size is None else source.size - source.position
    head = source.peek(padding + 24)
    size_field = slice(16, 24) if header.is_wave64 else slice(4, 8)
    return (
        len(head) <= max(1, padding)
        or any(  # not every writer pads an odd chunk
            (CHUNK_ID.match(head, at) and int.from_bytes(head[at:][size_field], "little") <= available)
            or framing.starts_something(source, at)
            for at in (0, padding or head.startswith(b"\0"))
        )
    )


def read_header(source: ByteSource) -> WavHeader:
    """Read up to the first sample, and the chunks after the last where `source` can seek."""
    file_start, first = source.position, source.read(12)
    is_wave64, riff_bytes = first.startswith(b"riff"), int.from_bytes(first[4:8], "little")
    if is_wave64:
        riff_bytes = int.from_bytes(source.read(28)[4:12], "little") - 8
    chunks = _Chunks(source, Metadata(), is_wave64)
    declared = chunks.read(after_audio=False)
    if declared is None or len(chunks.structure.get(b"fmt ", b"")) < 16:
        raise InputError(f"{source.name} starts like a WAV file but its header is cut short or damaged")
    if declared == UNKNOWN_SIZE and len(chunks.structure.get(b"ds64", b"")) >= 16:
        riff_bytes, declared = struct.unpack_from("<QQ", chunks.structure[b"ds64"])
    raw, encoding, mask = _parse_format(chunks.structure[b"fmt "], source.name)
    header = WavHeader(raw, declared, chunks.metadata, encoding in _MPEG_ENCODINGS, is_wave64, source.size)
    start = source.position
    # The placeholders of sox, arecord and ffmpeg.
    is_placeholder = 0x7FFF0000 <= declared <= 0x80000000 or declared == UNKNOWN_SIZE or declared >> 62
    if source.size is not None:
        available = source.size - start
        source.seek(start + declared)
        fills_file = declared > 0 and file_start + riff_bytes + 8 == source.size
        if declared <= available and (starts_trailer(source, header) or (fills_file and _is_filler(source))):
            source.seek(start + declared)
            read_trailer(source, header)
            header.end = source.position
        else:  # A recorder that loses power leaves a size of 0, a placeholder, or that of its last update.
            header.data_bytes = available
            header.is_cut = not is_placeholder and framing.is_cut(declared - available)
            header.warnings.append(
                f"the file holds {available / declared:.1%} of the audio that its WAV header declares; "
                "it was read to its real end"
                if available < declared and not is_placeholder
                else "the WAV header was never finished; the file was read to its real end"
            )
        source.seek(start)
    elif declared == 0 or is_placeholder:
        header.data_bytes = None
    if raw and mask != USUAL_MASKS.get(raw.channels) and (mask or raw.channels > 2):
        header.metadata.tags[CHANNEL_MASK] = f"0x{mask:04X}"
    return header


def read_trailer(source: ByteSource, header: WavHeader) -> None:
    """Read from the end of the audio to the end of its file."""
    chunks = _Chunks(source, header.metadata, header.is_wave64)
    chunks.skip_padding(header.data_bytes or 0)
    if chunks.read(after_audio=True):
        raise InputError(
            f"{source.name} has a second `data` chunk, which WAV does not allow; `raw=` reads all its bytes"
        )
    header.warnings += framing.describe_stray(framing.skip_to_next_part(source, header.metadata))


class _Chunks:
    def __init__(self, source: ByteSource, metadata: Metadata, is_wave64: bool) -> None:
        self._source, self.metadata, self._is_wave64 = source, metadata, is_wave64
        self.structure: dict[bytes, bytes] = {}

    def read(self, after_audio: bool) -> int | None:
        """Collect chunks until the audio, and return its declared size, if it comes."""
        source, header_bytes = self._source, 24 if self._is_wave64 else 8
        while True:
            if source.peek(1) == b"\0":  # padding
                source.read(1)
            header = source.peek(header_bytes)
            if len(header) < header_bytes or not re.match(rb"[ -~]{4}", header):
                return None
            if after_audio and framing.starts_something(source):
                return None
            chunk_id, size = header[:4], int.from_bytes(header[16:] or header[4:], "little")
            size = max(0, size - 24) if self._is_wave64 else size
            if after_audio and source.size and source.position + size > source.size + framing.MAX_STRAY_BYTES:
                return None
            source.read(header_bytes)
            if chunk_id == b"data":
                return size
            self._take(chunk_id, size, after_audio)
            self.skip_padding(size)

    def skip_padding(self, size: int) -> None:
        if self._is_wave64:
            self._source.read(-size % 8)
        elif size % 2 and not CHUNK_ID.match(self._source.peek(4)):
            self._source.read(1)

    def _take(self, chunk_id: bytes, size: int, after_audio: bool) -> None:
        end = self._source.position + size
        limit_bytes = MAX_TAG_BLOCK_BYTES if chunk_id.lower() == b"id3 " else MAX_BLOCK_BYTES
        chunk = Chunk(chunk_id, self._source.read(min(size, limit_bytes)), after_audio)
        self._source.seek(end)
        if chunk_id in (b"fmt ", b"ds64"):
            self.structure[chunk_id] = chunk.body
        elif len(chunk.body) == size or chunk_id.lower() == b"id3 ":
            wav_tags.add_chunk(self.metadata, chunk)
        else:
            self.metadata.leave_out(f"the {chunk.name} chunk")


def _is_filler(source: ByteSource) -> bool:
    """Tell whether the rest is too little to be audio, but for zeros."""
    counts = itertools.accumulate(len(piece.strip(b"\0")) for piece in source.pieces())
    return all(count <= framing.MAX_STRAY_BYTES for count in counts)


def _parse_format(chunk: bytes, name: str) -> tuple[RawFormat | None, int, int]:
    """Return the samples' format if they are plain, the encoding's number and the channel mask."""
    encoding, channels, sample_rate, _, frame_bytes, bits = struct.unpack_from("<HHIIHH", chunk)
    if not channels or not sample_rate:
        raise InputError(f"{name} has a damaged WAV header: {channels} channels at {sample_rate} Hz")
    mask = 0
    if encoding == _EXTENSIBLE and len(chunk) >= 26:
        mask, encoding = struct.unpack_from("<IH", chunk, 20)
    sample_format = _SAMPLE_FORMATS.get((encoding, max(frame_bytes // channels, (bits + 7) // 8)))
    return RawFormat(sample_rate, channels, sample_format) if sample_format else None, encoding, mask


def _pack_format(raw: RawFormat, mask: int | None) -> bytes:
    encoding = _FLOAT if raw.sample_format.startswith("f") else _PCM
    bits = 8 * SAMPLE_BYTES[raw.sample_format]
    layout = struct.pack(
        "<HIIHH", raw.channels, raw.sample_rate, raw.sample_rate * raw.frame_bytes, raw.frame_bytes, bits
    )
    if mask is None and raw.channels <= 2:
        return struct.pack("<H", encoding) + layout + (b"" if encoding == _PCM else bytes(2))
    mask = USUAL_MASKS.get(raw.channels, 0) if mask is None else mask
    return (
        struct.pack("<H", _EXTENSIBLE) + layout + struct.pack("<HHIH", 22, bits, mask, encoding) + _GUID_TAIL
    )


class WavLayout:
    """All of a WAV file but its samples. `fmt ` comes first and LIST/INFO next, as AudioMoth's tools need.

    A file that is `growing` may be read at any moment. It has nothing after its audio, and its header keeps
    one length, with room to become RF64.
    """

    def __init__(self, raw: RawFormat, metadata: Metadata, growing: bool, duration_s: float = 0.0) -> None:
        self._raw, self._growing = raw, growing
        self._before = pack_chunk(b"fmt ", _pack_format(raw, stated_mask(metadata.tags)))
        self._after = b""
        for chunk in wav_tags.chunks_for(metadata, raw.sample_rate, duration_s):
            if chunk.after_audio and not growing:
                self._after += pack_chunk(chunk.id, chunk.body)
            else:
                self._before += pack_chunk(chunk.id, chunk.body)

    def trailer(self, data_bytes: int) -> bytes:
        return bytes(data_bytes % 2) + self._after

    def needs_rf64(self, data_bytes: int) -> bool:
        return self._riff_bytes(data_bytes) + _DS64_BYTES > MAX_RIFF_BYTES

    def header(self, data_bytes: int | None) -> bytes:
        if data_bytes is not None and self.needs_rf64(data_bytes):
            sizes = (
                self._riff_bytes(data_bytes) + _DS64_BYTES,
                data_bytes,
                data_bytes // self._raw.frame_bytes,
            )
            chunks = pack_chunk(b"ds64", struct.pack("<QQQI", *sizes, 0)) + self._before
            return b"RF64\xff\xff\xff\xffWAVE" + chunks + b"data\xff\xff\xff\xff"
        room = pack_chunk(b"JUNK", bytes(_DS64_BYTES - 8)) if self._growing else b""
        riff_bytes = UNKNOWN_SIZE if data_bytes is None else self._riff_bytes(data_bytes) + len(room)
        data = b"data" + struct.pack("<I", UNKNOWN_SIZE if data_bytes is None else data_bytes)
        return b"RIFF" + struct.pack("<I", riff_bytes) + b"WAVE" + self._before + room + data

    def _riff_bytes(self, data_bytes: int) -> int:
        return 4 + len(self._before) + 8 + data_bytes + data_bytes % 2 + len(self._after)


def pack_header(raw: RawFormat, tags: Mapping[str, str], data_bytes: int | None) -> bytes:
    """Return all that comes before the samples of a growing file."""
    return WavLayout(raw, Metadata(dict(tags)), growing=True).header(data_bytes)
