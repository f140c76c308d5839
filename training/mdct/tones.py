"""The tone tool (libmelwire/src/tones.c) in floats. It is a closed loop, so it runs frame by frame."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from ...codec.types import Floats

MOST, RIDGE, FLOOR = 512, 2, 1
DECAYS = np.array([7 / 8] * 5 + [3 / 4] * 2, np.float32)[:, None, None]


def predict_tones(
    scaled: Tensor, steps: Tensor, quantise: Callable[[Floats, int], Floats]
) -> tuple[Tensor, Tensor]:
    """Return each bin's prediction in steps, and the share of its spread that is left to code.

    `scaled` is the bins in steps, `steps` includes the level, and `quantise` rounds one frame's residual.
    """
    exact, sizes = (x.detach().transpose(0, 1).contiguous().cpu().numpy() for x in (scaled, steps))
    values, shares = np.zeros_like(exact), np.ones_like(exact)
    sums = np.zeros((len(DECAYS), exact.shape[1], exact.shape[2] + 2), np.float32)
    last = older = values[0]
    for frame in range(len(exact)):
        ratio = (sizes[max(0, frame - 1)] / sizes[frame]).clip(1 / 16, 16)
        last, older = (last * ratio).clip(-MOST, MOST), (older * ratio).clip(-MOST, MOST)
        a, b, c, p, q, energy, missed = sums[..., :-2] + sums[..., 1:-1] + sums[..., 2:]
        a, c = a * (1 + 1 / 128) + RIDGE, c * (1 + 1 / 128) + RIDGE
        active = (energy >= 2 * FLOOR) & (np.abs(last) + np.abs(older) > 1 / 16)
        guess = (active * ((c * p - b * q) * last + (a * q - b * p) * older) / (a * c - b * b)).clip(
            -MOST, MOST
        )
        gain = active * np.log2((energy + FLOOR) / (missed + FLOOR)).clip(min=0)
        values[frame] = guess * (gain > 0) * (gain + 1 / 8).clip(max=1)
        shares[frame] = np.exp2(-(gain * (3 / 8)).clip(max=4))
        now = (values[frame] + quantise(exact[frame] - values[frame], frame)).clip(-MOST, MOST)
        sums *= DECAYS
        sums[..., 1:-1] += (
            last * last,
            last * older,
            older * older,
            last * now,
            older * now,
            now * now,
            (now - guess) ** 2,
        )
        older, last = last, now
    value, share = (torch.from_numpy(x).transpose(0, 1).to(scaled.device) for x in (values, shares))
    return value, share
