"""What a caller may say about a file. None leaves a thing to be worked out."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, get_args

from attrs import field, frozen

from dtree_rules.errors import DtreeError, require_whole
from dtree_rules.model.notation import DateOrder
from dtree_rules.model.schema import Name
from dtree_rules.tables.frames import among


def _as_cells(given: Any) -> tuple[str, ...]:
    cells = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    return tuple(str(cell).strip() for cell in cells)


def _as_names(given: Any) -> tuple[Name, ...]:
    return (given,) if isinstance(given, str | int) else tuple(given)


@frozen(kw_only=True)
class Options:
    """Where the table is, and how its cells are written."""

    sheet: str | int | None = None
    columns: Sequence[Name] | None = None
    encoding: str | None = None
    delimiter: str | None = None
    quote: str | None = None
    skip: int | None = None
    header_rows: int | None = None
    footer: int | None = None
    decimal: str | None = None
    date_order: DateOrder | None = None
    missing: tuple[str, ...] = field(default=(), converter=_as_cells)

    def __attrs_post_init__(self) -> None:
        marks = [mark for mark in (self.delimiter, self.quote or None) if mark is not None]
        if any(len(mark.encode()) != 1 or mark in "\0\r\n" for mark in marks):
            raise DtreeError("delimiter= and quote= each take one ASCII character.")
        if self.delimiter == (self.quote or '"'):
            raise DtreeError("delimiter= and quote= must differ.")
        if self.decimal not in (None, ".", ","):
            raise DtreeError(f"decimal= takes '.' or ',', not {self.decimal!r}.")
        if self.date_order not in (None, *get_args(DateOrder)):
            raise DtreeError(f"date_order= takes 'dmy', 'mdy' or 'ymd', not {self.date_order!r}.")
        for option, least in {"skip": 0, "header_rows": 1, "footer": 0}.items():
            if (count := getattr(self, option)) is not None:
                require_whole(f"{option}=", count, least=least)
        if self.columns is not None and (isinstance(self.columns, str) or not len(self.columns)):
            raise DtreeError("columns= takes a list with a name for each column.")

    def refuse(self, form: str, *options: str) -> None:
        for option in options:
            if getattr(self, option) is not None:
                raise DtreeError(f"{option}= does not apply to {form} files.")


@frozen(kw_only=True)
class Roles:
    """What particular columns mean."""

    ignore: tuple[Name, ...] = field(default=(), converter=_as_names)
    categorical: tuple[Name, ...] = field(default=(), converter=_as_names)
    numeric: tuple[Name, ...] = field(default=(), converter=_as_names)
    text: tuple[Name, ...] = field(default=(), converter=_as_names)
    exact: tuple[Name, ...] = field(default=(), converter=_as_names)
    caseless: tuple[Name, ...] = field(default=(), converter=_as_names)
    ordered: Mapping[Name, Iterable[Any]] = field(factory=dict)

    def check(self, names: Collection[Name]) -> None:
        is_mapping = isinstance(self.ordered, Mapping)
        if not is_mapping or any(isinstance(order, str) for order in self.ordered.values()):
            raise DtreeError("ordered= takes a list for each column: {'size': ['S', 'M', 'L']}.")
        labels = [*self.categorical, *self.text, *self.ordered]
        among(names, [*labels, *self.ignore, *self.numeric, *self.exact, *self.caseless])
        for name in set(self.numeric).intersection(labels):
            raise DtreeError(f"Column {name!r} is in numeric=, so it cannot also hold labels.")
        for name in set(self.exact).intersection(self.caseless):
            raise DtreeError(f"Column {name!r} is in both exact= and caseless=.")
