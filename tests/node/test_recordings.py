"""A card of recordings, sent as people would."""

import json
import os
import shutil
import struct
from datetime import UTC, datetime

import numpy as np
import pytest
import soundfile

from melwire.cli.main import main
from melwire.files.dating import Dating
from melwire.stream import Sender
from melwire.stream.node.card import Card
from melwire.stream.node.card_files import CardSurvey

from ..stream.helpers import bystander, decoded, decoded_files, encoded
from ..stream.rig import RATE, archived_packets, s16, voice, wait_for
from .helpers import drain, gaps_s, recording

GUANO = b"GUANO|Version: 1.0\nTimestamp: 2024-05-28T12:00:03+02:00\nLoc Position: 41.5 -72.25\n"
MOTH = "Recorded at 11:00:08 28/05/2024 (UTC+1) by AudioMoth 0000000000000001 at medium gain."


def write(path, audio, *, guano=b"", comment="", rate=RATE):
    def chunk(name, body):
        return name + struct.pack("<I", len(body)) + body + bytes(len(body) % 2) if body else b""

    parts = chunk(b"fmt ", struct.pack("<HHIIHH", 1, 1, rate, 2 * rate, 2, 16))
    parts += chunk(b"LIST", b"INFO" + chunk(b"ICMT", comment.encode() + b"\0")) if comment else b""
    path.parent.mkdir(exist_ok=True, parents=True)
    path.write_bytes(chunk(b"RIFF", b"WAVE" + parts + chunk(b"data", s16(audio)) + chunk(b"guan", guano)))
    os.utime(path, (1e9, 1e9))
    return soundfile.read(path, dtype="float32", always_2d=True)[0]


def test_a_card_sent_twice_across_an_outage_exports_as_its_timeline_once(
    mosquitto, link_down, commands, tmp_path, capsys
):
    card, timeline = tmp_path / "card", np.zeros((12 * RATE, 1), np.float32)
    timeline[: 3 * RATE] = write(card / "20240528_100000.WAV", voice(3, seed=1))
    timeline[3 * RATE : 5 * RATE] = write(card / "b.wav", voice(2, seed=2), guano=GUANO)
    (card / "CONFIG.TXT").write_text("Gain: medium\n")

    def send(url, *options, spool="spool"):
        where = ["--node", "n", "--spool", str(tmp_path / spool), "--broker", url]
        return main(
            ["send", str(card), "--timezone", "UTC", "--bitrate", "32", *where, *options]
        ), capsys.readouterr().err

    def export(start, end):
        span = ["--from", f"2024-05-28T10:00:{start:02}Z", "--to", f"2024-05-28T10:00:{end:02}Z"]
        assert (
            main(["export", str(tmp_path / "archive"), str(tmp_path / "out.wav"), *span, "--json", "--force"])
            == 0
        )
        return json.loads(capsys.readouterr().out)

    code, said = send(link_down, "--give-up-s", "0")
    assert (code, "2 file(s) read, 0 sent before" in said, "not sent: CONFIG.TXT" in said) == (75, True, True)
    timeline[8 * RATE :] = write(card / "later/c.wav", voice(4, seed=3), comment=MOTH)
    recorder = commands.connected("record", "archive", "--broker", mosquitto.url)
    code, said = send(mosquitto.url)
    assert (code, "1 file(s) read, 2 sent before" in said, "metadata" in said) == (0, True, False)
    code, said = send(mosquitto.url, spool="another")  # as after the node's own card was replaced
    assert (code, "0 file(s) read, 3 sent before" in said) == (0, True)
    recorder.terminate()
    assert wait_for(lambda: recorder.poll() is not None) and recorder.returncode == 0

    assert len(archived_packets(tmp_path / "archive")) == 31 + 21 + 41
    report, (heard, _) = export(0, 12), soundfile.read(tmp_path / "out.wav", always_2d=True)
    assert [(gap["offset_s"], gap["duration_s"]) for gap in report["gaps"]] == [(5, 3)]
    assert not report["overlaps"]
    assert np.std(heard - timeline) < 0.1 * np.std(timeline)
    assert "AudioMoth 0000000000000001" in export(8, 12)["tags"]["comment"]
    export(3, 5)
    assert b"Loc Position: 41.5 -72.25" in (tmp_path / "out.wav").read_bytes()


