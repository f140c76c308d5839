"""The real commands, as processes, against a real broker."""

import json
import re
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile

from melwire.cli.main import main
from melwire.stream.node.spool.spool_segments import find_segments

from .rig import LIMIT_S, RATE, RAW, Microphone, archived_packets, s16, voice, wait_for


def test_killing_broker_recorder_and_sender_in_turn_loses_nothing_and_repeats_nothing(
    mosquitto, commands, tmp_path
):
    archive, spool, broker = tmp_path / "archive", tmp_path / "spool/n", ("--broker", mosquitto.url)
    record = ("record", archive, "--rotate-s", 5, "--sync-s", 0.3, *broker)
    send = ("send", "--node", "n", "--spool", spool.parent, *broker)
    reached_spool = {}

    def spooled():
        for segment in find_segments(spool):
            for bundle in segment.read(growing=False):
                reached_spool.update({(bundle.stream, packet.index): packet for packet in bundle.packets})
        return len(reached_spool)

    def let_grow(count):
        enough = count() + 25
        wait_for(lambda: spooled() and count() >= enough)

    def archived():
        return len(archived_packets(archive))

    recorder = commands.connected(*record)
    sender = commands.connected(*send, "-", *RAW, stdin=subprocess.PIPE)
    Microphone(sender, speed=4)
    let_grow(archived)
    mosquitto.kill()
    let_grow(spooled)
    mosquitto.start()
    let_grow(archived)
    recorder.kill()
    let_grow(spooled)
    commands.connected(*record)
    let_grow(archived)
    sender.kill()
    sender.wait(LIMIT_S)
    before = spooled()
    soundfile.write(tmp_path / "clip.wav", voice(2), RATE)
    assert commands.start(*send, "clip.wav", "--no-pace").wait(LIMIT_S) == 0

    found = archived_packets(archive)
    keys = [(stream, packet.index) for stream, packet in found]
    assert len(set(keys)) == len(keys)
    assert reached_spool.items() <= {(stream, packet.index): packet for stream, packet in found}.items()
    killed = next(iter(reached_spool))[0]
    assert [index for stream, index in keys if stream == killed][:before] == list(range(before))
    assert sum(stream != killed for stream, _ in keys) == 21
    assert not list(spool.glob("*.spool")) + list(archive.rglob("gaps.jsonl"))


def test_receive_writes_as_audio_comes_and_exits_when_the_stream_ends(mosquitto, commands, tmp_path):
    env, out = {"MELWIRE_BROKER": mosquitto.url, "MELWIRE_NODE": "n"}, tmp_path / "out.wav"
    receiver = commands.connected("receive", out, env=env)
    sender = commands.connected("send", "-", *RAW, env=env, stdin=subprocess.PIPE)
    microphone = Microphone(sender, speed=4)
    wait_for(lambda: out.exists() and out.stat().st_size > 2 * RATE * 3)
    sent = microphone.stop()
    assert (sender.wait(LIMIT_S), receiver.wait(LIMIT_S)) == (0, 0)
    assert soundfile.info(out).frames == len(sent)
    assert f"{len(sent) // 1600 + 1} packets, 0 gaps" in receiver.said()


def test_sigterm_ends_a_stream_cleanly_and_a_kill_leaves_the_will(mosquitto, commands, capsys):
    def nodes(*flags):
        assert main(["nodes", *flags, "--listen-s", "0.3", "--broker", mosquitto.url]) == 0
        return capsys.readouterr().out

    def states():
        return {node["node"]: node["state"] for node in json.loads(nodes("--json"))}

    def table():
        return [line.split()[:2] for line in nodes().splitlines()]

    stopped, killed = (
        commands.connected("send", "mic:null", "--node", node, "--broker", mosquitto.url) for node in "ab"
    )
    wait_for(lambda: states() == {"a": "online", "b": "online"})
    stopped.send_signal(signal.SIGTERM)
    killed.kill()
    assert stopped.wait(LIMIT_S) == 0
    wait_for(lambda: states() == {"a": "ended", "b": "offline"})
    assert main(["nodes", "--forget", "a", "--broker", mosquitto.url]) == 0
    wait_for(lambda: table() == [["NODE", "STATE"], ["b", "offline"]])


