import contextlib
import os
import pty
import signal
import time
from pathlib import Path

import pytest
import soundfile


def tree(folder):
    return sorted(path.relative_to(folder).as_posix() for path in Path(folder).rglob("*") if path.is_file())


def test_a_tree_comes_back_with_its_times(cli, record, tmp_path):
    sources = [record(name, 0.5) for name in ("in/a.wav", "in/b c/é.FLAC", "in/b c/deep/take.2.ogg")]
    record("in/other.wav", 0.5).rename(tmp_path / "in/take.001")
    for number, source in enumerate(sources):
        os.utime(source, ns=(0, 10**18 + number))
    (tmp_path / "in/a.txt").write_text("a transcript")
    summary = cli("encode", "in", "coded", "--jobs", 2, "--json").json
    assert tree("coded") == ["a.mlw", "a.txt", "b c/deep/take.2.mlw", "b c/é.mlw", "take.001.mlw"]
    assert (summary["done"], summary["failed"], summary["copied"]) == (4, 0, ["in/a.txt"])
    sizes = [
        sum(p.stat().st_size for p in Path(f).rglob("*.*") if p.suffix != ".txt") for f in ("in", "coded")
    ]
    assert summary["saved_bytes"] == sizes[0] - sizes[1]
    assert "4 done, 0 failed" in cli("decode", "coded", "out", "--format", "flac", "--jobs", 1).err
    for source in sources:
        decoded = tmp_path / "out" / source.relative_to(tmp_path / "in").with_suffix(".flac")
        assert (decoded.stat().st_mtime_ns, soundfile.info(decoded).frames) == (
            source.stat().st_mtime_ns,
            8000,
        )


def test_one_bad_file_stops_no_other_and_a_rerun_does_only_the_rest(cli, record, tmp_path):
    names = [record(name, 0.2) for name in ("x/a.wav", "y/a.wav", "y/bad.wav")]
    names[2].write_bytes(names[2].read_bytes()[:30])
    summary = cli("encode", *names, "out", "--jobs", 1, "--json", expect=1).json
    assert [failure["input"] for failure in summary["failures"]] == [str(names[2])]
    assert tree("out") == ["x/a.mlw", "y/a.mlw"]
    inode = (tmp_path / "out/x/a.mlw").stat().st_ino
    record("y/bad.wav", 0.2)
    summary = cli("encode", *names, "out", "--json").json
    assert (summary["done"], summary["skipped"], (tmp_path / "out/x/a.mlw").stat().st_ino) == (1, 2, inode)


def test_an_output_older_than_its_input_is_neither_trusted_nor_replaced(cli, record):
    cli("encode", record("in/a.wav", 0.2).parent, "out")
    later = time.time() + 10
    os.utime(record("in/a.wav", 0.4), (later, later))
    assert "older than its input" in cli("encode", "in", "out", expect=1).err
    cli("encode", "in", "out", "--force")
    assert cli("info", "out/a.mlw", "--json").json["duration_s"] == 0.4


def test_two_inputs_for_one_output_are_caught(cli, record):
    for name in ("a.wav", "a.flac", "b.wav"):
        record(f"in/{name}", 0.2)
    assert (
        "in/a.flac and in/a.wav would both become out/a.mlw" in cli("encode", "in", "out", "-f", expect=1).err
    )
    assert tree("out") == ["b.mlw"]


def test_a_folder_is_never_written_over_itself(cli, coded):
    before = coded.read_bytes()
    assert "never replaced" in cli("strip", ".", ".", "--force", expect=1).err
    assert coded.read_bytes() == before


def test_what_cannot_be_kept_is_said_once_for_each_file(cli, record):
    tag = b"ID3\4\0\0\0\0\0\x0cAPIC\0\0\0\2\0\0\xff\xff"
    for name in "abc":
        path = record(f"in/{name}.wav", 0.2)
        path.write_bytes(path.read_bytes() + b"id3 " + len(tag).to_bytes(4, "little") + tag)
    result = cli("encode", "in", "out", "--jobs", 1, "--json")
    assert result.err.count("not kept: a damaged picture") == len(result.json["not_kept"]) == 3


def test_a_missing_model_is_said_once_for_each_file(cli, record):
    for name in "abc":
        record(f"in/{name}.wav", 0.2)
    assert cli("encode", "in", "out", "--model", "nowhere", "--jobs", 1, expect=1).err.count("no model") == 1


def test_damage_in_a_folder_exits_3(cli, coded):
    coded.write_bytes(coded.read_bytes()[:-500])
    summary = cli("decode", ".", "out", "--json", expect=3).json
    assert (summary["damaged"], summary["warnings"][0]["input"]) == (1, "a.mlw")


def test_a_terminal_gets_a_progress_bar(spawn, record):
    record("in/a.wav", 0.2)
    ours, theirs = pty.openpty()
    process, shown = spawn("encode", "in", "out", stderr=theirs), b""
    os.close(theirs)
    with contextlib.suppress(OSError), os.fdopen(ours, "rb", 0) as terminal:
        while piece := terminal.read(1000):
            shown += piece
    assert process.wait() == 0
    assert b" 0/1 " in shown


@pytest.mark.parametrize("how", ["ctrl-c", "the parent is killed"])
def test_an_interruption_stops_the_workers_and_leaves_only_whole_files(cli, spawn, record, tmp_path, how):
    source = record(seconds=60)
    (tmp_path / "in").mkdir()
    for number in range(100):
        (tmp_path / f"in/{number}.wav").hardlink_to(source)
    process = spawn("encode", "in", "out", "--jobs", 2, start_new_session=True)
    while not list(tmp_path.glob("out/*.mlw")):
        assert process.poll() is None
        time.sleep(0.02)
    if how == "ctrl-c":
        os.killpg(process.pid, signal.SIGINT)  # as a terminal does
    else:
        process.kill()
    assert process.communicate(timeout=60) == (b"", b"")  # the pipes close only when every worker has gone
    assert process.returncode == (130 if how == "ctrl-c" else -signal.SIGKILL)
    assert len(cli("verify", "out", "--json").json) == len(tree("out")) < 100


@pytest.mark.parametrize("arguments", ["in -", "- in out", "in out.mlw"])
def test_an_archive_needs_a_folder_and_no_pipe(cli, record, arguments):
    record("in/a.wav", 0.1)
    assert "folder" in cli("encode", *arguments.split(), expect=1).err


def test_clips_that_are_taken_together_come_out_as_each_would_alone(cli, record):
    for number in range(40):
        record(f"in/{number}.wav", 0.05 + number / 50, channels=1 + number % 2, title=str(number))
    Path("in/20.wav").write_bytes(b"RIFF....WAVE" + bytes(9000))
    assert cli("encode", "in", "coded", "--jobs", 1, "--json", expect=1).json["done"] == 39
    cli("decode", "coded", "out", "--jobs", 1)
    for number in {*range(40)} - {20}:
        cli("encode", "-f", f"in/{number}.wav", "a.mlw")
        cli("decode", "-f", "a.mlw", "a.wav")
        assert Path(f"coded/{number}.mlw").read_bytes() == Path("a.mlw").read_bytes()
        assert Path(f"out/{number}.wav").read_bytes() == Path("a.wav").read_bytes()
