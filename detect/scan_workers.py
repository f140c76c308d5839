"""Shares a scan's jobs among this machine's cores, or among a Dask cluster's workers."""

import contextlib
import multiprocessing
import os
import secrets
import threading
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Executor, Future, ProcessPoolExecutor, wait
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TypeVar

from ..codec.errors import MelwireError, ModelError
from ..config.detect import detectors_seen_from
from ..files.batch.cluster import cluster_client
from ..files.batch.workers import children_ignore_ctrl_c
from .choice import DetectorChoice, loaded_once
from .scan_jobs import OnProgress, ScanJob, ScanResult
from .scanner import DetectorSet

Job = TypeVar("Job", bound=ScanJob)
_FEWEST_SHARED_BYTES = 1 << 20  # less is done before a worker would have started
_MOST_SUBMITTED = 1000


def _attempt(job: ScanJob, detectors: DetectorSet, on_progress: OnProgress) -> ScanResult:
    """One bad file stops no other, but a detector that fails would fail on all."""
    try:
        return job.run(detectors, on_progress)
    except ModelError:
        raise
    except MelwireError as error:
        return ScanResult(error=str(error))
    except OSError as error:
        return ScanResult(error=str(error.strerror or error))


def _work(job: ScanJob, choice: DetectorChoice, run_id: str) -> ScanResult:
    return _attempt(job, loaded_once(choice, run_id), lambda _: None)


def _start_worker() -> None:
    def die_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=die_with_parent, daemon=True).start()


class ScanWorkers:
    """`choice` is loaded here at once, so that a wrong one fails before any audio is read."""

    def __init__(self, choice: DetectorChoice, cores: int, scheduler: str | None = None) -> None:
        self.detectors = replace(choice, threads=cores).load()
        names = detectors_seen_from(map(str, choice.detectors), Path.cwd())
        self._choice, self._run_id = replace(choice, detectors=names), secrets.token_hex(8)
        self._cores, self._scheduler = cores, scheduler

    def run(
        self, jobs: Sequence[Job], on_progress: Callable[[Job, float], None]
    ) -> Generator[tuple[Job, ScanResult], None, None]:
        """Yield each job's result as it comes. Closing the generator stops the workers."""
        workers = min(self._cores, len(jobs))
        is_small = workers < 2 or sum(job.size_bytes for job in jobs) < _FEWEST_SHARED_BYTES
        if not jobs or (is_small and not self._scheduler):
            for job in jobs:
                yield job, _attempt(job, self.detectors, partial(on_progress, job))
            return
        choice = replace(self._choice, threads=1 if self._scheduler else self._cores // workers)
        waiting = iter(sorted(jobs, key=lambda job: -job.size_bytes))  # so that all workers end together
        running: dict[Future[ScanResult], Job] = {}
        with self._executor(workers) as executor:
            while True:
                try:
                    for job in islice(
                        waiting, (_MOST_SUBMITTED if self._scheduler else 2 * workers) - len(running)
                    ):
                        with children_ignore_ctrl_c():  # this may start a worker
                            running[executor.submit(_work, job, choice, self._run_id)] = job
                    results = [
                        (running.pop(one), one.result()) for one in wait(running, None, FIRST_COMPLETED).done
                    ]
                except MelwireError:
                    raise
                except Exception as error:
                    raise MelwireError(f"a worker was lost ({error!r}); run again to do the rest") from error
                if not results:
                    return
                yield from results

    @contextlib.contextmanager
    def _executor(self, workers: int) -> Iterator[Executor]:
        if self._scheduler:
            with cluster_client(self._scheduler) as client:
                yield client.get_executor(pure=False)
            return
        others = set(multiprocessing.active_children())
        # OpenVINO's threads would not survive a fork.
        with ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _start_worker) as pool:
            try:
                yield pool
            except BaseException:
                for worker in set(multiprocessing.active_children()) - others:
                    worker.terminate()
                raise
