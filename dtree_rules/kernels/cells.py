"""Reading the user's columns where they lie, so that no table is ever copied."""

import numpy as np

from dtree_rules.kernels.jit import helper, inlined
from dtree_rules.kernels.layout import Record
from dtree_rules.kernels.machine import load, signed


@inlined
def cell(column: Record, row: int) -> float:
    if column.nonzero:
        return _sparse_cell(column, signed(row))
    return float(load(column.address + column.stride * signed(row), np.float64))


@helper
def _sparse_cell(column: Record, row: int) -> float:
    low, high = 0, column.length
    while low < high:
        middle = (low + high) // 2
        found = load(column.nonzero + 4 * middle, np.int32)
        if found == row:
            return float(load(column.address + column.stride * middle, np.float64))
        low, high = (middle + 1, high) if found < row else (low, middle)
    return 0.0
