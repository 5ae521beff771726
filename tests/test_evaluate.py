"""`evaluate`, beside scikit-learn's metrics, and on tables that have or have not drifted."""

import json

import duckdb
import numpy as np
import pandas as pd
import pytest
from every_row import above, listed, numbers
from helpers import chain
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import binomtest
from sklearn import dummy, metrics
from strategies import boosted, ensembles, models

import dtree_rules as dt
from dtree_rules.testing import rows


def sample(size, seed, *, regression=False):
    random = np.random.default_rng(seed)
    x = random.normal(size=(size, 5))
    signal = x[:, 0] + np.sin(2 * x[:, 1]) + x[:, 2] * x[:, 3]
    if regression:
        return x, signal + random.standard_t(5, size)
    return x, np.digitize(signal + random.normal(size=size), [-1, 1])


@pytest.mark.parametrize("learner", [dt.cart, dt.learn_rules, dt.forest])
def test_classes_match_scikit_learn(learner):
    model, (x, y) = learner(*sample(200, 0)), sample(500, 1)
    y[:7] = 9
    found, predicted = dt.evaluate(model, x, y), dt.predict(model, x)
    assert found.accuracy == metrics.accuracy_score(y, predicted)
    assert found.baseline.accuracy == dummy.DummyClassifier().fit(x, y).score(x, y)
    assert found.unseen == 7
    assert np.array_equal(found.confusion, metrics.confusion_matrix(y, predicted)[:, :3])
    expected = metrics.precision_recall_fscore_support(y, predicted, labels=[0, 1, 2])
    ours = [(each.precision, each.recall, each.rows) for each in found.classes]
    assert np.allclose(ours, np.transpose(expected)[:, [0, 1, 3]])


@pytest.mark.parametrize("learner", [dt.cart, dt.forest])
def test_numbers_match_scikit_learn(learner):
    model, (x, y) = learner(*sample(99, 0, regression=True)), sample(40_000, 1, regression=True)
    found = dt.evaluate(model, x, y)
    for scores, given_ in [(found, dt.predict(model, x)), (found.baseline, y * 0 + y.mean())]:
        peers = metrics.r2_score, metrics.root_mean_squared_error, metrics.mean_absolute_error
        expected = [peer(y, given_) for peer in peers]
        assert [scores.r2, scores.rmse, scores.mae] == pytest.approx(expected)


@pytest.mark.parametrize("regression", [False, True])
def test_each_rule_is_scored_on_its_own_rows(regression):
    model = dt.grow(*sample(300, 0, regression=regression), max_leaves=6)
    x, y = sample(400, 1, regression=regression)
    fired = dt.predict_rule(model, x)
    for check in dt.evaluate(model, x, y).rules:
        own, rule = y[fired == check.rule.number], check.rule
        assert (check.rows, check.coverage.training) == (len(own), rule.support / 300)
        expected = binomtest(len(own), 400).proportion_ci(method="wilson")
        assert check.coverage.interval == pytest.approx(expected)
        if regression:
            assert check.rmse.value == pytest.approx(np.mean((own - rule.prediction) ** 2) ** 0.5)
            assert check.rmse.interval[0] < check.rmse.value < check.rmse.interval[1]
        else:
            assert check.precision.value == np.mean(own == rule.prediction)
            assert check.precision.training == rule.confidence


@pytest.mark.parametrize("regression", [False, True])
@pytest.mark.parametrize("leaves", [10, 100, 600])
def test_tables_like_the_training_one_seldom_raise_a_flag(leaves, regression):
    alarms = 0
    for seed in range(20):
        model = dt.grow(*sample(3000, seed, regression=regression), max_leaves=leaves)
        table = sample([500, 3000, 20_000][seed % 3], 100 + seed, regression=regression)
        alarms += bool(dt.evaluate(model, *table).drifted)
    assert alarms <= 2


def drift(model, x, y):
    return {check.rule.number: check.drift for check in dt.evaluate(model, x, y).drifted}


def test_one_rule_among_many_is_caught():
    model, (x, y) = dt.grow(*sample(20_000, 0), max_leaves=100), sample(10_000, 1)
    best = max(dt.to_rules(model), key=lambda rule: rule.support * rule.confidence**4)
    own = dt.predict_rule(model, x) == best.number
    spoilt = np.where(own & (x[:, 4] > 0.5), (best.prediction + 1) % 3, y)
    assert drift(model, x, spoilt) == {best.number: ("precision fell",)}
    kept = ~own | (x[:, 4] > 0.5)
    assert drift(model, x[kept], y[kept]) == {best.number: ("coverage fell",)}
    assert dt.evaluate(model, x[~own], y[~own]).rules[best.number - 1].flags == (
        "coverage fell",
        "never fires",
    )


