"""What others may do under their own specifications: WebSocket servers, TLS and rented brokers."""

import asyncio
import contextlib
import ssl
import subprocess
import time
from types import SimpleNamespace

import numpy as np
import pytest
from websockets.asyncio.server import serve
from websockets.exceptions import ConnectionClosed

from melwire.stream import BrokerError, BrokerSettings, Sender
from melwire.stream.checks import describe_broker
from melwire.stream.io.reopening import InputLostError
from melwire.stream.io.tls import SourceTrust
from melwire.stream.transport.base import Message
from melwire.stream.transport.link import choose_broker
from melwire.stream.transport.session import Session

from .brokers import gateway, seconds_heard
from .helpers import blocks, bystander, running, until
from .rig import voice


@pytest.fixture
def authority(need, tmp_path, monkeypatch):
    """As mosquitto-tls(7) makes them: it has no key usage, and its server has only a common name."""
    key = "-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes"
    for command in (
        f"req -x509 {key} -extensions v3_ca -subj /CN=ca -keyout ca.key -out ca.pem",
        f"req {key} -subj /CN=localhost -keyout server.key -out server.csr",
        "x509 -req -in server.csr -CA ca.pem -CAkey ca.key -CAcreateserial -out server.pem",
    ):
        subprocess.run([need("openssl"), *command.split()], cwd=tmp_path, check=True, capture_output=True)
    server = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    server.load_cert_chain(tmp_path / "server.pem", tmp_path / "server.key")

    def as_strict_as_python_3_13(*args, create=ssl.create_default_context, **kwargs):
        context = create(*args, **kwargs)
        context.verify_flags |= ssl.VERIFY_X509_STRICT
        return context

    monkeypatch.setattr(ssl, "create_default_context", as_strict_as_python_3_13)
    return SimpleNamespace(ca_file=tmp_path / "ca.pem", server=server)


async def test_a_broker_with_such_a_certificate_is_trusted_under_its_own_name(mosquitto, authority):
    async with gateway(mosquitto, lambda *_: None, authority.server) as port:
        await describe_broker(BrokerSettings(f"mqtts://localhost:{port}", ca_file=authority.ca_file))
        with pytest.raises(BrokerError, match="mismatch"):
            await describe_broker(BrokerSettings(f"mqtts://127.0.0.1:{port}", ca_file=authority.ca_file))
        with pytest.raises(BrokerError, match="cannot trust"):
            await describe_broker(BrokerSettings(f"mqtts://localhost:{port}"))


async def test_a_camera_with_such_a_certificate_is_trusted_too(mosquitto, authority):
    async with gateway(mosquitto, lambda *_: None, authority.server) as port:
        async with SourceTrust(authority.ca_file, True).relay("localhost", port):
            pass
        with pytest.raises(InputLostError, match="not trusted"):
            async with SourceTrust(None, True).relay("localhost", port):
                pass


@contextlib.asynccontextmanager
async def pinging_server(broker, tls=None):
    """Yield a WebSocket server before `broker`, which pings all the time and sends its messages in pieces."""
    state = SimpleNamespace(connections=[], pongs=0)

    async def ping(client):
        while True:
            await (await client.ping())
            state.pongs += 1
            await asyncio.sleep(0.01)

    async def downstream(reader, client):
        while data := await reader.read(65_536):
            await client.send([data[:1], data[1:]])
        await client.close()

    async def relay(client):
        state.connections.append(client)
        reader, writer = await asyncio.open_connection("127.0.0.1", broker.port)
        jobs = [asyncio.create_task(job) for job in (ping(client), downstream(reader, client))]
        with contextlib.closing(writer), contextlib.suppress(ConnectionClosed):
            async for data in client:
                writer.write(data)
        for job in jobs:
            job.cancel()
        await asyncio.gather(*jobs, return_exceptions=True)

    async with serve(relay, "127.0.0.1", 0, subprotocols=["mqtt"], ssl=tls, max_size=None) as server:
        state.port = server.sockets[0].getsockname()[1]
        yield state


@pytest.fixture(params=["ws", "wss"])
def websocket(request, authority):
    """The server's TLS, and a function from its port to a client's settings."""
    if request.param == "ws":
        return None, lambda port: BrokerSettings(f"ws://127.0.0.1:{port}/mqtt?key=a")
    return authority.server, lambda port: BrokerSettings(f"wss://localhost:{port}", ca_file=authority.ca_file)


@pytest.mark.usefixtures("either_loop")
async def test_a_stream_crosses_a_websocket_server_that_pings(mosquitto, websocket):
    tls, settings = websocket
    async with pinging_server(mosquitto, tls) as server:
        async with bystander(settings(server.port)):
            await until(lambda: server.pongs > 3 or server.connections[0].close_code)
            assert server.connections[0].close_code is None
        assert await seconds_heard(settings(server.port), settings(server.port)) == 2
    assert len(server.connections) == 3


async def test_a_ping_during_a_half_written_message_spoils_neither(mosquitto, websocket):
    tls, settings = websocket
    payloads = [np.random.default_rng(seed).bytes(1 << 20) for seed in range(12)]
    async with (
        pinging_server(mosquitto, tls) as server,
        bystander(mosquitto.url) as listener,
        choose_broker(settings(server.port)).connect(print) as connection,
    ):

        async def send_all():
            for payload in payloads:
                await connection.publish(Message("t", payload))

        await connection.publish(Message("t", payloads[0]), confirm=True)
        (client,) = server.connections
        client.transport.pause_reading()
        async with running(send_all()) as (sending,):
            await asyncio.sleep(0.3)
            pong = await client.ping()
            await asyncio.sleep(0.1)
            client.transport.resume_reading()
            await asyncio.gather(pong, sending)
        await until(lambda: len(listener.on("t")) > len(payloads))
    assert listener.on("t")[1:] == payloads


async def test_a_websocket_that_the_server_closes_is_a_lost_connection(mosquitto, websocket):
    tls, settings = websocket
    async with pinging_server(mosquitto, tls) as server:
        with pytest.raises(BrokerError, match="lost the connection"):
            async with choose_broker(settings(server.port)).connect(print) as connection:
                await asyncio.gather(server.connections[0].close(), connection.lost())
        assert server.connections[0].close_code == 1000


@pytest.mark.parametrize("seconds", [0.1, 0.7])
async def test_a_nodes_statuses_are_a_second_apart_up_to_the_last(mosquitto, monkeypatch, seconds):
    """Their times are taken as they leave, since a busy machine could bunch them on the way."""
    sent_s = []
    for name in "send", "publish":

        def noting(session, message, send=getattr(Session, name)):  # noqa: B008
            sent_s.extend([time.monotonic()] * message.retained)
            return send(session, message)

        monkeypatch.setattr(Session, name, noting)

    async def source():
        async for block in blocks(voice(0.3)):
            yield block
        await asyncio.sleep(seconds)

    await Sender("n", mosquitto.url)(source())
    assert min(np.diff(sent_s)) >= 1
    async with bystander(mosquitto.url) as peer:
        await until(lambda: peer.on("status"))
    assert b'"ended"' in peer.on("status")[0]
