"""A training task: one kind of batch, coded, and judged by every loss that suits it."""

from itertools import cycle

import numpy as np
import torch
from torch import Tensor, nn

from ...codec.mdct import geometry as g
from .batches import NARROW, WIDE, Batches, BatchKind
from .clarity import Clarity
from .corpus import Corpus
from .discriminator import Adversary
from .distortion import Distortion
from .listener import Listener
from .networks import Networks
from .simulation import Coded, Simulation
from .spectra import Spectra
from .texture import Texture

QUALITY_PER_DOUBLING = 20  # of the bits that a unit of distortion is worth
PRICE_AT_ZERO = 4.0
FRAME_ERROR_WEIGHT = 0.04
# Clarity is this share of speech's error at these qualities, about 3, 8, 12 and 24 kbps. It hears no treble.
CLARITY_SHARES, CLARITY_QUALITIES = (0.65, 0.45, 0.45, 0.2), (85, 140, 160, 200)
LISTENER_EVERY = 2  # batches, since it costs as much as all the rest of a step
LISTENER_DISTANCE_WEIGHT, LISTENER_SCORE_WEIGHT = 1.8, 0.09
# The learnt judges count this much at those qualities. With few bits, naturalness is paid for in closeness.
JUDGE_WEIGHTS = (0.6, 1.4, 1.2, 0.4)


class Task(nn.Module):
    """Codes and judges batches of one kind."""

    def __init__(
        self,
        networks: Networks,
        corpus: Corpus,
        kind: BatchKind,
        random: np.random.Generator,
        listener: Listener | None = None,
        adversary: Adversary | None = None,
    ) -> None:
        super().__init__()
        self.kind, self.batches = kind, Batches(corpus, kind, random)
        self.simulation = Simulation(networks, kind.rate_hz // kind.split)
        self.distortion = Distortion(kind.rate_hz, whistles=kind is WIDE)
        self.clarity = None if kind is WIDE else Clarity(NARROW.rate_hz)
        self.texture = Texture(kind.rate_hz)
        self.listener, self.adversary = listener, adversary
        self._listens = cycle([True] + [False] * (LISTENER_EVERY - 1))

    @property
    def spectra(self) -> Spectra:
        return self.simulation.spectra

    def forward(self) -> tuple[Tensor, Coded]:
        """Without gradients, as when sampling the codec's output, the costly judges are left out."""
        batch, sides, device = self.batches.draw(), self.kind.sides, self.spectra.window.device
        audio, angles, coded_bins, qualities, noisy = (
            torch.from_numpy(x).to(device)
            for x in (batch.audio, batch.angles, batch.coded_bins, batch.qualities, batch.noisy)
        )
        seen = self.simulation.analyse(audio, sides)
        amplitude = torch.cat([seen.amplitude[:-sides], seen.amplitude[:sides]])
        amplitude = amplitude.maximum(amplitude.amax(1, keepdim=True) * 1e-4).clamp(min=1e-9)
        usual = amplitude.mean(1, keepdim=True)
        gains = qualities[..., None] - g.QUALITY_PER_LEVEL * (2 * usual.log2() + g.LEVEL_ZERO)
        coded = self.simulation(seen, gains.round(), coded_bins[:, None, None], sides, batch.syncs)

        quality = qualities[..., None] + 2 * g.QUALITY_PER_LEVEL * (amplitude / usual).log2()
        split = self.kind.split  # errors and bits are counted over 20 ms, whatever the frames' length
        amplitude, price = (x.unflatten(1, (-1, split)).mean(2) for x in (amplitude, _price(quality)))
        reference = audio[:, self.spectra.hop : -self.spectra.hop]
        heard = [_left_and_right(x, angles) for x in (reference, coded.audio)]
        error = self.distortion(*heard, amplitude, price)
        bits = split * (coded.base_bits + coded.detail_bits)
        if self.clarity:
            speech = [_at_16_khz(x, self.kind.rate_hz) for x in heard]
            shares = np.interp(batch.qualities.mean(1), CLARITY_QUALITIES, CLARITY_SHARES)
            unclear = _price(qualities.mean(1)) * self.clarity(*speech)
            error = torch.lerp(error, unclear, error.new_tensor(shares))
            weights = np.interp(batch.qualities.mean(1), CLARITY_QUALITIES, JUDGE_WEIGHTS)
            speech[1] = torch.lerp(speech[1].detach(), speech[1], error.new_tensor(weights)[:, None])
        pairs = bits[:sides] + bits[-sides:] + (error[:sides] + error[-sides:]) / 2
        # The logarithm makes a percent gained at 3 kbps count as much as one at 96.
        loss = torch.log(torch.cat([pairs, (bits + error)[sides:-sides]]) + 40).mean()
        terms = {
            "coding": loss,
            "frames": FRAME_ERROR_WEIGHT * coded.frame_error,
            **self.texture(*heard, noisy),
        }
        if self.listener and torch.is_grad_enabled() and next(self._listens):
            distance, score = self.listener(*(x[sides:] for x in speech))
            terms |= {
                "distance": LISTENER_DISTANCE_WEIGHT * distance,
                "score": -LISTENER_SCORE_WEIGHT * score,
            }
        if self.adversary and torch.is_grad_enabled():
            terms["adversary"] = self.adversary(*(x[sides:-sides:2] for x in speech))
        return torch.stack(list(terms.values())).sum(), coded


def _price(quality: Tensor) -> Tensor:
    return PRICE_AT_ZERO * torch.exp2(quality.clamp(0, g.MAX_QUALITY) / QUALITY_PER_DOUBLING)


def _at_16_khz(audio: Tensor, rate_hz: int) -> Tensor:
    """The judges of speech hear only that rate."""
    if rate_hz == NARROW.rate_hz:
        return audio
    samples = audio.shape[1] * NARROW.rate_hz // rate_hz
    return torch.as_tensor(torch.fft.irfft(torch.fft.rfft(audio, norm="forward"), samples, norm="forward"))


def _left_and_right(rows: Tensor, angles: Tensor) -> Tensor:
    sides = len(angles)
    primary, mono, side = rows.split([sides, len(rows) - 2 * sides, sides])
    cos, sin = angles.cos() * 2**0.5, angles.sin() * 2**0.5
    return torch.cat([cos * primary - sin * side, mono, sin * primary + cos * side])
