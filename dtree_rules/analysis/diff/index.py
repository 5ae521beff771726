"""Finding the cubes that may meet a given one, through the bounding boxes of neighbours."""

from collections.abc import Sequence
from itertools import chain

from dtree_rules.analysis.diff.cubes import COST_OF_TIDYING, Cube, Space
from dtree_rules.model.leaf_sets import joined

_FAN_OUT = 4


class Index:
    def __init__(self, space: Space, cubes: Sequence[Cube]) -> None:
        self._space = space
        self._levels: list[list[Sequence[tuple[int, Cube]]]] = []
        while not self._levels or len(cubes) > 1:
            starts, numbered = range(0, len(cubes), _FAN_OUT), list(enumerate(cubes))
            self._levels.insert(0, [numbered[start : start + _FAN_OUT] for start in starts])
            cubes = [joined(cubes[start : start + _FAN_OUT]) for start in starts]

    def meeting(self, cube: Cube) -> list[int]:
        """Their places, in order."""
        full, guards, found = self._space.full, self._space.guards, [0]
        for level in self._levels:
            boxes = chain.from_iterable(map(level.__getitem__, found))
            found = [place for place, box in boxes if (box & cube) + full & guards == guards]
        self._space.spend(COST_OF_TIDYING * len(found))
        return found
