"""What graphs from [B, C, T, F] to the same layout have in common: checks and streams. F may be absent."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...codec.errors import InputError
from ...codec.types import Floats
from ..runtime import ov
from .feeders import TIME_AXIS, GraphFeeder, Run
from .graph import Family, Graph, check_open, shape_text

CALL_ROWS = {Family.CAUSAL: 256}  # on the finer side, or else LONG_CALL_ROWS; bounds a large push's memory
LONG_CALL_ROWS = 1024
KEPT_SHAPES = 4  # compiled forms, one for each batch size and F

Shape = tuple[int, ...]
Compile = Callable[[Any], Any]


def with_rows(shape: Sequence[int], rows: int) -> Shape:
    return (*shape[:TIME_AXIS], rows, *shape[TIME_AXIS + 1 :])


@dataclass(frozen=True)
class Prepared:
    """A graph made ready for one batch size and F."""

    new_feeder: Callable[[], GraphFeeder]
    output_shape: Shape  # with time third, and no rows


class RowGraph(Graph):
    fill = 0.0  # of the rows that the length rule asks for beyond those that the graph computes

    def __init__(self, model: Any, example_output: Sequence[int], output_time_axis: int = TIME_AXIS) -> None:
        self._model, self._output_time_axis = model, output_time_axis
        self.prepared = lru_cache(KEPT_SHAPES)(self._prepare)
        self.example_output = with_rows(self.turned(np.empty(example_output, np.float32)).shape, 0)
        self.output_shape = tuple(
            size if axis == 1 != output_time_axis else None for axis, size in enumerate(example_output)
        )

    @abstractmethod
    def _prepare(self, shape: Shape) -> Prepared: ...

    def stream(self) -> "RowStream":
        return RowStream(self)

    def run(self, rows: NDArray[Any], /) -> Floats:
        stream = self.stream()
        return np.concatenate([stream.push(rows), stream.flush()], self._output_time_axis)

    def checked(self, rows: NDArray[Any]) -> Floats:
        rows = np.asarray(rows)
        sizes = zip(self.input_shape, with_rows(rows.shape, 1), strict=False)
        if rows.ndim != len(self.input_shape) or any(
            not got or size not in (None, got) for size, got in sizes
        ):
            name, wanted = self._model.get_friendly_name(), shape_text(self.input_shape, self.contract.layout)
            raise InputError(f"{name} takes {wanted}, but the array's shape is {list(rows.shape)}")
        if rows.dtype.kind not in "fiu":
            raise InputError(f"the array holds {rows.dtype}; give real numbers")
        return rows.astype(np.float32, copy=False)

    def refusal(self, shape: Shape, why: str) -> InputError:
        sizes = shape_text((*shape[:TIME_AXIS], None, *shape[TIME_AXIS + 1 :]), self.contract.layout)
        return InputError(f"{self._model.get_friendly_name()} does not take the shape {sizes}: {why}")

    def turned(self, rows: Floats) -> Floats:
        """Swap between the output's own layout and the feeders', which has time third."""
        return rows.swapaxes(TIME_AXIS, self._output_time_axis)

    def _runner(self, compiled: Any, caches: Sequence[Floats] = ()) -> Run:
        """Each extra output of the graph is fed back, in the next call, to the extra input of its number."""
        request, carried = compiled.create_infer_request(), list(caches)
        input_type = compiled.input(0).get_element_type().to_dtype()

        def run(rows: Floats) -> Floats:
            for number, values in enumerate([np.ascontiguousarray(rows, input_type), *carried]):
                request.set_input_tensor(number, ov.Tensor(values))
            output, *carried[:] = request.infer().values()
            return self.turned(output.astype(np.float32, copy=False))

        return run


class RowStream:
    def __init__(self, graph: RowGraph) -> None:
        self._graph, self._ended = graph, False
        self._input_shape: Shape = ()
        self._output_shape = graph.example_output
        self._feeder: GraphFeeder | None = None
        fine_rows = CALL_ROWS.get(graph.family, LONG_CALL_ROWS)
        self._call_rows = max(fine_rows // 8, int(fine_rows * min(1.0, float(graph.contract.stride))))

    def push(self, rows: NDArray[Any], /) -> Floats:
        check_open(self._ended)
        rows = self._graph.checked(rows)
        shape = with_rows(rows.shape, 0)
        if self._feeder is None:
            prepared = self._graph.prepared(shape)
            self._input_shape, self._output_shape = shape, prepared.output_shape
            self._feeder = prepared.new_feeder()
        elif shape != self._input_shape:
            raise self._graph.refusal(
                shape, f"this stream began with rows of {list(with_rows(self._input_shape, 1))}"
            )
        chunks = (
            rows[:, :, at : at + self._call_rows] for at in range(0, rows.shape[TIME_AXIS], self._call_rows)
        )
        return self._joined([part for chunk in chunks for part in self._feeder.push(chunk)])

    def flush(self) -> Floats:
        check_open(self._ended)
        feeder, self._feeder, self._ended = self._feeder, None, True
        if feeder is None:
            return self._joined([])
        parts = feeder.flush()
        if feeder.emitted and (missing := self._graph.contract.length(feeder.end) - feeder.emitted):
            parts.append(np.full(with_rows(self._output_shape, missing), self._graph.fill, np.float32))
        return self._joined(parts)

    def _joined(self, parts: list[Floats]) -> Floats:
        return self._graph.turned(
            np.concatenate([np.empty(self._output_shape, np.float32), *parts], TIME_AXIS)
        )
