"""What users stored with a release opens whole: it decodes to what that release decoded."""

import asyncio
import json
import shutil

import numpy as np
import pytest
import soundfile

import melwire
from melwire.cli.main import main
from melwire.stream import Receiver, Recorder

from ..conftest import snr_db
from ..stream.helpers import bystander, collect, running
from ..stream.rig import RATE, voice
from . import stored
from .conftest import RELEASES, since_0_2

LEAST_DB = 60  # as docs/format.md promises


def assert_same(found, wanted, name):
    for part, value in wanted.items():
        if part in ("audio", "frames", "mended"):
            assert snr_db(value, found[part]) > LEAST_DB, f"{name}: {part}"
        elif part == "some_tags":  # a reader may add others
            assert json.loads(str(value)).items() <= json.loads(found[part]).items(), f"{name}: {part}"
        else:
            assert np.array_equal(found[part], value), f"{name}: {part}"


def summary(audio):
    return {"shape": audio.shape, "audio": stored.thinned(audio)}


def test_files_decode_to_the_same_audio_frames_latents_and_tags(release):
    names = [name for name in release.decoded if name.startswith("files/")]
    assert names
    for name in names:
        assert_same(stored.read_file(release.folder / name), release.decoded[name], name)


def test_the_commands_take_those_files_as_whole(release, tmp_path):
    files = release.folder / "files"
    assert main(["verify", str(files), str(release.folder / "archive")]) == 0
    assert (
        main(["decode", str(files / "speech.mlw"), str(tmp_path / "out.flac"), "--sample-format", "s24"]) == 0
    )
    with soundfile.SoundFile(tmp_path / "out.flac") as decoded:
        assert decoded.title == "Küche"
        audio = stored.thinned(decoded.read())
    assert snr_db(release.decoded["files/speech.mlw"]["audio"], audio) > LEAST_DB
    assert main(["strip", str(files / "speech.mlw"), str(tmp_path / "base.mlw")]) == 0
    assert_same(stored.read_file(tmp_path / "base.mlw"), release.decoded["files/stripped.mlw"], "stripped")


@since_0_2
def test_raw_packets_decode_to_the_same_audio_and_their_copies_mend_losses(release):
    names = [name for name in release.decoded if name.startswith("packets/")]
    assert any("mended" in release.decoded[name] for name in names)
    for name in names:
        assert_same(stored.read_packets(release.folder / name), release.decoded[name], name)


@pytest.mark.parametrize(
    ("release", "name"),
    [(folder, pack.name) for folder in RELEASES for pack in sorted(folder.glob("packs/*/"))],
    ids=lambda value: getattr(value, "name", value),
    indirect=["release"],
)
def test_a_users_pack_keeps_its_id_decodes_its_files_and_encodes_more(release, tmp_path, name):
    pack = stored.assemble_pack(release.folder / "packs" / name, tmp_path / name)
    old = release.folder / f"packs/{name}.mlw"
    assert_same(stored.read_file(old, pack), release.decoded[f"packs/{name}.mlw"], name)
    new = melwire.encode(voice(1.2), RATE, model=pack)
    assert new[:14] == old.read_bytes()[:14]  # the format's version, the settings and the model's id
    with pytest.raises(melwire.BitstreamError):
        melwire.decode_frames(new)


def test_an_archive_exports_the_same_timeline_with_its_gaps(release, tmp_path):
    archive = shutil.copytree(release.folder / "archive", tmp_path / "archive")
    status, audio = stored.export(archive, "porch", 0, 12, tmp_path / "out.wav")
    times_s = np.arange(len(audio)) / RATE
    compared = (times_s < 3.48) | (times_s > 3.73)  # the fade into the gap may change
    audio, wanted = audio * compared, dict(release.decoded["archive"])
    wanted["audio"] = wanted["audio"] * stored.thinned(compared)
    lengths = [*map(len, stored.decode_stream_files(archive))]
    assert status == 0
    assert_same(summary(audio) | {"lengths": lengths}, wanted, "archive")


async def test_a_recorder_leaves_a_finished_archive_as_it_is(release, local, tmp_path):
    def contents():
        return {path: path.read_bytes() for path in (archive / "porch").glob("2*/*")}

    archive = shutil.copytree(release.folder / "archive", tmp_path / "archive")
    before, recorder = contents(), Recorder(archive, local, max_size_mb=100)
    async with running(recorder.run()):
        await recorder.listening.wait()
    assert contents() == before


