"""The recorder on a broker."""

import asyncio
import signal

import pytest

from melwire.stream import Archive, Recorder, Sender
from melwire.stream.archive.write.recorder import _Replies
from melwire.stream.transport.base import Message, RefusedError
from melwire.stream.wire.control import pack_ack, unpack_ack
from melwire.stream.wire.ranges import Ranges

from ..helpers import STREAM, blocks, bystander, made_up, running, until
from ..rig import LIMIT_S, RATE, Mosquitto, voice
from .helpers import backlog, gaps, indices, live


async def publish(connection, messages):
    for message in messages:
        await connection.say(f"melwire/{message.node}/{message.leaf}", message.payload)


async def test_a_recorder_that_may_not_acknowledge_stops_and_names_the_topic(tmp_path, need):
    need("mosquitto")
    (acl := tmp_path / "acl").write_text("topic read melwire/#\ntopic write melwire/+/backlog\n")
    with Mosquitto(tmp_path, f"allow_anonymous true\nacl_file {acl}") as broker:
        recorder = Recorder(tmp_path / "archive", broker.url)
        with pytest.raises(RefusedError, match="melwire/n/ack"):
            async with running(recorder.run()) as (recording,), bystander(broker.url, "melwire/#") as node:
                await recorder.listening.wait()
                await publish(node, backlog(made_up(range(20))))
                await recording
    assert indices(tmp_path / "archive") == list(range(20))


async def test_acknowledgements_shrink_to_the_brokers_limit(local, tmp_path):
    recorder, local.limits.max_payload_bytes = Recorder(tmp_path, local), 200
    async with running(recorder.run()), bystander(local, "melwire/n/ack") as node:
        await recorder.listening.wait()
        for start in range(10_000, 10_400, 20):
            await publish(node, backlog(made_up([start]), missing=10))
        await until(lambda: any(10_380 in unpack_ack(ack)[1] for ack in node.on("ack")))


async def test_only_a_streams_newest_acknowledgement_waits():
    replies = _Replies()
    acks = [Message("melwire/n/ack", pack_ack(STREAM, Ranges([(0, end)]))) for end in (0, 10, 20)]
    for ack in acks:
        replies.offer(ack)
    replies.close()
    assert [await replies.take() for _ in acks] == [acks[0], acks[2], None]


async def test_of_two_recorders_the_one_that_was_away_records_its_hole(local, tmp_path):
    audio, stayed, away = voice(12), tmp_path / "copies/one", tmp_path / "copies/two"
    parts = [asyncio.Event() for _ in range(3)]

    async def source():
        async for block in blocks(audio):
            await parts[block.start_sample // (4 * RATE)].wait()
            yield block

    async def play(part, folder):
        parts[part].set()
        await until(lambda: folder.exists() and 40 * part + 29 in indices(folder))

    sender = Sender("n", local, spool=tmp_path / "spool", packet_ms=100)
    async with running(Recorder(stayed, local, sync_s=0.1).run(), sender(source())) as (_, sending):
        async with running((second := Recorder(away, local, sync_s=0.1)).run()):
            await second.listening.wait()
            await play(0, away)
        await play(1, stayed)
        await until(lambda: sender.status.spool_s < 2)
        async with running((second := Recorder(away, local, sync_s=0.1)).run()):
            await second.listening.wait()
            await play(2, away)
            await sending
            await until(lambda: second.has_lost_audio)
    missing = [index for start, end, _ in gaps(away) for index in range(start, end)]
    assert set(range(40, 50)) <= set(missing)
    assert sorted(missing + indices(away)) == indices(stayed) == list(range(121))
    assert Archive(away).gaps("n") and not Archive(tmp_path / "copies").gaps("n")


async def test_a_loss_shows_in_the_log_the_gaps_and_the_exit_code(mosquitto, commands, tmp_path):
    recorder = commands.connected("record", "archive", "--broker", mosquitto.url)
    async with bystander(mosquitto.url, "melwire/n/sync") as node:
        await publish(node, live(made_up([*range(20), *range(50, 61)], spooled=False)))
        await until(lambda: "a gap of 3.00 s" in recorder.said())
    recorder.send_signal(signal.SIGTERM)
    assert recorder.wait(LIMIT_S) == 3
    assert "3.00 s of audio are missing" in recorder.said()
    assert gaps(tmp_path / "archive") == [(20, 50, "undelivered")]
