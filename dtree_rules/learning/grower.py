"""The one grower: it drives the kernels, and shares their work among threads."""

import threading
from itertools import chain, repeat

import numpy as np

from dtree_rules.arrays.grown import Grown
from dtree_rules.kernels import layout
from dtree_rules.kernels.growth import advance, sow, work
from dtree_rules.kernels.harvest import Crop, harvest
from dtree_rules.kernels.layout import Desk, Scratch
from dtree_rules.learning.callback import Callback
from dtree_rules.learning.examples import Examples
from dtree_rules.learning.ordinals import with_sets
from dtree_rules.learning.recipe import Recipe
from dtree_rules.learning.sorted_table import SortedTable
from dtree_rules.learning.weights import summable
from dtree_rules.learning.workspace import fill_settings, new_crop, new_desk, new_plot, new_scratch
from dtree_rules.notices import progress
from dtree_rules.tables import Floats
from dtree_rules.threads import Team, check_in

_CELLS_WORTH_SHARING = 100_000
_CELLS_WORTH_COMPILING = 5_000
_MOST_CELLS_UNWATCHED = 5_000_000
"""Kernels return to Python at least this often, which lets Ctrl-C through."""


def team_for(examples: Examples, threads: int | None, trees: int = 1) -> Team:
    columns = chain(examples.table.columns, *examples.words.values())
    cells = sum(len(column.values) for column in columns)
    return Team(threads, worthwhile=cells * trees > _CELLS_WORTH_SHARING)


class Grower(threading.local):
    """Grows trees on one table. Each thread that calls it gets its own memory, and reuses it.

    Given a team, it grows a single tree on all the team's threads, and uses up the table.
    """

    def __init__(self, table: SortedTable, team: Team | None = None) -> None:
        self._table, self._team = table, team or Team(1)
        self._plot = new_plot(table, table.entries if team else np.empty_like(table.entries))
        rows, classes = table.examples.table.rows, len(table.schema.classes)
        groups = 1 + max(len(feature.categories) for feature in table.schema.features)
        self._desks = [new_desk(rows, classes, len(table.columns)) for _ in range(self._team.size)]
        self._scratches = [new_scratch(rows, classes, groups) for _ in range(self._team.size)]
        self._callback: Callback | None = None
        self._has_order = any(column.ordered for column in table.sources)

    def grow(self, recipe: Recipe, weights: Floats | None) -> Grown:
        """A tree of the rows whose weight is not 0."""
        table, plot = self._table, self._plot
        self._follow(recipe, weights)
        sow(plot, self._desks[0], table.entries)
        try:
            self._run()
        except BaseException:
            plot.settings["cancelled"] = True
            raise
        if self._callback and plot.settings["cancelled"]:
            raise self._callback.failure()
        if plot.entries is table.entries:  # make room for the result; no view of these is left
            for used_up in (plot.entries, plot.renumbered, plot.slot, plot.amount, plot.weight):
                used_up.resize(0, refcheck=False)
        grown = Grown(table.schema, table.inputs, self._harvest(recipe))
        return with_sets(grown) if self._has_order else grown

    def _follow(self, recipe: Recipe, weights: Floats | None) -> None:
        plot, impurity = self._plot, recipe.criterion.impurity
        fill_settings(plot.settings[0], recipe, len(self._table.schema.classes), len(plot.origin))
        plot.settings["weighted"] = weights is not None
        if callable(impurity):
            is_large = len(plot.entries) > _CELLS_WORTH_COMPILING
            self._callback = self._callback or Callback(impurity, compile_it=is_large)
            plot.settings["custom_impurity"] = self._callback.address
        if weights is not None:
            plot.weights[:] = summable(weights)
        if recipe.multiway:
            plot.columns["splits"][plot.columns["splits"] == layout.SUBSET] = layout.MULTIWAY

    def _run(self) -> None:
        """Near the root the threads share each node's columns. Below, each takes whole subtrees."""
        plot, team, top, scratches = self._plot, self._team, self._desks[0], self._scratches
        rows, width = int(plot.nodes[0]["stop"]), max(len(plot.entries) // len(plot.origin), 1)
        large = (
            rows if team.size == 1 else max(rows // (2 * team.size), _CELLS_WORTH_SHARING // width)
        )
        large = min(large, max(_MOST_CELLS_UNWATCHED // width, 1))
        while advance(plot, top, scratches[0], large):
            check_in()
            firsts, lasts = zip(
                *((s.start, s.stop) for s in team.shares(len(plot.columns))), strict=True
            )
            team.map(work, repeat(plot), repeat(top), scratches, firsts, lasts)
        if not (waiting := top.focus[0]["waiting"]):
            return
        subtrees = enumerate(np.sort(top.queue[:waiting], order="priority")["node"][::-1].tolist())

        def finish(desk: Desk, scratch: Scratch) -> None:
            for done, node in subtrees:
                check_in()
                progress("Growing", done, int(waiting))
                desk.queue["node"][0], desk.focus["waiting"] = node, 1
                advance(plot, desk, scratch, rows)

        team.map(finish, self._desks, scratches)

    def _harvest(self, recipe: Recipe) -> Crop:
        leaves, splits, groups = (
            sum([int(desk.focus[0][count]) for desk in self._desks])
            for count in ("leaves", "splits", "groups")
        )
        most = 1 + leaves + splits * (1 + recipe.multiway)
        crop = new_crop(most, groups, len(self._table.schema.classes))
        size, listed = harvest(self._plot, self._scratches[0], crop, np.empty(most, np.int32))
        steps, switch, parents, counts, totals = crop
        return Crop(steps[:size], switch[:listed], parents[:size], counts[:size], totals[:size])
