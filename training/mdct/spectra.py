"""The codec's transforms and features in PyTorch. Tensors are (row, frame, bin) unless said otherwise."""

import math
from functools import cache
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from ...codec.mdct import geometry as g


@cache
def _dct_twiddle(size: int, device: torch.device) -> Tensor:
    angle = -math.pi * (torch.arange(size // 2, dtype=torch.float64) + 0.125) / size
    return torch.exp(1j * angle).mul((2 / size) ** 0.25).to(device, torch.complex64)


def dct4(x: Tensor) -> Tensor:
    twiddle = _dct_twiddle(x.shape[-1], x.device)
    y = torch.fft.fft(torch.complex(x[..., ::2], x[..., 1::2].flip(-1)) * twiddle) * twiddle
    return torch.stack([y.real, -y.imag.flip(-1)], -1).flatten(-2)


def fold(windowed: Tensor) -> Tensor:
    """Alias two blocks into the one whose DCT-IV is their MDCT."""
    a, b, c, d = windowed.chunk(4, -1)
    return torch.cat([-c.flip(-1) - d, a - b.flip(-1)], -1)


class _Dct4(torch.autograd.Function):
    """The orthonormal DCT-IV is its own transpose, which beats tracing it."""

    @staticmethod
    def forward(ctx: Any, x: Tensor) -> Tensor:
        return dct4(x)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> Tensor:
        return dct4(gradient)


class _RealFft(torch.autograd.Function):
    """PyTorch differentiates rfft with a full complex transform; irfft does it in a third of the time."""

    @staticmethod
    def forward(ctx: Any, x: Tensor) -> Tensor:
        spectrum = torch.fft.rfft(x)
        return torch.stack([spectrum.real, spectrum.imag])

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> Tensor:
        spectrum = torch.complex(gradient[0], gradient[1])
        spectrum[..., :: spectrum.shape[-1] - 1] *= 2
        return torch.as_tensor(torch.fft.irfft(spectrum) * (spectrum.shape[-1] - 1))


def real_fft(x: Tensor) -> Tensor:
    """Return the real and imaginary parts, stacked first, of an even number of samples."""
    return torch.as_tensor(_RealFft.apply(x))  # type: ignore[no-untyped-call]


def power(parts: Tensor) -> Tensor:
    return (parts * parts).sum(0)


def half_overlapping(x: Tensor, hop: int) -> Tensor:
    """Cut the last axis into windows of 2 * hop, hop apart."""
    blocks = x[..., : x.shape[-1] // hop * hop].unflatten(-1, (-1, hop))
    return torch.cat([blocks[..., :-1, :], blocks[..., 1:, :]], -1)


def earlier(x: Tensor, frames: int = 1) -> Tensor:
    return F.pad(x, (0, 0, frames, 0))[..., :-frames, :]


def partner(x: Tensor, sides: int) -> Tensor:
    """Return the primary's values in each side's row, and zeros elsewhere."""
    return torch.cat([x.new_zeros(len(x) - sides, *x.shape[1:]), x[:sides]])


class Spectra(nn.Module):
    """Analysis and synthesis at one sample rate, whose hop must be a multiple of 4."""

    window: Tensor
    subframe_window: Tensor
    level_weights: Tensor
    to_fine: Tensor
    to_temporal: Tensor
    from_fine: Tensor
    from_step: Tensor
    from_mix: Tensor
    from_temporal: Tensor

    def __init__(self, rate_hz: int) -> None:
        super().__init__()
        self.hop = rate_hz // g.FRAMES_PER_S
        self.quarter = self.hop // g.SUBFRAMES
        fine = g.spread_matrix(g.FINE_CENTRES, self.hop)
        subframes = g.spread_matrix(g.TEMPORAL_CENTRES, self.quarter + 1)
        tables = {
            "window": g.overlap_window(self.hop),
            "subframe_window": g.overlap_window(self.quarter),
            "level_weights": g.LEVEL_WEIGHTS,
            "to_fine": fine.T * g.FINE_POOL_GAINS,
            "to_temporal": subframes.T * g.TEMPORAL_POOL_GAINS / (self.hop * self.quarter),
            "from_fine": fine,
            "from_step": g.spread_matrix(g.STEP_CENTRES, self.hop),
            "from_mix": g.spread_matrix(g.MIX_CENTRES, self.hop),
            "from_temporal": subframes,
        }
        for name, table in tables.items():
            self.register_buffer(name, torch.tensor(np.ascontiguousarray(table), dtype=torch.float32))

    def analyse(self, frames: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Return the MDCT bins of each pair of blocks, their power, and that in fine and temporal bands."""
        windowed = frames * (self.window * self.hop**-0.5)
        a, b, c, d = windowed.chunk(4, -1)
        bins = dct4(fold(windowed))
        quadrature = dct4(torch.cat([b + a.flip(-1), c - d.flip(-1)], -1))
        fine = (0.75 * bins**2 + 0.25 * quadrature**2) @ self.to_fine
        subframes = power(self.subframe_spectra(frames[..., : self.hop + self.quarter])) @ self.to_temporal
        return bins, bins**2 + quadrature**2, torch.cat([fine, subframes.flatten(-2)], -1)

    def subframe_spectra(self, segments: Tensor) -> Tensor:
        return real_fft(half_overlapping(segments, self.quarter) * self.subframe_window)

    def synthesise(self, bins: Tensor) -> Tensor:
        """Return each finished block with the first, hardly aliased, quarter of the block after it."""
        late, early = torch.as_tensor(_Dct4.apply(bins)).chunk(2, -1)  # type: ignore[no-untyped-call]
        rising, falling = (self.window * self.hop**0.5).chunk(2)
        first = torch.cat([early, -early.flip(-1)], -1) * rising
        second = torch.cat([late.flip(-1), late], -1) * -falling
        return torch.cat([second[:, :-1] + first[:, 1:], second[:, 1:, : self.quarter]], -1)

    def restore_envelope(self, segments: Tensor, unit: Tensor, targets: Tensor, strengths: Tensor) -> Tensor:
        """Move each subframe's bands towards their target levels; return audio as (row, sample)."""
        spectra = self.subframe_spectra(segments)
        measured = relative_log2((power(spectra) @ self.to_temporal).flatten(-2), unit)
        shortfall = (targets - measured).clamp(-6, 2)
        gains = torch.exp2(torch.sigmoid(strengths) * shortfall) - 1
        change = spectra * (gains.unflatten(-1, (g.SUBFRAMES, -1)) @ self.from_temporal)
        pieces = torch.fft.irfft(torch.complex(*change.unbind(0))) * self.subframe_window
        first, second = pieces.flatten(1, 2).chunk(2, -1)
        return segments[..., : self.hop].flatten(1).add((first + earlier(second)).flatten(1))


def relative_log2(band_power: Tensor, unit: Tensor) -> Tensor:
    """Return log2 amplitudes in units of the frame's level, above the format's floor."""
    return 0.5 * torch.log2(band_power / unit**2 + 4.0**g.FLOOR_LOG2)
