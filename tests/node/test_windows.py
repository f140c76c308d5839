"""Windows and the daily budget, under the sun and under a clock that changes."""

import itertools
import json
import subprocess
import time
from datetime import UTC, date, datetime, timedelta

import numpy as np
import pytest

from melwire.codec.errors import InputError
from melwire.config.time_syntax import SunEdge, parse_position, parse_window, parse_zone
from melwire.stream import Archive, Block
from melwire.stream.node import day_count, schedule
from melwire.stream.node.budget import DailyBudget
from melwire.stream.node.daily_windows import span_on
from melwire.stream.node.feeder import StreamEnd, StreamStart
from melwire.stream.node.schedule import Schedule, on_schedule

from ..stream.rig import LIMIT_S, archived_packets, wait_for

HOUR_S, DAY_S = 3600, 86_400
TROMSO = "69.65,18.96"


def next_span(now, window, zone="Europe/Berlin", position=None, duty_cycle=None):
    plan = Schedule.from_settings([window], duty_cycle, zone, position)
    start_s, end_s = plan.next_span(datetime.fromisoformat(now).timestamp())
    return datetime.fromtimestamp(start_s, UTC).strftime("%m-%d %H:%M"), round((end_s - start_s) / 60)


@pytest.mark.parametrize(
    ("window", "expected"),
    [
        ("02:30-03:15", ("03-28 01:00", 15)),
        ("02:10-02:40", ("03-28 01:00", 30)),
        ("02:00-03:00", ("03-28 01:00", 60)),
        ("01:30-02:30", ("03-28 00:30", 30)),
    ],
)
def test_a_window_opens_on_the_day_that_clocks_go_forward(window, expected):
    assert next_span("2027-03-27T12:00Z", window) == expected


@pytest.mark.parametrize(
    "text",
    [
        "sunrise-1h..sunrise+3h",
        "Sunrise-60m to sunrise+3h",
        "sunrise-1h-sunrise+2h60m",
        "sunrise - 1h - sunrise + 3h",
    ],
)
def test_a_window_by_the_sun_is_read_as_people_write_it(text):
    assert parse_window(text) == (SunEdge("sunrise", -HOUR_S), SunEdge("sunrise", 3 * HOUR_S))


@pytest.mark.parametrize(
    ("position", "zone"),
    [
        ("52.52,13.40", "Europe/Berlin"),
        ("33.9S, 70.7W", "America/Santiago"),
        ("-36.8 174.8", "Pacific/Auckland"),
        ("1.87,-157.4", "Pacific/Kiritimati"),
    ],
)
def test_the_sun_agrees_with_astral(position, zone):
    astral_sun = pytest.importorskip("astral.sun")
    place, zone = parse_position(position), parse_zone(zone)
    for day in (date(2027, 1, 1) + timedelta(days) for days in range(0, 365, 11)):
        for event, moment in astral_sun.sun(astral_sun.Observer(*place), day, tzinfo=zone).items():
            start_s, _ = span_on(moment.date(), (SunEdge(event), SunEdge(event, 60)), zone, place)
            assert start_s == pytest.approx(moment.timestamp(), abs=60), (day, event)


@pytest.mark.parametrize(
    ("now", "window", "start", "minutes"),
    [
        ("2027-06-20T12:00Z", "sunrise-1h..sunrise+3h", "06-20 21:4", (240, 240)),
        ("2027-12-20T00:00Z", "sunrise-1h..sunrise+3h", "12-20 09:4", (240, 240)),
        ("2027-06-20T12:00Z", "sunset-sunrise", "07-2", (1, 90)),
        ("2027-12-20T00:00Z", "sunrise-sunset", "01-1", (1, 90)),
        ("2027-06-20T12:00Z", "sunrise-sunset", "06-20 12:00", (3 * 1440, 5 * 1440)),
        ("2027-12-20T00:00Z", "sunset-sunrise", "12-20 00:00", (3 * 1440, 5 * 1440)),
        ("2027-06-20T12:00Z", "sunset-22:00", "08-1", (1, 5)),
        ("2027-03-20T12:00Z", "sunset-02:00", "03-20 1", (470, 490)),
    ],
)
def test_windows_hold_through_the_polar_day_and_night(now, window, start, minutes):
    found = next_span(now, window, position=TROMSO)
    assert found[0].startswith(start) and minutes[0] <= found[1] <= minutes[1], found


@pytest.mark.parametrize("zone", ["UTC", "Pacific/Auckland", "-11:00"])
def test_no_sunrise_is_missed_or_taken_twice_whatever_the_zone(zone):
    plan, now_s, starts_s = Schedule.from_settings(["sunrise-sunrise+1h"], None, zone, "-17,179.9"), 1.8e9, []
    for _ in range(370):
        start_s, now_s = plan.next_span(now_s)
        starts_s.append(start_s)
    assert np.abs(np.diff(starts_s[1:]) - DAY_S).max() < 120


@pytest.mark.parametrize(
    ("window", "position", "advice"),
    [
        ("sunrise-sunset", None, "add `position="),
        ("sunrise-dawn", "0,0", "ever opens"),
        ("dawn-dusk", "91,0", "give"),
    ],
)
def test_a_window_that_cannot_work_is_refused_at_once(window, position, advice):
    with pytest.raises(InputError, match=advice):
        Schedule.from_settings([window], None, "UTC", position)


