"""The columns that a model reads, the answers it gives, and what counts as a value."""

from collections.abc import Collection, Hashable, Iterable
from contextlib import suppress
from decimal import Decimal
from functools import cached_property
from numbers import Integral, Real
from typing import Any, Literal

from attrs import field, frozen

from dtree_rules.errors import DtreeError
from dtree_rules.model.notation import UNKNOWN, Notation
from dtree_rules.model.numerals import EXACT_INTEGERS, as_number
from dtree_rules.model.times import Clock, as_seconds

Name = str | int
Label = str | bool | int | float
Kind = Literal["number", "category", "text", "date", "time"]
Task = Literal["classification", "regression"]


def is_gap(value: Any) -> bool:
    """Whether a value is None, NaN, or pandas' NA or NaT."""
    if value is None or type(value).__name__ in {"NAType", "NaTType"}:
        return True
    return bool(value != value)  # noqa: PLR0124 - true of every kind of NaN


def as_label(value: Any) -> Label | None:
    """A cell as plain Python, or None if it is missing. Whole numbers become ints."""
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, Hashable) and is_gap(value):
        return None
    if type(value).__name__ == "bool":  # NumPy's is no subclass of Python's
        return bool(value)
    if isinstance(value, Integral):
        return int(value)
    if isinstance(value, Real | Decimal):
        number = float(value)
        return int(number) if number.is_integer() and abs(number) < 2**63 else number
    raise DtreeError(f"{value!r} is a {type(value).__name__}, not text, a number or a boolean.")


def as_tuple(items: Iterable[Any]) -> tuple[Any, ...]:
    return tuple(items)


def sorted_labels(labels: Iterable[Label]) -> tuple[Label, ...]:
    """Numbers in order, then text in order."""
    labels = list(labels)
    numbers = sorted(label for label in labels if not isinstance(label, str))
    return (*numbers, *sorted(label for label in labels if isinstance(label, str)))


@frozen
class Feature:
    """One input column."""

    name: Name
    kind: Kind
    categories: tuple[Label, ...] = field(default=(), converter=as_tuple)
    gaps: bool = False
    """Whether training saw missing values here."""
    median: float | None = None
    """Where a test met no missing values in training, they go the way that this number goes."""
    optional: bool = False
    """Training records left this key out at times, so a row without it has a missing value."""
    ordered: bool = field(default=False, kw_only=True)
    """The categories are in an order of their own, which learned splits follow."""
    aliases: tuple[tuple[str, Label], ...] = field(default=(), converter=as_tuple, kw_only=True)
    """Other spellings, each with the category that it stands for."""
    utc: bool = field(default=False, kw_only=True)
    """The dates came with a time zone."""
    notation: Notation | None = field(default=None, eq=False, kw_only=True)

    @property
    def clock(self) -> Clock | None:
        return self.kind if self.kind in ("date", "time") else None

    @property
    def is_quantity(self) -> bool:
        """Whether the values are numbers that `AtMost` can test."""
        return self.kind not in ("category", "text")

    @cached_property
    def codes(self) -> dict[Label, int]:
        return {category: code for code, category in enumerate(self.categories)}

    @cached_property
    def canonical(self) -> dict[Label, Label]:
        return dict(self.aliases)

    def in_order(self, categories: Iterable[Label]) -> tuple[Label, ...]:
        if self.ordered:
            return tuple(sorted(categories, key=self.codes.__getitem__))
        return sorted_labels(categories)

    def spellings(self, categories: Collection[Label]) -> tuple[Label, ...]:
        """These categories and their aliases, which is what generated code must look for."""
        others = (alias for alias, category in self.aliases if category in categories)
        return (*self.in_order(categories), *others)

    @cached_property
    def takes_text(self) -> bool:
        if not self.categories:
            return self.kind != "number"
        return any(isinstance(category, str) for category in self.categories)

    @cached_property
    def takes_numbers(self) -> bool:
        if not self.categories:
            return self.kind != "text"
        return not all(isinstance(category, str) for category in self.categories)

    @cached_property
    def markers(self) -> tuple[Label, ...]:
        """Values, such as -999, that the column could hold but that were declared to be missing."""
        written = self.notation or UNKNOWN
        mark = written.decimal or "."
        found = dict.fromkeys(self._marker(cell, mark) for cell in written.missing)
        return tuple(each for each in found if each is not None and each not in self.codes)

    def _marker(self, cell: str, mark: str) -> Label | None:
        with suppress(DtreeError, OverflowError):
            if self.clock:
                return as_seconds(cell, self.clock)
            if self.takes_text:
                return None if self.kind == "text" else cell
            if (number := as_number(cell, mark)) is None or self.is_flag:
                return None
            if self.kind == "number":
                return float(number)
            if abs(number) < EXACT_INTEGERS and number == int(number):
                return int(number)
        return None

    @cached_property
    def is_flag(self) -> bool:
        return {*map(type, self.categories)} == {bool}

    def read(self, cell: Any) -> Label | None:
        """The value that conditions test. A cell of the wrong type is an error."""
        value = self._typed(cell)
        return None if value in self.markers else value

    def _typed(self, cell: Any) -> Label | None:
        if type(cell) is float and self.kind == "number":
            return None if is_gap(cell) else cell
        try:
            if self.clock:
                is_missing = isinstance(cell, Hashable) and is_gap(cell)
                return None if is_missing else as_seconds(cell, self.clock)
            value = as_label(cell)
            if value is None:
                return None
            if not (self.takes_text if isinstance(value, str) else self.takes_numbers):
                expected = "text" if self.takes_text else "numbers"
                raise DtreeError(f"expected {expected}, but got {cell!r}.")
            return float(value) if self.kind == "number" else self.canonical.get(value, value)
        except (DtreeError, OverflowError) as error:
            raise DtreeError(f"Column {self.name!r}: {error}") from None


@frozen
class Schema:
    """Every column offered in training, and the target. Regression has no classes."""

    features: tuple[Feature, ...] = field(converter=as_tuple)
    target: Name = "target"
    classes: tuple[Label, ...] = field(default=(), converter=as_tuple)

    @property
    def task(self) -> Task:
        return "classification" if self.classes else "regression"

    def require_classes(self) -> None:
        if not self.classes:
            raise DtreeError("This model predicts numbers, so it has no probabilities.")

    @cached_property
    def by_name(self) -> dict[Name, Feature]:
        return {feature.name: feature for feature in self.features}
