"""Turn folders and files into jobs that mirror their tree, and settle what needs no work."""

import os
import re
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ...codec.errors import InputError
from .jobs import Conversion, Job, Outcome, os_failure
from .provenance import LIST_NAME
from .reruns import is_plainly_current

_EXTENSION = re.compile(r"(?<=[^/\\])\.(?!\d+\Z)\w{1,5}\Z")
# Where systems and servers keep deleted files, old versions and their own data.
_SYSTEM_FOLDER = re.compile(
    r"\.Trash(es|-\d+|-Storage)?|\$RECYCLE\.BIN|RECYCLE[RD]|[#@]recycle|\.recycle|@Recently-Snapshot|[#.]snapshots?"
    r"|\.stversions|@eaDir|System Volume Information|\.Spotlight-V100|\.fseventsd|\.TemporaryItems"
    r"|\.DocumentRevisions-V100|__MACOSX|\.AppleDouble|\.melwire-.*",
    re.IGNORECASE,
)
# Hidden files hold settings and keys, and an output folder is often shared. "...And.cue" is a title.
_PRIVATE = re.compile(r"(?:^|[/\\])(?:\.(?!\.)|(?:Thumbs\.db|desktop\.ini)\Z)", re.IGNORECASE)
_LITTER = "._", ".trashed-", ".melwire-"  # macOS's side files, Android's deleted ones, and our own drafts


@dataclass
class BatchPlan:
    jobs: list[Job] = field(default_factory=list)  # largest first, so that workers end together
    settled: list[Outcome] = field(default_factory=list)  # done before, or impossible
    ignored: list[Path] = field(default_factory=list)  # found in a folder, and not an input
    others: list[Path] = field(default_factory=list)  # of those, the files that are somebody's, and no litter
    copies: list[Job] = field(default_factory=list)


def plan_archive(
    sources: Sequence[Path],
    folder: Path,
    conversion: Conversion,
    force: bool,
    replaces_stale: bool = False,
    is_copied: Callable[[Path], bool] | None = None,
) -> BatchPlan:
    """Mirror under `folder` the tree from the deepest folder that holds all `sources`.

    `is_copied` chooses among the files that are no inputs.
    """
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file, and several inputs need a folder; name one last")
    plan = BatchPlan()
    # Paths are text where they can be: pathlib would add a twentieth to a short clip's cost.
    root = os.path.commonpath([_absolute(path if path.is_dir() else path.parent) for path in sources])
    found = {_absolute(path): path for source in sources for path in find_inputs(source, conversion, plan)}
    by_target = defaultdict(list)
    for absolute, path in found.items():
        target = folder / _renamed(absolute[len(root) :].lstrip(os.sep), conversion.suffix)
        by_target[_as_compared(target)].append(Job(path, target, replaces_stale))
    # An output folder inside the tree holds the copies of an earlier run.
    real_folder, real_root = folder.resolve(), Path(root).resolve()
    is_inside = real_folder.is_relative_to(real_root)
    for path in dict.fromkeys(filter(is_copied, plan.others) if is_copied else ()):
        name = _absolute(path)[len(root) :].lstrip(os.sep)
        is_earlier_copy = is_inside and (real_root / name).is_relative_to(real_folder)
        if not (is_earlier_copy or _PRIVATE.search(name) or _as_compared(folder / name) in by_target):
            plan.copies.append(Job(path, folder / name, replaces_stale))
    copied = {job.source for job in plan.copies}
    plan.ignored = [path for path in plan.ignored if path not in copied]
    sizes = {}
    for rivals in by_target.values():
        for job in rivals:
            try:
                sizes[job.source] = job.source.stat().st_size
                outcome = _conflict(job, rivals, found)
                if (
                    not (outcome or force)
                    and job.target.is_file()
                    and is_plainly_current(conversion, job.source, job.target)
                ):
                    outcome = Outcome(job, "skipped")
            except OSError as error:
                outcome = os_failure(job, error)
            if outcome:
                plan.settled.append(outcome)
            else:
                plan.jobs.append(job)
    plan.jobs.sort(key=lambda job: -sizes[job.source])
    return plan


def _absolute(path: Path) -> str:
    return os.path.abspath(path)  # noqa: PTH100 (links stay, since the tree is the one the user sees)


def _as_compared(target: Path) -> str:
    return str(target) if sys.platform == "linux" else str(target).casefold()


def _renamed(path: str, suffix: str) -> str:
    """Replace an extension, but not the end of a name such as "take.001" or "Dr. Who"."""
    return _EXTENSION.sub("", path) + suffix


def _conflict(job: Job, rivals: list[Job], inputs: dict[str, Path]) -> Outcome | None:
    if len(rivals) > 1:
        other = next(rival.source for rival in rivals if rival is not job)
        return Outcome(
            job, "failed", error=f"{job.source} and {other} would both become {job.target}; rename one"
        )
    if _absolute(job.target) in inputs:
        return Outcome(job, "failed", error=f"{job.target} is an input, which is never replaced")
    return None


def find_inputs(source: Path, conversion: Conversion, plan: BatchPlan) -> Iterator[Path]:
    """Yield a named file, or the inputs under a folder; note the rest in `plan`."""
    if not source.is_dir():
        yield source
        return

    def note_unreadable(error: OSError) -> None:
        plan.settled.append(os_failure(Job(Path(error.filename), Path()), error))

    for parent, folders, names in os.walk(source, onerror=note_unreadable):
        here = Path(parent)
        plan.ignored += [here / name for name in folders if _SYSTEM_FOLDER.fullmatch(name)]
        folders[:] = sorted(name for name in folders if not _SYSTEM_FOLDER.fullmatch(name))
        plan.ignored += [path for name in folders if (path := here / name).is_symlink()]
        for name in sorted(set(names) - {LIST_NAME}):
            path = here / name
            is_litter = name.startswith(_LITTER)
            try:
                if not is_litter and (path.is_file() or not path.exists()) and conversion.accepts(path):
                    yield path
                else:
                    plan.ignored.append(path)
                    plan.others += [path] * (not is_litter and path.is_file())
            except OSError as error:
                note_unreadable(error)
