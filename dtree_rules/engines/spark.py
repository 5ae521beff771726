"""Spark, as an engine."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any, NamedTuple, Self

import numpy as np
from attrs import evolve, field, frozen
from pyspark.ml.feature import Bucketizer
from pyspark.sql.functions import expr

from dtree_rules.engines.engine import Engine, Listing, Type
from dtree_rules.engines.routes import Level, Route, as_levels
from dtree_rules.tables import Data, Floats

_TYPES: dict[str, Type] = {
    **dict.fromkeys(["float", "double", "decimal", "void"], "float"),
    **dict.fromkeys(["byte", "short", "integer", "long"], "integer"),
    **dict.fromkeys(["date", "timestamp_ntz"], "date"),
    "boolean": "boolean",
    "string": "text",
    "timestamp": "instant",
}
_TUNING = {
    "spark.sql.inMemoryColumnarStorage.compressed": "false",  # packed bins do not compress
    "spark.sql.codegen.aggregate.fastHashMap.capacityBit": "20",  # a deep level has many groups
}


class _Slot(NamedTuple):
    """Where a binned column lies."""

    word: int
    shift: int
    mask: int


@frozen
class Spark(Engine):
    DIALECT = "spark"
    HASH = "CAST(shiftrightunsigned(xxhash64({}), 11) AS DOUBLE)"
    ESTIMATE = "approx_count_distinct({}, 0.2)"

    native: Any
    slots: Mapping[str, _Slot] = field(factory=dict)

    def types(self) -> list[tuple[str, Type]]:
        return [(f.name, _TYPES.get(f.dataType.typeName(), "other")) for f in self.native.schema]

    def seconds(self, x: str, place: int) -> str:
        kind = self.native.schema[place].dataType.typeName()
        if kind == "timestamp":
            return f"CAST(unix_seconds({x}) AS DOUBLE)"
        days = f"unix_date(CAST({x} AS DATE)) * 86400e0"
        of_day = f"hour({x}) * 3600 + minute({x}) * 60 + second({x})"
        return days if kind == "date" else f"{days} + {of_day}"

    def numbered(self) -> Self:
        return type(self)(self.native.toDF(*(f"c{i}" for i in range(len(self.native.columns)))))

    def select(self, **expressions: str) -> Self:
        return type(self)(self.native.selectExpr(*_named(expressions)))

    def where(self, condition: str) -> Self:
        return evolve(self, native=self.native.where(condition))

    def summary(self, **aggregates: str) -> dict[str, Any]:
        return dict(self.select(**aggregates).native.collect()[0].asDict())

    def listings(self, fields: Sequence[str]) -> dict[str, Listing]:
        lists = self.select(**{x: f"collect_set({x})" for x in fields})
        hashes = f"v -> {self.HASH.format('v')}"
        found = lists.summary(**{x: f"struct({x}, transform({x}, {hashes}))" for x in fields})
        return {x: Listing(*pair) for x, pair in found.items()}

    def rows(self) -> Data:
        return self.native.groupBy(self.native.columns).agg(expr("count(*) AS n")).toArrow()

    def totals(self, route: Route, keys: Sequence[str], **aggregates: str) -> Data:
        """Rows are routed by tables, since a large CASE passes the JVM's limits on a method."""
        table, at = self.native, "0"
        for depth, level in enumerate(as_levels(route)):
            table, at = table.selectExpr("*", f"{self._step(level, at)} AS at{depth}"), f"at{depth}"
        table = table.selectExpr("*", f"{at} AS node")
        # A filter would be pushed down, and repeat all of the above.
        key = f"explode(if(node < 0, NULL, array({', '.join(keys)}))) AS key"
        keyed = table.selectExpr("*", key)
        return keyed.groupBy("key").agg(*map(expr, _named(aggregates))).toArrow()

    def _step(self, level: Level, at: str) -> str:
        slots = [self.slots[x] if x else _Slot(0, 0, 0) for x in level.fields]
        word, shift, mask = (f"{_array(each)}[{at}]" for each in zip(*slots, strict=True))
        whens = " ".join(f"WHEN {i} THEN word{i}" for i in sorted({slot.word for slot in slots}))
        own = f"int(CASE {word} {whens} END >> {shift} & {mask})"
        return f"{_array(level.following)}[{_array(level.starts)}[{at}] + {own}]"

    @contextmanager
    def binned(self, cuts: Mapping[str, Floats], *, with_ids: bool) -> Iterator[Self]:
        """Several bins share a 64-bit word, as the cache costs by the cell."""
        slots, words = dict(zip(cuts, _slots(cuts.values()), strict=True)), defaultdict(list)
        for x, slot in slots.items():
            words[f"word{slot.word}"].append(f"(coalesce(bigint(at_{x}) + 1, 0L) << {slot.shift})")
        kept = {x: x for x in self.native.columns if x not in cuts}
        kept |= {name: " | ".join(parts) for name, parts in words.items()}
        kept |= {"id": "monotonically_increasing_id()"} if with_ids else {}
        bins = {x: f"int(word{s.word} >> {s.shift} & {s.mask})" for x, s in slots.items()}
        with ExitStack() as afterwards:
            settings = self.native.sparkSession.conf
            for name, value in _TUNING.items():
                if settings.get(name, None) is None:
                    settings.set(name, value)
                    afterwards.callback(settings.unset, name)
            stored = self._bucketed(cuts).selectExpr(*_named(kept)).persist()
            afterwards.callback(stored.unpersist)
            yield evolve(self, native=stored.selectExpr("*", *_named(bins)), slots=slots)

    def _bucketed(self, cuts: Mapping[str, Floats]) -> Any:
        """A bucket includes its lower edge, and there must be two buckets at least."""
        cut = [x for x in cuts if len(cuts[x])]
        uncut = [f"sign({x}) * 0 AS at_{x}" for x in cuts if not len(cuts[x])]
        table = self.native.selectExpr("*", *uncut)
        if not cut:
            return table
        edges = [[-np.inf, *np.nextafter(cuts[x], np.inf).tolist(), np.inf] for x in cut]
        outputs = [f"at_{x}" for x in cut]
        return Bucketizer(splitsArray=edges, inputCols=cut, outputCols=outputs).transform(table)

    def with_columns(self, expressions: Mapping[str, str]) -> Any:
        return self.native.withColumns({name: expr(sql) for name, sql in expressions.items()})


def _slots(cuts: Iterable[Floats]) -> Iterator[_Slot]:
    word = shift = 0
    for bits in ((len(own) + 1).bit_length() for own in cuts):
        if shift + bits > 63:
            word, shift = word + 1, 0
        yield _Slot(word, shift, 2**bits - 1)
        shift += bits


def _named(expressions: Mapping[str, str]) -> list[str]:
    return [f"{sql} AS {name}" for name, sql in expressions.items()]


def _array(numbers: Sequence[int]) -> str:
    """One literal parses far sooner than thousands."""
    return f"CAST(split('{','.join(map(str, numbers))}', ',') AS ARRAY<INT>)"
