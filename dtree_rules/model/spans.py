"""The set of values that some conditions on one column allow. This is how tests are merged."""

from collections.abc import Iterable, Mapping, Sequence
from math import inf

from attrs import frozen

from dtree_rules.model.conditions import AtMost, Condition, HasWord, OneOf, Present, Test
from dtree_rules.model.nodes import Branch
from dtree_rules.model.schema import Label, Name


@frozen
class Span:
    """Numbers in `(above, at_most]`, categories in `only` and not in `never`, or texts."""

    above: float = -inf
    at_most: float = inf
    only: frozenset[Label] | None = None
    never: frozenset[Label] = frozenset()
    words: tuple[tuple[HasWord, bool], ...] = ()
    """Each word with whether it must be absent."""
    missing: bool = True

    @property
    def has_values(self) -> bool:
        return self.above < self.at_most and self.only != frozenset()

    @property
    def is_empty(self) -> bool:
        return not (self.has_values or self.missing)

    def narrowed(self, condition: Condition) -> "Span":
        above, at_most, only, never = self.above, self.at_most, self.only, self.never
        words = self.words
        match condition.test, condition.negated:
            case AtMost(bound), False:
                at_most = min(at_most, bound)
            case AtMost(bound), True:
                above = max(above, bound)
            case OneOf(values), False:
                only, never = values - never if only is None else values & only, frozenset()
            case OneOf(values), True:
                only, never = (None, never | values) if only is None else (only - values, never)
            case HasWord() as test, negated if (test, not negated) in words:
                only = frozenset()
            case HasWord() as test, negated if (test, negated) not in words:
                words = (*words, (test, negated))
            case Present(), True:
                only = frozenset()
        return Span(above, at_most, only, never, words, self.missing and condition.if_missing)

    def conditions(self, feature: Name) -> tuple[Condition, ...]:
        """The fewest conditions that allow exactly this span."""
        if not self.has_values:
            return (Condition(feature, Present(), True, self.missing),)
        tests: list[tuple[Test, bool]] = [*self.words]
        if self.above > -inf:
            tests.append((AtMost(self.above), True))
        if self.at_most < inf:
            tests.append((AtMost(self.at_most), False))
        if self.only or self.never:
            tests.append((OneOf(self.only or self.never), not self.only))
        if not tests and not self.missing:
            tests.append((Present(), False))
        return tuple([Condition(feature, test, negated, self.missing) for test, negated in tests])


ANYTHING = Span()
Region = Mapping[Name, Span]
"""The rows whose every value lies in its column's span."""


def within(region: Region, conditions: Iterable[Condition]) -> Region:
    spans = dict(region)
    for condition in conditions:
        spans[condition.feature] = spans.get(condition.feature, ANYTHING).narrowed(condition)
    return spans


def conditions_of(region: Region) -> tuple[Condition, ...]:
    return tuple([each for name, span in region.items() for each in span.conditions(name)])


def is_switch(branch: Branch) -> bool:
    """Whether the cases name different values of one column, so that no row fits two."""
    values: list[Label | None] = []
    for case in branch.cases:
        condition = case.when[0]
        if len(case.when) > 1 or condition.feature != branch.cases[0].when[0].feature:
            return False
        if isinstance(condition.test, OneOf) and not condition.negated:
            values += condition.test.values
        elif not (isinstance(condition.test, Present) and condition.negated):
            return False
        values += [None] * condition.if_missing
    return len(set(values)) == len(values)


def union(tests: Sequence[Condition]) -> Condition:
    """One condition for several cases of a switch."""
    named = (value for c in tests if isinstance(c.test, OneOf) for value in c.test.values)
    return Condition(tests[0].feature, OneOf(named), False, any(c.if_missing for c in tests))


def child_regions(region: Region, branch: Branch) -> list[Region]:
    """What is known of the rows that reach each child.

    That an earlier case failed is recorded where one condition can say so.
    """
    if len(branch.cases) > 1 and is_switch(branch):  # spares a quadratic loop
        tests = [case.when[0] for case in branch.cases]
        return [within(region, [condition]) for condition in (*tests, ~union(tests))]
    regions = []
    for case in branch.cases:
        regions.append(within(region, case.when))
        if len(case.when) == 1:
            region = within(region, [~case.when[0]])
    return [*regions, region]
