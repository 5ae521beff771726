"""scikit-learn's trees, forests and boosters, converted."""

import pickle

import numpy as np
import pytest
from helpers import compiled
from hypothesis import given
from hypothesis import strategies as st
from sklearn import ensemble, tree
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV
from sources import check, table, target

import dtree_rules as dt
from dtree_rules.importers.bounds import as_float32, before, before_float32

X, SCORE = table()
NUMBERS = X[["age", "debt", "stamp", "code"]]
LABELS = np.array(["low", "mid", "high"])


def column(*values):
    return np.array(values, float)[:, None]


def fit(estimator, x, task, **settings):
    y = target(SCORE, task)
    return estimator.set_params(random_state=0).fit(
        x, y if task == "number" else LABELS[y], **settings
    )


@pytest.mark.parametrize(
    ("estimator", "task"),
    [
        (tree.DecisionTreeClassifier(), "three"),
        (tree.DecisionTreeClassifier(max_leaf_nodes=20, ccp_alpha=0.002), "two"),
        (tree.DecisionTreeRegressor(), "number"),
        (tree.DecisionTreeRegressor(criterion="poisson", max_depth=5), "number"),
        (tree.ExtraTreeClassifier(), "two"),
        (ensemble.RandomForestClassifier(6), "three"),
        (ensemble.RandomForestClassifier(6, max_depth=5), "two"),
        (ensemble.RandomForestRegressor(4, max_depth=6), "number"),
        (ensemble.ExtraTreesClassifier(4, min_samples_leaf=3), "three"),
        (ensemble.ExtraTreesRegressor(3, max_depth=6), "number"),
    ],
    ids=str,
)
def test_trees_and_forests_agree_to_the_last_bit(estimator, task):
    check(fit(estimator, NUMBERS, task), NUMBERS, tolerance=0)


@pytest.mark.parametrize(
    ("estimator", "task"),
    [
        (ensemble.GradientBoostingClassifier(n_estimators=8, subsample=0.7), "two"),
        (ensemble.GradientBoostingClassifier(n_estimators=8, loss="exponential"), "two"),
        (ensemble.GradientBoostingClassifier(n_estimators=5, init="zero"), "three"),
        (ensemble.GradientBoostingClassifier(learning_rate=0.5, n_iter_no_change=1), "three"),
        (ensemble.GradientBoostingRegressor(n_estimators=8, loss="huber"), "number"),
    ],
    ids=str,
)
def test_gradient_boosting(estimator, task):
    x = NUMBERS.fillna(3).to_numpy()
    check(fit(estimator, x, task), x, gaps=False)


@pytest.mark.parametrize(
    ("estimator", "task", "x"),
    [
        (ensemble.HistGradientBoostingClassifier(), "two", NUMBERS),
        (ensemble.HistGradientBoostingClassifier(early_stopping=True), "three", X),
        (ensemble.HistGradientBoostingRegressor(loss="poisson"), "number", X),
        (
            ensemble.HistGradientBoostingRegressor(categorical_features=[3]),
            "number",
            NUMBERS.values,
        ),
    ],
)
def test_histogram_boosting(estimator, task, x):
    check(fit(estimator.set_params(max_iter=8, min_samples_leaf=5), x, task), x)


def test_a_missing_value_follows_the_learned_side():
    fitted = tree.DecisionTreeClassifier().fit(column(1, np.nan, 3, 4, 5), [0, 0, 1, 1, 1])
    model = dt.convert(fitted, columns=["x"])
    assert dt.predict(model, column(np.nan))[0] == dt.classify(model, {"x": None}) == 0
    assert compiled(model)({"x": None}) == 0
    assert "(or missing) then 0" in dt.to_text(model)


def test_a_split_on_being_missing_says_so():
    fitted = tree.DecisionTreeClassifier().fit(column(1, 2, np.nan, np.nan), [0, 0, 1, 1])
    text = dt.to_text(dt.convert(fitted, columns=["x"]))
    assert "if x is missing then 1" in text
    assert "inf" not in text


@pytest.mark.parametrize(("values", "asked", "label"), [((0.1, 0.2), 0.15, 1), ((1, 2), 1.5, 0)])
def test_values_are_rounded_to_32_bits_as_the_source_does(values, asked, label):
    fitted = tree.DecisionTreeClassifier().fit(column(*values), [0, 1])
    assert dt.classify(dt.convert(fitted), {0: asked}) == fitted.predict(column(asked))[0] == label


@given(
    st.lists(st.floats(allow_nan=False, allow_infinity=False) | st.floats(-1e39, 1e39), min_size=1)
)
def test_a_folded_bound_is_the_last_double_that_passes(bounds):
    bounds = np.array(bounds)
    folded = before_float32(bounds)
    assert (as_float32(folded) <= bounds).all()
    assert (as_float32(np.nextafter(folded, np.inf)) > bounds).all()
    assert folded.tolist() == before(as_float32, bounds).tolist()


