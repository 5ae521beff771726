"""From a node's histogram to its split, by the kernels that choose in memory."""

from collections.abc import Sequence

import numpy as np

from dtree_rules.kernels import layout
from dtree_rules.kernels.harvest import is_first_listed
from dtree_rules.kernels.histograms import Histogram, choose_split
from dtree_rules.learning.callback import Callback
from dtree_rules.learning.levelwise.passes import Binned, Totals
from dtree_rules.learning.levelwise.shoots import Split
from dtree_rules.learning.recipe import Recipe
from dtree_rules.learning.workspace import fill_settings, new_desk, new_scratch
from dtree_rules.model.schema import Feature


class Chooser:
    def __init__(
        self, table: Binned, features: Sequence[Feature], recipe: Recipe, rows: int
    ) -> None:
        self._medians = [feature.median or 0.0 for feature in features]
        self._table, self._bins = table, list(table.survey.features.values())
        self.settings = np.zeros(1, layout.SETTINGS)
        fill_settings(self.settings[0], recipe, table.classes, rows)
        self._callback = None
        if callable(impurity := recipe.criterion.impurity):
            self._callback = Callback(impurity, compile_it=False)
            self.settings["custom_impurity"] = self._callback.address
        sets = layout.MULTIWAY if recipe.multiway else layout.SUBSET
        is_set = [bins.column.is_unordered for bins in self._bins]
        self._columns = np.zeros(len(self._bins), layout.COLUMN)
        self._columns["splits"] = np.where(is_set, sets, layout.THRESHOLD)
        self._columns["offset"] = table.offsets[:-1]
        self._columns["length"] = np.diff(table.offsets)
        orders = zip(self._bins, table.offsets[:-1], strict=True)
        self._order = np.concatenate([bins.search_order + offset for bins, offset in orders])
        self._desk = new_desk(0, table.classes, len(self._bins))
        self._scratch = new_scratch(0, table.classes, max(map(len, self._bins)))

    def split(self, totals: Totals) -> Split | None:
        focus, own = self._desk.focus[0], slice(len(self._bins[0]))
        rows = totals["n"].sum(axis=1).astype(np.int64)
        weights, focus["unit"] = self._class_weights(totals, own)
        if weights.shape[1] < 2:
            return None
        focus["classes"], focus["rows"] = weights.shape[1], rows[own].sum()
        focus["evidence"] = focus["rows"]
        self._desk.totals[: weights.shape[1]] = weights[own].sum(axis=0)
        histogram = Histogram(self._columns, rows[self._order], weights.take(self._order, axis=0))
        column = choose_split(self.settings, self._desk, self._scratch, histogram)
        if self._callback and self.settings["cancelled"]:
            raise self._callback.failure()
        if column < 0:
            return None
        gain = self._desk.candidates[column]["score"] * focus["cost"] * focus["unit"]
        return self._laid_out(column, gain, rows[slice(*self._table.offsets[column : column + 2])])

    def _laid_out(self, column: int, gain: float, rows: layout.Array) -> Split:
        """The chosen split, with a way for every bin, as `plan_split` and `harvest` make it."""
        bins, splits = self._bins[column], self._columns[column]["splits"]
        filled = bins.search_order[rows[bins.search_order] > 0]
        sides = 1 - self._scratch.sides[0, : len(filled)]
        ways = np.arange(len(filled)) if splits == layout.MULTIWAY else sides
        sizes = np.bincount(ways, rows[filled]).astype(int).tolist()
        first, second = (filled[(ways == child) & (filled > 0)] for child in (0, 1))
        otherwise, bound = len(sizes), np.nan
        if splits == layout.SUBSET:
            otherwise = int(is_first_listed(len(first) - len(second), sizes[0] - sizes[1]))
        child_of = np.full(len(bins), otherwise)
        if splits == layout.THRESHOLD:
            otherwise, bound = 0, bins.threshold(second[0], first[-1]) if len(first) else np.inf
            child_of[:] = np.append(self._medians[column], bins.column.values) <= bound
        child_of[filled] = ways
        return Split(column, gain, sizes, child_of, otherwise, bound)

    def _class_weights(self, totals: Totals, own: slice) -> tuple[layout.Array, float]:
        """As `focus_on` lays out rows: without absent classes, and a number as two classes."""
        weights, is_filled = totals["weight"], totals["n"][own] > 0
        if self._table.classes:
            is_present = is_filled.any(axis=0)
            return weights[:, is_present | (bool(self._callback) and is_present.sum() > 1)], 1.0
        low, high = totals["low"][own][is_filled].min(), totals["high"][own][is_filled].max()
        if low == high:
            return weights, 1.0
        second = (totals["sum"] + weights * (self._table.survey.centre - low)) / (high - low)
        return np.hstack([weights - second, second]).clip(min=0), (high - low) ** 2 / 2
