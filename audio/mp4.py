"""What ffprobe does not say of an MP4 file: its audio's length without padding, and some of its tags."""

import struct
from collections.abc import Iterator

import numpy as np

from .foreign_blocks import ForeignBlock
from .source import ByteSource
from .tags import MAX_TAG_BLOCK_BYTES, Metadata

_Span = tuple[int, int]  # where a box's content starts and ends
_ITEM_NAMES = {
    **{"©nam": "title", "©ART": "artist", "aART": "albumartist", "©alb": "album", "©wrt": "composer"},
    **{"©gen": "genre", "©cmt": "comment", "©day": "date", "©grp": "grouping", "©lyr": "lyrics"},
    **{"tmpo": "bpm", "©wrk": "work", "©mvn": "movementname", "©mvi": "movement", "©mvc": "movementtotal"},
    **{"shwm": "showmovement", "©con": "conductor", "©pub": "publisher", "©nrt": "narrator"},
    **{"©enc": "encoded_by", "©too": "encoder"},
}
_LEFT_TO_FFPROBE = (
    *("covr", "trkn", "disk", "gnre", "cpil", "pgap", "rtng", "stik"),
    *("akID", "egid", "hdvd", "pcst", "tves", "tvsn"),
)
_TEXT_ENCODINGS, _SIGNED, _UNSIGNED = {1: "utf-8", 2: "utf-16-be"}, 21, 22  # the types of an item's values


def _all_boxes(source: ByteSource, span: _Span) -> Iterator[tuple[bytes, _Span]]:
    at, end = span
    while at + 8 <= end:
        source.seek(at)
        header = source.read(16)
        size, header_bytes = int.from_bytes(header[:4]), 8
        if size == 1:
            size, header_bytes = int.from_bytes(header[8:]), 16
        if (size := size or end - at) < header_bytes:
            return
        yield header[4:8], (at + header_bytes, min(end, at + size))
        at += size


def _boxes(source: ByteSource, span: _Span, name: bytes) -> Iterator[_Span]:
    return (box for box_name, box in _all_boxes(source, span) if box_name == name)


def _find(source: ByteSource, span: _Span, path: bytes) -> _Span:
    for name in path.split(b"/"):
        span = next(_boxes(source, span, name), (0, 0))
    return span


def _read(source: ByteSource, span: _Span) -> bytes:
    source.seek(span[0])
    return source.read(min(span[1] - span[0], MAX_TAG_BLOCK_BYTES))


def _content(source: ByteSource, span: _Span, path: bytes) -> bytes:
    return _read(source, _find(source, span, path))


def complete_tags(source: ByteSource, probed: Metadata) -> None:
    """Add the iTunes items that ffprobe passes over, and all values of those that have several.

    It moves `source`.
    """
    start, end = _find(source, (0, source.size or 0), b"moov/udta/meta")
    found, probed_values = Metadata(), set(probed.tags.values())
    for box_name, item in _all_boxes(source, _find(source, (start + 4, end), b"ilst")):
        item_id = box_name.decode("latin-1")
        if item_id in _LEFT_TO_FFPROBE or not item_id.isprintable():  # a number stands for a key of its own
            continue
        own_name = _content(source, item, b"name")[4:].decode(errors="replace")
        name = own_name or _ITEM_NAMES.get(item_id)
        values = [_read(source, box) for box in _boxes(source, item, b"data")]
        for value in values:
            text = _as_text(int.from_bytes(value[1:4]), value[8:], is_free_form=bool(own_name))
            if text is None:
                probed.tags.pop(own_name.lower(), None)  # ffprobe takes it for text
                ForeignBlock("mp4", own_name or item_id.lstrip("©"), value[8:]).add_to(found)
            elif name or len(values) > 1 or text not in probed_values:
                found.add(name or item_id.lstrip("©"), text)
    probed.update(found)


def _as_text(kind: int, data: bytes, is_free_form: bool) -> str | None:
    if kind in _TEXT_ENCODINGS:
        return data.decode(_TEXT_ENCODINGS[kind], "replace")
    is_number = kind in (_SIGNED, _UNSIGNED) or not (kind or is_free_form)  # old files state no type
    return str(int.from_bytes(data, signed=kind == _SIGNED)) if is_number and 0 < len(data) <= 8 else None


def _ticks_per_s(header: bytes) -> int:
    return int.from_bytes(header[20:24] if header[:1] == b"\1" else header[12:16])


def _entries(table: bytes, entry_bytes: int) -> bytes:
    return table[8:][: min(int.from_bytes(table[4:8]), len(table[8:]) // entry_bytes) * entry_bytes]


def _movie_and_track(source: ByteSource) -> tuple[_Span, _Span]:
    movie = _find(source, (0, source.size or 0), b"moov")
    tracks = _boxes(source, movie, b"trak")
    return movie, next(
        (span for span in tracks if _content(source, span, b"mdia/hdlr")[8:12] == b"soun"), (0, 0)
    )


def is_without_edit_list(source: ByteSource) -> bool:
    """Tell whether it is an MP4 file whose first audio track has none. It moves `source`."""
    track = _movie_and_track(source)[1]
    return any(track) and not _content(source, track, b"edts/elst")


def stated_duration_s(source: ByteSource) -> float | None:
    """Of the first audio track of a whole file. It moves `source`."""
    movie, track = _movie_and_track(source)
    movie_hz = _ticks_per_s(_content(source, movie, b"mvhd"))
    track_hz = _ticks_per_s(_content(source, track, b"mdia/mdhd"))
    runs = np.frombuffer(_entries(_content(source, track, b"mdia/minf/stbl/stts"), 8), ">u4").reshape(-1, 2)
    ticks = float(runs.prod(axis=1, dtype=float).sum())
    edit_list = _content(source, track, b"edts/elst")
    edit = struct.Struct(">Qq4x" if edit_list[:1] == b"\1" else ">Ii4x")
    edits = [
        (length, start) for length, start in edit.iter_unpack(_entries(edit_list, edit.size)) if start >= 0
    ]
    if not (ticks and movie_hz and track_hz) or len(edits) > 1 or any(_boxes(source, movie, b"mvex")):
        return None
    length, start = edits[0] if edits else (0, 0)
    frames_s, edit_s = (ticks - start) / track_hz, length / movie_hz
    # The edit list often counts whole milliseconds, so where they agree, the frames' lengths are more exact.
    return edit_s if length and frames_s - edit_s > 1 / movie_hz else frames_s
