"""From a tree of shoots to the arrays that the grower would have left."""

from math import isnan

import numpy as np

from dtree_rules.arrays.grown import Grown
from dtree_rules.arrays.inputs import Input
from dtree_rules.kernels.harvest import Crop
from dtree_rules.kernels.layout import STEP, SWITCH, Array
from dtree_rules.learning.levelwise.levels import Plant
from dtree_rules.learning.levelwise.passes import Binned, Totals
from dtree_rules.learning.levelwise.shoots import Shoot, routing
from dtree_rules.model.schema import Schema


def reap(plant: Plant, table: Binned, schema: Schema) -> Grown:
    """The tree, with the totals of these rows. A node that none reaches repeats its parent's."""
    nodes: list[Shoot | None] = [plant.root]
    steps, switch, parents = [], list[tuple[int, int]](), [-1]
    columns = list(table.survey.features.values())
    for index, shoot in enumerate(nodes):  # which grows meanwhile
        if shoot is None or (split := plant.splits.get(shoot)) is None:
            steps.append((-1, 0, 0, 0, 0, 0, 0.0))
            continue
        first, listed = len(nodes), len(switch)
        nodes += [*shoot.children, *[None] * (split.otherwise == len(shoot.children))]
        parents += [index] * (len(nodes) - first)
        no, (missing, *ways) = first + split.otherwise, (first + split.child_of).tolist()
        if isnan(split.bound):
            codes = columns[split.column].column.codes().tolist()
            switch += sorted(pair for pair in zip(codes, ways, strict=True) if pair[1] != no)
        steps.append((split.column, first + 1, no, missing, listed, len(switch), split.bound))

    places = {shoot: index for index, shoot in enumerate(nodes)}
    by_leaf = table.summaries(routing(plant.root, plant.leaves, table.survey), len(plant.leaves))
    totals = _added_up(by_leaf, [places[leaf] for leaf in plant.leaves], parents)
    counts = totals["n"].astype(np.int64)
    summaries = totals["weight"] if table.classes else _moments(totals, table.survey.centre)
    for index in np.flatnonzero(~counts.any(axis=1))[: len(parents) * counts[0].any()]:
        summaries[index] = summaries[parents[index]]
    routes = np.array(steps, STEP), np.array(switch, SWITCH)
    crop = Crop(*routes, np.array(parents, np.int32), counts, summaries)
    return Grown(schema, [Input(feature.name) for feature in schema.features], crop)


def _added_up(by_leaf: Totals, leaves: list[int], parents: list[int]) -> Totals:
    totals, extremes = {}, {"low": (np.minimum, np.inf), "high": (np.maximum, -np.inf)}
    for name, values in by_leaf.items():
        combine, blank = extremes.get(name, (np.add, 0.0))
        totals[name] = whole = np.full((len(parents), values.shape[1]), blank)
        whole[leaves] = np.where(by_leaf["n"], values, blank)
        for index in range(len(parents) - 1, 0, -1):
            whole[parents[index]] = combine(whole[parents[index]], whole[index])
    return totals


def _moments(totals: Totals, centre: float) -> Array:
    """WEIGHT, MEAN and SQUARES."""
    weight, low, high = totals["weight"], totals["low"], totals["high"]
    distance = totals["sum"] / np.where(weight, weight, 1)
    reach = np.where(weight, high - low, 0.0)
    squares = (totals["squares"] - distance * totals["sum"]).clip(0, weight * reach**2 / 4)
    return np.hstack([weight, np.clip(centre + distance, low, high), squares])
