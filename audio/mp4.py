"""The length that an MP4 file states for its audio, without the padding that fills its last frame."""

import struct
from collections.abc import Iterator

import numpy as np

from .source import ByteSource
from .tags import MAX_TAG_BLOCK_BYTES

_Span = tuple[int, int]  # where a box's content starts and ends


def _boxes(source: ByteSource, span: _Span, name: bytes) -> Iterator[_Span]:
    at, end = span
    while at + 8 <= end:
        source.seek(at)
        header = source.read(16)
        size, header_bytes = int.from_bytes(header[:4]), 8
        if size == 1:
            size, header_bytes = int.from_bytes(header[8:]), 16
        if (size := size or end - at) < header_bytes:
            return
        if header[4:8] == name:
            yield at + header_bytes, min(end, at + size)
        at += size


def _content(source: ByteSource, span: _Span, path: bytes) -> bytes:
    for name in path.split(b"/"):
        span = next(_boxes(source, span, name), (0, 0))
    source.seek(span[0])
    return source.read(min(span[1] - span[0], MAX_TAG_BLOCK_BYTES))


def _ticks_per_s(header: bytes) -> int:
    return int.from_bytes(header[20:24] if header[:1] == b"\1" else header[12:16])


def _entries(table: bytes, entry_bytes: int) -> bytes:
    return table[8:][: min(int.from_bytes(table[4:8]), len(table[8:]) // entry_bytes) * entry_bytes]


def stated_duration_s(source: ByteSource) -> float | None:
    """Of the first audio track of a whole file. It moves `source`."""
    movie = next(_boxes(source, (0, source.size or 0), b"moov"), (0, 0))
    tracks = _boxes(source, movie, b"trak")
    track = next((span for span in tracks if _content(source, span, b"mdia/hdlr")[8:12] == b"soun"), (0, 0))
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
