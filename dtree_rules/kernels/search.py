"""Searching a node's columns, and choosing among their best splits."""

from dtree_rules.kernels.categories import search_multiway, search_subsets, tally_groups
from dtree_rules.kernels.jit import helper, inlined
from dtree_rules.kernels.layout import (
    CUSTOM,
    PERFECT,
    SUBSET,
    THRESHOLD,
    Array,
    Desk,
    Plot,
    Record,
    Scratch,
)
from dtree_rules.kernels.numbers import search_thresholds


@inlined
def part_of(plot: Plot, column: int, node: Record) -> slice:
    """Where the node's entries for a column are."""
    offset = plot.columns[column].offset
    return slice(offset + node.start, offset + node.stop)


@helper
def search_columns(plot: Plot, desk: Desk, scratch: Scratch, first: int, last: int) -> None:
    """Fill in the candidates of these columns, but for those that an earlier one beats."""
    settings, focus = plot.settings[0], desk.focus[0]
    node, needed = plot.nodes[focus.node], 0.0
    for column in range(first, last if focus.cost > 0 else first):
        entries, best = plot.entries[part_of(plot, column, node)], desk.candidates[column]
        splits = plot.columns[column].splits
        if splits == THRESHOLD:
            search_thresholds(plot, desk, scratch, entries, needed, best)
        else:
            groups = tally_groups(plot, desk, scratch, entries)
            if groups > 1 and splits == SUBSET:
                search_subsets(settings, desk, scratch, groups, needed, best)
            elif groups > 1:
                search_multiway(settings, focus, scratch, groups, best)
        if not settings.by_ratio:  # the average gain needs every column's best
            needed = max(needed, best.score + 1)
            if needed > PERFECT and settings.impurity != CUSTOM:
                break


@inlined
def choose_column(settings: Record, focus: Record, candidates: Array) -> int:
    """The column whose split wins, or -1 if none gains enough."""
    floor = 0.0
    if settings.by_ratio:
        count = 0
        for column in range(len(candidates)):
            if candidates[column].score >= 0:
                floor += candidates[column].score
                count += 1
        floor = floor / count - 1
    winner, most = -1, -1.0
    for column in range(len(candidates)):
        merit = candidates[column].score
        if merit >= max(floor, 0.0):
            if settings.by_ratio:
                merit /= candidates[column].split_information
            if merit > most * (1 + settings.by_ratio * 1e-10):
                winner, most = column, merit
    gain = (most + 1) / PERFECT * focus.cost * focus.unit / focus.weight
    return -1 if gain < settings.min_gain else winner
