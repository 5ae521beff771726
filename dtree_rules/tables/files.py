"""Reading a file as a table to learn from, or as the columns that a model asks for."""

from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, Self

from attrs import evolve, field, frozen

from dtree_rules.errors import DtreeError
from dtree_rules.model.notation import UNKNOWN, Notation
from dtree_rules.model.numerals import marks_that_fit
from dtree_rules.model.schema import Feature, Name
from dtree_rules.tables.categories import tell_of_spellings
from dtree_rules.tables.cells import Cells
from dtree_rules.tables.columns import from_codes
from dtree_rules.tables.formats import STANDARD_INPUT, read_cells
from dtree_rules.tables.frames import Frame
from dtree_rules.tables.guesses import Wish
from dtree_rules.tables.habit import Habit
from dtree_rules.tables.meaning import Reader, without_declared
from dtree_rules.tables.options import Options, Roles
from dtree_rules.tables.remembered import read_as, refuse_bare_shares, with_iso_forms
from dtree_rules.tables.shortcuts import fetch
from dtree_rules.tables.spellings import Spelt
from dtree_rules.tables.strays import check_for_strays, check_for_subtotals, check_for_totals
from dtree_rules.tables.table import Column, Table

FilePath = str | PathLike[str]


@frozen
class OpenFile:
    """A file whose layout is known. Its rows are parsed when columns are asked for."""

    path: Path
    options: Options
    cells: Cells
    reader: Reader
    _read: dict[Hashable, Column] = field(factory=dict, init=False, repr=False)

    @classmethod
    def open(cls, path: Path, options: Options, content: bytes | None = None) -> Self:
        with naming(path):
            cells = read_cells(path if content is None else content, options)
            survey = partial(_marks_shown, cells.sample, options.missing)
        habit = Habit(options.decimal, cells.origin.delimiter, survey)
        return cls(path, options, cells, Reader(habit, options.date_order))

    def table(self, roles: Roles, only: Collection[Name] | None = None) -> Table:
        """The columns, each read by its own looks."""
        roles.check(self.cells.fields)
        ignored, labels = set(roles.ignore), {*roles.categorical, *roles.text, *roles.ordered}
        mark, order = self.reader.habit.usual(None), self.reader.date_order
        any_kind = Wish(("number", "date"), mark, self.options.missing, date_order=order)
        wishes = {
            name: Wish() if name in labels else any_kind
            for name in self.cells.fields
            if name not in ignored and (only is None or name in only)
        }
        wishes |= {x: evolve(any_kind, kinds=["number"]) for x in roles.numeric if x in wishes}
        with naming(self.path):
            found = {column.name: column for column in fetch(self.cells, wishes)}
            is_grid = self.cells.origin.form not in ("Parquet", "JSON")
            if is_grid:
                check_for_strays(list(found.values()), self.options)
            columns = [self._column(found.pop(name), roles) for name in wishes]
            if is_grid:
                check_for_subtotals(columns, self.options)
                check_for_totals(columns, self.options)
            if not self.reader.habit.sure and not self.reader.habit.shown:
                _check_marks_agree(columns)
            tell_of_spellings(columns, {*roles.exact, *roles.caseless, *roles.ordered})
            return Table(tuple(columns), self._rows(columns))

    def frame(self, features: Sequence[Feature]) -> Frame:
        """The columns, each read as its feature was in training."""
        keys = {f.name: (f, f.notation) for f in features if f.name in self.cells.fields}
        wishes = {name: self._wish(key[0]) for name, key in keys.items() if key not in self._read}
        with naming(self.path):
            if self.cells.origin.form == "Excel":
                refuse_bare_shares(features, self.cells.sample)
            for found in fetch(self.cells, wishes):
                key = keys[found.name]
                if isinstance(found, Spelt):
                    spelt = found.without(self.options.missing) if self.options.missing else found
                    found = read_as(key[0], spelt, self.reader)
                wish = wishes[found.name]
                self._read[key] = without_declared(found, wish.missing, wish.mark)
            columns = {name: self._read[key] for name, key in keys.items()}
            return Frame(list(self.cells.fields), self._rows(columns.values()), columns.__getitem__)

    def _wish(self, feature: Feature) -> Wish:
        notation = feature.notation or UNKNOWN
        mark = self.reader.habit.usual(notation.decimal)
        missing = [*self.options.missing, *notation.missing]
        order = self.reader.date_order or notation.date_order
        return Wish([feature.kind], mark, missing, notation.unit, order)

    def _rows(self, columns: Iterable[Column]) -> int:
        return next((len(column.values) for column in columns), None) or self.cells.count()

    def _column(self, found: Column | Spelt, roles: Roles) -> Column:
        missing = self.options.missing
        column = self._meaning(found.without(missing), roles) if isinstance(found, Spelt) else found
        notation = evolve(column.notation or Notation(), missing=with_iso_forms(missing, column))
        notation = evolve(notation, decimal=notation.decimal or self.reader.habit.sure)
        column = without_declared(column, missing, notation.decimal)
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


def open_file(path: FilePath, **options: Any) -> OpenFile:
    """A file to learn or predict from, which is not kept in memory. Takes `Options`."""
    return OpenFile.open(Path(path), Options(**options))


@contextmanager
def naming(path: Path) -> Iterator[None]:
    try:
        yield
    except DtreeError as error:
        name = "Standard input" if path == STANDARD_INPUT else str(path)[:200]
        raise DtreeError(f"{name}: {error}") from None


def _marks_shown(sample: Mapping[Name, Sequence[str | None]], missing: Collection[str]) -> str:
    columns = (Spelt.of(name, cells).without(missing).values() for name, cells in sample.items())
    fits = {marks_that_fit(column.spellings) for column in columns}
    return "".join(sorted(fits & {".", ","}))


def _check_marks_agree(columns: Iterable[Column]) -> None:
    """A decimal comma far down the file puts in doubt the points that were taken on trust."""
    numbers = (column for column in columns if column.is_numeric)
    marks = {c.notation.decimal: c.name for c in numbers if c.notation and c.gaps() < len(c.values)}
    if {".", ","} <= marks.keys():
        raise DtreeError(
            f"Column {marks[',']!r} has decimal commas, but {marks['.']!r} has points. "
            "Give the decimal mark as decimal='.' or decimal=','."
        )
