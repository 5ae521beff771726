"""Carrying `value <= bound` back through a function that never falls, without moving any value."""

from collections.abc import Callable

import numpy as np

from dtree_rules.kernels.layout import Array

_SIGN = np.uint64(1 << 63)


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
    low, high = (_ranks(np.full(len(bounds), end)) for end in (-np.inf, np.inf))
    high += 1
    with np.errstate(over="ignore"):
        for _ in range(64):
            middle = low + (high - low) // 2
            passes = function(_doubles(middle)) <= bounds
            low, high = np.where(passes, middle, low), np.where(passes, high, middle)
    return _doubles(low) + 0.0


def _ranks(doubles: Array) -> Array:
    """Integers in the same order as the doubles, with neighbours one apart."""
    bits = doubles.view(np.uint64)
    return np.where(bits & _SIGN, ~bits, bits | _SIGN)


def _doubles(ranks: Array) -> Array:
    return np.where(ranks & _SIGN, ranks ^ _SIGN, ~ranks).view(np.float64)
