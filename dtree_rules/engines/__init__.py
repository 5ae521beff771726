"""Tables that stay inside DuckDB or Spark."""

import os
from pathlib import Path

from dtree_rules.engines.engine import Engine

__all__ = ["Engine", "as_engine"]


def as_engine(data: object, threads: int | None = None) -> Engine | None:
    """The engine for a DuckDB relation, a folder of Parquet files or a Spark frame."""
    kind = type(data)
    if kind.__module__.startswith("pyspark.sql") and kind.__name__ == "DataFrame":
        from dtree_rules.engines.spark import Spark

        return Spark(data)
    if kind.__name__ == "DuckDBPyRelation":
        from dtree_rules.engines.duckdb import DuckDB

        return DuckDB(data, threads)
    if isinstance(data, str | os.PathLike) and os.path.isdir(data):  # noqa: PTH112 - never raises
        from dtree_rules.engines.duckdb import DuckDB

        return DuckDB.of_folder(Path(data), threads)
    return None
