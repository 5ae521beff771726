"""One row for a model, from text that a person typed or from a table."""

from collections.abc import Iterable
from contextlib import suppress
from math import isnan
from typing import Any

from dtree_rules.errors import DtreeError, not_among
from dtree_rules.model.ensemble import Model
from dtree_rules.model.schema import Feature, Label, Name
from dtree_rules.model.times import iso

_FLAGS = {"true": True, "false": False}


def row_of_pairs(model: Model, pairs: Iterable[str]) -> dict[Name, Label | None]:
    """Each pair is `column=value`."""
    features = {str(name): feature for name, feature in model.schema.by_name.items()}
    row = {}
    for pair in pairs:
        if "=" not in pair:
            raise DtreeError(f"Expected COL=VALUE, but got {pair!r}.")
        # A column's name may itself hold an equals sign.
        names = [pair[:place] for place, mark in enumerate(pair) if mark == "="]
        if (name := next((x for x in reversed(names) if x in features), None)) is None:
            raise not_among("column", names[0], features)
        row[features[name].name] = _value(features[name], pair[len(name) + 1 :])
    return row


def _value(feature: Feature, text: str) -> Label | None:
    if text in feature.codes:
        return text
    if feature.takes_numbers and not feature.clock:
        for parse in (int, float):
            with suppress(ValueError):
                return parse(text)
        return _FLAGS.get(text.lower(), text or None)
    return text or None


def row_of_table(model: Model, file: Any, number: int) -> dict[Name, Label | None]:
    """A row of an open file, counted from 1, read as `predict` reads it."""
    from dtree_rules.tables import align

    features = model.used_features
    columns, rows = align(file, model.schema, features)
    if number > rows:
        raise DtreeError(f"There is no row {number:,}: the table has {rows:,}.")
    row: dict[Name, Any] = {}
    for feature, column in zip(features, columns, strict=True):
        value = float(column.dense().values[number - 1])
        if feature.kind == "category" and value < 0:  # unseen, so only the file knows its name
            column = file.frame([feature]).column(feature.name)
            value = float(column.dense().values[number - 1])
        labels = column.categories or feature.categories
        if isnan(value):
            row[feature.name] = None
        elif feature.clock:
            row[feature.name] = iso(value, feature.clock)
        else:
            row[feature.name] = labels[int(value)] if labels else value
    return row
