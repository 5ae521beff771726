"""A tree as the grower leaves it, and the building of its nodes."""

import gc
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from math import inf, isnan

import numpy as np
from attrs import frozen

from dtree_rules.arrays.inputs import Input
from dtree_rules.arrays.routes import Routes, Step
from dtree_rules.kernels.harvest import MEAN, SQUARES, WEIGHT, Crop
from dtree_rules.kernels.layout import Array
from dtree_rules.model.conditions import AtMost, Condition, HasWord, OneOf, is_missing
from dtree_rules.model.nodes import Branch, Case, Leaf, Node
from dtree_rules.model.schema import Label, Schema
from dtree_rules.model.summaries import ClassCounts, Mean, Summary
from dtree_rules.model.tree import Tree


@frozen(eq=False, slots=False)
class Grown:
    """A learner's result. Calling it builds the nodes."""

    schema: Schema
    inputs: Sequence[Input]
    crop: Crop

    @cached_property
    def routes(self) -> Routes:
        totals = self.crop.totals
        outputs = totals if self.schema.classes else totals[:, [MEAN]].copy()
        return Routes(self.schema, self.inputs, self.crop.steps, self.crop.switch, outputs)

    def tree(self) -> Tree:
        return Tree(self.schema, self)

    def cut(self, is_kept: Array, is_leaf: Array) -> "Grown":
        """The tree of the kept nodes, with those that `is_leaf` marks as its leaves."""
        renumbered = np.cumsum(is_kept, dtype=np.int32) - 1
        steps, switch = self.crop.steps[is_kept], self.crop.switch.copy()
        steps["column"][is_leaf[is_kept]] = -1
        for links in (steps["yes"], steps["no"], steps["missing"], switch["step"]):
            links[:] = renumbered[links]
        parents = np.append(np.int32(-1), renumbered[self.crop.parents[is_kept][1:]])
        crop = Crop(steps, switch, parents, self.crop.counts[is_kept], self.crop.totals[is_kept])
        return Grown(self.schema, self.inputs, crop)

    def __call__(self) -> Node:
        with collector_paused():
            steps: list[Step] = self.crop.steps.tolist()
            summaries, built = self._summaries(), dict[int, Node]()
            for index in range(len(steps) - 1, -1, -1):
                step, summary = steps.pop(), summaries.pop()
                if step[0] < 0:
                    built[index] = Leaf(summary)
                else:
                    ways, otherwise = self._ways(step)
                    cases = tuple([Case((when,), built.pop(to)) for when, to in ways])
                    built[index] = Branch(summary, cases, built.pop(otherwise))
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

    def _ways(self, step: Step) -> tuple[list[tuple[Condition, int]], int]:
        """Each case's condition with the step that it leads to, and the step for the rest."""
        column, yes, no, missing, first, last, bound = step
        name, word = self.inputs[column]
        if word:
            return [(Condition(name, HasWord(word)), no)], yes
        if bound == inf:
            return [(is_missing(name), missing)], yes
        if not isnan(bound):
            return [(Condition(name, AtMost(bound), False, missing == yes), yes)], no
        listed: dict[int, list[Label]] = {}
        for code, to in self.crop.switch[first:last].tolist():
            listed.setdefault(to, []).append(self.schema.by_name[name].categories[code])
        ways = [(Condition(name, OneOf(x), False, missing == to), to) for to, x in listed.items()]
        if missing != no and missing not in listed:
            ways.append((is_missing(name), missing))
        return ways, no


@contextmanager
def collector_paused() -> Iterator[None]:
    """Nodes hold no cycles, yet collecting while making millions would triple the time."""
    was_running = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_running:
            gc.enable()
