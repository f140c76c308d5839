"""The Wyoming recipes, against that library's own server, with stand-ins for the two speech models."""

import asyncio
import runpy
from pathlib import Path

import numpy as np
import pytest
from wyoming.asr import Transcript
from wyoming.audio import AudioChunk, AudioStart, AudioStop
from wyoming.server import AsyncEventHandler

import melwire

BRIDGE = runpy.run_path(Path(__file__).parents[2] / "examples/wyoming_bridge.py")
RATE = 22_050  # Piper's


async def service(speech, heard, starts=True):
    class Handler(AsyncEventHandler):
        async def handle_event(self, event):
            if event.type == "synthesize":
                pcm = (32768 * speech).astype("<i2").tobytes()
                chunks = [AudioChunk(RATE, 2, 1, pcm[at : at + 2048]) for at in range(0, len(pcm), 2048)]
                for reply in *[AudioStart(RATE, 2, 1)] * starts, *chunks, AudioStop():
                    await self.write_event(reply.event())
            elif AudioChunk.is_type(event.type):
                heard.append(AudioChunk.from_event(event))
            elif AudioStop.is_type(event.type):
                await self.write_event(Transcript(f"{len(heard)} chunks").event())
            return True

    server = await asyncio.start_server(lambda *ends: Handler(*ends).run(), "127.0.0.1", 0)
    return server, f"tcp://127.0.0.1:{server.sockets[0].getsockname()[1]}"


@pytest.fixture
def speech(signals):
    return signals.tone(1, RATE, amplitude=0.2) + signals.voice(1, RATE)


def audio_of(heard):
    assert {(chunk.rate, chunk.width, chunk.channels) for chunk in heard} == {(RATE, 2, 1)}
    return np.frombuffer(b"".join(chunk.audio for chunk in heard), "<i2")[440:][:RATE] / 32768


async def test_a_synthesisers_speech_reaches_a_recogniser_through_packets(signals, speech, capsys):
    server, uri = await service(speech, heard := [])
    async with server:
        await BRIDGE["main"](uri, uri, "Open the door")
    assert capsys.readouterr().out == "52 chunks\n"
    assert signals.snr_db(speech, audio_of(heard)) > 10
    encoder = melwire.PacketEncoder(RATE, bitrate=18, redundancy=1)
    packets = encoder.push((32768 * speech).astype("<i2")) + encoder.flush()
    direct = np.concatenate(list(map(melwire.PacketDecoder(encoder.config).decode, packets)))
    assert signals.snr_db(direct[440:][:RATE, 0], audio_of(heard)) > 60, "the bridge adds only rounding"


@pytest.mark.parametrize("starts", [False, True])
async def test_a_synthesiser_that_gives_no_audio_makes_a_stream_of_no_packets(starts, capsys):
    server, uri = await service(np.zeros(0), [], starts)
    async with server:
        config, *packets = [each async for each in BRIDGE["synthesise"](uri, "", bitrate=18)]
        await BRIDGE["main"](uri, uri, "")
    assert (melwire.PacketDecoder(config).channels, packets) == (1, [])
    assert capsys.readouterr().out == "0 chunks\n"


async def test_lost_packets_are_restored_on_the_way_to_a_recogniser(signals, speech):
    encoder = melwire.PacketEncoder(RATE, bitrate=24, redundancy=1)

    async def lossy():
        for number, packet in enumerate(encoder.push(speech) + encoder.flush()):
            yield None if number % 5 == 2 else packet

    server, uri = await service(speech, heard := [])
    async with server:
        assert await BRIDGE["transcribe"](uri, encoder.config, lossy()) == "52 chunks"
    assert signals.snr_db(speech, audio_of(heard)) > 12
