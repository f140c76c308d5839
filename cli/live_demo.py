"""The live parts of `melwire demo`, over the in-process broker."""

import asyncio
import itertools
import tempfile
import time
from collections.abc import AsyncIterable, AsyncIterator
from pathlib import Path
from typing import Any

import numpy as np

from ..audio.open_audio import open_audio
from ..codec.types import Floats
from ..config.monitor import MonitorSettings
from ..models import ModelChoice
from ..stream import Block, FileSink, LocalBroker, Pipeline, Receiver, Sender, read_audio
from ..stream.blocks import block_ms_for
from ..stream.tasks import race
from . import demo_sounds as sounds
from .demo_archive import build_archive
from .live_options import run_in_loop, run_until_stopped

_LIVE_S, _PACKET_MS = 2, 20


def run_live(clip: Path, out_dir: Path, model: ModelChoice | None = None) -> None:
    """Send the start of `clip` to a receiver in real time, and report the delay."""
    out, delays_ms, choice = out_dir / "live.wav", [], model or ModelChoice()

    async def opening(blocks: AsyncIterable[Block]) -> AsyncIterator[Block]:
        async for block in blocks:
            if block.start_sample >= _LIVE_S * block.sample_rate:
                return
            yield block

    async def stopwatch(blocks: AsyncIterable[Block]) -> AsyncIterator[Block]:
        async for block in blocks:
            delays_ms.append(1000 * (time.time() - block.captured_s - block.duration_s / 2))
            yield block

    async def both_ends() -> Receiver:
        broker = LocalBroker()
        sender = Sender("demo", broker, model=choice.load(), packet_ms=_PACKET_MS)
        receiver = Receiver("demo", broker, model=choice)
        hearing = asyncio.create_task(Pipeline(receiver, stopwatch, FileSink(out, force=True)).run())
        await receiver.listening.wait()
        await asyncio.gather(Pipeline(read_audio(clip), opening, sender).run(), hearing)
        return receiver

    counters = run_in_loop(both_ends()).counters["demo"]
    print(
        f"Live: {counters.packets} packets of {_PACKET_MS} ms through the in-process broker, {counters.gaps} "
        f"gaps, a median delay of {np.median(delays_ms):.0f} ms: {out}"
    )


def run_monitor(clip: Path, port: int, model: ModelChoice) -> int:
    """Serve the monitor with a few simulated nodes and their archive, until Ctrl-C."""
    from ..monitor.server import Monitor

    with open_audio(clip) as reader:
        recording, rate = reader.read(60 * reader.sample_rate), reader.sample_rate
    pausing = np.concatenate([recording[: 3 * rate], np.zeros_like(recording[: 4 * rate])])
    halves = recording[len(recording) // 2 :], recording[: len(recording) // 2]
    nodes: dict[str, tuple[Floats, int, dict[str, Any]]] = {
        "studio": (recording, rate, {"packet_ms": 60, "tag": {"floor": "1"}}),
        "hallway": (pausing, rate, {"quiet_below_db": -60}),
        "attic": (np.concatenate(halves), rate, {"base_only": True, "packet_ms": 1000}),
        "garden": (sounds.birds(), sounds.RATE_HZ, {"bitrate": 12}),
        "pump-room": (sounds.pump(), sounds.RATE_HZ, {"bitrate": 3, "packet_ms": 500}),
        "front-door": (
            sounds.doorstep(),
            sounds.RATE_HZ,
            {"bitrate": 6, "packet_ms": 200, "detector": "unusual"},
        ),
    }

    async def serve(folder: Path) -> None:
        broker = LocalBroker()
        settings = MonitorSettings(
            port=port, steer=True, archive=folder / "archive", cache_dir=folder / "cache"
        )
        monitor = Monitor(broker, settings, model)
        await race(
            monitor.run(lambda url: print(f"The monitor is at {url} (Ctrl-C stops it)", flush=True)),
            *(
                Pipeline(
                    _loop(audio, hz, options.get("packet_ms", 100)),
                    Sender(name, broker, model=model.load(), allow_set=True, state_dir=folder, **options),
                ).run()
                for name, (audio, hz, options) in nodes.items()
            ),
        )

    with tempfile.TemporaryDirectory(prefix="melwire-demo-", ignore_cleanup_errors=True) as folder:
        build_archive(Path(folder, "archive"), model.load())
        run_until_stopped(serve(Path(folder)))
    return 0


async def _loop(audio: Floats, rate: int, packet_ms: int) -> AsyncIterator[Block]:
    step, start_s, origin_s = rate * block_ms_for(packet_ms) // 1000, time.monotonic(), time.time()
    for position in itertools.count(0, step):
        await asyncio.sleep(start_s + (position + step) / rate - time.monotonic())
        samples = audio.take(np.arange(position, position + step), axis=0, mode="wrap")
        yield Block(samples, rate, position, origin_s + position / rate)
