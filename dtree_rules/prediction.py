"""Answers for a whole table at once."""

from collections.abc import Callable
from typing import Any, TypeVar
from weakref import finalize

import numpy as np

from dtree_rules.arrays.routes import Routes, label_array, pack
from dtree_rules.arrays.sums import Summer
from dtree_rules.engines import as_engine
from dtree_rules.engines.scoring import scored
from dtree_rules.kernels.layout import COLUMN, Array
from dtree_rules.model.ensemble import Ensemble, Model, one_tree
from dtree_rules.model.links import Link
from dtree_rules.model.tree import Tree
from dtree_rules.tables import Data
from dtree_rules.threads import Team

_ROWS_WORTH_SHARING = 30_000
_ROWS_AT_ONCE = 16_384
M = TypeVar("M")
T = TypeVar("T")


def predict(model: Model, data: Data, *, threads: int | None = None) -> Any:
    """The label or number for each row. Columns match by name and categories by label.

    The result is a NumPy array. A DuckDB or Spark table instead gives a lazy table of that engine,
    with a column added, here and in `predict_proba` and `predict_rule`.
    """
    if engine := as_engine(data, threads):
        return scored(engine, model, "label")
    if isinstance(model, Ensemble):
        if classes := model.schema.classes:
            return label_array(classes).take(_from_scores(model, _winners, data, threads))
        return _from_scores(model, _linked, data, threads)[:, 0]
    routes = _routes(one_tree(model, "predict"))
    return look_up(routes, routes.answers, data, threads)


def predict_proba(model: Model, data: Data, *, threads: int | None = None) -> Any:
    """For each row, the share of each class, in the order of `model.schema.classes`."""
    if engine := as_engine(data, threads):
        return scored(engine, model, "proba")
    if isinstance(model, Ensemble):
        model.schema.require_classes()
        return _from_scores(model, _linked, data, threads)
    routes = _routes(one_tree(model, "predict_proba"))
    model.schema.require_classes()
    return look_up(routes, routes.shares, data, threads)


def predict_rule(model: Tree, data: Data, *, threads: int | None = None) -> Any:
    """For each row, the number of the rule that answers it, as `to_text` prints them."""
    if engine := as_engine(data, threads):
        return scored(engine, model, "rule")
    routes = _in_rule_order(one_tree(model, "predict_rule"))
    return look_up(routes, routes.rule_numbers, data, threads)


def look_up(routes: Routes, by_step: Array, data: Data, threads: int | None) -> Array:
    """For each row, the entry of `by_step` at the step where it ends."""
    located, columns = routes.reader(data), np.zeros(len(routes.inputs), COLUMN)
    columns[routes.used_columns] = located.columns
    results = np.empty((located.rows, *by_step.shape[1:]), by_step.dtype)

    def route(start: int, stop: int) -> None:
        leaves = routes.leaves(columns, np.arange(start, stop, dtype=np.uint32))
        by_step.take(leaves, axis=0, out=results[start:stop], mode="clip")

    _in_parts(route, located.rows, threads, is_large=located.rows >= _ROWS_WORTH_SHARING)
    return results


def _from_scores(
    model: Ensemble, finish: Callable[[Link, Array], Array], data: Data, threads: int | None
) -> Array:
    """`finish` gets the scores of some rows, one row to a column, and gives their results."""
    batch = _summer(model).read(data)
    base = np.array(model.base or [0.0] * (len(model.schema.classes) or 1), np.float64)[:, None]
    none = finish(model.link, base[:, :0])
    results = np.empty((batch.located.rows, *none.shape[1:]), none.dtype)

    def add(start: int, stop: int) -> None:
        totals = base.repeat(stop - start, axis=1)
        batch.add_trees(start, totals)
        scores = totals if model.base else totals / len(model.trees)
        results[start:stop] = finish(model.link, scores)

    is_large = len(results) * len(model.trees) >= 4 * _ROWS_WORTH_SHARING
    _in_parts(add, len(results), threads, is_large=is_large)
    return results


def _winners(link: Link, scores: Array) -> Array:
    winners: Array = scores[0] > 0 if link == "logistic" else scores.argmax(axis=0)
    return winners


def _linked(link: Link, scores: Array) -> Array:
    if link == "exp":
        with np.errstate(over="ignore"):
            scores = np.exp(scores)
    elif link in ("logistic", "softmax"):
        scores = np.concatenate([np.zeros_like(scores), scores]) if link == "logistic" else scores
        scores = np.exp(scores - scores.max(axis=0))
        scores /= scores.sum(axis=0)
    return scores.T


def _in_parts(
    job: Callable[[int, int], None], rows: int, threads: int | None, *, is_large: bool
) -> None:
    def run(share: range) -> None:
        for start in share[::_ROWS_AT_ONCE]:
            job(start, min(start + _ROWS_AT_ONCE, share.stop))

    with Team(threads, worthwhile=is_large) as team:
        team.map(run, team.shares(rows))


def _once_a_model(prepare: Callable[[M], T]) -> Callable[[M], T]:
    """Keeps the result while the model lives. It goes by identity, as equality reads every node."""
    kept: dict[int, T] = {}

    def prepared(model: M) -> T:
        if id(model) not in kept:
            kept[id(model)] = prepare(model)
            finalize(model, kept.pop, id(model), None)
        return kept[id(model)]

    return prepared


@_once_a_model
def _summer(model: Ensemble) -> Summer:
    return Summer(list(map(_routes, model.trees)), len(model.base) or 1)


def _routes(tree: Tree) -> Routes:
    """A tree that was grown or converted has its routes without building a node."""
    return getattr(tree.source, "routes", None) or _in_rule_order(tree)


@_once_a_model
def _in_rule_order(tree: Tree) -> Routes:
    return pack(tree.schema, tree.root)
