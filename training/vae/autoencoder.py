"""The networks of mel-vae: LTX-2's causal audio VAE, narrowed, with middle blocks that span every band.

Tensors are (batch, channel, time, frequency). At 40 bits a row, what the bands have in common must be
coded once, and 3x3 kernels cannot see that far.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

BANDS, LATENT_CHANNELS, COLUMNS, TIME_STRIDE = 64, 8, 16, 4
WIDTHS, MIDDLE_WIDTH = (8, 16, 32), 192


class CausalConv(nn.Module):
    """Its weights are kept as a matrix, which is what the optimiser works on."""

    def __init__(
        self, inputs: int, outputs: int, kernel: tuple[int, int] = (3, 3), stride: int = 1, gain: float = 1
    ) -> None:
        super().__init__()
        self.shape, self.stride = (outputs, *kernel, inputs), stride
        fan_in = inputs * kernel[0] * kernel[1]
        self.weight = nn.Parameter(torch.randn(outputs, fan_in) * gain / fan_in**0.5)
        self.bias = nn.Parameter(torch.zeros(outputs))
        sides = (0, 0) if kernel[1] != 3 else (1, 1) if stride == 1 else (0, 1)
        self.padding = (*sides, kernel[0] - 1, 0)

    def forward(self, x: Tensor) -> Tensor:
        if any(self.padding):
            x = functional.pad(x, self.padding)
        return functional.conv2d(x, self.weight.view(self.shape).permute(0, 3, 1, 2), self.bias, self.stride)


def _activate(x: Tensor) -> Tensor:
    return functional.silu(x * torch.rsqrt((x * x).mean(1, keepdim=True) + 1e-3))


class ResidualBlock(nn.Module):
    def __init__(self, width: int, kernel: tuple[int, int] = (3, 3)) -> None:
        super().__init__()
        self.first = CausalConv(width, width, kernel)
        self.second = CausalConv(width, width, kernel, gain=0.1)

    def forward(self, x: Tensor) -> Tensor:
        residual: Tensor = self.second(_activate(self.first(_activate(x))))
        return x + residual


class Upsample(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.conv = CausalConv(inputs, outputs)

    def forward(self, x: Tensor) -> Tensor:
        rows: Tensor = self.conv(functional.interpolate(x, scale_factor=2.0, mode="nearest"))
        return rows[:, :, 1:]


class Unpatchify(nn.Module):
    """(batch, channels * 16, time, 1) to (batch, channels, time, 16)."""

    def forward(self, x: Tensor) -> Tensor:
        columns = x.reshape(x.shape[0], x.shape[1] // COLUMNS, COLUMNS, -1).transpose(2, 3)
        return columns.contiguous(memory_format=torch.channels_last)


def encoder() -> nn.Module:
    narrow, wider, widest = WIDTHS
    return nn.Sequential(
        CausalConv(1, narrow),
        CausalConv(narrow, wider, stride=2),
        ResidualBlock(wider),
        CausalConv(wider, widest, stride=2),
        ResidualBlock(widest),
        CausalConv(widest, MIDDLE_WIDTH, (1, COLUMNS)),
        ResidualBlock(MIDDLE_WIDTH, (2, 1)),
        CausalConv(MIDDLE_WIDTH, LATENT_CHANNELS * COLUMNS, (1, 1), gain=2),
        Unpatchify(),
    )


def decoder() -> nn.Module:
    narrow, wider, widest = WIDTHS
    return nn.Sequential(
        CausalConv(LATENT_CHANNELS, MIDDLE_WIDTH, (2, COLUMNS), gain=0.5),
        ResidualBlock(MIDDLE_WIDTH, (2, 1)),
        ResidualBlock(MIDDLE_WIDTH, (2, 1)),
        CausalConv(MIDDLE_WIDTH, widest * COLUMNS, (1, 1)),
        Unpatchify(),
        ResidualBlock(widest),
        Upsample(widest, wider),
        ResidualBlock(wider),
        Upsample(wider, narrow),
        CausalConv(narrow, 1, gain=0.5),
    )