@pytest.mark.parametrize(("step_s", "streams"), [(12 * HOUR_S, 1), (-2 * HOUR_S, 1), (DAY_S, 2)])
async def test_recording_follows_a_step_of_the_clock(monkeypatch, step_s, streams):
    class Clock:
        steady_s, offset_s = 0.0, 10 * DAY_S + 5 * HOUR_S

        def monotonic(self):
            return self.steady_s

        def time(self):
            return self.offset_s + self.steady_s

    async def microphone():
        for second in itertools.count():
            clock.steady_s += 1
            clock.offset_s += step_s * (clock.steady_s == 3)
            yield Block(np.zeros((10, 1), np.float32), 10, 10 * second, clock.time() - 1)

    monkeypatch.setattr(schedule, "time", clock := Clock())
    monkeypatch.setattr("melwire.stream.blocks.time", clock)
    plan = Schedule.from_settings(["05:00-06:00"], None, "UTC", None)
    items = [item async for item in on_schedule(microphone, (10, 1), plan, 60)]
    assert {item.captured_s % DAY_S // HOUR_S for item in items if isinstance(item, Block)} == {5}
    assert sum(isinstance(item, StreamStart) for item in items) == streams
    assert isinstance(items[-1], StreamEnd)


class Board:
    """Its clock reads noon. Every call of `spend` is a run of its own."""

    def __init__(self, path):
        self.path, self.boot, self.steady_s = path, 1, 100.0
        self.now_s = self.noon_s = time.mktime((2027, 1, 15, 12, 0, 0, 0, 0, -1))

    def wait(self, seconds):
        self.now_s, self.steady_s = self.now_s + seconds, self.steady_s + seconds

    def restart(self, now_s):
        self.boot, self.steady_s, self.now_s = self.boot + 1, 100.0, now_s

    def spend(self, budget=None):
        budget = budget or DailyBudget(self.path, 1000)
        allowed = sum(100 * budget.charge(100) for _ in range(20))
        budget.close()
        return allowed


@pytest.fixture
def board(tmp_path, monkeypatch):
    made = Board(tmp_path / "usage.json")
    monkeypatch.setattr(day_count, "_clocks_s", lambda: (made.now_s, made.steady_s))
    monkeypatch.setattr(day_count, "_boot_id", lambda: made.boot)
    return made


@pytest.mark.parametrize("is_one_run", [True, False])
@pytest.mark.parametrize("days", [1, -1, 9000, -20_000])
def test_a_step_does_not_renew_the_budget_and_a_midnight_does(board, days, is_one_run):
    budget = DailyBudget(board.path, 1000) if is_one_run else None
    assert board.spend(budget) == 1000
    for step_s in (days * DAY_S, -days * DAY_S, 2 * days * DAY_S):
        board.now_s += step_s
        assert board.spend(budget) == 0
    board.wait(13 * HOUR_S)
    assert board.spend(budget) == 1000


def test_a_board_without_a_battery_gets_one_budget_a_day(board):
    assert board.spend() == 1000
    for day, allowed in ((0, 0), (1, 1000), (1, 0), (2, 1000)):
        board.restart(DAY_S / 2)
        assert board.spend() == 0
        board.now_s = board.noon_s + day * DAY_S
        assert board.spend() == allowed


def test_a_correction_over_midnight_costs_no_day_and_gives_none(board):
    board.wait(12 * HOUR_S - 10)
    assert board.spend() == 1000
    board.now_s += 20
    assert board.spend() == 0
    board.wait(20)
    assert board.spend() == 1000
    board.now_s -= 60
    assert board.spend() == 0
    board.wait(60)
    assert board.spend() == 0


def test_the_count_of_an_earlier_release_holds(board):
    board.path.write_text(json.dumps({"2027-01-15": 700}))
    assert board.spend() == 300


def test_a_node_follows_its_system_clock_into_a_window_and_out(need, mosquitto, commands, tmp_path):
    def set_clock(shown):
        offset_s = datetime.fromisoformat(shown).timestamp() - time.time()
        (tmp_path / "next").write_text(f"{offset_s:+.0f}\n")
        (tmp_path / "next").replace(tmp_path / "clock")

    # Without -m the library is not safe for threads, and now and then gives one of them the real time.
    preload = subprocess.check_output([need("faketime"), "-m", "now", "printenv", "LD_PRELOAD"], text=True)
    faked = {
        "LD_PRELOAD": preload.strip(),
        "FAKETIME_TIMESTAMP_FILE": str(tmp_path / "clock"),
        "FAKETIME_NO_CACHE": "1",
        "FAKETIME_DONT_FAKE_MONOTONIC": "1",
    }
    recorder = commands.connected("record", "archive", "--broker", mosquitto.url)
    set_clock("1970-01-01T05:10Z")
    window = "--window", "05:00-06:00", "--timezone", "UTC", "--duration", "10m"
    node = commands.connected(
        "send", "mic:null", "--node", "n", "--spool", "spool", "--broker", mosquitto.url, *window, env=faked
    )
    wait_for(lambda: list((tmp_path / "archive").rglob("*.mlw")))
    set_clock("2026-06-01T12:00Z")
    node.wait(LIMIT_S)  # since no window opens in the rest of its run
    recorder.terminate()
    recorder.wait(LIMIT_S)
    spans = Archive(tmp_path / "archive").coverage("n")
    assert all(5 * HOUR_S < span.start_s < span.end_s < 6 * HOUR_S for span in spans)
    assert len({stream for stream, _ in archived_packets(tmp_path / "archive")}) == 1
    assert node.said().count("the clock was set") == 1
    # A machine that stands still for longer than a card can wait does lose audio, and must say so.
    losses = node.said().count("mic:null: ")
    assert node.returncode == (3 if losses else 0), node.said()
    assert 1 <= len(spans) <= 1 + losses
