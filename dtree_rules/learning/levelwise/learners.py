"""`grow` and `learn` for a table that stays in its engine."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np
from attrs import evolve

from dtree_rules.arrays.grown import Grown
from dtree_rules.arrays.skeleton import skeleton_of
from dtree_rules.engines import Engine
from dtree_rules.errors import DtreeError
from dtree_rules.kernels.harvest import MEAN, SQUARES, WEIGHT
from dtree_rules.kernels.layout import Array
from dtree_rules.learning import complexity
from dtree_rules.learning.examples import Options, Target
from dtree_rules.learning.levelwise.intake import take_in
from dtree_rules.learning.levelwise.levels import Plant, grow_levels
from dtree_rules.learning.levelwise.passes import Binned, binned
from dtree_rules.learning.levelwise.reaping import reap
from dtree_rules.learning.levelwise.survey import survey
from dtree_rules.learning.recipe import Recipe
from dtree_rules.learning.search.pricing import Trial, best_trial, taste_for_trees
from dtree_rules.learning.settings import for_task
from dtree_rules.model.schema import Name, Schema
from dtree_rules.model.tree import Tree
from dtree_rules.notices import log

_MOST_ROWS_WITH_NO_LIMIT = 1_000_000
_LEAVES_TO_PRUNE, _LEVELS_TO_PRUNE = 256, 12
_FEWEST_ROWS_TO_HOLD_OUT = 100


def grow_on(engine: Engine, target: Target, recipe: Recipe, options: Options) -> Tree:
    with _prepared(engine, target, recipe, options, None) as (table, _):
        plant = grow_levels(table, for_task(recipe, bool(table.classes)))
        return reap(plant, table, _schema(plant, table, target)).tree()


def learn_on(
    engine: Engine, target: Target, recipe: Recipe, options: Options, keep: Sequence[Name]
) -> Tree:
    """A greedy tree of four fifths of the rows, cut to the size that the other fifth favours."""
    levels = _LEVELS_TO_PRUNE if recipe.max_depth is None else recipe.max_depth
    limited = evolve(recipe, max_leaves=recipe.max_leaves or _LEAVES_TO_PRUNE, max_depth=levels)
    with _prepared(engine, target, limited, options, keep) as (table, rows):
        training = held = table
        if rows >= _FEWEST_ROWS_TO_HOLD_OUT:
            log.warning("A fifth of the rows is held out to set the size. Counts use all.")
            fold = f"{table.table.HASH.format(f'id, {recipe.seed}')} % 5"
            training, held = table.where(f"{fold} > 0"), table.where(f"{fold} = 0")
        plant = grow_levels(training, for_task(limited, bool(table.classes)))
        schema = _schema(plant, table, target)
        grown, judged, whole = (reap(plant, part, schema) for part in (training, held, table))
    skeleton = skeleton_of(grown.tree())
    prices = complexity.break_even_prices(skeleton, "error")
    alphas = np.unique(np.append(prices, 0.0))
    leaves, targets, weights = _stand_ins(judged)
    sums = complexity.losses_by_price(skeleton, prices, alphas, leaves, targets, weights)
    losses, errors = complexity.mean_and_error(sums, weights.sum(), judged.crop.counts[0].sum())
    sizes = complexity.above(prices, complexity.added_leaves(skeleton), alphas)
    trials = list(map(Trial, alphas, [()] * len(alphas), losses, errors, sizes))[::-1]
    best = best_trial(trials, taste_for_trees(recipe, schema.task), bool(table.classes), rows)
    return skeleton_of(whole.tree()).cut(prices <= best.price)


@contextmanager
def _prepared(
    engine: Engine, target: Target, recipe: Recipe, options: Options, keep: Sequence[Name] | None
) -> Iterator[tuple[Binned, int]]:
    """The binned table and its number of rows. Only `learn` gives `keep`."""
    intake = take_in(engine, target, options)
    if intake.rows > _MOST_ROWS_WITH_NO_LIMIT and not recipe.has_limit:
        raise DtreeError(
            f"A tree of {intake.rows:,} rows would grow too large. "
            "Limit it with max_depth, max_leaves or min_samples_leaf."
        )
    found = survey(intake, options, keep)
    with binned(intake, found, options, with_ids=keep is not None) as table:
        yield table, intake.rows


def _schema(plant: Plant, table: Binned, target: Target) -> Schema:
    classes = table.survey.classes
    return Schema(plant.features, str(target), classes.column.categories or () if classes else ())


def _stand_ins(grown: Grown) -> tuple[Array, Array, Array]:
    """The leaves, targets and weights of a few rows that lose just as the real ones do."""
    leaves = np.flatnonzero((grown.crop.steps["column"] < 0) & grown.crop.counts.any(axis=1))
    totals = grown.crop.totals[leaves]
    if grown.schema.classes:
        targets, weights = np.indices(totals.shape)[1] * 1.0, totals
    else:
        spread = np.sqrt(totals[:, [SQUARES]] / totals[:, [WEIGHT]])
        targets, weights = totals[:, [MEAN]] + spread * [-1, 1], totals[:, [WEIGHT] * 2] / 2
    return np.repeat(leaves, targets.shape[1]).astype(np.uint32), targets.ravel(), weights.ravel()
