"""Exactly where two trees or lists give different answers."""

from collections.abc import Iterator, Mapping
from itertools import islice
from math import inf
from typing import Any

from attrs import field, frozen

from dtree_rules.analysis.diff.cubes import Space
from dtree_rules.analysis.diff.joint import shared_stand_ins
from dtree_rules.analysis.diff.overlay import Overlay, Piece
from dtree_rules.analysis.results import MOST_PRINTED, Record, Result
from dtree_rules.compiler.text import remark_on_missing
from dtree_rules.compiler.words import phrase, plural, spell, spell_answer
from dtree_rules.errors import DtreeError
from dtree_rules.model.ensemble import one_tree
from dtree_rules.model.nodes import When
from dtree_rules.model.schema import Feature, Label, Name, Schema
from dtree_rules.model.tree import Tree

MOST_CHANGES = 250_000
_MOST_SPELLED_EXCEPTIONS = 2


@frozen(repr=False)
class Change:
    """The rows that meet all of `conditions`, and no conjunction in `unless`.

    There may be very many changes, so each is put into conditions only when asked.
    """

    _space: Space = field(eq=False)
    _piece: Piece
    rows: int | None
    """How many rows of the table it holds, if one was given."""

    @property
    def conditions(self) -> When:
        return self._space.conditions(self._piece.cube)

    @property
    def unless(self) -> tuple[When, ...]:
        """What earlier rules of a decision list take away."""
        holes = (self._space.relative(hole, self._piece.cube) for hole in self._piece.holes)
        return tuple(map(self._space.conditions, dict.fromkeys(holes)))

    @property
    def was(self) -> Label:
        return self._piece.was

    @property
    def now(self) -> Label:
        return self._piece.now

    @property
    def old_rules(self) -> tuple[int, ...]:
        return tuple(sorted({old for old, _ in self._piece.pairs}))

    @property
    def new_rules(self) -> tuple[int, ...]:
        return tuple(sorted({new for _, new in self._piece.pairs}))

    def __repr__(self) -> str:
        return f"<Change from {self.was!r} to {self.now!r}: {self.conditions}>"


@frozen(repr=False)
class Diff(Result):
    """Disjoint changes. It is false if there are none."""

    FIELDS = ("conditions", "unless", "was", "now", "old_rules", "new_rules", "rows")

    schema: Schema
    changes: tuple[Change, ...]
    rows: int | None
    """The size of the table."""
    _covered: Mapping[Name, Feature] = field(eq=False)

    def __len__(self) -> int:
        return len(self.changes)

    def __iter__(self) -> Iterator[Change]:
        return iter(self.changes)

    def __repr__(self) -> str:
        return f"<Diff for {self.schema.target!r}: {plural(len(self), 'change')}>"

    def __str__(self) -> str:
        return self.to_text(MOST_PRINTED)

    @property
    def rows_changed(self) -> int | None:
        return None if self.rows is None else sum(change.rows or 0 for change in self)

    def to_text(self, limit: int | None = None) -> str:
        """With a `limit`, only so many changes, and no long lists of exceptions."""
        if not self:
            return "The models give the same answer for every possible row."
        summary = f"The models differ in {plural(len(self), 'region')}"
        if self.rows:
            changed = self.rows_changed or 0
            summary += f", on {changed:,} of {plural(self.rows, 'row')} ({changed / self.rows:.1%})"
        shown = self.changes[:limit]
        most_exceptions = inf if limit is None else _MOST_SPELLED_EXCEPTIONS
        lines = [f"{summary}.", "", *(self._line(change, most_exceptions) for change in shown)]
        if rest := self.changes[len(shown) :]:
            rows = f", on {plural(sum(x.rows or 0 for x in rest), 'row')}" if self.rows else ""
            lines.append(f"... and {len(rest):,} more{rows}")
        named = {each.feature for change in shown for each in change.conditions}
        if covered := {name: each for name, each in self._covered.items() if name in named}:
            lines += ["", remark_on_missing(covered)]
        return "\n".join(lines)

    def records(self) -> list[Record]:
        return [dict(zip(self.FIELDS, self._cells(change), strict=True)) for change in self]

    def to_dict(self) -> Record:
        counts = {"rows": self.rows, "rows_changed": self.rows_changed}
        return {"equivalent": not self, **counts, "changes": self.records()}

    def _cells(self, change: Change) -> Iterator[Any]:
        yield phrase(self.schema, change.conditions)
        yield " or ".join(f"({phrase(self.schema, when)})" for when in change.unless)
        yield from (change.was, change.now, [*change.old_rules], [*change.new_rules], change.rows)

    def _line(self, change: Change, most_exceptions: float) -> str:
        where = phrase(self.schema, change.conditions, self._covered) or "always"
        if len(unless := change.unless) > most_exceptions:
            where += ", unless an earlier rule fires"
        elif unless:
            holes = (phrase(self.schema, when) for when in unless)
            where += f", unless {', or '.join(holes)}"
        was, now = spell_answer(self.schema, change.was), spell_answer(self.schema, change.now)
        if was == now:
            was, now = spell(change.was), spell(change.now)
        remarks = [] if change.rows is None else [plural(change.rows, "row")]
        remarks.append(f"old {_numbers(change.old_rules)}, new {_numbers(change.new_rules)}")
        return f"{where}: was {was}, now {now}  ({'; '.join(remarks)})"


def equivalent(a: Tree, b: Tree, *, tolerance: float = 0.0) -> bool:
    """Whether two trees or lists give the same label or number for every possible row.

    Numbers that are at most `tolerance` apart count as the same.
    """
    return not any(_overlay(a, b, tolerance, "equivalent").differences(tolerance))


def diff(old: Tree, new: Tree, data: Any = None, *, tolerance: float = 0.0) -> Diff:
    """The regions in which the answers differ. Those with most rows of `data` come first."""
    overlay = _overlay(old, new, tolerance, "diff")
    pieces = list(islice(overlay.differences(tolerance), MOST_CHANGES + 1))
    if len(pieces) > MOST_CHANGES:
        raise DtreeError(
            f"The models differ in over {MOST_CHANGES:,} regions, which is the limit. "
            "Compare their predictions on a table instead."
        )
    space, pieces = overlay.space, overlay.merged(pieces)
    pieces.sort(key=lambda x: (space.awkwardness(x.cube), len(x.holes), x.pairs[0]))
    if data is None:
        total, changes = None, [Change(space, piece, None) for piece in pieces]
    else:
        from dtree_rules.analysis.evaluation.scoring import rows_by_rules

        rows = rows_by_rules(old, new, data)
        changes = [Change(space, x, sum([rows.get(pair, 0) for pair in x.pairs])) for x in pieces]
        changes.sort(key=lambda change: change.rows or 0, reverse=True)
        total = sum(rows.values())
    return Diff(overlay.schema, tuple(changes), total, shared_stand_ins(old, new))


def _overlay(old: Tree, new: Tree, tolerance: float, job: str) -> Overlay:
    old, new = one_tree(old, job), one_tree(new, job)
    if not tolerance >= 0 or (tolerance and old.schema.classes):
        raise DtreeError("A tolerance is for models that predict numbers, and must be 0 or more.")
    return Overlay(old, new)


def _numbers(rules: tuple[int, ...]) -> str:
    shown = "+".join(map(str, rules[:4])) + "+..." * (len(rules) > 4)
    return f"rule{'s' * (len(rules) > 1)} {shown}"
