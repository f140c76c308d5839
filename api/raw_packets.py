"""Arrays to raw packets and back, for transports of your own."""

import math
import warnings
from typing import Final

import numpy as np
from numpy.typing import ArrayLike

from .codec.arguments import as_bytes, as_flag, as_number, as_peak, as_samples, as_whole
from .codec.container.layout import unpack_info
from .codec.errors import BitstreamError, DamageWarning, InputError
from .codec.mdct import _kernel
from .codec.packets import MAX_PEAK, CodecModel, StreamInfo
from .codec.types import Floats
from .mlw_encoder import NOT_FINITE, EncoderBase
from .models import AnyModel, ModelChoice
from .models.mdct_model import MdctModel

_MAX_REDUNDANCY = 8
_SAMPLES_AT_ONCE = 1 << 16  # Ctrl-C is only heard between calls to the library
_MOST_BYTES = (1 << 31) - 1  # that the library can be told; no packet comes near it


def _for_packets(model: CodecModel) -> MdctModel:
    if not isinstance(model, MdctModel):
        raise InputError(f"{model.name} cannot make raw packets; choose the default model")
    return model


def _as_redundancy(value: object) -> int:
    if not 0 <= (redundancy := as_whole(value, "redundancy")) <= _MAX_REDUNDANCY:
        raise InputError(f"redundancy is {redundancy}; choose 0 to {_MAX_REDUNDANCY}")
    return redundancy


def _as_max_bytes(value: object) -> int | None:
    return None if value is None else min(as_whole(value, "max_bytes"), _MOST_BYTES)


def _check_limits(limits: tuple[float, float, int], kbps: float, max_bytes: int | None) -> None:
    least_kbps, most_kbps, least_bytes = limits
    if max_bytes is not None and max_bytes < least_bytes:
        raise InputError(
            f"max_bytes is {max_bytes}, too few for these packets to carry sound; give at least "
            f"{least_bytes}, or lower packet_ms or redundancy"
        )
    if not least_kbps <= kbps <= most_kbps:
        raise InputError(
            f"a bitrate of {kbps:g} kbps is out of range for these channels, packet_ms and redundancy; "
            f"choose {math.ceil(10 * least_kbps - 1e-6) / 10:g} to {most_kbps:g} kbps"
        )


class _PacketShape:
    _info: StreamInfo

    @property
    def packet_samples(self) -> int:
        return self._info.packet_samples

    @property
    def delay_samples(self) -> int:
        """How late the decoded audio is. Drop this many of its first samples, to align it with the input."""
        return self._info.frame_samples


