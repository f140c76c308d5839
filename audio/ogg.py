"""Ogg's pages (RFC 3533), read one link of a chain at a time."""

import struct
import zlib
from collections.abc import Iterator, Sequence
from typing import BinaryIO, NamedTuple

from . import framing
from .source import ByteSource
from .tags import Metadata

HEADER_BYTES, MAX_PAGE_BYTES = 27, 65_307
OPUS_RATE_HZ = 48_000
_CONTINUES, _FIRST, _LAST = 1, 2, 4
_REVERSED_BITS = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))
# At 48 kHz, by the five bits that start an Opus packet (RFC 6716, section 3.1).
_OPUS_FRAME_SAMPLES = (480, 960, 1920, 2880) * 3 + (480, 960) * 2 + (120, 240, 480, 960) * 4


class Page(NamedTuple):
    header: bytes  # with the sizes of its segments
    body: bytes

    @property
    def granule(self) -> int:
        return int.from_bytes(self.header[6:14], "little", signed=True)

    @property
    def number(self) -> int:
        return int.from_bytes(self.header[18:22], "little")

    def numbered(self, number: int) -> "Page":
        return Page(self.header[:18] + number.to_bytes(4, "little") + self.header[22:], self.body)

    def packed(self, granule: int | None = None) -> bytes:
        """Return the page with a new checksum. Ogg's is zlib's with every bit mirrored and none inverted."""
        start = self.header[:6] + struct.pack("<q", self.granule if granule is None else granule)
        start, rest = start + self.header[14:22], self.header[26:] + self.body
        mirrored = zlib.crc32((start + bytes(4) + rest).translate(_REVERSED_BITS), 0xFFFFFFFF) ^ 0xFFFFFFFF
        return start + mirrored.to_bytes(4).translate(_REVERSED_BITS) + rest


def stored_pages(file: ByteSource | BinaryIO, at: int) -> Iterator[Page]:
    """Yield a file's pages from `at` on, unchecked."""
    file.seek(at)
    while len(header := file.read(HEADER_BYTES)) == HEADER_BYTES and header.startswith(b"OggS"):
        sizes = file.read(header[26])
        yield Page(header + sizes, file.read(sum(sizes)))


def header_pages(first: Page, packets: Sequence[bytes]) -> Iterator[Page]:
    """Yield the pages that carry `packets` after a stream's first page."""
    all_sizes = b"".join(b"\xff" * (len(packet) // 255) + bytes([len(packet) % 255]) for packet in packets)
    data, at = b"".join(packets), 0
    for number, start in enumerate(range(0, len(all_sizes), 255), 1):
        sizes = all_sizes[start : start + 255]
        flags = _CONTINUES if start and all_sizes[start - 1] == 255 else 0
        granule = 0 if min(sizes) < 255 else -1  # no packet ends here
        header = struct.pack("<5sBq4sI4xB", b"OggS", flags, granule, first.header[14:18], number, len(sizes))
        yield Page(header + sizes, data[at : at + sum(sizes)])
        at += sum(sizes)


def _peek_page(source: ByteSource) -> Page | None:
    header = source.peek(HEADER_BYTES)
    if len(header) < HEADER_BYTES or not header.startswith(b"OggS"):
        return None
    header = source.peek(HEADER_BYTES + header[26])
    page = Page(header, source.peek(len(header) + sum(header[HEADER_BYTES:]))[len(header) :])
    return page if page.packed() == page.header + page.body else None


def lone_codec(source: ByteSource) -> str | None:
    """Return "vorbis" or "opus" if the link ahead holds that and no other stream."""
    page = _peek_page(source)
    if page is None:
        return None
    size = len(page.header) + len(page.body)
    if source.peek(size + 6)[size:] == b"OggS\0\2":
        return None
    return "opus" if page.body.startswith(b"OpusHead") else "vorbis" if page.body[:7] == b"\1vorbis" else None


class OggLink:
    """The valid pages from here to the next link, or to something that is not Ogg."""

    def __init__(self, source: ByteSource, metadata: Metadata) -> None:
        self._source, self._metadata = source, metadata
        self.stray_bytes = 0
        self.has_holes = False  # valid pages go on after corrupt ones
        self.missing_s = 0.0  # of Opus: the time that its granule positions span and its packets do not fill

    def pages(self) -> Iterator[Page]:
        source, has_begun, next_number = self._source, False, 0
        while True:
            if page := _peek_page(source):
                if page.header[5] & _FIRST and has_begun:
                    return
                has_begun |= not page.header[5] & _FIRST
                self.has_holes |= self.stray_bytes > 0 and page.number != next_number
                next_number = page.number + 1
                source.read(len(page.header) + len(page.body))
                yield page
            elif source.peek(4) == b"OggS":  # cut off or corrupt
                self.stray_bytes += len(source.read(4))
                self.stray_bytes += framing.skip_to_next_part(source, self._metadata, MAX_PAGE_BYTES)
            else:
                self.stray_bytes += framing.skip_to_next_part(source, self._metadata)
                if source.peek(4) != b"OggS":
                    return

    def as_they_are(self) -> Iterator[bytes]:
        return (page.header + page.body for page in self.pages())

    def recounted_opus(self) -> Iterator[bytes]:
        """Yield pages whose granule positions count their packets' samples.

        Opus taken from video has its rounded timestamps there, which libsndfile refuses.
        """
        packets = samples = 0
        packet, offset = b"", None  # the offset is that of the page before
        for page in self.pages():
            before, at, is_orphan = samples, 0, page.header[5] & _CONTINUES and not packet
            packet = packet if page.header[5] & _CONTINUES else b""
            for size in page.header[HEADER_BYTES:]:
                packet, at = (packet + page.body[at : at + size])[:2], at + size
                if size < 255:
                    samples += _opus_samples(packet) if packets >= 2 and not is_orphan else 0
                    packets, packet, is_orphan = packets + 1, b"", False
            if samples == before:
                yield page.header + page.body
                continue
            end = samples
            if page.header[5] & _LAST:  # it may state that its last packet is partly padding
                end = min(samples, max(before + 1, page.granule - (offset or 0)))
            if offset is not None:
                self.missing_s += (page.granule - end - offset) / OPUS_RATE_HZ
            offset = page.granule - samples
            yield page.packed(end)


def skip_links_without_audio(source: ByteSource) -> int:
    """A capture may end in a link's headers. Pass over such links in a file, and count their stray bytes."""
    stray_bytes = 0
    while source.peek(4) == b"OggS":
        start, link = source.position, OggLink(source, Metadata())
        if any(page.granule not in (0, -1) for page in link.pages()):
            source.seek(start)
            break
        stray_bytes += link.stray_bytes
    return stray_bytes


def _opus_samples(start: bytes) -> int:
    if not start:
        return 0
    frames = (1, 2, 2, start[-1] & 63)[start[0] & 3]
    return frames * _OPUS_FRAME_SAMPLES[start[0] >> 3]
