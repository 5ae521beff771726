"""A model as a Python module that needs only the standard library."""

import re
from collections.abc import Iterable, Iterator, Sequence
from math import isinf

from dtree_rules.compiler import python_helpers
from dtree_rules.compiler.lowering import Answer, with_stand_ins
from dtree_rules.compiler.plan import Finish, Output, Plan, Signature
from dtree_rules.compiler.procedure import Procedure, reader
from dtree_rules.compiler.spelling import Clause, Gap, title
from dtree_rules.compiler.words import spell
from dtree_rules.model.conditions import AtMost, Condition
from dtree_rules.model.ensemble import Model
from dtree_rules.model.schema import Feature, Label
from dtree_rules.model.texts import needle
from dtree_rules.model.times import as_moment

_GAPS = {
    "number": Gap("isnan({})", "not isnan({})"),
    "category": Gap("{} is None", "{} is not None", passes_negated=True),
    "text": Gap("not {}", "{}", passes_negated=True),
    **dict.fromkeys(["date", "time"], Gap("{} is None", "{} is not None", raises=True)),
}
_FINISHES: dict[Finish, str] = {
    "number": "scores[0]",
    "exp": "exp(scores[0]) if scores[0] < 709.78 else inf",
    "winner": "{}[scores.index(max(scores))]",
    "shares": "tuple(scores)",
    "softmax": "_softmax(scores)",
}


def to_python(
    model: Model, *, output: Output = "label", signature: Signature = "row", name: str = "predict"
) -> str:
    """Source code that defines `predict(row)`, or with `signature="args"` one parameter a column.

    It returns the label or number, the shares of the classes (`"proba"`), or the rule's number.
    """
    return Python(Plan(model, output), name, signature).source()


