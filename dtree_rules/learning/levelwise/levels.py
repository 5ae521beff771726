"""The growing loop: one pass of the engine for all the nodes that wait."""

from collections.abc import Mapping, Sequence

import numpy as np
from attrs import frozen

from dtree_rules.learning.levelwise.bins import Bins
from dtree_rules.learning.levelwise.choosing import Chooser
from dtree_rules.learning.levelwise.passes import Binned, Totals
from dtree_rules.learning.levelwise.shoots import Shoot, Split, routing, standing
from dtree_rules.learning.recipe import Recipe
from dtree_rules.limits import MOST_CELLS_IN_A_PASS, MOST_LEAVES_ON_AN_ENGINE, require_at_most
from dtree_rules.model.schema import Feature
from dtree_rules.notices import progress


@frozen
class Plant:
    root: Shoot
    splits: dict[Shoot, Split]
    leaves: list[Shoot]
    features: list[Feature]


def grow_levels(table: Binned, recipe: Recipe) -> Plant:
    cells = table.offsets[-1] * (table.classes or 4)
    advice = "Give fewer columns, or fewer bins=."
    require_at_most(MOST_CELLS_IN_A_PASS, cells, "A node", "bins times classes", advice)
    progress("Growing")
    histogram = {x: each[0] for x, each in table.histograms(0, 1).items()}
    by_column = np.split(histogram["n"].sum(axis=1), table.offsets[1:-1])
    features = list(map(Bins.feature, table.survey.features.values(), by_column))
    root = Shoot(range(int(by_column[0].sum())))
    chooser = Chooser(table, features, recipe, len(root.rows))
    limits = chooser.settings[0]

    def may_split(shoot: Shoot) -> bool:
        is_allowed = shoot.depth < limits["max_depth"] and not shoot.is_searched
        return bool(is_allowed and len(shoot.rows) >= limits["min_samples_split"])

    found = {root: histogram} if may_split(root) else {}
    while True:
        for shoot, totals in found.items():
            shoot.is_searched = True
            if split := chooser.split(totals):
                shoot.divide(split)
        splits, leaves = standing(root, recipe.max_leaves)
        advice = "Limit it with max_depth, max_leaves or min_samples_leaf."
        require_at_most(MOST_LEAVES_ON_AN_ENGINE, len(leaves), "The tree", "leaves", advice)
        if not (waiting := list(filter(may_split, leaves))):
            return Plant(root, splits, leaves, features)
        progress(f"Growing level {max(shoot.depth for shoot in waiting) + 1}")
        # Sums of floats would not subtract exactly.
        known = found if table.classes and not table.weight and not recipe.multiway else {}
        found = _histograms(table, root, waiting[: MOST_CELLS_IN_A_PASS // cells], known)


def _histograms(
    table: Binned, root: Shoot, waiting: Sequence[Shoot], known: Mapping[Shoot, Totals]
) -> dict[Shoot, Totals]:
    """Where a parent's counts are known, its largest child's are what the others leave."""
    counted, remainders = dict.fromkeys(waiting), {}
    for parent in known:
        largest = max(parent.children, key=lambda child: len(child.rows), default=None)
        if largest in counted:
            counted |= dict.fromkeys(parent.children)
            del counted[largest]
            remainders[largest] = parent
    totals = table.histograms(routing(root, list(counted), table.survey), len(counted))
    found = {shoot: {x: each[i] for x, each in totals.items()} for i, shoot in enumerate(counted)}
    for largest, parent in remainders.items():
        rest = known[parent]["n"] - sum(found[x]["n"] for x in parent.children if x is not largest)
        found[largest] = {"n": rest, "weight": rest}
    return {shoot: found[shoot] for shoot in waiting}
