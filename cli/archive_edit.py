"""melwire archive retime|rename|remove DIR --node NAME"""

import argparse
import contextlib
import json
import sys
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from ..codec.errors import InputError
from ..config.time_syntax import parse_seconds
from ..stream.archive.edit.editor import Editor
from ..stream.archive.edit.plan import ALL_TIME, Change, Edit, Plan
from ..stream.archive.spans import LATEST_S, iso_time
from ..stream.wire.topics import check_node_name
from .archive_options import add_dating, add_span, read_span, read_time
from .progress import clock, print_json, print_line, say, size

_MAX_LISTED = 20
_OF_PRESENTATION = ("dir", "json", "yes", "dry_run", "force", "run_command")


def add_arguments(parser: argparse.ArgumentParser, action: str) -> None:
    parser.add_argument("--node", required=True, metavar="NAME", help="the node whose recordings these are")
    if action == "retime":
        shift = parser.add_mutually_exclusive_group(required=True)
        shift.add_argument("--later", metavar="D", help="move them later by so much, as in 90s or 1h30m")
        shift.add_argument("--earlier", metavar="D", help="move them earlier by so much")
        shift.add_argument("--start-time", metavar="T", help="move them so that the first starts then")
    elif action == "rename":
        parser.add_argument(
            "--new-name", required=True, metavar="NAME", help="a new node, or one that exists"
        )
    add_span(parser)
    add_dating(parser, of_trees=False)
    parser.add_argument("--stream", action="append", metavar="ID", help="only this stream; may be repeated")
    parser.add_argument(
        "--file",
        action="append",
        metavar="NAME",
        help="only source files of this name, which may have wildcards",
    )
    if action == "remove":
        parser.add_argument(
            "--superseded", action="store_true", help="only what later sendings have replaced"
        )
        parser.add_argument("--all", action="store_true", help="all of the node")
    else:
        parser.add_argument("--force", action="store_true", help="even onto a time that has other audio")
    consent = parser.add_mutually_exclusive_group()
    consent.add_argument("--dry-run", action="store_true", help="only say what would be done")
    consent.add_argument("--yes", action="store_true", help="do it without asking")


def run(args: argparse.Namespace) -> int:
    edit, editor = _read_edit(args), Editor(args.dir)
    command = json.dumps(
        {name: value for name, value in sorted(vars(args).items()) if name not in _OF_PRESENTATION}
    )
    may_write = args.yes or (sys.stdin.isatty() and not args.dry_run)
    with editor.session() if may_write else contextlib.nullcontext():
        plan = editor.plan(edit, command)
        if args.action == "retime" and args.start_time and not plan.is_empty:
            shift_s = read_time("--start-time", args.start_time, args) - plan.start_s
            plan = editor.plan(replace(edit, shift_ms=round(1000 * shift_s)), command)
        was_done, overlap_s = editor.was_done(command), plan.overlap_s()
        if was_done:
            say("an earlier run of this edit was stopped after it had taken effect; that is not done twice")
        elif plan.is_empty:
            raise InputError(f"nothing of {edit.node} matches; `melwire archive list` shows what there is")
        if not (args.json or plan.is_empty):
            _print_plan(plan, overlap_s, print_line)
        is_done = False
        try:
            if not args.dry_run:
                _check_consent(plan, overlap_s, args)
                editor.apply(plan, command)
                is_done = True
        finally:
            if args.json:
                print_json(_report(plan, overlap_s) | {"done": is_done})
        if not args.json:
            print_line("Done." if is_done else "Nothing was changed.")
        sys.stdout.flush()
    return 0


def _read_edit(args: argparse.Namespace) -> Edit:
    edit = Edit(args.action, args.node, read_span(args), tuple(args.stream or ()), tuple(args.file or ()))
    if args.action == "rename":
        if check_node_name(args.new_name) == args.node:
            raise InputError(f"the node is called {args.node} already; give another --new-name")
        return replace(edit, new_node=args.new_name)
    if args.action == "remove":
        is_narrowed = bool(edit.span != ALL_TIME or edit.streams or edit.files or args.superseded)
        if is_narrowed == args.all:
            raise InputError(
                "say what to remove with --from, --to, --stream, --file or --superseded, or else --all"
            )
        return replace(edit, superseded_only=args.superseded)
    if args.start_time is not None:
        read_time("--start-time", args.start_time, args)
        return edit
    if not 0.001 <= (shift_s := parse_seconds(args.earlier if args.later is None else args.later)) < LATEST_S:
        raise InputError("a shift is at least a millisecond, and keeps within the years 1970 to 2100")
    return replace(edit, shift_ms=round(1000 * shift_s) * (1 if args.later else -1))


