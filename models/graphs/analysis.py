"""Follow time through a graph, operation by operation."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from math import prod
from typing import Any

from .edges import read_edges, slices_time
from .probes import PROBE_ROWS, Operation, UnsupportedError, operations, producer
from .reach import Reach, Staircase

_POINTWISE = """Abs Acos Acosh Add Asin Asinh Atan Atanh BatchNormInference BitwiseAnd BitwiseNot BitwiseOr
    Ceiling Clamp Convert ConvertLike Cos Cosh Divide Elu Equal Erf Exp FakeQuantize Floor FloorMod Gelu
    Greater GreaterEqual HardSigmoid HSigmoid HSwish Identity Less LessEqual Log LogicalAnd LogicalNot
    LogicalOr Maximum Minimum Mish Mod Multiply Negative NotEqual Power PRelu Relu Result Round Select Selu
    Sigmoid Sign Sin Sinh SoftPlus SoftSign Sqrt SquaredDifference Subtract Swish Tan Tanh Transpose"""
POINTWISE = frozenset(_POINTWISE.split())
CONVOLUTIONS = ("Convolution", "GroupConvolution")
EDGES = ("Pad", "Slice", "StridedSlice")
RESHAPES = ("Reshape", "Squeeze", "Unsqueeze")
_REDUCTIONS = tuple(f"Reduce{kind}" for kind in ("L1", "L2", "Max", "Mean", "Min", "Prod", "Sum"))

NORMS = "take statistics over the whole input"
ATTENTION = "let every position attend to the others"
LENGTH = "depend on the length of the input"
_INTERPOLATION_ROWS = 2  # the reach of a cubic


@dataclass(frozen=True)
class Tail:
    """Rows of one value that bring the output up to a length worked out from the input's."""

    length: Staircase
    fill: float


@dataclass(frozen=True)
class RowTrace:
    reach: Reach
    folded_by: Operation | None = None  # a reshape that mixed time with other axes
    tail: Tail | None = None


@dataclass
class Analysis:
    probe: Any  # the first; `steps` refer to its nodes
    steps: list[Operation]
    reach: Reach = field(default_factory=Reach)  # of the output, up to its tail
    reaches: dict[str, Reach] = field(default_factory=dict)  # of every step
    tail: Tail | None = None
    time_axis: int = 0  # of the output
    cacheable: bool = True  # no operation looks past the rows it has been given
    unbounded: Counter[tuple[str, str]] = field(default_factory=Counter)  # (what they do, kind of operation)

    @property
    def reasons(self) -> list[str]:
        """Say why chunks cannot equal the whole; empty if they can."""
        return [f"its {kind} operations ({count}) {what}" for (what, kind), count in self.unbounded.items()]


def analyse(probes: Sequence[Any]) -> Analysis:
    """Raises UnsupportedError with a whole sentence that names the operation."""
    walk = _Walk(Analysis(probes[0], operations(probes)))
    for operation in walk.found.steps:
        try:
            walk.visit(operation)
        except UnsupportedError as error:
            raise UnsupportedError(f"the operation {operation.kind} ({operation.name!r}) {error}") from None
    return walk.finish()


