"""The one rule of seeking: which earlier packets a decoder must hear, to give what a full decode gives."""

from collections import deque

from .packets import FRAMES_PER_S, Packet, StreamInfo

HISTORY_FRAMES = 16  # concealment depends on no audio further back
_MAX_RUN_PACKETS = 4 * FRAMES_PER_S  # twice the longest interval; a live stream may never sync


def history_packets(info: StreamInfo) -> int:
    return -(-HISTORY_FRAMES // info.packet_frames)


class History:
    """A stream's last packets, in order, from a sync point that is far enough before the newest one."""

    def __init__(self, info: StreamInfo) -> None:
        self._reach = history_packets(info)
        self._runs: deque[list[Packet]] = deque()  # each from a sync point

    def add(self, packet: Packet) -> None:
        runs = self._runs
        if packet.sync:
            # By the sync point before this one, so that this one can be taken back.
            while len(runs) > 1 and runs[1][0].index <= runs[-1][0].index - self._reach:
                runs.popleft()
            runs.append([packet])
        elif runs and len(runs[-1]) < _MAX_RUN_PACKETS:
            runs[-1].append(packet)

    def take_back(self, packet: Packet) -> None:
        if self._runs and self._runs[-1][-1] is packet:
            self._runs[-1].pop()
            if packet.sync:
                self._runs.pop()

    def leading_to(self, packet: Packet | None = None) -> list[Packet]:
        """Return those that `packet` depends on, or else that any loss after the last one does."""
        runs = list(self._runs)
        newest = packet if packet and packet.sync else runs[-1][0] if runs else None
        starts = [at for at, run in enumerate(runs) if newest and run[0].index <= newest.index - self._reach]
        return [kept for run in runs[max(starts, default=0) :] for kept in run]
