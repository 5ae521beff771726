"""Tables that stay inside DuckDB or Spark."""

from pathlib import Path

from dtree_rules.engines.engine import Engine
from dtree_rules.tables import Data
from dtree_rules.tables.large import large_kind

__all__ = ["Engine", "as_engine"]


def as_engine(data: Data, threads: int | None = None) -> Engine | None:
    """The engine for a DuckDB relation, a folder of Parquet files or a Spark frame."""
    if not (kind := large_kind(data)):
        return None
    if kind == "Spark frame":
        from dtree_rules.engines.spark import Spark

        return Spark(data)
    from dtree_rules.engines.duckdb import DuckDB

    return DuckDB.of_folder(Path(data), threads) if kind == "folder" else DuckDB(data, threads)
