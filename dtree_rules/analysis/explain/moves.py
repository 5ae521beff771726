"""The smallest change that brings one value of a row into a span."""

from collections import defaultdict
from functools import cache
from math import floor, inf, isfinite, nextafter
from typing import Any, NamedTuple

from attrs import evolve

from dtree_rules.model.answering import Values
from dtree_rules.model.conditions import AtMost, HasWord
from dtree_rules.model.leaf_sets import UNSEEN
from dtree_rules.model.schema import Feature, Name
from dtree_rules.model.spans import Span
from dtree_rules.model.times import RANGES
from dtree_rules.model.tree import Tree, conditions


class Move(NamedTuple):
    """Any value in `span` will do, and `value` is the nearest."""

    span: Span
    value: Any
    distance: float
    """1 for each word or category. A number's is a share of the range of its thresholds."""
    is_real: bool = True
    """It needs neither a missing value nor a category that training never saw."""


class Mover:
    def __init__(self, model: Tree, values: Values) -> None:
        self._features, self._values = model.schema.by_name, values
        self._words: dict[Name, dict[HasWord, None]] = defaultdict(dict)
        bounds: dict[Name, list[Any]] = defaultdict(list)
        for condition in conditions(model):
            if isinstance(condition.test, AtMost):
                bounds[condition.feature].append(condition.test.bound)
            elif isinstance(condition.test, HasWord):
                self._words[condition.feature][condition.test] = None
        self._scales: dict[Name, float] = {}
        for name, own in bounds.items():
            marks: list[Any] = [*own, self._features[name].median, values[name]]
            marks = [mark for mark in marks if mark is not None and isfinite(mark)]
            self._scales[name] = max(marks) - min(marks)
        self.fits, self.move = cache(self._fits), cache(self._move)

    def _fits(self, name: Name, span: Span) -> bool:
        return all(condition.holds(self._values) for condition in span.conditions(name))

    def _move(self, name: Name, span: Span) -> Move | None:
        """None if no value lies in the span."""
        feature, real = self._features[name], evolve(span, missing=False)
        ways = {"category": self._to_category, "text": self._to_words}
        way = ways.get(feature.kind, self._to_range)
        move = way(feature, real, self._values[name]) if span.has_values else None
        if span.missing and not (move and move.is_real):
            return Move(Span(only=frozenset()), None, 1, is_real=False)
        return move

    def _to_range(self, feature: Feature, span: Span, value: Any) -> Move | None:
        low, high = nextafter(span.above, inf), span.at_most
        if feature.clock:
            first, last = RANGES[feature.clock]
            low, high = floor(max(span.above, first - 1)) + 1, floor(min(high, last))
        if low > high:
            return None
        if value is None:
            return Move(span, high, 1)
        nearest, scale = min(max(value, low), high), self._scales[feature.name]
        gap = abs(nearest - value)
        return Move(span, nearest, gap / scale if gap < scale else 1)

    def _to_category(self, feature: Feature, span: Span, value: Any) -> Move:
        known = feature.in_order(span.only or feature.codes.keys() - span.never)
        if not known:
            return Move(span, UNSEEN, 1, is_real=False)
        if len(known) <= len(span.never):  # "is female" says more than "is not male"
            span = Span(only=frozenset(known), missing=False)
        if feature.ordered and value in feature.codes:
            steps = {x: abs(feature.codes[x] - feature.codes[value]) for x in known}
            nearest = min(steps, key=steps.__getitem__)
            return Move(span, nearest, steps[nearest] / (len(feature.codes) - 1))
        return Move(span, known[0], 1)

    def _to_words(self, feature: Feature, span: Span, value: Any) -> Move | None:
        """The move names only the words to add or remove. The others stay as they are."""
        tested = self._words[feature.name]
        barred = [test for test, is_barred in span.words if is_barred]
        had = {test for test in tested if test.passes(value or "")}
        words = [test.word for test, is_barred in span.words if not is_barred]
        if any(test.passes(" ".join(words)) for test in barred):
            return None
        words += [test.word for test in had if not any(x.passes(test.word) for x in barred)]
        text = " ".join(words)
        edits = tuple([(x, x in had) for x in tested if x.passes(text) != (x in had)])
        return Move(Span(words=edits, missing=False), text, len(edits))
