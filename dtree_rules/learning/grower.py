"""The one grower: it sets out the kernels' memory and shares their work among threads."""

from itertools import chain, repeat

import numpy as np

from dtree_rules.arrays.grown import Grown
from dtree_rules.kernels import layout
from dtree_rules.kernels.growth import advance, work
from dtree_rules.kernels.harvest import Crop, harvest
from dtree_rules.kernels.layout import Array, Desk, Plot, Scratch
from dtree_rules.learning.callback import Callback
from dtree_rules.learning.examples import Examples, summable
from dtree_rules.learning.recipe import Recipe
from dtree_rules.learning.sorted_table import SortedTable
from dtree_rules.notices import progress
from dtree_rules.tables import Floats
from dtree_rules.threads import Team

_CELLS_WORTH_SHARING = 100_000
_CELLS_WORTH_COMPILING = 5_000
_MOST_CELLS_UNWATCHED = 5_000_000
"""Kernels return to Python at least this often, which lets Ctrl-C through."""


def team_for(examples: Examples, threads: int | None, trees: int = 1) -> Team:
    columns = chain(examples.table.columns, *examples.words.values())
    cells = sum(len(column.values) for column in columns)
    return Team(threads, worthwhile=cells * trees > _CELLS_WORTH_SHARING)


def grow_tree(table: SortedTable, recipe: Recipe, weights: Floats | None, team: Team) -> Grown:
    """Grow one tree on the rows whose weight is not 0. This uses up `table.entries`."""
    plot, callback = _plot(table, recipe, weights), None
    if callable(impurity := recipe.criterion.impurity):
        callback = Callback(impurity, compile_it=len(plot.entries) > _CELLS_WORTH_COMPILING)
        plot.settings["custom_impurity"] = callback.address
    groups = 1 + max(len(feature.categories) for feature in table.schema.features)
    scratches = [_scratch(plot, groups) for _ in range(team.size)]
    if weights is not None and not weights.all():
        _leave_out(plot, scratches[0], weights == 0)
    try:
        desks = _grow(plot, scratches, team)
    except BaseException:
        plot.settings["cancelled"] = True
        raise
    if callback and plot.settings["cancelled"]:
        raise callback.failure()
    return Grown(table.schema, table.inputs, _harvest(plot, scratches[0], desks))


