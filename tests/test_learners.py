"""What the learners make of their options, and of awkward tables."""

from math import nan

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from helpers import answer_everywhere

import dtree_rules as dt

TABLE = {
    "size": [1.0, 2.0, 3.0, 4.0, None, 6.0],
    "colour": ["red", "red", "blue", None, "blue", "green"],
    "y": ["a", "b", "a", "b", "b", "a"],
}
RANDOM = np.random.default_rng(0)
X, Y = RANDOM.random((300, 3)), RANDOM.integers(0, 3, 300)


def test_every_kind_of_data_gives_the_same_tree(tmp_path):
    frame = pd.DataFrame(TABLE)
    frame.to_csv(tmp_path / "t.csv", index=False)
    frame.to_csv(tmp_path / "t.tsv", index=False, sep="\t")
    files = [tmp_path / "t.csv", str(tmp_path / "t.tsv"), dt.read_table(tmp_path / "t.csv")]
    tree = dt.grow(TABLE, "y")
    for data in [frame, pl.DataFrame(TABLE), pa.table(TABLE), frame.to_dict("records"), *files]:
        assert dt.grow(data, "y") == tree
        assert dt.predict(tree, data).tolist() == TABLE["y"]
    assert dt.grow(frame.drop(columns="y"), frame.y) == tree


def test_columns_match_by_name():
    frame = pd.DataFrame(X, columns=["a", "b", "c"])
    tree = dt.grow(frame, Y)
    assert (dt.predict(tree, frame[["c", "a", "b"]]) == Y).all()
    assert (dt.predict(tree, X) == Y).all()


def test_a_file_and_pandas_reading_of_it_agree(tmp_path):
    path = tmp_path / "t.csv"
    path.write_text("on,code,y\nTRUE,1,a\nFALSE,1,b\nTRUE,2,c\nFALSE,2,d\nTRUE,,e\n")
    tree = dt.id3(path, "y")
    records = pd.read_csv(path).to_dict("records")
    assert [answer_everywhere(tree, row) for row in records] == list("abcde")


def test_an_unseen_category_gets_the_majority():
    tree = dt.id3({"colour": ["red", "red", "blue"]}, ["a", "a", "b"])
    assert answer_everywhere(tree, {"colour": "green"}) == "a"
    assert dt.predict_proba(tree, {"colour": ["green"]}).tolist() == [[2 / 3, 1 / 3]]
    assert dt.leaf_count(tree) == 2


def test_missing_values_can_be_the_split():
    tree = dt.grow({"x": [1, 2, nan, nan]}, [0, 0, 1, 1])
    assert "if x is missing then 1" in dt.to_text(tree)
    assert "inf" not in dt.to_text(tree) + dt.to_python(tree)
    assert [answer_everywhere(tree, {"x": x}) for x in (None, 1e308)] == [1, 0]


def test_a_gap_that_training_never_met_follows_the_median():
    tree = dt.grow({"x": [1, 2, 3, 4, 5]}, list("abbbc"))
    assert answer_everywhere(tree, {"x": None}) == "b"
    assert "If missing, treat x as 3." in dt.to_text(tree)


