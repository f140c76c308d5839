import json
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest

import melwire
from melwire.models import find_pack
from melwire.models.packs import bundled_packs
from melwire.models.runtime import compile_graph, core, ov, read_graph

DECODE = """
import sys, numpy as np, melwire
data = open("a.mlw", "rb").read()
model = melwire.load_model(precision=sys.argv[1] or None)
audio, _ = melwire.decode(data, model=model)
np.savez("out.npz", audio=audio, latents=melwire.decode_latents(data, model=model))
"""


@pytest.fixture
def pack(tmp_path):
    return shutil.copytree(find_pack(None), tmp_path / "pack")


def edit_manifest(pack, **changes):
    manifest = json.loads((pack / "manifest.json").read_text())
    (pack / "manifest.json").write_text(json.dumps(manifest | changes))


@pytest.mark.parametrize(
    ("environment", "precision", "least_db"),
    [
        ({"ONEDNN_MAX_CPU_ISA": "SSE41"}, "", 60),
        ({"OMP_NUM_THREADS": "3"}, "", 60),
        ({}, "f16", 25),
        ({}, "bf16", 25),
    ],
)
def test_a_file_decodes_alike_elsewhere(tmp_path, signals, environment, precision, least_db):
    data = melwire.encode(np.stack([signals.voice(2), signals.voice(2, seed=1)], 1), 16000, bitrate=24)
    (tmp_path / "a.mlw").write_bytes(data)
    subprocess.run(
        [sys.executable, "-c", DECODE, precision], cwd=tmp_path, env=os.environ | environment, check=True
    )
    found = np.load(tmp_path / "out.npz")
    assert np.array_equal(found["latents"], melwire.decode_latents(data))
    assert signals.snr_db(melwire.decode(data)[0], found["audio"]) > least_db


def test_parsing_and_the_waveform_survive_sloppy_float_networks(signals, model, monkeypatch):
    """A CPU without bf16 ignores the hint, so the rounding is done here."""
    from melwire.models.mdct_graphs import BoundNetwork

    audio, exact_run = signals.voice(2), BoundNetwork.run
    data = melwire.encode(audio, 16000, bitrate=24)
    exact = melwire.decode(data)[0]

    def sloppy_run(network):
        exact_run(network)
        network.outputs.view(np.uint32)[:] &= 0xFFFF0000

    monkeypatch.setattr(BoundNetwork, "run", sloppy_run)
    assert 25 < signals.snr_db(exact, melwire.decode(data)[0]) < 120


def test_coding_loads_no_heavy_library_and_phones_nobody(tmp_path):
    code = """
import sys
sys.addaudithook(lambda event, _: event.startswith(("socket.", "urllib.")) and print(event))
import numpy as np, melwire
melwire.decode(melwire.encode(np.ones(999), 16000))
print(*{"torch", "librosa", "numba", "openvino_telemetry"} & set(sys.modules), end="")
"""
    environment = {
        key: value for key, value in os.environ.items() if key not in ("CI", "OPENVINO_TELEMETRY_OPTOUT")
    }
    environment["HOME"] = str(tmp_path)
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=tmp_path, env=environment, capture_output=True, check=True
    )
    assert done.stdout == b""
    assert not list(tmp_path.iterdir())


def test_an_absent_device_lists_those_present():
    with pytest.raises(melwire.ModelError, match=r"NPU\.7 is not present.*CPU"):
        melwire.load_model(device="npu.7")


def test_the_auto_device_codes_audio(signals):
    model, audio = melwire.load_model(device="AUTO"), signals.voice(1.5)
    data = melwire.encode(audio, 16000, quality=8, packet_ms=100, model=model)
    assert signals.snr_db(audio, melwire.decode(data, model=model)[0]) > 15


def test_auto_runs_a_cpu_as_the_cpu_does(signals):
    if core().available_devices != ["CPU"]:
        pytest.skip("AUTO may pick another device here")
    data = melwire.encode(signals.voice(1), 16000)
    auto, cpu = (melwire.decode(data, model=melwire.load_model(device=name))[0] for name in ("AUTO", "CPU"))
    assert np.array_equal(auto, cpu)
    x = ov.opset13.parameter([1, 1], ov.Type.f32)
    used = compile_graph(ov.Model([ov.opset13.relu(x)], [x]), "AUTO").get_property("DEVICE_PROPERTIES")["CPU"]
    assert (used["INFERENCE_NUM_THREADS"], used["ENABLE_CPU_PINNING"]) == (1, False)


@pytest.mark.parametrize("precision", ["f32", "bf16"])
def test_an_npu_is_not_asked_for_a_precision_that_it_lacks(precision):
    with pytest.raises(melwire.ModelError, match=f"NPU cannot run {precision}.*f16"):
        melwire.load_model(device="NPU", precision=precision)


def test_bundled_packs_have_a_card_and_stay_small():
    assert bundled_packs()
    for folder in bundled_packs():
        assert (folder / "MODEL_CARD.md").is_file()
        assert sum(path.stat().st_size for path in folder.iterdir()) < 8e6


def test_a_renamed_copy_is_the_same_model(pack, model):
    edit_manifest(pack, name="mine", notes={})
    assert melwire.load_model(pack).model_id == model.model_id


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda pack: (pack / "decoder.bin").unlink(), r"decoder\.bin is missing"),
        (lambda pack: (pack / "tables.bin").write_bytes(b"x"), r"tables\.bin has changed"),
        (lambda pack: (pack / "manifest.json").write_text("{"), "not valid JSON"),
        (lambda pack: (pack / "manifest.json").unlink(), "not a model pack"),
        (lambda pack: edit_manifest(pack, files={"../x": ""}), "outside the pack"),
        (lambda pack: edit_manifest(pack, pack_version=2), "upgrade"),
        (lambda pack: edit_manifest(pack, known_answer="0"), "known answer"),
    ],
)
def test_a_spoilt_pack_is_refused_with_the_reason(pack, spoil, message):
    spoil(pack)
    with pytest.raises(melwire.ModelError, match=message):
        melwire.load_model(pack)


def test_a_graph_that_was_read_no_longer_needs_its_files(tmp_path):
    x, weights = ov.opset13.parameter([4096], ov.Type.f32), np.arange(4096, dtype=np.float32)
    ov.save_model(ov.Model([ov.opset13.multiply(x, weights)], [x]), tmp_path / "g.xml", False)
    graph = read_graph(tmp_path / "g.xml")
    with (tmp_path / "g.bin").open("r+b") as file:
        file.write(bytes(weights.nbytes))
    np.testing.assert_array_equal(compile_graph(graph)(np.ones_like(weights))[0], weights)
