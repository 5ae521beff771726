"""Answers for a whole table at once."""

from collections.abc import Callable, Sequence
from itertools import chain
from weakref import WeakKeyDictionary

import numpy as np

from dtree_rules.arrays.grown import Grown
from dtree_rules.arrays.inputs import locate, read_inputs
from dtree_rules.arrays.routes import Routes, label_array, pack
from dtree_rules.kernels.layout import COLUMN, Array
from dtree_rules.model.ensemble import Ensemble, Model, one_tree, trees_of
from dtree_rules.model.tree import Tree
from dtree_rules.tables import Data
from dtree_rules.threads import Team

_ROWS_WORTH_SHARING = 30_000
_ROWS_AT_ONCE = 16_384
_packed: WeakKeyDictionary[Tree, Routes] = WeakKeyDictionary()


def predict(model: Model, data: Data, *, threads: int | None = None) -> Array:
    """The label or number for each row. Columns match by name and categories by label."""
    if isinstance(model, Ensemble):
        means, classes = _average(model, data, threads), model.schema.classes
        return label_array(classes)[means.argmax(axis=1)] if classes else means[:, 0]
    routes = _routes(one_tree(model, "predict"))
    return look_up(routes, routes.answers, data, threads)


def predict_proba(model: Model, data: Data, *, threads: int | None = None) -> Array:
    """For each row, the share of each class, in the order of `model.schema.classes`."""
    trees_of(model)[0].schema.require_classes()
    if isinstance(model, Ensemble):
        return _average(model, data, threads)
    routes = _routes(model)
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


def _average(model: Ensemble, data: Data, threads: int | None) -> Array:
    members = [_routes(tree) for tree in model.trees]
    source = _Source(members, data)
    totals = np.zeros((source.rows, len(model.schema.classes) or 1))

    def route(rows: Array) -> None:
        for routes, columns in zip(members, source.columns, strict=True):
            routes.add_outputs(routes.leaves(columns, rows), rows, totals)

    source.in_parts(route, threads)
    totals /= len(members)
    return totals


def _routes(tree: Tree) -> Routes:
    return tree.source.routes if isinstance(tree.source, Grown) else _in_rule_order(tree)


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
