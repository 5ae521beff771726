"""From a learner's arguments to its examples and recipe."""

from collections.abc import Collection
from typing import Any, cast

from attrs import evolve

from dtree_rules.errors import DtreeError, not_among
from dtree_rules.learning.criteria import Criterion, as_criterion
from dtree_rules.learning.examples import Examples, Options, Target, gather
from dtree_rules.learning.recipe import Limits, Recipe
from dtree_rules.model.schema import Name, Task
from dtree_rules.tables import Data


class Settings(Options, Limits, total=False):
    """The keywords that every learner takes."""


def set_up(
    data: Data,
    target: Target,
    criterion: str | Criterion | None,
    settings: Settings,
    only: Collection[Name] | None = None,
) -> tuple[Examples, Recipe]:
    """Check the settings, and read the data as the criterion requires."""
    recipe, options = read_settings(criterion, settings)
    examples = gather(data, target, options, only)
    return examples, for_task(recipe, bool(examples.classes))


def read_settings(criterion: str | Criterion | None, settings: Settings) -> tuple[Recipe, Options]:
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
    return recipe, cast(Options, {**settings, "task": task})


def for_task(recipe: Recipe, has_classes: bool) -> Recipe:
    """Only the default criterion can be at odds with the task."""
    is_suited = has_classes or recipe.criterion.impurity == "variance"
    return recipe if is_suited else evolve(recipe, criterion=as_criterion("variance"))
