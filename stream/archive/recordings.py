"""One .mlw file's place in time, learnt from its two ends, and its intervals from any packet on."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import BinaryIO

from ...audio import recorders
from ...codec.container.reader import Event, FileReader, Header, Interval
from ...codec.container.trim import NO_TRIM
from ...codec.errors import BitstreamError, InputError
from ...codec.packets import MODEL_ID_BYTES, Packet, StreamInfo
from ...files.dating import Dating, StatedTime
from ...files.end_record import read_end_record
from .names import SegmentName

_CHUNK_BYTES = 4096
_HEADER_BYTES = 512  # of a usual one


@dataclass(frozen=True, slots=True)
class Recording:
    """A recorder's segment, or a file made by `encode`."""

    path: Path
    stream: str
    info: StreamInfo
    origin_s: float  # Unix time of its stream's first sample
    start: int  # its first packet after the pre-roll
    end: int
    end_sample: int
    has_ending: bool = True
    slowdown: float = 1.0  # of a time-expanded bat recording in a tree
    stated: StatedTime | None = None  # what a file in a tree says of its time
    skip_samples: int = 0  # of its first packets, which the trim of a file that was cut hides

    @property
    def clock_hz(self) -> int:
        """How many of its samples pass in a second of real time."""
        return round(self.info.sample_rate * self.slowdown)

    @property
    def has_header(self) -> bool:
        """Whether it had one when it was described. An interval holds only the start of the model's id."""
        return len(self.info.model_id) == MODEL_ID_BYTES

    @property
    def start_sample(self) -> int:
        return self.info.start_sample(self.start) + self.skip_samples

    @property
    def start_s(self) -> float:
        return self.origin_s + self.start_sample / self.clock_hz

    @property
    def end_s(self) -> float:
        return self.origin_s + self.end_sample / self.clock_hz

    def read_tags(self) -> dict[str, str] | None:
        """Return None if its header is damaged now."""
        try:
            with self.path.open("rb") as file:
                info, tags = _read_header(file)[:2]
        except (OSError, BitstreamError):  # reading its audio reports this
            return {}
        return tags if len(info.model_id) == MODEL_ID_BYTES else None

    def read_sample_format(self) -> str | None:
        """Return that of the file that `encode` made it from."""
        try:
            with self.path.open("rb") as file:
                return _read_header(file).attachments.sample_format
        except (OSError, BitstreamError):
            return None

    def events(self, index: int) -> Iterator[Event]:
        """Read on from an interval that starts a little before packet `index`, or from the start."""
        with self.path.open("rb") as file:
            offset = _offset_before(file, index) if index > self.start else 0
        events = FileReader().events(_chunks(self.path, offset))
        # What the reader says before its first interval is only about the bytes skipped.
        if offset and (first := _first_interval(events)):
            yield first
        yield from events


def describe_segment(path: Path, name: SegmentName) -> Recording:
    """Raise OSError or BitstreamError if none of its audio can be read."""
    with path.open("rb", buffering=0) as file:
        info, tags = _read_header(file)[:2]
        try:
            origin_s = datetime.fromisoformat(tags["captured"]).timestamp()
            origin_s -= int(tags["start_sample"]) / info.sample_rate
        except (KeyError, ValueError):
            origin_s = name.stamp_ms / 1000 - name.start * info.packet_s
        return _describe(file, path, name.stream, info, origin_s, name.start)


def describe_file(path: Path, stream: str, dating: Dating) -> Recording:
    """As `describe_segment`, for any other file. Raise InputError if it has no time."""
    with path.open("rb", buffering=0) as file:
        header = _read_header(file)
        info, tags, trim = header.info, header.tags, header.trim
        stated = dating.read(path, tags, info.sample_rate)
        if (start_s := dating.date([stated])[0].start_s) is None:
            raise InputError(
                "neither its tags nor its name give a recording time; name it like 20240528_100000.mlw, "
                "or give `name_pattern=`"
            )
        start, slowdown = 0, recorders.slowdown(tags)
        if "start_sample" in tags or trim != NO_TRIM:  # a segment under another name, or a file that was cut
            heard = (one for one in _events(file, 0) if isinstance(one, Interval) and not one.pre_roll)
            start = next((one.packets[0].index for one in heard), 0)
            slowdown = 1.0 if "start_sample" in tags else slowdown
        samples = trim.span(info, start).samples
        origin_s = start_s - samples.start / round(info.sample_rate * slowdown)
        found = _describe(file, path, stream, info, origin_s, start)
        end_sample = min(found.end_sample, samples.stop)
        found = replace(found, end_sample=end_sample, slowdown=slowdown, skip_samples=trim.skip_samples)
        return replace(found, stated=stated._replace(duration_s=found.end_s - found.start_s))


def _describe(
    file: BinaryIO, path: Path, stream: str, info: StreamInfo, origin_s: float, start: int
) -> Recording:
    if record := read_end_record(file):
        last = Packet(record[0] - 1, b"", False, record[1])
    else:
        events = _events(file, _offset_before(file, 1 << 62))
        if not (valid := [event for event in events if isinstance(event, Interval) and event.verified]):
            raise BitstreamError("it has no valid interval")
        last = valid[-1].packets[-1]
    return Recording(path, stream, info, origin_s, start, last.index + 1, info.end_sample(last), bool(record))


def _read_header(file: BinaryIO) -> Header:
    return FileReader().header(iter(lambda: file.read(_CHUNK_BYTES if file.tell() else _HEADER_BYTES), b""))


def _events(file: BinaryIO, offset: int) -> Iterator[Event]:
    """Their offsets count from `offset`."""
    file.seek(offset)
    yield from FileReader().events(iter(lambda: file.read(_CHUNK_BYTES), b""))


def _chunks(path: Path, offset: int) -> Iterator[bytes]:
    """No descriptor is kept, since the files of a thousand nodes may be read side by side."""
    while True:
        with path.open("rb", buffering=0) as file:
            file.seek(offset)
            data = file.read(4 * _CHUNK_BYTES)
        if not data:
            return
        offset += len(data)
        yield data


def _first_interval(events: Iterator[Event]) -> Interval | None:
    try:
        return next((event for event in events if isinstance(event, Interval) and event.verified), None)
    except BitstreamError:
        return None


def _offset_before(file: BinaryIO, index: int) -> int:
    """Find by bisection a valid interval that starts at most a few before packet `index`; else give 0."""
    low, high = 0, file.seek(0, os.SEEK_END)
    while high - low > _CHUNK_BYTES:
        middle = (low + high) // 2
        found = _first_interval(_events(file, middle))
        if found and found.packets[0].index <= index:
            low = middle + found.offset
        else:
            high = middle
    return low
