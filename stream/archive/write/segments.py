"""One file of an archive: how it grows, how it is finished after a crash, and how it makes room."""

import contextlib
import os
from collections.abc import Callable
from pathlib import Path

from ....codec.container.layout import pack_end
from ....codec.container.reader import Damage, Event, FileReader, Header, Interval
from ....codec.container.writer import FileWriter
from ....codec.errors import BitstreamError
from ....codec.packets import StreamInfo
from ....files.end_record import MAX_END_RECORD_BYTES, read_end_record
from ....storage import disk
from ....storage.atomic import make_folder, replace_file, sync_folder
from ...wire.bundles import Bundle
from ...wire.ranges import Ranges
from ..names import SET_ASIDE, SegmentName
from ..recordings import describe_segment
from ..spans import iso_time
from .gap_reports import Losses

_MAX_CLOCK_ERROR_MS = 1000  # between a file's capture time plus its samples, and the node's clock


def origin_ms(bundle: Bundle) -> float:
    """Return the Unix time of the first sample of a described bundle's stream."""
    assert bundle.info
    return bundle.captured_ms - 1000 * bundle.start * bundle.info.packet_s


def _place_tags(info: StreamInfo, start: int, origin_ms: float) -> dict[str, str]:
    sample = info.start_sample(start)
    return {"start_sample": str(sample), "captured": iso_time(origin_ms + 1000 * sample / info.sample_rate)}


class Segment:
    def __init__(
        self, folder: Path, name: SegmentName, pre_roll: list[Bundle], first: Bundle, tags: dict[str, str]
    ) -> None:
        assert first.info
        self.name, self.path, self.info = name, folder / name.path, first.info
        self.packets = Ranges()
        self.end = first.start
        self.size = 0
        self._origin_ms = origin_ms(first)
        own = {"node": folder.name, "stream": first.stream} | _place_tags(
            self.info, self.end, self._origin_ms
        )
        self._writer = FileWriter(self.info, tags | own)
        make_folder(self.path.parent)
        self.path.touch(exist_ok=False)
        self._unwritten = [
            self._writer.write(one, pre_roll=True) for each in pre_roll for one in each.packets
        ]
        self._ending = b""
        self._synced_size = 0

    def takes(self, interval: Bundle, rotate_s: float) -> bool:
        """False if the file is long enough, or if the node's clock has stepped."""
        is_on_time = abs(origin_ms(interval) - self._origin_ms) <= _MAX_CLOCK_ERROR_MS
        return is_on_time and (interval.start - self.name.start) * self.info.packet_s < rotate_s

    def add(self, interval: Bundle) -> None:
        """Leave the file complete: its ending is written now, and written over by the next interval."""
        data = b"".join([*self._unwritten, *map(self._writer.write, interval.packets)])
        ending = self._writer.ending()
        ending_at = self.size - len(self._ending)
        try:
            _write_at(self.path, ending_at, data + ending)
        except OSError:
            with contextlib.suppress(OSError):  # if this fails too, recovery ends the file
                _end_at(self.path, ending_at, self._ending)
            raise
        self._unwritten, self._ending, self.size = [], ending, ending_at + len(data) + len(ending)
        self.end = interval.end
        self.packets.add(interval.start, interval.end)

    def sync(self) -> None:
        if self._synced_size < self.size:
            disk.sync_file(self.path)
            if not self._synced_size:
                sync_folder(self.path.parent)
            self._synced_size = self.size


def _write_at(path: Path, offset: int, data: bytes) -> None:
    with path.open("r+b") as file:
        file.seek(offset)
        file.write(data)


def _end_at(path: Path, offset: int, ending: bytes) -> None:
    os.truncate(path, offset + len(ending))
    _write_at(path, offset, ending)


def _events(data: bytes) -> list[Event]:
    try:
        return list(FileReader().events([data]))
    except BitstreamError:
        return []


def recover(path: Path, name: SegmentName, losses: Losses, give_up: bool) -> Ranges:
    """Finish a segment that was left open, and return the packets that `decode` can vouch for in it.

    Damage inside the file stays where it is. Bytes that no valid part follows are set aside. So is a
    file that the system fails to read, but only with `give_up`, since such a fault may pass.
    """
    try:
        data = path.read_bytes()
    except FileNotFoundError:  # a ledger names a file before it is made
        return Ranges()
    except OSError:
        if not give_up:
            raise
        _set_aside(path, losses)
        return Ranges()
    valid = [event for event in _events(data) if isinstance(event, Interval) and event.verified]
    packets = Ranges((one.packets[0].index, one.packets[-1].index + 1) for one in valid if not one.pre_roll)
    if not packets:
        if data:
            _set_aside(path, losses)
        else:
            path.unlink()
        return packets
    with path.open("rb") as file:
        has_ending = read_end_record(file) is not None
    if not has_ending:
        valid_bytes = valid[-1].offset + valid[-1].size
        if len(rest := data[valid_bytes:]) > MAX_END_RECORD_BYTES:
            replace_file(aside := _free_name(path), rest)
            losses.set_aside(f"the last {len(rest)} bytes of {path}", aside)
        _end_at(path, valid_bytes, pack_end(packets.end, valid[-1].packets[-1].tail_samples, name.start > 0))
    disk.sync_file(path)
    sync_folder(path.parent)
    return packets


def _set_aside(path: Path, losses: Losses) -> None:
    losses.set_aside(str(path), set_aside(path))


def set_aside(path: Path) -> Path:
    return path.rename(_free_name(path))


def _free_name(path: Path) -> Path:
    while (path := path.with_name(path.name + SET_ASIDE)).exists():
        pass
    return path


def add_missing_tags(path: Path, name: SegmentName, tags: dict[str, str]) -> bool:
    """Mend a segment whose audio came before its stream's notice. Return whether it needed that."""
    if not tags or tags.keys() <= (describe_segment(path, name).read_tags() or {}).keys():
        return False
    header, *events = _events(path.read_bytes())
    assert isinstance(header, Header)
    _write_whole(path, header.info, tags | header.tags, [one for one in events if isinstance(one, Interval)])
    return True


def _write_whole(path: Path, info: StreamInfo, tags: dict[str, str], intervals: list[Interval]) -> None:
    writer = FileWriter(info, tags)
    data = b"".join(writer.write(packet, one.pre_roll) for one in intervals for packet in one.packets)
    replace_file(path, data + writer.close())


def split(path: Path, name: SegmentName, index: int, path_for: Callable[[int, int], Path]) -> Path | None:
    """Cut a finished segment in two at a gap, so that audio from packet `index` on can sort between them.

    `path_for` names the second from its first packet and that packet's time. It is on disk before the
    first is shortened, so a crash can only repeat it.
    """
    events = _events(path.read_bytes())
    intervals = [event for event in events if isinstance(event, Interval)]
    later = [one for one in intervals if one.packets[0].index > index]
    if not later or any(isinstance(event, Damage) for event in events):  # a copy would hide the damage
        return None
    header, start = events[0], later[0].packets[0].index
    assert isinstance(header, Header)
    first_ms = 1000 * describe_segment(path, name).origin_s
    second = path_for(start, round(first_ms + 1000 * start * header.info.packet_s))
    _write_whole(second, header.info, header.tags | _place_tags(header.info, start, first_ms), later)
    _write_whole(path, header.info, header.tags, intervals[: -len(later)])
    return second
