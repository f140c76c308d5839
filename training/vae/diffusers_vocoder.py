"""Export an LTX-2 pipeline's vocoder as one graph, from log-mel [B, C, T, F] to [B, C, samples]."""

import warnings
from fractions import Fraction
from pathlib import Path
from typing import Any

import torch
from diffusers.pipelines.ltx2 import vocoder as ltx2

from ...codec.errors import ModelError
from ...models.runtime import reason
from ...models.vae.mel import FrontEnd
from .components import Component
from .to_openvino import export_graph

CLASSES = ("LTX2Vocoder", "LTX2VocoderWithBWE")
TRACED_ROWS = 4


def export_vocoder(component: Component, front_end: FrontEnd, xml: Path) -> None:
    config = component.config()
    if (name := config.get("_class_name")) not in CLASSES:
        # A model of the transformers library names its class under another key.
        found = name or "".join(config.get("architectures") or ["model of an unknown class"])
        raise ModelError(f"{component} is a {found}, where only {' and '.join(CLASSES)} can be imported")
    vocoder = component.load(getattr(ltx2, name))
    channels, spare = divmod(vocoder.config.in_channels, front_end.bands)
    if spare:
        raise ModelError(
            f"{component} takes {vocoder.config.in_channels} values a row, "
            f"which is no multiple of the VAE's {front_end.bands} mel bands"
        )
    shape = channels, TRACED_ROWS, front_end.bands
    rows_per_s = Fraction(front_end.sample_rate, front_end.hop_samples)
    wanted_per_s = Fraction(vocoder.config.output_sampling_rate, _row_samples(component, vocoder, shape))
    if wanted_per_s != rows_per_s:
        raise ModelError(
            f"{component} takes {float(wanted_per_s):g} mel rows a second and the VAE gives "
            f"{float(rows_per_s):g}, so its audio would have the wrong speed"
        )
    export_graph(vocoder, shape, xml, fixed_columns=True)


def _row_samples(component: Component, vocoder: Any, shape: tuple[int, int, int]) -> int:
    """Measure it, since an upsampler's padding may add a few samples at the end."""
    channels, rows, bands = shape
    try:
        with torch.no_grad(), warnings.catch_warnings(action="ignore"):  # about diffusers' own code
            short, long = (vocoder(torch.zeros(1, channels, count, bands)) for count in (rows, rows + 1))
    except RuntimeError as error:
        raise ModelError(f"{component} does not run in diffusers itself ({reason(error)})") from error
    return int(long.shape[-1] - short.shape[-1])
