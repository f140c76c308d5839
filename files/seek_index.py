"""Where in a .mlw file's bytes each stretch of its time is."""

from array import array
from bisect import bisect_right
from collections.abc import Iterator

from ..codec.container.reader import Damage, Event, Interval
from ..codec.packets import Packet


class SeekIndex:
    """Where each valid sync interval starts, and the file's first and last packets that are heard."""

    def __init__(self, events: Iterator[Event]) -> None:
        self._offsets, self._packets = array("q"), array("q")
        self.first_index = 0
        self.last: Packet | None = None
        for event in events:
            if isinstance(event, Damage) and event.lost:
                self._hear(event.lost.start, Packet(event.lost[-1], b"", False, event.tail_samples))
            elif isinstance(event, Interval) and event.packets:
                if not event.pre_roll:
                    self._hear(event.packets[0].index, event.packets[-1])
                if event.verified:
                    self._offsets.append(event.offset)
                    self._packets.append(event.packets[0].index)

    def _hear(self, first_index: int, last: Packet) -> None:
        self.first_index, self.last = self.first_index if self.last else first_index, last

    def start_for(self, packet: int, history_packets: int) -> tuple[int, int] | None:
        """Return the offset and index of an interval early enough for `packet`, or None for the first."""
        sync = bisect_right(self._packets, packet) - 1
        earlier = bisect_right(self._packets, self._packets[sync] - history_packets) - 1 if sync > 0 else 0
        return (self._offsets[earlier], self._packets[earlier]) if earlier > 0 else None
