"""What lies around and between the parts of an input: signatures, tags, padding and stray bytes."""

import re
from collections.abc import Iterator

from ..codec.errors import InputError
from . import chapters, id3, mpeg_frames, pictures
from .foreign_blocks import ForeignBlock
from .source import BLOCK_BYTES, ByteSource
from .tags import MAX_TAG_BLOCK_BYTES, Metadata

MAX_STRAY_BYTES = 4096  # in a row; more could be sound
SALVAGE = "`ffmpeg -i FILE -f wav - | melwire encode - OUT.mlw` may save what can be read"
_SIGNATURES = re.compile(
    rb"(?P<wav>(?:RIFF|RF64|BW64)....WAVE|riff\x2e\x91\xcf\x11)|(?P<ogg>OggS\0)|(?P<flac>fLaC[\0\x80]\0\0)"
    rb"|(?P<aiff>FORM....AIF[FC])|(?P<caf>caff\0\x01)|(?P<au>\.snd\0)|(?P<mp4>\0\0..(?:ftyp|moov|wide))"
    rb"|(?P<matroska>\x1aE\xdf\xa3)|(?P<flv>FLV\x01)|(?P<asf>0&\xb2u\x8ef)|(?P<avi>RIFF....AVI )"
    rb"|(?P<other>RIFX....WAVE|\0\0\x01\xba[!-\x7f])",
    re.DOTALL,
)
# These need not state their length, so only the start of another shows where one ends.
_NEXT_FILE = {
    "flac": rb"fLaC[\0\x80]\0\0\x22",
    "matroska": rb"\x1aE\xdf\xa3.{1,8}B\x86",
    "flv": rb"FLV\x01.\0\0\0\x09",
    "asf": rb"0&\xb2u\x8ef\xcf\x11\xa6\xd9",
    "avi": rb"RIFF....AVI LIST",
    "au": rb"\.snd\0\0\0.{8}[\x01-\x1b]\0",
}
_LONGEST_SIGNATURE_BYTES = 17
_LANDMARKS = re.compile(
    rb"\xff[\xe2-\xff]|ID3[\2-\4]|TAG|APETAGEX|LYRICSBEGIN|" + _SIGNATURES.pattern, re.DOTALL
)
_APE_ROLES = {"cover art (front)": 3, "cover art (back)": 4}
_APE_ITEM_START, _APE_MAX_ITEM_HEAD_BYTES = re.compile(rb"(?s)...\0[\0-\7]\0\0\0[ -~]{2}"), 264
_APE_HEADER_BYTES, _LEAST_PADDING = 32, bytes(16)


def kind_of(head: bytes) -> str | None:
    """Name the container whose signature `head` starts with."""
    found = _SIGNATURES.match(head)
    return found.lastgroup if found else None


def tag_size(source: ByteSource, at: int = 0) -> int:
    """Return the size of the ID3, APE or Lyrics3 tag that starts `at` bytes ahead, or 0."""
    head = source.peek(at + 3)[at:]
    if head == b"ID3":
        return id3.tag_size(source.peek(at + id3.HEADER_BYTES)[at:])
    if head == b"TAG":  # three letters prove little, so something must follow that can
        rest = source.peek(at + id3.V1_BYTES + 12)[at:]
        following = rest[id3.V1_BYTES :]
        is_tag = len(rest) >= id3.V1_BYTES and (not following.strip(b"\0") or _LANDMARKS.match(following))
        return id3.V1_BYTES if is_tag else 0
    if head == b"APE" and (header := source.peek(at + _APE_HEADER_BYTES)[at:]).startswith(b"APETAGEX"):
        opens_tag = int.from_bytes(header[20:24], "little") & 1 << 29
        return _APE_HEADER_BYTES + (int.from_bytes(header[12:16], "little") if opens_tag else 0)
    if head == b"LYR" and (
        found := re.match(rb"(?s)LYRICSBEGIN.*?LYRICS(200|END)", source.peek(at + BLOCK_BYTES)[at:])
    ):
        return found.end()
    return _headerless_ape_size(source, at)


