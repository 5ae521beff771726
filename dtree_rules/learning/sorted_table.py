"""The one sort that every tree grown on a table starts from."""

import numpy as np
from attrs import frozen

from dtree_rules.errors import DtreeError
from dtree_rules.kernels.cells import locate
from dtree_rules.kernels.layout import ROW, SUBSET, THRESHOLD, Array
from dtree_rules.kernels.sorting import LARGEST, sort_column
from dtree_rules.learning.examples import Examples
from dtree_rules.model.schema import Feature, Kind, Schema
from dtree_rules.threads import Team

MOST_ROWS = ROW // 2


@frozen(eq=False)
class SortedTable:
    examples: Examples
    schema: Schema
    columns: Array
    entries: Array


def sort_table(examples: Examples, team: Team) -> SortedTable:
    table = examples.table
    if table.rows > MOST_ROWS:
        raise DtreeError(f"A table may have {MOST_ROWS:,} rows, but this has {table.rows:,}.")
    columns = locate([column.values for column in table.columns])
    columns["splits"] = [THRESHOLD if c.categories is None else SUBSET for c in table.columns]
    columns["offset"] = np.arange(len(columns)) * table.rows
    entries = np.empty((len(columns), table.rows), np.uint32)

    def sort(share: range) -> list[Feature]:
        keys, features = np.empty(table.rows, np.uint64), []
        for index in share:
            column, median = table.columns[index], None
            gaps = sort_column(column.values, columns, index, keys, entries[index])
            if column.categories is None and gaps < table.rows:
                middle = column.values[int(entries[index, (gaps + table.rows) // 2]) & ROW]
                median = min(max(float(middle), -LARGEST), LARGEST) + 0.0
            kind: Kind = "number" if column.categories is None else "category"
            categories = column.categories or ()
            features.append(
                Feature(column.name, kind, categories, gaps > 0, median, column.optional)
            )
        return features

    features = [feature for part in team.map(sort, team.shares(len(columns))) for feature in part]
    columns["median"] = [feature.median or 0.0 for feature in features]
    schema = Schema(features, examples.target.name, examples.classes)
    return SortedTable(examples, schema, columns, entries.ravel())
