"""What a column of text means: numbers, booleans or categories."""

import re
from collections.abc import Sequence
from contextlib import suppress
from decimal import Decimal
from functools import cached_property

import numpy as np
from attrs import frozen

from dtree_rules.errors import DtreeError
from dtree_rules.model.schema import Feature, Label, Name
from dtree_rules.tables.cells import Cells, Options, literal
from dtree_rules.tables.columns import (
    EXACT_INTEGERS,
    as_categories,
    as_numbers_if_all_are,
    from_codes,
)
from dtree_rules.tables.table import Column

BOOLEANS = {"true": True, "false": False}
MARKERS = ("", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", "?", "-", ".")
"""These are missing values among numbers and booleans, but categories among text."""
MOSTLY = 0.9
"""With this share of numbers among its distinct cells, a column's text may be a slip."""

# These patterns mean the same to Python and to DuckDB. A leading zero makes a code, not a number.
INTEGER = "[+-]?(0|[1-9][0-9]*)"
CODE = "[+-]?0[0-9]+([.,][0-9]+)?"


def _number_pattern(point: str, comma: str) -> str:
    whole = f"(0|[1-9][0-9]*|[1-9][0-9]?[0-9]?([{comma}][0-9][0-9][0-9])+)"
    return f"[+-]?(({whole}([{point}][0-9]*)?|[{point}][0-9]+)(e[+-]?[0-9]+)?|inf|infinity)"


NUMBER = {".": _number_pattern(".", ","), ",": _number_pattern(",", ".")}
THOUSANDS = {".": ",", ",": "."}


@frozen
class Reader:
    """Turns the cells of one file into columns."""

    cells: Cells
    options: Options

    def infer(self, name: Name) -> Column:
        """Read a column by its own looks. A doubt is an error."""
        if numbers := self._numbers(name):
            return numbers
        column = self._words(name)
        self._check_not_mostly_numbers(column)
        return column

    def labels(self, name: Name) -> Column:
        """Read a column as categories. Doubtful numbers stay as they were typed."""
        with suppress(DtreeError):
            if numbers := self._numbers(name):
                return as_categories(numbers)
        return as_categories(self._words(name))

    def texts(self, name: Name) -> Column:
        """Read a column as text, whatever it looks like."""
        return as_categories(self.read_as(name, Feature(name, "text")))

    def read_as(self, name: Name, feature: Feature) -> Column:
        """Read a column as the kind that a model learned from."""
        if not feature.takes_text and (numbers := self._numbers(name)):
            return numbers
        spellings, codes = self.cells.distinct(self.cells.fields[name])
        known = set(feature.categories)

        def label(spelling: str) -> Label | None:
            text = self._text(spelling)
            if spelling in known and spelling.strip() not in self.options.missing:
                return spelling
            if text is None or text in known or not feature.takes_numbers:
                return text
            return _value(text, self.options.decimal or ".")

        return from_codes(name, map(label, spellings), codes)

    def _words(self, name: Name) -> Column:
        spellings, codes = self.cells.distinct(self.cells.fields[name])
        texts = [self._text(spelling) for spelling in spellings]
        words = {text.lower() for text in texts if text}.difference(MARKERS)
        if words and words <= BOOLEANS.keys():
            return from_codes(name, [BOOLEANS.get(str(text).lower()) for text in texts], codes)
        return as_numbers_if_all_are(from_codes(name, texts, codes))

    def _text(self, spelling: str) -> str | None:
        text = spelling.strip()
        return text if text and text not in self.options.missing else None

    def _numbers(self, name: Name) -> Column | None:
        """The column, if it holds numbers and nothing else but missing values."""
        field = self.cells.fields[name]
        are_integers = self._misfit(field, INTEGER) is None
        mark = "." if are_integers else self._decimal_mark(name)
        if mark is None:
            return None
        plain = field if are_integers else f"replace({field}, '{THOUSANDS[mark]}', '')"
        plain = plain if mark == "." else f"replace({plain}, ',', '.')"
        if self.options.missing:
            plain = f"if(trim({field}) IN {_sql_list(self.options.missing)}, NULL, {plain})"
        values = self.cells.array(f"coalesce(TRY_CAST({plain} AS DOUBLE), 'nan')")
        if np.isnan(values).all():
            return None
        if are_integers and (np.abs(values) >= EXACT_INTEGERS).any():
            spellings, codes = self.cells.distinct(field)
            exact = [_value(self._text(spelling) or "", mark) for spelling in spellings]
            return as_numbers_if_all_are(from_codes(name, exact, codes))
        return Column(name, values)

    def _decimal_mark(self, name: Name) -> str | None:
        """The mark with which every cell is a number, if there is one."""
        field, delimiter = self.cells.fields[name], self.cells.delimiter
        marks = self._marks_that_fit(field)
        if self.options.decimal or marks in ("", "."):
            return marks or None
        if marks == "," and delimiter != ",":  # amid commas, "1,2" may well be a list
            return marks
        example = self.cells.first(field, f"regexp_matches({field}, '[0-9][.,]')") or "."
        if marks == ".,":
            has_point = "." in example
            if has_point and delimiter == ",":
                return "."
            if len(self._marks_in_use) == 1:
                return self._marks_in_use
            if has_point and delimiter != ";" and not self._marks_in_use:
                return "."
        raise DtreeError(
            f"Column {name!r}: {example.strip()!r} can be read in more than one way. Give the "
            f"decimal mark as decimal='.' or decimal=',', or keep it with categorical=[{name!r}]."
        )

    def _marks_that_fit(self, field: str) -> str:
        marks = self.options.decimal or ".,"
        return "".join(mark for mark in marks if self._misfit(field, NUMBER[mark]) is None)

    @cached_property
    def _marks_in_use(self) -> str:
        """The decimal marks of those columns that leave no doubt."""
        fits = {self._marks_that_fit(field) for field in self.cells.fields.values()}
        return "".join(fits & {".", ","})

    def _misfit(self, field: str, pattern: str) -> str | None:
        """The first cell that neither matches the pattern nor is missing."""
        condition = rf"""
            CASE WHEN regexp_full_match({field}, '(?i)\s*({pattern})\s*') THEN false
            ELSE lower(trim({field})) NOT IN {_sql_list(MARKERS)}
                AND trim({field}) NOT IN {_sql_list(["", *self.options.missing])} END
        """
        return self.cells.first(field, condition)

    def _check_not_mostly_numbers(self, column: Column) -> None:
        """One slip would otherwise turn a measurement into thousands of categories."""
        words = [str(c) for c in column.categories or () if str(c).lower() not in MARKERS]
        sample = words[:: len(words) // 1000 + 1]
        points, commas = (_matching(NUMBER[mark], sample) for mark in ".,")
        if not words or len(points | commas) < MOSTLY * len(sample) or _matching(CODE, words):
            return
        mark = self.options.decimal or ("." if len(points) >= len(commas) else ",")
        slip = self._misfit(self.cells.fields[column.name], NUMBER[mark])
        raise DtreeError(
            f"Column {column.name!r} holds numbers, but also {slip!r}. Mend that cell, list it "
            f"in missing=, or read the column as labels with categorical=[{column.name!r}]."
        )


def _value(text: str, mark: str) -> Label | None:
    """One cell, where numbers or booleans are expected. Codes such as 007 are numbers here."""
    if text.lower() in MARKERS:
        return None
    unpadded = re.sub("^([+-]?)0+(?=[0-9])", r"\1", text)
    if re.fullmatch(INTEGER, unpadded):
        return int(Decimal(text))  # `int` alone refuses very long text
    if re.fullmatch(NUMBER[mark], unpadded, re.IGNORECASE) and THOUSANDS[mark] not in text:
        return float(text.replace(mark, "."))
    return BOOLEANS.get(text.lower(), text)


def _matching(pattern: str, words: Sequence[str]) -> set[str]:
    return set(filter(re.compile(pattern, re.IGNORECASE).fullmatch, words))


def _sql_list(texts: Sequence[str]) -> str:
    return f"({', '.join(map(literal, texts))})"
