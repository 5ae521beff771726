"""A tree as a flat run of statements, in which every block ends by giving an answer.

After a block comes the code for the rows that did not enter it, so the last child of a branch
needs no nesting. Where nesting would still grow deep, the largest child goes last instead, which
keeps it logarithmic in the number of leaves.
"""

from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from attrs import evolve

from dtree_rules.compiler.words import evidence
from dtree_rules.model.conditions import Condition, Present
from dtree_rules.model.ensemble import Model, trees_of
from dtree_rules.model.nodes import Leaf, Node, When, header
from dtree_rules.model.schema import Feature, Name
from dtree_rules.model.summaries import Summary
from dtree_rules.model.tree import Tree, fold, walk

COMFORTABLE_NESTING = 12


class If(NamedTuple):
    level: int
    when: When
    unless: bool = False
    """Enter the block unless all the conditions hold."""


class Answer(NamedTuple):
    """Ends the block at its level."""

    level: int
    rule: int
    summary: Summary

    @property
    def remark(self) -> str:
        return f"rule {self.rule}: {evidence(self.summary)}"


class _Sized(NamedTuple):
    node: Node
    leaves: int
    nesting: int
    depth: int
    below: Sequence["_Sized"]


class _Pending(NamedTuple):
    level: int
    first_rule: int
    subtree: _Sized
    present: frozenset[Name]
    """Columns with gaps whose missing values have all gone another way."""


def lower(tree: Tree, *, is_terse: bool = False) -> Iterator[If | Answer]:
    """A terse tree gives up the order of its rules, so that missing values need no mention."""
    pending: list[If | _Pending] = [_Pending(0, 1, fold(tree, _measure), frozenset())]
    with_gaps = {feature.name for feature in tree.schema.features if feature.gaps}
    while pending:
        item = pending.pop()
        if isinstance(item, If):
            yield item
        elif isinstance(item.subtree.node, Leaf):
            yield Answer(item.level, item.first_rule, item.subtree.node.summary)
        else:
            whens = [case.when for case in item.subtree.node.cases]
            pending += reversed(list(_lay_out(item, whens, with_gaps, is_terse)))


def _measure(node: Node, below: Sequence[_Sized]) -> _Sized:
    if not below:
        return _Sized(node, 1, 0, 0, ())
    nesting = max(below[-1].nesting, 1 + max(child.nesting for child in below[:-1]))
    depth = 1 + max([child.depth for child in below])
    return _Sized(node, sum([child.leaves for child in below]), nesting, depth, below)


def _lay_out(
    branch: _Pending, whens: Sequence[When], with_gaps: set[Name], is_terse: bool
) -> Iterator[If | _Pending]:
    level, below, present = branch.level, branch.subtree.below, branch.present
    sizes = [child.leaves for child in below]
    rules = list(accumulate(sizes, initial=branch.first_rule))
    last, room = len(whens), COMFORTABLE_NESTING - level
    if branch.subtree.nesting > room:
        last = sizes.index(max(sizes))
    elif is_terse and branch.subtree.depth <= room and [*map(len, whens)] == [1]:
        last -= whens[0][0].if_missing
    postponed = []
    for place, when in enumerate(whens):
        inside = present | {c.feature for c in when if not c.if_missing and c.feature in with_gaps}
        if place == last:
            test = (~when[0],) if len(when) == 1 else when
            yield If(level, _without_moot_gaps(test, present), unless=len(when) > 1)
            postponed.append(_Pending(level, rules[place], below[place], inside))
            level += 1
        else:
            yield If(level, _without_moot_gaps(when, present))
            yield _Pending(level + 1, rules[place], below[place], inside)
        if len(when) == 1 and when[0].if_missing:
            present |= with_gaps & {when[0].feature}
    yield _Pending(level, rules[-2], below[-1], present)
    yield from postponed


def _without_moot_gaps(when: When, present: frozenset[Name]) -> When:
    return tuple([evolve(c, if_missing=False) if c.feature in present else c for c in when])


def with_stand_ins(model: Model) -> dict[Name, Feature]:
    """The used features in which a missing value always acts as one ordinary value does.

    That value is a number's median, an unseen category or an empty text, so one remark says it.
    """
    features = {feature.name: feature for feature in model.used_features}
    nodes = (node for tree in trees_of(model) for node in walk(tree))
    for when in (when for node in nodes for when in header(node)[1]):
        for name in features.keys() & {condition.feature for condition in when}:
            if not _follows_stand_in([c for c in when if c.feature == name], features[name]):
                del features[name]
    return features


def _follows_stand_in(tests: Sequence[Condition], feature: Feature) -> bool:
    """Whether a missing value meets all these tests just when the stand-in does."""
    if any(isinstance(each.test, Present) for each in tests):
        return False
    if not feature.is_quantity:
        return all(each.if_missing == each.negated for each in tests)
    takes_median = all(each.holds({feature.name: feature.median}) for each in tests)
    return feature.median is not None and takes_median == all(each.if_missing for each in tests)
