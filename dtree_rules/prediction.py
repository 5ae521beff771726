"""Answers for a whole table at once."""

from weakref import WeakKeyDictionary

import numpy as np

from dtree_rules.arrays.grown import Grown
from dtree_rules.arrays.routes import Routes, pack
from dtree_rules.kernels.cells import locate
from dtree_rules.kernels.layout import COLUMN, Array
from dtree_rules.kernels.routing import BLOCK, find_leaves
from dtree_rules.model.tree import Tree
from dtree_rules.tables import Data, align
from dtree_rules.threads import Team

_ROWS_WORTH_SHARING = 30_000
_packed: WeakKeyDictionary[Tree, Routes] = WeakKeyDictionary()


def predict(model: Tree, data: Data, *, threads: int | None = None) -> Array:
    """The label or number for each row. Columns match by name and categories by label."""
    routes = _routes(model)
    return _look_up(routes, routes.answers, data, threads)


def predict_proba(model: Tree, data: Data, *, threads: int | None = None) -> Array:
    """For each row, the share of each class, in the order of `model.schema.classes`."""
    model.schema.require_classes()
    routes = _routes(model)
    return _look_up(routes, routes.shares, data, threads)


def predict_rule(model: Tree, data: Data, *, threads: int | None = None) -> Array:
    """For each row, the number of the rule that answers it, as `to_text` prints them."""
    routes = _in_rule_order(model)
    numbers = np.cumsum(routes.steps["column"][::-1] < 0)[::-1].copy()
    numbers[0] = 1
    return _look_up(routes, numbers, data, threads)


def _routes(tree: Tree) -> Routes:
    return tree.source.routes if isinstance(tree.source, Grown) else _in_rule_order(tree)


def _in_rule_order(tree: Tree) -> Routes:
    if (routes := _packed.get(tree)) is None or routes.schema is not tree.schema:
        routes = _packed[tree] = pack(tree.schema, tree.root)
    return routes


def _look_up(routes: Routes, by_step: Array, data: Data, threads: int | None) -> Array:
    features = routes.schema.features
    columns, rows = align(data, routes.schema, [features[used] for used in routes.used_columns])
    sources = np.zeros(len(features), COLUMN)
    sources[routes.used_columns] = locate(columns)
    results = np.empty((rows, *by_step.shape[1:]), by_step.dtype)

    def route(share: range) -> None:
        leaves, active = np.empty(len(share), np.uint32), np.empty(BLOCK, np.uint32)
        find_leaves(sources, routes.steps, routes.switch, share.start, leaves, active)
        by_step.take(leaves, axis=0, out=results[share.start : share.stop], mode="clip")

    with Team(threads, worthwhile=rows >= _ROWS_WORTH_SHARING) as team:
        team.map(route, team.shares(rows))
    return results
