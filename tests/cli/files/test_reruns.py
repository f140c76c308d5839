"""A rerun counts an output as done only if it is what this input and these settings give."""

import os
import shutil
from pathlib import Path

import pytest
import soundfile

import melwire
from melwire.files.batch.provenance import LIST_NAME

STEPS = {
    "encode": ("in", "out/a.mlw", ["--bitrate", 6]),
    "decode": ("coded", "out/a.wav", ["--sample-format", "s24"]),
    "strip": ("coded", "out/a.mlw", None),
    "cut": ("coded", "out/a.mlw", ["--start", 0.1]),
}


@pytest.fixture
def source(cli, record):
    """Write in/a.wav and coded/a.mlw. The two takes have one size and, by default, one time."""

    def write(take=0, mtime_ns=10**18):
        audio, rate = soundfile.read(record("in/a.wav", 2.5))
        audio[15_000:25_000] *= 0.1**take
        soundfile.write("in/a.wav", audio, rate)
        os.utime("in/a.wav", ns=(0, mtime_ns))
        cli("encode", "in", "coded", "--force")

    write()
    return write


def counts(cli, *arguments, expect=0):
    summary = cli(*arguments, "--json", expect=expect).json
    return summary["done"], summary["skipped"]


@pytest.mark.parametrize("command", STEPS)
@pytest.mark.parametrize("mtime_ns", [10**17, 10**18], ids=["older", "as old"])
def test_a_replaced_input_is_noticed_and_only_update_replaces_its_output(cli, source, command, mtime_ns):
    run, output = (command, STEPS[command][0], "out"), Path(STEPS[command][1])
    assert (counts(cli, *run), counts(cli, *run, "--update")) == ((1, 0), (0, 1))
    before = output.read_bytes()
    source(1, mtime_ns)
    assert "another input; add --update" in cli(*run, expect=1).err
    assert output.read_bytes() == before
    assert (counts(cli, *run, "--update"), counts(cli, *run)) == ((1, 0), (0, 1))
    assert output.read_bytes() != before


@pytest.mark.parametrize(
    ("command", "options"),
    [
        *((command, options) for command, (*_, options) in STEPS.items() if options),
        *(("encode", options.split()) for options in ("--tag a=b", "--no-tags", "--model melwire-1")),
    ],
)
def test_other_settings_are_noticed(cli, source, command, options):
    run = command, STEPS[command][0], "out"
    cli(*run)
    assert "other settings" in cli(*run, *options, expect=1).err
    assert (counts(cli, *run, *options, "-u"), counts(cli, *run, *options, "-j", 1)) == ((1, 0), (0, 1))


@pytest.mark.parametrize("command", ["encode", "decode"])
def test_trees_that_were_copied_without_their_times_are_still_done(cli, source, command):
    cli(command, STEPS[command][0], "out")
    shutil.copytree("out", "out2", copy_function=shutil.copyfile)
    shutil.copytree(STEPS[command][0], "in2", copy_function=shutil.copyfile)
    assert counts(cli, command, "in2", "out2") == (0, 1)


def test_edited_tags_survive_reruns_and_hide_no_change_of_the_input(cli, source):
    cli("decode", "coded", "out")
    cli("tag", "coded", "--set", "title=Mine")
    assert counts(cli, "encode", "in", "coded", "--update") == (0, 1)
    assert counts(cli, "decode", "coded", "out", "--update") == (1, 0)
    assert "holds edits" in cli("encode", "in", "coded", "--update", "--bitrate", 6, expect=1).err
    shutil.copytree("coded", "kept")
    source(1)
    cli("tag", "kept", "--set", "album=Mine too")
    assert "another input, and holds edits" in cli("encode", "in", "kept", "--update", expect=1).err
    assert cli("tag", "kept", "--json").json[0]["tags"] == {"title": "Mine", "album": "Mine too"}


@pytest.mark.parametrize(
    ("made_with", "take", "options", "difference"),
    [
        ({}, 0, "", None),
        ({"model": "melwire-1", "bitrate": 6}, 0, "--bitrate 6", None),
        ({"bitrate": 6}, 0, "", "bitrate"),
        ({}, 0, "--packet-ms 100", "packets"),
        ({}, 0, "--tag a=b", "lacks the tag a"),
        ({}, 1, "", "sound"),
    ],
)
def test_an_output_without_provenance_is_judged_by_what_it_holds(
    cli, source, made_with, take, options, difference
):
    Path("out").mkdir()
    Path("out/a.mlw").write_bytes(data := melwire.encode(*soundfile.read("in/a.wav"), **made_with))
    source(take)
    result = cli("encode", "in", "out", *options.split(), expect=int(bool(difference)))
    assert (difference or "1 already there") in result.err
    assert Path("out/a.mlw").read_bytes() == data


def test_update_never_replaces_audio_that_melwire_did_not_make(cli, source, record):
    cli("decode", "coded", "out")
    mine = record("out/a.wav", 1).read_bytes()
    assert "--force" in cli("decode", "coded", "out", "--update", expect=1).err
    assert Path("out/a.wav").read_bytes() == mine


def test_a_folder_keeps_the_records_where_files_cannot(cli, source, monkeypatch):
    for name in ("setxattr", "getxattr"):
        monkeypatch.delattr(os, name, raising=False)
    cli("decode", "coded", "out")
    assert sorted(path.name for path in Path("out").iterdir()) == [LIST_NAME, "a.wav"]
    assert counts(cli, "decode", "coded", "out") == (0, 1)
    assert "other settings" in cli("decode", "coded", "out", "--rate", 8000, expect=1).err
    assert cli("encode", "out", "again", "--json").json["ignored"] == []


def test_provenance_is_short_and_is_no_tag(cli, source):
    with melwire.open("coded/a.mlw") as file:
        assert file.tags == {}
    assert Path("coded/a.mlw").stat().st_size <= len(melwire.encode(*soundfile.read("in/a.wav"))) + 28


@pytest.mark.parametrize("harm", ["cut short", "cut short, with its time", "flipped"])
def test_a_damaged_output_is_not_done(cli, source, harm):
    output = Path("coded/a.mlw")
    whole, status = output.read_bytes(), output.stat()
    output.write_bytes(whole[:2000] + (bytes([whole[2000] ^ 1]) + whole[2001:]) * (harm == "flipped"))
    if "time" in harm:
        os.utime(output, ns=(0, status.st_mtime_ns))
    assert "damaged or cut short" in cli("encode", "in", "coded", expect=1).err
    assert counts(cli, "encode", "in", "coded", "--update") == (1, 0)
    assert output.read_bytes() == whole
