from datetime import UTC, datetime

import pytest

from melwire.audio import chunks, recorders, retiming
from melwire.audio.name_times import NamePattern
from melwire.audio.start_time import stated_start
from melwire.codec.errors import InputError

TEN = "2024-05-28T10:00:00"
MOTH = "Recorded at 10:00:00 28/05/2024 (UTC-5) by AudioMoth 0000000000000000 at medium gain."


def start(name="", tags=(), pattern=None):
    moment = stated_start(dict(tags), name, 16_000, pattern and NamePattern(pattern))
    return moment and moment.isoformat()


def with_chunk(name, body):
    tags = {}
    chunks.Chunk(name, body).add_to(tags)
    return tags


@pytest.mark.parametrize(
    ("name", "after"),
    [
        ("20240528T100000+1000_REC.wav", "+10:00"),
        ("20240528T100000+0930_REC [-27.3867 152.8793].flac", "+09:30"),
        ("S20240528T100000.25-0330_E20240528T110000.25-0330_-12.34567+78.98102.wav", ".250000-03:30"),
        ("POND_20240528_100000_-0400.wav", "-04:00"),
        ("POND_20240528_100000(-0400).wav", "-04:00"),
        ("20240528_100000+0545.mp3", "+05:45"),
        ("2024-05-28T10:00:00-04:00.wav", "-04:00"),
        ("2024-05-28T10-00-00+02-00.wav", "+02:00"),
        ("20240528T100000+02.wav", "+02:00"),
        ("20240528_100000Z.wav", "+00:00"),
        ("2024-05-28_10-00-00Z_a.wav", "+00:00"),
        ("20240528_100000_UTC.wav", "+00:00"),
        ("20240528_100000_UTC-5.wav", "-05:00"),
        ("20240528_100000 GMT+0530.wav", "+05:30"),
        ("6655AB20.WAV", "+00:00"),
        ("20240528_100000_-18.2656_144.5564.wav", ""),
        ("20240528_100000+10.5-0100.25.wav", ""),
        ("20240528_100000-0100.25.wav", ""),
        ("20240528_100000-MYOMYS.wav", ""),
        ("20240528_100000ZOOM.wav", ""),
        ("20240528_100000-0001.wav", ""),
        ("20240528_100000-0000.wav", ""),
        ("20240528_100000-01.wav", ""),
        ("20240528_100000-110000.wav", ""),
        ("20240528_100000_0400.wav", ""),
        ("20240528_100000T.WAV", ""),
        ("20240528_100000.3gp", ""),
        ("1234.240528100000.wav", ""),
        ("671129638.240528100000.wav", ""),
        ("20240528100000.wav", ""),
        ("2024-05-28_10-00-00.wav", ""),
        ("2024_05_28_10_00_00.wav", ""),
        ("2024-05-28 10.00.00.m4a", ""),
        ("2024-05-28_10h00m00s.wav", ""),
        ("2024-05-28-birdnet-10:00:00.wav", ""),
        ("Memo 2024-05-28 at 10.00.00 AM.m4a", ""),
        ("SM4_0+1_20240528$100000.wav", ""),
        ("20231107_20240528_100000.wav", ""),
    ],
)
def test_a_name_gives_its_time_and_only_a_real_offset(name, after):
    assert start(name) == TEN + after


@pytest.mark.parametrize(
    "name", ["20240528.wav", "60123456.wav", "DEADBEEF.wav", "240528_0001.wav", "20240528_250000.wav"]
)
def test_a_number_is_not_taken_for_a_time(name):
    assert start(name) is None


def test_an_afternoon_is_read_as_one():
    assert start("Memo 2024-05-28 at 3.00.00\u202fPM.m4a") == "2024-05-28T15:00:00"


@pytest.mark.parametrize(
    ("pattern", "name", "after"),
    [
        ("%d%m%y_%H%M", "rec280524_1000.wav", ""),
        ("%d %b %Y (*) %I.%M%p", "28 May 2024 (pond) 10.00am.wav", ""),
        ("%Y-%j-%H%z", "2024-149-10-0330.wav", "-03:30"),
        ("%Y-%m-%d/%H%M%S", "card/2024-05-28/100000.wav", ""),
        ("%s.%f", "a1716890400.5.wav", ".500000+00:00"),
        ("end%Y%m%d_%H%M%S", "20240528_090000_end20240528_100000.wav", ""),
        ("%d%m%y_%H%M.", "20240528_100000.wav", ""),
    ],
)
def test_a_pattern_reads_other_names_and_leaves_the_common_ones(pattern, name, after):
    assert start(name, pattern=pattern) == TEN + after


@pytest.mark.parametrize("pattern", ["%H%M%S", "%Y%m%d%H%Q", "%Y%m%d%H%H", "%Y%m%d%I", "%Y%m%d%H%"])
def test_a_mistaken_pattern_is_explained(pattern):
    with pytest.raises(InputError, match="name_pattern"):
        NamePattern(pattern)


@pytest.mark.parametrize(
    ("name", "tags", "after"),
    [
        ("20240528_090000.flac", {"description": MOTH}, "-05:00"),
        ("a.flac", {"recordingstart": TEN + "+1000"}, "+10:00"),
        ("20240528T100000+1000.wav", {"origination_date": TEN[:10], "origination_time": TEN[11:]}, "+10:00"),
        ("20240528_100000.wav", {"comment": MOTH.replace("2024", "1970")}, ""),
    ],
    ids=[
        "audiomoth after ffmpeg",
        "frontier labs",
        "only the name has the zone",
        "renamed to mend its clock",
    ],
)
def test_the_best_of_what_a_file_states_is_taken(name, tags, after):
    assert start(name, tags) == TEN + after


def test_a_part_moves_the_times_in_comments():
    tags = {"description": MOTH, "recordingstart": TEN + "-0500", "recordingend": "2024-05-28T11:00:00-0500"}
    assert retiming.retimed(tags, retiming.Cut(8000, 8000, 2, 3)).tags == {
        "description": MOTH.replace("10:00:00", "10:00:02"),
        "recordingstart": "2024-05-28T10:00:02-0500",
        "recordingend": "2024-05-28T10:00:05-0500",
    }


def test_correcting_a_clock_leaves_lengths_and_ignores_a_slowdown():
    tags = with_chunk(b"guan", f"GUANO|Version: 1.0\nTimestamp: {TEN}Z\nLength: 1.0\nTE: 10\n".encode())
    fields = recorders.guano_fields(retiming.clock_moved(tags, 3600, 38_400))
    assert (fields["Timestamp"], fields["Length"]) == ("2024-05-28T11:00:00Z", "1.0")


@pytest.mark.parametrize(
    "tags",
    [with_chunk(b"guan", b"GUANO|Version: 1.0\nTE: 10\n"), with_chunk(b"wamd", b"\x0f\0\2\0\0\0\x0a\0")],
    ids=["guano", "wamd"],
)
def test_a_slowed_recording_goes_to_real_time_and_back(tags):
    real, rate = retiming.in_real_time(tags, 38_400)
    assert (recorders.slowdown(real), rate) == (1, 384_000)
    slowed, rate = retiming.for_export(real, datetime.now(UTC), rate, 192_000)
    fields = recorders.guano_fields(slowed)
    assert (rate, fields["TE"], fields["Samplerate"], fields["Length"]) == (38_400, "10", "384000", "0.5")
