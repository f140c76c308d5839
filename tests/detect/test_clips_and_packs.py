import asyncio
import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
import soundfile

import melwire
from melwire.cli.main import main
from melwire.models import find_pack
from melwire.stream import Archive, BrokerSettings, LocalBroker, Recorder, Sender
from melwire.stream.archive.write import pack_fetcher
from melwire.stream.archive.write.pack_fetcher import PackFetcher
from melwire.stream.wire.pack_messages import PackMessage

from ..stream.helpers import EPOCH_S, blocks, bystander, running
from ..stream.rig import Mosquitto, logins
from .helpers import RATE, peak_model, yard

LABEL = "=../up/a:b"


async def record(folder, audio, recorder_options=None, **options):
    broker = LocalBroker()
    recorder = Recorder(folder / "archive", broker, sync_s=0.1, **recorder_options or {})
    async with running(recorder.run()):
        await recorder.listening.wait()
        await (sender := Sender("yard", broker, **options))(blocks(audio))
    assert sender.is_delivered
    return folder / "archive"


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clips")
    detectors = ["unusual", peak_model(folder, LABEL)]
    return asyncio.run(record(folder, yard(15, [3, 9]), spool=folder / "spool", detector=detectors))


def clips(folder):
    return {
        path.relative_to(folder).as_posix(): soundfile.read(path)[0] for path in sorted(folder.rglob("*.*"))
    }


def test_export_cuts_a_clip_around_each_event_under_a_safe_name(archive, tmp_path):
    assert main(["export", str(archive), str(tmp_path / "clips"), "--events"]) == 0
    found = clips(tmp_path)
    assert list(found) == [
        f"clips/yard/20270115T08000{second}.000Z_{label}.wav"
        for second in (3, 9)
        for label in ("=.._up_a_b", "unusual")
    ]
    for audio in found.values():
        assert len(audio) == 2.5 * RATE and np.abs(audio).argmax() / RATE == pytest.approx(1.25, abs=0.1)


