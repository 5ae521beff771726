"""Any data, as a table to learn from or as the arrays that a model predicts from."""

from collections.abc import Collection, Iterable, Sequence
from os import PathLike
from typing import Any, TypeAlias

import numpy as np

from dtree_rules.errors import DtreeError, not_among
from dtree_rules.model.schema import Feature, Name, Schema
from dtree_rules.tables.columns import UnsupportedCells, as_categories
from dtree_rules.tables.file_table import FileTable
from dtree_rules.tables.files import OpenFile, open_file
from dtree_rules.tables.frames import Frame, as_frame
from dtree_rules.tables.large import require_in_memory
from dtree_rules.tables.meaning import without_markers
from dtree_rules.tables.options import Roles
from dtree_rules.tables.remembered import as_if_from_a_file
from dtree_rules.tables.table import Column, Table, look_up

Data: TypeAlias = Any
"""A path, a Table, a pandas, Polars or Arrow table, a dict of columns, a list of dicts or of
lists, or a 2-D array. The frame libraries are optional, so no union can name them."""

UNSEEN = -1


def as_table(
    data: Data,
    *,
    ignore: Iterable[Name] = (),
    categorical: Iterable[Name] = (),
    text: Collection[Name] = (),
    columns: Iterable[Name] | None = None,
    only: Collection[Name] | None = None,
) -> Table:
    """Encode every column but the ignored ones, which may hold anything."""
    require_in_memory(data)
    roles = Roles(ignore=ignore, categorical=categorical, text=text)
    if isinstance(data, str | PathLike):
        data = open_file(data, columns=None if columns is None else list(columns))
    if isinstance(data, OpenFile):
        return data.table(roles, only)
    frame = as_frame(data.recast(roles) if isinstance(data, FileTable) else data)
    frame = frame if columns is None else frame.renamed(columns)
    roles.check(frame.names)
    ignored, as_labels = set(roles.ignore), {*roles.categorical, *roles.text}
    encoded = []
    for name in frame.names:
        if name not in ignored and (only is None or name in only):
            try:
                column = frame.column(name)
            except UnsupportedCells as error:
                raise DtreeError(f"{error} Leave it out with ignore=[{name!r}].") from None
            encoded.append(as_categories(column) if name in as_labels else column)
    return Table(tuple(encoded), frame.rows)


def opened(data: Data) -> Data:
    """The same data, ready to be asked for columns more than once."""
    require_in_memory(data)
    return open_file(data) if isinstance(data, str | PathLike) else data


def align(data: Data, schema: Schema, used: Sequence[Feature]) -> tuple[list[Column], int]:
    """One column for each used feature, and the number of rows.

    A category becomes its position in the feature's categories, or -1 if it is not there.
    Texts stay categories.
    """
    data = opened(data)
    frame = data.frame(used) if isinstance(data, OpenFile | FileTable) else as_frame(data)
    if not frame.rows and not frame.names:
        return [Column(feature.name, np.empty(0)) for feature in used], 0
    places = _places(frame, schema)
    return [_values(frame, places.get(feature.name), feature) for feature in used], frame.rows


def _places(frame: Frame, schema: Schema) -> dict[Name, Name]:
    """The frame's name for each column that it has."""
    width = len(frame.names)
    if not frame.has_names:
        if width == len(schema.features):
            return dict(zip(schema.by_name, frame.names, strict=True))
        if not all(name in frame.names for name in schema.by_name):
            raise DtreeError(
                f"The model learned from {len(schema.features)} columns, "
                f"but the data has {width} and no names to match them by."
            )
    trimmed: dict[Name, Name] = {}
    if frame.library:  # it may have kept the spaces that we trim from a file's header
        trimmed = {name.strip(): name for name in frame.names if isinstance(name, str)}
    return trimmed | {name: name for name in frame.names}


def _values(frame: Frame, place: Name | None, feature: Feature) -> Column:
    if place is None:
        if feature.optional:
            return Column(feature.name, np.full(frame.rows, np.nan))
        raise not_among("column", feature.name, frame.names)
    if place in frame.incomplete and not feature.optional:
        raise DtreeError(f"A row lacks {feature.name!r}. Give None where a value is missing.")
    column = frame.column(place)
    if frame.library and feature.notation:
        column = as_if_from_a_file(feature, column, frame.library == "pandas")
    return _in_terms_of(feature, column)


def _in_terms_of(feature: Feature, column: Column) -> Column:
    if feature.is_quantity and column.categories is None and column.clock == feature.clock:
        return without_markers(column.dense(), feature.markers) if feature.markers else column
    column = as_categories(column)
    if column.categories == feature.categories:
        return column
    labels = [feature.read(label) for label in column.categories or ()]
    if feature.kind == "text":
        return column
    if feature.kind == "category":
        labels = [None if label is None else feature.codes.get(label, UNSEEN) for label in labels]
    return Column(feature.name, look_up(labels, column.codes()))
