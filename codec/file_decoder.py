"""The bytes of a .mlw file to its timeline, or to a slice of it."""

import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from .container.reader import DAMAGED_ATTACHMENT, Damage, Event, FileReader, Header, Interval
from .packets import MAX_PEAK, PRE_ROLL_FRAMES, CodecModel, Decoded, Output, Packet, StreamInfo
from .read_ahead import ReadAhead
from .timeline import HISTORY_FRAMES, Timeline, push_together

_NO_END = sys.maxsize
_SUSPECT_PEAK = 2.0  # over full scale, and over all that a checksum has vouched for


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
        read_ahead: ReadAhead | None = None,
    ) -> None:
        self._get_model, self._output, self._max_peak = get_model, output, max_peak
        self._with_frames, self._read_ahead = with_frames, read_ahead
        self._start_s, self._duration_s = start_s, duration_s
        self._reader = FileReader(wait_for_checksum, with_attachments)
        self._info: StreamInfo
        self._timeline: Timeline
        self._samples = self._frames = range(0)  # the slice, on the stream's timeline
        self._wanted = range(_NO_END, _NO_END)  # the packets that hold it
        self._recent: list[Packet] = []  # from a sync point far enough back to rebuild the timeline's state
        self._is_behind = True  # the timeline has yet to decode those
        self._held: list[Packet] = []  # a suspect packet, and those after it
        self._due: list[Packet] = []  # of the last push, those that simply follow what has been decoded
        self._early: deque[tuple[Decoded, float, int]] = deque()  # what `decode_together` made of those
        self._trusted_peak = 1.0
        self._next_index = self._read_index = 0  # after the last packet decoded, and the last one read
        self._tail_samples: int | None = None  # of the last packet decoded
        self.header: Header | None = None
        self.model: CodecModel | None = None
        self.first_sample: int | None = None  # where the file's trimmed audio starts on its stream's timeline
        self.damage: list[Damage] = []  # that touches the slice
        self.gaps: list[range] = []  # in the slice: samples that the writer left out on purpose
        self.limited_samples = 0  # that were cut back to `max_peak`

    @property
    def finished(self) -> bool:
        """Whether the slice has ended, so that further bytes do not matter."""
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
        return self._read_index >= self._wanted.stop

    @property
    def wants_more(self) -> bool:
        """Whether more bytes now would keep the threads of `read_ahead` busier."""
        reach = self._read_ahead.reach_packets(self._info) if self._read_ahead else 0
        return self._read_index < min(self._next_index + reach, self._wanted.stop)

    def push(self, data: bytes) -> Iterator[Decoded]:
        return self._decode(self._preview(self._reader.push(data)))

    def skip_unread(self) -> int:
        """Return how many bytes need not be read. The next push must then start after them."""
        return self._reader.skip_unread()

    def flush(self) -> Iterator[Decoded]:
        return self._decode(self._preview(self._reader.flush()))

    def load_model(self) -> None:
        """Raise now, and not from an iterator, if a header has come whose model cannot be had."""
        if self.header and not self.model:
            self.model = self._get_model(self._info)
            self._new_timeline()

    def _preview(self, events: list[Event]) -> list[Event]:
        """Learn the stream's settings and how far it reaches, before anything is decoded."""
        self._due = []
        follows = not (self._is_behind or self._held) and self._read_index == self._next_index
        for event in events:
            if isinstance(event, Interval):
                follows = follows and not event.displaced
                if (packets := event.packets) and (self._read_index or not event.pre_roll):
                    follows = follows and packets[0].index == self._read_index
                    self._due += packets if follows else ()
                    self._reach(packets[0].index, packets[-1].index + 1)
                    if self._read_ahead:
                        self._read_ahead.add(packet for packet in packets if packet.index in self._wanted)
            elif isinstance(event, Header):
                self.header, self._info = event, event.info
            else:
                follows = False
                if event.lost:
                    self._reach(event.lost.start, event.lost.stop)
        return events

    def _reach(self, start: int, stop: int) -> None:
        if self.first_sample is None:
            self._begin(start)
        self._read_index = stop

    def _decode(self, events: Iterable[Event]) -> Iterator[Decoded]:
        self.load_model()
        for event in events:
            if self.finished:
                return
            if isinstance(event, Damage):
                yield from self._take_damage(event)
            elif isinstance(event, Interval):
                released, self._held = (self._held, []) if event.verified else ([], self._held)
                for packet in (*released, *event.displaced, *event.packets):
                    yield from self._take_packet(packet, event)

    def _new_timeline(self) -> None:
        assert self.model
        self._timeline = Timeline(
            self.model, self._info, self._output, max_peak=self._max_peak, with_frames=self._with_frames
        )
        self._early.clear()
        self._is_behind = True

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
            if packet.sync and not self._is_behind:
                self._recent.clear()
                self._new_timeline()
            self._remember(packet)
            return
        if packet.index > self._next_index:
            if packet.index > self._wanted.start and not self.finished:
                start, stop = info.start_sample(self._next_index), info.start_sample(packet.index)
                self.gaps.append(range(max(start, self._samples.start), min(stop, self._samples.stop)))
            yield from self._conceal_until(packet.index, None)
        decoded = None
        if packet.index in self._wanted and not (decoded := self._decode_packet(packet, interval)):
            self._held.append(packet)
            return
        self._next_index, self._tail_samples = packet.index + 1, packet.tail_samples
        self._remember(packet)
        if decoded:
            yield self._sliced(decoded, packet.index)

    def _decode_packet(self, packet: Packet, interval: Interval) -> Decoded | None:
        """Return None for a packet that must wait for its checksum."""
        self._catch_up(packet.index)
        timeline = self._timeline
        if self._early:
            decoded, peak, limited = self._early.popleft()
        else:
            ahead = self._read_ahead and self._read_ahead.take(timeline, packet)
            before = timeline.limited_samples
            (decoded,) = timeline.push(packet, ahead)
            peak, limited = timeline.recent_peak, timeline.limited_samples - before
        if interval.verified:
            self._trusted_peak = max(self._trusted_peak, peak)
        elif decoded.error or decoded.suspect or peak > _SUSPECT_PEAK * self._trusted_peak:
            self._new_timeline()
            return None
        self.limited_samples += limited
        if decoded.error:
            last = packet if self._info.independent or not interval.packets else interval.packets[-1]
            lost = range(packet.index, last.index + 1)
            self.damage.append(Damage(interval.offset, interval.size, decoded.error, lost, last.tail_samples))
        return decoded

    def _conceal_until(self, stop: int, tail_samples: int | None) -> Iterator[Decoded]:
        index, end = max(self._next_index, self._wanted.start), min(stop, self._wanted.stop)
        if index < end:
            self._catch_up(index)
            for decoded in self._timeline.conceal_until(end, tail_samples if end == stop else None):
                yield self._sliced(decoded, index)
                index = self._timeline.next_index
        self._next_index, self._tail_samples = stop, tail_samples

    def _remember(self, packet: Packet) -> None:
        """Keep only what leads up to the newest sync point, from one far enough before it."""
        if packet.sync:
            latest = packet.index - HISTORY_FRAMES / self._info.packet_frames
            starts = [at for at, kept in enumerate(self._recent) if kept.sync and kept.index <= latest]
            del self._recent[: max(starts, default=0)]
        self._recent.append(packet)

    def _catch_up(self, index: int) -> None:
        """Bring the timeline, unheard, to the state that a full decode has at packet `index`."""
        if self._is_behind:
            self._is_behind = False
            for packet in self._recent:
                self._timeline.pre_roll(packet)
            self._timeline.skip_to(index)

    def _sliced(self, decoded: Decoded, index: int) -> Decoded:
        first_sample, first_frame = decoded.start_sample, index * self._info.packet_frames
        starts_inside = first_sample >= self._samples.start and first_frame >= self._frames.start
        if starts_inside and index + 1 + self._info.interval_packets < self._wanted.stop:
            return decoded

        slices_latents = self._output == "latents" and self.model and self.model.has_latents_per_frame

        def part(wanted: range, first: int) -> slice:
            return slice(max(0, wanted.start - first), max(0, wanted.stop - first))

        return replace(
            decoded,
            start_sample=max(first_sample, self._samples.start),
            audio=decoded.audio[part(self._samples, first_sample)],
            frames=decoded.frames[part(self._frames, first_frame)],
            latents=decoded.latents[part(self._frames, first_frame)] if slices_latents else decoded.latents,
        )


def decode_together(decoders: Iterable[FileDecoder]) -> None:
    """After a `push` to each of many whole streams, and before its iterator, do their work in batches."""
    turn = 0
    while decoders := [decoder for decoder in decoders if turn < len(decoder._due)]:
        jobs = [(decoder._timeline, decoder._due[turn]) for decoder in decoders]
        limited = [timeline.limited_samples for timeline, _ in jobs]
        for decoder, before, (decoded,) in zip(decoders, limited, push_together(jobs), strict=True):
            timeline = decoder._timeline
            decoder._early.append((decoded, timeline.recent_peak, timeline.limited_samples - before))
        turn += 1
