"""`grow`, and the textbook's three recipes as settings of it."""

from typing import Unpack

from attrs import evolve

from dtree_rules.engines import as_engine
from dtree_rules.learning.criteria import Criterion
from dtree_rules.learning.examples import Examples, Options, Target, gather
from dtree_rules.learning.grower import Grower, team_for
from dtree_rules.learning.ordinals import without_order
from dtree_rules.learning.pruning import pessimistic, pre_pruned
from dtree_rules.learning.recipe import Recipe
from dtree_rules.learning.settings import Settings, for_task, read_settings, set_up
from dtree_rules.learning.sorted_table import sort_table
from dtree_rules.model.tree import Tree
from dtree_rules.tables import Data, as_categories


def grow(
    data: Data,
    target: Target,
    *,
    criterion: str | Criterion | None = None,
    multiway: bool = False,
    validation: Data = None,
    **settings: Unpack[Settings],
) -> Tree:
    """Grow a tree by the exact best split at every node, and leave it unpruned.

    Args:
        data: A path, a data frame, a dict of columns, a list of dicts or a 2-D array; or a
            DuckDB relation, a folder of Parquet files or a Spark frame, which stay where they are.
        target: A column's name, or one label for each row.
        criterion: "gini", "entropy", "gain_ratio", "variance" or a `Criterion`. By default
            Gini for classes and variance for numbers.
        multiway: Give each category a branch, instead of parting them into two sets.
        validation: A table with the target's column, or a pair of data and labels. A node is
            split only if that does better on these rows.
        settings: The limits `max_depth`, `min_samples_split`, `min_samples_leaf`,
            `min_weight_leaf`, `max_leaves` and `min_gain`; and
            `task`, `categorical`, `ignore`, `text`, `max_words`,
            `stop_words`, `columns`, `weights`, `class_weight`, `threads` and `bins`.
    """
    recipe, options = read_settings(criterion, settings)
    recipe = evolve(recipe, multiway=multiway)
    if engine := as_engine(data, options.get("threads")):
        from dtree_rules.learning.levelwise.learners import grow_on

        return _validated(grow_on(engine, target, recipe, options), validation)
    examples = gather(data, target, options, None)
    recipe = for_task(recipe, bool(examples.classes))
    return _validated(_in_memory(examples, recipe, options), validation)


def cart(
    data: Data,
    target: Target,
    *,
    criterion: str | Criterion | None = None,
    validation: Data = None,
    **settings: Unpack[Settings],
) -> Tree:
    """Breiman's CART: two-way splits by Gini or variance. Takes the settings of `grow`."""
    return grow(data, target, criterion=criterion, validation=validation, **settings)


def id3(
    data: Data, target: Target, *, validation: Data = None, **settings: Unpack[Settings]
) -> Tree:
    """Quinlan's ID3: every column is a category, and the highest information gain wins."""
    criterion = "variance" if settings.get("task") == "regression" else "entropy"
    examples, recipe = set_up(data, target, criterion, settings)
    columns = [without_order(as_categories(column)) for column in examples.table.columns]
    table = evolve(examples.table, columns=tuple(columns))
    tree = _in_memory(evolve(examples, table=table), evolve(recipe, multiway=True), settings)
    return _validated(tree, validation)


def c45(
    data: Data,
    target: Target,
    *,
    prune: bool = True,
    validation: Data = None,
    **settings: Unpack[Settings],
) -> Tree:
    """Quinlan's C4.5: the highest gain ratio among splits of at least average gain.

    Unless `prune` is False, a classification tree is then pruned by pessimistic error estimates.
    """
    is_regression = settings.get("task") == "regression"
    criterion = Criterion("variance" if is_regression else "entropy", ratio=True)
    tree = grow(data, target, criterion=criterion, multiway=True, validation=validation, **settings)
    return pessimistic(tree) if prune and not is_regression else tree


def _in_memory(examples: Examples, recipe: Recipe, options: Options) -> Tree:
    with team_for(examples, options.get("threads")) as team:
        return Grower(sort_table(examples, team), team).grow(recipe, examples.weights).tree()


def _validated(tree: Tree, validation: Data) -> Tree:
    if validation is None:
        return tree
    is_pair = isinstance(validation, tuple) and len(validation) == 2
    return pre_pruned(tree, *validation if is_pair else (validation, tree.schema.target))
