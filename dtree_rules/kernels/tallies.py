"""Totals by rule, for scoring a model on a table."""

import numpy as np

from dtree_rules.kernels.jit import kernel
from dtree_rules.kernels.layout import Array

COUNT, ERROR, SQUARE, FOURTH = range(4)


@kernel
def count_classes(groups: Array, truth: Array, counts: Array) -> None:
    """An unseen label is -1, so it falls in the last column."""
    for row in range(len(groups)):
        counts[np.uint64(groups[row]), np.int64(truth[row])] += 1


@kernel
def add_errors(
    groups: Array, answers: Array, values: Array, truth: Array, mean: float, sums: Array
) -> tuple[float, float, float]:
    """Add up the powers of `values - answers` by group.

    Returns the total absolute error, and the total squared and absolute error of the mean.
    """
    absolute = variation = deviation = 0.0
    for row in range(len(groups)):
        group = np.uint64(groups[row])
        error, spread = values[row] - answers[group], truth[row] - mean
        sums[group, COUNT] += 1
        sums[group, ERROR] += error
        sums[group, SQUARE] += error * error
        sums[group, FOURTH] += (error * error) * (error * error)
        absolute += abs(error)
        variation += spread * spread
        deviation += abs(spread)
    return absolute, variation, deviation
