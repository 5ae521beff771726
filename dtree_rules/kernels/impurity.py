"""Scoring a split from the class weights on each side."""

import numpy as np

from dtree_rules.kernels.jit import helper, inlined
from dtree_rules.kernels.layout import ENTROPY, GINI, PERFECT, Array, Record
from dtree_rules.kernels.machine import call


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


@helper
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
    return weight * result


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
def information(focus: Record, weight: float) -> float:
    """One branch's term in the split information of C4.5."""
    return float(weight / focus.weight * np.log2(focus.weight / weight))
