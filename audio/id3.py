"""ID3 tags, as MP3, WAV and AIFF carry them.

tinytag reads version 1 and knows the genres. Version 2 is read here, since tinytag and libsndfile pass over
chapters and other frames without saying so, and what is not kept must be reported.
"""

import io
import re
import struct
import zlib
from collections.abc import Iterator, Sequence

from ..codec.attachments import VALUE_SEPARATOR, Chapter, Picture
from . import chapters, pictures
from .foreign_blocks import ForeignBlock, foreign_block
from .tags import MAX_BLOCK_BYTES, Metadata

HEADER_BYTES, V1_BYTES = 10, 128
_FRAMES = {
    "title": "TIT2",
    "artist": "TPE1",
    "album": "TALB",
    "albumartist": "TPE2",
    "conductor": "TPE3",
    "composer": "TCOM",
    "lyricist": "TEXT",
    "date": "TDRC",
    "originaldate": "TDOR",
    "genre": "TCON",
    "tracknumber": "TRCK",
    "discnumber": "TPOS",
    "copyright": "TCOP",
    "publisher": "TPUB",
    "isrc": "TSRC",
    "bpm": "TBPM",
    "language": "TLAN",
    "grouping": "TIT1",
    "subtitle": "TIT3",
    "encoded_by": "TENC",
    "compilation": "TCMP",
    "comment": "COMM",
    "lyrics": "USLT",
}
_NAMES = {frame: name for name, frame in _FRAMES.items()} | {"TYER": "date", "TSSE": "encoder"}
_FROM_VERSION_2 = {
    **{"TT2": "TIT2", "TP1": "TPE1", "TP2": "TPE2", "TAL": "TALB", "TYE": "TYER", "TCO": "TCON"},
    **{"TRK": "TRCK", "TPA": "TPOS", "TCM": "TCOM", "TCR": "TCOP", "TXX": "TXXX", "COM": "COMM"},
    **{"ULT": "USLT", "PIC": "APIC", "TSS": "TSSE", "TEN": "TENC", "TDA": "TDAT", "TIM": "TIME"},
}
_WITH_LANGUAGE = ("COMM", "USLT")
_ENCODINGS = ("latin-1", "utf-16", "utf-16-be", "utf-8")
_UTF8 = b"\3"
_STRUCTURAL = ("CTOC", "MLLT", "ASPI", "SEEK")  # these index the old file
_LINKS = ("WCOM", "WCOP", "WOAF", "WOAR", "WOAS", "WORS", "WPAY", "WPUB")
_OWN_IDS = re.compile(  # tags that are named after their frames
    r"tso[apt2c]|tkey|tope|tpe4|tmed|tmoo|tlen|tipl|tmcl|td(rl|tg|en|ly)|tflt|to(al|fn|ly|wn)|tpro|trs[no]|tsst"
)
_AS_FFMPEG_WRITES = {frame: _NAMES[frame] for frame in ("USLT", "TCMP")}  # it puts these in TXXX frames
_DESCRIBED_LYRICS = "lyrics:"
_CHAPTER_TIMES, _NO_OFFSET = struct.Struct(">IIII"), 0xFFFFFFFF
_MAX_LISTED = 255  # in one table of contents


def _from_syncsafe(data: bytes) -> int:
    return sum((byte & 127) << 7 * place for place, byte in enumerate(reversed(data)))


def _to_syncsafe(number: int) -> bytes:
    return bytes(number >> shift & 127 for shift in (21, 14, 7, 0))


def tag_size(header: bytes) -> int:
    """Return the size of the tag that starts with `header`, or 0 if none does."""
    if len(header) < HEADER_BYTES or not re.match(rb"ID3[\2-\4]", header):
        return 0
    return HEADER_BYTES * (2 if header[5] & 0x10 else 1) + _from_syncsafe(header[6:10])


