"""A table as the kernels want it: every column is float64, with NaN for a missing value."""

from typing import Any, Self

import numpy as np
from attrs import evolve, field, frozen
from numpy.typing import NDArray

from dtree_rules.errors import not_among
from dtree_rules.model.notation import Notation
from dtree_rules.model.schema import Feature, Kind, Label, Name
from dtree_rules.model.times import Clock

Floats = NDArray[np.float64]
Indices = NDArray[np.integer[Any]]


@frozen(eq=False)
class Column:
    """Numbers, or positions in `categories`, which are sorted and all occur."""

    name: Name
    values: Floats
    categories: tuple[Label, ...] | None = None
    optional: bool = False
    """Some records had no such key."""
    clock: Clock | None = field(default=None, kw_only=True)
    """The values are the whole seconds of dates or times."""
    utc: bool = field(default=False, kw_only=True)
    ordered: bool = field(default=False, kw_only=True)
    """The categories are in an order of their own instead, and need not all occur."""
    aliases: tuple[tuple[str, Label], ...] = field(default=(), kw_only=True)
    notation: Notation | None = field(default=None, kw_only=True)

    @property
    def is_numeric(self) -> bool:
        return self.categories is None and not self.clock

    @property
    def is_unordered(self) -> bool:
        return self.categories is not None and not self.ordered

    def feature(self, gaps: bool, median: float | None) -> Feature:
        """What a model remembers of the column."""
        kind: Kind = (self.clock or "number") if self.categories is None else "category"
        median = median if self.categories is None else None
        plain = Feature(self.name, kind, self.categories or (), gaps, median, self.optional)
        return evolve(
            plain, ordered=self.ordered, aliases=self.aliases, utc=self.utc, notation=self.notation
        )

    def take(self, rows: Indices) -> Self:
        """These rows, in this order, without the categories that none of them has."""
        taken = evolve(self, values=self.values[rows])
        if self.ordered or not self.categories:
            return taken
        occurs = np.bincount(taken.codes() + 1, minlength=len(self.categories) + 1)[1:] > 0
        kept = tuple(label for label, keep in zip(self.categories, occurs, strict=True) if keep)
        values, known = look_up(occurs.cumsum() - 1, taken.codes()), set(kept)
        aliases = tuple(pair for pair in self.aliases if pair[1] in known)
        return evolve(self, values=values, categories=kept, aliases=aliases)

    def gaps(self) -> int:
        return int(np.count_nonzero(np.isnan(self.values)))

    def extremes(self) -> tuple[float, float]:
        """The least and greatest value, which are NaN if there is none."""
        least, most = (np.fmin, np.fmax)
        return least.reduce(self.values, initial=np.nan), most.reduce(self.values, initial=np.nan)

    def dense(self) -> "Column":
        return self

    def codes(self) -> Indices:
        """The positions in `categories` as integers, with -1 for a missing value."""
        return np.where(np.isnan(self.values), -1, self.values).astype(np.intp)


@frozen(eq=False, kw_only=True)
class SparseColumn(Column):
    """Numbers that are mostly 0. `values` holds the others, which are all above 0."""

    nonzero: NDArray[np.int32]
    """The row of each value, in rising order."""
    rows: int

    def dense(self) -> Column:
        values = np.zeros(self.rows)
        values[self.nonzero] = self.values
        return Column(self.name, values)

    def take(self, rows: Indices) -> Self:
        values = self.dense().values[rows]
        nonzero = np.flatnonzero(values).astype(np.int32)
        return evolve(self, values=values[nonzero], nonzero=nonzero, rows=len(rows))


@frozen(eq=False, repr=False)
class Table:
    """Columns of equal length."""

    columns: tuple[Column, ...]
    rows: int

    @property
    def names(self) -> tuple[Name, ...]:
        return tuple(column.name for column in self.columns)

    def __len__(self) -> int:
        return self.rows

    def __getitem__(self, name: Name) -> Column:
        for column in self.columns:
            if column.name == name:
                return column
        raise not_among("column", name, self.names)

    def __repr__(self) -> str:
        names = [*map(str, self.names[:8]), *["..."] * (len(self.columns) > 8)]
        return f"<Table of {self.rows:,} x {len(self.columns):,}: {', '.join(names)}>"

    def take(self, rows: Indices) -> Self:
        """These rows, in this order."""
        columns = tuple(column.take(rows) for column in self.columns)
        return evolve(self, columns=columns, rows=len(rows))


def look_up(meanings: Any, codes: Indices) -> Floats:
    """The meaning of each code. The code -1 and the meaning None both give NaN."""
    return np.array([*meanings, None], dtype=np.float64).take(codes)
