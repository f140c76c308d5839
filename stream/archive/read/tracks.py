"""Decodes any part of one stream from the recordings that hold it, each packet once."""

import heapq
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from ....codec.container import reader
from ....codec.container.layout import max_interval_packets
from ....codec.errors import BitstreamError
from ....codec.history import history_packets
from ....codec.packets import CodecModel, Decoded, Output, Packet, StreamInfo
from ....codec.timeline import Timeline
from ....codec.types import Floats
from ...blocks import Block
from ...wire.ranges import Ranges, Span
from ..recordings import Recording

GetModel = Callable[[StreamInfo], CodecModel]

SAME_CLOCK_S = 1.0  # a stream's recordings whose times agree this well are joined sample by sample

# An interval's place in the merge, and the interval. With none, it only says when to open its file.
_Entry = tuple[tuple[int, bool, int], Path, reader.Interval | None]
_Found = tuple[Path, Packet, bool]  # with whether it is only a repeat, for pre-roll


@dataclass
class Findings:
    """What decoding met, in samples of the stream."""

    heard: Ranges = field(default_factory=Ranges)
    quiet: Ranges = field(default_factory=Ranges)  # of that, what was sent as digital silence
    damage: dict[tuple[Path, str, Span], None] = field(default_factory=dict)  # in order, each once


