"""A part of a .mlw file, cut to the sample without re-encoding.

The part keeps whole packets, from far enough back that it decodes to the samples of the uncut stream. The
trim in its header hides those outside it.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import timedelta
from itertools import chain

from ..audio import recorders
from ..audio.chapters import cut_attachments
from ..audio.retiming import Cut, retimed
from ..audio.source import ByteSource
from ..audio.start_time import START_TAG, stated_start
from ..codec.attachments import NO_ATTACHMENTS, Attachments
from ..codec.container.reader import Damage, Event, Header, Interval
from ..codec.container.trim import Trim
from ..codec.container.writer import FileWriter
from ..codec.errors import InputError
from ..codec.history import HISTORY_FRAMES, History
from ..codec.packets import Packet, StreamInfo
from ..models import ModelChoice
from ..storage.atomic import create_file, refuse_same_file, start_storing
from ..storage.paths import PathOrDash
from .batch.jobs import Conversion, Report, Steps
from .findings import damage_findings
from .inspecting import Contents, read_events, with_whole_model_id

_MAX_S = 90 * 86_400  # at 500 kHz, about what a header's numbers hold


def cut_stream(
    info: StreamInfo,
    packets: Iterable[Packet],
    start_sample: int,
    samples: int | None,
    tags: Mapping[str, str],
    attachments: Attachments = NO_ATTACHMENTS,
    provenance: bytes = b"",
) -> Iterator[bytes]:
    """Yield a .mlw file of `samples` (None for all) from `start_sample` on the stream's timeline.

    `packets` come in order, start and resume at sync points, and should begin two sync intervals before the
    part. They are read only as far as needed. Missing ones become gaps, and where they end, so does the part.
    """
    packets = iter(packets)
    # The trim must skip something, or frames would not count as in the uncut stream.
    wanted = (start_sample - 1 + info.frame_samples) // info.packet_samples if start_sample else 0
    lead, after = _lead_up(info, packets, wanted)
    lead = lead or [Packet(wanted, b"", True)]
    first = next(packet.index for packet in reversed(lead) if packet.sync)
    trim = Trim(start_sample - info.start_sample(first), samples, first)
    writer, stop = FileWriter(info, tags, attachments, trim, provenance), trim.span(info, first).packets.stop
    for packet in chain(lead, after, packets):
        yield writer.write(packet, pre_roll=packet.index < first)
        if packet.index + 1 >= stop:
            break
    yield writer.close()


def _lead_up(info: StreamInfo, packets: Iterator[Packet], wanted: int) -> tuple[list[Packet], list[Packet]]:
    """Return the packets up to `wanted` that its decoding depends on, and any that was read beyond it."""
    history = History(info)
    for packet in packets:
        if packet.index > wanted:
            return history.leading_to(), [packet]
        history.add(packet)
    return history.leading_to(), []


@dataclass(frozen=True)
class Cutting(Conversion):
    start_s: float = 0.0
    duration_s: float | None = None
    end_s: float | None = None
    model: ModelChoice = field(default_factory=ModelChoice)  # needed only where the header is lost

    def __post_init__(self) -> None:
        for name, seconds in (
            ("start", self.start_s),
            ("duration", self.duration_s or 0),
            ("end", self.end_s or 0),
        ):
            if not 0 <= seconds < _MAX_S:
                raise InputError(f"the {name} is {seconds:g} s, which is out of range; give 0 s to 90 days")

    def steps(
        self, source: PathOrDash, target: PathOrDash, force: bool, mtime_ns: int | None
    ) -> Steps[Report]:
        refuse_same_file(source, target)
        with ByteSource.open(source) as stream, create_file(target, force=force, mtime_ns=mtime_ns) as file:
            header, events = read_events(stream)
            info, contents = with_whole_model_id(header.info, self.model), Contents(header)
            packets, first = _packets(events, contents), list[Packet]()
            while contents.first_sample is None and (packet := next(packets, None)):
                first.append(packet)
            start, samples = self._place(header)
            start_sample = contents.heard.start + start
            tags, attachments, left_out = _moved(header, source, start, samples)
            provenance = self.provenance_of(source)
            pieces = cut_stream(
                info, chain(first, packets), start_sample, samples, tags, attachments, provenance
            )
            written = sum(map(file.write, pieces))
            if not (kept := contents.heard[start:][:samples]):
                raise InputError(
                    f"there is no audio from {self.start_s:g} s on; `melwire info` gives the duration"
                )
            start_storing(file)
            yield
        damage = [each for each in contents.damage if _touches(each, info, kept)]
        warnings = [str(finding) for finding in damage_findings(damage, info, contents.heard.start)]
        return Report(
            len(kept) / info.sample_rate, stream.position, written, warnings, left_out, bool(warnings)
        )

    def _place(self, header: Header) -> tuple[int, int | None]:
        """Return the start in samples of the source's audio, and the length, or None for all."""
        rate, kept = header.info.sample_rate, header.trim.kept_samples
        start = round(self.start_s * rate)
        limits = [] if self.duration_s is None else [round(self.duration_s * rate)]
        limits += [] if self.end_s is None else [round(self.end_s * rate) - start]
        if min(limits, default=1) < 1:
            raise InputError("the part would be empty; give it at least one sample")
        return start, min(limits if kept is None else [*limits, max(0, kept - start)], default=None)


def _packets(events: Iterable[Event], contents: Contents) -> Iterator[Packet]:
    """Lost packets are left out, so they are concealed as before. Silence stands for any at the very end."""
    last_lost = None
    for event in events:
        contents.add(event)
        if isinstance(event, Interval):
            yield from event.packets
            last_lost = None
        elif isinstance(event, Damage) and event.lost:
            last_lost = Packet(event.lost[-1], b"", True, event.tail_samples)
    if last_lost:
        yield last_lost


def _touches(damage: Damage, info: StreamInfo, kept: range) -> bool:
    lost = damage.lost_samples(info)
    return not lost or (
        lost.start < kept.stop and lost.stop + HISTORY_FRAMES * info.frame_samples > kept.start
    )


def _moved(
    header: Header, source: PathOrDash, start: int, samples: int | None
) -> tuple[dict[str, str], Attachments, list[str]]:
    """Return the part's tags and attachments, and what cannot be moved."""
    rate = header.info.sample_rate
    start_s, duration_s = start / rate, None if samples is None else samples / rate
    tags, attachments = cut_attachments(header.tags, header.attachments, rate, start_s, duration_s)
    moved = retimed(tags, Cut(rate, rate, start_s, duration_s))
    if not stated_start(tags, sample_rate=rate) and (by_name := stated_start(tags, source, rate)):
        moved.tags[START_TAG] = (by_name + timedelta(seconds=start_s / recorders.slowdown(tags))).isoformat()
    return moved.tags, attachments, moved.left_out
