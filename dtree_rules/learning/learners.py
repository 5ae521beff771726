"""`grow`, and the textbook's three recipes as settings of it."""

from typing import Any, Unpack, cast

from attrs import evolve

from dtree_rules.arrays.grown import Grown
from dtree_rules.errors import DtreeError, not_among
from dtree_rules.learning.criteria import Criterion, as_criterion
from dtree_rules.learning.examples import Examples, Options, Target, gather
from dtree_rules.learning.grower import grow_crop, team_for
from dtree_rules.learning.recipe import Limits, Recipe
from dtree_rules.learning.sorted_table import sort_table
from dtree_rules.model.schema import Task
from dtree_rules.model.tree import Tree
from dtree_rules.tables import Data, as_categories


class Settings(Options, Limits, total=False):
    """The keywords of a learner that grows trees as told."""


def grow(
    data: Data,
    target: Target,
    *,
    criterion: str | Criterion | None = None,
    multiway: bool = False,
    **settings: Unpack[Settings],
) -> Tree:
    """Grow a tree by the exact best split at every node, and leave it unpruned.

    Args:
        data: A path, a data frame, a dict of columns, a list of dicts or a 2-D array.
        target: A column's name, or one label for each row.
        criterion: "gini", "entropy", "gain_ratio", "variance" or a `Criterion`. By default
            Gini for classes and variance for numbers.
        multiway: Give each category a branch, instead of parting them into two sets.
        settings: The limits `max_depth`, `min_samples_split`, `min_samples_leaf`, `max_leaves`
            and `min_gain`; and `task`, `categorical`, `ignore`, `weights`, `class_weight` and
            `threads`.
    """
    examples, recipe = set_up(data, target, criterion, settings)
    return _grow(examples, evolve(recipe, multiway=multiway), settings)


def cart(
    data: Data,
    target: Target,
    *,
    criterion: str | Criterion | None = None,
    **settings: Unpack[Settings],
) -> Tree:
    """Breiman's CART: two-way splits by Gini or variance. Takes the settings of `grow`."""
    return grow(data, target, criterion=criterion, **settings)


def id3(data: Data, target: Target, **settings: Unpack[Settings]) -> Tree:
    """Quinlan's ID3: every column is a category, and the highest information gain wins."""
    criterion = "variance" if settings.get("task") == "regression" else "entropy"
    examples, recipe = set_up(data, target, criterion, settings)
    table = evolve(examples.table, columns=tuple(map(as_categories, examples.table.columns)))
    return _grow(evolve(examples, table=table), evolve(recipe, multiway=True), settings)


def c45(data: Data, target: Target, **settings: Unpack[Settings]) -> Tree:
    """Quinlan's C4.5: the highest gain ratio among splits of at least average gain."""
    is_regression = settings.get("task") == "regression"
    criterion = Criterion("variance" if is_regression else "entropy", ratio=True)
    examples, recipe = set_up(data, target, criterion, settings)
    return _grow(examples, evolve(recipe, multiway=True), settings)


def set_up(
    data: Data, target: Target, criterion: str | Criterion | None, settings: Settings
) -> tuple[Examples, Recipe]:
    """Check the settings, and read the data as the criterion requires."""
    for unknown in settings.keys() - Settings.__annotations__.keys():
        raise not_among("option", unknown, Settings.__annotations__)
    limits: dict[str, Any] = {k: v for k, v in settings.items() if k in Limits.__annotations__}
    recipe = Recipe(criterion=as_criterion(criterion or "gini"), **limits)
    task = settings.get("task")
    if criterion:
        implied: Task = (
            "regression" if recipe.criterion.impurity == "variance" else "classification"
        )
        if task not in (None, implied):
            raise DtreeError(f"This criterion is for {implied}, but the task is {task}.")
        task = implied
    examples = gather(data, target, cast(Options, {**settings, "task": task}))
    if not criterion and not examples.classes:
        recipe = evolve(recipe, criterion=as_criterion("variance"))
    return examples, recipe


def _grow(examples: Examples, recipe: Recipe, options: Options) -> Tree:
    with team_for(examples, options.get("threads")) as team:
        table = sort_table(examples, team)
        crop = grow_crop(table, recipe, examples.weights, team)
    return Tree(table.schema, Grown(table.schema, crop))
