"""Importances for the page, from the nodes alone, so that it needs no NumPy.

For trees they equal `feature_importances`. A list is read as a split for each rule, between that
rule and all that follow, and the columns of a conjunction share alike.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from dtree_rules.compiler.words import spell
from dtree_rules.model.ensemble import Model, trees_of
from dtree_rules.model.nodes import Branch
from dtree_rules.model.schema import Name
from dtree_rules.model.summaries import Mean, Summary, pooled
from dtree_rules.model.tree import Tree, conditions, walk


class Importances(NamedTuple):
    basis: str
    shares: list[tuple[str, float]]


def importances(model: Model) -> Importances:
    totals: dict[Name, float] = defaultdict(float)
    for tree in trees_of(model):
        gains = list(_gains(tree)) if tree.root.summary.rows else []
        whole = sum(gain for _, gain in gains) or 1
        for name, gain in gains:
            totals[name] += gain / whole
    basis = "the impurity that the model removes from its training rows"
    if not any(totals.values()):
        basis = "the model's conditions, since not every rule has training counts"
        totals.update(Counter(c.feature for tree in trees_of(model) for c in conditions(tree)))
    whole = sum(totals.values())
    ranked = sorted(totals.items(), key=lambda pair: -pair[1])
    return Importances(basis, [(spell(name), total / whole) for name, total in ranked if total])


def _gains(tree: Tree) -> Iterator[tuple[Name, float]]:
    for branch in (node for node in walk(tree) if isinstance(node, Branch)):
        after = branch.otherwise.summary
        for case in reversed(branch.cases):
            both = pooled([case.then.summary, after])
            gain, after = _loss(both) - _loss(case.then.summary) - _loss(after), both
            names = dict.fromkeys(condition.feature for condition in case.when)
            yield from ((name, max(gain, 0) / len(names)) for name in names)


def _loss(summary: Summary) -> float:
    """Variance or Gini impurity, times the weight."""
    if not summary.rows:
        return 0.0
    if isinstance(summary, Mean):
        return summary.variance * summary.weight
    whole = sum(summary.weights)
    return sum(weight * (whole - weight) / whole for weight in summary.weights)
