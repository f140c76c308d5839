"""Raw packets to and from Wyoming, the protocol of Home Assistant's voice services. Needs `wyoming`.

python examples/wyoming_bridge.py tcp://localhost:10200 tcp://localhost:10300 "Open the door"

That has a speech synthesiser say the text, passes it through packets, and has a recogniser write it down.
"""

import asyncio
import sys

import numpy as np
from wyoming.asr import Transcribe, Transcript
from wyoming.audio import AudioChunk, AudioChunkConverter, AudioStart, AudioStop
from wyoming.client import AsyncClient
from wyoming.error import Error
from wyoming.tts import Synthesize

import melwire


async def next_event(client):
    event = await client.read_event()
    if event is None:
        raise ConnectionError("the Wyoming service hung up")
    if Error.is_type(event.type):
        raise RuntimeError(f"the Wyoming service failed: {Error.from_event(event).text}")
    return event


async def transcribe(uri, config, packets):
    """Give a recogniser a device's packets, in order, with None for a lost one. Return the text."""
    decoder = melwire.PacketDecoder(config)
    pcm_format = {"rate": decoder.sample_rate, "width": 2, "channels": decoder.channels}
    async with AsyncClient.from_uri(uri) as client:

        async def send(audio):
            pcm = np.round(32768 * audio).clip(-32768, 32767).astype("<i2")
            await client.write_event(AudioChunk(**pcm_format, audio=pcm.tobytes()).event())

        await client.write_event(Transcribe().event())
        await client.write_event(AudioStart(**pcm_format).event())
        lost = 0
        async for packet in packets:
            if packet is None:
                lost += 1  # the next packet to come may have a copy of it
                continue
            for _ in range(lost):
                await send(decoder.conceal(later=packet))
            lost = 0
            await send(decoder.decode(packet))
        await client.write_event(AudioStop().event())
        while not Transcript.is_type((event := await next_event(client)).type):
            pass
        return Transcript.from_event(event).text


async def synthesise(uri, text, **options):
    """Yield the config and then the packets of a synthesiser's speech. `options` are PacketEncoder's."""
    to_16_bits, encoder = AudioChunkConverter(width=2), None
    async with AsyncClient.from_uri(uri) as client:
        await client.write_event(Synthesize(text).event())
        while not AudioStop.is_type((event := await next_event(client)).type):
            if AudioChunk.is_type(event.type):
                chunk = to_16_bits.convert(AudioChunk.from_event(event))
                if encoder is None:
                    encoder = melwire.PacketEncoder(chunk.rate, chunk.channels, **options)
                    yield encoder.config
                for packet in encoder.push(np.frombuffer(chunk.audio, "<i2").reshape(-1, chunk.channels)):
                    yield packet
    if encoder is None:  # Piper answers an empty text with no audio, and no format
        encoder = melwire.PacketEncoder(16_000, **options)
        yield encoder.config
    for packet in encoder.flush():
        yield packet


async def main(synthesiser_uri, recogniser_uri, text):
    packets = synthesise(synthesiser_uri, text, bitrate=18, redundancy=1)
    print(await transcribe(recogniser_uri, await anext(packets), packets))


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:])) if len(sys.argv) == 4 else sys.exit(__doc__)
