"""melwire nodes"""

import argparse
import json
from dataclasses import asdict

from ..config.broker import BrokerSettings
from ..config.loading import pick
from ..config.options import Option
from ..config.send import SendSettings
from ..monitor.fleet import Fleet
from ..monitor.health import Figures
from ..stream.node.retiring import forget
from ..stream.wire.topics import check_node_name
from .flags import add_settings, read_settings
from .live_options import run_in_loop

_LISTEN_S = Option(float, "how long to listen (default: 2.5)", "S", limits=(0.1, 3600))
_HEADINGS = ("NODE", "STATE", "LEVEL dBFS", "CODEC kbps", "WIRE kbps", "DELAY s", "GAPS", "SPOOL s", "NOTES")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print every figure, as a JSON list")
    parser.add_argument("--listen-s", default="2.5", metavar=_LISTEN_S.metavar, help=_LISTEN_S.help)
    parser.add_argument("--forget", metavar="NAME", help="remove a retired node, also from Home Assistant")
    add_settings(parser, "nodes")


def run(args: argparse.Namespace) -> int:
    broker = pick(BrokerSettings, read_settings("nodes", args))
    if args.forget is not None:
        prefix = pick(SendSettings, read_settings("send", args)).home_assistant_prefix
        run_in_loop(forget(broker, check_node_name(args.forget), prefix))
        return 0
    nodes = run_in_loop(Fleet(broker).look(_LISTEN_S.accept(args.listen_s, "--listen-s")))
    if args.json:
        print(json.dumps([asdict(node) for node in nodes], indent=2))
    elif not nodes:
        print(f"No nodes yet. Start one with: melwire send mic --node kitchen --broker {broker.broker}")
    else:
        rows = [_HEADINGS, *map(_row, nodes)]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        for row in rows:
            cells = [
                f"{cell:{side}{width}}" for cell, side, width in zip(row, "<<>>>>>><", widths, strict=True)
            ]
            print("  ".join(cells).rstrip())
    return 0


def _row(node: Figures) -> tuple[str, ...]:
    def shown(value: float | None, digits: int) -> str:
        return "-" if value is None else f"{value:.{digits}f}"

    notes = [f"{key}={value}" for key, value in node.tags.items()]
    notes += [f"({node.problem})"] * bool(node.problem)
    notes += ["(its spool is not delivered)"] * bool(node.state == "ended" and node.spool_s)
    notes += ["(name conflict)"] * bool(node.name_conflicts)
    notes += [f"({node.bad_messages} bad messages)"] * bool(node.bad_messages)
    notes += [f"(spool dropped {shown(node.spool_dropped_s, 0)} s)"] * bool(node.spool_dropped_s)
    return (
        node.node,
        node.state,
        shown(node.level_db, 0),
        shown(node.codec_kbps, 1),
        shown(node.wire_kbps, 1),
        shown(node.delay_s, 3),
        str(max(node.gaps, node.node_gaps)),
        shown(node.spool_s, 1),
        " ".join(notes),
    )
