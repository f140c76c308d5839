"""A node's packets as a listening page is sent them. The page decodes them itself.

Text is JSON: a `notice` for the listener, or a `stream` that starts. A binary message holds packets that
follow each other. It begins with the first one's index, counted from the stream's `first_index`. Each packet
is its length, shifted left over two flags, then its count of samples if it ends the stream, and its payload.
"""

import itertools
import json
import struct
from collections.abc import Iterator

from ..codec.packets import Packet
from ..stream.wire.tracking import Step

_WORD = struct.Struct("<I")
_IS_SYNC, _HAS_TAIL, _FLAG_BITS = 1, 2, 2


def notice(text: str) -> str:
    return json.dumps({"notice": text})


class PacketFramer:
    """For one listener, whose stream starts at the first sync point that comes."""

    def __init__(self) -> None:
        self._stream, self._first_index = "", 0

    def frame(self, step: Step) -> Iterator[str | bytes]:
        packets, info = list(step.packets), step.info
        if step.restart or step.stream != self._stream:
            if not (packets := list(itertools.dropwhile(lambda packet: not packet.sync, packets))):
                return
            self._stream, self._first_index = step.stream, packets[0].index
            stream = {
                "sample_rate": info.sample_rate,
                "channels": info.channels,
                "frame_samples": info.frame_samples,
                "packet_frames": info.packet_frames,
                "independent": info.independent,
                "model_id": info.model_id.hex(),
                "first_index": self._first_index,
            }
            yield json.dumps({"stream": stream})
        yield _WORD.pack((packets[0].index - self._first_index) % 2**32) + b"".join(map(_packed, packets))


def _packed(packet: Packet) -> bytes:
    tail = b"" if packet.tail_samples is None else _WORD.pack(packet.tail_samples)
    flags = _IS_SYNC * packet.sync | _HAS_TAIL * bool(tail)
    return _WORD.pack(len(packet.payload) << _FLAG_BITS | flags) + tail + packet.payload
