"""What a receiver counts and says when audio does not reach it."""

import asyncio
import itertools
import json
import shutil
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import soundfile

from melwire.models import find_pack
from melwire.stream import Receiver
from melwire.stream.transport.base import Message
from melwire.stream.wire.bundles import join, pack_bundle
from melwire.stream.wire.control import Status

from .helpers import STREAM, bystander, collect, decoded, encoded, made_up
from .rig import RATE, voice, wait_for


@pytest.fixture(scope="module")
def bundles():
    """Three seconds in packets of 100 ms, with a sync point each second."""
    return encoded(voice(3))


async def publish(broker, bundles):
    async with bystander(broker, "nothing") as node:
        for bundle in bundles:
            await node.say("melwire/n/audio", pack_bundle(bundle))
        await node.say("melwire/n/status", Status("ended", STREAM, packets=31).pack())


@pytest.mark.parametrize(
    ("arriving", "lost_s", "heard_s"),
    [
        (lambda all: all, 0, 3),
        (lambda all: all[:14] + all[15:], 0.6, 3),
        (lambda all: [*all[:10], replace(all[20], missing=10), *all[21:]], 0, 3),
        (lambda all: all[:25], 0.6, 2.48),
    ],
    ids=["all", "one lost, and the rest up to a sync point", "a second that the node never made", "no end"],
)
async def test_only_audio_that_a_node_coded_counts_as_lost(local, bundles, caplog, arriving, lost_s, heard_s):
    receiver = Receiver("n", local)
    hearing = asyncio.create_task(collect(receiver))
    await receiver.listening.wait()
    await publish(local, arriving(bundles))
    assert sum(block.duration_s for block in await hearing) == pytest.approx(heard_s)
    assert receiver.counters["n"].lost_s == pytest.approx(lost_s)
    assert ("being lost" in caplog.text) == bool(lost_s)


@pytest.mark.parametrize("output", ["audio", "frames", "latents"])
async def test_nodes_that_are_decoded_together_come_out_as_each_does_alone(local, bundles, output):
    short, long = encoded(voice(1.5, seed=1), packet_ms=20), encoded(voice(2, seed=2), packet_ms=500)
    again = [replace(one, stream="ab" * 6) for one in long]
    broken = replace(bundles[12], packets=(replace(bundles[12].packets[0], payload=b"\xff" * 200),))
    nodes = {
        "whole": bundles,
        "holed": bundles[:14] + bundles[15:],
        "damaged": [*bundles[:12], broken, *bundles[13:]],
        "joined": [join(short[at : at + 7]) for at in range(0, len(short), 7)],
        "restarted": long + again,
        "foreign": made_up(range(12)),
    }

    async def hear(names):
        receiver = Receiver(names, local, output=output, follow=True, max_delay_s=None)
        for turn in itertools.zip_longest(*(nodes[name] for name in names)):
            for name, bundle in zip(names, turn, strict=True):
                if bundle:
                    receiver.inbox.deliver(Message(f"melwire/{name}/audio", pack_bundle(bundle)))
        receiver.inbox.close()
        return await collect(receiver), receiver.counters

    def contents(blocks):
        return [(one.start_sample, one.concealed, getattr(one, output).tobytes()) for one in blocks]

    together, counters = await hear(list(nodes))
    for name in nodes:
        alone, own_counters = await hear([name])
        assert contents(one for one in together if one.node == name) == contents(alone)
        assert counters[name] == own_counters[name]
    assert [name for name in nodes if counters[name].lost_s] == ["holed", "damaged"]
    assert [name for name in nodes if counters[name].wrong_model_s] == ["foreign"]
    if output == "audio":
        heard = np.concatenate([block.audio for block in together if block.node == "whole"])
        assert np.array_equal(heard, decoded(bundles))


def deliver(receiver, node, bundles):
    for bundle in bundles:
        receiver.inbox.deliver(Message(f"melwire/{node}/audio", pack_bundle(bundle)))


async def test_a_node_that_restarts_is_heard_again_while_another_goes_on(local, bundles):
    receiver, again = Receiver(["a", "b"], local), [replace(one, stream="ab" * 6) for one in bundles]
    deliver(receiver, "b", bundles[:5])
    deliver(receiver, "a", bundles + again[:5])
    deliver(receiver, "b", bundles[5:])
    deliver(receiver, "a", again[5:] + bundles)
    heard = [block.audio for block in await collect(receiver) if block.node == "a"]
    assert np.array_equal(np.concatenate(heard), np.concatenate([decoded(bundles)] * 2))


