"""What a check found."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from attrs import frozen

from dtree_rules.analysis.verify.rows import Row
from dtree_rules.compiler.words import listing, plural, spell
from dtree_rules.model.schema import Label, is_gap

MOST_PRINTED = 20


class Mismatch(NamedTuple):
    row: Row
    expected: Any
    """The model's label, number, shares or rule."""
    found: Any
    """The other's, or the error that it raised."""

    def __str__(self) -> str:
        cells = ", ".join(f"{spell(name)}={_shown(cell)}" for name, cell in self.row.items())
        return f"{_shown(self.found)}, not {_shown(self.expected)}, for {cells or 'any row'}"


@frozen(repr=False)
class Verification:
    """True if rows were compared and none differs, so `assert verify(...)` is a test."""

    compared: int
    differing: int
    mismatches: tuple[Mismatch, ...]
    """The first thousand rows that differ."""
    rejected: Mapping[str, int]
    """The rows that the other side refused, by what they held. They are not among `compared`."""
    ties: int = 0
    """Rows whose label differs only because two classes are level, to the source's precision."""
    edit: str | None = None
    """The first number or text of a generated ensemble that is not the model's."""

    def __bool__(self) -> bool:
        return bool(self.compared) and not (self.differing or self.edit)

    def __repr__(self) -> str:
        return "\n".join(self._lines())

    def _lines(self) -> Iterator[str]:
        rows = plural(self.compared, "row")
        if self.differing:
            yield f"The answers differ on {self.differing:,} of {rows}. The other side gives:"
            yield from (f"  {mismatch}" for mismatch in self.mismatches[:MOST_PRINTED])
            if self.differing > MOST_PRINTED:
                yield f"  and so on, for {plural(self.differing - MOST_PRINTED, 'more row')}."
        elif self.edit:
            yield f"The answers agree on {rows}, but other rows may differ."
        else:
            yield f"The answers agree on {rows}." if self.compared else "No row could be compared."
        if self.edit:
            yield self.edit
        if self.ties:
            yield f"On {plural(self.ties, 'row')}, two classes tie and each side picks its own."
        if self.rejected:
            parts = (f"{plural(count, 'row')} with {why}" for why, count in self.rejected.items())
            yield f"Not compared, as the other side rejects them: {listing(parts)}."


def _shown(value: Any) -> str:
    if isinstance(value, Exception):
        return repr(value)
    if isinstance(value, tuple):
        return f"({', '.join(map(_shown, value))})"
    return spell(value) if isinstance(value, Label) and not is_gap(value) else str(value)
