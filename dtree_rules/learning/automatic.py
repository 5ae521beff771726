"""`learn` and `learn_rules`: short, accurate models with nothing to tune."""

from collections.abc import Sequence
from functools import partial
from typing import Unpack

from attrs import evolve

from dtree_rules.engines import as_engine
from dtree_rules.errors import DtreeError, require_whole
from dtree_rules.learning.complexity import prune_by_folds
from dtree_rules.learning.examples import Examples, Target, listed
from dtree_rules.learning.grower import Grower, team_for
from dtree_rules.learning.identifiers import without_identifiers
from dtree_rules.learning.recipe import Recipe
from dtree_rules.learning.scores import deal_folds
from dtree_rules.learning.search.bins import Bins
from dtree_rules.learning.search.building import Builder
from dtree_rules.learning.search.lists import ListSearch, running_sets
from dtree_rules.learning.search.pricing import taste_for_lists, taste_for_trees
from dtree_rules.learning.search.run import Searcher, find
from dtree_rules.learning.search.trees import TreeSearch, bin_grower
from dtree_rules.learning.settings import Settings, read_settings, set_up
from dtree_rules.learning.sorted_table import sort_table
from dtree_rules.model.schema import Name
from dtree_rules.model.tree import Tree
from dtree_rules.tables import Data

_FITS = 30
"""The search does about as much work as growing this many trees."""
_GREEDY_ONLY = ("min_samples_split", "min_samples_leaf", "min_weight_leaf", "min_gain")


def learn(
    data: Data,
    target: Target,
    *,
    keep: Sequence[Name] = (),
    seed: int = 0,
    **settings: Unpack[Settings],
) -> Tree:
    """A small, accurate tree. Its splits are tuned together, and cross-validation sets its size.

    Args:
        data: A path, a data frame, a dict of columns, a list of dicts or a 2-D array.
        target: A column's name, or one label for each row.
        keep: Columns to use even if they look like identifiers.
        seed: The same seed gives the same tree, on any number of threads.
        settings: As for `grow`. The search obeys `max_leaves` and `max_depth`. With any other
            limit, the result is a greedy tree, pruned by cross-validation.
    """
    if engine := as_engine(data, settings.get("threads")):
        from dtree_rules.learning.levelwise.learners import learn_on

        recipe, options = read_settings(None, settings)
        return learn_on(engine, target, _wary(recipe, seed), options, listed(keep))
    examples, recipe = _set_up(data, target, keep, seed, settings)
    with team_for(examples, settings.get("threads"), _FITS) as team:
        table = sort_table(examples, team)
        if settings.keys() & _GREEDY_ONLY:
            tree = Grower(table).grow(recipe, examples.weights).tree()
            folds = deal_folds(examples.target.values, examples.rows_in_play(), 10, seed)
            return prune_by_folds(tree, table, recipe, "error", folds, 0.5, team)

        def prepare(bins: Bins) -> Searcher:
            return partial(TreeSearch, bins, bin_grower(bins), recipe)

        taste = taste_for_trees(recipe, table.schema.task)
        bins, draft = find(table, recipe, prepare, taste, team)
    return Builder(table, bins).tree(draft)


def learn_rules(
    data: Data,
    target: Target,
    *,
    max_rules: int | None = None,
    keep: Sequence[Name] = (),
    seed: int = 0,
    **settings: Unpack[Settings],
) -> Tree:
    """A short, accurate list of rules, of which the first that fits a row answers it.

    `max_rules` includes the last rule, which has no conditions. `max_depth` limits the conditions
    of a rule. The other arguments are those of `learn`.
    """
    for limit in settings.keys() & {*_GREEDY_ONLY, "max_leaves"}:
        raise DtreeError(f"{limit} is for trees. A list of rules takes max_rules and max_depth.")
    if max_rules is not None:
        require_whole("max_rules", max_rules, least=1)
    examples, recipe = _set_up(data, target, keep, seed, settings)
    recipe = evolve(recipe, max_leaves=max_rules)

    def prepare(bins: Bins) -> Searcher:
        return partial(ListSearch, bins, running_sets(bins.table), recipe)

    with team_for(examples, settings.get("threads"), _FITS) as team:
        table = sort_table(examples, team)
        bins, draft = find(table, recipe, prepare, taste_for_lists(recipe), team)
    return Builder(table, bins).decision_list(draft)


def _set_up(
    data: Data, target: Target, keep: Sequence[Name], seed: int, settings: Settings
) -> tuple[Examples, Recipe]:
    examples, recipe = set_up(data, target, None, settings)
    return without_identifiers(examples, listed(keep)), _wary(recipe, seed)


def _wary(recipe: Recipe, seed: int) -> Recipe:
    require_whole("seed", seed, least=0)
    return evolve(recipe, is_wary=True, seed=int(seed) % 2**63)
