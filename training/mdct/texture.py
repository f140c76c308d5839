"""Statistics that make sound natural, though a closer match cell by cell does not bring them."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from ...codec.mdct import geometry as g
from .spectra import half_overlapping, power, real_fft

RIPPLE_MEMORY = 0.88
BIAS_BINS = 641  # 8 kHz
PERIODICITY_BANDS_HZ = ((100, 1500), (1500, 4000))
WEIGHTS = {
    "periodicity": 0.7,
    "overshoot": 0.1,
    "pauses": 0.02,
    "ripple": 20.0,
    "stripes": 0.6,
}


def _fine_part(spectra: Tensor) -> Tensor:
    return spectra - F.avg_pool1d(spectra, 49, 1, 24, count_include_pad=False)


class Texture(nn.Module):
    window: Tensor
    lag_waves: Tensor
    bands: Tensor
    usual_bias: Tensor

    def __init__(self, rate_hz: int) -> None:
        super().__init__()
        self.hop = rate_hz // g.FRAMES_PER_S
        self.register_buffer("window", torch.hann_window(4 * self.hop))
        hz = torch.arange(2 * self.hop + 1) * g.BIN_HZ / 2
        low_hz = hz[hz < PERIODICITY_BANDS_HZ[-1][1]]
        self.register_buffer(
            "lag_waves", torch.cos(2 * torch.pi * low_hz[:, None] * torch.arange(40, 230) / 16_000)
        )
        inside = [(low_hz > low) & (low_hz < high) for low, high in PERIODICITY_BANDS_HZ]
        self.register_buffer("bands", torch.stack(inside).float())
        self.register_buffer("usual_bias", torch.zeros(3, len(hz)))

    def forward(self, reference: Tensor, decoded: Tensor, noisy: Tensor) -> dict[str, Tensor]:
        """Return each statistic's weighted error over the batch. `noisy` marks the rows with steady noise."""
        scale = torch.rsqrt(reference.square().mean(1, keepdim=True) + 1e-12)
        pair = reference * scale, decoded * scale
        spectra = [power(real_fft(half_overlapping(x, 2 * self.hop) * self.window)) for x in pair]
        errors = {
            "periodicity": self._periodicity(*spectra),
            **self._biases(spectra[0], spectra[1], noisy),
            "overshoot": self._overshoot(*pair),
            "pauses": self._pauses(*pair),
        }
        return {name: WEIGHTS[name] * error for name, error in errors.items()}

    def _periodicity(self, reference: Tensor, decoded: Tensor) -> Tensor:
        """Compare each band's autocorrelation at the lag where the original's is highest."""
        a, b = (x[..., None, : len(self.lag_waves)] * self.bands for x in (reference, decoded))
        floor = 1e-5 * a.sum((-1, -2)).mean(1)[:, None, None] + 1e-9
        wanted, lags = (a @ self.lag_waves / (a.sum(-1) + floor)[..., None]).max(-1)
        found = (b * self.lag_waves.T[lags]).sum(-1) / (b.sum(-1) + floor)
        return ((found - wanted).abs() * (4 * (wanted - 0.3)).clamp(0, 1)).mean()

    def _biases(self, reference: Tensor, decoded: Tensor, noisy: Tensor) -> dict[str, Tensor]:
        """Penalise fixed patterns in the spectrum's error: the ripple of all rows, and each row's stripes.

        A measured bias is mostly chance, and squaring it would punish that. So it is multiplied by a second
        measurement: from earlier batches for the ripple, and from the row's other half for the stripes.
        """
        floor = 1e-8 * reference.mean(-1, keepdim=True) + 1e-10
        miss = torch.log((decoded + floor + 0.05 * reference) / (floor + 1.05 * reference)).clamp(max=6)
        totals = reference.sum(-1, keepdim=True)
        loud = (totals > totals.median(1, keepdim=True).values).float()
        # Noise has a pattern of its own, which the mean over all rows would hide.
        groups = loud, 1 - loud, noisy[:, None, None].expand_as(loud)
        bias = _fine_part(torch.stack([(miss * group).sum((0, 1)) / (group.sum() + 1) for group in groups]))
        ripple = (self.usual_bias * bias).sum() / (2 * BIAS_BINS)
        self.usual_bias = self.usual_bias.lerp(bias.detach().nan_to_num(), 1 - RIPPLE_MEMORY)
        early, late = (_fine_part(half[..., :BIAS_BINS].mean(1)) for half in miss.chunk(2, 1))
        return {"ripple": ripple, "stripes": (early * late).mean()}

    def _overshoot(self, reference: Tensor, decoded: Tensor) -> Tensor:
        wanted, found = (
            F.max_pool1d(x.abs(), 4 * self.hop, 2 * self.hop) + 0.1 for x in (reference, decoded)
        )
        return F.relu(torch.log2(found / wanted) - 0.3).square().mean()

    def _pauses(self, reference: Tensor, decoded: Tensor) -> Tensor:
        """A codec is not a denoiser: the quietest blocks keep their level."""
        a, b = (
            torch.log(x.unflatten(1, (-1, self.hop)).square().mean(-1) + 1e-7) for x in (reference, decoded)
        )
        quiet = (a <= a.quantile(0.25, 1, keepdim=True)).float()
        return F.smooth_l1_loss(
            (b * quiet).sum(1) / quiet.sum(1), (a * quiet).sum(1) / quiet.sum(1), beta=0.3
        )
