"""Pruning, against enumeration, naive loops, scikit-learn and the textbooks."""

from itertools import pairwise, product

import numpy as np
import pandas as pd
import pytest
from helpers import chain, reloaded
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import dtree_rules as dt
from dtree_rules.learning.examples import gather
from dtree_rules.learning.pruning import upper_error_rates
from dtree_rules.learning.scores import deal_folds
from dtree_rules.model.nodes import assemble, children, header

every_kind = pytest.mark.parametrize(
    ("task", "multiway", "is_weighted"),
    list(product(["classification", "regression"], [False, True], [False, True])),
)


def sample(seed, task="classification", is_weighted=False, rows=60):
    """A noisy table with gaps, its target `y` and its weights `w`."""
    random = np.random.default_rng(seed)
    x, kind = random.integers(0, 9, rows), random.integers(0, 4, rows)
    signal = x / 4 + kind % 2 + random.normal(0, 0.7, rows)
    return pd.DataFrame(
        {
            "x": np.where(random.random(rows) < 0.1, np.nan, x),
            "kind": np.array(["p", "q", "r", None])[kind],
            "noise": random.choice(["u", "v"], rows),
            "y": signal if task == "regression" else np.digitize(signal, [1, 2]),
            "w": random.choice([0.5, 1, 3], rows) if is_weighted else 1.0,
        }
    )


def subtrees(tree):
    def ways(node, below):
        kept = [assemble(header(node), choice) for choice in product(*below)] if below else []
        return [dt.Leaf(node.summary), *kept]

    return [dt.Tree(tree.schema, root) for root in dt.fold(tree, ways)]


def losses(tree, table):
    answers, truth = dt.predict(tree, table), table["y"].to_numpy()
    return answers != truth if tree.schema.classes else (answers - truth) ** 2


def risk(tree, table):
    return np.average(losses(tree, table), weights=table["w"])


def cheapest(candidates, costs):
    """The smallest of those that cost least."""
    least = min(costs) + 1e-9
    tied = [each for each, cost in zip(candidates, costs, strict=True) if cost <= least]
    return min(tied, key=dt.leaf_count)


@pytest.mark.parametrize("criterion", ["gini", "entropy", "variance"])
def test_the_path_is_scikit_learns(criterion):
    random = np.random.default_rng(0)
    x, weights = random.random((400, 3), np.float32), random.uniform(0.5, 2, 400)
    y, limits = x[:, 0] + random.normal(0, 0.3, 400), {"max_depth": 5, "min_samples_leaf": 9}
    if criterion == "variance":
        peer, kind = DecisionTreeRegressor(random_state=0, **limits), "error"
    else:
        peer = DecisionTreeClassifier(criterion=criterion, random_state=0, **limits)
        y, kind = np.digitize(y, [0.3, 0.7]), criterion
    tree = dt.grow(x, y, criterion=criterion, weights=weights, **limits)
    expected = peer.cost_complexity_pruning_path(x, y, weights)
    path = dt.pruning_path(tree, risk=kind)
    assert [step.alpha for step in path] == pytest.approx(expected.ccp_alphas)
    assert [step.risk for step in path] == pytest.approx(expected.impurities)
    for step, following in pairwise(path):
        alpha = (step.alpha + following.alpha) / 2
        peer.set_params(ccp_alpha=alpha).fit(x, y, weights)
        pruned = dt.prune(tree, alpha=alpha, risk=kind)
        assert dt.leaf_count(pruned) == step.leaves == peer.get_n_leaves()
        assert dt.predict(pruned, x) == pytest.approx(peer.predict(x))


@every_kind
@pytest.mark.parametrize("seed", range(3))
def test_each_price_buys_the_cheapest_of_all_subtrees(seed, task, multiway, is_weighted):
    table = sample(seed, task, is_weighted)
    tree = dt.grow(table, "y", weights="w", multiway=multiway, max_leaves=10)
    candidates, path = subtrees(tree), dt.pruning_path(tree)
    risks = np.array([risk(each, table) for each in candidates])
    leaves = np.array([dt.leaf_count(each) for each in candidates])
    for step, end in zip(path, [*(step.alpha for step in path[1:]), 9], strict=True):
        for alpha in (step.alpha, end * 0.9999):
            best = cheapest(candidates, risks + alpha * leaves)
            assert dt.prune(tree, alpha=alpha) == best
            assert (step.leaves, step.risk) == (
                dt.leaf_count(best),
                pytest.approx(risk(best, table)),
            )


@every_kind
@pytest.mark.parametrize("seed", range(3))
def test_reduced_error_finds_the_best_of_all_subtrees(seed, task, multiway, is_weighted):
    tree = dt.grow(sample(seed, task), "y", ignore=["w"], multiway=multiway, max_leaves=10)
    held = sample(seed + 10, task, is_weighted)
    held.loc[:3, "kind"], held.loc[4:6, "y"], held.loc[7:9, "y"] = "unseen", 7, np.nan
    candidates = subtrees(tree)
    best = cheapest(candidates, [risk(each, held.dropna(subset="y")) for each in candidates])
    assert dt.prune(tree, held, weights="w") == best
    assert dt.prune(tree, held.drop(columns=["y", "w"]), held["y"], weights=held["w"]) == best


