"""Opens sessions with one broker: its address, the login and TLS."""

import asyncio
import secrets
import ssl
import time
from typing import cast

from paho.mqtt import client as paho
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.reasoncodes import ReasonCode

from ...codec.errors import InputError
from ...config.broker import BrokerSettings, public_url, split_broker_url
from ...config.text import read_secret
from ..certificates import client_context
from .base import BrokerError, Message
from .session import EndedError, Session

_STEP_TIMEOUT_S = 10  # for TCP, for TLS and for the answer
_BRIEF_TIMEOUT_S = 3
_MAX_LOGIN_CHARACTERS = 16_000  # MQTT allows 65,535 bytes


class UnansweredError(BrokerError):
    """The broker was reached, and then hung up or stayed silent instead of answering CONNECT."""


class DeclinedError(BrokerError):
    """The broker answered CONNECT with a failure."""

    def __init__(self, url: str, reason: ReasonCode) -> None:
        super().__init__(f"{url} refused the connection: {reason}")
        self.code = reason.value


class Dialler:
    def __init__(self, settings: BrokerSettings) -> None:
        self.settings, self.url = settings, public_url(settings.broker)
        self.address = split_broker_url(settings.broker)
        self._password = read_secret(settings.password, settings.password_file)
        login = f"{settings.username}{self._password}"
        if len(login) > _MAX_LOGIN_CHARACTERS or login != login.encode(errors="replace").decode():
            raise InputError("the user name or password is too long, or is not UTF-8 text; check both")
        self.has_padded_password = bool(self._password and self._password != self._password.strip())
        if self._password and not settings.username:
            raise InputError("a password was given without a user name; add `username=`")
        if not self.address.secure and (
            settings.ca_file or settings.cert_file or settings.key_file or settings.alpn
        ):
            raise InputError(
                f"certificates or ALPN were given, but {self.url} is not encrypted; use mqtts:// or wss://"
            )
        self._tls = _tls_context(settings) if self.address.secure else None

    async def open(
        self,
        *,
        v5: bool,
        keepalive_s: int,
        client_id: str | None = None,
        will: Message | None = None,
        will_qos: int = 1,
        impatient: bool = False,
    ) -> Session:
        client = paho.Client(
            CallbackAPIVersion.VERSION2,
            # Random, or two nodes of one name would throw each other off the broker for ever.
            client_id or f"melwire{secrets.token_hex(8)}",
            protocol=paho.MQTTv5 if v5 else paho.MQTTv311,
            reconnect_on_failure=False,
        )
        client.connect_timeout, client.max_inflight_messages = _STEP_TIMEOUT_S, 0
        client.username_pw_set(self.settings.username, self._password)
        if self.address.websocket_path:
            from .websocket import WebSocketLayer  # which most nodes need not load

            client.tls_set_context(cast(ssl.SSLContext, WebSocketLayer(self.address, self._tls)))
        elif self._tls:
            client.tls_set_context(self._tls)
        if will:
            client.will_set(will.topic, will.payload, will_qos, will.retained)
        session = Session(client)
        try:
            if (reason := await self._greet(session, keepalive_s, impatient)).is_failure:
                raise DeclinedError(self.url, reason)
        except BaseException:
            session.close()
            raise
        return session

    async def _greet(self, session: Session, keepalive_s: int, impatient: bool) -> ReasonCode:
        doubt = "wants a client certificate or `alpn=`" if self._tls else "wants TLS or WebSockets"
        connack, began_s = None, time.monotonic()
        try:
            async with asyncio.timeout(_STEP_TIMEOUT_S * (2 if self._tls else 1)):
                connack = await session.reach(self.address.host, self.address.port, keepalive_s)
            patience_s = _BRIEF_TIMEOUT_S + 2 * (time.monotonic() - began_s) if impatient else _STEP_TIMEOUT_S
            async with asyncio.timeout(patience_s):
                reason: ReasonCode = await session.answer(connack)
            return reason
        except TimeoutError:
            kind = UnansweredError if connack else BrokerError
            raise kind(f"{self.url} did not answer; check the port, and whether it {doubt}") from None
        except paho.WebsocketConnectionError:
            raise BrokerError(
                f"{self.url} did not accept a WebSocket; check the port, the path, and whether it wants "
                f"{'a client certificate' if self._tls else 'wss://'} or has reached its limit of connections"
            ) from None
        except (EndedError, ConnectionResetError, BrokenPipeError, ssl.SSLEOFError):
            raise UnansweredError(
                f"{self.url} hung up without an answer; it may have reached its limit of connections, "
                f"or else check the port, and whether it {doubt}"
            ) from None
        except ssl.SSLCertVerificationError as error:
            raise BrokerError(
                f"cannot trust {self.url}: {error.verify_message}; "
                "check `ca_file=`, the host's name and the clock"
            ) from None
        except ssl.SSLError as error:
            raise BrokerError(
                f"TLS with {self.url} failed: {error.reason}; check the port, and whether it {doubt}"
            ) from None
        except OSError as error:
            raise BrokerError(f"cannot reach {self.url}: {error.strerror or error}") from None


def _tls_context(settings: BrokerSettings) -> ssl.SSLContext:
    if settings.key_file and not settings.cert_file:
        raise InputError("`key_file=` was given without its certificate; add `cert_file=`")
    files = str(settings.ca_file)
    try:
        context = client_context(settings.ca_file)
        if settings.cert_file:
            files = " with ".join(str(file) for file in (settings.cert_file, settings.key_file) if file)
            context.load_cert_chain(settings.cert_file, settings.key_file, password="")  # never prompt
    except OSError as error:
        raise InputError(
            f"cannot use {files}: {error.strerror or error}; give PEM files, and a key with no passphrase"
        ) from None
    if settings.alpn:
        context.set_alpn_protocols([settings.alpn])
    return context
