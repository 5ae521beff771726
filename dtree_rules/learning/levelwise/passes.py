"""The queries over the binned table. Each is one pass, and gives back only totals."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from itertools import accumulate
from typing import Self

import numpy as np
from attrs import evolve, frozen

from dtree_rules.engines import Engine
from dtree_rules.engines.routes import Route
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
    table: Engine
    survey: Survey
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

    def histograms(self, route: Route, size: int) -> Totals:
        """By node, bin and class. The route leads to `size` nodes."""
        bins = [f"{self.offsets[i]} + {x}" for i, x in enumerate(self.survey.features)]
        return self._totals(route, (size, self.offsets[-1]), bins, with_squares=False)

    def summaries(self, route: Route, size: int) -> Totals:
        """By node and class."""
        by_bin = self._totals(route, (size, 1), ["0"], with_squares=True)
        return {name: cells[:, 0] for name, cells in by_bin.items()}

    def _totals(
        self, route: Route, shape: tuple[int, int], bins: Sequence[str], *, with_squares: bool
    ) -> Totals:
        # Two classes are totalled side by side, which halves the groups. More are part of the key.
        keyed, sides = (
            (1, ["y = 1", "y = 2"]) if self.classes == 2 else (self.classes or 1, ["true"])
        )
        first = f"node * {shape[1] * keyed}" + " + y - 1" * (keyed > 1)
        keys = [f"{first} + ({each}) * {keyed}" for each in bins]
        terms = self._terms(with_squares=with_squares)
        aggregates = {
            f"{name}{i}": f"{function}(if({side}, {term}, 0))"
            for name, (function, term) in terms.items()
            for i, side in enumerate(sides)
        }
        found = as_table(self.table.totals(route, keys, **aggregates))
        places, totals = found["key"].values.astype(np.intp), {}
        for name in terms:
            cells = np.zeros((shape[0] * shape[1] * keyed, len(sides)))
            cells[places] = np.column_stack([found[f"{name}{i}"].values for i in range(len(sides))])
            totals[name] = cells.reshape(*shape, -1)[..., self._by_class]
        return {"weight": totals["n"]} | totals

    def _terms(self, *, with_squares: bool) -> dict[str, tuple[str, str]]:
        terms = {"n": ("sum", "1")} | ({"weight": ("sum", self.weight)} if self.weight else {})
        if not self.classes:
            distance = f"(y - {self.survey.centre:.17e})"
            weighted = f"{self.weight or 1} * {distance}"
            terms |= {"sum": ("sum", weighted), "low": ("min", "y"), "high": ("max", "y")}
            terms |= {"squares": ("sum", f"{weighted} * {distance}")} if with_squares else {}
        return terms

    @cached_property
    def _by_class(self) -> Array:
        return np.argsort(self.survey.classes.column.values if self.survey.classes else [0])


@contextmanager
def binned(intake: Intake, survey: Survey, options: Options, *, with_ids: bool) -> Iterator[Binned]:
    progress("Binning")
    table, columns = intake.table, {**survey.features, "y": survey.classes}
    values = {x: f"CAST({x} AS DOUBLE)" for x in [*columns, *["w"] * intake.is_weighted]}
    for x, bins in columns.items():
        if bins and bins.column.categories is not None:
            values[x] = f"CASE WHEN {x} IS NOT NULL THEN {table.HASH.format(x)} END"
    cuts = {x: bins.cuts for x, bins in columns.items() if bins}
    with table.select(**values).binned(cuts, with_ids=with_ids) as stored:
        result = Binned(stored, survey, "w" if intake.is_weighted else None)
        given = options.get("class_weight")
        yield result if given is None else _with_class_weights(result, given)


def _with_class_weights(table: Binned, given: object) -> Binned:
    classes, weights = table.survey.classes, table.summaries(0, 1)["weight"][0]
    labels = classes.column if classes else Column("y", np.empty(0))
    by_class = class_weights(
        evolve(labels, values=np.arange(len(weights), dtype=float)), weights, given
    )
    require_some(by_class * weights)
    whens = (f"WHEN {y} THEN {by_class[int(x)]:.17e}" for y, x in enumerate(labels.values, 1))
    weight = f"({table.weight or 1} * CASE y {' '.join(whens)} END)"
    return evolve(table, weight=weight).where(f"{weight} > 0")
