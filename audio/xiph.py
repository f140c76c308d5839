"""The metadata of FLAC and Ogg files, and Ogg's channel order.

libsndfile reads and writes only ten comment names and no pictures, and passes channels through in the file's
order.
"""

import base64
import io
import itertools
import os
import re
import struct
from collections.abc import Iterator
from dataclasses import replace
from typing import BinaryIO

from ..codec.attachments import Picture
from ..storage.atomic import replace_start
from . import chapters, cue_sheets, ogg, pictures, wav_tags
from .chunks import Chunk
from .foreign_blocks import ForeignBlock, foreign_block
from .ogg import Page
from .source import ByteSource
from .speakers import USUAL_MASKS, stated_mask
from .tags import CHANNEL_MASK, MAX_TAG_BLOCK_BYTES, Metadata

# For each Ogg channel, its place in the order of WAV and FLAC, which is also Melwire's.
OGG_ORDER = {
    3: [0, 2, 1],
    5: [0, 2, 1, 3, 4],
    6: [0, 2, 1, 4, 5, 3],
    7: [0, 2, 1, 5, 6, 4, 3],
    8: [0, 2, 1, 6, 7, 4, 5, 3],
}
_COMMENTS_START = re.compile(rb"\x03vorbis|OpusTags")
_FLAC_STREAM_INFO, _FLAC_APPLICATION, _FLAC_COMMENTS, _FLAC_CUE_SHEET, _FLAC_PICTURE = 0, 2, 4, 5, 6
_MAX_FLAC_BLOCK_BYTES = (1 << 24) - 1
# FLAC's usual surround speakers are at the sides, and WAV's at the back. `flac` states a mask in four digits,
# so this spelling shows that the file only implied it.
_IMPLIED_FLAC_MASKS = {5: "0x607", 6: "0x60F"}
_APPLICATION_TAG = "flac:application"
_VENDOR = b"Melwire"


def _parse_comments(block: bytes) -> Metadata:
    def number(at: int) -> int:
        return int.from_bytes(block[at : at + 4], "little")

    found, comments = Metadata(), []
    at = 4 + number(0)
    count, at = number(at), at + 4
    while count and at < len(block):
        name, _, value = block[at + 4 : at + 4 + number(at)].decode(errors="replace").partition("=")
        comments.append((name, value))
        count, at = count - 1, at + 4 + number(at)
    found.add_all(comments)
    found.tags, lifted = chapters.lift_chapters(found.tags, found.attachments)
    found.chapters = lifted.chapters
    return found


def comment_name(name: str) -> str:
    """A comment's name may hold only ASCII, and no equals sign."""
    return re.sub("[^ -<>-}]", "_", name.upper())


def _pack_comments(metadata: Metadata) -> bytes:
    comments = [(name, value) for name in metadata.tags for value in metadata.values(name)]
    comments += chapters.as_tags(metadata.chapters).items()
    for picture in metadata.pictures:
        comments.append(("metadata_block_picture", base64.b64encode(pictures.pack_block(picture)).decode()))
    entries = [f"{comment_name(name)}={value}".encode(errors="replace") for name, value in comments]
    packed = b"".join(struct.pack("<I", len(entry)) + entry for entry in entries)
    return struct.pack("<I", len(_VENDOR)) + _VENDOR + struct.pack("<I", len(entries)) + packed


def _flac_blocks(file: ByteSource | BinaryIO, at: int) -> Iterator[tuple[int, int]]:
    """Yield each metadata block's type and size, with the file at its body."""
    at += len(b"fLaC")
    while True:
        file.seek(at)
        if len(header := file.read(4)) < 4:
            return
        yield header[0] & 127, int.from_bytes(header[1:])
        if header[0] & 128:
            return
        at += 4 + int.from_bytes(header[1:])


def _ogg_headers(file: ByteSource | BinaryIO) -> tuple[list[Page], list[bytes]]:
    """Return the pages before the audio, and their packets."""
    pages, packets, total = [], [bytearray()], 0
    for page in ogg.stored_pages(file, 0):
        pages.append(page)
        body = memoryview(page.body)
        for size in page.header[ogg.HEADER_BYTES :]:
            packets[-1] += body[:size]
            body = body[size:]
            if size < 255:
                packets.append(bytearray())
        total += len(page.header) + len(page.body)
        header_count = 3 if packets[0].startswith(b"\1vorbis") else 2
        if len(packets) > header_count or total > MAX_TAG_BLOCK_BYTES:
            break
    return pages, [bytes(packet) for packet in packets if packet]


