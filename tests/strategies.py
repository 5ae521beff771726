"""Hypothesis strategies for any valid model, and for small tables."""

from attrs import evolve
from hypothesis import strategies as st

import dtree_rules as dt
from dtree_rules.model.notation import Notation
from dtree_rules.model.schema import sorted_labels
from dtree_rules.model.summaries import pooled

AWKWARD = [
    *("a,b", "'\"", '"""', "back\\slash", "ends\\", "new\nline", "*/", "é", "纹理", "", " ", "\0"),
    *("\u202e", "\ud800", "{x}", "1", "True", "missing", "x and y", "row", "class", "isnan", "ﬁ"),
    *("fi", "_number", "predict", "type", "l", "<b>", "&amp;", "__import__('os')", "\\N", "#"),
]
texts = st.sampled_from(AWKWARD) | st.text(max_size=3)
WORDS = ["free", "freedom", "é", "4u", "οδος", "or", "好", "好吃", "不好吃", "吃好"]
sentences = st.lists(
    st.sampled_from([*WORDS, *map(str.upper, WORDS), *" ,'_\n。İȺ"]) | st.characters(), max_size=6
).map("".join)
MARKERS = ["-999", "0.25", "it's gone", "2022-01-09", "00:00", "9999-12-31 23:59:59"]
names = texts | st.integers(0, 2)
bounds = st.sampled_from([0.0, 0.1, 0.3, 1.0, 2.5]) | st.floats(
    allow_nan=False, allow_infinity=False
)
BOUNDS = {
    "number": bounds,
    "date": (
        st.integers(19_000, 19_003).map(lambda day: day * 86_400 - 1) | st.integers(-(4**17), 4**17)
    ).map(float),
    "time": st.integers(0, 86_398).map(float),
}
label_sets = st.one_of(
    st.sets(kind, min_size=1, max_size=4).map(sorted_labels)
    for kind in (texts, st.booleans(), st.integers(), texts | st.sampled_from([True, 2, 0.5]))
)


@st.composite
def features(draw, name):
    gaps, optional = draw(st.booleans()), draw(st.booleans())
    kind = draw(st.sampled_from(["number", "category", "text"] * 2 + ["date", "time"]))
    notation = draw(st.sampled_from([None, None, None, Notation(missing=MARKERS)]))
    if kind != "category":
        median = draw(st.none() | BOUNDS[kind]) if kind in BOUNDS else None
        utc = kind == "date" and draw(st.booleans())
        return dt.Feature(name, kind, (), gaps, median, optional, utc=utc, notation=notation)
    categories, ordered = draw(label_sets), draw(st.integers(0, 3)) == 3
    categories = draw(st.permutations(categories)) if ordered else categories
    others = [
        (f"{x}  ", x) for x in categories if isinstance(x, str) and f"{x}  " not in categories
    ]
    aliases = others[: draw(st.sampled_from([0, 0, 1]))]
    plain = dt.Feature(name, kind, categories, gaps, None, optional, notation=notation)
    return evolve(plain, ordered=ordered, aliases=aliases)


@st.composite
def conditions(draw, feature):
    if draw(st.integers(0, 7)) == 7:
        test = dt.Present()
    elif feature.is_quantity:
        test = dt.AtMost(draw(BOUNDS[feature.kind]))
    elif feature.kind == "text":
        test = dt.HasWord(draw(st.sampled_from(WORDS)))
    else:
        test = dt.OneOf(draw(st.sets(st.sampled_from(feature.categories), min_size=1)))
    return dt.Condition(feature.name, test, draw(st.booleans()), draw(st.booleans()))


def summaries(schema):
    if not schema.classes:
        values = st.sampled_from([0.0, 1.5]) | st.floats(-1e9, 1e9)
        return st.builds(dt.Mean, values, st.just(2), st.just(2.0), st.floats(0, 9))
    counts = st.tuples(*[st.integers(0, 3)] * len(schema.classes)).filter(any)
    weights = st.tuples(*[st.integers(1, 64).map(lambda n: n / 8)] * len(schema.classes))
    return st.builds(dt.ClassCounts, counts) | st.builds(dt.ClassCounts, counts, weights)


