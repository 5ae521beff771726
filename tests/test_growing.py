"""The kernels against brute force and scikit-learn."""

import brute_force
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from strategies import tables

import dtree_rules as dt
from dtree_rules.model.answering import read_row
from dtree_rules.model.nodes import children

CUSTOM = {"error": dt.Criterion(lambda shares: 1 - shares.max())}


def splits_of(tree, columns):
    """Each node with its training rows, and those of its children."""
    size = len(next(iter(columns.values())))
    values = [
        read_row(tree, {name: cells[i] for name, cells in columns.items()}) for i in range(size)
    ]
    pending = [(tree.root, list(range(size)))]
    while pending:
        node, rows = pending.pop()
        parts = [[] for _ in children(node)]
        for row in rows if parts else []:
            fits = [all(each.holds(values[row]) for each in case.when) for case in node.cases]
            parts[[*fits, True].index(True)].append(row)
        yield node, rows, [part for part in parts if part]
        pending += zip(children(node), parts, strict=True)


@pytest.mark.parametrize("impurity", brute_force.IMPURITIES)
@given(data=st.data(), multiway=st.booleans(), least=st.integers(1, 3))
def test_every_split_is_the_best_one(impurity, data, multiway, least):
    columns, labels, weights = data.draw(tables(regression=impurity == "variance"))
    settings = {"weights": weights, "multiway": multiway, "min_samples_leaf": least}
    tree = dt.grow(columns, labels, criterion=CUSTOM.get(impurity, impurity), **settings)
    weights = weights or [1] * len(labels)
    for node, rows, parts in splits_of(tree, columns):
        assert node.summary.rows == len(rows)
        gains = [
            (brute_force.gain(impurity, other, labels, weights), name)
            for name, column in columns.items()
            for other in brute_force.partitions(column, rows, multiway)
            if min(map(len, other)) >= least
        ]
        if not parts:
            assert not gains or len({labels[row] for row in rows}) <= 1
            continue
        best = pytest.approx(max(gains)[0], abs=1e-10)
        assert brute_force.gain(impurity, parts, labels, weights) == best
        assert node.cases[0].when[0].feature == next(name for gain, name in gains if gain == best)
        assert min(map(len, parts)) >= least


@given(tables(), st.booleans())
def test_gain_ratio_chooses_among_columns_of_average_gain(table, multiway):
    columns, labels, weights = table
    settings = {"weights": weights, "multiway": multiway, "max_depth": 1}
    tree = dt.grow(columns, labels, criterion="gain_ratio", **settings)
    _, rows, parts = next(splits_of(tree, columns))
    weights = weights or [1] * len(labels)

    def gain(split):
        return brute_force.gain("entropy", split, labels, weights)

    def ratio(split):
        sizes = [sum(weights[row] for row in part) for part in split]
        return gain(split) / brute_force.IMPURITIES["entropy"](range(len(sizes)), sizes)

    offers = [list(brute_force.partitions(column, rows, multiway)) for column in columns.values()]
    best = [(max(map(gain, splits)), splits) for splits in offers if splits]
    if parts:
        average = np.mean([most for most, _ in best]) - 1e-9
        assert gain(parts) >= average
        for most, splits in best:
            if most >= average:
                assert ratio(parts) >= min(ratio(s) for s in splits if gain(s) > most - 1e-9) - 1e-9


def numeric_table(rows, classes, seed):
    random = np.random.default_rng(seed)
    x = random.normal(size=(rows, 8)).astype(np.float32).astype(np.float64)
    x[:, 5], x[:, 6] = x[:, 5].round(), (x[:, 6] * 64).round()
    y = x[:, 0] + x[:, 1] * x[:, 2] + x[:, 5] + np.sin(x[:, 6] / 30) + random.normal(size=rows)
    return x, np.digitize(y, np.linspace(-2, 2, classes + 1)[1:-1]) if classes else y, random


def same_groups(ours, theirs):
    return len(set(zip(ours, theirs, strict=True))) == len(set(ours)) == len(set(theirs))


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("limit", [{"max_depth": 5}, {"max_leaves": 40}])
@pytest.mark.parametrize(
    ("criterion", "classes"),
    [("gini", 2), ("gini", 7), ("entropy", 2), ("entropy", 5), ("variance", 0)],
)
def test_rows_are_parted_as_scikit_learn_does(criterion, classes, limit, weighted):
    x, y, random = numeric_table(30_000, classes, seed=classes)
    weights = random.uniform(0.1, 3, len(y)) if weighted else None
    tree = dt.grow(x, y, criterion=criterion, weights=weights, min_samples_leaf=30, **limit)
    peer = DecisionTreeClassifier(criterion=criterion) if classes else DecisionTreeRegressor()
    peer.set_params(max_depth=limit.get("max_depth"), max_leaf_nodes=limit.get("max_leaves"))
    peer.set_params(min_samples_leaf=30, random_state=0).fit(x, y, sample_weight=weights)
    assert same_groups(dt.predict_rule(tree, x), peer.apply(x))
    assert dt.predict(tree, x) == pytest.approx(peer.predict(x), abs=1e-9)


