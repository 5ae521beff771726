"""Reading a CSV or TSV file as a table, or as the text of its cells."""

from collections.abc import Collection, Iterable, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
from attrs import evolve, field, frozen

from dtree_rules.errors import DtreeError
from dtree_rules.model.schema import Feature, Name
from dtree_rules.tables.cells import Options, parse
from dtree_rules.tables.frames import Frame, among, as_frame
from dtree_rules.tables.meaning import Reader
from dtree_rules.tables.table import Column, Indices, Table

FilePath = str | PathLike[str]


@frozen
class File:
    """A file's bytes, and how to read them."""

    path: Path
    content: bytes = field(repr=False)
    options: Options

    @classmethod
    def open(cls, path: FilePath, options: Options) -> Self:
        try:
            return cls(Path(path), Path(path).expanduser().read_bytes(), options)
        except (OSError, ValueError, RuntimeError) as error:
            cause = getattr(error, "strerror", error)
            raise DtreeError(f"Cannot read {str(path)[:200]!r}: {cause}.") from None

    def reader(self) -> Reader:
        try:
            return Reader(parse(self.content, self.options), self.options)
        except DtreeError as error:
            raise DtreeError(f"{self.path}: {error}") from None

    def table(
        self,
        ignore: Iterable[Name],
        categorical: Iterable[Name],
        text: Iterable[Name] = (),
        only: Collection[Name] | None = None,
    ) -> Table:
        """The columns, each read by its own looks."""
        reader = self.reader()
        names = reader.cells.fields
        ignored = among(names, ignore)
        ways = dict.fromkeys(among(names, categorical), reader.labels)
        ways |= dict.fromkeys(among(names, text), reader.texts)
        columns = [
            ways.get(name, reader.infer)(name)
            for name in names
            if name not in ignored and (only is None or name in only)
        ]
        return Table(tuple(columns), reader.cells.rows)


@frozen
class OpenFile:
    reader: Reader

    def frame(self, features: Sequence[Feature]) -> Frame:
        """The columns, each read as its feature was in training."""
        by_name, cells = {feature.name: feature for feature in features}, self.reader.cells
        return Frame(
            list(cells.fields), cells.rows, lambda name: self.reader.read_as(name, by_name[name])
        )


@frozen(eq=False, repr=False)
class FileTable(Table):
    """A table that keeps its file, since a model may know better what a column means."""

    file: File
    file_rows: Indices | None = None
    """Which of the file's rows these are, if not all."""

    def take(self, rows: Indices) -> Self:
        file_rows = np.arange(self.rows) if self.file_rows is None else self.file_rows
        return evolve(super().take(rows), file_rows=file_rows[rows])

    def frame(self, features: Sequence[Feature]) -> Frame:
        """The columns, read again if any was not read as its feature was in training."""
        if all(_is_read_as(self[f.name], f) for f in features if f.name in self.names):
            return as_frame(self)
        again, rows = OpenFile(self.file.reader()).frame(features), self.file_rows
        return Frame(
            self.names,
            self.rows,
            lambda name: again.column(name) if rows is None else again.column(name).take(rows),
        )


def read_table(
    path: FilePath,
    *,
    columns: Sequence[Name] | None = None,
    encoding: str | None = None,
    delimiter: str | None = None,
    quote: str | None = None,
    skip: int | None = None,
    decimal: str | None = None,
    missing: Iterable[str] = (),
    categorical: Iterable[Name] = (),
    ignore: Iterable[Name] = (),
) -> Table:
    """Read a CSV or TSV file, gzipped or not. What is not given is worked out from the file.

    Args:
        columns: The names of the columns, for a file that has no header.
        encoding: A codec that Python knows, such as "cp1252".
        delimiter: The character between cells.
        quote: The character around cells, or "" if there is none.
        skip: How many lines come before the table.
        decimal: The decimal mark, "." or ",". The other then separates thousands.
        missing: Cells that stand for a missing value, in any column.
        categorical: Columns to read as labels, even if they hold numbers.
        ignore: Columns to leave out.
    """
    options = Options(
        columns=columns,
        encoding=encoding,
        delimiter=delimiter,
        quote=quote,
        skip=skip,
        decimal=decimal,
        missing=[str(m).strip() for m in ([missing] if isinstance(missing, str) else missing)],
    )
    file = File.open(path, options)
    table = file.table(ignore, categorical)
    return FileTable(table.columns, table.rows, file)


def open_file(path: FilePath, **options: Any) -> OpenFile:
    """A file parsed once, to predict from and to echo. Takes the options of `read_table`."""
    return OpenFile(File.open(path, Options(**options)).reader())


def _is_read_as(column: Column, feature: Feature) -> bool:
    is_text = any(isinstance(label, str) for label in column.categories or ())
    if not feature.takes_text:
        return not is_text
    return is_text and all(isinstance(c, str) and c == c.strip() != "" for c in feature.categories)
