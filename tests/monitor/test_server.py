import asyncio
import itertools
import json
import re
import subprocess
from dataclasses import replace
from unittest.mock import Mock

import aiohttp
import numpy as np
import pytest
from yarl import URL

from melwire.cli import monitor as monitor_command
from melwire.cli.main import main
from melwire.models import ModelChoice
from melwire.monitor import feeds
from melwire.monitor.spectrograms import HISTORY_COLUMNS, ROWS, LiveSpectrogram, draw_together
from melwire.stream import Block, Sender
from melwire.stream.transport import link
from melwire.stream.transport.base import BrokerError, Message, RefusedError
from melwire.stream.wire.bundles import pack_bundle
from melwire.stream.wire.control import Status

from ..stream.helpers import STREAM, blocks, bystander, encoded, running, talking, until
from ..stream.rig import voice
from .serving import client_of

TOKEN = "correct horse;"
ARCHIVE_PATHS = [
    "/archive",
    *(f"/archive/{end}" for end in ("nodes", "coverage", "survey", "events", "picture", "sound", "download")),
]


async def status_of(client, path, **headers):
    async with client.get(path, headers=headers) as response:
        return response.status


@pytest.mark.parametrize("path", ["/", "/metrics", "/feed", "/listen/n", *ARCHIVE_PATHS])
async def test_a_foreign_host_or_origin_is_refused(local, path, tmp_path):
    async with client_of(local, archive=tmp_path) as client:
        assert await status_of(client, path) != 403
        for headers in (
            {"Host": "elsewhere.example"},
            {"Origin": "http://elsewhere.example"},
            {"Origin": "null"},
        ):
            assert await status_of(client, path, **headers) == 403


async def test_a_token_guards_everything_and_becomes_a_cookie(local, tmp_path):
    async with client_of(local, token=TOKEN, public_host="mics.example", archive=tmp_path) as client:
        for path in (
            "/",
            "/main.js",
            "/melwire/index.js",
            "/models/abcd",
            "/metrics",
            "/feed",
            "/listen/n",
            "/?token=wröng",
            *ARCHIVE_PATHS,
        ):
            assert await status_of(client, path) == 401
        assert (
            await status_of(client, "/metrics", Authorization=f"Bearer {TOKEN}", Host="mics.example") == 200
        )
        async with client.get("/", params={"token": TOKEN}) as response:
            assert (response.status, response.url.query_string) == (200, "")
        assert await status_of(client, "/metrics") == 200


@pytest.mark.parametrize("token", ["Zm9v+YmFy/cQ==", "salt&pepper%41", "grüne+Wiese"])
async def test_a_token_may_be_pasted_into_the_address_unescaped(local, token):
    async with client_of(local, token=token) as client:
        as_browsers_send_it = token.replace("ü", "%C3%BC")
        assert await status_of(client, URL(f"/?token={as_browsers_send_it}", encoded=True)) == 200
        assert await status_of(client, "/metrics") == 200


async def test_metrics_give_each_nodes_figures(local):
    bundles = encoded(voice(4), bitrate=12)
    async with client_of(local) as client, bystander(local, "none") as peer:
        for bundle in bundles[:10] + bundles[20:-1]:
            await peer.say("melwire/n/audio", pack_bundle(bundle))
        await peer.say("melwire/n/audio", b"rubbish")
        text = await (await client.get("/metrics")).text()
    found = {
        name: float(value) for name, value in re.findall(r'^melwire_node_(\w+){node="n"} (\S+)$', text, re.M)
    }
    assert [found[name] for name in ("up", "gaps_total", "gap_seconds_total", "bad_messages_total")] == [
        1,
        1,
        1,
        1,
    ]
    sent_bytes = sum(bundle.payload_bytes for bundle in bundles[:10] + bundles[20:-1])
    assert found["codec_bits_per_second"] == pytest.approx(8 * sent_bytes / 3, abs=10)
    assert found["wire_bits_per_second"] - found["codec_bits_per_second"] == pytest.approx(6600, abs=200)
    assert "melwire_broker_up 1\n" in text


