"""Choosing the price of a condition by cross-validation."""

from collections.abc import Sequence
from math import inf, log, sqrt
from typing import NamedTuple, Protocol

import numpy as np

from dtree_rules.kernels.layout import Array
from dtree_rules.kernels.tuning.binned import Binned
from dtree_rules.notices import progress, quiet
from dtree_rules.threads import Team

_FIRST_PRICE = 0.08
"""As a share of what the best constant answer loses."""
_STEP = 0.62
_PATIENCE = 3
_REGRESSION_BREVITY = 0.08
"""More leaves nearly always fit numbers a little better, so they must also cut the loss by this."""


class Search(Protocol):
    """Looks for a cheap model of some rows. A draft is a model over bins, as an array."""

    def lower(self, price: float) -> Array:
        """The next draft, at a price below the last."""

    def tune(self, draft: Array, price: float) -> Array:
        """The draft, improved for these rows step by step."""

    def shake(self, draft: Array, price: float) -> Array:
        """A tuned variation on the draft, which may be worse."""

    def cost(self, draft: Array) -> float:
        """A tuned draft's losses and fees."""

    def losses(self, draft: Array, rows: Array) -> Array: ...

    def size(self, draft: Array) -> float: ...

    def is_full(self, draft: Array) -> bool:
        """Whether the draft has all the leaves or rules that are allowed."""


class Trial(NamedTuple):
    price: float
    drafts: Sequence[Array]
    loss: float
    standard_error: float
    log_size: float


def choose_price(
    table: Binned, searches: Sequence[Search], folds: Sequence[Array], brevity: float, team: Team
) -> Trial:
    """Lower the price until longer models stop earning their length on the held-out folds.

    To be e times as long, a model must lose `brevity` standard errors less.
    """
    if table.classes:
        by_class = np.bincount(table.targets.astype(np.intp), table.weights)
        baseline, floor = by_class.sum() - by_class.max(), 0.3 * max(table.weights.min(), 0.05)
    else:
        baseline = (table.weights * table.targets**2).sum()
        floor = max(baseline, 1.0) * 2e-5
    price, trials = inf, []

    def step(search: Search, rows: Array) -> tuple[Array, Array, float]:
        with quiet():
            draft = search.lower(price)
        return draft, search.losses(draft, rows), search.size(draft)

    while True:
        progress("Searching")
        drafts, parts, sizes = zip(*team.map(step, searches, folds), strict=True)
        losses = np.concatenate(parts)
        error = losses.std() / sqrt(len(losses))
        trials.append(Trial(price, drafts, losses.mean(), error, log(1 + sum(sizes) / len(sizes))))
        least = min(trials, key=lambda trial: trial.loss)
        rate = brevity * (
            least.standard_error + (not table.classes) * _REGRESSION_BREVITY * least.loss
        )
        best = min(trials, key=lambda trial: trial.loss + rate * trial.log_size)
        is_full = all(search.is_full(draft) for search, draft in zip(searches, drafts, strict=True))
        has_grown = is_full or trials[-1].log_size > best.log_size + log(2)
        has_peaked = has_grown and sum(trial.price < best.price for trial in trials) >= _PATIENCE
        if has_peaked or price < floor or not least.loss:
            return best
        price = min(price * _STEP, baseline * _FIRST_PRICE)
