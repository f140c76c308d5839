"""Run jobs on this machine's cores.

Each worker is a process that loads the model once. Unlike in the standard library's pools, a worker that
dies costs only the file that it was working on.
"""

import contextlib
import multiprocessing
import signal
import sys
import threading
import time
from collections import deque
from collections.abc import Generator, Iterator, Sequence
from multiprocessing.connection import Connection, wait
from pathlib import Path

from .jobs import Conversion, Job, Outcome, run_job, run_jobs

# A worker takes short clips together. Each holds up to four files open, and macOS allows 256.
_BATCH_S, _MAX_BATCH_JOBS = 1.0, 56
_UNREPORTED = "the worker died before it could say what was not kept; delete the output, and run again"


def _serve(connection: Connection, conversion: Conversion, force: bool, inherited: list[Connection]) -> None:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())  # unwinds, and so removes a draft
    for parents_end in inherited:  # or the death of the parent would go unnoticed
        parents_end.close()
    with contextlib.suppress(EOFError, ConnectionError):
        while True:
            jobs = [
                Job(Path(source), Path(target), replaces) for source, target, replaces in connection.recv()
            ]
            outcomes = run_jobs(conversion, jobs, force)
            connection.send([(each.status, each.report, each.error, each.is_fatal) for each in outcomes])


@contextlib.contextmanager
def children_ignore_ctrl_c() -> Iterator[None]:
    """They inherit this, and so print no traceback even while they start. The parent stops them."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)


def _can_fork() -> bool:
    """A fork saves starting Python again, but threads, such as OpenVINO's, do not survive it."""
    return sys.platform == "linux" and threading.active_count() == 1 and "openvino" not in sys.modules


class _Worker:
    def __init__(self, conversion: Conversion, force: bool, others: Sequence["_Worker"]) -> None:
        self.connection, theirs = multiprocessing.Pipe()
        self._process: multiprocessing.process.BaseProcess
        if _can_fork():
            arguments = (theirs, conversion, force, [worker.connection for worker in (*others, self)])
            self._process = multiprocessing.get_context("fork").Process(target=_serve, args=arguments)
        else:
            arguments = (theirs, conversion, force, [])
            self._process = multiprocessing.get_context("spawn").Process(target=_serve, args=arguments)
        self._process.daemon = True
        with children_ignore_ctrl_c():
            self._process.start()
        theirs.close()
        self.is_alive = True
        self.held: list[Job] = []
        self._begun_s, self._done_jobs = 0.0, 0

    def begin(self, waiting: deque[Job], most_jobs: int) -> None:
        """Take as many jobs as fill _BATCH_S at the pace of the last."""
        now_s = time.monotonic()
        by_pace = int(self._done_jobs * _BATCH_S / max(now_s - self._begun_s, 1e-3))
        self._begun_s, count = now_s, max(1, min(by_pace, most_jobs, _MAX_BATCH_JOBS))
        self.held = [waiting.popleft() for _ in range(count)]
        with contextlib.suppress(ConnectionError):  # `outcomes` reports it
            self.connection.send(
                [(str(job.source), str(job.target), job.replaces_stale) for job in self.held]
            )

    def outcomes(self) -> list[Outcome]:
        jobs, self.held = self.held, []
        try:
            outcomes = [
                Outcome(job, *result) for job, result in zip(jobs, self.connection.recv(), strict=True)
            ]
        except (EOFError, OSError):
            self.stop()
            reason = f"the worker died (exit status {self._process.exitcode}); run again to retry this file"
            return [Outcome(job, "failed", error=reason) for job in jobs]
        self._done_jobs = sum(each.status == "done" for each in outcomes)  # a long file can fail quickly
        return outcomes

    def stop(self) -> None:
        self.is_alive = False
        self._process.terminate()
        self.connection.close()
        self._process.join(5)
        self._process.kill()


def run_locally(
    conversion: Conversion, jobs: Sequence[Job], force: bool, workers: int
) -> Generator[Outcome, None, None]:
    """Yield each job's outcome as it comes. Closing the generator stops the workers."""
    if len(jobs) == 1:
        yield run_job(conversion, jobs[0], force)
        return
    waiting, suspects = deque(jobs), set[Job]()
    living: list[_Worker] = []
    try:
        while waiting or any(worker.held for worker in living):
            while waiting and (len(living) < workers or not all(worker.held for worker in living)):
                if all(worker.held for worker in living):
                    living.append(_Worker(conversion, force, living))
                idle = next(worker for worker in living if not worker.held)
                share = len(waiting) // (2 * workers - 1)  # so that all end together
                idle.begin(waiting, 1 if waiting[0] in suspects else share)
            ready = wait([worker.connection for worker in living if worker.held])
            for worker in [worker for worker in living if worker.connection in ready]:
                outcomes = worker.outcomes()
                if not worker.is_alive:
                    living.remove(worker)
                if not worker.is_alive and len(outcomes) > 1:  # each is tried alone, to find the cause
                    suspects.update(outcome.job for outcome in outcomes)
                    waiting.extendleft(outcome.job for outcome in reversed(outcomes))
                    continue
                for outcome in outcomes:
                    is_unreported = outcome.status == "skipped" and outcome.job in suspects
                    yield Outcome(outcome.job, "failed", error=_UNREPORTED) if is_unreported else outcome
    finally:
        for worker in living:
            worker.stop()
