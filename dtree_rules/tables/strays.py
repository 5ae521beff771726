"""Rows that are not data: units under the header, the header again, totals, a closing note."""

import math
import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dtree_rules.errors import DtreeError
from dtree_rules.tables.dates import is_moment
from dtree_rules.tables.meaning import is_number
from dtree_rules.tables.options import Options
from dtree_rules.tables.spellings import MARKERS, Spelt
from dtree_rules.tables.table import Column, Indices

_SUMS = r"totals?|totale|totaal|sum|summe|summa|somme|gesamt\w*|итого|всего|合计|总计|合計"
_TOTAL = re.compile(rf"\W*((grand|sub)\W?)?({_SUMS})\W*", re.IGNORECASE)
_SUMMARY = re.compile(rf"\W*((grand|sub)\W?)?({_SUMS}|average|mean)\b.{{0,12}}", re.IGNORECASE)
_ANY_TOTAL = re.compile(rf"(\b|_)(sub|zwischen)?({_SUMS}|ergebnis|小计|小計)(\b|_)", re.IGNORECASE)
_OPEN_ENDED = re.compile(r"[<>≤≥~]=? ?\d.*|\d\S*( or \w+)?")
"""Such as <1, 5+ and 5more."""
_FEWEST_ROWS = 4
_LONGEST_GROUP = 10_000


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
    if options.header_rows is None and (cell := _stray_word(columns, 0)):
        raise DtreeError(
            f"The first row holds {cell[:40]!r} where the others hold numbers. If it gives "
            "units, make it part of the header with header_rows=2. If it is data, give "
            "header_rows=1."
        )
    if options.footer is None and (cell := _stray_word(columns, -1)):
        raise _footer(f"holds {cell[:40]!r}")


@np.errstate(all="ignore")
def check_for_totals(columns: Sequence[Column], options: Options) -> None:
    """A row of sums may have no label, and a label such as Total Recall proves nothing alone."""
    if options.footer is not None or not columns or len(columns[0].values) < 3:
        return
    filled = [column for column in columns if math.isfinite(column.values[-1])]
    numbers = [column for column in filled if column.is_numeric]
    sums = list(filter(_ends_in_its_sum, numbers))
    terms = sum(np.count_nonzero(np.nan_to_num(column.values[:-1])) for column in sums)
    if terms >= 8 and 2 * len(sums) >= len(numbers):  # too many for chance
        raise _footer(f"holds the sum of {sums[0].name!r}")
    labels = {c: str(c.categories[int(c.values[-1])]) for c in filled if c.categories}
    new = [label for column, label in labels.items() if _is_alone(column.values, -1)]
    for label in filter(_SUMMARY.fullmatch, new):
        has_new_gap = any(np.isnan(c.values[-1]) and c.gaps() == 1 for c in columns)
        has_means = numbers and all(map(_ends_in_its_mean, numbers))
        stands_apart = _TOTAL.fullmatch(label) and len(new) == len(labels)
        if sums or has_means or has_new_gap or stands_apart:
            raise _footer(f"holds {label!r}")


@np.errstate(all="ignore")
def check_for_subtotals(columns: Sequence[Column], options: Options) -> None:
    """Rows with a label such as North Total, most of which add up the rows since the one before."""
    if options.footer == 0:
        return
    numbers = [column for column in columns if column.is_numeric]
    for column in columns:
        if not column.categories or not isinstance(column.categories[0], str):
            continue
        cells = column.values[:_LONGEST_GROUP]
        seen = np.unique(cells[cells >= 0]).astype(int).tolist()
        if marks := [code for code in seen if _ANY_TOTAL.search(str(column.categories[code]))]:
            rows = np.flatnonzero(np.isin(cells, marks))
            summed = next((x for x in numbers if _sums_groups(x, rows)), None)
            if summed and rows[0] < len(column.values) - 1:
                label = column.categories[int(cells[rows[0]])]
                raise DtreeError(
                    f"Row {rows[0] + 1:,} holds {label!r}, and such rows add up {summed.name!r}. "
                    "Take the subtotals out of the file. If they are data, give footer=0."
                )


def _sums_groups(column: Column, rows: Indices) -> bool:
    """Loosely, since a report rounds its figures."""
    groups = np.split(np.nan_to_num(column.values[: rows[-1] + 1]), rows[:-1] + 1)
    sums = [x[:-1] for x in groups if x[-1] and math.isclose(x[:-1].sum(), x[-1], rel_tol=0.01)]
    additions = sum(int(np.count_nonzero(terms)) - 1 for terms in sums)
    return 2 * len(sums) > len(groups) and additions >= 2


def _ends_in_its_sum(column: Column) -> bool:
    above, last = column.values[:-1], column.values[-1]
    is_large = abs(last) > np.fmax.reduce(above) > 0
    return bool(is_large and math.isclose(np.nansum(above), last, rel_tol=1e-6))


def _ends_in_its_mean(column: Column) -> bool:
    """As far as it was rounded."""
    above, last = column.values[:-1], float(column.values[-1])
    mean = np.nansum(above) / np.count_nonzero(~np.isnan(above))
    decimals = len(repr(last).removesuffix(".0").partition(".")[2])
    return math.isclose(mean, last, rel_tol=1e-6, abs_tol=0.5 / 10**decimals)


def _footer(reason: str) -> DtreeError:
    return DtreeError(
        f"The last row {reason}, so it may be totals or a note. Leave it out with footer=1. "
        "If it is data, give footer=0."
    )


def _is_value(text: str) -> bool:
    return is_number(text) or is_moment(text)


def _cell(column: Spelt, row: int) -> str:
    return column.spellings[column.codes[row]].strip() if column.codes[row] >= 0 else ""


def _has_a_value(column: Column | Spelt, row: int) -> bool:
    """Whether the row has a number or a date there."""
    if isinstance(column, Spelt):
        return _is_value(_cell(column, row))
    return not np.isnan(column.values[row])


def _is_alone(cells: NDArray[Any], row: int) -> bool:
    return bool(np.count_nonzero(cells == cells[row]) == 1)


def _stray_word(columns: Sequence[Column | Spelt], row: int) -> str | None:
    """The row's text among numbers, unless the rest of the row shows it to be data."""
    filled = [c for c in columns if isinstance(c, Spelt) and _cell(c, row).lower() not in MARKERS]
    words = list(filter(None, (_lone_word(column, row) for column in filled)))
    if summary := next(filter(_SUMMARY.fullmatch, words), None):
        return summary
    if not words or any(_has_a_value(column, row) for column in columns):
        return None
    shares_a_label = not all(_is_alone(column.codes, row) for column in filled)
    is_open_ended = len(filled) == len(columns) and all(map(_OPEN_ENDED.fullmatch, words))
    return None if (shares_a_label and len(words) == 1) or is_open_ended else words[0]


def _lone_word(column: Spelt, row: int) -> str | None:
    """The row's cell, if it is the only text among numbers or dates."""
    if _is_value(cell := _cell(column, row)) or not _is_alone(column.codes, row):
        return None
    some = Spelt.of(column.name, column.spellings[:200]).values()
    others = [text for text in some.spellings if text != cell]
    return cell if len(others) > 2 and all(map(_is_value, others)) else None
