"""Import from diffusers, on modules with seeded weights, and the recipe of mel-vae."""

import json
import shutil

import numpy as np
import pytest
import soundfile

import melwire
from melwire.codec.errors import ModelError
from melwire.models import load_model, open_graph
from melwire.models.graphs import Family
from melwire.training.vae.importing import ImportOptions, import_model

need = pytest.importorskip
torch, diffusers = need("torch"), need("diffusers")


def ltx():
    vae = diffusers.AutoencoderKLLTX2Audio(base_channels=8, latent_channels=1, mel_bins=32)
    vae.latents_mean.normal_(), vae.latents_std.uniform_(0.5, 2)
    return vae


def tiny():
    widths = {"encoder_block_out_channels": (8,) * 4, "decoder_block_out_channels": (8,) * 4}
    return diffusers.AutoencoderTiny(latent_channels=16, **widths)


def kl():
    blocks = {"down_block_types": ("DownEncoderBlock2D",) * 4, "up_block_types": ("UpDecoderBlock2D",) * 4}
    return diffusers.AutoencoderKL(block_out_channels=(8,) * 4, norm_num_groups=2, shift_factor=0.1, **blocks)


def seeded(make):
    torch.manual_seed(0)
    return make().eval()


def in_chunks(graph, rows):
    stream = graph.stream()
    return np.concatenate([*map(stream.push, np.split(rows, [1, 2, 3, 7, 7, 20], 2)), stream.flush()], 2)


@pytest.fixture(
    scope="module",
    params=[(ltx, Family.CAUSAL), (tiny, Family.FINITE), (kl, Family.GLOBAL)],
    ids=["ltx", "tiny", "kl"],
)
def imported(request, tmp_path_factory):
    (make, family), folder = request.param, tmp_path_factory.mktemp("import")
    vae = seeded(make)
    vae.save_pretrained(folder / "pipeline" / "vae")
    if make is not ltx:
        (folder / "pipeline" / "vocoder").mkdir()
    reported = []
    import_model(str(folder / "pipeline"), folder / "pack", ImportOptions(), reported.append)
    (left_out,) = reported
    assert ("no vocoder was found" if make is ltx else "vocoder is left out") in left_out
    model = load_model(folder / "pack")
    assert model.encoder_graph.family is model.decoder_plugin.family is family
    return vae, model


@pytest.mark.parametrize("length", [8, 403])
@torch.no_grad()
def test_a_streamed_pack_agrees_with_its_diffusers_module(imported, length):
    vae, model = imported
    rows = torch.randn(2, vae.config.in_channels, length, model.spec.front_end.bands)
    encoded = vae.encode(rows)
    latents = encoded.latents if "latents" in encoded else encoded.latent_dist.mean
    np.testing.assert_allclose(in_chunks(model.encoder_graph, rows.numpy()), latents, atol=1e-4, rtol=0)
    latents = torch.randn_like(latents)
    np.testing.assert_allclose(
        in_chunks(model.decoder_plugin, latents.numpy()), vae.decode(latents).sample, atol=1e-4, rtol=0
    )


def test_the_manifest_holds_the_models_conventions(imported):
    vae, model = imported
    latents, channel_map = model.spec.latents, model.spec.image.channel_map
    if isinstance(vae, diffusers.AutoencoderKLLTX2Audio):
        wanted = (0, 1), vae.latents_mean, vae.latents_std
    else:
        wanted = (0, 0, 0), [vae.config.shift_factor], [1 / vae.config.scaling_factor]
    for found, values in zip((channel_map, latents.mean, latents.std), wanted, strict=True):
        np.testing.assert_allclose(found, values)
    data = melwire.encode(np.random.default_rng(0).normal(0, 0.1, (8000, 2)), 16_000, model=model)
    assert melwire.decode_frames(data, model=model).shape == (26, 2, model.spec.front_end.bands)


