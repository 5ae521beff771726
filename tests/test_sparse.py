"""A sparse matrix means what its dense twin does, and stays sparse."""

import tracemalloc

import numpy as np
import pytest
from helpers import answer_everywhere
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer

import dtree_rules as dt


def sample(rows=200, width=8):
    """Mostly zeros, but for a full, an empty, a signed, a gappy and an infinite column."""
    random = np.random.default_rng(0)
    x = random.integers(1, 5, (rows, width)) / 2 * (random.random((rows, width)) < 0.3)
    y = x[:, :7].sum(axis=1) + random.normal(0, 1, rows)
    x[:, 0] += 1
    x[:, 1] = x[:, -1] = 0
    x[::3, 2] *= -1
    x[::7, 3] = np.nan
    x[::9, 4] = np.inf
    return x, y


def assert_alike(tree, twin, x):
    """The schemas may differ in what they take a missing value for, so compare the rest."""
    ours, theirs = dt.to_rules(tree), dt.to_rules(twin)
    assert [[(c.feature, c.test, c.negated) for c in rule.conditions] for rule in ours] == [
        [(c.feature, c.test, c.negated) for c in rule.conditions] for rule in theirs
    ]
    assert [rule.support for rule in ours] == [rule.support for rule in theirs]
    assert np.allclose(dt.predict(tree, sparse.csr_array(x)), dt.predict(twin, x))


@pytest.mark.parametrize("criterion", ["gini", "entropy", "gain_ratio", "variance"])
@pytest.mark.parametrize("limits", [{}, {"min_samples_leaf": 5}, {"max_leaves": 9}], ids=str)
@pytest.mark.parametrize("is_weighted", [False, True])
def test_the_tree_is_the_dense_one(criterion, limits, is_weighted):
    x, y = sample()
    y = y if criterion == "variance" else np.digitize(y, [2, 3.5])
    weights = np.random.default_rng(1).choice([0, 0.3, 1, 4], len(y)) if is_weighted else None
    options = {"criterion": criterion, "weights": weights, **limits}
    assert_alike(dt.grow(sparse.csr_array(x), y, **options), dt.grow(x, y, **options), x)


@pytest.mark.parametrize("is_weighted", [False, True])
def test_threads_change_nothing(is_weighted):
    x, y = sample(30_000, 20)
    options = {"min_samples_leaf": 40, "weights": np.arange(len(y)) % 3 if is_weighted else None}
    tree = dt.grow(sparse.csc_array(x), y > 3, threads=3, **options)
    assert_alike(tree, dt.grow(x, y > 3, threads=1, **options), x)


@pytest.mark.parametrize("learner", [dt.id3, dt.c45, dt.learn])
def test_other_learners_and_missing_targets(learner):
    x, y = sample()
    y = np.where(np.arange(len(y)) % 10, y > 3, np.nan)
    assert_alike(learner(sparse.csr_array(x), y), learner(x, y), x)


def test_a_forest_is_the_dense_one():
    x, y = sample()
    forests = (dt.forest(data, y > 3, n_trees=3).trees for data in (sparse.csr_array(x), x))
    for tree, twin in zip(*forests, strict=True):
        assert_alike(tree, twin, x)


@pytest.mark.parametrize(
    "kind", ["csr_matrix", "csc_matrix", "coo_array", "lil_array", "dok_array"]
)
@pytest.mark.parametrize("dtype", [bool, np.int8, np.float32])
def test_any_format_will_do(kind, dtype):
    x = np.eye(3, dtype=dtype)
    assert_alike(dt.grow(getattr(sparse, kind)(x), [0, 1, 2]), dt.grow(x * 1.0, [0, 1, 2]), x)


def test_an_untidy_matrix_is_read_rightly_and_left_as_it_was():
    values, rows = [1.0, 0.0, 2.0, 1.0], [3, 0, 2, 3]  # unsorted, with a zero and a repeat
    matrix = sparse.csc_array((values, rows, [0, 4]), shape=(4, 1))
    x = matrix.toarray()
    assert_alike(dt.grow(matrix, [0, 0, 1, 1]), dt.grow(x, [0, 0, 1, 1]), x)
    assert (matrix.data.tolist(), matrix.indices.tolist()) == (values, rows)


def test_a_matrix_of_zeros_gives_a_leaf():
    tree = dt.grow(sparse.csr_array((3, 2)), list("abb"))
    assert dt.predict(tree, sparse.csr_array((1, 2))).tolist() == ["b"]


@pytest.mark.parametrize("vectoriser", [CountVectorizer, TfidfVectorizer])
def test_a_vectorisers_words_name_the_columns(vectoriser):
    texts, labels = ["free prize", "free entry", "lunch today", "prize day"], list("sshh")
    fitted = vectoriser().fit(texts)
    matrix, words = fitted.transform(texts), fitted.get_feature_names_out()
    tree = dt.grow(matrix, labels, columns=words)
    assert [feature.name for feature in tree.used_features] == ["free"]
    assert dt.predict(tree, matrix).tolist() == labels
    assert [answer_everywhere(tree, row) for row in ({"free": 1}, {"lunch": 1})] == ["s", "h"]
    assert dt.prune(tree, matrix, labels, folds=2, columns=words).schema == tree.schema
    with pytest.raises(dt.DtreeError, match="gives 2 names"):
        dt.grow(matrix, labels, columns=words[:2])
    with pytest.raises(dt.DtreeError, match="6 columns, but the data has 5"):
        dt.predict(tree, matrix[:, :5])


def test_the_matrix_is_never_made_dense():
    rows, width = 20_000, 2_000
    matrix = sparse.random_array((rows, width), density=0.001, format="csr", rng=0)
    labels = matrix[:, :3].sum(axis=1) > 0
    dt.predict(dt.grow(matrix[:9], labels[:9]), matrix[:9])  # loading the kernels takes memory too
    tracemalloc.start()
    try:
        answers = dt.predict(dt.grow(matrix, labels), matrix)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert (answers == labels).all()
    assert peak < rows * width / 2  # a sixteenth of the dense matrix
