"""What the benchmarks share: a clock, a table printer, and the data."""

import csv
import statistics
import sys
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.datasets import make_classification, make_friedman1
from sklearn.metrics import accuracy_score, r2_score
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import dtree_rules as dt

DATA = Path(__file__).parents[2] / "shared" / "data"


def fastest(job, *, seconds=2.0, most=25):
    """The best time of repeated runs, and the last result. A slow job runs once."""
    times = []
    while len(times) < most and sum(times) < seconds:
        result = None  # freeing the previous result is not the job's work
        start = time.perf_counter()
        result = job()
        times.append(time.perf_counter() - start)
    return min(times), result


def show(*cells):
    texts = [f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in cells]
    print("|", " | ".join(texts), "|", flush=True)


def heading(*names):
    print()
    show(*names)
    show(*["---"] * len(names))


def summarise(name, ratios):
    mean = statistics.geometric_mean(ratios)
    print(f"\n{name}: geometric mean {mean:.1f}, from {min(ratios):.1f} to {max(ratios):.1f}")


def synthetic(rows, classes, seed=1):
    """20 float64 columns. No classes means regression."""
    if classes:
        x, y = make_classification(
            rows, 20, n_informative=10, n_classes=classes, flip_y=0.05, random_state=seed
        )
    else:
        x, y = make_friedman1(rows, 20, noise=1.0, random_state=seed)
    return np.ascontiguousarray(x), y


def shared(name):
    if not (DATA / name).exists():
        sys.exit(f"Skipped: this benchmark reads {DATA / name}, which is absent.")
    return DATA / name


def suite(task=None):
    """Each table's name, task, features and target."""
    with shared("suite/index.csv").open() as index:
        entries = [entry for entry in csv.DictReader(index) if task in (None, entry["task"])]
    for entry in entries:
        coded = dict.fromkeys(entry["digit_coded_nominal"].split(), "str")
        path = shared(f"suite/{entry['name']}.csv.gz")
        frame = pd.read_csv(path, keep_default_na=False, na_values=[""], dtype=coded)
        yield entry["name"], entry["task"], frame, frame.pop(entry["target"])


def one_hot(frame):
    return pd.get_dummies(frame).to_numpy(np.float32)


def folds(rows):
    """Five pairs of training and test rows."""
    fold = np.random.RandomState(0).permutation(rows) % 5
    return [(np.flatnonzero(fold != k), np.flatnonzero(fold == k)) for k in range(5)]


def held_out(learner, task, x, y):
    """The mean score and fitting time over the folds, and the models."""
    metric = accuracy_score if task == "classification" else r2_score
    scores, times, models = [], [], []
    for train, test in folds(len(y)):
        seconds, model = fastest(partial(learner, x.iloc[train], y[train], task=task), most=1)
        scores.append(metric(y[test], dt.predict(model, x.iloc[test])))
        times.append(seconds)
        models.append(model)
    return np.mean(scores), np.mean(times), models


def sklearn_tree(task, **settings):
    kind = DecisionTreeClassifier if task == "classification" else DecisionTreeRegressor
    return kind(random_state=0, **settings)


def search_alphas(task, x, y):
    """What scikit-learn's users do to prune: try 12 values along the path, on every core."""
    path = sklearn_tree(task).cost_complexity_pruning_path(x, y).ccp_alphas
    alphas = np.geomspace(path[path > 1e-12].min(), path.max(), 12)
    inner = KFold(5, shuffle=True, random_state=0)
    return GridSearchCV(sklearn_tree(task), {"ccp_alpha": alphas}, cv=inner, n_jobs=-1).fit(x, y)