def test_an_upgrade_after_a_crash_archives_each_spooled_second_once(release, tmp_path):
    folder = shutil.copytree(release.folder / "interrupted", tmp_path / "disks")
    asyncio.run(asyncio.wait_for(stored.resume(folder), 90))
    old, new = stored.decode_stream_files(folder / "archive")
    assert_same(summary(old), release.decoded["interrupted"], "the old stream")
    assert len(new) == 0.2 * RATE
    assert not [*folder.rglob("*.spool"), *folder.rglob("gaps.jsonl")]
    status, exported = stored.export(folder / "archive", "kitchen", 0, 9, tmp_path / "out.wav")
    assert status == 0
    assert snr_db(old[: 9 * RATE], exported) > LEAST_DB


async def test_an_old_nodes_messages_are_heard_and_archived(release, local, tmp_path):
    receiver, recorder = Receiver("kitchen", local), Recorder(tmp_path / "archive", local, sync_s=0.1)
    wanted = release.decoded["messages"]
    async with running(collect(receiver), recorder.run()) as (hearing, _), bystander(local) as node:
        await receiver.listening.wait()
        await recorder.listening.wait()
        for line in (release.folder / "messages.txt").read_text().splitlines():
            topic, payload = line.split()
            await node.say(topic, bytes.fromhex(payload))
        heard = np.concatenate([block.audio for block in await hearing])
        packets = receiver.counters["kitchen"].packets
        while [[0, packets]] not in [json.loads(ack)["held"] for ack in node.on("ack")]:
            await asyncio.sleep(0.05)
    assert_same(summary(heard), wanted, "received")
    assert_same(summary(*stored.decode_stream_files(tmp_path / "archive")), wanted, "archived")


def assert_holds_the_card(release, folder, kind="archive"):
    found, prefix = stored.read_card(folder), f"card/{kind}/"
    wanted = {
        name.removeprefix(prefix): one for name, one in release.decoded.items() if name.startswith(prefix)
    }
    assert found.keys() == wanted.keys() == {"0", "1", "2"}
    for number in wanted:
        assert_same(found[number], wanted[number], prefix + number)


@since_0_2
@pytest.mark.parametrize("kind", ["archive", "tree"])
def test_a_cards_recordings_keep_their_times_audio_and_metadata(release, tmp_path, kind):
    assert_holds_the_card(release, shutil.copytree(release.folder / "card" / kind, tmp_path / kind), kind)


@since_0_2
def test_a_card_that_was_only_spooled_is_archived_whole(release, mosquitto, commands, tmp_path):
    shutil.copytree(release.folder / "card/unsent", tmp_path / "spool")
    commands.connected("record", "archive", "--broker", mosquitto.url, "--sync-s", 0.1)
    sender = commands.start(
        "send", "--drain", "--node", "pond", "--spool", "spool", "--broker", mosquitto.url
    )
    assert sender.wait(90) == 0, sender.said()
    assert_holds_the_card(release, tmp_path / "archive")


@since_0_2
@pytest.mark.parametrize("spool", ["spool", "new-spool"])
def test_a_card_that_is_sent_again_is_still_heard_once(release, mosquitto, commands, tmp_path, spool):
    """The recordings may be coded again, so they are compared with the card's."""
    shutil.copytree(release.folder / "card", tmp_path, dirs_exist_ok=True, copy_function=shutil.copy)
    commands.connected("record", "archive", "--broker", mosquitto.url, "--sync-s", 0.1)
    sender = commands.start("send", "files", *stored.CARD_FLAGS, "--spool", spool, "--broker", mosquitto.url)
    assert sender.wait(90) == 0, sender.said()
    found = stored.read_card(tmp_path / "archive")
    for one, name in zip(found.values(), ["20240528_100000.flac", "moth.WAV", "meter.wav"], strict=True):
        assert snr_db(stored.thinned(soundfile.read(tmp_path / "files" / name)[0]), one["audio"]) > 6, name
    for number, one in found.items():
        assert one["span_ms"] == list(release.decoded[f"card/archive/{number}"]["span_ms"])


def test_the_shipped_config_file_still_runs_a_node_and_a_recorder(release, mosquitto, commands, tmp_path):
    """Flags replace only the broker, the source and the folders of the system."""
    common = ("--config", release.folder / "deploy/melwire.toml", "--broker", mosquitto.url)
    soundfile.write(tmp_path / "clip.wav", voice(2), RATE)
    commands.connected("record", "archive", *common)
    sender = commands.start("send", "clip.wav", "--no-pace", "--spool", "spool", *common)
    assert sender.wait(90) == 0, sender.said()
    decoder = melwire.Decoder()
    (path,) = tmp_path.glob("archive/kitchen/*/*.mlw")
    assert len(decoder.push(path.read_bytes())) + len(decoder.flush()) == 2 * RATE
    assert decoder.tags["node"] == "kitchen"
    assert path.stat().st_size < 1500  # the preset's 3 kbps
