"""Which of several overlapping rules gets the rows of a region.

This is as hard as satisfiability, so the search has a budget. A set of rules is an int's bits.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache, reduce
from heapq import heappop, heappush
from operator import and_

from dtree_rules.model.conditions import Condition, OneOf, Present
from dtree_rules.model.leaf_sets import Leaves, columns_of, joined, members
from dtree_rules.model.nodes import When
from dtree_rules.model.schema import Label, Name, Schema
from dtree_rules.model.spans import ANYTHING, Region, within


class TooHardError(Exception):
    """The budget is spent, and the question is still open."""


def narrowed(region: Region, when: When) -> Region | None:
    """The rows of the region that meet the conditions, if there are any."""
    inside = within(region, when)
    return None if any(inside[condition.feature].is_empty for condition in when) else inside


class FirstMatch:
    def __init__(self, schema: Schema, whens: Sequence[When], budget: int) -> None:
        self.whens, self.budget = whens, budget
        self.every = (1 << len(whens)) - 1
        # A `Column` is slow with thousands of categories, so it learns only where gaps go.
        self._columns = columns_of(schema, [tuple(map(_without_labels, when)) for when in whens])
        self._naming: dict[tuple[Name, Label], Leaves] = defaultdict(int)
        self._lists: dict[Name, dict[int, frozenset[Label]]] = defaultdict(dict)
        for place, condition in ((n, each) for n, when in enumerate(whens) for each in when):
            if isinstance(condition.test, OneOf) and not condition.negated:
                self._lists[condition.feature][place] = condition.test.values
                for label in condition.test.values:
                    self._naming[condition.feature, label] |= 1 << place
        self._listing = {x: joined(1 << n for n in lists) for x, lists in self._lists.items()}
        self._touched = cache(self._touched_by)

    def overlapping(self, place: int) -> Iterator[int]:
        """The earlier rules that share a row with this one."""
        when = self.whens[place]
        region, candidates = within({}, when), self._touching(when) & (1 << place) - 1
        for other in members(candidates):
            self._spend()
            if narrowed(region, self.whens[other]) is not None:
                yield other

    def reaching(self, place: int) -> Region | None:
        """Some rows that this rule gets."""
        return self._escaping(self.whens[place], (1 << place) - 1)

    def gap(self) -> Region | None:
        """Some rows that no rule gets."""
        return self._escaping((), self.every)

    def _escaping(self, when: When, avoided: Leaves) -> Region | None:
        return next((region for region, _ in self.pieces({}, when, avoided)), None)

    def pieces(
        self,
        start: Region,
        when: When,
        avoided: Leaves,
        offered: Leaves = 0,
        distance: Callable[[Region], float] = lambda _: 0,
    ) -> Iterator[tuple[Region, int | None]]:
        """The rows that meet `when` and no avoided rule, in pieces and nearest first.

        Each piece comes with the first offered rule that it meets. `when` is drawn from the rules.
        """
        queue: list[tuple[float, int, Region, Leaves]] = []

        def push(region: Region | None, rules: Leaves) -> None:
            self._spend()
            if region is not None:
                heappush(queue, (distance(region), self.budget, region, rules))

        push(narrowed(start, when), (avoided | offered) & self._touching(when))
        while queue:
            *_, region, rules = heappop(queue)
            if not rules:
                yield region, None
                continue
            # The latest of the avoided rules tends to be the widest, so it settles the most.
            place = (rules & avoided or rules & -rules).bit_length() - 1
            others = rules ^ 1 << place
            if narrowed(region, self.whens[place]) is None:
                push(region, others)
            elif test := next((c for c in self.whens[place] if _may_fail(c, region)), None):
                push(within(region, [test]), rules & self._touching((test,)))
                push(within(region, [~test]), others & self._touching((~test,)))
            elif offered >> place & 1:
                yield region, place

    def _touching(self, when: When) -> Leaves:
        """At least the rules that share a row with these conditions."""
        return reduce(and_, map(self._touched, when), self.every)

    def _touched_by(self, condition: Condition) -> Leaves:
        name, column = condition.feature, self._columns[condition.feature]
        if not isinstance(condition.test, OneOf):
            return column.sieve(condition).touched
        labels = condition.test.values
        naming = joined(self._naming.get((name, label), 0) for label in labels)
        if condition.negated:
            barred = joined(1 << n for n in members(naming) if self._lists[name][n] <= labels)
        else:
            barred = self._listing.get(name, 0) & ~naming
        return self.every & ~barred | (column.admitting[None] if condition.if_missing else 0)

    def _spend(self) -> None:
        self.budget -= 1
        if self.budget < 0:
            raise TooHardError


def _without_labels(condition: Condition) -> Condition:
    if isinstance(condition.test, OneOf):
        return Condition(condition.feature, Present(), if_missing=condition.if_missing)
    return condition


def _may_fail(condition: Condition, region: Region) -> bool:
    return not region.get(condition.feature, ANYTHING).narrowed(~condition).is_empty
