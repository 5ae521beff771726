"""How a column was written in the file that a model learned from."""

from collections.abc import Iterable
from typing import Literal

from attrs import field, frozen

DateOrder = Literal["dmy", "mdy", "ymd"]


@frozen(kw_only=True)
class Notation:
    """What the next file may be too short to show. The defaults are the usual way."""

    decimal: str | None = "."
    """The decimal mark, or None if the file did not show one."""
    unit: str | None = None
    """The percent or currency sign beside the numbers, or "*" for whichever one they have."""
    date_order: DateOrder | None = None
    exact: bool = False
    """Spellings that differ in case are different categories."""
    missing: tuple[str, ...] = field(default=(), converter=tuple[str, ...])
    """The cells that were declared to mean a missing value."""


UNKNOWN = Notation(decimal=None, exact=True)
"""What may be assumed of a column that did not come from a file."""


def common(notations: Iterable[Notation | None]) -> Notation | None:
    """What these columns suggest of another one in their file, such as the target."""
    if not (known := [each for each in notations if each]):
        return None
    decimal = "," if any(each.decimal == "," for each in known) else None
    return Notation(decimal=decimal, unit="*", missing=known[0].missing)
