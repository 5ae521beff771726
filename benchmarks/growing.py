"""`grow` and `predict` beside scikit-learn, LightGBM and XGBoost. Arguments: row counts."""

import sys
from functools import partial
from itertools import product

import lightgbm
import xgboost
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from timing import fastest, heading, show, summarise, synthetic

import dtree_rules as dt

LIGHTGBM_MOST_LEAVES = 131_072


# Both boosters fit the class number as a quantity. That is their cheapest single tree: for seven
# classes they would otherwise grow seven.
def one_lightgbm_tree(x, y, depth, leaves):
    settings = {"num_leaves": leaves, "max_depth": depth or -1, "min_data_in_leaf": 1}
    return lightgbm.train({**settings, "verbose": -1}, lightgbm.Dataset(x, y), 1)


def one_xgboost_tree(x, y, depth, leaves):
    settings = {"max_leaves": leaves, "max_depth": depth or 0, "lambda": 0}
    return xgboost.train(settings, xgboost.QuantileDMatrix(x, y), 1)


def grow_with_nodes(x, y, depth):
    return dt.grow(x, y, max_depth=depth).root


def main(sizes):
    dt.predict(dt.grow(*synthetic(100, 2)), synthetic(100, 2)[0])
    ratios = {name: [] for name in ("scikit-learn", "with nodes", "best booster", "predict")}
    heading("rows", "classes", "depth", "leaves", "seconds", *ratios)
    for rows, classes, depth in product(sizes, (2, 7, 0), (8, None)):
        x, y = synthetic(rows, classes)
        ours, tree = fastest(partial(dt.grow, x, y, max_depth=depth), seconds=4)
        with_nodes, _ = fastest(partial(grow_with_nodes, x, y, depth))
        estimator = (DecisionTreeClassifier if classes else DecisionTreeRegressor)(max_depth=depth)
        theirs, _ = fastest(partial(estimator.fit, x, y))
        leaves = int(estimator.get_n_leaves())
        boosters = [one_xgboost_tree] + [one_lightgbm_tree] * (leaves <= LIGHTGBM_MOST_LEAVES)
        booster = min(fastest(partial(peer, x, y, depth, leaves))[0] for peer in boosters)
        predicting = fastest(partial(estimator.predict, x))[0]
        predicting /= fastest(partial(dt.predict, tree, x))[0]
        row = theirs / ours, theirs / with_nodes, booster / ours, predicting
        show(f"{rows:,}", classes or "regression", depth or "any", f"{leaves:,}", ours, *row)
        for column, ratio in zip(ratios.values(), row, strict=True):
            column.append(ratio)
    for name, column in ratios.items():
        summarise(name, column)


if __name__ == "__main__":
    main([int(size) for size in sys.argv[1:]] or [100_000, 1_000_000])
