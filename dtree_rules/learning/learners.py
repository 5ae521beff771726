"""`grow`, and the textbook's recipes as settings of it."""

from typing import Any, Unpack

from attrs import evolve

from dtree_rules.arrays.grown import Grown
from dtree_rules.errors import DtreeError
from dtree_rules.learning.criteria import Criterion, as_criterion
from dtree_rules.learning.examples import Examples, Options, Target, gather
from dtree_rules.learning.grower import CELLS_WORTH_SHARING, grow_crop
from dtree_rules.learning.recipe import Limits, Recipe
from dtree_rules.learning.sorted_table import sort_table
from dtree_rules.model.schema import Task
from dtree_rules.model.tree import Tree
from dtree_rules.tables import Data, as_categories
from dtree_rules.threads import Team


class Settings(Options, Limits, total=False):
    pass


def grow(
    data: Data,
    target: Target,
    *,
    criterion: str | Criterion | None = None,
    multiway: bool = False,
    **settings: Unpack[Settings],
) -> Tree:
    """Grow a tree by the exact best split at every node, and leave it unpruned."""
    chosen = None if criterion is None else as_criterion(criterion)
    examples = _gather(data, target, chosen, settings)
    chosen = chosen or as_criterion("gini" if examples.classes else "variance")
    return _grow(examples, Recipe(criterion=chosen, multiway=multiway), settings)


def _gather(data, target, criterion, settings):
    options = {k: v for k, v in settings.items() if k not in Limits.__annotations__}
    if criterion:
        options["task"] = "regression" if criterion.impurity == "variance" else "classification"
    return gather(data, target, options)


def _grow(examples, recipe, settings):
    recipe = evolve(recipe, **{k: v for k, v in settings.items() if k in Limits.__annotations__})
    cells = examples.table.rows * len(examples.table.columns)
    with Team(settings.get("threads"), worthwhile=cells > CELLS_WORTH_SHARING) as team:
        table = sort_table(examples, team)
        crop = grow_crop(table, recipe, examples.weights, team)
    return Tree(table.schema, Grown(table.schema, crop))
