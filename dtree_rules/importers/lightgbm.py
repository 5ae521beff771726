"""LightGBM's text format, which its boosters write and `save_model` stores."""

import json
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from attrs import evolve

from dtree_rules.importers.bounds import below
from dtree_rules.importers.lightgbm_columns import pandas_columns
from dtree_rules.importers.source import (
    Declared,
    Source,
    Splits,
    classes_of,
    set_bits,
    unsupported,
)
from dtree_rules.importers.views import Rise, Swap, View, numbering, own_codes
from dtree_rules.kernels.layout import Array
from dtree_rules.model.links import Link

_OBJECTIVES: dict[Link, str] = {
    "identity": "regression regression_l1 huber fair quantile mape lambdarank rank_xendcg",
    "exp": "poisson gamma tweedie",
    "logistic": "binary cross_entropy",
    "softmax": "multiclass",
}
_TINY = float(np.float32(1e-35))
"""LightGBM reads anything this near to 0 as 0, unless a sparse matrix stores it."""
_EVEN = 1.7e-16
"""Up to this score the probability rounds to one half, and the first class wins."""
# What each split takes for missing: nothing (NaN is read as 0), 0 and NaN, or NaN.
_READINGS = (
    (Swap({None: 0}),),
    (Rise(lambda values: np.where(np.abs(values) <= _TINY, 0.0, values)), Swap({0: None})),
    (),
)
_AS_IT_IS = 2


def read(text: str, declared: Mapping[int, Declared] | None, *, is_sparse: bool = False) -> Source:
    body, end, footer = text.replace("\r\n", "\n").partition("\nend of trees\n")
    if not end:
        raise ValueError("it is cut short")
    header, *blocks = map(_fields, body.split("\nTree="))
    link, scale = _link(header.get("objective", "custom"))
    scores, names = int(header["num_tree_per_iteration"]), header["feature_names"].split(" ")
    if not 0 < scores <= len(blocks):
        raise ValueError("it has too few trees")
    base = [-_EVEN if link == "logistic" else 0.0] * scores
    if "average_output" in header:
        if link == "identity":
            link, base = "mean", []
        else:
            scale /= len(blocks) // scores
    trees = [_tree(block, scale, is_sparse) for block in blocks]
    ranges = header["feature_infos"].split(" ")
    views, trees = _views(trees, ranges, footer, names, declared)
    is_unnamed = names == [f"Column_{place}" for place in range(len(names))]
    return Source(
        trees=trees,
        views=views,
        names=range(len(names)) if is_unnamed else names,
        link=link,
        base=base,
        classes=classes_of(link, scores),
    )


def _fields(block: str) -> dict[str, str]:
    return dict(line.partition("=")[::2] for line in block.split("\n"))


def _link(objective: str) -> tuple[Link, float]:
    """The link, and what scores must be multiplied by to suit it."""
    name, *settings = objective.split()
    for link, names in _OBJECTIVES.items():
        if name in names.split() and "sqrt" not in settings:
            return link, float(dict(x.split(":") for x in settings).get("sigmoid", 1))
    raise unsupported(f"LightGBM's objective {'reg_sqrt' if 'sqrt' in settings else name!r}")


def _tree(fields: Mapping[str, str], scale: float, is_sparse: bool) -> Splits:
    """Splits come first, then leaves. A view is a column and a reading, as one number."""

    def numbers(key: str, kind: Any = np.int64) -> Array:
        return np.array(fields.get(key, "").split(), kind)

    if fields.get("is_linear") == "1":
        raise unsupported("linear trees (linear_tree=True)")
    values, kinds = numbers("leaf_value", np.float64), numbers("decision_type")
    bounds, counts = numbers("threshold", np.float64), numbers("leaf_count")
    words, edges = numbers("cat_threshold"), numbers("cat_boundaries")
    is_set, splits = kinds & 1 > 0, len(kinds)
    sets = {
        node: set_bits(words[edges[int(bounds[node])] : edges[int(bounds[node]) + 1]])
        for node in np.flatnonzero(is_set).tolist()
    }
    left, right = (numbers(f"{side}_child") for side in ("left", "right"))
    near_zero = np.where(bounds < 0, below(np.array(-_TINY)), _TINY)

    def at_splits(array: Array, blank: Any) -> Array:
        return np.append(array, np.full(len(values), blank, array.dtype))

    def at_leaves(array: Array) -> Array:
        return np.append(np.zeros(splits, array.dtype), array)[:, None]

    readings = np.where(is_set, _AS_IT_IS, np.minimum(kinds >> 2, _AS_IT_IS))
    return Splits(
        left=at_splits(np.where(left < 0, splits + ~left, left), -1),
        right=at_splits(np.where(right < 0, splits + ~right, right), -1),
        view=at_splits(numbers("split_feature") * len(_READINGS) + readings, -1),
        bound=at_splits(
            np.where((np.abs(bounds) <= _TINY) & (not is_sparse), near_zero, bounds), 0
        ),
        missing_left=at_splits((kinds & 2 > 0) & ~is_set, False),
        sets=sets,
        outputs=at_leaves(values * scale),
        counts=at_leaves(counts) if counts.any() else None,
    )


def _views(
    trees: Sequence[Splits],
    ranges: Sequence[str],
    footer: str,
    names: Sequence[str],
    declared: Mapping[int, Declared] | None,
) -> tuple[list[View], list[Splits]]:
    """The views that are used, and one of each other column, with the trees renumbered to suit."""
    kinds = len(_READINGS)
    used = np.unique(np.concatenate([tree.view[tree.left >= 0] for tree in trees]))
    if len(ranges) != len(names) or not all(0 <= key < len(names) * kinds for key in used):
        raise ValueError("its columns do not add up")
    codes: dict[int, set[int]] = defaultdict(set)
    for column, seen in enumerate(ranges):
        if seen != "none" and not seen.startswith("["):
            codes[column] = set(map(int, seen.split(":"))) - {-1}
    for tree in trees:
        for node, members in tree.sets.items():
            codes[int(tree.view[node]) // kinds] |= members
    stored = re.search(r"^pandas_categorical:(.*)", footer, re.MULTILINE)
    lists = (stored and json.loads(stored[1])) or []
    listed = re.search(r"^\[categorical_feature: ([\d,]+)\]", footer, re.MULTILINE)
    native = {*codes, *(map(int, listed[1].split(",")) if listed else ())}
    columns = set((used // kinds).tolist())
    labelled = pandas_columns(lists, ranges, native, {i: names[i] for i in columns}, declared)
    idle = [column * kinds + _AS_IT_IS for column in range(len(names)) if column not in columns]
    keys, views = sorted([*used.tolist(), *idle]), []
    for column, reading in (divmod(key, kinds) for key in keys):
        view = View(column)
        if column in labelled:
            view = view.then(numbering(labelled[column], None, ordered=column not in native))
        elif column in codes:
            view = view.then(own_codes(codes[column]))
        views.append(view.then(*_READINGS[reading]))
    order = np.array(keys)
    return views, [evolve(tree, view=np.searchsorted(order, tree.view)) for tree in trees]
