"""A model as one SQL expression."""

from typing import Literal

from dtree_rules.compiler.plan import Output, Plan
from dtree_rules.compiler.sql.duckdb import DuckDB
from dtree_rules.compiler.sql.expression import Sql
from dtree_rules.compiler.sql.postgresql import PostgreSQL
from dtree_rules.compiler.sql.spark import Spark
from dtree_rules.compiler.sql.sqlite import SQLite
from dtree_rules.errors import not_among
from dtree_rules.model.ensemble import Model
from dtree_rules.model.schema import Label

Dialect = Literal["sqlite", "duckdb", "postgresql", "spark"]
DIALECTS: dict[str, type[Sql]] = {
    "sqlite": SQLite,
    "duckdb": DuckDB,
    "postgresql": PostgreSQL,
    "spark": Spark,
}


def to_sql(
    model: Model, dialect: Dialect, *, output: Output = "label", label: Label | None = None
) -> str:
    """An expression on the model's columns, to go in a SELECT, a WHERE or a view.

    It gives the label or number, the rule's number, or (`"proba"`) the share of the class `label`.
    Of two classes, that is the second unless given.
    """
    if dialect not in DIALECTS:
        raise not_among("dialect", dialect, DIALECTS)
    return DIALECTS[dialect](Plan(model, output), label).source()