def split_of(*tallies):
    """One multiway split, whose leaves have these class counts."""
    rows = [
        {"x": f"way {way}", "y": label}
        for way, tally in enumerate(tallies)
        for label, count in enumerate(tally)
        for _ in range(count)
    ]
    return dt.id3(rows, "y")


def test_pessimistic_estimates_are_quinlans():
    # The worked example of "C4.5: Programs for Machine Learning", chapter 4.
    rates = upper_error_rates(np.array([0, 0, 0, 1]), np.array([6, 9, 1, 16]), 0.25)
    assert rates[:3] == pytest.approx([0.206, 0.143, 0.750], abs=0.0005)
    assert rates[3] == pytest.approx(0.157, abs=0.003)  # C4.5 interpolates the normal quantile
    tree = split_of((6, 0), (9, 0), (0, 1))
    assert (dt.leaf_count(tree), dt.leaf_count(dt.prune(tree))) == (3, 1)
    assert dt.prune(sound := split_of((6, 0), (9, 0), (0, 3))) == sound


def test_less_confidence_prunes_more_and_c45_prunes_unless_told_not_to():
    table = sample(0, rows=400).drop(columns="w")
    tree = dt.c45(table, "y", prune=False)
    sizes = [dt.leaf_count(dt.prune(tree, confidence=each)) for each in (0.001, 0.25, 0.5)]
    assert sizes[0] < sizes[1] <= sizes[2] < dt.leaf_count(tree)
    assert dt.c45(table, "y") == dt.prune(tree)
    heavy = dt.c45(table, "y", weights=[1024] * 400)
    assert dt.to_dict(heavy) == dt.to_dict(dt.prune(tree))  # weights are not evidence


@every_kind
@pytest.mark.parametrize("one_se", [False, True])
def test_cross_validation_is_the_naive_loop(task, multiway, is_weighted, one_se):
    table, settings = sample(1, task, is_weighted, rows=150), {"weights": "w", "max_depth": 4}
    tree = dt.grow(table, "y", multiway=multiway, **settings)
    steps = [step.alpha for step in dt.pruning_path(tree)]
    alphas = [*(np.sqrt(low * high) for low, high in pairwise(steps)), np.inf]
    missed, weights = np.zeros((len(alphas), len(table))), table["w"].to_numpy()
    examples = gather(table, "y", {"weights": "w"}, None)
    for held in deal_folds(examples.target.values, examples.rows_in_play(), 4, seed=5):
        others = table.assign(w=np.where(table.index.isin(held), 0, weights))
        rival = dt.grow(others, "y", multiway=multiway, **settings)
        missed[:, held] = [losses(dt.prune(rival, alpha=x), table.iloc[held]) for x in alphas]
    means = np.average(missed, axis=1, weights=weights)
    spread = np.average((missed[means.argmin()] - means.min()) ** 2, weights=weights)
    error = np.sqrt(spread * (weights**2).sum()) / weights.sum()
    chosen = steps[np.flatnonzero(means <= means.min() + one_se * error + 1e-12)[-1]]
    pruned = dt.prune(tree, table, folds=4, seed=5, one_se=one_se, **settings)
    assert pruned == dt.prune(tree, alpha=chosen)


def test_cross_validation_matches_columns_by_name():
    table = sample(0, rows=200)
    tree = dt.grow(table, "y", ignore=["w", "noise"])
    shuffled = table[["y", "w", "kind", "noise", "x"]]
    assert dt.prune(tree, shuffled, folds=5) == dt.prune(tree, table, folds=5) != tree


def stopped_early(tree, node, held):
    """Top down: keep a split if it alone, with leaves below it, beats a leaf on these rows."""
    leaf = dt.Leaf(node.summary)
    if isinstance(node, dt.Leaf) or held.empty:
        return leaf
    stump = dt.Tree(
        tree.schema, assemble(header(node), [dt.Leaf(x.summary) for x in children(node)])
    )
    if losses(stump, held).sum() >= losses(dt.Tree(tree.schema, leaf), held).sum() - 1e-12:
        return leaf
    ways = dt.predict_rule(stump, held)
    below = [stopped_early(tree, x, held[ways == way]) for way, x in enumerate(children(node), 1)]
    return assemble(header(node), below)


@pytest.mark.parametrize("task", ["classification", "regression"])
@pytest.mark.parametrize("multiway", [False, True])
def test_growing_with_validation_stops_where_a_split_does_not_help(task, multiway):
    table, held = (sample(seed, task, rows=300).drop(columns="w") for seed in (0, 1))
    full = dt.grow(table, "y", multiway=multiway)
    stopped = dt.grow(table, "y", multiway=multiway, validation=held)
    assert stopped.root == stopped_early(full, full.root, held)
    assert 1 < dt.leaf_count(stopped) < dt.leaf_count(full)
    pair = held.drop(columns="y"), held["y"].tolist()
    assert dt.grow(table, "y", multiway=multiway, validation=pair) == stopped


