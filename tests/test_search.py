"""`learn` and `learn_rules`."""

from itertools import product

import numba
import numpy as np
import pandas as pd
import pytest
from helpers import answer_everywhere, matching_rules
from hypothesis import given, settings
from hypothesis import strategies as st
from strategies import tables

import dtree_rules as dt
from dtree_rules.kernels.tuning import binned
from dtree_rules.testing import rows

best_condition = numba.njit(lambda a, b, c, d: binned.best_condition(a, b, c, d))
both = pytest.mark.parametrize("learner", [dt.learn, dt.learn_rules])


def customers(count, seed=0):
    random = np.random.default_rng(seed)
    table = pd.DataFrame({"tenure": random.integers(0, 60, count), "noise": random.random(count)})
    table["plan"] = random.choice(["basic", "gold", "silver", "trial"], count)
    table["shop"] = random.integers(0, 150, count).astype(str)
    return table, (table.plan == "basic") & table.tenure.between(4, 15), random


def conditions(model):
    return [condition for rule in dt.to_rules(model) for condition in rule.conditions]


def test_a_clean_concept_comes_back_as_it_was_written():
    table, churns, _ = customers(2000)
    assert dt.to_text(dt.learn_rules(table, churns.rename("churn"))).splitlines()[2:4] == [
        f"1. if 3.5 < tenure <= 15.5 and plan is basic then True  ({churns.sum()} rows, 100%)",
        f"2. else False  ({(~churns).sum():,} rows, 100%)",
    ]
    assert dt.leaf_count(dt.learn(table, churns)) == 4


@both
def test_noise_and_a_column_of_many_categories_stay_out(learner):
    table, churns, random = customers(3000)
    model = learner(table, churns ^ (random.random(3000) < 0.1))
    assert {feature.name for feature in model.used_features} == {"tenure", "plan"}


@both
def test_one_telling_category_among_many_is_found_and_listed_alone(learner):
    table, _, random = customers(6000)
    labels = (table.shop == "99") ^ (random.random(6000) < 0.002)
    assert {condition.test for condition in conditions(learner(table, labels))} == {
        dt.OneOf(["99"])
    }


@both
@pytest.mark.parametrize("task", ["classification", "regression"])
def test_pure_noise_gives_about_one_rule(learner, task):
    sizes = []
    for seed in range(7):
        table, _, random = customers(400, seed)
        sizes.append(dt.leaf_count(learner(table, random.integers(0, 2, 400), task=task)))
    assert np.median(sizes) == 1
    assert np.mean(sizes) <= 2


@both
def test_columns_picked_from_a_wide_table_do_not_flatter_noise(learner):
    random = np.random.default_rng(0)
    x = random.random((200, 400))
    assert dt.leaf_count(learner(x, random.integers(0, 2, 200))) <= 2
    assert [feature.name for feature in learner(x, x[:, 333] > 0.5).used_features] == [333]


@both
def test_rare_classes(learner):
    table, _, random = customers(10_000)
    is_risky = (table.tenure < 6) & (table.plan == "trial")
    labels = random.random(10_000) < np.where(is_risky, 0.35, 0.001)
    assert 0.007 < labels.mean() < 0.013
    [rule] = [
        r for r in dt.to_rules(learner(table, labels, class_weight="balanced")) if r.prediction
    ]
    assert (rule.support, rule.confidence) == (is_risky.sum(), labels[is_risky].mean())


@both
@pytest.mark.parametrize("kind", ["category", "number"])
def test_a_column_that_tells_many_classes_apart(learner, kind):
    random = np.random.default_rng(0)
    labels = random.permutation(4000) % (20 if kind == "category" else 80)
    table = {"x": labels.astype(str) if kind == "category" else labels + random.random(4000) / 2}
    model = learner(table, labels, task="classification")
    assert (dt.predict(model, table) == labels).mean() > 0.98


def test_no_row_slips_in_where_two_thresholds_move():
    table = {"a": [1] * 6 + [9] * 6 + [1] * 6 + [3], "b": [1] * 12 + [9] * 6 + [3]}
    labels = ["p"] * 6 + ["q"] * 13
    assert dt.predict(dt.learn_rules(table, labels), table).tolist() == labels


@both
@pytest.mark.parametrize("scale", [1e-170, 1e55])
def test_the_unit_of_the_target_does_not_matter(learner, scale):
    x = np.random.default_rng(0).random(300)
    assert dt.leaf_count(learner({"x": x}, (x > 0.5) * scale, task="regression")) == 2


def test_a_budget_is_spent_better_than_by_greed():
    # The third column gains most by itself, but the first two together tell all.
    random = np.random.default_rng(0)
    x = random.integers(0, 2, (800, 6))
    y = x[:, 0] ^ x[:, 1]
    x[:, 2] = y ^ (random.random(800) < 0.3)
    assert (dt.predict(dt.grow(x, y, max_leaves=4), x) == y).mean() < 0.8
    assert (dt.predict(dt.learn(x, y, max_leaves=4), x) == y).all()