async def send(broker, source, spool, stop_after=None, start=None, **options):
    async def items():
        count = 0
        async for item in card:
            yield item
            if (count := count + 1) == stop_after:
                return

    sender = Sender("n", broker, spool=spool, **options)
    card = Card(CardSurvey(source, None, Dating(UTC), start), sender)
    await sender(items())
    card.said = "\n".join(card.report())
    return card


async def test_an_interrupted_file_is_taken_up_where_it_stopped(local, tmp_path):
    audio = write(path := tmp_path / "20240528_100000.wav", voice(10))
    async with recording(local, tmp_path / "archive"), bystander(local) as peer:
        await send(local, path, tmp_path / "spool", stop_after=17)
        assert 60 <= len(archived_packets(tmp_path / "archive")) < 80
        before = sum(map(len, peer.on("backlog")))
        assert (await send(local, path, tmp_path / "spool")).sent == 1
        assert sum(map(len, peer.on("backlog"))) < 1.8 * before
    assert np.array_equal(decoded_files(tmp_path / "archive"), decoded(encoded(audio)))
    assert not peer.on("audio") + list((tmp_path / "spool").rglob("*.spool"))


async def test_a_rerun_makes_good_what_the_spool_lost(local, tmp_path):
    write(path := tmp_path / "20240528_100000.wav", voice(10))
    spool, archive, small = tmp_path / "spool", tmp_path / "archive", {"spool_mb": 0.04}
    await send(local, path, spool, **small, give_up_s=0)
    sorted(spool.rglob("*.spool"))[1].unlink()
    async with recording(local, archive):
        assert (await drain(local, spool)).lost_s
    assert gaps_s(archive)
    async with recording(local, archive):
        await send(local, path, spool, **small)
    assert (len(archived_packets(archive)), gaps_s(archive)) == (101, 0)


async def test_files_that_cannot_be_sent_are_named_and_do_not_stop_the_rest(local, tmp_path, caplog):
    card = tmp_path / "card"
    write(card / "20240528_100000.wav", voice(0.1), rate=768_000)
    (card / "20240528_110000.wav").write_bytes(b"RIFF, but no more")
    write(card / "20240528_120000.wav", voice(2))
    write(card / "other/20240528_120000.wav", voice(2, seed=1))
    shutil.copy2(card / "20240528_120000.wav", card / "other/copy_20240528_120000.wav")
    write(card / "undated.wav", voice(1))
    async with recording(local, tmp_path / "archive"):
        result = await send(local, card, tmp_path / "spool")
    assert (result.sent, result.known, result.failed) == (2, 1, 3)
    for advice in ("768000 Hz", "20240528_110000.wav", "undated.wav: it states no", "overlaps another"):
        assert advice in caplog.text + result.said


async def test_a_start_time_lays_a_folders_files_end_to_end_also_on_a_rerun(local, tmp_path):
    start = datetime(2024, 5, 28, 10, tzinfo=UTC)
    async with recording(local, tmp_path / "archive"):
        for name in ("a_20200101_000000.wav", "b.wav"):
            write(tmp_path / "card" / name, voice(1.5))
            assert (await send(local, tmp_path / "card", tmp_path / "spool", start=start)).sent == 1
    names = sorted(path.name[:20] for path in (tmp_path / "archive").rglob("*.mlw"))
    assert names == ["20240528T100000.000Z", "20240528T100001.500Z"]


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        (["."], "give --spool DIR"),
        (["--drain"], "add --spool DIR"),
        (["mic", "--drain"], "drop SOURCE"),
        (["mic", "--start-time", "2024-05-28"], "drop --start-time"),
        (["-", "--window", "05:00-06:00"], "mic, or a URL"),
        (["mic", "--daily-mb", "5"], "add --spool DIR"),
        (["mic", "--quiet-band", "100-200"], "add --quiet-below-db"),
    ],
    ids=lambda value: value[-1] if isinstance(value, list) else "",
)
def test_options_that_do_not_fit_together_are_explained(arguments, advice, link_down, capsys):
    assert main(["send", *arguments, "--node", "n", "--broker", link_down]) == 1
    assert advice in capsys.readouterr().err
