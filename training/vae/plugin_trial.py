"""Tries another package's decoder plugin on real latents, before a pack comes to depend on it."""

import itertools
import math
from typing import NoReturn

import numpy as np

from ...codec.errors import MelwireError, ModelError
from ...codec.types import Floats
from ...models.graphs import Graph
from ...models.plugins import Contract, DecoderPlugin
from ...models.vae.spec import Spec
from .samples import rendered_samples

_CHUNK_ROWS = (1, 3, 2, 7, 1, 5)
_SPARE_ROWS, _MOST_ROWS = 24, 256
# Of the output's range. Sums in another order, or f16 weights, are within the first.
_EXACT_TOLERANCE, _INEXACT_TOLERANCE = 2e-3, 0.1


def trial_rows(encoder: Graph, spec: Spec, contract: Contract) -> Floats:
    """Return the latents of some rendered sound, as a decoder gets them."""
    count = min(_MOST_ROWS, 2 * contract.context_rows + contract.lookahead_rows + _SPARE_ROWS)
    samples = (count + 1) * spec.latents.time_stride * spec.front_end.hop_samples
    audio = np.resize(np.concatenate(list(rendered_samples(spec.front_end.sample_rate))), samples)
    rows = encoder.run(spec.image.from_mel(spec.front_end.transform(audio[None])))
    return rows[:, : spec.latents.channels, :count]


def try_plugin(name: str, plugin: DecoderPlugin, graph: Graph | None, rows: Floats) -> None:
    """Raise ModelError unless it keeps its contract, and gives what `graph` gives for the whole of `rows`."""

    def refuse(fault: str) -> NoReturn:
        raise ModelError(f"the plugin {name} {fault}; repair it, or leave out `plugin=`")

    contract, count = plugin.contract, rows.shape[2]
    try:
        stream = plugin.stream()
        whole = _joined([stream.push(rows.copy()), stream.flush()])
        streamed, lag = _in_chunks(plugin, rows)
        resumed = _in_chunks(plugin, rows[:, :, _CHUNK_ROWS[1] :])[0]
    except MelwireError:
        raise
    except Exception as error:  # other people's code
        refuse(f"fails on latents of shape {list(rows.shape)}: {error!r}")
    if (lengths := {whole.shape[2], streamed.shape[2]}) != {contract.length(count)}:
        refuse(
            f"gives {' or '.join(map(str, lengths))} rows for {count}, "
            f"where its contract says {contract.length(count)}"
        )
    if lag:
        refuse("looks further ahead than its contract says")
    expected, source = (
        (graph.run(rows), "the whole graph") if graph else (whole, "its own output for the whole")
    )
    if streamed.shape != expected.shape:
        refuse(f"gives {list(streamed.shape)} where {source} gives {list(expected.shape)}")
    if not (error_share := _difference(streamed, expected, contract)) <= _tolerance(contract):
        refuse(f"differs from {source} by {error_share:.1%} of the output's range when it streams")
    settled = resumed.shape[2] - math.ceil((contract.context_rows + 1) / contract.stride)
    if not (contract.exact and settled > 0):
        return
    if not _difference(resumed[:, :, -settled:], streamed[:, :, -settled:], contract) <= _EXACT_TOLERANCE:
        refuse("remembers more than the context that its contract states, so a seek would decode wrongly")


def _in_chunks(plugin: DecoderPlugin, rows: Floats) -> tuple[Floats, bool]:
    """Also return whether any output came late. A second stream runs between, and must not disturb it."""
    contract, stream, other = plugin.contract, plugin.stream(), plugin.stream()
    parts, at, lag = [], 0, False
    for size in itertools.cycle(_CHUNK_ROWS):
        if at >= rows.shape[2]:
            break
        chunk, at = rows[:, :, at : at + size], min(at + size, rows.shape[2])
        parts.append(np.array(stream.push(chunk.copy())))
        other.push(-chunk)
        due = math.floor((at - 1 - contract.lookahead_rows) / contract.stride) + 1
        lag |= sum(part.shape[2] for part in parts) < min(due, contract.length(at))
    return _joined([*parts, stream.flush()]), lag


def _joined(parts: list[Floats]) -> Floats:
    return np.concatenate([part for part in parts if part.size] or parts[:1], axis=2)


def _tolerance(contract: Contract) -> float:
    return _EXACT_TOLERANCE if contract.exact else _INEXACT_TOLERANCE


def _difference(found: Floats, expected: Floats, contract: Contract) -> float:
    """Return the largest, or for a plugin that is not exact the mean, as a share of the output's range."""
    errors = np.abs(found - expected)
    return float(errors.max() if contract.exact else errors.mean()) / max(float(np.ptp(expected)), 1e-9)