def test_a_node_that_is_stopped_before_it_ever_connects_exits_by_what_it_lost(mosquitto, commands, tmp_path):
    mosquitto.kill()
    soundfile.write(tmp_path / "clip.wav", voice(5), RATE)
    common = ("--node", "n", "--broker", mosquitto.url)
    no_card, pipe, file = senders = [
        commands.start("send", *source, *common, stdin=subprocess.PIPE)
        for source in (["mic:no such card"], ["-", *RAW], ["clip.wav"])
    ]
    microphone = Microphone(pipe)
    wait_for(lambda: all("cannot reach" in one.said() for one in senders) and "mic:" in no_card.said())
    wait_for(lambda: microphone.fed_s > 2.7)  # more than the pipe itself holds
    for sender in senders:
        sender.send_signal(signal.SIGINT)
    assert [sender.wait(LIMIT_S) for sender in senders] == [3, 3, 130]
    assert "s of audio were lost" in pipe.said()
    assert "lost" not in file.said()


def test_a_file_that_was_cut_short_is_sent_and_exits_3(mosquitto, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    soundfile.write(path := Path("20240528_100000.wav"), voice(8), RATE)
    path.write_bytes(path.read_bytes()[: 2 * RATE])
    assert main(["send", str(path), "--no-pace", "--node", "n", "--broker", mosquitto.url]) == 3
    assert "1 file(s) are not archived or heard in full" in capsys.readouterr().err


def test_a_stalled_pipe_loses_old_audio_instead_of_falling_behind(mosquitto, commands):
    common = ("--node", "n", "--broker", mosquitto.url)
    receiver = commands.connected(
        "receive", "-", "--raw", "s16le", "--max-delay-s", 0.5, *common, stdout=subprocess.PIPE
    )
    sender = commands.connected("send", "-", *RAW, *common, stdin=subprocess.PIPE)
    microphone = Microphone(sender, speed=8)
    wait_for(lambda: "unread" in receiver.said())
    sent = microphone.stop()
    assert len(receiver.communicate(timeout=LIMIT_S)[0]) < len(s16(sent))
    assert int(re.search(r"(\d+) left unread", receiver.said())[1]) > 0


def test_the_manuals_recipe_feeds_a_recogniser_16_khz_mono_across_restarts(mosquitto, commands, tmp_path):
    manual = (Path(__file__).parents[2] / "docs/sources.md").read_text()
    recipe = re.search(r"melwire (receive - .*?) \|", manual)[1].split()
    receiver = commands.connected(*recipe, "--broker", mosquitto.url, stdout=subprocess.PIPE)
    for rate, channels in ((48_000, 2), (16_000, 1)):
        soundfile.write(tmp_path / "clip.wav", np.tile(voice(0.8, rate), channels), rate)
        assert main(["send", str(tmp_path / "clip.wav"), "--node", "kitchen", "--broker", mosquitto.url]) == 0
    heard = np.frombuffer(receiver.stdout.read(2 * 2 * 12_800), "<i2").reshape(2, -1) / 32768
    assert np.std(heard, axis=1) == pytest.approx([voice(0.8).std()] * 2, rel=0.5)
    assert receiver.poll() is None


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        ("send --node n", "SOURCE is missing"),
        ("send clip.wav", "give --node NAME"),
        ("send absent.wav --node n", "there is no file absent.wav"),
        ("send - --node n --raw s16le", "add --rate"),
        ("send clip.wav --node n --rate 8000", "states its own format"),
        ("send ftp://127.0.0.1/x --node n", "must start with one of rtsp://"),
        ("send clip.wav --node n --bitrate 300", "300"),
        ("send empty.wav --node n", "holds no audio"),
        ("send clip.wav --node n --spool clip.wav", "clip.wav"),
        ("send clip.wav --node n --ca-file x.pem", "use mqtts://"),
        ("receive clip.wav --node n", "add --force"),
        ("receive out.txt --node n", "does not say what to write"),
        ("receive absent/out.wav --node n", "a folder that exists"),
        ("record clip.wav", "clip.wav"),
        ("monitor --host 0.0.0.0", "needs a token"),
    ],
)
def test_a_mistake_is_explained(mosquitto, tmp_path, monkeypatch, capsys, arguments, advice):
    monkeypatch.chdir(tmp_path)
    soundfile.write("clip.wav", voice(0.2), RATE)
    soundfile.write("empty.wav", voice(0), RATE)
    assert main([*arguments.split(), "--broker", mosquitto.url]) == 1
    assert advice in capsys.readouterr().err


def test_a_recorder_loads_no_model_runtime():
    check = "import sys, melwire.cli.record; sys.exit('openvino' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check], timeout=LIMIT_S).returncode == 0


def test_the_live_demo_needs_no_broker(tmp_path, capsys):
    from melwire.cli.live_demo import run_live

    soundfile.write(tmp_path / "clip.wav", voice(0.5), RATE)
    run_live(tmp_path / "clip.wav", tmp_path)
    assert "26 packets" in capsys.readouterr().out
    assert soundfile.info(tmp_path / "live.wav").frames == RATE // 2
