"""What a column of text means, by its own looks. A doubt is an error."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from decimal import Decimal
from itertools import compress, filterfalse
from typing import Any

import numpy as np
from attrs import evolve, frozen

from dtree_rules.errors import DtreeError
from dtree_rules.model import numerals
from dtree_rules.model.notation import DateOrder, Notation
from dtree_rules.model.schema import Label
from dtree_rules.tables.categories import folded, words
from dtree_rules.tables.columns import as_categories, as_numbers_if_all_are, from_codes, in_order
from dtree_rules.tables.dates import is_moment, read_moments
from dtree_rules.tables.habit import Habit
from dtree_rules.tables.spellings import BOOLEANS, Spelt
from dtree_rules.tables.table import Column, look_up

_SAMPLE = 200


@frozen
class Reader:
    """Reads the columns of one file. Their declared missing values are already taken out."""

    habit: Habit
    date_order: DateOrder | None

    def infer(self, spelt: Spelt, caseless: bool | None) -> Column:
        values = spelt.values()
        if column := self._numbers(values) or self._moments(values) or _booleans(values):
            return column
        self._check_for_a_slip(values)
        return as_numbers_if_all_are(words(spelt, caseless))

    def labels(self, spelt: Spelt, caseless: bool | None) -> Column:
        """Dates, and numbers with a unit or a doubt, stay as they were typed."""
        return self._plain(spelt) or words(spelt, caseless)

    def ranks(self, spelt: Spelt, order: Iterable[Any], caseless: bool | None) -> Column:
        """The categories are spelt as `order` spells them."""
        texts = list(map(str, order))
        wanted = Spelt.of(spelt.name, texts)
        if (column := self._plain(spelt)) and (ranks := self._plain(wanted)) and not ranks.gaps():
            return in_order(column, np.array(ranks.categories, object)[ranks.codes()])
        caseless = len(set(map(folded, texts))) == len(texts) if caseless is None else caseless
        return in_order(words(spelt, caseless, texts), texts)

    def quantities(self, values: Spelt, notation: Notation) -> Column:
        """A column that must be numbers. Flags and codes such as 007 are. The unit is optional."""
        if flags := _booleans(values):
            return Column(values.name, look_up(flags.categories or (), flags.codes()))
        unit = notation.unit
        if unit == "*":
            unit = next(filter(None, map(numerals.unit_of, values.spellings)), None)
        texts = list(map(numerals.unpadded, numerals.without_unit(values.spellings, unit)))
        if mark := self.habit.mark(values.name, texts, notation.decimal):
            column = _as_numbers(values, texts, mark, unit)
            if column.categories is None:
                return column
            rounded = [float(Decimal(integer)) for integer in column.categories]  # or infinite
            return Column(values.name, look_up(rounded, column.codes()), notation=column.notation)
        slip = values.spellings[self._first_slip(texts)]
        raise DtreeError(
            f"Column {values.name!r}: expected numbers, but got {slip[:40]!r}. "
            "Mend that cell, or list it in missing=."
        )

    def _plain(self, spelt: Spelt) -> Column | None:
        """Numbers or booleans as labels, if that is beyond doubt."""
        values = spelt.values()
        with suppress(DtreeError):
            column = self._numbers(values) or _booleans(values)
            if column and not (column.notation and column.notation.unit):
                return as_categories(column)
        return None

    def _numbers(self, values: Spelt) -> Column | None:
        if not values.spellings:
            return None
        unit = numerals.unit_of(values.spellings[0])
        if unit and not all(unit in text for text in values.spellings):
            return None
        texts = numerals.without_unit(values.spellings, unit)
        mark = self.habit.mark(values.name, texts)
        return _as_numbers(values, texts, mark, unit) if mark else None

    def _moments(self, values: Spelt) -> Column | None:
        if not (found := read_moments(values.name, values.spellings, self.date_order)):
            return None
        if len(found.zoned) > 1:
            raise DtreeError(f"Column {values.name!r} has a time zone in some rows only.")
        seconds, notation = look_up(found.seconds, values.codes), Notation(date_order=found.order)
        is_zoned = True in found.zoned
        return Column(values.name, seconds, clock=found.clock, utc=is_zoned, notation=notation)

    def _first_slip(self, texts: Sequence[str]) -> int:
        """Of the texts that do not fit the better mark, the first."""
        misfits = (
            [i for i, text in enumerate(texts) if not numerals.marks_that_fit([text], mark)]
            for mark in self.habit.given or ".,"
        )
        fewest = min(misfits, key=len)
        return fewest[0] if fewest else 0

    def _check_for_a_slip(self, values: Spelt) -> None:
        """One slip would otherwise turn a measurement into thousands of categories."""
        name, texts = values.name, values.spellings
        labels = f"read the column as labels with categorical=[{name!r}]."
        if _mostly(is_number, values) and not any(map(numerals.is_code, texts)):
            units = list(map(numerals.unit_of, texts))
            [(unit, _)] = Counter(units).most_common(1)
            bare = numerals.without_unit(texts, unit)
            lacks_unit = numerals.marks_that_fit(bare, self.habit.given or ".,") and None in units
            place = units.index(None) if lacks_unit else self._first_slip(bare)
            kind, slip = "numbers", texts[place]
        elif _mostly(is_moment, values):
            kind, slip = "dates or times", next(filterfalse(is_moment, texts), "")
        else:
            return
        if not slip:
            raise DtreeError(
                f"Column {name!r} holds {kind} in several forms. Mend them, or {labels}"
            )
        raise DtreeError(
            f"Column {name!r} holds {kind}, but also {slip[:40]!r}. "
            f"Mend that cell, list it in missing=, or {labels}"
        )


def _mostly(fits: Callable[[str], bool], values: Spelt) -> bool:
    """Whether nine in ten distinct cells fit or, where those are few, 99 in 100 rows."""
    texts = values.spellings
    if len(texts) > _SAMPLE:
        sample = sorted(texts)[:: len(texts) // _SAMPLE]
        return sum(map(fits, sample)) >= 0.9 * len(sample)
    if sum(flags := list(map(fits, texts))) < 2:
        return False
    counts = values.counts()
    return sum(flags) >= 0.9 * len(texts) or sum(compress(counts, flags)) >= 0.99 * sum(counts)


def without_markers(column: Column, markers: Sequence[Label]) -> Column:
    return evolve(column, values=np.where(np.isin(column.values, markers), np.nan, column.values))


def without_declared(column: Column, missing: Iterable[str], mark: str | None) -> Column:
    """If -999 is declared to be missing, so is -999.0."""
    markers = [x for cell in missing if (x := numerals.as_number(cell, mark or ".")) is not None]
    return without_markers(column, markers) if markers and column.is_numeric else column


def is_number(text: str) -> bool:
    return bool(numerals.marks_that_fit(numerals.without_unit([text], numerals.unit_of(text))))


def _as_numbers(values: Spelt, texts: Sequence[str], mark: str, unit: str | None) -> Column:
    name = values.name
    numbers = numerals.parse(name, texts, mark)
    if numbers and type(numbers[0]) is int:
        column = as_numbers_if_all_are(from_codes(name, numbers, values.codes))
    else:
        column = Column(name, look_up(numbers, values.codes))
    has_mark = any("." in text or "," in text for text in texts)
    return evolve(column, notation=Notation(decimal=mark if has_mark else None, unit=unit))


def _booleans(values: Spelt) -> Column | None:
    if values.spellings and all(text.lower() in BOOLEANS for text in values.spellings):
        flags = [BOOLEANS[text.lower()] for text in values.spellings]
        return from_codes(values.name, flags, values.codes)
    return None
