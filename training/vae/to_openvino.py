"""Write a PyTorch module of [B, C, T, F] as an OpenVINO graph, and check that the two agree."""

import warnings
from pathlib import Path

import numpy as np
import torch

from ...codec.errors import ModelError
from ...models.graphs import open_graph
from ...models.runtime import ov, reason

TOLERANCE = 1e-2  # of the output's range: a wrong trace is far beyond it, and f16 weights are within it


def export_graph(
    module: torch.nn.Module,
    shape: tuple[int, int, int],
    xml: Path,
    *,
    half: bool = False,
    fixed_columns: bool = False,
) -> None:
    """`shape` is an example's (channels, rows, columns). `half` stores the weights as f16."""
    channels, rows, columns = shape
    random = torch.Generator().manual_seed(0)
    traced, other = (torch.randn(1, channels, count, columns, generator=random) for count in (rows, rows + 9))
    with warnings.catch_warnings(), torch.no_grad():
        # The tracer warns of every branch on a shape; the check below decides.
        warnings.simplefilter("ignore")
        try:
            wanted = module.eval()(other).numpy()
            graph = ov.convert_model(
                module, example_input=traced, input=[[-1, channels, -1, columns if fixed_columns else -1]]
            )
        except Exception as error:  # the converter has no base class for its errors
            raise ModelError(f"the {xml.stem} cannot be converted to OpenVINO: {reason(error)}") from error
    ov.save_model(graph, xml, compress_to_fp16=half)
    found = open_graph(xml, moments=False).run(other.numpy())
    if found.shape != wanted.shape or not np.abs(found - wanted).max() <= TOLERANCE * np.abs(wanted).max():
        raise ModelError(f"the converted {xml.stem} does not agree with its PyTorch module at another length")
