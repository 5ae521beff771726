"""The fewest changes to a row that give another answer.

The search goes down the tree, always on from the region that is cheapest to reach. Narrowing a
region never makes it cheaper, so the first leaf that it accepts is the nearest.
"""

from collections.abc import Hashable, Iterator, Mapping
from heapq import heappop, heappush
from itertools import count
from typing import NamedTuple

from dtree_rules.analysis.explain.moves import Move, Mover
from dtree_rules.errors import DtreeError
from dtree_rules.model.answering import Values
from dtree_rules.model.nodes import Branch, Leaf, Node, When
from dtree_rules.model.schema import Label, Name
from dtree_rules.model.spans import Region, child_regions, conditions_of, within
from dtree_rules.model.summaries import answer
from dtree_rules.model.tree import Tree

MOST_WAYS = 3
MOST_REGIONS = 20_000
Moves = Mapping[Name, Move]


class _Place(NamedTuple):
    node: Node
    region: Region
    avoided: tuple[When, ...]
    """Earlier conjunctions that must fail, which no region can express."""
    tried: set[Hashable]
    """The narrower regions of this leaf that have been offered already."""


def ways_out(model: Tree, values: Values, given: Label) -> Iterator[tuple[When, Values]]:
    """The conditions of each way to another answer, with the nearest row that meets them.

    After the best come those that change as few other columns. If the best needs a missing value
    or an unseen category, the best that does not comes next, however many it changes.
    """
    search = _Search(model, values, given)
    real: list[set[Name]] = []
    found = 0
    while search.queue and found < MOST_WAYS:
        if search.detours > MOST_REGIONS:
            if found:
                return
            raise DtreeError(
                "These rules overlap in too many ways to find the fewest changes: "
                f"the limit is {MOST_REGIONS:,} regions."
            )
        *_, place, moves = heappop(search.queue)
        is_real = all(move.is_real for move in moves.values())
        if real and (len(moves) > len(real[0]) or found > len(real)):
            return
        if (is_real or not found) and search.settles(place, moves) and set(moves) not in real:
            found += 1
            real += [set(moves)] * is_real
            spans = {name: moves[name].span for name in values if name in moves}
            yield conditions_of(spans), search.moved(moves)


class _Search:
    def __init__(self, model: Tree, values: Values, given: Label) -> None:
        self._schema, self._values, self._given = model.schema, values, given
        self._mover, self._ties = Mover(model, values), count()
        self.detours = 0
        self.queue: list[tuple[int, int, float, int, _Place, Moves]] = []
        self._offer(_Place(model.root, {}, (), set()))

    def moved(self, moves: Moves) -> Values:
        return {**self._values, **{name: move.value for name, move in moves.items()}}

    def settles(self, place: _Place, moves: Moves) -> bool:
        """Whether the moves surely lead to this leaf. If not, offers the places beyond it."""
        node, region, avoided, tried = place
        if isinstance(node, Branch):
            *regions, rest = child_regions(region, node)
            for case, inside in zip(node.cases, regions, strict=True):
                self._offer(_Place(case.then, inside, avoided, set()))
                avoided += (case.when,) * (len(case.when) > 1)
            self._offer(_Place(node.otherwise, rest, avoided, set()))
            return False
        obstacle = self._obstacle(avoided, moves)
        for condition in obstacle:
            narrower = within(region, [~condition])
            if (key := frozenset(narrower.items())) not in tried:
                tried.add(key)
                self.detours += 1
                self._offer(place._replace(region=narrower))
        return not obstacle

    def _obstacle(self, avoided: tuple[When, ...], moves: Moves) -> When:
        """The first conjunction that some way of making the moves would meet."""
        moved, features = self.moved(moves), self._schema.by_name
        free = {name: move.span for name, move in moves.items() if features[name].kind != "text"}
        for when in avoided:
            if all(each.holds(moved) for each in when if each.feature not in free):
                spans = within(free, [each for each in when if each.feature in free])
                if not any(span.is_empty for span in spans.values()):
                    return when
        return ()

    def _offer(self, place: _Place) -> None:
        if isinstance(place.node, Leaf) and answer(self._schema, place.node.summary) == self._given:
            return
        moves = {}
        for name, span in place.region.items():
            if not self._mover.fits(name, span):
                if not (move := self._mover.move(name, span)):
                    return
                moves[name] = move
        unreal = sum(not move.is_real for move in moves.values())
        distance = sum(move.distance for move in moves.values())
        heappush(self.queue, (len(moves), unreal, distance, next(self._ties), place, moves))
