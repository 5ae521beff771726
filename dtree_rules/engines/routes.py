"""The way from a row's bins to its node, in the two forms of SQL that suit the engines."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
from attrs import frozen

from dtree_rules.model.nodes import refold
from dtree_rules.tables.table import Indices

Route: TypeAlias = "Fork | int"
"""A number ends the route. It is the node's, or -1 for a row that is not wanted."""


@frozen(eq=False)
class Fork:
    field: str
    way_of: Indices
    """By bin."""
    ways: Sequence[Route]


class Level(NamedTuple):
    """A row at place `i` moves to `following[starts[i] + bin]`, by its bin in `fields[i]`."""

    fields: list[str | None]
    starts: list[int]
    following: list[int]


def as_levels(route: Route) -> Iterator[Level]:
    """Tables that lead from place 0 to the node's number."""
    places = [route]
    while places:
        below: dict[Route, int] = {}
        fields, starts, following = list[str | None](), [], list[int]()
        is_last = not any(isinstance(place, Fork) for place in places)
        for place in places:
            starts.append(len(following))
            if isinstance(place, Fork):
                ways = np.array([below.setdefault(way, len(below)) for way in place.ways])
                fields.append(place.field)
                following += ways[place.way_of].tolist()
            else:
                fields.append(None)
                following.append(place if is_last else below.setdefault(place, len(below)))
        yield Level(fields, starts, following)
        places = list(below)


def as_case(route: Route) -> str:
    def combine(place: Route, below: Sequence[tuple[str, str]]) -> tuple[str, str]:
        """The WHENs and the ELSE. The longest way comes last, which spares it any nesting."""
        if not isinstance(place, Fork):
            return "", str(place)
        *others, last = sorted(range(len(below)), key=lambda way: len(below[way][0]))
        x, way_of = place.field, place.way_of
        whens = (f"WHEN {_test(x, way_of == way)} THEN {_case(*below[way])} " for way in others)
        return "".join(whens) + below[last][0], below[last][1]

    return _case(*refold(route, lambda place: (place, getattr(place, "ways", ())), combine))


def _case(whens: str, otherwise: str) -> str:
    return f"CASE {whens}ELSE {otherwise} END" if whens else otherwise


def _test(x: str, passes: np.typing.NDArray[np.bool_]) -> str:
    """Whether `x` is one of the bins that pass."""
    runs = [(np.flatnonzero(passes), ""), (np.flatnonzero(~passes), "NOT ")]
    for bins, negation in runs:
        if bins[-1] - bins[0] < len(bins):
            return f"{x} {negation}BETWEEN {bins[0]} AND {bins[-1]}"
    bins, negation = min(runs, key=lambda run: len(run[0]))
    return f"{x} {negation}IN ({', '.join(map(str, bins))})"
