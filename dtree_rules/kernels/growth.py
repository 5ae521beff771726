"""The growing loop. It pauses at large nodes, so that Python can spread them over threads."""

import numpy as np

from dtree_rules.kernels.focus import focus_on, may_split
from dtree_rules.kernels.jit import inlined, kernel
from dtree_rules.kernels.layout import (
    IDLE,
    LEAF,
    MISSING,
    MULTIWAY,
    NEW_VALUE,
    PARTITION,
    ROW,
    SEARCH,
    SPLIT,
    Array,
    Desk,
    Plot,
    Record,
    Scratch,
)
from dtree_rules.kernels.machine import ZERO, unsigned
from dtree_rules.kernels.partition import partition_columns
from dtree_rules.kernels.planning import first_child, next_child, plan_split
from dtree_rules.kernels.search import choose_column, search_columns


@kernel
def sow(plot: Plot, desk: Desk, entries: Array) -> None:
    """Queue a root of the rows that have weight, and give it their part of the sorted `entries`."""
    rows, kept, weighted = len(plot.origin), 0, plot.settings[0].weighted
    for row in range(rows):
        has_weight = not weighted or plot.weights[row] > 0
        plot.origin[kept], plot.renumbered[row] = row, kept if has_weight else ROW
        kept += has_weight
    is_ready = kept == rows and entries.ctypes.data == plot.entries.ctypes.data
    for column in range(len(plot.columns)):
        desk.shuffled[column], source = column, plot.columns[column]
        if not is_ready:
            part = slice(source.offset, source.offset + source.length)
            _sift(entries[part], plot.renumbered, plot.entries[part])
    root, focus = plot.nodes[0], desk.focus[0]
    root.start, root.stop, root.depth, root.state = 0, kept, 0, LEAF
    focus.job = focus.leaves = focus.splits = focus.groups = focus.waiting = 0
    _push(desk, ZERO, 0.0)


@inlined
def _sift(entries: Array, renumbered: Array, kept: Array) -> None:
    count, owed = unsigned(0), 0
    for place in range(len(entries)):
        row = renumbered[entries[place] & ROW]
        kept[count] = entry = row | entries[place] & (NEW_VALUE | MISSING) | owed
        count += unsigned(row != ROW)
        owed = entry & NEW_VALUE * (row == ROW)
    for place in range(count, unsigned(len(kept))):
        kept[place] = ROW  # past every node, for the search in a sparse list


@kernel
def work(plot: Plot, desk: Desk, scratch: Scratch, first: int, last: int) -> None:
    """Do the desk's current job on some of the columns."""
    focus = desk.focus[0]
    if focus.job == SEARCH:
        search_columns(plot, desk, scratch, first, last)
    else:
        partition_columns(plot, scratch, plot.nodes[focus.node], first, last)


@kernel
def advance(plot: Plot, desk: Desk, scratch: Scratch, large: int) -> bool:
    """Grow the queued nodes. True means that `work` is due on a node of over `large` rows.

    Once one has been met, and unless leaves are rationed, False may leave smaller nodes in the
    queue: their subtrees are independent.
    """
    settings, focus = plot.settings[0], desk.focus[0]
    shares_out = not settings.max_leaves and large < plot.nodes[0].stop
    while not settings.cancelled:
        node = plot.nodes[focus.node]
        if focus.job == SEARCH:
            column = choose_column(settings, focus, desk.candidates)
            if column >= 0:
                plan_split(plot, desk, scratch, node, column)
                gain = desk.candidates[column].score * focus.cost * focus.unit
                _push(desk, focus.node, gain if settings.max_leaves else np.inf)
        focus.job = IDLE
        if not focus.waiting:
            break
        focus.node = desk.queue[0].node
        node = plot.nodes[focus.node]
        rows = node.stop - node.start
        if shares_out and rows <= large:
            break
        _pop(desk)
        if node.state == LEAF:
            if may_split(plot, node):
                focus_on(plot, desk, scratch, node)
                focus.job = SEARCH
        elif _commit(plot, desk, node, shares_out):
            focus.job = PARTITION
        if focus.job != IDLE:
            if rows > large:
                return True
            work(plot, desk, scratch, ZERO, len(plot.columns))
    return False


@inlined
def _commit(plot: Plot, desk: Desk, node: Record, largest_first: bool) -> bool:
    """Make a planned split real if the leaves can be afforded. Says if a child can go on."""
    settings, focus, waiting = plot.settings[0], desk.focus[0], desk.focus[0].waiting
    child, children = first_child(node), 0
    while child:
        child, children = next_child(plot.nodes, node, child), children + 1
    if 0 < settings.max_leaves < focus.leaves + children:
        return False
    node.state = SPLIT
    focus.leaves += children - 1
    focus.splits += 1
    child, branch = first_child(node), 0
    while child and focus.leaves + 1 != settings.max_leaves:
        start, stop = plot.nodes[child].start, plot.nodes[child].stop
        for row in range(start, stop if plot.columns[node.column].splits == MULTIWAY else start):
            plot.slot[row] = branch
        if may_split(plot, plot.nodes[child]):
            # Otherwise smallest first, which keeps the queue short and the caches warm.
            size = float(stop - start if largest_first else start - stop)
            _push(desk, child, np.inf if settings.max_leaves else size)
        child, branch = next_child(plot.nodes, node, child), branch + 1
    return bool(focus.waiting > waiting)


@inlined
def _precedes(one: Record, other: Record) -> bool:
    return bool(
        one.node > other.node if one.priority == other.priority else one.priority > other.priority
    )


@inlined
def _push(desk: Desk, node: int, priority: float) -> None:
    queue, place = desk.queue, desk.focus[0].waiting
    desk.focus[0].waiting += 1
    queue[place].priority, queue[place].node = priority, node
    while place and _precedes(queue[place], queue[(place - 1) // 2]):
        queue[place] = queue[(place - 1) // 2]
        place = (place - 1) // 2
        queue[place].priority, queue[place].node = priority, node


@inlined
def _pop(desk: Desk) -> None:
    desk.focus[0].waiting -= 1
    queue, size, place = desk.queue, desk.focus[0].waiting, 0
    while 2 * place + 1 < size:
        left, right = 2 * place + 1, min(2 * place + 2, size - 1)
        child = right if _precedes(queue[right], queue[left]) else left
        if _precedes(queue[size], queue[child]):
            break
        queue[place], place = queue[child], child
    queue[place] = queue[size]
