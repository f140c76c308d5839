"""melwire archive check DIR [CARD]"""

import argparse
from pathlib import Path
from typing import Any

from ..audio.pcm import RawFormat
from ..codec.errors import InputError
from ..files.dating import Dating
from ..stream.archive.read.card_check import CardCheck, FileCheck
from ..stream.archive.read.catalog import Catalog
from ..stream.archive.read.verification import NodeVerification
from ..stream.archive.spans import iso_time
from .archive_options import add_dating, no_recordings
from .progress import EXIT_DAMAGED, Progress, print_json, print_line, size


def add_arguments(parser: argparse.ArgumentParser, _action: str) -> None:
    parser.add_argument("card", nargs="?", metavar="CARD", type=Path, help="a folder or a file that was sent")
    parser.add_argument("--node", action="append", metavar="NAME", help="only this node; may be repeated")
    parser.add_argument("--raw", metavar="FORMAT", help="the card has headerless PCM, as in 48000:2:s16")
    add_dating(parser)


def run(args: argparse.Namespace) -> int:
    if not args.dir.is_dir():
        raise InputError(f"{args.dir} is not a folder; give the one that `melwire record` writes")
    catalog = Catalog(args.dir, Dating.from_settings(args.timezone, args.name_pattern))
    nodes = args.node or list(catalog.nodes())
    if args.card:
        return _check_card(CardCheck(catalog, nodes, args.card, args.raw and RawFormat.parse(args.raw)), args)
    if not nodes:
        raise no_recordings(args.dir)
    return _check_archive([NodeVerification(catalog, node) for node in nodes], args.json)


def _check_archive(nodes: list[NodeVerification], as_json: bool) -> int:
    faults, count = [], sum(len(node.segments) for node in nodes)
    with Progress(count) as progress:
        for node in nodes:
            for segment in node.segments:
                faults += node.segment_faults(segment)
                progress.advance()
            faults += node.other_faults()
    size_bytes = sum(one.size_bytes for node in nodes for one in node.streams)
    if as_json:
        listed = [
            {"kind": one.kind, "node": one.node, "file": str(one.path), "reason": one.reason}
            for one in faults
        ]
        print_json({"ok": not faults, "segments": count, "size_bytes": size_bytes, "faults": listed})
    else:
        for fault in faults:
            print_line(f"{fault.path}: {fault.reason}")
        print_line(f"{count} file(s) read, {size(size_bytes)}: {len(faults) or 'no'} fault(s)")
    return EXIT_DAMAGED if faults else 0


def _check_card(check: CardCheck, args: argparse.Namespace) -> int:
    verdicts = list(check.unlistable)
    if not (verdicts or check.files):
        raise InputError(f"there are no audio files in {args.card}; for headerless PCM, give --raw")
    with Progress(len(check.files)) as progress:
        for path in check.files:
            verdicts.append(check.judge(path))
            progress.advance()
    unsafe = sum(not one.is_safe for one in verdicts)
    if args.json:
        others = list(map(str, check.others))
        print_json({"safe_to_wipe": not unsafe, "files": list(map(_report, verdicts)), "not_audio": others})
        return EXIT_DAMAGED if unsafe else 0
    for one in verdicts:
        if one.is_safe and one.sending:
            note = f", {one.reason}" if one.reason else ""
            print_line(f"safe  {one.path}: held by {one.node} from {iso_time(one.sending.start_ms)}{note}")
        else:
            print_line(f"KEEP  {one.path}: {one.reason}")
    for path in check.others:
        print_line(f"      {path}: not a recording, so no archive has it")
    total = f"{len(verdicts)} recording(s)"
    print_line(
        f"Do not wipe: {unsafe} of {total} must be kept" if unsafe else f"Safe to wipe: all {total} are held"
    )
    return EXIT_DAMAGED if unsafe else 0


def _report(one: FileCheck) -> dict[str, Any]:
    return {
        "file": str(one.path),
        "safe": one.is_safe,
        "state": one.state,
        "reason": one.reason,
        "node": one.node,
        "stream": one.sending.stream if one.sending else None,
        "from": iso_time(one.sending.start_ms) if one.sending else None,
        "settings": one.sending.file.coding if one.sending else None,
    }
