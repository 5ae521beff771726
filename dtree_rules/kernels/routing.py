"""Sending rows down a tree."""

import numpy as np

from dtree_rules.kernels.cells import cell
from dtree_rules.kernels.jit import inlined, kernel
from dtree_rules.kernels.layout import Array, Record
from dtree_rules.kernels.machine import unsigned

BLOCK = 256


@kernel
def find_leaves(
    sources: Array, steps: Array, switch: Array, start: int, leaves: Array, active: Array
) -> None:
    """The last step of each row from `start` on. `active` is scratch of length BLOCK.

    A block of rows moves one level at a time. Their steps do not depend on each other, so the
    processor overlaps them, and no branch depends on the data.
    """
    for offset in range(0, len(leaves), BLOCK):
        block = leaves[offset : offset + BLOCK]
        for row in range(len(block)):
            block[row], active[row] = 0, row
        count = unsigned(len(block) if steps[0].column >= 0 else 0)
        while count:
            moving, count = count, unsigned(0)
            for place in range(moving):
                row = active[place]
                step = steps[block[row]]
                value = cell(sources[np.uint32(step.column)], start + offset + row)
                block[row] = following = np.uint32(_follow(step, switch, value))
                active[count] = row
                count += unsigned(steps[following].column >= 0)


@inlined
def _follow(step: Record, switch: Array, value: float) -> int:
    yes, no, missing = step.yes, step.no, step.missing
    if np.isnan(step.bound) and step.first < step.last:
        place, span = step.first, step.last - step.first
        while span > 1:
            half = span >> 1
            place += half * (switch[place + half].code <= value)
            span -= half
        passes, yes = switch[place].code == value, switch[place].step
    else:
        passes = value <= step.bound
    return int(no + (yes - no) * passes + (missing - no) * np.isnan(value))
