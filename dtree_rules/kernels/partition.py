"""Dealing each column's entries out to a node's children, still in order."""

import numpy as np

from dtree_rules.kernels.jit import inlined
from dtree_rules.kernels.layout import MISSING, NEW_VALUE, ROW, Array, Plot, Record, Scratch
from dtree_rules.kernels.machine import unsigned
from dtree_rules.kernels.planning import first_child, next_child
from dtree_rules.kernels.search import part_of


@inlined
def partition_columns(plot: Plot, scratch: Scratch, node: Record, first: int, last: int) -> None:
    is_binary = plot.nodes[2 * node.middle].stop == node.stop
    for column in range(first, last):
        entries = plot.entries[part_of(plot, column, node)]
        has_ties = _renumber(entries, plot.renumbered)
        if is_binary:
            _deal_in_two(entries, np.uint32(node.middle), has_ties, scratch.spare)
        else:
            _deal_in_many(plot, scratch, node, entries)


@inlined
def _renumber(entries: Array, renumbered: Array) -> bool:
    """A pass of its own, so that its cache misses overlap. Says whether any values are equal."""
    shared = np.uint32(NEW_VALUE)
    for place in range(len(entries)):
        entry = entries[place]
        entries[place] = renumbered[entry & ROW] | entry & (NEW_VALUE | MISSING)
        shared = np.uint32(shared & entry)
    return not shared


@inlined
def _deal_in_two(entries: Array, middle: np.uint32, has_ties: bool, spare: Array) -> None:
    """Writes every entry to both sides and advances one: a branch would often be mispredicted."""
    kept = unsigned(0)
    first = second = np.uint32(0)
    for place in range(unsigned(len(entries))):
        entry = entries[place]
        stays = np.uint32(entry & ROW) < middle
        if has_ties:  # a change of value is owed to each side until that side takes an entry
            first, second = np.uint32(first | entry), np.uint32(second | entry)
            entries[kept], spare[place - kept] = first, second
            owed = np.uint32(stays * NEW_VALUE)
            first, second = np.uint32(first & (owed ^ NEW_VALUE)), np.uint32(second & owed)
        else:
            entries[kept] = spare[place - kept] = entry
        kept += unsigned(stays)
    for place in range(unsigned(len(entries)) - kept):
        entries[kept + place] = spare[place]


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
        run += entry >> 31
        branch = plot.slot[entry & ROW]
        scratch.spare[free[branch]] = entry | (latest_run[branch] != run) * NEW_VALUE
        free[branch] += 1
        latest_run[branch] = run
    for place in range(len(entries)):
        entries[place] = scratch.spare[place]