async def test_a_viewer_that_never_reads_costs_bounded_memory_and_holds_up_no_other(local, monkeypatch):
    monkeypatch.setattr(feeds, "_MAX_UNSENT_BYTES", 5000)
    source, columns = feeds.Feeds(local, ModelChoice()), 0
    with source.view() as stalled, source.view() as reading:
        async with running(
            source.fleet.run(),
            source.serve(),
            Sender("n", local, base_only=True)(blocks(voice(60), pause_s=0.04)),
        ):
            async for update in reading.updates:
                columns += 0 if isinstance(update, str) else (len(update) - 4) // ROWS
                if columns > 100:
                    break
    assert stalled.updates.dropped > 0
    assert sum(map(len, await stalled.updates.take(1000))) < columns * ROWS


def test_nodes_that_are_drawn_together_look_as_each_does_alone():
    def block(frames, level_db, rate_hz=16_000, channels=1):
        centres_hz = np.linspace(50, rate_hz / 2, 40, dtype=np.float32)
        levels_db = random.normal(level_db, 10, (frames, channels, 40)).astype(np.float32)
        return Block(np.empty((0, channels)), rate_hz, 0, 0.0, frames=levels_db, band_centres_hz=centres_hz)

    random = np.random.default_rng(0)
    turns = [
        [[block(5, -20)], [block(1, -70)], [block(0, 0)], [block(3, -40, 48_000, 2), block(4, -40)]],
        [[block(5, -50), block(5, -50)], [block(1, -70)], [block(2, 0)], []],
    ]
    together, alone = ([LiveSpectrogram() for _ in range(4)] for _ in range(2))
    for turn, counts in zip(turns, ([2, 0, 0, 3], [5, 1, 1, 0]), strict=True):
        drawn = draw_together(dict(zip(together, turn, strict=True)))
        assert [len(drawn.get(picture, [])) for picture in together] == counts
        for picture, twin, its_blocks in zip(together, alone, turn, strict=True):
            found, expected = drawn.get(picture, []), draw_together({twin: its_blocks}).get(twin, [])
            assert list(b"".join(found)) == pytest.approx(list(b"".join(expected)), abs=1)
    assert max(drawn[together[0]][-1]) < 200 < max(drawn[together[2]][-1])  # each keeps its own loudest level


async def test_a_viewer_hears_of_a_new_node_before_its_first_columns(local, monkeypatch):
    monkeypatch.setattr(feeds, "_FIGURES_EVERY_S", 600)
    monkeypatch.setattr(feeds, "_MAX_LAG_S", 600)
    source, names = feeds.Feeds(local, ModelChoice()), []
    with source.view() as viewer:
        async with running(source.fleet.run(), source.serve(), Sender("n", local)(talking())):
            while isinstance(update := await anext(viewer.updates), str):
                names = [node["node"] for node in json.loads(update)["nodes"]]
    assert names == ["n"]


async def test_the_demo_shows_simulated_nodes_and_their_archive_without_a_broker(commands):
    demo = commands.start("demo", "--monitor", "--port", 0, stdout=subprocess.PIPE, text=True)
    url = next(match[0] for line in demo.stdout if (match := re.search(r"http://\S+", line)))
    async with aiohttp.ClientSession() as client, client.ws_connect(f"{url}feed") as feed:
        async for message in feed:
            nodes = json.loads(message.data)["nodes"] if isinstance(message.data, str) else []
            if sum(bool(node["wire_kbps"]) for node in nodes) == 6:
                break
        async with client.get(f"{url}archive/coverage?node=garden") as response:
            assert len(await response.json()) == 4
    assert len(nodes) == 6


async def test_only_nodes_in_sight_are_decoded_and_one_that_comes_into_sight_has_its_past(local, monkeypatch):
    decode, decoded, columns = feeds.LiveDecoder.decode, set(), 0
    monkeypatch.setattr(
        feeds.LiveDecoder, "decode", lambda one, step: decoded.add(one._node) or decode(one, step)
    )
    monkeypatch.setattr(feeds, "_MAX_LAG_S", 600)
    source = feeds.Feeds(local, ModelChoice())
    async with running(source.fleet.run(), source.serve()), bystander(local, "none") as peer:
        await until(lambda: source.fleet.link.connected)
        for bundle, node in itertools.product(encoded(voice(20), bitrate=3)[:-1], "ab"):
            await peer.say(f"melwire/{node}/audio", pack_bundle(bundle))
        with source.view({"b"}) as viewer:
            while columns < HISTORY_COLUMNS:
                columns += (
                    0 if isinstance(update := await anext(viewer.updates), str) else len(update) // ROWS
                )
    assert decoded == {"b"}


