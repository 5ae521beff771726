"""`diff` and `equivalent`, held to a look at every row."""

import json
from random import Random

import numpy as np
import pytest
from attrs import evolve
from every_row import (
    AFTER_ONE,
    above,
    among,
    at_most,
    columns,
    every_row,
    has,
    listed,
    numbers,
    small_models,
)
from helpers import chain, matching_rules
from hypothesis import given, settings
from hypothesis import strategies as st
from strategies import schemas, trees

import dtree_rules as dt
from dtree_rules.analysis import diff
from dtree_rules.analysis.diff import cubes, overlay
from dtree_rules.testing import rows

AGE_AND_PLAN = [*numbers("age"), dt.Feature("plan", "category", ["basic", "gold"])]


def holding(changes, row):
    values = {each.name: each.read(row[each.name]) for each in changes.schema.features}

    def meets(when):
        return all(condition.holds(values) for condition in when)

    return [x for x in changes if meets(x.conditions) and not any(map(meets, x.unless))]


def check(changes, old, new, row):
    was, now = dt.classify(old, row), dt.classify(new, row)
    found = holding(changes, row)
    assert [(change.was, change.now) for change in found] == [(was, now)] * (was != now)
    return found


@given(columns, st.booleans(), st.data())
def test_a_row_is_in_the_diff_exactly_when_the_answers_differ(names, regression, data):
    old = data.draw(small_models(names, regression=regression))
    new = data.draw(small_models(names[: data.draw(st.integers(1, 3))], regression=regression))
    table = every_row(names)
    changes = dt.diff(old, new, table)
    held = [change for row in table for change in check(changes, old, new, row)]
    counts = [change.rows for change in changes]
    assert counts == [held.count(change) for change in changes] == sorted(counts, reverse=True)
    assert 0 not in counts, "a change must hold some possible row"
    assert dt.equivalent(old, new) == (not held) == (not changes)


