"""From a parsed text to its schema and rules."""

import re
from typing import NamedTuple

from attrs import evolve

from dtree_rules.compiler.words import rounded
from dtree_rules.errors import DtreeError
from dtree_rules.limits import MOST_CLASSES, require_at_most
from dtree_rules.model.nodes import When
from dtree_rules.model.schema import Label, Name, Schema, sorted_labels
from dtree_rules.model.spans import conditions_of, within
from dtree_rules.parsing.columns import Columns
from dtree_rules.parsing.syntax import Document, RuleLine, on_line
from dtree_rules.parsing.values import Roster, is_number, label_of, name_of, quantity_of

LARGEST_ANSWER = 1e150


class Draft(NamedTuple):
    """A rule that has no counts yet."""

    line: int
    lead: str
    when: When
    answer: Label


def read(document: Document) -> tuple[Schema, list[Draft], set[Name]]:
    """The schema, the rules, and the columns that the remark on missing values covers."""
    if not document.rules:
        raise DtreeError("There are no rules. One looks like: if age <= 30 then refuse")
    for what, lines in {"title": [*document.title], "Answers line": [*document.answers]}.items():
        if len(lines) > 1:
            raise DtreeError(f"Line {max(lines)}: this is a second {what}. Keep one.")
    target: Name = "target"
    for line, typed in document.title.items():
        with on_line(line):
            target = name_of(typed)
    columns, classes, drafts = Columns(document), _classes(document), []
    for line, rule in document.rules.items():
        with on_line(line):
            when = conditions_of(within({}, columns.conditions(rule.clauses)))
            label = classes.find(label_of(rule.answer), rule.answer, line) if classes else None
            drafts.append(Draft(line, rule.lead, when, _number(rule) if label is None else label))
    require_at_most(MOST_CLASSES, len(classes.known) if classes else 0, "The text", "answers")
    schema = Schema(columns.features, target, classes.known if classes else ())
    if not document.answers:
        schema = evolve(schema, classes=sorted_labels(schema.classes))
    return schema, drafts, columns.covered


def _classes(document: Document) -> Roster | None:
    """None for regression. Unless the text says, that is if the answers have fractions or an sd."""
    where = "the Answers line"
    for line, listed in document.answers.items():
        with on_line(line):
            return None if listed is None else Roster("answer", map(label_of, listed), where)
    rules = document.rules.values()
    has_fractions = any("." in rule.answer or " sd " in rule.remark for rule in rules)
    if has_fractions and all(is_number(rule.answer) for rule in rules):
        return None
    return Roster("answer", (), where)


def _number(rule: RuleLine) -> float:
    """The digits in the remark apply only while the answer is still their rounding."""
    value = quantity_of(rule.answer)
    if found := re.search(r"exactly\s+([^\s)]+)", rule.remark):
        exact = quantity_of(found[1])
        value = exact if float(rounded(exact)) == value else value
    if abs(value) > LARGEST_ANSWER:
        raise DtreeError(f"an answer may be at most {LARGEST_ANSWER:g}.")
    return value
