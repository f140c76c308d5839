import asyncio
import csv
import json
import shutil
import signal
from pathlib import Path

import numpy as np
import pytest
import soundfile

import melwire
from melwire.cli.main import main
from melwire.codec.container.reader import FileReader, Header, Interval
from melwire.codec.container.writer import FileWriter
from melwire.detect import Event, scan_workers
from melwire.stream import Archive, Detect, LocalBroker, Receiver, Recorder, Sender
from melwire.stream.archive.read import archive_scan

from ..stream.helpers import EPOCH_S, blocks, collect, running
from ..stream.rig import wait_for
from .helpers import RATE, peak_model, places, yard

CALLS_AT_S = [4, 19.8, 33, 41]
SPEECH = Path(melwire.cli.__file__).with_name("demo_clip") / "speech.flac"


@pytest.fixture
def run(capfd, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*arguments, status=0):
        found, printed = main(list(map(str, arguments))), capfd.readouterr()
        assert found == status, printed.err
        return printed

    return run


@pytest.fixture
def events(run):
    return lambda *arguments: list(
        map(Event.from_json, run("detect", *arguments, "--format", "jsonl").out.splitlines())
    )


@pytest.fixture
def card(tmp_path):
    (folder := tmp_path / "card").mkdir()
    soundfile.write(folder / "20240528_100000Z.wav", yard(12, [3]), RATE)
    (folder / "b.mlw").write_bytes(melwire.encode(yard(12, [7]), RATE))
    (folder / "notes.txt").write_text("no sound")
    return folder


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    """An archive in segments of 10 s, what a listener found live, and the described detector that it used."""
    folder = tmp_path_factory.mktemp("recorded")
    loud = peak_model(folder, rate=8000, shape=(1, 4000), hop_s=0.25)

    async def record():
        broker = LocalBroker()
        receiver = Receiver("yard", broker, max_delay_s=None)
        recorder = Recorder(folder / "archive", broker, sync_s=0.1, rotate_s=10)
        async with running(collect(Detect("unusual", loud, max_delay_s=99)(receiver)), recorder.run()) as (
            hearing,
            _,
        ):
            await receiver.listening.wait()
            await Sender("yard", broker, spool=folder / "spool")(
                blocks(yard(45.05, CALLS_AT_S), pause_s=0.001)
            )
            return await hearing

    return folder / "archive", asyncio.run(record()), ["--detector", "unusual", "--detector", loud]


def rows(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_a_folder_gives_each_files_events_with_their_times(run, card, tmp_path):
    assert "0:00:03.00  0:00:03.50" in run("detect", card).out
    run("detect", "card", "--events", "e.csv")
    assert [(row["start_s"], row["file"], row["time"]) for row in rows(tmp_path / "e.csv")] == [
        ("3.000", "card/20240528_100000Z.wav", "2024-05-28T10:00:03.000Z"),
        ("7.000", "card/b.mlw", ""),
    ]
    assert run("detect", card, "--threshold", "1").out == ""


def test_workers_find_what_one_process_does(events, card, monkeypatch):
    monkeypatch.setattr(scan_workers, "_FEWEST_SHARED_BYTES", 0)
    detectors = "--detector", "unusual", "--detector", peak_model(card.parent).name
    assert len(found := events(card, "-j", 1, *detectors)) == 4 and events(card, "-j", 2, *detectors) == found


def test_a_cluster_finds_what_one_process_does(events, card):
    distributed = pytest.importorskip("distributed", reason="Dask comes with the `cluster` extra")
    with distributed.LocalCluster(
        n_workers=1,
        threads_per_worker=2,
        processes=False,
        dashboard_address=None,
        protocol="tcp://",
        host="127.0.0.1",
    ) as cluster:
        assert events(card, "--scheduler", cluster.scheduler_address) == events(card) != []


def test_a_second_run_scans_only_what_is_new_or_changed(run, card, tmp_path):
    run("detect", card, "--events", "e.csv")
    soundfile.write(card / "c.flac", yard(10, [5]), RATE)
    (card / "b.mlw").write_bytes(melwire.encode(yard(10, [2]), RATE))
    assert (
        "32.00 s of audio, of which 12.00 s were scanned before"
        in run("detect", card, "--events", "e.csv").err
    )
    assert [row["start_s"] for row in rows(tmp_path / "e.csv")] == ["3.000", "2.000", "5.000"]


def test_no_file_but_its_own_unchanged_output_is_replaced(run, card, tmp_path):
    out = tmp_path / "e.csv"
    run("detect", card, "--events", out)
    assert "not of this scan" in run("detect", card, "--events", out, "--threshold", "0.6", status=1).err
    out.write_text(edited := out.read_text() + "checked by me\n")
    assert "has changed" in run("detect", card, "--events", out, status=1).err
    assert "--force" in run("detect", card / "b.mlw", "--events", out, status=1).err
    assert out.read_text() == edited
    run("detect", card / "b.mlw", "--events", out, "--force")
    assert len(rows(out)) == 1 and not list(tmp_path.glob(".*"))
    assert (
        "input itself"
        in run("detect", card, "--events", card / "b.mlw", "--format", "csv", "--force", status=1).err
    )


def test_a_bad_file_stops_no_other_and_damage_is_reported(run, card, tmp_path):
    (card / "empty.wav").touch()
    assert "empty.wav is empty" in run("detect", card, "--events", "e.csv", status=1).err
    assert len(rows(tmp_path / "e.csv")) == 2
    data = bytearray((card / "b.mlw").read_bytes())
    data[3000] ^= 0xFF
    (tmp_path / "hurt.mlw").write_bytes(data)
    assert run("detect", "hurt.mlw", status=3).out.count("unusual") == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "or --node NAME"),
        (["card", "--detector", "birdnet:none.tflite"], "no model file"),
        (["card", "--events", "e.txt"], "labels are of one recording"),
        (["card", "--events", "nowhere/e.csv"], "no folder nowhere"),
        (["card", "--node", "yard"], "no recording of yard"),
        (["card/b.mlw", "--follow"], "one archive"),
        (["none.wav"], "No such file"),
    ],
)
def test_misuse_is_explained_and_leaves_nothing(run, card, tmp_path, arguments, message):
    assert message in run("detect", *arguments, status=1).err
    assert [path.name for path in tmp_path.iterdir()] == ["card"]


