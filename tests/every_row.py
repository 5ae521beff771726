"""Small models, and rows that between them meet every case that those models can tell apart."""

from itertools import combinations, product
from math import inf, nextafter

from attrs import evolve
from hypothesis import strategies as st
from strategies import summaries

import dtree_rules as dt
from dtree_rules.model.times import iso

AFTER_ONE = nextafter(1.0, inf)
WORDS = ["free", "好吃", "不好吃"]
BOUNDS = {"x": [0.0, 1.0, AFTER_ONE], "z": [5.0], "day": [86_399.0, 86_399.5], "at": [59.0, 60.0]}
VALUES = {
    "x": [-inf, 1.0, AFTER_ONE, 2.0, None],
    "z": [5, 6, None],
    "day": ["1970-01-01 23:59:59.7", "1970-01-02", None],
    "at": [*(iso(seconds, "time") for seconds in (59, 60, 61)), None],
    "plan": ["a", "b", "c", "A", "unseen", None],
    "note": [None, *(" ".join(some) for n in range(4) for some in combinations(WORDS, n))],
}
PLANS = [
    dt.Feature("plan", "category", ["a", "b"]),
    dt.Feature("plan", "category", ["a", "b"], aliases=[("A", "a")]),
    dt.Feature("plan", "category", ["b", "c"], aliases=[("A", "b"), ("a", "c")]),
    dt.Feature("plan", "category", ["c", "A", "a"], ordered=True),
]
KINDS = {"x": "number", "z": "number", "day": "date", "at": "time", "note": "text"}
columns = st.lists(st.sampled_from(list(VALUES)), min_size=1, max_size=3, unique=True)


def every_row(names):
    return [dict(zip(names, cells, strict=True)) for cells in product(*map(VALUES.get, names))]


@st.composite
def _conditions(draw, features):
    feature = draw(st.sampled_from(features))
    if draw(st.integers(0, 9)) == 9:
        test = dt.Present()
    elif feature.is_quantity:
        test = dt.AtMost(draw(st.sampled_from(BOUNDS[feature.name])))
    elif feature.kind == "text":
        test = dt.HasWord(draw(st.sampled_from(WORDS)))
    else:
        test = dt.OneOf(draw(st.sets(st.sampled_from(feature.categories), min_size=1)))
    return dt.Condition(feature.name, test, draw(st.booleans()), draw(st.booleans()))


@st.composite
def small_models(draw, names, *, regression=False):
    """A tree or list on these columns, with a schema of its own."""
    plan = draw(st.sampled_from(PLANS))
    features = [dt.Feature(name, KINDS[name]) if name in KINDS else plan for name in names]
    classes = () if regression else draw(st.sampled_from(["pq", "pq", "qr", "pqr"]))
    schema = dt.Schema(draw(st.permutations(features)), "y", classes)
    is_list = draw(st.booleans())
    longest = 3 if is_list else draw(st.sampled_from([1, 2]))
    when = st.lists(_conditions(features), min_size=1, max_size=longest).map(tuple)

    def node(levels, is_root=False):
        if not levels or (not is_root and draw(st.integers(0, 4)) == 4):
            return dt.Leaf(draw(summaries(schema)))
        whens = draw(st.lists(when, min_size=1 + is_list, max_size=6 if is_list else 2))
        cases = tuple(dt.Case(each, node(levels - 1)) for each in whens)
        return dt.Branch(draw(summaries(schema)), cases, node(levels - 1))

    return dt.Tree(schema, node(1 if is_list else draw(st.integers(1, 3)), True), is_list)


def listed(features, *rules, otherwise="no"):
    """A decision list with no counts. Each rule is its conditions, then "yes" or "no"."""
    leaves = {"no": dt.Leaf(dt.ClassCounts((0, 0), (1, 0)))}
    leaves["yes"] = dt.Leaf(evolve(leaves["no"].summary, weights=(0, 1)))
    cases = tuple(dt.Case(tuple(when), leaves[label]) for *when, label in rules)
    root = dt.Branch(leaves["no"].summary, cases, leaves[otherwise]) if cases else leaves[otherwise]
    return dt.Tree(dt.Schema(features, "y", ["no", "yes"]), root, ordered=True)


def at_most(name, bound):
    return dt.Condition(name, dt.AtMost(float(bound)))


def above(name, bound):
    return dt.Condition(name, dt.AtMost(float(bound)), negated=True)


def among(name, *values):
    return dt.Condition(name, dt.OneOf(values))


def has(word):
    return dt.Condition("note", dt.HasWord(word))


def numbers(*names):
    return [dt.Feature(name, "number") for name in names]
