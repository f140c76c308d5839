"""Read a graph from disk and recognise its family from its structure."""

from functools import partial
from pathlib import Path
from typing import Any

from ...codec.errors import ModelError
from ..runtime import check_device, compile_graph, read_graph, reason
from .analysis import CONVOLUTIONS, Analysis
from .convolutional import ConvolutionalGraph, analyse_at
from .feeders import TIME_AXIS
from .graph import CannotStreamError, Graph
from .probes import UnsupportedError, name_uniquely
from .rows import Compile, Shape
from .sampling import ends_in_moments, keep_mean, remove_noise
from .tiled import TiledGraph, tile_stride
from .transformer import TransformerGraph

_CORE_ML = (".mil", ".mlmodel", ".mlmodelc", ".mlpackage")
_TRIED_COLUMNS = (64, 16, 128, 80, 32, 20, 8, 256, 1)  # for a graph that does not state its F


def open_graph(
    path: str | Path,
    *,
    device: str = "CPU",
    precision: str | None = None,
    window_rows: int | None = None,
    moments: bool | None = None,
) -> Graph:
    """Open an OpenVINO IR graph, given its .xml, for streaming.

    `window_rows` is the window of a graph that cannot be exact, or the tokens that a transformer sees.
    `moments` says whether the output is a mean and a log-variance, of which the mean is kept; by default
    that is taken to be so for a KL encoder that does no sampling.
    """
    path = Path(path)
    if path.suffix in _CORE_ML:
        raise ModelError(
            f"{path} is Core ML, which is not loaded; import the diffusers model it was made from"
        )
    if path.suffix != ".xml":
        raise ModelError(f"{path} is not an OpenVINO graph; give the .xml of an IR")
    if window_rows is not None and window_rows < 1:
        raise ModelError(f"a window of {window_rows} rows is not possible; choose 1 or more")
    check_device(device, precision)
    model = read_graph(path)
    model.set_friendly_name(path.name)
    name_uniquely(model)
    try:
        if len(model.outputs) != 1 or not model.inputs:
            raise UnsupportedError(
                f"it has {len(model.inputs)} inputs and {len(model.outputs)} outputs, not one"
            )
        if model.get_sinks():
            raise UnsupportedError("it keeps state of its own, in ReadValue and Assign operations")
        if model.input(0).get_element_type().is_real():
            return _open_rows(
                model, partial(compile_graph, device=device, precision=precision), window_rows, moments
            )
        return TransformerGraph(model, device, precision, window_rows)
    except UnsupportedError as error:
        raise CannotStreamError(f"{path} cannot stream: {error}. Change that and export it again") from None
    except RuntimeError as error:
        raise CannotStreamError(f"{path} cannot stream: its shapes do not add up ({reason(error)})") from None


def _open_rows(model: Any, compile_model: Compile, window_rows: int | None, moments: bool | None) -> Graph:
    shape = model.input(0).get_partial_shape()
    if len(model.inputs) != 1 or shape.rank.is_dynamic or len(shape) not in (3, 4):
        shapes = " and ".join(str(port.get_partial_shape()) for port in model.inputs)
        raise UnsupportedError(f"its input is {shapes} where one of [B, C, T, F] or [B, C, T] is needed")
    declared = tuple(size.get_length() if size.is_static else None for size in shape)
    sampled = remove_noise(model)
    example, found = _explore(model, declared)
    if moments is None:
        shortens = (found.reach.stride if found else tile_stride(model, example)) > 1
        moments = shortens and not sampled and (not found or bool(found.reasons)) and ends_in_moments(model)
    if moments:
        keep_mean(model)
        found = found and analyse_at(model, example)
    graph: Graph = (
        ConvolutionalGraph(model, compile_model, found, (None, example[1], None, *declared[3:]), window_rows)
        if found
        else TiledGraph(model, compile_model, example)
    )
    if sampled or moments:
        graph.notes += (f"gives the mean, not {'a sample' if sampled else 'the log-variance'}",)
    return graph


def _explore(model: Any, declared: tuple[int | None, ...]) -> tuple[Shape, Analysis | None]:
    """Find an input that the graph takes, and analyse it there; None if it is tied to its static size."""
    convolutions = (node for node in model.get_ordered_ops() if node.get_type_name() in CONVOLUTIONS)
    weights = next((list(node.get_input_shape(1)) for node in convolutions), [1, 1])
    channels = weights[1] if len(weights) <= len(declared) else weights[0] * weights[2]
    examples = [
        tuple(size or guess for size, guess in zip(declared, (1, channels, 0, columns), strict=False))
        for columns in (_TRIED_COLUMNS if None in declared[3:] else [0])
    ]
    static, refusals = declared[TIME_AXIS] is not None, list[UnsupportedError]()
    for example in examples:
        try:
            found = analyse_at(model, example)
        except RuntimeError as error:
            refusals.append(UnsupportedError(f"it does not take inputs of every length ({reason(error)})"))
        except UnsupportedError as error:
            refusals.append(error)
        else:
            return example, None if static and found.reasons else found
    if not static:
        raise refusals[0]
    return examples[0], None
