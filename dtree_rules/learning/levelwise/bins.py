"""How one column of an engine's table falls into bins."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from attrs import evolve, frozen

from dtree_rules.errors import DtreeError
from dtree_rules.kernels.layout import Array
from dtree_rules.kernels.sorting import LARGEST
from dtree_rules.kernels.thresholds import threshold_between
from dtree_rules.model.schema import Feature, Name
from dtree_rules.tables import Column
from dtree_rules.tables.columns import from_codes


@frozen(eq=False)
class Bins:
    """Bin 0 is for missing values, and each cut ends another. Labels are cut by their hashes."""

    column: Column
    """Its values are the highest, or the category's code, in each bin from 1 on."""
    cuts: Array
    is_rough: bool = False
    """A bin holds many values."""

    def __len__(self) -> int:
        return 1 + len(self.column.values)

    @property
    def search_order(self) -> Array:
        """Missing first and then high to low, as the kernels expect."""
        return np.append(0, 1 + np.argsort(-self.column.values))

    def threshold(self, below: int, above: int) -> float:
        """A bound between these two bins, which cuts through no other."""
        if self.is_rough:
            return float(self.cuts[(below + above - 1) // 2 - 1])
        low, high = self.column.values[[below - 1, above - 1]].tolist()
        return threshold_between(low, high, bool(self.column.clock))

    def feature(self, rows: Array) -> Feature:
        """Given each bin's rows. The median of rough bins is the nearest cut above it."""
        median = None
        if rows[1:].any() and (len(self.cuts) or not self.is_rough):
            middle = np.searchsorted(rows[1:].cumsum(), (rows[1:].sum() + 1) // 2)
            values = self.cuts if self.is_rough else self.column.values.clip(-LARGEST, LARGEST)
            median = float(values.take(middle, mode="clip"))
        return self.column.feature(bool(rows[0]), median)


def for_labels(name: Name, labels: Sequence[Any], hashes: Sequence[float]) -> Bins:
    keys, order = np.unique(np.array(hashes, float), return_index=True)
    if len(keys) < len(labels):
        raise DtreeError(f"Two categories of {name!r} share a hash. Rename one of them.")
    column = from_codes(name, labels, order)
    return Bins(column, keys[:-1])


def for_values(column: Column) -> Bins:
    """A bin for each of the column's values, which are distinct and rising."""
    return Bins(column, column.values[:-1].clip(-LARGEST, LARGEST))


def for_quantiles(column: Column, most: int) -> Bins:
    """Bins that share a sample's rows equally. A common value takes up only one."""
    values, counts = np.unique(column.values[~np.isnan(column.values)], return_counts=True)
    ceiling = float(counts.sum())
    for _ in range(50):
        ceiling = max(np.minimum(counts, ceiling).sum() / most, 1.0)
    reached = np.minimum(counts, ceiling).cumsum()
    ends = np.searchsorted(reached, reached.max(initial=0) * np.arange(1, most) / most - 1e-6)
    ends = np.unique(ends[ends < len(values) - 1])
    gaps = zip(values[ends].tolist(), values[ends + 1].tolist(), strict=True)
    cuts = np.unique([threshold_between(low, high, bool(column.clock)) for low, high in gaps])
    return Bins(evolve(column, values=np.append(cuts, np.inf)), cuts, is_rough=True)