def _body(tag: bytes) -> bytes:
    version, flags, body = tag[3], tag[5], tag[HEADER_BYTES:]
    if flags & 0x80 and version < 4:
        body = body.replace(b"\xff\0", b"\xff")
    if flags & 0x40:  # an extended header
        return body[_from_syncsafe(body[:4]) if version == 4 else 4 + int.from_bytes(body[:4]) :]
    return body[:-HEADER_BYTES] if flags & 0x10 else body


def _places(body: bytes, version: int, is_syncsafe: bool) -> list[tuple[int, int]]:
    """Return where each frame starts and ends."""
    id_bytes, header_bytes = (3, 6) if version == 2 else (4, 10)
    places, at = [], 0
    while at + header_bytes <= len(body) and body[at : at + id_bytes].rstrip(b" ").isalnum():
        size_field = body[at + id_bytes : at + 2 * id_bytes]
        if is_syncsafe and not size_field.isascii():
            break
        end = at + header_bytes + (_from_syncsafe(size_field) if is_syncsafe else int.from_bytes(size_field))
        places.append((at, end))
        at = end
    return places


def _frames(body: bytes, version: int) -> Iterator[tuple[str, bytes]]:
    """Yield each frame's id and content, which is empty if it is encrypted or cut short."""

    def merit(places: list[tuple[int, int]]) -> tuple[bool, int]:
        end = places[-1][1] if places else 0
        return end <= len(body) and not body[end:].strip(b"\0"), len(places)

    places = _places(body, version, is_syncsafe=version == 4)
    if version == 4:  # iTunes and others wrote plain sizes in it, as in version 3
        places = max(places, _places(body, version, is_syncsafe=False), key=merit)
    id_bytes, header_bytes = (3, 6) if version == 2 else (4, 10)
    for start, end in places:
        frame = body[start : start + id_bytes].decode().rstrip()
        data = _content(body[start + header_bytes : end], version, 0 if version == 2 else body[start + 9])
        is_whole = end <= len(body) or frame.startswith("T")
        yield _FROM_VERSION_2.get(frame, frame), data if is_whole else b""


def _content(data: bytes, version: int, form: int) -> bytes:
    if version == 4:
        data = data.replace(b"\xff\0", b"\xff") if form & 2 else data
        is_grouped, is_compressed, is_encrypted, has_size = (bool(form & bit) for bit in (64, 8, 4, 1))
    else:
        is_grouped, is_compressed, is_encrypted, has_size = (bool(form & bit) for bit in (32, 128, 64, 128))
    data = b"" if is_encrypted else data[is_grouped + 4 * has_size :]
    try:
        return zlib.decompressobj().decompress(data, MAX_BLOCK_BYTES) if is_compressed else data
    except zlib.error:
        return b""


def parse(tag: bytes) -> Metadata:
    if not tag_size(tag):
        return Metadata()
    found, found_chapters, version = Metadata(), [], tag[3]
    for frame, data in _frames(_body(tag), version):
        if frame == "APIC":
            found.add_picture(_picture(data, version))
        elif frame == "CHAP" and (chapter := _chapter(data, version, found)):
            found_chapters.append(chapter)
        elif frame not in _STRUCTURAL:
            _add_frame(found, frame, data)
    found.chapters = chapters.in_order(found_chapters)
    _join_date(found.tags)
    return found


def _add_frame(found: Metadata, frame: str, data: bytes) -> None:
    has_encoding = bool(data) and data[0] < len(_ENCODINGS)
    if (frame.startswith("T") or frame in _WITH_LANGUAGE) and has_encoding:
        text = data[4 if frame in _WITH_LANGUAGE else 1 :].decode(_ENCODINGS[data[0]], "replace")
        name, values = _NAMES.get(frame, frame), text.replace("\ufeff", "").split("\0")
        if (frame == "TXXX" or frame in _WITH_LANGUAGE) and (description := values.pop(0)):
            name = _DESCRIBED_LYRICS * (frame == "USLT") + _AS_FFMPEG_WRITES.get(description, description)
        for value in values:
            for each in _genres(value) if frame == "TCON" else [value]:
                found.add(name, each)
    elif frame == "WXXX" and has_encoding:
        name, address = _terminated(data[1:], data[0])
        found.add(name or "url", address.decode("latin-1"))
    elif frame in _LINKS and data:
        found.add(frame, data.decode("latin-1"))
    elif data:
        ForeignBlock("id3", frame, data).add_to(found)
    else:
        found.leave_out(f"ID3 frame {frame}")


