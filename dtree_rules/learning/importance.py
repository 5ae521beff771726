"""Which columns a model leans on."""

from dtree_rules.arrays.skeleton import RISKS, skeleton_of
from dtree_rules.errors import not_among
from dtree_rules.model.ensemble import Model, trees_of
from dtree_rules.model.schema import Name


def feature_importances(model: Model, *, impurity: str = "gini") -> dict[Name, float]:
    """Each column's share of the impurity that the splits remove, in the schema's order.

    `impurity` is "gini", "entropy" or "error"; regression uses variance. Each tree of an ensemble
    counts alike. Columns with many values have more chances to split, and so tend to score high.
    """
    if impurity not in RISKS:
        raise not_among("impurity", impurity, RISKS)
    trees = trees_of(model)
    totals = dict.fromkeys(model.schema.by_name, 0.0)
    for skeleton in map(skeleton_of, trees):
        gains = skeleton.drops(skeleton.risks(impurity))[~skeleton.is_leaf].clip(min=0)
        shares = (gains / (gains.sum() or 1)).tolist()
        for name, share in zip(skeleton.split_features(), shares, strict=True):
            totals[name] += share
    whole = sum(totals.values()) or 1
    return {name: total / whole for name, total in totals.items()}
