"""The question in a box, and the conditions on the edges that leave it."""

from collections.abc import Container, Iterator

from attrs import evolve

from dtree_rules.compiler.words import predicate, spell
from dtree_rules.model.conditions import Condition, OneOf
from dtree_rules.model.nodes import Branch, When
from dtree_rules.model.schema import Name, Schema
from dtree_rules.model.spans import is_switch, union
from dtree_rules.model.tree import is_spare

LISTED_VALUES = 6


def columns_tested(branch: Branch) -> set[Name]:
    return {condition.feature for case in branch.cases for condition in case.when}


def question(branch: Branch) -> str:
    column, *others = columns_tested(branch)
    if not others:
        return spell(column)
    return "first that holds" if len(branch.cases) > 1 else "all hold?"


def edge_words(schema: Schema, branch: Branch, settled: Container[Name]) -> Iterator[str]:
    is_one_column, is_disjoint = len(columns_tested(branch)) == 1, is_switch(branch)

    def say(when: When) -> str:
        if is_one_column:
            return " and ".join(_brief_predicate(schema, each, settled) for each in when)
        return "\nand ".join(
            f"{spell(each.feature)} {_brief_predicate(schema, each, settled)}" for each in when
        )

    for place, case in enumerate(branch.cases):
        yield "else if " * (place > 0 and not is_disjoint) + say(case.when)
    if is_spare(branch):
        return
    match [condition for case in branch.cases for condition in case.when]:
        case [only]:
            yield say((~only,))
        case tests if is_disjoint:
            yield say((~union(tests),))
        case _:
            yield "otherwise"


def _brief_predicate(schema: Schema, condition: Condition, settled: Container[Name]) -> str:
    feature = schema.by_name[condition.feature]
    values = feature.in_order(condition.test.values) if isinstance(condition.test, OneOf) else ()
    if len(values) <= LISTED_VALUES:
        return predicate(feature, condition, condition.feature in settled)
    listed = values[: LISTED_VALUES - 1]
    text = predicate(feature, evolve(condition, test=OneOf(listed)), condition.feature in settled)
    return f", … {len(values) - len(listed):,} more}}".join(text.rsplit("}", 1))