class PacketEncoder(EncoderBase, _PacketShape):
    """One stream of packets that each decode alone.

    `bitrate` is in kbps and covers every byte of them. No packet is longer than `max_bytes`. With
    `redundancy`, each also carries cheap copies of that many packets before it. Assign to any of those three
    to change it from the next packet on. With `dtx`, an idle room mostly gives `IDLE_PACKET`, which need
    not be sent. With `cbr`, all packets have one size.
    """

    IDLE_PACKET: Final = b"\xfc"

    def __init__(
        self,
        sample_rate: int,
        channels: int = 1,
        *,
        bitrate: float,
        packet_ms: int = 20,
        max_bytes: int | None = None,
        redundancy: int = 0,
        dtx: bool = False,
        cbr: bool = False,
        model: AnyModel = None,
    ) -> None:
        super().__init__()
        loaded = _for_packets(ModelChoice(model).load())
        info = StreamInfo(as_whole(sample_rate, "sample_rate"), as_whole(channels, "channels"), 1, b"")
        if (packet_ms := as_whole(packet_ms, "packet_ms")) not in (10, *range(20, 1001, 20)):
            raise InputError(
                f"a packet of {packet_ms} ms is not supported; choose 10, or a multiple of 20 from 20 to 1000"
            )
        self._kbps, self._max_bytes = as_number(bitrate, "bitrate"), _as_max_bytes(max_bytes)
        self._redundancy = _as_redundancy(redundancy)
        size = self._kbps, self._redundancy, max(self._max_bytes or 0, 0)
        settings = info.sample_rate, info.channels, packet_ms, *size, as_flag(dtx, "dtx"), as_flag(cbr, "cbr")
        _check_limits(_kernel.packet_limits(settings), self._kbps, self._max_bytes)
        self._library = _kernel.PacketEncoder(
            loaded.library, settings, loaded.networks(prefers_built_in=True)
        )
        self._info = unpack_info(self.config)

    @property
    def config(self) -> bytes:
        """All that a PacketDecoder needs. It never changes."""
        return self._library.config()

    @property
    def bitrate(self) -> float:
        return self._kbps

    @bitrate.setter
    def bitrate(self, kbps: float) -> None:
        self._set(as_number(kbps, "bitrate"), self._redundancy, self._max_bytes)

    @property
    def redundancy(self) -> int:
        return self._redundancy

    @redundancy.setter
    def redundancy(self, copies: int) -> None:
        self._set(self._kbps, _as_redundancy(copies), self._max_bytes)

    @property
    def max_bytes(self) -> int | None:
        return self._max_bytes

    @max_bytes.setter
    def max_bytes(self, size: int | None) -> None:
        self._set(self._kbps, self._redundancy, _as_max_bytes(size))

    def _set(self, kbps: float, redundancy: int, max_bytes: int | None) -> None:
        _check_limits(self._library.limits(redundancy), kbps, max_bytes)
        self._library.set(kbps, redundancy, max_bytes or 0)
        self._kbps, self._redundancy, self._max_bytes = kbps, redundancy, max_bytes

    def push(self, audio: ArrayLike) -> list[bytes]:
        """Take (samples, channels), or (samples,) if mono, of any length; return the packets it completes."""
        self._check_open()
        samples = np.ascontiguousarray(as_samples(audio, self._info.channels))
        packets: list[bytes] = []
        for start in range(0, len(samples), _SAMPLES_AT_ONCE):
            packets += self._library.push(samples[start : start + _SAMPLES_AT_ONCE])
        return self._checked(packets)

    def flush(self) -> list[bytes]:
        """End the stream with as much silence as brings all the audio out of a decoder."""
        self._check_open()
        self._flushed = True
        return self._checked(self._library.push(None))

    def _checked(self, packets: list[bytes]) -> list[bytes]:
        replaced, muted = self._library.losses()
        if replaced or muted:
            too_small = "a packet was sent as silence to fit max_bytes; raise that"
            self._warn_of_losses({NOT_FINITE: replaced > 0, too_small: muted > 0})
        return packets


class PacketDecoder(_PacketShape):
    """Call `decode` or `conceal` once for each packet, in order. Each returns (packet_samples, channels)."""

    def __init__(self, config: bytes, *, model: AnyModel = None, max_peak: float = MAX_PEAK) -> None:
        refusal = BitstreamError("config is not the `config` of a PacketEncoder of this Melwire; give that")
        try:
            self._info = unpack_info(config := as_bytes(config, "config"))
        except BitstreamError as error:
            raise refusal from error
        loaded = _for_packets(ModelChoice(model).for_stream(self._info))
        networks = loaded.networks(prefers_built_in=True)
        try:
            self._library = _kernel.PacketDecoder(loaded.library, config, as_peak(max_peak), networks)
        except BitstreamError as error:
            raise refusal from error
        self._shape = self._info.packet_samples, self._info.channels

    @property
    def sample_rate(self) -> int:
        return self._info.sample_rate

    @property
    def channels(self) -> int:
        return self._info.channels

    @property
    def is_idle(self) -> bool:
        """Whether the sender's room is idle, so that no packet is due and `conceal` gives comfort noise."""
        return self._library.is_idle()

    def decode(self, packet: bytes) -> Floats:
        """Bytes that cannot be a packet are concealed, with a DamageWarning."""
        if packet is None:
            raise InputError("packet is None; for a lost packet, call conceal()")
        audio = np.empty(self._shape, np.float32)
        _warn_of(self._library.decode(as_bytes(packet, "packet"), audio))
        return audio

    def conceal(self, later: bytes | None = None) -> Floats:
        """Stand in for a lost or unsent packet, with its copy if `later`, the next to have come, has one."""
        audio = np.empty(self._shape, np.float32)
        _warn_of(self._library.conceal(None if later is None else as_bytes(later, "later"), audio))
        return audio


def _warn_of(outcome: int) -> None:
    if outcome == _kernel.DAMAGED:
        warnings.warn("a packet is damaged or of another config, and was concealed", DamageWarning, 3)
    elif outcome == _kernel.CLIPPED:
        warnings.warn("a packet was clipped; if the audio is so loud, raise max_peak", DamageWarning, 3)
