"""The columns that kernels read: a feature's values, or whether its text has a word."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from attrs import frozen

from dtree_rules.kernels.layout import COLUMN, Array
from dtree_rules.model.schema import Name, Schema
from dtree_rules.tables import Column, Data, SparseColumn, align
from dtree_rules.tables.words import Texts


class Input(NamedTuple):
    feature: Name
    word: str | None = None


class Located(NamedTuple):
    columns: Array
    rows: int
    owner: object
    """Keeps the memory alive that `columns` points into."""


@frozen(eq=False, slots=False)
class Reader:
    """Finds one model's inputs in any data."""

    schema: Schema
    inputs: Sequence[Input]

    def __call__(self, data: Data) -> Located:
        if (matrix := self._as_matrix(data)) is None:
            found, rows = read_inputs(data, self.schema, self.inputs)
            return Located(locate([found[each] for each in self.inputs]), rows, found)
        columns = np.zeros(len(self.inputs), COLUMN)
        columns["address"] = matrix.ctypes.data + matrix.strides[1] * self.places
        columns["stride"] = matrix.strides[0]
        return Located(columns, len(matrix), matrix)

    def takes_whole(self, matrix: Data) -> bool:
        """Whether a matrix has the schema's columns, and the inputs are its numbers as they are."""
        fits = matrix.shape[1:] == (len(self.schema.features),)
        return fits and matrix.dtype.kind in "fiu" and self._reads_numbers

    def _as_matrix(self, data: Data) -> Array | None:
        """Taking a plain array column by column would cost more than predicting a few rows."""
        if not (type(data) is np.ndarray and data.flags.aligned and self.takes_whole(data)):
            return None
        is_cheap = data.dtype == np.float64 or data.shape[1] <= 4 * len(self.inputs)
        return np.asarray(data, np.float64) if is_cheap else None

    @cached_property
    def _reads_numbers(self) -> bool:
        features = (self.schema.by_name[each.feature] for each in self.inputs)
        return all(feature.kind == "number" and not feature.markers for feature in features)

    @cached_property
    def places(self) -> Array:
        """Where each input is among the schema's features."""
        places = {name: place for place, name in enumerate(self.schema.by_name)}
        return np.array([places[each.feature] for each in self.inputs], np.int64)


def locate(columns: Sequence[Column]) -> Array:
    """Where each column is in memory. The caller keeps the columns alive."""
    found = np.zeros(len(columns), COLUMN)
    found["address"] = [column.values.ctypes.data for column in columns]
    found["stride"] = [column.values.strides[0] for column in columns]
    found["length"] = [len(column.values) for column in columns]
    found["nonzero"] = [
        c.nonzero.ctypes.data if isinstance(c, SparseColumn) else 0 for c in columns
    ]
    return found


def read_inputs(
    data: Data, schema: Schema, inputs: Collection[Input]
) -> tuple[dict[Input, Column], int]:
    """These inputs' columns in some data, and its number of rows."""
    words: dict[Name, list[str]] = defaultdict(list)
    for each in inputs:
        words[each.feature] += [each.word] if each.word else []
    columns, rows = align(data, schema, [schema.by_name[name] for name in words])
    found = {}
    for (name, wanted), column in zip(words.items(), columns, strict=True):
        found[Input(name)] = column
        if wanted:
            found.update({Input(name, str(c.name)): c for c in Texts(column).columns(wanted)})
    return found, rows
