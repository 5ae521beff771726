"""Which leaves of a tree a condition reaches. A set of leaves is an int, one bit for each."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from functools import reduce
from operator import or_

from attrs import frozen

from dtree_rules.model.conditions import AtMost, Condition, OneOf, Present, Test
from dtree_rules.model.nodes import Branch, Leaf, Node, When
from dtree_rules.model.schema import Feature, Name, Schema
from dtree_rules.model.spans import Region, is_switch, union, within
from dtree_rules.model.tree import Tree

Leaves = int
UNSEEN = object()
"""Stands for every category that training never saw."""
MOST_REDUNDANT = 6
"""A path keeps this many tests of a column that later ones imply, for a rule to fall back on."""


def joined(sets: Iterable[Leaves]) -> Leaves:
    return reduce(or_, sets, 0)


def members(leaves: Leaves) -> Iterator[int]:
    while leaves:
        last = leaves.bit_length() - 1
        yield last
        leaves ^= 1 << last


@frozen(eq=False)
class Sieve:
    """A condition, with the leaves where it may hold and those where it must."""

    condition: Condition
    touched: Leaves
    inside: Leaves
    slot: Hashable
    """Equal for conditions that a rule merges into one."""


class Column:
    """What the paths to the leaves say about one feature."""

    def __init__(self, feature: Feature, under: Mapping[Condition, Leaves], every: Leaves) -> None:
        self.categories = feature.categories
        self._every = every
        self._sieves: dict[Condition, Sieve] = {}
        self._known: dict[tuple[Test, bool], Leaves] = defaultdict(int)
        for condition, leaves in under.items():
            self._known[condition.test, condition.negated] |= leaves
        self._valued = every & ~self._known[Present(), True]
        self._spread_bounds()

        self.admitting: dict[object, Leaves] = {}
        """The leaves open to each category, to `UNSEEN`, and to a missing value (None)."""
        sets = [(c.test.values, c.negated, under[c]) for c in under if isinstance(c.test, OneOf)]
        for value in (*feature.categories, UNSEEN) if sets else ():
            closed = (leaves for values, negated, leaves in sets if (value in values) == negated)
            self.admitting[value] = self._valued & ~joined(closed)
        self.admitting[None] = every & ~joined(under[c] for c in under if not c.if_missing)

    def _spread_bounds(self) -> None:
        """What is at most one bound is at most every higher one, and likewise above."""
        tests = {test.bound: test for test, _ in self._known if isinstance(test, AtMost)}
        for negated in (False, True):
            leaves = 0
            for bound in sorted(tests, reverse=negated):
                leaves |= self._known[tests[bound], negated]
                self._known[tests[bound], negated] = leaves

    def sieve(self, condition: Condition) -> Sieve:
        if condition not in self._sieves:
            test = condition.test
            side = condition.negated if isinstance(test, AtMost) else test
            slot = condition.feature, None if isinstance(test, OneOf) else side
            touched, inside = self._touched(condition), self._every & ~self._touched(~condition)
            self._sieves[condition] = Sieve(condition, touched, touched & inside, slot)
        return self._sieves[condition]

    def _touched(self, condition: Condition) -> Leaves:
        match condition.test, condition.negated:
            case Present(), True:
                by_values = 0
            case OneOf(values), negated:
                passing = self.admitting.keys() - values - {None} if negated else values
                by_values = joined(self.admitting[value] for value in passing)
            case test, negated:
                by_values = self._valued & ~self._known[test, not negated]
        return by_values | (self.admitting[None] if condition.if_missing else 0)


def columns_of(schema: Schema, paths: Sequence[When]) -> dict[Name, Column]:
    under: dict[Name, dict[Condition, Leaves]] = defaultdict(lambda: defaultdict(int))
    for place, path in enumerate(paths):
        leaf = 1 << place
        for condition in path:
            under[condition.feature][condition] |= leaf
    every = (1 << len(paths)) - 1
    return {name: Column(schema.by_name[name], under[name], every) for name in under}


def reachable_leaves(tree: Tree) -> Iterator[tuple[Leaf, When]]:
    """Each leaf with its path. A row belongs to the first leaf whose whole path holds."""
    pending: list[tuple[Node, When, Region]] = [(tree.root, (), {})]
    while pending:
        node, path, region = pending.pop()
        if any(span.is_empty for span in region.values()):
            continue
        if isinstance(node, Leaf):
            yield node, path
        else:
            pending += reversed(list(_ways_down(node, path, region, tree.ordered)))


def _ways_down(
    branch: Branch, path: When, region: Region, ordered: bool
) -> Iterator[tuple[Node, When, Region]]:
    is_multiway = not ordered and len(branch.cases) > 1 and is_switch(branch)
    for case in branch.cases:
        yield case.then, *_extended(path, region, case.when)
        if len(case.when) == 1 and not (ordered or is_multiway):
            path, region = _extended(path, region, (~case.when[0],))
    if is_multiway:
        path, region = _extended(path, region, (~union([c.when[0] for c in branch.cases]),))
    yield branch.otherwise, path, region


def _extended(path: When, region: Region, when: When) -> tuple[When, Region]:
    path, region = (*path, *when), within(region, when)
    for name in dict.fromkeys(condition.feature for condition in when):
        own, span = [c for c in path if c.feature == name], region[name]
        if len(own) > len(span.words) + MOST_REDUNDANT or not span.has_values:
            path = (*[c for c in path if c.feature != name], *merged(own))
    return path, region


def merged(conditions: Sequence[Condition]) -> When:
    """The fewest conditions that say the same, each treating missing values as it did."""
    originals = {(c.feature, c.test, c.negated): c for c in conditions}
    fewest: list[Condition] = []
    for name, span in within({}, conditions).items():
        plain = span.conditions(name)
        kept = [originals.get((name, c.test, c.negated), c) for c in plain]
        fewest += kept if all(c.if_missing for c in kept) == span.missing else plain
    return tuple(fewest)
