"""How a column was written in the file that a model learned from."""

from attrs import field, frozen


@frozen
class Notation:
    """What the next file may be too short to show."""

    decimal: str | None = None
    """The decimal mark."""
    date_format: str | None = None
    missing: tuple[str, ...] = field(default=(), converter=tuple[str, ...])
    """The cells that were declared to mean a missing value."""
