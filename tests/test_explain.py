"""`explain`, held to a look at every row."""

import json

import numpy as np
import pytest
from every_row import (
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
from hypothesis import given
from hypothesis import strategies as st
from strategies import boosted, ensembles, models

import dtree_rules as dt
from dtree_rules.analysis.explain import nearest
from dtree_rules.model.answering import read_row, scores
from dtree_rules.model.conditions import is_missing
from dtree_rules.model.tree import conditions
from dtree_rules.testing import rows


def cost(model, values, other):
    """The columns that differ, and how many of them are now missing or unseen."""
    changed = [name for name in values if values[name] != other[name]]
    known = {name: model.schema.by_name[name].categories or [other[name]] for name in changed}
    return len(changed), sum(other[x] is None or other[x] not in known[x] for x in changed)


def words_in(tests):
    return {each.test.word for each in tests if isinstance(each.test, dt.HasWord)}


def follows(way, values, other, words):
    """Whether a row makes these changes and no others."""
    kept = set() if other.get("note") is None else words - words_in(way.conditions)
    texts = [each.get("note") or "" for each in (values, other)]
    return (
        all(condition.holds(other) for condition in way.conditions)
        and all(values[name] == other[name] for name in values.keys() - set(way.columns))
        and all(len({word in text for text in texts}) == 1 for word in kept)
    )


@given(columns, st.booleans(), st.data())
def test_the_changes_are_the_fewest_and_they_work(names, regression, data):
    model = data.draw(small_models(names, regression=regression))
    words = words_in(conditions(model))
    table = [(row, read_row(model, row), dt.classify(model, row)) for row in every_row(names)]
    for row, values, answer in data.draw(st.lists(st.sampled_from(table), min_size=3, max_size=3)):
        ways = dt.explain(model, row).counterfactuals
        costs = [cost(model, values, other) for _, other, given in table if given != answer]
        assert bool(ways) == bool(costs)
        found = []
        for way in ways:
            fitting = [each for each in table if follows(way, values, each[1], words)]
            assert {matching_rules(model, each[0])[0] for each in fitting} == {way.rule}
            assert way.rule.prediction != answer
            found.append(min(cost(model, values, other) for _, other, _ in fitting))
        if ways:
            assert found[0] == min(costs)
            real = [each for each in costs if not each[1]]
            assert not real or min(real) in found


@given(models, st.data())
def test_the_rule_is_the_one_that_everything_else_names(model, data):
    row = data.draw(rows(model))
    explanation = dt.explain(model, row)
    assert explanation.rule == matching_rules(model, row)[0]
    assert explanation.prediction == dt.classify(model, row)
    assert json.loads(explanation.to_json())["rule"] == dt.predict_rule(model, [row])[0]
    assert f"by rule {explanation.rule.number} ".encode() in str(explanation).encode()


def test_a_list_says_why_earlier_rules_did_not_fire():
    features = [*numbers("age"), dt.Feature("plan", "category", ["basic", "gold"])]
    model = listed(
        features,
        (above("age", 60), among("plan", "basic"), "yes"),
        (at_most("age", 35), among("plan", "gold"), "yes"),
        (at_most("age", 50), "no"),
    )
    assert str(dt.explain(model, {"age": 31, "plan": "basic"})).splitlines() == [
        "y: no, by rule 3 (no training rows)",
        "  age <= 50  (31)",
        "",
        "Earlier rules need what the row does not have:",
        "  1.  age > 60      (31)",
        "  2.  plan is gold  (basic)",
        "",
        "Changing 1 column gives another answer:",
        "  if age > 60      (now 31)     then yes, by rule 1",
        "  if plan is gold  (now basic)  then yes, by rule 2",
    ]


def ways(model, **row):
    return [way["conditions"] for way in dt.explain(model, row).to_dict()["counterfactuals"]]


def test_nearer_changes_come_first():
    model = listed(numbers("x"), (at_most("x", 0), "yes"), (above("x", 10), "yes"))
    assert (ways(model, x=4), ways(model, x=6)) == (["x <= 0"], ["x > 10"])
    size = dt.Feature("size", "category", ["S", "M", "L", "XL"], ordered=True)
    model = listed([size], (among("size", "S"), "yes"), (among("size", "XL"), "yes"))
    assert (ways(model, size="M"), ways(model, size="L")) == (["size is S"], ["size is XL"])


def test_real_values_follow_a_change_that_needs_a_gap():
    rules = (is_missing("x"), "yes"), (above("x", 1), above("z", 1), "yes")
    assert ways(listed(numbers("x", "z"), *rules), x=0, z=0) == ["x is missing", "x > 1 and z > 1"]
    assert ways(listed(numbers("x", "z"), *rules), x=2, z=0) == ["z > 1"]


def test_words_dates_and_times():
    rules = (has("a"), has("b"), has("c"), "yes"), (has("free"), ~has("mum"), has("now"), "yes")
    model = listed([dt.Feature("note", "text")], *rules)
    assert ways(model, note="Now, mum!") == ['note contains "free" and note lacks "mum"']
    model = listed([dt.Feature("day", "date")], (above("day", 86_399), "yes"))
    assert "day >= 1970-01-02  (now 1970-01-01 09:30)" in str(
        dt.explain(model, {"day": "1970-01-01T09:30"})
    )


def test_a_deep_chain():
    for model in (chain(5000), chain(5000, nest_in_case=True)):
        explanation = dt.explain(model, {"x": 4000.25})
        assert explanation.rule.number == dt.predict_rule(model, {"x": [4000.25]})[0]
        assert ways(model, x=4000.25) == ["3999 < x <= 4000"]


def test_the_search_has_a_limit(monkeypatch):
    rules = [(above(2 * n, 0), above(2 * n + 1, 0), "no") for n in range(6)]
    model, row = listed(numbers(*range(12)), *rules, otherwise="yes"), dict.fromkeys(range(12), 1)
    assert len(dt.explain(model, row).counterfactuals[0].columns) == 6
    monkeypatch.setattr(nearest, "MOST_REGIONS", 20)
    with pytest.raises(dt.DtreeError, match="limit is 20"):
        dt.explain(model, row)


def test_a_row_must_have_the_columns():
    with pytest.raises(dt.DtreeError, match="no column 'x'"):
        dt.explain(chain(2), {})


@given(ensembles() | boosted(), st.data())
def test_contributions_add_up_to_the_scores(model, data):
    row = data.draw(rows(model))
    result = dt.explain(model, row)
    sums = [score.base + sum(score.contributions.values()) for score in result.scores]
    totals = [score.total for score in result.scores]
    assert totals == scores(model, read_row(model, row)) == pytest.approx(sums, abs=1e-4)
    assert result.prediction == dt.classify(model, row)
    assert json.loads(result.to_json())["method"] in str(result)


def test_contributions_credit_the_columns_that_matter():
    random = np.random.default_rng(0)
    table = {name: random.integers(0, 2, 2000) for name in "abc"}
    model = dt.forest(table, 10.5 * table["a"] - 4 * table["b"], n_trees=5, max_features=3)
    score = dt.explain(model, {"a": 1, "b": 1, "c": 1}).score
    assert score.contributions == pytest.approx({"a": 5.25, "b": -2}, abs=0.3)


def test_contributions_of_a_saved_xgboost_model_are_its_own(tmp_path):
    xgboost = pytest.importorskip("xgboost")
    x = np.random.default_rng(0).normal(size=(300, 3))
    table = xgboost.DMatrix(x, x[:, 0] + x[:, 1] * x[:, 2] > 1)
    booster = xgboost.train({"objective": "binary:logistic", "nthread": 1}, table, 8)
    dt.save(dt.convert(booster), tmp_path / "model.json")
    model = dt.load(tmp_path / "model.json")
    theirs = booster.predict(table, pred_contribs=True, approx_contribs=True)
    for row, expected in zip(x[:20], theirs, strict=False):
        score = dt.explain(model, dict(enumerate(row))).score
        assert [*score.contributions.values(), score.base] == pytest.approx(expected, abs=1e-5)


def test_a_frame_is_not_taken_for_a_row():
    frame = pytest.importorskip("pandas").DataFrame({"x": [1]})
    assert dt.explain(chain(2), frame.iloc[0]) == dt.explain(chain(2), {"x": 1})
    with pytest.raises(dt.DtreeError, match="but got a DataFrame"):
        dt.explain(chain(2), frame)
