"""This machine's cores, and the threads that share the decoding of one file."""

import os
from functools import partial
from typing import TYPE_CHECKING

from ..codec.arguments import as_whole
from ..codec.errors import InputError
from ..codec.read_ahead import ReadAhead

if TYPE_CHECKING:
    from concurrent.futures import Executor

MAX_THREADS = 8  # synthesis stays in order, on the caller's thread, and keeps up with no more


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def read_ahead_on(threads: int | None) -> ReadAhead:
    """None means a thread for each core."""
    count = min(available_cores() if threads is None else as_whole(threads, "threads"), MAX_THREADS)
    if count < 1:
        raise InputError(f"threads is {threads!r}; give 1 or more, or None for one a core")
    return ReadAhead(count, partial(_pool, count))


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
