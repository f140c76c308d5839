"""Cue sheets, as FLAC's block (RFC 9639, section 8.7) and as the text of a .cue file."""

import re
import struct
from collections.abc import Callable
from dataclasses import replace

from ..codec.attachments import Chapter, CueSheet, CueTrack

TEXT_TAG = "cuesheet"
_FRAMES_PER_S, _CD_RATE_HZ = 75, 44_100
_SHEET, _TRACK, _INDEX = struct.Struct(">128sQB258xB"), struct.Struct(">QB12sB13xB"), struct.Struct(">QB3x")
_CD_LEAD_OUT, _OTHER_LEAD_OUT = 170, 255
_TEXT_TRACK = re.compile(r"(?im)^(?=[ \t]*TRACK\s)")
_TEXT_INDEX = re.compile(r"(?im)^([ \t]*INDEX[ \t]+)(\d{1,2})[ \t]+(\d{1,6}):(\d\d?):(\d\d?)[ \t]*(\r?\n|\Z)")

Indexes = tuple[tuple[int, int], ...]


def parse_block(block: bytes) -> CueSheet | None:
    """Return None if the block is cut short."""
    try:
        catalog, lead_in_samples, flags, count = _SHEET.unpack_from(block)
        tracks, at, start = [], _SHEET.size, 0
        for _ in range(count):
            start, number, isrc, kind, index_count = _TRACK.unpack_from(block, at)
            at += _TRACK.size
            points = [_INDEX.unpack_from(block, at + n * _INDEX.size) for n in range(index_count)]
            at += index_count * _INDEX.size
            if indexes := tuple((index, start + offset) for offset, index in points):
                tracks.append(CueTrack(number, indexes, _text(isrc), not kind & 0x80, bool(kind & 0x40)))
    except struct.error:
        return None
    return CueSheet(tuple(tracks), start, _text(catalog), bool(flags & 0x80), lead_in_samples)


def _text(field: bytes) -> str:
    return field.rstrip(b"\0").decode(errors="replace")


def is_well_formed(sheet: CueSheet) -> bool:
    """Tell whether FLAC's fields can hold it."""
    samples = [sheet.lead_out_sample, *(sample for track in sheet.tracks for _, sample in track.indexes)]
    has_room = len(sheet.tracks) < 255 and all(0 < len(track.indexes) <= 255 for track in sheet.tracks)
    return has_room and max(samples) < 1 << 64


def pack_block(sheet: CueSheet) -> bytes:
    block = _SHEET.pack(
        sheet.catalog.encode(), sheet.lead_in_samples, sheet.is_cd << 7, len(sheet.tracks) + 1
    )
    for track in sheet.tracks:
        start = min(sample for _, sample in track.indexes)
        kind = (not track.is_audio) << 7 | track.pre_emphasis << 6
        block += _TRACK.pack(start, track.number, track.isrc.encode(), kind, len(track.indexes))
        block += b"".join(_INDEX.pack(sample - start, number) for number, sample in track.indexes)
    return block + _TRACK.pack(
        sheet.lead_out_sample, _CD_LEAD_OUT if sheet.is_cd else _OTHER_LEAD_OUT, b"", 0, 0
    )


def as_text(sheet: CueSheet, sample_rate: int) -> str:
    """Return the tag that stands for the sheet where there is no block for it."""
    lines = [f"CATALOG {sheet.catalog}"] * bool(sheet.catalog) + ['FILE "CDImage.wav" WAVE']
    for track in sheet.tracks:
        lines.append(f"  TRACK {track.number:02} {'AUDIO' if track.is_audio else 'MODE1/2352'}")
        lines += ["    FLAGS PRE"] * track.pre_emphasis + [f"    ISRC {track.isrc}"] * bool(track.isrc)
        for number, sample in track.indexes:
            lines.append(f"    INDEX {number:02} {_time(round(sample * _FRAMES_PER_S / sample_rate))}")
    return "\n".join([*lines, ""])


def _time(frames: int) -> str:
    seconds, frames = divmod(frames, _FRAMES_PER_S)
    return f"{seconds // 60:02}:{seconds % 60:02}:{frames:02}"


def as_chapters(sheet: CueSheet, sample_rate: int) -> tuple[Chapter, ...]:
    starts = (dict(track.indexes).get(1, track.indexes[0][1]) for track in sheet.tracks)
    return tuple(Chapter(sample / sample_rate) for sample in starts)


def _cut_tracks(tracks: list[Indexes], moved: Callable[[int], int], end: float) -> list[Indexes]:
    """Keep the points that fall in a part, and at its start the last one before it."""
    points = [(at, number, moved(place)) for at, track in enumerate(tracks) for number, place in track]
    first = max((n for n, (*_, place) in enumerate(points) if place <= 0), default=0)
    kept: list[list[tuple[int, int]]] = [[] for _ in tracks]
    for at, number, place in points[first:]:
        if place < end:  # a track's numbers start at 0 or 1, and have no gaps
            kept[at].append((kept[at][-1][0] + 1 if kept[at] else min(number, 1), max(0, place)))
    # A pregap whose track starts after the part is no track.
    return [tuple(track) if track and track[-1][0] else () for track in kept]


def cut_sheet(
    sheet: CueSheet, from_hz: int, to_hz: int, start_s: float, duration_s: float | None
) -> CueSheet | None:
    def moved(sample: int) -> int:
        return round((sample - round(start_s * from_hz)) * to_hz / from_hz)

    end = moved(sheet.lead_out_sample)
    end = end if duration_s is None else min(end, round(duration_s * to_hz))
    kept = _cut_tracks([track.indexes for track in sheet.tracks], moved, end)
    tracks = tuple(replace(track, indexes=new) for track, new in zip(sheet.tracks, kept, strict=True) if new)
    if not tracks or end <= 0:
        return None
    samples = [end, *(sample for track in kept for _, sample in track)]
    fits_cd = to_hz == _CD_RATE_HZ and not any(sample % (_CD_RATE_HZ // _FRAMES_PER_S) for sample in samples)
    is_cd = sheet.is_cd and fits_cd
    return CueSheet(tracks, end, sheet.catalog, is_cd, sheet.lead_in_samples if is_cd else 0)


def cut_text(text: str, start_s: float, duration_s: float | None) -> str:
    """Move a .cue file's times, and drop the tracks outside the part. All else stays as it is written."""

    def place(found: re.Match[str]) -> int:
        return (int(found[3]) * 60 + int(found[4])) * _FRAMES_PER_S + int(found[5])

    head, *tracks = _TEXT_TRACK.split(text)
    found = [list(_TEXT_INDEX.finditer(track)) for track in tracks]
    kept = _cut_tracks(
        [tuple((int(index[2]), place(index)) for index in track) for track in found],
        lambda frames: frames - round(start_s * _FRAMES_PER_S),
        float("inf") if duration_s is None else duration_s * _FRAMES_PER_S,
    )
    parts = [head]
    for track, old, new in zip(tracks, found, kept, strict=True):
        if new:
            lead, line_end = old[0][1], old[0][6] or "\n"
            lines = (f"{lead}{number:02} {_time(frames)}{line_end}" for number, frames in new)
            parts += [track[: old[0].start()], *lines, track[old[-1].end() :]]
    return "".join(parts)
