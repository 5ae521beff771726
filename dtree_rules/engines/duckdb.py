"""DuckDB, as an engine."""

import glob
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

import duckdb
from attrs import evolve, frozen

from dtree_rules.engines.engine import Engine, Type
from dtree_rules.engines.routes import Route, as_case
from dtree_rules.tables import Data, Floats
from dtree_rules.tables.database import connect, explained
from dtree_rules.tables.folders import parquet_folder

_TYPES: dict[str, Type] = {
    **dict.fromkeys(["float", "double", "decimal"], "float"),
    **dict.fromkeys(["tinyint", "smallint", "integer", "bigint", "hugeint"], "integer"),
    **dict.fromkeys(["utinyint", "usmallint", "uinteger", "ubigint"], "integer"),
    **dict.fromkeys(["date", "timestamp", "timestamp_s", "timestamp_ms", "timestamp_ns"], "date"),
    **dict.fromkeys(["varchar", "enum"], "text"),
    **dict.fromkeys(["time", "time_ns"], "time"),
    **dict.fromkeys(["timestamp with time zone", "timestamptz_ns"], "instant"),
    "boolean": "boolean",
}
_READINGS = {
    # Parquet's statistics omit NaN, yet settle DuckDB's tests, unless a call hides them.
    **dict.fromkeys(["float", "double"], "nextafter({0}, {0})"),
    "timestamptz_ns": "date_trunc('microsecond', {0})",  # few functions take this type
}


@frozen
class DuckDB(Engine):
    DIALECT = "duckdb"
    HASH = "CAST(hash({}) >> 11 AS DOUBLE)"
    DISTINCT = "list(DISTINCT {0}) FILTER ({0} IS NOT NULL)"
    ESTIMATE = "approx_count_distinct({})"
    HASHES = "list_transform({}, lambda v: " + HASH.format("v") + ")"

    native: Any
    threads: int | None = None

    @classmethod
    def of_folder(cls, folder: Path, threads: int | None) -> Self:
        database = connect(threads=threads)
        with explained():
            return cls(database.sql(f"FROM {parquet_folder(folder, database)}"), threads)

    def types(self) -> list[tuple[str, Type]]:
        kinds = (_TYPES.get(each.id, "other") for each in self.native.types)
        return list(zip(self.native.columns, kinds, strict=True))

    def seconds(self, x: str, place: int) -> str:
        return f"floor(epoch({x}))"

    def numbered(self) -> Self:
        return self.select(**{f"c{i}": sql for i, sql in enumerate(self._columns())})

    def _columns(self) -> Iterator[str]:
        for place, kind in enumerate(self.native.types, 1):
            yield _READINGS.get(kind.id, "{0}").format(f"#{place}")

    def select(self, **expressions: str) -> Self:
        return evolve(self, native=self.native.project(_listed(expressions)))

    def aggregate(self, **expressions: str) -> Self:
        return evolve(self, native=self.native.aggregate(_listed(expressions)))

    def where(self, condition: str) -> Self:
        return evolve(self, native=self.native.filter(condition))

    def row(self) -> dict[str, Any]:
        with explained():
            return dict(zip(self.native.columns, self.native.fetchall()[0], strict=True))

    def rows(self) -> Data:
        with explained():
            return self.native.aggregate(
                "*, count(*) AS n", ", ".join(self.native.columns)
            ).fetchnumpy()

    def totals(self, route: Route, keys: Sequence[str], **aggregates: str) -> Data:
        names = ", ".join(f"k{i}" for i in range(len(keys)))
        routed = self.native.project(f"*, {as_case(route)} AS node").filter("node >= 0")
        keyed = routed.project("*, " + _listed({f"k{i}": key for i, key in enumerate(keys)}))
        query = f"SELECT coalesce({names}) AS key, {_listed(aggregates)} FROM keyed"
        with explained():
            return keyed.query("keyed", f"{query} GROUP BY GROUPING SETS ({names})").fetchnumpy()

    @contextmanager
    def binned(self, cuts: Mapping[str, Floats]) -> Iterator[Self]:
        with TemporaryDirectory() as folder, connect(threads=self.threads) as database:
            path = str(Path(folder, "bins.parquet"))
            with explained():
                self._bisected(cuts).write_parquet(path)
            stored = database.read_parquet(
                glob.escape(path), file_row_number=True, hive_partitioning=False
            )
            yield evolve(self, native=stored.project("* RENAME (file_row_number AS id)"))

    def _bisected(self, cuts: Mapping[str, Floats]) -> Any:
        """A binary search, one projection a step. A tree of CASEs takes nine times as long."""
        table = self.native.project("*, " + _listed({f"at_{x}": "1::BIGINT" for x in cuts}))
        for step in reversed(range(max(map(len, cuts.values())).bit_length())):
            moves = {}
            for x, own in cuts.items():
                if len(own) >> step:
                    middles = [*own[(1 << step) - 1 :: 2 << step].tolist(), "inf"]
                    listed = f"'[{', '.join(map(str, middles))}]'::DOUBLE[]"
                    moves[f"at_{x}"] = f"at_{x} * 2 - ({x} <= ({listed})[at_{x}])::BIGINT"
            table = table.project(f"* REPLACE ({_listed(moves)})")
        bins = {x: f"if({x} IS NULL, 0, at_{x})::INTEGER" for x in cuts}
        return table.project(_listed({x: x for x in self.native.columns} | bins))

    def with_columns(self, expressions: Mapping[str, str]) -> Any:
        own = map(_named, self.native.columns, self._columns())
        added = map(_named, expressions, expressions.values())
        with explained():
            return self.native.select(*own).select(duckdb.StarExpression(), *added)


def _named(name: str, sql: str) -> duckdb.Expression:
    return duckdb.SQLExpression(sql).alias(name)


def _listed(expressions: Mapping[str, str]) -> str:
    return ", ".join(f"{sql} AS {name}" for name, sql in expressions.items())
