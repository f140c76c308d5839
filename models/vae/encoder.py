"""Audio to packets of a VAE's latents.

At a bitrate, each packet takes the finest quantiser step that fits its share of the bytes. What it saves or
overspends goes into a bit reservoir, which later shares bring back to zero. Sound comes before the byte
count: no packet is muted, and none is pressed under half its share.
"""

import math
from bisect import bisect_left
from functools import cache, partial

import numpy as np
import soxr

from ...codec.errors import InputError
from ...codec.mdct._kernel import overheads
from ...codec.packets import EncoderSettings, Packet, StreamInfo
from ...codec.types import Floats
from ..plugins import DecoderPlugin
from .entropy import OWN_STEP, STEPS, LatentCoder
from .mel import MelStream
from .spec import Spec
from .window_plan import WindowPlan

PRE_ROLL_ROWS = 16  # of silence, before the audio that follows a gap
RESERVOIR_S = 2  # the bit reservoir holds this much of the bitrate, and is spent over this time
LEAST_SHARE = 0.5
BYTES_PER_KBIT = 125
STEPS_PER_QUALITY = 2.2
MAX_AMPLITUDE = 1e6


class _Analyser:
    """Turns unbroken audio, from latent row `origin` on, into latent rows.

    The graph is fed one packet's needs at a time, so its rounding does not depend on the caller's blocks.
    """

    def __init__(self, spec: Spec, graph: DecoderPlugin, info: StreamInfo, origin: int) -> None:
        self._spec, self._origin, self._lookahead = spec, origin, graph.contract.lookahead_rows
        self._mel, self._graph = MelStream(spec.front_end, info.channels), graph.stream()
        rates_hz = info.sample_rate, spec.front_end.sample_rate
        self._resampler = soxr.ResampleStream(*rates_hz, info.channels) if len(set(rates_hz)) > 1 else None
        self._waiting = np.zeros((0, info.channels), np.float32)
        self._fed_samples, self._sound_until = 0, -math.inf
        self._rows = np.zeros((0, spec.image.groups(info.channels), spec.latents.features), np.float32)
        self._first_row = origin

    def add(self, audio: Floats) -> None:
        resampled = self._resampler.resample_chunk(audio) if self._resampler else audio
        self._waiting = np.concatenate([self._waiting, resampled])

    def take(self, rows: range) -> Floats | None:
        """Return these latent rows, or None if more audio is needed."""
        front_end = self._spec.front_end
        mel_row = (rows.stop - 1 - self._origin) * self._spec.latents.time_stride + self._lookahead
        wanted = mel_row * front_end.hop_samples + front_end.fft_samples // 2 + 1 - self._fed_samples
        if wanted > len(self._waiting):
            return None
        if wanted > 0:
            audio, self._waiting = self._waiting[:wanted], self._waiting[wanted:]
            if len(sounding := np.flatnonzero(audio.any(axis=1))):
                self._sound_until = self._fed_samples + int(sounding[-1])
            self._fed_samples += wanted
            latents = self._graph.push(self._spec.image.from_mel(self._mel.push(audio.T)))
            self._rows = np.concatenate([self._rows, self._spec.latents.to_steps(latents)])
        taken = self._rows[rows.start - self._first_row : rows.stop - self._first_row]
        self._rows, self._first_row = self._rows[rows.stop - self._first_row :], rows.stop
        return taken

    def is_silent_from(self, mel_row: int) -> bool:
        row = mel_row - self._origin * self._spec.latents.time_stride
        return self._sound_until < row * self._spec.front_end.hop_samples