@settings(max_examples=settings().max_examples // 3)
@given(schemas(), st.data())
def test_any_two_models_of_one_schema(schema, data):
    old, new = data.draw(trees(schema)), data.draw(trees(schema))
    changes = dt.diff(old, new)
    for row in data.draw(st.lists(rows(old) | rows(new), min_size=3, max_size=3)):
        for change in check(changes, old, new, row):
            assert matching_rules(old, row)[0].number in change.old_rules
            assert matching_rules(new, row)[0].number in change.new_rules
    assert len(json.loads(changes.to_json())["changes"]) == len(changes)
    assert str(changes).encode()


@given(columns.flatmap(small_models))
def test_rewrites_are_equivalent(model):
    assert dt.equivalent(model, dt.simplify(model))
    assert dt.equivalent(dt.to_decision_list(model), model)


def test_a_moved_threshold_is_one_short_rule():
    old, new = (
        listed(AGE_AND_PLAN, (at_most("age", age), among("plan", "basic"), "yes"))
        for age in (30, 35)
    )
    assert str(dt.diff(old, new)).splitlines()[:3] == [
        "The models differ in 1 region.",
        "",
        "30 < age <= 35 and plan is basic: was no, now yes  (old rule 2, new rule 1)",
    ]


def test_neighbouring_pieces_are_merged():
    steps = [
        (at_most("age", age), among("plan", plan), "yes")
        for age in (20, 30)
        for plan in ("basic", "gold")
    ]
    [change] = dt.diff(listed(AGE_AND_PLAN), listed(AGE_AND_PLAN, *steps))
    assert change.conditions == (at_most("age", 30), among("plan", "basic", "gold"))
    assert change.new_rules == (1, 2, 3, 4)


@pytest.mark.parametrize(
    ("kind", "when", "is_possible"),
    [
        ("text", [has("不好吃"), ~has("好吃")], False),
        ("text", [~has("不好吃"), has("好吃")], True),
        ("text", [has("freedom"), ~has("free")], True),
        ("date", [above("note", 10.25), at_most("note", 10.75)], False),
        ("time", [above("note", 86_399)], False),
        ("number", [above("note", 1), at_most("note", AFTER_ONE)], True),
        ("number", [above("note", 1), at_most("note", 1)], False),
        ("number", [above("note", 1.7976931348623157e308)], True),
    ],
)
def test_only_rows_that_can_exist_count(kind, when, is_possible):
    features = [dt.Feature("note", kind)]
    assert dt.equivalent(listed(features), listed(features, (*when, "yes"))) != is_possible


def test_models_that_cannot_be_compared_are_named():
    by_number = listed(numbers("plan"), (at_most("plan", 1), "yes"))
    by_name = listed(AGE_AND_PLAN, (among("plan", "gold"), "yes"))
    by_code = listed([dt.Feature("plan", "category", [1, 2])], (among("plan", 1), "yes"))
    with pytest.raises(dt.DtreeError, match="'plan' holds numbers in one .* named categories"):
        dt.diff(by_number, by_name)
    with pytest.raises(dt.DtreeError, match="'plan' holds numbered categories"):
        dt.equivalent(by_code, by_name)
    with pytest.raises(dt.DtreeError, match="classification, the other for regression"):
        dt.diff(by_name, dt.grow({"x": [1, 2]}, [0.5, 1.5]))
    with pytest.raises(dt.DtreeError, match="diff takes a single tree"):
        dt.diff(by_name, dt.Ensemble([by_name]))
    with pytest.raises(dt.DtreeError, match="tolerance"):
        dt.diff(by_name, by_name, tolerance=0.1)


def test_numbers_may_differ_by_a_tolerance():
    old, new = (dt.grow({"x": [1, 2]}, [0.5, last]) for last in (1.5, 1.5000001))
    assert "was 1.5, now 1.5000001" in str(dt.diff(old, new))
    assert dt.equivalent(old, new, tolerance=1e-6)
    assert not dt.diff(old, new, tolerance=1e-6)


def test_long_lists_give_few_changes():
    """As plain regions, the last rule alone would be 3 ** 60 pieces."""
    features = numbers(*range(180))
    rules = [(*(above(3 * n + k, 0) for k in range(3)), ("yes", "no")[n % 2]) for n in range(60)]
    old, new = listed(features, *rules), listed(features, *rules, otherwise="yes")
    [change] = changes = dt.diff(old, new)
    assert (change.conditions, len(change.unless)) == ((), 60)
    assert "always, unless an earlier rule fires: was no, now yes" in str(changes)
    assert not dt.equivalent(old, listed(features, *rules[::-1]))
    assert dt.equivalent(old, listed(features, *rules[:-1]))


def test_a_deep_chain():
    deep = chain(5000)
    assert dt.equivalent(deep, chain(5000))
    [change] = dt.diff(deep, chain(4999))
    assert (change.conditions, change.was, change.now) == ((~at_most("x", 4999),), "a", "b")


def test_limits(monkeypatch):
    random = np.random.default_rng(0)
    old, new = (dt.grow(random.random((99, 3)), random.integers(0, 2, 99)) for _ in "ab")
    monkeypatch.setattr(diff, "MOST_CHANGES", 10)
    with pytest.raises(dt.DtreeError, match="over 10 regions"):
        dt.diff(old, new)
    assert not dt.equivalent(old, new)
    monkeypatch.setattr(overlay, "MOST_RULES", 10)
    with pytest.raises(dt.DtreeError, match="rules, and the limit is 10"):
        dt.equivalent(old, new)


def test_a_list_that_poses_a_hard_puzzle_is_refused(monkeypatch):
    random, features = Random(0), numbers(*range(60))
    tests = [[at_most(n, 0), ~at_most(n, 0)] for n in range(60)]
    rules = [(*map(random.choice, random.sample(tests, 3)), "no") for _ in range(300)]
    monkeypatch.setattr(cubes, "MOST_STEPS", 200_000)
    with pytest.raises(dt.DtreeError, match="200,000 steps"):
        dt.equivalent(listed(features, *rules, otherwise="yes"), listed(features))


def test_a_remark_on_missing_values_needs_both_models_to_agree():
    def learned(bound, median):
        tree = dt.grow({"x": [bound - 1, bound + 1]}, ["a", "b"])
        [case], [feature] = tree.root.cases, tree.schema.features
        case = evolve(case, when=(evolve(case.when[0], if_missing=median <= bound),))
        schema = evolve(tree.schema, features=[evolve(feature, median=median)])
        return dt.Tree(schema, evolve(tree.root, cases=(case,)))

    assert str(dt.diff(learned(2, 3.0), learned(4, 3.0))).endswith("If missing, treat x as 3.")
    assert "2 < x <= 4 (or missing): was b" in str(dt.diff(learned(2, 9.0), learned(4, 3.0)))