@pytest.mark.parametrize("name", ["e.csv", "e.jsonl"])
def test_export_cuts_the_events_that_a_scan_found(archive, tmp_path, name, capsys):
    scan = ["detect", archive, "--detector", archive.with_name("peak.toml"), "--events", tmp_path / name]
    assert main(list(map(str, scan))) == 0
    export = ["export", archive, tmp_path / "clips", "--events-from", tmp_path / name, "--margin-s", 0]
    assert main(list(map(str, [*export, "--label", LABEL, "--from", "2027-01-15T08:00:05Z", "--json"]))) == 0
    assert [one["event"]["start_s"] for one in json.loads(capsys.readouterr().out)["outputs"]] == [9]
    assert [len(audio) for audio in clips(tmp_path / "clips").values()] == [RATE // 2]
    assert main(list(map(str, [*export, "--label", "owl"]))) == 1
    assert f"the labels there are {LABEL}" in capsys.readouterr().err


def test_events_go_with_their_audio_when_an_archive_is_edited(archive, tmp_path):
    copy = str(shutil.copytree(archive, tmp_path / "archive"))
    assert main(["archive", "retime", copy, "--node", "yard", "--later", "1d", "--yes"]) == 0
    assert main(["archive", "rename", copy, "--node", "yard", "--new-name", "barn", "--yes"]) == 0
    found = Archive(copy).events(label="unusual")
    assert [(one.node, one.captured_s - EPOCH_S) for one in found] == [("barn", 86_403), ("barn", 86_409)]


@pytest.fixture
def pack(tmp_path):
    folder = shutil.copytree(find_pack("melwire-1"), tmp_path / "own")
    manifest = json.loads((folder / "manifest.json").read_text())
    (folder / "manifest.json").write_text(json.dumps(manifest | {"owner": "us"}))
    return folder


@pytest.mark.parametrize("has_spool", [False, True])
async def test_an_archive_decodes_after_its_nodes_pack_is_gone(pack, tmp_path, has_spool):
    audio = yard(3, [1])
    archive = await record(tmp_path, audio, model=pack, spool=tmp_path / "spool" if has_spool else None)
    shutil.rmtree(pack)
    for folder in archive, archive / "yard", tmp_path:
        heard = Archive(folder).read("yard", EPOCH_S + 1, EPOCH_S + 1.5).audio[:, 0]
        assert np.corrcoef(heard, audio[RATE:][: len(heard)])[0, 1] > 0.9
    assert main(["detect", str(archive)]) == 0


async def test_a_recorder_keeps_a_pack_that_it_is_given_and_no_bundled_one(pack, tmp_path):
    archive = await record(tmp_path, yard(1, []), {"model": [pack, "melwire-1"]})
    assert [path.name for path in (archive / ".packs").iterdir()] == [melwire.load_model(pack).model_id.hex()]


@pytest.mark.parametrize("version", ["3.1.1", "5"])
@pytest.mark.parametrize("has_new_rules", [True, False])
async def test_the_shipped_rules_pass_events_and_packs_and_older_ones_still_pass_audio(
    need, pack, tmp_path, version, has_new_rules
):
    need("mosquitto_passwd")
    rules = (Path(melwire.config.__file__).with_name("deploy") / "melwire.acl").read_text().splitlines()
    kept = [rule for rule in rules if has_new_rules or not re.search("/(event|pack)", rule)]
    (tmp_path / "acl").write_text("\n".join(kept))
    with Mosquitto(
        tmp_path, logins(tmp_path, dict.fromkeys(["yard", "recorder", "listener"], "pw"), tmp_path / "acl")
    ) as broker:
        node, recording, listening = (
            BrokerSettings(broker.url, user, "pw", mqtt_version=version)
            for user in ("yard", "recorder", "listener")
        )
        recorder = Recorder(tmp_path / "archive", recording, sync_s=0.1)
        async with running(recorder.run()), bystander(listening, "melwire/+/events") as listener:
            await recorder.listening.wait()
            options = {
                "spool": tmp_path / "spool",
                "give_up_s": 30 if has_new_rules else 1,
                "detector": "unusual",
            }
            await (sender := Sender("yard", node, model=pack, **options))(blocks(yard(9, [3])))
    archive = Archive(tmp_path / "archive")
    assert sum(span.duration_s for span in archive.coverage("yard")) == pytest.approx(9, abs=0.01)
    assert (
        len(archive.events())
        == len(listener.seen)
        == len(list(tmp_path.glob("archive/.packs/*")))
        == has_new_rules
    )
    assert (tmp_path / "spool/yard/events.jsonl").exists() != has_new_rules == sender.is_delivered


def fetch(archive, model_id, read):
    fetcher, message = PackFetcher(archive), PackMessage(model_id)
    while (answer := fetcher.answer("yard", message)).file:
        message = PackMessage(model_id, answer.file, answer.offset, True, data=read(answer.file))
    return answer.refusal


def test_a_pack_that_is_not_what_it_says_or_too_large_is_refused(pack, tmp_path, monkeypatch):
    model_id, archive = melwire.load_model(pack).model_id.hex(), tmp_path / "archive"

    def read(name):
        return (pack / name).read_bytes()

    assert "not that model's" in fetch(archive, "0" * 16, read)
    assert "has changed" in fetch(archive, model_id, lambda name: read(name) + b" " * (name == "tables.bin"))
    monkeypatch.setattr(pack_fetcher, "MAX_FETCHED_BYTES", 10_000)
    assert "would pass" in fetch(archive, model_id, read)
    assert list(archive.rglob("*")) == [archive / ".packs"]


def test_damaged_events_are_reported_and_the_rest_are_kept(archive, tmp_path, capfd):
    (path,) = shutil.copytree(archive, copy := tmp_path / "archive").rglob("events.jsonl")
    first, second, *rest = path.read_bytes().splitlines(keepends=True)
    path.write_bytes(b"".join([first, second[:30] + b"\n", b"\n", *rest, b'{"id": "torn']))
    with pytest.warns(melwire.DamageWarning, match="1 damaged line.*from line 2"):
        assert len(Archive(copy).events()) == 3
    assert main(["export", str(copy), str(tmp_path / "clips"), "--events"]) == 3
    assert f"{path} has 1 damaged" in capfd.readouterr().err
    assert len(clips(tmp_path / "clips")) == 3
