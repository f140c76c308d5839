"""Hold a call with a browser: play it a recording, and write what its microphone hears.

    node libmelwire/js/tools/assemble.js
    python examples/browser_call.py talk.wav heard.wav

Then open the address that it prints. Each side's first WebSocket message is its config, and every later one
is a packet.
"""

import asyncio
import contextlib
import sys
from http import HTTPStatus
from pathlib import Path

import numpy as np
import soundfile
import soxr
from websockets.asyncio.server import serve
from websockets.datastructures import Headers
from websockets.exceptions import ConnectionClosed
from websockets.http11 import Response

import melwire

PAGE = Path(__file__).with_suffix(".html")
PACKAGE = Path(__file__).parents[1] / "libmelwire" / "js" / "src"  # or node_modules/melwire/src
FILES = {"/": PAGE} | {f"/melwire/{path.name}": path for path in PACKAGE.iterdir()}
MEDIA_TYPES = {".html": "text/html", ".js": "text/javascript", ".wasm": "application/wasm"}


def serve_files(connection, request):
    if request.path == "/call":
        # Or any page that is open in the browser could call.
        own_origin = "http://{}:{}".format(*connection.local_address)
        is_ours = request.headers.get("Origin") == own_origin
        return None if is_ours else connection.respond(HTTPStatus.FORBIDDEN, f"Open {own_origin}\n")
    if not (path := FILES.get(request.path)):
        return connection.respond(HTTPStatus.NOT_FOUND, "There is no such file\n")
    media_type = MEDIA_TYPES.get(path.suffix, "application/octet-stream")
    return Response(200, "OK", Headers({"Content-Type": media_type}), path.read_bytes())


async def answer(socket, talk, talk_rate, heard_file):
    decoder = melwire.PacketDecoder(await socket.recv())
    encoder = melwire.PacketEncoder(decoder.sample_rate, bitrate=24)
    await socket.send(encoder.config)
    unsaid = soxr.resample(talk, talk_rate, decoder.sample_rate)

    with soundfile.SoundFile(heard_file, "w", decoder.sample_rate, decoder.channels) as heard_writer:
        async for packet in socket:
            heard = decoder.decode(packet)
            heard_writer.write(heard)
            # Say as much as was heard, so that the browser's clock paces both directions.
            said, unsaid = unsaid[: len(heard)], unsaid[len(heard) :]
            for reply in encoder.push(np.pad(said, (0, len(heard) - len(said)))):
                await socket.send(reply)


async def main(talk_file, heard_file):
    talk, talk_rate = soundfile.read(talk_file, dtype="float32", always_2d=True)

    async def one_call(socket):
        server.close(close_connections=False)
        with contextlib.suppress(ConnectionClosed):
            await answer(socket, talk.mean(axis=1), talk_rate, heard_file)
        print("The call has ended")

    async with serve(one_call, "127.0.0.1", 0, process_request=serve_files, compression=None) as server:
        print("Open http://{}:{}/".format(*server.sockets[0].getsockname()), flush=True)
        await server.wait_closed()


if __name__ == "__main__":
    if len(sys.argv) != 3 or not (PACKAGE / "melwire-2.mlwm").exists():
        sys.exit(__doc__)
    asyncio.run(main(*sys.argv[1:]))
