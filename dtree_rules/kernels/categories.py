"""The best split of groups of rows: one branch for each, two subsets, or a cut in their order."""

import numpy as np

from dtree_rules.kernels.impurity import (
    clear,
    cost,
    fits,
    information,
    score,
    score_sides,
    tally,
    total,
)
from dtree_rules.kernels.jit import helper, inlined
from dtree_rules.kernels.layout import (
    CUSTOM,
    NO_SPLIT,
    PERFECT,
    SUBSET,
    Array,
    Desk,
    Plot,
    Record,
    Scratch,
)
from dtree_rules.kernels.machine import ZERO, signed
from dtree_rules.kernels.sorting import arrange

MOST_TO_ENUMERATE = 12


@helper
def tally_groups(plot: Plot, desk: Desk, scratch: Scratch, entries: Array) -> int:
    """Total the classes in each run of equal values, missing ones too. Returns how many runs."""
    focus, edges = desk.focus[0], scratch.edges
    groups = edges[0] = ZERO
    for place in range(1, len(entries)):
        edges[groups + 1] = place
        groups += entries[place] >> 31
    groups += 1
    edges[groups] = len(entries)
    for group in range(groups):
        weights = scratch.tallies[group]
        clear(weights, focus.classes)
        tally(plot, focus, entries[edges[group] : edges[group + 1]], weights, scratch.bins)
    return int(groups)


@inlined
def group_rows(scratch: Scratch, group: int) -> int:
    return int(scratch.edges[group + 1] - scratch.edges[group])


@inlined
def search_groups(
    settings: Record,
    desk: Desk,
    scratch: Scratch,
    splits: int,
    groups: int,
    needed: float,
    best: Record,
) -> None:
    focus = desk.focus[0]
    if splits == SUBSET:
        # On noise, each further category gains about a row's worth of one class's impurity.
        share = (groups - 2) / (focus.evidence * (focus.classes - 1))
        luck = np.rint(settings.is_wary * PERFECT * share)
        search_subsets(settings, desk, scratch, groups, needed + luck, best)
        best.score -= luck
    else:
        _search_multiway(settings, focus, scratch, groups, best)


@helper
def _search_multiway(
    settings: Record, focus: Record, scratch: Scratch, groups: int, best: Record
) -> None:
    cost_after = best.split_information = 0.0
    for group in range(groups):
        weight = total(scratch.tallies[group], focus.classes)
        if not fits(settings, focus, group_rows(scratch, group), weight):
            return
        cost_after += cost(settings, scratch.tallies[group], focus.classes)
        if settings.by_ratio:
            best.split_information += information(focus, weight)
    best.score = score(focus, cost_after)


@helper
def search_subsets(
    settings: Record, desk: Desk, scratch: Scratch, groups: int, needed: float, best: Record
) -> None:
    """Put the best score into `best`, and each group's side into `scratch.sides[0]`."""
    focus, concave = desk.focus[0], settings.impurity != CUSTOM
    if concave:
        cost_apart = 0.0
        for group in range(groups):
            cost_apart += cost(settings, scratch.tallies[group], focus.classes)
        if score(focus, cost_apart) + 1 < needed:
            return
    best.score = ceiling = NO_SPLIT
    ordered = concave and focus.classes == 2  # Breiman: the best subset is then a prefix
    if ordered or groups > MOST_TO_ENUMERATE:
        for slot in range(1 if focus.classes == 2 else focus.classes):
            ceiling = _try_prefixes(settings, desk, scratch, groups, slot, best)
    if not (ordered and (best.score >= ceiling or ceiling < needed)):
        _try_flips(settings, desk, scratch, groups, best)
    _note_split_information(settings, focus, scratch, groups, best)


