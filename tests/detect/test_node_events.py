import json
import signal
import subprocess
import time

import numpy as np
import pytest
import soundfile

import melwire
from melwire.detect import Event
from melwire.stream import Archive, Block, Receiver, Recorder, Sender
from melwire.stream.archive.event_list import read_events
from melwire.stream.node import event_outbox, node_detectors
from melwire.stream.node.home_assistant import announcement
from melwire.stream.stages import detection

from ..stream.helpers import EPOCH_S, STREAM, blocks, bystander, collect, running, until
from ..stream.rig import s16, wait_for
from .helpers import RATE, peak_model, yard

EVENT = Event(1, 2, "../owl/#", 0.9, "unusual", stream=STREAM, captured_s=EPOCH_S + 1)


def stored(folder):
    lines = [line for path in sorted(folder.rglob("events.jsonl")) for line in path.read_text().splitlines()]
    return [json.loads(line)["start_s"] for line in lines]


async def sent(broker, source, **options):
    """Return the audio that a receiver hears, the events on the topic, and the sender."""
    receiver, sender = Receiver("yard", broker, max_delay_s=None), Sender("yard", broker, **options)
    async with running(collect(receiver)) as (hearing,), bystander(broker) as spy:
        await receiver.listening.wait()
        await sender(source)
        audio = np.concatenate([block.audio for block in await hearing])[:, 0]
        return audio, list(map(Event.from_json, spy.on("/events"))), sender


