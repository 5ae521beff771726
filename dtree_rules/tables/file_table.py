"""`read_table`, whose result keeps the file so that a model can read it in its own way."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
from attrs import evolve, frozen

from dtree_rules.model.notation import DateOrder
from dtree_rules.model.schema import Feature, Name
from dtree_rules.tables.files import FilePath, OpenFile, naming
from dtree_rules.tables.formats import STANDARD_INPUT, opened
from dtree_rules.tables.frames import Frame, as_frame
from dtree_rules.tables.options import Options, Roles
from dtree_rules.tables.table import Column, Indices, Table


@frozen(eq=False, repr=False)
class FileTable(Table):
    """A table that keeps its file, since a model may know better what a column means."""

    path: Path
    options: Options
    content: bytes
    file_rows: Indices | None = None
    """Which of the file's rows these are, if not all."""

    def take(self, rows: Indices) -> Self:
        file_rows = np.arange(self.rows) if self.file_rows is None else self.file_rows
        return evolve(super().take(rows), file_rows=file_rows[rows])

    def frame(self, features: Sequence[Feature]) -> Frame:
        """The columns, read again if any was not read as its feature was in training."""
        own = {column.name: column for column in self.columns}
        if not (odd := [f for f in features if f.name in own and not _is_read_as(own[f.name], f)]):
            return as_frame(self)
        again = self._reopened().frame(odd)
        return as_frame(self._with(again.column(feature.name) for feature in odd))

    def recast(self, roles: Roles) -> Table:
        """With the columns that are now to be texts or labels read again, as they were typed."""
        parsed = [c.name for c in self.columns if c.clock or (c.notation and c.notation.unit)]
        labels = [name for name in parsed if name in roles.categorical]
        if not (names := [*labels, *(name for name in roles.text if name in self.names)]):
            return self
        return self._with(self._reopened().table(roles, names).columns)

    def _reopened(self) -> OpenFile:
        """The rows are settled by now, so none is questioned again."""
        options = self.options
        file = OpenFile.open(self.path, options, self.content)
        return evolve(file, options=evolve(options, header_rows=1, footer=0))

    def _with(self, columns: Iterable[Column]) -> Table:
        rows = self.file_rows
        new = {column.name: column if rows is None else column.take(rows) for column in columns}
        return Table(tuple(new.get(column.name, column) for column in self.columns), self.rows)


def read_table(
    path: FilePath,
    *,
    sheet: str | int | None = None,
    columns: Sequence[Name] | None = None,
    encoding: str | None = None,
    delimiter: str | None = None,
    quote: str | None = None,
    skip: int | None = None,
    header_rows: int | None = None,
    footer: int | None = None,
    decimal: str | None = None,
    date_order: DateOrder | None = None,
    missing: Iterable[str] = (),
    ignore: Iterable[Name] = (),
    categorical: Iterable[Name] = (),
    numeric: Iterable[Name] = (),
    ordered: Mapping[Name, Iterable[Any]] | None = None,
    exact: Iterable[Name] = (),
    caseless: Iterable[Name] = (),
) -> Table:
    """Read CSV, TSV, Parquet, JSON Lines or Excel. What is not given is worked out from the file.

    Args:
        path: The file, gzipped or not, or "-" for standard input.
        sheet: A workbook's sheet, by name or by number from 1.
        columns: The names of the columns, for a file that has no header.
        encoding: A codec that Python knows, such as "cp1252".
        delimiter: The character between cells.
        quote: The character around cells, or "" if there is none.
        skip: How many lines come before the table.
        header_rows: How many rows the header takes. The first holds the names.
        footer: How many lines come after the table, not counting blank ones.
        decimal: The decimal mark, "." or ",". The other then separates thousands.
        date_order: How to read 03/04/2026: "dmy", "mdy" or "ymd".
        missing: Cells that stand for a missing value, in any column.
        ignore: Columns to leave out.
        categorical: Columns to read as labels, even if they hold numbers or dates.
        numeric: Columns to read as numbers, even if they look like codes.
        ordered: For each column of ranks, its categories from lowest to highest.
        exact: Columns in which spellings that differ in case are different categories.
        caseless: Columns in which they are one, even if they look like symbols.
    """
    options = Options(
        sheet=sheet,
        columns=columns,
        encoding=encoding,
        delimiter=delimiter,
        quote=quote,
        skip=skip,
        header_rows=header_rows,
        footer=footer,
        decimal=decimal,
        date_order=date_order,
        missing=missing,
    )
    roles = Roles(
        ignore=ignore,
        categorical=categorical,
        numeric=numeric,
        ordered=ordered or {},
        exact=exact,
        caseless=caseless,
    )
    with naming(path := Path(path)), opened(path) as file:
        content = file.read()
    is_on_disk = path != STANDARD_INPUT and path.expanduser().is_file()
    table = OpenFile.open(path, options, None if is_on_disk else content).table(roles)
    return FileTable(table.columns, table.rows, path, options, content)


def _is_read_as(column: Column, feature: Feature) -> bool:
    notation = feature.notation or column.notation
    if feature.kind == "category":
        is_plain = column.aliases == () or column.aliases == feature.aliases
        is_known = bool(column.categories) and feature.codes.keys() >= set(column.categories or ())
        return is_plain and is_known and notation == column.notation
    is_same_kind = column.categories is None and (column.clock or "number") == feature.kind
    return is_same_kind and notation == column.notation