def _terminated(data: bytes, encoding: int) -> tuple[str, bytes]:
    """Return the text that `data` starts with, and the rest."""
    found = re.match(rb"(?s)((?:[^\0].|\0[^\0])*+)\0\0" if encoding in (1, 2) else rb"([^\0]*)\0", data)
    return (found[1].decode(_ENCODINGS[encoding], "replace"), data[found.end() :]) if found else ("", b"")


def _picture(data: bytes, version: int) -> Picture | None:
    if not data or data[0] >= len(_ENCODINGS):
        return None
    mime_type, rest = ("", data[4:]) if version == 2 else _terminated(data[1:], 0)
    description, image = _terminated(rest[1:], data[0])
    if not image:
        return None
    role = rest[0] if rest[0] < len(pictures.ROLES) else 0
    if "/" not in mime_type:
        return pictures.found_picture(image, role, description)
    return Picture(image, mime_type, role, description)


def _chapter(data: bytes, version: int, found: Metadata) -> Chapter | None:
    data, inner = _terminated(data, 0)[1], Metadata()
    if len(data) < _CHAPTER_TIMES.size:
        return None
    start_ms, end_ms, _, _ = _CHAPTER_TIMES.unpack_from(data)
    url = ""
    for frame, content in _frames(data[_CHAPTER_TIMES.size :], version):
        if frame == "APIC":  # it joins the file's own
            found.add_picture(_picture(content, version))
        elif frame == "WXXX" and content and content[0] < len(_ENCODINGS):
            url = _terminated(content[1:], content[0])[1].rstrip(b"\0").decode("latin-1")
        elif frame == "TIT2":
            _add_frame(inner, frame, content)
        else:
            found.leave_out(f"the chapters' ID3 frame {frame}")
    end_s = end_ms / 1000 if start_ms < end_ms < _NO_OFFSET else None
    return Chapter(start_ms / 1000, inner.tags.get("title", ""), end_s, url)


def _genres(text: str) -> list[str]:
    """Spell out `17`, `(17)` and `(17)(RX)Refinement`."""
    found = re.fullmatch(r"((?:\((?:\d{1,3}|RX|CR)\))*)(.*)", text, re.DOTALL)
    assert found
    names = [*re.findall(r"\w+", found[1]), found[2].replace("((", "(", 1)]
    return list(dict.fromkeys(map(_genre_name, names)))


def _genre_name(text: str) -> str:
    if re.fullmatch("[0-9]{1,3}", text) and int(text) < 256:
        return parse_v1(b"TAG".ljust(V1_BYTES - 1, b"\0") + bytes([int(text)])).tags.get("genre", text)
    return {"RX": "Remix", "CR": "Cover"}.get(text, text)


def _join_date(tags: dict[str, str]) -> None:
    """Before version 2.4, the year, the day (DDMM) and the time (HHMM) have a frame each."""
    year, day, time = (re.fullmatch(r"(\d\d)(\d\d)", tags.get(name, "")) for name in ("date", "tdat", "time"))
    if year and day:
        tags["date"] += day.expand(r"-\2-\1") + (time.expand(r"T\1:\2") if time else "")
        for name in ("tdat", "time") if time else ("tdat",):
            del tags[name]


def parse_v1(tag: bytes) -> Metadata:
    from tinytag import TinyTag

    read, found = TinyTag.get("tag.mp3", io.BytesIO(pack(Metadata()) + tag), duration=False), Metadata()
    for name in ("title", "artist", "album", "year", "comment", "track", "genre"):
        found.add(name, str(getattr(read, name) or "").strip())
    return found


