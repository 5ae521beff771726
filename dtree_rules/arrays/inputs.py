"""The columns that kernels read: a feature's values, or whether its text has a word."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from dtree_rules.kernels.layout import COLUMN, Array
from dtree_rules.model.schema import Name, Schema
from dtree_rules.tables import Column, Data, SparseColumn, align
from dtree_rules.tables.words import Texts


class Input(NamedTuple):
    feature: Name
    word: str | None = None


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
