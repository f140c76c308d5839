"""Frequency tables, and the range coder for plain runs of integers."""

import numpy as np
from numpy.typing import NDArray

from ..errors import BitstreamError, InputError
from . import _kernel

SYMBOLS = _kernel.SYMBOLS  # the last is an escape for larger values
TOTAL = 1 << 16


def make_tables(probabilities: NDArray[np.floating]) -> NDArray[np.uint32]:
    """Turn (tables, 25) weights into (tables, 26) cumulative frequencies in which every symbol can occur."""
    shares = probabilities / probabilities.sum(1, keepdims=True)
    counts = np.maximum(1, np.round(shares * TOTAL)).astype(np.int64)
    counts[np.arange(len(counts)), counts.argmax(1)] += TOTAL - counts.sum(1)
    return np.pad(counts.cumsum(1), ((0, 0), (1, 0))).astype(np.uint32)


def _code(
    data: bytes | NDArray[np.uint8],
    values: NDArray[np.int32],
    table_indices: NDArray[np.integer],
    tables: NDArray[np.uint32],
) -> int:
    indices, tables = np.ascontiguousarray(table_indices, np.int32), np.ascontiguousarray(tables, np.uint32)
    return _kernel.code_values(
        not isinstance(data, bytes), indices.size, len(tables), data, values, indices, tables
    )


def encode_values(
    values: NDArray[np.integer], table_indices: NDArray[np.integer], tables: NDArray[np.uint32]
) -> bytes:
    out = np.empty(9 * values.size + 8, np.uint8)
    size = _code(out, np.ascontiguousarray(values, np.int32), table_indices, tables)
    if size < 0:
        raise InputError("values must be 0 to 2^24 - 1, and each index must name a table")
    return out[:size].tobytes()


def decode_values(
    data: bytes, table_indices: NDArray[np.integer], tables: NDArray[np.uint32]
) -> NDArray[np.int32]:
    values = np.zeros(table_indices.shape, np.int32)
    if _code(bytes(data), values, table_indices, tables) < 0:
        raise BitstreamError("a packet holds an impossible value; it is damaged or from another model")
    return values
