"""Train mel-vae: a VAE whose posterior is one quantiser step wide, so its KL term is its bitrate."""

import math
import time
from collections.abc import Callable
from pathlib import Path

import torch
from torch import Tensor, nn

from ...models.vae.entropy import OWN_STEP
from ...models.vae.mel import FrontEnd
from ...models.vae.model import ENCODER_FILE
from ..mdct.optimiser import Soap
from . import autoencoder as network
from .excerpts import Excerpts
from .packing import DECODER_FILE, Conventions, write_pack
from .samples import recorded_samples
from .to_openvino import export_graph

# Half of LTX-2's window: Griffin-Lim makes clearer speech from it.
FRONT_END = FrontEnd(fft_samples=512)
IMAGE_CENTRE, IMAGE_SPREAD = -6.0, 2.5
BITS_PER_ROW = 38  # 25 rows a second, and room for the container
BATCH, BATCH_ROWS = 10, 4 * 26 - 3
LEARNING_RATE, WARM_UP_STEPS, DECAY_FROM = 2.5e-3, 40, 0.4
AUDIBLE_RANGE = 3.5  # in natural-log units under an excerpt's loud parts; errors there count most
REPORT_EVERY_S = 30
CALIBRATION_S = 2400


def _round(x: Tensor) -> Tensor:
    return x + (x.round() - x).detach()


class MelVae(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.encoder, self.decoder = network.encoder(), network.decoder()
        shape = (network.LATENT_CHANNELS, 1, network.COLUMNS)
        # The entropy coder's model: a logistic around a share of the row before.
        self.carry = nn.Parameter(torch.full(shape, 0.05))
        self.log_spread = nn.Parameter(torch.zeros(shape))

    def _bits(self, residual: Tensor) -> Tensor:
        sharpness, distance = torch.exp(-(8 * self.log_spread).clamp(-4, 4)), residual.abs()
        mass = torch.sigmoid((0.5 - distance) * sharpness) - torch.sigmoid((-0.5 - distance) * sharpness)
        return -torch.log2(mass + 1e-9).sum((1, 3)).mean()

    def forward(self, mel: Tensor) -> tuple[Tensor, Tensor, float]:
        """Return the decoded log-mel, a row's bits as a smooth function, and its bits after rounding."""
        latents = self.encoder((mel - IMAGE_CENTRE) / IMAGE_SPREAD)
        rounded = _round(latents)
        predicted = _round((4 * self.carry).clamp(0, 1) * rounded[:, :, :-1])
        residual = latents[:, :, 1:] - predicted
        smooth_bits = self._bits(residual + torch.rand_like(residual) - 0.5)
        with torch.no_grad():
            bits = self._bits(residual.round()).item()
        return self.decoder(rounded) * IMAGE_SPREAD + IMAGE_CENTRE, smooth_bits, bits


def _distortion(decoded: Tensor, mel: Tensor) -> Tensor:
    audible = (2 * mel).flatten(1).logsumexp(1).sub(math.log(mel[0].numel())).div(2) - AUDIBLE_RANGE
    audible = audible[:, None, None, None]
    loud_error = torch.logaddexp(decoded, audible) - torch.logaddexp(mel, audible)
    return 0.4 * (decoded - mel).abs().mean() + (loud_error.abs() + loud_error.square()).mean()


def train(excerpts: Excerpts, cpu_minutes: float, report: Callable[[str], None]) -> MelVae:
    model = MelVae()
    optimiser = Soap(model.parameters())
    started_s, reported_s, price = time.process_time(), 0.0, 2e-4
    while (progress := (spent_s := time.process_time() - started_s) / (60 * cpu_minutes)) < 1:
        mel = torch.from_numpy(excerpts.draw(BATCH, BATCH_ROWS))
        decoded, smooth_bits, bits = model(mel)
        (_distortion(decoded, mel) + price * smooth_bits).backward()
        if not nn.utils.clip_grad_norm_(model.parameters(), 1.0).isfinite():
            model.zero_grad()
            continue
        warm = min(1, (optimiser.steps + 1) / WARM_UP_STEPS)
        optimiser.step(LEARNING_RATE * warm * min(1, (1.005 - progress) / (1 - DECAY_FROM)))
        # The rate comes down slowly, since a latent that falls silent early never comes back.
        wanted_bits = BITS_PER_ROW * (1 + 1.5 * max(0, 1 - progress / 0.3))
        price *= (max(bits, 1) / wanted_bits) ** 0.015
        if spent_s - reported_s > REPORT_EVERY_S:
            error_db = (decoded - mel).abs().mean().item() * 20 / math.log(10)
            report(
                f"{spent_s / 60:.1f} min, step {optimiser.steps}: {error_db:.2f} dB at {bits:.0f} bits a row"
            )
            reported_s = spent_s
    return model.eval()


def save_pack(model: MelVae, folder: Path, audio: Path) -> None:
    """Fill an empty folder, with the entropy model fitted to the recordings in `audio`."""
    for module, shape, name in (
        (model.encoder, (1, BATCH_ROWS, network.BANDS), ENCODER_FILE),
        (model.decoder, (network.LATENT_CHANNELS, 8, network.COLUMNS), DECODER_FILE),
    ):
        export_graph(module, shape, folder / name, half=True, fixed_columns=True)
    # The decoder has only ever seen whole steps, so finer ones would spend bits for nothing.
    conventions = Conventions(FRONT_END, (0,), IMAGE_CENTRE, IMAGE_SPREAD, step=1.0, finest_step=OWN_STEP)
    write_pack(
        folder, folder.name, conventions, recorded_samples(audio, FRONT_END.sample_rate, CALIBRATION_S)
    )
