"""scikit-learn's trees, forests and boosters."""

from typing import Any

import numpy as np
from attrs import evolve

from dtree_rules.importers.bounds import before_float32
from dtree_rules.importers.encoders import encoded
from dtree_rules.importers.pipelines import names_of
from dtree_rules.importers.source import Source, Splits, is_a, require_stock, set_bits, unsupported
from dtree_rules.importers.views import View
from dtree_rules.kernels.layout import Array
from dtree_rules.model.links import Link

_LINKS: dict[str, Link] = {
    "IdentityLink": "identity",
    "LogLink": "exp",
    "LogitLink": "logistic",
    "HalfLogitLink": "logistic",
    "MultinomialLogit": "softmax",
}
_NUDGE = 1e-300
"""Added last, it makes a score of exactly 0 positive, and is lost in any other."""


def read(fitted: Any) -> Source:
    for families, reader in (
        (("DecisionTree",), _single),
        (("RandomForest", "ExtraTrees"), _forest),
        (("GradientBoosting",), _boosted),
        (("HistGradientBoosting",), _histogram),
    ):
        kinds = [family + task for family in families for task in ("Classifier", "Regressor")]
        if is_a(fitted, "sklearn", *kinds):
            require_stock(fitted, "sklearn", "predict", "predict_proba", "decision_function")
            names = names_of(fitted)
            if getattr(fitted, "n_outputs_", 1) > 1:
                raise unsupported("a multi-output model", "Fit one model for each target.")
            views, classes = list(map(View, range(len(names)))), getattr(fitted, "classes_", ())
            bare = Source(trees=(), views=views, names=names, link=None, classes=classes)
            return reader(fitted, bare)
    raise unsupported(
        f"this {type(fitted).__name__}",
        "Give a tree, forest or booster of scikit-learn, LightGBM or XGBoost.",
    )


def _single(fitted: Any, bare: Source) -> Source:
    return evolve(bare, trees=[_tree(fitted)])


def _forest(fitted: Any, bare: Source) -> Source:
    trees = [_tree(member, fitted._n_samples_bootstrap) for member in fitted.estimators_]
    return evolve(bare, trees=trees, link="mean")


def _tree(fitted: Any, draws: int | None = None) -> Splits:
    """In a forest a row weighs as much as it was drawn, `draws` times in all."""
    if getattr(fitted, "is_categorical_", None) is not None:
        raise unsupported("the categorical splits of a scikit-learn tree")
    tree = fitted.tree_
    rows, weights = tree.n_node_samples.copy(), tree.weighted_n_node_samples.copy()
    splits = Splits(
        left=tree.children_left.copy(),
        right=tree.children_right.copy(),
        view=tree.feature,
        bound=before_float32(tree.threshold),
        missing_left=tree.missing_go_to_left > 0,
        outputs=tree.value[:, 0].copy(),
        counts=rows[:, None],
        weights=weights,
    )
    if not hasattr(fitted, "classes_"):
        has_variances = fitted.criterion in ("squared_error", "friedman_mse")
        return evolve(splits, variances=tree.impurity.clip(0) if has_variances else None)
    shares = splits.outputs
    votes = shares * weights[:, None]
    whole = np.rint(votes)
    if np.array_equal(whole / weights[:, None], shares):  # so every share keeps its last bit
        if weights[0] == draws or np.array_equal(weights, rows):
            return evolve(splits, outputs=whole, counts=whole.astype(np.int64))
        votes = whole
    winners = shares.argmax(axis=1)
    tied = np.flatnonzero(votes.argmax(axis=1) != winners)  # by the rounding of the product
    votes[tied, winners[tied]] = np.nextafter(votes[tied, winners[tied]], np.inf)
    return evolve(splits, outputs=votes, counts=_class_counts(votes, rows, splits.left < 0))


def _class_counts(votes: Array, rows: Array, is_leaf: Array) -> Array | None:
    """The rows of each class, which follow if leaves are pure or if weights went by class."""
    votes_in_leaves = votes[is_leaf]
    if (np.count_nonzero(votes_in_leaves, axis=1) == 1).all():
        return np.where(votes > 0, rows[:, None], 0)
    rows_per_vote, _, rank, _ = np.linalg.lstsq(votes_in_leaves, rows[is_leaf])
    counts = votes * rows_per_vote
    whole: Array = np.rint(counts).astype(np.int64)
    is_settled = rank == np.count_nonzero(votes[0]) and np.allclose(counts, whole, 0, 1e-6)
    adds_up = whole.min() >= 0 and np.array_equal(whole.sum(axis=1), rows)
    return whole if is_settled and adds_up else None


def _boosted(fitted: Any, bare: Source) -> Source:
    start = fitted.init_
    is_dummy = is_a(start, "sklearn", "DummyClassifier", "DummyRegressor")
    if start != "zero" and (not is_dummy or start.strategy == "stratified"):
        raise unsupported(f"boosting from init={start!r}, which is not a constant")
    link, scale = _link(fitted)
    trees = [_tree(member) for member in fitted.estimators_.flat]
    rate = fitted.learning_rate * scale
    trees = [evolve(tree, outputs=tree.outputs * rate, variances=None) for tree in trees]
    if link == "logistic":  # the second class wins at a score of 0
        trees.append(_constant(_NUDGE))
    [base] = fitted._raw_predict_init(np.zeros((1, len(bare.names)), np.float32))
    return evolve(bare, trees=trees, link=link, base=(base * scale).tolist())


def _constant(value: float) -> Splits:
    none = np.array([-1])
    return Splits(
        left=none,
        right=none,
        view=none,
        bound=np.zeros(1),
        missing_left=none > 0,
        outputs=np.array([[value]]),
    )


def _histogram(fitted: Any, bare: Source) -> Source:
    views = bare.views
    if fitted._preprocessor is not None:  # it numbers the categories, and puts them first
        kinds = list(zip(views, fitted.is_categorical_, strict=True))
        encoder = fitted._preprocessor.named_transformers_["encoder"]
        views = encoded(encoder, [view for view, is_category in kinds if is_category])
        views += [view for view, is_category in kinds if not is_category]
    link, scale = _link(fitted)
    trees = [_predictor(each, scale) for stage in fitted._predictors for each in stage]
    base = (fitted._baseline_prediction.ravel() * scale).tolist()
    return evolve(bare, trees=trees, views=views, link=link, base=base)


def _predictor(predictor: Any, scale: float) -> Splits:
    nodes, bitsets = predictor.nodes, predictor.raw_left_cat_bitsets
    is_split = nodes["is_leaf"] == 0
    return Splits(
        left=np.where(is_split, nodes["left"].astype(np.int64), -1),
        right=nodes["right"].astype(np.int64),
        view=nodes["feature_idx"],
        bound=nodes["num_threshold"],
        missing_left=nodes["missing_go_to_left"] > 0,
        sets={
            node: set_bits(bitsets[nodes["bitset_idx"][node]])
            for node in np.flatnonzero(is_split & (nodes["is_categorical"] > 0)).tolist()
        },
        outputs=nodes["value"][:, None] * scale,
        counts=nodes["count"][:, None].astype(np.int64),
    )


def _link(fitted: Any) -> tuple[Link, float]:
    """The link, and what scores must be multiplied by to suit it."""
    name = type(fitted._loss.link).__name__
    if name not in _LINKS:
        raise unsupported(f"a loss with the link {name}")
    return _LINKS[name], 2.0 if name == "HalfLogitLink" else 1.0
