"""Evaluating SQL on some columns. They reach an engine as data, and leave nothing behind in it."""

import json
import sqlite3
from collections.abc import Callable, Sequence
from contextlib import closing
from typing import Any, NamedTuple

_SPARK_TYPES = {"TEXT": "STRING", "FLOAT8": "DOUBLE", "TIME": "STRING"}
_SPARK_TYPES |= {"TIMESTAMP": "TIMESTAMP_NTZ", "TIMESTAMPTZ": "TIMESTAMP"}


class SqlColumn(NamedTuple):
    name: str
    """Quoted."""
    type: str
    cells: list[Any]

    @property
    def texts(self) -> list[str | None]:
        spelled = (
            {"inf": "Infinity", "-inf": "-Infinity", "nan": "NaN"} if self.type == "FLOAT8" else {}
        )
        return [None if x is None else spelled.get(str(x), str(x)) for x in self.cells]


def _sqlite(selected: str, columns: Sequence[SqlColumn], _: None) -> Any:
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute(f"CREATE TABLE rows ({', '.join(column.name for column in columns)})")
        rows = zip(*(column.cells for column in columns), strict=True)
        database.executemany(f"INSERT INTO rows VALUES ({', '.join('?' * len(columns))})", rows)
        return database.execute(f"SELECT {selected} FROM rows").fetchall()


def _duckdb(selected: str, columns: Sequence[SqlColumn], _: None) -> Any:
    import duckdb

    closed = ("enable_external_access", "autoinstall_known_extensions", "autoload_known_extensions")
    config: dict[str, Any] = dict.fromkeys(closed, False) | {"lock_configuration": True}
    cast = (f"""unnest(from_json(?, '["TEXT"]'))::{c.type} AS {c.name}""" for c in columns)
    with duckdb.connect(config=config) as database:
        cells = [json.dumps(column.texts) for column in columns]
        database.execute(f"CREATE TABLE rows AS SELECT {', '.join(cast)}", cells)
        return database.execute(f"SELECT {selected} FROM rows").fetchall()


def _postgresql(selected: str, columns: Sequence[SqlColumn], connection: Any) -> Any:
    arrays = ", ".join(f"%s::TEXT[]::{column.type}[]" for column in columns)
    names = ", ".join(column.name for column in columns).replace("%", "%%")
    query = f"SELECT {selected.replace('%', '%%')} FROM unnest({arrays}) AS given ({names})"
    with closing(connection.cursor()) as cursor:
        cursor.execute(query, [column.texts for column in columns])
        return cursor.fetchall()


def _spark(selected: str, columns: Sequence[SqlColumn], session: Any) -> Any:
    rows = list(zip(*(column.texts for column in columns), strict=True))
    frame = session.createDataFrame(rows, ", ".join(f"{c.name} STRING" for c in columns))
    cast = (f"CAST({c.name} AS {_SPARK_TYPES.get(c.type, c.type)}) AS {c.name}" for c in columns)
    return [row[0] for row in frame.selectExpr(*cast).selectExpr(f"struct({selected})").collect()]


ENGINES: dict[str, Callable[[str, Sequence[SqlColumn], Any], Any]] = {
    "sqlite": _sqlite,
    "duckdb": _duckdb,
    "postgresql": _postgresql,
    "spark": _spark,
}
