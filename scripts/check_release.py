"""Try a release's nodes, recorders and receivers against today's, both ways round. Exits 1 on a failure.

    python scripts/check_release.py [--commit COMMIT | --python PYTHON_WITH_A_RELEASE]

It installs the commit in build/release-COMMIT/, and needs git and mosquitto.
"""

import argparse
import json
import signal
import subprocess
import sys
import tempfile
import traceback
import venv
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

import numpy as np
import soundfile

import melwire
from melwire.cli.send import EXIT_UNDELIVERED
from melwire.codec.types import Floats
from melwire.stream import Archive

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT / "tests/stream"))

from rig import LIMIT_S, RATE, RAW, Commands, Microphone, Mosquitto, spying, voice, wait_for  # noqa: E402

RELEASE_COMMIT = "7e98419"  # 0.2.0
SHARED_MODEL = ("--model", "melwire-2")  # an old receiver has no newer one
CLIP = voice(6)


@dataclass
class Pair:
    """One version makes the audio, and the other takes it."""

    maker: Commands
    taker: Commands
    broker: Mosquitto
    folder: Path
    is_maker_new: bool

    def send(self, *arguments: object, **popen: Any) -> subprocess.Popen[bytes]:
        return self.maker.connected("send", *arguments, "--node", "n", "--broker", self.broker.url, **popen)

    def listen(self, *arguments: object) -> subprocess.Popen[bytes]:
        return self.taker.connected(*arguments, "--broker", self.broker.url)

    def archived(self) -> Floats:
        paths = sorted(self.folder.glob("archive/n/*/*.mlw"))
        assert not list(self.folder.glob("archive/n/*/gaps.jsonl")), "the archive has gaps"
        return np.concatenate([melwire.decode(path.read_bytes())[0] for path in paths])


def finish(process: Any) -> None:
    assert process.wait(LIMIT_S) == 0, process.said()


def assert_whole(found: Floats, sent: Floats) -> None:
    """Each second must follow the waveform."""
    assert found.size == sent.size, f"{found.size} samples came of {sent.size}"
    found, sent = found.ravel(), sent.ravel()
    for start in range(0, len(sent) - RATE + 1, RATE):
        second = slice(start, start + RATE)
        error = np.sum((found[second] - sent[second]) ** 2)
        assert error <= 0.25 * np.sum(sent[second] ** 2) + 0.1, f"second {start // RATE} differs"


def live_audio_is_heard_and_archived(pair: Pair) -> None:
    pair.listen("record", "archive", "--rotate-s", 2)
    receiver = pair.listen("receive", "heard.wav", "--node", "n")
    finish(pair.send("clip.wav", "--spool", "spool", "--mqtt-version", 5, *SHARED_MODEL))
    finish(receiver)
    assert_whole(soundfile.read(pair.folder / "heard.wav")[0], CLIP)
    assert_whole(pair.archived(), CLIP)


def a_quiet_nodes_timeline_is_kept(pair: Pair) -> None:
    audio = np.concatenate([CLIP[:RATE], np.zeros((12 * RATE, 1), np.float32), CLIP[:RATE]])
    soundfile.write(pair.folder / "rare.wav", audio, RATE)
    pair.listen("record", "archive")
    receiver = pair.listen("receive", "heard.wav", "--node", "n")
    finish(pair.send("rare.wav", "--no-pace", "--spool", "spool", "--quiet-below-db", -50, *SHARED_MODEL))
    finish(receiver)
    assert_whole(soundfile.read(pair.folder / "heard.wav")[0], audio)
    assert_whole(pair.archived(), audio)


def the_default_models_backlog_survives_a_killed_recorder_and_broker(pair: Pair) -> None:
    record = ("record", "archive", "--rotate-s", 2, "--sync-s", 0.2)
    recorder = pair.listen(*record)
    with spying(pair.broker) as spy:
        sender = pair.send("-", *RAW, "--spool", "spool", stdin=subprocess.PIPE)
        microphone = Microphone(sender, speed=2)
        wait_for(lambda: len(spy.on("/ack")) > 3)
        recorder.kill()
        enough = len(spy.on("/audio")) + 40
        wait_for(lambda: len(spy.on("/audio")) > enough)
    pair.broker.kill()
    pair.broker.start()
    pair.listen(*record)
    sent = microphone.stop()
    finish(sender)
    assert_whole(pair.archived(), sent)


def a_node_is_listed_with_its_figures_and_state(pair: Pair) -> None:
    def listed() -> dict[str, Any]:
        nodes = pair.taker.start("nodes", "--json", "--broker", pair.broker.url, stdout=subprocess.PIPE)
        return next(iter(json.loads(nodes.communicate(timeout=LIMIT_S)[0])), {})

    sender = pair.send("-", *RAW, "--tag", "room=Küche", *SHARED_MODEL, stdin=subprocess.PIPE)
    Microphone(sender)
    wait_for(lambda: listed().get("state") == "online")
    node = listed()
    assert (node["tags"], node["bad_messages"]) == ({"room": "Küche"}, 0) and node["level_db"] > -40, node
    sender.kill()
    wait_for(lambda: listed()["state"] == "offline")


