"""The bytes used today, by a clock that may be wrong and may be set at any moment.

Only a midnight that really comes renews the count, which the time since boot shows. When the clock is set
back, or to a date that the count has already covered, the count stays. When it is set forward to a new date,
what was used since boot moves with it. What was used before the boot stays behind, for a board without a
battery wakes up in the past, and learns only from that step that a night has gone by.
"""

import contextlib
import time
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import Any

_BOOT_ID = Path("/proc/sys/kernel/random/boot_id")
_BACK_S, _FORWARD_S = 12 * 3600, 3600  # after a smaller step over midnight, the old clock ends the day
_REMEMBERED_DAYS = 8


def _clocks_s() -> tuple[float, float]:
    """Return the Unix time, and one that is never set. On Linux that counts a suspend."""
    steady = getattr(time, "CLOCK_BOOTTIME", None)
    return time.time(), time.monotonic() if steady is None else time.clock_gettime(steady)


def _boot_id() -> str | None:
    with contextlib.suppress(OSError):
        return _BOOT_ID.read_text().strip()
    return None


def _day(unix_s: float) -> str:
    return date.fromtimestamp(unix_s).isoformat()


@dataclass
class DayCount:
    used_bytes: int = 0
    _since_boot_bytes: int = 0  # of those
    _days: list[str] = field(
        default_factory=list
    )  # that the clock showed during this count, the present last
    _boot_s: float | None = None  # the Unix time of the boot, by the clock when it was last read

    @classmethod
    def restored(cls, stored: dict[str, Any]) -> "DayCount":
        clock = stored.pop("clock", {})
        ((day, used_bytes),) = stored.items()
        count = cls(int(used_bytes), 0, [*map(str, clock.get("earlier_days", [])), day])
        if clock.get("boot") and clock["boot"] == _boot_id():
            count._since_boot_bytes, count._boot_s = int(clock["since_boot_bytes"]), float(clock["boot_s"])
        return count

    def stored(self, ahead_bytes: int) -> dict[str, Any]:
        self.follow_clock()
        clock = {
            "boot": _boot_id(),
            "boot_s": self._boot_s,
            "since_boot_bytes": self._since_boot_bytes + ahead_bytes,
            "earlier_days": self._days[:-1],
        }
        return {self._days[-1]: self.used_bytes + ahead_bytes, "clock": clock}

    def add(self, size_bytes: int) -> None:
        self.used_bytes += size_bytes
        self._since_boot_bytes += size_bytes

    def follow_clock(self) -> bool:
        """Return whether the date has changed."""
        now_s, steady_s = _clocks_s()
        unstepped_s = now_s if self._boot_s is None else self._boot_s + steady_s
        today, last = _day(now_s), self._days[-1] if self._days else ""
        has_midnight_come = _day(unstepped_s) > last
        is_known = today in self._days and not (has_midnight_come and self._boot_s is not None)
        is_correction = self._boot_s is not None and -_BACK_S < now_s - unstepped_s < _FORWARD_S
        if today != last and is_correction and not has_midnight_come:
            return False
        self._boot_s = now_s - steady_s
        if today == last:
            return False
        if today > last and not is_known:
            if has_midnight_come:
                self._since_boot_bytes, self._days = 0, []
            self.used_bytes = self._since_boot_bytes
        self._days = [*(day for day in self._days if day != today), today][-_REMEMBERED_DAYS:]
        return True