def _check_consent(plan: Plan, overlap_s: float, args: argparse.Namespace) -> None:
    if overlap_s and not args.force:
        raise InputError(
            f"nothing was changed, since only one recording is heard at a time, and {clock(overlap_s)} would "
            "overlap; remove what is there twice, choose less, or add --force"
        )
    if args.yes or (plan.is_empty and sys.stdin.isatty()):
        return
    if not sys.stdin.isatty():
        raise InputError("nothing was changed; add --yes to do this")
    if args.json:
        _print_plan(plan, overlap_s, say)
    print("Go ahead? [y/N] ", end="", file=sys.stderr, flush=True)
    if sys.stdin.readline().strip().lower() not in ("y", "yes"):
        raise InputError("nothing was changed")


def _print_plan(plan: Plan, overlap_s: float, show: Callable[[str], None]) -> None:
    edit, changes = plan.edit, list(plan.changes.values())
    total_s = sum(span.duration_s for change in changes for span in change.spans)
    size_bytes = sum(one.size_bytes for one in changes)
    what = f"{clock(total_s)} of {edit.node}, in {len(changes)} recording(s), {size(size_bytes)}"
    if edit.action == "retime":
        show(
            f"Move {what}, {clock(abs(edit.shift_ms) / 1000)} {'later' if edit.shift_ms > 0 else 'earlier'}:"
        )
    else:
        show(f"Move {what}, to {edit.new_node}:" if edit.new_node else f"Delete for good {what}:")
    for one in (_describe(change, edit) for change in changes[:_MAX_LISTED]):
        to = f" -> {one['new_from']}" if edit.shift_ms else ""
        notes = " (superseded)" * bool(one["superseded_by"]) + " (in part)" * (not one["whole"])
        name = f"{one['stream']}  {one['source_file'] or ''}".rstrip()
        show(f"  {one['from']}{to}  {clock(one['duration_s']):>9}  {name}{notes}")
    for count, line in (
        (len(changes[_MAX_LISTED:]), "and {} more, which --json lists"),
        (len(plan.events), "and {} event(s)"),
        (len(plan.unreadable), "and {} file(s) that cannot be read"),
        (len(plan.absent_sendings), "and the record of {} file(s) whose audio is gone"),
        (
            any(one.cuts for one in changes),
            "A cut is made at a sync point, so up to a second more goes on each side.",
        ),
        (overlap_s, f"{clock(overlap_s)} of this would overlap other audio of {edit.target_node}."),
    ):
        if count:
            show(f"  {line.format(count)}")


def _describe(change: Change, edit: Edit) -> dict[str, Any]:
    spans = change.spans
    start_ms, end_ms = 1000 * min(span.start_s for span in spans), 1000 * max(span.end_s for span in spans)
    return {
        "stream": change.summary.stream,
        "source_file": change.summary.source_file,
        "from": iso_time(start_ms),
        "to": iso_time(end_ms),
        "new_from": None if edit.action == "remove" else iso_time(start_ms + edit.shift_ms),
        "duration_s": round(sum(span.duration_s for span in spans), 3),
        "size_bytes": change.size_bytes,
        "whole": change.is_whole,
        "superseded_by": change.summary.superseded_by,
    }


def _report(plan: Plan, overlap_s: float) -> dict[str, Any]:
    edit = plan.edit
    return {
        "action": edit.action,
        "node": edit.node,
        "new_name": edit.new_node,
        "shift_s": edit.shift_ms / 1000,
        "recordings": [_describe(change, edit) for change in plan.changes.values()],
        "events": len(plan.events),
        "unreadable": list(map(str, plan.unreadable)),
        "overlap_s": round(overlap_s, 3),
    }
