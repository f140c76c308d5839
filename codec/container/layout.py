"""The fields of a .mlw file: a header, sync intervals that each stand alone, and an end record."""

import json
from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

from ..attachments import NO_ATTACHMENTS, Attachments
from ..errors import BitstreamError, InputError
from ..packets import FORMAT_VERSION, FRAMES_PER_S, MODEL_ID_BYTES, StreamInfo
from .attachment_records import MAX_ATTACHMENT_BYTES as MAX_ATTACHMENT_BYTES
from .attachment_records import pack_attachments
from .fields import CHECKSUM_BYTES as CHECKSUM_BYTES
from .fields import Cursor as Cursor
from .fields import Truncated as Truncated
from .fields import checksum as checksum
from .fields import varint as varint
from .notes import pack_notes
from .trim import NO_TRIM, Trim

MAGIC = b"MLW"
MARKER = bytes([0xD7, 0xA0 + FORMAT_VERSION])
# Only a file with a full band or large tags is of version 2, so that older readers take all others.
EXTENDED_VERSION = 2
ATTACHING_VERSION = 3  # only for a file with a trim or attachments
MAX_TAG_BYTES, MAX_LARGE_TAG_BYTES = 65_536, 1 << 20  # in version 1, and in later ones
MAX_GAP_S = 24 * 3600  # inside one file, since decoding fills it with silence
END_CHECKSUM_BYTES = 2
SHORT_ID_BYTES = 2
RATES_HZ = (0, 8000, 11025, 12000, 16000, 22050, 24000, 32000, 44100, 48000, 88200, 96000, 176400, 192000)
FULL_BAND_CODE = 14  # in place of a rate's code: the rate and the frame's length follow
END_CODE = 15  # in place of a rate's code, after a marker

# The number before each packet is one of these, or its size plus SIZED.
CLOSE, RESUME, LAST, SILENT = range(4)  # SILENT + n stands for n + 1 empty packets
MAX_SILENT_RUN = 5
SIZED = SILENT + MAX_SILENT_RUN - 1
SEGMENT_FLAG = 0x08  # in the byte after a marker: the file does not start at packet 0
PRE_ROLL_FLAG, INDEPENDENT_FLAG = 0x40, 0x80


def is_mlw(head: bytes) -> bool:
    """Whether a file that starts with these bytes says that it is a .mlw file."""
    return head.startswith(MAGIC)


class Essentials(NamedTuple):
    """A stream's settings as they were read, unchecked."""

    shape: int
    flags: int
    rate_hz: int  # 0 for an unknown code
    short_frame_samples: int | None
    model_id: bytes


def pack_essentials(info: StreamInfo, id_bytes: int, pre_roll: bool = False, segment: bool = False) -> bytes:
    code = RATES_HZ.index(info.sample_rate) if info.sample_rate in RATES_HZ else 0
    stated = b"" if code else varint(info.sample_rate)
    if info.full_band:
        code, stated = FULL_BAND_CODE, varint(info.sample_rate) + varint(info.frame_samples)
    shape = code << 4 | segment * SEGMENT_FLAG | info.channels - 1
    flags = info.independent * INDEPENDENT_FLAG | pre_roll * PRE_ROLL_FLAG | info.packet_frames
    return bytes([shape, flags]) + stated + info.model_id[:id_bytes]


def take_essentials(cursor: Cursor, id_bytes: int) -> Essentials:
    shape, flags = cursor.take(2)
    if shape >> 4 == FULL_BAND_CODE:
        rate_hz, frame_samples = cursor.varint(), cursor.varint()
        return Essentials(shape, flags, rate_hz, frame_samples, cursor.take(id_bytes))
    rate_hz = (RATES_HZ[shape >> 4] or cursor.varint()) if shape >> 4 < len(RATES_HZ) else 0
    return Essentials(shape, flags, rate_hz, None, cursor.take(id_bytes))


@lru_cache(maxsize=64)  # every interval repeats them
def checked_info(essentials: Essentials) -> StreamInfo:
    shape, flags, rate_hz, frame_samples, model_id = essentials
    try:
        independent = flags >= INDEPENDENT_FLAG
        return StreamInfo(rate_hz, (shape & 15) + 1, flags & 63, model_id, independent, frame_samples)
    except InputError as error:
        raise BitstreamError(f"the stream is beyond the format's limits: {error}") from error


