"""Telling the tables that stay in DuckDB or Spark from those that are brought into memory."""

import os
from typing import Literal

from dtree_rules.errors import DtreeError

Large = Literal["Spark frame", "DuckDB relation", "folder"]
_WAYS_IN: dict[Large, str] = {
    "Spark frame": "frame.toPandas()",
    "DuckDB relation": "relation.fetchnumpy()",
    "folder": "pandas.read_parquet(folder)",
}


def large_kind(data: object) -> Large | None:
    kind = type(data)
    if kind.__name__ == "DataFrame" and kind.__module__.startswith("pyspark.sql"):
        return "Spark frame"
    if kind.__name__ == "DuckDBPyRelation":
        return "DuckDB relation"
    is_folder = isinstance(data, str | os.PathLike) and os.path.isdir(data)  # noqa: PTH112 - never raises
    return "folder" if is_folder else None


def require_in_memory(data: object) -> None:
    if kind := large_kind(data):
        raise DtreeError(
            f"This needs a table in memory, not a {kind}, which only grow, cart, c45, learn and "
            f"predict take. Load it, or a sample of it, with {_WAYS_IN[kind]}."
        )
