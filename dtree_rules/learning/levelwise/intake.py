"""An engine's table under plain names, with its target and weights checked."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from attrs import evolve, frozen

from dtree_rules.engines import Engine
from dtree_rules.engines.engine import Type
from dtree_rules.errors import DtreeError
from dtree_rules.learning.examples import Options, Target, listed
from dtree_rules.learning.targets import report_unlabelled
from dtree_rules.learning.weights import checked_weights, require_some
from dtree_rules.model.numerals import EXACT_INTEGERS
from dtree_rules.model.schema import Name
from dtree_rules.tables import Column
from dtree_rules.tables.frames import among, checked_names


@frozen
class Source:
    """A column of the user's table."""

    name: Name
    type: Type
    holds_labels: bool


@frozen
class Intake:
    """The rows with a target and some weight. The target is `y`, and any weight is `w`."""

    table: Engine
    sources: Mapping[str, Source]
    rows: int
    is_weighted: bool
    extremes: list[Any]
    """The lowest and highest target."""


def take_in(engine: Engine, target: Target, options: Options) -> Intake:
    weights, types = options.get("weights"), engine.types()
    if not (isinstance(target, str) and isinstance(weights, str | None)):
        raise DtreeError("On DuckDB or Spark, the target and the weights are names of columns.")
    for option in ("text", "columns"):
        if options.get(option):
            raise DtreeError(f"{option}= is for tables in memory, not for DuckDB or Spark.")
    names = checked_names(name for name, _ in types)
    roles = {target: "y"} | ({weights: "w"} if weights else {})
    among(names, roles)
    ignored, as_labels = (among(names, listed(options.get(x))) for x in ("ignore", "categorical"))
    sources, values = {}, {}
    for place, (name, kind) in enumerate(types):
        if name in roles or name not in ignored:
            field, is_clock = roles.get(name, f"x{place}"), kind in ("date", "instant", "time")
            if kind == "other" or (is_clock and (name in roles or name in as_labels)):
                raise DtreeError(
                    f"Column {name!r} has a type that cannot serve here. Cast it in the query, "
                    f"or leave it out with ignore=[{name!r}]."
                )
            sources[field] = Source(name, kind, name in as_labels or kind in ("text", "boolean"))
            values[field] = engine.seconds(f"c{place}", place) if is_clock else _value(place, kind)
    if len(sources) == len(roles):
        raise DtreeError("There is no column to learn from besides the target.")
    return _checked(engine.numbered().select(**values), sources)


def _value(place: int, kind: Type) -> str:
    x = f"c{place}"
    if kind == "float":  # adding 0 leaves only one zero
        return f"CASE WHEN NOT isnan(CAST({x} AS DOUBLE)) THEN CAST({x} AS DOUBLE) + 0e0 END"
    return f"CAST({x} AS STRING)" if kind == "text" else x


def _checked(table: Engine, sources: dict[str, Source]) -> Intake:
    weights = sources.pop("w", None)
    integers = [x for x, source in sources.items() if source.type == "integer"]
    ranged = {*integers, "y", *["w"] * bool(weights)}
    questions = {f"{end}_{x}": f"{end}({x})" for x in sorted(ranged) for end in ("min", "max")}
    questions |= {"everyone": "count(*)", "labelled": "count(y)"}
    if weights:
        questions["weighed"] = "count(w)"
    found = table.summary(**questions)
    report_unlabelled(sources["y"].name, found["labelled"], found["everyone"])
    for x in integers:  # as in memory, integers that a double cannot hold are labels
        if max(-(found[f"min_{x}"] or 0), found[f"max_{x}"] or 0) >= EXACT_INTEGERS:
            sources[x] = evolve(sources[x], holds_labels=True)
    if weights:
        is_usable = found["weighed"] == found["everyone"] and not weights.holds_labels
        ends = np.array([found["min_w"], found["max_w"]] if is_usable else [np.nan], float)
        require_some(checked_weights(Column(weights.name, ends)))
    table = table.where("y IS NOT NULL" + " AND w > 0" * bool(weights))
    extremes = [found["min_y"], found["max_y"]]
    return Intake(table, sources, found["labelled"], bool(weights), extremes)
