"""melwire export DIR --node NAME --from T --to T OUT.wav"""

import argparse
import shlex
import time
from datetime import tzinfo
from pathlib import Path
from typing import Any

from ..audio import chunks
from ..codec.errors import InputError
from ..config.time_syntax import parse_zone
from ..config.wording import as_flags
from ..storage.paths import is_dash
from ..stream.archive.read.archive import Archive
from ..stream.archive.read.coverage import MAX_SLIP_S
from ..stream.archive.read.export import export
from ..stream.archive.read.selection import DamagedSpan, Overlap, Selection
from ..stream.archive.spans import TIME_FORMS, Span, iso_time, unix_time
from .flags import add_settings, chosen_model, read_settings
from .progress import EXIT_DAMAGED, draw_spectrograms, print_json, say

_MAX_LISTED = 10  # of each kind


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "dir", metavar="DIR", type=Path, help="an archive, a folder of archives, or a tree made by `encode`"
    )
    parser.add_argument(
        "out", metavar="OUT", help="an audio file, .npy frames, a .png picture, or - for stdout"
    )
    parser.add_argument("--node", metavar="NAME", help="needed if DIR has more than one")
    parser.add_argument("--from", dest="start", required=True, metavar="T", help=TIME_FORMS)
    parser.add_argument("--to", dest="end", required=True, metavar="T")
    parser.add_argument("--timezone", metavar="ZONE", help="of times that state none (default: local)")
    parser.add_argument("--stream", metavar="ID", help="only this stream, of several that overlap")
    parser.add_argument("--json", action="store_true", help="print the whole report on stdout")
    parser.add_argument("--force", action="store_true", help="replace OUT if it exists")
    add_settings(parser, "export")


def run(args: argparse.Namespace) -> int:
    now_s = time.time()
    zone = parse_zone(args.timezone) if args.timezone else None
    start_s, end_s = _time("--from", args.start, now_s, zone), _time("--to", args.end, now_s, zone)
    if end_s <= start_s:
        raise InputError("--to must be after --from")
    if args.json and is_dash(args.out):
        raise InputError("the audio and --json cannot both go to stdout; name a file for the audio")
    archive = Archive(args.dir, model=chosen_model(read_settings("export", args)), timezone=zone)
    cut = archive.cut(args.node or _only_node(archive), start_s, end_s, stream=args.stream)
    warnings = [
        as_flags(warning) for warning in export(cut, args.out, force=args.force, draw=draw_spectrograms)
    ]
    if args.json:
        print_json(_report(cut, args.out) | {"warnings": warnings})
    else:
        _describe(cut, args.out, warnings)
    is_hiding = any(overlap.end_s - overlap.start_s > MAX_SLIP_S for overlap in cut.overlaps)
    return EXIT_DAMAGED if is_hiding or not all(damage.mended for damage in cut.damage) else 0


def _time(flag: str, text: str, now_s: float, zone: tzinfo | None) -> float:
    try:
        return unix_time(text, now_s, zone)
    except InputError as error:
        raise InputError(f"{flag}: {error}") from None


def _only_node(archive: Archive) -> str:
    if not (nodes := archive.nodes()):
        raise InputError(f"{archive.folder} has no recordings; give a folder that `record` or `encode` wrote")
    if len(nodes) > 1:
        raise InputError(
            f"{archive.folder} has several nodes; give --node with one of {', '.join(nodes[:20])}"
        )
    return nodes[0]


def _describe(cut: Selection, out: str, warnings: list[str]) -> None:
    def place(span: Span | Overlap | DamagedSpan) -> str:
        return f"{span.end_s - span.start_s:.2f} s from {iso_time(1000 * span.start_s)}"

    def harm(damage: DamagedSpan) -> str:
        if damage.mended:
            return "; another file had the audio"
        return f"; {place(damage)} are lost" if damage.end_s > damage.start_s else ""

    gaps = cut.gaps
    say(f"{out}: {cut.end_s - cut.start_s:.1f} s from {iso_time(1000 * cut.start_s)}, gaps: {len(gaps)}")
    for lines in (
        [f"no audio for {place(gap)}" for gap in gaps],
        [f"quiet or muted for {place(span)}" for span in cut.quiet],
        [
            f"{place(overlap)} overlap another recording and are left out; "
            f"--stream {shlex.quote(overlap.stream)} exports them"
            for overlap in cut.overlaps
        ],
        [f"{damage.path}: {damage.reason}{harm(damage)}" for damage in cut.damage],
        warnings,
    ):
        if len(lines) > _MAX_LISTED:
            lines[_MAX_LISTED:] = [f"and {len(lines) - _MAX_LISTED} more, which --json lists"]
        for line in lines:
            say(f"  {line}")


def _report(cut: Selection, out: str) -> dict[str, Any]:
    def place(span: Span | Overlap | DamagedSpan) -> dict[str, Any]:
        return {
            "from": iso_time(1000 * span.start_s),
            "to": iso_time(1000 * span.end_s),
            "offset_s": round(span.start_s - cut.start_s, 3),
            "duration_s": round(span.end_s - span.start_s, 3),
        }

    return {
        "output": out,
        "node": cut.node,
        "from": iso_time(1000 * cut.start_s),
        "to": iso_time(1000 * cut.end_s),
        "duration_s": round(cut.end_s - cut.start_s, 6),
        "sample_rate": cut.sample_rate,
        "channels": cut.channels,
        "streams": cut.streams,
        "tags": chunks.split(cut.tags)[0],
        "gaps": [place(gap) for gap in cut.gaps],
        "quiet": [place(span) for span in cut.quiet],
        "overlaps": [place(overlap) | {"stream": overlap.stream} for overlap in cut.overlaps],
        "damage": [
            place(damage) | {"file": str(damage.path), "reason": damage.reason, "mended": damage.mended}
            for damage in cut.damage
        ],
    }
