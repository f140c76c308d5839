"""`melwire play`, heard through a real sound server and seen on a terminal."""

import contextlib
import os
import re
import select
import signal
import subprocess
import sys

import numpy as np
import pytest

import melwire
from melwire.cli.main import main
from melwire.files.batch.planning import BatchPlan
from melwire.files.playlist import playlist

from ..conftest import snr_db, tone, voice
from ..stream.pulse import SoundServer
from ..stream.rig import wait_for

pty, termios = pytest.importorskip("pty"), pytest.importorskip("termios")

RATE_HZ = 48_000
RIGHT, LEFT, UP = "\x1b[C", "\x1bOD", "\x1b[A"
PLAY = [sys.executable, "-m", "melwire", "play"]


@pytest.fixture
def server(need):
    need("pulseaudio")
    with SoundServer(RATE_HZ) as started:
        sink = "module-null-sink sink_name=hifi format=float32le norewinds=1"
        started.pactl("load-module", *sink.split(), f"rate={RATE_HZ}", "channels=2")
        started.pactl("set-default-sink", "hifi")
        yield started


@pytest.fixture
def heard(server):
    """A function that gives all that the speakers have played."""
    path = server.folder / "hifi.raw"
    with path.open("wb") as file:
        options = f"-d hifi.monitor --raw --format=float32le --rate={RATE_HZ} --latency-msec=200"
        server.start("parec", *options.split(), stdout=file)
    wait_for(lambda: path.stat().st_size)
    return lambda: np.fromfile(path, "<f4", path.stat().st_size // 8 * 2).reshape(-1, 2)


def save(path, audio, rate_hz=RATE_HZ, **tags):
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(melwire.encode(audio, rate_hz, tags=tags))
    return path


def play(server, heard, *arguments, **popen):
    """Return the exit status, what was printed, and the sound without the silence around it."""
    player = server.start(*PLAY, *arguments, stderr=subprocess.PIPE, text=True, **popen)
    said, played = player.communicate(timeout=120)[1], len(heard())
    wait_for(lambda: len(heard()) > played + RATE_HZ // 2)
    sounding = np.flatnonzero(heard().any(axis=1))
    return player.returncode, said, heard()[sounding[0] : sounding[-1] + 1]


def without_underruns(sound, joins):
    """Take out the silences that a machine leaves when it stands still. One at a join of two files stays."""
    is_silent = ~sound.any(axis=1)
    for start, end in np.flatnonzero(np.diff(is_silent)).reshape(-1, 2) + 1:
        played = start - is_silent[:start].sum()
        if end - start < RATE_HZ // 1000 or any(abs(played - join) < 10 for join in joins):
            is_silent[start:end] = False
    return sound[~is_silent]


def notes_hz(audio, step_s=0.1):
    """The pitch of each stretch that has one, without repeats."""
    size = round(step_s * RATE_HZ)
    spectra = np.abs(np.fft.rfft(audio[: len(audio) // size * size].reshape(-1, size))) ** 2
    found = [round(one.argmax() / step_s) for one in spectra if one.max() > 0.9 * one.sum() > 1]
    return [hz for at, hz in enumerate(found) if not at or hz != found[at - 1]]


class Terminal(contextlib.ExitStack):
    def __init__(self, server, *arguments):
        super().__init__()
        self._ours, self._theirs = pty.openpty()
        self.callback(os.close, self._ours), self.callback(os.close, self._theirs)
        termios.tcsetwinsize(self._theirs, (24, 40))
        self.first_mode, self._text = self.mode, b""
        ends = dict.fromkeys(("stdin", "stdout", "stderr"), self._theirs)
        self.player = server.start(*PLAY, *arguments, **ends)

    @property
    def mode(self):
        return termios.tcgetattr(self._theirs)

    @property
    def screen(self):
        while select.select([self._ours], [], [], 0)[0]:
            self._text += os.read(self._ours, 4096)
        lines = []
        for written in self._text.decode(errors="replace").split("\n"):
            lines.append("")
            for part in written.split("\r"):
                lines[-1] = part + lines[-1][len(part) :]
        return [line.rstrip() for line in lines]

    def press(self, keys, then_shows):
        os.write(self._ours, keys.encode())
        wait_for(lambda: re.match(then_shows, self.screen[-1]))


def test_an_album_plays_in_order_with_no_sample_added_or_lost(server, heard, tmp_path):
    music = np.stack([voice(1.2, RATE_HZ), tone(1.2, RATE_HZ, amplitude=0.3)], axis=1)
    parts = np.split(music, joins := [20_011, 20_500])
    paths = [
        save(
            tmp_path / "album" / f"{name}.mlw", part, title=name, artist="Wren\x1b[2J", tracknumber=f"{at}/3"
        )
        for at, (name, part) in enumerate(zip(["Dawn", "Breath", "Coda"], parts, strict=True), 1)
    ]
    (tmp_path / "album" / "notes.txt").write_text("no audio")

    status, said, sound = play(server, heard, tmp_path / "album")

    right = np.concatenate([melwire.decode(path)[0] for path in paths])
    assert status == 0 and said.startswith("1/3  Wren\\x1b[2J - Dawn\n") and said.endswith("Coda\n")
    sound = without_underruns(sound, joins)
    assert sound.shape == right.shape and snr_db(right, sound) > 60


def test_other_formats_a_pipe_and_bad_files_play_on(server, heard, tmp_path):
    surround = np.zeros((22_050, 6), np.float32)
    surround[:, 5] = tone(0.5, 44_100, hz=700)  # behind, on the right
    save(tmp_path / "piped.mlw", tone(1.5, 16_000, hz=300), 16_000)
    (tmp_path / "text.mlw").write_text("no audio")
    paths = [tmp_path / "text.mlw", tmp_path / "absent.mlw", save(tmp_path / "six.mlw", surround, 44_100)]

    with subprocess.Popen(["cat", tmp_path / "piped.mlw"], stdout=subprocess.PIPE) as cat:
        status, said, sound = play(server, heard, "--start=1", "-", *paths, stdin=cat.stdout)

    assert status == 1 and "text.mlw: " in said and "absent.mlw: No such file" in said
    sound = without_underruns(sound, [RATE_HZ // 2])
    assert abs(len(sound) - RATE_HZ) < 10
    assert (notes_hz(sound[:, 0]), notes_hz(sound[:, 1])) == ([300], [300, 700])


def test_keys_seek_pause_and_skip_and_the_screen_follows(server, heard, tmp_path):
    scale = np.concatenate([tone(10, 8000, hz) for hz in (300, 500, 700, 900)])
    first = save(tmp_path / "first.mlw", scale, 8000)
    second = save(tmp_path / "second.mlw", tone(30, 8000, 1100), 8000, title="Second")

    def hear(hz):
        wait_for(lambda: notes_hz(heard()[:, 0])[-1:] == [hz])

    with Terminal(server, first, second, "--start", "0:10") as terminal:
        hear(500)
        terminal.press(" ", r"0:1\d / 0:40  paused")
        terminal.press(LEFT * 2, "0:00 / 0:40  paused")
        terminal.press(RIGHT * 3, "0:30 / 0:40  paused")
        wait_for(lambda: not heard()[-RATE_HZ // 4 :].any())
        terminal.press(" ", r"0:3[1-9] / 0:40  space pauses")
        hear(900)
        terminal.press(UP, r"0:0\d / 0:30")
        hear(1100)
        terminal.press("p", r"0:0\d / 0:40")
        hear(300)
        assert max(map(len, terminal.screen)) < 40 and terminal.mode != terminal.first_mode
        terminal.press("q", "$")

        assert terminal.player.wait(60) == 0 and terminal.mode == terminal.first_mode
        assert terminal.screen == ["1/2  first.mlw", "2/2  Second", "1/2  first.mlw", ""]
        assert notes_hz(heard()[:, 0]) == [500, 900, 1100, 300]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM], ids=["Ctrl-C", "kill"])
def test_a_signal_leaves_the_terminal_as_it_was(server, tmp_path, number):
    with Terminal(server, save(tmp_path / "quiet.mlw", np.zeros(8000 * 60), 8000)) as terminal:
        terminal.press("", r"0:\d\d / 1:00")
        terminal.player.send_signal(number)
        assert terminal.player.wait(60) == 128 + number and terminal.mode == terminal.first_mode
        assert terminal.screen == ["1/1  quiet.mlw", ""]


def test_the_next_file_is_open_before_the_card_starts(tmp_path, monkeypatch, capsys):
    """Opening one can take longer than a short file plays."""

    def no_card(name):
        raise melwire.InputError("the card was opened")

    monkeypatch.setattr("melwire.stream.io.devices.playback_card", no_card)
    (tmp_path / "next.mlw").write_text("no audio")
    assert (
        main(["play", str(save(tmp_path / "short.mlw", tone(1, RATE_HZ))), str(tmp_path / "next.mlw")]) == 1
    )
    assert re.search("next.mlw.*the card was opened", capsys.readouterr().err, re.S)


def test_damage_is_told_and_played_through(tmp_path, capsys):
    path = save(tmp_path / "cut.mlw", tone(0.2), 16_000)
    path.write_bytes(path.read_bytes()[:-3])
    assert main(["play", str(path), "--speaker", "null", "-q"]) == 3
    assert re.fullmatch(r"(melwire: .*cut.mlw: at byte \d+, .*\n)+", capsys.readouterr().err)


def test_what_cannot_be_played_is_explained(server, tmp_path, capsys, monkeypatch):
    for name, value in server.env.items():
        monkeypatch.setenv(name, value)
    assert main(["play", str(tmp_path)]) == 1 and "there are no .mlw files" in capsys.readouterr().err
    path = str(save(tmp_path / "short.mlw", tone(0.2), 16_000))
    assert main(["play", path, "--start", "5"]) == 1 and "up to 0.20 s" in capsys.readouterr().err
    assert main(["play", path, "--speaker", "tuba"]) == 1 and "no such sound card" in capsys.readouterr().err


def test_a_folder_that_is_no_album_plays_by_name_with_numbers_by_value(tmp_path):
    names = ["CD2/1", "cd10/take 2", "cd10/Take 10", "z"]
    paths = [save(tmp_path / f"{name}.mlw", tone(0.02), 16_000, tracknumber="1") for name in names]
    assert playlist([str(paths[-1]), str(tmp_path)], BatchPlan()) == [paths[-1], *paths]
