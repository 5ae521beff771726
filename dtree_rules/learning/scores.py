"""Folds, and the one score by which held-out answers are judged."""

import numpy as np

from dtree_rules.kernels.layout import Array
from dtree_rules.learning.examples import Examples


def score(examples: Examples, rows: Array, answers: Array) -> float:
    """Accuracy or R² of real rows. A class is given by its position."""
    truth = examples.target.values[rows]
    if examples.classes:
        return float(np.mean(answers == truth))
    return r_squared(float(np.mean((answers - truth) ** 2)), truth.var())


def r_squared(error: float, spread: float) -> float:
    """From the mean squared error and the target's variance."""
    return float(1 - error / spread if spread else error == 0)


def deal_folds(targets: Array, rows: Array, folds: int, seed: int) -> list[Array]:
    """Disjoint sets of rows, each with a fair share of every class or range of the target."""
    random = np.random.default_rng(seed)
    rows = random.permutation(rows)
    rows = rows[np.argsort(targets[rows], kind="stable")]
    return [np.sort(rows[fold::folds]) for fold in range(min(folds, len(rows)))]
