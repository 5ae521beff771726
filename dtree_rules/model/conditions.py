"""What a rule can ask of a value. `Condition.holds` is the one definition of the meaning."""

from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any

from attrs import evolve, field, frozen

from dtree_rules.model.schema import Label, Name
from dtree_rules.model.texts import needle, spaced


def _as_set(values: Iterable[Label]) -> frozenset[Label]:
    return frozenset(values)


@frozen
class AtMost:
    bound: float

    def passes(self, value: Any) -> bool:
        return bool(value <= self.bound)


@frozen
class OneOf:
    values: frozenset[Label] = field(converter=_as_set)

    def passes(self, value: Any) -> bool:
        return value in self.values


@frozen
class HasWord:
    word: str

    def passes(self, value: Any) -> bool:
        return needle(self.word) in _spaced(value)


_spaced = lru_cache(maxsize=16)(spaced)  # one row's text meets many tests


@frozen
class Present:
    def passes(self, value: Any) -> bool:
        return True


Test = AtMost | OneOf | HasWord | Present


@frozen
class Condition:
    """One comparison of one column, which always says where a missing value goes."""

    feature: Name
    test: Test
    negated: bool = False
    if_missing: bool = False

    def holds(self, values: Mapping[Name, Label | None]) -> bool:
        """`values` are as `Feature.read` returns them: None is missing."""
        value = values[self.feature]
        return self.if_missing if value is None else self.test.passes(value) != self.negated

    def __invert__(self) -> "Condition":
        return evolve(self, negated=not self.negated, if_missing=not self.if_missing)


def is_missing(feature: Name) -> Condition:
    return ~Condition(feature, Present())