def test_a_config_files_detector_is_found_beside_it(events, card, tmp_path):
    (home := tmp_path / "a,b").mkdir()
    peak_model(home)
    (home / "site.toml").write_text('[detect]\ndetector = ["peak.toml", "unusual"]\n')
    assert {one.detector for one in events(card, "--config", home / "site.toml")} == {"peak", "unusual"}


@pytest.mark.parametrize("job_s", [3600, 10])
def test_the_same_coded_audio_gives_the_same_events_everywhere(
    events, recorded, tmp_path, monkeypatch, job_s
):
    archive, live, detectors = recorded
    monkeypatch.setattr(archive_scan, "JOB_S", job_s)
    stored = events(archive, *detectors)
    assert len(stored) == 2 * len(CALLS_AT_S) and set(stored) == set(live)
    assert all(
        one.node == "yard" and one.captured_s == pytest.approx(EPOCH_S + one.start_s, abs=0.002)
        for one in stored
    )
    (tmp_path / "one.mlw").write_bytes(_joined(archive))
    assert places(events("one.mlw", *detectors)) == places(stored)
    assert set(asyncio.run(collect(Detect()(Archive(archive).source(output="frames"))))) == set(
        events(archive)
    )


def _joined(archive):
    parts = []
    for path in sorted(archive.rglob("*.mlw")):
        reader = FileReader()
        parts += [*reader.push(path.read_bytes()), *reader.flush()]
    writer = FileWriter(next(part for part in parts if isinstance(part, Header)).info, {})
    heard = [
        packet
        for part in parts
        if isinstance(part, Interval) and not part.pre_roll
        for packet in part.packets
    ]
    return b"".join(map(writer.write, heard)) + writer.close()


def test_a_follower_finds_backfill_and_a_restart_repeats_nothing(commands, recorded, tmp_path):
    archive, out = shutil.copytree(recorded[0], tmp_path / "archive"), tmp_path / "e.jsonl"
    segments = sorted(archive.rglob("*.mlw"))
    withheld = segments[3].rename(tmp_path / "withheld")

    def starts():
        return (
            [round(json.loads(line)["start_s"]) for line in out.read_text().splitlines()]
            if out.exists()
            else []
        )

    follower = commands.start("detect", archive, "--follow", "--events", out, "--detector", recorded[2][-1])
    wait_for(lambda: {4, 41} <= set(starts()))
    assert 33 not in starts()
    withheld.rename(segments[3])
    wait_for(lambda: 33 in starts())
    follower.send_signal(signal.SIGKILL)
    follower.wait()
    assert commands.start("detect", archive, "--events", out, "--detector", recorded[2][-1]).wait(60) == 0
    assert starts() == [4, 20, 33, 41]


