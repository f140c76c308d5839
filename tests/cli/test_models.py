import shutil
import subprocess
import sys

import numpy as np
import pytest
import soundfile

from melwire.cli.main import main
from melwire.models import find_pack, load_model
from melwire.models.runtime import ov

BUNDLED = find_pack("mel-vae")


@pytest.fixture
def graphs(tmp_path):
    """Two IR files whose names point the wrong way."""
    (folder := tmp_path / "ir").mkdir()
    for role, name in ("encoder", "decoder"), ("decoder", "encoder"):
        for suffix in "xml", "bin":
            shutil.copy(BUNDLED / f"{role}.{suffix}", folder / f"{name}.{suffix}")
    return folder


def save(path, operation):
    rows = ov.opset13.parameter([-1, 2, -1, -1], np.float32)
    weights = np.ones((3, 2, 3, 3), np.float32)
    convolved = ov.opset13.convolution(rows, weights, [1, 1], [1, 1], [1, 1], [1, 1])
    ov.save_model(ov.Model([ov.opset13.result(operation(convolved))], [rows]), path)
    return str(path)


def test_inspect_prints_the_contract(capsys):
    assert main(["models", "inspect", str(BUNDLED / "decoder.xml")]) == 0
    text = " ".join(capsys.readouterr().out.split())
    for line in "time stride 1/4", "look-ahead 0 rows", "output length 4T-3", "streams yes, exactly":
        assert line in text


def test_inspect_says_why_a_graph_is_not_exact(tmp_path, capsys):
    path = save(tmp_path / "g.xml", lambda x: ov.opset13.mvn(x, np.array([2, 3]), True, 1e-6, "inside_sqrt"))
    assert main(["models", "inspect", path]) == 0
    assert "not exactly because its MVN" in " ".join(capsys.readouterr().out.split())


def test_inspect_says_why_a_graph_cannot_stream(tmp_path, capsys):
    assert (
        main(["models", "inspect", save(tmp_path / "g.xml", lambda x: ov.opset13.cum_sum(x, np.int64(2)))])
        == 1
    )
    assert "cannot stream: the operation CumSum" in capsys.readouterr().err


def test_import_reads_roles_from_structure_and_records_the_flags(graphs, tmp_path):
    (tmp_path / "audio").mkdir()
    soundfile.write(tmp_path / "audio" / "noise.wav", np.random.default_rng(0).normal(0, 0.1, 44_100), 44_100)
    flags = [
        "--sample-rate",
        "24000",
        "--image-centre",
        "-6",
        "--latent-std",
        "1,1,1,1,2,2,2,2",
        "--step",
        "0.5",
    ]
    assert (
        main(
            [
                "models",
                "import",
                str(graphs),
                str(tmp_path / "pack"),
                "--calibrate",
                str(tmp_path / "audio"),
                *flags,
            ]
        )
        == 0
    )
    spec = load_model(tmp_path / "pack").spec
    assert (spec.front_end.high_hz, spec.image.centre, spec.latents.step) == (12_000, -6, 0.5)
    assert spec.latents.std == (1,) * 64 + (2,) * 64


def test_calibration_finds_audio_among_other_files_and_counts_those(graphs, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("melwire.training.vae.importing.CALIBRATION_S", 4)  # one file of the two
    (folder := tmp_path / "audio").mkdir()
    (folder / "a.txt").write_text("a transcript")
    soundfile.write(folder / "b.flac", np.random.default_rng(0).normal(0, 0.1, 16_000), 16_000)
    assert main(["models", "import", str(graphs), str(tmp_path / "pack"), "--calibrate", str(folder)]) == 0
    assert "not audio: 1" in capsys.readouterr().err


def test_importing_ir_needs_no_pytorch(graphs, tmp_path):
    script = "import sys; sys.modules['torch'] = None; from melwire.cli.main import main; sys.exit(main())"
    command = [sys.executable, "-c", script, "models", "import"]
    subprocess.run([*command, graphs, tmp_path / "pack"], check=True, capture_output=True)
    refused = subprocess.run([*command, "someone/vae", tmp_path / "other"], capture_output=True, text=True)
    assert refused.returncode == 1 and "pip install '.[import]'" in refused.stderr


def test_encode_and_decode_take_an_imported_pack(graphs, tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    soundfile.write("in.wav", np.random.default_rng(0).normal(0, 0.1, (22_050, 2)), 22_050)
    assert main(["models", "import", str(graphs), "pack"]) == 0
    assert main(["encode", "in.wav", "in.mlw", "--model", "pack"]) == 0
    assert main(["decode", "in.mlw", "frames.npy"]) == 1 and "--model" in capsys.readouterr().err
    assert main(["decode", "in.mlw", "frames.npy", "--model", "pack"]) == 0
    assert np.load("frames.npy").shape[1:] == (2, 64)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["nowhere", "pack"], "not a folder"),
        (["ir", "ir"], "not an empty folder"),
        (["ir/decoder.xml", "pack"], "--decoder"),
        (["ir/encoder.xml", "pack", "--decoder", "ir/decoder.xml"], "swapped"),
        (["ir/decoder.xml", "pack", "--decoder", "ir/decoder.xml"], "decoder does not fit"),
        (["ir", "pack", "--bands", "80"], "[1, 1, 0, 80]"),
        (["ir", "pack", "--hop-samples", "0"], "hop_samples must be"),
        (["ir", "pack", "--sample-rate", "0"], "sample_rate must be"),
        (["ir", "pack", "--step", "0"], "step must be"),
        (["ir", "pack", "--vocoder", "ir/encoder.xml"], "vocoder takes"),
        (["ir", "pack", "--decoder", "ir/decoder.xml"], "--decoder goes with"),
        (["ir", "pack", "--calibrate", "ir"], "holds no audio"),
        (["model.mlpackage", "pack"], "not loaded"),
    ],
)
def test_a_failed_import_names_the_cause_and_leaves_nothing(graphs, monkeypatch, capsys, arguments, message):
    monkeypatch.chdir(graphs.parent)
    assert main(["models", "import", *arguments]) == 1 and message in capsys.readouterr().err
    assert [path.name for path in graphs.parent.iterdir()] == ["ir"] and len(list(graphs.iterdir())) == 4
