"""The files that the examples take for granted. Each is made when an example first names it."""

import asyncio
import re
import shutil
import subprocess
import time
from dataclasses import replace
from datetime import UTC, datetime

import numpy as np
import soundfile
from PIL import Image

import melwire
from melwire.codec.container.writer import FileWriter
from melwire.stream import Block, LocalBroker, Recorder, Sender

from ..stream.helpers import encoded, running
from ..stream.rig import RATE, voice
from .pages import ROOT

_BUNDLED = ROOT / "models/bundled"
_SECONDS = 1.5


def _talk(path):
    soundfile.write(path, voice(_SECONDS), RATE)


def _bats(path):
    soundfile.write(path, 0.1 * np.sin(np.arange(38_400)), 384_000)


def _film(path):
    sources = ["-f", "lavfi", "-i", "color=s=16x16:d=1", "-f", "lavfi", "-i", "sine=d=1"]
    subprocess.run(["ffmpeg", "-v", "error", *sources, "-c:v", "ffv1", "-c:a", "flac", path], check=True)


def _folder_of(*names):
    def make(path):
        path.mkdir()
        for name in names:
            _talk(path / name)

    return make


def _sounds(path):
    for label, sound in ("dog", voice(1)), ("gate", 0.1 * np.sin(np.arange(RATE))):
        (path / label).mkdir(parents=True)
        for gain in 1, 2:
            soundfile.write(path / label / f"{gain}.wav", gain * sound, RATE)


def _day(path):
    """A second of sound, and another 12 hours later."""
    bundles = encoded(voice(1.9), packet_ms=1000)
    first, last = (bundle.packets[0] for bundle in bundles)
    writer = FileWriter(bundles[0].info, {})
    path.write_bytes(writer.write(first) + writer.write(replace(last, index=12 * 3600)) + writer.close())


def _archive(path):
    async def send(start_s):
        yield Block(
            voice(3) * np.repeat([0.01, 1, 0.01, 0.01, 0.01, 0.01], RATE // 2)[:, None], RATE, 0, start_s
        )

    async def record():
        broker = LocalBroker()
        async with running(Recorder(path, broker, sync_s=0.1).run()):
            for start_s in datetime(2026, 3, 1, 14, 30, tzinfo=UTC).timestamp(), time.time() - 60:
                await Sender("kitchen", broker, spool=path.with_name(".spool"), detector="unusual")(
                    send(start_s)
                )

    asyncio.run(record())


def _graph(path):
    for suffix in ".xml", ".bin":
        shutil.copy(_BUNDLED / f"mel-vae/decoder{suffix}", path.parent)


_MAKERS = {
    **dict.fromkeys(("talk.wav", "talk.flac", "kitchen.wav", "in.wav"), _talk),
    "talk.mlw": lambda path: path.write_bytes(melwire.encode(voice(_SECONDS), RATE)),
    "bats.wav": _bats,
    "cover.png": lambda path: Image.new("RGB", (8, 8)).save(path),
    "film.mkv": _film,
    "day.mlw": _day,
    "recordings": _folder_of("one.wav", "two.flac"),
    "card": _folder_of("20240528_100000.WAV", "20240528_100100.WAV"),
    "archive": _archive,
    "sounds": _sounds,
    "my-model": lambda path: shutil.copytree(_BUNDLED / "melwire-1", path),
    "my-vae": lambda path: shutil.copytree(_BUNDLED / "mel-vae", path),
    "decoder.xml": _graph,
    "examples": lambda path: shutil.copytree(ROOT / "examples", path),
    "token": lambda path: path.write_text("0123456789abcdef\n"),
    "password": lambda path: path.write_text("open sesame\n"),
}


def provide(folder, code, outputs=()):
    for name, make in _MAKERS.items():
        is_named = re.search(rf"(?<![\w.-]){re.escape(name)}(?![\w.-])", code)
        if is_named and name not in outputs and not (folder / name).exists():
            make(folder / name)
