"""An edit's new files, made beside the archive before they take their places in it."""

import contextlib
import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path

from ....audio.retiming import clock_moved
from ....codec.container import layout
from ....codec.container.reader import FileReader, Header, Interval
from ....codec.container.writer import FileWriter
from ....codec.errors import BitstreamError
from ....storage.atomic import sync_descriptor
from ...wire.ranges import Span as Samples
from ..names import SegmentName
from ..recordings import Recording, describe_segment
from ..spans import iso_time


@dataclass(frozen=True)
class Draft:
    path: Path
    name: SegmentName
    recording: Recording | None  # for the index, if it can be read


class Drafts:
    """It makes a segment's drafts again only if the segment has changed, so most are made out of turn."""

    def __init__(self, folder: Path) -> None:
        self.folder, self._numbers = folder, count()
        self._made: dict[tuple[object, ...], list[Draft]] = {}

    def add(self, data: bytes, like: os.stat_result | None = None) -> Path:
        """It keeps the time of the file that it is `like`, since the caps go by that."""
        with (path := self.folder / str(next(self._numbers))).open("xb") as file:
            file.write(data)
            file.flush()
            if like:
                os.utime(path, ns=(like.st_atime_ns, like.st_mtime_ns))
            sync_descriptor(file.fileno())
        return path

    def moved(self, segment: Recording, node: str, shift_ms: int) -> list[Draft]:
        """Only the header changes, so any damage stays in sight."""
        status = segment.path.stat()
        if (key := (segment, status.st_size, status.st_mtime_ns, node, shift_ms)) not in self._made:
            data = segment.path.read_bytes()
            segment = replace(segment, origin_s=segment.origin_s + shift_ms / 1000)
            with contextlib.suppress(BitstreamError):
                header = FileReader().header([data])
                if size := header.size_bytes:  # without a header, its name places it
                    tags = header.tags
                    if shift_ms:
                        tags = clock_moved(tags, shift_ms / 1000, header.info.sample_rate)
                    tags = tags | {"node": node} | _place_tags(segment, segment.start)
                    data = layout.pack_header(header.info, tags, header.attachments) + data[size:]
            self._made[key] = [self._draft(data, segment, segment.start, status)]
        return self._made[key]

    def cut(self, segment: Recording, removed: Samples) -> list[Draft]:
        """Return the runs of whole intervals that have none of the removed samples."""
        status = segment.path.stat()
        if (key := (segment, status.st_size, status.st_mtime_ns, removed)) not in self._made:
            info, events = segment.info, list(FileReader().events([segment.path.read_bytes()]))
            header = next(event for event in events if isinstance(event, Header))
            kept = [
                one
                for one in events
                if isinstance(one, Interval) and one.verified
                if info.end_sample(one.packets[-1]) <= removed[0]
                or info.start_sample(one.packets[0].index) >= removed[1]
            ]
            drafts = []
            for run in _runs(kept):
                if heard := [one for one in run if not one.pre_roll]:
                    start = heard[0].packets[0].index
                    data = _packed(segment, header, start, run)
                    drafts.append(self._draft(data, segment, start, status))
            self._made[key] = drafts
        return self._made[key]

    def _draft(self, data: bytes, segment: Recording, start: int, like: os.stat_result) -> Draft:
        stamp_ms = max(0, round(1000 * (segment.origin_s + start * segment.info.packet_s)))
        name, path = SegmentName(stamp_ms, segment.stream, start), self.add(data, like)
        try:
            return Draft(path, name, describe_segment(path, name))
        except BitstreamError:
            return Draft(path, name, None)


def _place_tags(segment: Recording, start: int) -> dict[str, str]:
    sample = segment.info.start_sample(start)
    captured_s = segment.origin_s + sample / segment.info.sample_rate
    return {"start_sample": str(sample), "captured": iso_time(1000 * captured_s)}


def _runs(intervals: list[Interval]) -> Iterator[list[Interval]]:
    run: list[Interval] = []
    for one in intervals:
        if run and one.packets[0].index != run[-1].packets[-1].index + 1:
            yield run
            run = []
        run.append(one)
    yield run


def _packed(segment: Recording, header: Header, start: int, run: list[Interval]) -> bytes:
    """A segment that has lost its header gives parts without one, since its model's whole id is unknown."""
    info = replace(segment.info, model_id=segment.info.model_id.ljust(8, b"\0"))
    writer = FileWriter(info, tags := header.tags | _place_tags(segment, start), header.attachments)
    data = b"".join(writer.write(packet, one.pre_roll) for one in run for packet in one.packets)
    skipped = 0 if segment.has_header else len(layout.pack_header(info, tags, header.attachments))
    return data[skipped:] + writer.close()