class Track:
    """Recordings of one stream that agree about the time."""

    def __init__(self, node: str, first: Recording) -> None:
        self.node, self.stream, self.origin_s = node, first.stream, first.origin_s
        self.info: StreamInfo = first.info
        self.slowdown, self.clock_hz = first.slowdown, first.clock_hz
        self.recordings = [first]
        self.findings = Findings()
        self._last_index: int | None = None  # of the packet that ends the stream, once it is read to its end

    @property
    def start(self) -> int:
        return min(recording.start for recording in self.recordings)

    def adopt(self, recording: Recording) -> bool:
        if abs(recording.origin_s - self.origin_s) > SAME_CLOCK_S:
            return False
        if replace(recording.info, model_id=self.info.model_id) != self.info:
            return False
        self.recordings.append(recording)
        if recording.has_header:
            self.info = recording.info
        return True

    @property
    def frame_s(self) -> float:
        return self.info.frame_samples / self.clock_hz

    def band_centres_hz(self, model: CodecModel) -> Floats:
        return model.band_centres_hz * (self.info.speed * self.slowdown)

    def time_s(self, sample: int) -> float:
        return self.origin_s + sample / self.clock_hz

    def sample_at(self, unix_s: float) -> int:
        return round((unix_s - self.origin_s) * self.clock_hz)

    def blocks(
        self, model: CodecModel, output: Output, start: int, end: int, *, with_frames: bool = True
    ) -> Iterator[Block]:
        centres_hz = self.band_centres_hz(model)
        for first_frame, decoded in self.decode(model, output, start, end, with_frames=with_frames):
            yield Block(
                decoded.audio,
                self.clock_hz,
                decoded.start_sample,
                self.time_s(decoded.start_sample),
                self.node,
                decoded.frames,
                centres_hz,
                decoded.latents,
                decoded.concealed,
                can_wait=True,
                stream=self.stream,
                is_last=first_frame // self.info.packet_frames == self._last_index,
                frame_samples=self.info.frame_samples,
            )

    def decode(
        self, model: CodecModel, output: Output, start: int, end: int, *, with_frames: bool = True
    ) -> Iterator[tuple[int, Decoded]]:
        """Yield the samples from `start` up to `end`, each packet's with the number of its first frame.

        A loss is concealed for a second at most, and the rest of it is left out.
        """
        info, findings = self.info, self.findings
        first, last = ((sample + info.frame_samples) // info.packet_samples for sample in (start, end - 1))
        first = first if start > 0 else 0
        timeline = Timeline(model, info, output, fill_gaps=False, with_frames=with_frames)
        has_begun = False
        for path, packet, is_pre_roll in self._packets(first, last):
            if has_begun:
                for decoded in timeline.conceal_until(min(packet.index, last + 1)):
                    yield self._trimmed(decoded, timeline.next_index - 1, start, end)
            if packet.index > last:
                return
            if is_pre_roll or packet.index < first:
                timeline.pre_roll(packet)
                continue
            if not has_begun:
                timeline.skip_to(packet.index)
                has_begun = True
            if packet.tail_samples is not None and info.end_sample(packet) <= end:
                self._last_index = packet.index
            for decoded in timeline.push(packet):
                samples = max(start, decoded.start_sample), min(end, info.end_sample(packet))
                if decoded.error:
                    findings.damage[path, decoded.error, samples] = None
                elif not decoded.concealed:
                    findings.heard.add(*samples)
                    if not packet.payload:
                        findings.quiet.add(*samples)
                yield self._trimmed(decoded, packet.index, start, end)
            if packet.index == last:
                return

    def packets(self, start: int, end: int) -> Iterator[Packet]:
        """Yield those that hold the samples from `start` up to `end`, after those that they depend on."""
        info = self.info
        first, last = ((sample + info.frame_samples) // info.packet_samples for sample in (start - 1, end))
        for _, packet, _ in self._packets(first, last + 1):
            samples = max(start, info.start_sample(packet.index)), min(end, info.end_sample(packet))
            self.findings.heard.add(*samples)
            if not packet.payload:
                self.findings.quiet.add(*samples)
            yield packet

    def _trimmed(self, decoded: Decoded, index: int, start: int, end: int) -> tuple[int, Decoded]:
        """A frame goes with the block of audio that it finishes, as it does in a packet."""
        info, first_frame = self.info, index * self.info.packet_frames
        if start <= decoded.start_sample and (index + 1) * info.packet_samples <= end:
            return first_frame, decoded
        low, high = (1 - (-sample // info.frame_samples) - first_frame for sample in (start, end))
        frames = slice(max(0, low) if start > 0 else 0, max(0, high))
        return first_frame + frames.start, decoded.part(range(start, end), frames)

    def _packets(self, first: int, last: int) -> Iterator[_Found]:
        """Yield them in order from the pre-roll that packet `first` needs."""
        reach = history_packets(self.info) + 2 * max_interval_packets(self.info)
        sources = [
            self._intervals(recording, first - reach, reach)
            for recording in self.recordings
            if recording.start <= last and recording.end > first - reach
        ]
        next_index = 0
        for _, path, interval in heapq.merge(*sources, key=lambda entry: entry[0]):
            if interval and interval.packets[-1].index >= next_index:
                yield from (
                    (path, one, interval.pre_roll) for one in interval.packets if one.index >= next_index
                )
                next_index = interval.packets[-1].index + 1

    def _intervals(self, recording: Recording, index: int, reach: int) -> Iterator[_Entry]:
        path, info, damage = recording.path, self.info, self.findings.damage
        yield (recording.start - reach, False, 0), path, None
        reached = max(index, recording.start)

        def note(reason: str, stop: int) -> None:
            end_sample = recording.end_sample if stop >= recording.end else info.start_sample(stop)
            damage[path, reason, (min(info.start_sample(reached), end_sample), end_sample)] = None

        reason = ""
        try:
            for event in recording.events(index):
                if isinstance(event, reader.Damage):
                    reason = reason or event.reason
                elif isinstance(event, reader.Interval) and event.verified:
                    start = event.packets[0].index
                    if reason and start > reached:
                        note(reason, start)
                    # Of two that start together, one that is heard and whole comes first.
                    yield (start, event.pre_roll, -len(event.packets)), path, event
                    reason, reached = "", max(reached, event.packets[-1].index + 1)
                    if reached >= recording.end:  # a recorder may be writing what follows
                        return
        except OSError as error:
            reason = str(error.strerror)
        except BitstreamError as error:
            reason = str(error)
        if reached < recording.end:
            note(reason or "the file ends early", recording.end)
