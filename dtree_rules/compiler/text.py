"""A model for people to read."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from math import floor
from typing import Any, Literal

from attrs import evolve

from dtree_rules.compiler.footer import footer_lines
from dtree_rules.compiler.lowering import Answer, lower, with_stand_ins
from dtree_rules.compiler.words import (
    evidence,
    listing,
    phrase,
    plural,
    quantity,
    spell,
    spell_column,
    verdict,
)
from dtree_rules.errors import not_among
from dtree_rules.model.ensemble import Ensemble, Model, trees_of
from dtree_rules.model.leaf_sets import UNSEEN
from dtree_rules.model.rules import Rule, to_rules
from dtree_rules.model.schema import Feature, Name, Schema
from dtree_rules.model.summaries import Mean, Summary, answer
from dtree_rules.model.tree import Tree

LONGEST_NUMBER = 10
STAND_INS = {"text": "empty", "category": "an unseen category"}


def to_text(
    model: Model, *, style: Literal["rules", "nested"] = "rules", footer: bool = True
) -> str:
    """Numbered rules with their support and confidence, or the same as nested if and else.

    One tree's numbered rules end in a `footer`, from which `from_text` restores columns and counts.
    """
    if style not in ("rules", "nested"):
        raise not_among("style", style, ("rules", "nested"))
    if isinstance(model, Tree) and style == "rules":
        rules = _as_printed(model)
        covered = _with_stand_ins(model.schema, rules)
        body = [list(_rules(model, rules, covered))]
        ending = list(footer_lines(model, rules, covered)) if footer else []
    else:
        covered, ending = with_stand_ins(model), []
        if style == "rules":
            body = [list(_rules(tree, _as_printed(tree), covered)) for tree in trees_of(model)]
        else:
            body = [list(_nested(tree, covered)) for tree in trees_of(model)]
    title = f"Rules for {spell(model.schema.target)}"
    if isinstance(model, Ensemble):
        title += f": {_combination(model)}"
        body = [[f"Tree {number}", *lines] for number, lines in enumerate(body, 1)]
    parts = [[title], *body, [remark_on_missing(covered)] if covered else [], ending]
    return "\n\n".join("\n".join(lines) for lines in parts if lines) + "\n"


def _combination(model: Ensemble) -> str:
    trees, classes = plural(len(model.trees), "tree"), list(map(spell, model.schema.classes))
    if not model.base:
        return f"the mean of the {'class shares' if classes else 'numbers'} of {trees}"
    if model.link == "softmax":
        starts = (f"{name} from {spell(x)}" for name, x in zip(classes, model.base, strict=True))
        return f"the highest score, where {trees} add in turn to {listing(starts)}"
    total = f"{spell(model.base[0])} plus the sum of {trees}"
    if model.link == "logistic":
        return f"{classes[1]} if {total} is above 0, else {classes[0]}"
    return f"exp({total})" if model.link == "exp" else total


def _as_printed(tree: Tree) -> Sequence[Rule]:
    *others, last = rules = to_rules(tree)
    return [*others, evolve(last, conditions=())] if tree.is_first_match else rules


def _with_stand_ins(schema: Schema, rules: Iterable[Rule]) -> dict[Name, Feature]:
    """As `with_stand_ins`, but from the rules alone, since a reader sees no more of the tree."""
    follows: dict[Name, bool] = {}
    for rule in rules:
        for name, group in groupby(rule.conditions, lambda condition: condition.feature):
            tests, value = list(group), stand_in(schema.by_name[name])
            agrees = all(c.holds({name: value}) for c in tests) == all(c.if_missing for c in tests)
            follows[name] = agrees and follows.get(name, value is not None)
    return {feature.name: feature for feature in schema.features if follows.get(feature.name)}


def stand_in(feature: Feature) -> Any:
    """The value that the remark on missing values names for this column."""
    if not feature.is_quantity:
        return "" if feature.kind == "text" else UNSEEN
    return feature.median and (floor(feature.median) if feature.clock else feature.median)


def _rules(tree: Tree, rules: Sequence[Rule], covered: Mapping[Name, Feature]) -> Iterator[str]:
    for rule in rules:
        follows = tree.is_first_match and rule.number > 1
        lead = "else" if follows else "always"
        if rule.conditions:
            test = phrase(tree.schema, rule.conditions, covered)
            lead = f"{'elif' if follows else 'if'} {test} then"
        outcome = _outcome(tree.schema, rule.summary)
        yield f"{rule.number:>{len(str(len(rules)))}}. {lead} {outcome}"


def _outcome(schema: Schema, summary: Summary, preface: str = "") -> str:
    """The answer and its evidence. A long number is rounded, and given in full at the end."""
    shown, remark = spell(answer(schema, summary)), evidence(summary)
    if isinstance(summary, Mean) and len(shown) > LONGEST_NUMBER:
        exact, shown = shown, verdict(schema, summary)
        remark += f", exactly {exact}" * (float(shown) != summary.value)
    return f"{shown}  ({preface}{remark})"


def _nested(tree: Tree, covered: Mapping[Name, Feature]) -> Iterator[str]:
    previous = -1
    for statement in lower(tree):
        indent, follows_block = "    " * statement.level, statement.level < previous
        previous = statement.level
        if isinstance(statement, Answer):
            if follows_block:
                yield f"{indent}else:"
            outcome = _outcome(tree.schema, statement.summary, f"rule {statement.rule}: ")
            yield f"{indent}{'    ' * follows_block}{outcome}"
        else:
            test = phrase(tree.schema, statement.when, covered)
            keyword = "elif" if follows_block else "if"
            yield f"{indent}{keyword} {f'not ({test})' if statement.unless else test}:"


def remark_on_missing(covered: Mapping[Name, Feature]) -> str:
    names: dict[str, list[str]] = {}
    for feature in covered.values():
        value = STAND_INS.get(feature.kind) or quantity(feature, stand_in(feature))
        names.setdefault(value, []).append(spell_column(feature.name))
    parts = (f"{listing(group, 'or')} as {value}" for value, group in names.items())
    return f"If missing, treat {'; '.join(parts)}."
