"""The answer for one row, straight from the definitions."""

from collections.abc import Mapping
from typing import Any

from dtree_rules.errors import DtreeError
from dtree_rules.model.ensemble import Ensemble, Model
from dtree_rules.model.links import linked, winner
from dtree_rules.model.nodes import Branch, Node
from dtree_rules.model.schema import Label, Name
from dtree_rules.model.summaries import Summary, answer

Values = Mapping[Name, Label | None]


def classify(model: Model, row: Mapping[Any, Any]) -> Label:
    """The label or number for one row, given as a mapping from column names to values."""
    values, classes = read_row(model, row), model.schema.classes
    if not isinstance(model, Ensemble):
        return answer(model.schema, _reach(model.root, values))
    found = scores(model, values)
    return classes[winner(model.link, found)] if classes else linked(model.link, found)[0]


def scores(model: Ensemble, values: Values) -> list[float]:
    """What the link is applied to: a forest's means, or a boosted model's sums."""
    totals = list(model.base) or [0.0] * (len(model.schema.classes) or 1)
    for number, tree in enumerate(model.trees):
        first = number % len(totals) if model.base else 0
        for place, output in enumerate(_reach(tree.root, values).outputs, first):
            totals[place] += output
    return totals if model.base else [total / len(model.trees) for total in totals]


def read_row(model: Model, row: Mapping[Any, Any]) -> Values:
    """The row's values in the columns that the model uses, checked against the schema."""
    if not hasattr(row, "keys") or getattr(row, "ndim", 1) > 1:
        raise DtreeError(f"A row maps column names to values, but got a {type(row).__name__}.")
    values = {}
    for feature in model.used_features:
        if feature.name not in row and not feature.optional:
            raise _lacking(model, row)
        values[feature.name] = feature.read(row.get(feature.name))
    return values


def _lacking(model: Model, row: Mapping[Any, Any]) -> DtreeError:
    needed = (feature.name for feature in model.used_features if not feature.optional)
    first, *others = (repr(name) for name in needed if name not in row)
    rest = f" It also lacks {', '.join(others[:12])}{', ...' if others[12:] else '.'}"
    return DtreeError(f"The row has no column {first}, which the rules use.{rest * bool(others)}")


def _reach(node: Node, values: Values) -> Summary:
    while isinstance(node, Branch):
        for case in node.cases:
            for condition in case.when:
                if not condition.holds(values):
                    break
            else:
                node = case.then
                break
        else:
            node = node.otherwise
    return node.summary
