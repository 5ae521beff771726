"""Passes over a tree given as each node's parent. Every node comes after its parent."""

import numpy as np

from dtree_rules.kernels.jit import inlined, kernel
from dtree_rules.kernels.layout import Array


@kernel
def cheapest(parents: Array, is_leaf: Array, costs: Array, below: Array) -> None:
    """Make a leaf of each node that costs no more as one than its cheapest subtree does."""
    for node in range(len(parents) - 1, -1, -1):
        is_leaf[node] |= costs[node] <= below[node] * (1 + 1e-12)
        if node:
            below[parents[node]] += costs[node] if is_leaf[node] else below[node]


@kernel
def cap_by_ancestors(parents: Array, values: Array) -> None:
    for node in range(1, len(parents)):
        values[node] = min(values[node], values[parents[node]])


@kernel
def weakest_links(parents: Array, gains: Array, sizes: Array, heaps: Array) -> None:
    """Pool each split with the splits below it that stand or fall with it.

    A split comes with the risk that it removes and the leaves that it adds. It takes in the best
    pool below for as long as that raises its gain per leaf. `heaps` is -1 throughout at first,
    and holds skew heaps of pools: for each node its two links, and the heap below it.
    """
    for node in range(len(parents) - 1, -1, -1):
        if sizes[node]:
            best = heaps[node, 2]
            while best >= 0 and gains[best] * sizes[node] >= gains[node] * sizes[best]:
                gains[node] += gains[best]
                sizes[node] += sizes[best]
                best = _meld(gains, sizes, heaps, heaps[best, 0], heaps[best, 1])
            heaps[node, 0] = best
            if node:
                heaps[parents[node], 2] = _meld(gains, sizes, heaps, heaps[parents[node], 2], node)


@inlined
def _meld(gains: Array, sizes: Array, heaps: Array, one: int, other: int) -> int:
    root = last = -1
    while one >= 0 or other >= 0:
        if one < 0 or (other >= 0 and gains[other] * sizes[one] > gains[one] * sizes[other]):
            one, other = other, one
        if last < 0:
            root = one
        else:
            heaps[last, 0] = one
        if other < 0:
            break
        last, one = one, heaps[one, 1]
        heaps[last, 1] = heaps[last, 0]
    return root


@kernel
def add_losses(
    parents: Array,
    answers: Array,
    leaves: Array,
    targets: Array,
    weights: Array,
    is_regression: bool,
    losses: Array,
) -> None:
    """At each node, the weighted sums of its rows' losses and squared losses, were it a leaf."""
    for row in range(len(leaves)):
        node = np.int64(leaves[row])
        while node >= 0:
            miss = answers[node] - targets[row]
            loss = miss * miss if is_regression else np.float64(miss != 0)
            losses[node, 0] += weights[row] * loss
            losses[node, 1] += weights[row] * loss * loss
            node = parents[node]
