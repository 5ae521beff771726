"""One pass over a long file, on the guess that each column goes on as it starts.

Plain numbers, ISO dates and a few repeated words never become Python strings this way. A cell that
does not fit the guess is NULL, and its column is then fetched as text like any other.
"""

import re
from collections.abc import Callable, Collection, Iterator, Mapping
from typing import Any

import numpy as np
from attrs import frozen

from dtree_rules.model.notation import Notation
from dtree_rules.model.schema import Name
from dtree_rules.model.times import RANGES
from dtree_rules.tables.cells import Cells, Field
from dtree_rules.tables.columns import EXACT_INTEGERS
from dtree_rules.tables.scratch import literals
from dtree_rules.tables.spellings import MARKERS, Spelt
from dtree_rules.tables.table import Column

_ISO = r"\d{4}-\d\d-\d\d([T ]([01]\d|2[0-3]):[0-5]\d(:[0-5]\d(\.\d{1,6})?)?)?"
_ISO_ZONED = r"\d{4}-\d\d-\d\d[T ]([01]\d|2[0-3]):[0-5]\d:[0-5]\d(\.\d{1,6})?(Z|[+-][01]\d:[0-5]\d)"
_MOST_WORDS = 1_000


@frozen
class Wish:
    """What is wanted of a column."""

    kinds: Collection[str] = ()
    """Which of "number" and "date" it may come as, instead of as text."""
    mark: str | None = None
    missing: Collection[str] = ()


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
        if not np.ma.is_masked(array) and (found := guess.finish(np.asarray(array))):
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
    if texts := seen.without(wish.missing).values().spellings[:100]:
        number = r"[+-]?(0|[1-9][0-9]*)" + rf"([{wish.mark}][0-9]+)?([eE][+-]?[0-9]+)?" * bool(
            wish.mark
        )
        if "number" in wish.kinds and all(re.fullmatch(number, text) for text in texts):
            return _Guess(
                _numbers(field.text, number, wish), lambda x: _as_numbers(name, x, wish, texts)
            )
        for pattern, kind in ((_ISO, "TIMESTAMP"), (_ISO_ZONED, "TIMESTAMPTZ")):
            if "date" in wish.kinds and all(re.fullmatch(pattern, text) for text in texts):
                moment = f"epoch(date_trunc('second', TRY_CAST({field.text} AS {kind})))"
                sql = _cases(field.text, {_matches(field.text, pattern): moment}, wish)
                return _Guess(sql, lambda x: _as_dates(name, x, kind == "TIMESTAMPTZ"))  # noqa: B023
    if not 0 < len(seen.spellings) <= _MOST_WORDS or any("\0" in each for each in seen.spellings):
        return None
    code = f"enum_code(TRY_CAST({field.text} AS ENUM({literals(seen.spellings)})))::SMALLINT"
    sql = f"CASE WHEN {field.text} ISNULL THEN -1::SMALLINT ELSE {code} END"
    return _Guess(sql, lambda codes: Spelt(name, seen.spellings, codes))


def _declared(name: Name, field: Field, wish: Wish) -> _Guess | None:
    sql = f"coalesce({field.quantity}, 'nan')"
    if field.type.startswith(("DATE", "TIMESTAMP")):
        if "date" not in wish.kinds or wish.missing:
            return None
        return _Guess(sql, lambda seconds: _as_dates(name, seconds, "ZONE" in field.type))
    if "number" not in wish.kinds or wish.missing:
        return None
    if field.type in ("FLOAT", "DOUBLE"):
        return _Guess(sql, lambda numbers: Column(name, numbers))
    return _Guess(sql, lambda numbers: _as_numbers(name, numbers, wish, []))


def _numbers(text: str, pattern: str, wish: Wish) -> str:
    pointed = f"replace({text}, ',', '.')" if wish.mark == "," else text
    number = f"TRY_CAST({pointed} AS DOUBLE)"
    # After such a start, the cast accepts nothing odd but 1_000, and is quicker than the pattern.
    quick = f"{text} BETWEEN '1' AND ':' AND NOT contains({text}, '_')"
    cases = [quick] * (wish.mark == ".") + [_matches(text, pattern)]
    return _cases(text, dict.fromkeys(cases, number), wish)


def _matches(text: str, pattern: str) -> str:
    return f"regexp_full_match({text}, ' *({pattern}) *')"


def _cases(text: str, cases: Mapping[str, str], wish: Wish) -> str:
    gap = "'nan'::DOUBLE"
    declared = {f"trim({text}) IN ({literals(wish.missing)})": gap} if wish.missing else {}
    marked = {f"{text} ISNULL OR list_contains([{literals(MARKERS)}], lower(trim({text})))": gap}
    whens = (f"WHEN {when} THEN {then}" for when, then in (declared | dict(cases) | marked).items())
    return f"CASE {' '.join(whens)} END"


def _as_numbers(name: Name, numbers: Any, wish: Wish, sample: Collection[str]) -> Column | None:
    """None if an integer may have been rounded."""
    if len(numbers) and max(np.fmax.reduce(numbers), -np.fmin.reduce(numbers)) >= EXACT_INTEGERS:
        return None
    has_mark = wish.mark and any(wish.mark in text for text in sample)
    return Column(name, numbers, notation=Notation(decimal=wish.mark if has_mark else None))


def _as_dates(name: Name, seconds: Any, utc: bool) -> Column | None:
    first, last = RANGES["date"]
    is_outside = ((seconds < first) | (seconds > last)).any()
    return None if is_outside else Column(name, seconds, clock="date", utc=utc)
