"""Every interface beside scikit-learn, on awkward shapes. Arguments: sections or shapes to run."""

import logging
import subprocess
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from timing import fastest, heading, show, sklearn_tree

import dtree_rules as dt
from dtree_rules.sklearn import RuleTreeClassifier

SCRIPT = """
import sys, pandas as pd
from sklearn.tree import DecisionTreeClassifier, export_text
x = pd.read_csv(sys.argv[1])
y = x.pop("y")
print(export_text(DecisionTreeClassifier(max_depth=8).fit(pd.get_dummies(x), y)))
"""


def table(rows=20_000, columns=20, classes=2, change=lambda x: x):
    random = np.random.default_rng(7)
    x = random.normal(size=(rows, columns))
    score = x[:, 0] * x[:, 1] + x[:, 2] + (x[:, 3] > 0.5) + random.normal(0, 0.4, rows)
    y = np.searchsorted(np.quantile(score, np.arange(1, classes) / classes), score)
    return pd.DataFrame(change(x)).add_prefix("x"), y


def many_categories():
    x, y = table()
    codes = np.random.default_rng(8).integers(5_000, size=len(y)) * 2 + (x.pop("x2") > 0)
    return x.assign(shop=codes.map("s{}".format)), y


SHAPES = {
    "100 rows": partial(table, 100),
    "2,000 columns": partial(table, 1_000, 2_000),
    "10,000 categories": many_categories,
    "100 classes": partial(table, classes=100),
    "90% missing": partial(table, change=lambda x: np.where(x * 1e4 % 1 < 0.9, np.nan, x)),
    "sorted": partial(table, change=lambda x: np.hstack([x[:, :4], np.sort(x[:, 4:], axis=0)])),
    "constant": partial(table, change=lambda x: x * (np.arange(20) < 4)),
    "tied": partial(table, change=np.rint),
}


def shapes():
    for name in [name for name in SHAPES if name in sys.argv] or SHAPES:
        yield name, *SHAPES[name]()


def peer(estimator, x):
    """With sparse one-hot columns, if the frame needs them."""
    if all(kind.kind == "f" for kind in x.dtypes):
        return estimator
    texts = OneHotEncoder(handle_unknown="ignore"), make_column_selector(dtype_exclude="number")
    return make_pipeline(make_column_transformer(texts, remainder="passthrough"), estimator)


def ratio(ours, theirs):
    return fastest(theirs, seconds=0.3)[0] / fastest(ours, seconds=0.3)[0]


def functions():
    """How many times faster, from a pandas frame. The trees are of any depth, and are built."""
    heading("shape", "grow", "predict", "one row", "fit", "its predict", "forest", "its predict")
    for name, x, y in shapes():
        tree, estimator = dt.grow(x, y), RuleTreeClassifier().fit(x, y)
        theirs = peer(sklearn_tree("classification"), x).fit(x, y)
        forest = dt.forest(x, y, n_trees=20)
        their_forest = peer(RandomForestClassifier(20, n_jobs=-1), x).fit(x, y)
        pairs = [
            (lambda: dt.grow(x, y).root, partial(theirs.fit, x, y)),  # noqa: B023 - used at once
            (partial(dt.predict, tree, x), partial(theirs.predict, x)),
            (partial(dt.predict, tree, x[:1]), partial(theirs.predict, x[:1])),
            (partial(estimator.fit, x, y), partial(theirs.fit, x, y)),
            (partial(estimator.predict, x), partial(theirs.predict, x)),
            (partial(dt.forest, x, y, n_trees=20), partial(their_forest.fit, x, y)),
            (partial(dt.predict, forest, x), partial(their_forest.predict, x)),
        ]
        show(name, *(ratio(*pair) for pair in pairs))


def searches():
    """Against five folds of six prices, on both cores."""
    heading("shape", "learn", "learn_rules")
    grid, folds = {"ccp_alpha": np.geomspace(1e-4, 0.03, 6)}, KFold(5, shuffle=True, random_state=0)
    for name, x, y in shapes():
        search = peer(GridSearchCV(sklearn_tree("classification"), grid, cv=folds, n_jobs=-1), x)
        theirs = fastest(partial(search.fit, x, y), seconds=1, most=2)[0]
        ours = (fastest(partial(f, x, y), most=1)[0] for f in (dt.learn, dt.learn_rules))
        show(name, *(theirs / seconds for seconds in ours))


def kinds():
    """scikit-learn is given the same data, by way of pandas where it cannot take it."""
    heading("data", "grow, 100 rows", "predict", "grow, 50,000 rows", "predict", "predict one row")
    converters = {
        "array": (lambda x: x.to_numpy(), None),
        "pandas": (lambda x: x, None),
        "Polars": (pl.from_pandas, None),
        "Arrow": (partial(pa.Table.from_pandas, preserve_index=False), None),
        "dict of lists": (lambda x: x.to_dict("list"), pd.DataFrame),
        "list of dicts": (lambda x: x.to_dict("records"), pd.DataFrame),
        "list of lists": (lambda x: x.to_numpy().tolist(), None),
        "CSV file": (saved, pd.read_csv),
    }
    for name, (convert, prepare) in converters.items():
        theirs, ratios = sklearn_tree("classification", max_depth=8), []
        for x, y in (table(100), table(50_000)):
            data = convert(x)
            grow = partial(dt.grow, data, y, max_depth=8)
            ratios.append(ratio(grow, partial(prepared, theirs.fit, prepare, data, y)))
            predict = partial(dt.predict, grow(), data)
            ratios.append(ratio(predict, partial(prepared, theirs.predict, prepare, data)))
        tree, row = grow(), convert(x[:1])
        ratios.append(
            ratio(partial(dt.predict, tree, row), partial(prepared, theirs.predict, prepare, row))
        )
        show(name, *ratios)


def prepared(job, prepare, data, *arguments):
    return job(prepare(data) if prepare else data, *arguments)


def saved(frame):
    frame.to_csv(path := Path(FOLDER, "table.csv"), index=False)
    return path


def command():
    """From a file to printed rules of depth 8. Only the command also scores held-out rows."""
    heading("shape", "seconds", "times faster")
    for name, x, y in shapes():
        path = saved(x.assign(y=y.astype(str)).assign(y=lambda frame: "c" + frame.y))
        ours = ["-m", "dtree_rules", "learn", path, "-t", "y", "--method=cart", "--max-depth=8"]
        run = partial(subprocess.run, capture_output=True, check=True)
        mine, theirs = (
            fastest(partial(run, [sys.executable, *line]))[0]
            for line in (ours, ["-c", SCRIPT, path])
        )
        show(name, mine, theirs / mine)


if __name__ == "__main__":
    logging.disable()
    for learner in (dt.learn, dt.learn_rules, dt.forest):
        dt.predict(learner(*table(100)), table(100)[0])
    sections = [functions, searches, kinds, command]
    with TemporaryDirectory() as FOLDER:
        for section in [each for each in sections if each.__name__ in sys.argv] or sections:
            section()
