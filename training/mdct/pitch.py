"""The pitch tool (libmelwire/src/pitch.c and harmonics.c) in PyTorch. Nothing here has a gradient."""

import math
from dataclasses import dataclass

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from ...codec.mdct import geometry as g
from .spectra import dct4, earlier, fold

SEARCH_BINS, WHITENING_REACH = 128, 8
ONSET_FIT, LEAST_FIT, CONTINUITY_BONUS = 0.3, 0.24, 0.1
TOP_HARMONIC_BIN = 250
LOBE_BINS = 2.5


@dataclass
class PitchTrack:
    """Each is (row, frame, 1), and 0 where the frame is unvoiced."""

    pitch: Tensor
    glide: Tensor  # the change of pitch since the last frame, or 0 after a jump
    phase: Tensor  # of the fundamental at the frame's centre, in turns


def spacing_bins(pitch: Tensor) -> Tensor:
    return 2.5 * torch.exp2(pitch * (3 / 256))


class Pitch(nn.Module):
    averager: Tensor
    emphasis: Tensor
    probes: Tensor
    combs: Tensor
    window: Tensor
    to_bands: Tensor
    from_bands: Tensor
    centres: Tensor

    def __init__(self) -> None:
        super().__init__()
        bins, spacings = torch.arange(g.HARMONIC_BINS), spacing_bins(torch.arange(g.MAX_PITCH + 1.0))[:, None]
        low = bins[:SEARCH_BINS]
        near = ((low[:, None] - low).abs() <= WHITENING_REACH).float()
        self.register_buffer("averager", near / near.sum(0))
        self.register_buffer("emphasis", (low >= 2) / (1 + (low / 56) ** 2))
        self.register_buffer(
            "probes", (torch.cos(2 * math.pi * (low + 0.5) / spacings) * (1 - 0.6 / spacings)).T
        )
        distance = (bins + 0.5 - ((bins + 0.5) / spacings).round().clamp(min=1) * spacings).abs()
        lobes = (1 - (distance / LOBE_BINS) ** 2).clamp(min=0) ** 2
        combs = 4 * (lobes - lobes.mean(1, keepdim=True))
        combs[0] = 0
        self.register_buffer("combs", combs)
        self.register_buffer("window", torch.from_numpy(g.overlap_window(g.HARMONIC_BINS)))
        spread = torch.from_numpy(g.spread_matrix(g.MIX_CENTRES, g.HARMONIC_BINS)[: g.HARMONIC_BANDS])
        self.register_buffer("from_bands", spread)
        self.register_buffer("centres", torch.tensor(g.FINE_CENTRES[g.FINE_CENTRES < g.HARMONIC_BINS]).long())
        self.register_buffer("to_bands", (spread[:, self.centres] / spread[:, self.centres].sum(1, True)).T)

    def track(self, bin_power: Tensor, allowed: Tensor) -> PitchTrack:
        """Find each frame's pitch: the peak of the autocorrelation of its half-whitened magnitudes."""
        magnitudes = bin_power[..., :SEARCH_BINS].sqrt()
        magnitudes = magnitudes / (magnitudes.mean(-1, keepdim=True) + 1e-20)
        local = magnitudes @ self.averager
        weights = self.emphasis * torch.rsqrt(local + 0.01)
        fits = ((magnitudes - local) * weights) @ self.probes / ((magnitudes * weights).sum(-1, True) + 1e-9)
        scores = (fits * allowed).cpu().numpy()
        scores[..., 0] = 0
        steps, pitches = np.arange(g.MAX_PITCH + 1), np.zeros((len(scores), scores.shape[1] + 1), np.float32)
        for frame in range(scores.shape[1]):
            last = pitches[:, frame, None]
            nearness = (1 - np.abs(steps - last) / (2 * g.MAX_GLIDE)).clip(min=0) * (last > 0)
            best = (scores[:, frame] + CONTINUITY_BONUS * nearness).argmax(1)[:, None]
            needed = np.where((last > 0) & (np.abs(best - last) <= g.MAX_GLIDE), LEAST_FIT, ONSET_FIT)
            pitches[:, frame + 1, None] = best * (np.take_along_axis(scores[:, frame], best, 1) > needed)
        pitch = torch.from_numpy(pitches[:, 1:, None]).to(fits.device)
        change = pitch - earlier(pitch)
        glide = change * ((pitch > 0) & (earlier(pitch) > 0) & (change.abs() <= g.MAX_GLIDE))
        turns = (spacing_bins(pitch) + spacing_bins(pitch - glide)) / 4
        phase = (turns.cumsum(1) + torch.rand_like(turns[:, :1])).frac()
        return PitchTrack(pitch, glide, phase * (pitch > 0))

    def comb(self, track: PitchTrack) -> Tensor:
        """Return, for each harmonic bin, a pattern with a lobe at each harmonic and a mean of 0."""
        return self.combs[track.pitch[..., 0].long()]

    def take_comb(self, fine: Tensor, comb: Tensor) -> tuple[Tensor, Tensor]:
        """Return the fine features less the comb that fits them best, and its depth in each band."""
        low, teeth = fine[..., : len(self.centres)], comb[..., self.centres]
        mean = teeth @ self.to_bands
        covariance = (low * teeth) @ self.to_bands - (low @ self.to_bands) * mean
        depths = (covariance / (teeth**2 @ self.to_bands - mean**2 + 0.3)).clamp(0, 2)
        return fine - self.at_centres(comb * (depths @ self.from_bands)), depths

    def at_centres(self, by_bin: Tensor) -> Tensor:
        return F.pad(by_bin[..., self.centres], (0, g.FINE - len(self.centres)))

    def excitation(self, track: PitchTrack) -> Tensor:
        """Return the MDCT, at unit power, of a pulse train that follows the pitch from frame to frame."""
        now, before = spacing_bins(track.pitch), spacing_bins(track.pitch - track.glide)
        frames = (torch.arange(2 * g.HARMONIC_BINS, device=now.device) + 0.5) / g.HARMONIC_BINS - 1
        turns = track.phase + frames * (now + (now - before) * frames / 2) / 2
        angles = math.pi * (turns - turns.round()).abs().clamp(min=1e-6)
        harmonics = (TOP_HARMONIC_BIN / now).floor()
        pulses = torch.sin((2 * harmonics + 1) * angles) / torch.sin(angles) - 1
        return dct4(fold(pulses * self.window)) * (now / (2 * g.HARMONIC_BINS)).sqrt() * (track.pitch > 0)


def pitch_bits(track: PitchTrack) -> Tensor:
    """Roughly what each frame's pitch costs. No weight can change it."""
    voiced, was_voiced = track.pitch > 0, earlier(track.pitch) > 0
    return 0.3 + voiced * torch.where(was_voiced, 2.2 + 1.3 * torch.log2(1 + track.glide.abs()), 12)