@pytest.mark.parametrize("settings", [{}, {"multiway": True}, {"max_leaves": 50}], ids=str)
@pytest.mark.parametrize("classes", [0, 2, 5])
def test_threads_and_row_order_change_nothing(classes, settings):
    x, y, random = numeric_table(20_000, classes, seed=1)
    x[random.random(x.shape) < 0.1] = np.nan
    x[:, 7] = x[:, 0]  # every gain of this column ties with the first one's
    weights, order = random.random(len(y)), random.permutation(len(y))
    settings = {**settings, "categorical": [5], "min_samples_split": 20}
    tree = dt.grow(x, y, weights=weights, threads=1, **settings)
    assert tree == dt.grow(x, y, weights=weights, threads=5, **settings)
    assert tree == dt.grow(x[order], y[order], weights=weights[order], threads=2, **settings)
    assert 7 not in [feature.name for feature in tree.used_features]


@given(st.lists(st.floats(allow_nan=False), min_size=2, max_size=40), st.integers(0, 2**32))
def test_any_floats_are_told_apart(values, seed):
    largest = np.finfo(float).max
    with np.errstate(over="ignore"):
        x = np.concatenate([values, np.nextafter(values, np.inf), np.nextafter(values, -np.inf)])
    x = np.random.default_rng(seed).permutation(x)
    y = np.unique(x.clip(-largest, largest), return_inverse=True)[1] % 2
    tree = dt.grow({"x": x}, y)
    assert (dt.predict(tree, {"x": x}) == y).all()
    assert "inf" not in dt.to_text(tree)


@pytest.mark.parametrize(
    ("low", "high", "bound"),
    [(6, 7, 6.5), (1, 3, 2), (-1, 1, 0), (0, 1e-7, 5e-8), (0.1, 0.2, 0.15), (2.43, 2.61, 2.5),
     (91, 1234, 700), (1e-30, 2e-30, 1.5e-30), (3e200, 4e200, 3.5e200), (1, 1 + 2**-52, 1)],
)  # fmt: skip
def test_a_threshold_is_the_shortest_decimal_in_the_middle_half(low, high, bound):
    assert dt.grow({"x": [low, high]}, ["a", "b"]).root.cases[0].when[0].test.bound == bound


def test_equal_gains_go_to_the_lower_threshold_and_equal_votes_to_the_first_class():
    tree = dt.grow({"x": [1, 2, 3, 4]}, ["b", "a", "a", "b"], max_depth=1)
    assert tree.root.cases[0].when[0].test.bound == 1.5
    assert dt.to_dict(dt.grow({"x": [1, 1]}, ["b", "a"])) == "a"


def test_many_categories_with_two_classes_are_still_exact():
    random = np.random.default_rng(0)
    codes = np.arange(90) % 13
    labels = (random.random(90) < random.random(13)[codes]).tolist()
    columns, ones = {"c": [f"c{code}" for code in codes]}, [1] * 90
    _, rows, parts = next(splits_of(dt.grow(columns, labels, max_depth=1), columns))
    everything = brute_force.partitions(columns["c"], rows, multiway=False)
    best = max(brute_force.gain("gini", other, labels, ones) for other in everything)
    assert brute_force.gain("gini", parts, labels, ones) == pytest.approx(best)


def test_a_hundred_categories_and_three_classes():
    table, labels = {"c": [f"c{i % 100}" for i in range(500)]}, [i % 100 % 3 for i in range(500)]
    tree = dt.cart(table, labels)
    assert (dt.leaf_count(tree), dt.predict(tree, table).tolist()) == (3, labels)


@pytest.mark.parametrize("rows", [200, 3000], ids=["interpreted", "compiled"])
def test_a_custom_criterion_can_repeat_a_built_in_one(rows):
    x, y, _ = numeric_table(rows, 3, seed=2)
    own = dt.Criterion(lambda shares: (shares * (1 - shares)).sum())
    assert dt.grow(x, y, criterion=own, max_depth=4) == dt.grow(x, y, max_depth=4)


def test_a_criterion_that_numba_cannot_compile_still_works():
    x, y, _ = numeric_table(800, 3, seed=2)
    calls = []

    def impurity(shares):
        calls.append(shares)
        return 1 - sum(share**2 for share in shares)

    assert dt.grow(x, y, criterion=dt.Criterion(impurity), max_depth=2) == dt.grow(
        x, y, max_depth=2
    )
    assert calls


def test_a_failing_criterion_is_reported():
    x, y, _ = numeric_table(3000, 2, seed=2)
    with pytest.raises(IndexError):
        dt.grow(x[:50], y[:50], criterion=dt.Criterion(lambda shares: shares[9]))
    for broken in (lambda shares: shares[9], lambda shares: np.nan):
        with pytest.raises(dt.DtreeError, match="no finite number"):
            dt.grow(x, y, criterion=dt.Criterion(broken))
