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
from dtree_rules.model.conditions import (
    AtMost,
    Condition,
    HasWord,
    OneOf,
    Present,
    Test,
    is_missing,
)
from dtree_rules.model.ensemble import one_tree
from dtree_rules.model.nodes import Branch, Case, Leaf, Node, refold
from dtree_rules.model.schema import (
    Feature,
    Kind,
    Label,
    Name,
    Schema,
    Task,
    as_label,
    sorted_labels,
)
from dtree_rules.model.spans import is_switch
from dtree_rules.model.summaries import answer, pooled, uncounted
from dtree_rules.model.texts import is_word
from dtree_rules.model.times import Clock, as_seconds, first_after, iso
from dtree_rules.model.tree import Tree, fold, is_spare

_KEY = re.compile(
    r"(<=|>=|<|>|in|not in|contains|lacks|is missing|is not missing) ?(.*?)( or missing)?",
    re.DOTALL,
)


def to_dict(model: Tree) -> Any:
    """The tree as nested dicts. Counts, and leaves kept for unseen categories, are left out."""

    def nest(node: Node, below: Sequence[Any]) -> Any:
        if isinstance(node, Leaf):
            return answer(model.schema, node.summary)
        tests = [case.when[0] for case in node.cases]
        if is_switch(node) and (is_spare(node) or node.otherwise == Leaf(node.summary)):
            pairs = zip(tests, below, strict=False)
            feature = model.schema.by_name[tests[0].feature]
            return {feature.name: {x: then for test, then in pairs for x in _values(feature, test)}}
        if any(len(case.when) > 1 for case in node.cases):
            raise DtreeError("A nested dict cannot hold a case with several conditions.")
        rest = below[-1]
        for test, then in reversed(list(zip(tests, below, strict=False))):
            feature = model.schema.by_name[test.feature]
            if test.test == Present() and test.if_missing != test.negated:  # all rows go one way
                rest = then if test.if_missing else rest
            else:
                rest = {test.feature: {_key(feature, test): then, _key(feature, ~test): rest}}
        return rest

    return fold(one_tree(model, "to_dict"), nest)


def _values(feature: Feature, condition: Condition) -> list[Label | None]:
    listed = feature.spellings(condition.test.values) if isinstance(condition.test, OneOf) else ()
    return [*listed, *[None] * condition.if_missing]


def _key(feature: Feature, condition: Condition) -> str:
    match condition.test:
        case AtMost(bound) if feature.clock:
            text = f"{'>=' if condition.negated else '<'} {iso(first_after(bound), feature.clock)}"
        case AtMost(bound):
            text = f"{'>' if condition.negated else '<='} {bound!r}"
        case OneOf(values):
            listed = json.dumps(feature.spellings(values), ensure_ascii=False)
            text = f"{'not in' if condition.negated else 'in'} {listed}"
        case HasWord(word):
            text = f"{'lacks' if condition.negated else 'contains'} {word}"
        case Present():
            return "is missing" if condition.negated else "is not missing"
    return text + " or missing" * condition.if_missing


def from_dict(nested: Any, *, target: Name = "target", task: Task | None = None) -> Tree:
    """The tree that nested dicts describe. An unseen category gets the answer of most leaves.

    Unless `task` says otherwise, answers with fractions mean regression.
    """
    answers: list[Label] = []
    seen: dict[Name, list[Condition]] = {}
    quantities: dict[Name, Kind] = {}

    def survey(part: Any) -> tuple[None, list[Any]]:
        if not isinstance(part, Mapping):
            answers.append(_label(part))
            return None, []
        tests, below = _split(part)
        name = tests[0].feature
        seen.setdefault(name, []).extend(tests)
        if isinstance(tests[0].test, AtMost):
            key = next(iter(part[name]))
            kind: Kind = _clock(key) if key.startswith(("< ", ">=")) else "number"
            if quantities.setdefault(name, kind) != kind:
                raise DtreeError(f"Column {name!r} is compared with both {kind}s and others.")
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
            return Leaf(uncounted(schema, head))
        summary = pooled([node.summary for node in below])
        cases = tuple(Case((test,), then) for test, then in zip(head, below, strict=False))
        return Branch(summary, cases, below[-1] if len(below) > len(cases) else Leaf(summary))

    features = [_feature(x, tests, quantities.get(x, "number")) for x, tests in seen.items()]
    schema = Schema(features, target, classes)
    return Tree(schema, refold(nested, expand, build))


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
    test = _parse_test(operator, operand)
    negated = operator in (">", ">=", "not in", "lacks")
    return None if test is None else Condition(name, test, negated, bool(or_missing))


def _parse_test(operator: str, operand: str) -> Test | None:
    if operator in ("contains", "lacks"):
        return HasWord(operand) if is_word(operand) else None
    try:
        if operator in ("<", ">="):
            return AtMost(as_seconds(operand, _clock(operand)) - 1)
        if operator in ("<=", ">"):
            return AtMost(float(operand)) if isfinite(float(operand)) else None
        values = json.loads(operand)
        return OneOf(map(_label, values)) if values and isinstance(values, list) else None
    except ValueError:
        return None


def _clock(text: str) -> Clock:
    return "date" if "-" in text else "time"


def _feature(name: Name, tests: Sequence[Condition], quantity: Kind) -> Feature:
    kinds: dict[type, Kind] = {AtMost: quantity, OneOf: "category", HasWord: "text"}
    kind, *others = {kinds[type(c.test)] for c in tests if c.test != Present()} or {kinds[OneOf]}
    if others:
        raise DtreeError(f"Column {name!r} is split in ways that suit different kinds of column.")
    categories = {x for each in tests if isinstance(each.test, OneOf) for x in each.test.values}
    return Feature(name, kind, sorted_labels(categories))
