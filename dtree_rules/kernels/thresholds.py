"""The number that a rule prints between two neighbouring values."""

from fractions import Fraction

import numpy as np

from dtree_rules.kernels.jit import helper, kernel
from dtree_rules.kernels.machine import fused_multiply_add
from dtree_rules.kernels.sorting import LARGEST

_LOWEST, _HIGHEST = -323, 308
_EXACT = [Fraction(10) ** exponent for exponent in range(_LOWEST, _HIGHEST + 1)]
# Each power of ten as a sum of two floats, so that a multiple rounds as its decimal would.
_POWERS = np.array([(float(power), float(power - Fraction(float(power)))) for power in _EXACT])
_MONTHS = np.arange("1900", "2200", dtype="datetime64[M]").astype("datetime64[s]").astype(float)
_MONTH = 365.2425 * 86_400 / 12


@kernel
def threshold_between(low: float, high: float, is_clock: bool) -> float:
    """Always `low <= it < high`."""
    return _round_moment(low, high) - 1 if is_clock else _short_decimal(low, high)


@helper
def _round_moment(low: float, high: float) -> float:
    """The start of a year, month, day, hour, quarter, minute or second, in (low, high]."""
    middle = (low + high + 1) / 2
    for months in (12, 1):
        nearest = np.rint((middle - _MONTHS[0]) / (_MONTH * months))
        for shift in (0, 1, -1):
            place = int(nearest + shift) * months
            if 0 <= place < len(_MONTHS) and low < _MONTHS[place] <= high:
                return float(_MONTHS[place])
    for grain in (86_400, 3600, 900, 60):
        moment: float = np.rint(middle / grain) * grain
        if low < moment <= high:
            return moment
    return float(np.floor(middle))


@helper
def _short_decimal(low: float, high: float) -> float:
    """The shortest decimal in the middle half of the gap."""
    if low == -np.inf:
        low = max(-1.0 if high == np.inf else high - max(abs(high), 1.0) * 2, -LARGEST)
    if high == np.inf:
        high = min(low + max(abs(low), 1.0) * 2, LARGEST)
    quarter, middle = high / 4 - low / 4, low / 2 + high / 2
    if quarter > 0:
        # At most one multiple of the coarser power fits, and at least one of the finer.
        coarse = min(int(np.floor(np.log10(2 * quarter))) + 1, _HIGHEST) - _LOWEST
        for power in range(coarse, max(coarse - 2, -1), -1):
            digits = np.rint(middle / _POWERS[power, 0])
            bound: float = fused_multiply_add(digits, _POWERS[power, 0], digits * _POWERS[power, 1])
            if low + quarter <= bound <= high - quarter and bound < high:
                return bound + 0.0  # never -0.0
    return low + 0.0
