"""A model as an ES module that imports nothing."""

import re
from collections.abc import Sequence
from functools import cached_property

from dtree_rules.compiler import javascript_helpers
from dtree_rules.compiler.plan import Finish, Output, Plan, Signature
from dtree_rules.compiler.procedure import Procedure, reader
from dtree_rules.compiler.spelling import Gap, inert, is_flag, title
from dtree_rules.compiler.words import quote, spell
from dtree_rules.model.ensemble import Model
from dtree_rules.model.schema import Feature, Label, Name
from dtree_rules.model.texts import needle
from dtree_rules.model.times import iso

_NAN = Gap("Number.isNaN({})", "!Number.isNaN({})")
_NULL = Gap("{} === null", "{} !== null", passes_negated=True)
_EMPTY = Gap('{} === ""', '{} !== ""', passes_negated=True)
_INHERITED = re.compile(r"__\w+__|constructor|valueOf|to\w*String|\w+Property|\w+Of|\w+Enumerable")
_FINISHES: dict[Finish, str] = {
    "number": "scores[0]",
    "exp": "scores[0] < 709.78 ? Math.exp(scores[0]) : Infinity",
    "winner": "{}[winner(scores)]",
    "shares": "scores",
    "softmax": "softmax(scores)",
}


def to_javascript(
    model: Model, *, output: Output = "label", signature: Signature = "row", name: str = "predict"
) -> str:
    """A module that exports `predict(row)`, or with `signature="args"` one parameter a column.

    It returns the label or number, the shares of the classes (`"proba"`), or the rule's number.
    With `signature="array"`, the quickest, the row is a Float64Array of number columns.
    """
    target = _OverArray if signature == "array" else JavaScript
    return target(Plan(model, output), name, signature).source()


class JavaScript(Procedure):
    LANGUAGE, INDENT, SCORES = "JavaScript", "  ", "const scores = [{}]"
    FINISHES, HELPERS, RESERVED = _FINISHES, javascript_helpers.HELPERS, javascript_helpers.RESERVED

    def literal(self, label: Label) -> str:
        if isinstance(label, str):
            return inert(quote(label))
        if isinstance(label, float):
            return spell(label).replace("inf", "Infinity")
        return str(label).lower() + "n" * (abs(label) >= 2**53)

    def gaps(self, feature: Feature) -> Sequence[Gap]:
        return [_NAN if feature.is_quantity else _EMPTY if feature.kind == "text" else _NULL]

    def compare(self, feature: Feature, x: str, operator: str, bound: float) -> str:
        remark = f" /* {iso(bound, feature.clock)} */" if feature.clock else ""
        return f"{x} {operator} {self.literal(bound)}{remark}"

    def one_of(self, feature: Feature, x: str, labels: Sequence[Label], negated: bool) -> list[str]:
        items = [self.literal(_as_read(feature, label)) for label in labels]
        if items[2:]:
            return [f"{'!' * negated}[{', '.join(items)}].includes({x})"]
        return [f"{x} {'!==' if negated else '==='} {item}" for item in items]

    def has_word(self, x: str, word: str, negated: bool) -> str:
        return f"{'!' * negated}{x}.includes({self.literal(needle(word))})"

    def source(self) -> str:
        if self.signature == "row":
            self.require_distinct(self.features, str)
        parameters = self.arguments(self.features) if self.takes_args else "row"
        body = [*self.reading(), *self.decision()]
        function = self.block(f"export function {self.name}({parameters}) {{", body)
        members = [
            self.block(
                f"function {name}({self.arguments(tree.used_features)}) {{", self.rules(tree)
            )
            for name, tree in self.members.items()
        ]
        comment = [f" * {inert(line)}".rstrip() for line in self.documentation("null and NaN")]
        function = "\n".join(["/**", *comment, " */", function])
        parts = [f"// {inert(title(self.schema))}", function, *members, *self.helpers(function)]
        return "\n\n".join(parts) + "\n"

    def reading(self) -> list[str]:
        return list(map(self._read, self.features))

    def _read(self, feature: Feature) -> str:
        x, key = self.variables[feature.name], self.literal(str(feature.name))
        if self.takes_args:
            return f"{x} = {reader(feature)}({x}, {key});"
        is_plain = re.fullmatch(r'"[A-Za-z_]\w*"', key, re.ASCII)
        cell = f"row.{feature.name}" if is_plain else f"row[{key}]"
        if feature.optional and _INHERITED.fullmatch(str(feature.name)):
            cell = f"Object.hasOwn(row, {key}) ? {cell} : null"
        elif feature.optional:
            cell += " ?? null"
        return f"const {x} = {reader(feature)}({cell}, {key});"


class _OverArray(JavaScript):
    """The array's type vouches for every value, so only those that are tested need be read."""

    SIGNATURES, quick_not = ("array",), "!({})"

    @cached_property
    def _places(self) -> dict[Name, int]:
        return {feature.name: place for place, feature in enumerate(self.features)}

    def value(self, feature: Feature) -> str:
        return f"row[{self._places[feature.name]}]"

    def arguments(self, features: Sequence[Feature]) -> str:
        return "row"

    def documentation(self, missing: str) -> list[str]:
        return super().documentation("Only NaNs")

    def reading(self) -> list[str]:
        if others := [feature.name for feature in self.features if feature.kind != "number"]:
            raise self.refusal(f"the column {others[0]!r} in an array", "it holds only numbers")
        size = len(self.features)
        test = self.IF.format(f"!(row instanceof Float64Array && row.length === {size})")
        error = f'throw new TypeError("The row must be a Float64Array of {size} numbers");'
        return self.block(test, [error]).splitlines()


def _as_read(feature: Feature, label: Label) -> Label:
    """A category as its reader gives it: `===` tells true from 1, and a number from a BigInt."""
    if isinstance(label, str) or (isinstance(label, float) and not label.is_integer()):
        return label
    return bool(label) if is_flag(feature) else int(label)
