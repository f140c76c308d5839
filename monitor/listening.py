"""A node's packets as a listening page is sent them. The page decodes them itself, if it can.

Text is JSON: a `notice` for the listener, a `refusal`, or a `stream` that starts. A binary message holds
packets that follow each other. It begins with the first one's index, counted from the stream's `first_index`.
Each packet is its length, shifted left over two flags, then its count of samples if it ends the stream, and
its payload. If the stream `is_decoded`, a binary message holds interleaved 16-bit samples instead.
"""

import asyncio
import itertools
import json
import struct
from collections.abc import AsyncIterator

from ..audio.pcm import to_bytes
from ..codec.errors import MelwireError
from ..codec.packets import Packet, StreamInfo
from ..codec.timeline import Timeline
from ..config.wording import as_flags
from ..stream.live_decoder import GetModel
from ..stream.wire.tracking import Step
from .weights import runs_in_page

_WORD = struct.Struct("<I")
_IS_SYNC, _HAS_TAIL, _FLAG_BITS = 1, 2, 2


def notice(text: str) -> str:
    return json.dumps({"notice": text})


class PacketFramer:
    """For one listener, whose stream starts at the first sync point that comes."""

    def __init__(self, get_model: GetModel) -> None:
        self._get_model = get_model
        self._stream, self._first_index = "", 0
        self._timeline: Timeline | None = None  # if the page cannot decode the stream

    async def frame(self, step: Step) -> AsyncIterator[str | bytes]:
        packets, info = list(step.packets), step.info
        try:
            if step.restart or step.stream != self._stream:
                if not (packets := list(itertools.dropwhile(lambda packet: not packet.sync, packets))):
                    return
                self._timeline = await asyncio.to_thread(self._timeline_for, info)
                self._stream, self._first_index = step.stream, packets[0].index
                yield self._description(info)
            if self._timeline:
                for samples in await asyncio.to_thread(_decoded, self._timeline, packets):
                    yield samples
            else:
                index = (packets[0].index - self._first_index) % 2**32
                yield _WORD.pack(index) + b"".join(map(_packed, packets))
        except MelwireError as error:
            yield json.dumps({"refusal": as_flags(str(error))})

    def _timeline_for(self, info: StreamInfo) -> Timeline | None:
        model = self._get_model(info)
        return None if runs_in_page(model) else Timeline(model, info, fill_gaps=False, with_frames=False)

    def _description(self, info: StreamInfo) -> str:
        stream = {
            "sample_rate": info.sample_rate,
            "channels": info.channels,
            "frame_samples": info.frame_samples,
            "packet_frames": info.packet_frames,
            "independent": info.independent,
            "model_id": info.model_id.hex(),
            "first_index": self._first_index,
            "is_decoded": self._timeline is not None,
        }
        return json.dumps({"stream": stream})


def _decoded(timeline: Timeline, packets: list[Packet]) -> list[bytes]:
    """A quiet node sends empty packets seconds late, and the trace of the last sound in them would tick."""
    return [
        to_bytes(part.audio * bool(packet.payload or part.concealed), "s16")
        for packet in packets
        for part in timeline.push(packet)
    ]


def _packed(packet: Packet) -> bytes:
    tail = b"" if packet.tail_samples is None else _WORD.pack(packet.tail_samples)
    flags = _IS_SYNC * packet.sync | _HAS_TAIL * bool(tail)
    return _WORD.pack(len(packet.payload) << _FLAG_BITS | flags) + tail + packet.payload
