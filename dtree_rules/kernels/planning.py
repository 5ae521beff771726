"""Turning a node's winning split into children, each with its own range of row numbers.

A node's place in `plot.nodes` follows from its range, so threads need no shared counter: a
first child sits at `2 * stop - 1`, and any other node at `2 * start`.
"""

import numpy as np

from dtree_rules.kernels.categories import group_rows, search_subsets, tally_groups
from dtree_rules.kernels.cells import cell
from dtree_rules.kernels.jit import inlined
from dtree_rules.kernels.layout import (
    LEAF,
    MULTIWAY,
    PLANNED,
    ROW,
    SUBSET,
    THRESHOLD,
    Array,
    Desk,
    Plot,
    Record,
    Scratch,
)
from dtree_rules.kernels.machine import ZERO, signed
from dtree_rules.kernels.numbers import count_missing
from dtree_rules.kernels.search import part_of
from dtree_rules.kernels.thresholds import threshold_between


@inlined
def first_child(node: Record) -> int:
    return int(2 * node.middle - 1)


@inlined
def next_child(nodes: Array, node: Record, child: int) -> int:
    """The sibling after `child`, or 0 after the last."""
    return 0 if nodes[child].stop == node.stop else int(2 * nodes[child].stop)


@inlined
def plan_split(plot: Plot, desk: Desk, scratch: Scratch, node: Record, column: int) -> None:
    """Renumber the node's rows, child by child. The columns' lists follow in `partition`."""
    entries, best = plot.entries[part_of(plot, column, node)], desk.candidates[column]
    splits, start = plot.columns[column].splits, signed(node.start)
    node.state, node.column = PLANNED, column
    if splits == THRESHOLD:
        gaps = count_missing(entries)
        _set_threshold(plot, node, entries, gaps, best)
        moved = 0 if best.missing_first else gaps
        node.middle = start + best.cut - moved
        is_sparse = len(entries) < node.stop - start
        for row in range(start, node.stop if is_sparse else start):
            plot.renumbered[row] = ROW
        place = _place(plot, scratch, node, entries[moved:], ZERO)
        place = _place(plot, scratch, node, entries[:moved], place)
        for row in range(start, node.stop if is_sparse else start):
            if plot.renumbered[row] == ROW:  # a zero, which the list leaves out
                plot.renumbered[row], scratch.spare[place] = start + place, plot.origin[row]
                place += 1
    else:
        groups = tally_groups(plot, desk, scratch, entries)
        desk.focus[0].groups += groups
        if splits == SUBSET:  # cheaper to find the winner's subset again than to keep them all
            search_subsets(plot.settings[0], desk, scratch, groups, best.score, best)
        node.middle = start + (scratch.edges[1] if splits == MULTIWAY else 0)
        for group in range(groups if splits == SUBSET else 0):
            node.middle += scratch.sides[0, group] * group_rows(scratch, group)
        first, second = ZERO, node.middle - start
        for group in range(groups):
            run = entries[scratch.edges[group] : scratch.edges[group + 1]]
            if scratch.sides[0, group] if splits == SUBSET else group == 0:
                first = _place(plot, scratch, node, run, first)
            else:
                second = _place(plot, scratch, node, run, second)
                if splits == MULTIWAY:
                    _add_child(plot, node, start + second - len(run), start + second)
    _add_child(plot, node, start, signed(node.middle))
    if splits != MULTIWAY:
        _add_child(plot, node, signed(node.middle), signed(node.stop))
    origin = plot.origin[node.start : node.stop]
    for row in range(len(origin)):
        origin[row] = scratch.spare[row]


@inlined
def _set_threshold(plot: Plot, node: Record, entries: Array, gaps: int, best: Record) -> None:
    column = plot.columns[node.column]
    node.bound = np.inf  # parts missing values from all others
    if best.cut > gaps:
        high = cell(column, plot.origin[entries[best.cut - 1] & ROW])
        low = cell(column, plot.origin[entries[best.cut] & ROW]) if best.cut < len(entries) else 0.0
        node.bound = threshold_between(low, high, column.is_clock)
    node.missing_first = best.missing_first if gaps else column.median > node.bound


@inlined
def _place(plot: Plot, scratch: Scratch, node: Record, entries: Array, place: int) -> int:
    """Give these rows the next numbers from `place` on. Returns the first one still free."""
    start, spare = node.start + place, scratch.spare[place:]
    for index in range(len(entries)):
        row = entries[index] & ROW
        plot.renumbered[row] = start + index
        spare[index] = plot.origin[row]
    return place + len(entries)


@inlined
def _add_child(plot: Plot, parent: Record, start: int, stop: int) -> None:
    child = plot.nodes[2 * stop - 1 if start == parent.start else 2 * start]
    child.start, child.stop, child.depth, child.state = start, stop, parent.depth + 1, LEAF
