"""A naive reference for the kernels: try every split, and measure it from the definitions."""

from collections import Counter
from itertools import combinations
from math import log2


def shares(labels, weights):
    totals = Counter()
    for label, weight in zip(labels, weights, strict=True):
        totals[label] += weight / sum(weights)
    return list(totals.values())


def variance(values, weights):
    mean = sum(v * w for v, w in zip(values, weights, strict=True)) / sum(weights)
    return sum(w * (v - mean) ** 2 for v, w in zip(values, weights, strict=True)) / sum(weights)


IMPURITIES = {
    "gini": lambda *rows: 1 - sum(share**2 for share in shares(*rows)),
    "entropy": lambda *rows: -sum(share * log2(share) for share in shares(*rows)),
    "error": lambda *rows: 1 - max(shares(*rows)),
    "variance": variance,
}


def gain(impurity, parts, labels, weights):
    def cost(rows):
        picked = [labels[row] for row in rows], [weights[row] for row in rows]
        return sum(picked[1]) * IMPURITIES[impurity](*picked)

    everything = [row for part in parts for row in part]
    return (cost(everything) - sum(map(cost, parts))) / sum(weights[row] for row in everything)


def partitions(column, rows, multiway):
    """Every way in which a test of this column can part these rows."""
    values = list({column[row] for row in rows})
    present = sorted(value for value in values if value is not None)
    if not any(isinstance(value, str) for value in column):
        lows = [present[: end + 1] for end in range(len(present))]
        choices = [[side] for low in lows for side in (low, [*low, None])]
    elif multiway:
        choices = [[[value] for value in values[1:]]]
    else:
        choices = [[side] for size in range(1, len(values)) for side in combinations(values, size)]
    for sides in choices:
        parts = [[row for row in rows if column[row] in side] for side in sides]
        parts.append(sorted(set(rows).difference(*parts)))
        if len(parts) > 1 and all(parts):
            yield parts