class Python(Procedure):
    LANGUAGE, AND, OR, NOT = "Python", "and", "or", "not ({})"
    IF, END, STATEMENT, REMARK = "if {}:", "", "{}", "  # {}"
    CHOICE, SCORES = "{then} if {test} else {otherwise}", "scores = [{}]"
    FINISHES, HELPERS, RESERVED = _FINISHES, python_helpers.HELPERS, python_helpers.RESERVED
    prefix = "_"

    def __init__(self, plan: Plan, name: str, signature: Signature) -> None:
        super().__init__(plan, name, signature)
        # A missing value that always acts as an ordinary one is replaced by it, once.
        self.stand_ins = {} if self.takes_args or self.members else with_stand_ins(plan.model)
        # Linters would have `if test: return True` fold into one line, and lose a rule's remark.
        is_boolean = [*map(type, self.schema.classes)] == [bool, bool]
        self.says_yes_or_no = is_boolean and plan.output == "label" and not self.members

    def literal(self, label: Label) -> str:
        if isinstance(label, str):
            return '"' + "".join('\\"' if each == '"' else repr(each)[1:-1] for each in label) + '"'
        return f'float("{label}")' if isinstance(label, float) and isinf(label) else repr(label)

    def gaps(self, feature: Feature) -> Sequence[Gap]:
        is_filled = feature.is_quantity and feature.name in self.stand_ins
        return [] if is_filled else [_GAPS[feature.kind]]

    def compare(self, feature: Feature, x: str, operator: str, bound: float) -> str:
        return f"{x} {operator} {_moment(feature, bound) if feature.clock else self.literal(bound)}"

    def one_of(self, feature: Feature, x: str, labels: Sequence[Label], negated: bool) -> list[str]:
        first, *others = labels
        if others:
            return [
                f"{x} {'not in' if negated else 'in'} {{{', '.join(map(self.literal, labels))}}}"
            ]
        if feature.is_flag:
            return [f"{x} {'is not' if negated else 'is'} {bool(first)}"]
        value = int(first) if isinstance(first, bool) else first  # True == 1, and linters prefer 1
        return [f"{x} {'!=' if negated else '=='} {self.literal(value)}"]

    def has_word(self, x: str, word: str, negated: bool) -> str:
        return f"{self.literal(needle(word))} {'not in' if negated else 'in'} {x}"

    def clause(self, condition: Condition) -> Clause:
        """With arguments, "NaN or at most" is written as "not above", which is quicker."""
        may_turn = self.takes_args and condition.if_missing and isinstance(condition.test, AtMost)
        if may_turn and not self.schema.by_name[condition.feature].clock:
            opposite, joint = super().clause(~condition)
            return Clause(self.NOT.format(opposite) if joint else f"not {opposite}")
        return super().clause(condition)

    def taken(self) -> Iterable[str]:
        clocks = {"date": "datetime", "time": "time"}
        called = [clocks[feature.clock] for feature in self.features if feature.clock]
        return [*python_helpers.TAKEN, *called, *["scores", "exp", "inf"] * bool(self.members)]

    def member_name(self, number: int) -> str:
        return f"_{self.name}_{number}"

    def shares(self, items: str) -> str:
        return f"({items})" if self.schema.classes[1:] else f"({items},)"

    def result(self, leaf: Answer) -> str:
        if self.says_yes_or_no:
            return "YES" if self.plan.result(leaf) else "NO"
        return super().result(leaf)

    def expected(self, feature: Feature) -> str:
        is_unchecked = self.takes_args and feature.kind == "number"
        return "a Python float or int" if is_unchecked else super().expected(feature)

    def source(self) -> str:
        first, *rest = map(_in_docstring, self.documentation("None and NaN"))
        docstring = [f'"""{first}', *rest, '"""'] if rest else [f'"""{first}"""']
        body = list(self._from_args() if self.takes_args else self._from_row())
        parameters = self.arguments(self.features) if self.takes_args else "row"
        function = self.block(f"def {self.name}({parameters}):", docstring + body)
        members = [
            self.block(f"def {name}({self.arguments(tree.used_features)}):", self.rules(tree))
            for name, tree in self.members.items()
        ]
        helpers = self.helpers(*body)
        called = _names(*body) - {*self.variables.values()} | _names(*helpers)
        head = [
            f'"""{_in_docstring(title(self.schema))}"""',
            python_helpers.imports(called),
            "YES, NO = True, False" * self.says_yes_or_no,
        ]
        return "\n\n\n".join(["\n\n".join(filter(None, head)), function, *members, *helpers]) + "\n"

    def _read(self, feature: Feature, value: str) -> str:
        arguments = [value, self.literal(feature.name)]
        if feature.name in self.stand_ins and (median := feature.median) is not None:
            arguments += [f"missing={_moment(feature, median) if feature.clock else spell(median)}"]
        return f"{self.value(feature)} = _{reader(feature)}({', '.join(arguments)})"

    def _from_row(self) -> Iterator[str]:
        for feature in self.features:
            key = self.literal(feature.name)
            yield self._read(feature, f"row.get({key})" if feature.optional else f"row[{key}]")
        yield from self.decision()

    def _from_args(self) -> Iterator[str]:
        """Numbers are checked only once a comparison fails, which costs nothing until then."""
        numbers = [feature for feature in self.features if feature.kind == "number"]
        for feature in self.features:
            x = self.value(feature)
            if reader(feature) == "text":
                yield f"if type({x}) is not str:"
                yield self.INDENT + self._read(feature, x)
            elif feature.kind != "number":
                yield self._read(feature, x)
        if not numbers:
            yield from self.decision()
            return
        yield "try:  # NaN fails every comparison, so it passes a test written with `not`"
        yield from self.indented(self.decision())
        yield "except TypeError:  # None, or not a number"
        yield from self.indented([self._read(each, self.value(each)) for each in numbers])
        # A missing text has become "", which a second reading would take for a text with no words.
        again = [self.value(each) + " or None" * (each.kind == "text") for each in self.features]
        yield f"{self.INDENT}return {self.name}({', '.join(again)})"


def _moment(feature: Feature, seconds: float) -> str:
    is_date = feature.clock == "date"
    fields = list(as_moment(seconds).timetuple()[0 if is_date else 3 : 6])
    while len(fields) > (3 if is_date else 2) and not fields[-1]:
        fields.pop()
    return f"{'datetime' if is_date else 'time'}({', '.join(map(str, fields))})"


def _names(*code: str) -> set[str]:
    return set(re.findall(r"\w+", re.sub(r'"(?:[^"\\\n]|\\.)*"', "", "\n".join(code))))


def _in_docstring(text: str) -> str:
    return text.replace("\\", "\\\\").replace('""', '"\\"')
