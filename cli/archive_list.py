"""melwire archive list DIR"""

import argparse
from typing import Any

from ..stream.archive.read.archive import Archive
from ..stream.archive.read.inventory import StreamSummary
from ..stream.archive.spans import Span, iso_time
from .archive_options import add_dating, add_span, no_recordings, read_span, read_zone
from .progress import clock, print_json, print_line, size


def add_arguments(parser: argparse.ArgumentParser, _action: str) -> None:
    parser.add_argument("--node", action="append", metavar="NAME", help="only this node; may be repeated")
    add_span(parser)
    add_dating(parser)
    parser.add_argument("--summary", action="store_true", help="give only a line for each node")


def run(args: argparse.Namespace) -> int:
    archive, span = (
        Archive(args.dir, timezone=read_zone(args), name_pattern=args.name_pattern),
        read_span(args),
    )
    if not (nodes := args.node or archive.nodes()) and not args.json:
        print_line(str(no_recordings(args.dir)))
    reports = []
    for node in nodes:
        recordings, coverage = archive.recordings(node, *span), archive.coverage(node, *span)
        if args.json:
            reports.append(_node_report(node, recordings, coverage, args.summary))
        else:
            _print_node(node, recordings, coverage, args.summary)
    if args.json:
        print_json({"nodes": reports})
    return 0


def describe(one: StreamSummary) -> dict[str, Any]:
    return {
        "stream": one.stream,
        "from": iso_time(1000 * one.start_s),
        "to": iso_time(1000 * one.end_s),
        "recorded_s": round(one.recorded_s, 3),
        "sample_rate": one.sample_rate,
        "channels": one.channels,
        "model_id": one.model_id,
        "size_bytes": one.size_bytes,
        "segments": len(one.segments),
        "source_file": one.source_file,
        "source_sha256": one.sending.file.sha256 if one.sending else None,
        "settings": one.sending.file.coding if one.sending else None,
        "retimed_s": one.sending.shift_ms / 1000 if one.sending else None,
        "whole": one.is_whole,
        "superseded_by": one.superseded_by,
    }


def _node_report(
    node: str, recordings: list[StreamSummary], coverage: list[Span], is_brief: bool
) -> dict[str, Any]:
    report = {
        "node": node,
        "from": iso_time(1000 * coverage[0].start_s) if coverage else None,
        "to": iso_time(1000 * coverage[-1].end_s) if coverage else None,
        "recorded_s": round(sum(span.duration_s for span in coverage), 3),
        "size_bytes": sum(one.size_bytes for one in recordings),
    }
    spans = [{"from": iso_time(1000 * start_s), "to": iso_time(1000 * end_s)} for start_s, end_s in coverage]
    return report if is_brief else report | {"coverage": spans, "recordings": list(map(describe, recordings))}


def _print_node(node: str, recordings: list[StreamSummary], coverage: list[Span], is_brief: bool) -> None:
    facts = [f"{len(recordings)} recording(s)", size(sum(one.size_bytes for one in recordings))]
    if coverage:
        start_s, end_s = coverage[0].start_s, coverage[-1].end_s
        recorded_s = sum(span.duration_s for span in coverage)
        facts += [
            f"{clock(recorded_s)} from {iso_time(1000 * start_s)} to {iso_time(1000 * end_s)}",
            f"{recorded_s / (end_s - start_s):.1%} covered",
            f"{len(coverage) - 1} gap(s)",
        ]
    print_line(f"{node}: {', '.join(facts)}")
    for one in [] if is_brief else recordings:
        notes = [f"superseded by {one.superseded_by}"] if one.superseded_by else []
        notes += ["incomplete"] if one.is_whole is False else []
        stream = "" if one.stream == one.source_file else f"{one.stream}  "
        line = (
            f"  {iso_time(1000 * one.start_s)}  {clock(one.recorded_s):>9}  {size(one.size_bytes):>8}  "
            f"{one.sample_rate:>6} Hz x{one.channels}  {stream}{one.source_file or ''}"
        )
        print_line(line.rstrip() + (f" ({', '.join(notes)})" if notes else ""))
