"""A tree as a list of rules."""

from attrs import field, frozen

from dtree_rules.model.conditions import Condition
from dtree_rules.model.ensemble import one_tree
from dtree_rules.model.nodes import Leaf, Node, children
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
            prediction = answer(model.schema, node.summary)
            rules.append(Rule(len(rules) + 1, conditions_of(region), prediction, node.summary))
        elif model.ordered:
            regions = [*(within(region, case.when) for case in node.cases), region]
            pending += reversed(list(zip(children(node), regions, strict=True)))
        else:
            pending += reversed(list(zip(children(node), child_regions(region, node), strict=True)))
    return tuple(rules)
