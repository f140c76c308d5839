"""mlwenc and mlwdec, beside the Python package."""

import io
import os
import re
import select
import subprocess
import sys
import warnings

import numpy as np
import pytest
import soundfile

import melwire
from melwire.cli.main import main
from melwire.codec.container.reader import FileReader, Interval
from melwire.codec.errors import MelwireError

from ..conftest import snr_db, voice
from .building import ROOT, run
from .make_vectors import music

RATE_HZ = 8000
REPORT = re.compile(r"at byte \d+, [^;,\n]+")


@pytest.fixture(scope="module")
def talk():
    return melwire.encode(voice(5.3, RATE_HZ), RATE_HZ, bitrate=8, packet_ms=200, tags={"title": "Talk"})


def read(path):
    return soundfile.read(path, always_2d=True, dtype="float32")[0]


@pytest.mark.parametrize("subtype", ["PCM_U8", "PCM_16", "PCM_24", "PCM_32", "FLOAT", "DOUBLE"])
@pytest.mark.parametrize("container", ["WAV", "WAVEX", "RF64"])
def test_python_decodes_what_mlwenc_writes(tool, tmp_path, container, subtype):
    with soundfile.SoundFile(tmp_path / "in.wav", "w", 22_050, 2, subtype, format=container) as file:
        file.title = "Grüße"
        file.write(music(0.4, 22_050, 2))
    done = tool("mlwenc", "--bitrate", 128, "in.wav", "out.mlw")
    assert done.returncode == 0, done.stderr
    with melwire.open(tmp_path / "out.mlw") as file:
        assert (file.samplerate, file.tags["title"]) == (22_050, "Grüße")
        assert snr_db(read(tmp_path / "in.wav"), file.read()) > 20


def test_mlwenc_spends_the_bitrate_as_python_does(tool, tmp_path):
    soundfile.write(tmp_path / "in.wav", audio := voice(6), 16_000, "FLOAT")
    assert tool("mlwenc", "--bitrate", 12, "in.wav", "out.mlw").returncode == 0
    ours, theirs = (tmp_path / "out.mlw").read_bytes(), melwire.encode(audio, 16_000, bitrate=12)
    assert len(ours) == pytest.approx(len(theirs), rel=0.01)
    assert snr_db(audio, melwire.decode(ours)[0]) == pytest.approx(
        snr_db(audio, melwire.decode(theirs)[0]), abs=0.2
    )


def test_pipes_give_what_files_give(tool, tmp_path, talk):
    (tmp_path / "in.mlw").write_bytes(talk)
    assert tool("mlwdec", "in.mlw", "file.wav").returncode == 0
    piped = tool("mlwdec", "-", "-", input=talk).stdout
    assert np.array_equal(read(io.BytesIO(piped)), read(tmp_path / "file.wav"))
    assert tool("mlwenc", "file.wav", "file.mlw").returncode == 0
    assert tool("mlwenc", "-", "-", input=piped).stdout == (tmp_path / "file.mlw").read_bytes()


@pytest.fixture
def running(installed_library, tmp_path):
    processes = []

    def start(name, output, data):
        """Give the tool `data`, and leave its input open."""
        command, pipe = [installed_library / "bin" / name, "-", output], subprocess.PIPE
        processes.append(process := subprocess.Popen(command, cwd=tmp_path, stdin=pipe, stdout=pipe))
        process.stdin.write(data)
        process.stdin.flush()
        return process

    yield start
    for process in processes:
        with process:
            process.kill()


def live_wav(seconds):
    soundfile.write(file := io.BytesIO(), voice(seconds, RATE_HZ), RATE_HZ, "DOUBLE", format="WAV")
    head, _, rest = file.getvalue().partition(b"data")
    return head + b"data" + b"\xff" * 4 + rest[4:]


def test_a_live_pipe_is_not_held_back(running):
    encoder = running("mlwenc", "-", live_wav(4))
    coded = b""
    while len(coded) < 1500:  # which is two intervals, and less than stdio's buffer
        assert select.select([encoder.stdout], [], [], 30)[0]
        coded += os.read(encoder.stdout.fileno(), 4096)
    assert select.select([running("mlwdec", "-", coded).stdout], [], [], 30)[0]


@pytest.mark.skipif(sys.platform != "linux", reason="needs files without a name")
def test_a_kill_leaves_no_file(running, tmp_path):
    process = running("mlwenc", "out.mlw", live_wav(4))  # more than a pipe holds, so it has begun
    process.kill()
    process.wait(60)
    assert not list(tmp_path.iterdir())


def test_a_file_that_appears_meanwhile_is_not_replaced(running, tmp_path):
    process = running("mlwenc", "out.mlw", live_wav(4))
    (tmp_path / "out.mlw").write_bytes(b"theirs")
    process.communicate(timeout=60)
    assert (process.returncode, [path.read_bytes() for path in tmp_path.iterdir()]) == (1, [b"theirs"])


