"""Chapters, a cue sheet and pictures, as the records that follow a header. Each has its own checksum."""

import json
from dataclasses import asdict, replace
from typing import Any, TypeVar

from ..attachments import Attachments, Chapter, CueSheet, CueTrack, Picture
from ..errors import BitstreamError, InputError
from .fields import CHECKSUM_BYTES, Cursor, checksum, varint

MAX_ATTACHMENT_BYTES = 1 << 26
MAX_RECORDS = 1024
_CHAPTERS, _CUE_SHEET, _PICTURE = range(1, 4)
_MAX_SECONDS = 1e9
_Field = TypeVar("_Field")


def pack_attachments(attachments: Attachments) -> bytes:
    """The small ones come first, so that a picture's damaged size cannot hide them."""
    records = []
    if attachments.chapters:
        records.append(_record(_CHAPTERS, {"chapters": [asdict(each) for each in attachments.chapters]}))
    if attachments.cue_sheet:
        records.append(_record(_CUE_SHEET, asdict(attachments.cue_sheet)))
    for picture in attachments.pictures:
        facts = {"mime_type": picture.mime_type, "role": picture.role, "description": picture.description}
        records.append(_record(_PICTURE, facts, picture.data))
    size = sum(map(len, records))
    if size > MAX_ATTACHMENT_BYTES or len(records) > MAX_RECORDS:
        raise InputError(
            f"the pictures and chapters take {size} bytes in {len(records)} parts, and a file holds "
            f"{MAX_ATTACHMENT_BYTES} bytes in {MAX_RECORDS}; use fewer or smaller pictures"
        )
    return b"".join(records)


def _record(kind: int, facts: dict[str, Any], content: bytes = b"") -> bytes:
    text = json.dumps(facts, ensure_ascii=False, separators=(",", ":")).encode(errors="replace")
    record = varint(kind) + varint(len(text)) + varint(len(content)) + text + content
    return record + checksum(record)


def unpack_attachments(data: bytes | bytearray, known: Attachments) -> tuple[Attachments, list[range]]:
    """Return `known` with every whole record added, and the stretches of `data` that are damaged."""
    cursor, damaged = Cursor(data), list[range]()
    for _ in range(MAX_RECORDS):
        start = cursor.at
        try:
            kind, text_bytes, content_bytes = cursor.varint(), cursor.varint(), cursor.varint()
            text, content = cursor.take(text_bytes), cursor.take(content_bytes)
            is_whole = checksum(data[start : cursor.at]) == cursor.take(CHECKSUM_BYTES)
        except BitstreamError:
            cursor.at = start
            break
        if is_whole and (added := _with_record(known, kind, text, content)):
            known = added
        else:
            _mark(damaged, start, cursor.at)
    if cursor.at < len(data):
        _mark(damaged, cursor.at, len(data))
    return known, damaged


def _mark(damaged: list[range], start: int, stop: int) -> None:
    if damaged and damaged[-1].stop == start:
        start = damaged.pop().start
    damaged.append(range(start, stop))


def _with_record(known: Attachments, kind: int, text: bytes, content: bytes) -> Attachments | None:
    """Return None if a faulty writer made the record."""
    try:
        facts = json.loads(text.decode())
        if kind == _CHAPTERS:
            return replace(known, chapters=tuple(map(_chapter, facts["chapters"])))
        if kind == _CUE_SHEET:
            return replace(known, cue_sheet=_cue_sheet(facts))
        if kind == _PICTURE:
            mime_type, description = (_as(str, facts[name]) for name in ("mime_type", "description"))
            picture = Picture(content, mime_type, _count(facts["role"], 8), description)
            return replace(known, pictures=(*known.pictures, picture))
    except (ValueError, TypeError, KeyError, RecursionError):
        return None
    return known


def _chapter(facts: dict[str, Any]) -> Chapter:
    end_s = None if facts["end_s"] is None else _seconds(facts["end_s"])
    return Chapter(_seconds(facts["start_s"]), _as(str, facts["title"]), end_s, _as(str, facts["url"]))


def _cue_sheet(facts: dict[str, Any]) -> CueSheet:
    tracks = (
        CueTrack(
            _count(track["number"], 8),
            tuple((_count(number, 8), _count(sample)) for number, sample in track["indexes"]),
            _as(str, track["isrc"]),
            _as(bool, track["is_audio"]),
            _as(bool, track["pre_emphasis"]),
        )
        for track in facts["tracks"]
    )
    return CueSheet(
        tuple(tracks),
        _count(facts["lead_out_sample"]),
        _as(str, facts["catalog"]),
        _as(bool, facts["is_cd"]),
        _count(facts["lead_in_samples"]),
    )


def _as(kind: type[_Field], value: object) -> _Field:
    if not isinstance(value, kind):
        raise TypeError(value)
    return value


def _count(value: object, bits: int = 64) -> int:
    if not 0 <= (count := _as(int, value)) < 1 << bits:
        raise ValueError(value)
    return count


def _seconds(value: Any) -> float:
    if not abs(value) < _MAX_SECONDS:
        raise ValueError(value)
    return float(value)
