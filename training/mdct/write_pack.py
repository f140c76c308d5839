"""Trained networks to a model pack, and back."""

import warnings
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from ...codec.errors import ModelError
from ...codec.mdct.geometry import HEARD_FRAMES
from ...codec.mdct.symbols import SYMBOLS, make_tables
from ...models.flat import CONCEALMENT_GRAPH, INTEGER_FILES, read_sizes
from ...models.mdct_graphs import read_weights, save_graph
from ...models.mdct_model import known_answer, load_library_model
from ...models.packs import Pack, read_manifest, write_manifest
from ...models.runtime import ov
from .concealer import train_concealer
from .networks import Networks

WEIGHT_ONE, BIAS_ONE = 1 << 12, 1 << 20
MAX_WEIGHT = 127  # in steps of its output
BIN_TABLES = 112
# A model's id covers only these, so its encoder and its concealment can improve and orphan no file.
DECODING_FILES = [*INTEGER_FILES, "decoder.xml", "decoder.bin"]
_PRIOR_COUNT = 3000  # how many observed symbols the logistic shape is worth


@dataclass(frozen=True)
class Sample:
    """What the trained networks made of some audio. The tables and the concealment model are fitted to it."""

    magnitudes: NDArray[np.float32]  # of coded bins
    scales: NDArray[np.float32]  # predicted for them
    history: torch.Tensor  # (row, frame, latents then level)
    band_power: torch.Tensor  # (row, frame, step band)


def _integer_layers(nets: Networks) -> list[nn.Linear]:
    entropy_model = nets.entropy_model
    blocks = [layer for pair in zip(entropy_model.mix, entropy_model.out, strict=True) for layer in pair]
    layers = [
        nets.precision,
        nets.level_prior,
        nets.prior_hidden,
        nets.prior_head,
        entropy_model.entry,
        *blocks,
        entropy_model.head,
    ]
    return [layer for layer in layers if isinstance(layer, nn.Linear)]


def _logistic(x: NDArray[np.float64]) -> NDArray[np.float64]:
    return 0.5 + 0.5 * np.tanh(x / 2)