def test_a_redirected_or_linked_output_gives_the_same_file(tool, tmp_path, talk):
    tool("mlwdec", "-", "named.wav", input=talk)
    with (tmp_path / "redirected.wav").open("wb") as file:
        tool("mlwdec", "-", "-", input=talk, stdout=file)
    (tmp_path / "target.wav").touch()
    (tmp_path / "link.wav").symlink_to("target.wav")
    tool("mlwdec", "--force", "-", "link.wav", input=talk)
    assert len({path.read_bytes() for path in tmp_path.iterdir()}) == 1


def spoil(data, random):
    """Flip, drop, repeat, overwrite or cut, as disks and downloads do."""
    for _ in range(random.integers(1, 4)):
        at, size = random.integers(len(data)), random.integers(1, 1500)
        data = [
            data[:at] + bytes([data[at] ^ 1 << random.integers(8)]) + data[at + 1 :],
            data[:at] + data[at + size :],
            data[: at + size] + data[at:],
            data[:at] + bytes(size) + data[at + size :],
            data[:at] + random.bytes(size) + data[at:],
            data[: max(at, 40)],
            data[min(at, size) :],
        ][random.integers(7)] or b"M"
    return data


@pytest.mark.parametrize("seed", [*range(60), 104, 349])
def test_damage_is_recovered_and_reported_as_in_python(tool, tmp_path, talk, seed):
    random = np.random.default_rng(seed)
    (tmp_path / "in.mlw").write_bytes(data := spoil(talk, random))
    done = tool("mlwdec", "in.mlw", "out.wav")
    try:
        with warnings.catch_warnings(record=True, action="always") as warned:
            right = melwire.decode(data)[0]
    except MelwireError:
        assert (done.returncode, [path.name for path in tmp_path.iterdir()]) == (1, ["in.mlw"])
        return
    found = read(tmp_path / "out.wav")
    assert (done.returncode, found.shape) == (3 if warned else 0, right.shape)
    assert np.abs(found - right).max(initial=0) < 1e-4
    assert REPORT.findall(done.stderr.decode()) == [REPORT.match(str(one.message))[0] for one in warned]
    start = random.integers(len(right) + 1)
    tool("mlwdec", "--start", start / RATE_HZ, "--duration", 0.7, "in.mlw", "part.wav")
    assert np.array_equal(read(tmp_path / "part.wav"), found[start : start + RATE_HZ * 7 // 10])


def test_a_cut_file_plays_as_in_python(tool, tmp_path, talk):
    (tmp_path / "in.mlw").write_bytes(talk)
    main(["cut", f"{tmp_path}/in.mlw", f"{tmp_path}/cut.mlw", "--start", "2.345", "--duration", "1.5"])
    assert tool("mlwdec", "cut.mlw", "out.wav").returncode == 0
    assert snr_db(melwire.decode(talk, 2.345, 1.5)[0], read(tmp_path / "out.wav")) > 60


def cut_of(data, folder, start_s, duration_s):
    (folder / "in.mlw").write_bytes(data)
    main(
        [
            "cut",
            "-f",
            f"{folder}/in.mlw",
            f"{folder}/cut.mlw",
            f"--start={start_s}",
            f"--duration={duration_s}",
        ]
    )
    return (folder / "cut.mlw").read_bytes()


def decoded_by_each(tool, folder, data, complaint):
    """Yield the audio of every decoder, having checked that it complains."""
    (folder / "bad.mlw").write_bytes(data)
    done = tool("mlwdec", "--force", "bad.mlw", "out.wav")
    assert (done.returncode, complaint in done.stderr.decode()) == (3, True)
    yield read(folder / "out.wav")
    assert main(["decode", "-f", f"{folder}/bad.mlw", f"{folder}/out.wav", "--sample-format=f32"]) == 3
    yield read(folder / "out.wav")
    with pytest.warns(melwire.DamageWarning, match=complaint):
        whole = melwire.decode(data)[0]
    with pytest.warns(melwire.DamageWarning, match=complaint), melwire.open(folder / "bad.mlw") as file:
        opened = file.read()
    with pytest.warns(melwire.DamageWarning, match=complaint):
        pushed = np.concatenate([(decoder := melwire.Decoder()).push(data), decoder.flush()])
    yield from (whole, opened, pushed)


def test_a_file_that_is_joined_to_a_cut_is_reported(tool, tmp_path, talk):
    first, second = cut_of(talk, tmp_path, 0, 1.3), cut_of(talk, tmp_path, 3, 2)
    for audio in decoded_by_each(tool, tmp_path, first + second, "bytes follow the end"):
        assert snr_db(melwire.decode(first)[0], audio) > 60


@pytest.mark.parametrize("lost", [(0, 1), (1, 2), (0, 2)], ids=["pre-roll", "first heard", "both"])
def test_damage_to_the_start_of_a_cut_moves_nothing(tool, tmp_path, talk, lost):
    cut = cut_of(talk, tmp_path, 2.5, 2.7)
    starts = [event.offset for event in FileReader().push(cut) if isinstance(event, Interval)]
    start, end = (starts[at] for at in lost)
    right = melwire.decode(cut)[0]
    for audio in decoded_by_each(tool, tmp_path, cut[:start] + bytes(end - start) + cut[end:], "at byte"):
        assert audio.shape == right.shape
        assert snr_db(right[RATE_HZ:], audio[RATE_HZ:]) > 60


@pytest.mark.parametrize(
    "path", sorted(ROOT.glob("tests/compat/releases/*/files/*.mlw")), ids=lambda path: path.name
)
def test_what_releases_wrote_plays_as_in_python(tool, tmp_path, path):
    done = tool("mlwdec", path, "out.wav")
    if path.stem == "vae":
        assert b"model" in done.stderr and not (tmp_path / "out.wav").exists()
        return
    with warnings.catch_warnings(action="ignore"):
        assert snr_db(melwire.decode(path)[0], read(tmp_path / "out.wav")) > 60


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("mlwdec in.wav new.wav", "not a .mlw"),
        ("mlwenc in.mlw new.mlw", "not a WAV"),
        ("mlwdec absent.mlw new.wav", "No such file"),
        ("mlwdec in.mlw in.wav", "--force"),
        ("mlwdec --force in.mlw in.mlw", "the input"),
        ("mlwdec --start 99 in.mlw new.wav", "position"),
        ("mlwdec --model melwire-1 in.mlw new.wav", "model"),
        ("mlwenc --bitrate 9999 in.wav new.mlw", "bitrate"),
        ("mlwenc --bitrate fast in.wav new.mlw", "fast"),
    ],
)
def test_a_refusal_names_its_cause_and_changes_no_file(tool, tmp_path, talk, command, cause):
    (tmp_path / "in.mlw").write_bytes(talk)
    soundfile.write(tmp_path / "in.wav", voice(0.1), 16_000)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    done = tool(*command.split())
    assert done.returncode in (1, 2) and cause in done.stderr.decode()
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_an_exported_model_decodes_as_the_bundled_one(tool, tmp_path, talk):
    (tmp_path / "in.mlw").write_bytes(talk)
    assert main(["models", "export", "melwire-2", str(tmp_path / "weights")]) == 0
    assert (
        tool("mlwdec", "--model", "./weights", "in.mlw", "-").stdout
        == tool("mlwdec", "in.mlw", "-").stdout
        != b""
    )


