"""The best threshold in a numeric column.

A sweep moves rows, one at a time, from the right side of the cut to the left. A running estimate,
never below the true gain, costs a few multiplications per row; the criterion itself is consulted
only where the estimate could beat the best split so far.
"""

import numpy as np

from dtree_rules.kernels.impurity import information, score_sides
from dtree_rules.kernels.jit import inlined
from dtree_rules.kernels.layout import (
    CUSTOM,
    MISSING,
    NEW_VALUE,
    NO_SPLIT,
    PERFECT,
    ROW,
    ZERO,
    Array,
    Desk,
    Plot,
    Record,
    Scratch,
)


@inlined
def count_missing(entries: Array) -> int:
    gaps = 0
    while gaps < len(entries) and entries[gaps] & MISSING:
        gaps += 1
    return gaps


@inlined
def search_thresholds(
    plot: Plot, desk: Desk, scratch: Scratch, entries: Array, needed: float, best: Record
) -> None:
    """Put the best cut into `best`, if its score reaches `needed`."""
    settings, focus = plot.settings[0], desk.focus[0]
    gaps = count_missing(entries)
    for sweep in range(2 if gaps else 1):
        # Missing values lead the list. Skipping them leaves them on the far side of every cut.
        skipped = sweep * gaps
        last = min(focus.rows - settings.min_samples_leaf, focus.rows - 1 - skipped)
        found, cut, weight = _sweep(plot, desk, scratch, entries[skipped:], last, needed)
        if found > best.score or (found == best.score >= 0 and skipped + cut > best.cut):
            best.score, best.cut, best.missing_first = found, skipped + cut, sweep == 0
            needed = found
            if settings.by_ratio:
                rest = focus.weight - weight
                best.split_information = information(focus, weight) + information(focus, rest)


@inlined
def _sweep(
    plot: Plot, desk: Desk, scratch: Scratch, entries: Array, last: int, needed: float
) -> tuple[float, int, float]:
    """The best score among cuts up to `last`, with its place and the weight before it."""
    settings, focus, left = plot.settings[0], desk.focus[0], scratch.left
    best, best_cut, best_weight = NO_SPLIT, 0, 0.0
    cut, weight, first_sum, second_sum = ZERO, 0.0, 0.0, 0.0
    if focus.classes > 2:
        for slot in range(focus.classes):
            left[slot] = 0.0
    while cut < last:
        bar = (needed - 0.5 - focus.noise) / PERFECT * focus.cost / focus.weight
        if settings.impurity == CUSTOM:
            bar = -np.inf
        if focus.classes == 2:
            promising, cut, weight, first_sum = _advance_two(
                plot, desk, entries, cut, last, bar, weight, first_sum
            )
            left[0], left[1] = weight - first_sum, first_sum
        else:
            promising, cut, weight, first_sum, second_sum = _advance_many(
                plot, desk, left, entries, cut, last, bar, weight, first_sum, second_sum
            )
        if promising and cut >= settings.min_samples_leaf:
            found = score_sides(settings, focus, desk.totals, left, scratch.right)
            if found >= needed:  # on a tie, the later cut has the lower threshold
                best = needed = found
                best_cut, best_weight = cut, weight
    return best, best_cut, best_weight


@inlined
def _can_cut(entries: Array, place: int) -> bool:
    return bool(entries[place] & NEW_VALUE)


@inlined
def _advance_two(
    plot: Plot,
    desk: Desk,
    entries: Array,
    cut: int,
    last: int,
    bar: float,
    weight: float,
    second: float,
) -> tuple[bool, int, float, float]:
    """Move on to the next promising cut. With two classes, one sum tells all."""
    whole, weighted = desk.focus[0].weight, plot.settings[0].weighted
    mean = desk.totals[1] / whole
    bar /= desk.scales[0] + desk.scales[1]
    for place in range(max(cut, 0), last):
        row = entries[place] & ROW
        second += plot.amount[row]
        weight += plot.weight[row] if weighted else 1.0
        excess = second - weight * mean
        if excess * excess >= bar * weight * (whole - weight) and _can_cut(entries, place + 1):
            return True, place + 1, weight, second
    return False, last, weight, second


@inlined
def _advance_many(
    plot: Plot,
    desk: Desk,
    left: Array,
    entries: Array,
    cut: int,
    last: int,
    bar: float,
    weight: float,
    squares: float,
    products: float,
) -> tuple[bool, int, float, float, float]:
    """The same for more classes: the sum of squared excesses is kept in expanded form."""
    focus, weighted = desk.focus[0], plot.settings[0].weighted
    whole, totals, scales = focus.weight, desk.totals, desk.scales
    generous = 1 + (focus.rows + 8) * 2.0**-50  # covers the rounding of the running sums
    curve = bar
    for slot in range(focus.classes):
        curve += scales[slot] * (totals[slot] / whole) ** 2
    slope, reach = 2 / whole, bar * whole
    for place in range(max(cut, 0), last):
        row = entries[place] & ROW
        slot = plot.slot[row]
        moved = plot.weight[row] if weighted else 1.0
        before, scaled = left[slot], scales[slot] * moved
        left[slot] = before + moved
        squares += scaled * (before + before + moved)
        products += scaled * totals[slot]
        weight += moved
        hopeless = squares * generous < weight * (products * slope + reach - weight * curve)
        if not hopeless and _can_cut(entries, place + 1):
            return True, place + 1, weight, squares, products
    return False, last, weight, squares, products
