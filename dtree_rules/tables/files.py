"""Reading a file as a table to learn from, or as the columns that a model asks for."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
from attrs import evolve, field, frozen

from dtree_rules.errors import DtreeError
from dtree_rules.model.notation import UNKNOWN, DateOrder, Notation
from dtree_rules.model.schema import Feature, Name
from dtree_rules.tables.cells import Cells
from dtree_rules.tables.columns import from_codes
from dtree_rules.tables.formats import STANDARD_INPUT, opened, read_cells
from dtree_rules.tables.frames import Frame, as_frame
from dtree_rules.tables.meaning import Reader, without_markers
from dtree_rules.tables.numerals import Habit, marks_that_fit
from dtree_rules.tables.options import Options, Roles
from dtree_rules.tables.remembered import read_as
from dtree_rules.tables.shortcuts import Wish, fetch
from dtree_rules.tables.spellings import Spelt
from dtree_rules.tables.strays import check_for_strays, check_for_sums
from dtree_rules.tables.table import Column, Indices, Table

FilePath = str | PathLike[str]


@frozen
class OpenFile:
    """A file whose layout is known. Its rows are parsed when columns are asked for."""

    path: Path
    options: Options
    cells: Cells
    reader: Reader
    _read: dict[tuple[Feature, Notation | None], Column] = field(
        factory=dict, init=False, repr=False
    )

    @classmethod
    def open(cls, path: Path, options: Options, content: bytes | None = None) -> Self:
        with _naming(path):
            cells = read_cells(path if content is None else content, options)
            return cls(path, options, cells, Reader(_habit(cells, options), options.date_order))

    def table(self, roles: Roles, only: Collection[Name] | None = None) -> Table:
        """The columns, each read by its own looks."""
        roles.check(self.cells.fields)
        ignored, labels = set(roles.ignore), {*roles.categorical, *roles.text, *roles.ordered}
        any_kind = Wish(("number", "date"), self.reader.habit.usual(None), self.options.missing)
        wishes = {
            name: Wish() if name in labels else any_kind
            for name in self.cells.fields
            if name not in ignored and (only is None or name in only)
        }
        wishes |= {x: evolve(any_kind, kinds=["number"]) for x in roles.numeric if x in wishes}
        with _naming(self.path):
            found = {column.name: column for column in fetch(self.cells, wishes)}
            is_grid = self.cells.origin.form not in ("Parquet", "JSON")
            if is_grid:
                check_for_strays(list(found.values()), self.options)
            columns = [self._column(found.pop(name), roles) for name in wishes]
            if is_grid:
                check_for_sums(columns, self.options)
            if not self.reader.habit.sure and not self.reader.habit.shown:
                _check_marks_agree(columns)
            return Table(tuple(columns), self._rows(columns))

    def frame(self, features: Sequence[Feature]) -> Frame:
        """The columns, each read as its feature was in training."""
        keys = {f.name: (f, f.notation) for f in features if f.name in self.cells.fields}
        wishes = {name: self._wish(key[0]) for name, key in keys.items() if key not in self._read}
        with _naming(self.path):
            for found in fetch(self.cells, wishes):
                key = keys[found.name]
                if isinstance(found, Spelt):
                    spelt = found.without(self.options.missing) if self.options.missing else found
                    found = read_as(key[0], spelt, self.reader)
                wish = wishes[found.name]
                self._read[key] = without_markers(found, wish.missing, wish.mark)
            columns = {name: self._read[key] for name, key in keys.items()}
            return Frame(list(self.cells.fields), self._rows(columns.values()), columns.__getitem__)

    def _wish(self, feature: Feature) -> Wish:
        notation = feature.notation or UNKNOWN
        mark = self.reader.habit.usual(notation.decimal)
        return Wish([feature.kind], mark, [*self.options.missing, *notation.missing], notation.unit)

    def _rows(self, columns: Iterable[Column]) -> int:
        return next((len(column.values) for column in columns), None) or self.cells.count()

    def _column(self, found: Column | Spelt, roles: Roles) -> Column:
        missing = self.options.missing
        column = self._meaning(found.without(missing), roles) if isinstance(found, Spelt) else found
        notation = evolve(column.notation or Notation(), missing=missing)
        notation = evolve(notation, decimal=notation.decimal or self.reader.habit.sure)
        column = without_markers(column, missing, notation.decimal)
        return evolve(column, notation=notation, optional=column.name in self.cells.incomplete)

    def _meaning(self, spelt: Spelt, roles: Roles) -> Column:
        name = spelt.name
        caseless = True if name in roles.caseless else False if name in roles.exact else None
        if name in roles.text:
            return from_codes(name, map(str.strip, spelt.spellings), spelt.codes)
        if name in roles.ordered:
            return self.reader.ranks(spelt, roles.ordered[name], caseless)
        if name in roles.numeric:
            return self.reader.quantities(spelt.values(), Notation(decimal=None, unit="*"))
        read = self.reader.labels if name in roles.categorical else self.reader.infer
        return read(spelt, caseless)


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
        dates = [c.name for c in self.columns if c.clock and c.name in roles.categorical]
        if not (names := [*dates, *(name for name in roles.text if name in self.names)]):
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
    with _naming(path := Path(path)), opened(path) as file:
        content = file.read()
    is_on_disk = path != STANDARD_INPUT and path.expanduser().is_file()
    table = OpenFile.open(path, options, None if is_on_disk else content).table(roles)
    return FileTable(table.columns, table.rows, path, options, content)


def open_file(path: FilePath, **options: Any) -> OpenFile:
    """A file to learn or predict from, which is not kept in memory. Takes `Options`."""
    return OpenFile.open(Path(path), Options(**options))


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except DtreeError as error:
        name = "Standard input" if path == STANDARD_INPUT else str(path)[:200]
        raise DtreeError(f"{name}: {error}") from None


def _habit(cells: Cells, options: Options) -> Habit:
    samples = (Spelt.of(name, sample) for name, sample in cells.sample.items())
    fits = {marks_that_fit(each.without(options.missing).values().spellings) for each in samples}
    return Habit(options.decimal, cells.origin.delimiter, "".join(sorted(fits & {".", ","})))


def _check_marks_agree(columns: Iterable[Column]) -> None:
    """A decimal comma far down the file puts in doubt the points that were taken on trust."""
    numbers = (column for column in columns if column.categories is None and not column.clock)
    marks = {c.notation.decimal: c.name for c in numbers if c.notation and c.gaps() < len(c.values)}
    if {".", ","} <= marks.keys():
        raise DtreeError(
            f"Column {marks[',']!r} has decimal commas, but {marks['.']!r} has points. "
            "Give the decimal mark as decimal='.' or decimal=','."
        )


def _is_read_as(column: Column, feature: Feature) -> bool:
    notation = feature.notation or column.notation
    if feature.kind == "category":
        is_plain = column.aliases == () or column.aliases == feature.aliases
        is_known = bool(column.categories) and feature.codes.keys() >= set(column.categories or ())
        return is_plain and is_known and notation == column.notation
    is_same_kind = column.categories is None and (column.clock or "number") == feature.kind
    return is_same_kind and notation == column.notation
