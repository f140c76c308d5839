"""Chapters: as Vorbis comments, as a WAV file's cue points, and moved to fit a part of a recording."""

import itertools
import re
import struct
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from ..codec.attachments import Attachments, Chapter
from . import chunks, cue_sheets
from .chunks import Chunk
from .tags import Metadata, decode_text

_START_TAG = re.compile(r"chapter[0-9]{1,5}")
_TIME = re.compile(r"\s*([0-9]{1,6}):([0-9]{1,2}):([0-9]{1,2}(?:\.[0-9]*)?)\s*")
_CUE_POINT = struct.Struct("<II4sIII")
_SAME_S = 0.0015  # most formats state whole milliseconds


def in_order(chapters: Iterable[Chapter]) -> tuple[Chapter, ...]:
    """Sort chapters, and forget each end that is only the next one's start."""
    ordered = sorted(chapters, key=lambda chapter: chapter.start_s)
    for at, (chapter, following) in enumerate(itertools.pairwise(ordered)):
        if chapter.end_s is not None and abs(chapter.end_s - following.start_s) < _SAME_S:
            ordered[at] = replace(chapter, end_s=None)
    return tuple(ordered)


def add_later(metadata: Metadata, later: Sequence[Chapter], start_s: float | None) -> None:
    """Keep the chapters of a file that was joined on at `start_s`, if that is known."""
    if start_s is not None:
        moved = (replace(c, start_s=c.start_s + start_s, end_s=c.end_s and c.end_s + start_s) for c in later)
        metadata.chapters = in_order([*metadata.chapters, *moved])
    elif later:
        metadata.leave_out("the chapters of a later part, whose start is unknown")


def has_gaps(chapters: Sequence[Chapter]) -> bool:
    """Tell whether any chapter ends elsewhere than at the next one."""
    return any(chapter.end_s is not None for chapter in chapters[:-1])


def chapters_from_tags(tags: Mapping[str, str]) -> tuple[Chapter, ...]:
    """Read tags such as chapter001=00:01:30.000, chapter001name and chapter001url."""
    return in_order(
        Chapter(start_s, tags.get(f"{name}name", ""), url=tags.get(f"{name}url", ""))
        for name, start_s in _tagged_starts(tags).items()
    )


def _tagged_starts(tags: Mapping[str, str]) -> dict[str, float]:
    times = {name: _TIME.fullmatch(text) for name, text in tags.items() if _START_TAG.fullmatch(name)}
    return {name: 3600 * int(t[1]) + 60 * int(t[2]) + float(t[3]) for name, t in times.items() if t}


def lift_chapters(tags: Mapping[str, str], attachments: Attachments) -> tuple[dict[str, str], Attachments]:
    """Turn the tags that state chapters into chapters, in place of any that there are."""
    if not (starts := _tagged_starts(tags)):
        return dict(tags), attachments
    used = {name + suffix for name in starts for suffix in ("", "name", "url")}
    others = {name: value for name, value in tags.items() if name not in used}
    return others, replace(attachments, chapters=chapters_from_tags(tags))


def as_tags(chapters: Sequence[Chapter]) -> dict[str, str]:
    tags = {}
    for number, chapter in enumerate(chapters):
        seconds, ms = divmod(round(1000 * chapter.start_s), 1000)
        time = f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}.{ms:03}"
        for suffix, value in (("", time), ("name", chapter.title), ("url", chapter.url)):
            if value:
                tags[f"chapter{number:03}{suffix}"] = value
    return tags


def from_cue_points(tags: Mapping[str, str], sample_rate: int) -> tuple[Chapter, ...]:
    """Read the chunks `cue ` and `adtl`, which are kept among the tags."""
    labels, names, at = chunks.body_of(tags, "adtl"), {}, 4
    while at + 12 <= len(labels):
        kind, size, number = struct.unpack_from("<4sII", labels, at)
        if kind == b"labl":
            names[number] = decode_text(labels[at + 12 : at + 8 + size].partition(b"\0")[0])
        at += 8 + size + size % 2
    points = chunks.body_of(tags, "cue")[4:]
    return in_order(
        Chapter(sample / sample_rate, names.get(number, ""))
        for number, *_, sample in _CUE_POINT.iter_unpack(
            points[: len(points) - len(points) % _CUE_POINT.size]
        )
    )


def as_cue_points(chapters: Sequence[Chapter], sample_rate: int) -> list[Chunk] | None:
    """Return the chunks that audio editors show as markers, or None if they cannot say it all."""
    if has_gaps(chapters) or any(c.url or c.start_s * sample_rate >= 0xFFFFFFFF for c in chapters):
        return None
    points, labels = [struct.pack("<I", len(chapters))], [b"adtl"]
    for number, chapter in enumerate(chapters, 1):
        sample, title = round(chapter.start_s * sample_rate), chapter.title.encode(errors="replace") + b"\0"
        points.append(_CUE_POINT.pack(number, sample, b"data", 0, 0, sample))
        if chapter.title:
            labels.append(
                struct.pack("<4sII", b"labl", 4 + len(title), number) + title + bytes(len(title) % 2)
            )
    return [Chunk(b"cue ", b"".join(points)), *[Chunk(b"LIST", b"".join(labels))] * (len(labels) > 1)]


def cut_chapters(
    chapters: Sequence[Chapter], start_s: float, duration_s: float | None
) -> tuple[Chapter, ...]:
    """The chapter that is under way at `start_s` begins the part."""
    end_s, kept = float("inf") if duration_s is None else duration_s, []
    next_starts_s = [*(chapter.start_s for chapter in chapters[1:]), float("inf")]
    for chapter, next_s in zip(chapters, next_starts_s, strict=False):
        from_s = round(chapter.start_s - start_s, 9)
        to_s = round((next_s if chapter.end_s is None else chapter.end_s) - start_s, 9)
        if (from_s >= 0 or to_s > 0) and from_s < end_s:
            own_end_s = None if chapter.end_s is None else min(to_s, end_s)
            kept.append(replace(chapter, start_s=max(0.0, from_s), end_s=own_end_s))
    return tuple(kept)


def cut_attachments(
    tags: Mapping[str, str],
    attachments: Attachments,
    sample_rate: int,
    start_s: float = 0.0,
    duration_s: float | None = None,
    output_rate: int | None = None,
) -> tuple[dict[str, str], Attachments]:
    """Move chapters and cue sheets to fit a part, or another rate. `retimed` moves recorders' fields."""
    tags, attachments = lift_chapters(tags, attachments)
    is_cut, output_rate = bool(start_s) or duration_s is not None, output_rate or sample_rate
    if is_cut:
        attachments = replace(attachments, chapters=cut_chapters(attachments.chapters, start_s, duration_s))
        if cue_sheets.TEXT_TAG in tags:
            tags[cue_sheets.TEXT_TAG] = cue_sheets.cut_text(tags[cue_sheets.TEXT_TAG], start_s, duration_s)
    if attachments.cue_sheet and (is_cut or output_rate != sample_rate):
        sheet = cue_sheets.cut_sheet(attachments.cue_sheet, sample_rate, output_rate, start_s, duration_s)
        attachments = replace(attachments, cue_sheet=sheet)
    return tags, attachments
