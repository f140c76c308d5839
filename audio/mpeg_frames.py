"""The four bytes that start each frame of MPEG audio (ISO 11172-3 and 13818-3)."""

import re
from functools import lru_cache
from typing import NamedTuple

from .source import ByteSource

MAX_FRAME_BYTES = 2881
DECODER_DELAY_SAMPLES = 529
_LOW_RATE_KBPS = (8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160)
_KBPS = {  # by whether it is MPEG-1, and the layer
    (True, 1): tuple(range(32, 449, 32)),
    (True, 2): (32, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320, 384),
    (True, 3): (32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320),
    (False, 1): (32, 48, 56, 64, 80, 96, 112, 128, 144, 160, 176, 192, 224, 256),
    (False, 2): _LOW_RATE_KBPS,
    (False, 3): _LOW_RATE_KBPS,
}


class MpegFormat(NamedTuple):
    sample_rate: int
    channels: int
    frame_samples: int
    layer: int


class MpegHeader(NamedTuple):
    shape: MpegFormat
    size: int


class XingSummary(NamedTuple):
    """What an encoder states in a first frame without sound."""

    frames: int = 0
    delay_samples: int = 0  # to drop from the start
    padding_samples: int = 0  # to drop from the end


def layer_3_kbps(sample_rate: int) -> tuple[int, ...]:
    """Return the bitrates that encoders offer."""
    return _KBPS[sample_rate >= 32_000, 3][: None if sample_rate >= 16_000 else 8]


@lru_cache(512)
def parse(head: bytes) -> MpegHeader | None:
    if len(head) < 4 or head[0] != 0xFF or head[1] < 0xE0:
        return None
    version, layer, bitrate, rate = head[1] >> 3 & 3, 4 - (head[1] >> 1 & 3), head[2] >> 4, head[2] >> 2 & 3
    if version == 1 or layer == 4 or bitrate in (0, 15) or rate == 3:
        return None
    sample_rate = (44_100, 48_000, 32_000)[rate] // {3: 1, 2: 2, 0: 4}[version]
    samples = 384 if layer == 1 else 576 if layer == 3 and version != 3 else 1152
    slot_bytes = 4 if layer == 1 else 1
    slots = samples * 125 * _KBPS[version == 3, layer][bitrate - 1] // (sample_rate * slot_bytes)
    shape = MpegFormat(sample_rate, 1 if head[3] >= 0xC0 else 2, samples, layer)
    return MpegHeader(shape, (slots + (head[2] >> 1 & 1)) * slot_bytes)


def frames_follow(source: ByteSource, at: int = 0, count: int = 3) -> bool:
    """Tell whether `count` like frames start `at` bytes ahead, or two and then the end or a tag.

    A header alone is too common in other data to go by.
    """
    first = parse(source.peek(at + 4)[at:])
    for number in range(count):
        head = source.peek(at + 4)[at:]
        if not (first and (header := parse(head)) and header.shape == first.shape):
            return number >= 2 and (len(head) < 4 or head.startswith((b"TAG", b"ID3", b"APET")))
        at += header.size
    return True


def first_frame(source: ByteSource) -> int | None:
    """Return how far ahead frames start, if that is within the length of one that was cut."""
    if frames_follow(source):
        return 0
    starts = (found.start() for found in re.finditer(rb"\xff", source.peek(MAX_FRAME_BYTES)))
    # Containers also hold frames, but few in a row.
    return next((at for at in starts if frames_follow(source, at, 32)), None)


def needs_earlier_frames(head: bytes) -> bool:
    """Tell whether a frame draws on the bit reservoir, as no file's first does. Only layer 3 has one."""
    side_info = head[4:] if head[1] & 1 else head[6:]  # after any checksum
    return head[1] >> 1 & 3 == 1 and any(side_info[:1])


def summary_in(frame: bytes) -> XingSummary | None:
    if frame[36:40] == b"VBRI":
        return XingSummary(int.from_bytes(frame[50:54]))
    found = re.match(rb".{6}\0{7,32}(?:Xing|Info)\0\0\0(.)", frame, re.DOTALL)
    if not found:
        return None
    flags, at = found[1][0], found.end()
    frames = int.from_bytes(frame[at : at + 4]) if flags & 1 else 0
    at += sum(size for bit, size in enumerate((4, 4, 100, 4)) if flags >> bit & 1)
    delay, padding = (
        divmod(int.from_bytes(frame[at + 21 : at + 24]), 4096) if any(frame[at : at + 1]) else (0, 0)
    )
    return XingSummary(frames, delay + DECODER_DELAY_SAMPLES, max(0, padding - DECODER_DELAY_SAMPLES))
