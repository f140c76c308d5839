"""Regroups one stream's bundles into intervals, each from a sync point to the next: the archive's unit."""

from dataclasses import replace

from ...codec.container.layout import max_interval_packets
from ...codec.packets import Packet
from .bundles import Bundle, check_fit, pre_roll_packets


class Assembler:
    """With `keep_broken`, an interval that a loss cuts short is given out as it is; else it is dropped."""

    def __init__(self, *, keep_broken: bool) -> None:
        self._keep_broken = keep_broken
        self._head: Bundle | None = None  # describes the interval being gathered
        self._packets: list[Packet] = []

    @property
    def in_step(self) -> bool:
        """False while packets are being passed over for want of a sync point."""
        return self._head is not None

    def push(self, bundle: Bundle) -> list[Bundle]:
        """Return the intervals that `bundle` completes."""
        if self._head and self._head.info:
            check_fit(bundle, self._head.info)
        done: list[Bundle] = []
        for packet in bundle.packets:
            missing = bundle.missing if packet.index == bundle.start else 0
            if self._packets:
                expected = self._packets[-1].index + 1
                if packet.index < expected:
                    continue
                if packet.index - missing > expected or self._is_overlong():
                    done += self.flush(whole=False)
            if packet.sync and bundle.info:
                done += self.flush(whole=True)
                later_ms = round(1000 * (packet.index - bundle.start) * bundle.info.packet_s)
                self._head = replace(bundle, captured_ms=bundle.captured_ms + later_ms, missing=missing)
            if self._head:
                self._packets.append(packet)
        return done + self.flush(whole=True) if bundle.is_last else done

    def flush(self, *, whole: bool) -> list[Bundle]:
        """Give up what is held; `whole` says that the sender made no more of it."""
        head, packets = self._head, tuple(self._packets)
        self._head, self._packets = None, []
        return [replace(head, packets=packets)] if head and (whole or self._keep_broken) else []

    def _is_overlong(self) -> bool:
        info = self._head.info if self._head else None
        return info is not None and len(self._packets) >= max_interval_packets(info)


def pre_roll(before: list[Bundle], interval: Bundle) -> list[Bundle]:
    """Return the last of `before` that a decoder needs to be exact from `interval` on; none if they lack."""
    needed = pre_roll_packets(interval.info) if interval.info else 0
    following = interval
    for count, earlier in enumerate(reversed(before), 1):
        if not following.continues(earlier):
            break
        if interval.start - earlier.start >= needed or earlier.start == 0 or earlier.missing or earlier.first:
            return before[-count:]
        following = earlier
    return []
