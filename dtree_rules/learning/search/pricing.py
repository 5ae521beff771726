"""Choosing the price of a condition by cross-validation."""

from collections.abc import Sequence
from math import inf, log, sqrt
from typing import NamedTuple, Protocol

import numpy as np

from dtree_rules.kernels.layout import Array
from dtree_rules.kernels.tuning.binned import Binned
from dtree_rules.learning.recipe import Recipe
from dtree_rules.model.schema import Task
from dtree_rules.notices import progress, quiet
from dtree_rules.threads import Team

_FIRST_PRICE = 0.08
"""As a share of what the best constant answer loses."""
_STEP = 0.62
_PATIENCE = 3
_LUCK = 0.7


class Search(Protocol):
    """Looks for a cheap model of some rows. A draft is a model over bins, as an array."""

    def lower(self, price: float) -> Array:
        """The next draft, at a price below the last."""

    def starts(self, inherited: list[Array], price: float) -> list[Array]:
        """The drafts from which the final one may start, given any that the folds left."""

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


class Taste(NamedTuple):
    """What length must earn on held-out rows, as multiples of the rate in `best_trial`."""

    brevity: float
    """For each time that a model gets e times as long."""
    crowding: float = 0.0
    """For each leaf per row: leaves of a few rows each are what luck looks like."""


_FOR_TREES = {"classification": Taste(0.55, crowding=20), "regression": Taste(0.95)}
_FOR_LISTS = Taste(0.45)  # short to begin with, a list can afford to care more for accuracy
_UNDER_A_LIMIT = Taste(0.3)  # whoever sets a limit has said what is short enough


def taste_for_trees(recipe: Recipe, task: Task) -> Taste:
    return _UNDER_A_LIMIT if recipe.max_leaves else _FOR_TREES[task]


def taste_for_lists(recipe: Recipe) -> Taste:
    return _UNDER_A_LIMIT if recipe.max_leaves else _FOR_LISTS


class Trial(NamedTuple):
    price: float
    drafts: Sequence[Array]
    loss: float
    standard_error: float
    size: float

    @property
    def log_size(self) -> float:
        return log(1 + self.size)


def choose_price(
    table: Binned, searches: Sequence[Search], folds: Sequence[Array], taste: Taste, team: Team
) -> Trial:
    """Lower the price until longer models stop earning their length on the held-out folds."""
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
        trials.append(Trial(price, drafts, losses.mean(), error, sum(sizes) / len(sizes)))
        best = best_trial(trials, taste, bool(table.classes), len(table.codes))
        is_full = all(search.is_full(draft) for search, draft in zip(searches, drafts, strict=True))
        has_grown = is_full or trials[-1].log_size > best.log_size + log(2)
        has_peaked = has_grown and sum(trial.price < best.price for trial in trials) >= _PATIENCE
        if has_peaked or price < floor or not best.loss:
            return best
        price = min(price * _STEP, baseline * _FIRST_PRICE)


def best_trial(trials: Sequence[Trial], taste: Taste, has_classes: bool, rows: int) -> Trial:
    """The first trial is of a constant."""
    constant, least = trials[0], min(trials, key=lambda trial: trial.loss)
    if not has_classes:  # a few points of R², unless few are to be won or a perfect model is near
        rate = min(0.045 * constant.loss, (constant.loss - least.loss) / 4, least.loss)
    else:  # half a point of accuracy, unless a class is rare or a perfect model is near
        rate = max(least.standard_error, min(0.005, 0.1 * constant.loss, least.loss))
    # On noise, the longer a model is, the better it may look by luck.
    luck = _LUCK * constant.standard_error
    real = [trial for trial in trials if trial.loss + luck * trial.log_size <= constant.loss]

    def merit(trial: Trial) -> float:
        length = taste.brevity * trial.log_size + taste.crowding * trial.size / rows
        return trial.loss + rate * length

    return min(real, key=merit)
