"""Metadata made to fit a .mlw file's header."""

import json
from collections.abc import Collection, Mapping

from ..audio import chunks
from ..audio.pictures import describe_picture
from ..audio.tags import Metadata
from ..codec.attachments import NO_ATTACHMENTS, Attachments
from ..codec.container import layout
from ..codec.container.notes import pack_notes

_PROVENANCE_BYTES = 1024  # room for a note of what the file was made from
_RECORD_BYTES = 256  # more than an attachment takes beside its texts and its data
_CUE_SHEET_BYTES = 2 << 20  # more than FLAC's largest takes


def fitted(
    tags: Mapping[str, str],
    needed: Collection[str] = (),
    limit_bytes: int = layout.MAX_LARGE_TAG_BYTES - _PROVENANCE_BYTES,
    attachments: Attachments = NO_ATTACHMENTS,
) -> Metadata:
    """Leave out the longest tags but those `needed`, and the last pictures, until a header holds the rest."""
    kept = Metadata.of(tags, attachments)
    sizes = {name: _json_bytes({name: value}) for name, value in tags.items()}
    excess_bytes = sum(sizes.values()) + len(pack_notes(tags, attachments, b"")) - limit_bytes
    for name in sorted(sizes.keys() - set(needed), key=lambda name: (-sizes[name], name)):
        if excess_bytes <= 0:
            break
        excess_bytes -= sizes[name]
        chunk = chunks.from_tag(name, kept.tags.pop(name))
        kept.leave_out(f"the {chunk.name} chunk (too large)" if chunk else "the longest tags")
    room_bytes = layout.MAX_ATTACHMENT_BYTES - _CUE_SHEET_BYTES * bool(kept.cue_sheet)
    chapter_bytes = sum(_RECORD_BYTES + _json_bytes([c.title, c.url]) for c in kept.chapters)
    if chapter_bytes > room_bytes:
        kept.chapters, chapter_bytes = (), 0
        kept.leave_out("the chapters (too large)")
    room_bytes, kept.pictures = room_bytes - chapter_bytes, []
    for picture in attachments.pictures:
        size = _RECORD_BYTES + _json_bytes([picture.mime_type, picture.description]) + len(picture.data)
        if size <= room_bytes:
            room_bytes -= size
            kept.pictures.append(picture)
        else:
            kept.leave_out(f"a picture (too large: {describe_picture(picture)})")
    return kept


def _json_bytes(value: object) -> int:
    return len(json.dumps(value, ensure_ascii=False).encode(errors="replace"))
