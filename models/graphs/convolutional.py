"""Graphs that take any length. Their analysis decides between state, overlap and windows."""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...codec.errors import InputError
from ...codec.types import Floats
from ..plugins import Contract
from ..runtime import ov, reason
from .analysis import Analysis, analyse
from .feeders import TIME_AXIS, GraphFeeder, OverlapFeeder, StatefulFeeder, Tiling, WindowFeeder
from .graph import Family
from .probes import PROBE_ROWS, UnsupportedError, fix_shapes
from .reach import Reach
from .rows import KEPT_SHAPES, Compile, Prepared, RowGraph, Shape, with_rows
from .stateful import make_stateful

WINDOW_ROWS = 512  # by default, on a windowed graph's finer side


def analyse_at(model: Any, shape: Shape) -> Analysis:
    return analyse([fix_shapes(model, [with_rows(shape, rows)]) for rows in PROBE_ROWS])


def _windows(reach: Reach, rows: int | None) -> Tiling:
    least = 4 * max(reach.phase_rows, reach.min_rows)
    rows = rows or max(int(WINDOW_ROWS * min(1.0, float(reach.stride))), 2 * least)
    if rows < least:
        raise InputError(f"a window of {rows} rows is too short for this graph; choose {least} or more")
    return Tiling.plan(rows, max(reach.context_rows, reach.lookahead_rows), reach.phase_rows, reach.stride)


class ConvolutionalGraph(RowGraph):
    def __init__(
        self,
        model: Any,
        compile_model: Compile,
        found: Analysis,
        input_shape: tuple[int | None, ...],
        window_rows: int | None,
    ) -> None:
        output_shape = list(found.probe.output(0).get_shape())
        if len(output_shape) < 3 or found.time_axis == 0:
            raise UnsupportedError("its output lacks a batch or a channel axis")
        length = (found.tail.length if found.tail else found.reach.length).as_rule()
        if length is None:
            raise UnsupportedError("its output's length follows no simple rule")
        super().__init__(model, output_shape, found.time_axis)
        self._compile, self._reach, self.input_shape = compile_model, found.reach, input_shape
        self._whole = lru_cache(KEPT_SHAPES)(self._compile_whole)
        if found.tail:
            self.fill = found.tail.fill
            self.notes += (f"its tail, rows of {self.fill:g} up to {length}, comes from flush()",)

        self.family = Family.CAUSAL if found.cacheable else Family.FINITE
        context, lookahead = found.reach.context_rows, found.reach.lookahead_rows
        self._windows = _windows(found.reach, window_rows) if found.reasons else None
        if self._windows:
            self.family, self.reasons = Family.GLOBAL, tuple(found.reasons)
            self.notes += (str(self._windows),)
            context = lookahead = self._windows.size - 1
        layout = "BCTF"[: len(input_shape)]
        self.contract = Contract(layout, found.reach.stride, context, lookahead, length, not found.reasons)

    def run(self, rows: NDArray[Any], /) -> Floats:
        rows = self.checked(rows)
        if rows.shape[TIME_AXIS] < self._reach.min_rows:
            return super().run(rows)
        return self.turned(self._runner(self._whole(with_rows(rows.shape, 0)))(rows))

    def _compile_whole(self, shape: Shape) -> Any:
        model = self._model.clone()
        try:
            model.reshape(ov.PartialShape(list(with_rows(shape, -1))))
        except RuntimeError as error:
            raise self.refusal(shape, reason(error)) from None
        return self._compile(model)

    def _prepare(self, shape: Shape) -> Prepared:
        try:
            found = analyse_at(self._model, shape)
        except (RuntimeError, UnsupportedError) as error:
            raise self.refusal(shape, reason(error)) from None
        if found.reach != self._reach:
            raise self.refusal(shape, "it treats time differently at that size")
        output_shape = self.turned(np.empty(found.probe.output(0).get_shape(), np.float32)).shape
        reach, no_input, stateful = self._reach, np.empty(shape, np.float32), self.family is Family.CAUSAL
        model, caches = make_stateful(found, TIME_AXIS) if stateful else (None, [])
        compiled = self._compile(model) if stateful else self._whole(shape)

        def new_feeder() -> GraphFeeder:
            run = self._runner(compiled, caches)
            if self._windows:
                return WindowFeeder(run, no_input, self._windows, reach.min_rows, reach.length)
            return (StatefulFeeder if stateful else OverlapFeeder)(run, no_input, reach)

        return Prepared(new_feeder, with_rows(output_shape, 0))
