"""Store what a release writes and offers, for the tests in this folder.

    RELEASE/.venv/bin/python -m tests.compat.write tests/compat/releases/VERSION

Run it from the repository's root, with the Python that has the release installed. A stored folder is never
changed: each release adds its own.
"""

import asyncio
import json
import shutil
import signal
import struct
import sys
import tempfile
from pathlib import Path

import numpy as np
import soundfile

import melwire
from melwire.cli.main import main
from melwire.stream import Block, LocalBroker, Receiver, Recorder, Sender

from ..stream.rig import LIMIT_S, RATE, Commands, Mosquitto, spying, voice, wait_for
from . import fleet, stored, surface

# (sample rate, channels, seconds, flags)
FILES = {
    "speech": (16_000, 1, 3.3, "--bitrate 6 --tag title=Küche --tag artist=雨"),
    "stereo": (44_100, 2, 0.7, "--quality 4 --packet-ms 200"),
    "independent": (8_000, 1, 0.5, "--bitrate 12 --packet-ms 20 --independent"),
    "surround": (48_000, 6, 0.2, ""),
    "odd_rate": (37_800, 1, 0.3, ""),
    "vae": (16_000, 1, 1.5, "--model mel-vae"),
    "older_model": (16_000, 1, 1.1, "--model melwire-1"),
    "full_band": (96_000, 2, 0.15, "--full-band --bitrate 128"),
    "bats": (384_000, 1, 0.15, "--full-band --bitrate 200"),
}
# (sample rate, channels, options)
CALLS = {
    "plain": (16_000, 1, {"bitrate": 12}),
    "one_copy": (16_000, 1, {"bitrate": 18, "redundancy": 1}),
    "two_copies": (48_000, 2, {"bitrate": 48, "redundancy": 2}),
    "capped": (16_000, 1, {"bitrate": 2, "packet_ms": 200, "max_bytes": 51}),
    "older_model": (8_000, 1, {"bitrate": 16, "redundancy": 1, "model": "melwire-1"}),
}


def run(*arguments):
    assert main([str(argument) for argument in arguments]) == 0, arguments


def write_files(out, scratch):
    (out / "files").mkdir()
    for name, (rate_hz, channels, seconds, flags) in FILES.items():
        audio = np.hstack([voice(seconds, rate_hz, seed) for seed in range(channels)])
        if "--full-band" in flags:
            audio += 0.2 * np.sin(np.arange(len(audio)) * 2.0)[:, None]  # at 0.32 of the sample rate
        soundfile.write(scratch / f"{name}.wav", audio, rate_hz)
        run("encode", scratch / f"{name}.wav", out / f"files/{name}.mlw", *flags.split())
    run("strip", out / "files/speech.mlw", out / "files/stripped.mlw")
    return {f"files/{path.name}": stored.read_file(path) for path in (out / "files").iterdir()}


def write_calls(out):
    (out / "packets").mkdir()
    for name, (rate_hz, channels, options) in CALLS.items():
        encoder = melwire.PacketEncoder(rate_hz, channels, **options)
        packets = encoder.push(np.hstack([voice(0.76, rate_hz, seed) for seed in range(channels)]))
        call = {
            "config": encoder.config.hex(),
            "redundancy": options.get("redundancy", 0),
            "packets": [packet.hex() for packet in packets + encoder.flush()],
        }
        (out / f"packets/{name}.json").write_text(json.dumps(call, indent=1) + "\n")
    return {f"packets/{path.name}": stored.read_packets(path) for path in (out / "packets").iterdir()}


