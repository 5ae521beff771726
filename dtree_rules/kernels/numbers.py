"""The best threshold in a numeric column.

A sweep moves rows from the right side of the cut to the left. Call the left side's class weights,
less their fair share of the node's, its excess. No cut gains more than

    sum(scale * excess ** 2) * weight / (left_weight * right_weight)

which takes a few multiplications per row to keep up. The criterion itself is consulted only where
this reaches the bar set by the best split so far, and where it is far below, rows are just counted.
"""

import numpy as np

from dtree_rules.kernels.impurity import clear, fits, information, score_sides, tally, total
from dtree_rules.kernels.jit import inlined
from dtree_rules.kernels.layout import (
    CUSTOM,
    MISSING,
    NEW_VALUE,
    NO_SPLIT,
    ROW,
    Array,
    Desk,
    Plot,
    Record,
    Scratch,
)
from dtree_rules.kernels.machine import ZERO, signed, unsigned

FEW_ROWS = 200
"""In a node this small, leaps are too short to pay."""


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
        last = min(focus.rows - settings.min_samples_leaf, focus.rows - 1 - skipped, len(entries))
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
    cut = doubtful = ZERO
    clear(left, focus.classes)
    while cut < last:
        bar = (needed - 0.5 - focus.noise) * focus.per_point
        stop = last
        if settings.impurity == CUSTOM:
            bar = -np.inf
        elif focus.rows > FEW_ROWS:
            if cut >= doubtful:
                cut, doubtful = _leap(plot, desk, scratch, entries, cut, last, bar)
            stop = doubtful
        if focus.classes == 2:
            promising, cut = _step_two(plot, desk, left, entries, cut, stop, bar)
        else:
            promising, cut = _step_many(plot, desk, left, entries, cut, stop, bar)
        if promising and fits(settings, focus, cut, total(left, focus.classes)):
            found = score_sides(settings, focus, desk.totals, left, scratch.right)
            if found >= needed:  # on a tie, the later cut has the lower threshold
                best = needed = found
                best_cut, best_weight = cut, total(left, focus.classes)
    return best, best_cut, best_weight


@inlined
def _leap(
    plot: Plot, desk: Desk, scratch: Scratch, entries: Array, cut: int, last: int, bar: float
) -> tuple[int, int]:
    """Pass over blocks that hold no promising cut. Returns the first block that may hold one."""
    focus, left, ahead = desk.focus[0], scratch.left, scratch.right
    shortest = 16 + 2 * focus.classes
    excess, limit = _excess_and_limit(desk, left, bar)
    while cut < last:
        length = int(min(max((limit - excess) * focus.stride, 0.0), last))
        if length < shortest:
            return cut, min(cut + 2 * shortest, last)
        stop = min(cut + min(length, (focus.rows - cut) // 2 + 1), last)
        for slot in range(focus.classes):
            ahead[slot] = left[slot]
        tally(plot, focus, entries[cut:stop], ahead, scratch.bins)
        # The excess travels a path of known length, and the limit is least at one end.
        excess_ahead, limit_ahead = _excess_and_limit(desk, ahead, bar)
        path = excess + excess_ahead
        for slot in range(focus.classes):
            path += (ahead[slot] - left[slot]) * desk.paces[slot]
        if path > 1.999 * min(limit, limit_ahead):
            return cut, stop
        for slot in range(focus.classes):
            left[slot] = ahead[slot]
        cut, excess, limit = stop, excess_ahead, limit_ahead
    return last, last


@inlined
def _excess_and_limit(desk: Desk, left: Array, bar: float) -> tuple[float, float]:
    """The length of the scaled excess, and the length at which a cut here would be promising."""
    focus = desk.focus[0]
    weight, squares = total(left, focus.classes), 0.0
    share = weight / focus.weight
    for slot in range(focus.classes):
        squares += desk.scales[slot] * (left[slot] - share * desk.totals[slot]) ** 2
    return np.sqrt(squares), np.sqrt(max(bar, 0.0) * weight * (focus.weight - weight))


@inlined
def _can_cut(entries: Array, place: int) -> bool:
    following = place + unsigned(1)
    return bool(following == unsigned(len(entries)) or entries[following] & NEW_VALUE)


@inlined
def _step_two(
    plot: Plot, desk: Desk, left: Array, entries: Array, cut: int, stop: int, bar: float
) -> tuple[bool, int]:
    """Move on to the next promising cut, or to `stop`. With two classes, one sum tells all."""
    focus, weighted = desk.focus[0], plot.settings[0].weighted
    whole, mean, bar = focus.weight, focus.mean, bar * focus.per_scale
    weight, second, promising = left[0] + left[1], left[1], False
    for place in range(unsigned(cut), unsigned(stop)):
        row = entries[place] & ROW
        second += plot.amount[row]
        weight += plot.weight[row] if weighted else 1.0
        excess = second - weight * mean
        if excess * excess >= bar * weight * (whole - weight) and _can_cut(entries, place):
            promising, stop = True, signed(place) + 1
            break
    left[0], left[1] = weight - second, second
    return promising, stop


@inlined
def _step_many(
    plot: Plot, desk: Desk, left: Array, entries: Array, cut: int, stop: int, bar: float
) -> tuple[bool, int]:
    """The same for more classes, with the squared excess expanded into running sums."""
    focus, weighted = desk.focus[0], plot.settings[0].weighted
    totals, scales = desk.totals, desk.scales
    weight = squares = products = 0.0
    for slot in range(focus.classes if cut else 0):
        weight += left[slot]
        squares += scales[slot] * left[slot] * left[slot]
        products += scales[slot] * left[slot] * totals[slot]
    generous = 1 + (focus.rows + 8) * 2.0**-50  # covers the rounding of the running sums
    slope, reach, curve = 2 / focus.weight, bar * focus.weight, bar + focus.concentration
    for place in range(unsigned(cut), unsigned(stop)):
        row = entries[place] & ROW
        slot = plot.slot[row]
        moved = plot.weight[row] if weighted else 1.0
        before, scaled = left[slot], scales[slot] * moved
        left[slot] = before + moved
        squares += scaled * (before + before + moved)
        products += scaled * totals[slot]
        weight += moved
        hopeless = squares * generous < weight * (products * slope + reach - weight * curve)
        if not hopeless and _can_cut(entries, place):
            return True, signed(place) + 1
    return False, stop