@inlined
def search_in_order(
    settings: Record, desk: Desk, scratch: Scratch, groups: int, has_gaps: bool, best: Record
) -> None:
    """Likewise for cuts between the groups, with any missing values on either side."""
    focus = desk.focus[0]
    for skipped in range(2 if has_gaps else 1):
        _clear(scratch, focus.classes, groups)
        rows = 0
        for cut in range(skipped + 1, groups):
            rows += _flip(scratch, focus.classes, cut - 1)
            if fits(settings, focus, rows, total(scratch.left, focus.classes)):
                found = score_sides(settings, focus, desk.totals, scratch.left, scratch.right)
                if found > best.score or (found == best.score and cut > best.cut):
                    best.score, best.cut, best.missing_first = found, cut, skipped == 0
    for group in range(groups):
        scratch.sides[0, group] = group < best.cut if group else best.missing_first
    _note_split_information(settings, focus, scratch, groups, best)


@inlined
def _note_split_information(
    settings: Record, focus: Record, scratch: Scratch, groups: int, best: Record
) -> None:
    if settings.by_ratio and best.score >= 0:
        weight = 0.0
        for group in range(groups):
            weight += scratch.sides[0, group] * total(scratch.tallies[group], focus.classes)
        rest = focus.weight - weight
        best.split_information = information(focus, weight) + information(focus, rest)


@helper
def _flip(scratch: Scratch, classes: int, group: int) -> int:
    """Move a group across in the trial subset, `sides[1]`. Returns the change in its rows."""
    sign = -1 if scratch.sides[1, group] else 1
    scratch.sides[1, group] = sign > 0
    for slot in range(classes):
        scratch.left[slot] += sign * scratch.tallies[group, slot]
    return sign * group_rows(scratch, group)


@inlined
def _clear(scratch: Scratch, classes: int, groups: int) -> None:
    clear(scratch.left, classes)
    for group in range(groups):
        scratch.sides[1, group] = False


@inlined
def _try_prefixes(
    settings: Record, desk: Desk, scratch: Scratch, groups: int, slot: int, best: Record
) -> float:
    """Cut the groups in order of one class's share. Returns the best score with no size limit."""
    focus, order = desk.focus[0], scratch.order
    for group in range(groups):
        order[group] = group
        weights = scratch.tallies[group]
        scratch.keys[group] = weights[slot] / total(weights, focus.classes)
    arrange(order, groups, scratch.keys)
    _clear(scratch, focus.classes, groups)
    rows, length, ceiling = 0, 0, NO_SPLIT
    for place in range(groups - 1):
        rows += _flip(scratch, focus.classes, signed(order[place]))
        found = score_sides(settings, focus, desk.totals, scratch.left, scratch.right)
        ceiling = max(ceiling, found)
        if found > best.score and fits(settings, focus, rows, total(scratch.left, focus.classes)):
            best.score, length = found, place + 1
    for place in range(groups if length else 0):
        scratch.sides[0, order[place]] = place < length
    return ceiling


@inlined
def _try_flips(settings: Record, desk: Desk, scratch: Scratch, groups: int, best: Record) -> None:
    """Visit every subset in Gray-code order or, if there are too many, climb from the best."""
    focus, climbing = desk.focus[0], groups > MOST_TO_ENUMERATE
    _clear(scratch, focus.classes, groups)
    rows = 0
    for group in range(groups if climbing and best.score >= 0 else 0):
        if scratch.sides[0, group]:
            rows += _flip(scratch, focus.classes, group)
    step, last = 1, groups if climbing else (1 << (groups - 1)) - 1
    while step <= last:
        group = step % groups if climbing else 0
        while not climbing and not step >> group & 1:
            group += 1
        rows += _flip(scratch, focus.classes, group)
        found = NO_SPLIT
        if fits(settings, focus, rows, total(scratch.left, focus.classes)):
            found = score_sides(settings, focus, desk.totals, scratch.left, scratch.right)
        if found > best.score:
            best.score, last = found, step + groups if climbing else last
            for each in range(groups):
                scratch.sides[0, each] = scratch.sides[1, each]
        elif climbing:
            rows += _flip(scratch, focus.classes, group)
        step += 1
