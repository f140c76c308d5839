"""melwire export DIR --node NAME --from T --to T OUT.wav, or into a folder"""

import argparse
import os
import shlex
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from ..audio import chunks
from ..codec.errors import InputError, MelwireError
from ..config.wording import as_flags
from ..detect.events import Event
from ..storage.atomic import make_folder
from ..storage.paths import is_dash
from ..stream.archive.event_list import OnDamage
from ..stream.archive.read.archive import Archive
from ..stream.archive.read.coverage import MAX_SLIP_S
from ..stream.archive.read.export import EXPORT_FORMATS, check_rate, export
from ..stream.archive.read.export_names import ExportNames
from ..stream.archive.read.inventory import StreamSummary
from ..stream.archive.read.selection import DamagedSpan, Overlap, Selection, UndecodedSpan
from ..stream.archive.spans import Span, iso_time
from .archive_options import add_dating, add_folder, add_span, no_recordings, read_span, read_zone
from .export_events import add_event_arguments, chosen_events, clip_span, wants_clips
from .flags import add_settings, chosen_model, read_settings
from .progress import EXIT_DAMAGED, EXIT_FAILED, draw_spectrograms, print_json, say

_MAX_LISTED = 10  # of each kind

_Placed = Span | Overlap | DamagedSpan | UndecodedSpan


@dataclass(frozen=True)
class _Output:
    path: Path
    node: str
    plan: Callable[[], Selection]
    recording: StreamSummary | None = None
    event: Event | None = None


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_folder(parser)
    parser.add_argument(
        "out", metavar="OUT", help="an audio, .mlw, .npy or .png file, - for stdout, or a folder for several"
    )
    parser.add_argument(
        "--node",
        action="append",
        metavar="NAME",
        help="may be repeated (default: the only one, or for a folder all)",
    )
    add_span(parser)
    add_dating(parser)
    parser.add_argument(
        "--stream", metavar="ID", help="only this stream, even if it overlaps or is superseded"
    )
    parser.add_argument(
        "--originals", action="store_true", help="write each recording whole, under its source file's name"
    )
    parser.add_argument("--format", choices=EXPORT_FORMATS, help="(default: by OUT's name, or wav)")
    parser.add_argument("--rate", type=int, metavar="HZ", help="resample the audio")
    parser.add_argument("--no-tags", action="store_true", help="write no tags, which may hold a position")
    parser.add_argument("--json", action="store_true", help="print the whole report on stdout")
    parser.add_argument("--force", action="store_true", help="replace files that exist")
    add_event_arguments(parser)
    add_settings(parser, "export")


def run(args: argparse.Namespace) -> int:
    span = read_span(args)
    if args.json and is_dash(args.out):
        raise InputError("the audio and --json cannot both go to stdout; name a file for the audio")
    model = chosen_model(read_settings("export", args))
    archive = Archive(args.dir, model=model, timezone=read_zone(args), name_pattern=args.name_pattern)
    if not (nodes := list(dict.fromkeys(args.node or archive.nodes()))):
        raise no_recordings(args.dir)
    is_several = wants_clips(args) or args.originals or len(args.node or ()) > 1
    if _is_folder(args.out, is_needed=is_several):
        return _export_into_folder(archive, nodes, span, args)
    if is_several:
        raise InputError(f"several files need a folder; name one in place of {args.out}, and give --format")
    if len(nodes) > 1:
        raise InputError(
            f"{args.dir} has several nodes; give --node with one of {', '.join(nodes[:20])}, "
            "or a folder for all"
        )
    cut = archive.cut(nodes[0], *_bounded(archive, nodes, span, args), stream=args.stream)
    report = _write(cut, args.out, args.format, args)
    if args.json:
        print_json(report)
    return EXIT_DAMAGED if _is_lacking(cut) else 0


def _is_folder(out: str, *, is_needed: bool) -> bool:
    return not is_dash(out) and (
        out.endswith(("/", os.sep)) or Path(out).is_dir() or (is_needed and not Path(out).suffix)
    )


def _bounded(archive: Archive, nodes: list[str], span: Span, args: argparse.Namespace) -> Span:
    """Without --from or --to, the span runs from the nodes' first audio, or to their last."""
    if args.start is not None and args.end is not None:
        return span
    found = [one for node in nodes for one in _chosen(archive, node, span, args)]
    if not found:
        raise InputError(f"{args.dir} has no such audio; `melwire archive list` shows what it has")
    return Span(
        min(one.start_s for one in found) if args.start is None else span.start_s,
        max(one.end_s for one in found) if args.end is None else span.end_s,
    )


def _chosen(archive: Archive, node: str, span: Span, args: argparse.Namespace) -> list[StreamSummary]:
    return [
        one
        for one in archive.recordings(node, *span)
        if (
            one.stream in (args.stream, args.stream.rpartition("@")[0])
            if args.stream
            else not one.superseded_by
        )
    ]


