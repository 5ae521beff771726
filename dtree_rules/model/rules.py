"""A tree as a list of rules."""

from itertools import compress, count

from attrs import field, frozen

from dtree_rules.model.answering import Values
from dtree_rules.model.conditions import Condition
from dtree_rules.model.ensemble import one_tree
from dtree_rules.model.nodes import Branch, Leaf, Node, children, walk
from dtree_rules.model.schema import Label
from dtree_rules.model.spans import Region, child_regions, conditions_of, within
from dtree_rules.model.summaries import ClassCounts, Summary, answer
from dtree_rules.model.tree import Tree


@frozen
class Rule:
    number: int
    conditions: tuple[Condition, ...]
    prediction: Label
    summary: Summary = field(repr=False)

    @property
    def support(self) -> int:
        """The training rows that this rule answered, whatever their weights."""
        return self.summary.rows

    @property
    def confidence(self) -> float | None:
        """The share of those rows that it got right. None for regression, or if uncounted."""
        summary = self.summary
        return summary.confidence if isinstance(summary, ClassCounts) and summary.counted else None


def to_rules(model: Tree) -> tuple[Rule, ...]:
    """One rule for each leaf, in first-match order, with repeated tests merged.

    A tree's rules are disjoint. Those of a decision list are not, and its last has no conditions.
    """
    rules: list[Rule] = []
    pending: list[tuple[Node, Region]] = [(one_tree(model, "to_rules").root, {})]
    while pending:
        node, region = pending.pop()
        if isinstance(node, Leaf):
            rules.append(_rule(model, len(rules) + 1, region, node))
        else:
            below = zip(children(node), _regions(model, node, region), strict=True)
            pending += reversed(list(below))
    return tuple(rules)


def rule_for(model: Tree, values: Values) -> Rule:
    """The rule of `to_rules` that answers a row, found without building the others."""
    node, number = model.root, 1
    region: Region = {}
    while isinstance(node, Branch):
        place, below = way_taken(node, values), children(node)
        region = _regions(model, node, region)[place]
        number += sum(isinstance(each, Leaf) for child in below[:place] for each in walk(child))
        node = below[place]
    return _rule(model, number, region, node)


def way_taken(branch: Branch, values: Values) -> int:
    """The place, among a branch's children, of the one that a row goes to."""
    holds = (all(each.holds(values) for each in case.when) for case in branch.cases)
    return next(compress(count(), holds), len(branch.cases))


def _regions(model: Tree, branch: Branch, region: Region) -> list[Region]:
    if model.ordered:
        return [*(within(region, case.when) for case in branch.cases), region]
    return child_regions(region, branch)


def _rule(model: Tree, number: int, region: Region, leaf: Leaf) -> Rule:
    return Rule(number, conditions_of(region), answer(model.schema, leaf.summary), leaf.summary)
