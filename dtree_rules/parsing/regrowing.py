"""From rules that share out all rows back to the tree that has them as its leaves.

Neighbours join into a split if they differ in one column only, until one node is left.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from attrs import evolve

from dtree_rules.compiler.text import stand_in
from dtree_rules.model.conditions import Condition, OneOf
from dtree_rules.model.nodes import Branch, Case, Leaf, Node, When
from dtree_rules.model.schema import Feature, Schema
from dtree_rules.model.spans import ANYTHING, Region, Span, conditions_of, within
from dtree_rules.model.summaries import Mean, Summary, pooled


class _Piece(NamedTuple):
    region: Region
    cases: list[Case]
    """Those of a split that may yet gain more, last first."""
    otherwise: Node
    level: int
    """Of the split between this piece and the one before."""
    own_level: int | None = None

    @property
    def node(self) -> Node:
        if not self.cases:
            return self.otherwise
        cases = tuple(reversed(self.cases))
        summary = pooled([*(case.then.summary for case in cases), self.otherwise.summary])
        return Branch(summary, cases, self.otherwise)


def regrow(
    schema: Schema, whens: Sequence[When], summaries: Sequence[Summary], levels: Sequence[int] = ()
) -> Node | None:
    """The tree, if there is one. Several may fit, and the original's `levels` choose among them."""
    first, *others = _joined(schema, whens, summaries, levels)
    if not others and all(span == ANYTHING for span in first.region.values()):
        return first.node
    return regrow(schema, whens, summaries) if levels else None


def outline(schema: Schema, whens: Sequence[When]) -> list[When]:
    """Fewer rules that between them take the same rows."""
    pieces = _joined(schema, whens, [Mean(0.0, 0, 0.0, 0.0)] * len(whens), ())
    return [conditions_of(piece.region) for piece in pieces]


def _joined(
    schema: Schema, whens: Sequence[When], summaries: Sequence[Summary], levels: Sequence[int]
) -> list[_Piece]:
    stack: list[_Piece] = []
    for place, (when, summary) in enumerate(zip(whens, summaries, strict=True)):
        stack.append(_Piece(within({}, when), [], Leaf(summary), levels[place] if levels else 0))
        coming = levels[place + 1] if place + 1 < len(levels) else -1
        while len(stack) > 1 and stack[-1].level > coming:
            first, second = stack[-2:]
            if not (split := _split(schema, first.region, second.region)):
                break
            condition, region = split
            if levels and second.own_level == second.level:  # one more case of the same split
                cases, otherwise = second.cases, second.otherwise
            else:
                cases, otherwise = [], second.node
            cases.append(Case((condition,), first.node))
            stack[-2:] = [_Piece(region, cases, otherwise, first.level, second.level)]
    return stack


def _split(schema: Schema, first: Region, second: Region) -> tuple[Condition, Region] | None:
    """The condition that parts two regions, and the whole that they make."""
    pairs = {x: (first.get(x, ANYTHING), second.get(x, ANYTHING)) for x in {**first, **second}}
    differing = [name for name, (one, other) in pairs.items() if not _is_same(one, other)]
    if len(differing) > 1:
        return None
    for name in differing or [name for name, span in first.items() if span.is_empty]:
        one, other = pairs[name]
        whole = _hull(one, other)
        for test in _candidates(schema.by_name[name], one, other):
            if _is_same(whole.narrowed(test), one) and _is_same(whole.narrowed(~test), other):
                return test, {**first, name: whole}
    return None


def _is_same(one: Span, other: Span) -> bool:
    if one == other or one.missing != other.missing:
        return one == other
    if not (one.has_values and other.has_values):
        return one.has_values == other.has_values
    return evolve(one, words=other.words) == other and set(one.words) == set(other.words)


def _hull(one: Span, other: Span) -> Span:
    """The least span that holds both."""
    missing = one.missing or other.missing
    if not (one.has_values and other.has_values):
        return evolve(one if one.has_values else other, missing=missing)
    only, never = None, one.never & other.never
    if one.only is not None and other.only is not None:
        only = one.only | other.only
    elif listed := one.only or other.only:
        never = (one.never | other.never) - listed
    words = tuple(word for word in one.words if word in other.words)
    above, at_most = min(one.above, other.above), max(one.at_most, other.at_most)
    return Span(above, at_most, only, never, words, missing)


def _candidates(feature: Feature, one: Span, other: Span) -> Iterator[Condition]:
    name, value = feature.name, stand_in(feature)
    own, opposed = one.conditions(name), (~each for each in other.conditions(name))
    # A learner lists the categories of one side, and the other side takes the rest.
    for test in sorted([*own, *opposed], key=lambda c: c.negated and isinstance(c.test, OneOf)):
        if_missing = one.missing
        if not (one.missing or other.missing):  # none comes here, so do as learners do
            if_missing = value is not None and test.holds({name: value})
        yield Condition(name, test.test, test.negated, if_missing)