def test_limits():
    random = np.random.default_rng(0)
    x = random.random((1500, 4))
    y = (x.sum(axis=1) * 2).astype(int)
    assert [dt.leaf_count(dt.learn(x, y, max_leaves=n)) for n in (1, 5)] == [1, 5]
    assert [dt.leaf_count(dt.learn_rules(x, y, max_rules=n)) for n in (1, 5)] == [1, 5]
    assert dt.depth(dt.learn(x, y, max_depth=3)) == 3
    assert max(len(rule.conditions) for rule in dt.to_rules(dt.learn_rules(x, y, max_depth=2))) == 2
    assert min(rule.support for rule in dt.to_rules(dt.learn(x, y, min_samples_leaf=50))) >= 50
    with pytest.raises(dt.DtreeError, match="takes max_rules"):
        dt.learn_rules(x, y, max_leaves=4)


@both
def test_exact_steps_keep_their_exact_values(learner):
    x = np.random.default_rng(0).random((600, 2))
    y = np.where(x[:, 0] > 0.3, 10.5, np.where(x[:, 1] > 0.6, -2.25, 0.1))
    model = learner(x, y)
    assert (dt.leaf_count(model), dt.predict(model, x).tolist()) == (3, y.tolist())


@both
def test_missing_values_are_mentioned_only_where_they_matter(learner):
    random = np.random.default_rng(0)
    x = random.random(1000)
    gappy = {"x": np.where(random.random(1000) < 0.1, np.nan, x)}
    assert "(or missing)" not in dt.to_text(learner(gappy, gappy["x"] > 0.8))
    assert "(or missing)" in dt.to_text(learner(gappy, ~(gappy["x"] <= 0.8)))


@both
def test_threads_change_nothing(learner):
    table, churns, random = customers(3000)
    labels = table.noise + churns + random.normal(0, 0.3, 3000)
    assert learner(table, labels, threads=1) == learner(table, labels, threads=3)


@both
@pytest.mark.parametrize("ids", [range(1, 501), [f"c{n}" for n in range(500)]], ids=["run", "text"])
def test_an_identifier_is_left_out_and_named(learner, ids, caplog):
    table, churns, _ = customers(500)
    order = np.argsort(churns, kind="stable")
    table, churns = table.iloc[order].assign(customer=ids), churns.iloc[order]
    assert "customer" not in learner(table, churns).schema.by_name
    assert "customer" in caplog.text
    assert "customer" in learner(table, churns, keep=["customer"]).schema.by_name


def test_a_count_of_days_is_no_identifier():
    tree = dt.learn({"day": range(100), "shift": [0, 1] * 50}, [day > 70 for day in range(100)])
    assert [feature.name for feature in tree.used_features] == ["day"]


@both
@settings(max_examples=60)
@given(st.booleans(), st.integers(1, 6), st.data())
def test_any_table_gives_a_model_whose_counts_are_true(learner, regression, copies, data):
    columns, labels, weights = data.draw(tables(regression=regression))
    columns = {name: cells * copies for name, cells in columns.items()}
    task, labels = "regression" if regression else "classification", labels * copies
    model = learner(columns, labels, task=task, weights=weights and weights * copies)
    fired = dt.predict_rule(model, columns)
    for rule in dt.to_rules(model):
        own = [label for label, number in zip(labels, fired, strict=True) if number == rule.number]
        assert rule.support == len(own) > 0
        assert regression or rule.confidence == own.count(rule.prediction) / len(own)
    row = data.draw(rows(model))
    assert answer_everywhere(model, row) == matching_rules(model, row)[0].prediction
    assert not model.ordered or dt.to_rules(model)[-1].conditions == ()


@given(st.lists(st.integers(-4, 4), min_size=5, max_size=5), st.booleans(), st.integers(0, 5))
def test_the_best_condition_is_the_best_of_all(benefits, is_set, price):
    columns = np.array([(5, 0, 1 if is_set else 2, is_set)], binned.BINNED_COLUMN)
    table = binned.Binned(
        np.arange(5, dtype=np.uint8)[:, None], columns, np.empty(0), np.empty(0), 0
    )
    bench = binned.Bench(np.arange(5, dtype=np.uint32), np.empty(0), np.empty(5), np.empty(0))

    def value(bits):
        usual, (missing, *present) = bits[columns["usual"][0]], bits
        said = (missing != usual) + is_set * (sum(bit != usual for bit in present) - 1)
        return np.dot(bits, benefits) - price * (1 + binned.EXTRA * said)

    def is_allowed(bits):
        if is_set:
            return len(set(bits)) > 1
        return list(bits[1:]) in (sorted(bits[1:]), sorted(bits[1:], reverse=True))

    found, _, mask = best_condition(table, bench, np.array(benefits, float), float(price))
    assert found == pytest.approx(max(map(value, filter(is_allowed, product((0, 1), repeat=5)))))
    assert found == pytest.approx(value([int(mask) >> code & 1 for code in range(5)]))


def test_the_raw_titanic(shared, caplog):
    table = pd.read_csv(shared("titanic.csv"))
    fold = np.random.RandomState(0).permutation(len(table)) % 5
    trees = [dt.learn(table[fold != k], "Survived") for k in range(5)]
    hits = [dt.predict(trees[k], table[fold == k]) == table.Survived[fold == k] for k in range(5)]
    assert np.concatenate(hits).mean() >= 0.8
    assert np.mean([dt.leaf_count(tree) for tree in trees]) <= 12
    assert "PassengerId, Name, Ticket, Cabin" in caplog.text
