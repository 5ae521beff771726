"""A table as the kernels want it: every column is float64, with NaN for a missing value."""

import numpy as np
from attrs import frozen
from numpy.typing import NDArray

from dtree_rules.model.schema import Label, Name

Floats = NDArray[np.float64]


@frozen(eq=False)
class Column:
    """Numbers, or positions in `categories`, which are sorted and all occur."""

    name: Name
    values: Floats
    categories: tuple[Label, ...] | None = None
    optional: bool = False
    """Some records had no such key."""


@frozen(eq=False)
class Table:
    """Columns of equal length."""

    columns: tuple[Column, ...]
    rows: int
