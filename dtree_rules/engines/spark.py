"""Spark, as an engine."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from math import inf
from typing import Any, Self

import numpy as np
from attrs import frozen
from pyspark.ml.feature import Bucketizer
from pyspark.sql.functions import expr

from dtree_rules.engines.engine import Engine, Type
from dtree_rules.tables import Data, Floats

_TYPES: dict[str, Type] = {
    **dict.fromkeys(["float", "double", "decimal"], "float"),
    **dict.fromkeys(["byte", "short", "integer", "long"], "integer"),
    **dict.fromkeys(["date", "timestamp_ntz"], "date"),
    "boolean": "boolean",
    "string": "text",
    "timestamp": "instant",
}


@frozen
class Spark(Engine):
    DIALECT = "spark"
    HASH = "CAST(shiftrightunsigned(xxhash64({}), 11) AS DOUBLE)"
    DISTINCT = "collect_set({})"
    ESTIMATE = "approx_count_distinct({}, 0.2)"
    HASHES = "transform({}, v -> " + HASH.format("v") + ")"

    native: Any

    def types(self) -> list[tuple[str, Type]]:
        return [(f.name, _TYPES.get(f.dataType.typeName(), "other")) for f in self.native.schema]

    def seconds(self, x: str, place: int) -> str:
        kind = self.native.schema[place].dataType.typeName()
        if kind == "timestamp":
            return f"CAST(unix_seconds({x}) AS DOUBLE)"
        days = f"unix_date(CAST({x} AS DATE)) * 86400e0"
        return (
            days
            if kind == "date"
            else f"{days} + hour({x}) * 3600 + minute({x}) * 60 + second({x})"
        )

    def numbered(self) -> Self:
        return type(self)(self.native.toDF(*(f"c{i}" for i in range(len(self.native.columns)))))

    def select(self, **expressions: str) -> Self:
        return type(self)(self.native.selectExpr(*_named(expressions)))

    def aggregate(self, **expressions: str) -> Self:
        return self.select(**expressions)

    def where(self, condition: str) -> Self:
        return type(self)(self.native.where(condition))

    def row(self) -> dict[str, Any]:
        return dict(self.native.collect()[0].asDict())

    def rows(self) -> Data:
        return self.native.distinct().toArrow()

    def totals(self, keys: Sequence[str], **aggregates: str) -> Data:
        keyed = self.native.selectExpr("*", f"explode(array({', '.join(keys)})) AS key")
        return keyed.groupBy("key").agg(*map(expr, _named(aggregates))).toArrow()

    @contextmanager
    def binned(self, cuts: Mapping[str, Floats]) -> Iterator[Self]:
        # A bucket includes its lower edge, and there must be two buckets at least.
        edges = [[-inf, *np.nextafter(own, inf).tolist(), inf] for own in cuts.values()]
        wanted = {x: own for x, own in zip(cuts, edges, strict=True) if len(own) > 2}
        table = self.native
        if wanted:
            table = Bucketizer(
                splitsArray=list(wanted.values()),
                inputCols=list(wanted),
                outputCols=[f"at_{x}" for x in wanted],
            ).transform(table)
        bins = {
            x: f"CAST(if({x} IS NULL, 0, 1{f' + at_{x}' * (x in wanted)}) AS INT)" for x in cuts
        }
        kept = {x: x for x in self.native.columns} | {"id": "monotonically_increasing_id()"}
        stored = table.selectExpr(*_named(kept | bins)).persist()
        try:
            yield type(self)(stored)
        finally:
            stored.unpersist()

    def with_columns(self, expressions: Mapping[str, str]) -> Any:
        return self.native.withColumns({name: expr(sql) for name, sql in expressions.items()})


def _named(expressions: Mapping[str, str]) -> list[str]:
    return [f"{sql} AS {name}" for name, sql in expressions.items()]
