"""The regions of rows that would show up any change to one test or one answer of a tree.

A changed test sends some rows the other way, which shows only where the two ways disagree. So for
each side of each test, the search follows both ways at once to the disagreement nearest to it.
"""

from collections.abc import Callable, Iterable, Iterator
from heapq import heappop, heappush
from itertools import count, islice
from math import inf
from typing import NamedTuple

from dtree_rules.model.conditions import AtMost, Condition, OneOf, is_missing
from dtree_rules.model.first_match import FirstMatch, TooHardError, narrowed
from dtree_rules.model.nodes import Branch, Leaf, Node, When, children
from dtree_rules.model.schema import Feature, Name
from dtree_rules.model.spans import ANYTHING, Region
from dtree_rules.model.summaries import ClassCounts, Summary
from dtree_rules.model.tree import Tree

STEPS_PER_SEARCH = 5_000
MOST_WAYS_IN = 8
Distance = Callable[[Region], float]


class Probe(NamedTuple):
    region: Region
    column: Name | None = None
    edge: int = 0
    """Which of the column's cells `inside` the region to take: 0 the lowest, -1 the highest."""


class Prober:
    """Iterate for the probes. `unsettled` then counts the searches that ran out of steps."""

    def __init__(self, tree: Tree, most_categories: int = 10) -> None:
        self.tree, self.most_categories = tree, most_categories
        self.unsettled = 0
        self._searches: dict[int, FirstMatch] = {}

    def __iter__(self) -> Iterator[Probe]:
        pending: list[tuple[Node, list[Region]]] = [(self.tree.root, [{}])]
        while pending:
            node, regions = pending.pop()
            if isinstance(node, Leaf):
                yield from map(Probe, regions[:1])
                continue
            for region in regions:
                for place, case in enumerate(node.cases):
                    for condition in case.when:
                        yield from self._of_test(node, place, condition, region)
            for place, child in enumerate(children(node)):
                is_leaf = isinstance(child, Leaf)
                if not (is_leaf and _is_simple(node)):  # else the test's own probes reach it
                    ways = (way for region in regions for way in self._ways_in(node, place, region))
                    pending.append((child, list(islice(ways, 1 if is_leaf else MOST_WAYS_IN))))

    def _of_test(self, node: Branch, place: int, test: Condition, start: Region) -> Iterator[Probe]:
        case, name = node.cases[place], test.feature
        others = tuple([each for each in case.when if each is not test])
        for side in self._sides(self.tree.schema.by_name[name], test, start):
            edge, distance = _outwards(side)
            pieces = self._pieces(node, start, (*others, side), place, place + 1, distance)
            try:
                for region in self._telling(pieces, case.then, distance):
                    yield Probe(region, name, edge)
            except TooHardError:
                self.unsettled += 1

    def _sides(self, feature: Feature, test: Condition, region: Region) -> Iterator[Condition]:
        """The sets of values that an edit of the test could send the other way."""
        name, span = feature.name, region.get(feature.name, ANYTHING)
        yield is_missing(name)
        if not isinstance(test.test, OneOf):
            yield Condition(name, test.test)
            yield Condition(name, test.test, negated=True)
            return
        named = test.test.values
        for wanted in (True, False):
            labels = feature.in_order(named) if wanted else feature.categories
            fitting = (x for x in labels if (x in named) == wanted and x not in span.never)
            possible = (x for x in fitting if span.only is None or x in span.only)
            yield from (Condition(name, OneOf([x])) for x in islice(possible, self.most_categories))
        yield Condition(name, OneOf(feature.categories), negated=True)

    def _telling(
        self, pieces: Iterable[tuple[Region, Node]], then: Node, distance: Distance
    ) -> Iterator[Region]:
        """The nearest regions where the rule, the probabilities and the answer would change."""
        nearest = [inf, inf, inf]
        for piece, otherwise in pieces:
            if max(nearest) <= distance(piece):
                return
            for region, one, other in self._pairs(piece, then, otherwise, distance):
                far = distance(region)
                differs = True, one.outputs != other.outputs, _verdict(one) != _verdict(other)
                if nearer := [n for n in range(3) if differs[n] and far < nearest[n]]:
                    nearest = [far if n in nearer else old for n, old in enumerate(nearest)]
                    yield region
                if max(nearest) <= far:
                    break

    def _pairs(
        self, start: Region, one: Node, other: Node, distance: Distance
    ) -> Iterator[tuple[Region, Summary, Summary]]:
        """The region in parts, nearest first, with the leaf that each gets from either node."""
        queue, order = [(0.0, 0, start, one, other)], count(-1, -1)
        for _ in range(STEPS_PER_SEARCH * 10):
            if not queue:
                return
            *_, region, one, other = heappop(queue)
            one, other = (one, other) if isinstance(one, Branch) else (other, one)
            if isinstance(one, Leaf):
                yield region, one.summary, other.summary
                continue
            for piece, child in list(self._pieces(one, region, (), 0, 0, distance)):
                heappush(queue, (distance(piece), next(order), piece, child, other))
        raise TooHardError

    def _ways_in(self, node: Branch, place: int, start: Region) -> Iterator[Region]:
        when = node.cases[place].when if place < len(node.cases) else ()
        try:
            pieces = self._pieces(node, start, when, place, len(node.cases))
            yield from (region for region, _ in pieces)
        except TooHardError:
            self.unsettled += 1

    def _pieces(
        self,
        node: Branch,
        start: Region,
        when: When,
        avoid_before: int,
        offer_from: int,
        distance: Distance = lambda _: 0,
    ) -> Iterator[tuple[Region, Node]]:
        """The rows that meet `when` and no early case, with the child that later cases give."""
        if _is_simple(node):
            [case] = node.cases
            is_open = offer_from and not avoid_before
            ways = [(when if is_open else (*when, ~case.when[0]), node.otherwise)]
            ways += [] if offer_from else [((*when, *case.when), case.then)]
            for tests, child in ways:
                if (region := narrowed(start, tests)) is not None:
                    yield region, child
            return
        if id(node) not in self._searches:
            self._searches[id(node)] = FirstMatch(self.tree.schema, [c.when for c in node.cases], 0)
        search = self._searches[id(node)]
        search.budget = STEPS_PER_SEARCH + 10 * len(node.cases)
        avoided, offered = (1 << avoid_before) - 1, search.every >> offer_from << offer_from
        for region, place in search.pieces(start, when, avoided, offered, distance):
            yield region, node.otherwise if place is None else node.cases[place].then


def _is_simple(node: Branch) -> bool:
    return len(node.cases) == 1 == len(node.cases[0].when)


def _outwards(side: Condition) -> tuple[int, Distance]:
    """The edge that faces the threshold, and a measure that grows with the distance from it."""
    if not isinstance(side.test, AtMost):
        return 0, lambda _: 0
    if side.negated:
        return 0, lambda region: region[side.feature].above
    return -1, lambda region: -region[side.feature].at_most


def _verdict(summary: Summary) -> float:
    return summary.winner if isinstance(summary, ClassCounts) else summary.value
