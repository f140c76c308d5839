"""What an archive holds of each stream, told without reading its audio."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from ...wire.ranges import Ranges
from ..recordings import Recording
from ..source_list import Sending
from .catalog import NodeRecordings
from .coverage import present_samples


@dataclass(frozen=True)
class StreamSummary:
    """One file that was sent or encoded, or one run of a live node."""

    node: str
    stream: str
    start_s: float
    end_s: float
    recorded_s: float  # the part of that which is here
    sample_rate: int
    channels: int
    model_id: str
    size_bytes: int
    source_file: str | None  # as its sender named it, so it is no safe path
    is_whole: bool | None  # whether all of that file is here; None if that is not known
    superseded_by: str | None  # the stream that is heard instead
    segments: list[Recording] = field(repr=False)
    sending: Sending | None = field(repr=False)


def summarise(node: str, folders: Iterable[NodeRecordings]) -> list[StreamSummary]:
    found: dict[str, list[tuple[Recording, NodeRecordings]]] = defaultdict(list)
    for contents in folders:
        for one in (*contents.recordings, *contents.superseded):
            found[one.stream].append((one, contents))
    return sorted(
        (_summary(node, pairs) for pairs in found.values()), key=lambda one: (one.start_s, one.stream)
    )


def _summary(node: str, pairs: list[tuple[Recording, NodeRecordings]]) -> StreamSummary:
    segments = sorted((one for one, _ in pairs), key=lambda one: (one.start, one.path))
    first, contents = segments[0], pairs[0][1]
    info = next((one.info for one in segments if one.has_header), first.info)
    present = Ranges(samples for pair in pairs for samples in present_samples(*pair))
    sending = contents.sendings.get(first.stream)
    name, is_whole = first.stream if Path(first.stream).suffix else None, None  # a tree's stream is a path
    if sending:
        name = sending.file.name
        is_whole = sending.read is not None and not present.holes(0, sending.read.samples)
    return StreamSummary(
        node,
        first.stream,
        min(one.start_s for one in segments),
        max(one.end_s for one in segments),
        sum(end - start for start, end in present) / first.clock_hz,
        first.clock_hz,
        info.channels,
        info.model_id.hex(),
        sum(contents.sizes[one.path] for one, contents in pairs),
        name,
        is_whole,
        contents.heard_instead.get(first.stream),
        segments,
        sending,
    )
