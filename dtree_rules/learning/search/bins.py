"""Cutting a table into the bins over which the search runs."""

from collections.abc import Iterator

import numpy as np
from attrs import frozen

from dtree_rules.arrays.grown import Grown
from dtree_rules.arrays.inputs import Input
from dtree_rules.arrays.skeleton import skeleton_of
from dtree_rules.kernels.layout import Array
from dtree_rules.kernels.sorting import LARGEST
from dtree_rules.kernels.tuning.binned import BINNED_COLUMN, BINS, OTHER_BIN, Bench, Binned
from dtree_rules.learning.sorted_table import SortedTable
from dtree_rules.tables import Column

MOST_COLUMNS = 150
"""Of a wider table, the search sees the columns that serve a greedy tree best."""
_MOST_LEARNED_EDGES = 10
_MARKS = BINS - 2
_MOST_GROUPS = 16
_STRONG = 20
"""A cut that gains as much as this many rows' impurity is no accident, and is kept exactly."""


@frozen(eq=False)
class Binning:
    """How one column falls into bins. Many categories or strong cuts take several binnings."""

    input: Input
    column: Column
    marks: Array
    """For numbers, the highest in each bin from 1 on; for categories, the code of each from 2."""
    median: float

    @property
    def is_set(self) -> bool:
        return self.column.is_unordered

    @property
    def bins(self) -> int:
        return 2 + len(self.marks)

    @property
    def usual(self) -> int:
        """The bin that missing values follow where training met none."""
        return OTHER_BIN if self.is_set else 1 + int(np.searchsorted(self.marks, self.median))

    def codes(self, values: Array) -> Array:
        if not self.is_set:
            return np.where(np.isnan(values), 0, 1 + np.searchsorted(self.marks, values))
        bins = np.full(len(self.column.categories or ()) + 1, OTHER_BIN)
        bins[self.marks], bins[-1] = 2 + np.arange(self.bins - 2), 0
        return bins[np.where(np.isnan(values), -1, values).astype(np.intp)]


@frozen(eq=False)
class Bins:
    binnings: list[Binning]
    table: Binned

    def bench(self) -> Bench:
        rows, bins = len(self.table.codes), self.table.columns["bins"].sum()
        tally = np.empty(self.table.classes + 16)
        return Bench(np.empty(rows + 1, np.uint32), np.empty(rows + 1), np.empty(bins), tally)


def cut_into_bins(table: SortedTable, guide: Grown, rows: Array) -> Bins:
    """Bin these rows. `guide` is a greedy tree, whose best thresholds become edges."""
    skeleton, steps = skeleton_of(guide.tree()), guide.crop.steps
    risks = skeleton.risks("gini")
    gains = skeleton.drops(risks)
    order = np.argsort(-gains, kind="stable")
    steps, is_strong = steps[order], gains[order] * len(rows) > _STRONG * risks[0]
    merit = np.bincount(guide.crop.steps["column"] + 1, gains, len(table.inputs) + 1)[1:]
    chosen = np.sort(np.lexsort((-table.columns["length"], -merit))[:MOST_COLUMNS])
    binnings, codes = [], []
    for index in chosen.tolist():
        values = table.sources[index].dense().values[rows]
        own = (steps["column"] == index) & np.isfinite(steps["bound"])
        for binning in _binnings(table, index, values, steps["bound"][own], is_strong[own].sum()):
            binnings.append(binning)
            codes.append(binning.codes(values).astype(np.uint8))

    columns = np.zeros(len(binnings), BINNED_COLUMN)
    columns["bins"] = [binning.bins for binning in binnings]
    columns["offset"] = np.cumsum(columns["bins"]) - columns["bins"]
    columns["is_set"] = [binning.is_set for binning in binnings]
    columns["usual"] = [binning.usual for binning in binnings]
    examples = table.examples
    targets = examples.target.values[rows]
    weights = np.ones(len(rows)) if examples.weights is None else examples.weights[rows]
    if not examples.classes:
        targets = targets / (np.ptp(targets) or 1)  # or tiny ones would have no variance
        targets = (targets - targets.mean()) / (targets.std() or 1)
    classes = len(examples.classes)
    return Bins(
        binnings, Binned(np.stack(codes, 1), columns, targets, weights / weights.mean(), classes)
    )


def _binnings(
    table: SortedTable, index: int, values: Array, learned: Array, strong: int
) -> Iterator[Binning]:
    source, column = table.inputs[index], table.sources[index]
    present, median = values[~np.isnan(values)], table.columns["median"][index]
    if not column.is_unordered:
        for edges in _edges(present, learned, strong):
            yield Binning(source, column, edges, median)
        return
    counts = np.bincount(present.astype(np.intp), minlength=len(column.categories or ()))
    commonest = np.argsort(-counts, kind="stable")[: _MARKS * _MOST_GROUPS]
    for start in range(0, max(len(commonest), 1), _MARKS):
        yield Binning(source, column, np.sort(commonest[start : start + _MARKS]), median)


def _edges(values: Array, learned: Array, strong: int) -> list[Array]:
    """Each edge is the highest value of its bin. The `learned` cuts come best first."""
    values = np.sort(values).clip(-LARGEST, LARGEST)
    distinct: Array = values[:-1][values[1:] != values[:-1]]
    if len(distinct) <= _MARKS:
        return [distinct]
    best, others = learned[:_MOST_LEARNED_EDGES], learned[_MOST_LEARNED_EDGES:strong]
    rest = values[values > values[0]]  # a heap of zeros should not use up the quantiles
    places = np.arange(1, _MARKS - len(best)) * len(rest) // (_MARKS - len(best))
    wanted = [np.concatenate([values[:1], best, rest[places]])]
    wanted += [others[start : start + _MARKS] for start in range(0, len(others), _MARKS)]
    return [np.unique(distinct[(distinct.searchsorted(x, "right") - 1).clip(0)]) for x in wanted]
