"""Whether a rule behaves on a table as it did in training.

Each test gives a surprise: about minus the logarithm of a bound on its p-value. A rule is flagged
if that passes a bar which rises with the number of rules, as in Bonferroni's correction, and the
change is large enough to matter. A rule's conditions were chosen to suit its training rows, so
its training figures are first made worse by a row for each condition.
"""

from collections.abc import Iterator
from math import exp, log, sqrt
from typing import NamedTuple

from dtree_rules.model.summaries import ClassCounts, Mean

FALSE_ALARM_RATE = 0.05
"""The aim for the chance of any flag at all, on a table like the training one."""
LEAST_RATIO = 1.2
"""Of coverage or of error."""
LEAST_PRECISION_DROP = 0.02
LEAST_BIAS = 0.2
"""As a share of the error."""
FEWEST_ROWS_FOR_ERRORS = 30
Z = 1.959964
"""Intervals hold 95%."""

Interval = tuple[float, float]


class Errors(NamedTuple):
    """A rule's rows, and the sums of the first, second and fourth powers of their errors."""

    rows: int
    total: float
    squares: float
    fourths: float

    @property
    def rmse(self) -> float:
        return sqrt(self.squares / self.rows)

    @property
    def tails(self) -> float:
        """The relative variance of a squared error, at least that of a normal one."""
        if not self.squares:
            return 2
        return max(2, self.rows * (self.fourths / self.squares) / self.squares - 1)

    @property
    def interval(self) -> Interval:
        factor = exp(Z * sqrt(self.tails / self.rows) / 2)
        return self.rmse / factor, self.rmse * factor


def wilson(hits: int, rows: int) -> Interval:
    centre, margin = hits + Z**2 / 2, Z * sqrt(hits * (rows - hits) / rows + Z**2 / 4)
    low, high = (centre - margin) / (rows + Z**2), (centre + margin) / (rows + Z**2)
    return low if hits else 0.0, high if hits < rows else 1.0


def bar_for(rules: int) -> float:
    """Each rule faces at most three tests, on either side."""
    return log(6 * rules / FALSE_ALARM_RATE)


def of_coverage(rows: int, out_of: int, support: int, trained: int, bar: float) -> Iterator[str]:
    now, before = rows / out_of, support / trained
    matters = max(now, before) >= LEAST_RATIO * min(now, before)
    if matters and _surprise(rows, out_of, support, trained) > bar:
        yield "coverage rose" if now > before else "coverage fell"


def of_precision(
    hits: int, rows: int, tally: ClassCounts, length: int, bar: float
) -> Iterator[str]:
    right = max(0, tally.counts[tally.winner] - length)
    has_fallen = hits / rows <= right / tally.rows - LEAST_PRECISION_DROP
    if has_fallen and _surprise(hits, rows, right, tally.rows) > bar:
        yield "precision fell"


def of_errors(errors: Errors, mean: Mean, length: int, bar: float) -> Iterator[str]:
    free = mean.rows - length - 1
    if min(errors.rows, free) < FEWEST_ROWS_FOR_ERRORS:
        return
    variance, square = mean.variance * mean.rows / free, errors.squares / errors.rows
    bias, noise = errors.total / errors.rows, 1 / errors.rows + (1 + length) / free
    if abs(bias) > sqrt(max(variance, square)) * max(LEAST_BIAS, sqrt(2 * bar * noise)):
        yield "target rose" if bias > 0 else "target fell"
    # A variance of 0 may stand for one that was never recorded.
    if square > variance * max(LEAST_RATIO**2, exp(sqrt(2 * bar * errors.tails * noise))) > 0:
        yield "error rose"


def _surprise(hits: int, rows: int, old_hits: int, old_rows: int) -> float:
    """Half the G statistic of two proportions."""
    share = (hits + old_hits) / (rows + old_rows)
    cells = [(hits, rows * share), (old_hits, old_rows * share)]
    cells += [(rows - hits, rows * (1 - share)), (old_rows - old_hits, old_rows * (1 - share))]
    return sum(seen * log(seen / expected) for seen, expected in cells if seen)
