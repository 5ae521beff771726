"""One split of a view, as conditions on the user's column."""

from collections.abc import Sequence
from itertools import groupby
from math import inf, isnan
from typing import NamedTuple

import numpy as np

from dtree_rules.importers.views import UNSEEN, View
from dtree_rules.kernels.layout import Array
from dtree_rules.model.nodes import When
from dtree_rules.model.schema import Feature
from dtree_rules.model.spans import Span

Question = tuple[float | frozenset[int], bool]
"""A bound or the codes that go left, and whether a missing value does."""


class Fork(NamedTuple):
    """The ways into each child. Either side alone settles the split."""

    left: tuple[When, ...]
    right: tuple[When, ...]
    prefers_left: bool = True
    """The left side reads better as the test."""


def forks(feature: Feature, view: View, questions: Sequence[Question]) -> list[Fork]:
    if feature.kind == "category":
        seen = view.seen([*feature.categories, UNSEEN, None])
        return [_by_category(feature, _goes_left(seen, each)) for each in questions]
    own = [inf if isinstance(test, frozenset) else test for test, _ in questions]
    bounds = view.bounds_before(np.array(own))
    ends = np.array(sorted({*view.cuts, inf} - {-inf}))
    # Between two ends the view never falls, so one more cut, at the bound, leaves uniform runs.
    at_ends, at_bounds = view.seen([*ends.tolist(), None]), view.seen(bounds.tolist())
    found = []
    for question, bound, seen in zip(questions, bounds.tolist(), at_bounds, strict=True):
        *sides, missing, side = _goes_left(np.append(at_ends, seen), question)
        runs = dict(zip(ends.tolist(), sides, strict=True))
        if bound > -inf:
            runs[bound] = side
        found.append(_by_number(feature, sorted(runs.items()), missing))
    return found


def _goes_left(seen: Array, question: Question) -> list[bool]:
    test, missing_left = question
    if isinstance(test, frozenset):
        return [each in test or (missing_left and isnan(each)) for each in seen.tolist()]
    sides: list[bool] = np.where(np.isnan(seen), missing_left, seen <= test).tolist()
    return sides


def _by_category(feature: Feature, sides: Sequence[bool]) -> Fork:
    *known, unseen, missing = sides
    listed = frozenset(
        x for x, side in zip(feature.categories, known, strict=True) if side != unseen
    )
    named = Span(only=listed, missing=missing != unseen).conditions(feature.name)
    ways = ((named,), ((~named[0],),))
    return Fork(*ways[::-1], prefers_left=False) if unseen else Fork(*ways)


def _by_number(feature: Feature, runs: Sequence[tuple[float, bool]], missing: bool) -> Fork:
    spans: dict[bool, list[Span]] = {True: [], False: []}
    above = -inf
    for side, alike in groupby(runs, lambda run: run[1]):
        at_most = max(alike)[0]
        spans[side].append(Span(above, at_most, missing=side == missing and not spans[side]))
        above = at_most
    if len(spans[True]) + len(spans[False]) == 1:
        side = bool(spans[False])
        gap = Span(only=frozenset(), missing=side == missing).conditions(feature.name)
        ways = ((gap,), ((~gap[0],),))
        return Fork(*ways) if side else Fork(*ways[::-1], prefers_left=False)
    left, right = (tuple([x.conditions(feature.name) for x in spans[s]]) for s in (True, False))
    return Fork(left, right)
