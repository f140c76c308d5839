"""Check the KL VAE plugin against diffusers, with published weights. Exits 1 if they differ.

python scripts/check_kl_vae.py [HUB_NAME_OR_FOLDER]

It needs the `import` extra, and downloads 335 MB. The input is the log-mel of the demo's speech, which
the pack turns into a picture. Within one window a stream must equal the whole. Beyond it the VAE's global
statistics differ from window to window, so that difference is only reported.
"""

import argparse
import sys
import tempfile
from pathlib import Path

import diffusers
import numpy as np
import torch

import melwire.cli
from melwire.audio.open_audio import read_audio
from melwire.training.vae.importing import ImportOptions, import_model

TOLERANCE = 1e-3  # of the output's range
CLIP = Path(melwire.cli.__file__).with_name("demo_clip") / "speech.flac"
SHORT_ROWS, LONG_ROWS = 200, 768  # of the spectrogram; a window has 512


def streamed(plugin, rows):
    stream = plugin.stream()
    return np.concatenate([*map(stream.push, np.array_split(rows, 7, axis=2)), stream.flush()], axis=2)


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("source", nargs="?", default="stabilityai/sd-vae-ft-mse")
    source = parser.parse_args().source
    vae = diffusers.AutoencoderKL.from_pretrained(source, use_safetensors=True).eval()
    with tempfile.TemporaryDirectory() as scratch:
        pack = Path(scratch, "pack")
        spec = import_model(source, pack, ImportOptions())
        model = melwire.load_model(pack)
        encoder, decoder = model.encoder_graph, model.decoder_plugin
    audio = np.resize(read_audio(CLIP, spec.front_end.sample_rate)[0], LONG_ROWS * spec.front_end.hop_samples)
    picture, has_failed = spec.image.from_mel(spec.front_end.transform(audio[None])), False
    for rows in SHORT_ROWS, LONG_ROWS:
        with torch.no_grad():
            latents = vae.encode(torch.from_numpy(picture[:, :, :rows])).latent_dist.mode()
            decoded = vae.decode(latents).sample
        for name, plugin, given, wanted in (
            ("encoder", encoder, picture[:, :, :rows], latents.numpy()),
            ("decoder", decoder, latents.numpy(), decoded.numpy()),
        ):
            errors = np.abs(streamed(plugin, given)[:, : wanted.shape[1]] - wanted) / np.ptp(wanted)
            has_failed |= rows == SHORT_ROWS and not errors.max() <= TOLERANCE
            print(
                f"{name}, {rows} rows: off by {errors.max():.1e} of the range, {errors.mean():.1e} on average"
            )
    return has_failed


if __name__ == "__main__":
    sys.exit(main())
