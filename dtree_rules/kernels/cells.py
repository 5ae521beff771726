"""Reading the user's columns where they lie, so that no table is ever copied."""

from collections.abc import Sequence

import numpy as np

from dtree_rules.kernels.jit import inlined
from dtree_rules.kernels.layout import COLUMN, Array, Record
from dtree_rules.kernels.machine import load, signed


def locate(columns: Sequence[Array]) -> Array:
    """Where each float64 column is in memory. The caller keeps the columns alive."""
    sources = np.zeros(len(columns), COLUMN)
    sources["address"] = [column.ctypes.data for column in columns]
    sources["stride"] = [column.strides[0] for column in columns]
    return sources


@inlined
def cell(source: Record, row: int) -> float:
    value: float = load(source.address + source.stride * signed(row), np.float64)
    return value
