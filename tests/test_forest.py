"""Forests and feature importances."""

import numpy as np
import pytest
from helpers import reloaded
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.metrics import accuracy_score, r2_score
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import dtree_rules as dt

RANDOM = np.random.default_rng(0)
X = RANDOM.random((600, 6), np.float32)
NUMBERS = 2 * X[:, 0] + X[:, 1] + RANDOM.normal(0, 0.3, 600)
CLASSES = np.digitize(NUMBERS, [1.2, 1.8])
both_tasks = pytest.mark.parametrize("y", [CLASSES, NUMBERS], ids=["classes", "numbers"])


@both_tasks
def test_the_seed_alone_settles_the_forest(y):
    forest = dt.forest(X, y, n_trees=40, max_depth=4, threads=1)
    assert forest == dt.forest(X, y, n_trees=40, max_depth=4, threads=3)
    assert len(set(forest.trees)) == 40
    assert dt.forest(X, y, n_trees=3, max_depth=4).trees == forest.trees[:3]
    assert not set(dt.forest(X, y, n_trees=3, max_depth=4, seed=1).trees) & set(forest.trees)


@both_tasks
def test_predictions_are_the_trees_mean_on_any_threads_and_after_loading(y):
    forest, rows = dt.forest(X, y, n_trees=4), np.random.default_rng(1).random((40_000, 6))
    ask = dt.predict_proba if forest.schema.classes else dt.predict
    answers = ask(forest, rows, threads=1)
    assert np.allclose(answers, np.mean([ask(tree, rows) for tree in forest.trees], axis=0))
    assert (answers == ask(reloaded(forest), rows, threads=3)).all()
    assert len(dt.predict(forest, rows[:0])) == 0


def test_the_out_of_bag_score_asks_only_trees_that_did_not_see_the_row():
    forest = dt.forest(X, NUMBERS, n_trees=3)
    answers = np.array([dt.predict(tree, X) for tree in forest.trees])
    is_seen = np.isclose(answers, NUMBERS, rtol=1e-12)  # a full tree knows its own rows by heart
    assert is_seen.mean() == pytest.approx(1 - 1 / np.e, abs=0.03)
    means = np.ma.array(answers, mask=is_seen).mean(axis=0)
    assert forest.oob_score == pytest.approx(r2_score(NUMBERS[~means.mask], means.compressed()))
    assert dt.forest(X[:1], ["a"]).oob_score is None


def test_the_out_of_bag_score_is_not_fooled_by_noise():
    coins = np.random.default_rng(1).integers(0, 2, len(X))
    forest = dt.forest(X, coins, n_trees=40)
    assert accuracy_score(coins, dt.predict(forest, X)) > 0.99
    assert forest.oob_score == pytest.approx(0.5, abs=0.07)


@pytest.mark.parametrize(
    ("y", "peer"), [(CLASSES, RandomForestClassifier), (NUMBERS, RandomForestRegressor)]
)
def test_score_and_importances_are_close_to_scikit_learns(y, peer):
    expected = peer(max_features=2, oob_score=True, random_state=0).fit(X, y)
    forest = dt.forest(X, y)
    assert forest.oob_score == pytest.approx(expected.oob_score_, abs=0.03)
    importances = list(dt.feature_importances(forest).values())
    assert importances == pytest.approx(expected.feature_importances_, abs=0.02)


@pytest.mark.parametrize("criterion", ["gini", "entropy", "variance"])
def test_a_trees_importances_are_scikit_learns(criterion):
    weights = np.random.default_rng(1).uniform(0.5, 2, len(X))
    limits = {"max_depth": 4, "min_samples_leaf": 15}
    if criterion == "variance":
        y, peer, impurity = NUMBERS, DecisionTreeRegressor(**limits), "gini"
    else:
        y, peer, impurity = (
            CLASSES,
            DecisionTreeClassifier(criterion=criterion, **limits),
            criterion,
        )
    tree = dt.grow(X, y, criterion=criterion, weights=weights, **limits)
    importances = list(dt.feature_importances(tree, impurity=impurity).values())
    assert importances == pytest.approx(peer.fit(X, y, weights).feature_importances_)


def test_importances_of_a_leaf_are_zero_and_words_count_for_their_column():
    assert dt.feature_importances(dt.grow({"x": [1]}, ["a"])) == {"x": 0}
    tree = dt.grow({"note": ["red", "green", "blue"], "x": [1] * 3}, list("abc"), text=["note"])
    assert dt.feature_importances(tree) == {"note": 1, "x": 0}
    with pytest.raises(dt.DtreeError, match="no impurity 'ginny'"):
        dt.feature_importances(tree, impurity="ginny")


def test_max_features_limits_each_splits_choice():
    def first_columns(max_features):
        forest = dt.forest(X, CLASSES, n_trees=60, max_depth=1, max_features=max_features)
        return {feature.name for feature in forest.used_features}

    assert first_columns(1) == set(range(6))
    assert first_columns(6) == first_columns(99) == {0}


def test_a_split_looks_further_when_its_columns_are_useless():
    x = np.column_stack([np.zeros((600, 30)), CLASSES])
    forest = dt.forest(x, CLASSES, n_trees=10, max_features=1)
    assert [dt.leaf_count(tree) for tree in forest.trees] == [3] * 10


def test_rows_of_no_weight_take_no_part():
    poisoned = np.where(np.arange(600) < 300, NUMBERS, 1e6)
    padded = dt.forest(X, poisoned, n_trees=5, weights=np.repeat([1, 0], 300))
    plain = dt.forest(X[:300], NUMBERS[:300], n_trees=5)
    assert dt.predict(padded, X) == pytest.approx(dt.predict(plain, X))
    assert padded.oob_score == pytest.approx(plain.oob_score)


def test_weights_move_the_shares():
    table, labels = {"x": [1] * 400}, ["a"] * 300 + ["b"] * 100
    for options in ({"weights": [1] * 300 + [3] * 100}, {"class_weight": "balanced"}):
        shares = dt.predict_proba(dt.forest(table, labels, **options), [{"x": 1}])
        assert shares[0] == pytest.approx([0.5, 0.5], abs=0.02)


@pytest.mark.parametrize(
    "options", [{"n_trees": 0}, {"n_trees": 2.5}, {"max_features": 0}, {"seed": -1}, {"trees": 3}]
)
def test_bad_options_are_named(options):
    with pytest.raises(dt.DtreeError, match=next(iter(options))):
        dt.forest(X, CLASSES, **options)


def test_an_ensemble_takes_only_trees_of_one_schema():
    tree = dt.grow(X, CLASSES, max_depth=1)
    for members in (
        [],
        [tree, dt.grow(X, NUMBERS, max_depth=1)],
        [tree.root],
        [dt.Ensemble([tree])],
    ):
        with pytest.raises(dt.DtreeError, match="ensemble"):
            dt.Ensemble(members)


@pytest.mark.parametrize("job", [dt.simplify, dt.to_rules, dt.to_dict, dt.pruning_path, dt.depth])
def test_what_needs_one_tree_says_so(job):
    with pytest.raises(dt.DtreeError, match="single tree"):
        job(dt.forest(X, CLASSES, n_trees=2))
