"""Making a tree smaller without changing any answer."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

from attrs import evolve

from dtree_rules.model.conditions import Condition, OneOf, Present
from dtree_rules.model.ensemble import one_tree
from dtree_rules.model.nodes import (
    Branch,
    Header,
    Node,
    When,
    assemble,
    header,
    refold,
)
from dtree_rules.model.spans import (
    ANYTHING,
    Region,
    child_regions,
    conditions_of,
    is_switch,
    union,
    within,
)
from dtree_rules.model.summaries import Mean, Summary, pooled
from dtree_rules.model.tree import Tree


def simplify(model: Tree) -> Tree:
    """Drop tests that the path has already settled, and splits that change no answer.

    Every row keeps its label or number. Merged leaves pool their counts, so shares may move.
    """
    start: tuple[Node, Region] = one_tree(model, "simplify").root, {}
    root = refold(start, _without_settled_tests, _Merger().merge).node
    return Tree(model.schema, root, model.ordered)


def without_settled_tests(root: Node) -> Node:
    """The same leaves, less those that no row can reach."""
    start: tuple[Node, Region] = root, {}
    return refold(start, _without_settled_tests, assemble)


def _without_settled_tests(seed: tuple[Node, Region]) -> tuple[Header, list[tuple[Node, Region]]]:
    node, region = seed
    while isinstance(node, Branch):
        ways = [(case.when, case.then) for case in node.cases] + [((), node.otherwise)]
        whens, below = [], []
        for (when, child), inside in zip(ways, child_regions(region, node), strict=True):
            if not any(span.is_empty for span in inside.values()):
                whens.append(_unsettled(when, region))
                below.append((child, inside))
                if not whens[-1]:
                    break
        if len(below) > 1:
            return (node.summary, tuple(whens[:-1])), below
        node = below[0][0]
    return header(node), []


def _unsettled(when: When, region: Region) -> When:
    kept = []
    for condition in conditions_of(within({}, when)) if len(when) > 1 else when:
        span = region.get(condition.feature, ANYTHING)
        if not span.narrowed(~condition).is_empty:
            if isinstance(condition.test, OneOf):
                values = condition.test.values - span.never
                values = values if span.only is None else values & span.only
                test = OneOf(values) if values else Present()
                negated = condition.negated == bool(values)
                condition = evolve(condition, test=test, negated=negated)
            kept.append(condition)
    return tuple(kept)


class _Subtree(NamedTuple):
    node: Node
    shape: int
    """Equal for subtrees that ask the same questions and give the same answers."""
    below: Sequence["_Subtree"]


class _Merger:
    def __init__(self) -> None:
        self._shapes: dict[Hashable, int] = {}

    def merge(self, head: Header, below: Sequence[_Subtree]) -> _Subtree:
        summary, whens = head
        subtree = self._make(summary, whens, below)
        if isinstance(subtree.node, Branch):
            subtree = self._merge_siblings(subtree.node, below)
        while joined := self._merge_neighbours(subtree):
            subtree = joined
        return subtree

    def _make(self, summary: Summary, whens: Sequence[When], below: Sequence[_Subtree]) -> _Subtree:
        verdict = summary.value if isinstance(summary, Mean) else summary.winner
        key = (tuple(whens), tuple([each.shape for each in below])) if whens else verdict
        node = assemble((summary, tuple(whens)), [each.node for each in below])
        return _Subtree(node, self._shapes.setdefault(key, len(self._shapes)), below)

    def _pool(self, twins: Sequence[_Subtree]) -> _Subtree:
        if len(twins) == 1:
            return twins[0]

        def expand(alike: Sequence[_Subtree]) -> tuple[Header, list[tuple[_Subtree, ...]]]:
            summary = pooled([each.node.summary for each in alike])
            below = list(zip(*(each.below for each in alike), strict=True))
            return (summary, header(alike[0].node)[1]), below

        return refold(twins, expand, lambda head, below: self._make(head[0], head[1], below))

    def _merge_siblings(self, branch: Branch, below: Sequence[_Subtree]) -> _Subtree:
        """Join cases that lead to the same shape, where their order does not forbid it."""
        groups: dict[int, list[int]] = {}
        last_different = max(
            (i for i, c in enumerate(below) if c.shape != below[-1].shape), default=-1
        )
        any_order = is_switch(branch)
        for place, child in enumerate(below):
            may_join = any_order or place > last_different
            groups.setdefault(child.shape if may_join else -1 - place, []).append(place)
        rest = self._pool([below[place] for place in groups.pop(below[-1].shape)])
        if not groups:
            return rest
        whens = [_either([branch.cases[p].when for p in places]) for places in groups.values()]
        thens = [self._pool([below[place] for place in places]) for places in groups.values()]
        return self._make(branch.summary, whens, [*thens, rest])

    def _merge_neighbours(self, outer: _Subtree) -> _Subtree | None:
        """Make one test of two on the same column, as in `x <= 1: a, else x <= 2: a, else b`."""
        for first, inner, beside in _sides(outer):
            for second, rest, twin in _sides(inner):
                if twin.shape == beside.shape and first.feature == second.feature:
                    match conditions_of(within({}, [first, second])):
                        case [only]:
                            pair = [rest, self._pool([beside, twin])]
                            if only.negated:
                                only, pair = ~only, pair[::-1]
                            return self._make(outer.node.summary, [(only,)], pair)
        return None


def _sides(subtree: _Subtree) -> list[tuple[Condition, _Subtree, _Subtree]]:
    """For each child of a two-way split: the way in, the child, and its sibling."""
    match header(subtree.node)[1]:
        case [[condition]]:
            yes, no = subtree.below
            return [(condition, yes, no), (~condition, no, yes)]
    return []


def _either(whens: Sequence[When]) -> When:
    return whens[0] if len(whens) == 1 else (union([when[0] for when in whens]),)