def take_info(cursor: Cursor, with_tag_size: bool = False) -> StreamInfo:
    """Read and check the version and the settings, and in a file's header the size of the tags."""
    (version,) = cursor.take(1)
    is_attaching = with_tag_size and version == ATTACHING_VERSION
    if is_attaching or version in (FORMAT_VERSION, EXTENDED_VERSION):
        info = checked_info(take_essentials(cursor, MODEL_ID_BYTES))
        tag_bytes = cursor.varint() if with_tag_size else 0
        if tag_bytes > (limit := MAX_TAG_BYTES if version == FORMAT_VERSION else MAX_LARGE_TAG_BYTES):
            raise BitstreamError(f"the tags claim {tag_bytes} bytes, over the limit of {limit}")
        if is_attaching or version == _version_for(info, tag_bytes):
            return info
    raise BitstreamError(
        f"the stream is of format version {version}, in a form that this Melwire cannot read; upgrade Melwire"
    )


def _version_for(info: StreamInfo, tag_bytes: int) -> int:
    return EXTENDED_VERSION if info.full_band or tag_bytes > MAX_TAG_BYTES else FORMAT_VERSION


def pack_info(info: StreamInfo, tag_bytes: int = 0) -> bytes:
    """Return the version and settings, with which a header starts and other transports describe a stream."""
    return bytes([_version_for(info, tag_bytes)]) + pack_essentials(info, MODEL_ID_BYTES)


def unpack_info(data: bytes) -> StreamInfo:
    return take_info(Cursor(data))


def pack_tags(
    tags: Mapping[str, str], attachments: Attachments = NO_ATTACHMENTS, provenance: bytes = b""
) -> bytes:
    if not isinstance(tags, Mapping) or not all(isinstance(text, str) for text in [*tags, *tags.values()]):
        raise InputError("tags must map text to text")
    text = json.dumps(dict(tags), ensure_ascii=False, separators=(",", ":"))
    notes = pack_notes(tags, attachments, provenance)
    packed = text.encode(errors="replace") + notes if tags or notes else b""
    if len(packed) > MAX_LARGE_TAG_BYTES:
        raise InputError(f"the tags take {len(packed)} bytes; shorten them to {MAX_LARGE_TAG_BYTES}")
    return packed


def pack_header(
    info: StreamInfo,
    tags: Mapping[str, str],
    attachments: Attachments = NO_ATTACHMENTS,
    trim: Trim = NO_TRIM,
    provenance: bytes = b"",
) -> bytes:
    """Return all that comes before the first interval, in the lowest version that can hold it."""
    if len(info.model_id) != MODEL_ID_BYTES:
        raise InputError("a file's header needs its model's whole id; take it from the loaded model")
    packed, records = pack_tags(tags, attachments, provenance), pack_attachments(attachments)
    header = bytearray(MAGIC + pack_info(info, len(packed)) + varint(len(packed)) + packed)
    if records or trim != NO_TRIM:
        header[len(MAGIC)] = ATTACHING_VERSION
        kept = 0 if trim.kept_samples is None else trim.kept_samples + 1
        header += varint(trim.skip_samples) + varint(kept) + varint(len(records))
    return bytes(header) + checksum(header) + records


def pack_end(next_index: int, tail_samples: int | None, segment: bool) -> bytes:
    """The end record repeats the length, so that damage to the last interval does not change it."""
    kind = bytes([END_CODE << 4 | segment * SEGMENT_FLAG])
    record = MARKER + kind + varint(next_index) + varint(tail_samples or 0)
    return record + checksum(record)[:END_CHECKSUM_BYTES]


def header_bytes(info: StreamInfo) -> int:
    """What a file without tags spends outside its intervals."""
    return len(pack_header(info, {})) + len(pack_end(1, info.packet_samples, False))


def pack_interval_start(info: StreamInfo, index: int, pre_roll: bool = False, segment: bool = False) -> bytes:
    return MARKER + pack_essentials(info, SHORT_ID_BYTES, pre_roll, segment) + varint(index)


def interval_overhead_bytes(info: StreamInfo, index: int) -> int:
    return len(pack_interval_start(info, index)) + 1 + CHECKSUM_BYTES


def packet_overhead_bytes(info: StreamInfo, kbps: float | None) -> int:
    """Of a packet of the usual size."""
    return len(varint(SIZED + int((kbps or 0) * info.packet_s * 125)))


def max_interval_packets(info: StreamInfo) -> int:
    return 2 * info.interval_packets + 1


def is_allowed_gap(info: StreamInfo, packets: int) -> bool:
    return 0 <= packets * info.packet_frames <= FRAMES_PER_S * MAX_GAP_S
