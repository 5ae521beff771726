"""The one sort that every tree grown on a table starts from."""

from collections.abc import Sequence
from itertools import repeat

import numpy as np
from attrs import frozen

from dtree_rules.arrays.inputs import Input, locate
from dtree_rules.kernels.layout import NEW_VALUE, ROW, SUBSET, THRESHOLD, Array
from dtree_rules.kernels.sorting import LARGEST, sort_columns
from dtree_rules.learning.examples import Examples
from dtree_rules.limits import MOST_CATEGORIES, MOST_CATEGORIES_TIMES_CLASSES, require_at_most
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
    require_at_most(MOST_ROWS, table.rows, "The table", "rows", "Give it as a DuckDB relation.")
    plain = [column for column in table.columns if column.name not in examples.words]
    most = min(MOST_CATEGORIES, MOST_CATEGORIES_TIMES_CLASSES // (len(examples.classes) or 1))
    for column in plain:
        if column.categories:
            advice = f"Leave it out with ignore=[{column.name!r}]."
            require_at_most(
                most, len(column.categories), f"Column {column.name!r}", "categories", advice
            )
    inputs = [Input(column.name) for column in plain]
    inputs += [Input(name, str(c.name)) for name, words in examples.words.items() for c in words]
    sources = [*plain, *(column for words in examples.words.values() for column in words)]
    columns = locate(sources)
    columns["splits"] = [SUBSET if column.is_unordered else THRESHOLD for column in sources]
    columns["is_clock"] = [bool(column.clock) for column in sources]
    order = np.argsort(columns["nonzero"] != 0, kind="stable")  # dense lists first
    columns["offset"][order] = np.cumsum(columns["length"][order]) - columns["length"][order]
    entries = np.empty(columns["length"].sum(), np.uint32)
    dense = np.flatnonzero(columns["nonzero"] == 0).tolist()
    lists = entries[: len(dense) * table.rows].reshape(len(dense), table.rows)
    weights = examples.weights
    in_play = None if weights is None or weights.all() else weights > 0
    together = max(min(_MOST_TOGETHER, len(dense) // (2 * team.size)), 1)

    def sort(share: range) -> list[tuple[bool, float | None]]:
        keys = np.empty((together, table.rows), np.uint64)
        profiles: list[tuple[bool, float | None]] = []
        for start in share[::together]:
            group = slice(start, min(start + together, share.stop))
            own = [sources[index] for index in dense[group]]
            gaps = sort_columns([c.values for c in own], columns[dense[group]], keys, lists[group])
            profiles += map(_gaps_and_median, own, lists[group], gaps, repeat(in_play))
        return profiles

    found = [profile for part in team.map(sort, team.shares(len(dense))) for profile in part]
    columns["median"][dense] = [median or 0.0 for _, median in found]
    if sparse := [column for column in sources if isinstance(column, SparseColumn)]:
        entries[lists.size :] = _sorted_together(sparse)
    known = {
        sources[i].name: sources[i].feature(*each) for i, each in zip(dense, found, strict=True)
    }
    known |= {name: Feature(name, "text", optional=table[name].optional) for name in examples.words}
    # A word that a row of a sparse matrix does not mention counts as 0.
    features = [
        known.get(x) or Feature(x, "number", median=0.0, optional=True) for x in table.names
    ]
    schema = Schema(features, examples.target.name, examples.classes)
    return SortedTable(examples, schema, inputs, sources, columns, entries)


def _gaps_and_median(
    column: Column, entries: Array, gaps: int, in_play: Array | None
) -> tuple[bool, float | None]:
    if in_play is not None:
        counts = in_play[entries & np.uint32(ROW)]
        entries, gaps = entries[counts], int(counts[:gaps].sum())
    median = None
    if not column.is_unordered and gaps < len(entries):
        middle = column.values[int(entries[(gaps + len(entries)) // 2]) & ROW]
        median = min(max(float(middle), -LARGEST), LARGEST) + 0.0
    return gaps > 0, median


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
