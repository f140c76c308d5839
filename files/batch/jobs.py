"""One file's worth of work, and what came of it. Both travel between processes."""

from abc import ABC, abstractmethod
from collections.abc import Generator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Literal, NamedTuple, Self, TypeVar

from ...codec.container.layout import is_mlw
from ...codec.errors import MelwireError, ModelError
from ...models import ModelChoice
from ...storage.atomic import ExistsError
from ...storage.paths import PathOrDash, is_dash
from .chosen_settings import chosen_model_id, chosen_values
from .provenance import EXTRAS_SUFFIX, Provenance, record_provenance
from .reruns import staleness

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
    """Encoding, decoding, stripping or cutting, with its settings."""

    __dataclass_fields__: ClassVar[dict[str, Any]]
    chooses_model: ClassVar[bool] = False  # as opposed to using the one that its input needs
    model: ModelChoice

    @property
    def suffix(self) -> str:
        """Of the files that it makes in a folder."""
        return ".mlw"

    @cached_property
    def chosen_settings(self) -> dict[str, object]:
        model_id = self.chooses_model and chosen_model_id(self.model)
        return chosen_values(self) | ({"model": model_id} if model_id else {})

    @cached_property
    def settings_text(self) -> str:
        return f"{type(self).__name__} {sorted(self.chosen_settings.items())}"

    def provenance_of(self, source: PathOrDash) -> bytes:
        """Return what an output's header says of its making. A pipe leaves nothing to say."""
        if is_dash(source) or not (path := Path(source)).is_file():
            return b""
        return Provenance.of(path, self.settings_text).pack()

    def on_threads(self, threads: int | None) -> Self:
        """Return the same, allowed this many threads for one file, or with None one for each core."""
        return self

    def accepts(self, path: Path) -> bool:
        """Tell whether a file found in a folder is meant as an input. Most conversions take .mlw files."""
        if path.suffix.lower() == ".mlw":
            return True
        with path.open("rb") as file:
            return is_mlw(file.read(8))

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
    replaces_stale: bool = False


@dataclass(frozen=True)
class Outcome:
    job: Job
    status: Literal["done", "skipped", "failed"]
    report: Report = field(default_factory=Report)
    error: str = ""
    is_fatal: bool = False  # every other job would fail in the same way


def prior_outcome(conversion: Conversion, job: Job) -> Outcome | None:
    """Judge an output that is already there. None says to make it."""
    if not job.target.is_file():
        return None
    if not (stale := staleness(conversion, job.source, job.target)):
        return Outcome(job, "skipped")
    if stale.is_replaceable(job.target):
        fix = "add `update=True` to replace such outputs"
        return (
            None
            if job.replaces_stale
            else Outcome(job, "failed", error=f"{job.target} {stale.reason}; {fix}")
        )
    edited = ", and holds edits by `melwire tag`" * stale.provenance.is_edited
    return Outcome(
        job, "failed", error=f"{job.target} {stale.reason}{edited}; move it away, or add `force=True`"
    )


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
        if not force and (prior := prior_outcome(conversion, job)):
            return prior
        mtime_ns = job.source.stat().st_mtime_ns
        if not (folder := job.target.parent).is_dir():
            folder.mkdir(parents=True, exist_ok=True)
        provenance = b"" if conversion.suffix == ".mlw" else conversion.provenance_of(job.source)
        force = force or (job.replaces_stale and job.target.is_file())
        report = yield from conversion.steps(job.source, job.target, force, mtime_ns)
        if provenance:
            record_provenance(job.target, Provenance.unpack(provenance))
        return Outcome(job, "done", report)
    except MelwireError as error:
        return Outcome(job, "failed", error=str(error), is_fatal=isinstance(error, ModelError))
    except OSError as error:
        return os_failure(job, error)
    except Exception as error:
        return Outcome(job, "failed", error=f"unexpected {type(error).__name__}: {error}")


def run_copy(job: Job, force: bool) -> Outcome:
    """A file that differs is replaced in an update, unless it was edited after its original."""
    from ..extras import copy_file

    holds_tracks = job.target.name.endswith(EXTRAS_SUFFIX)  # perhaps of an input, saved a moment ago
    try:
        job.target.parent.mkdir(parents=True, exist_ok=True)
        mtime_ns = job.source.stat().st_mtime_ns
        is_stale = job.replaces_stale and job.target.is_file() and job.target.stat().st_mtime_ns <= mtime_ns
        copy_file(job.source, job.target, (force or is_stale) and not holds_tracks, mtime_ns)
    except ExistsError:
        fix = "`update=True` replaces it if it is older, and `force=True` in any case"
        fix = "rename or delete one of them" if holds_tracks else fix
        return Outcome(job, "failed", error=f"{job.target} differs from {job.source}; {fix}")
    except MelwireError as error:
        return Outcome(job, "failed", error=str(error))
    except OSError as error:
        return os_failure(job, error)
    return Outcome(job, "done")


def os_failure(job: Job, error: OSError) -> Outcome:
    return Outcome(job, "failed", error=f"{error.filename or job.source}: {error.strerror or error}")
