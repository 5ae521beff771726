"""From a source's splits on its views to a model on the user's columns."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from attrs import evolve

from dtree_rules.arrays.inputs import Input
from dtree_rules.importers.forks import Fork, Question, forks
from dtree_rules.importers.imported import Imported
from dtree_rules.importers.source import Source, require_tree, unsupported
from dtree_rules.importers.views import View, feature_of
from dtree_rules.kernels.layout import Array
from dtree_rules.model.ensemble import Ensemble, Model
from dtree_rules.model.schema import Feature, Name, Schema
from dtree_rules.model.tree import Tree


def assemble_model(source: Source, target: Name) -> Model:
    if not source.trees or not all(abs(score) <= 1e150 for score in source.base):
        raise unsupported("a model that has no trees, or no finite score to start from")
    by_column = defaultdict(list)
    for view in source.views:
        by_column[view.column].append(view)
    features = [feature_of(name, by_column[place]) for place, name in enumerate(source.names)]
    schema = Schema(features, target, () if source.base else source.classes)
    trees = [Tree(schema, each) for each in _imported(source, schema)]
    if source.link is None:
        return trees[0]
    classes = source.classes if source.base else ()
    return Ensemble(trees, base=map(float, source.base), link=source.link, classes=classes)


def _imported(source: Source, schema: Schema) -> Iterator[Imported]:
    """All the trees' splits on one view are carried back together."""
    for tree in source.trees:
        require_tree(tree, len(source.views))
    starts = np.cumsum([0, *(len(tree.left) for tree in source.trees)]).tolist()
    views = np.concatenate([np.where(tree.left < 0, -1, tree.view) for tree in source.trees])
    bounds = np.concatenate([tree.bound for tree in source.trees])
    missing_left = np.concatenate([tree.missing_left for tree in source.trees])
    sets = {
        start + node: codes
        for tree, start in zip(source.trees, starts, strict=False)
        for node, codes in tree.sets.items()
    }
    forked = np.full(len(views), None)
    is_stepped = np.array([bool(view.steps) for view in source.views] + [False])
    for number, nodes in _groups(views, is_stepped[views] | (np.isinf(bounds) & (views >= 0))):
        view = source.views[number]
        own, sides = bounds[nodes], missing_left[nodes]
        if view.is_plain:
            distinct, places = np.unique(own, return_inverse=True)
            bounds[nodes] = view.bounds_before(distinct)[places]
            [stand_in] = view.seen([None])
            missing_left[nodes] = sides if np.isnan(stand_in) else stand_in <= own
            is_open = np.isinf(bounds[nodes])
            nodes, own, sides = nodes[is_open], own[is_open], sides[is_open]
        tests: Iterator[Any] = map(sets.get, nodes.tolist(), own.tolist())
        questions = list(zip(tests, sides.tolist(), strict=True))
        forked[nodes] = _forks(schema.features[view.column], view, questions)
    columns = np.array([view.column for view in source.views] + [-1])[views]
    inputs = [Input(feature.name) for feature in schema.features]
    for tree, start, stop in zip(source.trees, starts, starts[1:], strict=False):
        part = slice(start, stop)
        own_forks = {int(node): forked[start + node] for node in np.flatnonzero(forked[part])}
        splits = evolve(
            tree, view=columns[part], bound=bounds[part], missing_left=missing_left[part], sets={}
        )
        yield Imported(schema, inputs, splits, own_forks)


def _groups(keys: Array, is_wanted: Array) -> Iterator[tuple[int, Array]]:
    """Each key with the wanted places that hold it."""
    places = np.flatnonzero(is_wanted)
    places = places[np.argsort(keys[places])]
    distinct, firsts = np.unique(keys[places], return_index=True)
    return zip(distinct.tolist(), np.split(places, firsts[1:]), strict=False)


def _forks(feature: Feature, view: View, questions: Sequence[Question]) -> Array:
    distinct = list(dict.fromkeys(questions))
    found: dict[Question, Fork] = {}
    if distinct:
        found.update(zip(distinct, forks(feature, view, distinct), strict=True))
    return np.fromiter(map(found.get, questions), object, len(questions))
