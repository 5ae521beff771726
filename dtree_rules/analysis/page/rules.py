"""The lines of the page's rule table and of its tree."""

from collections import Counter
from collections.abc import Container, Iterator
from itertools import accumulate, count, groupby
from math import sqrt
from typing import NamedTuple

from dtree_rules.analysis.evaluation import Evaluation
from dtree_rules.analysis.evaluation.checks import RuleCheck
from dtree_rules.analysis.evaluation.wording import measure_cells
from dtree_rules.compiler.dot.colours import GREY, PALETTE
from dtree_rules.compiler.words import evidence, percent, phrase, rounded, verdict
from dtree_rules.model.nodes import Branch, Leaf, Node, children
from dtree_rules.model.rules import to_rules
from dtree_rules.model.schema import Name, Schema
from dtree_rules.model.spans import is_switch, union
from dtree_rules.model.summaries import Mean, Summary
from dtree_rules.model.tree import Tree

LINES_SHOWN_AT_FIRST = 24


class Cell(NamedTuple):
    text: str
    key: float | None
    """What the column is sorted by."""
    note: str = ""


class Answer(NamedTuple):
    text: str
    key: float
    colour: str | None


class Row(NamedTuple):
    number: int
    clauses: list[str]
    answer: Answer
    cells: list[Cell]
    flags: tuple[str, ...]


class Line(NamedTuple):
    level: int
    condition: str
    answer: Answer
    evidence: str
    rule: int | None
    """None at a split."""
    is_open: bool = False


def table(tree: Tree, covered: Container[Name], evaluation: Evaluation | None) -> Iterator[Row]:
    for rule in to_rules(tree):
        by_column = groupby(rule.conditions, lambda condition: condition.feature)
        clauses = [phrase(tree.schema, list(group), covered) for _, group in by_column]
        cells, flags = _training(rule.summary), tuple[str, ...]()
        if evaluation:
            check = evaluation.rules[rule.number - 1]
            cells, flags = cells + _on_the_table(check), check.flags
        yield Row(rule.number, clauses, _answer(tree.schema, rule.summary), cells, flags)


def outline(tree: Tree, covered: Container[Name]) -> Iterator[Line]:
    """A line for each node below the root. The first levels are open."""
    lines, numbers = [], count(1)
    pending: list[tuple[int, str, Node]] = [(-1, "", tree.root)]
    while pending:
        level, condition, node = pending.pop()
        answer, rule, remark = _answer(tree.schema, node.summary), None, evidence(node.summary)
        if isinstance(node, Leaf):
            rule = next(numbers)
        else:
            ways = zip(_ways(tree.schema, node, covered), children(node), strict=True)
            pending += reversed([(level + 1, *way) for way in ways])
            if node.summary.rows:
                remark = f"{'mostly' if tree.schema.classes else 'mean'} {answer.text}: {remark}"
        lines.append(Line(level, condition, answer, remark, rule))
    widths = Counter(line.level for line in lines[1:])  # a level first occurs after those above it
    levels = sum(total <= LINES_SHOWN_AT_FIRST for total in accumulate(widths.values()))
    return (line._replace(is_open=line.level + 1 < levels) for line in lines[1:])


def _ways(schema: Schema, branch: Branch, covered: Container[Name]) -> list[str]:
    whens, is_disjoint = [case.when for case in branch.cases], is_switch(branch)
    ways = [phrase(schema, when, covered) for when in whens]
    if whens[0][1:] or (whens[1:] and not is_disjoint):
        return [ways[0], *(f"else if {way}" for way in ways[1:]), "otherwise"]
    taken = union([when[0] for when in whens]) if whens[1:] else whens[0][0]
    return [*ways, phrase(schema, [~taken], covered)]


def _answer(schema: Schema, summary: Summary) -> Answer:
    if isinstance(summary, Mean):
        return Answer(verdict(schema, summary), summary.value, None)
    colour = PALETTE[summary.winner] if len(schema.classes) <= len(PALETTE) else GREY
    return Answer(verdict(schema, summary), summary.winner, colour)


def _training(summary: Summary) -> list[Cell]:
    unknown = Cell("-", None)
    rows = Cell(f"{summary.rows:,}", summary.rows) if summary.counted else unknown
    if isinstance(summary, Mean):
        spread = sqrt(summary.variance)
        return [rows, Cell(rounded(spread, 3), spread) if spread else unknown]
    return [rows, Cell(percent(summary.confidence), summary.confidence) if rows.key else unknown]


def _on_the_table(check: RuleCheck) -> list[Cell]:
    coverage, its_interval, _, quality, interval, _ = measure_cells(check)
    measure = check.precision or check.rmse
    return [
        Cell(coverage, check.rows, its_interval),
        Cell(quality, measure.value if measure else None, interval),
    ]
