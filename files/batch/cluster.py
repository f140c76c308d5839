"""Run jobs on a Dask cluster whose workers have Melwire and see the files at the same paths."""

import contextlib
import dataclasses
from collections.abc import Generator, Iterator, Sequence
from itertools import islice
from typing import Any

from ...codec.errors import InputError
from .jobs import Conversion, Job, Outcome, run_job

CONNECT_TIMEOUT_S = 10
WORKER_TIMEOUT_S = 60
_MAX_SUBMITTED = 2000  # keeps a large cluster busy without loading a whole archive into its scheduler


@contextlib.contextmanager
def cluster_client(address: str) -> Iterator[Any]:
    """Yield a Dask client of a scheduler that has a worker."""
    try:
        import distributed
    except ImportError:
        raise InputError(
            "--scheduler needs Dask; in Melwire's checkout, run: pip install '.[cluster]'"
        ) from None
    try:
        client = distributed.Client(address, timeout=CONNECT_TIMEOUT_S, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise InputError(f"no Dask scheduler answers at {address} ({error}); check the address") from None
    with client:
        try:
            client.wait_for_workers(1, timeout=WORKER_TIMEOUT_S)
        except TimeoutError:
            raise InputError(
                f"the scheduler at {address} has no workers; run `dask worker {address}`"
            ) from None
        yield client


def run_on_cluster(
    conversion: Conversion, jobs: Sequence[Job], force: bool, address: str
) -> Generator[Outcome, None, None]:
    """Yield each job's outcome as it comes. Dask gives the jobs of a lost worker to another."""
    with cluster_client(address) as client:
        import distributed

        waiting, submitted = iter(jobs), {}
        finished = distributed.as_completed(loop=client.loop)

        def submit(count: int) -> None:
            for job in islice(waiting, count):
                absolute = job._replace(source=job.source.absolute(), target=job.target.absolute())
                future = client.submit(run_job, conversion, absolute, force, pure=False)
                submitted[future.key] = job
                finished.add(future)

        submit(_MAX_SUBMITTED)
        for future in finished:
            job = submitted.pop(future.key)
            try:
                outcome = dataclasses.replace(future.result(), job=job)
            except Exception as error:  # the job killed one worker after another, or the scheduler is gone
                outcome = Outcome(job, "failed", error=f"the cluster could not run this job: {error!r}")
            if client.status == "running":
                submit(1)
            yield outcome
        for job in waiting:
            yield Outcome(job, "failed", error="the scheduler was lost; run again to do the rest")
