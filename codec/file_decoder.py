"""The bytes of a .mlw file to its timeline, or to a slice of it."""

import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import Protocol

from .container.reader import DAMAGED_ATTACHMENT, Damage, Event, FileReader, Header, Interval
from .packets import MAX_PEAK, PRE_ROLL_FRAMES, CodecModel, Decoded, Output, Packet, StreamInfo
from .timeline import Timeline

_NO_END = sys.maxsize
_SUSPECT_PEAK = 2.0  # over full scale, and over all that a checksum has vouched for


class Lookahead(Protocol):
    """Something that decodes a file's packets before their turn."""

    reach_packets: int  # how many it would like to have early

    def add(self, packet: Packet, is_wanted: bool) -> None:
        """Take every packet as it is read."""

    def take(self, packet: Packet, horizon: int, has_all: bool) -> Decoded | None:
        """Give what it has made of the next packet. None from `horizon` on has been asked for yet."""


MakeLookahead = Callable[[StreamInfo, Callable[[], Timeline]], Lookahead] | None


class FileDecoder:
    """`push` and `flush` return iterators, since a gap can be long. Exhaust them in order.

    With `start_s` or `duration_s`, the audio and frames are that slice of a full decode, and of what comes
    before only the last sync intervals are decoded. The file's own trim comes first.

    Without `wait_for_checksum`, a packet is given as soon as it is whole, unless it looks damaged. Then it
    and the rest of its interval wait for the checksum, and are concealed if that fails.
    """

    def __init__(
        self,
        get_model: Callable[[StreamInfo], CodecModel],
        output: Output = "audio",
        wait_for_checksum: bool = True,
        *,
        start_s: float = 0.0,
        duration_s: float | None = None,
        max_peak: float = MAX_PEAK,
        with_frames: bool = True,
        with_attachments: bool = False,
        read_ahead: MakeLookahead = None,
    ) -> None:
        self._get_model, self._output, self._max_peak = get_model, output, max_peak
        self._with_frames, self._make_lookahead = with_frames, read_ahead
        self._lookahead: Lookahead | None = None
        self._start_s, self._duration_s = start_s, duration_s
        self._reader = FileReader(wait_for_checksum, with_attachments)
        self._info: StreamInfo
        self._timeline: Timeline
        self._samples = self._frames = range(0)  # the slice, on the stream's timeline
        self._wanted = range(_NO_END, _NO_END)  # the packets that hold it
        self._held: list[Packet] = []  # a suspect packet, and those after it
        self._trusted_peak = 1.0
        self._next_index = self._read_index = 0  # after the last packet decoded, and the last one read
        self._tail_samples: int | None = None  # of the last packet decoded
        self.header: Header | None = None
        self.model: CodecModel | None = None
        self.first_sample: int | None = None  # where the file's trimmed audio starts on its stream's timeline
        self.damage: list[Damage] = []  # that touches the slice
        self.gaps: list[range] = []  # in the slice: samples that the writer left out on purpose
        self.asked_samples = _NO_END  # of the slice; no work is done ahead beyond them
        self._has_all = False
        self.limited_samples = 0  # that were cut back to `max_peak`

    @property
    def finished(self) -> bool:
        """Whether further bytes do not matter. Those after a trim's end do: they may be another file."""
        return self._has_decoded_slice and self._duration_s is not None

    @property
    def _has_decoded_slice(self) -> bool:
        return self._next_index >= self._wanted.stop

    @property
    def samples(self) -> int:
        """How much of the slice has been decoded. Frames cannot say: one more covers the last block."""
        end = self._info.end_sample(Packet(self._next_index - 1, b"", False, self._tail_samples))
        return max(0, min(end, self._samples.stop) - self._samples.start)

    @property
    def waiting_samples(self) -> int:
        """How much the iterators that are not yet exhausted will give, to within two packets."""
        packets = min(self._read_index, self._wanted.stop) - max(self._next_index, self._wanted.start)
        return max(0, packets - 2) * self._info.packet_samples if self.header else 0

    @property
    def has_read_slice(self) -> bool:
        return self._read_index >= self._wanted.stop and self._duration_s is not None

    @property
    def wants_more(self) -> bool:
        """Whether more bytes now would keep the threads of `read_ahead` busier."""
        reach = self._lookahead.reach_packets if self._lookahead else 0
        return self._read_index < min(self._next_index + reach, self._horizon)

    @property
    def _horizon(self) -> int:
        return min(
            self._wanted.stop, self._wanted.start + self.asked_samples // self._info.packet_samples + 2
        )

    def resume(self, header: Header, first_index: int, offset: int, index: int) -> None:
        """Start at the interval at `offset`, in a file whose first packet that is heard is `first_index`."""
        self.header, self._info = header, header.info
        self._reader.parser.resume(header.info, offset, index)
        self._begin(first_index)

    def push(self, data: bytes) -> Iterator[Decoded]:
        return self._decode(self._preview(self._reader.push(data)))

    def skip_unread(self) -> int:
        """Return how many bytes need not be read. The next push must then start after them."""
        return self._reader.skip_unread()

    def flush(self) -> Iterator[Decoded]:
        self._has_all = True
        return self._decode(self._preview(self._reader.flush()))

    def load_model(self) -> None:
        """Raise now, and not from an iterator, if a header has come whose model cannot be had."""
        if self.header and not self.model:
            self.model = self._get_model(self._info)
            self._new_timeline = partial(
                Timeline,
                self.model,
                self._info,
                self._output,
                max_peak=self._max_peak,
                with_frames=self._with_frames,
            )
            self._timeline = self._new_timeline()
            # A VAE's rows reach further back, so its stretches would cost too much to start.
            if self._make_lookahead and self.model.has_latents_per_frame:
                self._lookahead = self._make_lookahead(self._info, self._new_timeline)

    def _preview(self, events: list[Event]) -> list[Event]:
        """Learn the stream's settings and how far it reaches, before anything is decoded."""
        for event in events:
            if isinstance(event, Interval):
                if (packets := event.packets) and (self._read_index or not event.pre_roll):
                    self._reach(packets[0].index, packets[-1].index + 1)
                if self._make_lookahead:
                    self._announce(packets)
            elif isinstance(event, Header):
                self.header, self._info = event, event.info
            elif event.lost:
                self._reach(event.lost.start, event.lost.stop)
        return events

    def _announce(self, packets: list[Packet]) -> None:
        self.load_model()
        if self._lookahead:
            for packet in packets:
                self._lookahead.add(packet, packet.index in self._wanted)

    def _reach(self, start: int, stop: int) -> None:
        if self.first_sample is None:
            self._begin(start)
        self._read_index = stop

    def _decode(self, events: Iterable[Event]) -> Iterator[Decoded]:
        self.load_model()
        for event in events:
            if self.finished:
                return
            if self._has_decoded_slice:
                if isinstance(event, Damage) and event.size:
                    self.damage.append(replace(event, lost=range(0)))
            elif isinstance(event, Damage):
                yield from self._take_damage(event)
            elif isinstance(event, Interval):
                released, self._held = (self._held, []) if event.verified else ([], self._held)
                for packet in (*released, *event.displaced, *event.packets):
                    yield from self._take_packet(packet, event)

    def _begin(self, index: int) -> None:
        """Place the slice, given the first packet that is heard."""
        assert self.header
        info, trim = self._info, self.header.trim
        self.first_sample, self._next_index = info.start_sample(index) + trim.skip_samples, index
        count = None if self._duration_s is None else round(self._duration_s * info.sample_rate)
        span = trim.span(info, index, round(self._start_s * info.sample_rate), count)
        self._samples, self._frames, self._wanted = span

    def _take_damage(self, damage: Damage) -> Iterator[Decoded]:
        if self._held:
            lost = range(self._held[0].index, damage.lost.stop or self._held[-1].index + 1)
            damage, self._held = replace(damage, lost=lost), []
        frames_before_slice = self._frames.start - damage.lost.stop * self._info.packet_frames
        # Damage that takes no packets has no time; a damaged header or a missing end concerns every slice.
        has_begun = self._next_index > self._wanted.start
        is_timeless = not damage.lost and (has_begun or not (damage.offset and damage.size))
        is_timeless |= damage.reason == DAMAGED_ATTACHMENT
        if is_timeless or (frames_before_slice < PRE_ROLL_FRAMES if damage.lost else not self._start_s):
            self.damage.append(damage)
        if damage.lost:
            yield from self._conceal_until(damage.lost.stop, damage.tail_samples)

    def _take_packet(self, packet: Packet, interval: Interval) -> Iterator[Decoded]:
        info = self._info
        if self._held:
            self._held.append(packet)
            return
        if self.first_sample is None or packet.index < self._next_index:
            # A pre-roll or a displaced packet is not heard, but those after it need its state.
            if packet.sync and packet.index < self._timeline.next_index:
                self._timeline = self._new_timeline()
            self._timeline.pre_roll(packet)
            return
        if packet.index > self._next_index:
            if packet.index > self._wanted.start and not self._has_decoded_slice:
                start, stop = info.start_sample(self._next_index), info.start_sample(packet.index)
                self.gaps.append(range(max(start, self._samples.start), min(stop, self._samples.stop)))
            yield from self._conceal_until(packet.index, None)
        decoded = None
        if packet.index not in self._wanted:
            self._timeline.pre_roll(packet)
        elif not (decoded := self._decode_packet(packet, interval)):
            self._held.append(packet)
            return
        self._next_index, self._tail_samples = packet.index + 1, packet.tail_samples
        if decoded:
            yield self._sliced(decoded, packet.index)

    def _decode_packet(self, packet: Packet, interval: Interval) -> Decoded | None:
        """Return None for a packet that must wait for its checksum."""
        has_all = self._has_all or self.has_read_slice
        if self._lookahead and (decoded := self._lookahead.take(packet, self._horizon, has_all)):
            self._timeline.pre_roll(packet)
        else:
            self._timeline.skip_to(packet.index)
            (decoded,) = self._timeline.push(packet)
        if interval.verified:
            self._trusted_peak = max(self._trusted_peak, decoded.peak or 0)
        elif decoded.error or decoded.suspect or (decoded.peak or 0) > _SUSPECT_PEAK * self._trusted_peak:
            self._timeline.take_back(packet)
            return None
        self.limited_samples += decoded.limited_samples
        if decoded.error:
            last = packet if self._info.independent or not interval.packets else interval.packets[-1]
            lost = range(packet.index, last.index + 1)
            self.damage.append(Damage(interval.offset, interval.size, decoded.error, lost, last.tail_samples))
        return decoded

    def _conceal_until(self, stop: int, tail_samples: int | None) -> Iterator[Decoded]:
        index, end = max(self._next_index, self._wanted.start), min(stop, self._wanted.stop)
        if index < end:
            self._timeline.skip_to(index)
            for decoded in self._timeline.conceal_until(end, tail_samples if end == stop else None):
                yield self._sliced(decoded, index)
                index = self._timeline.next_index
        self._next_index, self._tail_samples = stop, tail_samples

    def _sliced(self, decoded: Decoded, index: int) -> Decoded:
        first_sample, first_frame = decoded.start_sample, index * self._info.packet_frames
        starts_inside = first_sample >= self._samples.start and first_frame >= self._frames.start
        if starts_inside and index + 1 + self._info.interval_packets < self._wanted.stop:
            return decoded
        slices_latents = self._output == "latents" and self.model and self.model.has_latents_per_frame
        frames = slice(max(0, self._frames.start - first_frame), max(0, self._frames.stop - first_frame))
        return decoded.part(self._samples, frames, bool(slices_latents))