class _Walk:
    def __init__(self, found: Analysis) -> None:
        self.found = found
        self._tracks: dict[str, RowTrace] = {}
        self._folds: list[Operation] = []

    def visit(self, operation: Operation) -> None:
        sources = [self._tracks.get(producer(value)) for value in operation.node.input_values()]
        timed = [track for port, track in enumerate(sources) if track and operation.input_time_axes(port)]
        axes = operation.output_time_axes()
        if not timed:
            # The input itself, or statistics of all of it.
            self._tracks[operation.name] = next(filter(None, sources), RowTrace(Reach()))
            return
        track = self._merge(operation, timed)
        if track.tail and operation.kind not in (*EDGES, "Convert", "Result"):
            raise UnsupportedError("follows padding whose amount depends on the input's length")
        track = self._apply(operation, track, [port for port, source in enumerate(sources) if not source])
        if len(axes) > 1:
            track = replace(track, folded_by=track.folded_by or operation)
        elif axes:
            length = track.tail.length if track.tail else track.reach.length
            if [shape[axes[0]] for shape in operation.output_shapes()] == list(map(length, PROBE_ROWS)):
                track = replace(track, folded_by=None)
            elif not track.folded_by:
                raise UnsupportedError("gives a number of rows that does not follow the input's")
        self._tracks[operation.name] = track

    def finish(self) -> Analysis:
        found = self.found
        result = next((step for step in found.steps if step.kind == "Result"), None)
        if result is None or len(result.output_time_axes()) != 1 or self._tracks[result.name].folded_by:
            raise UnsupportedError("its output has no single time axis that follows the input's")
        if self._folds and not found.unbounded:
            fold = self._folds[0]
            raise UnsupportedError(f"the operation {fold.kind} ({fold.name!r}) mixes time with another axis")
        track = self._tracks[result.name]
        found.reach, found.tail, found.time_axis = track.reach, track.tail, result.output_time_axes()[0]
        found.reaches = {name: each.reach for name, each in self._tracks.items()}
        # With state, calls come once a phase; rows that are ready in between would be late.
        reach = track.reach
        found.cacheable &= reach.length(reach.min_rows + reach.phase_rows - 1) == reach.length(reach.min_rows)
        return found

    def _merge(self, operation: Operation, tracks: list[RowTrace]) -> RowTrace:
        if folded := next((track for track in tracks if track.folded_by), None):
            return folded
        if len({track.reach.length for track in tracks}) > 1:
            raise UnsupportedError("joins tensors of different lengths")
        return replace(tracks[0], reach=reduce(Reach.join, (track.reach for track in tracks)))

    def _apply(self, operation: Operation, track: RowTrace, constant_ports: list[int]) -> RowTrace:
        kind = operation.kind
        if kind in RESHAPES:
            return self._reshape(operation, track)
        if kind in EDGES and not track.folded_by:
            return self._edges(operation, track)
        if any(map(operation.varies, constant_ports)):
            self.found.cacheable = False
            if kind not in ("Broadcast", "Interpolate"):
                self.found.unbounded[LENGTH, kind] += 1
        if kind in POINTWISE or kind == "Broadcast":
            return track
        if (mixed := self._mixes_time(operation)) is not None:
            if mixed:
                self.found.unbounded[mixed, kind] += 1
            return track
        if track.folded_by or 0 in constant_ports:
            raise UnsupportedError("is not supported here")
        return replace(track, reach=self._move(operation, track.reach))

    def _mixes_time(self, operation: Operation) -> str | None:
        """For an operation along some axes, say how it mixes all rows; "" if it works on each alone."""
        kind, rank = operation.kind, len(operation.input_shapes()[0])

        def on_time(axes: Sequence[int]) -> bool:
            return any(axis % rank in operation.input_time_axes() for axis in axes)

        if kind == "GroupNormalization":
            return NORMS
        if kind == "ScaledDotProductAttention":
            return ATTENTION if on_time([-2]) else ""
        if kind in (*_REDUCTIONS, "MVN", "NormalizeL2") and operation.node.get_input_size() == 2:
            return NORMS if on_time(operation.constants(1)[0]) else ""
        if kind in ("Softmax", "LogSoftmax"):
            return ATTENTION if on_time([operation.attributes["axis"]]) else ""
        if kind == "MatMul":
            summed = -2 if operation.attributes["transpose_a"] else -1
            return ATTENTION if on_time([summed]) or len(operation.output_time_axes()) > 1 else ""
        if kind == "Concat":
            axis = operation.attributes["axis"] % rank
            crosses = axis in operation.output_time_axes()
        elif kind in ("Split", "VariadicSplit", "Gather", "CumSum"):
            crosses = on_time(
                operation.constants(operation.node.get_input_size() - 1 if kind == "Gather" else 1)[0]
            )
        else:
            return None
        if crosses:
            raise UnsupportedError("works along time, which is not supported")
        return ""

    def _move(self, operation: Operation, reach: Reach) -> Reach:
        """Follow an operation whose rows read their neighbours."""
        kind, axis = operation.kind, operation.input_time_axes()[0]
        if kind == "Interpolate":
            return self._interpolate(operation, reach, axis)
        transposed = kind.removesuffix("BackpropData") != kind
        if kind.removesuffix("BackpropData") not in (*CONVOLUTIONS, "AvgPool", "MaxPool") or axis < 2:
            raise UnsupportedError("is not supported")
        span, step, before, after = time_window(operation, axis)
        self.found.cacheable &= kind in CONVOLUTIONS and after == 0 and span >= step
        if transposed:
            extra = operation.attributes["output_padding"]
            return reach.spread(span, step, before, after - (extra[axis - 2] if extra else 0))
        return reach.window(span, step, before, after)

    def _interpolate(self, operation: Operation, reach: Reach, axis: int) -> Reach:
        mode, origin, rounding = (
            operation.attributes.get(key)
            for key in ("mode", "coordinate_transformation_mode", "nearest_mode")
        )
        factor = operation.output_shapes()[0][axis] // operation.input_shapes()[0][axis]
        if factor < 1 or origin == "align_corners":
            raise UnsupportedError("stretches time by something other than a whole number")
        if (mode, origin, rounding) != ("nearest", "asymmetric", "floor"):
            self.found.cacheable = False
            reach = reach.widen(_INTERPOLATION_ROWS)
        return reach.spread(factor, factor)

    def _reshape(self, operation: Operation, track: RowTrace) -> RowTrace:
        old_axes, new_axes = operation.input_time_axes(), operation.output_time_axes()
        if track.folded_by:
            return track
        if len(old_axes) == len(new_axes) == 1:
            old, new = operation.input_shapes()[0], operation.output_shapes()[0]
            if (
                prod(old[: old_axes[0] + 1]) == prod(new[: new_axes[0] + 1])
                and old[old_axes[0]] == new[new_axes[0]]
            ):
                return track
        self._folds.append(operation)
        return replace(track, folded_by=operation)

    def _edges(self, operation: Operation, track: RowTrace) -> RowTrace:
        axis = operation.input_time_axes()[0]
        if operation.kind != "Pad" and not slices_time(operation, axis):
            if any(map(operation.varies, range(1, operation.node.get_input_size()))):
                raise UnsupportedError("slices by an amount that depends on the input's length")
            return track
        edges = read_edges(operation, axis)
        before, after = edges.before[axis], edges.time_after[0]
        if track.tail and (before or any(edges.time_after) or edges.fill != track.tail.fill):
            raise UnsupportedError("moves rows after padding whose amount depends on the input's length")
        if len(set(edges.time_after)) > 1:
            return replace(
                track, tail=_tail(operation, track.reach, axis, edges.fill if before == 0 else None)
            )
        reach = track.reach
        if edges.fill is None and (before or after):
            reach = reach.widen(2 * max(before, after))
        self.found.cacheable &= after == 0 and (edges.fill is not None or before == 0)
        return replace(track, reach=reach.window(1, 1, before, after))


def time_window(operation: Operation, axis: int) -> tuple[int, int, int, int]:
    """Return a convolution's or pool's span, step, and padding before and after, along `axis`."""
    attributes, place = operation.attributes, axis - len(operation.input_shapes()[0])
    kernel = attributes.get("kernel") or operation.input_shapes(1)[0]
    dilation, before, after = (
        (attributes.get(key) or [default] * len(kernel))[place]
        for key, default in (("dilations", 1), ("pads_begin", 0), ("pads_end", 0))
    )
    return (kernel[place] - 1) * dilation + 1, attributes["strides"][place], before, after


def _tail(operation: Operation, reach: Reach, axis: int, fill: float | None) -> Tail:
    rows = [shape[axis] for shape in operation.output_shapes()]
    rise = (rows[1] - rows[0]) // (PROBE_ROWS[1] - PROBE_ROWS[0])
    length = Staircase((rows[0] - rise * PROBE_ROWS[0],), rise)
    checked = [*range(reach.min_rows, reach.min_rows + reach.length.period), *PROBE_ROWS]
    if fill is None or any(length(count) < reach.length(count) for count in checked):
        raise UnsupportedError("pads or crops by an amount that depends on the input's length")
    return Tail(length, fill)
