"""The nodes of a tree that is growing on an engine, and how rows find them."""

from collections.abc import Sequence
from heapq import heappop, heappush
from math import inf, nan

from attrs import define, field, frozen

from dtree_rules.engines.routes import Fork, Route
from dtree_rules.kernels.layout import Array
from dtree_rules.learning.levelwise.survey import Survey
from dtree_rules.model.nodes import refold


@frozen(eq=False)
class Split:
    column: int
    gain: float
    rows: Sequence[int]
    child_of: Array
    """By bin."""
    otherwise: int
    """The child for higher numbers or unlisted categories. After a multiway split it is spare."""
    bound: float = nan


@define(eq=False)
class Shoot:
    rows: range
    """The row numbers that the grower would give it, which settle equal gains as it does."""
    parent: "Shoot | None" = None
    depth: int = 0
    is_searched: bool = False
    split: Split | None = None
    children: list["Shoot"] = field(factory=list)

    def divide(self, split: Split) -> None:
        self.split, start = split, self.rows.start
        for rows in split.rows:
            self.children.append(Shoot(range(start, start + rows), self, self.depth + 1))
            start += rows

    @property
    def rank(self) -> tuple[float, int]:
        is_first = self.parent and self.parent.children[0] is self
        place = 2 * self.rows.stop - 1 if is_first else 2 * self.rows.start
        return -self.split.gain if self.split else inf, -place


def standing(root: Shoot, most_leaves: int | None) -> tuple[dict[Shoot, Split], list[Shoot]]:
    """The splits that the limit affords, best first, and the leaves below them."""
    splits, leaves, waiting, count = {}, [], [(root.rank, id(root), root)], 1
    while waiting:
        *_, shoot = heappop(waiting)
        if shoot.split and count + len(shoot.children) - 1 <= (most_leaves or inf):
            splits[shoot], count = shoot.split, count + len(shoot.children) - 1
            for child in shoot.children:
                heappush(waiting, (child.rank, id(child), child))
        else:
            leaves.append(shoot)
    return splits, leaves


def routing(root: Shoot, wanted: Sequence[Shoot], survey: Survey) -> Route:
    """The route to each row's place in `wanted`."""
    places, fields = {shoot: place for place, shoot in enumerate(wanted)}, list(survey.features)

    def combine(shoot: Shoot, below: Sequence[Route]) -> Route:
        if not shoot.split or len(set(below)) < 2:
            return places.get(shoot, -1)
        # No row takes the spare way of a multiway split.
        way_of = shoot.split.child_of.clip(max=len(below) - 1)
        return Fork(fields[shoot.split.column], way_of, below)

    return refold(root, lambda shoot: (shoot, () if shoot in places else shoot.children), combine)
