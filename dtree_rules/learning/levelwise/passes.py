"""The queries over the binned table. Each is one pass, and gives back only totals."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from itertools import accumulate
from typing import Self

import numpy as np
from attrs import evolve, frozen

from dtree_rules.engines import Engine
from dtree_rules.kernels.layout import Array
from dtree_rules.learning.examples import Options
from dtree_rules.learning.levelwise.intake import Intake
from dtree_rules.learning.levelwise.survey import Survey
from dtree_rules.learning.weights import class_weights, require_some
from dtree_rules.notices import progress
from dtree_rules.tables import Column, as_table

Totals = dict[str, Array]
"""By name: `n` rows and their `weight`; for numbers, the `low` and `high` targets, and the
weighted `sum` and `squares` of their distances from the centre."""


@frozen(slots=False)
class Binned:
    """`node` below is an expression that gives each row a place among `size`, or -1."""

    table: Engine
    survey: Survey
    centre: float
    weight: str | None

    @property
    def classes(self) -> int:
        return len(self.survey.classes) - 1 if self.survey.classes else 0

    @cached_property
    def offsets(self) -> list[int]:
        """Where each column's bins begin, and then where they all end."""
        return list(accumulate(map(len, self.survey.features.values()), initial=0))

    def where(self, condition: str) -> Self:
        return evolve(self, table=self.table.where(condition))

    def histograms(self, node: str, size: int) -> Totals:
        """By node, bin and class."""
        bins = [f"{self.offsets[i]} + {x}" for i, x in enumerate(self.survey.features)]
        return self._totals(node, (size, self.offsets[-1]), bins, {})

    def summaries(self, node: str, size: int) -> Totals:
        """By node and class."""
        squares = (
            {}
            if self.classes
            else {"squares": f"sum({self._times}{self._distance} * {self._distance})"}
        )
        return {x: each[:, 0] for x, each in self._totals(node, (size, 1), ["0"], squares).items()}

    @property
    def _times(self) -> str:
        return f"{self.weight} * " if self.weight else ""

    @property
    def _distance(self) -> str:
        return f"(y - {self.centre:.17e})"

    def _totals(
        self, node: str, shape: tuple[int, int], bins: Sequence[str], extra: Mapping[str, str]
    ) -> Totals:
        aggregates = {"n": "count(*)"} | ({"weight": f"sum({self.weight})"} if self.weight else {})
        if not self.classes:
            aggregates |= {
                "sum": f"sum({self._times}{self._distance})",
                "low": "min(y)",
                "high": "max(y)",
            }
        slots = self.classes or 1
        cell = f"node * {shape[1] * slots}" + " + y - 1" * bool(self.classes)
        kept = {x: x for x, _ in self.table.types()}
        routed = self.table.select(**kept, node=node).where("node >= 0")
        keys = [f"{cell} + ({each}) * {slots}" for each in bins]
        found = as_table(routed.totals(keys, **aggregates, **extra))
        places, totals = found["key"].values.astype(np.intp), {}
        for name in (*aggregates, *extra):
            cells = np.zeros((*shape, slots))
            cells.flat[places] = found[name].values
            totals[name] = cells[..., self._by_class]
        return {"weight": totals["n"]} | totals

    @cached_property
    def _by_class(self) -> Array:
        return np.argsort(self.survey.classes.column.values if self.survey.classes else [0])


@contextmanager
def binned(intake: Intake, survey: Survey, options: Options) -> Iterator[Binned]:
    progress("Binning")
    table, columns = intake.table, {**survey.features, "y": survey.classes}
    values = {x: f"CAST({x} AS DOUBLE)" for x in [*columns, *["w"] * intake.is_weighted]}
    for x, bins in columns.items():
        if bins and bins.column.categories is not None:
            values[x] = f"CASE WHEN {x} IS NOT NULL THEN {table.HASH.format(x)} END"
    centre = 0.0 if survey.classes else sum(intake.extremes) / 2
    cuts = {x: bins.cuts for x, bins in columns.items() if bins}
    with table.select(**values).binned(cuts) as stored:
        result = Binned(stored, survey, centre, "w" if intake.is_weighted else None)
        given = options.get("class_weight")
        yield result if given is None else _with_class_weights(result, given)


def _with_class_weights(table: Binned, given: object) -> Binned:
    classes, weights = table.survey.classes, table.summaries("0", 1)["weight"][0]
    labels = classes.column if classes else Column("y", np.empty(0))
    by_class = class_weights(
        evolve(labels, values=np.arange(len(weights), dtype=float)), weights, given
    )
    require_some(by_class * weights)
    whens = (f"WHEN {y} THEN {by_class[int(x)]:.17e}" for y, x in enumerate(labels.values, 1))
    weight = f"({table.weight or 1} * CASE y {' '.join(whens)} END)"
    return evolve(table, weight=weight).where(f"{weight} > 0")
