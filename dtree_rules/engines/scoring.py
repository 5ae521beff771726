"""A model's answers as new columns, computed inside the engine by the compiled expression."""

from typing import Any

from dtree_rules.compiler.plan import Output
from dtree_rules.compiler.sql import to_sql
from dtree_rules.engines.engine import Engine, Type
from dtree_rules.errors import DtreeError, not_among
from dtree_rules.model.ensemble import Model, trees_of
from dtree_rules.model.schema import Feature, Label


def scored(engine: Engine, model: Model, output: Output) -> Any:
    """The table with `prediction`, `rule`, or a `probability_` column for each class."""
    types = dict(engine.types())
    trees_of(model)  # which checks that it is one
    for feature in model.used_features:
        if (name := str(feature.name)) not in types:
            raise not_among("column", feature.name, types)
        if types[name] not in (suitable := _suitable(feature)):
            raise DtreeError(
                f"Column {name!r} has the type {types[name]}, where the model needs "
                f"{suitable[0]}. Cast it in the query."
            )
    wanted: dict[Label | None, str] = {None: "prediction" if output == "label" else "rule"}
    if output == "proba":
        model.schema.require_classes()
        wanted = {label: f"probability_{label}" for label in model.schema.classes}
    taken, added = {name.lower() for name in types}, {}
    for label, name in wanted.items():
        while name.lower() in taken:
            name += "_"
        taken.add(name.lower())
        added[name] = to_sql(model, engine.DIALECT, output=output, label=label)
    return engine.with_columns(added)


def _suitable(feature: Feature) -> tuple[Type, ...]:
    if feature.clock:
        return ("date", "instant") if feature.clock == "date" else ("time",)
    if feature.takes_text:
        return ("text",)
    return ("boolean",) if feature.is_flag else ("float", "integer")
