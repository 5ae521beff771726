"""A decision list answers as its tree does, with true counts and fewer conditions."""

from collections import Counter
from itertools import product
from math import nextafter

import numpy as np
import pytest
from helpers import chain, compiled, matching_rules, reloaded
from hypothesis import given
from hypothesis import strategies as st
from strategies import lessons, models

import dtree_rules as dt
from dtree_rules.compiler.lowering import with_stand_ins
from dtree_rules.model import decision_list
from dtree_rules.model.decision_list import to_decision_list
from dtree_rules.testing import rows


def length(model):
    return sum(len(rule.conditions) for rule in dt.to_rules(model))


def records(columns):
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def assert_counts_are_true(listed, columns, labels):
    taken = {rule.number: [] for rule in dt.to_rules(listed)}
    for row, label in zip(records(columns), labels, strict=True):
        taken[matching_rules(listed, row)[0].number].append(label)
    for rule in dt.to_rules(listed):
        found = taken[rule.number]
        assert rule.support == len(found)
        if found and listed.schema.classes:
            assert rule.confidence == Counter(found)[rule.prediction] / len(found)


@given(models, st.data())
def test_a_list_and_its_own_list_answer_as_the_tree_does(tree, data):
    listed = to_decision_list(tree)
    again = to_decision_list(listed)
    predict = compiled(listed)
    for row in data.draw(st.lists(rows(tree) | rows(listed), min_size=6, max_size=6)):
        expected = dt.classify(tree, row)
        assert dt.classify(listed, row) == dt.classify(again, row) == predict(row) == expected


@given(models)
def test_a_list_is_flat_storable_and_never_longer(tree):
    listed = to_decision_list(tree)
    assert listed.ordered
    assert dt.depth(listed) <= 1
    assert reloaded(listed) == listed
    assert length(to_decision_list(listed)) <= length(listed) <= length(tree)


@given(lessons(), st.booleans())
def test_support_and_confidence_are_those_of_the_training_rows(lesson, multiway):
    listed = to_decision_list(dt.grow(**lesson, multiway=multiway))
    for model in (listed, to_decision_list(listed)):
        assert_counts_are_true(model, lesson["data"], lesson["target"])


@pytest.mark.parametrize("multiway", [False, True])
@pytest.mark.parametrize("effort", [1, decision_list.EFFORT])
def test_a_bushy_tree_of_categories_numbers_and_gaps(multiway, effort, monkeypatch):
    monkeypatch.setattr(decision_list, "EFFORT", effort)
    random = np.random.default_rng(0)
    seen = {"a": [*"pqrst"], "b": [*"uvw", None], "x": [0, 1, 2, 3], "z": [0, 1, 2, None]}
    columns = {name: random.choice(values, 120).tolist() for name, values in seen.items()}
    labels = random.choice([*"kkklm"], 120).tolist()
    tree = dt.grow(columns, labels, multiway=multiway)
    listed = to_decision_list(tree)
    for cells in product([*"pqrst?", None], [*"uvw?", None], [0, 1, 2, 3, None], seen["z"]):
        row = dict(zip(seen, cells, strict=True))
        assert dt.classify(listed, row) == dt.classify(tree, row)
    assert_counts_are_true(listed, columns, labels)
    assert {"a", "x"} <= with_stand_ins(listed).keys()
    assert length(listed) < 0.7 * length(tree)


def test_a_disjunction_of_conjunctions_comes_back_as_itself():
    cells = list(product([0, 1], repeat=6))
    labels = [bool((a and b) or (c and d) or (e and f)) for a, b, c, d, e, f in cells]
    tree = dt.grow([dict(zip("abcdef", row, strict=True)) for row in cells], labels)
    *rules, last = dt.to_rules(to_decision_list(tree))
    terms = {"".join(sorted(c.feature for c in rule.conditions)) for rule in rules}
    assert (terms, last.prediction, last.support) == ({"ab", "cd", "ef"}, False, 27)


def test_categories_with_one_answer_share_one_test():
    tree = dt.id3({"x": [*"abcde"]}, ["yes", "no", "yes", "no", "no"])
    first, _ = dt.to_rules(to_decision_list(tree))
    assert first.conditions == (dt.Condition("x", dt.OneOf("ac")),)


def test_pooling_keeps_a_win_that_rounding_would_lose():
    schema = dt.Schema([dt.Feature("x", "number")], "y", ["a", "b"])
    weights = [(1.0, nextafter(1.0, 2)), (nextafter(1.0, 0), 1.0)]
    low, high = (dt.Leaf(dt.ClassCounts((1, 1), each)) for each in weights)
    case = dt.Case((dt.Condition("x", dt.AtMost(0.0)),), low)
    listed = to_decision_list(dt.Tree(schema, dt.Branch(dt.ClassCounts((2, 2)), (case,), high)))
    assert isinstance(listed.root, dt.Leaf)
    assert dt.classify(listed, {"x": 0}) == "b"


@pytest.mark.parametrize("nest_in_case", [False, True])
def test_a_deep_chain_needs_one_condition_for_each_step(nest_in_case):
    listed = to_decision_list(chain(2000, nest_in_case=nest_in_case))
    assert length(listed) == 2000
    assert [dt.classify(listed, {"x": x}) for x in (0, 1, 1234, 1999, 2000)] == [*"ababa"]


def test_an_ensemble_is_refused():
    with pytest.raises(dt.DtreeError, match="takes a single tree"):
        to_decision_list(dt.Ensemble([chain(1), chain(2)]))
