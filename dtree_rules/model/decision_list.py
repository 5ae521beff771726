"""A tree as a short ordered list of rules that answers every row as the tree does.

A rule may come next if each leaf that it touches is either gone already, or has the rule's answer
and lies wholly inside it. Rules thus take whole leaves, and their counts need no data. Only a leaf
without rows may be cut.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from heapq import heappop, heappush
from itertools import accumulate, cycle
from math import inf, nextafter, sqrt
from operator import and_
from random import Random
from typing import NamedTuple

from attrs import evolve

from dtree_rules.model.conditions import Condition, OneOf
from dtree_rules.model.ensemble import one_tree
from dtree_rules.model.leaf_sets import (
    UNSEEN,
    Leaves,
    Sieve,
    columns_of,
    joined,
    members,
    merged,
    reachable_leaves,
)
from dtree_rules.model.nodes import Branch, Case, Leaf, When
from dtree_rules.model.schema import Label, Name
from dtree_rules.model.summaries import ClassCounts, Summary, answer, pooled
from dtree_rules.model.tree import Tree

EFFORT = 3000
"""The search builds this many lists divided by the number of leaves, and at least one."""
MOST_LISTS = 20
MOST_WATCHED = 5
"""Beyond `EFFORT` leaves, only the obstacles to this many of a rule's last tests are watched."""
LUCK = 0.5
"""The share by which chance may raise a rule's worth, so that the lists differ."""


def to_decision_list(model: Tree) -> Tree:
    """An if/elif/else list with few conditions, in which every row keeps its label or number.

    A rule pools the counts of the leaves that it answers for, so shares may move.
    """
    tree = one_tree(model, "to_decision_list")
    search = _Search(tree)
    *rules, last = search.shortest()
    cases = [Case(rule.when, search.leaf_for(rule.taken)) for rule in rules]
    otherwise = search.leaf_for(last.taken)
    root = Branch(tree.root.summary, tuple(cases), otherwise) if cases else otherwise
    return Tree(tree.schema, root, ordered=True)


class _Rule(NamedTuple):
    sieves: Sequence[Sieve]
    taken: Leaves

    @property
    def when(self) -> When:
        return merged([sieve.condition for sieve in self.sieves])

    @property
    def length(self) -> int:
        return len({sieve.slot for sieve in self.sieves})


def _size(rules: Sequence[_Rule]) -> tuple[int, int, int]:
    """The number of conditions; then, to break ties, of listed values and of negated sets."""
    conditions = (sieve.condition for rule in rules for sieve in rule.sieves)
    sets = [(len(c.test.values), c.negated) for c in conditions if isinstance(c.test, OneOf)]
    listed, negations = sum(size for size, _ in sets), sum(negated for _, negated in sets)
    return sum(rule.length for rule in rules), listed, negations


