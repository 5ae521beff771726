"""A model as an ES module that imports nothing."""

import re
from collections.abc import Iterable, Sequence

from dtree_rules.compiler import javascript_helpers
from dtree_rules.compiler.plan import Finish, Output, Plan, Signature
from dtree_rules.compiler.procedure import Procedure, reader
from dtree_rules.compiler.spelling import Gap, inert, title
from dtree_rules.compiler.words import quote, spell
from dtree_rules.model.ensemble import Model
from dtree_rules.model.schema import Feature, Label
from dtree_rules.model.texts import needle
from dtree_rules.model.times import iso

LONGEST_BLOCK = 400
"""In lines. V8 never optimises a function of more than a few thousand."""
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
    """
    return JavaScript(Plan(model, output), name, signature).source()


class JavaScript(Procedure):
    LANGUAGE, INDENT, SCORES = "JavaScript", "  ", "const scores = [{}]"
    EQUAL, UNEQUAL = "===", "!=="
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
        if not self.takes_args:
            self.require_distinct(self.features, str)
        parameters = self.arguments(self.features) if self.takes_args else "row"
        parts: list[str] = []
        body = [
            *map(self._read, self.features),
            *self._divided(self.decision(), self.features, parts),
        ]
        main = self.block(f"export function {self.name}({parameters}) {{", body)
        members = [
            self.block(
                f"function {name}({self.arguments(tree.used_features)}) {{",
                self._divided(self.rules(tree), tree.used_features, parts),
            )
            for name, tree in self.members.items()
        ]
        comment = [f" * {inert(line)}".rstrip() for line in self.documentation("null and NaN")]
        head = "\n".join([f"// {inert(title(self.schema))}\n", "/**", *comment, " */", main])
        return "\n\n".join([head, *members, *parts, *self.helpers(main)]) + "\n"

    def _divided(
        self, lines: Iterable[str], used: Sequence[Feature], parts: list[str]
    ) -> list[str]:
        """The lines, with each long block moved to a new function in `parts`."""
        blocks: list[list[str]] = [[]]
        for line in lines:
            if line.strip() == self.END:
                inner = blocks.pop()
                if len(inner) > LONGEST_BLOCK:
                    call = f"{self.name}${len(parts) + 1}({self.arguments(used)})"
                    margin = self.INDENT * len(blocks)
                    body = [each.removeprefix(margin) for each in inner]
                    parts.append(self.block(f"function {call} {{", body))
                    inner = [f"{margin}return {call};"]
                blocks[-1] += inner
            blocks[-1].append(line)
            if line.endswith("{"):
                blocks.append([])
        return blocks[0]

    def _read(self, feature: Feature) -> str:
        x, key = self.variables[feature.name], self.literal(feature.name)
        if self.takes_args:
            return f"{x} = {reader(feature)}({x}, {key});"
        is_plain = re.fullmatch(r'"[A-Za-z_]\w*"', key, re.ASCII)
        cell = f"row.{feature.name}" if is_plain else f"row[{key}]"
        if feature.optional and _INHERITED.fullmatch(str(feature.name)):
            cell = f"Object.hasOwn(row, {key}) ? {cell} : null"
        elif feature.optional:
            cell += " ?? null"
        return f"const {x} = {reader(feature)}({cell}, {key});"


def _as_read(feature: Feature, label: Label) -> Label:
    """A category as its reader gives it: `===` tells true from 1, and a number from a BigInt."""
    if isinstance(label, str) or (isinstance(label, float) and not label.is_integer()):
        return label
    return bool(label) if feature.is_flag else int(label)