def _headerless_ape_size(source: ByteSource, at: int) -> int:
    """Such a tag shows only by its items, which lead to its footer."""
    end = at
    while end - at < MAX_TAG_BLOCK_BYTES and _APE_ITEM_START.match(source.peek(end + 10), end):
        if (name_end := source.peek(end + _APE_MAX_ITEM_HEAD_BYTES).find(b"\0", end + 8)) < 0:
            break
        end = name_end + 1 + int.from_bytes(source.peek(end + 4)[end:], "little")
        if source.peek(end + 8)[end:] == b"APETAGEX":
            return end + _APE_HEADER_BYTES - at
    return 0


def skip_tags(
    source: ByteSource, metadata: Metadata, is_start: bool = False, at_s: float | None = None
) -> bool:
    """Read any tags and padding, and tell whether there were some. `at_s` is how much audio precedes them."""
    start = source.position
    while True:
        if size := tag_size(source):
            end = source.position + size
            tag = source.read(min(size, MAX_TAG_BLOCK_BYTES))
            source.seek(end)
            # Chapters that no audio follows are this file's own.
            is_last = tag.startswith(b"ID3") and source.peek(3) in (b"", b"TAG")
            _add_tag(metadata, tag, is_start, 0.0 if is_last else at_s)
        elif source.peek(1) == b"\0" and source.peek(len(_LEAST_PADDING)) == _LEAST_PADDING:
            ahead = source.peek(MAX_STRAY_BYTES)
            source.read(len(ahead) - len(ahead.lstrip(b"\0")))
        else:
            return source.position > start


def _add_tag(metadata: Metadata, tag: bytes, is_start: bool, at_s: float | None = 0.0) -> None:
    if tag.startswith(b"ID3"):
        found = id3.parse(tag)
        if not is_start:
            chapters.add_later(
                metadata, [c for c in found.chapters if at_s or c not in metadata.chapters], at_s
            )
            found.chapters = ()
        (metadata.update if is_start or not metadata.tags else metadata.note_later_part)(found)
    elif tag.startswith(b"LYRICS"):
        metadata.fill(Metadata({"lyrics3": tag.decode("latin-1")}))
    elif tag.startswith(b"TAG"):
        metadata.fill(id3.parse_v1(tag))
    else:
        metadata.fill(_parse_ape(tag if tag.startswith(b"APETAGEX") else bytes(_APE_HEADER_BYTES) + tag))


def _parse_ape(tag: bytes) -> Metadata:
    found, texts, at = Metadata(), [], _APE_HEADER_BYTES
    while at < len(tag) - _APE_HEADER_BYTES and (name_end := tag.find(b"\0", at + 8)) > 0:
        name, is_text = tag[at + 8 : name_end].decode(errors="replace"), not tag[at + 4] & 2
        at = name_end + 1 + int.from_bytes(tag[at : at + 4], "little")
        for value in tag[name_end + 1 : at].split(b"\0") if is_text else ():
            texts.append((name, value.decode(errors="replace")))
        if not is_text and name.lower().startswith("cover art"):
            file_name, _, image = tag[name_end + 1 : at].partition(b"\0")
            role = _APE_ROLES.get(name.lower(), 0)
            picture = pictures.found_picture(image, role, file_name.decode(errors="replace"))
            found.add_picture(picture if image and at <= len(tag) else None)
        elif not is_text:
            ForeignBlock("ape", name, tag[name_end + 1 : at]).add_to(found)
    found.add_all(texts)
    return found


def starts_something(source: ByteSource, at: int = 0) -> bool:
    """Tell whether a tag, a container or MPEG audio starts `at` bytes ahead."""
    return bool(
        mpeg_frames.frames_follow(source, at) or tag_size(source, at) or kind_of(source.peek(at + 12)[at:])
    )