def _frame(frame: str, data: bytes) -> bytes:
    return frame.encode() + _to_syncsafe(len(data)) + b"\0\0" + data


def _text_frame(frame: str, *texts: str) -> bytes:
    return _frame(frame, _UTF8 + "\0".join(texts).encode(errors="replace"))


def _tag_frames(name: str, values: Sequence[str]) -> Iterator[bytes]:
    frame = name.upper() if _OWN_IDS.fullmatch(name) else _FRAMES.get(name, "TXXX")
    blocks = [block for value in values if (block := foreign_block(name, value))]
    if len(blocks) == len(values) and re.fullmatch("id3:[a-z0-9]{4}", name):
        yield from (_frame(block.id.upper(), block.data) for block in blocks)
    elif name.upper() in _LINKS and VALUE_SEPARATOR.join(values).isascii():
        yield from (_frame(name.upper(), value.encode()) for value in values)
    elif frame in _WITH_LANGUAGE:
        yield from (_text_frame(frame, "XXX", value) for value in values)
    elif name.startswith(_DESCRIBED_LYRICS):
        yield from (_text_frame("USLT", f"XXX{name.removeprefix(_DESCRIBED_LYRICS)}", v) for v in values)
    else:
        yield _text_frame(frame, *[_description(name)] * (frame == "TXXX"), *values)


def _description(name: str) -> str:
    """Taggers look for these ids in the case that MusicBrainz gave them."""
    if name.startswith(("musicbrainz ", "acoustid ")):
        return name.title().replace("Musicbrainz", "MusicBrainz")
    return name.upper()


def _chapter_frames(listed: Sequence[Chapter], duration_s: float) -> Iterator[bytes]:
    def table(name: bytes, flags: int, entries: Sequence[bytes]) -> bytes:
        return _frame("CTOC", name + bytes([flags, len(entries)]) + b"".join(entries))

    names = [b"ch%d\0" % number for number in range(len(listed))]
    groups = {b"toc%d\0" % at: names[at : at + _MAX_LISTED] for at in range(0, len(names), _MAX_LISTED)}
    if len(groups) > 1:
        yield table(b"toc\0", 3, list(groups)[:_MAX_LISTED])  # top-level and ordered
    yield from (table(name, 1 if len(groups) > 1 else 3, entries) for name, entries in groups.items())
    next_starts_s = [*(chapter.start_s for chapter in listed[1:]), duration_s]
    for name, chapter, next_s in zip(names, listed, next_starts_s, strict=False):
        times_s = chapter.start_s, max(chapter.start_s, next_s if chapter.end_s is None else chapter.end_s)
        times_ms = (min(_NO_OFFSET, round(1000 * time_s)) for time_s in times_s)
        title = _text_frame("TIT2", chapter.title) if chapter.title else b""
        link = _text_frame("WXXX", "", chapter.url) if chapter.url else b""
        yield _frame("CHAP", name + _CHAPTER_TIMES.pack(*times_ms, _NO_OFFSET, _NO_OFFSET) + title + link)


def pack(metadata: Metadata, duration_s: float = 0.0) -> bytes:
    """Return an ID3v2.4 tag. The last chapter ends at `duration_s`, unless it has an end of its own."""
    frames = [frame for name in metadata.tags for frame in _tag_frames(name, metadata.values(name))]
    for picture in metadata.pictures:
        kind, description = (
            text.encode(errors="replace") for text in (picture.mime_type, picture.description)
        )
        frames.append(
            _frame("APIC", b"%b%b\0%c%b\0%b" % (_UTF8, kind, picture.role, description, picture.data))
        )
    frames += _chapter_frames(metadata.chapters, duration_s)
    body = b"".join(frames)
    return b"ID3\4\0\0" + _to_syncsafe(len(body)) + body
