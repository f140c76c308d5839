"""What a .mlw file holds and whether it is valid, found without making any audio."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from ..audio.source import ByteSource
from ..codec.container.reader import Damage, Event, FileReader, Header, Interval
from ..codec.errors import BitstreamError
from ..codec.packets import MODEL_ID_BYTES, CodecModel, StreamDecoder, StreamInfo
from ..models import ModelChoice
from ..storage.paths import PathOrDash
from .findings import Finding, damage_findings


def read_events(source: ByteSource) -> tuple[Header, Iterator[Event]]:
    """Return the header with its attachments, and the events after it."""
    rest = FileReader(with_attachments=True).events(iter(source.read_some, b""))
    header = next(rest)
    assert isinstance(header, Header)
    return header, rest


def with_whole_model_id(info: StreamInfo, model: ModelChoice) -> StreamInfo:
    """A lost header leaves only a short id, and a new header needs the whole."""
    return (
        info
        if len(info.model_id) == MODEL_ID_BYTES
        else replace(info, model_id=model.for_stream(info).model_id)
    )


@dataclass
class Contents:
    header: Header
    file_bytes: int = 0
    intervals: int = 0  # that passed their checksum
    payload_bytes: int = 0
    base_bytes: float = 0.0  # known only with the model
    model: CodecModel | None = None
    first_sample: int | None = None  # on the stream's timeline, before the trim
    end_sample: int = 0
    damage: list[Damage] = field(default_factory=list)
    gaps: list[range] = field(default_factory=list)  # samples that the writer left out on purpose

    @property
    def heard(self) -> range:
        """The samples that decoding gives, on the stream's timeline."""
        skipped, kept, _ = self.header.trim
        return range((self.first_sample or 0) + skipped, self.end_sample)[:kept]

    @property
    def samples(self) -> int:
        return len(self.heard)

    @property
    def duration_s(self) -> float:
        return self.samples / self.header.info.sample_rate

    @property
    def findings(self) -> list[Finding]:
        return damage_findings(self.damage, self.header.info, self.heard.start)

    @property
    def gaps_s(self) -> list[tuple[float, float]]:
        heard, rate = self.heard, self.header.info.sample_rate
        gaps = [range(max(gap.start, heard.start), min(gap.stop, heard.stop)) for gap in self.gaps]
        return [((gap.start - heard.start) / rate, (gap.stop - heard.start) / rate) for gap in gaps if gap]

    def add(self, event: Event, parser: StreamDecoder | None = None) -> None:
        if isinstance(event, Damage):
            self._add_damage(event)
        elif isinstance(event, Interval):
            self._add_interval(event, parser)

    def _cover(self, start_sample: int, end_sample: int) -> None:
        if self.first_sample is None:
            self.first_sample = start_sample
        elif start_sample > self.end_sample:
            self.gaps.append(range(self.end_sample, start_sample))
        self.end_sample = end_sample

    def _add_damage(self, damage: Damage) -> None:
        self.damage.append(damage)
        if damage.lost:
            lost = damage.lost_samples(self.header.info)
            self._cover(lost.start, lost.stop)

    def _add_interval(self, interval: Interval, parser: StreamDecoder | None) -> None:
        info, packets = self.header.info, interval.packets
        self.intervals += interval.verified
        if not interval.pre_roll or self.first_sample is not None:
            self._cover(info.start_sample(packets[0].index), info.end_sample(packets[-1]))
        self.payload_bytes += sum(len(packet.payload) for packet in packets)
        if parser:
            try:
                self.base_bytes += sum(parser.push(packet).base_bytes for packet in packets)
            except BitstreamError as error:
                self.damage.append(Damage(interval.offset, interval.size, str(error)))


def inspect(path: PathOrDash, model: ModelChoice | None = None) -> Contents:
    """Check every checksum. With `model`, and if the stream's is at hand, also measure the base layer."""
    with ByteSource.open(path) as source:
        header, events = read_events(source)
        contents, parser = Contents(header), None
        if model:
            try:
                contents.model = model.for_stream(header.info)
                parser = contents.model.packet_decoder(header.info, "latents")
            except BitstreamError:
                if model.is_named:
                    raise
        for event in events:
            contents.add(event, parser)
        contents.file_bytes = source.position
    return contents
