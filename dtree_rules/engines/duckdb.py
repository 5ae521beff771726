"""DuckDB, as an engine."""

import glob
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

import duckdb
from attrs import evolve, frozen

from dtree_rules.engines.engine import Engine, Listing, Type
from dtree_rules.engines.routes import Route, as_case
from dtree_rules.tables import Data, Floats
from dtree_rules.tables.database import awaited, connect, explained
from dtree_rules.tables.folders import parquet_folder

_TYPES: dict[str, Type] = {
    **dict.fromkeys(["float", "double", "decimal", "null"], "float"),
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
_THIS = "dtree_rules_input"  # unlike the name of any table that it may be made from
_OF_ROW = f"hash({_THIS})"
_MOST_SETS = 24
"""Grouping sets beat stacked keys, but each holds a column for all the others."""


@frozen
class DuckDB(Engine):
    DIALECT = "duckdb"
    HASH = "CAST(hash({}) >> 11 AS DOUBLE)"
    ESTIMATE = "approx_count_distinct({})"

    native: Any
    threads: int | None = None
    database: Any = None
    """The relation's connection, if it is our own."""

    @classmethod
    def of_folder(cls, folder: Path, threads: int | None) -> Self:
        database = connect(threads=threads)
        with explained():
            return cls(database.sql(f"FROM {parquet_folder(folder, database)}"), threads, database)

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

    def where(self, condition: str) -> Self:
        return evolve(self, native=self.native.filter(condition))

    def summary(self, **aggregates: str) -> dict[str, Any]:
        [found] = self._fetch(f"SELECT {_listed(aggregates)} FROM {_THIS}")
        return dict(zip(aggregates, found, strict=True))

    def listings(self, fields: Sequence[str]) -> dict[str, Listing]:
        """Columns of a type are stacked, since n DISTINCT aggregates take time n³."""
        types = dict(zip(self.native.columns, map(str, self.native.types), strict=True))
        found, alike = dict.fromkeys(fields, Listing()), defaultdict(list)
        for x in fields:
            alike[types[x]].append(x)
        for own in alike.values():
            places = _stacked([str(place) for place in range(len(own))])
            query = f"""
                SELECT place, list(v), list({self.HASH.format("v")})
                FROM (SELECT DISTINCT {places} AS place, {_stacked(own)} AS v FROM {_THIS})
                WHERE v IS NOT NULL GROUP BY place
            """
            found |= {own[i]: Listing(*lists) for i, *lists in self._fetch(query)}
        return found

    def rows(self) -> Data:
        return self._arrays(f"SELECT *, count(*) AS n FROM {_THIS} GROUP BY ALL")

    def totals(self, route: Route, keys: Sequence[str], **aggregates: str) -> Data:
        sets = {f"k{i}": _stacked(keys[i::_MOST_SETS]) for i in range(min(len(keys), _MOST_SETS))}
        routed = f"(SELECT *, {as_case(route)} AS node FROM {_THIS}) WHERE node >= 0"
        query = f"""
            SELECT coalesce({", ".join(sets)}) AS key, {_listed(aggregates)}
            FROM (SELECT *, {_listed(sets)} FROM {routed})
            GROUP BY GROUPING SETS ({", ".join(sets)}) HAVING key IS NOT NULL
        """
        return self._arrays(query)

    @contextmanager
    def binned(self, cuts: Mapping[str, Floats], *, with_ids: bool) -> Iterator[Self]:
        """Writing in order buffers gigabytes, so rows go by their place only if values won't do."""
        with TemporaryDirectory() as folder, connect(threads=self.threads) as database:
            path, by_place = str(Path(folder, "bins")), with_ids and not self._is_varied()
            source = self._with_hashed_ids() if with_ids and not by_place else self
            write = source._bisected(cuts).write_parquet
            awaited(lambda: write(path, per_thread_output=not by_place), self.database)
            files = glob.escape(path) + ("" if by_place else "/*")
            stored = database.read_parquet(files, hive_partitioning=False, file_row_number=by_place)
            own = "* RENAME (file_row_number AS id)" if by_place else "*"
            yield evolve(self, native=stored.project(own), database=database)

    def _with_hashed_ids(self) -> Self:
        return evolve(self, native=self._query(f"SELECT *, {_OF_ROW} AS id FROM {_THIS}"))

    def _is_varied(self) -> bool:
        """Whether rows are so many, and so seldom alike, that their hashes fall evenly."""
        counts = f"SELECT count(*) AS n FROM {_THIS} GROUP BY {_OF_ROW} % 64"
        return self._fetch(f"SELECT 64 * max(n) < 1.05 * sum(n) FROM ({counts})") == [(True,)]

    def _bisected(self, cuts: Mapping[str, Floats]) -> Any:
        """A binary search, one projection a step. A tree of CASEs takes nine times as long."""
        own = {x: x for x in self.native.columns}
        places = {f"at_{x}": "1::BIGINT" for x in cuts}
        query = f"SELECT {_listed(own | places)} FROM {_THIS}"
        for step in reversed(range(max(map(len, cuts.values())).bit_length())):
            for x, edges in cuts.items():
                places[f"at_{x}"] = f"at_{x}"
                if len(edges) >> step:
                    middles = [*edges[(1 << step) - 1 :: 2 << step].tolist(), "inf"]
                    listed = f"'[{', '.join(map(str, middles))}]'::DOUBLE[]"
                    places[f"at_{x}"] += f" * 2 - ({x} <= ({listed})[at_{x}])::BIGINT"
            query = f"SELECT {_listed(own | places)} FROM ({query})"
        bins = {x: f"if({x} IS NULL, 0, at_{x})::INTEGER" for x in cuts}
        return self._query(f"SELECT {_listed(own | bins)} FROM ({query})")

    def _query(self, sql: str) -> Any:
        with explained():
            return self.native.query(_THIS, sql)

    def _fetch(self, sql: str) -> list[Any]:
        return list(awaited(self._query(sql).fetchall, self.database))

    def _arrays(self, sql: str) -> Data:
        return awaited(self._query(sql).fetchnumpy, self.database)

    def with_columns(self, expressions: Mapping[str, str]) -> Any:
        own = map(_named, self.native.columns, self._columns())
        added = map(_named, expressions, expressions.values())
        with explained():
            return self.native.select(*own).select(duckdb.StarExpression(), *added)


def _stacked(expressions: Sequence[str]) -> str:
    """A row for each. Beside a taller stack, it is padded with NULL."""
    return f"unnest([{', '.join(expressions)}])" if expressions[1:] else expressions[0]


def _named(name: str, sql: str) -> duckdb.Expression:
    return duckdb.SQLExpression(sql).alias(name)


def _listed(expressions: Mapping[str, str]) -> str:
    return ", ".join(f"{sql} AS {name}" for name, sql in expressions.items())