@st.composite
def schemas(draw):
    chosen = draw(st.lists(names, min_size=1, max_size=3, unique=True))
    return dt.Schema(
        [draw(features(name)) for name in chosen], draw(names), draw(label_sets | st.just(()))
    )


@st.composite
def trees(draw, schema=None, *, conjunctions=True):
    """Any tree that the algebra allows, sensible or not."""
    schema = schema or draw(schemas())
    a_feature = st.sampled_from(schema.features)
    when = st.lists(a_feature.flatmap(conditions), min_size=1, max_size=3 if conjunctions else 1)

    def node(levels):
        if not levels or draw(st.integers(0, 4)) == 4:
            return dt.Leaf(draw(summaries(schema)))
        feature = draw(a_feature)
        if feature.categories and draw(st.booleans()):
            whens = [[dt.Condition(feature.name, dt.OneOf([x]))] for x in feature.categories]
        else:
            whens = draw(st.lists(when, min_size=1, max_size=2))
        *thens, otherwise = below = [node(levels - 1) for _ in range(len(whens) + 1)]
        cases = tuple(map(dt.Case, map(tuple, whens), thens))
        return dt.Branch(pooled([child.summary for child in below]), cases, otherwise)

    return dt.Tree(schema, node(draw(st.integers(0, 3))))


@st.composite
def tables(draw, *, regression=False):
    """A few rows with ties and gaps: the columns, the labels, and weights or None."""
    rows = draw(st.integers(2, 24))

    def column(values):
        return draw(st.lists(values, min_size=rows, max_size=rows))

    kinds = [st.integers(0, 3), st.floats(-9, 9), st.sampled_from("abcde")]
    kinds += [st.none() | kind for kind in kinds]
    columns = {
        f"x{i}": column(draw(st.sampled_from(kinds))) for i in range(draw(st.integers(1, 3)))
    }
    labels = st.integers(-20, 20).map(lambda n: n / 4) if regression else st.sampled_from("pqrs")
    weights = column(st.sampled_from([0.1, 1, 2, 7.5])) if draw(st.booleans()) else None
    return columns, column(labels), weights


@st.composite
def lessons(draw):
    """A learner's arguments, at times with a column of texts."""
    regression = draw(st.booleans())
    columns, labels, weights = draw(tables(regression=regression))
    task = "regression" if regression else "classification"
    arguments = {"data": columns, "target": labels, "task": task, "weights": weights}
    if draw(st.booleans()):
        notes = st.lists(st.none() | sentences, min_size=len(labels), max_size=len(labels))
        arguments |= {"data": {"note": draw(notes), **columns}, "text": ["note"]}
    return arguments


@st.composite
def grown_trees(draw):
    return dt.grow(**draw(lessons()), multiway=draw(st.booleans()))


@st.composite
def ensembles(draw):
    if draw(st.booleans()):
        return dt.forest(**draw(lessons()), n_trees=3)
    members = st.lists(trees(draw(schemas())), min_size=1, max_size=3)
    return dt.Ensemble(draw(members), draw(st.none() | st.floats(-1, 1)))


@st.composite
def boosted(draw):
    shared = evolve(draw(schemas()), classes=())
    classes = draw(label_sets.filter(lambda labels: len(labels) > 1) | st.just(()))
    links = [["identity", "exp"], [], ["logistic", "softmax"], ["softmax"]][min(len(classes), 3)]
    link = draw(st.sampled_from(links))
    scores = len(classes) if link == "softmax" else 1
    base = draw(st.lists(st.sampled_from([0.0, -1.5, 0.1]), min_size=scores, max_size=scores))
    members = draw(st.lists(trees(shared), min_size=1, max_size=4))
    return dt.Ensemble(members, base=base, link=link, classes=classes)


models = trees() | grown_trees()
"""Single trees, which is what most functions take."""
