"""Conditions in any language. A target spells the tests, and this settles the missing values."""

import re
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from dtree_rules.compiler.lowering import If
from dtree_rules.compiler.words import listing, spell
from dtree_rules.errors import DtreeError
from dtree_rules.model.conditions import AtMost, Condition, HasWord, OneOf
from dtree_rules.model.schema import Feature, Label, Name, Schema
from dtree_rules.model.times import RANGES, first_after


class Gap(NamedTuple):
    """One way for a value to be missing. It must fail every test that is not negated."""

    found: str
    """The test for it, with {} for the value."""
    absent: str
    passes_negated: bool = False
    """Whether it passes a negated test, as a null that "is not red" does."""
    raises: bool = False
    """Whether it must be kept from every test."""


class Clause(NamedTuple):
    text: str
    operator: str = ""
    """What joins its parts, if it has several."""


class Speller(ABC):
    LANGUAGE: str
    AND, OR, NOT = "&&", "||", "!({})"
    EQUAL, UNEQUAL = "==", "!="

    def __init__(self, schema: Schema) -> None:
        self.schema = schema
        self._kinds: dict[Name, type[Label]] = {}

    @abstractmethod
    def literal(self, label: Label) -> str: ...

    @abstractmethod
    def value(self, feature: Feature) -> str:
        """The expression for a column's value, which the tests below get as `x`."""

    @abstractmethod
    def gaps(self, feature: Feature) -> Sequence[Gap]: ...

    def compare(self, feature: Feature, x: str, operator: str, bound: float) -> str:
        """The bound of a date or time is in seconds."""
        return f"{x} {operator} {self.literal(bound)}"

    @abstractmethod
    def one_of(self, feature: Feature, x: str, labels: Sequence[Label], negated: bool) -> list[str]:
        """Tests of which any must hold or, if negated, all."""

    @abstractmethod
    def has_word(self, x: str, word: str, negated: bool) -> str: ...

    def refusal(self, what: str, reason: str) -> DtreeError:
        return DtreeError(f"{self.LANGUAGE} cannot express {what}: {reason}.")

    def common_type(self, labels: Sequence[Label], what: str) -> type[Label]:
        """The one type that holds all these labels, for a language that needs one."""
        kinds = {*map(type, labels)} or {str}
        if str in kinds and len(kinds) > 1:
            raise self.refusal(what, "text and numbers are mixed")
        if float in kinds and any(isinstance(x, int) and abs(x) >= 2**53 for x in labels):
            raise self.refusal(what, "floats are mixed with integers that a float cannot hold")
        return next(kind for kind in (str, float, int, bool) if kind in kinds)

    @cached_property
    def class_type(self) -> type[Label]:
        return self.common_type(self.schema.classes, f"the classes of {self.schema.target!r}")

    def kind_of(self, feature: Feature) -> type[Label]:
        if feature.name not in self._kinds:
            labels, what = feature.spellings(feature.codes), f"the categories of {feature.name!r}"
            self._kinds[feature.name] = self.common_type(labels, what)
        return self._kinds[feature.name]

    def require_unicode(self, text: str) -> None:
        if re.search("[\ud800-\udfff]", text):
            raise self.refusal(repr(text), "it is not valid Unicode")

    def require_distinct(self, features: Iterable[Feature], key: Callable[[str], object]) -> None:
        """Refuse if the language would take another column of the table for one of these."""
        names = defaultdict(list)
        for name in self.schema.by_name:
            names[key(str(name))].append(name)
        for feature in features:
            if (alike := names[key(str(feature.name))])[1:]:
                raise self.refusal(f"the columns {listing(map(repr, alike))}", "it sees one name")

    def test(self, statement: If) -> str:
        text = _joined(self.AND, list(map(self.clause, statement.when))).text
        return self.NOT.format(text) if statement.unless else text

    def clause(self, condition: Condition) -> Clause:
        feature, negated = self.schema.by_name[condition.feature], condition.negated
        x, gaps = self.value(feature), self.gaps(feature)
        match condition.test:
            case AtMost(bound) if feature.clock:
                tests = [self.compare(feature, x, ">=" if negated else "<", first_after(bound))]
            case AtMost(bound):
                tests = [self.compare(feature, x, ">" if negated else "<=", float(bound))]
            case OneOf(values) if values:
                tests = self.one_of(feature, x, feature.spellings(values), negated)
            case HasWord(word):
                tests = [self.has_word(x, word, negated)]
            case test if (isinstance(test, OneOf) == negated) == condition.if_missing:
                return Clause(self.literal(condition.if_missing))
            case _:  # only whether the value is missing matters
                tests = []
        clauses = (
            [_joined(self.AND if negated else self.OR, [*map(Clause, tests)])] if tests else []
        )
        guards = [
            Clause((gap.found if condition.if_missing else gap.absent).replace("{}", x))
            for gap in gaps
            if not tests or gap.raises or (negated and gap.passes_negated) != condition.if_missing
        ]
        guards += self._marker_guards(feature, x, condition)
        return _joined(self.OR if condition.if_missing else self.AND, guards + clauses)

    def _marker_guards(self, feature: Feature, x: str, condition: Condition) -> list[Clause]:
        """For values such as -999, where the test would not send them with the missing ones."""
        admits = condition.if_missing
        astray = [m for m in feature.markers if condition.holds({feature.name: m}) != admits]
        if feature.is_quantity:
            return [self._is_at(feature, x, float(marker), not admits) for marker in astray]
        return [*map(Clause, self.one_of(feature, x, astray, not admits))] if astray else []

    def _is_at(self, feature: Feature, x: str, value: float, negated: bool) -> Clause:
        """A date or time may have a fraction of a second, which does not count."""
        if not feature.clock:
            return Clause(self.compare(feature, x, self.UNEQUAL if negated else self.EQUAL, value))
        ends = [value, value + 1] if value < RANGES[feature.clock][1] else [value]
        sides = zip(("<", ">=") if negated else (">=", "<"), ends, strict=False)
        tests = [Clause(self.compare(feature, x, *side)) for side in sides]
        return _joined(self.OR if negated else self.AND, tests)


def _joined(operator: str, clauses: Sequence[Clause]) -> Clause:
    if len(clauses) == 1:
        return clauses[0]
    texts = (text if inner in ("", operator) else f"({text})" for text, inner in clauses)
    return Clause(f" {operator} ".join(texts), operator)


def title(schema: Schema) -> str:
    return f"Predicts {spell(schema.target)}. Generated by dtree-rules."


def inert(remark: str) -> str:
    """Printable text that can neither end a comment nor start a trigraph, a tag or a variable."""
    risky = r"(?<=\*)/|(?<=/)\*|(?<=\?)\?|<(?=[/!A-Za-z])|\$(?=\{)"
    return re.sub(risky, lambda found: f"\\u{ord(found[0]):04x}", remark)
