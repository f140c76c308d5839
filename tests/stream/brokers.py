"""A second broker, certificates, and a gateway with the rules of a rented broker."""

import asyncio
import contextlib
import subprocess
from pathlib import Path

from melwire.stream import Receiver, Sender

from .helpers import blocks, collect, running
from .rig import RATE, Mosquitto, find_tool, free_port, voice, wait_for

SWALLOW = object()


class Nats(Mosquitto):
    """nats-server, whose MQTT is 3.1.1 only. It has WebSockets at `ws_url`."""

    def __init__(self, folder, settings=""):
        self.port, ws_port = free_port(), free_port()
        self.url, self.ws_url = f"mqtt://127.0.0.1:{self.port}", f"ws://127.0.0.1:{ws_port}"
        self.config = Path(folder) / f"nats-{self.port}.conf"
        self.config.write_text(
            f'server_name: test\nlisten: "127.0.0.1:-1"\njetstream {{ store_dir: "{folder}/nats" }}\n'
            f'mqtt {{ listen: "127.0.0.1:{self.port}" }}\n'
            f'websocket {{ listen: "127.0.0.1:{ws_port}", no_tls: true }}\n{settings}\n'
        )
        self.process = None

    def start(self):
        command = [find_tool("nats-server"), "-c", self.config]
        self.process = subprocess.Popen(command, stderr=subprocess.DEVNULL)
        wait_for(self._answers)
        return self

    __enter__ = start


async def seconds_heard(sending, receiving, node="n", **options):
    """Send two seconds, and return how many of them a receiver decoded."""
    receiver = Receiver(node, receiving)
    async with running(collect(receiver)) as (hearing,):
        await receiver.listening.wait()
        await Sender(node, sending, max_delay_s=60, **options)(blocks(voice(2)))
        return sum(len(block.audio) for block in await hearing if not block.concealed) / RATE


def make_certificates(folder, *names):
    """Write ca.pem, and NAME.pem and NAME.key signed by it for 127.0.0.1."""

    def request(name, *options):
        command = [
            find_tool("openssl"),
            "req",
            "-x509",
            "-newkey",
            "ec",
            "-pkeyopt",
            "ec_paramgen_curve:P-256",
        ]
        command += [
            "-nodes",
            "-subj",
            f"/CN={name}",
            "-keyout",
            f"{name}.key",
            "-out",
            f"{name}.pem",
            *options,
        ]
        subprocess.run(command, cwd=folder, check=True, capture_output=True)

    request("ca")
    for name in names:
        request(name, "-CA", "ca.pem", "-CAkey", "ca.key", "-addext", "subjectAltName=IP:127.0.0.1")


async def read_packet(reader):
    """Return an MQTT packet's type, its body and all its bytes."""
    head, length = await reader.readexactly(1), 0
    while len(head) == 1 or head[-1] & 0x80:
        head += await reader.readexactly(1)
        length |= (head[-1] & 0x7F) << 7 * (len(head) - 2)
    body = await reader.readexactly(length)
    return head[0] >> 4, body, head + body


@contextlib.asynccontextmanager
async def gateway(broker, judge, tls=None):
    """Yield the port of a relay to `broker`. For each packet of a client, `judge(type, body, writer)` returns
    None to pass it on, SWALLOW to ignore it, or else the bytes with which to hang up.
    """
    relays = set()

    async def downstream(reader, writer):
        with contextlib.closing(writer), contextlib.suppress(OSError):
            while data := await reader.read(65_536):
                writer.write(data)

    async def upstream(reader, writer):
        relays.add(asyncio.current_task())
        far_reader, far = await asyncio.open_connection("127.0.0.1", broker.port)
        relays.add(asyncio.create_task(downstream(far_reader, writer)))
        with contextlib.closing(far), contextlib.suppress(OSError, EOFError, asyncio.CancelledError):
            while True:
                kind, body, whole = await read_packet(reader)
                if (answer := judge(kind, body, writer)) is None:
                    far.write(whole)
                elif answer is not SWALLOW:
                    writer.write(answer)
                    break

    server = await asyncio.start_server(upstream, "127.0.0.1", 0, ssl=tls)
    try:
        yield server.sockets[0].getsockname()[1]
    finally:
        server.close()
        for relay in relays:
            relay.cancel()
        await asyncio.gather(*relays, return_exceptions=True)