def next_landmark(source: ByteSource, within: int) -> int | None:
    """Return how far ahead something starts, not counting here, if that is less than `within` bytes."""
    ahead, at = source.peek(within + 12), 0
    while (found := _LANDMARKS.search(ahead, at + 1)) and (at := found.start()) < within:
        if starts_something(source, at):
            return at
    return None


def skip_to_next_part(
    source: ByteSource, metadata: Metadata, allowed_bytes: int = MAX_STRAY_BYTES, at_s: float | None = None
) -> int:
    """Go on to more audio or to the end. Return how many stray bytes that took, and raise if too many."""
    stray_bytes = 0
    while True:
        skip_tags(source, metadata, at_s=at_s)
        if not source.peek(1) or starts_something(source):
            return stray_bytes
        start = source.position
        stray_bytes += len(source.read(next_landmark(source, 512) or 512).strip(b"\0"))
        if stray_bytes > allowed_bytes:
            raise left_over(source.name, f"near byte {start}")


def is_cut(missing_bytes: int) -> bool:
    """Some writers count their header, or a last block, as audio that they never wrote."""
    return missing_bytes > MAX_STRAY_BYTES


def describe_stray(count_bytes: int) -> list[str]:
    return [f"{count_bytes} bytes that are not whole audio were passed over"] if count_bytes else []


def left_over(name: str, place: str) -> InputError:
    return InputError(
        f"{name} has more in it {place} that cannot be read as the audio before it; if it was joined from "
        "several files, encode those; if it is damaged, keep it, and repair a copy with an audio editor"
    )


def until_next_file(source: ByteSource, kind: str | None) -> Iterator[bytes]:
    """Yield the bytes up to where another file of the same `kind` was joined on, or to the end."""
    if kind not in _NEXT_FILE:
        yield from source.pieces()
        return
    pattern, held, first = re.compile(_NEXT_FILE[kind], re.DOTALL), b"", 1
    while piece := source.read_some():
        held += piece
        if found := pattern.search(held, first):
            source.unread(held[found.start() :])
            held = held[: found.start()]
            break
        if len(held) > _LONGEST_SIGNATURE_BYTES:
            yield held[:-_LONGEST_SIGNATURE_BYTES]
            held, first = held[-_LONGEST_SIGNATURE_BYTES:], 0
    yield held


def skip_file(source: ByteSource, kind: str | None, size: int) -> None:
    """Go to the end of the file that starts here."""
    if kind in _NEXT_FILE:
        for _ in until_next_file(source, kind):
            pass
        return
    start = source.position
    while kind == "mp4" and re.match(rb"(?s)....[ -~]{4}", header := source.peek(16)):
        box_bytes = int.from_bytes(header[8:] if header[:4] == b"\0\0\0\1" else header[:4])
        if header[4:8] == b"ftyp" and source.position > start:
            return
        if source.position + box_bytes > size and header[4:8] not in (b"mdat", b"moov", b"moof"):
            return
        source.seek(source.position + box_bytes if box_bytes >= 8 else size)
    if kind != "mp4":
        source.seek(size)


def read_end_tags(source: ByteSource, end: int, metadata: Metadata) -> int:
    """Read the ID3v1 and APE tags that end at `end`, and return where they start."""
    source.seek(max(0, end - id3.V1_BYTES))
    if end >= id3.V1_BYTES and (tag := source.read(id3.V1_BYTES)).startswith(b"TAG"):
        metadata.fill(id3.parse_v1(tag))
        end -= id3.V1_BYTES
    source.seek(max(0, end - _APE_HEADER_BYTES))
    if (footer := source.read(_APE_HEADER_BYTES)).startswith(b"APETAGEX"):
        source.seek(start := max(0, end - _APE_HEADER_BYTES - int.from_bytes(footer[12:16], "little")))
        metadata.fill(_parse_ape(source.read(min(end - start, MAX_TAG_BLOCK_BYTES))))
        return start
    return end
