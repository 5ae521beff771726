"""What several test files do with a model."""

import json
from math import isnan

import dtree_rules as dt
from dtree_rules.model.answering import read_row
from dtree_rules.model.decoding import decode
from dtree_rules.model.storage import to_json
from dtree_rules.model.times import iso


def compiled(model, **options):
    namespace = {}
    exec(dt.to_python(model, **options), namespace)  # noqa: S102
    return namespace[options.get("name", "predict")]


def matching_rules(model, row):
    values = read_row(model, row)
    rules = dt.to_rules(model)
    return [rule for rule in rules if all(condition.holds(values) for condition in rule.conditions)]


def answer_everywhere(model, row):
    """The one answer that every way of asking gives."""
    arguments = [row.get(feature.name) for feature in model.used_features]
    answers = {
        "classify": dt.classify(model, row),
        "predict": dt.predict(model, [row]).tolist()[0],
        "module": compiled(model)(row),
        "arguments": compiled(model, signature="args")(*arguments),
    }
    if isinstance(model, dt.Tree):
        answers["rules"] = matching_rules(model, row)[0].prediction
    assert len(set(answers.values())) == 1, answers
    return answers["classify"]


def reloaded(model):
    """The same model made of nodes alone, without the arrays that a learner leaves in it."""
    return decode(json.loads(to_json(model)))


def chain(levels, *, nest_in_case=False):
    """x <= 0: a, else x <= 1: b, and so on; or its mirror image, which nests the other way."""
    schema = dt.Schema([dt.Feature("x", "number")], "y", ["a", "b"])
    leaves = [dt.Leaf(dt.ClassCounts((1, 0))), dt.Leaf(dt.ClassCounts((0, 1)))]
    node = leaves[levels % 2]
    for level in reversed(range(levels)):
        test, leaf = dt.Condition("x", dt.AtMost(float(level))), leaves[level % 2]
        case, otherwise = (
            (dt.Case((~test,), node), leaf) if nest_in_case else (dt.Case((test,), leaf), node)
        )
        node = dt.Branch(dt.ClassCounts((1, 1)), (case,), otherwise)
    return dt.Tree(schema, node)


def contents(table):
    """Each column as a list of Python values, with dates and times as ISO text."""

    def cell(column, value):
        if isnan(value):
            return None
        if column.clock:
            return iso(value, column.clock)
        return value if column.categories is None else column.categories[int(value)]

    return {c.name: [cell(c, value) for value in c.values.tolist()] for c in table.columns}


def one_column(cells, delimiter="\t"):
    """A file with these cells under x, beside a column that keeps no row from being blank."""
    return "".join(f"{cell}{delimiter}y\n" for cell in ["x", *cells])
