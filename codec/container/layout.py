"""A .mlw file's header, and the limits that others must know. libmelwire packs and parses its settings."""

import json
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from ..attachments import NO_ATTACHMENTS, Attachments
from ..errors import BitstreamError, InputError
from ..mdct._kernel import pack_end as pack_end
from ..mdct._kernel import pack_info as pack_info
from ..mdct._kernel import take_settings
from ..packets import FORMAT_VERSION, MODEL_ID_BYTES, StreamInfo
from .attachment_records import MAX_ATTACHMENT_BYTES as MAX_ATTACHMENT_BYTES
from .attachment_records import pack_attachments
from .fields import LONG_NUMBER, Cursor, Truncated, checksum, varint
from .notes import pack_notes
from .trim import NO_TRIM, Trim

MAGIC = b"MLW"
# Only a file with a full band or large tags is of version 2, so that older readers take all others.
EXTENDED_VERSION = 2
ATTACHING_VERSION = 3  # only for a file with a trim or attachments
MAX_TAG_BYTES, MAX_LARGE_TAG_BYTES = 65_536, 1 << 20  # in version 1, and in later ones
MAX_GAP_S = 24 * 3600  # inside one file, since decoding fills it with silence


def is_mlw(head: bytes) -> bool:
    """Whether a file that starts with these bytes says that it is a .mlw file."""
    return head.startswith(MAGIC)


@lru_cache(maxsize=64)  # an archive's files repeat them
def checked_info(settings: tuple[Any, ...]) -> StreamInfo:
    try:
        return StreamInfo(*settings)
    except InputError as error:
        raise BitstreamError(f"the stream is beyond the format's limits: {error}") from error


def unpack_info(data: bytes, with_tag_size: bool = False) -> StreamInfo:
    """Read and check the version and the settings, and in a file's header the size of the tags."""
    cursor = Cursor(data)
    (version,) = cursor.take(1)
    is_attaching = with_tag_size and version == ATTACHING_VERSION
    if is_attaching or version in (FORMAT_VERSION, EXTENDED_VERSION):
        if not (found := take_settings(bytes(data[1:]))):
            raise BitstreamError(LONG_NUMBER)
        cursor.take(found[1])
        info = checked_info(found[0])
        tag_bytes = cursor.varint() if with_tag_size else 0
        if tag_bytes > (limit := MAX_TAG_BYTES if version == FORMAT_VERSION else MAX_LARGE_TAG_BYTES):
            raise BitstreamError(f"the tags claim {tag_bytes} bytes, over the limit of {limit}")
        if is_attaching or version == pack_info(info, tag_bytes)[0]:
            return info
    raise BitstreamError(
        f"the stream is of format version {version}, in a form that this Melwire cannot read; upgrade Melwire"
    )


def header_refusal(head: bytes) -> BitstreamError | None:
    """Return why the header that `head` starts with, if taken at its word, cannot be read."""
    try:
        if is_mlw(head):
            unpack_info(head[len(MAGIC) :], with_tag_size=True)
    except BitstreamError as error:
        return None if isinstance(error, Truncated) else error
    return None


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
        header += varint(trim.skip_samples) + varint(kept) + varint(trim.first_index) + varint(len(records))
    return bytes(header) + checksum(header) + records


def max_interval_packets(info: StreamInfo) -> int:
    return 2 * info.interval_packets + 1
