import asyncio
import re
from dataclasses import replace
from types import SimpleNamespace

import pytest

from melwire.monitor import fleet, health
from melwire.monitor.metrics import render_metrics
from melwire.stream import Sender
from melwire.stream.node import feeder
from melwire.stream.transport.base import Message
from melwire.stream.wire.bundles import pack_bundle
from melwire.stream.wire.control import pack_json

from ..stream.helpers import EPOCH_S, STREAM, made_up, running

ONLINE = {"state": "online", "stream": STREAM, "level_db": -30, "gaps": 3, "spool_s": 4}
WILL = {"state": "offline", "stream": STREAM}


class Node:
    """Talks to a Watch, by a clock that moves only when told."""

    def __init__(self):
        self.now_s, self.watch, self._next_index = 100.0, health.Watch(), 0

    def status(self, document=ONLINE, retained=False, age_s=0, **changes):
        times = {"uptime_s": self.now_s, "sent_s": EPOCH_S + self.now_s - age_s, "expires_s": 20}
        document = document if document is WILL else times | document | changes
        self.watch.on_status(Message("", pack_json(document), retained))

    def audio(self, is_silent=False):
        (bundle,) = made_up([self._next_index])
        if is_silent:
            bundle = replace(bundle, packets=(replace(bundle.packets[0], payload=b""),))
        self._next_index += 1
        self.watch.on_audio(Message("", pack_bundle(bundle)))

    def after(self, seconds, connected=True):
        self.now_s += seconds
        return self.watch.figures("n", connected=connected)

    def metrics(self, connected=True):
        text = render_metrics(connected, [self.after(0, connected)])
        return {name: float(v) for name, v in re.findall(r"^melwire_node_(\w+){.*} (\S+)$", text, re.M)}


@pytest.fixture
def node(monkeypatch):
    node = Node()
    clock = SimpleNamespace(monotonic=lambda: node.now_s, time=lambda: EPOCH_S + node.now_s)
    monkeypatch.setattr(health, "time", clock)
    return node


def is_blank(figures):
    return (figures.level_db, figures.codec_kbps, figures.wire_kbps, figures.delay_s) == (None,) * 4


def test_a_node_that_dies_without_a_will_goes_offline_and_its_figures_are_blanked(node):
    node.status()
    node.audio()
    assert node.after(1).state == "online"
    assert not is_blank(node.after(0))
    gone = node.after(20)
    assert (gone.state, is_blank(gone), gone.spool_s, node.metrics()["up"]) == ("offline", True, None, 0)


def test_an_expired_retained_status_is_offline_until_audio_shows_that_the_clock_is_wrong(node):
    node.status(age_s=3600, retained=True)
    assert node.after(0).state == "offline"
    node.audio()
    assert node.after(1).state == "online"


def test_a_status_without_an_expiry_does_not_keep_a_node_online(node):
    node.watch.on_status(Message("", pack_json(ONLINE), True))
    assert node.after(0).state == "offline"


def test_a_dead_microphone_does_not_keep_its_level(node):
    node.audio()
    for _ in range(3):
        node.after(5)
        node.status()
    assert (node.after(0).state, is_blank(node.after(0))) == ("stalled", True)


def test_a_lost_source_is_a_state_of_its_own_at_once(node):
    node.audio()
    node.status(source="lost", problem="the microphone was unplugged")
    figures = node.after(0)
    assert (figures.state, figures.problem) == ("no-source", "the microphone was unplugged")
    assert is_blank(figures)
    assert [node.metrics()[name] for name in ("up", "source_lost", "problem")] == [1, 1, 1]


@pytest.mark.parametrize(("source", "state"), [("asleep", "asleep"), ("ended", "draining")])
def test_a_node_that_owes_no_audio_is_not_stalled_nor_when_it_starts_again(node, source, state):
    node.audio()
    node.after(60)
    node.status(source=source)
    assert node.after(15).state == state
    node.status()
    assert node.after(1).state == "online"


