"""A model as one C99 header, which allocates nothing."""

import re
from collections.abc import Iterator, Sequence

from dtree_rules.compiler import c_helpers
from dtree_rules.compiler.patterns import DOTTED_I, in_any_case
from dtree_rules.compiler.plan import Finish, Output, Plan
from dtree_rules.compiler.procedure import Procedure
from dtree_rules.compiler.spelling import Gap, inert, title
from dtree_rules.compiler.words import quote, spell
from dtree_rules.model.ensemble import Model
from dtree_rules.model.schema import Feature, Label
from dtree_rules.model.texts import is_unspaced
from dtree_rules.model.times import iso

_NULL = Gap("{} == NULL", "{} != NULL", passes_negated=True)
_TYPES = {str: "const char *", float: "double ", int: "long long ", bool: "bool "}
_UNITS = {"date": " in seconds from 1970, in UTC if zoned", "time": " in seconds from midnight"}
_FINISHES: dict[Finish, str] = {
    "number": "scores[0]",
    "exp": "scores[0] < 709.78 ? exp(scores[0]) : INFINITY",
    "winner": "@classes[@winner(scores)]",
    "shares": "@as_shares(scores)",
    "softmax": "@softmax(scores)",
}


def to_c(model: Model, *, output: Output = "label", name: str = "predict") -> str:
    """A header that defines `predict(const predict_row *row)`, with a field for each column.

    It returns the label or number, the shares of the classes (`"proba"`), or the rule's number.
    """
    return C(Plan(model, output), name).source()


class C(Procedure):
    LANGUAGE, IS_ASCII, SCORES = "C", True, "double scores[] = {{{}}}"
    FINISHES, HELPERS, RESERVED = _FINISHES, c_helpers.HELPERS, c_helpers.RESERVED

    def __init__(self, plan: Plan, name: str) -> None:
        super().__init__(plan, name)
        self.prefix = f"{name}_"

    def literal(self, label: Label) -> str:
        if isinstance(label, float):
            return repr(label).replace("inf", "INFINITY")
        if not isinstance(label, str):
            if abs(label) >= 2**63:
                raise self.refusal(f"the integer {label}", "it needs more than 64 bits")
            return str(label).lower()
        self.require_unicode(label)
        if "\0" in label or len(label.encode()) > 4095:
            raise self.refusal(repr(label[:80]), "a string ends at a NUL, or after 4,095 bytes")
        return '"' + re.sub(r"(?<=\?)\?", r"\\?", "".join(map(_escaped, label))) + '"'  # trigraphs

    def shown(self, label: Label) -> str:
        return quote(label) if isinstance(label, str) else str(label).lower()

    def value(self, feature: Feature) -> str:
        return f"row->{self.variables[feature.name]}"

    def gaps(self, feature: Feature) -> Sequence[Gap]:
        if self._is_text(feature):
            return [_NULL]
        return [Gap("isnan({})", "!isnan({})", passes_negated=not feature.is_quantity)]

    def compare(self, feature: Feature, x: str, operator: str, bound: float) -> str:
        remark = f" /* {iso(bound, feature.clock)} */" if feature.clock else ""
        return f"{x} {operator} {self.literal(bound)}{remark}"

    def one_of(self, feature: Feature, x: str, labels: Sequence[Label], negated: bool) -> list[str]:
        if self._is_text(feature):
            return [f"{'!' * negated}{self.prefix}is({x}, {self.literal(c)})" for c in labels]
        if large := [code for code in labels if isinstance(code, int) and abs(code) >= 2**53]:
            raise self.refusal(f"the category {large[0]} of {feature.name!r}", "fields are doubles")
        return [f"{x} {'!=' if negated else '=='} {self.literal(code)}" for code in labels]

    def has_word(self, x: str, word: str, negated: bool) -> str:
        if DOTTED_I in word:
            raise self.refusal(f"the word {word!r}", "its capital is of another length")
        helper = "contains" if is_unspaced(word) else "has_word"
        return f"{'!' * negated}{self.prefix}{helper}({x}, {self.literal(in_any_case(word))})"

    def arguments(self, features: Sequence[Feature]) -> str:
        return "row"

    def shares(self, items: str) -> str:
        return f"({self.prefix}shares){{{{{items}}}}}"

    def source(self) -> str:
        shares, classes = f"{self.prefix}shares ", self.schema.classes
        returns = {"rule": "int ", "proba": shares}.get(self.plan.output)
        returns = returns or _TYPES[self.class_type if classes else float]
        members = [
            self._function(shares if self.plan.gives_shares else "double ", name, self.rules(tree))
            for name, tree in self.members.items()
        ]
        function = self._function(returns, self.name, self.decision())
        code = [*members, f"// {inert(f'Return {self.summary()}.')}\n{function}"]
        parts = [*self._declarations(), *self.helpers(*code)[::-1], *code]
        return c_helpers.HEADER.format(
            title=inert(title(self.schema)),
            guard=f"DTREE_RULES_{self.name}_H",
            body="\n\n".join(parts),
        )

    def _declarations(self) -> Iterator[str]:
        fields = [
            f"{_TYPES[str if self._is_text(f) else float]}{self.variables[f.name]};"
            f" // {inert(spell(f.name))}: {inert(self.expected(f))}{_UNITS.get(f.kind, '')}."
            for f in self.features
        ]
        opening = (
            "// Set every field. NAN and NULL count as missing. Text is UTF-8.\ntypedef struct {"
        )
        yield f"{self.block(opening, fields or ['char unused;'])} {self.prefix}row;"
        classes = self.schema.classes
        if classes and (self.members or self.plan.output == "proba"):
            yield f"enum {{ {self.prefix}class_count = {len(classes)} }};"
            yield f"typedef struct {{ double of[{self.prefix}class_count]; }} {self.prefix}shares;"
        if classes and self.members and self.plan.output == "label":
            items = ", ".join(map(self.literal, classes))
            yield f"static {_TYPES[self.class_type]}const {self.prefix}classes[] = {{{items}}};"

    def _function(self, returns: str, name: str, body: Iterator[str]) -> str:
        lines = list(body)
        is_used = any(re.match(r'[^"]*(row->|\(row\))', line) for line in lines)
        opening = f"static inline {returns}{name}(const {self.prefix}row *row) {{"
        return self.block(opening, lines if is_used else ["(void)row;", *lines])

    def _is_text(self, feature: Feature) -> bool:
        return not feature.is_quantity and self.kind_of(feature) is str


def _escaped(character: str) -> str:
    if character.isprintable():
        return "\\" * (character in '"\\') + character
    return "".join(f"\\{byte:03o}" for byte in character.encode())
