"""Whether a recording has sound above the band that is ordinarily coded, and so needs the full band."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from ..codec.errors import InputError
from ..codec.mdct import _kernel
from ..codec.packets import MAX_CHANNELS, MAX_RATE_HZ, CodecModel, EncoderSettings
from ..codec.types import Floats

CODED_BAND_HZ = _kernel.CODED_BAND_HZ
MAX_ORDINARY_RATE_HZ = _kernel.MAX_ORDINARY_RATE_HZ  # a higher rate is often chosen for ultrasound


def needs_full_band(blocks: Iterable[Floats], sample_rate: int, channels: int) -> bool:
    """Judge a whole recording. `blocks` is read only at rates where the answer depends on it."""
    if not depends_on_the_sound(sample_rate) or channels > MAX_CHANNELS:  # which an encoder will refuse
        return sample_rate > MAX_RATE_HZ
    meter = UltrasoundMeter(sample_rate, channels)
    for block in blocks:
        meter.push(block)
    return meter.lost_share() > 0


def depends_on_the_sound(sample_rate: int) -> bool:
    """Lower rates have nothing above the coded band, and higher ones can only be coded in full."""
    return sample_rate <= MAX_RATE_HZ and _kernel.band_depends_on_sound(sample_rate)


def with_full_band(
    settings: EncoderSettings, model: CodecModel, sample_rate: int, channels: int
) -> EncoderSettings:
    """Return `settings` at the full band, or as they are if the model or the bitrate rules that out."""
    full = replace(settings, full_band=True)
    if sample_rate <= MAX_RATE_HZ:
        try:
            model.packet_encoder(sample_rate, channels, full)
        except InputError:
            return settings
    return full


def describe_loss(share: float, remedy: str) -> str:
    amount = f"{share:.0%}" if share >= 0.01 else "under 1%"
    return f"the sound above {CODED_BAND_HZ // 1000} kHz ({amount} of the energy) is not kept; {remedy}"


class UltrasoundMeter:
    """Tells sound above the coded band from hiss and overtones. The library has the rules."""

    def __init__(self, sample_rate: int, channels: int) -> None:
        self._meter = _kernel.UltrasoundMeter(sample_rate, channels)

    def push(self, audio: Floats) -> None:
        self._meter.push(np.ascontiguousarray(audio, np.float32))

    def lost_share(self) -> float:
        """End the recording. Return the share of its energy that is ultrasound, or 0 if that is only hiss."""
        return self._meter.finish()
