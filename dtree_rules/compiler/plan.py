"""What generated code must compute, whatever its language."""

from functools import cached_property
from typing import Literal, NamedTuple, get_args

from attrs import frozen

from dtree_rules.compiler.lowering import Answer
from dtree_rules.errors import not_among
from dtree_rules.model.ensemble import Ensemble, Model, one_tree, trees_of
from dtree_rules.model.schema import Label
from dtree_rules.model.summaries import answer

Output = Literal["label", "proba", "rule"]
Signature = Literal["row", "args"]
Finish = Literal["number", "exp", "winner", "shares", "softmax"]
"""From the scores to the result: the only one, its exp, the highest one's class, or shares."""


class Combination(NamedTuple):
    """Start the scores, add each tree in order, divide each score, and finish."""

    starts: tuple[float, ...]
    slots: tuple[int | None, ...]
    """The score that each tree adds to. With None, it adds a class's share to each."""
    divisor: int
    finish: Finish


@frozen(slots=False)
class Plan:
    model: Model
    output: Output

    def __attrs_post_init__(self) -> None:
        trees_of(self.model)
        if self.output not in get_args(Output):
            raise not_among("output", self.output, get_args(Output))
        if self.output == "proba":
            self.model.schema.require_classes()
        if self.output == "rule":
            one_tree(self.model, "Numbering rules")

    @cached_property
    def combination(self) -> Combination | None:
        """None for a single tree, whose leaves hold the result itself."""
        model = self.model
        if not isinstance(model, Ensemble):
            return None
        count, classes = len(model.trees), model.schema.classes
        finish: Finish = "exp" if model.link == "exp" else "number"
        if classes:
            finish = "winner" if self.output == "label" else "softmax" if model.base else "shares"
        if not model.base:
            slots = (None if classes else 0,) * count
            return Combination((0.0,) * (len(classes) or 1), slots, count, finish)
        if model.link == "logistic":  # a softmax in which the first class scores 0
            return Combination((0.0, *model.base), (1,) * count, 1, finish)
        return Combination(model.base, tuple(n % len(model.base) for n in range(count)), 1, finish)

    @cached_property
    def gives_shares(self) -> bool:
        """Whether a leaf gives a share for each class."""
        return None in self.combination.slots if self.combination else self.output == "proba"

    def result(self, leaf: Answer) -> Label:
        """What a leaf gives, if not shares."""
        return leaf.rule if self.output == "rule" else answer(self.model.schema, leaf.summary)
