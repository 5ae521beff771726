"""From the totals of an ensemble's trees to its answer."""

from collections.abc import Sequence
from functools import reduce
from math import exp, inf
from operator import add
from typing import Literal

Link = Literal["mean", "identity", "exp", "logistic", "softmax"]
"""A forest takes the mean. The others apply to the summed scores of a boosted model."""


def winner(link: Link, scores: Sequence[float]) -> int:
    """The position of the predicted class. No `exp` is involved, so every language agrees."""
    return int(scores[0] > 0) if link == "logistic" else scores.index(max(scores))


def linked(link: Link, scores: Sequence[float]) -> tuple[float, ...]:
    """The shares of the classes, or the one predicted number."""
    if link == "exp":
        return (exp(scores[0]) if scores[0] < 709.78 else inf,)
    if link in ("mean", "identity"):
        return tuple(scores)
    scores = (0.0, *scores) if link == "logistic" else scores
    powers = [exp(score - max(scores)) for score in scores]
    total = reduce(add, powers)
    return tuple([power / total for power in powers])
