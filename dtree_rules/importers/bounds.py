"""Carrying `value <= bound` back through a function that never falls, without moving any value."""

from collections.abc import Callable

import numpy as np

from dtree_rules.kernels.ensembles import in_order
from dtree_rules.kernels.layout import Array


def below(bounds: Array) -> Array:
    """The bounds that make `<=` mean `<`."""
    with np.errstate(over="ignore"):
        lower: Array = np.nextafter(bounds, -np.inf)
    return lower


def as_float32(values: Array) -> Array:
    with np.errstate(over="ignore"):
        return values.astype(np.float32).astype(np.float64)


def before_float32(bounds: Array) -> Array:
    """The largest doubles that are at most these bounds once rounded to 32 bits."""
    with np.errstate(over="ignore"):
        low = bounds.astype(np.float32)
        low = np.where(low > bounds, below(low), low)
        high = np.nextafter(low, np.float32(np.inf))
    # Rounding treats infinity as if it were the next float in line.
    middle = np.array([low, high], np.float64).clip(-(2.0**128), 2.0**128).mean(axis=0)
    middle = np.where(as_float32(middle) <= bounds, middle, below(middle))
    return np.where(np.isinf(bounds), bounds, middle)


def before(function: Callable[[Array], Array], bounds: Array) -> Array:
    """The largest doubles that the function maps to at most these bounds, or -inf.

    Bisection runs the function's own arithmetic, where algebra would round in other places.
    """
    low, high = (in_order(np.full(len(bounds), end).view(np.int64)) for end in (-np.inf, np.inf))
    high += 1
    with np.errstate(over="ignore"):
        for _ in range(64):
            middle = (low & high) + ((low ^ high) >> 1)  # their sum may overflow
            passes = function(in_order(middle).view(np.float64)) <= bounds
            low, high = np.where(passes, middle, low), np.where(passes, high, middle)
    found: Array = in_order(low).view(np.float64) + 0.0
    return found
