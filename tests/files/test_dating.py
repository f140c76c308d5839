"""Berlin's clocks went back at 01:00Z on 27 October 2024, so 02:00 to 03:00 came twice."""

import os
import re
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest

from melwire.codec.errors import InputError
from melwire.config.time_syntax import parse_moment, parse_seconds
from melwire.files.dating import Dating
from melwire.stream.archive.spans import unix_time

BERLIN = ZoneInfo("Europe/Berlin")
MIDNIGHT_S = datetime(2024, 10, 27, tzinfo=UTC).timestamp()


def dated(paths, duration_s=1, tags=(), zone=BERLIN):
    dating = Dating(zone)
    return dating.date([dating.read(path, dict(tags), 1, duration_s) for path in paths])


def card(folder, minutes, form="{time}.wav", *, with_disk_times=False):
    """Files that start so many minutes after 00:00Z, named by a clock that follows Berlin's."""
    paths = []
    for number, minute in enumerate(minutes):
        time = datetime.fromtimestamp(start_s := MIDNIGHT_S + 60 * minute, BERLIN).strftime("%Y%m%d_%H%M%S")
        paths.append(folder / form.format(number=number + 8, time=time))
        paths[-1].touch()
        os.utime(paths[-1], (0, start_s if with_disk_times else 1e9 - number))
    return paths


def minutes_of(times):
    return [None if one.problem else (one.start_s - MIDNIGHT_S) / 60 for one in times]


@pytest.mark.parametrize(
    ("minutes", "duration_s", "options"),
    [
        ([-30, 30, 90, 150], 1, {"form": "{number}_{time}.wav"}),
        ([50, 70], 1, {"form": "rec{number}_{time}.wav"}),
        ([50, 70], 1, {"with_disk_times": True}),
        ([-47, 81, 133], 1, {"with_disk_times": True}),
        ([-30, 60, 90], 1800, {"with_disk_times": True}),
        ([-25, 0, 25, 50, 75, 100, 125], 1500, {}),
        ([-10, 0, 10], 598, {}),
        ([100, 110, 120], 598, {}),
        ([-43, -18, 7, 32, 57, 82, 107], 60, {}),
    ],
    ids=[
        "counter",
        "counter alone",
        "disk order",
        "disk times",
        "first hour overwritten",
        "unbroken",
        "follows",
        "leads",
        "steady pace",
    ],
)
def test_neighbours_settle_a_repeated_hour(tmp_path, minutes, duration_s, options):
    paths = card(tmp_path, minutes, **options)
    assert minutes_of(dated(paths, duration_s)) == minutes
    assert minutes_of(dated(paths[::-1], duration_s)) == minutes[::-1]


def test_a_second_file_of_the_same_name_is_the_later():
    assert minutes_of(dated(["20241027_023000 (1).wav", "20241027_023000.wav"])) == [90, 30]


@pytest.mark.parametrize(
    ("names", "duration_s"),
    [
        (["20241027_023000.wav"], 1),
        (["20241027_021000.wav", "20241027_024000.wav"], 1),
        (["east_20241027_023000.wav", "west_20241027_023000.wav"], 1),
        (["20241027_023000.flac", "20241027_023000.wav"], 1),
        ([f"20241027_{time}00.wav" for time in ("0130", "0200", "0230", "0300")], 1800),
    ],
    ids=["alone", "in order", "two recorders", "two formats", "a clock that never went back"],
)
def test_what_nothing_settles_is_named_with_its_fix(names, duration_s):
    for name, found in zip(names, dated(names, duration_s), strict=True):
        assert ("came twice" in found.problem and "+0200 (the first) or +0100" in found.problem) == (
            "_02" in name
        )


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("19700101_000010.wav", "never set"),
        ("19800101_000010.wav", "never set"),
        ("20000102_000010.wav", "never set"),
        ("20990101_000000Z.wav", "in the future"),
        ("20240331_023000.wav", "does not exist in Europe/Berlin.*`timezone=.01:00`"),
        ("take.wav", "states no recording time"),
    ],
)
def test_a_time_that_cannot_be_right_is_a_problem(name, cause):
    assert re.search(cause, dated([name])[0].problem)


def test_a_user_may_date_an_old_tape():
    assert not dated(["a.wav"], tags={"start_time": "1978-06-01T05:00:00"})[0].problem
    assert parse_moment("1978-06-01T05:00:00").year == 1978


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1970-01-01T00:00:10", "unset clock"),
        ("2099-01-01T00:00:00", "future"),
        ("2024-03-31T02:30", "does not exist"),
        ("2024-10-27T02:30", r"comes twice.*02:30:00\+02:00 or .*02:30:00\+01:00"),
    ],
)
def test_a_given_time_that_cannot_be_right_is_refused(text, cause):
    with pytest.raises(InputError, match=cause):
        parse_moment(text, BERLIN)


@pytest.mark.parametrize("length", ["1h30m", "90", "1:30", "1.5 min", "2d", "1d 2h"])
def test_moments_take_every_length_that_durations_do(length):
    assert unix_time(f"now-{length}", 1e9, None) == 1e9 - parse_seconds(length)
