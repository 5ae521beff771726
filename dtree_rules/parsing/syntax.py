"""From lines of text to what they say. Names and values stay as they were typed."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any, NamedTuple

from attrs import Factory, define
from lark import Lark, Transformer, UnexpectedInput, v_args

from dtree_rules.errors import DtreeError


class Clause(NamedTuple):
    column: str
    operator: str
    """One of <, <=, >, >=, in, contains and present."""
    operands: tuple[str, ...] = ()
    negated: bool = False
    or_missing: bool = False


class RuleLine(NamedTuple):
    lead: str
    """One of if, elif, else and always."""
    clauses: tuple[Clause, ...]
    answer: str
    remark: str


class ColumnEntry(NamedTuple):
    name: str
    categories: tuple[str, ...] | None
    settings: tuple[str, ...]


@define
class Document:
    """The lines of each sort, by their numbers."""

    rules: dict[int, RuleLine] = Factory(dict)
    title: dict[int, str] = Factory(dict)
    stand_ins: dict[int, list[tuple[str, str]]] = Factory(dict)
    columns: dict[int, tuple[ColumnEntry | int, ...]] = Factory(dict)
    """A number stands for so many unused columns."""
    answers: dict[int, tuple[str, ...] | None] = Factory(dict)
    """None stands for numbers."""
    counts: dict[int, str] = Factory(dict)


@contextmanager
def on_line(number: int) -> Iterator[None]:
    try:
        yield
    except DtreeError as error:
        raise DtreeError(f"Line {number}: {error}") from None


def parse(text: str) -> Document:
    lines = re.split(r"\r\n?|\n", text.removeprefix("\ufeff"))
    if "Tree 1" in lines:
        raise DtreeError("This is the text of an ensemble, which cannot be read back. Use JSON.")
    document = Document()
    for number, line in enumerate(lines, 1):
        with on_line(number):
            try:
                said: Any = _parser().parse(line)
            except UnexpectedInput as error:
                raise DtreeError(_complaint(line, error)) from None
        if said:
            sort, content = said
            getattr(document, sort)[number] = content
    return document


@cache
def _parser() -> Lark:
    return Lark.open("grammar.lark", rel_to=__file__, parser="lalr", transformer=_Reader())


_SIGNS = {"≤": "<=", "≥": ">="}
_MIRRORED = str.maketrans("<>≤≥", "><≥≤")
Clauses = list[Clause]
Said = tuple[str, Any]


@v_args(inline=True)
class _Reader(Transformer[str, Any]):
    def compare(self, column: str, operator: str, value: str) -> Clauses:
        return [Clause(str(column), _SIGNS.get(operator, str(operator)), (str(value),))]

    def between(self, low: str, left: str, column: str, right: str, high: str) -> Clauses:
        mirrored = left.translate(_MIRRORED)
        return self.compare(column, mirrored, low) + self.compare(column, right, high)

    def equals(self, column: str, operator: str, label: str) -> Clauses:
        return self.is_label(column, not operator.startswith("="), label)

    def is_label(self, column: str, negation: object, label: str) -> Clauses:
        return self.among(column, negation, (str(label),))

    def among(self, column: str, negation: object, labels: tuple[str, ...]) -> Clauses:
        return [Clause(str(column), "in", labels, bool(negation))]

    def is_missing(self, column: str, negation: object) -> Clauses:
        return [Clause(str(column), "present", (), not negation, not negation)]

    def has_word(self, column: str, verb: str, word: str) -> Clauses:
        return [Clause(str(column), "contains", (str(word),), verb.lower() == "lacks")]

    def clause(self, tests: Clauses, or_missing: object) -> Clauses:
        return [test._replace(or_missing=True) for test in tests] if or_missing else tests

    def when(self, *parts: Clauses) -> tuple[Clause, ...]:
        return tuple([clause for part in parts for clause in part])

    def labels(self, *labels: str) -> tuple[str, ...]:
        return tuple(map(str, labels))

    settings = labels

    def rule(self, lead: Any, when: tuple[Clause, ...], answer: str, remark: str | None) -> Said:
        return "rules", RuleLine(lead.type.lower(), when, str(answer), str(remark or ""))

    def last_rule(self, lead: Any, answer: str, remark: str | None) -> Said:
        return self.rule(lead, (), answer, remark)

    def title(self, target: str) -> Said:
        return "title", str(target)

    def stand_in(self, *parts: str) -> list[tuple[str, str]]:
        return [(str(name), parts[-1].strip().removesuffix(".")) for name in parts[:-1]]

    def stand_ins(self, *groups: list[tuple[str, str]]) -> Said:
        return "stand_ins", [pair for group in groups for pair in group]

    def column(self, name: str, categories: Any, settings: Any) -> ColumnEntry:
        return ColumnEntry(str(name), categories, settings or ())

    def columns(self, *entries: ColumnEntry | str) -> Said:
        return "columns", tuple(int(x[1:].split()[0]) if isinstance(x, str) else x for x in entries)

    def answers(self, classes: tuple[str, ...] | None = None) -> Said:
        return "answers", classes

    def counts(self, line: str) -> Said:
        return "counts", line.partition(":")[2]

    def blank(self) -> None:
        return None


_ADVICE = {
    r"^\S+\.txt$": "Give the text itself, not the name of its file.",
    r"^tree$": "If this is a model of LightGBM, convert it first.",
    r"^\s*if .*:$|\(rule \d+: ": "The nested style cannot be read back; numbered rules can.",
    r"\d,\d+\b(?! row)": "Write numbers with a decimal point and no commas.",
    r"\bor\b(?! missing).*\bthen\b": "For 'or', write two rules, or a set: plan in {basic, gold}.",
    r"^[\s\d.]*(if|elif)\b(?!.*\bthen\b)": "A rule is one line: if CONDITIONS then ANSWER.",
    r"^(?![\s\d.)]*(if|el|always|other|rules|columns|answers))": "A rule starts with if, elif or "
    "else, and a comment with #.",
    "": "Tests look like: age <= 30, plan is basic, plan in {basic, gold}. A name or value that "
    "holds punctuation, or a word such as 'and', 'in' or 'not', goes in double quotes, and a "
    "note after #.",
}


def _complaint(line: str, error: UnexpectedInput) -> str:
    ends_early = getattr(getattr(error, "token", None), "type", "") == "$END"
    rest = line[error.pos_in_stream :].strip()
    excerpt = rest[:30] + "…" * (len(rest) > 30)
    fault = "it ends too soon" if ends_early else f"cannot read {excerpt!r}"
    symptom = next(key for key in _ADVICE if re.search(key, line[:2000], re.IGNORECASE))
    return f"{fault}. {_ADVICE[symptom]}"