@pytest.mark.parametrize("x", [[0, 1e-7], [1.0, 1 + 2**-52], range(1_700_000_000, 1_700_000_060)])
def test_close_values_take_one_split_whose_printed_threshold_parts_them(x):
    labels = [i >= len(x) // 2 for i in range(len(x))]
    tree = dt.grow({"x": x}, labels)
    printed = float(dt.to_text(tree).split("<= ")[1].split()[0])
    assert (dt.leaf_count(tree), [value > printed for value in x]) == (2, labels)


@pytest.mark.parametrize("learner", [dt.id3, dt.c45, dt.cart])
@pytest.mark.parametrize(
    ("x", "y"), [([1], "a"), ([1, 2], "aa"), ([1, 1], "ba"), ([None] * 2, "ab")]
)
def test_nothing_to_split_gives_a_constant(learner, x, y):
    tree = learner({"x": x}, list(y))
    assert (dt.depth(tree), answer_everywhere(tree, {"x": 5})) == (0, "a")


def test_limits():
    assert dt.depth(dt.grow(X, Y, max_depth=3)) == 3
    assert [dt.leaf_count(dt.grow(X, Y, max_leaves=n)) for n in (1, 2, 17)] == [1, 2, 17]
    branches = [
        node for node in dt.walk(dt.grow(X, Y, min_samples_split=40)) if isinstance(node, dt.Branch)
    ]
    assert min(branch.summary.rows for branch in branches) >= 40
    table, labels = {"x": [1, 1, 2, 2]}, list("aaab")
    gain = dt.information_gain(table["x"], labels)
    assert [dt.depth(dt.id3(table, labels, min_gain=g)) for g in (gain, gain + 1e-6)] == [1, 0]
    assert dt.depth(dt.id3({"x": [1, 2, 3]}, list("abc"), max_leaves=2)) == 0


def test_weights_act_as_repeated_rows():
    repeats = np.random.default_rng(1).integers(0, 4, len(Y))
    weighted = dt.grow(X, Y, weights=repeats)
    repeated = dt.grow(X.repeat(repeats, axis=0), Y.repeat(repeats))
    assert (dt.predict_proba(weighted, X) == dt.predict_proba(repeated, X)).all()


def test_rows_of_no_weight_change_nothing():
    padded = dt.cart(
        {"x": [1, 2, 3, 4, None] + [0] * 9}, list("a" + "b" * 13), weights=[1] * 4 + [0] * 10
    )
    assert padded == dt.cart({"x": [1, 2, 3, 4]}, list("abbb"))


@pytest.mark.parametrize("class_weight", ["balanced", {"rare": 10}])
def test_weighted_classes_still_show_real_rows(class_weight):
    table = {"x": [0] * 6 + [1] * 4, "y": ["common"] * 9 + ["rare"]}
    rule = dt.to_rules(dt.grow(table, "y", class_weight=class_weight))[1]
    assert (rule.prediction, rule.support, rule.confidence) == ("rare", 4, 0.25)


@pytest.mark.parametrize(
    ("y", "task"),
    [
        (Y, "classification"),
        (Y * 1.0, "classification"),
        (Y / 2, "regression"),
        (range(300), "regression"),
    ],
)
def test_the_task_follows_from_the_target(y, task):
    assert dt.grow(X, y, max_depth=1).schema.task == task


def test_means_are_exact_beside_a_huge_value():
    y = [1e15, 0.1, 0.2, 0.3, 0.7, 0.7]
    tree = dt.grow({"x": range(6)}, y)
    assert dt.predict(tree, {"x": range(6)}).tolist() == y
    assert tree.root.summary.variance == pytest.approx(np.var(y))


def test_rows_with_no_target_are_counted(caplog):
    tree = dt.grow({"x": [1, 2, 3]}, ["a", None, "b"])
    assert tree.root.summary.rows == 2
    assert "left out: 1" in caplog.text


def test_a_column_that_the_rules_use_may_not_be_absent():
    tree = dt.grow(TABLE, "y")
    with pytest.raises(dt.DtreeError, match="'size'"):
        dt.classify(tree, {"colour": "red"})
    with pytest.raises(dt.DtreeError, match="'size'"):
        dt.predict(tree, [{"colour": "red"}])


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"target": "Y"}, "Did you mean 'y'"),
        ({"target": [1, 2]}, "6 rows, but 2 values"),
        ({"max_dept": 2}, "Did you mean 'max_depth'"),
        ({"max_depth": 1.5}, "max_depth must be a whole number"),
        ({"threads": 0}, "threads must be"),
        ({"criterion": "entropie"}, "Did you mean 'entropy'"),
        ({"criterion": "variance"}, "Regression needs numbers"),
        ({"criterion": "gini", "task": "regression"}, "is for classification"),
        ({"weights": [1, 1, 1, 1, 1, -1]}, "none negative"),
        ({"weights": [0] * 6}, "zero"),
        ({"class_weight": {"c": 2}}, "no class 'c'"),
        ({"ignore": ["size", "colour"]}, "no column to learn from"),
    ],
)
def test_bad_options_are_named(settings, message):
    with pytest.raises(dt.DtreeError, match=message):
        dt.grow(TABLE, **{"target": "y", **settings})