@pytest.mark.parametrize(
    "estimator",
    [
        ensemble.GradientBoostingClassifier(n_estimators=3),
        ensemble.HistGradientBoostingClassifier(max_iter=3, min_samples_leaf=1),
        ensemble.RandomForestClassifier(2, bootstrap=False),
    ],
    ids=str,
)
def test_an_exact_tie_goes_the_way_of_the_source(estimator):
    x = column(0, 0, 1, 1, 2, 2)
    fitted = estimator.fit(x, [0, 0, 0, 1, 1, 1])
    assert fitted.predict_proba(x)[2].tolist() == [0.5, 0.5]
    assert dt.predict(dt.convert(fitted), x).tolist() == fitted.predict(x).tolist()


@pytest.mark.parametrize(
    ("settings", "weighted"),
    [({"max_depth": 3}, False), ({"max_depth": 3, "class_weight": "balanced"}, False), ({}, True)],
)
def test_rules_show_real_rows(settings, weighted):
    weights = np.random.default_rng(0).uniform(1, 2, len(X)) if weighted else None
    fitted = fit(tree.DecisionTreeClassifier(**settings), NUMBERS, "three", sample_weight=weights)
    model, labels = check(fitted, NUMBERS), LABELS[target(SCORE, "three")]
    numbers = dt.predict_rule(model, NUMBERS)
    for rule in dt.to_rules(model):
        own = labels[numbers == rule.number]
        assert rule.summary.counts == tuple((own == each).sum() for each in model.schema.classes)


def test_what_the_source_did_not_keep_is_not_made_up():
    weights = np.random.default_rng(0).uniform(1, 2, len(X))
    fitted = fit(tree.DecisionTreeClassifier(max_depth=3), NUMBERS, "two", sample_weight=weights)
    assert not any(node.summary.counted for node in dt.walk(check(fitted, NUMBERS)))
    boosted = dt.convert(fit(ensemble.HistGradientBoostingRegressor(max_iter=1), X, "number"))
    assert boosted.trees[0].root.summary.rows == len(X)
    assert "sd" not in dt.to_text(boosted)


def test_a_converted_tree_is_a_model_like_any_other():
    fitted = fit(tree.DecisionTreeRegressor(max_depth=4), NUMBERS, "number")
    model, expected = dt.convert(fitted, target="risk"), fitted.predict(NUMBERS).tolist()
    for same in (pickle.loads(pickle.dumps(model)), dt.simplify(model), dt.to_decision_list(model)):
        assert dt.predict(same, NUMBERS).tolist() == expected
    assert model.root.summary.variance == pytest.approx(target(SCORE, "number").var())
    assert [*dt.feature_importances(model).values()] == pytest.approx(fitted.feature_importances_)
    assert dt.leaf_count(dt.prune(model, alpha=0.01)) < dt.leaf_count(model)
    assert "risk" in dt.to_dot(model)


def test_a_very_deep_tree():
    x, y = np.arange(1500.0)[:, None], np.arange(1500) % 2
    model = dt.convert(tree.DecisionTreeClassifier().fit(x, y))
    assert (dt.depth(model), dt.predict(model, x).tolist()) == (1499, y.tolist())


def test_a_search_stands_for_its_best_estimator():
    search = GridSearchCV(tree.DecisionTreeClassifier(), {"max_depth": [2, 3]}, cv=2)
    check(search.fit(NUMBERS, target(SCORE, "two")), NUMBERS)


def test_names_and_labels_may_be_given():
    fitted = tree.DecisionTreeClassifier().fit(column(1, 2), [0, 1])
    model = dt.convert(fitted, columns=["a b"], target="t", classes=["yes", "no"])
    assert (model.schema.target, dt.classify(model, {"a b": 2})) == ("t", "no")
    for options, message in [
        ({"columns": ["a", "b"]}, "1 columns, but 2"),
        ({"columns": "a"}, "must be a list"),
        ({"classes": ["a", "a"]}, "must all differ"),
        ({"missing": -999}, "Only XGBoost"),
    ]:
        with pytest.raises(dt.DtreeError, match=message):
            dt.convert(fitted, **options)


class Doubled(tree.DecisionTreeRegressor):
    def predict(self, x):
        return 2 * super().predict(x)


@pytest.mark.parametrize(
    ("estimator", "y", "message"),
    [
        (tree.DecisionTreeRegressor(), [[1, 2], [3, 4]], "multi-output"),
        (
            ensemble.GradientBoostingRegressor(n_estimators=1, init=LinearRegression()),
            [1, 2],
            "init",
        ),
        (ensemble.AdaBoostRegressor(n_estimators=1), [1, 2], "AdaBoostRegressor"),
        (Doubled(), [1, 2], "Doubled, which has its own `predict`"),
        (ensemble.RandomForestRegressor(), None, "not fitted"),
    ],
)
def test_what_cannot_be_exact_is_refused_by_name(estimator, y, message):
    with pytest.raises(dt.DtreeError, match=message):
        dt.convert(estimator.fit(column(1, 2), y) if y else estimator)
