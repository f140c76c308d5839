"""BirdNET, from the TensorFlow Lite file that the user brings."""

import re
from pathlib import Path
from typing import Any

import numpy as np

from ..codec.errors import ModelError
from ..models.runtime import ov
from .detector import DetectorSpec, StatelessScorer, sigmoid
from .labels import read_labels
from .model_files import WindowNetwork, compile_network, describe_inputs, fix_shapes, read_network

_RATE_HZ, _WINDOW_S = 48_000, 3
_RESHAPING = ("Gather", "Squeeze", "Convert", "Reshape")


class BirdNet:
    def __init__(self, source: Path | None, device: str, precision: str | None, threads: int = 1) -> None:
        if source is None:
            raise ModelError("BirdNET's weights are not bundled; give `detector=birdnet:MODEL.tflite`")
        reader, shape = ov.Core(), [1, _RATE_HZ * _WINDOW_S]
        reader.add_extension(ov.frontend.ConversionExtension("RFFT2D", _real_part_of_transform))
        graph = read_network(source, reader)
        if len(graph.inputs) != 1 or not graph.input().partial_shape.compatible(ov.PartialShape(shape)):
            raise ModelError(
                f"{source} takes {describe_inputs(graph)}, but BirdNET takes 3 s at 48 kHz, {shape}; "
                "give its audio model, such as BirdNET_GLOBAL_6K_V2.4_Model_FP32.tflite"
            )
        fix_shapes(graph, shape, source)
        _fold_transforms(graph)
        self._network = WindowNetwork(
            compile_network(graph, source, device, precision, threads), source, threads
        )
        outputs = self._network(np.zeros(shape, np.float32)).size
        labels_path = _labels_beside(source)
        if len(labels := read_labels(labels_path)) != outputs:
            raise ModelError(
                f"{labels_path} has {len(labels)} labels, but {source.name} gives {outputs} scores; "
                "put the labels of that model beside it"
            )
        self.spec = DetectorSpec("birdnet", labels, _RATE_HZ, _WINDOW_S, _WINDOW_S, threshold=0.25)

    def scorer(self) -> StatelessScorer:
        return StatelessScorer(lambda windows: sigmoid(self._network(windows).reshape(len(windows), -1)))


def _labels_beside(model: Path) -> Path:
    stem = re.sub(r"_Model(_\w+)?$", "", model.stem)
    texts = {path.name.lower(): path for path in sorted(model.parent.glob("*.[tT][xX][tT]"))}
    for name in f"{stem}_Labels.txt", f"{model.stem}.txt", "labels.txt":
        if name.lower() in texts:
            return texts[name.lower()]
    if len(others := [path for name, path in texts.items() if "label" in name and name[0] != "."]) == 1:
        return others[0]
    raise ModelError(f"{model} has no labels; put them beside it as {stem}_Labels.txt, one to a line")


def _real_part_of_transform(node: Any) -> list[Any]:
    """OpenVINO lacks this operation. BirdNET casts its result to float, which keeps only the real part."""
    ops = ov.opset13
    spectrum = ops.rdft(node.get_input(0), ops.constant([-1]))
    return [ops.gather(spectrum, ops.constant(0), ops.constant(-1)).output(0)]


def _fold_transforms(graph: Any) -> None:
    """That real part and the mel filters after it are both linear, and cost far less as one small matrix."""
    ops = ov.opset13
    for transform in [node for node in graph.get_ops() if node.get_type_name() == "RDFT"]:
        node = _only_reader(transform)
        while node is not None and node.get_type_name() in _RESHAPING:
            node = _only_reader(node)
        if node is None or node.get_type_name() != "MatMul" or node.get_attributes()["transpose_a"]:
            continue
        frames, weights = transform.input_value(0), node.input_value(1).get_node()
        if weights.get_type_name() != "Constant" or frames.partial_shape.is_dynamic:
            continue
        size, filters = (
            frames.shape[-1],
            weights.data.T if node.get_attributes()["transpose_b"] else weights.data,
        )
        if filters.ndim == 2 and len(filters) == size // 2 + 1:
            folded = np.fft.fft(filters.astype(np.float64), size, axis=0).real.astype(np.float32)
            product = ops.matmul(ops.reshape(frames, [-1, size], False), ops.constant(folded), False, False)
            node.output(0).replace(product.output(0))
    graph.validate_nodes_and_infer_types()


def _only_reader(node: Any) -> Any:
    readers = [port.get_node() for port in node.output(0).get_target_inputs()]
    readers = [reader for reader in readers if reader.get_type_name() != "ShapeOf"]
    return readers[0] if len(readers) == 1 else None
