"""The nodes of a tree that is growing on an engine, and how rows find them."""

from collections.abc import Sequence
from heapq import heappop, heappush
from math import inf, nan

import numpy as np
from attrs import define, field, frozen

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


def routing(root: Shoot, wanted: Sequence[Shoot], survey: Survey) -> str:
    """SQL for the place in `wanted` that a row reaches, or -1."""
    places, fields = {shoot: place for place, shoot in enumerate(wanted)}, list(survey.features)

    def combine(shoot: Shoot, below: Sequence[tuple[str, str]]) -> tuple[str, str]:
        """The WHENs and the ELSE. The longest child comes last, which spares it any nesting."""
        if not shoot.split or len(set(below)) < 2:
            return "", str(places.get(shoot, -1))
        x, child_of = fields[shoot.split.column], shoot.split.child_of
        *others, last = sorted(range(len(below)), key=lambda child: len(below[child][0]))
        whens = (f"WHEN {_test(x, child_of == i)} THEN {_case(*below[i])} " for i in others)
        return "".join(whens) + below[last][0], below[last][1]

    return _case(*refold(root, lambda x: (x, () if x in places else x.children), combine))


def _case(whens: str, otherwise: str) -> str:
    return f"CASE {whens}ELSE {otherwise} END" if whens else otherwise


def _test(x: str, passes: Array) -> str:
    """Whether `x` is one of the bins that pass."""
    runs = [(np.flatnonzero(passes), ""), (np.flatnonzero(~passes), "NOT ")]
    for bins, negation in runs:
        if bins[-1] - bins[0] < len(bins):
            return f"{x} {negation}BETWEEN {bins[0]} AND {bins[-1]}"
    bins, negation = min(runs, key=lambda run: len(run[0]))
    return f"{x} {negation}IN ({', '.join(map(str, bins))})"
