"""The estimators, by scikit-learn's own checks and beside its own trees."""

import pickle
import subprocess
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from sklearn.utils.estimator_checks import (
    check_dataframe_column_names_consistency,
    parametrize_with_checks,
)

import dtree_rules as dt
from dtree_rules.sklearn import RuleTreeClassifier, RuleTreeRegressor

RANDOM = np.random.default_rng(0)
TABLE = RANDOM.normal(size=(400, 4)).astype(np.float32).astype(np.float64)
NUMBERS = TABLE @ [3, 2, 1, 0] + RANDOM.normal(size=400)
LABELS = np.array(["low", "middle", "high"])[np.digitize(NUMBERS, [-2, 2])]
WEIGHTS = RANDOM.uniform(0.5, 2, 400)  # uneven, so that no two splits tie


@pytest.fixture(scope="module")
def penguins():
    table = pd.read_csv(Path(__file__).parents[1] / "examples" / "penguins.csv")
    return table.drop(columns="species"), table.species


@parametrize_with_checks([RuleTreeClassifier(), RuleTreeRegressor()])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("kind", [RuleTreeClassifier, RuleTreeRegressor])
def test_column_names_are_checked(kind):
    check_dataframe_column_names_consistency(kind.__name__, kind())


LIMITS = [
    {"max_depth": 3},
    {"max_leaf_nodes": 7},
    {"min_samples_leaf": 0.051},
    {"min_samples_split": 0.3},
    {"min_samples_split": 1.0},
    {"ccp_alpha": 0.03},
]


@pytest.mark.parametrize("criterion", ["gini", "entropy", "log_loss"])
@pytest.mark.parametrize(
    "parameters",
    [
        *LIMITS,
        {"max_depth": 2, "class_weight": "balanced"},
        {"max_depth": 2, "class_weight": {"low": 3, "middle": 1, "high": 2, "absent": 9}},
    ],
    ids=str,
)
def test_classifier_parameters_mean_the_same(criterion, parameters):
    ours, theirs = (
        kind(criterion=criterion, random_state=0, **parameters).fit(TABLE, LABELS, WEIGHTS)
        for kind in (RuleTreeClassifier, DecisionTreeClassifier)
    )
    np.testing.assert_array_equal(ours.predict(TABLE), theirs.predict(TABLE), strict=True)
    np.testing.assert_allclose(ours.predict_proba(TABLE), theirs.predict_proba(TABLE), atol=1e-9)
    np.testing.assert_allclose(ours.feature_importances_, theirs.feature_importances_, atol=1e-9)


@pytest.mark.parametrize("parameters", [*LIMITS[:-1], {"ccp_alpha": 0.2}], ids=str)
def test_regressor_parameters_mean_the_same(parameters):
    ours, theirs = (
        kind(random_state=0, **parameters).fit(TABLE, NUMBERS, WEIGHTS)
        for kind in (RuleTreeRegressor, DecisionTreeRegressor)
    )
    np.testing.assert_allclose(ours.predict(TABLE), theirs.predict(TABLE))
    np.testing.assert_allclose(ours.feature_importances_, theirs.feature_importances_, atol=1e-9)


@pytest.mark.parametrize(
    "weights", [None, np.full(400, 0.3), WEIGHTS], ids=["none", "equal", "unequal"]
)
def test_least_weight_means_the_same(weights):
    ours, theirs = (
        kind(min_weight_fraction_leaf=0.051).fit(TABLE, NUMBERS, weights)
        for kind in (RuleTreeRegressor, DecisionTreeRegressor)
    )
    np.testing.assert_allclose(ours.predict(TABLE), theirs.predict(TABLE))


def test_no_leaf_is_too_light():
    tree = RuleTreeRegressor(min_weight_fraction_leaf=0.05).fit(TABLE, NUMBERS, WEIGHTS).model_
    assert dt.leaf_count(tree) > 2
    assert min(node.summary.weight for node in dt.walk(tree)) >= 0.05 * WEIGHTS.sum()


@pytest.mark.parametrize(
    "criterion", ["gini", "gain_ratio", dt.Criterion(lambda shares: 1 - shares.max())]
)
def test_the_model_is_what_grow_gives(penguins, criterion):
    fitted = clone(RuleTreeClassifier(criterion=criterion, max_depth=4)).fit(*penguins)
    assert fitted.model_ == dt.grow(*penguins, criterion=criterion, max_depth=4)


