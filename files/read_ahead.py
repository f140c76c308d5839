"""A long file's coming stretches, decoded early on other cores. Like a seek, each equals a full decode."""

import contextlib
import os
from collections import deque
from collections.abc import Callable
from typing import TYPE_CHECKING

from ..codec.arguments import as_whole
from ..codec.errors import InputError
from ..codec.history import History
from ..codec.packets import Decoded, Packet, StreamInfo
from ..codec.timeline import Timeline
from .cores import available_cores

if TYPE_CHECKING:
    from concurrent.futures import Executor, Future

MAX_THREADS = 8
_LEAST_INTERVALS, _MOST_INTERVALS = 4, 32  # of a stretch, which costs one more to start
_STRETCH_VALUES = 1 << 21  # of audio, within those limits

_Stretch = tuple[list[Packet], list[Packet]]  # what it depends on, and its own packets


class ReadAhead:
    """The Lookahead of a FileDecoder. Any stretch may be left to its caller, who gets the same audio."""

    def __init__(self, threads: int, info: StreamInfo, new_timeline: Callable[[], Timeline]) -> None:
        self._threads, self._new_timeline, self._history = threads, new_timeline, History(info)
        interval_values = info.interval_packets * info.packet_samples * info.channels
        intervals = min(max(_STRETCH_VALUES // interval_values, _LEAST_INTERVALS), _MOST_INTERVALS)
        self._stretch_packets, self._least_packets = (
            count * info.interval_packets for count in (intervals, _LEAST_INTERVALS)
        )
        self.reach_packets = (threads + 3) * self._stretch_packets
        self._waiting: deque[_Stretch] = deque()
        self._started: deque[tuple[list[Packet], Future[list[Decoded]]]] = deque()
        self._ready: deque[tuple[Packet, Decoded]] = deque()

    def add(self, packet: Packet, is_wanted: bool) -> None:
        if is_wanted and packet.sync and not (self._waiting and self._is_open(self._waiting[-1])):
            self._waiting.append((self._history.leading_to(packet), []))
        if is_wanted and self._waiting:
            self._waiting[-1][1].append(packet)
        self._history.add(packet)

    def _is_open(self, stretch: _Stretch) -> bool:
        return len(stretch[1]) < self._stretch_packets

    def take(self, packet: Packet, horizon: int, has_all: bool) -> Decoded | None:
        while self._waiting and self._waiting[0][1][0].index <= packet.index:
            self._waiting.popleft()  # the caller has reached it first
        self._start_stretches(horizon, has_all)
        while not self._ready and self._started and self._started[0][0][0].index <= packet.index:
            packets, future = self._started.popleft()
            self._ready.extend(zip(packets, future.result(), strict=True))
        while self._ready and self._ready[0][0].index <= packet.index:
            done, decoded = self._ready.popleft()
            if done is packet:
                return decoded
        return None

    def _start_stretches(self, horizon: int, has_all: bool) -> None:
        waiting = self._waiting
        while len(waiting) > (not has_all) and len(self._started) <= self._threads:
            earlier, packets = waiting[0]
            if len(packets) < self._least_packets or packets[self._least_packets - 1].index > horizon:
                return
            waiting.popleft()
            with contextlib.suppress(RuntimeError):  # a pool takes no work once the main thread has ended
                self._started.append((packets, _pool(self._threads).submit(self._decode, earlier, packets)))

    def _decode(self, earlier: list[Packet], packets: list[Packet]) -> list[Decoded]:
        timeline, decoded = self._new_timeline(), list[Decoded]()
        for packet in earlier:
            timeline.pre_roll(packet)
        for packet in packets:
            timeline.skip_to(packet.index)
            decoded += timeline.push(packet)
        return decoded


def read_ahead_on(threads: int | None) -> Callable[[StreamInfo, Callable[[], Timeline]], ReadAhead] | None:
    """None means a thread for each core."""
    count = min(available_cores() if threads is None else as_whole(threads, "threads"), MAX_THREADS)
    if count < 1:
        raise InputError(f"threads is {threads!r}; give 1 or more, or None for one a core")
    return (lambda info, new_timeline: ReadAhead(count, info, new_timeline)) if count > 1 else None


_pools: dict[int, "Executor"] = {}


def _pool(threads: int) -> "Executor":
    from concurrent.futures import ThreadPoolExecutor

    return _pools.get(threads) or _pools.setdefault(threads, ThreadPoolExecutor(threads, "melwire-decode"))


def _finish_jobs() -> None:
    """Threads do not survive a fork: a child would wait for their jobs, and for the locks that they held."""
    while _pools:
        _pools.popitem()[1].shutdown()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_finish_jobs, after_in_child=_pools.clear)
