"""The textbook's nested dict: `{column: {value: subtree or answer}}`.

A multiway split is keyed by its values, with None for missing. Any other split has tests for
keys, such as `<= 2.5` and `> 2.5 or missing`, or `in ["a"]` and `not in ["a"]`.
"""

import json
import re
from collections.abc import Mapping, Sequence
from math import isfinite
from typing import Any

from dtree_rules.errors import DtreeError
from dtree_rules.model.conditions import AtMost, Condition, OneOf, Present, Test, is_missing
from dtree_rules.model.nodes import Branch, Case, Leaf, Node, refold
from dtree_rules.model.schema import Feature, Label, Name, Schema, Task, as_label, sorted_labels
from dtree_rules.model.spans import is_switch
from dtree_rules.model.summaries import ClassCounts, Mean, answer, pooled
from dtree_rules.model.tree import Tree, fold, is_spare

_KEY = re.compile(r"(<=|>|in|not in|is missing|is not missing) ?(.*?)( or missing)?", re.DOTALL)


def to_dict(model: Tree) -> Any:
    """The tree as nested dicts. Counts, and leaves kept for unseen categories, are left out."""

    def nest(node: Node, below: Sequence[Any]) -> Any:
        if isinstance(node, Leaf):
            return answer(model.schema, node.summary)
        tests = [case.when[0] for case in node.cases]
        if is_switch(node) and (is_spare(node) or node.otherwise == Leaf(node.summary)):
            pairs = zip(tests, below, strict=False)
            return {tests[0].feature: {key: then for test, then in pairs for key in _values(test)}}
        if any(len(case.when) > 1 for case in node.cases):
            raise DtreeError("A nested dict cannot hold a case with several conditions.")
        rest = below[-1]
        for test, then in reversed(list(zip(tests, below, strict=False))):
            rest = {test.feature: {_key(test): then, _key(~test): rest}}
        return rest

    return fold(model, nest)


def _values(condition: Condition) -> list[Label | None]:
    listed = sorted_labels(condition.test.values) if isinstance(condition.test, OneOf) else ()
    return [*listed, *[None] * condition.if_missing]


def _key(condition: Condition) -> str:
    match condition.test:
        case AtMost(bound):
            text = f"{'>' if condition.negated else '<='} {bound!r}"
        case OneOf(values):
            listed = json.dumps(sorted_labels(values), ensure_ascii=False)
            text = f"{'not in' if condition.negated else 'in'} {listed}"
        case Present():
            return "is missing" if condition.negated else "is not missing"
    return text + " or missing" * condition.if_missing


def from_dict(nested: Any, *, target: Name = "target", task: Task | None = None) -> Tree:
    """The tree that nested dicts describe. An unseen category gets the answer of most leaves.

    Unless `task` says otherwise, answers with fractions mean regression.
    """
    answers: list[Label] = []
    seen: dict[Name, list[Condition]] = {}

    def survey(part: Any) -> tuple[None, list[Any]]:
        if not isinstance(part, Mapping):
            answers.append(_label(part))
            return None, []
        tests, below = _split(part)
        seen.setdefault(tests[0].feature, []).extend(tests)
        return None, below

    refold(nested, survey, lambda *_: None)
    has_text = any(isinstance(each, str) for each in answers)
    if task is None and not has_text and any(isinstance(each, float) for each in answers):
        task = "regression"
    if task == "regression" and has_text:
        raise DtreeError("Regression needs numbers for answers.")
    classes = () if task == "regression" else sorted_labels(set(answers))

    def expand(part: Any) -> tuple[Any, Sequence[Any]]:
        return _split(part) if isinstance(part, Mapping) else (_label(part), [])

    def build(head: Any, below: Sequence[Node]) -> Node:
        if not below:
            votes = tuple(float(label == head) for label in classes)
            return Leaf(
                ClassCounts((0,) * len(votes), votes) if votes else Mean(float(head), 0, 0.0, 0.0)
            )
        summary = pooled([node.summary for node in below])
        cases = tuple(Case((test,), then) for test, then in zip(head, below, strict=False))
        return Branch(summary, cases, below[-1] if len(below) > len(cases) else Leaf(summary))

    features = [_feature(name, tests) for name, tests in seen.items()]
    return Tree(Schema(features, target, classes), refold(nested, expand, build))


def _label(value: Any) -> Label:
    if (label := as_label(value)) is None:
        raise DtreeError("An answer in the nested dict is missing.")
    return label


def _split(part: Mapping[Any, Any]) -> tuple[list[Condition], list[Any]]:
    match list(part.items()):
        case [(str() | int() as name, Mapping() as ways)] if ways:
            keys = list(ways)
            test = _parse(name, keys[0])
            if test and len(keys) == 2 and _parse(name, keys[1]) == ~test:
                return [test], list(ways.values())
            labels = map(as_label, keys)
            tests = [is_missing(name) if x is None else Condition(name, OneOf([x])) for x in labels]
            return tests, list(ways.values())
    raise DtreeError(f"A split is {{column: {{value: subtree}}}}, but got the keys {list(part)}.")


def _parse(name: Name, key: Any) -> Condition | None:
    if not (isinstance(key, str) and (found := _KEY.fullmatch(key))):
        return None
    operator, operand, or_missing = found.groups()
    if operator.endswith("missing"):
        return is_missing(name) if operator == "is missing" else ~is_missing(name)
    try:
        test: Test = (
            OneOf(map(_label, json.loads(operand))) if "in" in operator else AtMost(float(operand))
        )
    except (ValueError, TypeError):
        return None
    is_usable = isfinite(test.bound) if isinstance(test, AtMost) else test != OneOf(())
    return (
        Condition(name, test, operator in (">", "not in"), bool(or_missing)) if is_usable else None
    )


def _feature(name: Name, tests: Sequence[Condition]) -> Feature:
    categories = sorted_labels({x for test in tests for x in _values(test) if x is not None})
    is_number = any(isinstance(each.test, AtMost) for each in tests)
    if categories and is_number:
        raise DtreeError(f"Column {name!r} is split both by threshold and by value.")
    return Feature(name, "number" if is_number else "category", categories)
