"""Improving an ordered list of rules, from the last rule to the first.

Going backwards, two things are known at each place: which rows get that far, and what each row
loses if it falls through to the rules below. Any change there can thus be priced exactly.
"""

from typing import NamedTuple

import numpy as np

from dtree_rules.kernels.jit import helper, inlined, kernel
from dtree_rules.kernels.layout import Array, Record
from dtree_rules.kernels.machine import ZERO, signed, trailing_zeros, unsigned
from dtree_rules.kernels.tuning.binned import (
    ALL,
    BINS,
    ONE,
    TOLERANCE,
    Bench,
    Binned,
    best_answer,
    best_condition,
    holds,
    length_of,
    loss,
)

LONGEST = 12
RULE = np.dtype(
    [
        ("size", "i8"),
        ("answer", "f8"),
        ("fee", "f8"),
        ("worth", "f8"),  # by how much it lowers the cost
        ("columns", "i8", LONGEST),
        ("masks", "u8", LONGEST),
    ]
)
_BROAD = 0.02
"""Among equals, prefer a rule that covers more of its own class."""


class Ledger(NamedTuple):
    """Sets of rows are bit sets."""

    up_to: Array
    """For each bin of each column, the rows in it or an earlier one."""
    reach: Array
    """For each rule, the rows that get to it. The caller gives the first."""
    fallback: Array
    """Each row's answer from the rules below."""
    softened: Array
    bits: Array
    longest: int


@kernel
def list_losses(table: Binned, rules: Array, rows: Array, losses: Array) -> None:
    for place in range(len(rows)):
        codes, at, passed = table.codes[rows[place]], 0, 0
        while passed < rules[at].size:
            is_met = holds(rules[at].masks[passed], codes[rules[at].columns[passed]])
            at, passed = (at, passed + 1) if is_met else (at + 1, 0)
        losses[place] = loss(table, rows[place], rules[at].answer)


@kernel
def revise(
    table: Binned,
    bench: Bench,
    ledger: Ledger,
    old: Array,
    new: Array,
    places: Array,
    chances: Array,
    price: float,
) -> int:
    """Polish or drop each rule, and try a new one before each of the falling `places`.

    The result ends where `new` ends. Returns where it starts.
    """
    last = len(old) - 1
    for at in range(last):
        matched = ledger.bits
        _match(table, ledger, old[at], signed(-1), ledger.reach[at])
        for word in range(len(matched)):
            ledger.reach[at + 1, word] = ledger.reach[at, word] & ~matched[word]
    start, tried = len(new), 0
    for at in range(last, -1, -1):
        is_old = True
        while is_old or (tried < len(places) and places[tried] == at):
            if is_old:
                new[start - 1] = old[at]
            else:
                _sprout(table, bench, ledger, new[start - 1], at, chances[tried], price)
                tried += 1
            rule, is_default, is_old = new[start - 1], start == len(new), False
            if not (is_default or rule.size):
                continue
            _polish(table, bench, ledger, rule, at, np.inf if is_default else price)
            if is_default or rule.worth > TOLERANCE:
                start = start - 1 if rule.size else len(new) - 1  # no row gets past a bare rule
                new[start] = rule
                _match(table, ledger, rule, signed(-1), ledger.reach[0])
                for row in bench.rows[: _list_rows(ledger.bits, bench.rows)]:
                    ledger.fallback[row] = rule.answer
    return start


@helper
def _match(table: Binned, ledger: Ledger, rule: Record, but: int, among: Array) -> None:
    """Put into `ledger.bits` those rows that meet the rule's conditions, all but one."""
    bits = ledger.bits
    for word in range(len(bits)):
        bits[word] = among[word]
    for place in range(rule.size):
        column, mask = table.columns[rule.columns[place]], rule.masks[place]
        # Each run of bins that the mask leaves out is the difference of two running sets.
        barred = ~mask & ALL >> unsigned(BINS - column.bins) if place != but else unsigned(0)
        while barred:
            first = trailing_zeros(barred)
            rest = barred & barred + (ONE << unsigned(first))
            last = first + trailing_zeros(~((barred ^ rest) >> unsigned(first))) - 1
            upper, lower = (
                ledger.up_to[column.offset + last],
                ledger.up_to[column.offset + first - 1],
            )
            below = ALL if first else unsigned(0)
            for word in range(len(bits)):
                bits[word] &= ~upper[word] | lower[word] & below
            barred = rest


