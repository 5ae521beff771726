"""From a draft over bins to nodes, with exact thresholds and the counts of all rows."""

from collections.abc import Sequence

import numpy as np
from attrs import evolve, frozen

from dtree_rules.kernels.layout import Array
from dtree_rules.kernels.thresholds import threshold_between
from dtree_rules.learning.search.bins import Binning, Bins
from dtree_rules.learning.sorted_table import SortedTable
from dtree_rules.model.conditions import AtMost, Condition, HasWord, OneOf, Present
from dtree_rules.model.nodes import Branch, Case, Header, Leaf, assemble, refold
from dtree_rules.model.spans import conditions_of, within
from dtree_rules.model.summaries import ClassCounts, Mean, Summary
from dtree_rules.model.tree import Tree

_Seed = tuple[int, Array, float]
"""A fork's place in the draft, its rows, and its parent's value."""


@frozen(eq=False)
class _Test:
    """A draft's condition, applied to some rows."""

    binning: Binning
    mask: int
    values: Array
    codes: Array

    @property
    def passes(self) -> Array:
        return (np.uint64(self.mask) >> self.codes.astype(np.uint8) & 1).astype(bool)


class Builder:
    def __init__(self, table: SortedTable, bins: Bins) -> None:
        self._table, self._binnings = table, bins.binnings
        self._everyone = table.examples.rows_in_play()

    def tree(self, draft: Array) -> Tree:
        forks = draft[["column", "mask", "yes", "no", "pull"]].tolist()

        def expand(seed: _Seed) -> tuple[Header, Sequence[_Seed]]:
            at, rows, above = seed
            column, mask, yes, no, pull = forks[at]
            summary, value = self._summary(rows), 0.0
            if isinstance(summary, Mean):
                value = summary.value + round(pull, 6) * (above - summary.value)
                summary = evolve(summary, value=value)
            if column < 0:
                return (summary, ()), []
            test = self._test(column, mask, rows)
            condition, passes = self._condition(test, np.ones(len(rows), bool)), test.passes
            below = [(yes, rows[passes], value), (no, rows[~passes], value)]
            if condition.negated:
                condition, below = ~condition, below[::-1]
            return (summary, ((condition,),)), below

        return Tree(self._table.schema, refold((0, self._everyone, 0.0), expand, assemble))

    def decision_list(self, draft: Array) -> Tree:
        rows, cases = self._everyone, []
        for rule in draft[:-1]:
            pairs = zip(
                rule["columns"][: rule["size"]].tolist(), rule["masks"].tolist(), strict=False
            )
            tests = [self._test(column, mask, rows) for column, mask in sorted(pairs)]
            passes = np.array([test.passes for test in tests])
            taken, when = passes.all(axis=0), []
            for place, test in enumerate(tests):
                # A threshold may move between the rows that the other conditions now let through.
                others = np.delete(passes, place, axis=0)
                condition = self._condition(test, np.logical_and.reduce(others))
                if isinstance(condition.test, AtMost):
                    passes[place] = (test.values <= condition.test.bound) != condition.negated
                elif isinstance(condition.test, OneOf) and test.binning.column.ordered:
                    codes = self._table.schema.by_name[condition.feature].codes
                    listed = [codes[value] for value in condition.test.values]
                    passes[place] = np.isin(test.values, listed) != condition.negated
                passes[place, test.codes == 0] = condition.if_missing
                when.append(condition)
            if taken.all():
                break
            if taken.any():
                cases.append(
                    Case(conditions_of(within({}, when)), Leaf(self._summary(rows[taken])))
                )
                rows = rows[~taken]
        rest = Leaf(self._summary(rows))
        root = Branch(self._summary(self._everyone), tuple(cases), rest) if cases else rest
        return Tree(self._table.schema, root, ordered=True)

    def _test(self, column: int, mask: int, rows: Array) -> _Test:
        binning = self._binnings[column]
        values = binning.column.dense().values[rows]
        return _Test(binning, mask, values, binning.codes(values))

    def _condition(self, test: _Test, matters: Array) -> Condition:
        binning, (name, word) = test.binning, test.binning.input
        feature = self._table.schema.by_name[name]
        if_missing, *bits = (bool(test.mask >> code & 1) for code in range(binning.bins))
        has_gaps = (test.codes[matters] == 0).any()
        if len(set(bits)) == 1:
            return Condition(name, Present(), not bits[0], if_missing)
        if word:
            return Condition(name, HasWord(word), bits[0], bits[0])
        if binning.is_set:
            codes = binning.marks[np.array(bits[1:]) != bits[0]].tolist()
            listed = OneOf(feature.categories[code] for code in codes)
            return Condition(name, listed, bits[0], if_missing if has_gaps else bits[0])
        edge, values = binning.marks[bits.index(not bits[0]) - 1], test.values[matters]
        low, high = values[values <= edge], values[values > edge]
        bound = float(edge)
        if len(low) and len(high):
            bound = threshold_between(low.max(), high.min(), bool(feature.clock))
        if not has_gaps:
            if_missing = bool(binning.median <= bound) == bits[0]
        if feature.ordered:  # unseen categories follow missing values
            cut, labels = int(bound) + 1, feature.categories
            listed = OneOf(labels[cut:] if if_missing == bits[0] else labels[:cut])
            return Condition(name, listed, if_missing, if_missing)
        return Condition(name, AtMost(bound), not bits[0], if_missing)

    def _summary(self, rows: Array) -> Summary:
        examples = self._table.examples
        targets = examples.target.values[rows]
        weights = None if examples.weights is None else examples.weights[rows]
        if classes := len(examples.classes):
            labels = targets.astype(np.intp)
            tallies = (np.bincount(labels, each, classes).tolist() for each in (None, weights))
            return ClassCounts(*map(tuple, tallies))
        mean = np.average(targets, weights=weights).clip(targets.min(), targets.max())
        variance = np.average((targets - mean) ** 2, weights=weights)
        weight = len(rows) if weights is None else weights.sum()
        return Mean(float(mean), len(rows), float(weight), float(variance))
