import contextlib
import importlib.util
import os
import shutil
import subprocess
import threading

import numpy as np
import pytest

from melwire.audio.open_audio import open_audio


def _require(present, tool):
    if present:
        return
    if os.environ.get("MELWIRE_REQUIRE_TOOLS") == "1":
        pytest.fail(f"{tool} is not installed, and MELWIRE_REQUIRE_TOOLS=1")
    pytest.skip(f"{tool} is not installed")


@pytest.fixture
def ffmpeg():
    _require(shutil.which("ffmpeg"), "ffmpeg")

    def run(*arguments):
        command = ["ffmpeg", "-v", "error", "-nostdin", *map(str, arguments)]
        return subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout

    return run


@pytest.fixture
def distributed():
    _require(importlib.util.find_spec("distributed"), "Dask (the extra 'cluster')")
    return importlib.import_module("distributed")


@pytest.fixture
def hide_ffmpeg(monkeypatch, tmp_path):
    return lambda: monkeypatch.setenv("PATH", str(tmp_path / "nowhere"))


@pytest.fixture(scope="session")
def tones():
    """Make audio in which channel c holds a tone of 100 * (c + 1) Hz."""

    def make(seconds=0.5, sample_rate=16_000, channels=1):
        time = np.arange(round(seconds * sample_rate))[:, None] / sample_rate
        return (0.4 * np.sin(2 * np.pi * 100 * np.arange(1, channels + 1) * time)).astype(np.float32)

    return make


@pytest.fixture(scope="session")
def tone_order():
    """Tell which of the channels made by `tones` each channel holds."""

    def find(audio, sample_rate):
        peaks_hz = np.abs(np.fft.rfft(audio, axis=0)).argmax(axis=0) * sample_rate / len(audio)
        return [round(peak / 100) - 1 for peak in peaks_hz]

    return find


@pytest.fixture(scope="session")
def read_all():
    """Return a file's audio, and its reader."""

    def read(path, raw=None):
        with open_audio(path, raw) as reader:
            blocks = [np.empty((0, reader.channels), np.float32), *reader.blocks(3001)]
        return np.concatenate(blocks), reader

    return read


@pytest.fixture
def piped(tmp_path):
    """Return the name of a pipe that yields the given pieces of bytes."""
    threads = []

    def feed(path, pieces):
        with contextlib.suppress(BrokenPipeError), path.open("wb", buffering=0) as pipe:
            for piece in pieces:
                pipe.write(piece)

    def make(pieces):
        path = tmp_path / f"pipe{len(threads)}"
        os.mkfifo(path)
        pieces = [pieces] if isinstance(pieces, bytes) else pieces
        threads.append(threading.Thread(target=feed, args=(path, pieces), daemon=True))
        threads[-1].start()
        return path

    yield make
    for thread in threads:
        thread.join(5)
