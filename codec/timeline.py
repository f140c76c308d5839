"""One stream's packets to an unbroken run of decoded audio, for files, live audio and raw packets alike.

The rule for loss: a packet that is missing, cannot be parsed, or follows such a packet before the next sync
point is concealed, so that all audio keeps its place. Concealment is never louder than the sound just
before it, and has become silence after a second. No sample at all is beyond `max_peak`.
"""

from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from .errors import BitstreamError
from .history import History
from .packets import FRAMES_PER_S, MAX_PEAK, CodecModel, Decoded, Output, Packet, StreamInfo
from .types import Floats

_FADE_FRAMES = FRAMES_PER_S  # after which every model's concealment is silence
_CEILING_FRAMES = 8  # their peak limits concealment


class Timeline:
    """Give it packets in order. It starts at the first, and ignores any that it has already passed.

    `push` and `conceal_until` return iterators, since a gap can be long; exhaust each before the next call.
    The silent part of a gap comes in pieces of up to 50 frames, which are read-only, and have latents only
    if those are the output. Without `fill_gaps` that part is left out, and `start_sample` jumps.

    To seek, give every earlier packet to `pre_roll`. Only those that matter are decoded, when the time comes.
    """

    def __init__(
        self,
        model: CodecModel,
        info: StreamInfo,
        output: Output = "audio",
        *,
        first_index: int | None = None,
        fill_gaps: bool = True,
        max_peak: float = MAX_PEAK,
        with_frames: bool = True,
    ) -> None:
        self.info, self._output, self._fill_gaps, self._max_peak = info, output, fill_gaps, max_peak
        self._new_decoder = partial(model.packet_decoder, info, output, with_frames)
        self._decoder, self._history = self._new_decoder(), History(info)
        self._is_behind = False  # the decoder has not had the history's last packets
        self._started, self.next_index = first_index is not None, first_index or 0
        self._peaks: deque[float] = deque(maxlen=-(-_CEILING_FRAMES // info.packet_frames))
        self._lost_frames = 0
        self._last_concealed: Decoded

    def push(self, packet: Packet) -> Iterator[Decoded]:
        """Conceal any gap before `packet`, and decode it. If it is impossible, `error` says why."""
        if not self._started:
            self._started, self.next_index = True, packet.index
        if packet.index > self.next_index:
            yield from self.conceal_until(packet.index)
        if packet.index == self.next_index:
            self._catch_up(packet)
            self._history.add(packet)
            yield self._decode(packet)

    def conceal_until(self, stop: int, tail_samples: int | None = None) -> Iterator[Decoded]:
        """Stand in for the packets before `stop`. With `tail_samples`, the last of them ends the stream."""
        while self.next_index < stop:
            self._catch_up(None)
            has_faded = self._lost_frames >= _FADE_FRAMES
            if has_faded and not self._fill_gaps:
                self.next_index = stop
            elif has_faded and self._output != "latents":
                end = min(stop, self.next_index + self.info.interval_packets)
                yield self._silence_until(end, tail_samples if end == stop else None)
            else:
                yield self._conceal(tail_samples if self.next_index == stop - 1 else None)

    def pre_roll(self, packet: Packet) -> None:
        """Pass `packet` unheard."""
        if not self._started or packet.index >= self.next_index:
            self._history.add(packet)
            self._started, self._is_behind, self.next_index = True, True, packet.index + 1

    def take_back(self, packet: Packet) -> None:
        """Go on as if the last packet had not been pushed."""
        self._history.take_back(packet)
        self._is_behind, self.next_index = True, packet.index

    def skip_to(self, index: int) -> None:
        """Take the packets before `index` as lost, unheard."""
        while (
            self._started
            and not self._is_behind
            and self.next_index < index
            and self._lost_frames < _FADE_FRAMES
        ):
            self._conceal(None)
        self._started, self.next_index = True, max(index, self.next_index)

    def _catch_up(self, upcoming: Packet | None) -> None:
        """Bring a new decoder, unheard, to the state that a full decode has here."""
        if not self._is_behind:
            return
        index, packets = self.next_index, self._history.leading_to(upcoming)
        self._decoder, self._is_behind, self._lost_frames = self._new_decoder(), False, 0
        self._peaks.clear()
        self.next_index = packets[0].index if packets else index
        for packet in packets:
            self.skip_to(packet.index)
            self._decode(packet)
        self.skip_to(index)

    def _decode(self, packet: Packet) -> Decoded:
        try:
            decoded = self._decoder.push(packet)
        except BitstreamError as error:
            return replace(self._conceal(packet.tail_samples), error=str(error))
        self.next_index += 1
        if decoded.concealed:
            return self._as_concealed(decoded)
        if self._lost_frames:
            self._lost_frames = 0
            self._peaks.clear()
        peak = decoded.peak = peak_of(decoded.audio) if decoded.peak is None else decoded.peak
        if not peak <= self._max_peak:
            decoded.limited_samples = int(np.count_nonzero(~(np.abs(decoded.audio) <= self._max_peak)))
            decoded, peak = _limited(decoded, self._max_peak), self._max_peak
        self._peaks.append(peak)
        return decoded

    def _conceal(self, tail_samples: int | None) -> Decoded:
        if self._decoder.next_index != self.next_index:  # only ever in silence, so the decoder can jump
            self._decoder.push(Packet(self.next_index - 1, b"", sync=False))
        decoded = self._as_concealed(self._decoder.conceal())
        self.next_index += 1
        if tail_samples is None:
            return decoded
        return decoded.part(range(self._end_sample(tail_samples)), slice(self.info.frames_in(tail_samples)))

    def _as_concealed(self, decoded: Decoded) -> Decoded:
        self._lost_frames += self.info.packet_frames
        self._last_concealed = _limited(decoded, max(self._peaks, default=0))
        return self._last_concealed

    def _silence_until(self, stop: int, tail_samples: int | None) -> Decoded:
        info, faded = self.info, self._last_concealed
        start = info.start_sample(self.next_index)
        frames = (stop - 1 - self.next_index) * info.packet_frames + info.frames_in(tail_samples)
        self.next_index = stop
        return Decoded(
            start,
            self._zeros[: self._end_sample(tail_samples) - start],
            np.broadcast_to(faded.frames[-1:], (frames if len(faded.frames) else 0, *faded.frames.shape[1:])),
            faded.latents[:0],
            concealed=True,
        )

    def _end_sample(self, tail_samples: int | None) -> int:
        return self.info.end_sample(Packet(self.next_index - 1, b"", False, tail_samples))

    @cached_property
    def _zeros(self) -> Floats:
        samples = self.info.interval_packets * self.info.packet_samples if self._output == "audio" else 0
        zeros = np.zeros((samples, self.info.channels), np.float32)
        zeros.flags.writeable = False
        return zeros


def peak_of(audio: Floats) -> float:
    """NaN if any sample is."""
    return float(np.maximum(audio.max(initial=0), -audio.min(initial=0)))


def _limited(decoded: Decoded, peak: float) -> Decoded:
    audio = np.where(np.isnan(decoded.audio), 0, decoded.audio.clip(-peak, peak))
    return replace(decoded, audio=audio, peak=peak)
