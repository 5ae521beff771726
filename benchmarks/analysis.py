"""Times of diff, equivalent, explain, evaluate and the report."""

import numpy as np
from timing import fastest, heading, show, suite, synthetic

import dtree_rules as dt

TABLES = {name: (x, y) for name, _, x, y in suite() if name in ("adult", "letter", "spambase")}


def halves(learner, x, y, **options):
    """Two models from different rows, as after retraining."""
    return [learner(x[part::2], np.asarray(y)[part::2], **options) for part in (0, 1)]


def compare(name, old, new):
    sizes = f"{dt.leaf_count(old):,} and {dt.leaf_count(new):,}"
    seconds, changes = fastest(lambda: dt.diff(old, new), seconds=1)
    twin = dt.simplify(old) if old.ordered else dt.to_decision_list(old)
    proving, is_same = fastest(lambda: dt.equivalent(old, twin), seconds=1)
    assert is_same
    show(name, sizes, f"{len(changes):,}", seconds, proving)


heading("models", "rules", "changes", "diff, s", "equivalent to a rewrite, s")
for name, (x, y) in {"20 numbers": synthetic(100_000, 2), **TABLES}.items():
    compare(f"trees, {name}", *halves(dt.grow, x, y, max_leaves=1000))
compare("trees, regression", *halves(dt.grow, *synthetic(100_000, 0), max_leaves=1000))
for name, (x, y) in TABLES.items():
    compare(f"lists, {name}", *halves(dt.learn_rules, x, y))

heading(
    "1,000,000 rows", "leaves", "predict, ms", "evaluate, ms", "ratio", "with every rule's figures"
)
for classes in (2, 0):
    x, y = synthetic(1_000_000, classes)
    for leaves in (30, 1000):
        tree = dt.grow(x[:100_000], y[:100_000], max_leaves=leaves)
        predicting, _ = fastest(lambda: dt.predict(tree, x), seconds=0.5)  # noqa: B023
        evaluating, _ = fastest(lambda: dt.evaluate(tree, x, y), seconds=0.5)  # noqa: B023
        checking, _ = fastest(lambda: dt.evaluate(tree, x, y).rules, seconds=0.5)  # noqa: B023
        times = 1000 * predicting, 1000 * evaluating, evaluating / predicting, checking / predicting
        show(tree.schema.task, leaves, *times)
