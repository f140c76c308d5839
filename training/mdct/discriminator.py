"""Small spectrogram discriminators, which learn what gives decoded speech away. Losses are least squares."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from .listener import feature_distance, half_precision
from .spectra import half_overlapping, power, real_fft

WINDOWS = (64, 320, 800)  # samples at 16 kHz, which show a voice's pulses, its onsets and its harmonics
COMPRESSION = 0.3
ADVERSARIAL_WEIGHT, MATCHING_WEIGHT = 0.4, 1.4  # more costs closeness once the discriminators have learnt
LEARNING_RATE = 6e-4
POWER_FLOOR = 1e-7  # of the mean


class _Discriminator(nn.Module):
    window: Tensor

    def __init__(self, size: int) -> None:
        super().__init__()
        self.register_buffer("window", torch.hann_window(size))
        self.places = nn.Parameter(torch.zeros(1, 32, 1, size // 4))  # tells the layers the frequency
        self.first = nn.Conv2d(3, 32, (3, 5), (1, 2), (1, 2))
        self.layers = nn.ModuleList(nn.Conv2d(32, 32, 3, stride, 1) for stride in ((1, 2), (2, 1), (1, 2)))
        self.verdict = nn.Conv2d(32, 1, 3, 1, 1)

    def forward(self, audio: Tensor) -> list[Tensor]:
        """Return each layer's features, and last a verdict for each patch."""
        size = len(self.window)
        parts = real_fft(half_overlapping(audio, size // 2) * (self.window * size**-0.5))
        levels = torch.log(power(parts) + POWER_FLOOR)
        # Levels alone cannot tell pulses from noise of the same colour.
        real, imaginary = parts * (2 * torch.exp(levels * ((COMPRESSION - 1) / 2)))
        planes = torch.stack([levels / 3 + 2, real, imaginary], -1)[:, :, :-1].permute(0, 3, 1, 2)
        with half_precision(audio.device):
            x = self.first(planes.contiguous(memory_format=torch.channels_last))
            features = [F.leaky_relu_(x + self.places.to(x.dtype), 0.2)]
            for layer in self.layers:
                features.append(F.leaky_relu_(layer(features[-1]), 0.2))
            return [*features[1:], self.verdict(features[-1]).float()]


class Adversary(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.discriminators = nn.ModuleList(map(_Discriminator, WINDOWS)).to(
            memory_format=torch.channels_last
        )  # type: ignore[call-overload]
        self.optimiser = torch.optim.Adam(self.parameters(), LEARNING_RATE, (0.8, 0.99))

    def forward(self, reference: Tensor, decoded: Tensor) -> Tensor:
        """Learn from the batch; return the codec's loss for being told apart, and for other features."""
        scale = torch.rsqrt(reference.square().mean(1, keepdim=True) + 1e-12)
        reference, decoded = reference * scale, decoded * scale
        heard, weights = decoded.detach().requires_grad_(), list(self.parameters())
        total, gradient = decoded.new_zeros(()), torch.zeros_like(decoded)
        self.optimiser.zero_grad()
        for discriminator in self.discriminators:
            # One pass forwards serves both players, and each takes only its own gradient from it.
            real, fake = discriminator(reference), discriminator(heard)
            loss = ADVERSARIAL_WEIGHT * (fake[-1] - 1).square().mean()
            loss = (loss + MATCHING_WEIGHT * feature_distance(fake[:-1], real[:-1])) / len(WINDOWS)
            total += loss.detach()
            gradient += torch.autograd.grad(loss, heard, retain_graph=True)[0]
            ((real[-1] - 1).square().mean() + fake[-1].square().mean()).backward(inputs=weights)
        if nn.utils.clip_grad_norm_(self.parameters(), 10).isfinite():
            self.optimiser.step()
        return total + ((decoded - decoded.detach()) * gradient).sum()
