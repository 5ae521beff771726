"""The kernel for ensembles, against `classify`, on the shapes that it treats differently."""

import gc
import weakref

import numpy as np
import pytest
from scipy import sparse

import dtree_rules as dt

RANDOM = np.random.default_rng(0)
ROWS = 300


def leaf():
    return dt.Leaf(dt.Mean(RANDOM.normal(), 1, 1.0, 0.0))


def chain(conditions):
    node = leaf()
    for condition in conditions:
        node = dt.Branch(node.summary, (dt.Case((condition,), leaf()),), node)
    return node


def boosted(features, roots):
    return dt.Ensemble(
        [dt.Tree(dt.Schema(features), x) for x in roots], base=[0.1], link="identity"
    )


def one_by_one(model, rows):
    return [dt.classify(model, dict(enumerate(row))) for row in rows]


def test_more_columns_than_a_block_holds_dense_or_sparse():
    width = 1100
    tests = [dt.Condition(i, dt.AtMost(0.5), True, i % 3 == 0) for i in range(width)]
    model = boosted(
        [dt.Feature(i, "number") for i in range(width)], map(chain, (tests, tests[::-1]))
    )
    x = RANDOM.choice([0, 1, np.nan], (ROWS, width), p=[0.998, 0.001, 0.001])
    expected = one_by_one(model, x.tolist())
    for data in (x, np.asfortranarray(x), x.astype(np.float32), sparse.csr_array(x)):
        assert dt.predict(model, data).tolist() == expected
    halves = sparse.coo_array(x / 2)
    repeated = sparse.csr_array(
        (np.repeat(halves.data, 2), np.repeat(halves.col, 2), 2 * halves.tocsr().indptr), x.shape
    )
    assert dt.predict(model, repeated).tolist() == expected
    assert dt.predict(model, x[::-2]).tolist() == expected[::-2]


@pytest.mark.parametrize("count", [3, 70, 1500])
def test_any_number_of_categories(count):
    def subset():
        chosen = RANDOM.choice(count, count // 3, replace=False).tolist()
        return dt.Condition(0, dt.OneOf(chosen), *(RANDOM.random(2) < 0.5).tolist())

    roots = [chain([subset() for _ in range(4)]) for _ in range(5)]
    model = boosted([dt.Feature(0, "category", range(count))], roots)
    x = np.append(RANDOM.integers(-1, count + 1, ROWS), np.nan)[:, None]
    assert dt.predict(model, x).tolist() == one_by_one(model, x.tolist())


def test_numbers_keep_their_order_as_keys():
    bounds = [-1.7e308, -1.0, -5e-324, -0.0, 0.0, 5e-324, 1.0, 1.7e308]
    tests = [dt.Condition(0, dt.AtMost(x), False, side) for x in bounds for side in (False, True)]
    model = boosted([dt.Feature(0, "number")], [chain([test]) for test in tests])
    x = np.array([*bounds, -np.inf, np.inf, np.nan, -np.nan])[:, None]
    assert dt.predict(model, x).tolist() == one_by_one(model, x.tolist())


def test_parts_and_threads_change_nothing():
    x = RANDOM.normal(size=(40_001, 3))
    model = dt.forest(x[:200], x[:200].argmax(axis=1), n_trees=4, task="classification")
    shares = dt.predict_proba(model, x, threads=3)
    assert np.array_equal(shares, sum(dt.predict_proba(tree, x) for tree in model.trees) / 4)
    assert dt.predict_proba(model, x[:0]).shape == (0, 3)


def test_predicting_does_not_keep_a_model_alive():
    model = boosted([dt.Feature(0, "number")], [leaf()])
    assert dt.predict(model, [[1]]).tolist() == one_by_one(model, [[1]])
    watched = weakref.ref(model), weakref.ref(model.trees[0])
    del model
    gc.collect()
    assert [each() for each in watched] == [None, None]