def sounding_s(audio):
    return np.flatnonzero(
        np.abs(audio[: len(audio) // RATE * RATE].reshape(-1, RATE)[:, 1000:-1000]).max(axis=1)
    ).tolist()


async def test_a_node_publishes_its_events_and_all_its_audio(local):
    audio, events, sender = await sent(local, blocks(yard(20, [4, 18])), detector="unusual")
    assert len(sounding_s(audio)) == 20 and sender.event_problems == []
    assert [(one.start_s, one.captured_s, one.node, one.stream) for one in events] == [
        (at_s, EPOCH_S + at_s, "yard", sender.status.stream) for at_s in (4, 18)
    ]


@pytest.mark.parametrize(("block_samples", "can_wait"), [(1600, True), (30 * RATE, True), (1600, False)])
async def test_send_on_sends_only_around_events_and_keeps_the_timeline(local, block_samples, can_wait):
    original = yard(30, [10, 28])
    audio, events, _ = await sent(
        local,
        blocks(original, block_samples, can_wait=can_wait),
        max_delay_s=60,
        send_on="unusual",
        lead_in_s=2,
        tail_s=1,
    )
    assert len(audio) == len(original) and len(events) == 2
    assert sounding_s(audio) == [8, 9, 10, 11, 26, 27, 28, 29]
    call = slice(10 * RATE, 11 * RATE)
    assert np.corrcoef(audio[call], original[call])[0, 1] > 0.9


async def test_a_gap_in_the_source_neither_hides_an_event_nor_sends_more(local):
    async def source():
        for start_s in 0, 100:
            yield Block(yard(12, [10.5]), RATE, start_s * RATE, EPOCH_S + start_s, can_wait=True)

    audio, _, _ = await sent(local, source(), send_on="unusual", lead_in_s=0.5, tail_s=0)
    assert sounding_s(audio) == [10, 110]


async def test_other_labels_give_events_and_send_no_audio(local, tmp_path):
    quiet = np.zeros(10 * RATE, np.float32) + 0.2
    audio, events, _ = await sent(
        local, blocks(quiet), detector=["unusual", peak_model(tmp_path)], send_on="UNUSUAL"
    )
    assert [one.label for one in events] == ["loud"] and not audio.any()


def test_a_wrong_label_or_model_is_refused_before_any_audio():
    with pytest.raises(melwire.InputError, match="did you mean unusual"):
        Sender("yard", send_on="unusal")
    with pytest.raises(melwire.ModelError, match="no model file"):
        Sender("yard", detector="silero:none.onnx")


async def test_a_muted_node_finds_nothing(local, tmp_path):
    (tmp_path / "yard.muted").touch()
    audio, events, _ = await sent(local, blocks(yard(15, [4])), send_on="unusual", state_dir=tmp_path)
    assert events == [] and len(audio) == 15 * RATE and not audio.any()


@pytest.mark.parametrize("fault", ["skipped", "failed"])
async def test_a_slow_or_broken_detector_costs_no_sound(local, monkeypatch, fault):
    scan = detection.Watcher._scan

    def troubled(self, taken, idle_s):
        if fault == "failed":
            raise melwire.ModelError("it broke")
        time.sleep(0.4 * bool(taken))
        return scan(self, taken, idle_s)

    monkeypatch.setattr(detection.Watcher, "_scan", troubled)
    monkeypatch.setattr(node_detectors, "MAX_DELAY_S", 0.1)
    source = blocks(yard(20, [9]), pause_s=0.002, can_wait=fault == "failed")
    audio, _, sender = await sent(local, source, send_on="unusual", max_delay_s=60)
    assert len(audio) == 20 * RATE and 9 in sounding_s(audio) and sender.lost_s == 0
    assert fault in sender.event_problems[0]


async def test_events_follow_a_sources_gaps_and_restarts(local, tmp_path):
    async def source():
        for start_s, calls_at_s in (100, [1]), (105, [1]), (0, [2]):
            yield Block(yard(3, calls_at_s), RATE, start_s * RATE, EPOCH_S + start_s)

    audio, events, _ = await sent(local, source(), detector=peak_model(tmp_path))
    assert [one.start_s for one in events] == [1, 6, 10]
    assert all(
        np.abs(audio[round(one.start_s * RATE) : round(one.end_s * RATE)]).max() > 0.1 for one in events
    )


async def test_events_wait_in_the_spool_for_a_recorder_and_are_announced_once(local, tmp_path):
    options = {"spool": tmp_path / "spool", "give_up_s": 0.1}
    async with bystander(local) as spy:
        await (first := Sender("yard", local, detector="unusual", **options))(blocks(yard(20, [3, 9, 15])))
        assert not first.is_delivered and stored(tmp_path / "spool") == [3, 9, 15]
        async with running((recorder := Recorder(tmp_path / "archive", local, sync_s=0.1)).run()):
            await recorder.listening.wait()
            await (second := Sender("yard", local, spool=tmp_path / "spool"))(blocks(yard(0.2, [])))
    assert second.is_delivered and stored(tmp_path / "spool") == [] and len(spy.on("/events")) == 3
    assert stored(tmp_path / "archive") == [3, 9, 15]
    archive = Archive(tmp_path / "archive")
    assert archive.events() == list(map(Event.from_json, spy.on("/events")))
    assert [one.start_s for one in archive.events("yard", EPOCH_S + 9.2, EPOCH_S + 15, label="unusual")] == [
        9
    ]
    assert archive.events(label="owl") == []


async def test_a_stored_event_lies_on_its_sound_though_the_nodes_clock_drifts(local, tmp_path):
    async def source():
        for second, audio in enumerate(yard(12, [9]).reshape(-1, RATE)):
            yield Block(audio, RATE, second * RATE, EPOCH_S + 0.94 * second, can_wait=True)

    async with running((recorder := Recorder(tmp_path / "archive", local, sync_s=0.1)).run()):
        await recorder.listening.wait()
        await Sender("yard", local, detector="unusual", spool=tmp_path / "spool")(source())
    [event] = (archive := Archive(tmp_path / "archive")).events()
    audio = archive.read("yard", event.captured_s, event.captured_s + 0.5).audio
    assert np.abs(audio).argmax() / RATE == pytest.approx(0.25, abs=0.1) and audio.max() > 0.1


async def test_a_recorder_stores_a_repeat_once_through_restarts_and_a_torn_line(local, tmp_path):
    path = tmp_path / "yard/2027-01-15/events.jsonl"
    later = Event(5, 6, "owl", 0.5, stream=STREAM, captured_s=EPOCH_S + 5)
    for events in [EVENT, EVENT], [EVENT, later]:
        async with running((recorder := Recorder(tmp_path, local)).run()), bystander(local) as node:
            await recorder.listening.wait()
            await node.say("melwire/yard/events", b'{"label": "no time"}')
            for event in events:
                await node.say("melwire/yard/eventbacklog", event.to_json().encode())
            await until(lambda: events[-1].id.encode() in node.on("eventack"))  # noqa: B023
        assert recorder.counters["yard"].malformed == 1
        path.write_bytes(path.read_bytes() + b'{"id": "torn')
    assert read_events(path, pytest.fail) == [EVENT, later] and path.read_text().count(EVENT.id) == 1


async def test_a_full_outbox_counts_what_it_drops(local, tmp_path, monkeypatch):
    monkeypatch.setattr(event_outbox, "MOST_WAITING", 2)
    sender = Sender("yard", local, detector="unusual", spool=tmp_path, give_up_s=0.1)
    await sender(blocks(yard(20, [3, 9, 15])))
    assert stored(tmp_path) == [3, 9] and sender.event_problems == ["1 event(s) were lost"]


def test_events_reach_the_archive_once_through_an_outage_and_kills(commands, mosquitto, tmp_path):
    broker, archive = ("--broker", mosquitto.url), tmp_path / "archive"
    send = "send", *broker, "--node", "yard", "--spool", tmp_path / "spool"
    recorder = commands.connected("record", archive, *broker, "--sync-s", "0.1")
    node = commands.connected(
        *send, "-", "--raw", RATE, "--detector", peak_model(tmp_path), stdin=subprocess.PIPE
    )

    def call():
        node.stdin.write(s16(yard(2, [0.5])))
        node.stdin.flush()

    call()
    wait_for(lambda: stored(archive) == [0.5])
    recorder.send_signal(signal.SIGKILL)
    call()
    wait_for(lambda: 2.5 in stored(tmp_path / "spool"))
    mosquitto.kill()
    call()
    wait_for(lambda: 4.5 in stored(tmp_path / "spool"))
    node.send_signal(signal.SIGKILL)
    node.wait()
    mosquitto.start()
    commands.connected("record", archive, *broker, "--sync-s", "0.1")
    assert commands.start(*send, "--drain").wait(60) == 0
    assert stored(archive) == [0.5, 2.5, 4.5] and stored(tmp_path / "spool") == []


@pytest.mark.parametrize("detector", ["unusual", "lasting"])
def test_a_killed_node_keeps_the_event_that_was_under_way(commands, mosquitto, tmp_path, detector):
    broker, archive = ("--broker", mosquitto.url), tmp_path / "archive"
    send = "send", *broker, "--node", "yard", "--spool", tmp_path / "spool"
    detector = detector if detector == "unusual" else peak_model(tmp_path, join_s=8)
    node = commands.connected(*send, "-", "--raw", RATE, "--detector", detector, stdin=subprocess.PIPE)
    node.stdin.write(s16(yard(16, [2, 14])))
    node.stdin.flush()
    unfinished = tmp_path / "spool/yard" / event_outbox.UNFINISHED_FILE
    wait_for(lambda: [one.start_s for one in read_events(unfinished)] == [14])
    node.send_signal(signal.SIGKILL)
    node.wait()
    commands.connected("record", archive, *broker, "--sync-s", "0.1")
    assert commands.start(*send, "--drain").wait(60) == 0
    assert stored(archive) == [2, 14] and not unfinished.exists()


async def test_what_proves_to_be_no_event_is_not_kept(local, tmp_path):
    unfinished = tmp_path / "yard" / event_outbox.UNFINISHED_FILE
    audio = yard(50, [])
    audio[30 * RATE :] += 0.02 * np.sin(np.arange(20 * RATE) / 10)

    async def source():
        yield Block(audio[: 32 * RATE], RATE, 0, EPOCH_S, can_wait=True)
        await until(unfinished.exists)
        yield Block(audio[32 * RATE :], RATE, 32 * RATE, EPOCH_S + 32, can_wait=True)

    await Sender("yard", local, detector="unusual", spool=tmp_path, give_up_s=0.1)(source())
    assert stored(tmp_path) == [] and not unfinished.exists()


def test_a_card_that_is_sent_again_gives_its_events_once(commands, mosquitto, tmp_path):
    (card := tmp_path / "card").mkdir()
    soundfile.write(card / "20240528_100000Z.wav", yard(12, [3]), RATE)
    broker = "--broker", mosquitto.url
    commands.connected("record", tmp_path / "archive", *broker, "--sync-s", "0.1")
    for options in ["--send-on", "unusual"], ["--detector", "unusual"], ["--detector", "unusual"]:
        node = commands.start(
            "send", card, *broker, "--node", "yard", "--spool", tmp_path / "spool", *options
        )
        assert node.wait(60) == 0, node.said()
        assert [one.time for one in Archive(tmp_path / "archive").events()] == ["2024-05-28T10:00:03.000Z"]
    assert (
        Archive(tmp_path / "archive").read("yard", "2024-05-28T10:00:10Z", "2024-05-28T10:00:11Z").audio.any()
    )


def test_home_assistant_gets_an_event_and_its_label_as_text():
    sandbox = pytest.importorskip("jinja2.sandbox", reason="Jinja comes with the `dev` extra")
    components = json.loads(announcement("homeassistant", "yard", 5, True).payload)["components"]
    event = Event(0, 1, '{{ 1 }} "x"', 1).to_dict()

    def render(name):
        assert components[name]["state_topic"] == "melwire/yard/events"
        return (
            sandbox.SandboxedEnvironment()
            .from_string(components[name]["value_template"])
            .render(value_json=event)
        )

    assert json.loads(render("event")) == event | {"event_type": components["event"]["event_types"][0]}
    assert render("last_event") == event["label"]
    assert "event" not in json.loads(announcement("homeassistant", "yard", 5).payload)["components"]
