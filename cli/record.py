"""melwire record DIR"""

import argparse
import dataclasses

from ..config.broker import BrokerSettings
from ..config.loading import pick
from ..config.record import RecordSettings
from ..stream import Recorder
from .flags import add_settings, read_settings
from .live_options import run_until_stopped
from .progress import EXIT_DAMAGED, say


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_settings(parser, "record", "dir")


def run(args: argparse.Namespace) -> int:
    values = read_settings("record", args, "dir")
    values |= {"model": args.model} if args.model else {}  # all of them, where other commands prefer the last
    options = dataclasses.asdict(pick(RecordSettings, values))
    recorder = Recorder(options.pop("dir"), pick(BrokerSettings, values), **options)
    run_until_stopped(recorder.run())
    nodes = recorder.counters.values()
    say(
        f"melwire: archived {sum(node.packets for node in nodes)} packets of {len(nodes)} nodes; "
        f"{sum(node.gaps for node in nodes)} gaps, {sum(node.malformed for node in nodes)} malformed"
    )
    if not recorder.has_lost_audio:
        return 0
    lost_s = sum(node.gap_s for node in nodes)
    say(
        f"melwire: {lost_s:.2f} s of audio are missing; see gaps.jsonl"
        if lost_s
        else "melwire: audio was lost"
    )
    return EXIT_DAMAGED