def test_zhous_watermelons(shared):
    """Section 4.3 of Zhou's "Machine Learning", which settles ties for the navel and for 是."""
    melons = pd.read_csv(shared("watermelon2.csv"), index_col="编号")
    melons = melons[["脐部", "色泽", "根蒂", "敲声", "纹理", "触感", "好瓜"]]
    melons["好瓜"] = melons["好瓜"].map({"是": "good", "否": "poor"})
    held = melons.loc[[4, 5, 8, 9, 11, 12, 13]]
    training = melons.drop(held.index)
    full, early = dt.id3(training, "好瓜"), dt.id3(training, "好瓜", validation=held)
    assert dt.to_dict(early) == {"脐部": {"凹陷": "good", "稍凹": "good", "平坦": "poor"}}
    trees = full, early, dt.prune(full, held)
    assert [(dt.predict(tree, held) == held["好瓜"]).sum() for tree in trees] == [3, 5, 5]


@every_kind
def test_a_loaded_tree_is_pruned_as_a_fresh_one_and_neither_changes(task, multiway, is_weighted):
    table, held = sample(0, task, is_weighted, 200), sample(1, task, is_weighted, 200)
    fresh = dt.grow(table, "y", weights="w", multiway=multiway)
    loaded, before, answers = reloaded(fresh), table.copy(), dt.predict(fresh, held)
    path = dt.pruning_path(fresh)
    assert [step.leaves for step in dt.pruning_path(loaded)] == [step.leaves for step in path]
    assert dt.feature_importances(loaded) == pytest.approx(dt.feature_importances(fresh))
    requests = [{"alpha": step.alpha} for step in path[:: len(path) // 4]]
    requests += [{"data": held}, {"data": table, "folds": 3, "weights": "w"}]
    for request in requests + [{}] * (task == "classification"):
        one, other = dt.prune(fresh, **request), dt.prune(loaded, **request)
        assert one == other
        assert (dt.predict(one, held) == dt.predict(other, held)).all()
        assert dt.prune(one, held) == dt.prune(other, held)
    assert (dt.predict(fresh, held) == answers).all()
    assert table.equals(before)


def test_a_lone_leaf_and_a_deep_chain_can_be_pruned():
    table = {"x": [1], "y": ["a"]}
    leaf = dt.grow(table, "y")
    for request in ({}, {"alpha": 0}, {"data": table}, {"data": table, "folds": 2}):
        assert dt.prune(leaf, **request) == dt.prune(reloaded(leaf), **request) == leaf
    assert dt.depth(dt.prune(chain(5000), {"x": [3999, 4000], "y": ["b", "a"]})) == 4000


TABLE = sample(0).drop(columns="w")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"alpha": -1}, "alpha must"),
        ({"alpha": np.nan}, "alpha must"),
        ({"alpha": "0.1"}, "alpha must"),
        ({"alpha": 0, "risk": "ginny"}, "'gini'"),
        ({"alpha": 0, "confidence": 0.1}, "confidence"),
        ({"alpha": 0, "data": TABLE}, "alpha"),
        ({"confidence": 0}, "confidence must"),
        ({"confidence": 0.9}, "confidence must"),
        ({"method": "pesimistic"}, "'pessimistic'"),
        ({"method": "reduced_error"}, "data"),
        ({"folds": 5}, "cross_validation.*data"),
        ({"target": "y"}, "data"),
        ({"data": TABLE, "target": [0, 1]}, "60 rows, but 2"),
        ({"data": TABLE, "weights": [-1] * 60}, "negative"),
        ({"data": TABLE, "weights": [0] * 60}, "zero"),
        ({"data": TABLE.drop(columns="y")}, "'y'"),
        ({"data": TABLE.assign(y=None)}, "No row"),
        ({"data": TABLE[:0]}, "No row"),
        ({"data": TABLE, "folds": 1}, "folds must"),
        ({"data": TABLE, "folds": 3, "max_dept": 2}, "'max_depth'"),
        ({"data": TABLE.drop(columns="x"), "folds": 3}, "grown"),
        ({"data": TABLE[:30], "folds": 3}, "grown"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(dt.DtreeError, match=message):
        dt.prune(dt.grow(TABLE, "y"), **arguments)


def test_models_that_cannot_be_pruned_are_refused():
    for model, message in [
        (dt.grow(TABLE, "y", task="regression"), "For regression"),
        (dt.from_dict({"x": {0: "a", 1: "b"}}), "no counts"),
        (dt.forest(TABLE, "y", n_trees=2), "single tree"),
        ("model.json", "Expected a model"),
    ]:
        with pytest.raises(dt.DtreeError, match=message):
            dt.prune(model)
