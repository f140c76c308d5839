"""Between a WAV file's chunks and tags."""

import re
import struct
from dataclasses import replace

from . import chapters, chunks, id3, recorders
from .chunks import Chunk
from .tags import CHANNEL_MASK, Metadata, decode_text

CHUNK_ID = re.compile(rb"\w[\w ]{3}")
_INFO_IDS = {
    "title": b"INAM",
    "artist": b"IART",
    "album": b"IPRD",
    "comment": b"ICMT",
    "date": b"ICRD",
    "genre": b"IGNR",
    "tracknumber": b"ITRK",
    "copyright": b"ICOP",
    "engineer": b"IENG",
    "keywords": b"IKEY",
    "subject": b"ISBJ",
    "language": b"ILNG",
    **{id_.decode().lower(): id_ for id_ in (b"IARL", b"ICMS", b"IDIT", b"IMED", b"ISMP", b"ISRF", b"ITCH")},
}
_INFO_NAMES = {id_: name for name, id_ in _INFO_IDS.items()} | {b"IPRT": "tracknumber", b"ISFT": "software"}
_LONG_ENTRY_BYTES = 2040  # libsndfile reads no further in the list than an entry of about this size
_ABOUT_THE_ENCODING = (b"fact", b"PEAK", b"MD5 ")
_PADDING = (b"JUNK", b"PAD ", b"FLLR", b"FILL")


def pack_chunk(chunk_id: bytes, body: bytes) -> bytes:
    return chunk_id + struct.pack("<I", len(body)) + body + bytes(len(body) % 2)


def add_chunk(metadata: Metadata, chunk: Chunk) -> None:
    if chunk.id == b"LIST" and chunk.body.startswith(b"INFO"):
        _add_info(metadata, chunk.body)
    elif chunk.id.lower() == b"id3 ":
        metadata.update(id3.parse(chunk.body))
    elif chunk.id not in (*_ABOUT_THE_ENCODING, *chunks.STRUCTURAL_IDS) and not _is_padding(chunk):
        if chunk.id == b"bext":
            metadata.tags.update(recorders.bext_tags(chunk.body))
        chunk.add_to(metadata.tags)


def _is_padding(chunk: Chunk) -> bool:
    return chunk.id.upper() in _PADDING and not chunk.body.strip(b"\0 ")


def _add_info(metadata: Metadata, info: bytes) -> None:
    found, at = Metadata(), 4
    while CHUNK_ID.match(info, at):
        chunk_id, size = info[at : at + 4], int.from_bytes(info[at + 4 : at + 8], "little")
        text = info[at + 8 : at + 8 + size].partition(b"\0")[0]
        found.add(_INFO_NAMES.get(chunk_id, chunk_id.decode()), decode_text(text))
        at += 8 + size
        at += _is_pad_byte(info, at, size)
    metadata.fill(found)  # ID3 has the better text


def _is_pad_byte(info: bytes, at: int, size: int) -> bool:
    """Not every writer pads an odd entry, and some leave whatever was in memory there."""

    def starts_entry(at: int) -> bool:
        size = int.from_bytes(info[at + 4 : at + 8], "little")
        return bool(CHUNK_ID.match(info, at)) and at + 8 + size <= len(info) + 1

    return info[at : at + 1] == b"\0" or (size % 2 == 1 and starts_entry(at + 1))


def chunks_for(metadata: Metadata, sample_rate: int, duration_s: float) -> list[Chunk]:
    """Return LIST/INFO, the chunks that were kept, markers for chapters, and ID3 for all the rest."""
    text, kept = chunks.split(metadata.tags)
    text.pop(CHANNEL_MASK, None)
    at = next((at for at, chunk in enumerate(kept) if chunk.id == b"bext"), None)
    if at is not None:
        kept[at] = kept[at]._replace(body=recorders.bext_with(kept[at].body, text))
    elif any(name in text for name in recorders.BEXT_TIME_TAGS):
        at, kept = 0, [Chunk(b"bext", recorders.bext_with(None, text)), *kept]
    in_bext = {} if at is None else {"time_reference": "0"} | recorders.bext_tags(kept[at].body)
    entries = [
        pack_chunk(_INFO_IDS[name], value.encode(errors="replace") + b"\0")
        for name, value in text.items()
        if name in _INFO_IDS
    ]
    if entries:
        entries.sort(key=lambda entry: max(len(entry), _LONG_ENTRY_BYTES))
        kept.insert(0, Chunk(b"LIST", b"INFO" + b"".join(entries)))
    rest = replace(metadata, tags={name: value for name, value in text.items() if in_bext.get(name) != value})
    can_mark = rest.chapters and not any(chunk.name in ("cue", "adtl") for chunk in kept)
    if can_mark and (markers := chapters.as_cue_points(rest.chapters, sample_rate)):
        kept, rest.chapters = kept + markers, ()
    needs_id3 = any(name not in _INFO_IDS or len(rest.values(name)) > 1 for name in rest.tags)
    if needs_id3 or rest.pictures or rest.chapters:
        kept.append(Chunk(b"id3 ", id3.pack(rest, duration_s), after_audio=True))
    return kept