def an_archive_is_exported(pair: Pair) -> None:
    recorder = pair.maker.connected("record", "archive", "--rotate-s", 2, "--broker", pair.broker.url)
    finish(pair.send("clip.wav", "--no-pace", "--spool", "spool", *SHARED_MODEL))
    recorder.send_signal(signal.SIGTERM)
    finish(recorder)
    start = datetime.fromisoformat(min(pair.folder.glob("archive/n/*/*.mlw")).name.partition("_")[0])
    span = ("--from", start.isoformat(), "--to", (start + timedelta(seconds=len(CLIP) / RATE)).isoformat())
    finish(pair.taker.start("export", "archive", "--node", "n", *span, "out.wav"))
    assert_whole(soundfile.read(pair.folder / "out.wav")[0], CLIP)


def a_card_is_archived_once_across_an_upgrade(pair: Pair) -> None:
    """A 0.2 recorder stores a card but cannot confirm it, and 0.2's sending is replaced by today's."""
    (pair.folder / "card").mkdir()
    with soundfile.SoundFile(pair.folder / "card/20240528_100000.wav", "w", RATE, 1) as file:
        file.title = "Pond"
        file.write(CLIP)
    options = "card", "--spool", "spool", "--timezone", "UTC", "--give-up-s", 5, *SHARED_MODEL
    recorder = pair.listen("record", "archive")
    for _ in range(2):
        sender = pair.send(*options)
        assert sender.wait(LIMIT_S) == (EXIT_UNDELIVERED if pair.is_maker_new else 0), sender.said()
    assert_whole(pair.archived(), CLIP)
    recorder.send_signal(signal.SIGTERM)
    finish(recorder)
    new = pair.maker if pair.is_maker_new else pair.taker
    upgraded = replace(pair, maker=new, taker=new)
    upgraded.listen("record", "archive")
    finish(upgraded.send(*options))
    finish(new.start("archive", "check", "archive", "card", stdout=subprocess.DEVNULL))
    excerpt = Archive(pair.folder / "archive").read("n", "2024-05-28T10:00:00Z", "2024-05-28T10:00:06Z")
    assert (excerpt.overlaps, excerpt.tags["title"]) == ([], "Pond"), excerpt
    assert_whole(excerpt.audio, CLIP)


def files_decode(pair: Pair) -> None:
    for name, flags in {"plain": (), "short": ("--packet-ms", 20, "--independent", "--tag", "a=b")}.items():
        finish(pair.maker.start("encode", "clip.wav", f"{name}.mlw", *flags, *SHARED_MODEL))
        finish(pair.taker.start("decode", f"{name}.mlw", f"{name}.wav"))
        assert_whole(soundfile.read(pair.folder / f"{name}.wav")[0], CLIP)


CHECKS: list[Callable[[Pair], None]] = [
    live_audio_is_heard_and_archived,
    a_quiet_nodes_timeline_is_kept,
    the_default_models_backlog_survives_a_killed_recorder_and_broker,
    a_node_is_listed_with_its_figures_and_state,
    an_archive_is_exported,
    a_card_is_archived_once_across_an_upgrade,
    files_decode,
]


def install(commit: str) -> Path:
    folder = ROOT / f"build/release-{commit}"
    if not (folder / "bin/melwire").exists():
        venv.create(folder, clear=True, with_pip=True)
        subprocess.run(["git", "archive", "-o", folder / "source.tar", commit], cwd=ROOT, check=True)
        subprocess.run(
            [folder / "bin/python", "-m", "pip", "install", "-q", folder / "source.tar"], check=True
        )
    return folder / "bin/python"


def passes(check: Callable[[Pair], None], maker: Path, taker: Path) -> bool:
    with tempfile.TemporaryDirectory() as name:
        soundfile.write(Path(name, "clip.wav"), CLIP, RATE)
        try:
            with Mosquitto(name) as broker, Commands(name, maker) as one, Commands(name, taker) as other:
                check(Pair(one, other, broker, Path(name), maker == Path(sys.executable)))
        except Exception:
            traceback.print_exc()
            print(*(log.read_text() for log in Path(name).glob("stderr-*")), file=sys.stderr)
            return False
    return True


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    release = parser.add_mutually_exclusive_group()
    release.add_argument("--commit", default=RELEASE_COMMIT, help="default: %(default)s")
    release.add_argument("--python", type=Path, help="one that already has the release installed")
    args = parser.parse_args()
    old, new = (args.python or install(args.commit)).absolute(), Path(sys.executable)
    results = []
    for check in CHECKS:
        for way, maker, taker in ("old to new", old, new), ("new to old", new, old):
            results.append(passes(check, maker, taker))
            print(
                "ok    " if results[-1] else "FAILED", f"{way}:", check.__name__.replace("_", " "), flush=True
            )
    return not all(results)


if __name__ == "__main__":
    sys.exit(main())
