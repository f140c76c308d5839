"""Checks a source's certificate here, since what ffmpeg checks depends on its version and its build."""

import asyncio
import contextlib
import os
import ssl
from collections.abc import AsyncIterator

from ...codec.errors import InputError
from ..certificates import client_context
from ..tasks import race
from .reopening import InputLostError

_Connection = tuple[asyncio.StreamReader, asyncio.StreamWriter]


class SourceTrust:
    def __init__(self, ca_file: str | os.PathLike[str] | None, verify: bool) -> None:
        if ca_file and not verify:
            raise InputError("`source_ca=` has no effect with `source_verify=False`; give only one")
        self._ca_file, self._verify = ca_file and os.fspath(ca_file), verify
        self._context = self._make_context() if ca_file else None  # the system's list is slow to load

    @property
    def ffmpeg_options(self) -> list[str]:
        """For https. They are always given, since the default changed between versions."""
        ca_file = self._ca_file or ssl.get_default_verify_paths().cafile
        trusted = ["-ca_file", ca_file] if self._verify and ca_file else []
        return ["-tls_verify", str(int(self._verify)), *trusted]

    async def check(self, host: str, port: int) -> None:
        """Some builds of ffmpeg ignore the host's name, and none says what is wrong with a certificate."""
        if self._verify and not os.environ.get("http_proxy"):  # which ffmpeg obeys, and may be the only way
            (await self._connect(host, port))[1].transport.abort()

    @contextlib.asynccontextmanager
    async def relay(self, host: str, port: int) -> AsyncIterator[int]:
        """Yield a port on loopback whose first client is joined to `host` through TLS.

        Older versions of ffmpeg cannot be made to check an RTSP server at all.
        """
        far_reader, far_writer = await self._connect(host, port)

        async def join(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
            server.close()
            with contextlib.closing(writer), contextlib.suppress(OSError):
                await race(_copy(reader, far_writer), _copy(far_reader, writer))

        try:
            with contextlib.closing(server := await asyncio.start_server(join, "127.0.0.1", 0)):
                yield server.sockets[0].getsockname()[1]
        finally:
            far_writer.transport.abort()

    def _make_context(self) -> ssl.SSLContext:
        try:
            context = client_context(self._ca_file)
        except OSError as error:
            reason = "it holds no PEM certificate" if isinstance(error, ssl.SSLError) else error.strerror
            raise InputError(f"`source_ca=` cannot use {self._ca_file}: {reason}") from None
        if not self._verify:
            context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
            context.set_ciphers("DEFAULT")  # Python's own choice leaves out all that some cameras have
        return context

    async def _connect(self, host: str, port: int) -> _Connection:
        self._context = self._context or await asyncio.to_thread(self._make_context)
        try:
            return await asyncio.open_connection(host, port, ssl=self._context)
        except ssl.SSLCertVerificationError as error:
            raise InputLostError(
                f"its certificate is not trusted ({error.verify_message.rstrip('.')}); "
                "give its authority with `source_ca=FILE`, or accept any with `source_verify=False`"
            ) from None
        except OSError as error:
            raise InputLostError(f"cannot connect ({error.strerror or type(error).__name__})") from None


async def _copy(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    while data := await reader.read(1 << 16):
        writer.write(data)
        await writer.drain()
