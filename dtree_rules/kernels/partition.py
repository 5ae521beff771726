"""Dealing each column's entries out to a node's children, still in order."""

import numpy as np

from dtree_rules.kernels.jit import helper, inlined
from dtree_rules.kernels.layout import MISSING, NEW_VALUE, ROW, Array, Plot, Record, Scratch
from dtree_rules.kernels.planning import first_child, next_child
from dtree_rules.kernels.search import part_of


@helper
def partition_columns(plot: Plot, scratch: Scratch, node: Record, first: int, last: int) -> None:
    is_binary = plot.nodes[2 * node.middle].stop == node.stop
    for column in range(first, last):
        entries = plot.entries[part_of(plot, column, node)]
        if is_binary:
            deal_in_two(entries, plot.renumbered, node.middle, scratch.spare)
        else:
            _deal_in_many(plot, scratch, node, entries)


@inlined
def deal_in_two(entries: Array, renumbered: Array, middle: int, spare: Array) -> None:
    """Writes every entry to both sides and advances one: a branch would often be mispredicted."""
    first = second = np.uint64(0)
    # A change of value is owed to each side until that side takes an entry.
    owed_first = owed_second = 0
    for place in range(len(entries)):
        entry = entries[place]
        row = renumbered[entry & ROW]
        stays = (np.int64(row) - middle) >> 63  # all ones for the first side
        renamed = row | entry & (NEW_VALUE | MISSING)
        owed_first, owed_second = renamed | owed_first, renamed | owed_second
        entries[first], spare[second] = owed_first, owed_second
        first -= np.uint64(stays)
        second += np.uint64(stays + 1)
        owed_first &= NEW_VALUE & ~stays
        owed_second &= NEW_VALUE & stays
    for place in range(second):
        entries[first + np.uint64(place)] = spare[place]


@inlined
def _deal_in_many(plot: Plot, scratch: Scratch, node: Record, entries: Array) -> None:
    free, latest_run = scratch.edges, scratch.order
    child, branch = first_child(node), 0
    while child:
        free[branch], latest_run[branch] = plot.nodes[child].start - node.start, -1
        child, branch = next_child(plot.nodes, node, child), branch + 1
    run = 0
    for place in range(len(entries)):
        entry = entries[place]
        row = plot.renumbered[entry & ROW]
        run += entry >> 31
        branch = plot.slot[row]
        scratch.spare[free[branch]] = row | entry & MISSING | (latest_run[branch] != run) * NEW_VALUE
        free[branch] += 1
        latest_run[branch] = run
    for place in range(len(entries)):
        entries[place] = scratch.spare[place]
