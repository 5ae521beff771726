"""The memory in which the growing kernels work."""

import numpy as np

from dtree_rules.kernels import layout
from dtree_rules.kernels.harvest import Crop
from dtree_rules.kernels.layout import Array, Desk, Plot, Record, Scratch
from dtree_rules.learning.recipe import Recipe
from dtree_rules.learning.sorted_table import SortedTable

_IMPURITIES = {"gini": layout.GINI, "variance": layout.GINI, "entropy": layout.ENTROPY}


def new_plot(table: SortedTable, entries: Array) -> Plot:
    """An array takes up memory only where it is written to."""
    rows = table.examples.table.rows
    return Plot(
        settings=np.zeros(1, layout.SETTINGS),
        columns=table.columns.copy(),
        entries=entries,
        targets=table.examples.target.values,
        weights=np.empty(rows),
        origin=np.empty(rows, np.uint32),
        renumbered=np.empty(rows, np.uint32),
        slot=np.empty(rows, np.uint32),
        amount=np.empty(rows),
        weight=np.empty(rows),
        nodes=np.empty(2 * rows, layout.NODE),
    )


def fill_settings(settings: Record, recipe: Recipe, classes: int, rows: int) -> None:
    impurity, least = recipe.criterion.impurity, min(recipe.min_samples_leaf, rows)
    settings["impurity"] = layout.CUSTOM if callable(impurity) else _IMPURITIES[impurity]
    settings["classes"] = classes
    settings["by_ratio"] = recipe.criterion.ratio
    settings["max_depth"] = rows if recipe.max_depth is None else min(recipe.max_depth, rows)
    settings["min_samples_split"] = min(max(recipe.min_samples_split, 2 * least), rows + 1)
    settings["min_samples_leaf"] = least
    settings["max_leaves"] = min(recipe.max_leaves or 0, rows)
    for name in ("min_weight_leaf", "min_gain", "is_wary", "columns_per_split", "seed"):
        settings[name] = getattr(recipe, name)


def new_desk(rows: int, classes: int, columns: int) -> Desk:
    slots = max(classes, 2)
    return Desk(
        focus=_own(1, layout.FOCUS),
        totals=_own(slots),
        scales=_own(slots),
        paces=_own(slots),
        candidates=_own(columns, layout.CANDIDATE),
        shuffled=np.empty(columns, np.int32),
        queue=np.empty(rows, layout.QUEUED),
    )


def new_scratch(rows: int, classes: int, groups: int) -> Scratch:
    slots = max(classes, 2)
    return Scratch(
        left=_own(slots),
        right=_own(slots),
        bins=_own(4 * slots),
        spare=np.empty(rows, np.uint32),
        tallies=_own(groups * slots).reshape(groups, -1),
        edges=_own(groups + 1, np.int64),
        keys=_own(groups),
        order=_own(groups, np.int32),
        sides=_own(2 * groups, np.bool_).reshape(2, -1),
    )


def new_crop(nodes: int, categories: int, classes: int) -> Crop:
    return Crop(
        steps=np.zeros(nodes, layout.STEP),
        switch=np.zeros(categories, layout.SWITCH),
        parents=np.zeros(nodes, np.int32),
        counts=np.zeros((nodes, classes or 1), np.int32),
        totals=np.zeros((nodes, classes or 3)),
    )


def _own(size: int, dtype: np.typing.DTypeLike = np.float64) -> Array:
    """A small array on cache lines of its own: threads that share a line slow each other."""
    return np.zeros(size + 32, dtype)[16:-16]