def _with_escape(below_edges: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.diff(below_edges, prepend=0, append=1).clip(min=0)


def _latent_tables() -> NDArray[np.uint32]:
    """By quarter octave of scale from 1/16, then by the mean's distance from an integer, in eighths."""
    rows, shifts = [], []
    for quarter in range(37):
        scale, shift = 2 ** (quarter / 4 - 4), max(0, (quarter - 14) // 4)
        ranks = (np.arange(1, SYMBOLS) << shift) - 1  # the last of each symbol
        for fraction in np.arange(5) / 8:
            above, below = (ranks + 1) // 2 + 0.5, -(ranks // 2) - 0.5
            rows.append(
                _with_escape(_logistic((above - fraction) / scale) - _logistic((below - fraction) / scale))
            )
            shifts.append(shift)
    return np.column_stack([make_tables(np.array(rows)), shifts]).astype(np.uint32)


def _bin_tables(magnitudes: NDArray[np.float32], scales: NDArray[np.float32]) -> NDArray[np.uint32]:
    """Logistic tables, moved towards the magnitudes that were really seen at each scale."""
    index = np.arange(BIN_TABLES)
    starts = 2.0 ** (index // 8 - 4) * (1 + index % 8 / 8)
    shifts = np.maximum(0, index // 8 - 4)
    edges = (np.arange(1, SYMBOLS) << shifts[:, None]) - 0.5
    counts = _PRIOR_COUNT * _with_escape(2 * _logistic(edges / (1.04 * starts[:, None])) - 1)
    tables = np.maximum(np.searchsorted(starts, scales, "right") - 1, 0)
    symbols = np.minimum(magnitudes.astype(np.int64) >> shifts[tables], SYMBOLS - 1)
    counts += np.bincount(tables * SYMBOLS + symbols, minlength=counts.size).reshape(counts.shape)
    return np.column_stack([make_tables(counts), shifts]).astype(np.uint32)


def _integer_values(layers: list[nn.Linear]) -> tuple[NDArray[np.float64], ...]:
    """Return the weights, the step of each output, and the biases."""
    weights, steps, biases = [], [], []
    for layer in layers:
        exact = layer.weight.detach().cpu().double().numpy() * WEIGHT_ONE
        steps.append(np.ceil(np.abs(exact).max(1) / MAX_WEIGHT).clip(min=1))
        weights.append(np.round(exact / steps[-1][:, None]).ravel())
        biases.append(np.round(layer.bias.detach().cpu().double().numpy() * BIAS_ONE).clip(-(2**30), 2**30))
    return np.concatenate(weights), np.concatenate(steps), np.concatenate(biases)


def _save_concealer(nets: Networks, sample: Sample, xml: Path) -> None:
    importance = nets.precision.bias.detach().cpu().exp2()
    predictor = train_concealer(sample.history, sample.band_power, importance / importance.mean())
    example = sample.history[:1, :HEARD_FRAMES]
    with warnings.catch_warnings(), torch.no_grad():
        warnings.simplefilter("ignore")  # of shapes that the trace fixes, as it should
        graph = ov.convert_model(predictor.eval(), example_input=example, input=[list(example.shape)])
    ov.save_model(graph, xml)


def export_pack(nets: Networks, sample: Sample, folder: Path, notes: dict[str, Any]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, net in ("encoder", nets.encoder), ("decoder", nets.decoder):
        save_graph(
            {key: value.cpu().numpy() for key, value in net.state_dict().items()}, folder / f"{name}.xml"
        )
    values = (
        *_integer_values(_integer_layers(nets)),
        np.concatenate([_latent_tables(), _bin_tables(sample.magnitudes, sample.scales)]),
    )
    arrays = [
        np.ascontiguousarray(array, kind) for array, kind in zip(values, INTEGER_FILES.values(), strict=True)
    ]
    for array, file_name in zip(arrays, INTEGER_FILES, strict=True):
        array.tofile(folder / file_name)
    _save_concealer(nets, sample, folder / CONCEALMENT_GRAPH)
    files = [f"{name}.{kind}" for name in ("encoder", "decoder", "gaps") for kind in ("xml", "bin")]
    files += INTEGER_FILES
    fields = {"sizes": asdict(nets.sizes), "decoding_files": DECODING_FILES, "notes": notes}
    write_manifest(folder, folder.resolve().name, "mdct", fields, files)
    fields["known_answer"] = known_answer(load_library_model(read_manifest(folder)), nets.sizes)
    write_manifest(folder, folder.resolve().name, "mdct", fields, files)


@torch.no_grad()
def import_pack(pack: Pack) -> Networks:
    if pack.kind != "mdct":
        raise ModelError(
            f"{pack.name} is a {pack.kind} model; training can start only from one of the MDCT codec"
        )
    nets = Networks(read_sizes(pack))
    for name, net in ("encoder", nets.encoder), ("decoder", nets.decoder):
        net.load_state_dict(
            {key: torch.from_numpy(value) for key, value in read_weights(pack.path(f"{name}.xml")).items()}
        )
    weights, steps, biases, _ = (
        torch.from_numpy(np.fromfile(pack.path(name), kind).astype(np.float64))
        for name, kind in INTEGER_FILES.items()
    )
    for layer in _integer_layers(nets):
        count, outputs = layer.weight.numel(), layer.out_features
        layer.weight.copy_(weights[:count].view_as(layer.weight) * steps[:outputs, None] / WEIGHT_ONE)
        layer.bias.copy_(biases[:outputs] / BIAS_ONE)
        weights, steps, biases = weights[count:], steps[outputs:], biases[outputs:]
    return nets.with_all_tools()
