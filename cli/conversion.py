"""What the commands that convert files share: their paths, and the running of one file or a whole archive."""

import argparse
import contextlib
import dataclasses
import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from ..codec.errors import InputError, ModelError
from ..config.time_syntax import parse_seconds
from ..config.wording import as_flags
from ..files.batch.jobs import Conversion, Job, Outcome, Report, run_copy
from ..storage.paths import is_dash
from .progress import EXIT_DAMAGED, EXIT_FAILED, Progress, clock, naming, print_json, say, size


def positive_integer(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def seconds(text: str) -> float:
    try:
        return parse_seconds(text)
    except InputError as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def add_path_arguments(parser: argparse.ArgumentParser, input_help: str, output_help: str) -> None:
    parser.add_argument("inputs", nargs="+", metavar="IN", help=input_help)
    parser.add_argument("output", metavar="OUT", help=output_help)
    parser.add_argument("-f", "--force", action="store_true", help="replace existing outputs")
    parser.add_argument(
        "-u",
        "--update",
        action="store_true",
        help="in a folder, replace only the outputs that are out of date",
    )
    parser.add_argument("-q", "--quiet", action="store_true", help="print only warnings and errors")
    parser.add_argument("--json", action="store_true", help="print the summary as JSON")
    where = parser.add_argument_group("cores and clusters").add_mutually_exclusive_group()
    where.add_argument("-j", "--jobs", type=positive_integer, metavar="N", help="cores to use (default: all)")
    where.add_argument("--scheduler", metavar="ADDRESS", help="run on this Dask cluster")
    parser.epilog = "Put -- before names that start with a dash."


def add_extras_argument(parser: argparse.ArgumentParser, what: str = "a folder's other files") -> None:
    parser.add_argument("--no-extras", action="store_true", help=f"leave out {what}")


def is_companion(path: Path) -> bool:
    """Whether a file goes with the .mlw files beside it. Other audio is likely to be their originals."""
    from ..files.batch.provenance import EXTRAS_SUFFIX
    from ..files.recognising import MEDIA_SUFFIXES

    return path.suffix.lower() not in MEDIA_SUFFIXES or path.name.endswith(EXTRAS_SUFFIX)


def is_archive(args: argparse.Namespace) -> bool:
    names = [name for name in (*args.inputs, args.output) if not is_dash(name)]
    return len(args.inputs) > 1 or args.output.endswith(("/", os.sep)) or any(Path(n).is_dir() for n in names)


def convert(
    args: argparse.Namespace, conversion: Conversion, is_copied: Callable[[Path], bool] | None = None
) -> int:
    """`is_copied` chooses the other files of a folder that go into the output's."""
    if args.json and is_dash(args.output):
        raise InputError("--json and the output would both go to stdout; name an output file")
    started = time.monotonic()
    outcomes, copied, ignored = (
        _run_archive(args, conversion, is_copied if is_copied and not args.no_extras else None)
        if is_archive(args)
        else (_run_one(args, conversion), [], [])
    )
    done = [outcome.report for outcome in outcomes if outcome.status == "done"]
    failed = [outcome for outcome in outcomes if outcome.status == "failed"]
    summary = _Summary(
        done=len(done),
        skipped=len(outcomes) - len(done) - len(failed),
        failed=len(failed),
        damaged=sum(report.damaged for report in done),
        duration_s=round(sum(report.duration_s for report in done), 6),
        input_bytes=sum(report.input_bytes for report in done),
        output_bytes=sum(report.output_bytes for report in done),
        elapsed_s=round(time.monotonic() - started, 3),
    )
    left_out = sorted({what for report in done for what in report.left_out})
    sizes = summary.sizes(
        conversion.suffix == ".mlw" and not any(report.loses_sound or report.damaged for report in done)
    )
    if args.json:
        warnings = [
            {"input": str(o.job.source), "warning": as_flags(w)} for o in outcomes for w in o.report.warnings
        ]
        print_json(
            {
                **summary._asdict(),
                "saved_bytes": summary.input_bytes - summary.output_bytes,
                "failures": [{"input": str(o.job.source), "error": as_flags(o.error)} for o in failed],
                "warnings": warnings,
                "copied": [str(path) for path in copied],
                "ignored": [str(path) for path in ignored],
                "left_out": left_out,
                "not_kept": [
                    {"input": str(o.job.source), "what": o.report.left_out}
                    for o in outcomes
                    if o.report.left_out
                ],
            }
        )
    elif is_archive(args) and not args.quiet:
        if conversion.chooses_model and (left := [path for path in ignored if _is_left(path, args.output)]):
            say(
                f"melwire: {len(left)} file(s) or linked folder(s), such as {left[0]}, were not copied; "
                "keep them if you delete the originals"
            )
        say(summary.counts(len(copied), len(ignored)) + (f"; {sizes}" if done else ""))
    elif not args.quiet and not is_dash(args.output):
        say(f"{args.output}: {sizes}")
    return EXIT_FAILED if failed else EXIT_DAMAGED if summary.damaged else 0


def _is_left(ignored: Path, output: str) -> bool:
    is_in_output = ignored.parent.resolve().is_relative_to(Path(output).resolve())
    is_litter = ignored.name.startswith("._") or ignored.name in (".DS_Store", "Thumbs.db", "desktop.ini")
    return (ignored.is_file() or ignored.is_symlink()) and not (is_in_output or is_litter)


class _Summary(NamedTuple):
    done: int
    skipped: int
    failed: int
    damaged: int
    duration_s: float
    input_bytes: int
    output_bytes: int
    elapsed_s: float

    def counts(self, copied: int, ignored: int) -> str:
        others = {
            "already there": self.skipped,
            "damaged": self.damaged,
            "copied": copied,
            "ignored": ignored,
        }
        parts = [f"{count} {what}" for what, count in others.items() if count]
        return ", ".join([f"{self.done} done", f"{self.failed} failed", *parts])

    def sizes(self, is_saving: bool) -> str:
        text = f"{clock(self.duration_s)} of audio, {size(self.input_bytes)} -> {size(self.output_bytes)}"
        saved = self.input_bytes - self.output_bytes
        if is_saving and saved > 0:
            text += f", {size(saved)} saved ({saved / self.input_bytes:.1%})"
        return text


def _notices(report: Report) -> list[str]:
    not_kept = [f"not kept: {', '.join(report.left_out)}"] if report.left_out else []
    return [*map(as_flags, report.warnings), *not_kept]


def _run_one(args: argparse.Namespace, conversion: Conversion) -> list[Outcome]:
    if args.scheduler:
        raise InputError("--scheduler shares out the files of an archive; give a folder as the output")
    if args.update:
        raise InputError("--update brings a folder up to date; give a folder as the output, or use --force")
    with naming(args.inputs[0]):
        report = conversion.on_threads(args.jobs)(args.inputs[0], args.output, force=args.force)
    for warning in _notices(report):
        say(f"melwire: {'stdin' if is_dash(args.inputs[0]) else args.inputs[0]}: {warning}")
    return [Outcome(Job(Path(args.inputs[0]), Path(args.output)), "done", report)]


def _run_archive(
    args: argparse.Namespace, conversion: Conversion, is_copied: Callable[[Path], bool] | None
) -> tuple[list[Outcome], list[Path], list[Path]]:
    """Return the outcomes, the other files that now have a copy, and those that have none."""
    from ..files import decode_file as decoding
    from ..files.batch import cluster, planning, workers
    from ..files.cores import available_cores

    if any(map(is_dash, [*args.inputs, args.output])):
        raise InputError("'-' stands for one stream, and cannot go with a folder or several inputs")
    folder = Path(args.output)
    if (
        args.output.lower().endswith(tuple(f".{name}" for name in ("mlw", *decoding.FORMATS)))
        and not folder.is_dir()
    ):
        raise InputError(f"a folder or several inputs need a folder as the output, and {folder} names a file")
    plan = planning.plan_archive(
        [Path(name) for name in args.inputs], folder, conversion, args.force, args.update, is_copied
    )
    if not plan.jobs and not plan.settled:
        raise InputError(f"there is nothing to convert in {', '.join(args.inputs)}")
    if args.scheduler:
        portable = dataclasses.replace(conversion, model=conversion.model.from_anywhere()).on_threads(1)
        running = cluster.run_on_cluster(portable, plan.jobs, args.force, args.scheduler)
    else:
        cores = args.jobs or available_cores()
        threads = cores // max(1, min(cores, len(plan.jobs)))
        running = workers.run_locally(conversion.on_threads(threads), plan.jobs, args.force, cores)
    outcomes = list(plan.settled)
    with contextlib.closing(running), Progress(len(plan.jobs), hidden=args.quiet) as progress:
        for outcome in plan.settled:
            _tell(outcome, progress)
        for outcome in running:
            if outcome.is_fatal:
                raise ModelError(outcome.error)
            outcomes.append(outcome)
            _tell(outcome, progress)
            progress.advance()
        copies = [run_copy(job, args.force) for job in plan.copies]
        for outcome in copies:
            _tell(outcome, progress)
    outcomes += [outcome for outcome in copies if outcome.status == "failed"]
    return outcomes, [outcome.job.source for outcome in copies if outcome.status == "done"], plan.ignored


def _tell(outcome: Outcome, progress: Progress) -> None:
    for message in filter(None, [*_notices(outcome.report), as_flags(outcome.error)]):
        named = str(outcome.job.source) in message
        progress.say(f"melwire: {message}" if named else f"melwire: {outcome.job.source}: {message}")
