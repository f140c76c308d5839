"""Arrays to raw packets and back, for transports of your own."""

import warnings

from numpy.typing import ArrayLike

from .codec.arguments import as_bytes, as_number, as_peak, as_samples, as_whole
from .codec.errors import DamageWarning, InputError
from .codec.packets import MAX_PEAK, Decoded, EncoderSettings
from .codec.raw_packets import Packer, Unpacker, unpack_config
from .codec.types import Floats
from .mlw_encoder import EncoderBase
from .models import AnyModel, ModelChoice


class PacketEncoder(EncoderBase):
    """One stream of packets that each decode alone.

    `bitrate` is in kbps and covers every byte of them. No packet is longer than `max_bytes`. With
    `redundancy`, each also carries cheap copies of that many packets before it.
    """

    def __init__(
        self,
        sample_rate: int,
        channels: int = 1,
        *,
        bitrate: float,
        packet_ms: int = 20,
        max_bytes: int | None = None,
        redundancy: int = 0,
        model: AnyModel = None,
    ) -> None:
        super().__init__()
        self._packer = Packer(
            ModelChoice(model).load(),
            as_whole(sample_rate, "sample_rate"),
            as_whole(channels, "channels"),
            EncoderSettings(as_number(bitrate, "bitrate"), packet_ms=packet_ms),
            None if max_bytes is None else as_whole(max_bytes, "max_bytes"),
            as_whole(redundancy, "redundancy"),
        )

    @property
    def config(self) -> bytes:
        """All that a PacketDecoder needs. It never changes."""
        return self._packer.config

    @property
    def packet_samples(self) -> int:
        return self._packer.info.packet_samples

    @property
    def delay_samples(self) -> int:
        """How late the decoded audio is."""
        return self._packer.info.frame_samples

    @property
    def bitrate(self) -> float:
        """A new value applies from the next packet."""
        return self._packer.kbps

    @bitrate.setter
    def bitrate(self, kbps: float) -> None:
        self._packer.set_bitrate(as_number(kbps, "bitrate"))

    def push(self, audio: ArrayLike) -> list[bytes]:
        """Take (samples, channels), or (samples,) if mono, of any length; return the packets it completes."""
        self._check_open()
        return self._checked(self._packer.push(as_samples(audio, self._packer.info.channels)))

    def flush(self) -> list[bytes]:
        """End the stream with as much silence as brings all the audio out of a decoder."""
        self._check_open()
        self._flushed = True
        return self._checked(self._packer.flush())

    def _checked(self, packets: list[bytes]) -> list[bytes]:
        stream, muted = self._packer.stream, "a packet was sent as silence to fit max_bytes; raise that"
        self._warn_of_losses(stream, {muted: stream.muted_packets > 0})
        return packets


class PacketDecoder:
    """Call `decode` or `conceal` once for each packet, in order. Each returns (packet_samples, channels)."""

    def __init__(self, config: bytes, *, model: AnyModel = None, max_peak: float = MAX_PEAK) -> None:
        self._info, redundancy = unpack_config(as_bytes(config, "config"))
        loaded = ModelChoice(model).for_stream(self._info)
        self._unpacker = Unpacker(loaded, self._info, redundancy, as_peak(max_peak))

    @property
    def sample_rate(self) -> int:
        return self._info.sample_rate

    @property
    def channels(self) -> int:
        return self._info.channels

    @property
    def packet_samples(self) -> int:
        return self._info.packet_samples

    @property
    def delay_samples(self) -> int:
        """The output's first samples come before the encoder's input; drop this many to align the two."""
        return self._info.frame_samples

    def decode(self, packet: bytes) -> Floats:
        """Bytes that cannot be a packet are concealed, with a DamageWarning."""
        if packet is None:
            raise InputError("packet is None; for a lost packet, call conceal()")
        return self._audio(self._unpacker.decode(as_bytes(packet, "packet")))

    def conceal(self, later: bytes | None = None) -> Floats:
        """Stand in for a lost packet, with its copy if `later`, the next packet to have come, has one."""
        return self._audio(self._unpacker.conceal(None if later is None else as_bytes(later, "later")))

    def _audio(self, decoded: Decoded) -> Floats:
        if decoded.error:
            warnings.warn("a packet is damaged or of another config, and was concealed", DamageWarning, 3)
        elif self._unpacker.was_clipped:
            warnings.warn("a packet was clipped; if the audio is so loud, raise max_peak", DamageWarning, 3)
        return decoded.audio if decoded.audio.flags.writeable else decoded.audio.copy()
