"""Preprocessing steps, folded into rules on the original columns."""

import duckdb
import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier
from sklearn import preprocessing as pre
from sklearn.base import clone
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.decomposition import PCA
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.feature_selection import VarianceThreshold
from sklearn.impute import MissingIndicator, SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier
from sources import SIZES, check, hard_rows, table, target
from xgboost import XGBClassifier

import dtree_rules as dt

X, SCORE = table()
X, Y = X.astype({"colour": object, "size": object, "shop": int}), target(SCORE, "two")
NUMBERS, LABELS = ["age", "debt", "stamp"], ["colour", "size", "shop", "code"]
ESTIMATORS = {
    "tree": DecisionTreeClassifier(max_depth=7, random_state=0),
    "histogram": HistGradientBoostingClassifier(max_iter=5, min_samples_leaf=2),
    "lightgbm": LGBMClassifier(n_estimators=5, min_child_samples=2, verbose=-1, n_jobs=1),
    "xgboost": XGBClassifier(n_estimators=5, max_depth=5, n_jobs=1),
}


def one_hot(**settings):
    return pre.OneHotEncoder(**{"handle_unknown": "ignore"} | settings)


def ordinal(**settings):
    return pre.OrdinalEncoder(
        handle_unknown="use_encoded_value", **{"unknown_value": -1} | settings
    )


def beside(for_numbers, for_labels, **settings):
    parts = (for_numbers, NUMBERS), (for_labels, LABELS)
    return make_column_transformer(*parts, **{"sparse_threshold": 0} | settings)


def checked(*steps, estimator="tree", x=X, **options):
    fitted = clone(make_pipeline(*steps, ESTIMATORS[estimator])).fit(x, Y)
    return check(fitted, x, tolerance=3e-6 if estimator == "xgboost" else 1e-13, **options)


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_the_usual_pipeline(estimator):
    numbers = make_pipeline(SimpleImputer(strategy="median"), pre.StandardScaler())
    labels = make_pipeline(SimpleImputer(strategy="most_frequent"), one_hot())
    model = checked(beside(numbers, labels), estimator=estimator)
    kinds = {feature.name: feature.kind for feature in model.schema.features}
    assert kinds == dict.fromkeys(NUMBERS, "number") | dict.fromkeys(LABELS, "category")
    assert f"age as {X.age.median():g}" in dt.to_text(model)


@pytest.mark.parametrize(
    "encoder",
    [
        one_hot(),
        one_hot(drop="first", sparse_output=False),
        one_hot(drop="if_binary", min_frequency=30),
        one_hot(handle_unknown="infrequent_if_exist", max_categories=3, drop="first"),
        one_hot(handle_unknown="warn", min_frequency=0.1, dtype=np.float32),
        ordinal(),
        ordinal(unknown_value=np.nan, encoded_missing_value=-2),
        ordinal(max_categories=3, encoded_missing_value=9, dtype=int),
        make_pipeline(ordinal(), SimpleImputer(add_indicator=True), pre.StandardScaler()),
        make_pipeline(ordinal(), one_hot(), pre.MaxAbsScaler()),
    ],
    ids=str,
)
def test_encoders(encoder):
    checked(beside("passthrough", encoder))


def test_encoders_that_refuse_unseen_categories():
    parts = (
        (pre.OrdinalEncoder(categories=[[*SIZES, np.nan]]), ["size"]),
        (pre.OneHotEncoder(), [3, 4]),
    )
    checked(make_column_transformer(*parts, sparse_threshold=0), unseen=False)


@pytest.mark.parametrize(
    "step",
    [
        pre.StandardScaler(),
        pre.StandardScaler(with_mean=False),
        pre.StandardScaler(with_std=False),
        pre.MinMaxScaler((-3, 7), clip=True),
        pre.MaxAbsScaler(),
        pre.RobustScaler(unit_variance=True),
        SimpleImputer(add_indicator=True),
        SimpleImputer(strategy="constant", fill_value=-1),
        make_pipeline(pre.MinMaxScaler(), SimpleImputer(), pre.StandardScaler()),
        make_pipeline(SimpleImputer(), SimpleImputer(missing_values=0, add_indicator=True)),
        make_pipeline(SimpleImputer(), VarianceThreshold(2), pre.FunctionTransformer()),
    ],
    ids=str,
)
@pytest.mark.parametrize("estimator", ["tree", "lightgbm"])
def test_steps_for_numbers(step, estimator):
    checked(step, estimator=estimator, x=X[NUMBERS].to_numpy())


@pytest.mark.parametrize(
    ("steps", "needs_frame"),
    [
        ([pre.StandardScaler()], True),
        ([SimpleImputer(), pre.StandardScaler()], False),
        ([ordinal(dtype=np.float32), pre.StandardScaler()], False),
        ([pre.MinMaxScaler(), pre.StandardScaler()], False),
        ([pre.MaxAbsScaler()], False),
        ([pre.RobustScaler()], False),
    ],
    ids=str,
)
def test_float32_data_is_scaled_in_float32(steps, needs_frame):
    # XGBoost's thresholds are training values, so that one wrong bit sends real rows astray.
    x = X[["age", "debt"]].astype(np.float32)
    fitted = clone(make_pipeline(*steps, ESTIMATORS["xgboost"])).fit(x, Y)
    model = dt.convert(fitted, columns=x if needs_frame else None)
    for data in (x, hard_rows(model, x, 2000).astype(np.float32)):
        assert dt.predict_proba(model, data) == pytest.approx(fitted.predict_proba(data), abs=1e-6)
    assert dt.verify(model, fitted, x if needs_frame else None)
    if needs_frame:
        with pytest.raises(dt.DtreeError, match="whether it was given float32"):
            dt.convert(fitted)
        assert not dt.verify(dt.convert(fitted, columns=x.astype(float)), fitted, x)


