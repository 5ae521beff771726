"""What makes one split better than another."""

from collections.abc import Callable
from typing import Any, Literal

from attrs import frozen

from dtree_rules.errors import not_among


@frozen
class Criterion:
    """A split is as good as the impurity that it removes.

    `impurity` is a function of a NumPy array of class shares, in the order of the sorted classes.
    With `ratio`, a column's best gain is divided by its split information, as in C4.5.
    """

    impurity: Callable[[Any], float] | Literal["gini", "entropy", "variance"]
    ratio: bool = False


CRITERIA = {
    "gini": Criterion("gini"),
    "entropy": Criterion("entropy"),
    "gain_ratio": Criterion("entropy", ratio=True),
    "variance": Criterion("variance"),
}


def as_criterion(criterion: str | Criterion) -> Criterion:
    if isinstance(criterion, Criterion):
        if not callable(criterion.impurity) and criterion.impurity not in _IMPURITIES:
            raise not_among("impurity", criterion.impurity, _IMPURITIES)
        return criterion
    if criterion not in CRITERIA:
        raise not_among("criterion", criterion, CRITERIA)
    return CRITERIA[criterion]


_IMPURITIES = ("gini", "entropy", "variance")
