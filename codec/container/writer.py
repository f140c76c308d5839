"""Writing .mlw files: packets go in, and bytes come out."""

import zlib
from collections.abc import Mapping

from ..attachments import NO_ATTACHMENTS, Attachments
from ..errors import InputError
from ..packets import Packet, StreamInfo
from . import layout as c
from .trim import NO_TRIM, Trim


class FileWriter:
    """Packets to bytes. A packet's bytes come at once; an interval's checksum comes when the next starts."""

    def __init__(
        self,
        info: StreamInfo,
        tags: Mapping[str, str] | None = None,
        attachments: Attachments = NO_ATTACHMENTS,
        trim: Trim = NO_TRIM,
        provenance: bytes = b"",
    ) -> None:
        self._info, self._out = (
            info,
            bytearray(c.pack_header(info, tags or {}, attachments, trim, provenance)),
        )
        self._crc = self._packets = self._silent = 0
        self._next_index: int | None = None
        self._open = self._pre_roll = self._segment = self._ended = False

    def write(self, packet: Packet, pre_roll: bool = False) -> bytes:
        """A pre-roll packet repeats the end of the file before this one: it is decoded, but not heard."""
        self._check(packet, pre_roll)
        follows = self._open and packet.index == self._next_index and pre_roll == self._pre_roll
        due = packet.sync and (not self._info.independent or self._packets >= self._info.interval_packets)
        if due or not follows:
            self._open_interval(packet, pre_roll)
        elif self._packets >= c.max_interval_packets(self._info):
            raise InputError(f"packet {packet.index} is too far from a sync point")
        self._next_index, self._packets = packet.index + 1, self._packets + 1
        if packet.tail_samples is not None:
            self._end_silence()
            self._add(bytes([c.LAST]) + c.varint(packet.tail_samples))
            self._add(c.varint(len(packet.payload)) + packet.payload)
            self._out += self._crc.to_bytes(c.CHECKSUM_BYTES, "little")
            self._out += c.pack_end(self._next_index, packet.tail_samples, self._segment)
            self._open, self._ended = False, True
        elif packet.payload:
            self._end_silence()
            self._add(c.varint(c.SIZED + len(packet.payload)) + packet.payload)
        else:
            self._silent += 1  # held for up to 100 ms, or short packets would make silence costly
            if self._silent * self._info.packet_frames >= c.MAX_SILENT_RUN:
                self._end_silence()
        return self._take()

    def end_interval(self) -> bytes:
        """Write the open interval's checksum now. The next packet must be a sync point."""
        self._close_interval()
        return self._take()

    def close(self) -> bytes:
        """End the file. Without a last packet, it is marked as cut from a longer stream."""
        if not self._ended:
            self._close_interval()
            self._out += c.pack_end(self._next_index or 0, None, self._segment)
        self._ended = True
        return self._take()

    def _check(self, packet: Packet, pre_roll: bool) -> None:
        info = self._info
        if self._ended:
            raise InputError("this file has ended; start another")
        if len(packet.payload) > info.max_packet_bytes:
            raise InputError(f"packet {packet.index} is over the limit of {info.max_packet_bytes} bytes")
        if packet.tail_samples is not None and not 0 < packet.tail_samples <= info.packet_samples:
            raise InputError(f"a last packet cannot hold {packet.tail_samples} samples")
        if self._next_index is None:
            return
        if not c.is_allowed_gap(info, packet.index - self._next_index):
            raise InputError(
                f"packet {packet.index} goes back, or follows a gap of over a day; start another file"
            )
        if pre_roll and not self._pre_roll:
            raise InputError(f"packet {packet.index} cannot be a pre-roll, which comes before all else")

    def _open_interval(self, packet: Packet, pre_roll: bool) -> None:
        if not packet.sync:
            raise InputError(
                f"packet {packet.index} is no sync point, so a file cannot start or resume with it"
            )
        self._close_interval()
        if self._next_index is None:
            self._segment = pre_roll or packet.index > 0
        self._open, self._pre_roll, self._packets, self._crc = True, pre_roll, 0, 0
        self._add(c.pack_interval_start(self._info, packet.index, pre_roll, self._segment))
        if self._next_index not in (None, packet.index):
            self._add(bytes([c.RESUME]))

    def _add(self, data: bytes) -> None:
        self._crc = zlib.crc32(data, self._crc)
        self._out += data

    def _end_silence(self) -> None:
        if self._silent:
            self._add(bytes([c.SILENT + self._silent - 1]))
        self._silent = 0

    def _close_interval(self) -> None:
        if self._open:
            self._end_silence()
            self._add(bytes([c.CLOSE]))
            self._out += self._crc.to_bytes(c.CHECKSUM_BYTES, "little")
        self._open = False

    def _take(self) -> bytes:
        out, self._out = bytes(self._out), bytearray()
        return out
