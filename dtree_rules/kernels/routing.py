"""Sending rows down a tree."""

import numpy as np

from dtree_rules.kernels.cells import cell
from dtree_rules.kernels.jit import inlined, kernel
from dtree_rules.kernels.layout import Array, Record
from dtree_rules.kernels.machine import choose, unsigned

BLOCK = 32


@kernel
def find_leaves(
    columns: Array, steps: Array, switch: Array, rows: Array, leaves: Array, active: Array
) -> None:
    """The last step of each row. `active` is scratch of length BLOCK.

    A block of rows moves one level at a time. Their steps do not depend on each other, so the
    processor overlaps them.
    """
    for start in range(0, len(rows), BLOCK):
        count = unsigned(min(BLOCK, len(rows) - start))
        for place in range(count):
            active[place] = unsigned(start) + place
            leaves[active[place]] = 0
        while count:
            moving, count = count, unsigned(0)
            for place in range(moving):
                index = active[place]
                step = steps[leaves[index]]
                if step.column >= 0:
                    value = cell(columns[np.uint32(step.column)], rows[index])
                    leaves[index], active[count] = follow(step, switch, value), index
                    count += unsigned(1)


@inlined
def follow(step: Record, switch: Array, value: float) -> int:
    yes, no = step.yes, step.no
    following = choose(value <= step.bound, yes, no)
    if np.isnan(value + step.bound):  # one rare branch serves gaps and categories
        if np.isnan(value):
            following = step.missing
        elif step.first < step.last:
            place, span = np.uint32(step.first), np.uint32(step.last - step.first)
            while span > 1:
                half = np.uint32(span >> 1)
                place = np.uint32(place + half * (switch[place + half].code <= value))
                span = np.uint32(span - half)
            following = switch[place].step if switch[place].code == value else no
    return int(following)