def make_card(folder):
    """Three recordings, dated by a name, by AudioMoth's comment and by GUANO."""
    folder.mkdir(parents=True)
    with soundfile.SoundFile(folder / "20240528_100000.flac", "w", RATE, 2) as file:
        file.title = "Dawn"
        file.write(np.hstack([voice(1.3), voice(1.3, seed=1)]))
    with soundfile.SoundFile(folder / "moth.WAV", "w", 8000, 1) as file:
        file.comment = "Recorded at 23:59:59 28/05/2024 (UTC) by AudioMoth 24E144085F256163 at medium gain."
        file.write(voice(2.5, 8000, seed=2))
    soundfile.write(path := folder / "meter.wav", voice(1.2, seed=3), RATE)
    guano = b"GUANO|Version: 1.0\nTimestamp: 2024-05-29T04:00:00+02:00\nLoc Position: 52.50 13.40\n"
    guano += b"\n" * (len(guano) % 2)
    body = path.read_bytes()[8:] + b"guan" + struct.pack("<I", len(guano)) + guano
    path.write_bytes(b"RIFF" + struct.pack("<I", len(body)) + body)


def write_card(out, scratch):
    """A card; its `archive` and the `spool` that sent it; a spool that is `unsent`; and an encoded `tree`."""
    make_card((out := out / "card") / "files")
    run("encode", out / "files", out / "tree/pond", "--bitrate", 8)
    with Mosquitto(scratch) as broker, Commands(scratch) as commands:
        send = ("send", out / "files", *stored.CARD_FLAGS, "--broker", broker.url, "--spool")
        with spying(broker) as spy:
            sender = commands.start(*send, out / "unsent", "--status-s", 1)
            wait_for(lambda: sum(b'"source":"ended"' in status for status in spy.on("/status")) > 5)
        sender.kill()
        sender.wait()
        recorder = commands.connected("record", out / "archive", "--broker", broker.url, "--sync-s", 0.1)
        sender = commands.start(*send, out / "spool")
        assert sender.wait(LIMIT_S) == 0, sender.said()
        wait_for(lambda: len([*out.glob("archive/pond/*/.index")]) == 2)
        recorder.send_signal(signal.SIGTERM)
        assert recorder.wait(LIMIT_S) == 0, recorder.said()
    return {
        f"card/{kind}/{number}": found
        for kind in ("archive", "tree")
        for number, found in stored.read_card(out / kind).items()
    }


def write_packs(out, scratch):
    """An imported VAE, and codecs that have ids of their own, as trained ones have."""
    run(
        "models", "import", stored.BUNDLED / "mel-vae", scratch / "own-vae", "--fft-samples", 512, "--step", 2
    )
    codec = shutil.copytree(stored.BUNDLED / "melwire-1", scratch / "own-codec")
    manifest = json.loads((codec / "manifest.json").read_text())
    (codec / "MODEL_CARD.md").write_text("A user's pack.\n")
    fields = {"known_answer": manifest["known_answer"], "notes": {"steps": 1}}
    melwire.models.packs.write_manifest(
        codec, "own-codec", "mdct", fields, [*manifest["files"], "MODEL_CARD.md"]
    )
    codec = shutil.copytree(stored.BUNDLED / "melwire-2", scratch / "own-codec-2")
    manifest = json.loads((codec / "manifest.json").read_text())
    with (codec / "decoder.xml").open("a") as graph:
        graph.write("\n")  # the id covers this file
    fields = {key: manifest[key] for key in ("sizes", "decoding_files", "known_answer", "notes")}
    melwire.models.packs.write_manifest(codec, "own-codec-2", "mdct", fields, [*manifest["files"]])
    results = {}
    for name, base in stored.PACK_BASES.items():
        (folder := out / "packs" / name).mkdir(parents=True)
        for path in (scratch / name).iterdir():
            twin = stored.BUNDLED / base / path.name
            if not twin.exists() or twin.read_bytes() != path.read_bytes():
                shutil.copy(path, folder)
        coded = folder.with_suffix(".mlw")
        coded.write_bytes(melwire.encode(voice(1.2), RATE, model=scratch / name))
        results[f"packs/{coded.name}"] = stored.read_file(coded, scratch / name)
    return results


