"""Writing .mlw files with libmelwire's muxer: packets go in, and bytes come out."""

from collections.abc import Mapping

from ..attachments import NO_ATTACHMENTS, Attachments
from ..errors import InputError
from ..mdct import _kernel
from ..packets import Packet, StreamInfo
from .layout import pack_header
from .trim import NO_TRIM, Trim

_MISFITS = {
    _kernel.AFTER_THE_END: "this file has ended; start another",
    _kernel.TOO_LARGE: "packet {0.index} is over the limit of {1.max_packet_bytes} bytes",
    _kernel.IMPOSSIBLE_TAIL: "a last packet cannot hold {0.tail_samples} samples",
    _kernel.IMPOSSIBLE_GAP: "packet {0.index} goes back, or follows a gap of over a day; start another file",
    _kernel.LATE_PRE_ROLL: "packet {0.index} cannot be a pre-roll, which comes before all else",
    _kernel.NO_SYNC_POINT: "packet {0.index} is no sync point, so a file cannot start or resume with it",
    _kernel.FAR_FROM_SYNC_POINT: "packet {0.index} is too far from a sync point",
}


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
        self._info, self._muxer = info, _kernel.Muxer(info)
        self._header = pack_header(info, tags or {}, attachments, trim, provenance)  # until it is given

    def write(self, packet: Packet, pre_roll: bool = False) -> bytes:
        """A pre-roll packet repeats the end of the file before this one: it is decoded, but not heard."""
        data = self._muxer.write(packet.payload, packet.index, packet.sync, packet.tail_samples, pre_roll)
        if isinstance(data, int):
            raise InputError(_MISFITS[data].format(packet, self._info))
        return self._after_header(data)

    def ending(self) -> bytes:
        """Return what `close` would, and leave the file open."""
        return self._header + self._muxer.end(False)

    def close(self) -> bytes:
        """End the file. Without a last packet, it is marked as cut from a longer stream."""
        return self._after_header(self._muxer.end(True))

    def _after_header(self, data: bytes) -> bytes:
        header, self._header = self._header, b""
        return header + data
