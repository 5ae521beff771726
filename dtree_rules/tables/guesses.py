"""Quick ways to read the commonest kinds of column. Each gives up at a cell that does not fit."""

import re
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
from attrs import frozen

from dtree_rules.errors import DtreeError
from dtree_rules.model.notation import DateOrder, Notation
from dtree_rules.model.numerals import EXACT_INTEGERS, OTHER, marks_that_fit, unit_of, without_unit
from dtree_rules.model.schema import Name
from dtree_rules.model.times import DAY, RANGES
from dtree_rules.tables.cells import Field
from dtree_rules.tables.database import literal, literals
from dtree_rules.tables.dates import read_moments
from dtree_rules.tables.spellings import MARKERS, Spelt
from dtree_rules.tables.table import Column, look_up

CELL = "\0"
"""Stands for the cell in a guess. No literal holds this character."""
_STARTS_AS_A_NUMBER = f"""NOT contains({CELL}, '_') AND (
    {CELL} BETWEEN '1' AND ':' OR {CELL} BETWEEN '-1' AND '-:'
    OR {CELL} = '0' OR {CELL} ^@ '0.' OR {CELL} ^@ '-0.'
)"""
"""Of such cells, a cast takes only those that we take, and it is quicker than a pattern."""
_PLAIN_NUMBERS = re.compile(r"(?:-?+(?:0|[1-9]\d*+)(?:\.\d++)?+(?:[eE][+-]?\d++)?+,)++", re.ASCII)
# These patterns mean the same to Python and to DuckDB.
_DAY, _MINUTE, _SECOND = r"\d{4}-\d\d-\d\d", r"[T ]([01]\d|2[0-3]):[0-5]\d", r":[0-5]\d(\.\d{1,6})?"
_ISO = {
    "TIMESTAMP": f"{_DAY}({_MINUTE}({_SECOND})?)?",
    "TIMESTAMPTZ": rf"{_DAY}{_MINUTE}{_SECOND}(Z|[+-][01]\d:[0-5]\d)",
}
_MARKERS = literal("|".join(MARKERS))
_MOST_WORDS = 100


@frozen
class Wish:
    """What is wanted of a column."""

    kinds: Collection[str] = ()
    """Which of "number" and "date" it may come as, instead of as text."""
    mark: str | None = None
    missing: Collection[str] = ()
    unit: str | None = "*"
    date_order: DateOrder | None = None


@frozen
class Guess:
    sql: str
    finish: Callable[[Any], Column | Spelt | None]


def plain_numbers(name: Name, cells: Sequence[str | None], wish: Wish) -> Column | None:
    """A whole column of a short file, checked at once."""
    if "number" in wish.kinds and wish.mark == "." and not wish.missing:
        joined = ",".join(filter(None, cells))
        with suppress(ValueError):  # a cell was blank, or held a comma
            if _PLAIN_NUMBERS.fullmatch(joined + ","):
                notation = Notation(decimal="." if "." in joined else None)
                return _as_numbers(name, np.array(cells, np.float64), notation)
    return None


def from_sample(name: Name, sample: Sequence[str | None], wish: Wish) -> Guess | None:
    seen = [cell for cell in dict.fromkeys(sample) if cell is not None]
    texts = Spelt.of(name, seen[:50]).without(wish.missing).values().spellings
    for kind, attempt in (("number", _numbers), ("date", _iso_dates), ("date", _local_dates)):
        if texts and kind in wish.kinds and (guess := attempt(name, wish, texts)):
            return guess
    if not 0 < len(seen) <= _MOST_WORDS:
        return None
    place = f"list_position([{literals(seen)}], {CELL})::TINYINT"
    sql = f"CASE WHEN {CELL} ISNULL THEN 0::TINYINT ELSE {place} END"
    return Guess(sql, lambda places: Spelt(name, seen, places - 1))


def declared(name: Name, field: Field, wish: Wish) -> Guess | None:
    sql = f"coalesce({field.quantity}, 'nan')"
    if field.type.startswith(("DATE", "TIMESTAMP")):
        if "date" not in wish.kinds or wish.missing:
            return None
        is_zoned = "ZONE" in field.type or "TZ" in field.type
        return Guess(sql, lambda seconds: _as_dates(name, seconds, is_zoned))
    if "number" not in wish.kinds:
        return None
    if field.type in ("FLOAT", "DOUBLE"):
        return Guess(sql, lambda numbers: Column(name, numbers))
    return Guess(sql, lambda numbers: _as_numbers(name, numbers, Notation()))