class _Search:
    def __init__(self, tree: Tree) -> None:
        leaves, paths = zip(*reachable_leaves(tree), strict=True)
        self.summaries: list[Summary] = [leaf.summary for leaf in leaves]
        self.columns = columns_of(tree.schema, paths)
        self.paths = [[self.columns[c.feature].sieve(c) for c in path] for path in paths]
        self.every = (1 << len(leaves)) - 1
        # Part of an uncounted leaf would bring rows that a rule's counts leave out.
        has_rows = any(each.rows for each in self.summaries)
        may_cut = (not has_rows or (each.counted and not each.rows) for each in self.summaries)
        self.rowless = joined(flag << place for place, flag in enumerate(may_cut))
        answers = [answer(tree.schema, summary) for summary in self.summaries]
        giving: dict[Label, Leaves] = defaultdict(int)
        for place, label in enumerate(answers):
            giving[label] |= 1 << place
        self.alike = [giving[label] for label in answers]
        self.commonest = sorted(giving.values(), key=int.bit_count, reverse=True)

    def leaf_for(self, leaves: Leaves) -> Leaf:
        parts = [self.summaries[place] for place in members(leaves)]
        summary, first = pooled(parts), parts[0]
        if isinstance(summary, ClassCounts) and isinstance(first, ClassCounts):
            weights = list(summary.weights)
            if summary.winner != first.winner:  # rounding has made a narrow win a tie
                weights[first.winner] = nextafter(max(weights), inf)
            summary = evolve(summary, weights=tuple(weights))
        return Leaf(summary)

    def shortest(self) -> list[_Rule]:
        """The best of several greedy lists, which keep different answers for the last rule."""
        size, random = len(self.paths), Random(0)
        attempts = range(max(1, min(MOST_LISTS, size, EFFORT // size)))
        defaults = [0, *self.commonest[:2]]
        lists = []
        for attempt, default in zip(attempts, cycle(defaults)):
            chance = LUCK if attempt >= len(defaults) else 0
            luck = [1 + chance * random.random() for _ in range(size)]
            lists.append(list(self._greedy(default, luck)))
        return min(lists, key=_size)

    def _greedy(self, default: Leaves, luck: Sequence[float]) -> Iterator[_Rule]:
        """Each leaf but those of the default answer offers a rule, and the worthiest goes next.

        An offer is made afresh only when a leaf that kept it long has gone.
        """
        left = self.every
        queue: list[tuple[float, int]] = []
        offers: dict[int, _Rule] = {}
        waiting: dict[int, set[int]] = defaultdict(set)
        stale = set(members(left & ~default))
        watched = None if len(self.paths) <= EFFORT else MOST_WATCHED

        def rank(seed: int) -> tuple[float, int]:
            rule = offers[seed]
            return rule.length / sqrt((rule.taken & left).bit_count()) / luck[seed], seed

        while left:
            for seed in stale:
                offer, obstacles = self._offer(seed, left)
                for leaves in obstacles[:watched]:
                    waiting[_nearest(leaves, seed)].add(seed)
                if offer:
                    offers[seed] = offer
                    heappush(queue, rank(seed))
            while queue and (queue[0][1] not in offers or queue[0] != rank(queue[0][1])):
                _, seed = heappop(queue)
                if seed in offers:
                    heappush(queue, rank(seed))
            rule = offers[queue[0][1]] if queue else self._offer(_nearest(left, 0), left)[0]
            assert rule  # nothing stands in the way of the first leaf that is left
            rule = rule._replace(taken=rule.taken & left)
            yield rule
            if not rule.when:
                return
            left ^= rule.taken
            stale = set()
            for seed in members(rule.taken):
                offers.pop(seed, None)
                stale.update(each for each in waiting.pop(seed, ()) if left >> each & 1)

    def _spoilt(self, alike: Leaves, touched: Leaves, inside: Leaves) -> Leaves:
        """The leaves that a rule would answer wrongly or cut."""
        return touched ^ (touched & alike & (inside | self.rowless))

    def _offer(self, seed: int, left: Leaves) -> tuple[_Rule | None, list[Leaves]]:
        """A leaf's path less what it can spare, and the leaves that make each test necessary."""
        path, alike = self.paths[seed], self.alike[seed]
        touched_by = list(accumulate((sieve.touched for sieve in path), and_, initial=left))
        inside_of = list(accumulate((sieve.inside for sieve in path), and_, initial=alike))
        touched, inside = touched_by.pop(), inside_of.pop()
        if self._spoilt(alike, touched, inside):
            # Paths overlap after a conjunction, but no row on this one belongs to a later leaf.
            touched &= (2 << seed) - 1
            if spoilt := self._spoilt(alike, touched, inside):
                return None, [spoilt]
            return _Rule(path, inside & touched), []
        kept, obstacles = [], []
        touched, inside = left, left & alike
        for sieve in reversed(path):
            spoilt = self._spoilt(alike, touched & touched_by.pop(), inside & inside_of.pop())
            if spoilt:
                kept.append(sieve)
                obstacles.append(spoilt)
                touched, inside = touched & sieve.touched, inside & sieve.inside
        rule = _Rule(kept[::-1], inside)
        sets = (s.condition for s in rule.sieves if isinstance(s.condition.test, OneOf))
        for name in dict.fromkeys(condition.feature for condition in sets):
            rule = self._widened(rule, name, alike, left)
        return rule, obstacles

    def _widened(self, rule: _Rule, name: Name, alike: Leaves, left: Leaves) -> _Rule:
        """The rule with one set test of this column, which takes in all the leaves that it may."""
        column = self.columns[name]
        others = [sieve for sieve in rule.sieves if sieve.condition.feature != name]
        touched, inside = left, left & alike
        for sieve in others:
            touched, inside = touched & sieve.touched, inside & sieve.inside
        while True:  # barring a value cuts the leaves that share it, whose values must go too
            spoilt = self._spoilt(alike, touched, inside)
            barred = {value for value, leaves in column.admitting.items() if leaves & spoilt}
            cut = inside & joined(column.admitting[value] for value in barred)
            if not cut:
                break
            inside ^= cut
        needed = {value for value, leaves in column.admitting.items() if leaves & inside}
        negated = UNSEEN not in barred and (UNSEEN in needed or len(barred) < len(needed))
        values = [value for value in column.categories if value in (barred if negated else needed)]
        if not values:
            return rule
        if_missing = None in needed or (negated and None not in barred)
        wide = column.sieve(Condition(name, OneOf(values), negated, if_missing))
        place = [sieve.condition.feature for sieve in rule.sieves].index(name)
        others.insert(place, wide)
        return _Rule(others, inside & wide.inside)


def _nearest(leaves: Leaves, place: int) -> int:
    """The last of these leaves before a place, or else the first after it."""
    return (leaves & ((1 << place) - 1) or leaves & -leaves).bit_length() - 1
