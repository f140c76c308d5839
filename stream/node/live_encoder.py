"""From blocks of audio to dated bundles of one packet each."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...codec.errors import InputError
from ...codec.packets import CodecModel, EncoderSettings, Packet
from ...config.send import SendSettings, split_band
from ...files.ultrasound import MAX_ORDINARY_RATE_HZ, with_full_band
from ..blocks import Block
from ..wire.bundles import MAX_CAPTURED_MS, Bundle
from .gate import Fader, SilenceGate
from .levels import LevelMeter

_MIN_KBPS_PER_CHANNEL, _MAX_KBPS_PER_CHANNEL = 2, 256


def bitrate_limits(channels: int) -> tuple[int, int]:
    return _MIN_KBPS_PER_CHANNEL * channels, _MAX_KBPS_PER_CHANNEL * channels


def encoder_settings(
    model: CodecModel, settings: SendSettings, sample_rate: int, channels: int, has_ultrasound: bool | None
) -> EncoderSettings:
    """Audio that cannot be judged beforehand is taken to have ultrasound if its rate was chosen for that."""
    wanted = EncoderSettings(settings.bitrate, packet_ms=settings.packet_ms, base_only=settings.base_only)
    if settings.full_band is not None:
        return replace(wanted, full_band=settings.full_band)
    is_needed = sample_rate > MAX_ORDINARY_RATE_HZ if has_ultrasound is None else has_ultrasound
    return with_full_band(wanted, model, sample_rate, channels) if is_needed else wanted


class Controls(NamedTuple):
    """What may change in mid-stream."""

    bitrate: float | None
    base_only: bool
    muted: bool
    share: float = 1  # of the bitrate, under congestion
    sync: bool = False
    is_wanted: bool = True  # False between the events that a node sends on


class LiveEncoder:
    """Takes one call at a time, from any thread."""

    def __init__(
        self,
        model: CodecModel,
        stream: str,
        first: Block,
        settings: SendSettings,
        muted: bool,
        has_ultrasound: bool | None,
        is_wanted: bool = True,
    ) -> None:
        rate, channels = first.sample_rate, first.audio.shape[1]
        wanted = encoder_settings(model, settings, rate, channels, has_ultrasound)
        self._encoder = model.packet_encoder(rate, channels, wanted)
        self.info = self._encoder.info
        self.stream, self._spooled = stream, settings.spool is not None
        self._first_bitrate = self._encoder.bitrate
        self._mute = Fader(rate, is_open=not muted)
        self._chosen = Fader(rate, is_open=is_wanted)
        self._gate = None
        if settings.quiet_below_db is not None:
            band_hz = split_band(settings.quiet_band) if settings.quiet_band else None
            self._gate = SilenceGate(
                rate, settings.quiet_below_db, settings.pre_roll_ms, settings.hold_ms, band_hz
            )
        self._first_sample = self._next_sample = first.start_sample  # on the source's timeline
        self._origin_s = first.captured_s
        self.next_index = 0
        self._meter, self._sync_level_db = LevelMeter(rate), 0
        self._controls: Controls | None = None
        self.gaps, self.gap_s = 0, 0.0  # in the source

    @property
    def bitrate(self) -> float | None:
        return self._encoder.bitrate

    @property
    def samples(self) -> int:
        return self._next_sample - self._first_sample

    @property
    def level_db(self) -> float:
        return self._meter.level_db()

    @property
    def is_quiet(self) -> bool:
        is_unwanted = self._controls is not None and not self._controls.is_wanted
        return is_unwanted or (self._gate is not None and not self._gate.is_open)

    @property
    def hears_sound(self) -> bool:
        return self._meter.hears_sound() or (self._gate is not None and self._gate.is_open)

    def push(self, block: Block, controls: Controls) -> list[Bundle]:
        if (block.sample_rate, block.audio.shape[1]) != (self.info.sample_rate, self.info.channels):
            raise InputError("the source changed its sample rate or channels; a stream has one format")
        if controls.sync or controls != self._controls:
            self._apply(controls)
        bundles = []
        if (skipped := block.start_sample - self._next_sample) > 0:
            self.gaps, self.gap_s = self.gaps + 1, self.gap_s + skipped / block.sample_rate
            bundles = self._describe(self._drain_gate() + self._encoder.skip(skipped))
        else:
            self._first_sample += skipped  # a source that starts again is appended
        self._next_sample = block.start_sample + len(block.audio)
        self._origin_s = block.captured_s - (block.start_sample - self._first_sample) / block.sample_rate
        audio = self._mute.apply(block.audio, is_open=not controls.muted)
        heard, is_sound = audio, None
        audio = self._chosen.apply(audio, is_open=controls.is_wanted)
        if self._gate:
            loud_steps = self._gate.loud_steps
            with np.errstate(invalid="ignore", over="ignore"):  # the encoder deals with what is no number
                audio = self._gate.push(audio)
            is_sound = self._gate.loud_steps > loud_steps
        self._meter.push(heard, is_sound)
        return bundles + self._describe(self._encoder.push(audio))

    def flush(self) -> list[Bundle]:
        return self._describe(self._drain_gate() + self._encoder.flush())

    def _apply(self, controls: Controls) -> None:
        self._controls = controls
        if controls.sync:
            self._encoder.request_sync()
        self._encoder.base_only = controls.base_only
        if self._first_bitrate is not None:  # a model may have no rate control
            wanted = controls.bitrate or self._first_bitrate
            least = bitrate_limits(self.info.channels)[0]
            if self.info.full_band:  # whose limits are higher than those that commands are checked against
                least = round(_MIN_KBPS_PER_CHANNEL * self.info.speed) * self.info.channels
                wanted = max(wanted, least)
            kbps = max(wanted * controls.share, min(wanted, least))
            if kbps != self._encoder.bitrate:
                self._encoder.set_bitrate(kbps)

    def _drain_gate(self) -> list[Packet]:
        held = self._gate.flush() if self._gate else []
        return [packet for audio in held for packet in self._encoder.push(audio)]

    def _describe(self, packets: list[Packet]) -> list[Bundle]:
        bundles = []
        for packet in packets:
            if packet.sync:  # no other message states the level
                self._sync_level_db = round(self.level_db)
            captured_s = self._origin_s + packet.index * self.info.packet_samples / self.info.sample_rate
            bundles.append(
                Bundle(
                    self.stream,
                    (packet,),
                    self._spooled,
                    info=self.info,
                    captured_ms=min(max(round(1000 * captured_s), 0), MAX_CAPTURED_MS),
                    missing=packet.index - self.next_index,
                    level_db=self._sync_level_db,
                )
            )
            self.next_index = packet.index + 1
        return bundles
