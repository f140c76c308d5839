"""A spooling node against failing disks and limited brokers, judged by what the archive decodes to."""

import asyncio
import errno
import os
import time
from pathlib import Path

import numpy as np
import pytest

from melwire.cli.main import main
from melwire.storage import disk
from melwire.stream import BrokerError, BrokerSettings, Receiver, Sender
from melwire.stream.node import budget, day_count

from ..stream.helpers import blocks, bystander, collect, decoded, decoded_files, encoded, running, until
from ..stream.rig import RATE, Mosquitto, archived_packets, logins, voice
from .helpers import drain, fill_spool, gaps_s, recording, statuses

ACL = Path(__file__).parents[2] / "config/deploy/melwire.acl"


@pytest.mark.parametrize("which", [0, 2, -1])
async def test_a_zeroed_segment_is_a_gap_of_its_length_in_the_archive(local, tmp_path, which):
    spool, archive = tmp_path / "spool", tmp_path / "archive"
    await fill_spool(local, spool, voice(12), spool_mb=0.08, bitrate=16)
    path = sorted(spool.rglob("*.spool"))[which]
    path.write_bytes(bytes(path.stat().st_size))
    async with recording(local, archive):
        sender = await drain(local, spool)
    assert 0 < sender.lost_s == sender.status.spool_dropped_s < 4
    assert gaps_s(archive) == pytest.approx(sender.lost_s, abs=0.03)
    with_sound = [packet for _, packet in archived_packets(archive) if packet.payload]
    assert len(with_sound) == 121 - round(10 * sender.lost_s)


async def test_a_file_waits_on_a_full_disk_and_arrives_whole(local, tmp_path, monkeypatch, caplog):
    def append(path, data):
        if "spool" in path.parts:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        write(path, data)

    write, audio = disk.append, voice(20)
    monkeypatch.setattr(disk, "append", append)
    sender = Sender("n", local, spool=tmp_path / "spool", spool_mb=0.05, bitrate=16)
    async with running(sender(blocks(audio))) as (sending,):
        await until(lambda: "no more room" in caplog.text)
        assert sender.status.spool_s < 10
        assert sender.status.condition == "draining"
        assert "No space left" in sender.status.problem
        async with recording(local, tmp_path / "archive"):
            await sending
    assert (sender.lost_s, sender.is_delivered) == (0, True)
    assert np.allclose(decoded_files(tmp_path / "archive"), audio, atol=0.1)


async def test_the_spool_of_a_former_name_is_mentioned(local, tmp_path, caplog):
    await fill_spool(local, tmp_path, voice(1), node="old")
    await drain(local, tmp_path, node="new")
    assert f"{tmp_path / 'old'} holds audio" in caplog.text


async def test_a_run_that_waits_for_a_recorder_gives_way_to_the_next(local, tmp_path):
    first, second = (Sender("n", local, spool=tmp_path / "spool") for _ in range(2))
    async with running(first(blocks(voice(2)))) as (waiting,):
        await until(lambda: first.status.source == "ended")
        async with running(second(blocks(voice(1)))) as (sending,):
            await waiting
            async with recording(local, tmp_path / "archive"):
                await sending
    assert (first.is_delivered, second.is_delivered) == (False, True)
    assert len(decoded_files(tmp_path / "archive")) == 3 * RATE


@pytest.mark.parametrize(("limit", "version"), [(6000, "3.1.1"), (900, "5")])
async def test_a_backlog_drains_through_a_size_limit_even_below_one_interval(
    need, link_down, tmp_path, limit, version
):
    need("mosquitto")
    audio = voice(15)
    with Mosquitto(tmp_path, f"allow_anonymous true\nmessage_size_limit {limit}") as broker:
        settings = BrokerSettings(broker.url, mqtt_version=version)
        await fill_spool(link_down, tmp_path / "spool", audio, bitrate=16)
        async with recording(settings, tmp_path / "archive"):
            sender = await drain(settings, tmp_path / "spool")
    assert sender.is_delivered
    assert np.array_equal(decoded_files(tmp_path / "archive"), decoded(encoded(audio, bitrate=16)))


async def test_under_a_rate_limit_packets_share_messages_and_none_is_lost(local):
    local.limits.messages_per_s = 10
    receiver, sender, began_s = (
        Receiver("n", local),
        Sender("n", local, packet_ms=20, max_delay_s=60),
        time.monotonic(),
    )
    async with bystander(local) as peer, running(collect(receiver)) as (hearing,):
        await receiver.listening.wait()
        await sender(blocks(voice(2), 320, pause_s=0.01))
        heard = np.concatenate([block.audio for block in await hearing])
    assert len(peer.on("audio")) <= 1 + 7 * (time.monotonic() - began_s)
    assert np.array_equal(heard, decoded(encoded(voice(2), packet_ms=20)))


async def test_live_audio_that_the_broker_finds_too_large_counts_as_lost(local, caplog):
    local.limits.max_payload_bytes = 600
    sender = Sender("n", local, packet_ms=1000, bitrate=24)
    await sender(blocks(voice(3)))
    assert sender.lost_s >= 3
    assert sender.status.gaps
    assert caplog.text.count("lower `packet_ms=`") == 1


@pytest.fixture
def guarded(need, tmp_path):
    need("mosquitto")
    with Mosquitto(tmp_path, logins(tmp_path, {"hall": "secret"}, ACL)) as broker:
        yield broker


@pytest.mark.parametrize("version", ["3.1.1", "5"])
async def test_a_forbidden_node_says_so_and_a_timed_one_records_all_the_same(guarded, tmp_path, version):
    settings = BrokerSettings(guarded.url, username="hall", password="secret", mqtt_version=version)
    with pytest.raises(BrokerError, match="melwire/n/status"):
        await Sender("n", settings)(blocks(voice(1)))
    timed = Sender("n", settings, spool=tmp_path / "spool", give_up_s=60)
    with pytest.raises(BrokerError, match="melwire/n/status"):
        await timed(blocks(voice(1), pause_s=0.05))
    assert timed.status.spool_s == 1.1


def test_forgetting_a_node_without_the_right_to_fails(guarded, monkeypatch, capsys):
    monkeypatch.setenv("MELWIRE_PASSWORD", "secret")
    assert main(["nodes", "--forget", "n", "--broker", guarded.url, "--username", "hall"]) == 1
    assert "melwire/n/status" in capsys.readouterr().err


async def test_a_daily_budget_holds_across_runs_and_is_renewed_the_next_day(local, tmp_path, monkeypatch):
    spool, audio, options = tmp_path / "spool", voice(12), {"daily_mb": 0.05, "give_up_s": 60}
    await fill_spool(local, spool, audio, bitrate=32)
    async with recording(local, tmp_path / "archive"), bystander(local) as peer:
        monkeypatch.setattr(day_count, "_clocks_s", lambda: (1.8e9, 0))
        for _ in range(4):
            assert not (await drain(local, spool, **options)).is_delivered
        await asyncio.sleep(0)
        assert 15_000 < sum(map(budget.cost_bytes, peer.seen)) < 50_000
        assert (statuses(peer)[-1]["state"], statuses(peer)[-1]["budget_spent"]) == ("offline", True)
        monkeypatch.setattr(day_count, "_clocks_s", lambda: (1.8e9 + 86_400, 86_400))
        assert (await drain(local, spool, **options | {"daily_mb": 0.1})).is_delivered
    assert len(decoded_files(tmp_path / "archive")) == len(audio)
