"""Times of diff, equivalent, explain, evaluate and to_html."""

import numpy as np
import pandas as pd
from timing import fastest, heading, show, suite, synthetic

import dtree_rules as dt

TABLES = {name: (x, y) for name, _, x, y in suite() if name in ("adult", "letter", "spambase")}


def compare(name, learner, x, y, **options):
    """Two models from different rows, as after retraining."""
    old, new = (learner(x[part::2], np.asarray(y)[part::2], **options) for part in (0, 1))
    twin = dt.simplify(old) if old.ordered else dt.to_decision_list(old)
    row = pd.DataFrame(x[:1]).to_dict("records")[0]
    sizes = f"{dt.leaf_count(old):,} and {dt.leaf_count(new):,}"
    comparing, changes = fastest(lambda: dt.diff(old, new))
    proving, is_same = fastest(lambda: dt.equivalent(old, twin), seconds=0.5)
    assert is_same
    explaining, _ = fastest(lambda: dt.explain(old, row), seconds=0.2)
    paging, _ = fastest(lambda: dt.to_html(old), seconds=0.2)
    show(name, sizes, f"{len(changes):,}", comparing, proving, explaining, paging)


def score(name, x, y, leaves):
    tree = dt.grow(x[:100_000], y[:100_000], max_leaves=leaves)
    predicting, _ = fastest(lambda: dt.predict(tree, x), seconds=0.5)
    evaluating, _ = fastest(lambda: dt.evaluate(tree, x, y), seconds=0.5)
    checking, _ = fastest(lambda: dt.evaluate(tree, x, y).rules, seconds=0.5)
    show(name, leaves, 1000 * predicting, evaluating / predicting, checking / predicting)


heading("models", "rules", "regions", "diff, s", "equivalent, s", "explain, s", "to_html, s")
for name, table in {"20 numbers": synthetic(100_000, 2), **TABLES}.items():
    compare(f"trees, {name}", dt.grow, *table, max_leaves=1000)
compare("trees, regression", dt.grow, *synthetic(100_000, 0), max_leaves=1000)
for name, table in TABLES.items():
    compare(f"lists, {name}", dt.learn_rules, *table)

heading("a million rows", "leaves", "predict, ms", "evaluate, times that", "with .rules")
tables = {"array, classes": synthetic(1_000_000, 2), "array, numbers": synthetic(1_000_000, 0)}
x, y = tables["array, classes"]
for kind in (str, object):
    tables[f"array, names as {kind.__name__}"] = x, np.array(["no", "yes"], kind)[y]
tables["adult in pandas"] = [
    part.sample(1_000_000, replace=True, random_state=0, ignore_index=True)
    for part in TABLES["adult"]
]
for name, table in tables.items():
    for leaves in (30, 1000):
        score(name, *table, leaves)
