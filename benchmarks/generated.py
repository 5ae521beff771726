"""One call of the generated Python beside m2cgen's, for a tree of the same shape."""

from functools import partial
from itertools import product, starmap

import m2cgen
from timing import fastest, heading, show, sklearn_tree, summarise, synthetic

import dtree_rules as dt


def defined(source, name):
    namespace = {}
    exec(source, namespace)  # noqa: S102
    return namespace[name]


def nanoseconds(apply, function, rows):
    seconds, _ = fastest(lambda: list(apply(function, rows)), seconds=0.5, most=100)
    return seconds / len(rows) * 1e9


heading(
    "classes", "depth", "ns, arguments", "ns, mapping", "ns, classify", "ns, m2cgen", "times faster"
)
ratios = []
for classes, depth in product((2, 7, 0), (4, 8, 14)):
    x, y = synthetic(20_000, classes)
    tree = dt.grow(x, y, max_depth=depth)
    peer = sklearn_tree("classification" if classes else "regression", max_depth=depth).fit(x, y)
    x = x[:2000]
    used = [feature.name for feature in tree.used_features]
    records = [dict(enumerate(row)) for row in x.tolist()]
    by_arguments = defined(dt.to_python(tree, signature="args"), "predict")
    ours = nanoseconds(starmap, by_arguments, list(map(tuple, x[:, used].tolist())))
    by_mapping = nanoseconds(map, defined(dt.to_python(tree), "predict"), records)
    interpreted = nanoseconds(map, partial(dt.classify, tree), records)
    theirs = nanoseconds(map, defined(m2cgen.export_to_python(peer), "score"), x.tolist())
    ratios.append(theirs / ours)
    show(
        classes or "regression",
        depth,
        *map(round, (ours, by_mapping, interpreted, theirs)),
        ratios[-1],
    )
summarise("arguments against m2cgen", ratios)
