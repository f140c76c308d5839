import asyncio
import time
from datetime import UTC, datetime

import pytest

from melwire.cli.main import main
from melwire.codec.errors import InputError
from melwire.config.loading import gather
from melwire.config.time_syntax import parse_duty_cycle, parse_seconds, parse_window, parse_zone
from melwire.stream import Block, Sender
from melwire.stream.node import schedule
from melwire.stream.node.schedule import Schedule, for_a_while, on_schedule

from ..stream.helpers import blocks, bystander, collect, decoded_files
from ..stream.rig import RATE, archived_packets, voice
from .helpers import gaps_s, recording, statuses


def spans_from(now, windows=(), duty_cycle=None, zone="UTC"):
    plan = Schedule(
        tuple(map(parse_window, windows)), duty_cycle and parse_duty_cycle(duty_cycle), parse_zone(zone)
    )
    now_s, found = datetime.fromisoformat(now).timestamp(), []
    for _ in range(3):
        start_s, now_s = plan.next_span(now_s)
        found.append(
            (datetime.fromtimestamp(start_s, UTC).strftime("%d %H:%M"), round((now_s - start_s) / 60))
        )
    return found


@pytest.mark.parametrize(
    ("now", "options", "expected"),
    [
        (
            "2027-03-10T06:00Z",
            {"windows": ["5:00-9:00", "18:00-19:00"]},
            [("10 06:00", 180), ("10 18:00", 60), ("11 05:00", 240)],
        ),
        (
            "2027-03-10T01:00Z",
            {"windows": ["22:00-02:00", "01:30-03:00"]},
            [("10 01:00", 120), ("10 22:00", 300), ("11 22:00", 300)],
        ),
        ("2027-03-10T23:45Z", {"duty_cycle": "1m/10m"}, [("10 23:50", 1), ("11 00:00", 1), ("11 00:10", 1)]),
        (
            "2027-03-10T04:00Z",
            {"windows": ["05:05-05:17"], "duty_cycle": "5m/10m"},
            [("10 05:05", 5), ("10 05:15", 2), ("11 05:05", 5)],
        ),
        (
            "2027-03-27T00:00Z",
            {"windows": ["01:00-05:00"], "zone": "Europe/Berlin"},
            [("27 00:00", 240), ("28 00:00", 180), ("28 23:00", 240)],
        ),
        (
            "2027-03-10T00:00Z",
            {"windows": ["23:00-24:00"], "zone": "-3:30"},
            [("10 02:30", 60), ("11 02:30", 60), ("12 02:30", 60)],
        ),
    ],
    ids=["two a day", "past midnight and overlapping", "duty cycle", "both", "summer time", "an offset"],
)
def test_a_schedule_records_when_the_clock_says(now, options, expected):
    assert spans_from(now, **options) == expected


def test_lengths_of_time_are_read_as_people_write_them():
    assert [parse_seconds(text) for text in ("90", "1:30", "90s", "1m30s", "1.5 min", "0.025h")] == [90] * 6


@pytest.mark.parametrize(
    "flags",
    [
        {"duration": "0"},
        {"duration": "soon"},
        {"duty_cycle": "10m/1m"},
        {"window": ["5-9"]},
        {"window": ["25:00-26:00"]},
        {"timezone": "../x"},
        {"start_time": "noon"},
        {"quiet_band": "8000-2000"},
    ],
    ids=str,
)
def test_a_mistaken_setting_is_named(flags):
    with pytest.raises(InputError, match=f"--{next(iter(flags)).replace('_', '-')}: .*; (give|write)"):
        gather("send", flags, {})


async def test_a_duration_is_exact():
    found = await collect(for_a_while(blocks(voice(3), 700), 1.25, None))
    assert sum(len(block.audio) for block in found) == 1.25 * RATE


async def test_a_duty_cycle_closes_the_source_between_streams_and_leaves_no_gaps(
    local, tmp_path, monkeypatch
):
    async def microphone():
        events.append("open")
        try:
            async for block in blocks(voice(5), pause_s=0.01, can_wait=False):
                yield Block(block.audio, RATE, block.start_sample, time.time())
        finally:
            events.append("close")

    class TwoSpans(Schedule):
        def next_span(self, now_s):
            asleep = "asleep" in [status.get("source") for status in statuses(peer)[-1:]]
            return (
                (now_s + 1e6, 0) if len(events) == 4 else (now_s, now_s + 1) if asleep else (now_s + 0.05, 0)
            )

    monkeypatch.setattr(schedule, "_OPENING_S", 60)
    events, sender = [], Sender("n", local, spool=tmp_path / "spool")
    async with recording(local, tmp_path / "archive"), bystander(local) as peer:
        await sender(on_schedule(microphone, (RATE, 1), TwoSpans(), 600))
    assert events == ["open", "close"] * 2
    assert len({stream for stream, _ in archived_packets(tmp_path / "archive")}) == 2
    assert (gaps_s(tmp_path / "archive"), sender.lost_s, sender.status.name_conflicts) == (0, 0, 0)


@pytest.mark.parametrize("heard_s", [0, 0.2])
async def test_a_dead_source_ends_on_time_and_leaves_a_gap(local, tmp_path, monkeypatch, heard_s):
    async def dying():
        if heard_s:
            yield Block(voice(heard_s), RATE, 0, time.time())
        await asyncio.Event().wait()

    monkeypatch.setattr(schedule, "_OPENING_S", 0.2)
    sender = Sender("n", local, spool=tmp_path / "spool")
    async with recording(local, tmp_path / "archive"):
        await sender(for_a_while(dying(), 0.6, (RATE, 1)))
    assert sender.lost_s == pytest.approx(0.6 - heard_s)
    assert gaps_s(tmp_path / "archive") == pytest.approx(sender.lost_s, abs=0.11)


def test_timed_runs_record_with_the_link_down_and_a_drain_delivers_them(
    mosquitto, link_down, commands, tmp_path, capsys, monkeypatch
):
    monkeypatch.setattr(schedule, "_OPENING_S", 60)
    node = ["--node", "n", "--spool", str(tmp_path / "spool")]
    timed = [
        "send",
        "mic:null",
        "--duration",
        "0.5",
        "--give-up-s",
        "0",
        "--broker",
        link_down,
        *node,
    ]
    assert [main(timed), main(timed)] == [75, 75]
    assert "stay in" in capsys.readouterr().err
    recorder = commands.connected("record", "archive", "--broker", mosquitto.url)
    assert main(["send", "--drain", "--broker", mosquitto.url, *node]) == 0
    recorder.terminate()
    recorder.wait(60)
    assert len(decoded_files(tmp_path / "archive")) == RATE
