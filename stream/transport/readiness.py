"""Calls back when a socket can be read or written, on any kind of event loop."""

import asyncio
import contextlib
import select
import socket
import threading
from collections.abc import Callable
from typing import Protocol

Callback = Callable[[], None]


class SocketWatch(Protocol):
    def set_reading(self, wanted: bool) -> None: ...

    def set_writing(self, wanted: bool) -> None: ...

    def close(self) -> None:
        """Call this before the socket is closed, or its number may be another's."""


def watch(descriptor: int, on_readable: Callback, on_writable: Callback) -> SocketWatch:
    try:
        return _LoopWatch(descriptor, on_readable, on_writable)
    except NotImplementedError:  # Windows' default loop
        return _ThreadWatch(descriptor, on_readable, on_writable)


class _LoopWatch:
    def __init__(self, descriptor: int, on_readable: Callback, on_writable: Callback) -> None:
        self._loop, self._descriptor = asyncio.get_running_loop(), descriptor
        self._on_readable, self._on_writable = on_readable, on_writable
        self.set_reading(True)

    def set_reading(self, wanted: bool) -> None:
        if wanted:
            self._loop.add_reader(self._descriptor, self._on_readable)
        else:
            self._loop.remove_reader(self._descriptor)

    def set_writing(self, wanted: bool) -> None:
        if wanted:
            self._loop.add_writer(self._descriptor, self._on_writable)
        else:
            self._loop.remove_writer(self._descriptor)

    def close(self) -> None:
        self._loop.remove_reader(self._descriptor)
        self._loop.remove_writer(self._descriptor)


class _ThreadWatch:
    """A thread waits for the socket. The callbacks still run in the loop, so that they need no lock."""

    def __init__(self, descriptor: int, on_readable: Callback, on_writable: Callback) -> None:
        self._loop, self._descriptor = asyncio.get_running_loop(), descriptor
        self._on_readable, self._on_writable = on_readable, on_writable
        self._reading, self._writing, self._closed = True, False, False
        self._handled = threading.Semaphore(0)
        self._woken, self._waker = socket.socketpair()
        threading.Thread(target=self._serve, name="melwire-mqtt", daemon=True).start()

    def set_reading(self, wanted: bool) -> None:
        self._reading = wanted
        self._waker.send(b"\0")

    def set_writing(self, wanted: bool) -> None:
        self._writing = wanted
        self._waker.send(b"\0")

    def close(self) -> None:
        self._closed = True
        self._waker.close()
        self._handled.release()

    def _serve(self) -> None:
        with self._woken, contextlib.suppress(OSError, RuntimeError):  # the socket or the loop has closed
            while not self._closed:
                readers = [self._descriptor] if self._reading else []
                writers = [self._descriptor] if self._writing else []
                readable, writable, _ = select.select([*readers, self._woken.fileno()], writers, [])
                if self._woken.fileno() in readable:
                    self._woken.recv(4096)
                self._loop.call_soon_threadsafe(self._handle, self._descriptor in readable, bool(writable))
                self._handled.acquire()

    def _handle(self, readable: bool, writable: bool) -> None:
        try:
            if readable and not self._closed:
                self._on_readable()
            if writable and not self._closed:
                self._on_writable()
        finally:
            self._handled.release()
