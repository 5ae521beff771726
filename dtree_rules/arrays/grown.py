"""A tree as the grower leaves it, and the building of its nodes."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from math import inf, isnan

import numpy as np
from attrs import frozen

from dtree_rules.arrays.routes import Routes, Step
from dtree_rules.kernels.harvest import MEAN, SQUARES, WEIGHT, Crop
from dtree_rules.model.conditions import AtMost, Condition, OneOf, is_missing
from dtree_rules.model.nodes import Branch, Case, Leaf, Node
from dtree_rules.model.schema import Label, Schema
from dtree_rules.model.summaries import ClassCounts, Mean, Summary


@frozen(eq=False, slots=False)
class Grown:
    """A learner's result. Calling it builds the nodes."""

    schema: Schema
    crop: Crop

    @cached_property
    def routes(self) -> Routes:
        totals = self.crop.totals
        outputs = totals if self.schema.classes else totals[:, MEAN : MEAN + 1]
        return Routes(self.schema, self.crop.steps, self.crop.switch, outputs)

    def __call__(self) -> Node:
        with _collector_paused():
            steps: list[Step] = self.crop.steps.tolist()
            summaries, built = self._summaries(), dict[int, Node]()
            for index in range(len(steps) - 1, -1, -1):
                step, summary = steps.pop(), summaries.pop()
                if step[0] < 0:
                    built[index] = Leaf(summary)
                else:
                    cases = tuple([Case((when,), built.pop(to)) for when, to in self._cases(step)])
                    built[index] = Branch(summary, cases, built.pop(self._otherwise(step)))
            return built[0]

    def _summaries(self) -> list[Summary]:
        counts, totals = self.crop.counts, self.crop.totals
        if self.schema.classes:
            rows = list(map(tuple, counts.tolist()))
            weights = rows if np.array_equal(counts, totals) else map(tuple, totals.tolist())
            return list(map(ClassCounts, rows, weights))
        weight, variance = totals[:, WEIGHT], totals[:, SQUARES] / totals[:, WEIGHT]
        fields = totals[:, MEAN], counts[:, 0], weight * (counts[:, 0] > 0), variance
        return list(map(Mean, *(field.tolist() for field in fields)))

    def _cases(self, step: Step) -> list[tuple[Condition, int]]:
        column, yes, no, missing, first, last, bound = step
        feature = self.schema.features[column]
        if bound == inf:
            return [(is_missing(feature.name), missing)]
        if not isnan(bound):
            return [(Condition(feature.name, AtMost(bound), False, missing == yes), yes)]
        listed: dict[int, list[Label]] = {}
        for code, to in self.crop.switch[first:last].tolist():
            listed.setdefault(to, []).append(feature.categories[code])
        cases = [
            (Condition(feature.name, OneOf(values), False, missing == to), to)
            for to, values in listed.items()
        ]
        if missing != no and missing not in listed:
            cases.append((is_missing(feature.name), missing))
        return cases

    @staticmethod
    def _otherwise(step: Step) -> int:
        return step[1] if step[6] == inf else step[2]


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Nodes hold no cycles, yet collecting while making millions would triple the time."""
    was_running = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_running:
            gc.enable()
