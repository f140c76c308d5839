"""Cards on which each second is a tone of its own, so that decoding an archive tells what lies where."""

import contextlib
import errno
import io
import os
from collections import Counter
from datetime import UTC, datetime
from unittest import mock

import numpy as np
import soundfile

from melwire.audio.readers import PcmReader
from melwire.cli.main import main
from melwire.stream import Archive

from ..stream.rig import RATE
from .helpers import tone

MORNING_S = 1_716_890_400  # 2024-05-28T10:00:00Z
LEVEL = 0.05  # which is -29 dBFS
DEAF_GATE = "--quiet-below-db=-10"


def name_at(unix_s, suffix=".wav"):
    return datetime.fromtimestamp(unix_s, UTC).strftime("%Y%m%d_%H%M%S") + suffix


def write_tones(path, tones_hz, rate=RATE):
    """0 Hz is a second of silence. Its modification time never changes, as with some recorders."""
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, np.concatenate([tone(1, hz, LEVEL, rate) for hz in tones_hz]), rate, "PCM_16")
    os.utime(path, (1e9, 1e9))
    return path


def tones_in(audio, rate):
    found = []
    for second in np.split(audio[:, 0], len(audio) // rate):
        pieces = np.split(second[rate // 10 : -rate // 10], 8)  # each must have it: a hole is no tone
        levels = [np.std(piece) / (LEVEL / np.sqrt(2)) for piece in pieces]
        hz = int(np.abs(np.fft.rfft(second)).argmax())
        found.append(0 if max(levels) < 0.01 else hz if min(levels) > 0.7 and max(levels) < 1.4 else None)
    return found


def heard(archive, start_s, seconds, node="n"):
    """Return each second's tone, having checked that no other audio claims that time."""
    excerpt = Archive(archive).read(node, start_s, start_s + seconds)
    assert (excerpt.overlaps, excerpt.damage) == ([], [])
    return tones_in(excerpt.audio, excerpt.sample_rate)


def run(*arguments):
    """Run a command in this process; return its exit code and what it said."""
    said = io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True)
    with contextlib.redirect_stderr(said), contextlib.redirect_stdout(said):
        return main(list(map(str, arguments))), said.buffer.getvalue().decode()


@contextlib.contextmanager
def failing_reads(path, after_s):
    """The card gives an I/O error this far into a file."""
    real_read, given = PcmReader.read, Counter()

    def read(reader, samples):
        given[reader] += samples
        if reader.name == str(path) and given[reader] > after_s * reader.sample_rate:
            raise OSError(errno.EIO, os.strerror(errno.EIO))
        return real_read(reader, samples)

    with mock.patch.object(PcmReader, "read", read):
        yield


class Site:
    """A card, a spool and an archive, with a recorder that runs as its own process."""

    def __init__(self, folder, broker, commands):
        self.card, self.spool, self.archive = folder / "card", folder / "spool", folder / "archive"
        self.broker, self.commands, self.recorder = broker, commands, None

    def start_recorder(self, *options):
        where = self.archive, "--broker", self.broker.url
        self.recorder = self.commands.connected("record", *where, "--rotate-s", 2, "--sync-s", 0.2, *options)

    def kill_recorder(self):
        self.recorder.kill()
        self.recorder.wait()

    def send_arguments(self, *options, source=None):
        where = "--node", "n", "--spool", self.spool, "--broker", self.broker.url
        return "send", source or self.card, *where, "--timezone", "UTC", "--no-pace", *options

    def send(self, *options, source=None):
        return run(*self.send_arguments(*options, source=source))

    def segments(self, node="n"):
        return sorted((self.archive / node).rglob("*.mlw"))

    def heard(self, seconds, start_s=MORNING_S):
        return heard(self.archive, start_s, seconds)
