"""The best split of a node that is known only by the totals of its bins."""

from typing import NamedTuple

from dtree_rules.kernels.categories import search_groups, search_in_order
from dtree_rules.kernels.impurity import cost, total
from dtree_rules.kernels.jit import helper, kernel
from dtree_rules.kernels.layout import NO_SPLIT, THRESHOLD, Array, Desk, Record, Scratch
from dtree_rules.kernels.machine import ZERO
from dtree_rules.kernels.search import choose_column


class Histogram(NamedTuple):
    """Each column's bins run as its list of entries would: missing first, then high to low."""

    columns: Array
    rows: Array
    weights: Array
    """By bin and class."""


@kernel
def choose_split(settings: Array, desk: Desk, scratch: Scratch, histogram: Histogram) -> int:
    """The winning column, or -1. `scratch.sides[0]` marks its first child's non-empty bins."""
    focus = desk.focus[0]
    focus.weight = total(desk.totals, focus.classes)
    focus.cost = cost(settings[0], desk.totals, focus.classes)
    if not focus.cost > 0:
        return -1
    for column in range(len(histogram.columns)):
        _search(settings[0], desk, scratch, histogram, column)
    winner = choose_column(settings[0], focus, desk.candidates)
    if winner >= 0:
        _search(settings[0], desk, scratch, histogram, winner)
    return winner


@helper
def _search(
    settings: Record, desk: Desk, scratch: Scratch, histogram: Histogram, column: int
) -> None:
    source, best = histogram.columns[column], desk.candidates[column]
    groups = scratch.edges[0] = ZERO
    for place in range(source.offset, source.offset + source.length):
        if histogram.rows[place]:
            for slot in range(desk.focus[0].classes):
                scratch.tallies[groups, slot] = histogram.weights[place, slot]
            scratch.edges[groups + 1] = scratch.edges[groups] + histogram.rows[place]
            groups += 1
    best.score = NO_SPLIT
    if groups > 1 and source.splits == THRESHOLD:
        search_in_order(settings, desk, scratch, groups, histogram.rows[source.offset] > 0, best)
    elif groups > 1:
        search_groups(settings, desk, scratch, source.splits, groups, 0.0, best)
