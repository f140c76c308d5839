"""The numbers and checksums that a header, its attachments and its notes are made of."""

import zlib

from ..errors import BitstreamError

CHECKSUM_BYTES = 4
LONG_NUMBER = "a number is longer than six bytes"


def varint(value: int) -> bytes:
    if value <= 127:
        return bytes((value,))
    out = bytearray()
    while value > 127:
        out.append(value & 127 | 128)
        value >>= 7
    return bytes([*out, value])


def checksum(data: bytes | bytearray | memoryview) -> bytes:
    return zlib.crc32(data).to_bytes(CHECKSUM_BYTES, "little")


class Truncated(BitstreamError):
    """More bytes are needed."""


class Cursor:
    def __init__(self, data: bytes | bytearray, at: int = 0) -> None:
        self.data, self.at = data, at

    def take(self, size: int) -> bytes:
        if self.at + size > len(self.data):
            raise Truncated("the data ends early")
        self.at += size
        return bytes(self.data[self.at - size : self.at])

    def varint(self) -> int:
        value = 0
        for shift in range(0, 42, 7):
            if self.at >= len(self.data):
                raise Truncated("the data ends early")
            byte, self.at = self.data[self.at], self.at + 1
            value |= (byte & 127) << shift
            if byte < 128:
                return value
        raise BitstreamError(LONG_NUMBER)
