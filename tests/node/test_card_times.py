"""Where `send` puts a card's files in time, judged by what the archive plays."""

import numpy as np
import pytest

from melwire.cli.main import main
from melwire.stream import Archive

from ..stream.rig import RATE
from .helpers import tone
from .test_recordings import write

SLOWED = b"GUANO|Version: 1.0\nTimestamp: 2024-05-28T22:00:00Z\nTE: 10\n"
CARD = {
    "20240528T100000+1000_REC.wav": "2024-05-28T00:00Z",
    "1234.240528100000.wav": "2024-05-28T08:00Z",
    "pond-280524-1100.wav": "2024-05-28T09:00Z",
    "rec1_20241027_023000.wav": "2024-10-27T00:30Z",
    "rec2_20241027_023000.wav": "2024-10-27T01:30Z",
}


def pitch_hz(archive, start_s, seconds):
    heard = archive.read("n", start_s, start_s + seconds)
    return np.abs(np.fft.rfft(heard.audio[:, 0])).argmax() / seconds


def test_files_are_heard_at_their_times_and_doubtful_ones_wait(mosquitto, commands, tmp_path, capsys):
    def send(zone):
        where = "--node", "n", "--spool", str(tmp_path / "spool"), "--broker", mosquitto.url
        return main(["send", str(card), "--name-pattern", "%d%m%y-%H%M", "--timezone", zone, *where])

    card = tmp_path / "card"
    for number, name in enumerate(CARD, 1):
        write(card / name, tone(1, 400 * number))
    write(card / "bat.wav", tone(2, 2500), guano=SLOWED)
    write(card / "20240331_023000.wav", tone(1, 3000))
    commands.connected("record", "archive", "--broker", mosquitto.url)
    assert send("Europe/Berlin") == 1
    assert "20240331_023000.wav: its time, 2024-03-31 02:30:00, does not exist" in capsys.readouterr().err
    archive = Archive(tmp_path / "archive")
    assert len(archive.coverage("n")) == len(CARD) + 1
    for number, start in enumerate(CARD.values(), 1):
        assert pitch_hz(archive, np.datetime64(start[:-1], "s").astype(float), 1) == 400 * number
    (bat,) = archive.coverage("n", "2024-05-28T21:00Z", "2024-05-28T23:00Z")
    assert bat.duration_s == pytest.approx(0.2, abs=1 / RATE)
    assert pitch_hz(archive, bat.start_s, 0.2) == pytest.approx(25_000)

    assert send("+01:00") in (0, 3)  # as advised; the two files of the repeated hour then overlap
    assert len(archive.coverage("n", end="2024-04-01T00:00Z")) == 1
    assert not archive.coverage("n", "2024-05-28T08:00Z", "2024-05-28T08:01Z")
    assert pitch_hz(archive, np.datetime64("2024-05-28T09:00", "s").astype(float), 1) == 800
