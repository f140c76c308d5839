import os
import subprocess
import sys

import numpy as np
import pytest
import soundfile

import melwire
from melwire.models import find_pack, graph_cache, mdct_graphs
from melwire.models.mdct_model import MdctModel
from melwire.models.packs import read_pack


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("MELWIRE_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def restart(signals, monkeypatch):
    """Code a clip as a new process would; return the audio, and how many graphs had to be compiled."""
    compile_network, compiled = mdct_graphs.compile_network, []
    monkeypatch.setattr(
        mdct_graphs, "compile_network", lambda *given: compiled.append(given) or compile_network(*given)
    )

    def run(packet_ms=100, precision=None):
        compiled.clear()
        model = MdctModel(read_pack(find_pack(None)), "CPU", precision)
        data = melwire.encode(signals.voice(1.3), 16000, packet_ms=packet_ms, model=model)
        return melwire.decode(data, model=model)[0], len(compiled)

    return run


def test_a_second_start_compiles_nothing_and_sounds_the_same(folder, restart):
    (first, compiled), (second, compiled_again) = restart(), restart()
    assert (compiled, compiled_again) == (2, 0)
    assert np.array_equal(first, second)


@pytest.mark.parametrize("change", [{"packet_ms": 40}, {"precision": "f16"}])
def test_other_settings_get_their_own_graphs(folder, restart, change):
    restart()
    assert restart(**change)[1] == 2


@pytest.mark.parametrize(
    "spoil",
    [
        lambda data: b"",
        lambda data: bytes(len(data)),
        lambda data: data[: len(data) // 2],
        lambda data: data[:500_000] + bytes(4096) + data[504_096:],
        lambda data: graph_cache._checksum(b"no graph") + b"no graph",
    ],
    ids=["empty", "zeros", "cut short", "a hole in the weights", "sound but unreadable"],
)
def test_a_damaged_graph_is_replaced(folder, restart, spoil):
    expected, _ = restart()
    for path in folder.iterdir():
        path.write_bytes(spoil(path.read_bytes()))
    audio, compiled = restart()
    assert np.array_equal(audio, expected)
    assert (compiled, restart()[1]) == (2, 0)


def test_a_folder_that_cannot_be_made_is_done_without(folder, restart):
    folder.write_text("in the way")
    assert restart()[1] == restart()[1] == 2


def test_the_oldest_graphs_make_way_and_other_files_stay(folder, restart, monkeypatch):
    monkeypatch.setattr(graph_cache, "MAX_GRAPHS", 3)
    folder.mkdir()
    (folder / "mine.graph").touch()
    restart(20), restart(40)
    assert len(list(folder.iterdir())) == 4
    assert (folder / "mine.graph").exists()
    assert restart(40)[1] == 0


@pytest.mark.parametrize(("setting", "graphs"), [({}, 1), ({"MELWIRE_CACHE_DIR": ""}, 0)])
def test_the_command_caches_unless_told_not_to(tmp_path, signals, setting, graphs):
    soundfile.write(tmp_path / "a.wav", signals.voice(0.5), 16000)
    environment = {key: value for key, value in os.environ.items() if key != "MELWIRE_CACHE_DIR"}
    environment |= {"XDG_CACHE_HOME": str(tmp_path / "caches"), **setting}
    subprocess.run(
        [sys.executable, "-m", "melwire", "encode", "a.wav", "a.mlw"],
        cwd=tmp_path,
        env=environment,
        check=True,
    )
    assert len(list(tmp_path.glob("caches/melwire/*"))) == len(list(tmp_path.rglob("*.graph"))) == graphs
