"""A model as functions, in any language that has statements."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import cast, get_args

from dtree_rules.compiler.identifiers import identifiers
from dtree_rules.compiler.lowering import Answer, If, lower
from dtree_rules.compiler.plan import Combination, Finish, Plan, Signature
from dtree_rules.compiler.spelling import Speller
from dtree_rules.compiler.words import listing
from dtree_rules.errors import DtreeError, not_among
from dtree_rules.model.ensemble import trees_of
from dtree_rules.model.schema import Feature, Label
from dtree_rules.model.tree import Tree


class Procedure(Speller):
    """The templates are those of the C family, and a target overrides what differs."""

    INDENT = "    "
    IF, END, STATEMENT, REMARK = "if ({}) {{", "}", "{};", " // {}"
    CHOICE = "{test} ? {then} : {otherwise}"
    LIST = "[{}]"
    SCORES: str
    """Declares the array `scores`, given its items."""
    FINISHES: Mapping[Finish, str]
    """Expressions on `scores`. In them, @ is the helpers' prefix and {} the list of classes."""
    HELPERS: Mapping[str, str]
    """Source by name, with @ for the prefix. Each calls only later ones. Forests need `add`."""
    RESERVED: frozenset[str]
    """What a generated name must not be."""
    IS_ASCII = False
    prefix = ""

    def __init__(self, plan: Plan, name: str, signature: Signature = "row") -> None:
        super().__init__(plan.model.schema)
        if signature not in get_args(Signature):
            raise not_among("signature", signature, get_args(Signature))
        is_legal = name.isidentifier() and (name.isascii() or not self.IS_ASCII)
        if not is_legal or name in self.RESERVED or (plan.combination and name == "scores"):
            raise DtreeError(f"{name!r} cannot name a function in the generated {self.LANGUAGE}.")
        self.plan, self.name, self.takes_args = plan, name, signature == "args"
        self.features = plan.model.used_features
        members = trees_of(plan.model) if plan.combination else ()
        self.members = {self.member_name(n): tree for n, tree in enumerate(members, 1)}
        self.variables = identifiers(
            [feature.name for feature in self.features],
            {*self.taken(), name, *self.members},
            is_ascii=self.IS_ASCII,
        )

    @abstractmethod
    def source(self) -> str: ...

    def taken(self) -> Iterable[str]:
        """What a column's variable must not be called."""
        return self.RESERVED

    def member_name(self, number: int) -> str:
        return f"{self.name}_{number}"

    def value(self, feature: Feature) -> str:
        return self.variables[feature.name]

    def arguments(self, features: Sequence[Feature]) -> str:
        return ", ".join([self.variables[feature.name] for feature in features])

    def shares(self, items: str) -> str:
        return self.LIST.format(items)

    def result(self, leaf: Answer) -> str:
        if self.plan.gives_shares:
            return self.shares(", ".join(map(self.literal, leaf.summary.outputs)))
        return self.literal(self.plan.result(leaf))

    def decision(self) -> Iterator[str]:
        """The statements that answer, once the values have been read."""
        if self.plan.combination:
            return map(self.STATEMENT.format, self._combined(self.plan.combination))
        return self.rules(*trees_of(self.plan.model))

    def _combined(self, combination: Combination) -> Iterator[str]:
        starts, slots, divisor, finish = combination
        yield self.SCORES.format(", ".join(map(self.literal, starts)))
        for (name, tree), slot in zip(self.members.items(), slots, strict=True):
            call = f"{name}({self.arguments(tree.used_features)})"
            yield (
                f"{self.prefix}add(scores, {call})" if slot is None else f"scores[{slot}] += {call}"
            )
        if divisor > 1:
            yield from (f"scores[{slot}] /= {divisor}" for slot in range(len(starts)))
        classes = self.LIST.format(", ".join(map(self.literal, self.schema.classes)))
        yield "return " + self.FINISHES[finish].replace("@", self.prefix).replace("{}", classes)

    def rules(self, tree: Tree) -> Iterator[str]:
        """A lone tree remarks on each rule. An ensemble's trees are many, so they are brief."""
        is_brief, level = bool(self.members), 0
        pending = list(lower(tree, is_terse=is_brief))[::-1]
        while pending:
            statement = pending.pop()
            if self.END and statement.level < level:
                yield self.INDENT * statement.level + self.END
            level = statement.level
            if isinstance(statement, Answer):
                line = self.STATEMENT.format(f"return {self.result(statement)}")
                if not is_brief:
                    line += self.REMARK.format(statement.remark)
            elif is_brief and not (isinstance(pending[-1], If) or isinstance(pending[-2], If)):
                then, otherwise = [self.result(cast(Answer, pending.pop())) for _ in range(2)]
                choice = self.CHOICE.format(
                    test=self.test(statement), then=then, otherwise=otherwise
                )
                line = self.STATEMENT.format(f"return {choice}")
            else:
                line = self.IF.format(self.test(statement))
            yield self.INDENT * level + line

    def block(self, opening: str, body: Iterable[str]) -> str:
        return "\n".join([opening, *self.indented(body), *filter(None, [self.END])])

    def indented(self, lines: Iterable[str]) -> list[str]:
        return [line and self.INDENT + line for line in lines]

    def helpers(self, *code: str) -> list[str]:
        """The definitions of the helpers that this code calls."""
        calls, needed = ["\n".join(code)], []
        for name, source in self.HELPERS.items():
            definition = source.strip().replace("@", self.prefix)
            if any(f"{self.prefix}{name}(" in each for each in calls):
                needed.append(definition)
                calls.append(definition)
        return needed

    def shown(self, label: Label) -> str:
        """A label in a remark."""
        return self.literal(label)

    def summary(self) -> str:
        """What the function returns, in words."""
        classes = list(map(self.shown, self.schema.classes))
        return {
            "label": some(classes) if classes else "the predicted number",
            "proba": f"the shares of {listing(classes or [''])}, in that order",
            "rule": "the number of the rule that applies",
        }[self.plan.output]

    def documentation(self, missing: str) -> list[str]:
        lines = [f"Return {self.summary()}."]
        if self.features:
            takes = "The arguments are" if self.takes_args else "The row maps"
            lines += ["", f"{takes} these columns. {missing} count as missing.", ""]
        for feature in self.features:
            name = self.shown(feature.name)
            name = f"{self.variables[feature.name]} ({name})" if self.takes_args else name
            lines.append(f"{self.INDENT}{name}: {self.expected(feature)}")
        return lines

    def expected(self, feature: Feature) -> str:
        """What a column holds, in words."""
        if feature.kind == "category":
            return some(list(map(self.shown, feature.categories)) or ["anything"])
        return "text" if feature.kind == "text" else f"a {feature.kind}"


def reader(feature: Feature) -> str:
    """The helper that checks the feature's values, in a language without declared types."""
    if feature.kind != "category":
        return "words" if feature.kind == "text" else feature.kind
    if feature.takes_text:
        return "label" if feature.takes_numbers else "text"
    return "flag" if feature.is_flag else "code"


def some(items: list[str]) -> str:
    return listing(items if len(items) <= 6 else [*items[:5], f"{len(items) - 5:,} others"], "or")
