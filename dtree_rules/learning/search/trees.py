"""The search for a tree: grow greedily, tune every node, and regrow parts at random."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from attrs import evolve

from dtree_rules.arrays.grown import Grown
from dtree_rules.arrays.skeleton import skeleton_of
from dtree_rules.kernels.layout import Array
from dtree_rules.kernels.tuning.binned import ALL, BINS, ONE, TOLERANCE
from dtree_rules.kernels.tuning.trees import FORK, refit, tree_losses, trim
from dtree_rules.learning.complexity import break_even_prices
from dtree_rules.learning.criteria import CRITERIA
from dtree_rules.learning.examples import Examples
from dtree_rules.learning.grower import Grower
from dtree_rules.learning.recipe import Recipe
from dtree_rules.learning.search.bins import Bins
from dtree_rules.learning.sorted_table import sort_table
from dtree_rules.tables import Column, Table
from dtree_rules.threads import Team, check_in

_OVERGROWTH = 3
"""Tuning starts from a tree this much larger, or cheaper by the leaf, than the one wanted."""
_ROOT_CHANCE = 0.35
_PRIOR_ROWS = 10
_NOISY = 0.025
"""With less of the variance unexplained, the prior fades, and so exact steps stay exact."""


def bin_grower(bins: Bins) -> Grower:
    """The one grower, set to work on the bins' numbers."""
    table, columns = bins.table, []
    for index, (count, _, _, is_set) in enumerate(table.columns.tolist()):
        codes = table.codes[:, index]
        values = np.where(is_set | (codes > 0), codes, np.nan)
        columns.append(Column(index, values, tuple(range(count)) if is_set else None))
    target = Column("target", table.targets, tuple(range(table.classes)) or None)
    examples = Examples(Table(tuple(columns), len(table.codes)), target, None, {})
    return Grower(sort_table(examples, Team(1)))


class TreeSearch:
    """A `Search` whose drafts are arrays of `FORK`."""

    def __init__(
        self, bins: Bins, grower: Grower, recipe: Recipe, rows: Array, seed: Sequence[int]
    ) -> None:
        self._table, self._bench, self._grower = bins.table, bins.bench(), grower
        self._recipe, self._most = recipe, min(recipe.max_leaves or len(rows), len(rows))
        self._rows, self._random = rows.copy(), np.random.default_rng(seed)

    def lower(self, price: float) -> Array:
        draft, prices = self._greedy[0].copy(), self._greedy[1]
        draft["column"][prices <= price / _OVERGROWTH] = -1
        return self.tune(draft, price)

    def starts(self, inherited: list[Array], price: float) -> list[Array]:
        return [self.lower(price), *inherited]

    def tune(self, draft: Array, price: float) -> Array:
        draft = self._refit(draft, 0.0, 0.0, retune=False)
        unexplained = max(draft["cost"][0], 0.0) / max(draft["loss"][0], TOLERANCE)
        prior = 0.0 if self._table.classes else _PRIOR_ROWS * min(unexplained / _NOISY, 1.0)
        draft = self._refit(draft, price / 2, prior)
        if draft["leaves"][0] > self._most:
            sizes = np.minimum(draft["leaves"], self._most)
            edges, room = np.cumsum(sizes) - sizes, sizes.sum() + 1
            trim(draft, self._most, edges, np.empty(room), np.empty(room, np.int64))
        return self._refit(self._refit(draft, price, prior), price, prior)

    def shake(self, draft: Array, price: float) -> Array:
        """Regrow one subtree, larger and with a random choice of columns, and tune the whole."""
        random, draft = self._random, self._refit(draft, 0.0, 0.0, retune=False)
        odds = np.sqrt(draft["leaves"]) * (draft["loss"] > price)
        if not odds[0]:
            return self.tune(draft, price)
        at = 0 if random.random() < _ROOT_CHANCE else random.choice(len(draft), p=odds / odds.sum())
        fork, deepest = draft[at], self._recipe.max_depth
        names = ["gini", "entropy"] if self._table.classes else ["variance"]
        recipe = evolve(
            self._recipe,
            criterion=CRITERIA[names[random.integers(len(names))]],
            max_leaves=int(random.uniform(1.3, _OVERGROWTH) * fork["leaves"]) + 2,
            max_depth=deepest and deepest - int(fork["depth"]),
            columns_per_split=int(random.integers(len(self._table.columns) // 2 + 1)) + 1,
            seed=int(random.integers(2**63)),
        )
        graft = _as_draft(self._grow(self._rows[fork["start"] : fork["stop"]], recipe))
        graft["yes"] += len(draft)
        graft["no"] += len(draft)
        draft[at] = graft[0]
        return self.tune(np.concatenate([draft, graft]), price)

    def cost(self, draft: Array) -> float:
        return float(draft["cost"][0])

    def losses(self, draft: Array, rows: Array) -> Array:
        losses = np.empty(len(rows))
        tree_losses(self._table, draft, rows, losses)
        return losses

    def size(self, draft: Array) -> float:
        return float(draft["leaves"][0] - 1)

    def is_full(self, draft: Array) -> bool:
        return bool(draft["leaves"][0] >= self._most)

    @cached_property
    def _greedy(self) -> tuple[Array, Array]:
        """A greedy draft, with the price at which each of its splits stops paying."""
        grown = self._grow(
            self._rows,
            evolve(self._recipe, max_leaves=self._recipe.max_leaves and _OVERGROWTH * self._most),
        )
        skeleton = skeleton_of(grown.tree())
        return _as_draft(grown), break_even_prices(skeleton, "error") * skeleton.weights[0]

    def _refit(self, draft: Array, price: float, prior: float, *, retune: bool = True) -> Array:
        check_in()
        new = np.zeros(len(draft), FORK)
        return new[: refit(self._table, self._bench, draft, new, self._rows, price, prior, retune)]

    def _grow(self, rows: Array, recipe: Recipe) -> Grown:
        weights = np.zeros(len(self._table.weights))
        weights[rows] = self._table.weights[rows]
        return self._grower.grow(recipe, weights)


def _as_draft(grown: Grown) -> Array:
    steps, switch = grown.crop.steps, grown.crop.switch
    draft = np.zeros(len(steps), FORK)
    sibling = ((steps["no"] - 1) ^ 1) + 1  # children come in pairs after the root
    draft["column"], draft["yes"], draft["no"] = steps["column"], sibling, steps["no"]
    cuts = np.nan_to_num(steps["bound"], posinf=BINS - 1).astype(np.uint64)
    prefixes = (ALL >> (BINS - 1 - cuts)) - (steps["missing"] != sibling)
    running = np.append(ONE - ONE, np.cumsum(ONE << switch["code"].astype(np.uint64)))
    sets = running[steps["last"]] - running[steps["first"]]
    draft["mask"] = np.where(np.isnan(steps["bound"]), sets, prefixes)
    return draft
