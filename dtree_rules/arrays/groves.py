"""The routes of an ensemble's trees, merged into the tables that one kernel call reads."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dtree_rules.arrays.inputs import Input, Reader
from dtree_rules.arrays.routes import Routes
from dtree_rules.kernels.ensembles import BEFORE_CODES, CODE, GATE, MEMBER, SLOT, Grove, in_order
from dtree_rules.kernels.layout import Array

_MOST_BITS = 1_024
_LINKS = ("yes", "no", "missing")


class _Ways(NamedTuple):
    """Each way out of a test of categories, but for `no`."""

    step: Array
    key: Array
    to: Array


def merge(members: Sequence[Routes], scores: int, most_slots: int | None) -> tuple[Grove, Reader]:
    """Member `i` adds its outputs to the scores from `i % scores` on.

    Only the commonest readings get a slot, and the others are looked up where they lie.
    """
    schema = members[0].schema
    roots = np.cumsum([0, *(len(routes.steps) for routes in members)])[:-1]
    inputs, steps, switch = _joined(members, roots)
    sizes = [len(schema.by_name[each.feature].categories) + BEFORE_CODES for each in inputs]
    widths = np.array([*sizes, 0])[steps["column"]] * np.isnan(steps["bound"])
    is_leaf, by_code = steps["column"] < 0, widths > BEFORE_CODES
    ways = _ways(steps, switch, by_code)

    # A gate has two children, and any other step is odd: it is followed as a single tree's is.
    left = np.where(by_code, steps["no"], steps["yes"])
    right = np.where(steps["no"] == left, steps["missing"], steps["no"])
    right[ways.step] = ways.to
    is_odd = (widths > _MOST_BITS) | ((steps["missing"] != left) & (steps["missing"] != right))
    is_odd[ways.step[ways.to != right[ways.step]]] = True
    readings = np.where(by_code, CODE, steps["missing"] != left) * len(inputs) + steps["column"]
    slots, slot = _slots(readings, ~is_leaf & ~is_odd, len(inputs), most_slots)
    is_odd = ~is_leaf & (slot == 0)
    slot[is_odd] = len(slots) - 1
    is_gate, by_code = ~is_leaf & ~is_odd, by_code & ~is_odd

    # What `GATE.bound` holds depends on the kind of step.
    bounds = in_order((steps["bound"] + 0.0).view(np.int64))
    for kind in (is_leaf, is_odd):
        bounds[kind] = np.arange(np.count_nonzero(kind))
    bounds[by_code] = np.cumsum(widths[by_code]) - widths[by_code]
    bits = _bit_set((bounds[ways.step] + ways.key)[by_code[ways.step]], widths[by_code].sum())

    # Each gate's children are copied side by side. Roots and the targets of odd steps follow.
    odd = steps[is_odd]
    pairs = np.column_stack([left[is_gate], right[is_gate]]).ravel()
    held = np.concatenate([pairs, roots, *(odd[x] for x in _LINKS), ways.to[is_odd[ways.step]]])
    positions = np.zeros(len(steps), np.int32)
    positions[held] = np.arange(len(held))
    gates = np.empty(len(held), GATE)
    gates["bound"], gates["slot"] = bounds[held], slot[held]
    gates["pair"] = np.where(is_leaf, positions, 2 * np.cumsum(is_gate) - 2)[held]
    for links in (*(odd[x] for x in _LINKS), switch["step"]):
        links[:] = positions[links]

    trees = np.zeros(len(members), MEMBER)
    trees["root"], trees["score"] = positions[roots], np.arange(len(members)) % scores
    trees["is_mixed"] = np.logical_or.reduceat(is_odd | by_code, roots)
    trees["levels"], trees["is_deeper"] = _levels(left, right, is_leaf, roots)
    trees["is_deeper"] |= np.logical_or.reduceat(is_odd, roots)
    outputs = np.concatenate([routes.scores(routes.steps["column"] < 0) for routes in members])
    first_code = 1 + int(np.count_nonzero(slots["reading"][1:-1] != CODE))
    grove = Grove(trees, gates, slots, first_code, bits, odd, switch, outputs)
    return grove, Reader(schema, inputs)


def _joined(members: Sequence[Routes], roots: Array) -> tuple[list[Input], Array, Array]:
    """The inputs that are used, and all steps and switches with their numbers shifted to suit."""
    inputs: dict[Input, int] = {}
    steps = np.concatenate([routes.steps for routes in members])
    switch, first = np.concatenate([routes.switch for routes in members]), 0
    for routes, own, root in zip(members, np.split(steps, roots[1:]), roots, strict=True):
        used = routes.used_columns
        places = [inputs.setdefault(routes.inputs[column], len(inputs)) for column in used]
        own["column"] = np.array([-1, *places])[np.searchsorted(used, own["column"], "right")]
        for links in (
            *(own[x] for x in _LINKS),
            switch["step"][first : first + len(routes.switch)],
        ):
            links += root
        own["first"] += first
        own["last"] += first
        first += len(routes.switch)
    return list(inputs), steps, switch


def _ways(steps: Array, switch: Array, by_code: Array) -> _Ways:
    tests = np.flatnonzero(by_code)
    sizes = steps["last"][tests] - steps["first"][tests]
    listed = switch[
        np.repeat(steps["last"][tests] - sizes.cumsum(), sizes) + np.arange(sizes.sum())
    ]
    step = np.append(np.repeat(tests, sizes), tests)
    key = np.append(listed["code"] + BEFORE_CODES, np.zeros_like(tests))
    to = np.append(listed["step"], steps["missing"][tests])
    leaves_no = to != steps["no"][step]
    return _Ways(step[leaves_no], key[leaves_no], to[leaves_no])


def _slots(readings: Array, is_wanted: Array, width: int, most: int | None) -> tuple[Array, Array]:
    """The commonest readings between two blanks, and each step's place among them, or 0."""
    counts = np.bincount(readings[is_wanted], minlength=1)
    commonest = np.argsort(-counts, kind="stable")[:most]
    kept = np.sort(commonest[counts[commonest] > 0])
    slots, places = np.zeros(len(kept) + 2, SLOT), np.zeros(len(counts), np.uint32)
    slots["reading"][1:-1], slots["column"][1:-1] = np.divmod(kept, width)
    places[kept] = np.arange(1, len(kept) + 1)
    return slots, places.take(readings, mode="clip") * is_wanted


def _bit_set(members: Array, size: int) -> Array:
    bits = np.zeros(size // 8 + 1, np.uint8)
    np.bitwise_or.at(bits, members >> 3, (1 << (members & 7)).astype(np.uint8))
    return bits


def _levels(left: Array, right: Array, is_leaf: Array, roots: Array) -> tuple[Array, Array]:
    """Each tree's depth, up to a little more than if it were balanced, and whether it goes on."""
    most = np.log2(np.add.reduceat(is_leaf, roots, dtype=np.int64)) + 3
    levels, is_deeper = np.zeros(len(roots), np.uint32), np.zeros(len(roots), bool)
    steps, trees, level = roots, np.arange(len(roots)), 0
    while len(steps):
        level += 1
        is_split, is_near = ~is_leaf[steps], level <= most[trees]
        is_deeper[trees[is_split & ~is_near]] = True
        steps, trees = steps[is_split & is_near], trees[is_split & is_near]
        levels[trees] = level
        steps, trees = np.append(left[steps], right[steps]), np.tile(trees, 2)
    return levels, is_deeper
