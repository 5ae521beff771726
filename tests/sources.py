"""Data for other libraries to fit, and the check that a converted model answers as they do."""

import json
import warnings

import numpy as np
import pandas as pd

import dtree_rules as dt
from dtree_rules.model.decoding import decode
from dtree_rules.model.ensemble import trees_of
from dtree_rules.model.storage import to_json
from dtree_rules.model.tree import conditions

COLOURS = ["red", "dark green", "blue", "grey", "pink", "teal"]
SIZES = ["small", "medium", "large", "huge"]
TINY = float(np.float32(1e-35))
SPECIAL = [0.0, -0.0, TINY, -TINY, 1e-36, -1e-36, 2e-35, -999.0, -999.00001, -999.001, 1e30, -1e30]


def table(rows=400, *, gaps=True, seed=0):
    """Three columns of numbers, one of codes, and three of categories; and a score to predict."""
    random = np.random.default_rng(seed)
    x = pd.DataFrame(
        {
            "age": random.normal(40, 12, rows).round(1),
            "debt": random.normal(0, 1, rows) * (random.random(rows) < 0.7),
            "stamp": 1.7e9 + random.integers(0, 5000, rows),
            "code": random.choice([0, 1, 2, 5, 33, 70], rows) * 1.0,
            "colour": pd.Categorical(
                random.choice(COLOURS, rows, p=[0.3, 0.3, 0.2, 0.16, 0.02, 0.02])
            ),
            "size": pd.Categorical(random.choice(SIZES, rows), SIZES, ordered=True),
            "shop": pd.Categorical(random.choice([7, 30, 500], rows)),
        }
    )
    score = (x.age - 40) / 12 + x.debt - (x.debt == 0) + (x.stamp - 1.7e9) / 3000 - 1.5
    score += x.code.isin([1, 33]) + 1.5 * x.colour.isin(["red", "grey", "teal"])
    score += x["size"].cat.codes / 2 - 1.5 * (x.shop == 30) + random.normal(0, 0.5, rows)
    for name in ["age", "code", "colour", "size"] if gaps else []:
        lacks = random.random(rows) < 0.12
        x[name], score = x[name].mask(lacks), score + lacks * random.choice([-2, 2])
    return x, score.to_numpy()


def target(score, task):
    if task == "number":
        return np.exp(score / 3)
    return np.digitize(score, np.quantile(score, {"two": [0.55], "three": [0.3, 0.7]}[task]))


def hard_rows(model, x, rows, *, gaps=True, unseen=True, seed=1):
    """Rows whose every value is a training value, a gap, something unseen, or beside a bound."""
    random, bounds, columns = np.random.default_rng(seed), {}, {}
    for condition in (each for tree in trees_of(model) for each in conditions(tree)):
        if isinstance(condition.test, dt.AtMost):
            bounds.setdefault(condition.feature, set()).add(condition.test.bound)
    for feature, (name, column) in zip(model.schema.features, pd.DataFrame(x).items(), strict=True):
        usual, is_numeric = column.dropna().unique().tolist(), column.dtype.kind in "fi"
        if is_numeric and feature.kind == "number":
            own = np.array([*bounds.get(feature.name, ()), *SPECIAL])
            own = own[np.abs(own) < 1e35]
            odd = [*own, *np.nextafter(own, np.inf), *np.nextafter(own, -np.inf)]
            odd += list(random.uniform(min(usual), max(usual), len(own)))
        else:
            odd = (["new"] if isinstance(usual[0], str) else [-1, -7, 3, 9999]) if unseen else usual
        kind = random.choice(3, rows, p=[0.4, 0.5, 0.1] if gaps else [0.5, 0.5, 0])
        values = np.where(kind, *(random.choice(np.array(v, object), rows) for v in (odd, usual)))
        values[kind == 2] = np.nan
        if column.dtype == "category":
            known = column.cat.categories.tolist()
            labels = known + [each for each in odd if each not in known]
            columns[name] = pd.Categorical(values, labels, ordered=column.cat.ordered)
        else:
            columns[name] = pd.Series(values, dtype=float if is_numeric else object)
    return (
        pd.DataFrame(columns) if isinstance(x, pd.DataFrame) else pd.DataFrame(columns).to_numpy()
    )


def check(fitted, x, *, rows=3000, tolerance=1e-13, gaps=True, unseen=True, **options):
    """The converted model, which agrees with its source in every way of asking."""
    model = dt.convert(fitted, **options)
    data = hard_rows(model, x, rows, gaps=gaps, unseen=unseen)
    answers = dt.predict(model, data)
    with warnings.catch_warnings(action="ignore"):  # of unseen categories
        if model.schema.classes:
            np.testing.assert_array_equal(answers, fitted.predict(data))
            ours, theirs = dt.predict_proba(model, data), fitted.predict_proba(data)
        else:
            ours, theirs = answers, fitted.predict(data)
    np.testing.assert_allclose(ours, theirs, rtol=tolerance, atol=tolerance)
    assert len(np.unique(ours)) > 1
    from_nodes = rebuilt(model)
    np.testing.assert_array_equal(dt.predict(from_nodes, data), answers)
    records = (
        pd.DataFrame(data)[:30].set_axis(list(model.schema.by_name), axis=1).to_dict("records")
    )
    one_by_one = [dt.classify(model, row) for row in records]
    if getattr(model, "link", None) == "exp":
        np.testing.assert_allclose(one_by_one, answers[:30], rtol=1e-15)
    else:
        assert one_by_one == answers[:30].tolist()
    return model


def rebuilt(model):
    """The model as its file would give it back."""
    text = to_json(model)
    assert "Infinity" not in text
    copy = decode(json.loads(text))
    assert copy == model
    return copy