@pytest.mark.parametrize(
    "convert",
    [pd.DataFrame, lambda table: table.astype({"island": "category"}), pl.from_pandas, pa.table],
    ids=["text", "categorical", "polars", "arrow"],
)
def test_frames_keep_their_names_text_and_gaps(penguins, convert):
    table, species = convert(penguins[0]), penguins[1]
    fitted = RuleTreeClassifier(max_depth=3).fit(table, species)
    assert fitted.model_.schema.target == "species"
    assert "island" in dt.to_text(fitted.model_)
    assert fitted.score(table, species) > 0.95


def test_an_unseen_category_has_an_answer(penguins):
    fitted = RuleTreeClassifier().fit(*penguins)
    assert set(fitted.predict(penguins[0].assign(island="Anvers"))) <= set(fitted.classes_)


def test_columns_without_names_match_by_position():
    named = pd.DataFrame(TABLE, columns=list("abcd"))
    from_array = RuleTreeRegressor().fit(TABLE, NUMBERS)
    np.testing.assert_allclose(from_array.predict(named.set_axis([3, 2, 1, 0], axis=1)), NUMBERS)
    with pytest.warns(UserWarning, match="fitted without feature names"):
        np.testing.assert_allclose(from_array.predict(named), NUMBERS)
    with pytest.warns(UserWarning, match="does not have valid feature names"):
        np.testing.assert_allclose(RuleTreeRegressor().fit(named, NUMBERS).predict(TABLE), NUMBERS)


def test_sparse_and_dense_give_one_tree():
    table = np.where(TABLE > 0.5, TABLE, 0)
    table[::9, 0] = np.nan
    dense, compressed = (
        RuleTreeClassifier().fit(each, LABELS).model_ for each in (table, sparse.csr_array(table))
    )
    assert dense.root == compressed.root


@pytest.mark.parametrize(
    "labels", [[True, False], [2.0, -1.0], np.uint8([7, 3]), [2**60 + 1, 2**60], ["b", "a"]]
)
def test_labels_come_back_in_their_own_type(labels):
    fitted = RuleTreeClassifier().fit([[0], [1]], labels)
    np.testing.assert_array_equal(fitted.predict([[0], [1]]), np.array(labels), strict=True)
    assert fitted.predict_proba([[0]]).tolist() == [[0, 1]]


def test_one_number_weighs_every_row():
    fitted = RuleTreeRegressor().fit(TABLE, NUMBERS, sample_weight=2)
    assert fitted.model_.root.summary.weight == 2 * len(TABLE)


def test_a_search_over_a_frame(penguins):
    search = GridSearchCV(RuleTreeClassifier(), {"ccp_alpha": [0.0, 0.01, 0.5]}, cv=3)
    assert search.fit(*penguins).best_params_["ccp_alpha"] < 0.5
    assert search.best_score_ > 0.9


def test_a_pipeline_from_texts():
    texts = ["free prize", "free cash", "lunch at noon", "see you at home"]
    pipeline = make_pipeline(TfidfVectorizer(), RuleTreeClassifier()).fit(texts, [1, 1, 0, 0])
    assert pipeline.predict(["free prize", "at work"]).tolist() == [1, 0]


def test_a_deep_tree_survives_pickle():
    table, labels = np.arange(600.0)[:, None], np.arange(600) % 2
    fitted = RuleTreeClassifier().fit(table, labels)
    assert dt.depth(fitted.model_) > 500
    restored = pickle.loads(pickle.dumps(fitted))
    assert restored.model_ == fitted.model_
    assert restored.score(table, labels) == 1


def test_an_array_is_not_copied():
    fitted, large = RuleTreeRegressor().fit(TABLE, NUMBERS), np.tile(TABLE, (500, 1))
    fitted.predict(TABLE)
    tracemalloc.start()
    fitted.predict(large)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < large.nbytes / 2


@pytest.mark.parametrize(
    ("parameter", "value"),
    [
        ("criterion", "squared_error"),
        ("criterion", dt.Criterion("variance")),
        ("ccp_alpha", -1),
        ("ccp_alpha", None),
        ("max_leaf_nodes", 0),
        ("min_samples_leaf", 0.0),
        ("min_samples_split", 1.5),
        ("min_weight_fraction_leaf", 0.6),
        ("class_weight", "even"),
    ],
)
def test_a_bad_parameter_is_named(parameter, value):
    with pytest.raises(ValueError, match=parameter):
        RuleTreeClassifier(**{parameter: value}).fit(TABLE, LABELS)


def test_without_scikit_learn_the_error_names_the_extra():
    program = "import sys; sys.modules['sklearn'] = None; import dtree_rules.sklearn"
    run = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, check=False
    )
    assert "pip install 'dtree-rules[sklearn]'" in run.stderr.splitlines()[-1]