def test_a_moved_or_noisier_target_is_caught():
    model = dt.grow(*sample(20_000, 0, regression=True), max_leaves=20)
    x, y = sample(10_000, 1, regression=True)
    rule = max(dt.to_rules(model), key=lambda rule: rule.support).number
    own = dt.predict_rule(model, x) == rule
    assert drift(model, x, y - 0.7 * own) == {rule: ("target fell",)}
    assert drift(model, x, y + 3 * own * x[:, 4]) == {rule: ("error rose",)}


def test_odd_rows_are_counted_and_a_model_may_lack_counts():
    model = listed(numbers("x"), (above("x", 0), "yes"), (above("x", 5), "no"))
    table = {"x": [1, 1, 0, 0, 1], "y": ["yes", None, "no", "maybe", "no"]}
    found = dt.evaluate(model, table)
    assert (found.rows, found.unlabelled, found.unseen, found.accuracy) == (4, 1, 1, 0.5)
    assert [check.precision.training for check in found.rules] == [None] * 3
    for line in ("no target: 1 row", "never saw: 1 row", "no training counts", "fired: rule 2."):
        assert line in str(found)
    with pytest.raises(dt.DtreeError, match="no column 'z'"):
        dt.evaluate(model, table, "z")
    with pytest.raises(dt.DtreeError, match="5 rows, but 2"):
        dt.evaluate(model, table, ["yes", "no"])


def test_a_deep_chain():
    found = dt.evaluate(chain(5000), {"x": [4998.5, 0], "y": ["b", "b"]})
    assert [check.rule.number for check in found.rules if check.rows] == [1, 5000]
    assert len(str(found).splitlines()) < 50


@settings(max_examples=settings().max_examples // 3)
@given(models | ensembles() | boosted(), st.data())
def test_any_model_is_right_about_its_own_answers(model, data):
    table = data.draw(st.lists(rows(model), min_size=2, max_size=2))
    answers = dt.predict(model, table).tolist()
    if model.schema.classes or max(map(abs, answers)) < 1e60:
        found = dt.evaluate(model, table, answers)
        assert (found.accuracy, found.rmse) in [(1, None), (None, 0)]
        assert json.loads(found.to_json())["rows"] == 2
        assert str(found).encode()


@pytest.mark.parametrize("library", ["pandas", "polars", "pyarrow"])
def test_results_become_frames(library):
    table = {0: [1, 2, 3, 4], "b": ["p", "q", "p", "q"], "y": ["u", 1, 1, 1]}
    tree, row = dt.grow(table, "y"), {0: 1, "b": "p"}
    results = [dt.rule_table(tree), dt.evaluate(tree, table), dt.explain(tree, row)]
    results += [dt.diff(tree, dt.grow(table, "y", max_leaves=1), table)]
    results += [dt.explain(dt.forest(table, "y", n_trees=9), row)]
    for result in results:
        records = result.records()
        assert result.to_frame(library).shape == (len(records), len(records[0]))


def test_an_empty_diff_keeps_its_columns():
    assert dt.diff(chain(2), chain(2)).to_frame().rows.sum() == 0


def test_a_table_inside_an_engine_is_refused():
    table = duckdb.sql("select 1 as x, 'a' as y")
    with pytest.raises(dt.DtreeError, match="not a DuckDB.*fetchnumpy"):
        dt.evaluate(chain(2), table)
    with pytest.raises(dt.DtreeError, match="not a DuckDB"):
        dt.diff(chain(2), chain(3), table)


def test_the_rule_table():
    tree = dt.grow({"x": [1, 2, 3]}, ["a", "b", "b"])
    expected = pd.DataFrame(
        {
            "rule": [1, 2],
            "conditions": ["x <= 1.5", "x > 1.5 (or missing)"],
            "prediction": ["a", "b"],
            "support": [1, 2],
            "confidence": [1.0, 1.0],
        }
    )
    pd.testing.assert_frame_equal(dt.rule_table(tree).to_frame(), expected)
    assert json.loads(dt.rule_table(tree).to_json())["rules"] == expected.to_dict("records")


@pytest.mark.parametrize("last", ["mid", "zoo", "a", "mi", "", None])
@pytest.mark.parametrize("kind", [None, object])
def test_an_array_of_texts_is_scored_as_a_list_is(last, kind):
    model = dt.from_text(
        "if x < 1 then top\nelif x < 2 then low\nelse mid\nAnswers: {top, low, mid}"
    )
    table, labels = {"x": [0, 0, 1, 1, 2, 2]}, ["top", "low", "low", "mid", "top", last]
    assert dt.evaluate(model, table, np.array(labels, kind)) == dt.evaluate(model, table, labels)


def test_rules_without_counts_are_not_given_a_support_or_a_clean_bill():
    table = {"x": [1, 2, 3, 4], "y": ["a", "a", "b", "b"]}
    model = dt.from_text(dt.to_text(dt.cart(table, "y")).replace("then b", "then a"))
    found = dt.evaluate(model, table)
    assert [record["support"] for record in found.records()] == [2, None]
    assert str(found).endswith(
        "No counted rule has drifted since training.\nNo training counts to compare with: rule 2."
    )
