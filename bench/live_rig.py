"""What the live and fleet benchmarks share. They need Linux and mosquitto, and use loopback only."""

import argparse
import asyncio
import contextlib
import ctypes
import itertools
import os
import sys
import tempfile
import threading
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from melwire.audio.open_audio import open_audio
from melwire.codec.packets import EncoderSettings
from melwire.models import load_model
from melwire.stream import Block
from melwire.stream.node import feeder
from melwire.stream.node.spool import backlog

sys.path.insert(0, str(Path(__file__).parents[1] / "tests/stream"))
import rig
from rig import RATE, RAW, NarrowLink, archived_packets, free_port, s16, wait_for

__all__ = ["RATE", "RAW", "NarrowLink", "archived_packets", "free_port", "s16", "wait_for"]


def arguments(description, seconds=None):
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--audio", help="16 kHz speech (default: a synthetic voice)")
    if seconds:
        parser.add_argument(
            "--seconds", type=float, default=seconds, help=f"of each run (default: {seconds})"
        )
    return parser


def speech(path):
    if not path:
        return rig.voice(10)
    with open_audio(path) as reader:
        if reader.sample_rate != RATE:
            sys.exit(f"{path} is not at {RATE} Hz")
        audio = reader.read(60 * RATE)[:, :1]
    return audio[: len(audio) // RATE * RATE]


@contextlib.contextmanager
def testbed():
    """Yield a folder, a broker, and a way to start commands."""
    with (
        tempfile.TemporaryDirectory() as folder,
        rig.Mosquitto(folder) as broker,
        rig.Commands(folder) as commands,
    ):
        yield Path(folder), broker, commands


class Microphone(threading.Thread):
    """Writes audio to a process's stdin in real time, and notes when each piece went in."""

    def __init__(self, process, audio, seconds, piece_ms=5):
        super().__init__(daemon=True)
        self._pipe, self._data, self._seconds = process.stdin, s16(audio), seconds
        self.piece_samples, self.entered_s = RATE * piece_ms // 1000, []
        self.start()

    def run(self):
        start_s, size = time.monotonic(), 2 * self.piece_samples
        with contextlib.suppress(OSError, ValueError), self._pipe:
            for piece in range(int(self._seconds * RATE) // self.piece_samples):
                time.sleep(max(0, start_s + (piece + 1) * self.piece_samples / RATE - time.monotonic()))
                self.entered_s.append(time.monotonic())
                at = piece * size % len(self._data)
                os.write(self._pipe.fileno(), self._data[at : at + size])


def cpu_s(pid):
    """Read the process's CPU clock, since /proc counts only in ticks of 10 ms."""
    clock = ctypes.c_int()
    assert ctypes.CDLL(None).clock_getcpuclockid(pid, ctypes.byref(clock)) == 0, "the process has ended"
    return time.clock_gettime(clock.value)


def memory_mb(pid):
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE") / 1e6


class _InlineWorker:
    def __init__(self, *_, **__):
        """Has no thread."""

    def call(self, function, *arguments):
        done = asyncio.get_running_loop().create_future()
        done.set_result(function(*arguments))
        return done

    def compute(self, function, *arguments, **_):
        return self.call(function, *arguments)

    def post(self, function):
        function()

    def close(self):
        """Holds nothing."""


def run_senders_without_threads():
    """A thousand threads that share one interpreter could not keep up the load. Only this process changes."""
    feeder.Worker = backlog.Worker = _InlineWorker


class Replay:
    """Stands in for a model, so that one process can be hundreds of real senders: it repeats coded audio."""

    def __init__(self, audio, **settings):
        encoder = load_model().packet_encoder(RATE, 1, EncoderSettings(**settings))
        self.model_id = encoder.info.model_id
        self.info, self.bitrate, self.packets = encoder.info, encoder.bitrate, encoder.push(audio)

    def packet(self, index):
        return replace(self.packets[index % len(self.packets)], index=index)

    def packet_encoder(self, *_):
        return _ReplayEncoder(self)

    async def source(self, seconds, delay_s):
        await asyncio.sleep(delay_s)
        silence, each_s = np.zeros((1, 1), np.float32), self.info.packet_ms / 1000
        audio, start_s, origin_s = (
            np.broadcast_to(silence, (self.info.packet_samples, 1)),
            time.monotonic(),
            time.time(),
        )
        for index in range(round(seconds / each_s)):
            await asyncio.sleep(start_s + (index + 1) * each_s - time.monotonic())
            yield Block(audio, RATE, index * len(audio), origin_s + index * each_s)


class _ReplayEncoder:
    def __init__(self, model):
        self.info, self.bitrate = model.info, model.bitrate
        self._packets = map(model.packet, itertools.count())

    def push(self, _audio):
        return [next(self._packets)]

    def flush(self):
        return [replace(next(self._packets), tail_samples=self.info.packet_samples)]

    def request_sync(self):
        """The repeated packets have one each second."""

    def set_bitrate(self, _kbps):
        """Their size is fixed."""
