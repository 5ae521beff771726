"""Pruning: pure functions from a tree to a smaller one."""

from collections.abc import Callable, Container
from inspect import signature
from numbers import Real
from statistics import NormalDist
from typing import Any, Literal, Unpack

import numpy as np
from attrs import evolve

from dtree_rules.arrays.skeleton import Skeleton, skeleton_of
from dtree_rules.errors import DtreeError, not_among, require_whole
from dtree_rules.kernels.layout import Array
from dtree_rules.kernels.pruning import cheapest
from dtree_rules.learning.complexity import break_even_prices, losses_at, prune_by_folds
from dtree_rules.learning.criteria import Criterion
from dtree_rules.learning.examples import Target, read_answers
from dtree_rules.learning.grower import team_for
from dtree_rules.learning.scores import deal_folds
from dtree_rules.learning.settings import Settings, set_up
from dtree_rules.learning.sorted_table import sort_table
from dtree_rules.model.ensemble import one_tree
from dtree_rules.model.tree import Tree
from dtree_rules.prediction import look_up
from dtree_rules.tables import Data, Table

Method = Literal["pessimistic", "cost_complexity", "reduced_error", "cross_validation"]


def prune(
    model: Tree,
    data: Data = None,
    target: Target = None,
    *,
    method: Method | None = None,
    **options: Any,
) -> Tree:
    """A subtree that should do better on new rows. The arguments imply the `method`:

    - `prune(tree, confidence=0.25)`: C4.5's pessimistic estimate of each leaf's errors.
    - `prune(tree, alpha=0.01, risk="error")`: cost-complexity, at this price per leaf.
    - `prune(tree, validation, target, weights=None)`: reduced-error, on rows that it has not seen.
    - `prune(tree, training, target, folds=10, one_se=True, seed=0, risk="error")`:
      cost-complexity, at the price that cross-validation finds. Also give any `criterion`,
      limits and weights with which the tree was grown.
    """
    tree = one_tree(model, "prune")
    if data is None and target is not None:
        raise DtreeError("prune was given a target, but no data.")
    method = method or _implied_method(data, options)
    if method not in _METHODS:
        raise not_among("method", method, _METHODS)
    given = () if data is None else (data, tree.schema.target if target is None else target)
    try:
        signature(_METHODS[method]).bind(tree, *given, **options)
    except TypeError as error:
        raise DtreeError(f"Cannot prune by {method}: {error}. See help(prune).") from None
    return _METHODS[method](tree, *given, **options)


def _implied_method(data: Data, options: Container[str]) -> Method:
    if "folds" in options or "one_se" in options:
        return "cross_validation"
    if data is not None:
        return "reduced_error"
    return "cost_complexity" if "alpha" in options else "pessimistic"


def pessimistic(tree: Tree, *, confidence: float = 0.25) -> Tree:
    if not tree.schema.classes:
        raise DtreeError("Pessimistic pruning counts errors. For regression give alpha or data.")
    if not (isinstance(confidence, Real) and 0 < confidence <= 0.5):
        raise DtreeError(f"confidence must be above 0 and at most 0.5, but is {confidence!r}.")
    skeleton = skeleton_of(tree)
    # Weights set the rate of error, but the evidence for it is as strong as the real rows.
    rows, weights = np.maximum(skeleton.rows, 1), np.where(skeleton.rows, skeleton.weights, 1)
    errors = skeleton.risks("error") * weights[0] / weights * rows
    return _cheapest(skeleton, skeleton.rows * upper_error_rates(errors, rows, confidence))


def upper_error_rates(errors: Array, rows: Array, confidence: float) -> Array:
    """The rates at which so few errors in so many rows would have only the chance `confidence`."""
    z = -NormalDist().inv_cdf(confidence)

    def wilson(count: Array | float) -> Array:  # with a correction for continuity
        rate = np.minimum((count + 0.5) / rows, 1.0)
        spread = z * np.sqrt(rate * (1 - rate) / rows + (z / rows / 2) ** 2)
        limit: Array = (rate + z * z / rows / 2 + spread) / (1 + z * z / rows)
        return limit

    flawless = 1 - confidence ** (1 / rows)  # the exact limit, where the approximation is poor
    return np.where(errors < 1, flawless + errors * (wilson(1) - flawless), wilson(errors))


def _at_price(tree: Tree, *, alpha: float, risk: str = "error") -> Tree:
    if not (isinstance(alpha, Real) and alpha >= 0):
        raise DtreeError(f"alpha must be a number, 0 or more, but is {alpha!r}.")
    skeleton = skeleton_of(tree)
    return skeleton.cut(break_even_prices(skeleton, risk) <= alpha * (1 + 1e-9))


def _reduced_error(tree: Tree, data: Data, target: Target, *, weights: Target = None) -> Tree:
    skeleton = skeleton_of(tree)
    return _cheapest(skeleton, _validation_losses(skeleton, data, target, weights))


def pre_pruned(tree: Tree, data: Data, target: Target, weights: Target = None) -> Tree:
    """Stop wherever a split alone does no better on the validation rows than its node."""
    skeleton = skeleton_of(tree)
    losses = _validation_losses(skeleton, data, target, weights)
    return skeleton.cut(skeleton.drops(losses) <= 1e-12 * losses)


def _cross_validated(
    tree: Tree,
    data: Data,
    target: Target,
    *,
    folds: int = 10,
    one_se: bool = True,
    seed: int = 0,
    risk: str = "error",
    criterion: str | Criterion | None = None,
    **settings: Unpack[Settings],
) -> Tree:
    require_whole("folds", folds, least=2)
    require_whole("seed", seed, least=0)
    # The folds' trees must be offered the same columns as this one was, read in the same way.
    settings["task"], features = tree.schema.task, tree.schema.features
    settings["categorical"] = [feature.name for feature in features if feature.kind == "category"]
    settings["text"] = [feature.name for feature in features if feature.kind == "text"]
    examples, recipe = set_up(data, target, criterion, settings, only=tree.schema.by_name)
    found, rows = {column.name: column for column in examples.table.columns}, skeleton_of(tree).rows
    if len(found) != len(features) or len(examples.rows_in_play()) != rows[0]:
        raise DtreeError("Cross-validation needs the table and weights that the tree was grown on.")
    in_order = tuple(found[feature.name] for feature in features)  # the order settles ties
    examples = evolve(examples, table=Table(in_order, examples.table.rows))
    recipe = evolve(recipe, multiway=not rows.all())  # only such splits leave a leaf with no rows
    with team_for(examples, settings.get("threads"), folds) as team:
        table, parts = (
            sort_table(examples, team),
            deal_folds(examples.target.values, examples.rows_in_play(), folds, seed),
        )
        return prune_by_folds(tree, table, recipe, risk, parts, one_se, team)


def _validation_losses(skeleton: Skeleton, data: Data, target: Target, weights: Target) -> Array:
    leaves = look_up(*skeleton.routes(), data, None)
    rows, answers, weights = read_answers(data, len(leaves), skeleton.schema, target, weights)
    return losses_at(skeleton, leaves[rows], answers, weights)[:, 0].copy()


def _cheapest(skeleton: Skeleton, costs: Array) -> Tree:
    is_leaf = skeleton.is_leaf.copy()
    cheapest(skeleton.parents, is_leaf, costs, np.zeros(len(costs)))
    return skeleton.cut(is_leaf)


_METHODS: dict[str, Callable[..., Tree]] = {
    "pessimistic": pessimistic,
    "cost_complexity": _at_price,
    "reduced_error": _reduced_error,
    "cross_validation": _cross_validated,
}
