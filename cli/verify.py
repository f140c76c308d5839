"""`melwire verify`."""

import argparse
from pathlib import Path
from typing import Any

from ..codec.errors import InputError, MelwireError
from ..files.batch.planning import BatchPlan, find_inputs
from ..files.decode_file import Decoding
from ..files.findings import describe_span
from ..files.inspecting import inspect
from .flags import add_settings, read_settings
from .progress import EXIT_DAMAGED, EXIT_FAILED, clock, print_json, print_line


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("inputs", nargs="+", metavar="FILE", help=".mlw files, folders, or - for stdin")
    parser.add_argument("--json", action="store_true", help="print JSON")
    parser.add_argument("-q", "--quiet", action="store_true", help="do not list valid files")
    add_settings(parser, "verify")


def _unreadable(path: Path, error: str) -> tuple[dict[str, Any], list[str]]:
    return {"file": str(path), "status": "unreadable", "error": error}, [f"{path}: unreadable: {error}"]


def _check(path: Path) -> tuple[dict[str, Any], list[str]]:
    """Return the verdict for JSON, and as lines."""
    try:
        contents = inspect(path)
    except MelwireError as error:
        return _unreadable(path, str(error))
    except OSError as error:
        return _unreadable(path, error.strerror or str(error))
    status = "damaged" if contents.damage else "ok"
    verdict = {
        "file": str(path),
        "status": status,
        "duration_s": contents.duration_s,
        "sound_intervals": contents.intervals,
        "damage": [finding._asdict() for finding in contents.findings],
        "gaps_s": contents.gaps_s,
    }
    return verdict, [
        f"{path}: {status}; {clock(contents.duration_s)}, {contents.intervals} valid sync intervals",
        *(f"  {finding}" for finding in contents.findings),
        *(f"  nothing was recorded {describe_span(*gap_s)}" for gap_s in contents.gaps_s),
    ]


def run(args: argparse.Namespace) -> int:
    read_settings("verify", args)  # it needs no model, but takes the flags and the file that the others do
    plan, verdicts = BatchPlan(), []

    def tell(verdict: dict[str, Any], lines: list[str]) -> None:
        verdicts.append(verdict)
        if not args.json and not (args.quiet and verdict["status"] == "ok"):
            for line in lines:
                print_line(line)

    for name in args.inputs:
        for path in find_inputs(Path(name), Decoding(), plan):
            tell(*_check(path))
    for outcome in plan.settled:
        tell(*_unreadable(outcome.job.source, outcome.error))
    if not verdicts:
        raise InputError(f"there are no .mlw files in {', '.join(args.inputs)}")
    if args.json:
        print_json(verdicts)
    statuses = {verdict["status"] for verdict in verdicts}
    return EXIT_FAILED if "unreadable" in statuses else EXIT_DAMAGED if "damaged" in statuses else 0
