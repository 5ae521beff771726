"""How a column was written in the file that a model learned from."""

from typing import Literal

from attrs import field, frozen

DateOrder = Literal["dmy", "mdy", "ymd"]


@frozen(kw_only=True)
class Notation:
    """What the next file may be too short to show."""

    decimal: str | None = None
    """The decimal mark."""
    unit: str | None = None
    """The percent or currency sign beside the numbers."""
    date_order: DateOrder | None = None
    caseless: bool = False
    """Spellings that differ only in case or spacing are one category."""
    missing: tuple[str, ...] = field(default=(), converter=tuple[str, ...])
    """The cells that were declared to mean a missing value."""