def test_a_muted_node_at_once_shows_neither_a_level_nor_the_bitrate_of_its_sound(node):
    node.audio()
    node.status(muted=True)
    assert (node.after(0).state, is_blank(node.after(0))) == ("muted", True)


def test_a_message_that_waited_to_be_read_adds_no_delay_but_a_slow_link_does(node):
    def delay_s(*arrivals_s):
        for arrival_s in arrivals_s:
            node.now_s = arrival_s
            node.audio()
        return node.after(0).delay_s

    assert delay_s(0.11, 0.26) == 0.01
    assert delay_s(*(3.3 + number / 10 for number in range(5))) == 3


def test_nothing_is_claimed_of_a_node_while_the_broker_is_away(node):
    node.status()
    node.audio()
    figures = node.after(0, connected=False)
    assert (figures.state, is_blank(figures)) == ("unknown", True)
    assert "up" not in node.metrics(connected=False)


@pytest.mark.parametrize("interruption", [WILL, {"state": "online", "stream": "f" * 12, "uptime_s": 0.1}])
def test_counters_do_not_dip_for_a_will_or_a_rival(node, interruption):
    names = "reported_gaps_total", "spool_dropped_seconds_total", "name_conflicts_total"
    node.status(spool_dropped_s=8, name_conflicts=1)
    node.audio()
    node.status(interruption)
    assert [node.metrics()[name] for name in names] == [3, 8, 1]


def test_a_monitor_that_has_seen_only_the_will_gives_none_of_the_nodes_counters(node):
    node.status(WILL, retained=True)
    assert node.metrics()["up"] == 0
    assert not {"reported_gaps_total", "name_conflicts_total"} & node.metrics().keys()


async def test_a_connected_node_without_audio_shows_as_stalled(local, monkeypatch):
    async def dead_microphone():
        yield await asyncio.Event().wait()

    monkeypatch.setattr(health, "STALL_S", 0.1)
    monkeypatch.setattr(feeder, "SOURCE_PATIENCE_S", 600)  # after which the node itself would report it
    watching = fleet.Fleet(local)
    async with running(watching.run(), Sender("n", local)(dead_microphone())):
        while [node.state for node in watching.figures()] != ["stalled"]:
            await asyncio.sleep(0.01)
    assert watching.watches["n"].figures("n", connected=True).level_db is None


def test_audio_that_is_newer_than_the_status_says_whether_a_node_is_quiet(node):
    node.status(quiet=True, level_db=-70, expires_s=95)
    assert node.after(1).state == "quiet"
    node.audio()
    assert (node.after(1).state, node.after(0).since_s) == ("online", EPOCH_S + 101)
    node.status(level_db=-10)
    node.after(1)
    node.audio(is_silent=True)
    assert (node.after(1).state, node.after(0).level_db) == ("quiet", None)


def test_with_statuses_far_apart_a_node_is_offline_once_its_audio_is_overdue(node):
    node.status(expires_s=95)
    node.after(4)
    node.audio()
    gone = node.after(13)
    assert (gone.state, gone.since_s, node.metrics()["up"]) == ("offline", EPOCH_S + 104, 0)
    node.status(expires_s=95)
    assert node.after(25).state == "stalled"
    node.audio()
    assert node.after(0).state == "online"


def test_a_state_is_dated_by_its_change_and_one_that_was_found_says_so(node):
    node.status(retained=True, version="0.3.0")
    assert (node.after(1).since_s, node.after(0).is_since_known) == (EPOCH_S + 100, False)
    node.status(muted=True, version="0.3.0")
    node.after(3)
    node.status(muted=True, version="0.3.0")
    assert (node.after(1).since_s, node.after(0).is_since_known) == (EPOCH_S + 101, True)
    node.status(WILL)
    assert (node.after(5).since_s, node.after(0).version) == (EPOCH_S + 105, "0.3.0")


def test_a_node_that_ended_before_the_monitor_began_is_dated_by_its_own_clock(node):
    node.status(state="ended", retained=True, age_s=3600)
    assert (node.after(0).since_s, node.after(0).is_since_known) == (EPOCH_S + 100 - 3600, True)
