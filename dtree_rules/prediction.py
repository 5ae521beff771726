"""Answers for a whole table at once."""

from collections.abc import Callable, Sequence
from itertools import chain, cycle
from weakref import WeakKeyDictionary

import numpy as np

from dtree_rules.arrays.inputs import locate, read_inputs
from dtree_rules.arrays.routes import Routes, label_array, pack
from dtree_rules.kernels.layout import COLUMN, Array
from dtree_rules.model.ensemble import Ensemble, Model, one_tree
from dtree_rules.model.links import Link
from dtree_rules.model.tree import Tree
from dtree_rules.tables import Data
from dtree_rules.threads import Team

_ROWS_WORTH_SHARING = 30_000
_ROWS_AT_ONCE = 16_384
_packed: WeakKeyDictionary[Tree, Routes] = WeakKeyDictionary()


def predict(model: Model, data: Data, *, threads: int | None = None) -> Array:
    """The label or number for each row. Columns match by name and categories by label."""
    if isinstance(model, Ensemble):
        scores, classes = _scores(model, data, threads), model.schema.classes
        if not classes:
            return _linked(model.link, scores)[:, 0]
        winners = (scores[:, 0] > 0) * 1 if model.link == "logistic" else scores.argmax(axis=1)
        return label_array(classes).take(winners)
    routes = _routes(one_tree(model, "predict"))
    return look_up(routes, routes.answers, data, threads)


def predict_proba(model: Model, data: Data, *, threads: int | None = None) -> Array:
    """For each row, the share of each class, in the order of `model.schema.classes`."""
    if isinstance(model, Ensemble):
        model.schema.require_classes()
        return _linked(model.link, _scores(model, data, threads))
    routes = _routes(one_tree(model, "predict_proba"))
    model.schema.require_classes()
    return look_up(routes, routes.shares, data, threads)


def predict_rule(model: Tree, data: Data, *, threads: int | None = None) -> Array:
    """For each row, the number of the rule that answers it, as `to_text` prints them."""
    routes = _in_rule_order(one_tree(model, "predict_rule"))
    return look_up(routes, routes.rule_numbers, data, threads)


def look_up(routes: Routes, by_step: Array, data: Data, threads: int | None) -> Array:
    """For each row, the entry of `by_step` at the step where it ends."""
    source = _Source([routes], data)
    results = np.empty((source.rows, *by_step.shape[1:]), by_step.dtype)

    def route(rows: Array) -> None:
        part = results[rows[0] : rows[0] + len(rows)]
        by_step.take(routes.leaves(source.columns[0], rows), axis=0, out=part, mode="clip")

    source.in_parts(route, threads)
    return results


def _scores(model: Ensemble, data: Data, threads: int | None) -> Array:
    members = [_routes(tree) for tree in model.trees]
    source = _Source(members, data)
    # Each of a boosted model's scores has an array of its own, to which its trees add.
    totals = [np.full((source.rows, 1), start) for start in model.base]
    totals = totals or [np.zeros((source.rows, len(model.schema.classes) or 1))]

    def route(rows: Array) -> None:
        for routes, columns, own in zip(members, source.columns, cycle(totals)):
            routes.add_outputs(routes.leaves(columns, rows), rows, own)

    source.in_parts(route, threads)
    return np.hstack(totals) if model.base else totals[0] / len(members)


def _linked(link: Link, scores: Array) -> Array:
    if link in ("mean", "identity"):
        return scores
    if link == "exp":
        with np.errstate(over="ignore"):
            return np.exp(scores, out=scores)
    scores = np.insert(scores, 0, 0.0, axis=1) if link == "logistic" else scores
    powers = np.exp(scores - scores.max(axis=1, keepdims=True))
    shares: Array = powers / powers.sum(axis=1, keepdims=True)
    return shares


def _routes(tree: Tree) -> Routes:
    """A tree that was grown or converted has its routes without building a node."""
    return getattr(tree.source, "routes", None) or _in_rule_order(tree)


def _in_rule_order(tree: Tree) -> Routes:
    if (routes := _packed.get(tree)) is None or routes.schema is not tree.schema:
        routes = _packed[tree] = pack(tree.schema, tree.root)
    return routes


class _Source:
    """Some data, read once and located for each tree."""

    def __init__(self, members: Sequence[Routes], data: Data) -> None:
        used = [[routes.inputs[column] for column in routes.used_columns] for routes in members]
        places = {each: place for place, each in enumerate(dict.fromkeys(chain(*used)))}
        self._alive, self.rows = read_inputs(data, members[0].schema, places)
        located = locate([self._alive[each] for each in places])
        self.columns = [np.zeros(len(routes.inputs), COLUMN) for routes in members]
        for routes, inputs, columns in zip(members, used, self.columns, strict=True):
            columns[routes.used_columns] = located[[places[each] for each in inputs]]

    def in_parts(self, job: Callable[[Array], None], threads: int | None) -> None:
        def run(share: range) -> None:
            for start in share[::_ROWS_AT_ONCE]:
                job(np.arange(start, min(start + _ROWS_AT_ONCE, share.stop), dtype=np.uint32))

        is_large = self.rows * len(self.columns) >= _ROWS_WORTH_SHARING
        with Team(threads, worthwhile=is_large) as team:
            team.map(run, team.shares(self.rows))
