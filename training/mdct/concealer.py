"""A one-layer causal transformer over the latents, which predicts how the spectrum goes on after a loss.

Each frame is two tokens: the nearest of 512 typical latent vectors, and the change in level.
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from ...codec.mdct import geometry as g
from ...codec.mdct.geometry import FADE

SHAPES, MAX_RISE = 512, 15
WIDTH, HEADS, ROTARY_BASE = 32, 2, 1e6
EPOCHS, ROWS_PER_STEP, LEARNING_RATE = 6, 48, 6e-3
LOUDNESS_EXPONENT = 0.23
ADDED_SOUND_COST = 1.5  # of sound that should not be there, over sound that is missing


def _normalised(x: Tensor) -> Tensor:
    return x * torch.rsqrt(x.square().mean(-1, keepdim=True) + 1e-6)


def _rotated(x: Tensor) -> Tensor:
    half = WIDTH // HEADS // 2
    angles = torch.arange(x.shape[-2])[:, None] * ROTARY_BASE ** (-torch.arange(half) / half)
    a, b = x.chunk(2, -1)
    return torch.cat([a * angles.cos() - b * angles.sin(), b * angles.cos() + a * angles.sin()], -1)


class LossConcealer(nn.Module):
    importance: Tensor
    codebook: Tensor

    def __init__(self, latents: Tensor, importance: Tensor) -> None:
        """`latents` is a sample to make the codebook from, and `importance` weighs each in a distance."""
        super().__init__()
        points = latents.flatten(0, -2)[:40_000] * importance
        codebook = points[torch.randint(len(points), (SHAPES,))]
        for _ in range(8):
            members = F.one_hot(torch.cdist(points, codebook).argmin(1), SHAPES).float()
            codebook = (members.T @ points + 0.01 * codebook) / (members.sum(0)[:, None] + 0.01)
        self.register_buffer("importance", importance)
        self.register_buffer("codebook", codebook)
        self.embedding = nn.Embedding(SHAPES + 2 * MAX_RISE + 1, WIDTH)
        self.embedding.weight.data *= 0.1
        self.attend, self.attended = nn.Linear(WIDTH, 3 * WIDTH, False), nn.Linear(WIDTH, WIDTH, False)
        self.widen, self.narrow = nn.Linear(WIDTH, 4 * WIDTH, False), nn.Linear(2 * WIDTH, WIDTH, False)
        self.head = nn.Linear(WIDTH, len(FADE) * g.STEP)

    def tokens(self, history: Tensor) -> Tensor:
        """`history` is (row, frame, latents then level)."""
        latents, levels = history[..., :-1] * self.importance, history[..., -1]
        shapes = (latents @ self.codebook.T - self.codebook.square().sum(1) / 2).argmax(-1)
        rises = (levels - torch.cat([levels[:, :1], levels[:, :-1]], 1)).clamp(-MAX_RISE, MAX_RISE).long()
        return torch.stack([shapes, SHAPES + MAX_RISE + rises], -1).flatten(1)

    def gains(self, tokens: Tensor) -> Tensor:
        """Return, after each frame, (frames into a gap, step bands) of gain on the last spectrum."""
        x = self.embedding(tokens)
        query, key, value = self.attend(_normalised(x)).unflatten(-1, (3, HEADS, -1)).permute(2, 0, 3, 1, 4)
        query, key = (_rotated(_normalised(part)) for part in (query, key))
        heard = F.scaled_dot_product_attention(query, key, value, is_causal=True)
        x = x + self.attended(heard.transpose(1, 2).flatten(2))
        gate, opened = self.widen(_normalised(x)).chunk(2, -1)
        x = x + self.narrow(F.silu(gate) * opened)
        shares = torch.sigmoid(self.head(x[:, 1::2])).unflatten(-1, (len(FADE), g.STEP))
        return torch.from_numpy(2 * FADE)[:, None].mul(shares)

    def forward(self, history: Tensor) -> Tensor:
        return self.gains(self.tokens(history))[:, -1]


def train_concealer(history: Tensor, band_power: Tensor, importance: Tensor) -> LossConcealer:
    """`band_power` is that in each step band of the frames of `history`."""
    steps = EPOCHS * len(history) // ROWS_PER_STEP
    order = torch.randperm(len(history))
    predictor = LossConcealer(history[order, :, :-1], importance)
    tokens, ahead = predictor.tokens(history), len(FADE)
    band_power = band_power / (band_power.mean((1, 2), keepdim=True) + 1e-20) + 1e-7
    repeated = torch.cat([band_power[:, :1], (band_power[:, 1:] + band_power[:, :-1]) / 2], 1)[
        :, :-ahead, None
    ]
    wanted = (band_power**LOUDNESS_EXPONENT)[:, 1:].unfold(1, ahead, 1).transpose(2, 3)
    optimiser = torch.optim.AdamW(predictor.parameters(), weight_decay=0.1)
    for step in range(steps):
        optimiser.param_groups[0]["lr"] = LEARNING_RATE * (1 - step / steps)
        rows = torch.randint(len(tokens), (ROWS_PER_STEP,))
        gains = predictor.gains(tokens[rows, : -2 * ahead])
        miss = (repeated[rows] * gains**2 + 1e-7) ** LOUDNESS_EXPONENT - wanted[rows]
        optimiser.zero_grad()
        (miss.square() * torch.where(miss > 0, ADDED_SOUND_COST, 1)).mean().backward()
        optimiser.step()
    return predictor
