"""Export a diffusers VAE's two halves."""

from pathlib import Path
from typing import Any

import diffusers
import numpy as np
import torch

from ...codec.errors import ModelError
from ...models.vae.mel import FrontEnd
from ...models.vae.model import ENCODER_FILE
from .components import Component
from .packing import DECODER_FILE, Conventions
from .to_openvino import export_graph

LTX, TINY, KL = CLASSES = ("AutoencoderKLLTX2Audio", "AutoencoderTiny", "AutoencoderKL")
SUBFOLDERS = (None, "audio_vae", "vae")
TRACED_ROWS = 32


class _Half(torch.nn.Module):
    def __init__(self, vae: Any, encodes: bool) -> None:
        super().__init__()
        self.vae, self.encodes = vae, encodes

    def forward(self, rows: torch.Tensor) -> Any:
        if not self.encodes:
            return self.vae.decode(rows, return_dict=False)[0]
        encoded = self.vae.encode(rows, return_dict=False)[0]
        return encoded if isinstance(encoded, torch.Tensor) else encoded.mode()


def find_vae(source: str, subfolder: str | None = None) -> tuple[Component, str]:
    """Return where the VAE is, and its class's name."""
    failures = []
    for place in (subfolder,) if subfolder else SUBFOLDERS:
        component = Component(source, place)
        try:
            name = component.config().get("_class_name")
        except ModelError as error:
            failures.append(error)
            continue
        if name not in CLASSES:
            raise ModelError(
                f"{component} is a {name}, which cannot be imported; choose from {', '.join(CLASSES)}"
            )
        return component, name
    raise ModelError(
        f"no VAE was found in {source} ({failures[0]}); check the name, or give `subfolder=NAME`"
    )


def _conventions(vae: Any, features: int) -> Conventions:
    config = vae.config
    if type(vae).__name__ == LTX:
        front_end = FrontEnd(
            config.sample_rate, hop_samples=config.mel_hop_length, bands=config.mel_bins or 64
        )
        if len(vae.latents_mean) != features:  # diffusers sizes these by the network's width
            return Conventions(front_end)
        mean, std = tuple(vae.latents_mean.tolist()), tuple(vae.latents_std.tolist())
    else:
        front_end = FrontEnd()
        mean = tuple(config.get("latents_mean") or [config.get("shift_factor") or 0.0])
        std = tuple((np.array(config.get("latents_std") or [1.0]) / config.scaling_factor).tolist())
    return Conventions(front_end, latent_mean=mean, latent_std=std)


def export_vae(component: Component, class_name: str, folder: Path) -> Conventions:
    vae = component.load(getattr(diffusers, class_name))
    shape = (vae.config.in_channels, TRACED_ROWS, vae.config.get("mel_bins") or FrontEnd().bands)
    export_graph(_Half(vae, encodes=True), shape, folder / ENCODER_FILE)
    with torch.no_grad():
        _, channels, rows, columns = _Half(vae, encodes=True)(torch.zeros(1, *shape)).shape
    export_graph(_Half(vae, encodes=False), (channels, rows, columns), folder / DECODER_FILE)
    return _conventions(vae, channels * columns)
