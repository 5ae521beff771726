"""A model for people to read."""

from collections.abc import Iterator, Mapping
from typing import Literal

from dtree_rules.compiler.lowering import Answer, lower, with_stand_ins
from dtree_rules.compiler.words import evidence, listing, phrase, plural, quantity, spell, verdict
from dtree_rules.errors import not_among
from dtree_rules.model.ensemble import Ensemble, Model
from dtree_rules.model.rules import to_rules
from dtree_rules.model.schema import Feature, Name
from dtree_rules.model.tree import Tree


def to_text(model: Model, *, style: Literal["rules", "nested"] = "rules") -> str:
    """Numbered rules with their support and confidence, or the same as nested if and else."""
    styles = {"rules": _rules, "nested": _nested}
    if style not in styles:
        raise not_among("style", style, styles)
    covered = with_stand_ins(model)
    lines = [f"Rules for {spell(model.schema.target)}"]
    if isinstance(model, Ensemble):
        lines[0] += f": {_combination(model)}"
        for number, tree in enumerate(model.trees, 1):
            lines += ["", f"Tree {number}", *styles[style](tree, covered)]
    else:
        lines += ["", *styles[style](model, covered)]
    if covered:
        lines += ["", remark_on_missing(covered)]
    return "\n".join(lines) + "\n"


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


def _rules(tree: Tree, covered: Mapping[Name, Feature]) -> Iterator[str]:
    rules = to_rules(tree)
    for rule in rules:
        follows = tree.ordered and rule.number > 1
        lead = "else" if follows else "always"
        if rule.conditions:
            test = phrase(tree.schema, rule.conditions, covered)
            lead = f"{'elif' if follows else 'if'} {test} then"
        outcome = f"{verdict(tree.schema, rule.summary)}  ({evidence(rule.summary)})"
        yield f"{rule.number:>{len(str(len(rules)))}}. {lead} {outcome}"


def _nested(tree: Tree, covered: Mapping[Name, Feature]) -> Iterator[str]:
    previous = -1
    for statement in lower(tree):
        indent, follows_block = "    " * statement.level, statement.level < previous
        previous = statement.level
        if isinstance(statement, Answer):
            if follows_block:
                yield f"{indent}else:"
            outcome = verdict(tree.schema, statement.summary)
            remark = f"rule {statement.rule}: {evidence(statement.summary)}"
            yield f"{indent}{'    ' * follows_block}{outcome}  ({remark})"
        else:
            test = phrase(tree.schema, statement.when, covered)
            keyword = "elif" if follows_block else "if"
            yield f"{indent}{keyword} {f'not ({test})' if statement.unless else test}:"


def remark_on_missing(covered: Mapping[Name, Feature]) -> str:
    names: dict[str, list[str]] = {}
    for feature in covered.values():
        other = "empty" if feature.kind == "text" else "an unseen category"
        stand_in = other if feature.median is None else quantity(feature, feature.median)
        names.setdefault(stand_in, []).append(spell(feature.name))
    parts = (f"{listing(group, 'or')} as {stand_in}" for stand_in, group in names.items())
    return f"If missing, treat {'; '.join(parts)}."
