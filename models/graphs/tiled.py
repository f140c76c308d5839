"""Graphs that take one size only: the input is padded to that tile, and the result is sliced."""

from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from ...codec.types import Floats
from ..plugins import Contract, LengthRule
from .feeders import TIME_AXIS, GraphFeeder, Tiling, WindowFeeder
from .graph import Family
from .probes import UnsupportedError, fix_shapes
from .rows import Compile, Prepared, RowGraph, Shape


def tile_stride(model: Any, tile: Shape) -> Fraction:
    output = list(fix_shapes(model, [tile]).output(0).get_shape())
    if len(output) == len(tile):
        stride = Fraction(tile[TIME_AXIS], output[TIME_AXIS])
        if 1 in (stride.numerator, stride.denominator):
            return stride
    raise UnsupportedError(
        f"it is tied to one size, {list(tile)} to {output}, with no whole stride between them"
    )


class TiledGraph(RowGraph):
    family = Family.FIXED

    def __init__(self, model: Any, compile_model: Compile, tile: Shape) -> None:
        self._tile, self._fixed, self._compile = tile, fix_shapes(model, [tile]), compile_model
        super().__init__(model, list(self._fixed.output(0).get_shape()))
        rows, stride = tile[TIME_AXIS], tile_stride(model, tile)
        self._windows = Tiling.plan(rows, rows // 8, stride.numerator, stride)
        length = LengthRule(times=stride.denominator, over=stride.numerator)
        self.contract = Contract("BCTF"[: len(tile)], stride, rows - 1, rows - 1, length, exact=False)
        self.input_shape = (None, tile[1], *[None] * (len(tile) - 2))
        self.reasons = (f"it only takes {list(tile)}, so each tile sees only its own rows and padding",)
        self.notes = (str(self._windows),)

    @cached_property
    def _compiled(self) -> Any:
        return self._compile(self._fixed)

    def _prepare(self, shape: Shape) -> Prepared:
        tile, length = self._tile, self.contract.length
        sizes = zip(shape[3:], self.example_output[3:], tile[3:], strict=True)
        columns = [size * output // full for size, output, full in sizes]
        if shape[3:] > tile[3:] or 0 in columns:
            raise self.refusal(
                shape, f"its tile takes {-(-tile[3] // self.example_output[3])} to {tile[3]} columns"
            )

        def new_feeder() -> GraphFeeder:
            run_tile = self._runner(self._compiled)

            def run(rows: Floats) -> Floats:
                missing = [-len(rows) % tile[0], *(np.array(tile) - rows.shape)[1:]]
                padded = np.pad(rows, [(0, count) for count in missing])
                output = np.concatenate([run_tile(part) for part in np.split(padded, len(padded) // tile[0])])
                return output[: len(rows), :, :, *map(slice, columns)]

            return WindowFeeder(run, np.empty(shape, np.float32), self._windows, length.over, length)

        return Prepared(new_feeder, (shape[0], self.example_output[1], 0, *columns))
