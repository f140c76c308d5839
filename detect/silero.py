"""Silero's detector of speech, from the ONNX file that the user brings."""

import threading
from pathlib import Path

import numpy as np

from ..codec.errors import ModelError
from ..codec.types import Floats
from .detector import DetectorSpec
from .model_files import compile_network, describe_inputs, fix_shapes, read_network

_RATE_HZ, _NEW_SAMPLES, _OLD_SAMPLES = 16_000, 512, 64
_STATE_SHAPE = [2, 1, 128]


class Silero:
    spec = DetectorSpec(
        "silero",
        ("speech",),
        _RATE_HZ,
        window_s=_NEW_SAMPLES / _RATE_HZ,
        hop_s=_NEW_SAMPLES / _RATE_HZ,
        memory_s=120,  # its state never quite forgets, but has come within 0.0001 by then
        join_s=0.3,  # a pause for breath or between words
    )

    def __init__(self, source: Path | None, device: str, precision: str | None) -> None:
        if source is None:
            raise ModelError("Silero's weights are not bundled; give `detector=silero:MODEL.onnx`")
        graph = read_network(source)
        names = {name for port in graph.inputs for name in port.names}
        if not {"input", "state"} <= names or len(graph.outputs) != 2:
            raise ModelError(
                f"{source} takes {describe_inputs(graph)}, but Silero takes input, state and sr; "
                "give silero_vad.onnx, of version 5 or later"
            )
        fix_shapes(graph, {"input": [1, _OLD_SAMPLES + _NEW_SAMPLES], "state": _STATE_SHAPE}, source)
        self._request = compile_network(graph, source, device, precision).create_infer_request()
        if "sr" in names:
            self._request.get_tensor("sr").data[...] = _RATE_HZ
        self._lock = threading.Lock()

    def scorer(self) -> "_SileroScorer":
        return _SileroScorer(self)

    def run(self, inputs: Floats, state: Floats) -> Floats:
        """Score consecutive inputs, and bring `state` up to date."""
        request, scores = self._request, np.empty((len(inputs), 1), np.float32)
        audio_in, state_in = request.get_tensor("input").data, request.get_tensor("state").data
        with self._lock:
            state_in[:] = state
            for at, samples in enumerate(inputs):
                audio_in[0] = samples
                scores[at], state_in[:] = request.infer(share_outputs=True).to_tuple()
            state[:] = state_in
        return scores


class _SileroScorer:
    def __init__(self, silero: Silero) -> None:
        self._silero = silero
        self._state = np.zeros(_STATE_SHAPE, np.float32)
        self._old = np.zeros((1, _OLD_SAMPLES), np.float32)

    def push(self, windows: Floats) -> Floats:
        old = np.concatenate([self._old, windows[:, -_OLD_SAMPLES:]])
        self._old = old[-1:]
        return self._silero.run(np.concatenate([old[:-1], windows], axis=1), self._state)

    def flush(self) -> Floats:
        return np.empty((0, 1), np.float32)
