"""Searching a node's columns, and choosing among their best splits."""

from dtree_rules.kernels.categories import search_groups, tally_groups
from dtree_rules.kernels.jit import inlined
from dtree_rules.kernels.layout import (
    CUSTOM,
    NEW_VALUE,
    PERFECT,
    ROW,
    THRESHOLD,
    Array,
    Desk,
    Plot,
    Record,
    Scratch,
)
from dtree_rules.kernels.machine import signed, unsigned
from dtree_rules.kernels.numbers import search_thresholds


@inlined
def part_of(plot: Plot, column: int, node: Record) -> slice:
    """Where the node's entries for a column are."""
    source = plot.columns[column]
    if not source.nonzero:
        return slice(source.offset + node.start, source.offset + node.stop)
    end = source.offset + source.length
    start = _first_from(plot.entries, source.offset, end, node.start)
    return slice(start, _first_from(plot.entries, start, end, node.stop))


@inlined
def _first_from(entries: Array, low: int, high: int, row: int) -> int:
    """Nodes follow each other in a list as their row numbers do, so a binary search finds one."""
    while low < high:
        middle = (low + high) >> 1
        is_before = entries[unsigned(middle)] & ROW < row
        low, high = middle + 1 if is_before else low, high if is_before else middle
    return low


@inlined
def _draw(desk: Desk, seed: int, place: int) -> int:
    """The next step of a shuffle. Its chance is a hash (SplitMix64) of where it happens."""
    where = unsigned(desk.focus[0].node << 24 ^ place)
    mixed = unsigned(seed) + where * unsigned(0x9E3779B97F4A7C15)
    mixed = (mixed ^ mixed >> unsigned(30)) * unsigned(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ mixed >> unsigned(27)) * unsigned(0x94D049BB133111EB)
    order = desk.shuffled
    other = place + (signed(mixed >> unsigned(33)) * (len(order) - place) >> 31)
    order[place], order[other] = order[other], order[place]
    return int(signed(order[place]))


@inlined
def _varies(entries: Array, rows: int) -> bool:
    if not (len(entries) and entries[0] & NEW_VALUE):
        return False
    for place in range(1, len(entries)):
        if entries[place] & NEW_VALUE:
            return True
    return len(entries) < rows


@inlined
def search_columns(plot: Plot, desk: Desk, scratch: Scratch, first: int, last: int) -> None:
    """Fill in the candidates of these columns, but for those that an earlier one beats."""
    settings, focus = plot.settings[0], desk.focus[0]
    node, needed = plot.nodes[focus.node], 0.0
    allowed = settings.columns_per_split
    for place in range(first, last if focus.cost > 0 else first):
        column = _draw(desk, settings.seed, place) if settings.columns_per_split else place
        entries, best = plot.entries[part_of(plot, column, node)], desk.candidates[column]
        if not _varies(entries, focus.rows):
            continue
        splits = plot.columns[column].splits
        if splits == THRESHOLD:
            search_thresholds(plot, desk, scratch, entries, needed, best)
        else:
            groups = tally_groups(plot, desk, scratch, entries)
            search_groups(settings, desk, scratch, splits, groups, needed, best)
        allowed -= 1
        if not allowed:
            break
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
