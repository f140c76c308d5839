"""The detail layer (libmelwire/src/detail_layer.c and dequantise.c) in PyTorch."""

from dataclasses import dataclass

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from ...codec.mdct import geometry as g
from ...codec.types import Floats
from .gradients import bounded, rounding_gradient
from .spectra import Spectra, earlier, partner
from .tones import predict_tones

MIN_BIN_SCALE = 1 / 16
LATER_THRESHOLD = 0.55  # where magnitudes above 1 round up
SOFTNESS = 0.07
MEMORY_DECAY = 0.75


@dataclass
class Voice:
    """What the pitch tool gives the detail layer, in the harmonic bins."""

    comb: Tensor
    excitation: Tensor
    voiced: Tensor


@dataclass
class Quantised:
    """Each is (row, frame, bin). The prediction and the signs are in steps."""

    step: Tensor
    predicted: Tensor
    unpredicted_share: Tensor
    signs: Tensor
    magnitudes: Tensor
    nudge: Tensor  # zeros that carry the gradient of rounding
    scales: Tensor
    bits: Tensor
    small: Tensor  # under one step


def _predict(scaled: Tensor, steps: Tensor, threshold: Tensor) -> tuple[Tensor, Tensor]:
    thresholds, above = threshold[..., : g.TONE_BINS].detach().cpu().numpy(), scaled.shape[-1] - g.TONE_BINS

    def quantise(residual: Floats, frame: int) -> Floats:
        size = np.abs(residual)
        return np.sign(residual) * np.where(
            size < 1, size > thresholds[:, frame], np.floor(size + 1 - LATER_THRESHOLD)
        )

    value, share = predict_tones(scaled[..., : g.TONE_BINS], steps[..., : g.TONE_BINS], quantise)
    return F.pad(value, (0, above)), F.pad(share, (0, above), value=1)


def _saturated(wanted: Tensor) -> Tensor:
    """A bin that rounded to zero cannot have been much over half a step."""
    return wanted * torch.rsqrt(1 + 4 * wanted * wanted)


def _neighbours(x: Tensor) -> Tensor:
    padded = F.pad(x, (1, 1))
    return padded[..., 2:] + padded[..., :-2]


def _bin_contexts(magnitudes: Tensor, sides: int) -> list[Tensor]:
    magnitudes = magnitudes.clamp(max=1023)
    frames = torch.arange(magnitudes.shape[1], device=magnitudes.device)
    age = frames[:, None] - frames - 2
    memory = ((1 - MEMORY_DECAY) * MEMORY_DECAY ** age.clamp(min=0) * (age >= 0)) @ magnitudes
    last, lower, primary = earlier(magnitudes), F.pad(magnitudes, (2, 0)), partner(magnitudes, sides)
    return [last, _neighbours(last), 2 * memory, 2 * lower[..., 1:-1] + lower[..., :-2], primary]


def _harmonic(spectra: Spectra, bands: Tensor) -> Tensor:
    return bands @ spectra.from_mix[: g.HARMONIC_BANDS, : g.HARMONIC_BINS]


def _all_bins(spectra: Spectra, harmonic_bins: Tensor, above: float) -> Tensor:
    return F.pad(harmonic_bins, (0, spectra.hop - g.HARMONIC_BINS), value=above)


def quantise(
    spectra: Spectra, exact: Tensor, unit: Tensor, heads: tuple[Tensor, ...], voice: Voice, sides: int
) -> Quantised:
    """Round and price every bin. `heads` are the entropy model's outputs."""
    log_scale, log_step, dead_zone, log_weights, depths = heads
    step = torch.exp2(bounded(log_step, -16, 10) @ spectra.from_step)
    threshold = (0.5 + 0.5 * torch.sigmoid(dead_zone - 1)) @ spectra.from_mix
    predicted, unpredicted_share = _predict(exact / step, step * unit, threshold)
    residual = exact - predicted * step.detach()
    scaled = residual.abs() / step
    small, floor = scaled.detach() < 1, scaled.detach().floor()
    up = scaled - floor > torch.where(small, threshold, LATER_THRESHOLD)
    magnitudes, nudge = floor + up, rounding_gradient(scaled, threshold, SOFTNESS)

    teeth = _all_bins(spectra, torch.exp2(bounded(voice.comb * _harmonic(spectra, depths), -3, 3)), 1)
    scales = torch.exp2(bounded(log_scale, -10, 8)) @ spectra.from_fine
    scales = scales * teeth * unpredicted_share + MIN_BIN_SCALE
    weights = torch.exp2(bounded(log_weights, -12, 1)).split(g.MIX, -1)
    for weight, context in zip(weights, _bin_contexts(magnitudes, sides), strict=True):
        scales = scales + (weight @ spectra.from_mix) * context
    slope = 1 / scales
    low, middle, high = (torch.sigmoid((edge - floor) * slope) for edge in (0.5, -0.5, -1.5))
    down_bits, up_bits = -torch.log2(low - middle + 2e-6), -torch.log2(middle - high + 2e-6)
    bits = torch.where(up, up_bits, down_bits) + (up_bits - down_bits).detach() * nudge
    return Quantised(
        step, predicted, unpredicted_share, residual.sign(), magnitudes, nudge, scales, bits, small
    )


def dequantise(
    spectra: Spectra, bins: Quantised, fill: Tensor, controls: Tensor, voice: Voice, voice_controls: Tensor
) -> Tensor:
    """Move coded bins to their centroids, and fill the others with noise and harmonics."""
    shift, shift_by_scale, log_share, log_near = controls.split(g.MIX, -1)
    shift, shift_by_scale = (0.5 * torch.tanh(x) @ spectra.from_mix for x in (shift, shift_by_scale))
    share = torch.exp2((log_share - 3).clamp(max=2)) @ spectra.from_mix
    near = (torch.exp2(log_near.clamp(max=2)) - 1) @ spectra.from_mix
    busy, nonzero = (bins.scales / (1 + bins.scales)).detach(), bins.magnitudes.clamp(max=1)
    centre = (shift + shift_by_scale * busy) / bins.magnitudes.clamp(min=1)
    wanted = (fill @ spectra.from_fine) / bins.step + share * (busy - MIN_BIN_SCALE / (1 + MIN_BIN_SCALE))
    wanted, neighbours = wanted * bins.unpredicted_share, _neighbours(nonzero) / 2

    depth, voicing, log_gain, log_near = voice_controls.chunk(4, -1)
    voicing = torch.sigmoid(voicing.clamp(-12, 12)) * voice.voiced
    pulse_near = (
        _harmonic(spectra, torch.exp2(log_near.clamp(max=2)) - 1) * neighbours[..., : g.HARMONIC_BINS]
    )
    pulse_share = _harmonic(spectra, voicing * torch.exp2(log_gain.clamp(max=3))) * (1 + pulse_near)
    pulses = _saturated(wanted[..., : g.HARMONIC_BINS]) * pulse_share * voice.excitation
    teeth = _all_bins(spectra, torch.exp2((_harmonic(spectra, depth) * voice.comb).clamp(-6, 6)), 1)
    noise = _saturated(wanted * teeth) * _all_bins(spectra, _harmonic(spectra, 1 - voicing), 1)
    noise = noise * (1 + near * neighbours) * (torch.randint_like(noise, 2) * 2 - 1)

    coded = nonzero + bins.small * bins.nudge
    filled = (1 - coded) * (noise + _all_bins(spectra, pulses, 0))
    values = bins.signs * (bins.magnitudes + bins.nudge + coded * centre) + filled
    return values * bins.step + bins.predicted * bins.step.detach()
