"""Getting a node ready to be searched."""

import numpy as np

from dtree_rules.kernels.impurity import clear, cost, snap, total
from dtree_rules.kernels.jit import inlined
from dtree_rules.kernels.layout import (
    CUSTOM,
    ENTROPY,
    NO_SPLIT,
    PERFECT,
    Desk,
    Plot,
    Record,
    Scratch,
)
from dtree_rules.kernels.machine import unsigned
from dtree_rules.kernels.numbers import FEW_ROWS


@inlined
def may_split(plot: Plot, node: Record) -> bool:
    """Whether the limits allow a split, and the targets differ."""
    settings, rows = plot.settings[0], node.stop - node.start
    if node.depth >= settings.max_depth or rows < settings.min_samples_split:
        return False
    first = plot.targets[plot.origin[node.start]]
    for row in range(node.start + 1, node.stop):
        if plot.targets[plot.origin[row]] != first:
            return True
    return False


@inlined
def focus_on(plot: Plot, desk: Desk, scratch: Scratch, node: Record) -> None:
    """Lay out the node's targets and weights side by side, and total them."""
    settings, focus = plot.settings[0], desk.focus[0]
    start, stop = unsigned(node.start), unsigned(node.stop)
    focus.rows = node.stop - node.start
    weight, squares, lightest = float(focus.rows), float(focus.rows), 1.0
    if settings.weighted:
        weight, squares, lightest = 0.0, 0.0, np.inf
        for row in range(start, stop):
            plot.weight[row] = plot.weights[plot.origin[row]]
            weight += plot.weight[row]
            squares += plot.weight[row] ** 2
            lightest = min(lightest, plot.weight[row])
    low, high = np.inf, -np.inf
    for row in range(start, stop):
        plot.amount[row] = plot.targets[plot.origin[row]]
        low, high = min(low, plot.amount[row]), max(high, plot.amount[row])

    focus.classes = 2
    if settings.classes > 2:
        _number_classes(plot, desk, scratch, start, stop)
    if focus.classes == 2:
        second = 0.0
        for row in range(start, stop):
            share = (plot.amount[row] - low) / (high - low)
            share = snap(share * plot.weight[row] if settings.weighted else share, weight)
            plot.amount[row] = share
            second += share
        desk.totals[0], desk.totals[1] = weight - second, second

    focus.weight = total(desk.totals, focus.classes)
    focus.cost = cost(settings, desk.totals, focus.classes)
    focus.unit = 1.0 if settings.classes else (high - low) ** 2 / 2
    focus.noise, focus.evidence = weight / lightest / 512, np.rint(weight * weight / squares)
    _prepare_bound(settings, desk)
    for column in range(len(desk.candidates)):
        desk.candidates[column].score = NO_SPLIT


@inlined
def _prepare_bound(settings: Record, desk: Desk) -> None:
    focus, totals, scales = desk.focus[0], desk.totals, desk.scales
    focus.concentration = travel = 0.0
    for slot in range(focus.classes):
        share = totals[slot] / focus.weight
        # With these scales the bound is Pearson's chi-squared, which is at least entropy's gain.
        scales[slot] = 1 / (share * np.log(2.0)) if settings.impurity == ENTROPY else 1.0
        focus.concentration += scales[slot] * share * share
    focus.mean, focus.per_scale = totals[1] / focus.weight, 1 / (scales[0] + scales[1])
    focus.per_point = focus.cost / focus.weight / PERFECT
    for slot in range(focus.classes if focus.rows > FEW_ROWS else 0):
        own = scales[slot] * (1 - 2 * totals[slot] / focus.weight)
        desk.paces[slot] = np.sqrt(max(focus.concentration + own, 0.0) + 1e-14 * scales[slot])
        travel += totals[slot] * desk.paces[slot]
    focus.stride = 1.3 * focus.rows / travel


@inlined
def _number_classes(plot: Plot, desk: Desk, scratch: Scratch, start: int, stop: int) -> None:
    """Leave out absent classes: deep nodes hold few, and two are the quickest to search."""
    settings, totals, slot_of = plot.settings[0], desk.totals, scratch.right
    clear(totals, settings.classes)
    for row in range(start, stop):
        totals[np.uint32(plot.amount[row])] += plot.weight[row] if settings.weighted else 1.0
    present = 0
    for label in range(settings.classes):
        slot_of[label], totals[present] = present, totals[label]
        present += totals[label] > 0 or settings.impurity == CUSTOM
    for row in range(start, stop):
        plot.slot[row] = slot_of[np.uint32(plot.amount[row])]
    desk.focus[0].classes = present
