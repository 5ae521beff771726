"""The form that tries a row: its fields, and the generated code that it runs."""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple

from dtree_rules.analysis.cells import cell_of, unseen
from dtree_rules.compiler.javascript import to_javascript
from dtree_rules.compiler.plan import Output
from dtree_rules.compiler.words import spell
from dtree_rules.model.conditions import OneOf
from dtree_rules.model.ensemble import Model, trees_of
from dtree_rules.model.schema import Feature, Label
from dtree_rules.model.tree import Tree, conditions

MOST_CHOICES_UNTESTED = 20
"""Of more categories, only those that the rules name are offered. The others all act alike."""
_INPUTS = {"number": "number", "text": "text", "date": "datetime-local", "time": "time"}


class Field(NamedTuple):
    name: str
    input: str | None
    """The type of the input. A category has a menu instead."""
    value: str
    choices: list[tuple[str, str]]
    """The value and the caption of each."""


def fields(model: Model) -> Iterator[Field]:
    tests = (each for tree in trees_of(model) for each in conditions(tree))
    named = {(c.feature, x) for c in tests if isinstance(c.test, OneOf) for x in c.test.values}
    for feature in model.used_features:
        is_short = len(feature.categories) <= MOST_CHOICES_UNTESTED
        labels = [x for x in feature.categories if is_short or (feature.name, x) in named]
        choices = [(_encoded(label), spell(label)) for label in labels]
        if feature.kind == "category":
            choices += [(_encoded(unseen(feature)), "(another)"), ("null", "(missing)")]
        name = spell(feature.name) + " (UTC)" * feature.utc
        yield Field(name, _INPUTS.get(feature.kind), _typical(feature), choices)


def data(model: Model) -> dict[str, Any]:
    """What the page's script reads."""
    outputs: list[Output] = ["label", "proba"] if model.schema.classes else ["label"]
    if isinstance(model, Tree):
        outputs = ["rule"]
    return {
        "modules": {x: to_javascript(model, output=x, signature="args") for x in outputs},
        "classes": [[_encoded(label), spell(label)] for label in model.schema.classes],
    }


def _encoded(label: Label) -> str:
    """As JSON, but a whole number may be too long for that, so it goes as text in a list."""
    if isinstance(label, str):
        return json.dumps(label)
    return json.dumps([json.dumps(label + 0)])


def _typical(feature: Feature) -> str:
    if feature.median is None:
        return ""
    cell = cell_of(feature, feature.median)
    return cell.replace(tzinfo=None).isoformat() if feature.clock else spell(cell)
