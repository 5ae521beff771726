"""The binned table, and the best condition for any set of rows.

A condition is a column and a mask with one bit for each bin. Bin 0 holds missing values. In a
column of categories, bin 1 holds all those that may not be listed.

The search lowers `loss + price * length`. A condition has length 1, plus `EXTRA` for each further
thing that it must say: another category, or that missing values do not go the usual way.
"""

from typing import NamedTuple

import numpy as np

from dtree_rules.kernels.jit import helper, inlined
from dtree_rules.kernels.layout import Array, Record, record
from dtree_rules.kernels.machine import signed, unsigned

BINS, MISSING_BIN, OTHER_BIN = 64, 0, 1
EXTRA = 0.3
TOLERANCE = 1e-9
ALL, ONE = ~unsigned(0), unsigned(1)

BINNED_COLUMN = record(
    bins="i8",
    offset="i8",  # of its bins among those of all columns
    usual="i8",  # the bin that missing values follow unless a condition says otherwise
    is_set="?",
)


class Binned(NamedTuple):
    codes: Array
    columns: Array
    targets: Array
    weights: Array
    classes: int


class Bench(NamedTuple):
    """One search's own memory."""

    rows: Array
    benefits: Array
    """How much less each of `rows` would lose if the condition held for it."""
    histogram: Array
    tally: Array


@inlined
def holds(mask: int, code: int) -> bool:
    return bool(mask >> unsigned(code) & ONE)


@inlined
def loss(table: Binned, row: int, answer: float) -> float:
    miss = table.targets[row] - answer
    return float(table.weights[row] * (np.float64(miss != 0) if table.classes else miss * miss))


@helper
def best_answer(table: Binned, rows: Array, tally: Array, answer: float) -> tuple[float, float]:
    """The answer that loses least on these rows, and its loss. With no rows, `answer` stays."""
    weight = first = second = 0.0
    for label in range(table.classes):
        tally[label] = 0.0
    for row in rows:
        weight += table.weights[row]
        if table.classes:
            tally[int(table.targets[row])] += table.weights[row]
        else:
            first += table.weights[row] * table.targets[row]
            second += table.weights[row] * table.targets[row] ** 2
    if not table.classes:
        return (first / weight, second - first * first / weight) if weight else (answer, 0.0)
    for label in range(table.classes):
        if tally[label] > tally[int(answer)]:
            answer = float(label)
    return answer, weight - tally[int(answer)]


@helper
def length_of(column: Record, mask: int) -> float:
    said = signed(holds(mask, MISSING_BIN) != holds(mask, column.usual))
    if column.is_set:
        for code in range(OTHER_BIN + 1, column.bins):
            said += holds(mask, code) != holds(mask, OTHER_BIN)
        said = max(said - 1, 0)
    return float(1 + EXTRA * said)


@helper
def best_condition(
    table: Binned, bench: Bench, benefits: Array, price: float
) -> tuple[float, int, int]:
    """The condition that collects the most benefit, less its price; its column; and its mask."""
    histogram, columns, whole = bench.histogram, table.columns, 0.0
    for place in range(len(histogram)):
        histogram[place] = 0.0
    for place in range(len(benefits)):
        codes, benefit = table.codes[bench.rows[place]], benefits[place]
        whole += benefit
        for column in range(len(codes)):
            histogram[unsigned(columns[column].offset) + codes[column]] += benefit
    best, winner, best_mask = -np.inf, -1, ALL
    for column in range(len(columns)):
        sums = histogram[columns[column].offset : columns[column].offset + columns[column].bins]
        # Collecting the rest is collecting all, less what the complement collects.
        for sign in range(1, -2, -2):
            if columns[column].is_set:
                value, mask = _best_set(sums, sign, price * EXTRA)
            else:
                value, mask = _best_prefix(sums, sign, price * EXTRA, columns[column].usual)
            value += (sign < 0) * whole - price
            if value > best + TOLERANCE:
                best, winner, best_mask = value, column, mask if sign > 0 else ~mask
    return best, winner, best_mask


@inlined
def _best_prefix(sums: Array, sign: int, extra: float, usual: int) -> tuple[float, int]:
    gaps, running = sign * sums[MISSING_BIN], 0.0
    best, first, last = -np.inf, 0, 0
    for code in range(1, len(sums)):
        running += sign * sums[code]
        value = running + (max(gaps, -extra) if code >= usual else max(gaps - extra, 0.0))
        if value > best + TOLERANCE:
            best, first, last = value, code, code
        elif value == best and last == code - 1:
            last = code
    code = (first + last) // 2  # the middle of a level stretch is the safest cut
    takes_gaps = gaps >= -extra if code >= usual else gaps > extra
    return best, ALL >> unsigned(BINS - 1 - code) & ~ONE | unsigned(takes_gaps)


@inlined
def _best_set(sums: Array, sign: int, extra: float) -> tuple[float, int]:
    value, mask, top = extra, unsigned(0), MISSING_BIN  # the first value listed costs nothing
    for code in range(len(sums)):
        if code != OTHER_BIN:
            top = code if sign * sums[code] > sign * sums[top] else top
            if sign * sums[code] > extra:
                value, mask = value + sign * sums[code] - extra, mask | ONE << unsigned(code)
    return (value, mask) if mask else (sign * sums[top], ONE << unsigned(top))
