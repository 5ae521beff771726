"""Thresholds with fewer digits, and every row of a table where it was."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from decimal import ROUND_CEILING, ROUND_FLOOR, Context, Decimal
from math import inf, nextafter

import numpy as np
from attrs import evolve

from dtree_rules.arrays.inputs import Input, read_inputs
from dtree_rules.errors import DtreeError
from dtree_rules.kernels.layout import Array
from dtree_rules.model.conditions import AtMost, Condition, HasWord, OneOf
from dtree_rules.model.ensemble import Ensemble, Model, trees_of
from dtree_rules.model.nodes import Leaf, Node, assemble, header
from dtree_rules.model.schema import Name
from dtree_rules.model.spans import Region, within
from dtree_rules.model.summaries import Mean, Summary
from dtree_rules.model.tree import Tree, conditions, fold
from dtree_rules.notices import log
from dtree_rules.tables import Data

Threshold = tuple[Name, float]
NEARLY_ZERO = 1e-30
"""LightGBM splits at 1e-35 where it means 0."""


def tidy(model: Model, data: Data) -> Model:
    """The model with each threshold rounded to the fewest digits that move no row of `data`.

    Give the training table. Other rows that lie near a threshold may get another answer.
    """
    trees = trees_of(model)
    tests = {condition for tree in trees for condition in conditions(tree)}
    inputs = {*map(_input, tests), *(Input(test.feature) for test in tests)}
    found, size = read_inputs(data, model.schema, sorted(inputs, key=repr))
    if not size:
        raise DtreeError("tidy needs rows to keep in place, and the table has none.")
    columns = {key: column.dense().values for key, column in found.items()}
    surveys = [_Survey(tree, columns, size, is_sample=len(trees) > 1) for tree in trees]
    tidied = [survey.tidied() for survey in surveys]
    if any(survey.loses_counts for survey in surveys):
        log.warning("This is not the training table, so the counts may not hold, and are dropped.")
    return evolve(model, trees=tidied) if isinstance(model, Ensemble) else tidied[0]


def _input(condition: Condition) -> Input:
    test = condition.test
    return Input(condition.feature, test.word if isinstance(test, HasWord) else None)


class _Survey:
    """How far each threshold of a tree may move, found by sending the rows down it."""

    def __init__(
        self, tree: Tree, columns: Mapping[Input, Array], size: int, *, is_sample: bool
    ) -> None:
        self.tree, self.columns, self.fits_counts = tree, columns, size >= tree.root.summary.rows
        self.room: dict[Threshold, tuple[float, float]] = {}
        """The highest value at or below the threshold, and the lowest above it."""
        self.neighbours: dict[Threshold, set[float]] = defaultdict(set)
        """Thresholds on the same path, which it must not reach, or a rule would never fire."""
        pending: list[tuple[Node, Array, Region]] = [(tree.root, np.arange(size), {})]
        while pending:
            node, rows, region = pending.pop()
            if isinstance(node, Leaf):
                counted = node.summary.rows
                # An ensemble's tree counted a sample, in which a row may come several times.
                self.fits_counts &= counted in (0, len(rows)) or (is_sample and len(rows) > 0)
                continue
            for case in node.cases:
                inside, taken, left = region, rows, []
                for condition in case.when:
                    holds = self._test(condition, taken, inside)
                    left.append(taken[~holds])
                    inside, taken = within(inside, [condition]), taken[holds]
                pending.append((case.then, taken, inside))
                rows = np.concatenate(left)
                region = region if case.when[1:] else within(region, [~case.when[0]])
            pending.append((node.otherwise, rows, region))
        self.bounds = {key: key[1] for key in self.room}
        for key in self.room:
            self.bounds[key] = self._shortest(key)

    @property
    def loses_counts(self) -> bool:
        return not self.fits_counts and any(old != new for (_, old), new in self.bounds.items())

    def _test(self, condition: Condition, rows: Array, region: Region) -> Array:
        name, feature = condition.feature, self.tree.schema.by_name[condition.feature]
        values = self.columns[Input(name)][rows]
        match condition.test:
            case AtMost(bound):
                passes = values <= bound
                if not feature.clock:
                    self._note((name, bound), values[passes], values[values > bound], region)
            case OneOf(labels):
                passes = np.isin(values, [feature.codes[label] for label in labels])
            case HasWord():
                passes = self.columns[_input(condition)][rows] > 0
            case _:
                passes = np.ones(len(rows), bool)
        return np.where(np.isnan(values), condition.if_missing, passes != condition.negated)

    def _note(self, key: Threshold, below: Array, above: Array, region: Region) -> None:
        name, bound = key
        low, high = self.room.get(key, (-inf, inf))
        self.room[key] = float(below.max(initial=low)), float(above.min(initial=high))
        for other in (region[name].above, region[name].at_most) if name in region else ():
            if other not in (bound, inf, -inf):
                self.neighbours[key].add(other)
                self.neighbours[name, other].add(bound)

    def _shortest(self, key: Threshold) -> float:
        (name, bound), (low, high) = key, self.room[key]
        for other in self.neighbours[key]:
            fence = self.bounds[name, other]
            if other < bound:
                low = max(low, nextafter(fence, inf))
            else:
                high = min(high, fence)
        return next((x for x in _roundings(bound) if low <= x < high and x > -inf), bound)

    def tidied(self) -> Tree:
        loses_counts = self.loses_counts

        def shortened(condition: Condition) -> Condition:
            key = condition.feature, getattr(condition.test, "bound", inf)
            if key not in self.bounds:
                return condition
            return evolve(condition, test=AtMost(self.bounds[key]))

        def rebuild(node: Node, below: Sequence[Node]) -> Node:
            summary, whens = header(node)
            whens = tuple([tuple(map(shortened, when)) for when in whens])
            return assemble((_disowned(summary) if loses_counts else summary, whens), below)

        return Tree(self.tree.schema, fold(self.tree, rebuild), self.tree.ordered)


def _roundings(number: float) -> Iterator[float]:
    """Up and down to one digit, then two, and so on; the nearer first."""
    if abs(number) < NEARLY_ZERO:
        yield 0.0
    shown = Decimal(repr(number))
    for digits in range(1, len(shown.normalize().as_tuple().digits)):
        pair = (Context(digits, way).plus(shown) for way in (ROUND_FLOOR, ROUND_CEILING))
        yield from map(float, sorted(pair, key=lambda rounded: abs(rounded - shown)))


def _disowned(summary: Summary) -> Summary:
    """The same answer and probabilities, without the counts."""
    if isinstance(summary, Mean):
        return Mean(summary.value, 0, 0.0, 0.0, counted=False)
    return evolve(summary, counts=(0,) * len(summary.counts), counted=False)