@pytest.fixture
def compile_and_run(need, installed_library, tmp_path):
    folder = next(installed_library.glob("**/pkgconfig"))
    env = os.environ | {"PKG_CONFIG_PATH": str(folder), "LD_LIBRARY_PATH": str(folder.parent)}
    flags = run(need("pkg-config"), "--cflags", "--libs", "melwire", env=env).decode().split()

    def call(source, **options):
        run(need("cc"), "-Wall", "-Werror", source, "-o", tmp_path / "program", *flags, "-lm")
        return np.frombuffer(run(tmp_path / "program", env=env, **options), np.float32)

    return call


def test_the_example_builds_against_the_installed_library(compile_and_run):
    decoded = compile_and_run(ROOT / "libmelwire/examples/round_trip.c")
    assert len(decoded) == 16_000
    assert snr_db(0.3 * np.sin(0.2 * np.arange(15_680)), decoded[320:]) > 5


def test_cmake_finds_this_version(installed_library, tmp_path):
    header = (installed_library / "include/melwire.h").read_text(encoding="utf-8")
    wanted = re.search(r'MLW_VERSION "(\d+\.\d+)', header)[1]
    lines = (
        f"cmake_minimum_required(VERSION 3.18)\nproject(user C)\nfind_package(melwire {wanted} REQUIRED)\n"
    )
    (tmp_path / "CMakeLists.txt").write_text(lines, encoding="utf-8")
    run("cmake", "-S", tmp_path, "-B", tmp_path / "build", f"-DCMAKE_PREFIX_PATH={installed_library}")
    assert f"melwire_DIR:PATH={installed_library}" in (tmp_path / "build/CMakeCache.txt").read_text("utf-8")


def test_the_manual_s_program_plays_a_file(compile_and_run, tmp_path, talk):
    (shown,) = re.findall(r"```c\n(.*?)```", (ROOT / "docs/c.md").read_text(encoding="utf-8"), re.DOTALL)
    includes = "".join(f"#include <{name}.h>\n" for name in ("melwire", "stdio", "stdlib", "unistd"))
    rest = """
        static void put(const float *audio, int n, int channels) { fwrite(audio, 4 * channels, n, stdout); }
        int main(void) { return play_file(stdin, put); }
    """
    (tmp_path / "play.c").write_text(includes + shown + rest, encoding="utf-8")
    (tmp_path / "in.mlw").write_bytes(talk)
    with (tmp_path / "in.mlw").open("rb") as file:
        assert snr_db(melwire.decode(talk)[0], compile_and_run(tmp_path / "play.c", stdin=file)) > 60
