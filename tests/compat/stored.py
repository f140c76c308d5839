"""Reads what a release stored, through documented interfaces only.

write.py runs these under the release and keeps the results, and the tests run them under today's code.
"""

import asyncio
import json
import shutil
import time
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import soundfile

import melwire
from melwire.cli.main import main
from melwire.stream import Archive, Block, LocalBroker, Pipeline, Recorder, Sender

from ..stream.rig import RATE, voice

BUNDLED = Path(melwire.models.__file__).with_name("bundled")
EPOCH_S = 1_750_000_000  # when the stored streams were captured
CARD_FLAGS = ("--node", "pond", "--timezone", "UTC", "--bitrate", 8)
PACK_BASES = {"own-codec": "melwire-1", "own-codec-2": "melwire-2", "own-vae": "mel-vae"}


def thinned(values):
    """Keep every 23rd value, which is enough to compare waveforms and keeps the stored results small."""
    return np.ravel(values)[::23].astype(np.float32)


def assemble_pack(stored, destination):
    """Only the files that differ from a bundled pack's are stored."""
    shutil.copytree(stored, destination)
    for name in json.loads((stored / "manifest.json").read_text())["files"]:
        if not (destination / name).exists():
            shutil.copy(BUNDLED / PACK_BASES[stored.name] / name, destination)
    return destination


def read_file(path, model=None):
    """A VAE's audio has invented phases, so only its frames and latents are compared."""
    data, decoder = path.read_bytes(), melwire.Decoder(output="frames", model=model)
    frames = np.concatenate([decoder.push(data), decoder.flush()])
    found = {
        "format": [decoder.sample_rate, decoder.channels, *frames.shape],
        "tags": json.dumps(decoder.tags, sort_keys=True),
        "frames": thinned(frames),
        "latents": melwire.decode_latents(data, model=model),
    }
    if "vae" not in path.name:
        audio = melwire.decode(data, model=model)[0]
        found |= {"shape": audio.shape, "audio": thinned(audio)}
    return found


def read_packets(path):
    """Decode a call whole and, if it has copies, again without the packets that they stand in for."""
    call = json.loads(path.read_text())
    packets, copies = [*map(bytes.fromhex, call["packets"])], call["redundancy"]
    decoder = melwire.PacketDecoder(config := bytes.fromhex(call["config"]))
    audio = np.concatenate([*map(decoder.decode, packets)])
    found = {
        "format": [decoder.sample_rate, decoder.channels, decoder.packet_samples, decoder.delay_samples],
        "shape": audio.shape,
        "audio": thinned(audio),
    }
    if copies:
        decoder, blocks = melwire.PacketDecoder(config), []
        for number, packet in enumerate(packets):
            is_lost = 3 <= number % 10 < 3 + copies
            later = number // 10 * 10 + 3 + copies
            blocks.append(decoder.conceal(later=packets[later]) if is_lost else decoder.decode(packet))
        found["mended"] = thinned(np.concatenate(blocks))
    return found


def read_card(folder):
    """Return each of the card's recordings, as an archive or a tree of .mlw files gives it."""
    archive, found = Archive(folder, timezone="UTC"), {}
    for number, span in enumerate(archive.coverage("pond")):
        heard = archive.read("pond", span.start_s, span.end_s)
        assert not (heard.gaps or heard.overlaps or heard.damage)
        found[str(number)] = {
            "span_ms": [round(1000 * span.start_s), round(1000 * span.end_s)],
            "format": [heard.sample_rate, *heard.audio.shape],
            "some_tags": json.dumps(heard.tags, sort_keys=True),
            "audio": thinned(heard.audio),
        }
    return found


def export(archive, node, start_s, seconds, out):
    """Return the exit status, and the audio from `start_s` after the epoch."""
    start, end = (
        datetime.fromtimestamp(EPOCH_S + at_s, UTC).isoformat() for at_s in (start_s, start_s + seconds)
    )
    status = main(["export", str(archive), "--node", node, "--from", start, "--to", end, "--force", str(out)])
    return status, soundfile.read(out, dtype="float32")[0]


def decode_stream_files(folder):
    """Return each stream's audio, from its files in order of name."""
    streams = {}
    for path in sorted(folder.rglob("*.mlw"), key=lambda path: path.name):
        streams.setdefault(path.name.split("_")[1], []).append(melwire.decode(path.read_bytes())[0])
    return [np.concatenate(parts) for parts in streams.values()]


async def resume(folder):
    """Start a recorder and the node `kitchen` on the archive and the spool in `folder`, and drain it."""

    async def moment():
        yield Block(voice(0.2), RATE, 0, time.time())

    broker = LocalBroker()
    recording = asyncio.create_task(Recorder(folder / "archive", broker, sync_s=0.1).run())
    await Pipeline(moment(), Sender("kitchen", broker, spool=folder / "spool")).run()
    recording.cancel()
    await asyncio.wait([recording])
