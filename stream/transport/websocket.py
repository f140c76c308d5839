"""MQTT's bytes over a WebSocket, framed by the websockets library.

paho's own WebSocket answers a ping without a mask, on which RFC 6455 makes a server close, and may write
that answer into the middle of another frame. So paho is told that the connection is plain TCP, and is
given this layer in the place of a TLS context, which is its one public way to wrap a socket.
"""

import contextlib
import socket
import ssl

from paho.mqtt.client import WebsocketConnectionError
from websockets.client import ClientProtocol
from websockets.frames import Frame, Opcode
from websockets.protocol import State
from websockets.typing import Origin, Subprotocol
from websockets.uri import WebSocketURI

from ...config.broker import BrokerAddress

_READ_BYTES = 1 << 16


class WebSocketLayer:
    """The part of `ssl.SSLContext` that paho uses."""

    check_hostname = True  # `tls` does, if there is one

    def __init__(self, address: BrokerAddress, tls: ssl.SSLContext | None) -> None:
        self._address, self._tls = address, tls

    def wrap_socket(self, tcp: socket.socket, **_: object) -> "WebSocket":
        host, port, secure, resource = self._address
        path, _mark, query = (resource or "/").partition("?")
        name = f"[{host}]" if ":" in host else host.encode("idna").decode()
        origin = f"{'https' if secure else 'http'}://{name}:{port}".removesuffix(":443" if secure else ":80")
        protocol = ClientProtocol(
            WebSocketURI(secure, name.strip("[]"), port, path, query),
            origin=Origin(origin),
            subprotocols=[Subprotocol("mqtt")],
            max_size=None,
        )
        return WebSocket(self._tls.wrap_socket(tcp, server_hostname=host) if self._tls else tcp, protocol)


class WebSocket:
    """The part of `ssl.SSLSocket` that paho uses. It blocks only in `do_handshake`."""

    def __init__(self, stream: socket.socket, protocol: ClientProtocol) -> None:
        self._stream, self._protocol = stream, protocol
        self.settimeout, self.setblocking = stream.settimeout, stream.setblocking
        self.fileno, self.close = stream.fileno, stream.close
        self._received, self._unsent = bytearray(), bytearray()
        self._is_sending = False  # paho's last bytes are framed, and some are still in `_unsent`

    def do_handshake(self) -> None:
        protocol = self._protocol
        try:
            protocol.send_request(protocol.connect())
            self._flush()
            with contextlib.suppress(ConnectionError):
                while protocol.state is State.CONNECTING and not protocol.handshake_exc:
                    self._read()
            if protocol.state is not State.OPEN:
                raise WebsocketConnectionError
        except BaseException:
            self.close()
            raise

    def send(self, data: bytes) -> int:
        """Take all of `data` or raise BlockingIOError, after which paho offers the same bytes again."""
        if not self._is_sending:
            if self._protocol.state is not State.OPEN:
                raise BrokenPipeError
            self._protocol.send_binary(data)
            self._is_sending = True
        self._flush()
        if self._unsent:
            raise BlockingIOError
        self._is_sending = False
        return len(data)

    def recv(self, size: int) -> bytes:
        if not self._received and self._protocol.state is State.OPEN:
            self._read()
        if not self._received and self._protocol.state is State.OPEN:
            raise BlockingIOError
        data = bytes(self._received[:size])
        del self._received[:size]
        return data

    def pending(self) -> bool:
        """Return whether `recv` has more to tell than the descriptor shows."""
        is_decrypted = isinstance(self._stream, ssl.SSLSocket) and self._stream.pending()
        return bool(self._received or is_decrypted or self._protocol.state is not State.OPEN)

    def _read(self) -> None:
        if not (data := self._stream.recv(_READ_BYTES)):
            raise ConnectionResetError
        self._protocol.receive_data(data)
        for event in self._protocol.events_received():
            if isinstance(event, Frame) and event.opcode in (Opcode.BINARY, Opcode.CONT):
                self._received += event.data
        with contextlib.suppress(OSError):  # what has come must be read before the end is told
            self._flush()  # the answer to a ping or a close

    def _flush(self) -> None:
        self._unsent += b"".join(self._protocol.data_to_send())
        with contextlib.suppress(BlockingIOError, ssl.SSLWantReadError, ssl.SSLWantWriteError):
            while self._unsent:
                del self._unsent[: self._stream.send(self._unsent)]
