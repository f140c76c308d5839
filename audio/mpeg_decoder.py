"""libsndfile's MPEG decoder, in a process of its own.

It prints its complaints to stderr, which no setting stops, and they are the only sign of a damaged frame.
Here they are heard without touching this process's stderr. One idle process is kept for the next file.
"""

import atexit
import io
import os
import subprocess
import sys
import threading
from collections.abc import Generator, Iterable

import numpy as np

from ..codec.errors import InputError
from ..codec.types import Floats
from . import mpeg_decoder_main
from .mpeg_decoder_main import messages, pack_message


class _DecoderProcess:
    def __init__(self) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", mpeg_decoder_main.__file__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,  # so that a thread that waits holds no lock
            env=os.environ
            | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path)), "OPENBLAS_NUM_THREADS": "1"},
            start_new_session=True,  # Ctrl-C is for this process to handle
        )
        assert isinstance(self._process.stdout, io.RawIOBase)
        self._answers: io.BufferedReader = io.BufferedReader(self._process.stdout)
        self._error: Exception | None = None

    @property
    def is_running(self) -> bool:
        return self._process.poll() is None

    def _send(self, body: bytes) -> None:
        assert self._process.stdin
        rest = pack_message(body)
        while rest:
            rest = rest[self._process.stdin.write(rest) :]

    def _feed(self, pieces: Iterable[bytes], block_samples: int) -> None:
        try:
            self._send(b"%d" % block_samples)
            try:
                for piece in filter(None, pieces):
                    self._send(piece)
            except Exception as error:  # `blocks` raises it, after the audio that came before it
                self._error = error
            self._send(b"")
        except (OSError, ValueError):
            return  # it was closed, or `blocks` will find that it has gone

    def blocks(self, pieces: Iterable[bytes], block_samples: int) -> Iterable[bytes]:
        threading.Thread(target=self._feed, args=(pieces, block_samples), daemon=True).start()
        try:
            yield from messages(self._answers)
        except EOFError:
            raise InputError("the process that decodes MP3 ended early; check for a lack of memory") from None
        if self._error:
            raise self._error

    def close(self) -> None:
        with self._process:
            self._process.kill()


_idle: dict[int, _DecoderProcess] = {}  # by process id, since a forked process must not share its parent's


@atexit.register
def _close_idle() -> None:
    if process := _idle.pop(os.getpid(), None):
        process.close()


def decode_frames(
    pieces: Iterable[bytes], channels: int, block_samples: int
) -> Generator[tuple[Floats, bool], None, None]:
    """Yield each block of audio, and whether a frame of it was damaged. A thread draws on `pieces`."""
    owner = os.getpid()
    process = _idle.pop(owner, None)
    if process and not process.is_running:
        process.close()
        process = None
    process, is_kept = process or _DecoderProcess(), False
    try:
        for block in process.blocks(pieces, block_samples):
            yield np.frombuffer(block[1:], np.float32).reshape(-1, channels), bool(block[0])
        is_kept = _idle.setdefault(owner, process) is process
    finally:
        if not is_kept and os.getpid() == owner:
            process.close()
