"""The textbook's measures, on plain sequences. Missing values count as one more value."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable
from math import fsum, log2
from statistics import pvariance

from dtree_rules.errors import DtreeError
from dtree_rules.model.schema import is_gap


def entropy(labels: Iterable[Hashable]) -> float:
    """The information in one label, in bits."""
    return fsum(share * log2(1 / share) for share in _shares(labels))


def gini(labels: Iterable[Hashable]) -> float:
    """The chance that two labels drawn with replacement differ."""
    return fsum(share * (1 - share) for share in _shares(labels))


def variance(values: Iterable[float]) -> float:
    """The mean squared distance from the mean."""
    numbers = list(values)
    if any(is_gap(value) or isinstance(value, str) for value in numbers):
        raise DtreeError("A variance needs numbers, with none missing.")
    return pvariance(map(float, numbers)) if numbers else 0.0


def information_gain(values: Iterable[Hashable], labels: Iterable[Hashable]) -> float:
    """How many bits of the labels' entropy go once the values are known."""
    values, labels = _unified(values), list(labels)
    if len(values) != len(labels):
        raise DtreeError(f"There are {len(values)} values but {len(labels)} labels.")
    groups = defaultdict(list)
    for value, label in zip(values, labels, strict=True):
        groups[value].append(label)
    remaining = fsum(len(group) / len(labels) * entropy(group) for group in groups.values())
    return max(entropy(labels) - remaining, 0.0)


def gain_ratio(values: Iterable[Hashable], labels: Iterable[Hashable]) -> float:
    """The information gain over the values' own entropy, or 0 if they are all equal."""
    values = list(values)
    gain, split_information = information_gain(values, labels), entropy(values)
    return min(gain / split_information, 1.0) if split_information else 0.0


def _unified(values: Iterable[Hashable]) -> list[Hashable]:
    return [None if is_gap(value) else value for value in values]


def _shares(labels: Iterable[Hashable]) -> list[float]:
    counts = Counter(_unified(labels))
    rows = counts.total()
    return [count / rows for count in counts.values()]
