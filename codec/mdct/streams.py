"""libmelwire's encoder and decoder, as the streams that every kind of model offers."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ..errors import BitstreamError, InputError
from ..packets import Decoded, EncoderSettings, Output, Packet, StreamInfo
from ..types import Floats
from . import _kernel
from ._kernel import FINE, RECORD


class MdctEncoder:
    def __init__(self, library: _kernel.Encoder, info: StreamInfo, settings: EncoderSettings) -> None:
        self._library, self.info, self.base_only = library, info, settings.base_only
        self._least_kbps, self._most_kbps, default_kbps = _kernel.bitrates(info)
        self.bitrate: float | None = None
        self._is_flushed, self.replaced_samples = False, 0
        if settings.quality is None:
            self.set_bitrate(default_kbps if settings.bitrate is None else settings.bitrate)
        else:
            library.hold_quality(settings.quality)

    def set_bitrate(self, kbps: float) -> None:
        if not self._least_kbps <= kbps <= self._most_kbps:
            channels = f"{self.info.channels} channel{'s' * (self.info.channels > 1)}"
            raise InputError(
                f"a bitrate of {kbps:g} kbps is out of range for {channels}"
                f"{' at the full band' * self.info.full_band}; "
                f"choose {self._least_kbps:g} to {self._most_kbps:g} kbps"
            )
        self._library.set_bitrate(kbps)
        self.bitrate = kbps

    def request_sync(self) -> None:
        self._library.request_sync()

    def push(self, audio: Floats) -> list[Packet]:
        return self._packets(self._ready().push(np.ascontiguousarray(audio, np.float32)))

    def skip(self, samples: int) -> list[Packet]:
        if samples < 0:
            raise InputError(f"cannot skip {samples} samples; give 0 or more")
        return self._packets(self._ready().skip(int(samples)))

    def flush(self) -> list[Packet]:
        library, self._is_flushed = self._ready(), True
        return self._packets(library.flush())

    def _packets(self, payloads: list[tuple[int, bytes, bool, int | None]]) -> list[Packet]:
        self.replaced_samples = self._library.replaced_samples()
        return [Packet(*fields) for fields in payloads]

    def _ready(self) -> _kernel.Encoder:
        if self._is_flushed:
            raise InputError("this stream was flushed, which ends it; make a new encoder for more audio")
        self._library.set_detail(not self.base_only)
        return self._library


class MdctDecoder:
    def __init__(self, library: _kernel.Decoder, info: StreamInfo, output: Output, with_frames: bool) -> None:
        self._library, self.info, self.next_index = library, info, 0
        self._samples = info.packet_samples if output == "audio" else 0
        self._frames = info.packet_frames if output == "frames" or (self._samples and with_frames) else 0

    def push(self, packet: Packet) -> Decoded:
        self.next_index = packet.index
        try:
            return self._decode(packet.payload, packet.sync, packet.tail_samples)
        except BitstreamError:
            raise self._impossible(packet) from None

    def conceal(self) -> Decoded:
        return self._decode(None, False, None)

    def _decode(self, payload: bytes | None, sync: bool, tail_samples: int | None) -> Decoded:
        info, index = self.info, self.next_index
        audio = np.empty((self._samples, info.channels), np.float32)
        frames = np.empty((self._frames, info.channels, FINE), np.float32)
        records = np.empty((info.packet_frames, info.channels, RECORD), np.int16)
        wanted = audio if self._samples else None, frames if self._frames else None, records
        samples, count, concealed, base_bytes, suspect, peak = self._library.decode(
            payload, index, sync, tail_samples, *wanted
        )
        self.next_index += 1
        made = audio[:samples], frames[:count], records[:count]
        return Decoded(info.start_sample(index), *made, concealed, base_bytes, suspect, peak=peak)

    def strip(self, packet: Packet) -> Packet:
        try:
            payload = self._library.strip(packet.payload, packet.index, packet.sync, packet.tail_samples)
        except BitstreamError:
            if packet.sync or packet.index == self.next_index:
                raise self._impossible(packet) from None
            raise BitstreamError(
                f"packet {packet.index} cannot be parsed without the one before it"
            ) from None
        self.next_index = packet.index + 1
        return replace(packet, payload=payload)

    def _impossible(self, packet: Packet) -> BitstreamError:
        if packet.tail_samples is not None and not 0 < packet.tail_samples <= self.info.packet_samples:
            return BitstreamError(f"the last packet claims {packet.tail_samples} samples; it is damaged")
        return BitstreamError(
            f"packet {packet.index} holds an impossible value; it is damaged or from another model"
        )


def records_to_frames(library: _kernel.Decoder, records: NDArray[np.int16]) -> Floats:
    """`library` is a decoder of packets of one frame, and `records` go on from those it had before."""
    frames = np.empty((*records.shape[:2], FINE), np.float32)
    for at, record in enumerate(np.array(records, np.int16, order="C")):
        try:
            library.decode_latents(record, frames[at])
        except BitstreamError:
            reason = "a level, gain, angle, ceiling or pitch is out of range"
            raise InputError(f"frame {at} is not from this codec: {reason}") from None
    return frames
