"""Improving a binary tree one node at a time, and cutting it down to a number of leaves."""

from dtree_rules.kernels.jit import inlined, kernel
from dtree_rules.kernels.layout import Array, Record, record
from dtree_rules.kernels.machine import ZERO, choose, unsigned
from dtree_rules.kernels.tuning.binned import (
    TOLERANCE,
    Bench,
    Binned,
    best_answer,
    best_condition,
    holds,
    length_of,
    loss,
)

_INERTIA = 0.7
"""A condition gives way only to one that is better by this much of the price."""
FORK = record(
    column="i8",  # negative at a leaf
    mask="u8",
    yes="i8",  # children come after their parent
    no="i8",
    answer="f8",
    # What `refit` finds:
    start="i8",
    stop="i8",
    depth="i8",
    leaves="i8",  # 0 below a pruned node
    loss="f8",  # as a leaf
    pull="f8",  # how far a mean is drawn towards its parent's answer
    fee="f8",  # the price of its own condition
    cost="f8",  # the subtree's losses and fees
    # Scratch:
    link="i8",
    fees="f8",
)


@inlined
def _answer(table: Binned, forks: Array, row: int, at: int) -> float:
    codes = table.codes[row]
    while forks[unsigned(at)].column >= 0:
        fork = forks[unsigned(at)]
        at = choose(holds(fork.mask, codes[unsigned(fork.column)]), fork.yes, fork.no)
    return float(forks[at].answer)


@kernel
def tree_losses(table: Binned, forks: Array, rows: Array, losses: Array) -> None:
    for place in range(len(rows)):
        losses[place] = loss(table, rows[place], _answer(table, forks, rows[place], ZERO))


@kernel
def refit(
    table: Binned,
    bench: Bench,
    old: Array,
    new: Array,
    rows: Array,
    price: float,
    prior: float,
    retune: bool,
) -> int:
    """Copy a tree into `new`, answer and prune it for these rows, and return its size.

    With `retune`, each node on the way down takes the best condition for the two subtrees that
    it has, or gives way to one of them: Carreira-Perpiñán's alternating optimisation (TAO).
    For regression, each node also counts `prior` rows that have its parent's answer.
    """
    for at in range(len(old) - 1, -1, -1):
        fork = old[at]
        fork.fees = 0.0
        if fork.column >= 0:
            fork.fees = _fee(table, fork, price) + old[fork.yes].fees + old[fork.no].fees
    new[0].start, new[0].stop, new[0].depth, new[0].link = 0, len(rows), 0, 0
    at, size = 0, 1
    while at < size:
        fork = new[at]
        own, source = rows[fork.start : fork.stop], fork.link
        above = fork.answer
        fork.answer, fork.loss = best_answer(table, own, bench.tally, old[source].answer)
        if at and prior:
            fork.pull = prior / (prior + len(own))
            fork.loss += len(own) * fork.pull * (fork.answer - above) ** 2
            fork.answer += fork.pull * (above - fork.answer)
        fork.column = -1
        while fork.column < 0 <= old[source].column and fork.loss > price:
            fork.column, fork.mask = old[source].column, old[source].mask
            if retune:
                source = _retune(table, bench, old, source, fork, own, price)
        if fork.column >= 0:
            middle = fork.start + _part(table, fork, own, bench.rows)
            fork.yes, fork.no, size = size, size + 1, size + 2
            yes, no = new[fork.yes], new[fork.no]
            yes.start, yes.stop, yes.link = fork.start, middle, old[source].yes
            no.start, no.stop, no.link = middle, fork.stop, old[source].no
            yes.answer = no.answer = fork.answer
            yes.depth = no.depth = fork.depth + 1
        at += 1
    _prune(table, new[:size], price)
    return size


@inlined
def _fee(table: Binned, fork: Record, price: float) -> float:
    return price * length_of(table.columns[fork.column], fork.mask)


@inlined
def _retune(
    table: Binned, bench: Bench, old: Array, source: int, fork: Record, rows: Array, price: float
) -> int:
    """Improve the fork's condition. If one child alone is better, clear it and return the child."""
    yes, no = old[source].yes, old[source].no
    count, whole, most, held = 0, 0.0, 0.0, -_fee(table, fork, price)
    for row in rows:
        benefit = loss(table, row, _answer(table, old, row, no))
        benefit -= loss(table, row, _answer(table, old, row, yes))
        bench.rows[count], bench.benefits[count] = row, benefit
        count += benefit != 0
        whole, most = whole + benefit, most + max(benefit, 0.0)
        held += benefit * holds(fork.mask, table.codes[row, fork.column])
    if most - price > held + _INERTIA * price:
        value, column, mask = best_condition(table, bench, bench.benefits[:count], price)
        if value > held + _INERTIA * price:
            held, fork.column, fork.mask = value, column, mask
    all_yes, all_no = whole + old[no].fees, old[yes].fees
    if max(all_yes, all_no) < held:
        return source
    fork.column = -1
    return int(yes if all_yes > all_no else no)


@inlined
def _part(table: Binned, fork: Record, rows: Array, spare: Array) -> int:
    kept = 0
    for place in range(len(rows)):
        rows[kept] = spare[place - kept] = row = rows[place]
        kept += holds(fork.mask, table.codes[row, fork.column])
    for place in range(kept, len(rows)):
        rows[place] = spare[place - kept]
    return kept


@inlined
def _prune(table: Binned, forks: Array, price: float) -> None:
    for at in range(len(forks) - 1, -1, -1):
        fork = forks[at]
        fork.cost, fork.leaves, fork.link = fork.loss, 1, at == 0
        if fork.column >= 0:
            yes, no, fork.fee = forks[fork.yes], forks[fork.no], _fee(table, fork, price)
            if yes.cost + no.cost + fork.fee < fork.loss - TOLERANCE:
                fork.cost, fork.leaves = yes.cost + no.cost + fork.fee, yes.leaves + no.leaves
            else:
                fork.column = -1
    for at in range(len(forks)):
        fork = forks[at]
        if not fork.link:
            fork.column, fork.leaves = -1, 0
        elif fork.column >= 0:
            forks[fork.yes].link = forks[fork.no].link = 1


@kernel
def trim(forks: Array, most: int, edges: Array, costs: Array, shares: Array) -> None:
    """Prune to the cheapest subtree of at most `most` leaves, by dynamic programming.

    From `edges[node]` on, `costs` holds a node's least cost with 1, 2, ... leaves, and `shares`
    how many of them go to its first child.
    """
    for at in range(len(forks) - 1, -1, -1):
        fork = forks[at]
        fork.link = most * (at == 0)
        for leaves in range(1, min(fork.leaves, most) + 1):
            best, share = fork.loss, 0
            if leaves > 1:
                fewest = max(leaves - forks[fork.no].leaves, 1)
                for first in range(fewest, min(leaves - 1, forks[fork.yes].leaves) + 1):
                    cost = costs[edges[fork.yes] + first] + costs[edges[fork.no] + leaves - first]
                    if cost + fork.fee < best - TOLERANCE:
                        best, share = cost + fork.fee, first
            costs[edges[at] + leaves], shares[edges[at] + leaves] = best, share
    for at in range(len(forks)):
        fork = forks[at]
        share = shares[edges[at] + fork.link] if fork.link else 0
        if share:
            forks[fork.yes].link, forks[fork.no].link = share, fork.link - share
        else:
            fork.column = -1
