"""The one sort that every tree grown on a table starts from."""

from collections.abc import Sequence
from itertools import repeat

import numpy as np
from attrs import frozen

from dtree_rules.arrays.inputs import Input, locate
from dtree_rules.errors import DtreeError
from dtree_rules.kernels.layout import NEW_VALUE, ROW, SUBSET, THRESHOLD, Array
from dtree_rules.kernels.sorting import LARGEST, sort_columns
from dtree_rules.learning.examples import Examples
from dtree_rules.model.schema import Feature, Schema
from dtree_rules.tables import Column, SparseColumn
from dtree_rules.threads import Team

MOST_ROWS = ROW // 2
_MOST_TOGETHER = 5


@frozen(eq=False)
class SortedTable:
    examples: Examples
    schema: Schema
    inputs: Sequence[Input]
    sources: Sequence[Column]
    columns: Array
    entries: Array


def sort_table(examples: Examples, team: Team) -> SortedTable:
    table = examples.table
    if table.rows > MOST_ROWS:
        raise DtreeError(f"A table may have {MOST_ROWS:,} rows, but this has {table.rows:,}.")
    plain = [column for column in table.columns if column.name not in examples.words]
    inputs = [Input(column.name) for column in plain]
    inputs += [Input(name, str(c.name)) for name, words in examples.words.items() for c in words]
    sources = [*plain, *(column for words in examples.words.values() for column in words)]
    columns = locate(sources)
    columns["splits"] = [THRESHOLD if column.categories is None else SUBSET for column in sources]
    order = np.argsort(columns["nonzero"] != 0, kind="stable")  # dense lists first
    columns["offset"][order] = np.cumsum(columns["length"][order]) - columns["length"][order]
    entries = np.empty(columns["length"].sum(), np.uint32)
    dense = np.flatnonzero(columns["nonzero"] == 0).tolist()
    lists = entries[: len(dense) * table.rows].reshape(len(dense), table.rows)
    weights = examples.weights
    in_play = None if weights is None or weights.all() else weights > 0
    together = max(min(_MOST_TOGETHER, len(dense) // (2 * team.size)), 1)

    def sort(share: range) -> list[Feature]:
        keys = np.empty((together, table.rows), np.uint64)
        features: list[Feature] = []
        for start in share[::together]:
            group = slice(start, min(start + together, share.stop))
            own = [sources[index] for index in dense[group]]
            gaps = sort_columns([c.values for c in own], columns[dense[group]], keys, lists[group])
            features += map(_feature, own, lists[group], gaps, repeat(in_play))
        return features

    found = [feature for part in team.map(sort, team.shares(len(dense))) for feature in part]
    columns["median"][dense] = [feature.median or 0.0 for feature in found]
    if sparse := [column for column in sources if isinstance(column, SparseColumn)]:
        entries[lists.size :] = _sorted_together(sparse)
    known = {feature.name: feature for feature in found}
    known |= {name: Feature(name, "text", optional=table[name].optional) for name in examples.words}
    # A word that a row of a sparse matrix does not mention counts as 0.
    features = [
        known.get(x) or Feature(x, "number", median=0.0, optional=True) for x in table.names
    ]
    schema = Schema(features, examples.target.name, examples.classes)
    return SortedTable(examples, schema, inputs, sources, columns, entries)


def _feature(column: Column, entries: Array, gaps: int, in_play: Array | None) -> Feature:
    if in_play is not None:
        counts = in_play[entries & np.uint32(ROW)]
        entries, gaps = entries[counts], int(counts[:gaps].sum())
    median = None
    if column.categories is None and gaps < len(entries):
        middle = column.values[int(entries[(gaps + len(entries)) // 2]) & ROW]
        median = min(max(float(middle), -LARGEST), LARGEST) + 0.0
    return column.feature(gaps > 0, median)


def _sorted_together(columns: Sequence[SparseColumn]) -> Array:
    """The lists of sparse columns, one after another. They are too many to sort one by one."""
    values = np.concatenate([column.values for column in columns]).clip(max=LARGEST)
    owners = np.repeat(np.arange(len(columns)), [len(column.values) for column in columns])
    order = np.lexsort((-values, owners))
    is_new = (np.diff(values[order], prepend=0.0) != 0) | (np.diff(owners, prepend=-1) != 0)
    entries: Array = (
        np.concatenate([column.nonzero for column in columns])[order] | is_new * NEW_VALUE
    )
    return entries
