"""Speed and accuracy beside scikit-learn on the 20 public tables. Arguments: sections to run."""

import sys
from functools import partial

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from timing import (
    fastest,
    folds,
    heading,
    held_out,
    one_hot,
    search_alphas,
    shared,
    show,
    sklearn_tree,
    suite,
    summarise,
)

import dtree_rules as dt
from dtree_rules.tables import as_table


def growing():
    """Each side is timed from its own encoded table, and then from the data frame."""
    heading("table", "ms", "times faster, encoded", "from a frame")
    encoded, framed = [], []
    for name, task, x, y in suite():
        labels = pd.factorize(y)[0] if task == "classification" else y.to_numpy(float)
        ours, theirs = partial(dt.grow, task=task), sklearn_tree(task).fit
        seconds = fastest(partial(ours, as_table(x), labels), seconds=0.5)[0]
        encoded.append(fastest(partial(theirs, one_hot(x), labels), seconds=0.5)[0] / seconds)
        from_frame = fastest(partial(with_one_hot, theirs, x, y), seconds=0.5)[0]
        framed.append(from_frame / fastest(partial(ours, x, y), seconds=0.5)[0])
        show(name, seconds * 1000, encoded[-1], framed[-1])
    summarise("encoded", encoded)
    summarise("from a frame", framed)


def with_one_hot(fit, x, y):
    return fit(one_hot(x), y)


def c45():
    peers = pd.read_csv(shared("suite/peers.csv"))
    scores = [held_out(dt.c45, task, x, y)[0] for _, task, x, y in suite("classification")]
    print(
        f"\nc45 {np.mean(scores):.4f}, J48 {peers[peers.peer == 'weka_j48'].test_score.mean():.4f}"
    )


def forests():
    heading("table", "score", "scikit-learn's", "times faster")
    results = {"classification": [], "regression": []}
    for name, task, x, y in suite():
        kind = RandomForestClassifier if task == "classification" else RandomForestRegressor
        peer, matrix, ours, theirs = kind(n_jobs=-1, random_state=0), one_hot(x), [], []
        for train, test in folds(len(y)):
            seconds, _ = fastest(partial(peer.fit, matrix[train], y[train]), most=1)
            theirs.append((peer.score(matrix[test], y[test]), seconds))
        score, seconds, _ = held_out(dt.forest, task, x, y)
        peer_score, peer_seconds = np.mean(theirs, axis=0)
        results[task].append((score, peer_score, peer_seconds / seconds))
        show(name, f"{score:.4f}", f"{peer_score:.4f}", peer_seconds / seconds)
    for task, rows in results.items():
        ours, theirs, ratios = zip(*rows, strict=True)
        summarise(f"{task}: {np.mean(ours):.4f} against {np.mean(theirs):.4f}; speed", ratios)


def pruning():
    """Five inner folds on both sides, growing included."""
    heading("table", "ms", "times faster")
    ratios = []
    for name, task, x, y in suite():
        seconds, _ = fastest(partial(grow_and_prune, task, x, y), seconds=0.5)
        ratios.append(fastest(partial(search_alphas, task, one_hot(x), y), most=1)[0] / seconds)
        show(name, seconds * 1000, ratios[-1])
    summarise("cross-validated pruning", ratios)


def grow_and_prune(task, x, y):
    return dt.prune(dt.grow(x, y, task=task), x, y, folds=5).root


if __name__ == "__main__":
    dt.forest({"x": [1, 2, 3]}, [0, 1, 1])
    for section in (growing, c45, forests, pruning):
        if section.__name__ in sys.argv or not sys.argv[1:]:
            section()
