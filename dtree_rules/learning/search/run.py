"""The whole search, for trees and lists alike."""

from collections.abc import Callable, Sequence

import numpy as np
from attrs import evolve

from dtree_rules.kernels.layout import Array
from dtree_rules.learning.grower import Grower
from dtree_rules.learning.recipe import Recipe
from dtree_rules.learning.scores import deal_folds
from dtree_rules.learning.search.bins import MOST_COLUMNS, Bins, cut_into_bins
from dtree_rules.learning.search.pricing import Search, Taste, choose_price
from dtree_rules.learning.sorted_table import SortedTable
from dtree_rules.notices import log, progress, quiet
from dtree_rules.threads import Team

MOST_ROWS = 200_000
_FEW_ROWS = 1_000
_ROWS_ENOUGH_TO_JUDGE = 6_000
_GUIDE_LEAVES = 400
_FINISHERS = 2
_SHAKES, _SHAKES_WHEN_FULL = 3, 15

Searcher = Callable[[Array, Sequence[int]], Search]
"""Starts a search on some rows, from a seed."""


def find(
    table: SortedTable,
    recipe: Recipe,
    prepare: Callable[[Bins], Searcher],
    taste: Taste,
    team: Team,
) -> tuple[Bins, Array]:
    """The best draft that the searches of `prepare` find, at the price that suits this table."""
    examples, grower, seed = table.examples, Grower(table), recipe.seed
    rows = examples.rows_in_play()
    if len(rows) > MOST_ROWS:
        log.warning("Searching on a sample of %d rows. Counts and thresholds use all.", MOST_ROWS)
        rows = np.sort(np.random.default_rng(seed).choice(rows, MOST_ROWS, replace=False))
    everyone = np.arange(len(rows), dtype=np.uint32)

    def binned_for(seen: Array) -> Bins:
        weights = np.zeros(examples.table.rows)
        weights[rows[seen]] = 1.0 if examples.weights is None else examples.weights[rows[seen]]
        with quiet():
            guide = grower.grow(evolve(recipe, max_leaves=_GUIDE_LEAVES, max_depth=None), weights)
        return cut_into_bins(table, guide, rows)

    bins = binned_for(everyone)
    start = prepare(bins)
    folds = deal_folds(bins.table.targets, everyone, 10 if len(rows) < _FEW_ROWS else 5, seed)
    folds = folds[: max(2, -(-_ROWS_ENOUGH_TO_JUDGE // len(folds[0])))]
    # Columns that were picked with a fold's rows in view would flatter it.
    is_wide = len(table.inputs) > MOST_COLUMNS

    def start_without(number: int, fold: Array) -> Search:
        rest = np.delete(everyone, fold) if folds[1:] else everyone
        return (prepare(binned_for(rest)) if is_wide else start)(rest, [seed, 0, number])

    searches = team.map(start_without, range(len(folds)), folds)
    price, drafts, *_ = choose_price(bins.table, searches, folds, taste, team)

    def finish(number: int) -> tuple[float, int, Array]:
        search = start(everyone, [seed, 1, number])
        with quiet():
            inherited = () if is_wide else drafts[number::_FINISHERS]  # else of other bins
            tuned = [search.tune(draft.copy(), price) for draft in inherited]
            best = min(search.starts(tuned, price), key=search.cost)
            for _ in range(_SHAKES_WHEN_FULL if search.is_full(best) else _SHAKES):
                best = min(search.shake(best, price), best, key=search.cost)
        return search.cost(best), number, best

    progress("Polishing")
    return bins, min(team.map(finish, range(_FINISHERS)))[2]
