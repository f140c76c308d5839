"""Nodes, recorders and archives in one event loop."""

import contextlib
import json

import numpy as np

from melwire.stream import Recorder, Sender
from melwire.stream.node.feeder import StreamStart

from ..stream.helpers import blocks, running


@contextlib.asynccontextmanager
async def recording(broker, folder):
    recorder = Recorder(folder, broker, sync_s=0.2)
    async with running(recorder.run()):
        await recorder.listening.wait()
        yield recorder


async def fill_spool(broker, spool, audio, node="n", **options):
    """Run a node whose audio no recorder takes."""
    sender = Sender(node, broker, spool=spool, give_up_s=0, **options)
    await sender(blocks(audio, 8000, can_wait=False))
    assert not sender.is_delivered
    return sender


async def drain(broker, spool, node="n", **options):
    async def nothing():
        yield StreamStart(is_live=False)

    sender = Sender(node, broker, spool=spool, **options)
    await sender(nothing())
    return sender


def gaps_s(archive):
    lines = [line for path in archive.rglob("gaps.jsonl") for line in path.read_text().splitlines()]
    return sum(json.loads(line)["seconds"] for line in lines)


def tone(seconds, hz, level=0.2, rate=16_000):
    return (level * np.sin(2 * np.pi * hz * np.arange(round(seconds * rate)) / rate)).astype(np.float32)[
        :, None
    ]


def statuses(peer):
    return [json.loads(payload) for payload in peer.on("n/status")]