@helper
def _list_rows(bits: Array, rows: Array) -> int:
    count = 0
    for word in range(len(bits)):
        left = bits[word]
        while left:
            rows[count] = word * 64 + trailing_zeros(left)
            count, left = count + 1, left & left - ONE
    return count


@helper
def _weigh(table: Binned, bench: Bench, ledger: Ledger, count: int, answer: float) -> float:
    """Each listed row's benefit from this answer. Returns their sum, without the tie-breaker."""
    whole, broad = 0.0, _BROAD if table.classes else 0.0
    for place in range(count):
        row = bench.rows[place]
        own = loss(table, row, answer)
        benefit = loss(table, row, ledger.fallback[row]) - own
        bench.benefits[place] = benefit + broad * (table.weights[row] - 2 * own)
        whole += benefit
    return whole


@inlined
def _polish(
    table: Binned, bench: Bench, ledger: Ledger, rule: Record, at: int, price: float
) -> None:
    """Keep, replace or drop each condition in turn, then add others for as long as that pays."""
    place = ZERO
    while True:
        _match(table, ledger, rule, place, ledger.reach[at])
        count, is_new = _list_rows(ledger.bits, bench.rows), place == rule.size
        if is_new:
            rule.answer = best_answer(table, bench.rows[:count], bench.tally, rule.answer)[0]
        rule.worth = _weigh(table, bench, ledger, count, rule.answer)
        column, mask = (ZERO, ALL) if is_new else (rule.columns[place], rule.masks[place])
        held, whole, most = -price * length_of(table.columns[column], mask), 0.0, 0.0
        for index in range(count):
            benefit = bench.benefits[index]
            whole, most = whole + benefit, most + max(benefit, 0.0)
            held += benefit * holds(mask, table.codes[bench.rows[index], column])
        if most - price > max(held, whole) + TOLERANCE and place < ledger.longest:
            value, other, other_mask = best_condition(table, bench, bench.benefits[:count], price)
            if value > held + TOLERANCE:
                held, column, mask = value, other, other_mask
        if held > whole + TOLERANCE:
            rule.columns[place], rule.masks[place] = column, mask
            rule.size, place = rule.size + is_new, place + 1
        elif is_new:
            break
        else:
            rule.size -= 1
            rule.columns[place], rule.masks[place] = rule.columns[rule.size], rule.masks[rule.size]
    rule.fee = 0.0
    for place in range(rule.size):
        rule.fee += price * length_of(table.columns[rule.columns[place]], rule.masks[place])
    rule.worth -= rule.fee


@inlined
def _sprout(
    table: Binned, bench: Bench, ledger: Ledger, rule: Record, at: int, chances: Array, price: float
) -> None:
    """Grow a rule for the answer of a badly served row.

    No first condition would pay by itself, so harm counts for little until the rule is narrow.
    """
    count, lost, rule.size = _list_rows(ledger.reach[at], bench.rows), 0.0, 0
    for place in range(count):
        lost += loss(table, bench.rows[place], ledger.fallback[bench.rows[place]])
        ledger.softened[place] = lost
    if lost <= price:
        return
    place = 0
    while ledger.softened[place] < lost * chances[0]:
        place += 1
    rule.answer, given = table.targets[bench.rows[place]], ledger.fallback[bench.rows[place]]
    if not table.classes:
        rule.answer += 0.6 * chances[1] * (given - rule.answer)
    _weigh(table, bench, ledger, count, rule.answer)
    while rule.size < ledger.longest:
        good = harm = 0.0
        for place in range(count):
            good, harm = (
                good + max(bench.benefits[place], 0.0),
                harm + max(-bench.benefits[place], 0.0),
            )
        if good <= price or harm <= price / 2:
            break
        soft = min(good / harm * (0.5 + chances[2 + rule.size]), 1.0)
        for place in range(count):
            ledger.softened[place] = max(bench.benefits[place], bench.benefits[place] * soft)
        value, column, mask = best_condition(table, bench, ledger.softened[:count], price * soft)
        if value <= max(good - harm * soft, 0.0):
            break
        rule.columns[rule.size], rule.masks[rule.size] = column, mask
        rule.size, kept = rule.size + 1, 0
        for place in range(count):
            bench.rows[kept], bench.benefits[kept] = bench.rows[place], bench.benefits[place]
            kept += holds(mask, table.codes[bench.rows[place], column])
        count = kept
