"""Any model that OpenVINO reads, as a short TOML file describes it."""

import dataclasses
import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from ..codec.errors import InputError, ModelError
from ..codec.types import Floats
from ..config.text import read_text
from .detector import DetectorSpec, StatelessScorer, sigmoid, softmax
from .labels import read_labels
from .log_mel import MelSettings
from .model_files import WindowNetwork, compile_network, describe_inputs, fix_shapes, read_network

_ACTIVATIONS: dict[str, Callable[[Floats], Floats]] = {
    "sigmoid": sigmoid,
    "softmax": softmax,
    "none": np.asarray,
}
_CHOICES = {
    "input": ("waveform", "log_mel"),
    "activation": tuple(_ACTIVATIONS),
    "layout": ("bands_first", "frames_first"),
}
_REQUIRED = ("model", "rate", "window_s", "activation", "labels")
_KINDS: dict[str, Any] = {
    **dict.fromkeys(("model", "name", "output", *_CHOICES), (str, "text in quotes")),
    **dict.fromkeys(("window_s", "hop_s", "threshold", "join_s"), (int | float, "a number")),
    "rate": (int, "a whole number of Hz"),
    "labels": (str | list, "a list of labels, or a file of them"),
    "log_mel": (dict, "a table, [log_mel]"),
}


class DescribedModel:
    def __init__(self, source: Path, device: str, precision: str | None, threads: int = 1) -> None:
        fields = read_description(source)
        labels, self._activate = fields["labels"], _ACTIVATIONS[fields["activation"]]
        try:
            self.spec = DetectorSpec(
                fields.get("name", source.stem),
                read_labels(labels) if isinstance(labels, Path) else tuple(labels),
                fields["rate"],
                fields["window_s"],
                fields.get("hop_s", fields["window_s"]),
                **{key: fields[key] for key in ("threshold", "join_s") if key in fields},
            )
            self._mel = _mel_settings(fields)
            self._load(fields, device, precision, threads)
        except (InputError, ModelError) as error:
            raise ModelError(f"{source}: {error}") from None

    def scorer(self) -> StatelessScorer:
        return StatelessScorer(self._score)

    def _load(self, fields: dict[str, Any], device: str, precision: str | None, threads: int) -> None:
        path, output = fields["model"], fields.get("output", 0)
        graph, silence = read_network(path), np.zeros((1, self.spec.window_rows), np.float32)
        if len(graph.inputs) != 1 or not graph.input().element_type.is_real():
            raise ModelError(f"{path} takes {describe_inputs(graph)}; give a model with one input, of floats")
        if output and output not in (names := {name for port in graph.outputs for name in port.names}):
            raise ModelError(f"{path} has no output {output!r}; choose one of {', '.join(sorted(names))}")
        for layout in [fields["layout"]] if "layout" in fields else _CHOICES["layout"]:
            self._is_bands_first = layout == "bands_first"
            sizes = self._inputs(silence).shape[1:]
            if 0 not in sizes and (shape := _fitted(graph.input().partial_shape, sizes)):
                break
        else:
            made = f"a log-mel of {list(sizes)}" if self._mel else f"{sizes[0]} samples"
            raise ModelError(
                f"{path} takes {describe_inputs(graph)}, but a window makes {made}; "
                "correct rate, window_s or input"
            )
        fix_shapes(graph, shape, path)
        self._network = WindowNetwork(
            compile_network(graph, path, device, precision, threads), path, threads, output
        )
        found, labels = self._network(self._inputs(silence))[0], len(self.spec.labels)
        if found.size != labels and found.shape[-1:] != (labels,):
            raise ModelError(
                f"{path} gives scores of shape {list(found.shape)}, which does not fit {labels} labels; "
                "correct labels, or name another output"
            )

    def _inputs(self, windows: Floats) -> Floats:
        if self._mel is None:
            return windows
        mels = np.stack(
            [self._mel.transform(one[:, None], self.spec.sample_rate or 0)[:, 0] for one in windows]
        )
        return mels.transpose(0, 2, 1) if self._is_bands_first else mels

    def _score(self, windows: Floats) -> Floats:
        """A model that gives several rows of scores for a window is taken at its highest."""
        outputs = self._network(self._inputs(windows)).reshape(len(windows), -1, len(self.spec.labels))
        scores: Floats = self._activate(outputs).max(axis=1)
        return scores


def read_description(path: Path) -> dict[str, Any]:
    """Return its checked fields, with those that name files as paths."""
    try:
        fields = tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise ModelError(f"{path} is not valid TOML: {error}") from None
    except InputError as error:
        raise ModelError(str(error)) from None
    for key, value in fields.items():
        if key not in _KINDS:
            raise ModelError(f"{path}: {key} is not a key of a detector; its keys are {', '.join(_KINDS)}")
        if not isinstance(value, _KINDS[key][0]) or value not in _CHOICES.get(key, (value,)):
            allowed = " or ".join(_CHOICES[key]) if key in _CHOICES else _KINDS[key][1]
            raise ModelError(f"{path}: {key} is {value!r:.60}; give {allowed}")
    if missing := [key for key in _REQUIRED if key not in fields]:
        raise ModelError(f"{path} lacks {' and '.join(missing)}; a detector needs {', '.join(_REQUIRED)}")
    for key in "model", "labels":
        if isinstance(fields[key], str):
            fields[key] = path.parent / Path(fields[key]).expanduser()
    return fields


def _mel_settings(fields: dict[str, Any]) -> MelSettings | None:
    if fields.get("input", "waveform") == "waveform":
        if "log_mel" in fields:
            raise ModelError('it has a table [log_mel]; add input = "log_mel" above it, or remove it')
        return None
    table: dict[str, Any] = {
        key: None if value == "none" else value for key, value in fields.get("log_mel", {}).items()
    }
    known = [field.name for field in dataclasses.fields(MelSettings)]
    for key in table.keys() - set(known):
        raise ModelError(f"log_mel.{key} is not a key; its keys are {', '.join(known)}")
    return MelSettings(**table)


def _fitted(declared: Any, sizes: tuple[int, ...]) -> list[int] | None:
    """Place `sizes` among a model's axes, in order and as late as they fit. Every other axis has one row."""
    if declared.rank.is_dynamic:
        return [1, *sizes]
    shape, left = [], list(sizes)
    for axis in reversed([axis.get_length() if axis.is_static else None for axis in declared]):
        if left and axis in (None, left[-1]):
            shape.append(left.pop())
        elif axis in (None, 1):
            shape.append(1)
        else:
            return None
    return None if left else shape[::-1]
