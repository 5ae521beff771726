"""Imported models, compiled to every target and executed, against their own library's labels.

`python benchmarks/agreement.py 500` instead runs 500 trees of depth 8 everywhere, and times that.
"""

import sys
import time
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier
from sklearn import ensemble
from timing import heading, show, sklearn_tree, synthetic
from xgboost import XGBClassifier

import dtree_rules as dt
from dtree_rules.model.ensemble import trees_of
from dtree_rules.model.tree import conditions

sys.path.append(str(Path(__file__).parents[1] / "tests"))
import runners
import servers

COLOURS = pd.CategoricalDtype(["red", "it's", "a\\b", "纹理", "${x}", "*/"])
random = np.random.default_rng(0)


def lesson(rows, classes, has_categories):
    x, y = synthetic(rows, classes)
    frame = pd.DataFrame(x[:, :8]).add_prefix("x").mask(random.random((rows, 8)) < 0.05)
    if has_categories:
        codes = (y + random.integers(0, 4, rows)) % 6
        frame["colour"] = pd.Categorical.from_codes(codes - (x[:, 9] > 3), dtype=COLOURS)
    return frame, y


def awkward(model, frame, rows):
    """Each cell is ordinary, missing, or on or beside a threshold, as a double or as a float32."""
    tests = [each for tree in trees_of(model) for each in conditions(tree)]
    columns = {
        name: cells.sample(rows, replace=True, random_state=random).array
        for name, cells in frame.items()
    }
    for name in frame.select_dtypes("number"):
        on = np.array(
            [0.0] + [c.test.bound for c in tests if c.feature == name and hasattr(c.test, "bound")]
        )
        near = [np.nextafter(x, x + way) for x in (on, np.float32(on)) for way in (-1, 0, 1)]
        kinds = [columns[name], np.full(rows, np.nan), random.choice(np.concatenate(near), rows)]
        columns[name] = np.choose(random.choice(3, rows, p=[0.4, 0.1, 0.5]), kinds)
    return pd.DataFrame(columns)


def cases(estimators, lesson_rows, rows):
    for estimator, classes, has_categories in estimators:
        frame, y = lesson(lesson_rows, classes, has_categories)
        model = dt.convert(estimator.fit(frame, y), columns=frame)
        table = awkward(model, frame, rows)
        yield model, table.to_dict("records"), estimator.predict(table)


def compare(targets, found):
    heading("target", "rows", "labels that differ", "s, generating", "s, loading and running")
    for name, engine in targets.items():
        start = time.perf_counter()
        batches = [
            runners.Batch(model, engine.compile(model, "label"), rows) for model, rows, _ in found
        ]
        middle = time.perf_counter()
        answers = np.concatenate([codes[0] for codes in engine.run(batches)])
        differing = int((answers != np.concatenate([labels for _, _, labels in found])).sum())
        show(name, len(answers), differing, middle - start, time.perf_counter() - middle)


if sys.argv[1:]:
    booster = XGBClassifier(
        n_estimators=int(sys.argv[1]), max_depth=8, learning_rate=0.01, min_child_weight=0
    )
    found = list(cases([(booster, 2, False)], 20_000, 500))
    print(f"{sum(map(dt.leaf_count, found[0][0].trees)):,} leaves")
else:
    few = {"n_estimators": 8, "max_depth": 4, "random_state": 0}
    estimators = [
        (sklearn_tree("classification", max_depth=8), 3, False),
        (ensemble.RandomForestClassifier(**few), 3, False),
        (ensemble.ExtraTreesClassifier(**few), 2, False),
        (ensemble.HistGradientBoostingClassifier(max_iter=8, max_depth=4), 3, True),
        *((LGBMClassifier(**few, verbose=-1), classes, True) for classes in (2, 3)),
        *((XGBClassifier(**few, enable_categorical=True), classes, True) for classes in (2, 3)),
    ]
    found = list(cases(estimators, 4000, 18_000))

with ExitStack() as stack:
    postgres = stack.enter_context(servers.private_postgres(servers.pg_ctl()))
    targets = {
        "Python": runners.Python(sys.executable),
        "JavaScript": runners.JavaScript("node"),
        "C": runners.C("gcc", "-O2"),
        "SQLite": runners.SQLite(),
        "DuckDB": runners.DuckDB(),
        "PostgreSQL": runners.PostgreSQL(postgres),
        "Spark": runners.Spark(stack.enter_context(servers.local_spark("4g"))),
    }
    compare(targets, found)
