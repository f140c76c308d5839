"""Streams and bystanders for tests that run in one event loop."""

import asyncio
import contextlib
import itertools

import numpy as np

from melwire.codec.file_decoder import FileDecoder
from melwire.codec.packets import EncoderSettings, Packet, StreamInfo
from melwire.models import ModelChoice, load_model
from melwire.stream import Block
from melwire.stream.tasks import cancel
from melwire.stream.transport.base import Message
from melwire.stream.transport.link import choose_broker
from melwire.stream.wire.bundles import Bundle

from .rig import RATE, voice

EPOCH_S = 1_800_000_000  # 2027-01-15T08:00:00Z
STREAM = "0123456789ab"
INFO = StreamInfo(RATE, 1, 5, b"unloaded")


async def blocks(audio, block_samples=1600, pause_s=0.0, can_wait=True):
    for start in range(0, len(audio), block_samples):
        yield Block(
            audio[start : start + block_samples], RATE, start, EPOCH_S + start / RATE, can_wait=can_wait
        )
        await asyncio.sleep(pause_s)


async def talking(speed=1):
    """A live source that never ends."""
    for index, audio in enumerate(itertools.cycle(np.split(voice(10), 100))):
        yield Block(audio, RATE, index * len(audio), EPOCH_S + index / 10)
        await asyncio.sleep(0.1 / speed)


async def collect(items):
    return [item async for item in items]


async def until(condition):
    while not condition():
        await asyncio.sleep(0.01)


@contextlib.asynccontextmanager
async def running(*jobs):
    tasks = [asyncio.create_task(job) for job in jobs]
    try:
        yield tasks
        for task in tasks:
            if task.done() and not task.cancelled():
                task.result()
    finally:
        await cancel(tasks)


@contextlib.asynccontextmanager
async def bystander(broker, *filters):
    """Yield a connection with `.seen`, `.on(leaf)` and `.say(topic, payload)`."""
    seen = []
    async with choose_broker(broker).connect(seen.append) as connection:
        await connection.subscribe(filters or ["#"])
        connection.seen = seen
        connection.on = lambda leaf: [message.payload for message in seen if message.topic.endswith(leaf)]
        connection.say = lambda *fields: connection.publish(Message(*fields), confirm=True)
        yield connection


def encoded(audio, model=None, **settings):
    """Return the bundles, of one packet each, that a node would make of `audio`."""
    encoder = load_model(model).packet_encoder(RATE, 1, EncoderSettings(**{"packet_ms": 100, **settings}))
    info, packets = encoder.info, encoder.push(audio) + encoder.flush()
    return [
        Bundle(STREAM, (one,), info=info, captured_ms=1000 * EPOCH_S + one.index * info.packet_ms)
        for one in packets
    ]


def decoded(bundles):
    decoder = load_model().packet_decoder(bundles[0].info)
    return np.concatenate([decoder.push(packet).audio for bundle in bundles for packet in bundle.packets])


def decoded_files(folder):
    """Decode each file by itself, and join them in the order of their names."""
    audio = []
    for path in sorted(folder.rglob("*.mlw")):
        decoder = FileDecoder(ModelChoice())
        audio += [part.audio for part in (*decoder.push(path.read_bytes()), *decoder.flush())]
        assert decoder.damage == []
    return np.concatenate(audio)


def made_up(indices, spooled=True, stream=STREAM):
    """Bundles of 100 ms that no model could decode, with a sync point each second."""
    return [
        Bundle(
            stream,
            (Packet(index, index.to_bytes(4) * 25, index % 10 == 0),),
            spooled,
            info=INFO,
            captured_ms=1000 * EPOCH_S + 100 * index,
        )
        for index in indices
    ]
