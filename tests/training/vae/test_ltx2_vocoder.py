"""An LTX-2 pipeline's vocoder is imported with its VAE, and streams what diffusers gives for a whole clip."""

import importlib
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import soundfile
import soxr

import melwire
from melwire.cli.main import main
from melwire.models.vae.entropy import UNITS_PER_STEP

need = pytest.importorskip
torch, diffusers, ltx2 = need("torch"), need("diffusers"), need("diffusers.pipelines.ltx2.vocoder")
from_diffusers = importlib.import_module("melwire.training.vae.from_diffusers")  # which imports them

BANDS = 16


def stage(factors, prefix=""):
    sizes = {
        "hidden_channels": 16,
        "upsample_factors": factors,
        "upsample_kernel_sizes": [factor + 4 for factor in factors],
        "resnet_kernel_sizes": [3, 5],
        "resnet_dilations": [[1], [3]],
    }
    return {prefix + key: value for key, value in sizes.items()}


def responsive(vocoder):
    """With PyTorch's own initial weights, the biases would drown the input."""
    for layer in vocoder.modules():
        if isinstance(layer, torch.nn.Conv1d | torch.nn.ConvTranspose1d):
            fan_in = layer.in_channels * layer.kernel_size[0] / layer.stride[0]
            torch.nn.init.normal_(layer.weight, 0, 0.7 / fan_in**0.5)
            if layer.bias is not None:
                torch.nn.init.normal_(layer.bias, 0, 0.01)
    return vocoder.eval()


def generator(inputs=2, outputs=2, factors=(15, 16), **changes):
    torch.manual_seed(0)
    config = {"in_channels": inputs * BANDS, "out_channels": outputs} | stage(list(factors)) | changes
    return responsive(ltx2.LTX2Vocoder(**config))


def with_bandwidth_extension(**changes):
    torch.manual_seed(0)
    config = stage([10, 16]) | stage([240], "bwe_") | changes
    vocoder = ltx2.LTX2VocoderWithBWE(2 * BANDS, bwe_in_channels=16, num_mel_channels=8, **config)
    # A checkpoint brings these; left at zero, they would cut the second stage off from the first.
    vocoder.mel_stft.stft_fn.forward_basis.normal_(0, 0.1), vocoder.mel_stft.mel_basis.uniform_(0, 0.02)
    return responsive(vocoder)


@pytest.fixture(scope="module")
def vae():
    torch.manual_seed(0)
    return diffusers.AutoencoderKLLTX2Audio(
        base_channels=4, latent_channels=1, mel_bins=BANDS, num_res_blocks=1
    ).eval()


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    return tmp_path_factory.mktemp("exported"), []


@pytest.fixture
def pipeline(vae, exported, tmp_path, monkeypatch):
    """A pipeline's folder, without a vocoder yet. To save time, its VAE is converted only once."""
    (folder, conventions), export_vae = exported, from_diffusers.export_vae

    def export_once(component, class_name, draft):
        conventions[:] = conventions or [export_vae(component, class_name, folder)]
        shutil.copytree(folder, draft, dirs_exist_ok=True)
        return conventions[0]

    monkeypatch.setattr(from_diffusers, "export_vae", export_once)
    monkeypatch.chdir(tmp_path)
    vae.save_pretrained("ltx/audio_vae")
    (tmp_path / "ltx" / "model_index.json").write_text(json.dumps({"_class_name": "LTX2Pipeline"}))
    return tmp_path / "ltx"


def round_trip(vae, rate_hz, channels, packet_ms):
    """Return what the commands give back for 0.7 s, and the log-mel that diffusers makes of their latents."""
    samples = 7 * rate_hz // 10 + 1
    soundfile.write("in.wav", np.random.default_rng(0).normal(0, 0.1, (samples, channels)), rate_hz)
    assert main(["encode", "in.wav", "in.mlw", "--model", "pack", "--packet-ms", str(packet_ms), "-f"]) == 0
    assert main(["decode", "in.mlw", "out.wav", "--model", "pack", "--sample-format", "f32", "-f"]) == 0
    audio, found_hz = soundfile.read("out.wav", always_2d=True)
    assert (audio.shape, found_hz) == ((samples, channels), rate_hz)
    model = melwire.load_model("pack")
    steps = melwire.decode_latents(Path("in.mlw").read_bytes(), model=model) / UNITS_PER_STEP
    return audio, vae.decode(torch.from_numpy(model.spec.latents.from_steps(steps))).sample