async def stream(broker, node, parts, **options):
    """Send `parts`, each (start in seconds, seconds) or a coroutine to await; return what was heard live."""
    heard, receiver = [], Receiver(node, broker)

    async def hear(blocks):
        async for block in blocks:
            heard.append(block.audio)

    async def source():
        origin_s = parts[0][0]
        for part in parts:
            if isinstance(part, tuple):
                start_s, seconds = part
                audio = voice(seconds, seed=round(start_s))
                yield Block(audio, RATE, round((start_s - origin_s) * RATE), stored.EPOCH_S + start_s)
                await asyncio.sleep(3)  # for the spool and the archive to reach the disk
            else:
                await part

    hearing = asyncio.create_task(hear(receiver))
    await receiver.listening.wait()
    await Sender(node, broker, bitrate=6, **options)(source())
    await hearing
    return np.concatenate(heard)


async def write_archive(out, scratch):
    """A finished archive: rotated files, a gap, and a second stream."""
    broker = LocalBroker()
    recording = asyncio.create_task(Recorder(out / "archive", broker, rotate_s=2, sync_s=0.1).run())
    options = {"spool": scratch / "porch", "tag": {"room": "Porch"}}
    await stream(broker, "porch", [(0, 3.5), (6, 2)], **options)
    await stream(broker, "porch", [(10, 1.5)], packet_ms=500, **options)
    recording.cancel()
    await asyncio.wait([recording])


async def write_interrupted(out, scratch):
    """The disks of a recorder that was killed, and of a node that spooled on and was killed later."""
    broker = LocalBroker()
    recording = asyncio.create_task(Recorder(scratch / "archive", broker, rotate_s=2, sync_s=0.1).run())

    async def kill_recorder():
        shutil.copytree(scratch / "archive", out / "interrupted/archive")
        recording.cancel()

    async def kill_node():
        shutil.copytree(scratch / "spool", out / "interrupted/spool")
        later.append(asyncio.create_task(Recorder(scratch / "other", broker).run()))  # so that it can end

    later, options = [], {"spool": scratch / "spool", "spool_mb": 0.04, "spool_sync_s": 0.1}
    heard = await stream(broker, "kitchen", [(0, 3.5), kill_recorder(), (3.5, 6), kill_node()], **options)
    later[0].cancel()
    copy = shutil.copytree(out / "interrupted", scratch / "resumed")
    await stored.resume(copy)
    audio = stored.decode_stream_files(copy / "archive")[0]
    assert len(audio) > 9 * RATE and np.array_equal(audio, heard[: len(audio)])
    return {"shape": audio.shape, "audio": stored.thinned(audio)}


def write(out, scratch):
    out.mkdir(parents=True)
    results = write_files(out, scratch) | write_packs(out, scratch) | write_calls(out)
    results |= write_card(out, scratch)
    asyncio.run(write_archive(out, scratch))
    audio = stored.export(out / "archive", "porch", 0, 12, scratch / "porch.wav")[1]
    streams = stored.decode_stream_files(out / "archive")
    results["archive"] = {
        "shape": audio.shape,
        "audio": stored.thinned(audio),
        "lengths": [*map(len, streams)],
    }
    results["interrupted"] = asyncio.run(write_interrupted(out, scratch))
    (out / "deploy").mkdir()
    for name in "melwire.acl", "melwire.toml":
        shutil.copy(Path(melwire.config.__file__).with_name("deploy") / name, out / "deploy")
    for name in "commands", "fleet":
        (scratch / name).mkdir()
    seen = fleet.run(scratch / "fleet", out, "flags", watched=True)
    results["messages"] = {"audio": stored.thinned(seen.heard), "shape": seen.heard.shape}
    messages = [f"{topic} {payload.hex()}\n" for topic, payload in seen.messages]
    (out / "messages.txt").write_text("".join(messages))
    offered = {
        "python": surface.python_names(),
        "flags": surface.flags(),
        "file_commands": surface.file_commands(scratch / "commands", out),
        "export": surface.export_keys(scratch / "commands", out),
        "fleet": seen.surface,
    }
    (out / "surface.json").write_text(json.dumps(offered, indent=1) + "\n")
    arrays = {f"{name}:{key}": value for name, result in results.items() for key, value in result.items()}
    np.savez_compressed(out / "decoded.npz", **arrays)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        write(Path(sys.argv[1]).resolve(), Path(temporary))
