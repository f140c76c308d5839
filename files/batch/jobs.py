"""One file's worth of work, and what came of it. Both travel between processes."""

from abc import ABC, abstractmethod
from collections.abc import Generator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Literal, NamedTuple, Self, TypeVar

from ...codec.errors import MelwireError, ModelError
from ...models import ModelChoice
from ...storage.paths import PathOrDash

_COARSE_CLOCK_NS = 2 * 10**9  # FAT's
Result = TypeVar("Result")


@dataclass
class Report:
    duration_s: float = 0.0
    input_bytes: int = 0
    output_bytes: int = 0
    warnings: list[str] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)  # what the output could not keep
    damaged: bool = False
    loses_sound: bool = False  # more than lossy coding does; `warnings` says what


Steps = Generator[None, None, Result]  # it pauses between the stages of its work


class Conversion(ABC):
    """Encoding, decoding or stripping, with its settings."""

    __dataclass_fields__: ClassVar[dict[str, Any]]
    model: ModelChoice

    @property
    def suffix(self) -> str:
        """Of the files that it makes in a folder."""
        return ".mlw"

    def on_threads(self, threads: int | None) -> Self:
        """Return the same, allowed this many threads for one file, or with None one for each core."""
        return self

    @abstractmethod
    def accepts(self, path: Path) -> bool:
        """Tell whether a file found in a folder is meant as an input."""

    @abstractmethod
    def steps(
        self, source: PathOrDash, target: PathOrDash, force: bool, mtime_ns: int | None
    ) -> Steps[Report]:
        """Convert one file. Nothing is left behind if it is closed early."""

    def __call__(
        self, source: PathOrDash, target: PathOrDash, *, force: bool = False, mtime_ns: int | None = None
    ) -> Report:
        return _in_step([self.steps(source, target, force, mtime_ns)])[0]


def _in_step(works: Sequence[Steps[Result]]) -> list[Result]:
    """Take all through one stage, and then all through the next."""
    results: dict[int, Result] = {}
    try:
        while len(results) < len(works):
            for number, work in enumerate(works):
                try:
                    if number not in results:
                        next(work)
                except StopIteration as end:
                    results[number] = end.value
    finally:
        for work in works:
            work.close()
    return [results[number] for number in range(len(works))]


class Job(NamedTuple):
    source: Path
    target: Path


@dataclass(frozen=True)
class Outcome:
    job: Job
    status: Literal["done", "skipped", "failed"]
    report: Report = field(default_factory=Report)
    error: str = ""
    is_fatal: bool = False  # every other job would fail in the same way


def prior_outcome(job: Job) -> Outcome | None:
    """Judge an output that is already there. Outputs appear whole, and carry their input's time."""
    if not job.target.is_file():
        return None
    source, target = job.source.stat(), job.target.stat()
    slack_ns = 0 if target.st_mtime_ns % 10**7 else _COARSE_CLOCK_NS
    if target.st_mtime_ns + slack_ns >= source.st_mtime_ns and target.st_size:
        return Outcome(job, "skipped")
    state = "older than its input" if target.st_size else "empty"
    return Outcome(job, "failed", error=f"{job.target} exists but is {state}; delete it, or add `force=True`")


def run_jobs(conversion: Conversion, jobs: Sequence[Job], force: bool) -> list[Outcome]:
    """Open all, then code all, then store all.

    The codec fills the processor's caches, so a short clip's other work takes a third of the time when
    it follows that of another clip. They also share the wait for the disk.
    """
    return _in_step([_job_steps(conversion, job, force) for job in jobs])


def run_job(conversion: Conversion, job: Job, force: bool) -> Outcome:
    return run_jobs(conversion, [job], force)[0]


def _job_steps(conversion: Conversion, job: Job, force: bool) -> Steps[Outcome]:
    """Never raise, so that one bad file stops no other."""
    try:
        # A cluster repeats the jobs of a lost worker, which may have finished them.
        if not force and (prior := prior_outcome(job)):
            return prior
        mtime_ns = job.source.stat().st_mtime_ns
        if not (folder := job.target.parent).is_dir():
            folder.mkdir(parents=True, exist_ok=True)
        return Outcome(job, "done", (yield from conversion.steps(job.source, job.target, force, mtime_ns)))
    except MelwireError as error:
        return Outcome(job, "failed", error=str(error), is_fatal=isinstance(error, ModelError))
    except OSError as error:
        return os_failure(job, error)
    except Exception as error:
        return Outcome(job, "failed", error=f"unexpected {type(error).__name__}: {error}")


def os_failure(job: Job, error: OSError) -> Outcome:
    return Outcome(job, "failed", error=f"{error.filename or job.source}: {error.strerror or error}")
