"""Which events `melwire export --events` cuts clips of."""

import argparse
from pathlib import Path

from ..codec.errors import InputError
from ..detect.event_formats import read_event_file
from ..detect.events import Event
from ..stream.archive.event_list import OnDamage
from ..stream.archive.read.archive import Archive
from ..stream.archive.read.event_search import overlaps, with_labels
from ..stream.archive.spans import Span

_MARGIN_S, _MOST_MARGIN_S = 1.0, 3600


def add_event_arguments(parser: argparse.ArgumentParser) -> None:
    clips = parser.add_argument_group("a clip for each event")
    clips.add_argument("--events", action="store_true", help="of those that nodes sent to the archive")
    clips.add_argument(
        "--events-from", type=Path, metavar="FILE", help="of those in a .csv or .jsonl from `detect`"
    )
    clips.add_argument("--label", action="append", metavar="LABEL", help="only these; may be repeated")
    clips.add_argument(
        "--margin-s", type=float, metavar="S", help=f"before and after (default: {_MARGIN_S:g})"
    )


def wants_clips(args: argparse.Namespace) -> bool:
    if not (is_wanted := bool(args.events or args.events_from)) and (args.label or args.margin_s is not None):
        raise InputError("--label and --margin-s are for clips of events; add --events")
    if is_wanted and args.originals:
        raise InputError("--originals writes whole recordings, and --events clips; choose one")
    if not 0 <= (args.margin_s or 0) <= _MOST_MARGIN_S:
        raise InputError(f"--margin-s is {args.margin_s:g}; give 0 to {_MOST_MARGIN_S}")
    return is_wanted


def chosen_events(
    archive: Archive, nodes: list[str], span: Span, args: argparse.Namespace, on_damage: OnDamage
) -> list[Event]:
    if args.events_from:
        events = read_event_file(args.events_from)
        if not all(event.node and event.time for event in events):
            raise InputError(
                f"{args.events_from} has events with no node or time; make it by scanning an archive"
            )
        events = [one for one in events if overlaps(one, span) and (one.node in nodes or not args.node)]
    else:
        events = [event for node in nodes for event in archive.events(node, *span, on_damage=on_damage)]
    if not (
        chosen := [one for one in with_labels(events, args.label or ()) if args.stream in (None, one.stream)]
    ):
        labels = ", ".join(sorted({event.label for event in events})[:20])
        raise InputError(
            f"there are no such events; the labels there are {labels}"
            if labels
            else "there are no such events; find some with `melwire detect`, and add --events-from"
        )
    return chosen


def clip_span(event: Event, args: argparse.Namespace) -> Span:
    margin_s, start_s = _MARGIN_S if args.margin_s is None else args.margin_s, event.captured_s or 0
    return Span(start_s - margin_s, start_s + event.duration_s + margin_s)
