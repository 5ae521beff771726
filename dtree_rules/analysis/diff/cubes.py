"""Sets of rows as ints, so that two can be intersected with one `&`.

A cube holds the allowed values of every axis side by side, with a clear guard bit above each.
Adding the full cube carries into the guard of each axis that has a value left.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import chain

from dtree_rules.analysis.diff.axes import HAS, LACKS, MISSING, Axis
from dtree_rules.errors import DtreeError
from dtree_rules.model.conditions import AtMost, Condition, HasWord
from dtree_rules.model.leaf_sets import joined, members
from dtree_rules.model.nodes import When
from dtree_rules.model.schema import Name, Schema
from dtree_rules.model.spans import conditions_of, within
from dtree_rules.model.texts import is_unspaced

Cube = int
Rest = tuple[Cube, Sequence[Cube]]
"""The rows of a cube that are in none of some others, its holes."""
MOST_STEPS = 50_000_000
"""Whether overlapping rules leave any row over is NP-complete, so the search has an end."""
_WORTH_TIDYING = 40
COST_OF_TIDYING = 5
_TRIES = 8


class Space:
    """Every possible row, as far as some conditions can tell rows apart."""

    def __init__(self, schema: Schema, conditions: Iterable[Condition]) -> None:
        bounds: dict[Name, dict[str | None, set[float]]] = defaultdict(lambda: defaultdict(set))
        for condition in conditions:
            own = bounds[condition.feature]
            own[None] |= {condition.test.bound} if isinstance(condition.test, AtMost) else set()
            own.setdefault(_word(condition), set())
        self.axes: dict[tuple[Name, str | None], Axis] = {}
        self._by_guard: dict[int, Axis] = {}
        self._texts: list[_Text] = []
        shift = 0
        for name, feature in schema.by_name.items():
            for word, cuts in bounds[name].items():
                axis = self.axes[name, word] = Axis(feature, word, cuts, shift)
                shift = axis.guard.bit_length()
                self._by_guard[shift - 1] = axis
            if feature.kind == "text":
                self._texts.append(_Text([self.axes[name, word] for word in bounds[name]]))
        self.full = joined(axis.mask for axis in self.axes.values())
        self.guards = joined(axis.guard for axis in self.axes.values())
        self._values = self.full ^ joined(MISSING << axis.shift for axis in self.axes.values())
        self._steps = 0

    def cubes(self, schema: Schema, whens: Iterable[When]) -> list[Cube]:
        """The rows that meet each of these conjunctions from a model with this schema."""

        @cache
        def barred(condition: Condition) -> int:
            axis = self.axes[condition.feature, _word(condition)]
            allowed = axis.allowed_by(condition, schema.by_name[condition.feature])
            return (axis.full ^ allowed) << axis.shift

        return [self.full ^ joined(map(barred, when)) for when in whens]

    def conditions(self, cube: Cube) -> When:
        axes = self.axes_in(self.full ^ cube)
        found = tuple(chain.from_iterable([axis.conditions(cube) for axis in axes]))
        return conditions_of(within({}, found)) if self._texts else found

    def relative(self, hole: Cube, cube: Cube) -> Cube:
        """The hole without its limits on the axes where the cube already keeps within them."""
        return hole | self.full ^ joined(axis.mask for axis in self.axes_in(cube & ~hole))

    def axes_in(self, bits: int) -> list[Axis]:
        return [self._by_guard[place] for place in members(bits + self.full & self.guards)][::-1]

    def has_rows(self, cube: Cube) -> bool:
        if cube + self.full & self.guards != self.guards:
            return False
        return not self._texts or all(text.is_possible(cube) for text in self._texts)

    def awkwardness(self, cube: Cube) -> tuple[bool, int]:
        """Whether the cube needs a missing value, and how many axes it limits."""
        needs_a_gap = (cube & self._values) + self.full & self.guards != self.guards
        return needs_a_gap, ((self.full ^ cube) + self.full & self.guards).bit_count()

    def left_of(self, cube: Cube, holes: Sequence[Cube]) -> Rest | None:
        """What the holes leave of a cube. None if that is no row at all."""
        if not holes:
            return (cube, ()) if self.has_rows(cube) else None
        holes = self._meeting(cube, holes)
        rest = self.narrowed(cube, holes) if len(holes) <= _WORTH_TIDYING else (cube, holes)
        return rest if rest and (self._finds_a_row(*rest) or self._has_a_row(*rest)) else None

    def narrowed(self, cube: Cube, holes: Sequence[Cube]) -> Rest | None:
        """The same rows with fewer holes. None if there plainly are none.

        A hole that spans the cube on all axes but one is cut off along that axis.
        """
        before = None
        while cube != before:
            before, kept = cube, []
            for hole in self._meeting(cube, holes):
                if self.has_rows(inside := cube & hole):
                    if inside == cube:
                        return None
                    beyond = (cube ^ inside) + self.full & self.guards
                    axis = self._by_guard[beyond.bit_length() - 1]
                    if beyond == axis.guard and axis.can_state(cube ^ inside):
                        cube ^= inside & axis.mask
                    else:
                        kept.append(hole)
            self.spend(COST_OF_TIDYING * len(kept))
            holes = kept
        return (cube, holes) if self.has_rows(cube) else None

    def spend(self, steps: int) -> None:
        self._steps += steps
        if self._steps > MOST_STEPS:
            raise DtreeError(
                "These rules overlap in too many ways to compare: "
                f"the limit is {MOST_STEPS:,} steps of search."
            )

    def _meeting(self, cube: Cube, holes: Sequence[Cube]) -> list[Cube]:
        self.spend(len(holes))
        full, guards = self.full, self.guards
        return [hole for hole in holes if (cube & hole) + full & guards == guards]

    def _finds_a_row(self, whole: Cube, holes: Sequence[Cube]) -> bool:
        """Steps aside from each hole in turn. One that blocks the way goes first the next time."""
        full, guards, axes = self.full, self.guards, self._by_guard
        for _ in range(_TRIES):
            cube = whole
            for hole in holes:
                if (inside := cube & hole) + full & guards == guards:
                    if inside == cube:
                        holes = [hole, *holes]
                        break
                    cube ^= inside & axes[((cube ^ inside) + full & guards).bit_length() - 1].mask
            else:
                return self.has_rows(cube)
        return False

    def _has_a_row(self, cube: Cube, holes: Sequence[Cube]) -> bool:
        """The full search, as DPLL does it."""
        pending = [(cube, holes)]
        while pending:
            if rest := self.narrowed(*pending.pop()):
                cube, holes = rest
                if not holes:
                    return True
                for axis in self.axes_in(cube & ~holes[0]):
                    pending.append((cube & ~(holes[0] & axis.mask), holes[1:]))
                    cube &= holes[0] | ~axis.mask
        return False


class _Text:
    """The axes of one text are not independent."""

    def __init__(self, axes: Sequence[Axis]) -> None:
        self._missing = joined(MISSING << axis.shift for axis in axes)
        self._values = joined(axis.mask for axis in axes) ^ self._missing
        self._guards = joined(axis.guard for axis in axes)
        chinese = {axis.word: axis.shift for axis in axes if axis.word and is_unspaced(axis.word)}
        self._nested = [
            LACKS << chinese[long] | HAS << chinese[short]
            for long in chinese
            for short in chinese
            if short in long and short != long
        ]
        """No text has a Chinese word and lacks one inside it, so one of these two bits is set."""

    def is_possible(self, cube: Cube) -> bool:
        if cube & self._missing == self._missing:
            return True
        has_values = (cube & self._values) + self._values & self._guards == self._guards
        return has_values and all(cube & bits for bits in self._nested)


def _word(condition: Condition) -> str | None:
    return condition.test.word if isinstance(condition.test, HasWord) else None
