"""Sending a block of rows down all the trees of an ensemble.

The block's values are first copied out as integer keys, with missing values already at the end
that they go to. A split is then one comparison, whose result is added to a position: no branch.
"""

from typing import Any, NamedTuple

import numpy as np

from dtree_rules.kernels.cells import cell
from dtree_rules.kernels.jit import inlined, kernel
from dtree_rules.kernels.layout import Array, record
from dtree_rules.kernels.machine import choose, signed, unsigned
from dtree_rules.kernels.routing import follow

LOWEST, HIGHEST = -(2**63), 2**63 - 1
# How a slot reads its column: as a number, with missing values low or high, or as a category.
GAPS_LOW, GAPS_HIGH, CODE = range(3)
BEFORE_CODES = 2
"""A category's key is its code plus this, which leaves room for missing and unseen."""

SLOT = record(column="u4", reading="u4")
GATE = record(
    bound="i8",  # a key; else where its bits begin, or its place in `steps` or `outputs`
    slot="u4",  # 0 at a leaf, and the last for a gate that only a step can describe
    pair="u4",  # where its two children lie; a leaf leads to itself
)
MEMBER = record(
    root="u4",
    levels="u4",  # how far all rows go in step, before those at a leaf drop out
    score="u4",  # the first that it adds to
    is_deeper="?",
    is_mixed="?",  # it has gates that are not bounds
)


class Grove(NamedTuple):
    members: Array
    gates: Array
    slots: Array
    """What each key of a row is read from. The first and last are blank."""
    first_code: int
    """From this slot on, keys are categories."""
    bits: Array
    steps: Array
    switch: Array
    outputs: Array


class SparseRows(NamedTuple):
    """A CSR matrix of numbers. With no `edges`, the data is in columns instead."""

    edges: Array
    columns: Array
    values: Array
    slots: Array
    """By column and reading. Where no split asks, it is the last slot, which nothing reads."""


def in_order(bits: Any) -> Any:
    """Turns the bits of doubles into integers of the same order, and back."""
    return bits ^ ((bits >> 63) & HIGHEST)


_in_order = inlined(in_order)


@kernel
def add_trees(
    grove: Grove,
    columns: Array,
    sparse: SparseRows,
    first: int,
    totals: Array,
    keys: Array,
    at: Array,
    active: Array,
) -> None:
    """Add each tree in turn to `totals[score, row - first]`. The rest is scratch for one block.

    `keys` comes filled with 0, which is the key of 0.
    """
    for i in range(len(keys)):
        keys[i, 0] = LOWEST
    gates, outputs = grove.gates, grove.outputs
    for start in range(0, totals.shape[1], len(keys)):
        count, row = unsigned(min(len(keys), totals.shape[1] - start)), unsigned(first + start)
        if len(sparse.edges):
            _scatter_keys(sparse, signed(row), signed(count), keys, signed(start) > 0)
        else:
            _read_keys(grove.slots, columns, row, count, keys)
        for member in grove.members:
            root, is_mixed = member.root, member.is_mixed
            for i in range(count):
                at[i] = _pass(grove, is_mixed, root, keys[i], columns, row + i)
            for _ in range(1, member.levels):
                for i in range(count):
                    at[i] = _pass(grove, is_mixed, at[i], keys[i], columns, row + i)
            if member.is_deeper:
                _finish(grove, is_mixed, columns, row, count, keys, at, active)
            for place in range(unsigned(outputs.shape[1])):
                own = totals[member.score + place, start:]
                for i in range(count):
                    own[i] += outputs[unsigned(gates[at[i]].bound), place]


@inlined
def _read_keys(slots: Array, columns: Array, row: int, count: int, keys: Array) -> None:
    for place in range(unsigned(1), unsigned(len(slots) - 1)):
        column, reading = columns[slots[place].column], slots[place].reading
        for i in range(count):
            keys[i, place] = _key(cell(column, row + i), signed(reading))


@inlined
def _scatter_keys(sparse: SparseRows, row: int, count: int, keys: Array, is_used: bool) -> None:
    """Only the values that are stored are written, once those of the block before are wiped."""
    for place in range(-len(keys) * is_used, count):
        for entry in range(sparse.edges[row + place], sparse.edges[row + place + 1]):
            for reading in range(CODE):
                key = _key(sparse.values[entry], reading) if place >= 0 else 0
                keys[place, sparse.slots[sparse.columns[entry], reading]] = key


@inlined
def _key(value: float, reading: int) -> Any:
    gap = signed(LOWEST if reading == GAPS_LOW else HIGHEST if reading == GAPS_HIGH else 0)
    bits = np.float64(value + 0.0).view(signed)  # -0 becomes 0
    key = signed(value) + BEFORE_CODES if reading == CODE else _in_order(bits)
    return choose(np.isnan(value), gap, key)


@inlined
def _finish(
    grove: Grove,
    is_mixed: bool,
    columns: Array,
    row: int,
    count: int,
    keys: Array,
    at: Array,
    active: Array,
) -> None:
    moving = unsigned(0)
    for i in range(count):
        active[moving] = i
        moving += unsigned(grove.gates[at[i]].slot != 0)
    while moving:
        count, moving = moving, unsigned(0)
        for place in range(count):
            i = active[moving] = active[place]
            position = at[i] = _pass(grove, is_mixed, at[i], keys[i], columns, row + i)
            moving += unsigned(grove.gates[position].slot != 0)


@inlined
def _pass(grove: Grove, is_mixed: bool, at: int, keys: Array, columns: Array, row: int) -> Any:
    gate = grove.gates[at]
    key = keys[gate.slot]
    side = np.uint32(key > gate.bound)
    if is_mixed:
        if gate.slot == len(keys) - 1:
            step = grove.steps[gate.bound]
            return np.uint32(follow(step, grove.switch, cell(columns[step.column], row)))
        is_set = gate.slot >= grove.first_code
        bit = unsigned(choose(is_set, gate.bound + key, signed(0)))
        side = choose(is_set, np.uint32(grove.bits[bit >> 3] >> (bit & 7) & 1), side)
    return np.uint32(gate.pair + side)
