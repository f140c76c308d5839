"""The codec's float networks in OpenVINO: how they are stored, and how a stream runs them.

A stored graph takes each convolution's history as `past_N` and returns it as `next_N`. At load, shapes are
fixed. The graph keeps no state, so any number of streams can take turns in it.
"""

import re
import threading
from functools import partial
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np

from ..codec.errors import ModelError
from ..codec.mdct import geometry as g
from ..codec.mdct.sizes import Sizes
from ..codec.types import Floats
from .graph_cache import cached
from .packs import Pack
from .runtime import compile_graph, ov, read_graph, reason

Weights = dict[str, Floats]  # "entry", "mix.N", "out.N" and "head", each with ".weight" and ".bias"

_WEIGHT_NAME = re.compile(r"(entry|head|(mix|out)\.\d)\.(weight|bias)")


def save_graph(weights: Weights, xml: Path) -> None:
    """Rows of every tensor are frames times channels, so one graph serves any packet and channel count."""
    ops = ov.opset13

    def constant(name: str) -> Any:
        return ops.convert(ops.constant(weights[name].astype(np.float16), name=name), "f32")

    def linear(name: str, x: Any) -> Any:
        return ops.add(ops.matmul(x, constant(f"{name}.weight"), False, True), constant(f"{name}.bias"))

    def relu(x: Any) -> Any:
        """OpenVINO would fuse a plain Relu into the product before it, and pick a slower kernel for that."""
        return ops.multiply(ops.add(x, ops.abs(x)), np.float32(0.5))

    def cut(x: Any, axis: int, start: int, stop: int) -> Any:
        return ops.slice(x, [start], [stop], [1], [axis])

    inputs = ops.parameter([-1, -1, weights["entry.weight"].shape[1]], np.float32, name="inputs")
    parameters, histories = [inputs], []
    hidden = linear("entry", inputs)
    width = len(weights["entry.weight"])
    for block in range(sum(name.startswith("mix.") for name in weights) // 2):
        dilation = 1 << block
        past = ops.parameter([dilation, -1, width], np.float32, name=f"past_{block}")
        joined = ops.concat([past, hidden], 0)
        histories.append(cut(joined, 0, -dilation, 2**31))
        histories[-1].output(0).set_names({f"next_{block}"})
        parameters.append(past)
        taps = ops.concat([hidden, cut(joined, 0, 0, -dilation)], 2)
        hidden = ops.add(hidden, linear(f"out.{block}", relu(linear(f"mix.{block}", taps))))
    outputs = linear(
        "head", ops.concat([hidden, cut(inputs, 2, 0, weights["head.weight"].shape[1] - width)], 2)
    )
    outputs.output(0).set_names({"outputs"})
    ov.save_model(ov.Model([outputs, *histories], parameters, xml.stem), xml, compress_to_fp16=False)


def read_weights(xml: Path) -> Weights:
    nodes = read_graph(xml).get_ops()
    return {
        n.friendly_name: n.data.astype(np.float32) for n in nodes if _WEIGHT_NAME.fullmatch(n.friendly_name)
    }


def _omit_outputs(graph: Any, omitted: range) -> None:
    for node in graph.get_ops():
        if node.friendly_name in ("head.weight", "head.bias"):
            node.output(0).replace(ov.opset13.constant(np.delete(node.data, omitted, 0)).output(0))


def compile_network(
    xml: Path, sizes: Sizes, frames: int, channels: int, omitted: range, device: str, precision: str | None
) -> Any:
    """The graph itself says how wide and deep it is."""
    graph, is_encoder = read_graph(xml), xml.stem == "encoder"
    inputs = sizes.encoder_inputs if is_encoder else sizes.decoder_inputs
    outputs = g.LATENTS if is_encoder else sizes.decoder_outputs
    try:
        pasts = {
            port.any_name: [port.partial_shape[0], channels, port.partial_shape[2]]
            for port in graph.inputs[1:]
        }
        if omitted:
            _omit_outputs(graph, omitted)
        graph.reshape({"inputs": [frames, channels, inputs], **pasts})
        found, *histories = (list(port.shape) for port in graph.outputs)
        if found != [frames, channels, outputs - len(omitted)]:
            raise RuntimeError(f"it gives {found}")
        if (
            histories != [list(port.shape) for port in graph.inputs[1:]]
            or len({one[2] for one in histories}) != 1
        ):
            raise RuntimeError(f"its histories are {histories}")
    except (RuntimeError, IndexError) as error:
        raise ModelError(
            f"{xml} is not a graph of this codec: {reason(error)}; make the pack again"
        ) from error
    return compile_graph(graph, device, precision)


def _zeros(*shape: int) -> Floats:
    """OpenVINO's own memory starts at a cache line."""
    values: Floats = ov.Tensor(ov.Type.f32, shape).data
    values[:] = 0
    return values


class BoundNetwork:
    """A request on a shared compiled graph, with tensors of (frame, channel, value) that never move."""

    def __init__(self, compiled: Any) -> None:
        self._request = compiled.create_infer_request()
        self.inputs, self.outputs = _zeros(*compiled.input(0).shape), _zeros(*compiled.output(0).shape)
        shapes = [port.shape for port in compiled.inputs[1:]]
        ends = list(accumulate(shape[0] for shape in shapes))
        self.past, self.next_past = (_zeros(ends[-1], shapes[0][1], shapes[0][2]) for _ in range(2))
        for at, values in enumerate([self.inputs, *np.split(self.past, ends[:-1])]):
            self._request.set_input_tensor(at, ov.Tensor(values, shared_memory=True))
        for at, values in enumerate([self.outputs, *np.split(self.next_past, ends[:-1])]):
            self._request.set_output_tensor(at, ov.Tensor(values, shared_memory=True))

    def run(self) -> None:
        self._request.infer(share_outputs=True)


class OpenVinoNetworks:
    """An engine for libmelwire. Each shape is compiled once, and each thread has its own requests."""

    def __init__(self, pack: Pack, sizes: Sizes, device: str, precision: str | None) -> None:
        self._pack, self._sizes, self._where = pack, sizes, (device, precision)
        self._compiled: dict[str, Any] = {}
        self._compiling, self._bound = threading.Lock(), threading.local()

    def __call__(
        self, name: str, frames: int, channels: int, unused_from: int, unused_to: int
    ) -> BoundNetwork:
        omitted = range(unused_from, unused_to)
        if not hasattr(self._bound, key := f"{name} {frames} {channels} {omitted}"):
            with self._compiling:
                if key not in self._compiled:
                    xml = self._pack.path(f"{name}.xml")
                    shape = self._sizes, frames, channels, omitted
                    compile_ = partial(compile_network, xml, *shape, *self._where)
                    self._compiled[key] = cached(f"{self._pack.digest} {key}", *self._where, compile_)
            setattr(self._bound, key, BoundNetwork(self._compiled[key]))
        network: BoundNetwork = getattr(self._bound, key)
        return network
