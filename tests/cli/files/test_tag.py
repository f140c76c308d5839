"""`melwire tag` changes what it is told to, and nothing else."""

import os
import time
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import melwire


@pytest.fixture
def cover(tmp_path):
    Image.new("RGB", (8, 6), "red").save(tmp_path / "cover.png")
    return tmp_path / "cover.png"


def shown(cli, name="a.mlw", expect=0):
    return cli("tag", name, "--json", expect=expect).json[0]


def test_edits_leave_the_audio_the_mode_and_the_time_alone(cli, coded, intervals, cover):
    coded.chmod(0o640)
    os.utime(coded, ns=(0, 10**18))
    audio = coded.read_bytes()[intervals(coded)[0].offset :]
    cli("tag", coded, "--set", "ARTIST=Ø; ne", "--set", "artist=Two", "--remove", "title", "--cover", cover)
    cli("tag", coded, "--add", "artist=Three", "--chapter", "1:01.5=B=b", "--chapter", "0=A")
    facts = shown(cli)
    assert facts["tag_values"] == {"artist": ["Ø; ne", "Two", "Three"]}
    assert [(one["start_s"], one["title"]) for one in facts["chapters"]] == [(0, "A"), (61.5, "B=b")]
    assert coded.read_bytes().endswith(audio)
    assert (coded.stat().st_mode & 0o777, coded.stat().st_mtime_ns) == (0o640, 10**18)
    with melwire.open(coded) as file:
        assert file.tags == {"artist": "Ø; ne; Two; Three"}
    for command in ("tag", "info"):
        assert all(
            text in cli(command, coded).out for text in ("Cover (front), image/png, 8x6", "0:01:01.500 B=b")
        )
    cli("tag", coded, "--export-cover", "out.png")
    assert Path("out.png").read_bytes() == cover.read_bytes()
    cli("tag", coded, "--remove-pictures", "--remove-chapters")
    assert cli("info", coded, "--json").json["format_version"] == 1


def test_a_tree_is_edited_past_a_bad_file_and_a_second_time_changes_nothing(cli, coded, cover):
    Path("tree/deep").mkdir(parents=True)
    cli("cut", coded, "tree/deep/cut.mlw", "--start", 1, "--duration", 0.5)
    Path("tree/bad.mlw").write_text("nothing")
    coded.rename("tree/z.mlw")
    edit = ["tag", "tree", "--set", "album=Dawn", "--picture", f"back={cover}"]
    assert "2 changed, 0 unchanged, 1 failed" in cli(*edit, expect=1).err
    assert "0 changed, 2 unchanged, 1 failed" in cli(*edit, expect=1).err
    assert len(melwire.decode("tree/deep/cut.mlw")[0]) == 8000


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "text",
    [
        "0:00 Één\r\n\r\n 1:30\tTwo words",
        "CHAPTER01=00:00:00.000\r\nCHAPTER01NAME=Één\r\nCHAPTER02=00:01:30\r\nCHAPTER02NAME=Two words",
    ],
)
def test_chapters_come_from_a_file_as_people_save_it(cli, coded, text, encoding):
    Path("chapters.txt").write_bytes(text.encode(encoding))
    cli("tag", coded, "--chapters", "chapters.txt")
    assert [(one["start_s"], one["title"]) for one in shown(cli)["chapters"]] == [
        (0, "Één"),
        (90, "Two words"),
    ]


def test_a_damaged_cover_is_reported_costs_no_audio_and_is_dropped_only_by_force(cli, coded, cover):
    whole = melwire.decode(coded)[0]
    cli("tag", coded, "--cover", cover)
    coded.write_bytes(coded.read_bytes().replace(b"IDAT", b"idat"))
    np.testing.assert_array_equal(melwire.decode(coded)[0], whole)
    assert "picture" in cli("verify", coded, expect=3).out
    assert "picture" in cli("decode", coded, "b.flac", "--start", 2, expect=3).err
    assert shown(cli, expect=3)["pictures"] == []
    assert "--force" in cli("tag", coded, "--set", "a=b", expect=1).err
    cli("tag", coded, "--set", "a=b", "--force")
    cli("verify", coded)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--cover a.wav", "not a picture"),
        ("--picture fish=a.wav", "role"),
        ("--chapter soon=A", "soon"),
        ("--export-cover c.png", "no picture"),
        ("--set a=" + "x" * (1 << 20), "shorten"),
    ],
    ids=range(5),
)
def test_a_bad_edit_is_explained_and_changes_nothing(cli, coded, arguments, message):
    before = coded.read_bytes()
    assert message in cli("tag", coded, *arguments.split(), expect=1).err
    assert coded.read_bytes() == before


def test_a_kill_leaves_every_file_old_or_new(cli, coded, spawn):
    Path("tree").mkdir()
    for number in range(300):
        Path(f"tree/{number:03}.mlw").write_bytes(coded.read_bytes())
    process, size = spawn("tag", "tree", "--set", "title=A longer one"), coded.stat().st_size
    while Path("tree/002.mlw").stat().st_size == size and process.poll() is None:
        time.sleep(0.001)
    process.kill()
    process.wait()
    assert len(cli("verify", "tree", "--json").json) == 300
    titles = {one["tags"]["title"] for one in cli("tag", "tree", "--json").json}
    assert titles - {"Wren"} == {"A longer one"}


def test_edits_at_the_same_time_are_all_kept(cli, coded, spawn):
    processes = [spawn("tag", coded, "--set", f"{name}=1") for name in "abc"]
    assert [process.wait(60) for process in processes] == [0] * 3
    assert shown(cli)["tags"].keys() == {"title", *"abc"}