@torch.no_grad()
def test_the_full_size_ltx_2_pair_streams_exactly(tmp_path):
    from melwire.training.vae.to_openvino import export_graph

    vae = seeded(diffusers.AutoencoderKLLTX2Audio)
    for module, shape, context_rows, rows in (
        (vae.encoder, (2, 8, 64), 104, 22),
        (vae.decoder, (8, 2, 16), 33, 8),
    ):
        export_graph(module, shape, tmp_path / f"{rows}.xml")
        graph, x = open_graph(tmp_path / f"{rows}.xml"), torch.randn(1, shape[0], rows, shape[2])
        assert graph.family is Family.CAUSAL
        assert (graph.contract.context_rows, graph.contract.lookahead_rows) == (context_rows, 0)
        found = in_chunks(graph, x.numpy())
        np.testing.assert_allclose(found, graph.run(x.numpy()), atol=1e-5, rtol=0)
        np.testing.assert_allclose(found, module(x), atol=1e-4, rtol=0)
    shutil.rmtree(tmp_path)  # 200 MB


def test_a_hub_name_is_resolved_by_the_hubs_client(tmp_path, monkeypatch):
    from huggingface_hub import constants

    from melwire.training.vae.from_diffusers import find_vae

    repository, commit, vae = tmp_path / "models--someone--vae", "0" * 40, seeded(tiny)
    vae.save_pretrained(repository / "snapshots" / commit)
    (repository / "refs").mkdir()
    (repository / "refs" / "main").write_text(commit)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    component, name = find_vae("someone/vae")
    assert all(map(torch.equal, component.load(getattr(diffusers, name)).parameters(), vae.parameters()))
    with pytest.raises(ModelError, match="someone/else"):
        import_model("someone/else", tmp_path / "pack", ImportOptions())


def test_pickled_weights_are_refused(tmp_path):
    seeded(tiny).save_pretrained(tmp_path / "vae", safe_serialization=False)
    with pytest.raises(ModelError, match="only safetensors"):
        import_model(str(tmp_path / "vae"), tmp_path / "pack", ImportOptions())
    assert [path.name for path in tmp_path.iterdir()] == ["vae"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"_class_name": "UNet2DModel"}, "UNet2DModel"),
        ({"num_decoder_blocks": [3, 3, 3, 3]}, "cannot be loaded|lacks"),
    ],
)
def test_another_class_or_missing_weights_are_named(tmp_path, change, message):
    seeded(tiny).save_pretrained(tmp_path)
    config = tmp_path / "config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | change))
    with pytest.raises(ModelError, match=message):
        import_model(str(tmp_path), tmp_path / "pack", ImportOptions())


def test_the_recipe_learns_and_its_pack_equals_the_network(tmp_path, monkeypatch):
    from melwire.training.vae import recipe
    from melwire.training.vae.excerpts import Excerpts

    random, ticks = np.random.default_rng(0), iter(range(100))
    (tmp_path / "pack").mkdir()
    soundfile.write(
        tmp_path / "tone.wav", np.sin(np.arange(48_000) / 3) / 5 + random.normal(0, 1e-3, 48_000), 16_000
    )
    monkeypatch.setattr(recipe, "BATCH", 1)
    monkeypatch.setattr(recipe.time, "process_time", lambda: next(ticks))  # a step a second, on any machine
    excerpts = Excerpts(tmp_path, recipe.FRONT_END, random)
    untrained = seeded(recipe.MelVae)
    trained = recipe.train(excerpts, 0.4, print)
    monkeypatch.undo()
    recipe.save_pack(trained, tmp_path / "pack", tmp_path)
    mel = torch.from_numpy(excerpts.draw(4, 41))
    with torch.no_grad():
        assert (trained(mel)[0] - mel).abs().mean() < (untrained(mel)[0] - mel).abs().mean()
        found = in_chunks(load_model(tmp_path / "pack").encoder_graph, mel.numpy())
        np.testing.assert_allclose(found, trained.encoder(mel), atol=0.05)
