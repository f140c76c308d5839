import os
import subprocess
import sys

import numpy as np
import pytest
import soundfile

from melwire.audio import mpeg_frames
from melwire.audio.open_audio import open_audio


@pytest.fixture
def mp3(tmp_path, tones):
    soundfile.write(tmp_path / "a.mp3", tones(3, 44_100), 44_100)
    return tmp_path / "a.mp3"


def test_a_damaged_frame_is_found_without_touching_stderr(mp3, read_all, capfd, monkeypatch):
    data, at = bytearray(mp3.read_bytes()), 0
    for _ in range(60):
        at += mpeg_frames.parse(bytes(data[at : at + 4])).size
    data[at + 6 : at + 21] = b"\xff" * 15  # its side information
    mp3.write_bytes(data)
    with monkeypatch.context() as patch:
        patch.setattr(os, "dup2", lambda *_: pytest.fail("a descriptor of this process was replaced"))
        audio, reader = read_all(mp3)
    assert (len(audio), capfd.readouterr().err) == (3 * 44_100, "")
    assert "damaged frame" in reader.warnings[0]


def test_files_can_be_read_side_by_side_and_left_unfinished(mp3, read_all):
    whole = read_all(mp3)[0]
    with open_audio(mp3) as first, open_audio(mp3) as second:
        parts = first.read(100), second.read(50_000), first.read(50_000)
    assert np.array_equal(np.concatenate(parts[::2]), whole[:50_100])
    assert np.array_equal(parts[1], whole[:50_000])
    assert np.array_equal(read_all(mp3)[0], whole)


def test_a_forked_process_reads_with_a_decoder_of_its_own(mp3):
    script = (
        "import os, sys; from melwire.audio.open_audio import read_audio\n"
        "first = read_audio(sys.argv[1])[0]; child = os.fork()\n"
        "assert all((read_audio(sys.argv[1])[0] == first).all() for _ in range(3))\n"
        "sys.exit(child and os.wait()[1])"
    )
    done = subprocess.run([sys.executable, "-c", script, mp3], capture_output=True, timeout=120)
    assert (done.returncode, done.stderr) == (0, b"")
