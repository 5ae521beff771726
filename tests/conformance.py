"""Where a target, executed on the real thing, does not give the answers of `classify`."""

import pytest
import runners
from runners import Batch

import dtree_rules as dt
from dtree_rules.model.answering import read_row, scores
from dtree_rules.model.links import linked


def expected(model, output, row):
    if output == "label":
        answer = dt.classify(model, row)
        is_exp = getattr(model, "link", "") == "exp"
        return pytest.approx(answer, rel=1e-14, abs=1e-300) if is_exp else answer
    values = read_row(model, row)
    if isinstance(model, dt.Ensemble):
        shares = linked(model.link, scores(model, values))
        return pytest.approx(shares, rel=1e-14, abs=1e-300) if model.base else shares
    rule = next(r for r in dt.to_rules(model) if all(c.holds(values) for c in r.conditions))
    return rule.number if output == "rule" else rule.summary.shares


def outputs_of(model):
    return [
        "label",
        *["proba"] * bool(model.schema.classes),
        *["rule"] * isinstance(model, dt.Tree),
    ]


def mistakes(engine, cases, outputs=None, types=None):
    """Each model, output and row on which the engine is wrong."""
    batches, layouts = [], []
    for model, given_rows in cases:
        used = model.used_features
        held = [row for row in given_rows if all(engine.holds(f, row[f.name]) for f in used)]
        if held:
            codes = {each: engine.compile(model, each) for each in outputs or outputs_of(model)}
            batches.append(Batch(model, [c for each in codes.values() for c in each], held, types))
            layouts.append(codes)
    assert batches
    wrong = []
    for batch, codes, columns in zip(batches, layouts, engine.run(batches), strict=True):
        for output in codes:
            parts = [columns.pop(0) for _ in codes[output]]
            is_split = output == "proba" and isinstance(engine, runners.Sql)
            answers = zip(*parts, strict=True) if is_split else parts[0]
            for row, answer in zip(batch.rows, answers, strict=True):
                if answer != (right := expected(batch.model, output, row)):
                    wrong.append((output, row, answer, right, codes[output]))
    return wrong


def can_express(engine, model):
    try:
        return all(engine.compile(model, output) for output in outputs_of(model))
    except dt.DtreeError as error:
        assert " cannot express " in str(error)  # noqa: PT017
        return False
