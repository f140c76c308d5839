"""A header's tags, pictures, chapters and cue sheet, as `info` and `tag` show them."""

import dataclasses
from typing import Any

from ..audio import chunks
from ..audio.chapters import lift_chapters
from ..audio.foreign_blocks import foreign_block
from ..audio.pictures import describe_picture, role_name
from ..codec.container.reader import Header
from .progress import size


def _timestamp(seconds: float) -> str:
    whole, ms = divmod(round(1000 * seconds), 1000)
    return f"{whole // 3600}:{whole // 60 % 60:02}:{whole % 60:02}.{ms:03}"


def _text_tags(header: Header) -> dict[str, str]:
    return chunks.split(lift_chapters(header.tags, header.attachments)[0])[0]


def metadata_facts(header: Header) -> dict[str, Any]:
    tags, attachments = chunks.split(header.tags)[0], lift_chapters(header.tags, header.attachments)[1]
    return {
        "tags": tags,
        "tag_values": attachments.tag_values(tags),
        "pictures": [
            {
                "role": picture.role,
                "role_name": role_name(picture),
                "mime_type": picture.mime_type,
                "description": picture.description,
                "bytes": len(picture.data),
            }
            for picture in attachments.pictures
        ],
        "chapters": [dataclasses.asdict(chapter) for chapter in attachments.chapters],
        "cue_sheet": attachments.cue_sheet and dataclasses.asdict(attachments.cue_sheet),
    }


def metadata_lines(header: Header) -> list[tuple[str, str]]:
    attachments = lift_chapters(header.tags, header.attachments)[1]
    lines = [
        (str(block), size(len(block.data)))
        if (block := foreign_block(name, value))
        else (f"tag {name}", value)
        for name, values in attachments.tag_values(_text_tags(header)).items()
        for value in values
    ]
    lines += [("picture", describe_picture(picture)) for picture in attachments.pictures]
    for chapter in attachments.chapters:
        end = "" if chapter.end_s is None else f"to {_timestamp(chapter.end_s)}"
        lines.append(
            (
                "chapter",
                " ".join(filter(None, [_timestamp(chapter.start_s), end, chapter.title, chapter.url])),
            )
        )
    for track in attachments.cue_sheet.tracks if attachments.cue_sheet else ():
        times = (
            f"index {number} at {_timestamp(at / header.info.sample_rate)}" for number, at in track.indexes
        )
        lines.append((f"cue sheet track {track.number}", ", ".join(filter(None, [*times, track.isrc]))))
    return lines
