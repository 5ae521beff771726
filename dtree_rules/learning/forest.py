"""Random forests."""

from math import isqrt
from typing import Unpack

import numpy as np
from attrs import evolve

from dtree_rules.arrays.grown import Grown
from dtree_rules.errors import require_whole
from dtree_rules.kernels.layout import Array
from dtree_rules.learning.criteria import Criterion
from dtree_rules.learning.examples import Examples, Target
from dtree_rules.learning.grower import Grower, team_for
from dtree_rules.learning.scores import score
from dtree_rules.learning.settings import Settings, set_up
from dtree_rules.learning.sorted_table import sort_table
from dtree_rules.model.ensemble import Ensemble
from dtree_rules.notices import progress, quiet
from dtree_rules.tables import Data


def forest(
    data: Data,
    target: Target,
    *,
    n_trees: int = 100,
    max_features: int | None = None,
    criterion: str | Criterion | None = None,
    seed: int = 0,
    **settings: Unpack[Settings],
) -> Ensemble:
    """Breiman's random forest: each tree grows on rows drawn with replacement.

    Args:
        n_trees: How many trees to grow.
        max_features: How many columns each split may choose from. By default the square root of
            their number for classes, and a third of it for numbers.
        criterion: As for `grow`.
        seed: The same seed gives the same forest, on any number of threads.
        settings: As for `grow`.
    """
    require_whole("n_trees", n_trees, least=1)
    require_whole("seed", seed, least=0)
    if max_features is not None:
        require_whole("max_features", max_features, least=1)
    examples, recipe = set_up(data, target, criterion, settings)
    with team_for(examples, settings.get("threads"), n_trees) as team:
        table = sort_table(examples, team)
        width = len(table.inputs)
        usual = isqrt(width) if examples.classes else -(-width // 3)
        recipe = evolve(recipe, columns_per_split=min(max_features or usual, width))
        eligible, grower = examples.rows_in_play(), Grower(table)

        def grow_one(number: int) -> tuple[Grown, Array, Array]:
            progress("Growing trees", number, n_trees)
            random = np.random.default_rng([seed, number])
            draws = np.bincount(
                eligible[random.integers(len(eligible), size=len(eligible))],
                minlength=examples.table.rows,
            )
            weights: Array = draws * (1.0 if examples.weights is None else examples.weights)
            own = evolve(recipe, seed=(seed << 32 | number) % 2**64)
            with quiet():
                grown = grower.grow(own, weights)
            unseen = eligible[draws[eligible] == 0]
            return grown, unseen, grown.routes.leaves(table.columns, unseen)

        members = team.map(grow_one, range(n_trees))
    return Ensemble([grown.tree() for grown, *_ in members], _out_of_bag(examples, members))


def _out_of_bag(examples: Examples, members: list[tuple[Grown, Array, Array]]) -> float | None:
    totals = np.zeros((examples.table.rows, len(examples.classes) or 1))
    voters = np.zeros(examples.table.rows)
    for grown, unseen, leaves in members:
        totals[unseen] += grown.routes.scores(slice(None))[leaves]
        voters[unseen] += 1
    rows = np.flatnonzero(voters)
    answers = totals[rows].argmax(axis=1) if examples.classes else totals[rows, 0] / voters[rows]
    return score(examples, rows, answers) if len(rows) else None
