"""The rows that a check is made on."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, cycle, islice
from math import isnan
from random import Random
from typing import Any

from attrs import evolve

from dtree_rules.analysis import cells
from dtree_rules.analysis.probes import Probe, Prober
from dtree_rules.errors import DtreeError
from dtree_rules.model.conditions import Condition, OneOf
from dtree_rules.model.ensemble import Model, trees_of
from dtree_rules.model.schema import Feature, Label, Name, as_label, is_gap
from dtree_rules.model.spans import ANYTHING
from dtree_rules.model.tree import conditions
from dtree_rules.notices import log
from dtree_rules.tables import Column, Data, align

Row = dict[Name, Any]
BACKGROUNDS, RANDOM_ROWS = 101, 1_000
CATEGORY_ROWS = 200_000
"""Each test tries every category, unless the model has so many tests that this is too few."""
LARGEST_FLOAT32 = 3.4e38


def boundary_rows(model: Model, strangers: Sequence[Label] = ()) -> Iterator[Row]:
    """Rows that reach every rule and both sides of every test, with gaps and unseen categories.

    They hold the used columns, and are the same on every call. `strangers` are more labels to try.
    """
    random, features = Random(0), model.used_features
    tested: dict[Name, list[Condition]] = defaultdict(list)
    for condition in chain.from_iterable(map(conditions, trees_of(model))):
        tested[condition.feature].append(condition)
    edges = {f.name: [x for x in cells.edges(f, tested[f.name]) if _suits(f, x)] for f in features}
    # Where a probe leaves a column open it gets an ordinary value, which no source rejects.
    ordinary = {
        f.name: [x for x in edges[f.name] if not oddity(f, x)] or [filler(f)] for f in features
    }

    def drawn(choices: dict[Name, list[Any]]) -> Row:
        return {name: random.choice(values) for name, values in choices.items()}

    backgrounds = cycle([drawn(ordinary) for _ in range(BACKGROUNDS)])
    set_tests = sum(isinstance(c.test, OneOf) for tests in tested.values() for c in tests)
    probers = (Prober(tree, CATEGORY_ROWS // (set_tests + 1) + 1) for tree in trees_of(model))
    unsettled = 0
    for prober in probers:
        for probe in prober:
            yield from _rows_in(probe, model.schema.by_name, next(backgrounds), strangers, random)
        unsettled += prober.unsettled
    if unsettled:
        log.warning(
            "The rules overlap so much that %d searches for a row were given up.", unsettled
        )
    for background in islice(backgrounds, RANDOM_ROWS if features else 0):
        name = random.choice(features).name
        yield background | {name: random.choice(edges[name])}
        yield drawn(random.choice([ordinary, edges]))


def _rows_in(
    probe: Probe,
    features: dict[Name, Feature],
    background: Row,
    strangers: Sequence[Label],
    random: Random,
) -> Iterator[Row]:
    choices = {name: cells.inside(features[name], span) for name, span in probe.region.items()}
    if not all(choices.values()):
        return
    row = background | {name: random.choice(values) for name, values in choices.items()}
    if probe.column is None:
        yield row
        return
    feature, span, own = features[probe.column], probe.region[probe.column], choices[probe.column]
    if not span.has_values:
        own = [row[feature.name]]
    elif feature.is_quantity:
        own = [own[probe.edge]]
    elif feature.kind == "category" and span.only is None:
        takes = {True: feature.takes_text, False: feature.takes_numbers}
        own += [x for x in strangers if takes[isinstance(x, str)] and x not in feature.codes]
    yield from (row | {feature.name: cell} for cell in own)


def _suits(feature: Feature, cell: Any) -> bool:
    return not (feature.clock and isinstance(cell, str))


def filler(feature: Feature) -> Any:
    """A value for a column that makes no difference."""
    return cells.inside(feature, ANYTHING)[0]


def oddity(feature: Feature, cell: Any) -> str | None:
    """Why a source might refuse this value."""
    if is_gap(cell):
        return "a missing value"
    if feature.kind == "number" and abs(cell) > LARGEST_FLOAT32:
        return "an infinite or huge number"
    if feature.kind == "category" and feature.canonical.get(cell, cell) not in feature.codes:
        return "an unseen category"
    return None


def table_rows(model: Model, data: Data) -> Iterator[Row]:
    """A table's rows. It must have the used columns, and the rest count if it has them all."""
    features: Sequence[Feature] = model.schema.features
    try:
        columns, size = align(data, model.schema, list(map(_verbatim, features)))
    except DtreeError:
        features = model.used_features
        columns, size = align(data, model.schema, list(map(_verbatim, features)))
    found = list(map(_cells, features, columns))
    return (
        {f.name: next(each) for f, each in zip(features, found, strict=True)} for _ in range(size)
    )


def _cells(feature: Feature, column: Column) -> Iterator[Any]:
    is_code = not _verbatim(feature).is_quantity
    labels = (*(column.categories or feature.categories), cells.unseen(feature)) if is_code else ()
    for value in map(float, column.dense().values):
        if isnan(value):
            yield None
        elif feature.is_quantity:
            yield cells.cell_of(feature, value)
        else:
            yield labels[int(value)] if is_code else as_label(value)


def _verbatim(feature: Feature) -> Feature:
    """Categories are read as text or as numbers, which keeps the unseen ones as they are."""
    kinds = {*map(type, feature.categories)}
    if (
        kinds
        and kinds <= {int, float}
        and all(-(2**53) < float(x) < 2**53 for x in feature.categories)
    ):
        return evolve(feature, kind="number", categories=())
    return evolve(feature, kind="text") if kinds == {str} else feature
