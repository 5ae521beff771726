"""XGBoost's JSON format, which its boosters write and `save_model` stores."""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import pairwise
from math import isnan, log
from typing import Any

import numpy as np

from dtree_rules.importers.bounds import as_float32, before_float32, below
from dtree_rules.importers.source import (
    NEEDS_FRAME,
    Declared,
    Source,
    Splits,
    classes_of,
    positions,
    unsupported,
)
from dtree_rules.importers.views import Rise, Swap, View, numbering, own_codes
from dtree_rules.model.links import Link
from dtree_rules.model.schema import Name, as_label

_OBJECTIVES: dict[Link, str] = {
    "identity": "reg:squarederror reg:linear reg:squaredlogerror reg:pseudohubererror "
    "reg:absoluteerror reg:quantileerror rank:pairwise rank:ndcg rank:map binary:logitraw",
    "exp": "count:poisson reg:gamma reg:tweedie survival:cox survival:aft",
    "logistic": "binary:logistic reg:logistic",
    "softmax": "multi:softprob multi:softmax",
}
_EVEN = 8.94e-8
"""Up to this score the probability rounds to one half in 32 bits, and the first class wins."""


def read(
    document: Any, declared: Mapping[int, Declared] | None, missing: float, *, is_wrapper: bool
) -> Source:
    learner = document["learner"]
    booster, settings = learner["gradient_booster"], learner["learner_model_param"]
    if booster["name"] == "gblinear":
        raise unsupported("a linear booster (booster='gblinear')")
    if int(settings.get("num_target", 1)) > 1:
        raise unsupported("a multi-output model", "Fit one model for each target.")
    link, scores = _link(learner["objective"]["name"]), max(int(settings["num_class"]), 1)
    model = booster.get("gbtree", booster)["model"]
    count = len(model["trees"])
    if is_wrapper and "best_iteration" in learner["attributes"]:  # a bare booster runs to the end
        parallel = int(model["gbtree_model_param"].get("num_parallel_tree", 1))
        count = (int(learner["attributes"]["best_iteration"]) + 1) * scores * parallel
    weights = booster.get("weight_drop") or model.get("weight_drop") or [1.0] * len(model["trees"])
    by_score = defaultdict(list)
    for tree, score, weight in zip(
        model["trees"][:count], model["tree_info"], weights, strict=False
    ):
        by_score[score].append(_tree(tree, weight))
    if len(by_score) != scores:
        raise unsupported("a model that has no trees for some of its scores")
    trees = [tree for turn in zip(*map(by_score.get, range(scores)), strict=True) for tree in turn]
    names = learner.get("feature_names") or positions(int(settings["num_feature"]))
    starts = np.broadcast_to(json.loads(settings["base_score"]), scores).tolist()
    return Source(
        trees=trees,
        views=_views(learner, model, trees, names, declared or {}, missing),
        names=names,
        link=link,
        base=[_score(link, start) for start in starts],
        classes=classes_of(link, scores),
        is_xgboost=True,
    )


def _link(objective: str) -> Link:
    for link, names in _OBJECTIVES.items():
        if objective in names.split():
            return link
    raise unsupported(f"XGBoost's objective {objective!r}")


def _score(link: Link, start: float) -> float:
    """`base_score` is stored as a prediction."""
    if link == "logistic":
        odds = np.float32(1) / np.float32(min(max(start, 1e-6), 1 - 1e-6)) - np.float32(1)
        return float(-np.log(odds)) - _EVEN
    return log(start) if link == "exp" else start


def _tree(fields: Mapping[str, Any], weight: float) -> Splits:
    if int(fields["tree_param"].get("size_leaf_vector", 1)) > 1:
        raise unsupported("trees with vector leaves (multi_strategy='multi_output_tree')")
    left, right = (np.array(fields[f"{side}_children"], np.int64) for side in ("left", "right"))
    numbers = np.array(fields["split_conditions"], np.float64)
    missing_left = np.array(fields["default_left"], bool)
    nodes, firsts, sizes = (
        fields.get(f"categories_{x}", []) for x in ("nodes", "segments", "sizes")
    )
    sets = {
        node: frozenset(fields["categories"][first : first + size])
        for node, first, size in zip(nodes, firsts, sizes, strict=True)
        if left[node] >= 0
    }
    turned = list(sets)  # XGBoost lists the categories that go right
    left[turned], right[turned] = right[turned], left[turned]
    missing_left[turned] ^= True
    bounds = before_float32(below(as_float32(numbers)))
    bounds[turned] = 0
    return Splits(
        left=left,
        right=right,
        view=np.array(fields["split_indices"], np.int64),
        bound=bounds,
        missing_left=missing_left,
        sets=sets,
        outputs=numbers[:, None] * weight,
        weights=np.array(fields["sum_hessian"], np.float64).clip(min=0),
    )


def _views(
    learner: Any,
    model: Any,
    trees: Sequence[Splits],
    names: Sequence[Name],
    declared: Mapping[int, Declared],
    missing: float,
) -> list[View]:
    codes: dict[int, set[int]] = defaultdict(set)
    for tree in trees:
        for node, members in tree.sets.items():
            codes[int(tree.view[node])] |= members
    stored, kinds = (
        dict(enumerate(model.get("cats", {}).get("enc", []))),
        learner.get("feature_types", []),
    )
    gap = () if isnan(missing) else (Swap({as_label(np.float32(missing)): None}),)
    views = []
    for column, name in enumerate(names):
        view, own = View(column), declared.get(column)
        labels = _labels(name, stored.get(column, {}), own)
        if labels and "c" in kinds[column : column + 1]:
            view = view.then(numbering(labels, -1, ordered=bool(own and own.ordered)), *gap)
        elif column in codes:
            view = view.then(*gap, own_codes(codes[column]))
        elif gap:
            view = view.then(Rise(as_float32), *gap)
        views.append(view)
    return views


def _labels(name: Name, stored: Mapping[str, Any], declared: Declared | None) -> Sequence[Any]:
    """A column's categories. XGBoost stores them from version 3.1 on."""
    values = stored.get("values")
    if values and "offsets" not in stored:
        return list(values)
    if values and all(0 <= byte < 128 for byte in values):
        return [bytes(values[start:stop]).decode() for start, stop in pairwise(stored["offsets"])]
    if values and not (declared and len(declared.categories) == len(stored["offsets"]) - 1):
        raise unsupported(
            f"this model alone: XGBoost garbles the categories of {name!r}, which are not ASCII",
            NEEDS_FRAME,
        )
    return declared.categories if declared else ()