def test_it_listens_to_a_node(commands, mosquitto, tmp_path):
    soundfile.write(tmp_path / "yard.wav", yard(12, [3]), RATE)
    broker = "--broker", mosquitto.url, "--node", "yard"
    listener = commands.connected("detect", *broker, "--events", tmp_path / "e.csv")
    assert commands.start("send", tmp_path / "yard.wav", "--no-pace", *broker).wait(60) == 0
    assert listener.wait(60) == 0
    assert [(row["start_s"], row["node"]) for row in rows(tmp_path / "e.csv")] == [("3.000", "yard")]


def _example(kind, seed):
    random, t = np.random.default_rng(seed), np.arange(2 * RATE) / RATE
    if kind == "=whistle":
        return 0.3 * np.sin(2 * np.pi * random.uniform(2000, 2600) * t + 40 * np.sin(2 * np.pi * 3 * t))
    return 0.3 * random.normal(size=len(t)) * np.exp(-30 * (t % random.uniform(0.2, 0.3)))


@pytest.fixture
def examples(tmp_path):
    for kind in "=whistle", "knocks":
        (tmp_path / "examples" / kind).mkdir(parents=True)
        for seed in range(4):
            soundfile.write(tmp_path / f"examples/{kind}/{seed}.wav", _example(kind, seed), RATE, "FLOAT")
    return tmp_path / "examples"


def test_a_learnt_detector_finds_new_examples_in_coded_noise(run, events, examples, tmp_path):
    report = json.loads(run("learn", examples, "yard.npz", "--json").out)
    assert (report["files"], report["accuracy"]) == (8, 1)
    audio = yard(20, [])
    audio[3 * RATE : 5 * RATE] += _example("knocks", 9)
    audio[12 * RATE : 14 * RATE] += _example("=whistle", 9)
    audio[17 * RATE :] = 0
    (tmp_path / "yard.mlw").write_bytes(melwire.encode(audio, RATE, bitrate=6))
    found = events("yard.mlw", "--detector", "yard.npz")
    assert [one.label for one in found] == ["knocks", "=whistle"]
    assert [one.start_s for one in found] == pytest.approx([3, 12], abs=0.5)


def test_speech_gets_no_label_unless_it_is_one(run, events, examples, tmp_path):
    random, t = np.random.default_rng(0), np.arange(2 * RATE) / RATE
    (examples / "barks").mkdir()
    for number in range(6):
        pitch = 2 * np.pi * random.uniform(150, 500) * (t + 0.01 * np.sin(20 * t))
        voice = sum(np.sin(k * pitch) * random.uniform() / k for k in range(1, 12))
        bark = 0.3 * voice * np.exp(-random.uniform(5, 25) * (t % random.uniform(0.25, 0.7)))
        soundfile.write(examples / f"barks/{number}.wav", bark + random.normal(0, 0.002, len(t)), RATE)
    run("learn", examples, "yard.npz")
    assert events(SPEECH, "--detector", "yard.npz") == []
    (examples / "voice").mkdir()
    speech, rate = soundfile.read(SPEECH)
    *parts, last = np.array_split(speech, 4)
    for number, part in enumerate(parts):
        soundfile.write(examples / f"voice/{number}.wav", part, rate)
    soundfile.write(tmp_path / "last.wav", last, rate)
    run("learn", examples, "home.npz")
    assert {one.label for one in events("last.wav", "--detector", "home.npz")} == {"voice"}


def test_accuracy_is_of_files_that_were_held_out(run, examples):
    (examples / "knocks/0.wav").rename(examples / "=whistle/wrong.wav")
    report = json.loads(run("learn", examples, "yard.npz", "--json").out)
    assert [(one["file"][-9:], one["taken_for"]) for one in report["mistakes"]] == [("wrong.wav", "knocks")]


def test_learning_explains_unusable_examples(run, examples, tmp_path):
    soundfile.write(examples / "knocks/silent.wav", np.zeros(RATE), RATE)
    assert "silent.wav is left out: it is silent" in run("learn", examples, "a.npz", status=3).err
    assert "exists" in run("learn", examples, "a.npz", status=1).err
    (examples / "owl").mkdir()
    assert "owl has 0 usable" in run("learn", examples, "b.npz", status=1).err
    assert "for each label" in run("learn", examples / "knocks", "b.npz", status=1).err
    assert not (tmp_path / "b.npz").exists()
