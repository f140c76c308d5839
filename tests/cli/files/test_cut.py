"""A cut decodes to the same slice of its source."""

from pathlib import Path

import numpy as np
import pytest

import melwire
from melwire.codec.attachments import Attachments, Chapter, Picture
from melwire.codec.container.reader import FileReader, Interval
from melwire.codec.container.writer import FileWriter

RATE = 16_000


def audio_of(path):
    return melwire.decode(path)[0]


def rewrite(path, keep=lambda number: True, **fields):
    header, *events = FileReader().push(Path(path).read_bytes())
    writer = FileWriter(header.info, **fields)
    packets = [p for at, e in enumerate(events) if isinstance(e, Interval) and keep(at) for p in e.packets]
    Path(path).write_bytes(b"".join(map(writer.write, packets)) + writer.close())


def cut(cli, start, samples=None, source="a.mlw", target="b.mlw", expect=0):
    length = [] if samples is None else ["--duration", f"{samples / RATE:.7f}"]
    return cli("cut", source, target, "-f", "--start", f"{start / RATE:.7f}", *length, expect=expect)


@pytest.mark.parametrize("options", ["", "--packet-ms 20", "--packet-ms 60 --independent"])
def test_any_cut_is_that_slice_to_the_sample_in_every_reader(cli, record, options):
    cli("encode", record(seconds=5.3), "a.mlw", *options.split())
    whole, rng = audio_of("a.mlw"), np.random.default_rng(0)
    frames = melwire.decode_frames("a.mlw")
    edges = [
        (0, 1),
        (0, None),
        (1, 1),
        (47_680, 16_000),
        (47_679, 2),
        (len(whole) - 1, None),
        (80_000, 10**6),
    ]
    for start, samples in [*edges, *rng.integers(1, len(whole), (4, 2)).tolist()]:
        cut(cli, start, samples)
        wanted = whole[start:][:samples]
        np.testing.assert_array_equal(audio_of("b.mlw"), wanted)
        np.testing.assert_array_equal(
            melwire.decode_frames("b.mlw"),
            frames[-(-start // 320) : samples and -(-(start + samples) // 320)],
        )
        assert cli("info", "b.mlw", "--json").json["samples"] == len(wanted)
        with melwire.open("b.mlw") as file:
            file.seek(file.frames // 2)
            np.testing.assert_array_equal(file.read(), wanted[len(wanted) // 2 :])


def test_a_cut_is_small_and_can_be_cut_and_stripped_again(cli, record):
    cli("encode", record(seconds=20), "a.mlw")
    cli("cut", "a.mlw", "b.mlw", "--start", "10.5", "--end", "0:12")
    assert Path("b.mlw").stat().st_size < Path("a.mlw").stat().st_size / 4
    for samples in (None, 100, 10**6):
        cut(cli, 9000, samples, "b.mlw", "c.mlw")
        np.testing.assert_array_equal(audio_of("c.mlw"), audio_of("a.mlw")[177_000:192_000][:samples])
    cli("strip", "b.mlw", "stripped.mlw")
    assert len(audio_of("stripped.mlw")) == 24_000
    assert "1.50 s" in cli("verify", "stripped.mlw").out


@pytest.mark.parametrize(
    ("start", "samples"), [(20_000, 50_000), (40_000, 100), (40_000, 40_000), (100, 40_000)]
)
def test_a_cut_keeps_its_length_in_and_across_a_gap(cli, record, start, samples):
    cli("encode", record(seconds=6), "a.mlw")
    rewrite("a.mlw", lambda number: number not in (2, 3))
    cut(cli, start, samples)
    np.testing.assert_array_equal(audio_of("b.mlw"), audio_of("a.mlw")[start:][:samples])


@pytest.mark.filterwarnings("ignore::melwire.DamageWarning")
@pytest.mark.parametrize(
    ("number", "start", "status"), [(0, 100, 3), (2, 20_000, 3), (4, 60_000, 3), (0, 50_000, 0)]
)
def test_damage_keeps_the_timeline_and_counts_only_inside_the_cut(
    cli, coded, intervals, number, start, status
):
    data = bytearray(coded.read_bytes())
    data[intervals(coded)[number].offset + 20] ^= 1
    coded.write_bytes(data)
    cut(cli, start, expect=status)
    part, whole = audio_of("b.mlw"), audio_of("a.mlw")
    assert len(part) == len(whole) - start
    np.testing.assert_array_equal(part[: 63_000 - start], whole[start:63_000])


def test_chapters_and_the_start_time_move_and_the_rest_stays(cli, coded):
    attachments = Attachments(
        {"artist": ("One", "Two")},
        (Picture(b"cover"),),
        (Chapter(0, "A"), Chapter(1, "B"), Chapter(3, "C")),
        None,
        "s24",
    )
    rewrite(coded, tags={"artist": "One; Two"}, attachments=attachments)
    cli("cut", coded.rename("20240528_100000Z.mlw"), "b.mlw", "--start", 0.5, "--duration", 2)
    cli("strip", "b.mlw", "c.mlw")
    facts = cli("info", "c.mlw", "--json").json
    assert [(one["start_s"], one["title"]) for one in facts["chapters"]] == [(0, "A"), (0.5, "B")]
    assert facts["start_time"] == "2024-05-28T10:00:00.500000+00:00"
    assert (facts["tag_values"]["artist"], facts["sample_format"]) == (["One", "Two"], "s24")
    assert [one["bytes"] for one in facts["pictures"]] == [5]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("b.mlw --start 4.3", "no audio from 4.3 s"),
        ("b.mlw --start 1h", "no audio from 3600 s"),
        ("b.mlw --duration 0", "empty"),
        ("b.mlw --start 2 --end 1", "not after the start"),
        ("b.wav", "names audio"),
        ("a.mlw -f", "never replaced"),
    ],
)
def test_an_impossible_cut_is_explained_and_writes_nothing(cli, coded, arguments, message):
    assert message in cli("cut", "a.mlw", *arguments.split(), expect=1).err
    assert not list(Path().glob("b.*"))
