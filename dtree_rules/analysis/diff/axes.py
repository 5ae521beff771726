"""A column cut into the ranges or categories that some conditions can tell apart."""

from bisect import bisect_right
from collections.abc import Iterable
from math import floor, inf

from attrs import evolve

from dtree_rules.model.conditions import AtMost, Condition, HasWord, OneOf
from dtree_rules.model.leaf_sets import members
from dtree_rules.model.schema import Feature
from dtree_rules.model.spans import Span
from dtree_rules.model.times import RANGES

MISSING, HAS, LACKS = 1, 2, 4


class Axis:
    """A set of values is an int: the bit `MISSING`, then a bit for each range or category.

    The last category stands for all unseen ones. Each word of a text has an axis of its own.
    """

    def __init__(
        self, feature: Feature, word: str | None, bounds: Iterable[float], shift: int
    ) -> None:
        self.feature, self.word, self.shift = feature, word, shift
        self._tops = _tops(feature, bounds)
        size = len(self._tops) or (2 if word else len(feature.categories) + 1)
        self.full = (2 << size) - 1
        self.mask = self.full << shift
        self.guard = self.full + 1 << shift
        """The bit above the mask."""
        self._stated: dict[int, tuple[Condition, ...]] = {}

    def allowed_by(self, condition: Condition, own: Feature) -> int:
        """`own` is the feature as the condition's model knows it."""
        match condition.test:
            case AtMost(bound):
                passing = (2 << bisect_right(self._tops, bound)) - 2
            case OneOf(values):
                codes = self.feature.codes
                passing = sum(2 << codes[x] for x in own.spellings(values) if x in codes)
            case HasWord():
                passing = HAS
            case _:
                passing = self.full ^ MISSING
        if condition.negated:
            passing ^= self.full ^ MISSING
        return passing | MISSING if condition.if_missing else passing

    def can_state(self, cube: int) -> bool:
        """Whether conditions can describe the cube on this axis: they cannot skip a range."""
        values = (cube >> self.shift & self.full) >> 1
        return not (self._tops and (values + (values & -values)) & values)

    def conditions(self, cube: int) -> tuple[Condition, ...]:
        allowed = cube >> self.shift & self.full
        if allowed not in self._stated:
            span = evolve(self._span(allowed >> 1), missing=bool(allowed & MISSING))
            self._stated[allowed] = span.conditions(self.feature.name)
        return self._stated[allowed]

    def _span(self, values: int) -> Span:
        others, labels = self.full >> 1 ^ values, self.feature.categories
        if not (values and others):
            return Span(only=None if values else frozenset())
        if self.word:
            return Span(words=((HasWord(self.word), values << 1 == LACKS),))
        if self._tops:
            edges = [-inf, *self._tops[:-1], inf]
            return Span(edges[(values & -values).bit_length() - 1], edges[values.bit_length()])
        if values >> len(labels):
            return Span(never=frozenset(labels[code] for code in members(others)))
        return Span(only=frozenset(labels[code] for code in members(values)))


def _tops(feature: Feature, bounds: Iterable[float]) -> list[float]:
    """The highest value of each range. Since it is a value, no range is empty."""
    if not feature.clock:
        return sorted({*bounds, inf}) if feature.is_quantity else []
    first, last = RANGES[feature.clock]
    return sorted({float(floor(bound)) for bound in (*bounds, last) if first <= bound <= last})
