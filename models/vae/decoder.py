"""Packets of a VAE's latents to frames and audio.

The decoder's state runs on through sync points, since restarting a foreign graph would leave a seam.
"""

import numpy as np
from numpy.typing import NDArray

from ...codec.errors import BitstreamError, ModelError
from ...codec.mdct.geometry import SILENCE_DB
from ...codec.packets import Decoded, Output, Packet, StreamInfo
from ...codec.types import Floats
from ..plugins import DecoderPlugin
from .entropy import UNITS_PER_STEP, LatentCoder
from .spec import Spec
from .synthesis import OverlapAdd
from .window_plan import WindowPlan

MAX_PRE_ROLL_ROWS = 32
FADE_S = 0.3  # in which lost latents move to those of silence
MAX_LOG_MEL = 20.0  # keeps wild latents from overflowing

Units = NDArray[np.int16]


class _MelDecoder:
    """Feeds a plugin unbroken latent rows, from row `origin` on, and holds the mel rows still wanted."""

    def __init__(self, spec: Spec, plugin: DecoderPlugin, channels: int, origin: int) -> None:
        self._spec, self._stream = spec, plugin.stream()
        self._mel = np.zeros((channels, 0, spec.front_end.bands), np.float32)
        self._first_row = origin * spec.latents.time_stride

    def add(self, units: Units) -> None:
        spec = self._spec
        if len(units) and (images := self._stream.push(spec.latents.from_steps(units / UNITS_PER_STEP))).size:
            log_floor = np.log(spec.front_end.floor)
            mel = np.nan_to_num(spec.image.to_mel(images, len(self._mel)), nan=log_floor)
            self._mel = np.concatenate(
                [self._mel, mel.clip(log_floor, MAX_LOG_MEL)], axis=1, dtype=np.float32
            )

    def take(self, rows: range) -> Floats:
        """Return these rows, and forget those before them."""
        if rows.stop > self._first_row + self._mel.shape[1]:
            raise ModelError(
                f"the plugin {self._spec.decoding.plugin} looks further ahead than its contract says"
            )
        if rows.start > self._first_row:
            self._mel, self._first_row = self._mel[:, rows.start - self._first_row :], rows.start
        taken: Floats = self._mel.take(np.array(rows) - self._first_row, axis=1, mode="clip")
        return taken


class VaeDecoder:
    """A `StreamDecoder`. Its packets all parse alone, so it never has to wait for a sync point."""

    def __init__(
        self,
        spec: Spec,
        plugin: DecoderPlugin,
        coder: LatentCoder,
        info: StreamInfo,
        output: Output,
        overlap_add: OverlapAdd | None,
    ) -> None:
        self.info, self.next_index = info, 0
        self._spec, self._plugin, self._coder, self._schedule = spec, plugin, coder, WindowPlan(spec, info)
        self._output, self._overlap_add = output, overlap_add
        self._silence = np.tile(coder.silence.astype(np.int16), (1, spec.image.groups(info.channels), 1))
        self._mel_decoder: _MelDecoder | None = None
        self._last_row, self._lost_rows = self._silence, 0
        self._fade_rows = FADE_S * spec.latent_rows_per_s

    def strip(self, packet: Packet) -> Packet:
        return packet

    def push(self, packet: Packet) -> Decoded:
        if packet.index != self.next_index or not packet.payload:
            self._stop()
        self.next_index = packet.index
        if packet.tail_samples is not None and not 0 < packet.tail_samples <= self.info.packet_samples:
            raise BitstreamError(f"the last packet claims {packet.tail_samples} samples; it is damaged")
        rows = self._schedule.latent_rows(packet.index, packet.tail_samples)
        if not packet.payload:
            return self._decoded(packet, self._silence.repeat(len(rows), 0))
        units = self._coder.decode(packet.payload, len(rows), self._silence.shape[1])
        if self._mel_decoder is None and self._output != "latents":
            self._mel_decoder = self._pre_rolled(packet.index, rows.start)
        self._last_row, self._lost_rows = units[-1:] if len(units) else self._last_row, 0
        return self._decoded(packet, units)

    def conceal(self) -> Decoded:
        if self._lost_rows > self._fade_rows + self._spec.decoding.lookahead_rows:
            self._stop()
        lost = self._lost_rows + np.arange(len(self._schedule.latent_rows(self.next_index)))
        self._lost_rows += len(lost)
        kept = (1 - lost / self._fade_rows).clip(0)[:, None, None]
        units = np.rint(kept * self._last_row + (1 - kept) * self._silence).astype(np.int16)
        return self._decoded(Packet(self.next_index, b"", False), units, concealed=True)

    def _stop(self) -> None:
        self._mel_decoder, self._last_row = None, self._silence
        if self._overlap_add:
            self._overlap_add.reset()

    def _pre_rolled(self, index: int, first_row: int) -> _MelDecoder:
        """Start in the middle of a stream as if silence had come before."""
        start_sample = self.info.start_sample(index)
        needed = self._schedule.mel_rows(start_sample, start_sample).start // self._spec.latents.time_stride
        origin = max(0, needed - min(self._plugin.contract.context_rows, MAX_PRE_ROLL_ROWS))
        mel_decoder = _MelDecoder(self._spec, self._plugin, self.info.channels, origin)
        mel_decoder.add(self._silence.repeat(first_row - origin, 0))
        return mel_decoder

    def _decoded(self, packet: Packet, units: Units, concealed: bool = False) -> Decoded:
        info, front_end = self.info, self._spec.front_end
        self.next_index = packet.index + 1
        start, end = info.start_sample(packet.index), info.end_sample(packet)
        frame_count = 0 if self._output == "latents" else info.frames_in(packet.tail_samples)
        frames = np.full((frame_count, info.channels, front_end.bands), SILENCE_DB, np.float32)
        audio = np.zeros((end - start if self._overlap_add else 0, info.channels), np.float32)
        if self._mel_decoder:
            rows = self._schedule.mel_rows(start, end)
            self._mel_decoder.add(units)
            mel = self._mel_decoder.take(rows)
            centres = (
                packet.index * info.packet_samples + frame * info.frame_samples
                for frame in range(frame_count)
            )
            at = [self._schedule.mel_row(centre) - rows.start for centre in centres]
            frames = front_end.to_db(mel.take(at, axis=1, mode="clip")).swapaxes(0, 1)
            if self._overlap_add and end > start:
                audio = self._overlap_add.segment(mel, rows.start, start, end)
        return Decoded(start, audio, frames, units, concealed, len(packet.payload))
