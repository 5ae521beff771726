"""Breiman's cost-complexity pruning: the price per leaf at which each split stops paying."""

import numpy as np
from attrs import frozen

from dtree_rules.arrays.skeleton import Skeleton, skeleton_of
from dtree_rules.kernels.layout import Array
from dtree_rules.kernels.pruning import add_losses, cap_by_ancestors, weakest_links
from dtree_rules.learning.grower import Grower
from dtree_rules.learning.recipe import Recipe
from dtree_rules.learning.sorted_table import SortedTable
from dtree_rules.model.ensemble import one_tree
from dtree_rules.model.tree import Tree
from dtree_rules.notices import progress, quiet
from dtree_rules.threads import Team


@frozen
class PathStep:
    """From this `alpha` on, until the next, the best subtree has these leaves and this risk."""

    alpha: float
    leaves: int
    risk: float


def pruning_path(model: Tree, *, risk: str = "error") -> tuple[PathStep, ...]:
    """Every subtree that is best at some price per leaf, from the largest down to one leaf.

    `risk` is the share of training rows misclassified, or their "gini" or "entropy", which is
    what scikit-learn uses. For regression it is the mean squared error.
    """
    skeleton = skeleton_of(one_tree(model, "pruning_path"))
    prices, risks = break_even_prices(skeleton, risk), skeleton.risks(risk)
    alphas = np.unique(np.append(prices, 0.0))
    leaves = 1 + above(prices, added_leaves(skeleton), alphas)
    remaining = np.maximum(risks[0] - above(prices, skeleton.drops(risks), alphas), 0.0)
    return tuple(map(PathStep, alphas.tolist(), map(round, leaves.tolist()), remaining.tolist()))


def added_leaves(skeleton: Skeleton) -> Array:
    return -skeleton.drops(np.where(skeleton.rows, 1.0, 0.0))


def break_even_prices(skeleton: Skeleton, risk: str) -> Array:
    """For each node, the least `alpha` at which it is a leaf or gone."""
    risks = skeleton.risks(risk)
    gains, sizes = skeleton.drops(risks), added_leaves(skeleton)
    gains[gains < 1e-12 * risks] = 0.0
    weakest_links(skeleton.parents, gains, sizes, np.full((len(gains), 3), -1))
    prices = gains / np.maximum(sizes, 1)
    cap_by_ancestors(skeleton.parents, prices)
    # Equal prices must not part by rounding, so each takes the lowest of its close neighbours.
    distinct = np.unique(prices)
    distinct = distinct[np.diff(distinct, prepend=-1.0) > 1e-9 * distinct]
    settled: Array = distinct[np.searchsorted(distinct, prices, "right") - 1]
    return settled


def above(prices: Array, values: Array, alphas: Array) -> Array:
    """For each of the rising `alphas`, the sum of the values whose price is above it."""
    by_place = np.bincount(np.searchsorted(alphas, prices), values, len(alphas) + 1)
    return np.cumsum(by_place[::-1])[::-1][1:]


def losses_at(skeleton: Skeleton, leaves: Array, targets: Array, weights: Array | None) -> Array:
    """For each node as a leaf, the sums of the losses and of their squares over held-out rows."""
    losses, is_regression = np.zeros((len(skeleton.parents), 2)), not skeleton.schema.classes
    weights = np.ones(len(leaves)) if weights is None else np.array(weights)
    add_losses(skeleton.parents, skeleton.answers, leaves, targets, weights, is_regression, losses)
    return losses


def losses_by_price(
    skeleton: Skeleton, prices: Array, alphas: Array, leaves: Array, targets: Array, weights: Array
) -> Array:
    """The same two sums for the subtree at each of the rising `alphas`."""
    losses = losses_at(skeleton, leaves, targets, weights)
    return np.array([each[0] - above(prices, skeleton.drops(each), alphas) for each in losses.T])


def mean_and_error(sums: Array, weight: float, rows: float) -> tuple[Array, Array]:
    mean, square = sums / weight
    return mean, np.sqrt(np.maximum(square - mean**2, 0.0) / rows)


def cross_validate(
    table: SortedTable, recipe: Recipe, risk: str, alphas: Array, folds: list[Array], team: Team
) -> tuple[Array, Array]:
    """The held-out loss at each alpha, with its standard error."""
    examples, grower = table.examples, Grower(table)
    weights = np.ones(examples.table.rows) if examples.weights is None else examples.weights

    def try_fold(number: int, held: Array) -> Array:
        progress("Cross-validating", number, len(folds))
        others = weights.copy()
        others[held] = 0.0
        with quiet():
            grown = grower.grow(recipe, others)
        skeleton, leaves = skeleton_of(grown.tree()), grown.routes.leaves(table.columns, held)
        prices, targets = break_even_prices(skeleton, risk), examples.target.values[held]
        return losses_by_price(skeleton, prices, alphas, leaves, targets, weights[held])

    held = weights[np.concatenate(folds)]
    sums = np.sum(team.map(try_fold, range(len(folds)), folds), axis=0)
    return mean_and_error(sums, held.sum(), held.sum() ** 2 / (held**2).sum())


def prune_by_folds(
    tree: Tree,
    table: SortedTable,
    recipe: Recipe,
    risk: str,
    folds: list[Array],
    slack: float,
    team: Team,
) -> Tree:
    """The smallest subtree whose held-out loss is within `slack` standard errors of the least."""
    skeleton = skeleton_of(tree)
    prices = break_even_prices(skeleton, risk)
    steps = np.unique(np.append(prices, 0.0))
    if len(steps) == 1 or len(folds[0]) == len(table.examples.rows_in_play()):
        return skeleton.cut(prices <= 0)
    # Each subtree is best over a range of alphas, and is tried at the range's geometric middle.
    alphas = np.append(np.sqrt(steps[:-1]) * np.sqrt(steps[1:]), np.inf)
    losses, errors = cross_validate(table, recipe, risk, alphas, folds, team)
    best = losses.argmin()
    allowed = losses[best] + slack * errors[best] + 1e-12 * losses.max()
    return skeleton.cut(prices <= steps[np.flatnonzero(losses <= allowed)[-1]])
