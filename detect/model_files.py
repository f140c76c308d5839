"""Reads a user's model file into OpenVINO, and runs it over windows."""

import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ..codec.errors import ModelError
from ..codec.types import Floats
from ..models.runtime import check_device, compile_options, core, reason


def read_network(path: Path, reader: Any = None) -> Any:
    """`reader` is an OpenVINO core that has extensions."""
    if not path.is_file():
        raise ModelError(f"there is no model file {path}; check the path")
    if path.suffix == ".xml" and not path.with_suffix(".bin").is_file():
        raise ModelError(f"{path.with_suffix('.bin')} is missing; put it beside {path.name}")
    try:
        return (reader or core()).read_model(path, config={"ENABLE_MMAP": False})
    except Exception as error:  # each format's reader has errors of its own
        raise ModelError(
            f"OpenVINO cannot read {path} ({reason(error).strip()}); give an .onnx, .tflite or .xml model"
        ) from None


def describe_inputs(graph: Any) -> str:
    return ", ".join(f"{'/'.join(sorted(port.names))} {port.partial_shape}".strip() for port in graph.inputs)


def fix_shapes(graph: Any, shapes: Sequence[int] | dict[str, list[int]], path: Path) -> None:
    try:
        graph.reshape(shapes)
    except RuntimeError as error:
        raise ModelError(f"{path} cannot take an input of shape {shapes}: {reason(error)}") from None


def compile_network(graph: Any, path: Path, device: str, precision: str | None, threads: int = 1) -> Any:
    check_device(device, precision)
    options = compile_options(device, precision)
    if device == "CPU" and threads > 1:  # a window to each, so that no score depends on their number
        options |= {
            "INFERENCE_NUM_THREADS": threads,
            "NUM_STREAMS": threads,
            "PERFORMANCE_HINT": "THROUGHPUT",
        }
    try:
        return core().compile_model(graph, device, options)
    except RuntimeError as error:
        raise ModelError(
            f"OpenVINO cannot run {path} on {device}: {reason(error)}; try another `device=` or `precision=`"
        ) from None


class WindowNetwork:
    """A network with one input, of a fixed shape, and no state. Any thread may call it."""

    def __init__(self, compiled: Any, path: Path, threads: int = 1, output: int | str = 0) -> None:
        self._path, self._output = path, compiled.output(output)
        self._shape = tuple(compiled.input(0).shape)
        self._requests = [compiled.create_infer_request() for _ in range(threads)]
        self._lock = threading.Lock()

    def __call__(self, inputs: Floats) -> Floats:
        """Return the outputs for one input or more, with a row for each."""
        requests, outputs = self._requests, []
        try:
            with self._lock:
                for at in range(len(inputs) + len(requests)):
                    request = requests[at % len(requests)]
                    if at >= len(requests):
                        request.wait()
                        outputs.append(request.get_tensor(self._output).data.astype(np.float32))
                    if at < len(inputs):
                        request.get_input_tensor().data[...] = inputs[at].reshape(self._shape)
                        request.start_async()
        except RuntimeError as error:
            raise ModelError(f"{self._path} cannot run: {reason(error)}") from None
        return np.stack(outputs)
