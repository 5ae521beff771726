"""From clauses to conditions, and the columns that they imply."""

import json
from collections.abc import Iterable, Iterator
from math import inf, nextafter
from typing import Any, cast, get_args

from attrs import evolve, fields_dict

from dtree_rules.compiler.footer import FROM_FILE
from dtree_rules.compiler.text import STAND_INS, stand_in
from dtree_rules.compiler.words import spell
from dtree_rules.errors import DtreeError
from dtree_rules.limits import MOST_COLUMNS, require_at_most
from dtree_rules.model.conditions import AtMost, Condition, HasWord, OneOf, Present
from dtree_rules.model.decoding import decode_feature
from dtree_rules.model.notation import Notation
from dtree_rules.model.schema import Feature, Kind, Name
from dtree_rules.model.texts import is_word
from dtree_rules.model.times import RANGES
from dtree_rules.parsing.syntax import Clause, ColumnEntry, Document, on_line
from dtree_rules.parsing.values import Roster, kind_of, label_of, name_of, quantity_of, text_of

_KINDS: dict[str, Kind] = {"in": "category", "contains": "text"}
_HOW_TO_TEST = {"category": "is or in", "text": "contains or lacks", "number": "<=, >, < or >="}


class Columns:
    """Those that the footer declares, and those that the rules add."""

    def __init__(self, document: Document) -> None:
        self._features: dict[Name, Feature] = {}
        for line, entries in document.columns.items():
            with on_line(line):
                self._declare(entries)
        self._names = Roster("column", self._features, "the Columns line")
        self._categories: dict[Name, Roster] = {}
        self._stand_ins: dict[Name, Any] = {}
        self._conditions: dict[Clause, tuple[Condition, ...]] = {}

        clauses = {c: line for line, rule in reversed(document.rules.items()) for c in rule.clauses}
        # That a value is missing says nothing of its kind, so those clauses have the last word.
        for clause in sorted(clauses, key=lambda c: (c.operator == "present", clauses[c])):
            with on_line(line := clauses[clause]):
                name = self._name(clause.column, line)
                feature = self._features.setdefault(name, _implied(name, clause))
                self._conditions[clause] = tuple(self._read(feature, clause, line))
        for line, pairs in document.stand_ins.items():
            with on_line(line):
                for typed, value in pairs:
                    self._stand_in(self._name(typed, line), value, line)

    @property
    def features(self) -> list[Feature]:
        named = {name: roster.known for name, roster in self._categories.items()}
        return [evolve(f, categories=named.get(x, f.categories)) for x, f in self._features.items()]

    @property
    def covered(self) -> set[Name]:
        return set(self._stand_ins)

    def conditions(self, clauses: Iterable[Clause]) -> Iterator[Condition]:
        for clause in clauses:
            for condition in self._conditions[clause]:
                name, is_open = condition.feature, clause.operator != "present"
                if is_open and name in self._stand_ins and condition.holds(self._stand_ins):
                    condition = Condition(name, condition.test, condition.negated, True)
                yield condition

    def _declare(self, entries: Iterable[ColumnEntry | int]) -> None:
        read = [entry if isinstance(entry, int) else _declared(entry) for entry in entries]
        taken = {entry.name for entry in read if isinstance(entry, Feature)} | {*self._features}
        for entry in read:
            if isinstance(entry, int):
                places = range(len(self._features), len(self._features) + entry)
                require_at_most(MOST_COLUMNS, places.stop, "the model", "columns")
                names = (f"unused {place}" if place in taken else place for place in places)
                self._features |= {name: Feature(name, "number") for name in names}
            elif self._features.setdefault(entry.name, entry) is not entry:
                raise DtreeError(f"the column {spell(entry.name)} is listed twice.")

    def _name(self, typed: str, line: int) -> Name:
        return cast(Name, self._names.find(name_of(typed), typed, line))

    def _category(self, feature: Feature, typed: str, line: int) -> Any:
        if feature.name not in self._categories:
            name = spell(feature.name)
            where = f"{name} {{...}} on the Columns line"
            self._categories[feature.name] = Roster(f"{name} category", feature.categories, where)
        label = feature.canonical.get(label_of(typed), label_of(typed))
        return self._categories[feature.name].find(label, typed, line)

    def _read(self, feature: Feature, clause: Clause, line: int) -> Iterator[Condition]:
        _, operator, operands, negated, or_missing = clause
        name = feature.name
        if operator == "present" or not operands:  # `in {}` passes no value
            yield Condition(name, Present(), negated == (operator == "present"), or_missing)
        elif operator == "in" and feature.kind == "category":
            values = OneOf(self._category(feature, typed, line) for typed in operands)
            yield Condition(name, values, negated, or_missing)
        elif operator == "in" and feature.kind == "number" and not (negated or operands[1:]):
            for side in (">=", "<="):
                yield _comparison(feature, side, operands[0], or_missing)
        elif operator == "contains" and feature.kind == "text":
            if not is_word(word := text_of(operands[0]).lower()):
                raise DtreeError(f"{operands[0]} is not one word. Give each word its own test.")
            yield Condition(name, HasWord(word), negated, or_missing)
        elif operator not in _KINDS and feature.is_quantity:
            yield _comparison(feature, operator, operands[0], or_missing)
        else:
            how = _HOW_TO_TEST.get(feature.kind, "< or >=")
            raise DtreeError(f"{spell(name)} is a {feature.kind} column, so test it with {how}.")

    def _stand_in(self, name: Name, typed: str, line: int) -> None:
        if not (feature := self._features.get(name)):
            raise DtreeError(f"no rule tests {spell(name)}. Take it out of this line.")
        if name in self._stand_ins or not typed:
            raise DtreeError(f"give {spell(name)} one value to stand in for missing ones.")
        if feature.is_quantity:
            feature = evolve(feature, median=quantity_of(typed, feature.clock))
            if feature.clock:
                _require_in_range(feature, stand_in(feature), typed)
        elif " ".join(typed.split()).lower() != STAND_INS[feature.kind]:
            if feature.kind == "text":
                raise DtreeError(f"a missing {spell(name)} can only be treated as empty.")
            self._stand_ins[name] = self._category(feature, typed, line)
        self._features[name] = feature
        self._stand_ins.setdefault(name, stand_in(feature))


