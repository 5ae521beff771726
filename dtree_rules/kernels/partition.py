"""Dealing each column's entries out to a node's children, still in order."""

import numpy as np

from dtree_rules.kernels.jit import inlined
from dtree_rules.kernels.lanes import HAS_LANES, LANES, masks, pack
from dtree_rules.kernels.layout import MISSING, NEW_VALUE, ROW, Array, Plot, Record, Scratch
from dtree_rules.kernels.machine import unsigned
from dtree_rules.kernels.planning import first_child, next_child
from dtree_rules.kernels.search import part_of


@inlined
def partition_columns(plot: Plot, scratch: Scratch, node: Record, first: int, last: int) -> None:
    is_binary = plot.nodes[2 * node.middle].stop == node.stop
    for column in range(first, last):
        entries = plot.entries[part_of(plot, column, node)]
        is_dense = not plot.columns[column].nonzero
        values = _renumber(entries, plot.renumbered) if not is_dense or entries[0] >> 31 else 1
        if is_dense and values == 1:
            child = first_child(node)
            while child:
                entries[plot.nodes[child].start - node.start] = 0
                child = next_child(plot.nodes, node, child)
        elif is_binary:
            _deal_in_two(entries, np.uint32(node.middle), values < len(entries), scratch.spare)
        else:
            _deal_in_many(plot, scratch, node, entries)


@inlined
def _renumber(entries: Array, renumbered: Array) -> int:
    """A pass of its own, so that its cache misses overlap. Returns how many values differ."""
    values = 0
    for place in range(len(entries)):
        entry = entries[place]
        entries[place] = renumbered[entry & ROW] | entry & (NEW_VALUE | MISSING)
        values += entry >> 31
    return values


@inlined
def _deal_in_two(entries: Array, middle: np.uint32, has_ties: bool, spare: Array) -> None:
    """Writes every entry to both sides and advances one: a branch would often be mispredicted."""
    start = taken = owed_first = owed_second = 0
    while HAS_LANES and start + LANES <= len(entries):
        stay, new = masks(entries, start, middle)
        leave = stay ^ (1 << LANES) - 1
        # A change of value is owed to each side until that side takes an entry. As a carry, it
        # ripples through the other side's lanes to just that place.
        owed_first, owed_second = (
            (new & leave) + leave + owed_first,
            (new & stay) + stay + owed_second,
        )
        pack(entries, start, leave, owed_second, spare, start - taken)
        taken += pack(entries, start, stay, owed_first, entries, taken)
        start, owed_first, owed_second = start + LANES, owed_first >> LANES, owed_second >> LANES
    kept = unsigned(taken)
    first, second = np.uint32(owed_first * NEW_VALUE), np.uint32(owed_second * NEW_VALUE)
    for place in range(unsigned(start), unsigned(len(entries))):
        entry = entries[place]
        stays = np.uint32(entry & ROW) < middle
        if has_ties:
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
    child, branches, free[0] = first_child(node), 0, 0
    while child:
        free[branches + 1], latest_run[branches] = 0, -1
        child, branches = next_child(plot.nodes, node, child), branches + 1
    for place in range(len(entries)):  # a sparse column lists only some of a child's rows
        free[plot.slot[entries[place] & ROW] + 1] += 1
    for branch in range(branches):
        free[branch + 1] += free[branch]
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