@pytest.mark.parametrize("estimator", ESTIMATORS)
@pytest.mark.parametrize("steps", [[], [pre.StandardScaler()], [one_hot(sparse_output=False)]])
def test_a_frames_booleans_stay_booleans_in_sql(estimator, steps):
    x = pd.get_dummies(X[["colour", "size"]])
    fitted = clone(make_pipeline(*steps, ESTIMATORS[estimator])).fit(x, Y)
    model = dt.convert(fitted, columns=x)
    found = duckdb.from_df(x).project(dt.to_sql(model, "duckdb")).fetchall()
    assert [label for (label,) in found] == fitted.predict(x).tolist()
    assert dt.verify(model, fitted)


@pytest.mark.parametrize("estimator", ["lightgbm", "xgboost"])
def test_pandas_categories_that_pass_through_are_verified(estimator):
    x = X[["colour", "age"]].astype({"colour": "category"})
    first = make_column_transformer((pre.MinMaxScaler(), ["age"]), remainder="passthrough")
    last = clone(ESTIMATORS[estimator]).set_params(enable_categorical=True)
    fitted = make_pipeline(first.set_output(transform="pandas"), last).fit(x, Y)
    assert dt.verify(dt.convert(fitted), fitted)


@pytest.mark.parametrize("estimator", ["lightgbm", "xgboost"])
def test_xgboost_takes_the_zeros_of_a_sparse_matrix_for_missing(estimator):
    sparse = beside("passthrough", one_hot(), sparse_threshold=1)
    checked(sparse, pre.StandardScaler(with_mean=False), estimator=estimator)


def test_a_column_may_be_read_in_several_ways_or_not_at_all():
    transformer = make_column_transformer(
        (one_hot(), ["code", "colour"]),
        (pre.StandardScaler(), make_column_selector("code|age")),
        (MissingIndicator(features="all"), ["age", "colour"]),
        ("drop", ["size"]),
        (ordinal(), []),
        remainder="passthrough",
        sparse_threshold=0,
    )
    model = checked(transformer.set_params(transformer_weights={"standardscaler": 0.3}))
    assert model.schema.by_name["code"].kind == "number"


def test_frames_between_steps_and_native_categories_after_them():
    first = beside(pre.RobustScaler(), ordinal(), verbose_feature_names_out=False)
    boosted = clone(ESTIMATORS["histogram"]).set_params(categorical_features=LABELS)
    check(make_pipeline(first, "passthrough", boosted).set_output(transform="pandas").fit(X, Y), X)


def test_an_empty_column_is_left_out_as_the_imputer_does():
    with pytest.warns(UserWarning, match="Skipping"):
        fitted = make_pipeline(SimpleImputer(), clone(ESTIMATORS["tree"])).fit(
            X[NUMBERS].assign(age=np.nan), Y
        )
    check(fitted, X[NUMBERS])


def test_rules_speak_of_the_original_values():
    x = X[["colour", "age"]].dropna()
    steps = make_column_transformer((one_hot(), ["colour"]), (pre.StandardScaler(), ["age"]))
    fitted = make_pipeline(steps, DecisionTreeClassifier()).fit(
        x, (x.colour == "red") & (x.age > 40)
    )
    [rule] = [rule for rule in dt.to_rules(dt.convert(fitted)) if rule.prediction]
    tests = {condition.feature: condition.test for condition in rule.conditions}
    assert (tests["colour"], round(tests["age"].bound)) == (dt.OneOf({"red"}), 40)


@pytest.mark.parametrize(
    ("steps", "message"),
    [
        ([SimpleImputer(), PCA()], "the step PCA"),
        ([pre.FunctionTransformer(np.abs)], "FunctionTransformer.absolute"),
        ([make_column_transformer((pre.QuantileTransformer(n_quantiles=5), [0]))], "Quantile"),
    ],
)
def test_other_steps_are_refused_by_name(steps, message):
    with pytest.raises(dt.DtreeError, match=message):
        checked(*steps, x=X[NUMBERS])


def test_a_category_must_be_a_label():
    with pytest.raises(dt.DtreeError, match="the category Interval"):
        checked(one_hot(), x=pd.cut(X.debt, 3).to_frame())


def test_none_is_missing_unless_the_steps_tell_it_from_nan():
    x = np.array([["a"], ["b"], [None]] * 2, object)
    fitted = make_pipeline(one_hot(), DecisionTreeClassifier()).fit(x, [0, 1, 2] * 2)
    assert dt.predict(dt.convert(fitted), x).tolist() == [0, 1, 2] * 2
    imputer = SimpleImputer(strategy="constant")
    fitted = make_pipeline(imputer, one_hot(), DecisionTreeClassifier()).fit(x, [0, 1, 2] * 2)
    with pytest.raises(dt.DtreeError, match="None from NaN"):
        dt.convert(fitted)