@pytest.mark.parametrize(
    ("dropped", "unread_s"), [(range(12, 16), 0.8), (range(4), 1), (range(25, 31), 0.6)], ids=str
)
async def test_a_slow_consumer_is_not_taken_for_a_bad_network(
    local, bundles, caplog, monkeypatch, dropped, unread_s
):
    clock = SimpleNamespace(monotonic=lambda: 0)
    monkeypatch.setattr("melwire.stream.queues.time", clock)

    def stall():
        deliver(receiver, "n", bundles[dropped.start : dropped.stop])
        clock.monotonic = lambda: 60
        deliver(receiver, "n", bundles[dropped.stop :])

    receiver, blocks = Receiver("n", local), []
    deliver(receiver, "n", bundles[: dropped.start]) if dropped.start else stall()
    async for block in receiver:
        blocks.append(block)
        if len(blocks) == dropped.start:
            stall()
    counters = receiver.counters["n"]
    assert (counters.lost_s, counters.unread_s, counters.gaps) == (0, pytest.approx(unread_s), 1)
    assert ("too slowly" in caplog.text, "on the way" in caplog.text) == (True, False)
    assert [block.is_last for block in blocks] == [False] * (len(blocks) - 1) + [True]


async def test_each_node_is_decoded_by_its_own_pack_and_a_missing_one_is_named(local, caplog, tmp_path):
    packs = [shutil.copytree(find_pack("melwire-1"), tmp_path / name) for name in "ab"]
    for pack in packs:  # any new field gives a pack an id of its own
        manifest = json.loads((pack / "manifest.json").read_text())
        (pack / "manifest.json").write_text(json.dumps(manifest | {"owner": pack.name}))
    streams = {"a": encoded(voice(0.5), packs[0]), "b": encoded(voice(0.5), packs[1]), "c": made_up(range(6))}
    receiver = Receiver(list(streams), local, model=packs, follow=True)
    for name, stream in streams.items():
        deliver(receiver, name, stream)
    receiver.inbox.close()
    assert {block.node for block in await collect(receiver) if block.audio.any()} == {"a", "b"}
    assert (receiver.counters["c"].lost_s, receiver.counters["c"].wrong_model_s) == (0, pytest.approx(0.6))
    assert ("cannot decode c" in caplog.text, "on the way" in caplog.text) == (True, False)


def test_receive_keeps_the_timeline_of_a_stream_with_a_hole_and_exits_3(
    mosquitto, commands, bundles, tmp_path
):
    receiver = commands.connected("receive", "out.wav", "--node", "n", "--broker", mosquitto.url)
    asyncio.run(publish(mosquitto.url, bundles[:10] + bundles[20:]))
    assert receiver.wait(60) == 3
    assert "1.00 s were lost on the way" in receiver.said()
    assert np.std(soundfile.read(tmp_path / "out.wav")[0][-RATE // 2 :] - voice(3)[-RATE // 2 :, 0]) < 0.03


def test_a_stop_writes_all_that_has_arrived(mosquitto, commands, tmp_path):
    minute = encoded(voice(60), packet_ms=1000, base_only=True)
    receiver = commands.connected("receive", "out.wav", "--node", "n", "--follow", "--broker", mosquitto.url)
    asyncio.run(publish(mosquitto.url, minute))
    wait_for(lambda: (tmp_path / "out.wav").exists())
    receiver.terminate()
    assert receiver.wait(60) == 0
    assert soundfile.info(tmp_path / "out.wav").frames == 60 * RATE


def test_receive_mixes_in_a_node_that_restarts(mosquitto, commands, bundles, tmp_path):
    receiver = commands.connected(
        "receive", "out.wav", "--node", "a", "--node", "b", "--rate", str(RATE), "--broker", mosquitto.url
    )
    quiet = encoded(np.zeros((8 * RATE, 1), np.float32))
    again = [replace(one, stream="ab" * 6, captured_ms=one.captured_ms + 4000) for one in bundles]

    async def both():
        async with bystander(mosquitto.url, "nothing") as peer:
            for pair in itertools.zip_longest([*bundles, *[None] * 9, *again], quiet):
                for node, bundle in zip("ab", pair, strict=True):
                    if bundle:
                        await peer.say(f"melwire/{node}/audio", pack_bundle(bundle))

    asyncio.run(both())
    assert receiver.wait(60) == 0
    mix = soundfile.read(tmp_path / "out.wav")[0]
    assert np.square(mix).sum() == pytest.approx(2 * np.square(decoded(bundles)).sum(), rel=0.05)
