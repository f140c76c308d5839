"""What every model's streams have in common: their settings, their packets and their timeline.

Frame t covers blocks t-1 and t of the audio, and decoding it finishes block t-1. So packet i holds the
audio up to sample (i + 1) * packet_samples, and decodes to the stretch one block before that.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, Protocol

import numpy as np
from numpy.typing import NDArray

from .arguments import as_flag, as_number, as_whole
from .errors import BitstreamError, InputError
from .types import Floats

FORMAT_VERSION = 1
FRAMES_PER_S = 50
MODEL_ID_BYTES = 8
MIN_RATE_HZ, MAX_RATE_HZ = 8_000, 192_000
MAX_FULL_BAND_RATE_HZ = 500_000
MIN_FRAME_SAMPLES, MAX_FRAME_SAMPLES = 160, 3840  # 20 ms at the lowest and the highest rate
MAX_CHANNELS = 8
FRAME_MS = 1000 // FRAMES_PER_S
MAX_PACKET_FRAMES = FRAMES_PER_S
MAX_FRAME_BYTES = 2048  # of one channel; no encoder setting comes near it
PRE_ROLL_FRAMES = 3  # decoded, from a sync point, before the output equals that of a full decode
MAX_PEAK = 8.0  # no decoded sample is beyond this, 18 dB over full scale, unless the caller raises it

Output = Literal["audio", "frames", "latents"]  # each includes those after it


def frame_samples_at(rate_hz: int) -> int:
    """20 ms, rounded down to an even number of samples."""
    return rate_hz // (2 * FRAMES_PER_S) * 2


@dataclass(frozen=True)
class StreamInfo:
    """All that a decoder must know before a stream's first packet."""

    sample_rate: int
    channels: int
    packet_frames: int
    model_id: bytes
    independent: bool = False  # every packet parses alone, not only those at sync points
    short_frame_samples: int | None = None  # in a full-band stream, whose frames are under 20 ms

    def __post_init__(self) -> None:
        if MAX_RATE_HZ < self.sample_rate <= MAX_FULL_BAND_RATE_HZ and not self.full_band:
            raise InputError(
                f"a sample rate of {self.sample_rate} Hz is over {MAX_RATE_HZ} Hz; "
                "resample it, or encode it with `full_band=True`"
            )
        if not MIN_RATE_HZ <= self.sample_rate <= MAX_FULL_BAND_RATE_HZ:
            raise InputError(
                f"a sample rate of {self.sample_rate} Hz is not supported; resample to between "
                f"{MIN_RATE_HZ} and {MAX_RATE_HZ} Hz, or {MAX_FULL_BAND_RATE_HZ} Hz for the full band"
            )
        longest = min(MAX_FRAME_SAMPLES, frame_samples_at(self.sample_rate) - 2)
        shortest = min(MIN_FRAME_SAMPLES, frame_samples_at(self.sample_rate // 2))  # 10 ms
        if self.full_band and self.short_frame_samples not in range(shortest, longest + 1, 2):
            raise InputError(f"a frame of {self.short_frame_samples} samples is not supported at this rate")
        if not 1 <= self.channels <= MAX_CHANNELS:
            raise InputError(
                f"{self.channels} channels are not supported; give 1 to {MAX_CHANNELS}, "
                "as an array of (samples, channels)"
            )
        if not 1 <= self.packet_frames <= MAX_PACKET_FRAMES:
            raise InputError(f"a packet of {self.packet_ms} ms is not supported; choose 20 to 1000 ms")

    @property
    def full_band(self) -> bool:
        return self.short_frame_samples is not None

    @cached_property
    def frame_samples(self) -> int:
        return self.short_frame_samples or frame_samples_at(self.sample_rate)

    @property
    def speed(self) -> float:
        """How many frames pass in 20 ms. The model's band centres are this much higher."""
        return self.sample_rate / (FRAMES_PER_S * self.frame_samples) if self.full_band else 1.0

    @cached_property
    def packet_samples(self) -> int:
        return self.packet_frames * self.frame_samples

    @property
    def packet_ms(self) -> int:
        """Rounded, in a full-band stream or at a rate that 100 does not divide."""
        return round(self.packet_frames * FRAME_MS / self.speed)

    @property
    def packet_s(self) -> float:
        return self.packet_samples / self.sample_rate

    @cached_property
    def max_packet_bytes(self) -> int:
        return self.packet_frames * self.channels * MAX_FRAME_BYTES

    @cached_property
    def interval_packets(self) -> int:
        """How many packets the usual sync interval, of at most 50 frames, holds."""
        return FRAMES_PER_S // self.packet_frames

    def frames_in(self, tail_samples: int | None) -> int:
        return self.packet_frames if tail_samples is None else -(-tail_samples // self.frame_samples)

    def start_sample(self, index: int) -> int:
        """Return where the decoded audio of packet `index` starts."""
        return max(0, index * self.packet_samples - self.frame_samples)

    def end_sample(self, packet: "Packet") -> int:
        """Return where the decoded audio of `packet` ends."""
        length = self.packet_samples if packet.tail_samples is None else packet.tail_samples
        return max(0, packet.index * self.packet_samples - self.frame_samples + length)


@dataclass(frozen=True, slots=True)
class Packet:
    index: int  # its place on the timeline; a missing index is a gap of one packet
    payload: bytes  # empty for digital silence
    sync: bool  # decoding can start here
    tail_samples: int | None = None  # only in the last packet: how much of it is audio, 1 to packet_samples


@dataclass(slots=True)
class Decoded:
    """One packet's worth of output, or more in a long gap. What the decoder was not asked for is empty."""

    start_sample: int
    audio: Floats  # (samples, channels)
    frames: Floats  # (frames, channels, bands), in dB; the model's `band_centres_hz` names the bands
    latents: NDArray[np.int16]  # (frames, channels, latents)
    concealed: bool = False  # made up for a packet that was lost or could not be parsed
    base_bytes: float = 0  # the base layer's share of the payload
    suspect: bool = False  # the payload's length does not fit what was read from it, which is rarely chance
    error: str = ""  # why the packet could not be parsed
    peak: float | None = None  # no sample is beyond it; a Timeline always sets it
    limited_samples: int = 0  # that a Timeline cut back to its `max_peak`

    def part(self, samples: range, frames: slice, slices_latents: bool = True) -> "Decoded":
        """Keep these samples of the stream's timeline, and these of its own frames."""
        start, stop = (max(0, sample - self.start_sample) for sample in (samples.start, samples.stop))
        return replace(
            self,
            start_sample=self.start_sample + start,
            audio=self.audio[start:stop],
            frames=self.frames[frames],
            latents=self.latents[frames] if slices_latents else self.latents,
        )


@dataclass(frozen=True)
class EncoderSettings:
    bitrate: float | None = None  # kbps over all channels, container included
    quality: float | None = None  # 0 to 10, instead of a bitrate
    packet_ms: int = 1000
    independent: bool = False
    base_only: bool = False
    full_band: bool = False  # shorten the frames until all up to half the sample rate is coded

    def __post_init__(self) -> None:
        for name in "bitrate", "quality":
            if getattr(self, name) is not None:
                object.__setattr__(self, name, as_number(getattr(self, name), name))
        object.__setattr__(self, "packet_ms", as_whole(self.packet_ms, "packet_ms"))
        for name in "independent", "full_band":
            object.__setattr__(self, name, as_flag(getattr(self, name), name))
        if self.bitrate is not None and self.quality is not None:
            raise InputError("both a bitrate and a quality were given; choose one")
        if self.quality is not None and not 0 <= self.quality <= 10:
            raise InputError(f"a quality of {self.quality:g} is out of range; choose 0 to 10")
        if self.packet_ms % FRAME_MS or not FRAME_MS <= self.packet_ms <= MAX_PACKET_FRAMES * FRAME_MS:
            raise InputError(
                f"a packet of {self.packet_ms} ms is not supported; choose a multiple of 20 from 20 to 1000"
            )

    @property
    def packet_frames(self) -> int:
        return self.packet_ms // FRAME_MS

    def stream_info(
        self, sample_rate: int, channels: int, model_id: bytes, max_bins: int | None = None
    ) -> StreamInfo:
        """`max_bins` is the longest frame whose whole spectrum the model codes, if its frames can shrink."""
        if self.full_band and max_bins is None:
            raise InputError("this model cannot code the full band; choose the default model")
        if not (self.full_band and max_bins and frame_samples_at(sample_rate) > max_bins):
            return StreamInfo(sample_rate, channels, self.packet_frames, model_id, self.independent)
        frames = min(MAX_PACKET_FRAMES, self.packet_ms * sample_rate // (1000 * max_bins))
        return StreamInfo(sample_rate, channels, frames, model_id, self.independent, max_bins)


class StreamEncoder(Protocol):
    """One stream's encoder. Audio is float32 of (samples, channels), in pieces of any size."""

    info: StreamInfo
    base_only: bool  # may change between packets
    replaced_samples: int  # NaN or infinite samples that were taken as 0

    @property
    def bitrate(self) -> float | None:
        """The kbps aimed at; None when quality is held instead."""

    def push(self, audio: Floats) -> list[Packet]: ...

    def flush(self) -> list[Packet]:
        """End the stream; the last packet returned has `tail_samples`."""

    def skip(self, samples: int) -> list[Packet]:
        """Pass over audio and keep the timeline: no packet is made wholly of it, and a sync follows."""

    def request_sync(self) -> None:
        """Make the next packet a sync point."""

    def set_bitrate(self, kbps: float) -> None:
        """Aim at `kbps` from the next packet on, owing nothing to the rate before."""


class StreamDecoder(Protocol):
    """One stream's decoder."""

    info: StreamInfo
    next_index: int

    def push(self, packet: Packet) -> Decoded:
        """Decode `packet`, jumping to its index. After a jump or a loss, conceal until a sync point.

        Raises BitstreamError, and is ready for the next packet, if the payload is impossible.
        """

    def conceal(self) -> Decoded:
        """Stand in for packet `next_index`, fading to silence."""

    def strip(self, packet: Packet) -> Packet:
        """Return `packet` without its detail layer. Use it in place of `push`, on every packet in order."""


class CodecModel(Protocol):
    """A loaded model. It never changes, so any number of streams and threads can share it."""

    @property
    def name(self) -> str: ...

    @property
    def model_id(self) -> bytes: ...

    @property
    def band_centres_hz(self) -> Floats: ...

    @property
    def has_latents_per_frame(self) -> bool:
        """Otherwise their rows come at a rate of their own, and can be sliced only by packets."""

    def packet_encoder(self, sample_rate: int, channels: int, settings: EncoderSettings) -> StreamEncoder: ...

    def packet_decoder(
        self, info: StreamInfo, output: Output = "audio", with_frames: bool = True
    ) -> StreamDecoder:
        """Without `with_frames`, audio comes a little sooner, and its `frames` may be empty."""


def check_model(info: StreamInfo, model: CodecModel) -> None:
    """A stream that has lost its header knows only the start of its model's id."""
    if not model.model_id.startswith(info.model_id):
        raise BitstreamError(
            f"the stream needs model {info.model_id.hex()} but {model.name} ({model.model_id.hex()}) is "
            "loaded; give the pack that it was encoded with as `model=PACK_DIR`"
        )