def read_flac_metadata(source: ByteSource, start: int) -> Metadata:
    found, after_audio, channels = Metadata(), False, 0
    for kind, size in _flac_blocks(source, start):
        if kind == _FLAC_STREAM_INFO:
            channels = (int.from_bytes(source.read(13)[12:]) >> 1 & 7) + 1
        elif kind == _FLAC_COMMENTS:
            found.update(_parse_comments(source.read(size)))
        elif kind == _FLAC_PICTURE:
            found.add_picture(pictures.parse_block(source.read(size)))
        elif kind == _FLAC_CUE_SHEET:
            found.cue_sheet = cue_sheets.parse_block(source.read(size))
            if not found.cue_sheet:
                found.leave_out("a damaged cue sheet")
        elif kind == _FLAC_APPLICATION and source.peek(4) != b"riff":
            ForeignBlock("flac", "application", source.read(size)).add_to(found)
        elif kind == _FLAC_APPLICATION:  # a WAV chunk, from `flac --keep-foreign-metadata`
            block = source.read(size)
            chunk_id, body = block[4:8], block[12 : 12 + int.from_bytes(block[8:12], "little")]
            after_audio |= chunk_id == b"data"
            if len(block) >= 12 and chunk_id not in (b"RIFF", b"RF64"):
                wav_tags.add_chunk(found, Chunk(chunk_id, body, after_audio))
    if channels in _IMPLIED_FLAC_MASKS and stated_mask(found.tags) == USUAL_MASKS[channels]:
        del found.tags[CHANNEL_MASK]
    elif channels in _IMPLIED_FLAC_MASKS:
        found.tags.setdefault(CHANNEL_MASK, _IMPLIED_FLAC_MASKS[channels])
    return found


def read_ogg_metadata(source: ByteSource | BinaryIO) -> Metadata:
    for packet in _ogg_headers(source)[1]:
        if start := _COMMENTS_START.match(packet):
            return _parse_comments(packet[start.end() :])
    return Metadata()


def noting_comments(pages: Iterator[bytes], metadata: Metadata) -> Iterator[bytes]:
    """Yield a piped link's pages, after adding the comments in its first ones to `metadata`."""
    headers = io.BytesIO()
    for page in pages:
        headers.write(page)
        if Page(page, b"").granule > 0 or headers.tell() > MAX_TAG_BLOCK_BYTES:
            break
    metadata.update(read_ogg_metadata(headers))
    yield headers.getvalue()
    yield from pages


def has_speaker_order(head: bytes) -> bool:
    """Tell whether the Ogg file that starts with `head` is in OGG_ORDER; Opus can say that it is not."""
    opus = head.find(b"OpusHead")
    return opus < 0 or head[opus + 18 : opus + 19] == b"\1"


def fits_flac(picture: Picture) -> bool:
    return len(pictures.pack_block(picture)) <= _MAX_FLAC_BLOCK_BYTES


def write_flac_metadata(file: BinaryIO, metadata: Metadata, channels: int) -> None:
    """Put `metadata` in place of all that a finished file has after its stream info."""
    tags = dict(metadata.tags)
    if channels in _IMPLIED_FLAC_MASKS and tags.get(CHANNEL_MASK) == _IMPLIED_FLAC_MASKS[channels]:
        del tags[CHANNEL_MASK]
    elif channels in _IMPLIED_FLAC_MASKS:
        tags.setdefault(CHANNEL_MASK, f"0x{USUAL_MASKS[channels]:04X}")
    foreign = [
        block.data
        for text in metadata.values(_APPLICATION_TAG)
        if (block := foreign_block(_APPLICATION_TAG, text))
    ]
    if foreign:
        del tags[_APPLICATION_TAG]
    old = [(kind, file.read(size)) for kind, size in _flac_blocks(file, 0)]
    blocks = [old[0], (_FLAC_COMMENTS, _pack_comments(replace(metadata, tags=tags, pictures=[])))]
    blocks += [(_FLAC_APPLICATION, data) for data in foreign]
    if metadata.cue_sheet:
        blocks.append((_FLAC_CUE_SHEET, cue_sheets.pack_block(metadata.cue_sheet)))
    blocks += [(_FLAC_PICTURE, pictures.pack_block(picture)) for picture in metadata.pictures]
    packed = (
        bytes([kind | (number == len(blocks)) << 7]) + len(body).to_bytes(3) + body
        for number, (kind, body) in enumerate(blocks, 1)
    )
    replace_start(file, 4 + sum(4 + len(body) for _, body in old), b"".join([b"fLaC", *packed]))


def write_ogg_metadata(file: BinaryIO, metadata: Metadata) -> None:
    """Put `metadata` in place of a finished file's comments."""
    old_pages, (_, old_comments, *setup) = _ogg_headers(file)
    is_opus = old_comments.startswith(b"OpusTags")
    comments = b"OpusTags%b" if is_opus else b"\3vorbis%b\1"
    pages = [old_pages[0], *ogg.header_pages(old_pages[0], [comments % _pack_comments(metadata), *setup])]
    headers = b"".join(page.packed() for page in pages)
    replace_start(file, sum(len(page.header) + len(page.body) for page in old_pages), headers)
    if len(pages) != len(old_pages):
        for number, page in zip(itertools.count(len(pages)), ogg.stored_pages(file, len(headers))):
            file.seek(-len(page.header) - len(page.body), os.SEEK_CUR)
            file.write(page.numbered(number).packed())
