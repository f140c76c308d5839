"""What a node says of itself, and what Home Assistant's templates make of it."""

import asyncio
import json
import time
from datetime import UTC, datetime

import numpy as np
import pytest
from jinja2 import Environment, StrictUndefined

from melwire.codec.errors import InputError
from melwire.stream import Block, Receiver, Sender
from melwire.stream.node import feeder
from melwire.stream.node.gate import SilenceGate
from melwire.stream.node.home_assistant import announcement
from melwire.stream.node.levels import LevelMeter
from melwire.stream.wire.control import Status

from ..stream.helpers import EPOCH_S, STREAM, blocks, bystander, collect, running, until
from ..stream.rig import RATE, voice
from .helpers import statuses, tone


async def test_a_source_that_stops_is_a_state_of_its_own_with_no_level(local, monkeypatch):
    async def source():
        yield Block(voice(1), RATE, 0, EPOCH_S)
        await until(lambda: statuses(peer)[-1].get("source") == "lost")
        lost.append(statuses(peer)[-1])
        sender.report_source("unplugged")
        await until(lambda: statuses(peer)[-1].get("problem") == "unplugged")
        sender.report_source(None)
        monkeypatch.setattr(feeder, "SOURCE_PATIENCE_S", 60)
        yield Block(voice(1), RATE, 3 * RATE, EPOCH_S + 3)
        await until(lambda: "level_db" in statuses(peer)[-1])

    monkeypatch.setattr(feeder, "SOURCE_PATIENCE_S", 0.2)
    sender, lost = Sender("n", local, status_s=3600), []
    async with bystander(local) as peer:
        await sender(source())
    assert not lost[0].keys() & {"level_db", "sound"}
    assert lost[0]["sent_s"] == pytest.approx(time.time(), abs=90)
    assert (sender.lost_s, statuses(peer)[-1]["gaps"], statuses(peer)[-1]["packets"]) == (2, 1, 41)


async def test_audio_dropped_for_want_of_a_broker_is_lost_and_logged(link_down, caplog):
    sender = Sender("n", link_down, give_up_s=0, max_delay_s=0.1)
    await sender(blocks(voice(1)))
    assert sender.lost_s == pytest.approx(1.1)
    assert "no connection" in caplog.text


@pytest.mark.parametrize(("wanted", "used"), [(3, 24), (300, 300)])
async def test_a_bitrate_that_comes_before_the_first_block_is_judged_by_its_channels(local, wanted, used):
    async def stereo():
        await peer.say("melwire/n/set", json.dumps({"bitrate": wanted}).encode())
        yield Block(np.repeat(voice(0.5), 2, axis=1), RATE, 0, EPOCH_S)

    sender = Sender("n", local, allow_set=True, bitrate=24)
    async with bystander(local) as peer:
        await sender(stereo())
    assert sender.status.bitrate_kbps == used


async def test_neither_a_new_bitrate_nor_congestion_mutes(local):
    async def source():
        async for block in blocks(audio):
            if kbps := {2: 6, 4: 64, 5: 2, 7: 24}.get(block.start_sample / RATE):
                await peer.say("melwire/n/set", json.dumps({"bitrate": kbps}).encode())
            if block.start_sample == 9 * RATE:
                sender._feeder.uplink.share = 0.25  # as under the worst congestion
            yield block

    audio, receiver, sender = voice(11), Receiver("n", local), Sender("n", local, allow_set=True, bitrate=24)
    async with bystander(local) as peer, running(collect(receiver)) as (hearing,):
        await receiver.listening.wait()
        await sender(source())
        heard = np.concatenate([block.audio for block in await hearing])
    assert sender.status.bitrate_kbps < 12
    assert (heard.reshape(-1, 1600).std(axis=1) / audio.reshape(-1, 1600).std(axis=1)).min() > 0.3


def passed(audio, **options):
    gate = SilenceGate(RATE, -40, 0, 0, **options)
    return np.concatenate([gate.push(block) for block in np.split(audio, range(333, len(audio), 333))])


@pytest.mark.parametrize("band_hz", [None, (0, 4000)])
def test_dc_is_no_sound(band_hz):
    assert not passed(0.3 + tone(1, 500, 0.001), band_hz=band_hz).any()
    assert passed(0.3 + tone(1, 500, 0.05), band_hz=band_hz)[RATE // 2 :].all()


def test_a_band_ignores_loud_rumble_and_measures_its_own_level_truly():
    wind, band_hz = tone(1, 90, 0.7), (2000, 6000)
    wind *= np.minimum(1, np.arange(RATE) / 1600, dtype=np.float32)[:, None]
    assert not passed(wind + tone(1, 3000, 0.0125), band_hz=band_hz).any()  # at -41 dBFS
    call = wind + tone(1, 3000, 0.016)
    assert np.array_equal(passed(call, band_hz=band_hz)[1600:], call[1600:])
    with pytest.raises(InputError, match="holds nothing"):
        passed(call, band_hz=(9000, 12_000))


async def test_dc_does_not_show_as_a_level_or_as_sound(local):
    async def source():
        yield Block(0.3 + tone(1, 500, 0.001), RATE, 0, EPOCH_S)
        seen.append(sender.status)
        yield Block(tone(0.1, 500), RATE, RATE, EPOCH_S + 1)
        seen.append(sender.status)
        await asyncio.sleep(0)

    sender, seen = Sender("n", local), []
    await sender(source())
    assert (seen[0].level_db, seen[0].sound, seen[1].sound) == (pytest.approx(-63, abs=0.1), False, True)


def test_a_level_does_not_depend_on_how_often_it_is_asked_for():
    loud = np.hstack([tone(0.1, 500), tone(0.1, 500, 0)])
    audio = [loud, loud / 10, loud[:0], np.full_like(loud, np.nan), loud[:320] / 100, loud[:320] / 100]
    often, once = LevelMeter(RATE), LevelMeter(RATE)
    for block in audio:
        often.push(block, None)
        once.push(block, None)
        often.level_db()
    assert once.level_db() == pytest.approx(often.level_db()) == pytest.approx(-28.3, abs=0.1)
    assert once.hears_sound()


def entities(status, now_s=1000):
    """Render as Home Assistant does, but fail where it would log an error."""
    config = json.loads(announcement("homeassistant", "n", 5).payload)
    names = {"now": lambda: datetime.fromtimestamp(now_s, UTC)}
    names |= {"value_json": json.loads(status.pack())} if status else {}

    def state(part):
        value, availability = (
            Environment(undefined=StrictUndefined).from_string((config | part)[key]).render(names)
            for key in ("value_template", "availability_template")
        )
        return value if availability == "online" else "unavailable"

    return {key: state(part) for key, part in config["components"].items()}


def test_home_assistants_entities_follow_the_status():
    fresh = {"sent_s": 1000, "expires_s": 20, "bitrate_kbps": 6}
    well = Status("online", STREAM, level_db=-30, sound=True, commands="mute", **fresh)
    assert entities(well) == {
        "level": "-30",
        "bitrate": "6",
        "gaps": "0",
        "sound": "ON",
        "microphone": "OFF",
        "mute": "OFF",
    }
    assert entities(well, now_s=1021)["mute"] == "unavailable"
    deaf = entities(Status("online", STREAM, source="lost", **fresh))
    assert [deaf[key] for key in ("level", "sound", "microphone", "mute")] == [
        "None",
        "None",
        "ON",
        "unavailable",
    ]
    for gone in (Status("offline", STREAM), None):
        assert set(entities(gone).values()) == {"unavailable"}
