"""What an estimator sees of one of the user's columns: a chain of rescalings and swaps."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from itertools import chain, takewhile
from math import isfinite
from typing import Any

import numpy as np
from attrs import evolve, field, frozen

from dtree_rules.errors import DtreeError
from dtree_rules.importers.bounds import before, below
from dtree_rules.kernels.layout import Array
from dtree_rules.model.schema import Feature, Label, Name, as_label, sorted_labels

KEEP = object()
UNSEEN = object()
"""Stands for every category that no swap names."""


@frozen
class Rise:
    """A function of numbers that never falls, and leaves a missing value missing."""

    function: Callable[[Array], Array]
    dtype: Any = np.float64
    """The precision that it works in."""

    def apply(self, values: Sequence[Any]) -> list[Any]:
        with np.errstate(over="ignore"):
            return list(map(as_label, self.function(np.array(values, np.float64)).tolist()))


@frozen
class Swap:
    """Replaces the values in `table`, and all others by `rest`. None is the missing value."""

    table: Mapping[Label | None, Label | None]
    rest: Any = KEEP
    categories: tuple[Label, ...] | None = field(default=None, kw_only=True)
    """What an encoder knows of its column."""
    ordered: bool = field(default=False, kw_only=True)

    def apply(self, values: Sequence[Any]) -> list[Any]:
        return [self.table.get(each, each if self.rest is KEEP else self.rest) for each in values]


def numbering(categories: Iterable[Any], unseen: int | None, *, ordered: bool = False) -> Swap:
    """Each category becomes its position."""
    labels: tuple[Any, ...] = tuple(map(as_label, categories))
    table = {label: code for code, label in enumerate(labels)} | {None: None}
    return Swap(table, unseen, categories=labels, ordered=ordered)


def own_codes(codes: Iterable[int]) -> Swap:
    """The column holds its categories' numbers already."""
    known = tuple(sorted(codes))
    return Swap({None: None} | {code: code for code in known}, -1, categories=known)


@frozen(eq=False, slots=False)
class View:
    column: int
    steps: tuple[Rise | Swap, ...] = ()
    dtype: Any = np.float64
    """What the last step gave, which decides the precision that a scaler works in."""

    def then(self, *steps: Rise | Swap) -> "View":
        return evolve(self, steps=self.steps + steps)

    def as_type(self, dtype: Any) -> "View":
        return evolve(self, dtype=dtype)

    def with_step(self, step: Swap, *, before_last: int) -> "View":
        place = len(self.steps) - before_last
        return evolve(self, steps=(*self.steps[:place], step, *self.steps[place:]))

    def seen(self, values: Sequence[Any]) -> Array:
        """The number that the estimator gets for each value, or NaN."""
        return np.array(self.apply(values), np.float64)

    def apply(self, values: Sequence[Any]) -> Sequence[Any]:
        for step in self.steps:
            values = step.apply(values)
        return values

    def bounds_before(self, bounds: Array) -> Array:
        """The same bounds on the user's column, for values that no swap touches."""
        for step in reversed(self.steps):
            if isinstance(step, Rise):
                bounds = before(step.function, bounds)
        return bounds

    @cached_property
    def cuts(self) -> list[float]:
        """In a column of numbers, where each run of swapped values begins and ends."""
        cuts = []
        for place, step in enumerate(self.steps):
            if isinstance(step, Swap) and (keys := [x for x in step.table if x is not None]):
                ends, earlier = np.array(keys, np.float64), View(self.column, self.steps[:place])
                cuts += earlier.bounds_before(np.append(below(ends), ends)).tolist()
        return cuts

    @cached_property
    def is_plain(self) -> bool:
        """Whether a bound on what is seen is always one bound on the column."""
        swaps = (step for step in self.steps if isinstance(step, Swap))
        return all(swap.rest is KEEP and swap.table.keys() == {None} for swap in swaps)

    @property
    def is_float32(self) -> bool:
        """Whether it is first rescaled in 32 bits."""
        return [step.dtype for step in self.steps if isinstance(step, Rise)][:1] == [np.float32]

    @cached_property
    def first_swaps(self) -> list[Swap]:
        """The swaps that meet the user's own values."""
        swaps = []
        for step in takewhile(lambda step: isinstance(step, Swap), self.steps):
            assert isinstance(step, Swap)
            swaps.append(step)
            if step.rest is not KEEP:
                break
        return swaps


def feature_of(name: Name, views: Sequence[View]) -> Feature:
    """A column holds categories if it is encoded, and is nowhere read as a number."""
    swaps = list(chain.from_iterable(view.first_swaps for view in views))
    named = {label for swap in swaps for label in swap.table if label is not None}
    encoders = {id(swap.categories): swap for swap in swaps if swap.categories is not None}
    named.update(*(swap.categories or () for swap in encoders.values()))
    has_text = any(isinstance(label, str) for label in named)
    if all(view.first_swaps and view.first_swaps[-1].rest is not KEEP for view in views):
        if in_order := [swap.categories or () for swap in encoders.values() if swap.ordered]:
            categories = dict.fromkeys([*in_order[0], *sorted_labels(named)])
            return Feature(name, "category", categories, ordered=True)
        if encoders or has_text:
            return Feature(name, "category", sorted_labels(named))
    if has_text:
        raise DtreeError(f"Cannot convert: {name!r} is read both as text and as numbers.")
    fills = [swap.table.get(None) for swap in swaps if swap.rest is KEEP]
    numbers = [float(fill) for fill in fills if isinstance(fill, int | float) and isfinite(fill)]
    return Feature(name, "number", median=numbers[0] if numbers else None)