def _grow(plot: Plot, scratches: list[Scratch], team: Team) -> list[Desk]:
    """Near the root the threads share each node's columns. Below, each takes whole subtrees."""
    rows, width = int(plot.nodes[0]["stop"]), max(len(plot.entries) // len(plot.origin), 1)
    large = max(rows // (2 * team.size), _CELLS_WORTH_SHARING // width) if team.size > 1 else rows
    large = min(large, max(_MOST_CELLS_UNWATCHED // width, 1))
    top, shares = _desk(plot), team.shares(len(plot.columns))
    firsts, lasts = [share.start for share in shares], [share.stop for share in shares]
    while advance(plot, top, scratches[0], large):
        team.map(work, repeat(plot), repeat(top), scratches, firsts, lasts)

    queued = np.sort(top.queue[: top.focus[0]["waiting"]], order="priority")["node"][::-1].tolist()
    subtrees = enumerate(queued)

    def finish(scratch: Scratch) -> Desk:
        desk = _desk(plot)
        for done, node in subtrees:
            progress("Growing", done, len(queued))
            desk.queue["node"][0], desk.focus["waiting"] = node, 1
            advance(plot, desk, scratch, rows)
        return desk

    return [top, *team.map(finish, scratches if queued else [])]


def _leave_out(plot: Plot, scratch: Scratch, unwanted: Array) -> None:
    """Split the unwanted rows off, as if into a second child, and shrink the root to the rest."""
    rows, kept = len(unwanted), len(unwanted) - np.count_nonzero(unwanted)
    plot.origin[:kept] = np.flatnonzero(~unwanted)
    plot.renumbered[:] = kept
    plot.renumbered[plot.origin[:kept]] = np.arange(kept)
    plot.nodes["middle"][0], plot.nodes["stop"][2 * kept] = kept, rows
    desk = _desk(plot)
    desk.focus["job"] = layout.PARTITION
    work(plot, desk, scratch, 0, len(plot.columns))
    plot.nodes["stop"][0] = kept


def _plot(table: SortedTable, recipe: Recipe, weights: Floats | None) -> Plot:
    rows, impurity = table.examples.table.rows, recipe.criterion.impurity
    chosen = {
        "classes": len(table.schema.classes),
        "impurity": _IMPURITIES[impurity] if isinstance(impurity, str) else layout.CUSTOM,
        "by_ratio": recipe.criterion.ratio,
        "weighted": weights is not None,
        "max_depth": rows if recipe.max_depth is None else min(recipe.max_depth, rows),
        "min_samples_split": min(
            max(recipe.min_samples_split, 2 * recipe.min_samples_leaf), rows + 1
        ),
        "min_samples_leaf": min(recipe.min_samples_leaf, rows),
        "max_leaves": min(recipe.max_leaves or 0, rows),
        "min_gain": recipe.min_gain,
        "columns_per_split": recipe.columns_per_split,
        "seed": recipe.seed,
    }
    settings = np.zeros(1, layout.SETTINGS)
    for name, value in chosen.items():
        settings[name] = value
    columns = table.columns.copy()
    if recipe.multiway:
        columns["splits"][columns["splits"] == layout.SUBSET] = layout.MULTIWAY
    nodes = np.empty(2 * rows, layout.NODE)
    nodes[0] = (0, 0, rows, 0, 0, layout.LEAF, False, 0.0)
    return Plot(
        settings=settings,
        columns=columns,
        entries=table.entries,
        targets=table.examples.target.values,
        weights=np.empty(0) if weights is None else summable(weights),
        origin=np.arange(rows, dtype=np.uint32),
        renumbered=np.empty(rows, np.uint32),
        slot=np.empty(rows, np.uint32),
        amount=np.empty(rows),
        weight=np.empty(0 if weights is None else rows),
        nodes=nodes,
    )


_IMPURITIES = {"gini": layout.GINI, "variance": layout.GINI, "entropy": layout.ENTROPY}


def _own(size: int, dtype: np.typing.DTypeLike = np.float64) -> Array:
    """A small array on cache lines of its own: threads that share a line slow each other."""
    return np.zeros(size + 32, dtype)[16:-16]


def _slots(plot: Plot) -> int:
    return max(int(plot.settings[0]["classes"]), 2)


def _desk(plot: Plot) -> Desk:
    focus, queue = _own(1, layout.FOCUS), np.empty(len(plot.origin), layout.QUEUED)
    focus["waiting"], queue[0] = 1, (0.0, 0)  # the root
    slots, shuffled = _slots(plot), np.arange(len(plot.columns), dtype=np.int32)
    candidates = _own(len(plot.columns), layout.CANDIDATE)
    return Desk(focus, _own(slots), _own(slots), _own(slots), candidates, shuffled, queue)


def _scratch(plot: Plot, groups: int) -> Scratch:
    return Scratch(
        left=_own(_slots(plot)),
        right=_own(_slots(plot)),
        bins=_own(4 * _slots(plot)),
        spare=np.empty(len(plot.origin), np.uint32),
        tallies=_own(groups * _slots(plot)).reshape(groups, -1),
        edges=_own(groups + 1, np.int32),
        keys=_own(groups),
        order=_own(groups, np.int32),
        sides=_own(2 * groups, np.bool_).reshape(2, -1),
    )


def _harvest(plot: Plot, scratch: Scratch, desks: list[Desk]) -> Crop:
    leaves, splits, groups = (
        sum(int(desk.focus[0][count]) for desk in desks) for count in ("leaves", "splits", "groups")
    )
    is_multiway = bool((plot.columns["splits"] == layout.MULTIWAY).any())
    most, classes = 1 + leaves + splits * (1 + is_multiway), int(plot.settings[0]["classes"])
    crop = Crop(
        steps=np.zeros(most, layout.STEP),
        switch=np.zeros(groups, layout.SWITCH),
        parents=np.zeros(most, np.int32),
        counts=np.zeros((most, classes or 1), np.int32),
        totals=np.zeros((most, classes or 3)),
    )
    size, listed = harvest(plot, scratch, crop, np.empty(most, np.int32))
    steps, switch, parents, counts, totals = crop
    return Crop(steps[:size], switch[:listed], parents[:size], counts[:size], totals[:size])