def _declared(entry: ColumnEntry) -> Feature:
    fields: dict[str, Any] = {"kind": "number"}
    if entry.categories is not None:
        fields = {"kind": "category", "categories": list(map(label_of, entry.categories))}
    notation: dict[str, Any] = {}
    for setting in entry.settings:
        key, _, value = setting.partition("=")
        try:
            found = json.loads(value.replace("“", '"').replace("”", '"') or "true")
        except (ValueError, RecursionError):
            raise DtreeError(f"the {key} of {entry.name} is damaged.") from None
        if key == FROM_FILE or key in fields_dict(Notation):
            notation = fields["notation"] = notation | ({} if key == FROM_FILE else {key: found})
        else:
            fields |= {"kind": key} if key in get_args(Kind) else {key: found}
    return decode_feature(fields | {"name": name_of(entry.name)})


def _implied(name: Name, clause: Clause) -> Feature:
    if not clause.operands or clause.operator in _KINDS:
        return Feature(name, _KINDS.get(clause.operator, "category"))
    kind = kind_of(clause.operands[0])
    return Feature(name, kind, utc=kind == "date" and clause.operands[0].endswith("UTC"))


def _comparison(feature: Feature, operator: str, typed: str, or_missing: bool) -> Condition:
    bound = quantity_of(typed, feature.clock)
    if operator in ("<", ">="):
        bound = bound - 1 if feature.clock else nextafter(bound, -inf)
    elif feature.clock == "date" and ":" not in typed:
        raise DtreeError(
            f"{operator} {typed} leaves open where the rest of that day goes. "
            f"Write {'<' if operator == '<=' else '>='} with the next day."
        )
    _require_in_range(feature, bound, typed)
    _require_in_range(feature, bound + 1, typed)
    return Condition(feature.name, AtMost(bound), operator.startswith(">"), or_missing)


def _require_in_range(feature: Feature, value: float, typed: str) -> None:
    first, last = RANGES.get(feature.kind, (nextafter(-inf, 0), inf))
    if not first <= value <= last:
        raise DtreeError(f"{typed} is at or beyond the end of all {feature.kind}s.")
