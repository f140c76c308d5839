"""What a spool knows beside its segments: how far each stream got, and which file it is made from.

Segments alone cannot tell one that was acknowledged and deleted from one that has gone missing. So each
change of a stream is appended to a journal, in which a stream's later records amend its earlier ones.
"""

import contextlib
import json
import logging
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ....codec.container.layout import pack_info, unpack_info
from ....codec.packets import Packet, StreamInfo
from ....storage import disk
from ....storage.atomic import replace_file
from ...wire.bundles import Bundle
from ...wire.control import pack_json
from ...wire.notices import Notice, pack_notice, unpack_notice
from ...wire.ranges import Ranges
from .spool_segments import SpoolSegment, pack_record, read_if_present, unpack_records

_SLACK_RECORDS = 1000  # that are out of date, before the journal is written afresh

log = logging.getLogger("melwire")


@dataclass(eq=False)
class SpooledStream:
    id: str
    info: StreamInfo | None = None
    origin_ms: int = 0  # Unix time of its first sample
    end: int = 0
    durable_end: int = 0  # up to which it would survive a power cut
    settled: Ranges = field(default_factory=Ranges)  # acknowledged, or not there to be sent
    lost: Ranges = field(default_factory=Ranges)  # not there to be sent
    notice: Notice | None = None
    is_of_file: bool = False  # so a rerun can make it again
    is_complete: bool = False  # it has had its last packet
    is_open: bool = False  # this process may add to it
    segments: list[SpoolSegment] = field(default_factory=list)

    @property
    def packet_s(self) -> float:
        return self.info.packet_s if self.info else 0

    def describe(self, bundle: Bundle) -> None:
        if bundle.info:
            self.info = bundle.info
            self.origin_ms = bundle.captured_ms - round(1000 * bundle.start * self.packet_s)

    def unsettled_s(self, start: int, end: int) -> float:
        return self.packet_s * sum(high - low for low, high in self.settled.holes(start, end))

    def lose(self, start: int, end: int) -> float:
        """Give up what is not acknowledged of a span, and return its seconds."""
        lost_s = self.unsettled_s(start, end)
        for hole in self.settled.holes(start, end):
            self.lost.add(*hole)
        self.settled.add(start, end)
        return lost_s

    def reclaim(self) -> None:
        """Take back what an earlier run gave up although its segment is there, as on a read-only disk."""
        for segment in self.segments:
            if segment.size and segment.start in self.lost:
                end = self.lost.end if segment is self.segments[-1] else segment.end
                for span in self.lost.within(segment.start, end):
                    self.lost.remove(*span)
                    self.settled.remove(*span)

    def missing_before(self, index: int) -> int:
        return next((end - start for start, end in self.lost if end == index), 0)

    def end_marker(self) -> Bundle | None:
        """A recorder learns of a loss from the packet after it, so a lost ending needs one more packet."""
        is_unread = self.segments and self.segments[-1].start == self.end
        may_grow = self.is_open or self.is_of_file or is_unread
        if may_grow or self.end - 1 not in self.lost or self.end in self.settled or not self.info:
            return None
        captured_ms = max(0, self.origin_ms + round(1000 * self.end * self.packet_s))
        return Bundle(
            self.id, (Packet(self.end, b"", True, 1),), True, info=self.info, captured_ms=captured_ms
        )


class Journal:
    def __init__(self, folder: Path) -> None:
        self._path, self._old_path = folder / "streams.journal", folder / "progress.json"
        self._changed: dict[str, SpooledStream] = {}
        self._has_notice: set[str] = set()
        self._records = 0
        self.was_read = True

    def read(self) -> dict[str, SpooledStream]:
        saved: dict[str, dict[str, Any]] = {}
        with contextlib.suppress(OSError, ValueError, TypeError, AttributeError):
            for key, (settled, lost) in json.loads(self._old_path.read_bytes()).items():
                saved[key] = {"settled": Ranges(settled), "lost": Ranges(lost)}
        try:
            for record in map(json.loads, unpack_records(read_if_present(self._path))):
                self._records += 1
                saved.setdefault(record["stream"], {}).update(record)
        except OSError as error:
            self.was_read = False
            log.warning("cannot read %s: %s; some audio may be sent twice", self._path, error.strerror)
        return {key: _unpack_stream(key, fields) for key, fields in saved.items()}

    def note(self, stream: SpooledStream, *, with_notice: bool = False) -> None:
        self._changed[stream.id] = stream
        if with_notice:
            self._has_notice.discard(stream.id)

    def save(self, streams: Mapping[str, SpooledStream], *, durable: bool = False) -> None:
        """Append what was noted. `streams` are those that still matter."""
        if self._records > 2 * len(streams) + _SLACK_RECORDS and self.was_read:
            self.rewrite(streams)
        elif self._changed:
            disk.append(self._path, self._pack(self._changed.values(), self._has_notice))
            self._records += len(self._changed)
            self._has_notice.update(self._changed)
            self._changed.clear()
            if durable:
                disk.sync_file(self._path)

    def rewrite(self, streams: Mapping[str, SpooledStream]) -> None:
        if self.was_read:
            self._records = len(streams)  # also if it fails, so that a full disk is not tried at each save
            replace_file(self._path, self._pack(streams.values(), set()))
            self._changed, self._has_notice = {}, set(streams)
            self._old_path.unlink(missing_ok=True)

    @staticmethod
    def _pack(streams: Iterable[SpooledStream], has_notice: set[str]) -> bytes:
        return b"".join(_pack_stream(stream, stream.id not in has_notice) for stream in streams)


def _pack_stream(stream: SpooledStream, with_notice: bool) -> bytes:
    fields = {
        "stream": stream.id,
        "origin_ms": stream.origin_ms,
        "end": max([stream.durable_end, *(end for _, end in stream.lost)]),
        "settled": list(stream.settled),
        "lost": list(stream.lost),
        "complete": stream.is_complete and stream.durable_end == stream.end,
    }
    lasting = {
        "description": stream.info and pack_info(stream.info).hex(),
        "source": stream.is_of_file,
        "notice": with_notice and stream.notice and pack_notice(stream.notice).decode(),
    }
    return pack_record(pack_json(fields | {key: value for key, value in lasting.items() if value}))


def _unpack_stream(key: str, fields: dict[str, Any]) -> SpooledStream:
    description, end = fields.get("description"), fields.get("end", 0)
    notice_of_0_2 = Notice(key, fields["tags"]) if "tags" in fields else None
    return SpooledStream(
        key,
        unpack_info(bytes.fromhex(description)) if description else None,
        fields.get("origin_ms", 0),
        end,
        end,
        Ranges(fields["settled"]),
        Ranges(fields["lost"]),
        unpack_notice(fields["notice"].encode()) if "notice" in fields else notice_of_0_2,
        bool(fields.get("source")),
        fields.get("complete", False),
    )
