"""Reading a grown tree off its plot: the steps that route a row, and each node's totals."""

from typing import NamedTuple

import numpy as np

from dtree_rules.kernels.cells import cell
from dtree_rules.kernels.impurity import snap
from dtree_rules.kernels.jit import helper, inlined, kernel
from dtree_rules.kernels.layout import (
    MULTIWAY,
    SPLIT,
    THRESHOLD,
    Array,
    Plot,
    Record,
    Scratch,
)
from dtree_rules.kernels.machine import ZERO, signed
from dtree_rules.kernels.planning import first_child, next_child
from dtree_rules.kernels.sorting import arrange

WEIGHT, MEAN, SQUARES = range(3)


class Crop(NamedTuple):
    """A tree in arrays. Every node comes after its parent."""

    steps: Array
    switch: Array
    parents: Array
    counts: Array
    """Real rows of each class; one column for regression."""
    totals: Array
    """The weight of each class, or WEIGHT, MEAN and SQUARES (the weighted squared error).
    A leaf without rows repeats its parent's."""


@kernel
def harvest(plot: Plot, scratch: Scratch, crop: Crop, places: Array) -> tuple[int, int]:
    """Fill the zeroed `crop`. Returns how much of `steps` and `switch` is used."""
    pending = scratch.spare  # depth first, which reads the plot in order
    places[0], crop.parents[0], pending[0] = 0, -1, 0
    waiting, size, listed = 1, ZERO + 1, ZERO
    for code in range(len(scratch.edges)):
        scratch.edges[code] = 0
    while waiting:
        waiting -= 1
        index = pending[waiting]
        step, node, first = crop.steps[index], plot.nodes[places[index]], size
        if node.state != SPLIT:
            step.column = -1
            _summarise(plot, node, crop.counts[index], crop.totals[index])
            continue
        child, splits = first_child(node), plot.columns[node.column].splits
        while child:
            places[size], crop.parents[size], pending[waiting] = child, index, size
            child, size, waiting = next_child(plot.nodes, node, child), size + 1, waiting + 1
        step.column, step.bound, step.no, step.yes = node.column, node.bound, first, first + 1
        step.missing = first if node.missing_first else first + 1
        if splits != THRESHOLD:
            listed = _list_categories(plot, scratch, crop, places, step, size, listed)
        if splits == MULTIWAY:  # the leaf for unseen categories
            places[size], crop.parents[size], crop.steps[size].column = -1, index, -1
            size += 1
    for index in range(size - 1, 0, -1):
        _add_to_parent(plot.settings[0], crop, index, crop.parents[index])
    for index in range(size):
        for slot in range(crop.totals.shape[1] if places[index] < 0 else 0):
            crop.totals[index, slot] = crop.totals[crop.parents[index], slot]
    return size, listed


@kernel
def is_first_listed(more_categories: int, more_rows: int) -> bool:
    """Of two subsets only the shorter is listed, or else the one with fewer rows."""
    return more_categories < 0 or (more_categories == 0 and more_rows <= 0)


@helper
def _list_categories(
    plot: Plot, scratch: Scratch, crop: Crop, places: Array, step: Record, end: int, listed: int
) -> int:
    """List which child each category went to."""
    column, first = plot.columns[step.column], step.no
    child_of, codes = scratch.edges, scratch.order
    count = in_first = missing = ZERO
    for child in range(first, end):
        node = plot.nodes[places[child]]
        for row in range(node.start, node.stop):
            value = cell(column, plot.origin[row])
            if np.isnan(value):
                missing = child
            elif not child_of[int(value)]:
                child_of[int(value)], codes[count], scratch.keys[int(value)] = child, value, value
                count += 1
                in_first += child == first
    step.no = end
    if column.splits != MULTIWAY:
        left, right = plot.nodes[places[first]], plot.nodes[places[first + 1]]
        surplus = left.stop - left.start - (right.stop - right.start)
        step.no = first + is_first_listed(2 * in_first - count, surplus)
    step.bound, step.missing, step.first = np.nan, missing or step.no, listed
    arrange(codes, count, scratch.keys)
    for place in range(count):
        if child_of[codes[place]] != step.no:
            crop.switch[listed].code, crop.switch[listed].step = (
                codes[place],
                child_of[codes[place]],
            )
            listed += 1
        child_of[codes[place]] = 0
    step.last = listed
    return listed


@inlined
def _summarise(plot: Plot, node: Record, counts: Array, totals: Array) -> None:
    settings, rows = plot.settings[0], plot.origin[node.start : node.stop]
    low, high = np.inf, -np.inf
    for row in rows:
        target = plot.targets[row]
        slot = int(target) if settings.classes else WEIGHT
        counts[slot] += 1
        totals[slot] += plot.weights[row] if settings.weighted else 1.0
        low, high = min(low, target), max(high, target)
    if not settings.classes:
        weight, totals[MEAN] = totals[WEIGHT], low
        if low < high:
            mean = _moment(plot, rows, 0.0, signed(1), weight * max(-low, high)) / weight
            totals[MEAN] = min(max(mean, low), high)
            reach = weight * (high - low) ** 2
            totals[SQUARES] = _moment(plot, rows, totals[MEAN], signed(2), reach)


@helper
def _moment(plot: Plot, rows: Array, centre: float, power: int, reach: float) -> float:
    """A weighted sum in two exact parts, so that it is the same in any order of the rows."""
    coarse = fine = 0.0
    for row in rows:
        distance = plot.targets[row] - centre
        term = distance * distance if power == 2 else distance
        term *= plot.weights[row] if plot.settings[0].weighted else 1.0
        rounded = snap(term, 4 * reach)
        coarse += rounded
        fine += snap(term - rounded, reach * len(rows) * 2.0**-48)
    return coarse + fine


@inlined
def _add_to_parent(settings: Record, crop: Crop, child: int, parent: int) -> None:
    part, whole = crop.totals[child], crop.totals[parent]
    for slot in range(crop.counts.shape[1]):
        crop.counts[parent, slot] += crop.counts[child, slot]
        whole[slot] += part[slot]
    if not settings.classes and part[WEIGHT]:
        shift, share = part[MEAN] - whole[MEAN], part[WEIGHT] / whole[WEIGHT]
        whole[MEAN] += shift * share
        whole[SQUARES] += part[SQUARES] + shift * shift * share * (whole[WEIGHT] - part[WEIGHT])
