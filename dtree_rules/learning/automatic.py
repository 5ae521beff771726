"""`learn`: the best small tree, with nothing to tune."""

from collections.abc import Sequence
from typing import Unpack

from attrs import evolve

from dtree_rules.errors import not_among, require_whole
from dtree_rules.learning.complexity import prune_by_folds
from dtree_rules.learning.examples import Examples, Target, listed
from dtree_rules.learning.grower import grow_tree, team_for
from dtree_rules.learning.identifiers import is_identifier
from dtree_rules.learning.scores import deal_folds
from dtree_rules.learning.settings import Settings, set_up
from dtree_rules.learning.sorted_table import sort_table
from dtree_rules.model.schema import Name
from dtree_rules.model.tree import Tree
from dtree_rules.notices import log
from dtree_rules.tables import Data, Table


def learn(
    data: Data,
    target: Target,
    *,
    keep: Sequence[Name] = (),
    seed: int = 0,
    **settings: Unpack[Settings],
) -> Tree:
    """A small, accurate tree, whose size is chosen by cross-validation."""
    require_whole("seed", seed, least=0)
    examples, recipe = set_up(data, target, None, settings)
    examples = _without_identifiers(examples, listed(keep))
    with team_for(examples, settings.get("threads"), 10) as team:
        table, folds = sort_table(examples, team), deal_folds(examples, 10, seed)
        tree = grow_tree(table.copy(), recipe, examples.weights, team).tree()
        return prune_by_folds(tree, table, recipe, "error", folds, 0.5, team)


def _without_identifiers(examples: Examples, keep: list[Name]) -> Examples:
    table = examples.table
    for name in set(keep).difference(table.names):
        raise not_among("column", name, table.names)
    exempt = {*keep, *examples.words}
    keys = [c.name for c in table.columns if c.name not in exempt and is_identifier(c)]
    if not keys or len(keys) == len(table.columns):
        return examples
    log.warning(
        "Left out, as they look like identifiers or free text: %s. See keep= and text=.",
        ", ".join(map(str, keys)),
    )
    return evolve(
        examples, table=Table(tuple(c for c in table.columns if c.name not in keys), table.rows)
    )