def _outputs(
    archive: Archive, nodes: list[str], span: Span, args: argparse.Namespace, on_damage: OnDamage
) -> Iterator[_Output]:
    names = ExportNames(Path(args.out), args.format or "wav")
    if wants_clips(args):
        for event in chosen_events(archive, nodes, span, args, on_damage):
            plan = partial(archive.cut, event.node, *clip_span(event, args), stream=event.stream or None)
            yield _Output(names.of_event(event), event.node, plan, event=event)
        return
    if not args.originals:
        span = _bounded(archive, nodes, span, args)
    for node in nodes:
        chosen = _chosen(archive, node, span, args)
        for one in chosen if args.originals else ():
            whole = _span_of(one, span)
            path = names.of_recording(one, whole.start_s, in_node_folder=len(args.node or ()) != 1)
            yield _Output(path, node, partial(archive.cut_recording, one, whole), one)
        if not args.originals and (chosen or args.node):
            yield _Output(names.of_node(node), node, partial(archive.cut, node, *span, stream=args.stream))


def _span_of(one: StreamSummary, span: Span) -> Span:
    """A file is exported at its full length, whatever is missing of it. A live stream is cut to the span."""
    if one.sending and one.sending.read:
        start_s = one.segments[0].origin_s
        return Span(start_s, start_s + one.sending.read.duration_s)
    if one.source_file:
        return Span(one.start_s, one.end_s)
    return Span(max(one.start_s, span.start_s), min(one.end_s, span.end_s))


def _export_into_folder(archive: Archive, nodes: list[str], span: Span, args: argparse.Namespace) -> int:
    check_rate(file_format := args.format or "wav", args.rate)
    warnings: list[str] = []

    def warn(text: str) -> None:
        warnings.append(text)
        say(f"melwire: {text}")

    if not (outputs := list(_outputs(archive, nodes, span, args, warn))):
        raise InputError(f"{args.dir} has no such audio; `melwire archive list` shows what it has")
    reports, failures, is_lacking = [], [], bool(warnings)
    for output in outputs:
        recording = output.recording
        try:
            cut = output.plan()
            make_folder(output.path.parent)
            report = _write(cut, str(output.path), file_format, args)
        except (MelwireError, OSError) as error:  # which must not keep the other files back
            reason = as_flags(getattr(error, "strerror", None) or str(error))
            failures.append({"output": str(output.path), "node": output.node, "error": reason})
            say(f"{output.path}: {reason}")
            continue
        if output.event:
            report["event"] = output.event.to_dict()
        if recording:
            report |= {"source_file": recording.source_file, "whole": recording.is_whole}
        if is_incomplete := bool(recording and recording.is_whole is False):
            say(f"  the archive has only a part of {output.path.name}")
        reports.append(report)
        is_lacking |= is_incomplete or _is_lacking(cut)
    if args.json:
        print_json({"outputs": reports, "failed": failures, "warnings": warnings})
    return EXIT_FAILED if failures else EXIT_DAMAGED if is_lacking else 0


def _write(cut: Selection, out: str, file_format: str | None, args: argparse.Namespace) -> dict[str, Any]:
    warnings = export(
        cut,
        out,
        file_format=file_format,
        rate=args.rate,
        with_tags=not args.no_tags,
        force=args.force,
        draw=draw_spectrograms,
    )
    warnings = list(map(as_flags, warnings))
    if not args.json:
        _describe(cut, out, warnings)
        return {}
    report = _report(cut, out) | {"sample_rate": args.rate or cut.sample_rate, "warnings": warnings}
    return report | {"tags": {}} if args.no_tags else report


def _is_lacking(cut: Selection) -> bool:
    is_hiding = any(overlap.end_s - overlap.start_s > MAX_SLIP_S for overlap in cut.overlaps)
    return is_hiding or bool(cut.undecoded) or not all(damage.mended for damage in cut.damage)


def _describe(cut: Selection, out: str, warnings: list[str]) -> None:
    def place(span: _Placed) -> str:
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
        [f"{place(one)} are in the archive, but left out: {as_flags(one.reason)}" for one in cut.undecoded],
        warnings,
    ):
        if len(lines) > _MAX_LISTED:
            lines[_MAX_LISTED:] = [f"and {len(lines) - _MAX_LISTED} more, which --json lists"]
        for line in lines:
            say(f"  {line}")


def _report(cut: Selection, out: str) -> dict[str, Any]:
    def place(span: _Placed) -> dict[str, Any]:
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
        "undecoded": [place(one) | {"stream": one.stream, "reason": one.reason} for one in cut.undecoded],
    }