def assert_same_audio(found, wanted, wanted_hz, rate_hz):
    """`wanted` is (channels, samples), at the vocoder's rate."""
    wanted = soxr.resample(wanted.numpy().T, wanted_hz, rate_hz)[: len(found)]
    assert wanted.std(0).min() > 0.01
    np.testing.assert_allclose(found, wanted, atol=1e-4, rtol=0)


@pytest.mark.parametrize(
    ("source", "make", "vocoder_hz"),
    [
        ("ltx", generator, 24_000),
        ("ltx/audio_vae", lambda: generator(act_fn="snake", upsample_kernel_sizes=[20, 20]), 24_000),
        ("ltx", with_bandwidth_extension, 48_000),
    ],
    ids=["leaky-relu", "snake", "bandwidth-extension"],
)
@torch.no_grad()
def test_the_commands_give_the_audio_that_diffusers_gives(vae, pipeline, capsys, source, make, vocoder_hz):
    (vocoder := make()).save_pretrained(pipeline / "vocoder")
    assert main(["models", "import", source, "pack"]) == 0
    assert f"vocoder, {vocoder_hz} Hz" in capsys.readouterr().out
    for rate_hz, packet_ms in (vocoder_hz, 100), (16_000, 1000), (44_100, 240):
        audio, mel = round_trip(vae, rate_hz, 2, packet_ms)
        assert_same_audio(audio, vocoder(mel)[0], vocoder_hz, rate_hz)


@pytest.mark.parametrize(("inputs", "outputs"), [(2, 2), (2, 1), (1, 2)])
@torch.no_grad()
def test_every_channel_comes_back_whatever_the_vocoders_channels(vae, pipeline, inputs, outputs):
    (vocoder := generator(inputs, outputs)).save_pretrained("elsewhere")
    assert main(["models", "import", "ltx", "pack", "--vocoder", "elsewhere"]) == 0
    audio, (pair, last) = round_trip(vae, 24_000, 3, 1000)
    channels = [*pair, last.mean(0)]  # a channel without a partner fills both of the VAE's
    wanted = torch.stack([vocoder(mel.expand(1, inputs, -1, -1))[0, 0] for mel in channels])
    if inputs == outputs == 2:
        wanted[:2] = vocoder(pair[None])[0]
    assert_same_audio(audio, wanted, 24_000, 24_000)


def test_a_hubs_pipeline_brings_its_vocoder(pipeline, tmp_path, monkeypatch):
    from huggingface_hub import constants

    generator().save_pretrained(pipeline / "vocoder")
    repository, commit = tmp_path / "models--someone--ltx", "0" * 40
    shutil.copytree(pipeline, repository / "snapshots" / commit)
    (repository / "refs").mkdir()
    (repository / "refs" / "main").write_text(commit)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert main(["models", "import", "someone/ltx", "pack"]) == 0
    assert melwire.load_model("pack").vocoder.rate_hz == 24_000


def test_a_missing_vocoder_is_mentioned(pipeline, capsys):
    assert main(["models", "import", "ltx", "pack"]) == 0
    assert "no vocoder was found with ltx" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("make", "config", "message"),
    [
        (generator, {"_class_name": "OtherVocoder"}, "is a OtherVocoder, where only LTX2Vocoder and"),
        (generator, {"_class_name": None, "architectures": ["SpeechT5HifiGan"]}, "is a SpeechT5HifiGan"),
        (generator, {"output_sampling_rate": 48_000}, "takes 200 mel rows a second and the VAE gives 100"),
        (generator, {"act_fn": "gelu"}, "Unsupported activation function: gelu"),
        (generator, {"act_fn": "snakebeta"}, "weights, such as"),
        (lambda: generator(in_channels=20), {}, "no multiple of the VAE's 16 mel bands"),
        (lambda: with_bandwidth_extension(hop_length=96), {}, "does not run in diffusers itself"),
    ],
)
def test_a_refused_vocoder_is_named_with_the_way_out(pipeline, capsys, make, config, message):
    make().save_pretrained(pipeline / "vocoder")
    path = pipeline / "vocoder" / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | config))
    assert main(["models", "import", "ltx", "pack"]) == 1
    error = capsys.readouterr().err
    assert message in error and "--no-vocoder" in error and not Path("pack").exists()


def test_pickled_weights_are_refused_and_the_vocoder_can_be_left_out(pipeline, capsys):
    generator().save_pretrained(pipeline / "vocoder", safe_serialization=False)
    assert main(["models", "import", "ltx", "pack"]) == 1 and "only safetensors" in capsys.readouterr().err
    assert main(["models", "import", "ltx", "pack", "--no-vocoder"]) == 0
    assert not capsys.readouterr().err and melwire.load_model("pack").vocoder is None
