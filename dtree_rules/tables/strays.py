"""Rows that are not data: units under the header, the header again, totals or a note at the end."""

import re
from collections.abc import Sequence

import numpy as np

from dtree_rules.errors import DtreeError
from dtree_rules.tables.dates import is_moment
from dtree_rules.tables.meaning import is_number
from dtree_rules.tables.options import Options
from dtree_rules.tables.spellings import MARKERS, Spelt
from dtree_rules.tables.table import Column

_TOTAL = re.compile(
    r"\W*((grand|sub)\W?)?(totals?|totale|totaal|sum|summe|summa|somme|gesamt\w*|average|mean"
    r"|итого|всего|合计|总计|合計)\b.{0,12}",
    re.IGNORECASE,
)
_FEWEST_ROWS = 4


def check_for_strays(columns: Sequence[Column | Spelt], options: Options) -> None:
    """Before the text is read, since such a row makes numbers look like labels."""
    spelt = [column for column in columns if isinstance(column, Spelt)]
    if not spelt or len(spelt[0].codes) < _FEWEST_ROWS:
        return
    if len(spelt) == len(columns) > 1:
        rows = np.arange(len(spelt[0].codes))
        for column in spelt:
            places = [i for i, x in enumerate(column.spellings) if x.strip() == column.name]
            if not len(rows := rows[np.isin(column.codes[rows], places)]):
                break
        else:
            raise DtreeError(f"Row {rows[0] + 1:,} repeats the header. Take it out of the file.")
    if options.header_rows is None and not _has_a_value(columns, 0):
        for cell in filter(None, (_lone_word(column, 0) for column in spelt)):
            raise DtreeError(
                f"The first row holds {cell[:40]!r} where the others hold numbers. If it gives "
                "units, make it part of the header with header_rows=2. If it is data, give "
                "header_rows=1."
            )
    if options.footer is None:
        tell = _lone_total if _has_a_value(columns, -1) else _lone_word
        for cell in filter(None, (tell(column, -1) for column in spelt)):
            raise _footer(f"holds {cell[:40]!r}")


def check_for_sums(columns: Sequence[Column], options: Options) -> None:
    """A row of totals may have no label. Chance can make one sum, but hardly among many terms."""
    if options.footer is not None:
        return
    numbers = [c for c in columns if c.categories is None and np.isfinite(c.values[-1:]).any()]
    numbers = [column for column in numbers if not column.clock]
    terms = {}
    for column in numbers:
        above, last = column.values[:-1], column.values[-1]
        with np.errstate(all="ignore"):
            is_large = len(above) and abs(last) > np.fmax.reduce(above) > 0
            if is_large and np.isclose(np.nansum(above), last, rtol=1e-6, atol=0):
                terms[column.name] = np.count_nonzero(np.nan_to_num(above))
    if sum(terms.values()) >= 8 and 2 * len(terms) >= len(numbers):
        raise _footer(f"holds the sum of {next(iter(terms))!r}")


def _footer(reason: str) -> DtreeError:
    return DtreeError(
        f"The last row {reason}, so it may be totals or a note. Leave it out with footer=1. "
        "If it is data, give footer=0."
    )


def _is_value(text: str) -> bool:
    return is_number(text) or is_moment(text)


def _has_a_value(columns: Sequence[Column | Spelt], row: int) -> bool:
    """Whether the row has a number or a date."""
    return any(
        column.codes[row] >= 0 and _is_value(column.spellings[column.codes[row]].strip())
        if isinstance(column, Spelt)
        else not np.isnan(column.values[row])
        for column in columns
    )


def _lone_cell(column: Spelt, row: int) -> str | None:
    """The row's cell, if no other row has the same."""
    code = column.codes[row]
    is_alone = code >= 0 and np.count_nonzero(column.codes == code) == 1
    return column.spellings[code].strip() if is_alone else None


def _lone_total(column: Spelt, row: int) -> str | None:
    cell = _lone_cell(column, row)
    return cell if cell and _TOTAL.fullmatch(cell) else None


def _lone_word(column: Spelt, row: int) -> str | None:
    """The row's cell, if it is the only text among numbers or dates."""
    cell = _lone_cell(column, row)
    if cell is None or cell.lower() in MARKERS or _is_value(cell):
        return None
    others = [text for text in column.values().spellings[:200] if text != cell]
    return cell if len(others) > 2 and all(map(_is_value, others)) else None
