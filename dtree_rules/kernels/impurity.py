"""Scoring a split from the class weights on each side."""

import numpy as np

from dtree_rules.kernels.jit import inlined
from dtree_rules.kernels.layout import ENTROPY, GINI, PERFECT, ROW, Array, Plot, Record
from dtree_rules.kernels.machine import call, unsigned


@inlined
def snap(value: float, ceiling: float) -> float:
    """Round to the precision of `ceiling`. Sums below it are then exact, in any order."""
    return (value + ceiling) - ceiling


@inlined
def total(weights: Array, classes: int) -> float:
    weight = 0.0
    for slot in range(classes):
        weight += weights[slot]
    return weight


@inlined
def clear(weights: Array, classes: int) -> None:
    weights[0] = weights[1] = 0.0
    for slot in range(2, classes):
        weights[slot] = 0.0


@inlined
def tally(plot: Plot, focus: Record, entries: Array, weights: Array, bins: Array) -> None:
    """Add these rows to the class weights. `bins` is all zeros, before and after."""
    weighted = plot.settings[0].weighted
    if focus.classes == 2:
        second = _sum_at(plot.amount, entries)
        weights[0] += (_sum_at(plot.weight, entries) if weighted else len(entries)) - second
        weights[1] += second
    else:
        for place in range(len(entries)):
            row = entries[place] & ROW
            # Four bins a class, so that a run of one class does not queue at one counter.
            bins[plot.slot[row] * 4 + (place & 3)] += plot.weight[row] if weighted else 1.0
        for slot in range(focus.classes):
            for place in range(4):
                weights[slot] += bins[unsigned(4 * slot + place)]
                bins[unsigned(4 * slot + place)] = 0.0


@inlined
def _sum_at(numbers: Array, entries: Array) -> float:
    """Two sums at once, so that neither waits for its last addition."""
    half = unsigned(len(entries) // 2)
    front, back = numbers[entries[-1] & ROW] * (len(entries) & 1), 0.0
    for place in range(half):
        front += numbers[entries[place] & ROW]
        back += numbers[entries[half + place] & ROW]
    return float(front + back)


@inlined
def cost(settings: Record, weights: Array, classes: int) -> float:
    """The impurity of a set of rows, times its weight."""
    weight, result = total(weights, classes), 0.0
    if settings.impurity == GINI:
        for slot in range(classes):
            result += weights[slot] * (weight - weights[slot])
        return result / weight
    if settings.impurity == ENTROPY:
        for slot in range(classes):
            if weights[slot] > 0:
                result += weights[slot] * np.log2(weight / weights[slot])
        return result
    result = call(settings.custom_impurity, weights, classes)
    if not np.isfinite(result):
        settings.cancelled = True
    return float(weight * result)


@inlined
def score(focus: Record, cost_after: float) -> float:
    return float(np.rint((focus.cost - cost_after) / focus.cost * PERFECT))


@inlined
def score_sides(settings: Record, focus: Record, totals: Array, left: Array, right: Array) -> float:
    """The score of parting the weights in `left` from the rest of the node."""
    for slot in range(focus.classes):
        right[slot] = totals[slot] - left[slot]
    return score(focus, cost(settings, left, focus.classes) + cost(settings, right, focus.classes))


@inlined
def fits(settings: Record, focus: Record, rows: int, weight: float) -> bool:
    """Whether these rows, and the rest of the node, are each enough for a leaf."""
    has_rows = min(rows, focus.rows - rows) >= settings.min_samples_leaf
    return bool(has_rows and min(weight, focus.weight - weight) >= settings.min_weight_leaf)


@inlined
def information(focus: Record, weight: float) -> float:
    """One branch's term in the split information of C4.5."""
    return float(weight / focus.weight * np.log2(focus.weight / weight))
