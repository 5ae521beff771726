"""Reading a column as a model's feature was read in training, however little it shows."""

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property

from attrs import frozen

from dtree_rules.errors import DtreeError
from dtree_rules.model import numerals
from dtree_rules.model.notation import UNKNOWN
from dtree_rules.model.schema import Feature, Label, Name
from dtree_rules.model.times import iso
from dtree_rules.notices import log
from dtree_rules.tables.categories import folded, spaced
from dtree_rules.tables.columns import as_categories, from_codes
from dtree_rules.tables.dates import is_moment, read_moments
from dtree_rules.tables.habit import Habit
from dtree_rules.tables.meaning import Reader, is_number
from dtree_rules.tables.spellings import BOOLEANS, MARKERS, Spelt
from dtree_rules.tables.table import Column, look_up

_LOST_BY_PANDAS = {"NA", "N/A", "n/a", "#N/A", "#NA", "<NA>", "NULL", "null", "NaN", "nan", "None"}


def read_as(feature: Feature, spelt: Spelt, reader: Reader) -> Column:
    notation = feature.notation or UNKNOWN
    if notation.missing:
        spelt = spelt.without(notation.missing)
    if feature.kind == "number":
        return reader.quantities(spelt.values(), notation)
    if feature.clock:
        return _moments(feature, spelt.values(), reader)
    label = _labeller(feature, reader.habit)
    return from_codes(spelt.name, map(label, spelt.spellings), spelt.codes)


def as_if_from_a_file(feature: Feature, column: Column, is_from_pandas: bool) -> Column:
    """A data frame's column, for a feature that came from a file. The frame's own reader may have
    left text that we would have parsed, or parsed what we would have left."""
    notation = feature.notation or UNKNOWN
    if feature.is_quantity and not any(isinstance(x, str) for x in column.categories or ()):
        return column
    column = as_categories(column)
    if is_from_pandas and feature.kind == "category" and column.gaps():
        column = _with_what_pandas_lost(feature, column)
    labels = column.categories or ()
    if all(label in feature.codes for label in labels):
        return column
    mark = notation.decimal or "."
    texts = [repr(x).replace(".", mark) if type(x) is float else str(x) for x in labels]
    were_parsed = not all(isinstance(label, str) for label in labels)
    habit = Habit(notation.decimal, None if were_parsed else "\t")
    return read_as(feature, Spelt(column.name, texts, column.codes()), Reader(habit, None))


def with_iso_forms(missing: Collection[str], column: Column) -> list[str]:
    """If 31/12/9999 is missing, so is that date in a database."""
    cells, order = [*missing], (column.notation or UNKNOWN).date_order
    for cell in missing if column.clock else ():
        with suppress(DtreeError):
            if (found := read_moments(column.name, [cell], order)) and found.clock == column.clock:
                cells.append(iso(found.seconds[0], found.clock))
    return list(dict.fromkeys(cells))


def refuse_bare_shares(
    features: Sequence[Feature], sample: Mapping[Name, Sequence[str | None]]
) -> None:
    for name in (f.name for f in features if f.notation and f.notation.unit == "%"):
        if any(cell and "%" not in cell and is_number(cell) for cell in sample.get(name, ())):
            raise DtreeError(
                f"Column {name!r} was learned from text such as 80%, which a workbook may store "
                "as 0.8. Save the sheet as CSV, where each cell is as it is shown."
            )


def _with_what_pandas_lost(feature: Feature, column: Column) -> Column:
    labels = column.categories or ()
    if not (lost := sorted(_LOST_BY_PANDAS.intersection(feature.categories).difference(labels))):
        return column
    is_sure = len(lost) == 1 and not feature.gaps
    outcome = ", so its gaps are taken for that" if is_sure else ""
    advice = "Give read_csv keep_default_na=False and na_values=['']."
    message = "pandas reads %r as missing, but in %r it is a category%s. %s"
    log.warning(message, lost[0], feature.name, outcome, advice)
    return from_codes(column.name, [lost[0], *labels], column.codes() + 1) if is_sure else column


def _moments(feature: Feature, values: Spelt, reader: Reader) -> Column:
    order = reader.date_order or (feature.notation and feature.notation.date_order)
    found = read_moments(values.name, values.spellings, order or None)
    if found and found.clock == feature.clock:
        return Column(values.name, look_up(found.seconds, values.codes), clock=feature.clock)
    texts = sorted(values.spellings, key=is_moment)  # so that the error names a cell at fault
    seconds = {text: feature.read(text) for text in texts}
    by_code = map(seconds.get, values.spellings)
    return Column(values.name, look_up(by_code, values.codes), clock=feature.clock)


def _labeller(feature: Feature, habit: Habit) -> Callable[[str], Label | None]:
    notation = feature.notation or UNKNOWN
    mark = habit.given or notation.decimal or habit.sure or "."
    by_looks = _Matcher(feature, spaced if notation.exact else folded)
    by_value = _Matcher(feature, lambda text: _typed_value(text, mark))

    def label(spelling: str) -> Label | None:
        text = spelling.strip()
        if spelling in feature.codes or spelling in feature.canonical:
            return spelling
        if not text or text in feature.codes:
            return text or None
        if feature.notation and (found := by_looks.find(text)) is not None:
            return found
        if feature.takes_numbers:
            is_typed = habit.delimiter is None and not habit.given and "," not in text
            return _value(text, "." if is_typed else mark)
        if habit.delimiter is None and feature.notation and (found := by_value.find(text)):
            return found  # such as the 1234 that a spreadsheet made of 01234
        return text

    return label


@frozen
class _Matcher:
    """Finds the one category that has the same key as a text."""

    feature: Feature
    key: Callable[[str], Hashable]

    @cached_property
    def groups(self) -> dict[Hashable, list[str]]:
        groups = defaultdict(list)
        for category in self.feature.categories:
            if isinstance(category, str):
                groups[self.key(category)].append(category)
        return groups

    def find(self, text: str) -> str | None:
        found = self.groups.get(self.key(text), [])
        if found[1:]:
            raise DtreeError(
                f"Column {self.feature.name!r}: {text} could be the category {found[0]!r} or "
                f"{found[1]!r}. Give the column as text, spelt as it was in training."
            )
        return found[0] if found else None


def _typed_value(text: str, mark: str) -> Hashable:
    """What another reader would make of a cell. True is not 1 here."""
    value: Hashable = _value(text, mark)
    if isinstance(value, str):
        with suppress(DtreeError):
            if found := read_moments("", [text]):
                return found.clock, found.seconds[0]
    return text if value is None else (isinstance(value, bool), value)


def _value(text: str, mark: str) -> Label | None:
    """One cell, where numbers or booleans are expected."""
    if text.lower() in MARKERS:
        return None
    number = numerals.as_number(text, mark)
    return BOOLEANS.get(text.lower(), text) if number is None else number