class VaeEncoder:
    """A `StreamEncoder`. Everything it writes is base layer."""

    def __init__(
        self,
        spec: Spec,
        graph: DecoderPlugin,
        coder: LatentCoder,
        info: StreamInfo,
        settings: EncoderSettings,
    ) -> None:
        self.info, self.base_only, self.replaced_samples = info, settings.base_only, 0
        self._spec, self._graph, self._coder, self._schedule = spec, graph, coder, WindowPlan(spec, info)
        self._step = OWN_STEP
        if settings.quality is not None:
            self._step = max(coder.finest_step, OWN_STEP + round((5 - settings.quality) * STEPS_PER_QUALITY))
        self._kbps: float | None = None
        if settings.bitrate is not None:
            self.set_bitrate(settings.bitrate)
        self._reservoir_bytes = -float(overheads(info, 0, 0)[0])
        self._analyser: _Analyser | None = _Analyser(spec, graph, info, 0)
        self._position = self._next_index = self._sync_index = 0
        self._gap_start: int | None = None
        self._ended = False

    @property
    def bitrate(self) -> float | None:
        return self._kbps

    def set_bitrate(self, kbps: float) -> None:
        if not 0 < kbps < math.inf:
            raise InputError(f"a bitrate of {kbps:g} kbps is not possible; choose one above 0")
        if kbps != self._kbps:
            self._kbps, self._reservoir_bytes = kbps, 0.0

    def request_sync(self) -> None:
        self._sync_index = 0

    def push(self, audio: Floats) -> list[Packet]:
        self._check_open()
        if audio.ndim != 2 or audio.shape[1] != self.info.channels:
            raise InputError(f"audio of shape {audio.shape} was given; give (samples, {self.info.channels})")
        packets = []
        for at in range(0, len(audio), self.info.sample_rate):
            block = audio[at : at + self.info.sample_rate]
            finite = np.isfinite(block)
            self.replaced_samples += int((~finite).sum())
            analyser = self._resume()
            analyser.add(np.where(finite, block, 0).clip(-MAX_AMPLITUDE, MAX_AMPLITUDE).astype(np.float32))
            self._position += len(block)
            while packet := self._next_packet(analyser):
                packets.append(packet)
        return packets

    def skip(self, samples: int) -> list[Packet]:
        self._check_open()
        if samples < 0:
            raise InputError(f"cannot skip {samples} samples; give 0 or more")
        if self._gap_start is None:
            self._gap_start = self._position
        self._position += samples
        first_inside = -(-(self._gap_start + self.info.frame_samples) // self.info.packet_samples)
        packets = []
        if self._analyser and first_inside < self._position // self.info.packet_samples:
            while self._next_index < first_inside:
                packets.append(self._force_packet(self._analyser))
            self._analyser = None
        self.request_sync()
        return packets

    def flush(self) -> list[Packet]:
        self._check_open()
        analyser, self._ended = self._resume(), True
        last, spare = divmod(self._position + self.info.frame_samples - 1, self.info.packet_samples)
        indices = range(self._next_index, last + 1)
        return [self._force_packet(analyser, spare + 1 if index == last else None) for index in indices]

    def _check_open(self) -> None:
        if self._ended:
            raise InputError("this encoder has been flushed; make a new one for more audio")

    def _silence(self, samples: int) -> Floats:
        return np.zeros((samples, self.info.channels), np.float32)

    def _resume(self) -> _Analyser:
        """Close any gap with silence, starting afresh if it swallowed whole packets."""
        if self._analyser is None:
            front_end, stride = self._spec.front_end, self._spec.latents.time_stride
            self._next_index = self._position // self.info.packet_samples
            row = self._schedule.mel_row(self.info.start_sample(self._next_index)) // stride
            origin = max(0, row - PRE_ROLL_ROWS)
            self._analyser = _Analyser(self._spec, self._graph, self.info, origin)
            self._gap_start = (
                origin * stride * front_end.hop_samples * self.info.sample_rate // front_end.sample_rate
            )
        if self._gap_start is not None:
            self._analyser.add(self._silence(self._position - self._gap_start))
            self._gap_start = None
        return self._analyser

    def _force_packet(self, analyser: _Analyser, tail_samples: int | None = None) -> Packet:
        while (packet := self._next_packet(analyser, tail_samples)) is None:
            analyser.add(self._silence(self.info.packet_samples))
        return packet

    def _next_packet(self, analyser: _Analyser, tail_samples: int | None = None) -> Packet | None:
        index = self._next_index
        rows = analyser.take(self._schedule.latent_rows(index, tail_samples))
        if rows is None:
            return None
        self._next_index += 1
        _, interval_bytes, overhead_bytes = overheads(self.info, index, self._kbps or 0)
        if starts_interval := index >= self._sync_index:
            self._sync_index = index + self.info.interval_packets
            overhead_bytes += interval_bytes
        sync = starts_interval or self.info.independent
        start_sample = self.info.start_sample(index)
        silent = analyser.is_silent_from(self._schedule.mel_rows(start_sample, start_sample).start)
        payload = b"" if silent else self._payload(rows)
        if self._kbps is not None:
            rate = BYTES_PER_KBIT * self._kbps
            earned = rate * (tail_samples or self.info.packet_samples) / self.info.sample_rate
            balance = self._reservoir_bytes + earned - overhead_bytes - len(payload)
            self._reservoir_bytes = min(max(balance, -rate * RESERVOIR_S), rate * RESERVOIR_S)
        return Packet(index, payload, sync, tail_samples)

    def _payload(self, rows: Floats) -> bytes:
        """Code the rows at the finest step that there is room for."""
        finest, room = self._step, float(self.info.max_packet_bytes)
        if self._kbps is not None:
            # Rows come in whole numbers, so a short packet's fair share follows its rows, not its length.
            rate = BYTES_PER_KBIT * self._kbps
            rate = max(rate + self._reservoir_bytes / RESERVOIR_S, LEAST_SHARE * rate)
            finest, room = self._coder.finest_step, min(room, rate * len(rows) / self._spec.latent_rows_per_s)
        coded = cache(partial(self._coder.encode, rows))
        step = finest
        if len(rows) and len(coded(finest)) > room:
            step = bisect_left(range(len(STEPS) - 1), True, finest, key=lambda step: len(coded(step)) <= room)
        if len(coded(step)) > self.info.max_packet_bytes:
            raise InputError(
                f"this model's latents do not fit {self.info.packet_ms} ms packets; choose longer ones"
            )
        return coded(step)
