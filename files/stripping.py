"""A .mlw file without its detail layer, made without re-encoding."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from ..audio.source import ByteSource
from ..codec.container.reader import Damage, Interval
from ..codec.container.writer import FileWriter
from ..codec.packets import Packet, StreamInfo
from ..models import ModelChoice
from ..storage.atomic import create_file, is_rewritable, refuse_same_file, start_storing
from ..storage.paths import PathOrDash
from .batch.jobs import Conversion, Report, Steps
from .inspecting import Contents, read_events, with_whole_model_id


@dataclass(frozen=True)
class Stripping(Conversion):
    model: ModelChoice = field(default_factory=ModelChoice)

    def steps(
        self, source: PathOrDash, target: PathOrDash, force: bool, mtime_ns: int | None
    ) -> Steps[Report]:
        refuse_same_file(source, target)
        with ByteSource.open(source) as stream, create_file(target, force=force, mtime_ns=mtime_ns) as file:
            header, events = read_events(stream)
            info = with_whole_model_id(header.info, self.model)
            stripper = self.model.for_stream(info).packet_decoder(info, "latents")
            writer = FileWriter(
                info, header.tags, header.attachments, header.trim, self.provenance_of(source)
            )
            contents, written = Contents(header), 0
            for event in events:
                contents.add(event)
                if isinstance(event, Interval):
                    pieces = (
                        writer.write(stripper.strip(packet), event.pre_roll) for packet in event.packets
                    )
                elif isinstance(event, Damage):
                    pieces = (writer.write(packet) for packet in _silence_for(event, info))
                written += sum(map(file.write, pieces))
                if not is_rewritable(file):
                    file.flush()
            written += file.write(writer.close())
            start_storing(file)
            yield
        warnings = [str(finding) for finding in contents.findings]
        return Report(contents.duration_s, stream.position, written, warnings, damaged=bool(warnings))


def _silence_for(damage: Damage, info: StreamInfo) -> Iterator[Packet]:
    """Keep the timeline and the length."""
    for place, index in enumerate(damage.lost):
        sync = info.independent or place % info.interval_packets == 0
        yield Packet(index, b"", sync, damage.tail_samples if index == damage.lost[-1] else None)
