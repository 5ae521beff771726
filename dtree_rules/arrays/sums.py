"""An ensemble's trees and some data, laid out for the kernel that adds them up."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from attrs import frozen

from dtree_rules.arrays.groves import merge
from dtree_rules.arrays.inputs import Located, Reader
from dtree_rules.arrays.routes import Routes
from dtree_rules.kernels.ensembles import CODE, Grove, SparseRows, add_trees
from dtree_rules.kernels.layout import COLUMN, Array
from dtree_rules.tables import Data

_MOST_SLOTS = 1_000
"""So that a wide table is not copied for a few looks at it."""
_BLOCK_ROWS, _BLOCK_KEYS = 128, 2**17
"""A block's keys should stay in the cache while every tree reads them."""
_NONE = np.empty(0, np.int64)
_NOT_SPARSE = SparseRows(_NONE, _NONE, np.empty(0), np.empty((0, CODE), np.uint32))


class Batch(NamedTuple):
    grove: Grove
    located: Located
    sparse: SparseRows = _NOT_SPARSE

    def add_trees(self, first: int, totals: Array) -> None:
        """Add every tree to `totals[score, row - first]`."""
        slots = len(self.grove.slots)
        rows = min(totals.shape[1], _BLOCK_ROWS, _BLOCK_KEYS // slots + 1)
        scratch = np.zeros((rows, slots), np.int64), *np.empty((2, rows), np.uint32)
        add_trees(self.grove, self.located.columns, self.sparse, first, totals, *scratch)


@frozen(eq=False, slots=False)
class Summer:
    members: Sequence[Routes]
    scores: int

    def read(self, data: Data) -> Batch:
        grove, reader = self._for_columns
        is_sparse = type(data).__module__.startswith("scipy.sparse")
        if not (is_sparse and reader.takes_whole(data)):
            return Batch(grove, reader(data))
        grove, slots = self._for_sparse_rows
        matrix = data.tocsr().astype(np.float64)  # a copy, which may be tidied in place
        matrix.sum_duplicates()
        edges, columns = (each.astype(np.int64) for each in (matrix.indptr, matrix.indices))
        nowhere = Located(np.empty(0, COLUMN), matrix.shape[0], None)
        return Batch(grove, nowhere, SparseRows(edges, columns, matrix.data, slots))

    @cached_property
    def _for_columns(self) -> tuple[Grove, Reader]:
        return merge(self.members, self.scores, _MOST_SLOTS)

    @cached_property
    def _for_sparse_rows(self) -> tuple[Grove, Array]:
        """Every split of a number is a gate if it has a slot, so no column need be located."""
        grove, reader = merge(self.members, self.scores, None)
        read, last = grove.slots[1:-1], len(grove.slots) - 1
        slots = np.full((len(reader.schema.features), CODE), last, np.uint32)
        slots[reader.places[read["column"]], read["reading"]] = np.arange(1, last)
        return grove, slots
