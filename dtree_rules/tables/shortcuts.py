"""One pass over a long file, on the guess that each column goes on as it starts.

Numbers, ISO dates and a few repeated words never become Python strings this way. A cell that does
not fit the guess is NULL, and its column is then fetched as text like any other.
"""

import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from attrs import frozen

from dtree_rules.model.notation import Notation
from dtree_rules.model.schema import Name
from dtree_rules.model.times import RANGES
from dtree_rules.tables.cells import Cells, Field
from dtree_rules.tables.columns import EXACT_INTEGERS
from dtree_rules.tables.database import literal, literals
from dtree_rules.tables.numerals import OTHER, marks_that_fit, unit_of, without_unit
from dtree_rules.tables.spellings import MARKERS, Spelt
from dtree_rules.tables.table import Column

# Patterns here mean the same to Python and to DuckDB.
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


@frozen
class _Guess:
    sql: str
    finish: Callable[[Any], Column | Spelt | None]


def fetch(cells: Cells, wishes: Mapping[Name, Wish]) -> Iterator[Column | Spelt]:
    """Each column, in no particular order."""
    made = {name: _guess(cells, name, wish) for name, wish in wishes.items()}
    guesses = {name: guess for name, guess in made.items() if guess}
    arrays = cells.arrays([guess.sql for guess in guesses.values()]) if guesses else []
    left = dict.fromkeys(wishes)
    for (name, guess), array in zip(guesses.items(), arrays, strict=True):
        if type(array) is np.ndarray and (found := guess.finish(array)):  # nothing is masked
            del left[name]
            yield found
    yield from cells.spelt(list(left))


def _guess(cells: Cells, name: Name, wish: Wish) -> _Guess | None:
    field = cells.fields[name]
    if field.quantity:
        return _declared(name, field, wish)
    if cells.is_short:
        return None
    seen = Spelt.of(name, cells.sample[name])
    texts = Spelt.of(name, seen.spellings[:50]).without(wish.missing).values().spellings
    if texts and "number" in wish.kinds and (guess := _numbers(name, field.text, wish, texts)):
        return guess
    if texts and "date" in wish.kinds and (guess := _dates(name, field.text, wish, texts)):
        return guess
    if not 0 < len(seen.spellings) <= _MOST_WORDS:
        return None
    place = f"list_position([{literals(seen.spellings)}], {field.text})::TINYINT"
    sql = f"CASE WHEN {field.text} ISNULL THEN 0::TINYINT ELSE {place} END"
    return _Guess(sql, lambda places: Spelt(name, seen.spellings, places - 1))


def _declared(name: Name, field: Field, wish: Wish) -> _Guess | None:
    sql = f"coalesce({field.quantity}, 'nan')"
    if field.type.startswith(("DATE", "TIMESTAMP")):
        if "date" not in wish.kinds or wish.missing:
            return None
        return _Guess(sql, lambda seconds: _as_dates(name, seconds, "ZONE" in field.type))
    if "number" not in wish.kinds:
        return None
    if field.type in ("FLOAT", "DOUBLE"):
        return _Guess(sql, lambda numbers: Column(name, numbers))
    return _Guess(sql, lambda numbers: _as_numbers(name, numbers, Notation()))


def _numbers(name: Name, cell: str, wish: Wish, texts: Sequence[str]) -> _Guess | None:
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
    plain = cell
    for old, new in (dict.fromkeys(dropped, "") | ({",": "."} if mark == "," else {})).items():
        plain = f"replace({plain}, {literal(old)}, '{new}')"
    tests = [_matches(cell, pattern)]
    if mark == "." and not dropped:
        # After such a start the cast takes nothing odd but 1_000, and it beats the pattern.
        tests.insert(0, f"{cell} BETWEEN '1' AND ':' AND NOT contains({cell}, '_')")
    sql = _cases(cell, tests, f"TRY_CAST({plain} AS DOUBLE)", wish)
    has_mark = is_settled or any(mark in text for text in texts if mark)
    notation = Notation(decimal=mark if has_mark else None, unit=unit)
    return _Guess(sql, lambda numbers: _as_numbers(name, numbers, notation))


def _dates(name: Name, cell: str, wish: Wish, texts: Sequence[str]) -> _Guess | None:
    fits = (kind for kind in _ISO if all(re.fullmatch(_ISO[kind], text) for text in texts))
    if not (kind := next(fits, None)):
        return None
    seconds = f"epoch(date_trunc('second', TRY_CAST({cell} AS {kind})))"
    sql = _cases(cell, [_matches(cell, _ISO[kind])], seconds, wish)
    return _Guess(sql, lambda found: _as_dates(name, found, kind == "TIMESTAMPTZ"))


def _matches(cell: str, pattern: str) -> str:
    return f"regexp_full_match({cell}, ' *({pattern}) *')"


def _cases(cell: str, tests: Sequence[str], value: str, wish: Wish) -> str:
    gap = "'nan'::DOUBLE"
    whens = [f"WHEN trim({cell}) IN ({literals(wish.missing)}) THEN {gap}"] * bool(wish.missing)
    whens += [f"WHEN {test} THEN {value}" for test in tests]
    is_marker = f"{cell} ISNULL OR list_contains(split({_MARKERS}, '|'), lower(trim({cell})))"
    return f"CASE {' '.join(whens)} WHEN {is_marker} THEN {gap} END"


def _as_numbers(name: Name, numbers: Any, notation: Notation) -> Column | None:
    """None if an integer may have been rounded."""
    column = Column(name, numbers, notation=notation)
    return None if max(map(abs, column.extremes())) >= EXACT_INTEGERS else column


def _as_dates(name: Name, seconds: Any, utc: bool) -> Column | None:
    column, (first, last) = Column(name, seconds, clock="date", utc=utc), RANGES["date"]
    least, most = column.extremes()
    return None if least < first or most > last else column
