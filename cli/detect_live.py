"""`melwire detect --node NAME`: detectors on the live streams of nodes."""

import asyncio

from ..config.broker import BrokerSettings
from ..config.detect import DetectSettings
from ..config.loading import Values, pick
from ..detect.choice import DetectorChoice
from ..stream import Detect, EventSink, Pipeline, Receiver
from ..stream.tasks import cancel
from .live_options import run_until_stopped
from .progress import EXIT_DAMAGED, clock, say
from .receive import listening_model

_LAST_READ_S = 0.05  # a busy connection is read only every few milliseconds


def listen(values: Values, choice: DetectorChoice, file_format: str, is_quiet: bool) -> int:
    settings = pick(DetectSettings, values)
    sink = EventSink(settings.events or "-", format=file_format, force=settings.force)
    detect = Detect(
        *choice.detectors, threshold=choice.threshold, device=choice.device, precision=choice.precision
    )
    receiver = Receiver(
        settings.node,
        pick(BrokerSettings, values),
        output=detect.output,
        model=listening_model(values),
        follow=settings.follow,
    )
    run_until_stopped(_run(Pipeline(receiver, detect, sink), receiver))
    counters = receiver.counters
    problems = [
        *(
            f"{node} was never heard"
            for node in settings.node
            if not (node in counters and counters[node].packets)
        ),
        *(f"{node}: {one.lost_s:.2f} s were lost on the way" for node, one in counters.items() if one.lost_s),
        *(f"{node}: the detectors skipped {skipped_s:.1f} s" for node, skipped_s in detect.skipped_s.items()),
    ]
    for problem in problems:
        say(f"melwire: {problem}")
    if not is_quiet:
        say(f"{sink.count} event{'s' * (sink.count != 1)} in {clock(detect.scanned_s)} of audio")
    return EXIT_DAMAGED if problems else 0


async def _run(pipeline: Pipeline, receiver: Receiver) -> None:
    """After Ctrl-C all that has arrived is still scanned, unless Ctrl-C comes again."""
    running = asyncio.create_task(pipeline.run())
    try:
        await asyncio.shield(running)
    except asyncio.CancelledError:
        await asyncio.sleep(_LAST_READ_S)
        receiver.inbox.close()
        await running
        raise
    finally:
        await cancel([running])