def _numbers(name: Name, wish: Wish, texts: Sequence[str]) -> Guess | None:
    mark, unit = wish.mark, unit_of(texts[0]) if wish.unit == "*" else wish.unit
    is_settled = marks_that_fit(without_unit(texts, unit)) == mark
    digits, dropped = r"0|[1-9]\d*", [unit, " "] if unit else []
    if mark and is_settled and any(OTHER[mark] in text for text in texts):
        digits, dropped = rf"{digits}|[1-9]\d?\d?([{OTHER[mark]}]\d\d\d)+", [*dropped, OTHER[mark]]
    digits = rf"({digits})([{mark}]\d+)?([eE][+-]?\d+)?" if mark else f"({digits})"
    sign = re.escape(unit or "")
    pattern = f"[+-]?({sign} ?{digits}|{digits} ?{sign})" if unit else f"[+-]?{digits}"
    if not all(map(re.compile(pattern, re.ASCII).fullmatch, texts)):
        return None
    plain = CELL
    for old, new in (dict.fromkeys(dropped, "") | ({",": "."} if mark == "," else {})).items():
        plain = f"replace({plain}, {literal(old)}, '{new}')"
    quick = [_STARTS_AS_A_NUMBER] if mark == "." and not dropped else []
    sql = _cases([*quick, _matches(pattern)], f"TRY_CAST({plain} AS DOUBLE)", wish)
    has_mark = is_settled or any(mark in text for text in texts if mark)
    notation = Notation(decimal=mark if has_mark else None, unit=unit)
    return Guess(sql, lambda numbers: _as_numbers(name, numbers, notation))


def _iso_dates(name: Name, wish: Wish, texts: Sequence[str]) -> Guess | None:
    fits = (kind for kind in _ISO if all(re.fullmatch(_ISO[kind], text) for text in texts))
    if not (kind := next(fits, None)):
        return None
    seconds = f"epoch(date_trunc('second', TRY_CAST({CELL} AS {kind})))"
    sql = _cases([_matches(_ISO[kind])], seconds, wish)
    return Guess(sql, lambda found: _as_dates(name, found, kind == "TIMESTAMPTZ"))


def _local_dates(name: Name, wish: Wish, texts: Sequence[str]) -> Guess | None:
    """Only all the days can show their order, so 31/12/2026 comes as day 31122026."""
    joint = next((mark for mark in "/-" if mark in texts[0]), ".")
    pattern = rf"\d\d?[{joint}]\d\d?[{joint}]\d{{4}}( ([01]?\d|2[0-3])(:[0-5]\d){{1,2}})?"
    if not all(re.fullmatch(pattern, text) for text in texts):
        return None
    parts = f"split(replace(replace(trim({CELL}), ' ', ':'), '{joint}', ':'), ':')::DOUBLE[]"
    seconds = [DAY * 10**6, DAY * 10**4, DAY, 3600, 60, 1]
    total = f"list_dot_product(list_resize({parts}, 6, 0), {seconds})"
    return Guess(_cases([_matches(pattern)], total, wish), partial(_in_order, name, wish))


def _in_order(name: Name, wish: Wish, totals: Any) -> Column | None:
    """None leaves any doubt to be told in the file's own words."""
    numbers, codes = np.unique(totals // DAY, return_inverse=True)
    digits = [f"{number:08.0f}" for number in numbers[~np.isnan(numbers)]]
    days = [f"{each[:2]}/{each[2:4]}/{each[4:]}" for each in digits]
    with suppress(DtreeError):
        if found := read_moments(name, days, wish.date_order):
            seconds = look_up(found.seconds, codes) + totals % DAY  # a gap's code is the last
            return Column(name, seconds, clock="date", notation=Notation(date_order=found.order))
    return None


def _matches(pattern: str) -> str:
    return f"regexp_full_match({CELL}, ' *({pattern}) *')"


def _cases(tests: Sequence[str], value: str, wish: Wish) -> str:
    gap = "'nan'::DOUBLE"
    whens = [f"WHEN trim({CELL}) IN ({literals(wish.missing)}) THEN {gap}"] * bool(wish.missing)
    whens += [f"WHEN {test} THEN {value}" for test in tests]
    is_marker = f"{CELL} ISNULL OR list_contains(split({_MARKERS}, '|'), lower(trim({CELL})))"
    return f"CASE {' '.join(whens)} WHEN {is_marker} THEN {gap} END"


def _as_numbers(name: Name, numbers: Any, notation: Notation) -> Column | None:
    """None if an integer may have been rounded."""
    column = Column(name, numbers, notation=notation)
    return None if max(map(abs, column.extremes())) >= EXACT_INTEGERS else column


def _as_dates(name: Name, seconds: Any, utc: bool) -> Column | None:
    column, (first, last) = Column(name, seconds, clock="date", utc=utc), RANGES["date"]
    least, most = column.extremes()
    return None if least < first or most > last else column
