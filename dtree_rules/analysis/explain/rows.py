"""One row for a model, from text that a person typed or from a table."""

from collections.abc import Iterable
from contextlib import suppress
from math import isnan
from typing import TYPE_CHECKING, Any

from dtree_rules.errors import DtreeError, not_among
from dtree_rules.model.ensemble import Model
from dtree_rules.model.schema import Feature, Label, Name
from dtree_rules.model.times import iso

if TYPE_CHECKING:
    from dtree_rules.tables import Column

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
    """What the text would mean in a file. Plain values are settled without importing NumPy."""
    literal = _literal(feature, text)
    with suppress(DtreeError):
        read = feature.read(literal)
        if feature.kind != "category" or read is None or read in feature.codes:
            return literal
    from dtree_rules.tables import as_column
    from dtree_rules.tables.remembered import as_if_from_a_file

    with suppress(DtreeError):  # `explain` has the better message
        column = as_if_from_a_file(feature, as_column([text], feature.name), is_from_pandas=False)
        return _cell(feature, column, 0)
    return literal


def _literal(feature: Feature, text: str) -> Label | None:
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
    row = {}
    for feature, column in zip(features, columns, strict=True):
        is_unseen = feature.kind == "category" and column.dense().values[number - 1] < 0
        named = file.frame([feature]).column(feature.name) if is_unseen else column
        row[feature.name] = _cell(feature, named, number - 1)
    return row


def _cell(feature: Feature, column: "Column", place: int) -> Label | None:
    value = float(column.dense().values[place])
    if isnan(value):
        return None
    if feature.clock:
        return iso(value, feature.clock)
    labels = column.categories or feature.categories
    return labels[int(value)] if labels else value
