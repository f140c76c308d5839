"""melwire receive OUT --node NAME"""

import argparse
import asyncio
import contextlib
import logging
import math
import sys
import time

from ..codec.errors import InputError
from ..config.broker import BrokerSettings
from ..config.loading import Values, pick
from ..config.receive import ReceiveSettings
from ..models import ModelChoice
from ..stream import Block, CardSink, FileSink, Mixer, Pipeline, Queue, Receiver
from ..stream.tasks import cancel, race
from ..stream.wire.topics import check_node_name
from ..stream.wire.tracking import Counters
from .flags import add_settings, chosen_model, read_settings
from .live_options import card_name, run_until_stopped
from .progress import EXIT_DAMAGED

# How long a mix waits for a late node. For a file it outlasts a quiet node's longest pre-roll.
SPEAKER_WAIT_S, _PIPE_WAIT_S, _FILE_WAIT_S = 0.1, 0.5, 6
_PIPE_DRAIN_S = 3
_LAST_READ_S = 0.05  # a busy connection is read only every few milliseconds
_WATCH_S, _WARNING_SPACING_S = 0.5, 60

log = logging.getLogger("melwire")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_settings(parser, "receive", "out")


def run(args: argparse.Namespace) -> int:
    values = read_settings("receive", args, "out")
    settings = pick(ReceiveSettings, values)
    nodes = settings.node or (check_node_name(None),)
    out, rate, channels = str(settings.out), settings.rate, settings.channels
    sink: CardSink | FileSink
    if (card := card_name(out, "speaker")) is not None:
        sink = CardSink(card, sample_rate=rate, channels=channels, buffer_ms=settings.buffer_ms)
        max_delay_s, wait_s = 0.0, SPEAKER_WAIT_S  # a speaker catches up by itself
    else:
        sink = FileSink(out, raw=settings.raw, sample_rate=rate, channels=channels, force=settings.force)
        # Nobody is waiting at the end of a file.
        max_delay_s, wait_s = (settings.max_delay_s, _PIPE_WAIT_S) if sink.is_pipe else (0, _FILE_WAIT_S)
    receiver = Receiver(
        nodes,
        pick(BrokerSettings, values),
        model=listening_model(values),
        follow=settings.follow,
        max_delay_s=None,  # what the sink's queue drops is not filled in again, so only it can cut the delay
    )
    unread: Queue[Block] = Queue(
        2 * max_delay_s + 5, max_wait_s=max_delay_s or None, weigh=lambda block: block.duration_s
    )
    mixing = [Mixer(sample_rate=rate, channels=channels, wait_s=wait_s)] if len(nodes) > 1 else []
    # After Ctrl-C a file still gets all that has arrived, unless Ctrl-C comes again. A speaker just stops.
    drain_s = 0 if isinstance(sink, CardSink) else _PIPE_DRAIN_S if sink.is_pipe else None
    try:
        run_until_stopped(_run(Pipeline(receiver, *mixing, unread, sink), receiver, unread, drain_s))
    finally:
        is_whole = report(receiver, sink, unread.dropped)
    if not unread.passed:
        raise InputError(f"no audio of {' or '.join(nodes)} was decoded, so nothing was written")
    unheard = [node for node in nodes if not (node in receiver.counters and receiver.counters[node].packets)]
    for node in unheard:
        print(f"melwire: {node} was never heard", file=sys.stderr)
    return 0 if is_whole and not unheard else EXIT_DAMAGED


async def _run(pipeline: Pipeline, receiver: Receiver, unread: Queue[Block], drain_s: float | None) -> None:
    async def warn_of_drops() -> None:
        dropped, warned_s = 0, -math.inf
        while True:
            await asyncio.sleep(_WATCH_S)
            if unread.dropped > dropped and time.monotonic() - warned_s > _WARNING_SPACING_S:
                log.warning("the reader is too slow; dropping audio that it left unread for `max_delay_s=`")
                dropped, warned_s = unread.dropped, time.monotonic()

    running = asyncio.create_task(race(pipeline.run(), warn_of_drops()))
    try:
        await asyncio.shield(running)
    except asyncio.CancelledError:
        await asyncio.sleep(_LAST_READ_S)
        receiver.inbox.close()  # what has arrived is still decoded
        if (await asyncio.wait([running], timeout=drain_s))[0]:
            with contextlib.suppress(BrokenPipeError):  # the reader got the same Ctrl-C
                running.result()
        raise
    finally:
        is_cut_short = not running.done() and drain_s != 0
        await cancel([running])
        if is_cut_short:
            unread.dropped += len(receiver.inbox) + len(unread)


def listening_model(values: Values) -> ModelChoice:
    model = chosen_model(values)
    model.load()  # so that a bad choice fails now, not at the first packet
    model.load_others()
    return model


def _missing(counters: Counters) -> dict[str, float]:
    causes = {
        "were lost on the way": counters.lost_s,
        "arrived, but were read too slowly": counters.unread_s,
        "arrived, but need a model pack that was not given with --model": counters.wrong_model_s,
    }
    return {cause: missing_s for cause, missing_s in causes.items() if missing_s}


def report(receiver: Receiver, sink: CardSink | FileSink, unread_blocks: int = 0) -> bool:
    """Say what came and what was played. Return whether all that the nodes sent came out."""
    lines = [
        f"{node}: {counters.packets} packets, {counters.gaps} gaps ({counters.gap_s:.1f} s), "
        f"{counters.duplicates} duplicates, {counters.malformed} malformed, {unread_blocks} left unread"
        + "".join(f"; {missing_s:.2f} s {cause}" for cause, missing_s in _missing(counters).items())
        for node, counters in receiver.counters.items()
    ]
    unplayed_s = 0.0
    if isinstance(sink, CardSink) and sink.buffer:
        unplayed_s = sink.unplayed_s
        lines.append(
            f"speaker: {sink.underruns} underruns, {unplayed_s:.1f} s not played, "
            f"a buffer of {sink.buffer_ms:.0f} ms"
        )
    for line in lines:
        print(f"melwire: {line}", file=sys.stderr)
    return not (unread_blocks or unplayed_s or any(map(_missing, receiver.counters.values())))
