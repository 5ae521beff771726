"""Sorting a column into its list of entries."""

from collections.abc import Sequence

import numpy as np

from dtree_rules.kernels.cells import cell
from dtree_rules.kernels.jit import helper, kernel
from dtree_rules.kernels.layout import MISSING, NEW_VALUE, ROW, Array

LARGEST = float(np.finfo(np.float64).max)
_BLOCK = 256
_MAGNITUDE = np.uint64((1 << 63) - 1)


def sort_columns(values: Sequence[Array], columns: Array, keys: Array, lists: Array) -> list[int]:
    """Fill each column's list, using its row of `keys` as scratch. Counts the missing values.

    A row number and the top of its value share one integer, which NumPy sorts several times
    faster than it can argsort. Values that differ only further down are then put right.
    """
    row_bits, found = keys.shape[1].bit_length(), np.zeros((2, len(columns)), np.uint64)
    _pack(columns, keys, row_bits, *found)
    for column, (own, entries) in enumerate(zip(keys, lists, strict=False)):
        own.sort()
        if unsettled := _unpack(columns, column, own, row_bits, bool(found[1, column]), entries):
            places = own[:unsettled].view(np.int64)
            rows = entries[places] & np.uint32(ROW)
            exact = values[column][rows].clip(-LARGEST, LARGEST)
            order = np.argsort(-exact)
            differs = np.append(True, exact[order[1:]] != exact[order[:-1]])
            entries[places] = rows[order] | differs * np.uint32(NEW_VALUE)
    return list(map(int, found[0]))


@helper
def _key(value: float) -> np.uint64:
    """An integer that falls as the value rises, and is 0 for NaN."""
    # An infinity ties with the largest float, so that a finite threshold always exists.
    bits = np.float64(min(abs(value), LARGEST)).view(np.uint64)
    key = _MAGNITUDE + np.uint64(1) + (bits if value < 0 else -bits)
    return np.uint64(0) if np.isnan(value) else key


@kernel
def _pack(columns: Array, keys: Array, row_bits: int, gaps: Array, dropped: Array) -> None:
    """Goes by blocks of rows, since in a row-major table neighbouring columns share cache lines."""
    low, rows = np.uint64((1 << row_bits) - 1), keys.shape[1]
    for start in range(0, rows, _BLOCK):
        for column in range(len(columns)):
            source, block = columns[column], keys[column, start : start + _BLOCK]
            missing = lost = np.uint64(0)
            for place in range(len(block)):
                key = _key(cell(source, start + place))
                missing, lost = missing + np.uint64(key == 0), lost | key
                block[place] = key & ~low | np.uint64(start + place)
            gaps[column] += missing
            dropped[column] |= lost & low


@kernel
def _unpack(
    columns: Array, column: int, keys: Array, row_bits: int, truncated: bool, entries: Array
) -> int:
    """Leaves the places whose order is still in doubt at the front of `keys`, and counts them."""
    low = np.uint64((1 << row_bits) - 1)
    previous = ~np.uint64(0)
    for place in range(len(keys)):
        top = keys[place] & ~low
        flags = (top != previous) * NEW_VALUE | (top == 0) * MISSING
        entries[place] = np.int64(keys[place] & low) | flags
        previous = top
    unsettled = start = 0
    source = columns[column]
    while truncated and start < len(entries):
        stop, mixed = start + 1, False
        while stop < len(entries) and not entries[stop] & NEW_VALUE:
            first, other = cell(source, entries[start] & ROW), cell(source, entries[stop] & ROW)
            mixed |= _key(other) != _key(first)
            stop += 1
        for place in range(start, stop if mixed else start):
            keys[unsettled] = place
            unsettled += 1
        start = stop
    return unsettled


@helper
def arrange(order: Array, count: int, keys: Array) -> None:
    """Shell-sort `order[:count]` by key, then by index. NumPy's sorts would allocate."""
    gap = 1
    while gap < count // 3:
        gap = 3 * gap + 1
    while gap:
        for end in range(gap, count):
            item, place = order[end], end
            while place >= gap:
                other = order[place - gap]
                if keys[other] < keys[item] or (keys[other] == keys[item] and other < item):
                    break
                order[place] = other
                place -= gap
            order[place] = item
        gap //= 3
