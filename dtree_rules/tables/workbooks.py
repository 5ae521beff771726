"""Excel and OpenDocument. A sheet is written out as CSV, so titles and totals are met alike."""

import csv
from contextlib import suppress
from pathlib import Path
from typing import Any

from attrs import evolve

from dtree_rules.errors import DtreeError, not_among
from dtree_rules.model.numerals import EXACT_INTEGERS
from dtree_rules.tables.cells import Cells, Origin
from dtree_rules.tables.delimited import read_delimited
from dtree_rules.tables.options import Options
from dtree_rules.tables.scratch import Scratch


def read_workbook(path: Path, options: Options, scratch: Scratch) -> Cells:
    from python_calamine import CalamineError, CalamineWorkbook

    options.refuse("Excel", "encoding", "delimiter", "quote")
    try:
        with path.open("rb") as file:
            sheet = _chosen(CalamineWorkbook.from_filelike(file), options.sheet)
    except CalamineError as error:
        raise DtreeError(f"This is not a text file or a workbook ({error}).") from None
    copy, mark = scratch.new_path(), options.decimal or "."
    with copy.open("w", encoding="utf-8", newline="") as text:
        text.write("\n" * (sheet.start or (0, 0))[0])  # so that lines are numbered as rows are
        rows = ([_text(cell, mark) for cell in row] for row in _unmerged(sheet))
        csv.writer(text, lineterminator="\n").writerows(rows)
    cells = read_delimited(copy, evolve(options, delimiter=",", quote='"'), scratch, None)
    origin = Origin("Excel", sheet=sheet.name, title_lines=cells.origin.title_lines)
    return evolve(cells, origin=origin)


def _chosen(book: Any, given: str | int | None) -> Any:
    from python_calamine import SheetVisibleEnum

    names = book.sheet_names
    if given is None:
        shown = [x.name for x in book.sheets_metadata if x.visible == SheetVisibleEnum.Visible]
        filled = [sheet for name in shown if (sheet := _load(book, name)).height]
        if len(filled) > 1:
            listed = ", ".join(repr(sheet.name) for sheet in filled)
            raise DtreeError(f"Several sheets are filled: {listed}. Choose one with sheet=.")
        if not filled:
            raise DtreeError("The workbook is empty, but for any hidden sheets.")
        return filled[0]
    by_number = {str(number): name for number, name in enumerate(names, 1)}
    if (name := given if given in names else by_number.get(str(given))) is None:
        raise not_among("sheet", given, names)
    return _load(book, str(name))


def _load(book: Any, name: str) -> Any:
    from python_calamine import MergedCellsNotSupported

    try:
        return book.get_sheet_by_name(name, load_merged_cells=True)
    except MergedCellsNotSupported:  # in OpenDocument
        return book.get_sheet_by_name(name, load_merged_cells=False)


def _unmerged(sheet: Any) -> list[list[Any]]:
    """A cell that is merged down its column holds for each of those rows."""
    from python_calamine import MergedCellsNotSupported

    rows: list[list[Any]] = sheet.to_python()
    top, left = sheet.start or (0, 0)
    with suppress(MergedCellsNotSupported):
        for (first, column), (last, last_column) in sheet.merged_cell_ranges:
            if column == last_column and 0 <= column - left < sheet.width and first >= top:
                for row in rows[first - top + 1 : last - top + 1]:
                    row[column - left] = rows[first - top][column - left]
    return rows


def _text(cell: Any, mark: str) -> str:
    if type(cell) is not float:
        return str(cell).replace("\r\n", "\n").replace("\r", "\n")
    is_whole = cell.is_integer() and abs(cell) < EXACT_INTEGERS
    return str(int(cell)) if is_whole else repr(cell).replace(".", mark)
