"""Both engines pass the conformance vectors."""

import subprocess
import warnings

import pytest
import soundfile

import melwire
from melwire.models.mdct_graphs import BoundNetwork

from ..conftest import snr_db, voice
from .make_vectors import VECTORS
from .vectors import FILES, PACKETS, assert_conforms, decode_packets


def on_openvino(path):
    return melwire.load_model("melwire-1" if "melwire_1" in path.name else "melwire-2", device="CPU")


def test_every_vector_is_there():
    assert {path.name for path in FILES + PACKETS} == set(VECTORS)


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_a_file_through_openvino(path):
    with warnings.catch_warnings(record=True, action="always") as warned:
        assert_conforms(path, *melwire.decode(path, model=on_openvino(path)))
    assert len(warned) == (path.stem == "damaged")


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_a_file_through_mlwdec(path, installed_library, tmp_path):
    done = subprocess.run([installed_library / "bin/mlwdec", path, tmp_path / "out.wav"], timeout=60)
    assert done.returncode == (3 if path.stem == "damaged" else 0)
    assert_conforms(path, *soundfile.read(tmp_path / "out.wav", always_2d=True))


@pytest.mark.parametrize("engine", ["built-in", "OpenVINO"])
@pytest.mark.parametrize("path", PACKETS, ids=lambda path: path.stem)
def test_packets(path, engine):
    assert_conforms(path, *decode_packets(path, on_openvino(path) if engine == "OpenVINO" else None))


@pytest.mark.parametrize(("seconds", "device", "runs"), [(2.2, None, 2), (2.7, None, 3), (2.2, "CPU", 3)])
def test_openvino_runs_a_file_but_for_a_short_last_packet(monkeypatch, seconds, device, runs):
    audio, model = voice(seconds), melwire.load_model(device=device)
    run, calls = BoundNetwork.run, []
    monkeypatch.setattr(BoundNetwork, "run", lambda network: calls.append(run(network)))
    decoded = melwire.decode(data := melwire.encode(audio, 16_000, model=model), model=model)[0]
    assert len(calls) == 2 * runs
    assert snr_db(melwire.decode(data, model=melwire.load_model(device="CPU"))[0], decoded) > 100
