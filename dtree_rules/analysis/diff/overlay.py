"""Two models laid over each other: the pieces of the space in which their answers differ."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain
from math import inf
from typing import NamedTuple

from dtree_rules.analysis.diff.axes import Axis
from dtree_rules.analysis.diff.cubes import Cube, Space
from dtree_rules.analysis.diff.index import Index
from dtree_rules.analysis.diff.joint import joint_schema
from dtree_rules.limits import require_at_most
from dtree_rules.model.rules import to_rules
from dtree_rules.model.schema import Label
from dtree_rules.model.tree import Tree, conditions, leaf_count

MOST_RULES = 20_000
_MERGING_EFFORT = 5_000_000
"""Merging only shortens a diff, so it stops after looking at this many pieces."""
_WORTH_A_ROUND = 20
"""It also stops once a round has saved less than one piece in this many."""


class Piece(NamedTuple):
    """The rows of a cube that are in none of the holes."""

    was: Label
    now: Label
    cube: Cube
    holes: tuple[Cube, ...]
    pairs: tuple[tuple[int, int], ...]
    """The numbers of the old and new rules that answer these rows, and no others."""


class Overlay:
    def __init__(self, old: Tree, new: Tree) -> None:
        for model in (old, new):
            require_at_most(MOST_RULES, leaf_count(model), "A model to compare", "rules")
        self.schema = joint_schema(old, new)
        self.space = Space(self.schema, chain(conditions(old), conditions(new)))
        self._old, self._new = _Side(self.space, old), _Side(self.space, new)

    def differences(self, tolerance: float) -> Iterator[Piece]:
        """A piece for each pair of rules that give some row different answers."""
        space, old, new = self.space, self._old, self._new
        for first, was in enumerate(old.answers):
            for second in new.index.meeting(old.cubes[first]):
                now = new.answers[second]
                if was == now or (tolerance and abs(float(was) - float(now)) <= tolerance):
                    continue
                cube = old.cubes[first] & new.cubes[second]
                if rest := space.left_of(cube, old.holes[first] + new.holes[second]):
                    yield Piece(was, now, rest[0], tuple(rest[1]), ((first + 1, second + 1),))

    def merged(self, pieces: Iterable[Piece]) -> list[Piece]:
        """The same rows, with pieces joined where they differ on one axis only."""
        finished: list[Piece] = []
        groups: dict[tuple[Label, Label], dict[Cube, Piece]] = defaultdict(dict)
        for piece in pieces:
            if piece.holes:
                finished.append(piece)
            else:
                groups[piece.was, piece.now][piece.cube] = piece
        effort = 0
        for group in sorted(groups.values(), key=len):
            before = inf
            while 1 < len(group) < before - len(group) // _WORTH_A_ROUND:
                before = len(group)
                for axis in self.space.axes.values():
                    if (effort := effort + len(group)) < _MERGING_EFFORT:
                        _merge_along(axis, group)
            finished += group.values()
        return finished


class _Side:
    """One model's rules as cubes. Its holes are the earlier rules that take some of its rows."""

    def __init__(self, space: Space, model: Tree) -> None:
        # Read as a tree, a list's rules also say which earlier single tests have failed.
        rules = to_rules(Tree(model.schema, model.root))
        self.answers = [rule.prediction for rule in rules]
        cubes = space.cubes(model.schema, (rule.conditions for rule in rules))
        self.index = Index(space, cubes)
        self.cubes: list[Cube] = []
        self.holes: list[list[Cube]] = []
        for place, cube in enumerate(cubes):
            earlier = [cubes[other] for other in self.index.meeting(cube) if other < place]
            narrow, holes = space.narrowed(cube, earlier) or (0, [])
            self.cubes.append(narrow)
            self.holes.append(list(holes))


def _merge_along(axis: Axis, pieces: dict[Cube, Piece]) -> None:
    mask = axis.mask
    last = {cube | mask: cube for cube in pieces}
    if len(last) == len(pieces):
        return
    alike = defaultdict(list)
    for cube in pieces.keys() - last.values():
        alike[cube | mask].append(cube)
    for key, cubes in alike.items():
        run, *others = (pieces.pop(cube) for cube in sorted([*cubes, last[key]]))
        for piece in others:
            if axis.can_state(both := run.cube | piece.cube):
                run = run._replace(cube=both, pairs=run.pairs + piece.pairs)
            else:
                pieces[run.cube], run = run, piece
        pieces[run.cube] = run
