"""Whoever encodes a tree and deletes the originals has lost nothing but video."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from ...audio.conftest import ffmpeg  # noqa: F401
from .test_archives import tree

OTHERS = {"album/folder.jpg": b"\xff\xd8\xff\0", "album/a.cue": b'FILE "a.wav" WAVE\n', "scans/é/back": b""}
SUBTITLES = "1\n00:00:00,100 --> 00:00:00,400\nA wren\n"


@pytest.fixture
def album(cli, record):
    record("in/album/a.wav", 0.1)
    for name, data in OTHERS.items():
        Path("in", name).parent.mkdir(parents=True, exist_ok=True)
        Path("in", name).write_bytes(data)
        os.utime(Path("in", name), (0, 1e9))


def test_a_tree_s_other_files_come_back(cli, album):
    Path("in/album/._a.wav").write_bytes(b"litter")
    Path("in/album/a.cue").chmod(0o600)
    assert "1 done, 0 failed, 3 copied, 1 ignored" in cli("encode", "in", "coded").err
    shutil.rmtree("in")
    cli("strip", "coded", "small")
    cli("decode", "small", "out")
    assert [name for name in tree("out") if ".melwire" not in name] == sorted(["album/a.wav", *OTHERS])
    for name, data in OTHERS.items():
        assert (Path("out", name).read_bytes(), Path("out", name).stat().st_mtime) == (data, 1e9)
    assert Path("out/album/a.cue").stat().st_mode & 0o777 == 0o600


def test_they_stay_out_on_request_and_out_of_parts_and_pages(cli, album):
    assert len(cli("encode", "in", "bare", "--no-extras", "--json").json["ignored"]) == 3
    cli("encode", "in", "coded")
    cli("decode", "coded", "parts", "--duration", 0.05)
    cli("decode", "coded", "pages", "--format", "html")
    for folder in "bare", "parts", "pages":
        assert not set(tree(folder)) & set(OTHERS)


def test_a_copy_that_differs_is_replaced_only_on_request(cli, album):
    cli("encode", "in", "out")
    assert cli("encode", "in", "out", "--json").json["failed"] == 0
    original, copy = Path("in/album/a.cue"), Path("out/album/a.cue")
    original.write_text("mended")
    assert "differs from" in cli("encode", "in", "out", expect=1).err
    cli("encode", "in", "out", "--update")
    assert copy.read_text() == "mended"
    copy.write_text("edited")
    os.utime(copy, (0, original.stat().st_mtime + 10))
    cli("encode", "in", "out", "--update", expect=1)
    assert copy.read_text() == "edited"
    cli("encode", "in", "out", "--force")
    assert copy.read_text() == "mended"


@pytest.mark.parametrize("folder", ["in", "in/coded", "."])
def test_an_output_folder_in_or_around_the_tree_does_not_grow_with_each_run(cli, album, folder):
    cli("encode", "in", folder)
    first = tree(".")
    cli("encode", "in", folder, "--force")
    assert tree(".") == first and Path(folder, "album/a.cue").is_file()


def test_an_original_beside_its_mlw_file_does_not_take_the_place_of_the_output(cli, album):
    cli("encode", "in", "in")
    assert cli("decode", "in", "out", "--json").json["ignored"] == ["in/album/a.wav"]
    assert cli("encode", "in", "again", "--json").json["ignored"] == ["in/album/a.mlw"]


def streams_of(path):
    command = ["ffprobe", "-v", "error", "-of", "json", "-show_streams", path]
    return json.loads(subprocess.check_output(command, timeout=60))["streams"]


@pytest.mark.parametrize(("name", "audio", "text"), [("a.mkv", "flac", "srt"), ("a.mp4", "alac", "mov_text")])
def test_further_tracks_are_kept_beside_the_output(cli, record, ffmpeg, name, audio, text):  # noqa: F811
    Path("a.srt").write_text(SUBTITLES)
    Path("in").mkdir()
    inputs = "-i", record("1.wav", 0.5), "-i", record("2.wav", 0.5, channels=2), "-i", "a.srt"
    options = "-map", 0, "-map", 1, "-map", 2, "-c:a", audio, "-c:s", text, "-metadata:s:a:1", "language=deu"
    ffmpeg(*inputs, *options, f"in/{name}")
    summary = cli("encode", "in", "coded", "--json").json
    assert (summary["left_out"], tree("coded")) == ([], ["a.extras.mka", "a.mlw"])
    assert summary["output_bytes"] == sum(path.stat().st_size for path in Path("coded").iterdir())
    Path("coded/a.mlw").unlink()  # as if it had been killed between the two
    cli("encode", "in", "coded")
    cli("decode", "coded", "out")
    assert cli("encode", "out", "again", "--json").json["copied"] == [kept := "out/a.extras.mka"]
    assert ffmpeg("-i", kept, "-f", "s16le", "-") == ffmpeg("-i", "2.wav", "-f", "s16le", "-")
    assert ffmpeg("-i", kept, "-f", "srt", "-").decode().split() == SUBTITLES.split()
    assert streams_of(kept)[0]["tags"]["language"] == "deu"


def test_an_attached_file_is_kept_and_nobody_s_file_is_replaced(cli, record, ffmpeg):  # noqa: F811
    Path("notes.pdf").write_bytes(notes := os.urandom(300))
    ffmpeg("-i", record(), "-attach", "notes.pdf", "-metadata:s:t", "mimetype=application/pdf", "a.mka")
    Path("a.extras.mka").write_text("mine")
    assert "a.extras.mka" in cli("encode", "a.mka", "a.mlw", expect=1).err
    assert (Path("a.extras.mka").read_text(), Path("a.mlw").exists()) == ("mine", False)
    assert "attached files are in b.extras.mka" in cli("encode", "a.mka", "b.mlw").err
    ffmpeg("-dump_attachment:t", "back.pdf", "-i", "b.extras.mka", "-f", "null", "-")
    assert Path("back.pdf").read_bytes() == notes


def test_a_pipe_has_no_place_for_further_tracks_and_says_so(spawn, record, ffmpeg, tmp_path):  # noqa: F811
    ffmpeg("-i", record(seconds=0.2), "-map", 0, "-map", 0, "-c:a", "flac", tmp_path / "a.mka")
    process = spawn("encode", "a.mka", "-")
    assert b"first of its 2 audio tracks" in process.communicate(timeout=120)[1]
    assert process.returncode == 3


def test_an_output_from_before_tracks_were_kept_does_not_count_as_done(cli, spawn, record, ffmpeg):  # noqa: F811
    Path("in").mkdir(), Path("out").mkdir()
    ffmpeg("-i", record(seconds=0.2), "-map", 0, "-map", 0, "-c:a", "flac", "in/a.mka")
    spawn("encode", "-", "out/a.mlw").communicate(Path("in/a.mka").read_bytes(), timeout=120)
    assert "lacks the further tracks" in cli("encode", "in", "out", expect=1).err
    cli("encode", "in", "out", "--update")
    assert tree("out") == ["a.extras.mka", "a.mlw"]


def test_hidden_files_are_named_and_not_copied(cli, album):
    Path("in/.git").mkdir()
    for name in ".env", ".git/config", "album/Thumbs.db", "album/...And.cue":
        Path("in", name).write_text("text")
    assert "2 file(s) or linked folder(s), such as in/.env" in cli("encode", "in", "coded").err
    assert tree("coded") == sorted(["album/a.mlw", "album/...And.cue", *OTHERS])
    assert "coded/album/...And.cue" in cli("decode", "coded", "out", "--json").json["copied"]


def test_a_copy_goes_by_its_bytes_and_never_through_a_link(cli, album):
    cli("encode", "in", "out")
    Path("in/album/folder.jpg").write_bytes(changed := b"\xff\xd8\xff\1")
    os.utime("in/album/folder.jpg", (0, 1e9))
    Path("mine").write_text("mine")
    Path("out/album/a.cue").unlink()
    Path("out/album/a.cue").symlink_to("../../mine")
    cli("encode", "in", "out", "--force")
    assert (Path("out/album/folder.jpg").read_bytes(), Path("mine").read_text()) == (changed, "mine")
    assert Path("out/album/a.cue").read_bytes() == OTHERS["album/a.cue"]


def test_saved_tracks_are_checked_in_a_rerun_and_no_copy_replaces_them(cli, record, ffmpeg):  # noqa: F811
    Path("in").mkdir()
    ffmpeg("-i", record(seconds=0.2), "-map", 0, "-map", 0, "-c:a", "flac", "in/a.mka")
    cli("encode", "in", "out")
    assert cli("encode", "in", "out", "--json").json["skipped"] == 1
    saved = (extras := Path("out/a.extras.mka")).read_bytes()
    for harm in extras.unlink, lambda: extras.write_bytes(saved[:-1]):
        harm()
        assert "missing or changed" in cli("encode", "in", "out", expect=1).err
        cli("encode", "in", "out", "--update")
        assert extras.read_bytes() == saved
    Path("in/a.extras.mka").write_text("unrelated")
    assert "rename or delete" in cli("encode", "in", "out", "--force", expect=1).err
    assert extras.read_bytes() == saved