def test_an_ultrasound_stream_scrolls_as_fast_as_any_other():
    picture, centres_hz = LiveSpectrogram(), np.linspace(100, 120_000, 40, dtype=np.float32)
    frames = np.zeros((7, 1, 40), np.float32)
    block = Block(
        np.empty((0, 1)), 250_000, 0, 0.0, frames=frames, band_centres_hz=centres_hz, frame_samples=800
    )
    columns = sum(len(draw_together({picture: [block]})[picture]) for _ in range(200))
    assert columns == pytest.approx(200 * 7 * 800 / 250_000 * 25, abs=1)


async def test_the_warning_of_a_wrong_model_clears_when_the_node_changes_it(local):
    async def until_metric(value):
        while f'wrong_model{{node="n"}} {value}' not in await (await client.get("/metrics")).text():
            await asyncio.sleep(0.05)

    first, *_, last = bundles = encoded(voice(0.5))
    async with client_of(local) as client, bystander(local, "none") as peer:
        for bundle in first, last:
            foreign = replace(bundle, stream="f" * 12, info=replace(bundle.info, model_id=b"not here"))
            await peer.say("melwire/n/audio", pack_bundle(foreign))
        await until_metric(1)
        await peer.say("melwire/n/audio", pack_bundle(bundles[0]))
        await until_metric(0)


@pytest.mark.parametrize(
    ("settings", "commands", "request_options", "answer"),
    [
        ({}, "all", {}, "403 Start the monitor with --steer"),
        (
            {"steer": True},
            "all",
            {"headers": {"Origin": "http://elsewhere.example"}},
            "403 This Host or Origin",
        ),
        ({"steer": True, "token": TOKEN}, "all", {}, "401 This monitor needs its token"),
        ({"steer": True}, "all", {"headers": {"Content-Type": "text/plain"}}, "415 Send the command as"),
        ({"steer": True}, None, {}, "400 n does not allow that; start it with --allow-set"),
        ({"steer": True}, "mute", {"json": {"bitrate": 6}}, "400 n does not allow that"),
        ({"steer": True}, "all", {"json": {"bitrate": 1}}, "400 the bitrate must be from 2 to 256"),
        ({"steer": True}, "all", {"json": {"reboot": 1}}, "400 'reboot' is not a command"),
        ({"steer": True}, "mute", {}, "202 "),
    ],
)
async def test_a_command_is_passed_on_only_if_all_allow_it(
    local, settings, commands, request_options, answer
):
    heard, status = [], Status("online", STREAM, expires_s=600, commands=commands)
    async with local.connect(heard.append) as node, client_of(local, **settings) as client:
        await node.subscribe(["melwire/n/set"])
        await node.publish(Message("melwire/n/status", status.pack(), True))
        while (
            response := await client.post("/steer/n", **{"json": {"mute": True}} | request_options)
        ).status == 404:
            await asyncio.sleep(0.01)
        assert f"{response.status} {await response.text()}".startswith(answer)
        await node.publish(Message("melwire/n/set", b"end"))
        await until(lambda: heard and heard[-1].payload == b"end")
    assert [json.loads(one.payload) for one in heard[:-1]] == [{"mute": True}] * (response.status == 202)


@pytest.mark.parametrize("fault", [None, BrokerError("nobody answers"), RefusedError("no such user")])
async def test_an_archives_monitor_tries_the_default_broker_and_manages_without(
    local, fault, tmp_path, monkeypatch
):
    """The command is given no broker, and the test's own stands in for the default."""
    made, urls = [], []
    monkeypatch.setattr(monitor_command, "run_until_stopped", made.append)
    monkeypatch.setattr(link, "choose_broker", lambda _: local)
    monkeypatch.setattr(
        monitor_command, "print", lambda line, **_: urls.append(line.split()[-1]), raising=False
    )
    monkeypatch.setattr(monitor_command.gc, "freeze", lambda: None)
    if fault:
        monkeypatch.setattr(local, "connect", Mock(side_effect=fault))
    assert main(["monitor", "--archive", str(tmp_path), "--port", "0"]) == 0
    async with running(*made), aiohttp.ClientSession() as client:
        await until(lambda: urls and (not fault or local.connect.called))
        front, live = [await (await client.get(urls[0] + query)).text() for query in ("", "?live")]
    assert ("<title>Melwire archive" if fault else "<title>Melwire monitor") in front
    assert "<title>Melwire monitor" in live
